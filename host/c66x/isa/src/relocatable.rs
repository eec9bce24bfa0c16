//! Assembly for a linker: one section at no address yet, which may name symbols of other files.
//!
//! It adds the directives `.section NAME` and `.global NAME, ...`. The first operand of `mvkl`,
//! `mvkh`, `b`, `callp` and `.word` may be `SYMBOL` or `SYMBOL+NUMBER`.

use std::collections::BTreeSet;

use crate::assemble::{first_word, is_name, split_condition};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    Word,
    LowHalf,
    HighHalf,
    Branch,
}

/// Rewrites the text line for line into plain assembly, in which a label marks each reference.
pub fn assemble_relocatable(source: &str) -> Result<Relocatable, AssemblyError> {
    let (mut section, mut alignment) = (".text", FETCH_PACKET_BYTES);
    let (mut globals, mut marked, mut plain) = (BTreeSet::new(), Vec::new(), String::new());
    for (index, line) in source.trim_start_matches('\u{feff}').lines().enumerate() {
        let text = line.split(';').next().unwrap_or_default().trim();
        let labelled = text.split_once(':').filter(|(label, _)| is_name(label));
        let statement = labelled.map_or(text, |(_, rest)| rest.trim());
        match (first_word(statement), symbolic(statement)) {
            ((".section", name), _) => section = name,
            ((".global", names), _) => globals.extend(names.split(',').map(|it| it.trim().into())),
            (_, Some((reference, rewritten))) => {
                let mark = labelled.map_or(format!("${index}"), |(label, _)| label.into());
                plain += &format!("{mark}: {rewritten}");
                marked.push((mark, labelled.is_some(), reference));
            }
            ((directive, operand), None) => {
                let asked = operand.parse().ok().filter(|_| directive == ".align");
                alignment = alignment.max(asked.unwrap_or(0));
                plain += text;
            }
        }
        plain.push('\n');
    }
    let mut program = assemble(&plain, Address(0))?;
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
    Ok(Relocatable {
        references: references.collect(),
        program,
        section: section.into(),
        alignment,
        globals,
    })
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
    let (symbol, addend) = operand.split_once('+').unwrap_or((operand, "0"));
    let symbol = symbol.trim();
    let is_register =
        symbol.parse::<Register>().is_ok() || symbol.parse::<ControlRegister>().is_ok();
    if symbol.is_empty() || !is_name(symbol) || is_register {
        return None;
    }
    let reference = Reference {
        address: Address(0),
        kind,
        symbol: symbol.into(),
        addend: addend.trim().parse().ok()?,
    };
    let before = &statement[..statement.len() - operands.len()];
    Some((
        reference,
        format!("{before}0{}", &operands[operand.len()..]),
    ))
}
