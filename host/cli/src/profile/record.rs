//! The simulator's side: shares each cycle among the instructions that issue in it.
//!
//! So the rounds of a pipelined loop need no untangling. Cycles in which nothing issues count for
//! the packet before them.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use memmap2::MmapMut;
use sidecore_board::Region;
use sidecore_c66x_isa::{Instruction, Mnemonic, Operand};
use sidecore_c66x_sim::{Cluster, Issued, MemoryCounters};
use zerocopy::FromBytes;

use super::{CAPACITY, Cost, Stack, Tally, WHOLE};

/// Starts to count what the code in `programs` costs.
pub fn record(cluster: &mut Cluster, programs: Region, path: &Path) -> Result<()> {
    let file = File::options().read(true).write(true).open(path)?;
    file.set_len((CAPACITY * size_of::<Tally>()) as u64)?;
    let table = Arc::new(Mutex::new(Table {
        // SAFETY: the command that made the file only reads it.
        pages: unsafe { MmapMut::map_mut(&file) }?,
        places: HashMap::new(),
    }));
    for id in cluster.ids() {
        let (table, mut core) = (table.clone(), Watcher::default());
        cluster.core_mut(id).set_tracer(move |issued| {
            if issued.cycle != core.cycle {
                core.end_packet(&issued, programs, &table);
            }
            let (address, instruction) = (issued.code.place.address.0, &issued.code.instruction);
            core.packet
                .extend(instruction.iter().map(|it| (address, Role::of(it))));
        });
    }
    Ok(())
}

struct Table {
    pages: MmapMut,
    places: HashMap<Stack, usize>,
}

impl Table {
    fn add(&mut self, stack: Stack, cost: Cost) {
        let next = self.places.len().min(CAPACITY - 1);
        let place = *self.places.entry(stack).or_insert(next);
        let tallies = <[Tally]>::mut_from_bytes(&mut self.pages).expect("pages are aligned");
        let tally = &mut tallies[place];
        tally.stack = stack;
        tally.cost += cost;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Access,
    Branch,
    /// Makes the latest branch a call, which returns to this address.
    Link(u32),
    Other,
}

impl Role {
    fn of(instruction: &Instruction) -> Self {
        match (instruction.mnemonic(), instruction.operands.first()) {
            (Mnemonic::B, _) => Self::Branch,
            (Mnemonic::Addkpc, Some(Operand::Target(after))) => Self::Link(after.0),
            (it, _) if it.access_bytes().is_some() => Self::Access,
            _ => Self::Other,
        }
    }
}

struct Call {
    branch: u32,
    returns_to: u32,
}

/// Follows one core.
#[derive(Default)]
struct Watcher {
    /// What issued last, when, and the misses before that.
    packet: Vec<(u32, Role)>,
    cycle: u64,
    memory: MemoryCounters,
    latest_branch: u32,
    /// The program's calls that are under way.
    calls: Vec<Call>,
}

impl Watcher {
    fn end_packet(&mut self, next: &Issued, programs: Region, table: &Mutex<Table>) {
        let parts = |now: u64, before: u64| WHOLE * now.saturating_sub(before);
        let cost = Cost {
            cycles: parts(next.cycle, self.cycle),
            l1d_misses: parts(next.memory.l1d_misses, self.memory.l1d_misses),
            l2_misses: parts(next.memory.l2_misses, self.memory.l2_misses),
        };
        let table = || table.lock().expect("no core has panicked");
        let first = self.packet.first().map(|it| it.0);
        if first.is_some_and(|it| programs.offset_of(it).is_some()) {
            self.share(cost, &mut table());
            self.follow_calls();
        } else if !self.calls.is_empty() {
            table().add(self.stack(None), cost);
        }
        // What follows a call may start with a `nop`, which is not seen.
        let here = next.code.place.address.0;
        self.calls
            .pop_if(|it| (it.returns_to..=it.returns_to + 4).contains(&here));
        self.packet.clear();
        (self.cycle, self.memory) = (next.cycle, *next.memory);
    }

    fn stack(&self, address: Option<u32>) -> Stack {
        let mut all = address
            .into_iter()
            .chain(self.calls.iter().rev().map(|it| it.branch));
        std::array::from_fn(|_| all.next().unwrap_or(0))
    }

    fn share(&self, cost: Cost, table: &mut Table) {
        let accesses = self.packet.iter().filter(|it| it.1 == Role::Access).count() as u64;
        for &(address, role) in &self.packet {
            let of_misses = |all| {
                if role == Role::Access {
                    all / accesses
                } else {
                    0
                }
            };
            let share = Cost {
                cycles: cost.cycles / self.packet.len() as u64,
                l1d_misses: of_misses(cost.l1d_misses),
                l2_misses: of_misses(cost.l2_misses),
            };
            table.add(self.stack(Some(address)), share);
        }
    }

    fn follow_calls(&mut self) {
        let branch = self.packet.iter().find(|it| it.1 == Role::Branch);
        self.latest_branch = branch.map_or(self.latest_branch, |it| it.0);
        for (_, role) in &self.packet {
            if let Role::Link(returns_to) = *role {
                let branch = self.latest_branch;
                self.calls.push(Call { branch, returns_to });
            }
        }
    }
}
