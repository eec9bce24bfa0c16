//! The ELF file itself.

use object::build::elf::{self as build, Builder, SectionData, SectionId};
use object::elf;

use super::{Contents, Object, Section};
use crate::symbols::{Binding, Symbols};

fn add_section<'a, 'data>(
    builder: &'a mut Builder<'data>,
    name: &str,
    kind: elf::SectionType,
    data: SectionData<'data>,
) -> &'a mut build::Section<'data> {
    let section = builder.sections.add();
    section.name = name.as_bytes().to_vec().into();
    (section.sh_type, section.data, section.sh_addralign) = (kind, data, 4);
    section
}

fn add_contents(builder: &mut Builder, section: &mut Section) -> SectionId {
    let (kind, data) = match section.contents {
        Contents::Zeros => (
            elf::SHT_NOBITS,
            SectionData::UninitializedData(section.size.into()),
        ),
        _ => {
            section.bytes.resize(section.size as usize, 0);
            (
                elf::SHT_PROGBITS,
                SectionData::Data(std::mem::take(&mut section.bytes).into()),
            )
        }
    };
    let added = add_section(builder, &section.name, kind, data);
    added.sh_addralign = section.alignment.into();
    added.sh_flags = match section.contents {
        Contents::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        Contents::Constants => elf::SHF_ALLOC,
        Contents::Variables | Contents::Zeros => elf::SHF_ALLOC | elf::SHF_WRITE,
        Contents::Notes => Default::default(),
    };
    added.id()
}

/// Adds the table of symbols, which it gives, and those of names.
fn add_tables(builder: &mut Builder) -> SectionId {
    let names = add_section(builder, ".strtab", elf::SHT_STRTAB, SectionData::String).id();
    let table = add_section(builder, ".symtab", elf::SHT_SYMTAB, SectionData::Symbol);
    table.sh_link_section = Some(names);
    let table = table.id();
    add_section(
        builder,
        ".shstrtab",
        elf::SHT_STRTAB,
        SectionData::SectionString,
    );
    table
}

impl Object {
    pub fn write(mut self, symbols: &Symbols) -> Result<Vec<u8>, object::build::Error> {
        let mut builder = Builder::new(object::Endianness::Little, false);
        (builder.header.e_type, builder.header.e_machine) = (elf::ET_REL, elf::EM_TI_C6000);
        let add = |it| add_contents(&mut builder, it);
        let sections = Vec::from_iter(self.sections.iter_mut().map(add));
        let table = add_tables(&mut builder);
        let ids = self.add_symbols(&mut builder, symbols, &sections);
        for (section, id) in self.sections.iter().zip(sections) {
            if section.relocations.is_empty() {
                continue;
            }
            let relocations = section.relocations.iter().map(|it| build::Relocation {
                r_offset: it.offset.into(),
                symbol: ids[it.target.symbol.0],
                r_type: elf::RelocationType(it.kind as u32),
                r_addend: it.target.offset.into(),
            });
            let name = format!(".rela{}", section.name);
            let data = SectionData::Relocation(relocations.collect());
            let added = add_section(&mut builder, &name, elf::SHT_RELA, data);
            (added.sh_flags, added.sh_entsize) = (elf::SHF_INFO_LINK, 12);
            (added.sh_link_section, added.sh_info_section) = (Some(table), Some(id));
        }
        let mut file = Vec::new();
        builder.write(&mut file)?;
        Ok(file)
    }

    /// Gives each symbol's number in the file. One that is neither defined nor used has none.
    fn add_symbols(
        &self,
        builder: &mut Builder,
        symbols: &Symbols,
        sections: &[SectionId],
    ) -> Vec<Option<build::SymbolId>> {
        let mut definitions = vec![None; symbols.all.len()];
        for definition in &self.definitions {
            definitions[definition.symbol.0] = Some(definition);
        }
        let mut is_wanted = Vec::from_iter(definitions.iter().map(Option::is_some));
        let relocations = self.sections.iter().flat_map(|it| &it.relocations);
        relocations.for_each(|it| is_wanted[it.target.symbol.0] = true);
        let mut ids = vec![None; symbols.all.len()];
        for (index, symbol) in symbols.all.iter().enumerate().filter(|it| is_wanted[it.0]) {
            let (added, definition) = (builder.symbols.add(), definitions[index]);
            added.name = symbol.name.as_bytes().to_vec().into();
            if let Some(definition) = definition {
                added.section = Some(sections[definition.section]);
                added.st_value = definition.offset.into();
                added.st_size = definition.size.into();
            }
            let kind = match definition.map(|it| self.sections[it.section].contents) {
                Some(Contents::Code) => elf::STT_FUNC,
                Some(_) => elf::STT_OBJECT,
                None => elf::STT_NOTYPE,
            };
            let binding = match symbol.binding {
                Binding::Local => elf::STB_LOCAL,
                Binding::Global => elf::STB_GLOBAL,
                Binding::Weak => elf::STB_WEAK,
            };
            added.set_st_info(binding, kind);
            ids[index] = Some(added.id());
        }
        ids
    }
}
