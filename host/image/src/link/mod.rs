//! Links C6000 objects and archives into an executable.

mod embed;
mod executable;
pub mod members;
mod script;

use std::collections::{BTreeMap, HashMap, HashSet};

use sidecore_abi::{Address, Size};
use sidecore_board::Region;

pub use self::embed::{Seam, embed};
use self::executable::{Executable, Name, Segment};
pub use self::script::Script;
use self::script::{Item, Output};
use crate::Error;
use crate::object::{Binding, Object};
use crate::program::{Addresses, Block, Program, SectionId, SymbolId};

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

/// A script's symbols.
type Labels<'s> = BTreeMap<&'s str, Name<'s>>;

impl<'a> Linker<'a> {
    /// Adds an object or an `ar` archive.
    pub fn add_file(&mut self, name: &str, file: &'a [u8]) -> Result<(), Error> {
        if !members::is_archive(file) {
            return self.add(members::parse(name, file)?);
        }
        for (name, bytes) in members::unpack(name, file)? {
            self.members.push(members::parse(&name, bytes)?);
        }
        Ok(())
    }

    pub fn add(&mut self, object: Object<'a>) -> Result<(), Error> {
        self.program.add(object)
    }

    /// Gives an ELF executable. `regions` are the memories that the script may name.
    pub fn link(mut self, script: &Script, regions: &[(&str, Region)]) -> Result<Vec<u8>, Error> {
        self.take_members(script)?;
        let (outputs, labels) = self.locate(script, regions)?;
        self.check_imports(&labels)?;
        let addresses = Addresses {
            sections: outputs.iter().flat_map(|it| it.block.at(it.base)).collect(),
            import: &|name| labels.get(name).map(|it| it.address),
        };

        let mut executable = Executable::default();
        for located in &outputs {
            executable.segments.push(self.segment(located, &addresses)?);
        }
        executable.names = self.names(&outputs, &addresses)?;
        executable.names.extend(labels.values());
        if let Some(entry) = &script.entry {
            let undefined = || Error::Script(format!("nothing defines its entry, `{entry}`"));
            let symbol = self.program.find(entry).ok_or_else(undefined)?;
            executable.entry = self.program.address(symbol, &addresses)?;
        }
        executable.write()
    }

    /// Moves members into the program until none defines anything that it lacks.
    fn take_members(&mut self, script: &Script) -> Result<(), Error> {
        let used = self.program.objects.iter().flat_map(members::required_by);
        let wanted = script
            .entry
            .iter()
            .map(String::as_str)
            .chain(used)
            .collect();
        let needed = members::needed(&self.members, wanted, |it| self.program.find(it).is_some());
        (needed.into_iter()).try_for_each(|it| self.program.add(self.members[it].clone()))
    }

    /// Gives each output and each of the script's symbols its address.
    fn locate<'s>(
        &self,
        script: &'s Script,
        regions: &[(&str, Region)],
    ) -> Result<(Vec<Located<'s>>, Labels<'s>), Error> {
        let mut left: Vec<SectionId> = self.program.sections().collect();
        let (mut ends, mut outputs, mut labels) = (BTreeMap::new(), Vec::new(), Labels::new());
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
            for (name, offset) in offsets {
                let label = Name {
                    name,
                    address: base + offset,
                    segment: outputs.len(),
                    is_local: false,
                    is_function: false,
                };
                labels.insert(name, label);
            }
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
            None => Ok((outputs, labels)),
            Some(&id) => Err(Error::Script(format!(
                "it has no place for `{}` of {}",
                self.program.section(id).name,
                self.program.objects[id.object].name
            ))),
        }
    }

    /// Only a name that is used must be defined: assemblers declare others too.
    fn check_imports(&self, labels: &Labels) -> Result<(), Error> {
        let (mut seen, mut missing) = (HashSet::new(), Vec::new());
        for object in &self.program.objects {
            for symbol in object.used_imports() {
                if symbol.binding == Binding::Global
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
