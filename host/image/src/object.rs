//! A relocatable file, reduced to what placing it takes.

use goblin::elf::section_header::{SHF_GROUP, SHN_ABS, SHN_COMMON, SHN_UNDEF};
use goblin::elf::sym::{STB_GLOBAL, STB_LOCAL, STT_FILE, STT_SECTION};
use goblin::elf::{Elf, SectionHeader, Sym};
use object::elf::SHT_ARM_EXIDX;
use sidecore_abi::{Address, Size};

use crate::{Error, damaged, elf};

/// More than any device can hold.
pub(crate) const MAX_SIZE: u64 = 1 << 31;
/// A common symbol that C6000 code reaches from its data pointer.
const SHN_SMALL_COMMON: u32 = 0xff00;

#[derive(Clone, Debug)]
pub struct Object<'a> {
    /// For messages.
    pub name: String,
    pub machine: u16,
    /// By their numbers in the file. `None` for one that is not loaded.
    pub sections: Vec<Option<Section<'a>>>,
    pub symbols: Vec<Symbol<'a>>,
}

#[derive(Clone, Debug)]
pub struct Section<'a> {
    pub name: &'a str,
    pub is_code: bool,
    /// Zeros follow, up to `size`.
    pub contents: &'a [u8],
    pub size: Size,
    pub alignment: Size,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: Size,
    pub kind: u32,
    /// An index into the object's symbols.
    pub symbol: usize,
    /// `None` if the addend is in the place itself.
    pub addend: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    /// Empty for one that stands for a section or a file.
    pub name: &'a str,
    pub binding: Binding,
    pub definition: Definition,
    pub is_function: bool,
}

/// Of two definitions of one name, that with the later binding counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Local,
    Weak,
    /// A variable that C has declared without a value, of this size.
    Common(Size),
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Elsewhere,
    Absolute(Address),
    In { section: usize, offset: Size },
}

impl<'a> Object<'a> {
    pub fn parse(name: impl Into<String>, file: &'a [u8]) -> Result<Self, Error> {
        let elf = elf::parse(file)?;
        let section = |header| read_section(&elf, file, header);
        let sections = elf.section_headers.iter().map(section);
        let mut object = Self {
            name: name.into(),
            machine: elf.header.e_machine,
            sections: sections.collect::<Result<_, _>>()?,
            symbols: Vec::new(),
        };
        for symbol in &elf.syms {
            object.add_symbol(&elf, symbol)?;
        }
        for (index, relocations) in &elf.shdr_relocs {
            let patched = elf.section_headers[*index].sh_info as usize;
            let Some(Some(section)) = object.sections.get_mut(patched) else {
                continue;
            };
            for relocation in relocations {
                if relocation.r_sym >= object.symbols.len() {
                    return Err(damaged("a relocation has no symbol"));
                }
                section.relocations.push(Relocation {
                    offset: Size(relocation.r_offset as u32),
                    kind: relocation.r_type,
                    symbol: relocation.r_sym,
                    addend: relocation.r_addend,
                });
            }
        }
        Ok(object)
    }

    /// The sections that are loaded, with their numbers.
    pub fn loaded(&self) -> impl Iterator<Item = (usize, &Section<'a>)> {
        let numbered = self.sections.iter().enumerate();
        numbered.filter_map(|(index, section)| Some((index, section.as_ref()?)))
    }

    /// The symbols that another file, or the firmware, must define.
    pub fn imports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        let is_import =
            |it: &&Symbol| it.definition == Definition::Elsewhere && !it.name.is_empty();
        self.symbols.iter().filter(is_import)
    }

    /// The symbols that it defines for other files.
    pub fn exports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        let is_export =
            |it: &&Symbol| it.definition != Definition::Elsewhere && it.binding != Binding::Local;
        self.symbols.iter().filter(is_export)
    }

    /// Leaves out those that only the unwinding tables name, since those tables are dropped.
    pub fn used_imports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        let relocations = self
            .sections
            .iter()
            .flatten()
            .flat_map(|it| &it.relocations);
        let used = relocations.map(|it| &self.symbols[it.symbol]);
        used.filter(|it| it.definition == Definition::Elsewhere)
    }

    fn add_symbol(&mut self, elf: &Elf<'a>, symbol: Sym) -> Result<(), Error> {
        let is_in_group = (elf.section_headers.get(symbol.st_shndx))
            .is_some_and(|it| it.sh_flags & u64::from(SHF_GROUP) != 0);
        let mut binding = match symbol.st_bind() {
            STB_LOCAL => Binding::Local,
            // Every file that uses a group brings its own copy.
            STB_GLOBAL if !is_in_group => Binding::Global,
            _ => Binding::Weak,
        };
        let definition = match symbol.st_shndx as u32 {
            SHN_UNDEF => Definition::Elsewhere,
            SHN_ABS => Definition::Absolute(Address(symbol.st_value as u32)),
            kind @ (SHN_COMMON | SHN_SMALL_COMMON) => {
                let (size, alignment) = extent(symbol.st_size, symbol.st_value)?;
                binding = Binding::Common(size);
                self.sections.push(Some(Section {
                    name: if kind == SHN_COMMON {
                        "COMMON"
                    } else {
                        ".scommon"
                    },
                    is_code: false,
                    contents: &[],
                    size,
                    alignment,
                    relocations: Vec::new(),
                }));
                let (section, offset) = (self.sections.len() - 1, Size(0));
                Definition::In { section, offset }
            }
            _ => Definition::In {
                section: symbol.st_shndx,
                offset: Size(symbol.st_value as u32),
            },
        };
        let is_named = !matches!(symbol.st_type(), STT_FILE | STT_SECTION);
        let name = elf.strtab.get_at(symbol.st_name).filter(|_| is_named);
        self.symbols.push(Symbol {
            name: name.unwrap_or_default(),
            binding,
            definition,
            is_function: symbol.is_function(),
        });
        Ok(())
    }
}

fn read_section<'a>(
    elf: &Elf<'a>,
    file: &'a [u8],
    header: &SectionHeader,
) -> Result<Option<Section<'a>>, Error> {
    // Nothing ever unwinds. Arm and the C6000 give their tables for that the same type.
    if !header.is_alloc() || header.sh_type == SHT_ARM_EXIDX.0 {
        return Ok(None);
    }
    let (size, alignment) = extent(header.sh_size, header.sh_addralign)?;
    Ok(Some(Section {
        name: elf.shdr_strtab.get_at(header.sh_name).unwrap_or_default(),
        is_code: header.is_executable(),
        contents: header.file_range().map_or(&[], |range| &file[range]),
        size,
        alignment,
        relocations: Vec::new(),
    }))
}

pub(crate) fn extent(size: u64, alignment: u64) -> Result<(Size, Size), Error> {
    let alignment = alignment.max(1);
    match alignment.is_power_of_two() && size.max(alignment) < MAX_SIZE {
        true => Ok((Size(size as u32), Size(alignment as u32))),
        false => Err(damaged("a section has an impossible size or alignment")),
    }
}
