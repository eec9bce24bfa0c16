//! C6000 ELF files.

use std::ops::Range;

use goblin::elf::header::EM_TI_C6000;
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF};
use goblin::elf::sym::{STB_LOCAL, STT_FILE, STT_SECTION};
use goblin::elf::{Elf, Sym};
use sidecore_c66x_isa::{Address, Symbols};

use crate::Error;

/// A C6000 ELF file. Only a linked one can be loaded.
pub struct Executable<'a> {
    elf: Elf<'a>,
    file: &'a [u8],
}

pub struct CodeSection<'a> {
    pub name: &'a str,
    pub address: Address,
    pub code: &'a [u8],
    pub symbols: Symbols,
}

pub(crate) struct Segment<'a> {
    pub address: Address,
    pub contents: &'a [u8],
    /// With the zeros that follow the contents.
    pub bytes: usize,
}

impl<'a> Executable<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        let elf = Elf::parse(file).map_err(|cause| Error::Malformed(cause.to_string()))?;
        if elf.header.e_machine != EM_TI_C6000 || elf.is_64 || !elf.little_endian {
            return Err(Error::NotC6000);
        }
        Ok(Self { elf, file })
    }

    pub fn entry(&self) -> Address {
        Address(self.elf.entry as u32)
    }

    /// Defined symbols. Global ones come last.
    fn named(&self) -> impl Iterator<Item = (&'a str, Sym)> {
        let is_defined = |symbol: &Sym| {
            symbol.st_shndx != SHN_UNDEF as usize
                && !matches!(symbol.st_type(), STT_FILE | STT_SECTION)
        };
        let with_name = |symbol: Sym| Some((self.elf.strtab.get_at(symbol.st_name)?, symbol));
        let symbols = self.elf.syms.iter().filter(is_defined);
        symbols.filter_map(with_name)
    }

    pub fn address_of(&self, name: &str) -> Result<Address, Error> {
        let found = self.named().filter(|(found, _)| *found == name).last();
        let (_, symbol) = found.ok_or_else(|| Error::NoSuchSymbol(name.into()))?;
        Ok(Address(symbol.st_value as u32))
    }

    fn symbols_where(&self, wanted: impl Fn(&Sym) -> bool) -> Symbols {
        // Compilers' own labels would hide the function that an address is in.
        let is_label = |name: &str, symbol: &Sym| {
            symbol.st_bind() == STB_LOCAL && (name.is_empty() || name.starts_with(['$', '.']))
        };
        self.named()
            .filter(|(name, symbol)| wanted(symbol) && !is_label(name, symbol))
            .map(|(name, symbol)| (name, Address(symbol.st_value as u32)))
            .collect()
    }

    pub fn symbols(&self) -> Symbols {
        self.symbols_where(|symbol| symbol.st_shndx != SHN_ABS as usize)
    }

    fn contents(&self, range: Range<usize>) -> Result<&'a [u8], Error> {
        let cut_short = || Error::Malformed("it is cut short".into());
        self.file.get(range).ok_or_else(cut_short)
    }

    /// The address and contents of a section.
    pub(crate) fn section(&self, name: &str) -> Option<(Address, &'a [u8])> {
        let mut sections = self.elf.section_headers.iter();
        let section = sections.find(|it| self.elf.shdr_strtab.get_at(it.sh_name) == Some(name))?;
        Some((
            Address(section.sh_addr as u32),
            self.file.get(section.file_range()?)?,
        ))
    }

    pub fn code_sections(&self) -> Result<Vec<CodeSection<'a>>, Error> {
        let mut sections = Vec::new();
        for (index, section) in self.elf.section_headers.iter().enumerate() {
            let range = section.file_range().filter(|range| !range.is_empty());
            let (true, Some(range)) = (section.is_executable(), range) else {
                continue;
            };
            sections.push(CodeSection {
                name: self.elf.shdr_strtab.get_at(section.sh_name).unwrap_or(""),
                address: Address(section.sh_addr as u32),
                code: self.contents(range)?,
                // In an object file every section starts at zero.
                symbols: self.symbols_where(|symbol| symbol.st_shndx == index),
            });
        }
        Ok(sections)
    }

    /// At their physical addresses, where remoteproc puts them.
    pub(crate) fn segments(&self) -> Result<Vec<Segment<'a>>, Error> {
        // GNU ld puts the file's headers in the first segment, below the address that was asked for.
        let loaded = self.elf.section_headers.iter().filter(|one| one.is_alloc());
        let headers_end = loaded.map(|one| one.sh_offset as usize).min().unwrap_or(0);
        let headers = self.elf.program_headers.iter();
        let segments = headers
            .filter(|header| header.p_type == PT_LOAD && header.p_memsz > 0)
            .map(|header| {
                let contents = self.contents(header.file_range())?;
                let skipped = match header.p_offset {
                    0 => headers_end.min(contents.len()),
                    _ => 0,
                };
                Ok(Segment {
                    address: Address(header.p_paddr as u32) + skipped as u32,
                    contents: &contents[skipped..],
                    bytes: contents.len().max(header.p_memsz as usize) - skipped,
                })
            })
            .collect::<Result<Vec<_>, Error>>()?;
        match segments.is_empty() {
            true => Err(Error::NotLinked),
            false => Ok(segments),
        }
    }
}
