use std::ops::Range;

use sidecore_abi::kernel;

use crate::object::Object;
use crate::{
    BITCODE_SECTION, Error, Layout, Lines, MANIFEST_SECTION, Manifest, Target, damaged, elf,
};

/// A mixed ELF that has been checked.
#[derive(Clone, Debug)]
pub struct Image {
    bytes: Vec<u8>,
    bitcode: Range<usize>,
    manifest: Manifest,
}

impl Image {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Error> {
        let elf = elf::parse(&bytes)?;
        let section = |name| {
            let range = elf::section(&elf, name)?.file_range();
            range.ok_or_else(|| damaged(format!("`{name}` has no contents")))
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
