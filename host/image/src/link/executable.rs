//! Writes a linked program as an ELF file.

use object::build::elf::{Builder, SectionData};
use object::{Endianness, elf};
use sidecore_abi::{Address, Size};

use crate::Error;
use crate::write::{fill, finish, symbol_type};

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

#[derive(Clone, Copy)]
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
            let binding = if name.is_local {
                elf::STB_LOCAL
            } else {
                elf::STB_GLOBAL
            };
            symbol.set_st_info(binding, symbol_type(name.is_function));
        }
        for (name, kind, data) in [
            (".symtab", elf::SHT_SYMTAB, SectionData::Symbol),
            (".strtab", elf::SHT_STRTAB, SectionData::String),
            (".shstrtab", elf::SHT_STRTAB, SectionData::SectionString),
        ] {
            let section = builder.sections.add();
            (section.name, section.sh_type, section.data) = (name.into(), kind, data);
        }
        finish(builder)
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
    fill(section, segment.contents, segment.size, segment.is_code);
    if section.sh_size != 0 {
        let access = if segment.is_code {
            elf::PF_X
        } else {
            elf::PF_W
        };
        let loader = builder.segments.add();
        (loader.p_type, loader.p_flags) = (elf::PT_LOAD, elf::PF_R | access);
        loader.p_align = section.sh_addralign;
        loader.append_section_range(section);
        loader.sections.push(section.id());
    }
    section.id()
}
