//! Adds other compilers' C6000 objects to a kernel's, which stays relocatable.

use std::collections::{BTreeMap, HashMap};

use object::build::elf::{self as build, Builder, SectionData};
use object::elf;
use sidecore_abi::Size;

use crate::object::{Definition, Object, Relocation};
use crate::program::{Program, SectionId, SymbolId};
use crate::write::{failed, fill, finish, symbol_type};
use crate::{Error, c6000, damaged};

/// Code reaches these at short distances from the data pointer.
const NEAR_SECTIONS: [&str; 4] = [".rodata", ".neardata", ".bss", ".scommon"];

/// How the kernel's object and the others refer to each other.
pub struct Seam<'a> {
    /// Its undefined symbols have this before the names that the others define.
    pub prefix: &'a str,
    /// Its array of the addresses that the others need. Their names may have changed in it.
    pub table: &'a str,
    /// What the others call each of those.
    pub imports: &'a [String],
}

pub fn embed(own: &[u8], others: Vec<Object>, seam: &Seam) -> Result<Vec<u8>, Error> {
    let mut program = Program::default();
    others.into_iter().try_for_each(|it| program.add(it))?;
    let builder = Builder::read32(own).map_err(failed)?;
    let mut output = Output {
        imports: imports(&Object::parse("", own)?, &builder, seam),
        program: &program,
        builder,
        sections: HashMap::new(),
        symbols: BTreeMap::new(),
    };
    let mut sections = Vec::from_iter(program.sections());
    sections.sort_by_key(|&it| !output.is_near(it));
    sections.iter().for_each(|&it| output.add_section(it));
    output.define_wanted(seam.prefix)?;
    output.add_data_pointer(&sections)?;
    (sections.iter()).try_for_each(|&it| output.add_relocations(it))?;
    finish(output.builder)
}

fn imports<'a>(
    own: &Object,
    builder: &Builder,
    seam: &Seam<'a>,
) -> HashMap<&'a str, build::SymbolId> {
    // The builder leaves out the null symbol.
    let ids = Vec::from_iter(builder.symbols.iter().map(build::Symbol::id));
    let table = own.symbols.iter().find(|it| it.name == seam.table);
    let Some(Definition::In { section, offset }) = table.map(|it| it.definition) else {
        return HashMap::new();
    };
    let relocations = own.sections[section].iter().flat_map(|it| &it.relocations);
    let entry = |relocation: &Relocation| {
        let index = relocation.offset.0.checked_sub(offset.0)? as usize / size_of::<u32>();
        Some((&**seam.imports.get(index)?, ids[relocation.symbol - 1]))
    };
    relocations.filter_map(entry).collect()
}

struct Output<'a> {
    program: &'a Program<'a>,
    builder: Builder<'a>,
    imports: HashMap<&'a str, build::SymbolId>,
    sections: HashMap<SectionId, build::SectionId>,
    symbols: BTreeMap<SymbolId, build::SymbolId>,
}

impl Output<'_> {
    fn is_near(&self, id: SectionId) -> bool {
        let name = self.program.section(id).name;
        NEAR_SECTIONS.contains(&name.split(':').next().unwrap_or(name))
    }

    fn add_section(&mut self, id: SectionId) {
        let (section, added) = (self.program.section(id), self.builder.sections.add());
        added.name = section.name.into();
        added.sh_addralign = section.alignment.0.into();
        fill(
            added,
            section.contents.into(),
            section.size,
            section.is_code,
        );
        self.sections.insert(id, added.id());
    }

    fn define_wanted(&mut self, prefix: &str) -> Result<(), Error> {
        let wanted = |symbol: &build::Symbol| {
            let name = str::from_utf8(&symbol.name).ok()?.strip_prefix(prefix)?;
            Some((symbol.id(), self.program.find(name)?))
        };
        let wanted = Vec::from_iter(self.builder.symbols.iter().filter_map(wanted));
        wanted
            .into_iter()
            .try_for_each(|(own, id)| self.define(own, id))
    }

    fn define(&mut self, own: build::SymbolId, id: SymbolId) -> Result<(), Error> {
        let (symbol, added) = (self.program.symbol(id), self.builder.symbols.get_mut(own));
        added.name = symbol.name.into();
        added.set_st_info(elf::STB_LOCAL, symbol_type(symbol.is_function));
        match symbol.definition {
            Definition::In { offset, .. } => {
                let section = self.program.home(id).and_then(|it| self.sections.get(&it));
                let unloaded = || damaged(format!("`{}` is not loaded", symbol.name));
                added.section = Some(*section.ok_or_else(unloaded)?);
                added.st_value = offset.0.into();
            }
            Definition::Absolute(address) => {
                (added.st_shndx, added.st_value) = (elf::SHN_ABS, address.0.into());
            }
            Definition::Elsewhere => return Err(Error::Undefined(format!("`{}`", symbol.name))),
        }
        Ok(())
    }

    /// A linked executable has one already. Otherwise it is where the near sections start.
    fn add_data_pointer(&mut self, sections: &[SectionId]) -> Result<(), Error> {
        let own = self.builder.symbols.add().id();
        match self.program.find(c6000::DATA_POINTER) {
            Some(id) => self.define(own, id)?,
            None => {
                let first = sections.first().map(|it| self.sections[it]);
                // The offsets of words count in words.
                let near = first.map(|it| self.builder.sections.get_mut(it));
                near.into_iter()
                    .for_each(|it| it.sh_addralign = it.sh_addralign.max(8));
                self.builder.symbols.get_mut(own).section = first;
            }
        }
        let symbol = self.builder.symbols.get_mut(own);
        symbol.name = c6000::DATA_POINTER.into();
        symbol.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
        self.imports.insert(c6000::DATA_POINTER, own);
        Ok(())
    }

    fn symbol(&mut self, id: SymbolId) -> Result<Option<build::SymbolId>, Error> {
        let id = self.program.bind(id);
        let symbol = self.program.symbol(id);
        if symbol.definition == Definition::Elsewhere {
            return Ok(self.imports.get(symbol.name).copied());
        }
        if !self.symbols.contains_key(&id) {
            let own = self.builder.symbols.add().id();
            self.define(own, id)?;
            self.symbols.insert(id, own);
        }
        Ok(Some(self.symbols[&id]))
    }

    fn add_relocations(&mut self, id: SectionId) -> Result<(), Error> {
        let section = self.program.section(id);
        let table = self
            .builder
            .sections
            .iter()
            .find(|it| it.sh_type == elf::SHT_SYMTAB);
        let table = table.map(build::Section::id);
        for (prefix, kind, entry) in [
            (".rel", elf::SHT_REL, Size(8)),
            (".rela", elf::SHT_RELA, Size(12)),
        ] {
            let belongs = |it: &&Relocation| it.addend.is_some() == (kind == elf::SHT_RELA);
            let convert = |it: &Relocation| {
                Ok(build::Relocation {
                    r_offset: it.offset.0.into(),
                    symbol: self.symbol(SymbolId {
                        object: id.object,
                        symbol: it.symbol,
                    })?,
                    r_type: elf::RelocationType(it.kind),
                    r_addend: it.addend.unwrap_or(0),
                })
            };
            let relocations = section.relocations.iter().filter(belongs).map(convert);
            let relocations = relocations.collect::<Result<Vec<_>, Error>>()?;
            if !relocations.is_empty() {
                let added = self.builder.sections.add();
                added.name = format!("{prefix}{}", section.name).into_bytes().into();
                (added.sh_type, added.data) = (kind, SectionData::Relocation(relocations));
                (added.sh_flags, added.sh_addralign) = (elf::SHF_INFO_LINK, 4);
                added.sh_entsize = entry.0.into();
                (added.sh_link_section, added.sh_info_section) = (table, Some(self.sections[&id]));
            }
        }
        Ok(())
    }
}
