//! From a place in a program's code to its source line, by DWARF's `.debug_line`.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use gimli::{DebugLine, DebugLineOffset, EndianSlice, LineProgramHeader, LittleEndian};
use goblin::elf::Elf;
use serde::{Deserialize, Serialize};
use sidecore_abi::{Address, Size};

use crate::relocate::{self, Site};
use crate::{Error, Layout, damaged, elf};

const TABLE: &str = ".debug_line";
/// Where version 5 keeps the names of files.
const NAMES: &str = ".debug_line_str";

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Shown as `FILE:LINE`. Source that was given as text is the file `<source>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[derive(Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What a program's code comes from. Offsets count from the start of the placed program.
#[derive(Default)]
pub struct Lines {
    /// Both in the order of their starts.
    rows: Vec<(Range<Size>, SourceLine)>,
    functions: Vec<(Range<Size>, String)>,
}

impl Lines {
    /// `None` without `-g`, and in a built-in function that was too large to be inlined.
    pub fn at(&self, offset: Size) -> Option<&SourceLine> {
        find(&self.rows, offset)
    }

    /// The symbol of the function. This needs no `-g`.
    pub fn function_at(&self, offset: Size) -> Option<&str> {
        find(&self.functions, offset).map(String::as_str)
    }

    pub(crate) fn read(file: &[u8], layout: &Layout) -> Result<Self, Error> {
        let (elf, mut lines) = (elf::parse(file)?, Self::default());
        let offset_of = layout.symbol_offsets();
        for (index, symbol) in elf.syms.iter().enumerate().filter(|it| it.1.is_function()) {
            if let Some(start) = offset_of(index) {
                // Thumb code has an odd address.
                let start = start.0 & !1;
                let code = Size(start)..Size(start.saturating_add(symbol.st_size as u32));
                let name = elf.strtab.get_at(symbol.st_name).unwrap_or_default();
                lines.functions.push((code, name.into()));
            }
        }
        let names = sections(&elf, file, NAMES).next().map(|it| it.1);
        let strings = gimli::Dwarf {
            debug_line_str: Bytes::new(names.unwrap_or_default(), LittleEndian).into(),
            ..Default::default()
        };
        for (index, table) in sections(&elf, file, TABLE) {
            let table = relocated(&elf, index, table, &offset_of)?;
            lines.add(&table, &strings).map_err(damaged)?;
        }
        lines.rows.sort_by_key(|it| it.0.start);
        lines.functions.sort_by_key(|it| it.0.start);
        Ok(lines)
    }

    fn add<'a>(&mut self, table: &'a [u8], strings: &gimli::Dwarf<Bytes<'a>>) -> gimli::Result<()> {
        let mut start = 0;
        while start < table.len() {
            let units = DebugLine::new(table, LittleEndian);
            let program = units.program(DebugLineOffset(start), 4, None, None)?;
            let header = program.header();
            start += usize::from(header.format().initial_length_size()) + header.unit_length();
            let (mut rows, mut open) = (program.rows(), None);
            while let Some((header, row)) = rows.next_row()? {
                let here = Size(row.address() as u32);
                if let Some((from, line)) = open.take().filter(|(from, _)| *from < here) {
                    self.rows.push((from..here, line));
                }
                let line = row.line().filter(|_| !row.end_sequence());
                if let Some((line, file)) = line.zip(row.file(header)) {
                    let (file, line) = (path(file, header, strings)?, line.get() as u32);
                    open = Some((here, SourceLine { file, line }));
                }
            }
        }
        Ok(())
    }
}

fn find<T>(ranges: &[(Range<Size>, T)], offset: Size) -> Option<&T> {
    let (range, found) = ranges[..ranges.partition_point(|it| it.0.start <= offset)].last()?;
    range.contains(&offset).then_some(found)
}

/// Each with its number.
fn sections<'a>(elf: &Elf, file: &'a [u8], name: &str) -> impl Iterator<Item = (usize, &'a [u8])> {
    let named = elf::sections_named(elf, name);
    named.filter_map(|(index, header)| Some((index, &file[header.file_range()?])))
}

fn relocated(
    elf: &Elf,
    section: usize,
    table: &[u8],
    offset_of: impl Fn(usize) -> Option<Size>,
) -> Result<Vec<u8>, Error> {
    let mut table = table.to_vec();
    let patches = |it: &&(usize, _)| elf.section_headers[it.0].sh_info as usize == section;
    for relocation in elf.shdr_relocs.iter().filter(patches).flat_map(|it| &it.1) {
        let symbol = elf.syms.get(relocation.r_sym);
        let symbol = symbol.ok_or_else(|| damaged("a relocation has no symbol"))?;
        // What is not loaded is another of DWARF's sections, in which offsets count from 0.
        let value = offset_of(relocation.r_sym).map_or(symbol.st_value as u32, |it| it.0);
        let site = Site {
            bytes: (table.get_mut(relocation.r_offset as usize..)).unwrap_or_default(),
            address: Address(0),
            symbol: Address(value),
            addend: relocation.r_addend,
            trampoline: None,
            data_pointer: &|| None,
        };
        relocate::apply(elf.header.e_machine, relocation.r_type, site)
            .map_err(|problem| damaged(format!("a relocation of `{TABLE}` {problem}")))?;
    }
    Ok(table)
}

/// As the compiler was told it, so not from the working directory.
fn path<'a>(
    file: &gimli::FileEntry<Bytes<'a>>,
    header: &LineProgramHeader<Bytes<'a>>,
    strings: &gimli::Dwarf<Bytes<'a>>,
) -> gimli::Result<String> {
    let directory = file
        .directory(header)
        .filter(|_| file.directory_index() != 0);
    let mut path = PathBuf::new();
    for part in directory.into_iter().chain([file.path_name()]) {
        path.push(&*strings.attr_line_string(part)?.to_string_lossy());
    }
    Ok(path.to_string_lossy().into())
}
