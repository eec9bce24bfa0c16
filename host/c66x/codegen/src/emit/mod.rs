//! Turns schedules and initialisers into a relocatable ELF file.

mod data;
mod elf;
mod encode;
mod lines;

use std::collections::HashMap;

use sidecore_c66x_isa::{Address, ReferenceKind, disassemble};

use crate::symbols::{Location, SymbolId, Symbols};

pub const CODE_SECTION: &str = ".text";
const CONSTANT_SECTION: &str = ".const";

struct Relocation {
    offset: u32,
    kind: ReferenceKind,
    target: Location,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Code,
    Constants,
    Variables,
    Zeros,
    /// For tools, and never loaded.
    Notes,
}

struct Section {
    name: String,
    contents: Contents,
    alignment: u32,
    /// Zeros take no room until the section is written, and then only if other bytes follow.
    size: u32,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

#[derive(Clone, Copy)]
struct Definition {
    symbol: SymbolId,
    section: usize,
    offset: u32,
    size: u32,
}

#[derive(Default)]
pub struct Object {
    sections: Vec<Section>,
    definitions: Vec<Definition>,
    sequences: Vec<lines::Sequence>,
}

impl Object {
    /// Makes room for a symbol, and gives its section and its offset there.
    fn define(
        &mut self,
        symbol: SymbolId,
        name: &str,
        contents: Contents,
        size: u32,
        alignment: u32,
    ) -> Option<(&mut Section, u32)> {
        let known = self.sections.iter().position(|it| it.name == name);
        let index = known.unwrap_or(self.sections.len());
        self.sections.extend(known.is_none().then(|| Section {
            name: name.to_owned(),
            contents,
            alignment,
            size: 0,
            bytes: Vec::new(),
            relocations: Vec::new(),
        }));
        let section = &mut self.sections[index];
        if section.contents != contents && section.contents != Contents::Code {
            section.contents = if contents == Contents::Code {
                contents
            } else {
                Contents::Variables
            };
        }
        let offset = section.size.checked_next_multiple_of(alignment)?;
        section.alignment = section.alignment.max(alignment);
        section.size = offset
            .checked_add(size)
            .filter(|&it| it <= i32::MAX.cast_unsigned())?;
        self.definitions.push(Definition {
            symbol,
            section: index,
            offset,
            size,
        });
        Some((section, offset))
    }

    /// The code as text, with each relocation's symbol beside its instruction.
    pub fn listing(&self, symbols: &Symbols) -> String {
        let mut listing = String::new();
        for (index, section) in self
            .sections
            .iter()
            .enumerate()
            .filter(|it| it.1.contents == Contents::Code)
        {
            let labels = self.definitions.iter().filter(|it| it.section == index);
            let labels = labels
                .map(|it| (symbols.name(it.symbol), Address(it.offset)))
                .collect();
            let targets = section
                .relocations
                .iter()
                .map(|it| (format!("{:08x}", it.offset), it.target));
            let targets = HashMap::<_, _>::from_iter(targets);
            for line in disassemble(&section.bytes, Address(0), &labels).lines() {
                listing += &match line.get(..8).and_then(|it| targets.get(it)) {
                    Some(target) => {
                        let code = line.split("  ;").next().unwrap_or(line);
                        let name = symbols.name(target.symbol);
                        format!("{code}  ; {name}{:+}\n", target.offset)
                    }
                    None => format!("{line}\n"),
                };
            }
        }
        listing
    }

    /// Gives another name to a place in something that is defined.
    pub fn alias(&mut self, symbol: SymbolId, of: Location) {
        let original = self
            .definitions
            .iter()
            .find(|it| it.symbol == of.symbol)
            .copied();
        self.definitions.extend(original.map(|it| Definition {
            symbol,
            offset: it.offset.wrapping_add_signed(of.offset),
            ..it
        }));
    }
}

impl Section {
    fn refer(&mut self, offset: u32, kind: ReferenceKind, target: Location) {
        self.relocations.push(Relocation {
            offset,
            kind,
            target,
        });
    }

    fn put(&mut self, offset: u32, bytes: &[u8]) {
        let (start, end) = (offset as usize, offset as usize + bytes.len());
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[start..end].copy_from_slice(bytes);
    }
}
