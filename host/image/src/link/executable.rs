//! Writes a linked program as an ELF file.

use object::build::elf::{Builder, SectionData};
use object::{Endianness, elf};
use sidecore_abi::{Address, Size};

use crate::Error;

#[derive(Default)]
pub struct Executable<'a> {
    pub entry: Address,
    pub segments: Vec<Segment<'a>>,
    pub names: Vec<Name<'a>>,
}

/// A section, which is loaded by a segment of its own.
pub struct Segment<'a> {
    pub name: &'a str,
    pub address: Address,
    pub size: Size,
    pub alignment: Size,
    pub is_code: bool,
    /// Empty if it is all zeros.
    pub contents: Vec<u8>,
}

pub struct Name<'a> {
    pub name: &'a str,
    pub address: Address,
    pub segment: usize,
    pub is_local: bool,
    pub is_function: bool,
}

impl Executable<'_> {
    pub fn write(mut self) -> Result<Vec<u8>, Error> {
        let mut builder = Builder::new(Endianness::Little, false);
        builder.header.e_type = elf::ET_EXEC;
        builder.header.e_machine = elf::EM_TI_C6000;
        builder.header.e_entry = self.entry.0.into();
        builder.header.e_phoff = builder.file_header_size();
        let header_size = size_of::<elf::ProgramHeader32<Endianness>>();
        let mut offset = builder.header.e_phoff + (self.segments.len() * header_size) as u64;
        let add = |segment| add_segment(&mut builder, segment, &mut offset);
        let sections: Vec<_> = self.segments.into_iter().map(add).collect();

        self.names.sort_by_key(|it| !it.is_local);
        for name in self.names {
            let symbol = builder.symbols.add();
            symbol.name = name.name.into();
            symbol.section = Some(sections[name.segment]);
            symbol.st_value = name.address.0.into();
            symbol.set_st_info(
                if name.is_local {
                    elf::STB_LOCAL
                } else {
                    elf::STB_GLOBAL
                },
                if name.is_function {
                    elf::STT_FUNC
                } else {
                    elf::STT_NOTYPE
                },
            );
        }
        for (name, kind, data) in [
            (".symtab", elf::SHT_SYMTAB, SectionData::Symbol),
            (".strtab", elf::SHT_STRTAB, SectionData::String),
            (".shstrtab", elf::SHT_STRTAB, SectionData::SectionString),
        ] {
            let section = builder.sections.add();
            (section.name, section.sh_type, section.data) = (name.into(), kind, data);
        }
        let mut file = Vec::new();
        let written = builder.write(&mut file);
        written.map_err(|cause| Error::Write(cause.to_string()))?;
        Ok(file)
    }
}

/// `offset` is the end of the file so far.
fn add_segment<'a>(
    builder: &mut Builder<'a>,
    segment: Segment<'a>,
    offset: &mut u64,
) -> object::build::elf::SectionId {
    let section = builder.sections.add();
    section.name = segment.name.into();
    section.sh_addr = segment.address.0.into();
    section.sh_size = segment.size.0.into();
    section.sh_addralign = segment.alignment.0.into();
    section.sh_offset = offset.next_multiple_of(section.sh_addralign);
    *offset = section.sh_offset + segment.contents.len() as u64;
    (section.sh_type, section.data) = match segment.contents.is_empty() {
        true => (
            elf::SHT_NOBITS,
            SectionData::UninitializedData(section.sh_size),
        ),
        false => (
            elf::SHT_PROGBITS,
            SectionData::Data(segment.contents.into()),
        ),
    };
    let (section_access, access) = match segment.is_code {
        true => (elf::SHF_EXECINSTR, elf::PF_X),
        false => (elf::SHF_WRITE, elf::PF_W),
    };
    section.sh_flags = elf::SHF_ALLOC | section_access;
    if section.sh_size != 0 {
        let loader = builder.segments.add();
        (loader.p_type, loader.p_flags) = (elf::PT_LOAD, elf::PF_R | access);
        loader.p_align = section.sh_addralign;
        loader.append_section_range(section);
        loader.sections.push(section.id());
    }
    section.id()
}
