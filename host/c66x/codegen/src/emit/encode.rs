//! Gives a function's instructions their addresses and their bits.

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::Mnemonic::{B, Mvkh, Nop, Spkernel};
use sidecore_c66x_isa::{Address, FETCH_PACKET_BYTES, Instruction, Operand};

use super::lines::Sequence;
use super::{CONSTANT_SECTION, Contents, Object, Relocation, RelocationKind};
use crate::code::{Cycle, Issue, Reference, Schedule};
use crate::line::Line;
use crate::select::{Result, Unsupported};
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

impl Object {
    pub fn add_function(
        &mut self,
        symbol: SymbolId,
        section: &str,
        alignment: u32,
        heading: Line,
        schedule: &Schedule,
    ) -> Result {
        let starts = FxHashMap::from_iter(schedule.starts.iter().copied());
        let target = |cycle: usize, issue: &Issue| match issue.reference? {
            Reference::Block(block) => Some(starts[&block]),
            Reference::Cycles(distance) => cycle.checked_add_signed(distance),
            Reference::Symbol(_) => None,
        };
        let issues = schedule
            .cycles
            .iter()
            .enumerate()
            .flat_map(|(at, all)| all.iter().map(move |it| (at, it)));
        let targets = issues.filter_map(|(cycle, issue)| target(cycle, issue));
        let targets = targets.chain(starts.values().copied()).collect();
        // The last cycle is where a call that never returns would return to.
        let packets = packets(&[&schedule.cycles[..], &[Vec::new()]].concat(), &targets);
        let size = packets.iter().map(|it| 4 * it.1.len() as u32).sum::<u32>();
        let too_long = || Unsupported("a function of more than 4 MiB".into());
        let size = size.next_multiple_of(FETCH_PACKET_BYTES);
        let defined = self.define(
            symbol,
            section,
            Contents::Code,
            size,
            alignment.max(FETCH_PACKET_BYTES),
        );
        let (section, start) = defined.ok_or_else(too_long)?;
        let (mut offset, mut lines) = (start, Sequence::new(symbol, size, heading));
        let addresses =
            FxHashMap::from_iter(packets.iter().scan(offset, |end, (cycle, packet)| {
                Some((
                    *cycle,
                    Address(std::mem::replace(end, *end + 4 * packet.len() as u32)),
                ))
            }));
        for (cycle, packet) in packets {
            let last = packet.len() - 1;
            for (index, mut issue) in packet.into_iter().enumerate() {
                if let Some(cycle) = target(cycle, &issue) {
                    issue.instruction.operands[0] = Operand::Target(addresses[&cycle]);
                }
                if let Some(Reference::Symbol(target)) = issue.reference {
                    let (kind, blank) = match issue.instruction.mnemonic() {
                        B => (
                            RelocationKind::Branch,
                            Operand::Target(Address(offset).fetch_packet()),
                        ),
                        Mvkh => (RelocationKind::HighHalf, Operand::Constant(0)),
                        _ => (RelocationKind::LowHalf, Operand::Constant(0)),
                    };
                    issue.instruction.operands[0] = blank;
                    section.relocations.push(Relocation {
                        offset,
                        kind,
                        target,
                    });
                }
                let code = issue
                    .instruction
                    .encode(Address(offset).into())
                    .ok_or_else(too_long)?;
                section.put(
                    offset,
                    &(code | if index < last { PARALLEL } else { 0 }).to_le_bytes(),
                );
                lines.note(offset - start, issue.line);
                offset += 4;
            }
        }
        self.sequences.push(lines);
        for table in &schedule.tables {
            let size = 4 * table.entries.len() as u32;
            let defined = self.define(table.symbol, CONSTANT_SECTION, Contents::Constants, size, 4);
            let (section, first) = defined.ok_or_else(too_long)?;
            for (entry, offset) in table.entries.iter().zip((first..).step_by(4)) {
                let target = Location {
                    symbol,
                    offset: (addresses[&starts[&entry.to]].0 - start).cast_signed(),
                };
                section.relocations.push(Relocation {
                    offset,
                    kind: RelocationKind::Word,
                    target,
                });
            }
        }
        Ok(())
    }
}
