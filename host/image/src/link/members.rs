//! The members of archives, and which of them a program needs.

use std::collections::BTreeSet;

use goblin::archive::{self, Archive};
use goblin::elf::header::{ELFMAG, EM_TI_C6000};

use crate::object::{Binding, Object};
use crate::{Error, damaged};

pub fn is_archive(file: &[u8]) -> bool {
    file.starts_with(archive::MAGIC)
}

/// The ELF files in an `ar` archive, each with a name for messages.
pub fn unpack<'a>(name: &str, file: &'a [u8]) -> Result<Vec<(String, &'a [u8])>, Error> {
    let in_archive = |cause| Error::Input(name.into(), Box::new(damaged(cause)));
    let archive = Archive::parse(file).map_err(|it| in_archive(it.to_string()))?;
    let mut members = Vec::new();
    for member in (0..archive.len()).filter_map(|index| archive.get_at(index)) {
        let bytes = file.get(member.offset as usize..);
        let bytes = bytes.and_then(|it| it.get(..member.size()));
        let bytes = bytes.ok_or_else(|| in_archive("it is cut short".into()))?;
        // TI's archives also hold headers and notes.
        if bytes.starts_with(ELFMAG) {
            members.push((format!("{name}({})", member.extended_name()), bytes));
        }
    }
    Ok(members)
}

pub fn parse<'a>(name: &str, file: &'a [u8]) -> Result<Object<'a>, Error> {
    let cause = match Object::parse(name, file) {
        Ok(object) if object.machine == EM_TI_C6000 => return Ok(object),
        Ok(_) | Err(Error::Foreign(_)) => Error::NotC6000,
        Err(other) => other,
    };
    Err(Error::Input(name.into(), Box::new(cause)))
}

/// The numbers of the members that define what is `wanted`, and what those use in turn.
pub fn needed<'a>(
    members: &'a [Object],
    mut wanted: Vec<&'a str>,
    is_defined: impl Fn(&str) -> bool,
) -> Vec<usize> {
    let (mut taken, mut offered) = (Vec::new(), BTreeSet::new());
    while let Some(name) = wanted.pop() {
        let defines = |member: &Object| member.exports().any(|it| it.name == name);
        if !is_defined(name)
            && !offered.contains(name)
            && let Some(index) = members.iter().position(defines)
        {
            offered.extend(members[index].exports().map(|it| it.name));
            wanted.extend(required_by(&members[index]));
            taken.push(index);
        }
    }
    taken
}

pub(super) fn required_by<'a>(object: &Object<'a>) -> impl Iterator<Item = &'a str> {
    let imports = object.used_imports();
    (imports.filter(|it| it.binding != Binding::Weak)).map(|it| it.name)
}
