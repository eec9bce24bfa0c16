//! Links C6000 objects and archives into an executable.

mod executable;
mod script;

use std::collections::{BTreeMap, HashMap, HashSet};

use goblin::archive::{self, Archive};
use goblin::elf::header::EM_TI_C6000;
use sidecore_abi::{Address, Size};
use sidecore_board::Region;

use self::executable::{Executable, Name, Segment};
pub use self::script::Script;
use self::script::{Item, Output};
use crate::object::{Binding, Definition, Object};
use crate::program::{Addresses, Block, Program, SectionId, SymbolId};
use crate::{Error, damaged};

/// Collects the inputs. Their order matters only where two archives define one name.
#[derive(Default)]
pub struct Linker<'a> {
    program: Program<'a>,
    /// Members of archives, which are linked only if something needs them.
    members: Vec<Object<'a>>,
}

/// An output section that has its address.
struct Located<'s> {
    output: &'s Output,
    block: Block,
    base: Address,
}

impl<'a> Linker<'a> {
    /// Adds an object or an `ar` archive.
    pub fn add_file(&mut self, name: &str, file: &'a [u8]) -> Result<(), Error> {
        if !file.starts_with(archive::MAGIC) {
            return self.add(parse(name.into(), file)?);
        }
        let in_archive = |cause| Error::Input(name.into(), Box::new(damaged(cause)));
        let archive = Archive::parse(file).map_err(|it| in_archive(it.to_string()))?;
        for member in (0..archive.len()).filter_map(|index| archive.get_at(index)) {
            let bytes = file.get(member.offset as usize..);
            let bytes = bytes.and_then(|it| it.get(..member.size()));
            let bytes = bytes.ok_or_else(|| in_archive("it is cut short".into()))?;
            // TI's archives also hold headers and notes.
            if bytes.starts_with(goblin::elf::header::ELFMAG) {
                let name = format!("{name}({})", member.extended_name());
                self.members.push(parse(name, bytes)?);
            }
        }
        Ok(())
    }

    pub fn add(&mut self, object: Object<'a>) -> Result<(), Error> {
        self.program.add(object)
    }

    /// Gives an ELF executable. `regions` are the memories that the script may name.
    pub fn link(mut self, script: &Script, regions: &[(&str, Region)]) -> Result<Vec<u8>, Error> {
        self.take_members(script)?;
        let mut labels = BTreeMap::new();
        let outputs = self.locate(script, regions, &mut labels)?;
        self.check_imports(&labels)?;
        let addresses = Addresses {
            sections: outputs.iter().flat_map(|it| it.block.at(it.base)).collect(),
            import: &|name| labels.get(name).map(|&(address, _)| address),
        };

        let mut executable = Executable::default();
        for located in &outputs {
            executable.segments.push(self.segment(located, &addresses)?);
        }
        executable.names = self.names(&outputs, &addresses)?;
        executable
            .names
            .extend(labels.iter().map(|(name, &(address, segment))| Name {
                name,
                address,
                segment,
                is_local: false,
                is_function: false,
            }));
        if let Some(entry) = &script.entry {
            let undefined = || Error::Script(format!("nothing defines its entry, `{entry}`"));
            let symbol = self.program.find(entry).ok_or_else(undefined)?;
            executable.entry = self.program.address(symbol, &addresses)?;
        }
        executable.write()
    }

    /// Moves members into the program until none defines anything that it lacks.
    fn take_members(&mut self, script: &Script) -> Result<(), Error> {
        let mut wanted: Vec<&str> = script.entry.iter().map(String::as_str).collect();
        let mut searched = 0;
        loop {
            let imports = self.program.objects[searched..]
                .iter()
                .flat_map(Object::used_imports);
            wanted.extend(
                imports
                    .filter(|it| it.binding != Binding::Weak)
                    .map(|it| it.name),
            );
            searched = self.program.objects.len();
            let Some(name) = wanted.pop() else {
                return Ok(());
            };
            let defines = |member: &Object| {
                let mut defined = member
                    .symbols
                    .iter()
                    .filter(|it| it.binding != Binding::Local);
                defined.any(|it| it.name == name && it.definition != Definition::Elsewhere)
            };
            if self.program.find(name).is_none()
                && let Some(index) = self.members.iter().position(defines)
            {
                self.program.add(self.members.remove(index))?;
            }
        }
    }

    /// Gives each output its address. `labels` gets the script's symbols and their outputs' numbers.
    fn locate<'s>(
        &self,
        script: &'s Script,
        regions: &[(&str, Region)],
        labels: &mut BTreeMap<&'s str, (Address, usize)>,
    ) -> Result<Vec<Located<'s>>, Error> {
        let mut left: Vec<SectionId> = self.program.sections().collect();
        let (mut ends, mut outputs) = (BTreeMap::new(), Vec::new());
        for output in &script.outputs {
            let (mut block, mut offsets) = (Block::default(), Vec::new());
            block.reserve(Size(0), output.alignment)?;
            for item in &output.items {
                match item {
                    Item::Label(name) => offsets.push((name.as_str(), block.size)),
                    Item::Sections(patterns) => {
                        let is_named = |id: &mut SectionId| {
                            let name = self.program.section(*id).name;
                            patterns.iter().any(|it| script::matches(it, name))
                        };
                        let taken: Vec<_> = left.extract_if(.., is_named).collect();
                        self.program.append(&mut block, &taken)?;
                    }
                }
            }
            let region = regions.iter().find(|(name, _)| *name == output.region);
            let unknown = || Error::Script(format!("the board has no `{}`", output.region));
            let (name, region) = *region.ok_or_else(unknown)?;
            let end = ends.entry(name).or_insert(u64::from(region.base));
            let start = end.next_multiple_of(block.alignment.0.into());
            *end = start + u64::from(block.size.0);
            if *end > region.end().min(u32::MAX.into()) {
                let (section, excess) = (&output.name, end.saturating_sub(region.end()));
                let problem = format!("`{section}` overflows `{name}` by {excess} bytes");
                return Err(Error::Script(problem));
            }
            let base = Address(start as u32);
            let place = |(name, offset)| (name, (base + offset, outputs.len()));
            labels.extend(offsets.into_iter().map(place));
            outputs.push(Located {
                output,
                block,
                base,
            });
        }
        match left
            .iter()
            .find(|&&id| self.program.section(id).size != Size(0))
        {
            None => Ok(outputs),
            Some(&id) => Err(Error::Script(format!(
                "it has no place for `{}` of {}",
                self.program.section(id).name,
                self.program.objects[id.object].name
            ))),
        }
    }

    /// Only a name that is used must be defined: assemblers declare others too.
    fn check_imports<T>(&self, labels: &BTreeMap<&str, T>) -> Result<(), Error> {
        let (mut seen, mut missing) = (HashSet::new(), Vec::new());
        for id in self.program.sections() {
            let object = &self.program.objects[id.object];
            for relocation in &self.program.section(id).relocations {
                let symbol = object.symbols[relocation.symbol];
                if (symbol.definition, symbol.binding) == (Definition::Elsewhere, Binding::Global)
                    && self.program.find(symbol.name).is_none()
                    && !labels.contains_key(symbol.name)
                    && seen.insert(symbol.name)
                {
                    missing.push(format!("`{}`, which {} uses", symbol.name, object.name));
                }
            }
        }
        match missing.is_empty() {
            true => Ok(()),
            false => Err(Error::Undefined(missing.join("; "))),
        }
    }

    fn segment<'s>(
        &self,
        located: &Located<'s>,
        addresses: &Addresses,
    ) -> Result<Segment<'s>, Error> {
        let Located { block, base, .. } = located;
        let mut contents = vec![0; block.size.bytes()];
        self.program.fill(block, *base, addresses, &mut contents)?;
        let sections = || block.members().map(|(id, _)| self.program.section(id));
        if sections().all(|it| it.contents.is_empty() && it.relocations.is_empty()) {
            contents.clear();
        }
        Ok(Segment {
            name: &located.output.name,
            address: *base,
            size: block.size,
            alignment: block.alignment,
            is_code: sections().any(|it| it.is_code),
            contents,
        })
    }

    fn names(&self, outputs: &[Located], addresses: &Addresses) -> Result<Vec<Name<'a>>, Error> {
        let numbered = outputs.iter().enumerate();
        let segments: HashMap<_, _> = numbered
            .flat_map(|(index, it)| it.block.members().map(move |(id, _)| (id, index)))
            .collect();
        let mut names = Vec::new();
        for (object, file) in self.program.objects.iter().enumerate() {
            for (symbol, it) in file.symbols.iter().enumerate() {
                let id = SymbolId { object, symbol };
                if let Some(&segment) = self.program.home(id).and_then(|it| segments.get(&it))
                    && !it.name.is_empty()
                    && self.program.bind(id) == id
                {
                    names.push(Name {
                        name: it.name,
                        address: self.program.address(id, addresses)?,
                        segment,
                        is_local: it.binding == Binding::Local,
                        is_function: it.is_function,
                    });
                }
            }
        }
        Ok(names)
    }
}

fn parse(name: String, file: &[u8]) -> Result<Object<'_>, Error> {
    let cause = match Object::parse(&name, file) {
        Ok(object) if object.machine == EM_TI_C6000 => return Ok(object),
        Ok(_) | Err(Error::Foreign(_)) => Error::NotC6000,
        Err(other) => other,
    };
    Err(Error::Input(name, Box::new(cause)))
}
