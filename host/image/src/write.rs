//! Writes the mixed ELF, and holds what the linker's writers share with that.

use object::build::elf::{Builder, Section, SectionData};
use object::elf;
use sidecore_abi::Size;

use crate::{BITCODE_SECTION, Error, MANIFEST_SECTION, Manifest};

/// Makes a mixed ELF. `native` is the code generator's object file, if the manifest has code.
pub fn write(manifest: &Manifest, bitcode: &[u8], native: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    let json = serde_json::to_vec(manifest).expect("a manifest is plain data");
    let mut builder = match native {
        Some(object) => Builder::read32(object).map_err(failed)?,
        None => without_code(),
    };
    // LLVM keeps the names of sections among those of symbols, which the builder cannot do.
    if !(builder.sections.iter()).any(|it| matches!(it.data, SectionData::SectionString)) {
        let names = builder.sections.add();
        names.name = ".shstrtab".into();
        names.sh_type = elf::SHT_STRTAB;
        names.data = SectionData::SectionString;
    }
    for (name, bytes) in [(BITCODE_SECTION, bitcode), (MANIFEST_SECTION, &json)] {
        let section = builder.sections.add();
        section.name = name.into();
        section.sh_type = elf::SHT_PROGBITS;
        section.sh_addralign = 4;
        section.data = SectionData::Data(bytes.into());
    }
    finish(builder)
}

fn without_code<'data>() -> Builder<'data> {
    let mut builder = Builder::new(object::Endianness::Little, false);
    builder.header.e_type = elf::ET_REL;
    builder
}

pub(crate) fn failed(cause: object::build::Error) -> Error {
    Error::Write(cause.to_string())
}

pub(crate) fn finish(builder: Builder) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    builder.write(&mut file).map_err(failed)?;
    Ok(file)
}

/// Makes it a loaded section. With no contents it is all zeros, and takes no room in the file.
pub(crate) fn fill(section: &mut Section, mut contents: Vec<u8>, size: Size, is_code: bool) {
    section.sh_flags = elf::SHF_ALLOC
        | if is_code {
            elf::SHF_EXECINSTR
        } else {
            elf::SHF_WRITE
        };
    (section.sh_type, section.data) = if contents.is_empty() {
        (
            elf::SHT_NOBITS,
            SectionData::UninitializedData(size.0.into()),
        )
    } else {
        contents.resize(size.bytes(), 0);
        (elf::SHT_PROGBITS, SectionData::Data(contents.into()))
    };
}

pub(crate) fn symbol_type(is_function: bool) -> elf::SymbolType {
    if is_function {
        elf::STT_FUNC
    } else {
        elf::STT_NOTYPE
    }
}
