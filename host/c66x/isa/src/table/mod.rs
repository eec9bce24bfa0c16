//! The instruction table. A row gives an operation's operands and timing, and its opcode on each
//! kind of unit. Where several forms take the same operands, the earlier one is preferred.

mod alu;
mod compact;
mod control;
mod float;
mod layout;
mod memory;
mod multiply;

use std::sync::LazyLock;

use crate::form::Encoding;
use crate::slot::Slot;
use crate::{Form, Mnemonic, Timing};

struct Row(Mnemonic, &'static [Slot], Timing, &'static [Encoding]);

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let rows = [alu::ROWS, multiply::ROWS, float::ROWS, memory::ROWS];
    let rows = rows.into_iter().chain([control::ROWS, compact::ROWS]);
    let mut forms: Vec<_> = rows
        .flatten()
        .flat_map(|&Row(mnemonic, slots, timing, encodings)| {
            let form = move |&encoding| Form::new(mnemonic, slots, timing, encoding);
            encodings.iter().map(form)
        })
        .chain(compact::memory_forms())
        .collect();
    forms.sort_by_key(|form| form.mnemonic);
    forms
});

/// Every form of every operation.
pub fn forms() -> &'static [Form] {
    &FORMS
}

pub fn forms_of(mnemonic: Mnemonic) -> &'static [Form] {
    let start = FORMS.partition_point(|form| form.mnemonic < mnemonic);
    let end = FORMS.partition_point(|form| form.mnemonic <= mnemonic);
    &FORMS[start..end]
}
