//! Objects whose symbols are bound to each other: what both the loader and the linker place.

use std::collections::{BTreeMap, HashMap};

use sidecore_abi::{Address, Size};

use crate::object::{Binding, Definition, MAX_SIZE, Object, Relocation, Section, Symbol};
use crate::relocate::{self, Site, c6000};
use crate::{Error, damaged};

/// Code this long gets trampolines of its own, so that every call reaches them.
const STRETCH: Size = Size(1 << 20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionId {
    pub object: usize,
    pub section: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SymbolId {
    pub object: usize,
    pub symbol: usize,
}

#[derive(Default)]
pub struct Program<'a> {
    pub objects: Vec<Object<'a>>,
    globals: HashMap<&'a str, SymbolId>,
}

/// A symbol and an addend.
type Callee = (SymbolId, i64);

/// Sections that lie one after another, at an address that is not yet known.
#[derive(Default)]
pub struct Block {
    pub size: Size,
    pub alignment: Size,
    stretches: Vec<Stretch>,
}

/// Neighbouring sections, then a trampoline for each call that may have to go far from them.
#[derive(Default)]
struct Stretch {
    members: Vec<(SectionId, Size)>,
    trampolines: BTreeMap<Callee, Size>,
}

/// Where everything is.
pub struct Addresses<'i> {
    pub sections: HashMap<SectionId, Address>,
    /// Gives the address of a name that no object defines.
    pub import: &'i dyn Fn(&str) -> Option<Address>,
}

impl Block {
    pub fn members(&self) -> impl Iterator<Item = (SectionId, Size)> {
        self.stretches.iter().flat_map(|it| &it.members).copied()
    }

    /// Where its sections are, if it starts at `base`.
    pub fn at(&self, base: Address) -> impl Iterator<Item = (SectionId, Address)> {
        self.members().map(move |(id, offset)| (id, base + offset))
    }

    /// Returns the offset of the new room.
    pub fn reserve(&mut self, size: Size, alignment: Size) -> Result<Size, Error> {
        let start = u64::from(self.size.0).next_multiple_of(alignment.0.into());
        let end = start + u64::from(size.0);
        if end >= MAX_SIZE {
            return Err(damaged("a section has an impossible size or alignment"));
        }
        (self.size, self.alignment) = (Size(end as u32), self.alignment.max(alignment));
        Ok(Size(start as u32))
    }
}

impl<'a> Program<'a> {
    pub fn add(&mut self, object: Object<'a>) -> Result<(), Error> {
        let index = self.objects.len();
        self.objects.push(object);
        for (symbol, new) in self.objects[index].symbols.iter().enumerate() {
            if new.binding == Binding::Local || new.definition == Definition::Elsewhere {
                continue;
            }
            match self.find(new.name).map(|id| (id, self.symbol(id).binding)) {
                Some((old, Binding::Global)) if new.binding == Binding::Global => {
                    return Err(Error::Duplicate {
                        symbol: new.name.into(),
                        files: [old.object, index].map(|it| self.objects[it].name.clone()),
                    });
                }
                Some((_, old)) if old >= new.binding => {}
                _ => {
                    let object = index;
                    self.globals.insert(new.name, SymbolId { object, symbol });
                }
            }
        }
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.globals.get(name).copied()
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        &self.objects[id.object].symbols[id.symbol]
    }

    pub fn section(&self, id: SectionId) -> &Section<'a> {
        let section = &self.objects[id.object].sections[id.section];
        section.as_ref().expect("only loaded sections have ids")
    }

    pub fn sections(&self) -> impl Iterator<Item = SectionId> {
        let objects = self.objects.iter().enumerate();
        objects.flat_map(|(object, it)| {
            (it.loaded()).map(move |(section, _)| SectionId { object, section })
        })
    }

    /// The definition that counts for a symbol, or the symbol itself if there is none.
    pub fn bind(&self, id: SymbolId) -> SymbolId {
        let symbol = self.symbol(id);
        let is_global = symbol.binding != Binding::Local;
        self.find(symbol.name).filter(|_| is_global).unwrap_or(id)
    }

    /// The section that defines a symbol.
    pub fn home(&self, id: SymbolId) -> Option<SectionId> {
        let object = id.object;
        match self.symbol(id).definition {
            Definition::In { section, .. } => Some(SectionId { object, section }),
            _ => None,
        }
    }

    /// Puts `sections` at the end of `block`.
    pub fn append(&self, block: &mut Block, sections: &[SectionId]) -> Result<(), Error> {
        let (mut stretch, mut start) = (Stretch::default(), block.size);
        for &id in sections {
            let section = self.section(id);
            if block.size - start + section.size > STRETCH {
                self.end_stretch(block, std::mem::take(&mut stretch))?;
                start = block.size;
            }
            let offset = block.reserve(section.size, section.alignment)?;
            stretch.members.push((id, offset));
        }
        self.end_stretch(block, stretch)
    }

    fn end_stretch(&self, block: &mut Block, mut stretch: Stretch) -> Result<(), Error> {
        let inside: HashMap<_, _> = stretch.members.iter().copied().collect();
        let mut alignment = c6000::FETCH_PACKET;
        for &(id, _) in &stretch.members {
            for relocation in &self.section(id).relocations {
                if let Some(callee) = self.callee(id, relocation)
                    && !self
                        .home(callee.0)
                        .is_some_and(|it| inside.contains_key(&it))
                    && !stretch.trampolines.contains_key(&callee)
                {
                    let offset = block.reserve(c6000::TRAMPOLINE, alignment)?;
                    stretch.trampolines.insert(callee, offset);
                    alignment = c6000::TRAMPOLINE;
                }
            }
        }
        if !stretch.trampolines.is_empty() {
            // Whatever follows would be taken for the last fetch packet's header.
            block.reserve(Size(0), c6000::FETCH_PACKET)?;
        }
        block.stretches.push(stretch);
        Ok(())
    }

    /// The target of a relocation, if it is a call that a trampoline can extend.
    fn callee(&self, id: SectionId, relocation: &Relocation) -> Option<Callee> {
        let machine = self.objects[id.object].machine;
        let place = self.section(id).contents.get(relocation.offset.bytes()..)?;
        let addend = c6000::call_addend(machine, relocation, place)?;
        let (object, symbol) = (id.object, relocation.symbol);
        Some((self.bind(SymbolId { object, symbol }), addend))
    }

    pub fn address(&self, id: SymbolId, addresses: &Addresses) -> Result<Address, Error> {
        let id = self.bind(id);
        let Symbol { name, binding, .. } = *self.symbol(id);
        match self.symbol(id).definition {
            Definition::Absolute(address) => Ok(address),
            Definition::Elsewhere => {
                let is_optional = binding == Binding::Weak || name.is_empty();
                let address = (addresses.import)(name).or(is_optional.then_some(Address(0)));
                address.ok_or_else(|| Error::Unresolved(name.into()))
            }
            Definition::In { offset, .. } => {
                let start = self.home(id).and_then(|it| addresses.sections.get(&it));
                let start = start.ok_or_else(|| damaged(format!("`{name}` is not loaded")))?;
                Ok(Address(start.0.wrapping_add(offset.0)))
            }
        }
    }

    /// Writes `block`, as it must be at `base`, over the zeros of `bytes`.
    pub fn fill(
        &self,
        block: &Block,
        base: Address,
        addresses: &Addresses,
        bytes: &mut [u8],
    ) -> Result<(), Error> {
        for stretch in &block.stretches {
            for (&(symbol, addend), offset) in &stretch.trampolines {
                let target = self.address(symbol, addresses)?.0;
                let code = c6000::trampoline(Address(target.wrapping_add(addend as u32)));
                bytes[offset.bytes()..][..code.len()].copy_from_slice(&code);
            }
            for &(id, offset) in &stretch.members {
                let section = self.section(id);
                let bytes = &mut bytes[offset.bytes()..][..section.size.bytes()];
                bytes[..section.contents.len()].copy_from_slice(section.contents);
                for relocation in &section.relocations {
                    let callee = self.callee(id, relocation);
                    let trampoline = callee.and_then(|it| stretch.trampolines.get(&it));
                    let trampoline = trampoline.map(|&offset| base + offset);
                    self.relocate(id, relocation, trampoline, addresses, bytes)?;
                }
            }
        }
        Ok(())
    }

    fn relocate(
        &self,
        id: SectionId,
        relocation: &Relocation,
        trampoline: Option<Address>,
        addresses: &Addresses,
        section: &mut [u8],
    ) -> Result<(), Error> {
        let Relocation { offset, kind, .. } = *relocation;
        let (object, symbol) = (id.object, relocation.symbol);
        let symbol = SymbolId { object, symbol };
        let site = Site {
            bytes: section.get_mut(offset.bytes()..).unwrap_or_default(),
            address: Address(addresses.sections[&id].0.wrapping_add(offset.0)),
            symbol: self.address(symbol, addresses)?,
            addend: relocation.addend,
            trampoline,
            data_pointer: &|| match self.find(c6000::DATA_POINTER) {
                Some(id) => self.address(id, addresses).ok(),
                None => (addresses.import)(c6000::DATA_POINTER),
            },
        };
        relocate::apply(self.objects[object].machine, kind, site).map_err(|problem| {
            Error::Relocation {
                kind,
                symbol: self.symbol(symbol).name.into(),
                problem,
            }
        })
    }
}
