//! Assembly for a linker: one section at no address yet, which may name symbols of other files.
//!
//! It adds the directives `.section NAME` and `.global NAME, ...`. The first operand of `mvkl`,
//! `mvkh`, `b`, `callp` and `.word` may be a sum of one symbol and numbers.

use std::collections::BTreeSet;

use crate::syntax::{first_word, is_name, lines, split_condition, sum};
use crate::{
    Address, AssemblyError, ControlRegister, FETCH_PACKET_BYTES, Program, Register, assemble,
};

#[derive(Clone, Debug)]
pub struct Relocatable {
    /// As if at address 0.
    pub program: Program,
    pub section: String,
    /// In bytes.
    pub alignment: u32,
    pub globals: BTreeSet<String>,
    pub references: Vec<Reference>,
}

/// A place that gets a symbol's address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub address: Address,
    pub kind: ReferenceKind,
    pub symbol: String,
    pub addend: i32,
}

/// Each has the number of its relocation in the EABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    Word = 1,
    Branch = 4,
    LowHalf = 9,
    HighHalf = 10,
}

/// Rewrites the text line for line into plain assembly, in which a label marks each reference.
pub fn assemble_relocatable(source: &str) -> Result<Relocatable, AssemblyError> {
    let (mut section, mut alignment) = (None, FETCH_PACKET_BYTES);
    let (mut globals, mut marked, mut plain) = (BTreeSet::new(), Vec::new(), String::new());
    for line in lines(source) {
        let mut label = line.label.map(String::from);
        let statement = match (first_word(line.statement), symbolic(line.statement)) {
            ((".section", name), _) => {
                if section.replace(name).is_some_and(|it| it != name) {
                    return Err(line.blame("a file has only one section".into()));
                }
                String::new()
            }
            ((".global", names), _) => {
                globals.extend(names.split(',').map(|it| it.trim().into()));
                String::new()
            }
            ((".align", bytes), _) => {
                alignment = alignment.max(sum(bytes, |_| None).unwrap_or(0).cast_unsigned());
                line.statement.into()
            }
            (_, Some((reference, rewritten))) => {
                let mark = label.get_or_insert(format!("${}", line.number));
                marked.push((mark.clone(), line.label.is_some(), reference));
                rewritten
            }
            (_, None) => line.statement.into(),
        };
        plain.extend(label.map(|it| it + ": "));
        plain += &(statement + "\n");
    }
    let nth_line = |number: usize| {
        lines(source)
            .nth(number - 1)
            .expect("the two have the same lines")
    };
    let as_written = |error: AssemblyError| nth_line(error.line).blame(error.cause);
    let mut program = assemble(&plain, Address(0)).map_err(as_written)?;
    let references = marked.into_iter().map(|(mark, is_label, reference)| {
        let address = program.labels[&mark];
        if !is_label {
            program.labels.remove(&mark);
        }
        Reference {
            address,
            ..reference
        }
    });
    let references = Vec::from_iter(references);
    let moved = assemble(&plain, Address(alignment)).map_err(as_written)?;
    if let Some(line) = first_fixed_line(&program, &moved, &references) {
        return Err(nth_line(line).blame("the linker cannot fill in this address".into()));
    }
    Ok(Relocatable {
        references,
        program,
        section: section.unwrap_or(".text").into(),
        alignment,
        globals,
    })
}

/// A word that changes with the section's address would be wrong there, unless it is a reference.
fn first_fixed_line(program: &Program, moved: &Program, references: &[Reference]) -> Option<usize> {
    let mut lines = program.lines.iter();
    let fixed = lines.find(|&(address, _)| {
        let word = address.0 as usize / 4;
        program.words[word] != moved.words[word]
            && references.iter().all(|it| it.address != *address)
    });
    fixed.map(|(_, &line)| line)
}

/// The reference that a statement makes, and the statement with 0 in its place.
fn symbolic(statement: &str) -> Option<(Reference, String)> {
    let (_, operation) = split_condition(statement.trim_start_matches('|').trim()).ok()?;
    let (name, rest) = first_word(operation);
    let (kind, operands) = match &*name.to_lowercase() {
        ".word" => (ReferenceKind::Word, rest),
        "mvkl" => (ReferenceKind::LowHalf, first_word(rest).1),
        "mvkh" => (ReferenceKind::HighHalf, first_word(rest).1),
        "b" | "callp" => (ReferenceKind::Branch, first_word(rest).1),
        _ => return None,
    };
    let operand = operands.split(',').next()?;
    let mut names = operand.split('+').map(str::trim).filter(|it| is_name(it));
    let (Some(symbol), None) = (names.next(), names.next()) else {
        return None;
    };
    if symbol.parse::<Register>().is_ok() || symbol.parse::<ControlRegister>().is_ok() {
        return None;
    }
    let reference = Reference {
        address: Address(0),
        kind,
        symbol: symbol.into(),
        addend: sum(operand, |it| (it == symbol).then_some(0)).ok()?,
    };
    let before = &statement[..statement.len() - operands.len()];
    Some((
        reference,
        format!("{before}0{}", &operands[operand.len()..]),
    ))
}
