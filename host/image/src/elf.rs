//! What the readers of ELF files share.

use goblin::elf::{Elf, SectionHeader, header};

use crate::{Error, damaged};

const MAX_FILE_BYTES: usize = 1 << 30;

/// Afterwards every section is known to lie within the file.
pub fn parse(bytes: &[u8]) -> Result<Elf<'_>, Error> {
    if !bytes.starts_with(header::ELFMAG) {
        return Err(Error::Foreign("it is not an ELF file".into()));
    }
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Error::Foreign("it is larger than 1 GiB".into()));
    }
    let elf = Elf::parse(bytes).map_err(damaged)?;
    if elf.is_64 || !elf.little_endian || elf.header.e_type != header::ET_REL {
        let cause = "it is not a relocatable, 32-bit, little-endian ELF file";
        return Err(Error::Foreign(cause.into()));
    }
    let mut ranges = elf.section_headers.iter().filter_map(|it| it.file_range());
    if ranges.any(|range| bytes.get(range).is_none()) {
        return Err(damaged("a section lies beyond the end of the file"));
    }
    // Or a small file could have the same relocations read thousands of times.
    let ranges = elf.section_headers.iter().filter_map(|it| it.file_range());
    if ranges.map(|it| it.len() as u64).sum::<u64>() > bytes.len() as u64 {
        return Err(damaged("its sections overlap"));
    }
    Ok(elf)
}

/// Each with its number.
pub fn sections_named<'a>(
    elf: &'a Elf,
    name: &str,
) -> impl Iterator<Item = (usize, &'a SectionHeader)> {
    let headers = elf.section_headers.iter().enumerate();
    headers.filter(move |it| elf.shdr_strtab.get_at(it.1.sh_name) == Some(name))
}

pub fn section<'a>(elf: &'a Elf, name: &str) -> Result<&'a SectionHeader, Error> {
    let found = sections_named(elf, name).next().map(|it| it.1);
    found.ok_or_else(|| Error::Foreign(format!("it has no `{name}` section")))
}
