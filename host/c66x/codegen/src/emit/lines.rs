//! DWARF's `.debug_line`. It has a row for single instructions, since those of one packet come from
//! different lines.

use gimli::write::{
    self as dwarf, DebugLine, EndianVec, LineProgram, LineString, RelocateWriter, RelocationTarget,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use sidecore_c66x_isa::ReferenceKind;

use super::{Contents, Object, Relocation, Section};
use crate::line::{Files, Line, Position};
use crate::symbols::{Location, SymbolId};

const ENCODING: Encoding = Encoding {
    address_size: 4,
    format: Format::Dwarf32,
    version: 4,
};

/// One function's lines.
pub struct Sequence {
    symbol: SymbolId,
    size: u32,
    /// Each with the offset in the function from which it holds.
    rows: Vec<(u32, Position)>,
}

impl Sequence {
    pub fn new(symbol: SymbolId, size: u32, heading: Line) -> Self {
        let rows = Vec::from_iter(heading.0.map(|it| (0, it)));
        Self { symbol, size, rows }
    }

    /// An instruction with no line, such as a spill or a `nop`, counts for the one before it.
    pub fn note(&mut self, offset: u32, line: Line) {
        if let Some(position) = line
            .0
            .filter(|it| self.rows.last().map(|it| it.1) != Some(*it))
        {
            self.rows.pop_if(|it| it.0 == offset);
            self.rows.push((offset, position));
        }
    }
}

impl Object {
    pub fn add_line_table(&mut self, files: &Files) -> Result<(), dwarf::Error> {
        self.sequences.retain(|it| !it.rows.is_empty());
        if self.sequences.is_empty() {
            return Ok(());
        }
        let text = |it: &str| LineString::String(it.into());
        let steps = LineEncoding {
            minimum_instruction_length: 4,
            ..LineEncoding::default()
        };
        let first = text(&files.names[0]);
        let mut program = LineProgram::new(ENCODING, steps, text("."), None, first, None);
        let directory = program.default_directory();
        let add = |name: &String| program.add_file(text(name), directory, None);
        let files = Vec::from_iter(files.names.iter().map(add));
        for Sequence { symbol, size, rows } in &self.sequences {
            let (symbol, addend) = (symbol.0, 0);
            program.begin_sequence(Some(dwarf::Address::Symbol { symbol, addend }));
            for &(offset, Position { file, number }) in rows {
                let row = program.row();
                row.address_offset = offset.into();
                (row.file, row.line) = (files[file as usize], number.get().into());
                program.generate_row();
            }
            program.end_sequence((*size).into());
        }
        let mut table = DebugLine(Table {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        });
        let (line_strings, strings) = (&mut Default::default(), &mut Default::default());
        program.write(&mut table, ENCODING, line_strings, strings)?;
        let (bytes, relocations) = (table.0.bytes.into_vec(), table.0.relocations);
        self.sections.push(Section {
            name: ".debug_line".into(),
            contents: Contents::Notes,
            alignment: 1,
            size: bytes.len() as u32,
            bytes,
            relocations,
        });
        Ok(())
    }
}

struct Table {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Table {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: dwarf::Relocation) {
        let RelocationTarget::Symbol(symbol) = relocation.target else {
            unreachable!("version 4 refers to no other section")
        };
        self.relocations.push(Relocation {
            offset: relocation.offset as u32,
            kind: ReferenceKind::Word,
            target: Location {
                symbol: SymbolId(symbol),
                offset: relocation.addend as i32,
            },
        });
    }
}
