//! Gives each section an address, and makes the bytes that a core will run.

use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF};
use goblin::elf::{Elf, SectionHeader, Sym};
use object::elf::SHT_ARM_EXIDX;
use sidecore_abi::{Address, LINE, Size, Span};

use crate::relocate::{self, Site};
use crate::{Error, Kernel, damaged};

/// More than any device can hold.
const MAX_SIZE: u64 = 1 << 31;

/// Where a program's sections lie relative to each other: code first, then data.
pub struct Layout<'a> {
    file: &'a [u8],
    elf: Elf<'a>,
    /// For each section, its offset if it is loaded.
    offsets: Vec<Option<Size>>,
    entries: Vec<Sym>,
    code: Size,
    size: Size,
    alignment: Size,
}

/// A program that is ready to run at one address.
pub struct Placed {
    pub bytes: Vec<u8>,
    pub code: Span,
    /// Each kernel's entry point, in the manifest's order.
    pub entries: Vec<Address>,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(file: &'a [u8], elf: Elf<'a>, kernels: &[Kernel]) -> Result<Self, Error> {
        let entry = |kernel: &Kernel| {
            let named = |it: &Sym| elf.strtab.get_at(it.st_name) == Some(&kernel.entry);
            let symbol = elf.syms.iter().find(|it| it.is_function() && named(it));
            symbol.ok_or_else(|| damaged(format!("`{}` has no code", kernel.name)))
        };
        let mut layout = Self {
            file,
            offsets: vec![None; elf.section_headers.len()],
            entries: kernels.iter().map(entry).collect::<Result<_, _>>()?,
            elf,
            code: Size(0),
            size: Size(0),
            alignment: LINE,
        };
        layout.append(SectionHeader::is_executable)?;
        layout.code = layout.size;
        // Data never shares a line with code, which cores fetch through another cache.
        layout.size = layout.size.round_up(LINE);
        layout.append(|section| !section.is_executable())?;
        Ok(layout)
    }

    fn append(&mut self, wanted: impl Fn(&SectionHeader) -> bool) -> Result<(), Error> {
        for (section, offset) in self.elf.section_headers.iter().zip(&mut self.offsets) {
            // Nothing unwinds through a kernel.
            if !section.is_alloc() || section.sh_type == SHT_ARM_EXIDX.0 || !wanted(section) {
                continue;
            }
            let alignment = section.sh_addralign.max(1);
            let start = u64::from(self.size.0).next_multiple_of(alignment);
            let end = start + section.sh_size;
            if !alignment.is_power_of_two() || end.max(alignment) >= MAX_SIZE {
                return Err(damaged("a section has an impossible size or alignment"));
            }
            *offset = Some(Size(start as u32));
            self.size = Size(end as u32);
            self.alignment = self.alignment.max(Size(alignment as u32));
        }
        Ok(())
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn code_size(&self) -> Size {
        self.code
    }

    pub fn alignment(&self) -> Size {
        self.alignment
    }

    /// The names that the firmware must provide.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        let undefined = self.elf.syms.iter().filter(is_undefined);
        undefined
            .map(|it| self.name(&it))
            .filter(|it| !it.is_empty())
    }

    /// Relocates the program to `base`. `import` gives the address of a name in the firmware.
    pub fn place(
        &self,
        base: Address,
        import: impl Fn(&str) -> Option<Address>,
    ) -> Result<Placed, Error> {
        let mut bytes = vec![0; self.size.bytes()];
        for (section, offset) in self.elf.section_headers.iter().zip(&self.offsets) {
            if let (Some(offset), Some(range)) = (offset, section.file_range()) {
                bytes[offset.bytes()..][..range.len()].copy_from_slice(&self.file[range]);
            }
        }
        for (index, relocations) in &self.elf.shdr_relocs {
            let patched = self.elf.section_headers[*index].sh_info as usize;
            let Some(offset) = self.offset(patched) else {
                continue;
            };
            let size = self.elf.section_headers[patched].sh_size as usize;
            let section = &mut bytes[offset.bytes()..][..size];
            for relocation in relocations {
                let symbol = self.elf.syms.get(relocation.r_sym);
                let symbol = symbol.ok_or_else(|| damaged("a relocation has no symbol"))?;
                let at = relocation.r_offset as usize;
                let site = Site {
                    bytes: section.get_mut(at..).unwrap_or_default(),
                    address: Address((base + offset).0.wrapping_add(at as u32)),
                    symbol: self.address(&symbol, base, &import)?,
                    addend: relocation.r_addend,
                };
                let (machine, kind) = (self.elf.header.e_machine, relocation.r_type);
                relocate::apply(machine, kind, site).map_err(|problem| Error::Relocation {
                    kind,
                    symbol: self.name(&symbol).into(),
                    problem,
                })?;
            }
        }
        let entries = self
            .entries
            .iter()
            .map(|it| self.address(it, base, &import));
        Ok(Placed {
            bytes,
            code: Span::new(base, self.code),
            entries: entries.collect::<Result<_, _>>()?,
        })
    }

    fn offset(&self, section: usize) -> Option<Size> {
        self.offsets.get(section).copied().flatten()
    }

    fn name(&self, symbol: &Sym) -> &'a str {
        self.elf.strtab.get_at(symbol.st_name).unwrap_or_default()
    }

    fn address(
        &self,
        symbol: &Sym,
        base: Address,
        import: impl Fn(&str) -> Option<Address>,
    ) -> Result<Address, Error> {
        let (name, value) = (self.name(symbol), symbol.st_value as u32);
        if is_undefined(symbol) {
            return import(name).ok_or_else(|| Error::Unresolved(name.into()));
        }
        if symbol.st_shndx == SHN_ABS as usize {
            return Ok(Address(value));
        }
        let section = self.offset(symbol.st_shndx);
        let section = section.ok_or_else(|| damaged(format!("`{name}` is not loaded")))?;
        Ok(Address((base + section).0.wrapping_add(value)))
    }
}

fn is_undefined(symbol: &Sym) -> bool {
    symbol.st_shndx == SHN_UNDEF as usize
}
