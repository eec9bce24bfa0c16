use std::ops::Range;

use goblin::elf::SectionHeader;
use sidecore_abi::kernel;

use crate::object::{Object, parse_elf};
use crate::{BITCODE_SECTION, Error, Layout, Lines, MANIFEST_SECTION, Manifest, Target};

/// A mixed ELF that has been checked.
#[derive(Clone, Debug)]
pub struct Image {
    bytes: Vec<u8>,
    bitcode: Range<usize>,
    manifest: Manifest,
}

impl Image {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Error> {
        let elf = parse_elf(&bytes)?;
        let section = |name| {
            let named = |it: &&SectionHeader| elf.shdr_strtab.get_at(it.sh_name) == Some(name);
            let range = elf.section_headers.iter().find(named);
            let range = range.and_then(SectionHeader::file_range);
            range.ok_or_else(|| Error::Foreign(format!("it has no `{name}` section")))
        };
        let manifest = Manifest::parse(&bytes[section(MANIFEST_SECTION)?])?;
        let bitcode = section(BITCODE_SECTION)?;
        let image = Self {
            bytes,
            bitcode,
            manifest,
        };
        if image.manifest.native.is_some() {
            image.layout()?;
        }
        Ok(image)
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn bitcode(&self) -> &[u8] {
        &self.bytes[self.bitcode.clone()]
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Whether this is an executable whose code runs on `target` as it is.
    pub fn runs_on(&self, target: Target) -> bool {
        let native = self.manifest.native.as_ref();
        native.is_some_and(|native| native.abi == kernel::VERSION && target.runs(native.target))
    }

    /// Tells where the native code comes from.
    pub fn lines(&self) -> Result<Lines, Error> {
        Lines::read(&self.bytes, &self.layout()?)
    }

    /// Plans how the native code will lie in device memory.
    pub fn layout(&self) -> Result<Layout<'_>, Error> {
        let native = self.manifest.native.as_ref().ok_or(Error::NoCode)?;
        Layout::new(Object::parse("the binary", &self.bytes)?, &native.kernels)
    }
}
