//! Gives a function's instructions their addresses and their bits.

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::Mnemonic::{B, Mvkh, Nop, Spkernel};
use sidecore_c66x_isa::{Address, FETCH_PACKET_BYTES, Instruction, Operand, ReferenceKind};

use super::lines::Sequence;
use super::{CONSTANT_SECTION, Contents, Object, Section};
use crate::code::{Cycle, Issue, Reference, Schedule};
use crate::error::{Result, Unsupported};
use crate::line::Line;
use crate::symbols::{Location, SymbolId};

const LONGEST_NOP: usize = 9;
const PARALLEL: u32 = 1;

/// The execute packets, each with the cycle in which it issues. Idle cycles share a `nop`, except
/// that a branch's target needs its own, and that `spkernel` may not follow a long one.
fn packets(cycles: &[Cycle], targets: &FxHashSet<usize>) -> Vec<(usize, Cycle)> {
    let ends_body = |it: &Cycle| {
        it.first()
            .is_some_and(|it| it.instruction.mnemonic() == Spkernel)
    };
    let joins = |it: &usize| {
        cycles.get(*it).is_some_and(Vec::is_empty)
            && !targets.contains(it)
            && !cycles.get(it + 1).is_some_and(ends_body)
    };
    let (mut packets, mut start) = (Vec::new(), 0);
    while let Some(cycle) = cycles.get(start) {
        let mut length = 1;
        let mut packet = cycle.clone();
        if packet.is_empty() {
            length += (start + 1..start + LONGEST_NOP).take_while(joins).count();
            let nop = Instruction::new(Nop, None, &[Operand::Constant(length as i32)]);
            packet.push(nop.expect("it is no longer than a `nop` can be").into());
        }
        packets.push((start, packet));
        start += length;
    }
    packets
}

/// The cycle that an instruction of this cycle branches to, or returns to.
fn target(schedule: &Schedule, cycle: usize, issue: &Issue) -> Option<usize> {
    match issue.reference? {
        Reference::Block(block) => Some(schedule.starts[&block]),
        Reference::Cycles(distance) => cycle.checked_add_signed(distance),
        Reference::Symbol(_) => None,
    }
}

fn targets(schedule: &Schedule) -> FxHashSet<usize> {
    let cycles = schedule.cycles.iter().enumerate();
    let named =
        cycles.flat_map(|(at, all)| all.iter().filter_map(move |it| target(schedule, at, it)));
    named.chain(schedule.starts.values().copied()).collect()
}

fn too_long() -> Unsupported {
    Unsupported("a function of more than 4 MiB".into())
}

impl Object {
    pub fn add_function(
        &mut self,
        symbol: SymbolId,
        section: &str,
        alignment: u32,
        heading: Line,
        schedule: &Schedule,
    ) -> Result {
        // The last cycle is where a call that never returns would return to.
        let cycles = [&schedule.cycles[..], &[Vec::new()]].concat();
        let packets = packets(&cycles, &targets(schedule));
        let (mut offsets, mut size) = (FxHashMap::default(), 0);
        for (cycle, packet) in &packets {
            offsets.insert(*cycle, size);
            size += 4 * packet.len() as u32;
        }
        let size = size.next_multiple_of(FETCH_PACKET_BYTES);
        let alignment = alignment.max(FETCH_PACKET_BYTES);
        let defined = self.define(symbol, section, Contents::Code, size, alignment);
        let (section, start) = defined.ok_or_else(too_long)?;

        let mut lines = Sequence::new(symbol, size, heading);
        for (cycle, packet) in packets {
            let last = packet.len() - 1;
            for (index, mut issue) in packet.into_iter().enumerate() {
                if let Some(cycle) = target(schedule, cycle, &issue) {
                    issue.instruction.operands[0] =
                        Operand::Target(Address(start + offsets[&cycle]));
                }
                let offset = offsets[&cycle] + 4 * index as u32;
                lines.note(offset, issue.line);
                section.put_instruction(start + offset, issue, index < last)?;
            }
        }
        self.sequences.push(lines);

        for table in &schedule.tables {
            let size = 4 * table.entries.len() as u32;
            let defined = self.define(table.symbol, CONSTANT_SECTION, Contents::Constants, size, 4);
            let (section, first) = defined.ok_or_else(too_long)?;
            for (entry, place) in table.entries.iter().zip((first..).step_by(4)) {
                let offset = offsets[&schedule.starts[&entry.to]].cast_signed();
                section.refer(place, ReferenceKind::Word, Location { symbol, offset });
            }
        }
        Ok(())
    }
}

impl Section {
    fn put_instruction(&mut self, offset: u32, issue: Issue, is_parallel: bool) -> Result {
        let (mut instruction, here) = (issue.instruction, Address(offset));
        if let Some(Reference::Symbol(target)) = issue.reference {
            let (kind, blank) = match instruction.mnemonic() {
                B => (ReferenceKind::Branch, Operand::Target(here.fetch_packet())),
                Mvkh => (ReferenceKind::HighHalf, Operand::Constant(0)),
                _ => (ReferenceKind::LowHalf, Operand::Constant(0)),
            };
            instruction.operands[0] = blank;
            self.refer(offset, kind, target);
        }
        let code = instruction.encode(here.into()).ok_or_else(too_long)?;
        let code = code | if is_parallel { PARALLEL } else { 0 };
        self.put(offset, &code.to_le_bytes());
        Ok(())
    }
}
