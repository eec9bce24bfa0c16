use object::build::elf::{Builder, SectionData};
use object::elf;

use crate::{BITCODE_SECTION, Error, MANIFEST_SECTION, Manifest};

/// Makes a mixed ELF. `native` is the code generator's object file, if the manifest has code.
pub fn write(manifest: &Manifest, bitcode: &[u8], native: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    let failed = |cause: object::build::Error| Error::Write(cause.to_string());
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
    let mut file = Vec::new();
    builder.write(&mut file).map_err(failed)?;
    Ok(file)
}

fn without_code<'data>() -> Builder<'data> {
    let mut builder = Builder::new(object::Endianness::Little, false);
    builder.header.e_type = elf::ET_REL;
    builder
}
