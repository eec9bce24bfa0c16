//! Makes kernels check their own accesses and barriers, and note what goes wrong in a
//! [ledger](sidecore_image::checks).
//!
//! This comes before the optimiser, which could otherwise move a bad access, merge two barriers or
//! assume that all is well. An access that is out of bounds is sent to the ledger instead.

mod accesses;
mod notes;
mod origins;

use std::mem::offset_of;

use accesses::Access;
use notes::Notes;
use origins::Origins;
use sidecore_abi::kernel::Groups;
use sidecore_image::SourceLine;
use sidecore_image::checks::{Act, Checks, Site};
use sidecore_llvm::{Builder, Module, Opcode, Type, Value};

use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::passes::{inlining, isolate};
use crate::primitives::{Primitive, space};
use crate::signature::Subject;
use crate::ti;
use crate::workgroup::{ARGUMENTS_PARAMETER, GROUPS_PARAMETER};

const FLATTEN: &str = "function(sroa, tailcallelim), always-inline, globaldce, function(sroa)";

/// Brings each pointer into the kernel's own body, where it can be followed back.
pub fn require_inlining(module: &Module) {
    for function in module
        .functions()
        .into_iter()
        .filter(|it| !it.is_declaration())
    {
        let takes_pointer = function.parameters().iter().any(|it| it.ty().is_pointer());
        if takes_pointer || isolate::is_programs_own(function) {
            inlining::always(function);
        }
    }
}

pub fn instrument(module: &Module, backend: &Backend, kernels: &mut [Subject]) -> Result<()> {
    backend.run(module, FLATTEN)?;
    let notes = Notes::define(module);
    for kernel in kernels {
        if !kernel.descriptor.has_room_for_flag() {
            let name = &kernel.descriptor.name;
            return Err(Error::program(format!(
                "kernel `{name}` has too many bytes of arguments for SIDECORE_CHECK"
            )));
        }
        kernel.descriptor.checks = Some(instrument_kernel(module, &notes, kernel.function));
    }
    Ok(())
}

fn instrument_kernel(module: &Module, notes: &Notes, kernel: Value) -> Checks {
    let mut origins = Origins::of(kernel, module.layout());
    let mut checks = Checks {
        objects: origins.objects(),
        sites: Vec::new(),
    };
    // A kernel that TI's compiler has finished passes each barrier once for its whole group.
    let counts_items = ti::whole_group_context(kernel).is_none();
    for instruction in Vec::from_iter(kernel.instructions()) {
        if instruction.is(Opcode::LLVMGetElementPtr) {
            // Or an address that is out of bounds would be poison.
            instruction.allow_any_address();
        }
        let mut add_site = |act| {
            let line = instruction.source_line();
            let line = line.map(|(file, line)| SourceLine { file, line });
            checks.sites.push(Site { act, line });
            checks.finding(checks.sites.len() - 1)
        };
        if counts_items && Primitive::called_by(instruction) == Some(Primitive::Barrier) {
            notes.count_items_at(instruction, add_site(Act::Barrier));
        }
        let accesses = Access::all_of(instruction, module.layout());
        let guard = |access: Access| {
            let verdict = access.judge(&mut origins, notes)?;
            let builder = Builder::before(instruction);
            notes.note_unless(&builder, add_site(access.act), &verdict);
            Some((access, verdict.is_sound))
        };
        // Both ends of a copy are judged before either changes it.
        for (access, is_sound) in Vec::from_iter(accesses.into_iter().filter_map(guard)) {
            access.divert_unless(is_sound, notes);
        }
    }
    checks
}

/// Once the kernels are entry points, tells them where this core's page of the ledger is.
pub fn find_ledgers(module: &Module, kernels: &[Subject]) {
    let ask = module.function(notes::PAGE);
    for Subject {
        function,
        descriptor,
    } in kernels
    {
        let Some((word, checks)) = descriptor.ledger() else {
            continue;
        };
        let builder = Builder::at_start(*function);
        let field = |ty, record, offset: u32| {
            let address = builder.offset(function.parameter(record), Value::word(offset));
            builder.load(ty, address)
        };
        let ledger = field(Type::pointer(space::GLOBAL), ARGUMENTS_PARAMETER, word.0);
        let core = field(
            Type::word(),
            GROUPS_PARAMETER,
            offset_of!(Groups, core) as u32,
        );
        let page = builder.offset(ledger, builder.mul(core, Value::word(checks.page_size().0)));
        let asks = ask.into_iter().flat_map(Value::calls);
        let own = asks.filter(|it| it.block().function() == *function);
        own.for_each(|it| it.replace_and_erase(page));
    }
}
