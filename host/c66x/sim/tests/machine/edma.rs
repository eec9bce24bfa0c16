//! The EDMA controller, and L1D as SRAM.

use crate::caches::{L1D, L1D_SIZE};
use crate::{CODE, DATA, DDR, Rig};

const CONTROLLER: u32 = 0x01d1_0000;
const CHANNEL: u32 = 33;
/// The second word of each of these, for the channels from 32 on.
const TRIGGER: u32 = CONTROLLER + 0x1014;
const COMPLETED: u32 = CONTROLLER + 0x106c;
const BIT: u32 = 1 << (CHANNEL - 32);
const FIRST_SET: u32 = 48;
const GLOBAL: u32 = 0x1000_0000;

const PLAIN: u32 = 1 << 2 | CHANNEL << 12;
const REPORTS: u32 = PLAIN | 1 << 20;
const CHAINS: u32 = PLAIN | 1 << 22;

const fn place_of(set: u32) -> u32 {
    0x4000 + 32 * set
}

/// A transfer of one line that links to nothing.
const fn line(from: u32, to: u32, bytes: u32) -> [u32; 8] {
    [REPORTS, from, 1 << 16 | bytes, to, 0, 0xffff, 0, 1]
}

impl Rig {
    fn program(&mut self, sets: &[[u32; 8]]) -> &mut Self {
        for (index, &word) in (0..).zip(sets.as_flattened()) {
            self.store(CONTROLLER + place_of(FIRST_SET) + 4 * index, word);
        }
        self.store(CONTROLLER + 0x100 + 4 * CHANNEL, FIRST_SET << 5)
    }

    fn transfer(&mut self, sets: &[[u32; 8]]) -> &mut Self {
        self.program(sets).store(TRIGGER, BIT)
    }

    /// Returns the cycles that the channel took to report.
    fn await_transfer(&mut self) -> u64 {
        self.with(&[("a4", COMPLETED)]).time(POLL)
    }
}

const POLL: &str = "again: ldw .D1 *a4,a0\nnop 4\n[!a0] bnop .S2 again,5";

#[test]
fn data_is_read_and_written_only_when_a_transfer_ends() {
    let mut rig = Rig::new();
    rig.poke(DDR, &[1; 2000]);
    rig.transfer(&[line(DDR, GLOBAL + DATA, 8000)]);
    assert_eq!([rig.load(DATA), rig.load(COMPLETED)], [0, 0]);
    rig.poke(DDR, &[2]);
    assert!((1100..1250).contains(&rig.await_transfer()));
    assert_eq!([rig.load(DATA), rig.load(COMPLETED)], [2, BIT]);
    assert_eq!(rig.peek(DATA + 7996, 2), [1, 0]);
}

#[test]
fn a_transfer_passes_the_caches_by() {
    let mut rig = Rig::new().cached(1);
    rig.poke(DATA, &[7]).load(DDR);
    rig.transfer(&[line(GLOBAL + DATA, DDR, 4)])
        .await_transfer();
    assert_eq!([rig.load(DDR), rig.peek(DDR, 1)[0]], [0, 7]);
}

#[test]
fn linked_sets_chain_and_lines_follow_their_pitches() {
    let mut rig = Rig::new();
    let (pitches, link) = (0xfffc << 16 | 8, place_of(FIRST_SET + 1));
    let backwards = [CHAINS, DDR, 3 << 16 | 4, DDR + 72, pitches, link, 0, 1];
    rig.poke(DDR, &[1, 2, 3, 4, 5, 6]);
    rig.transfer(&[backwards, line(DDR + 64, GLOBAL + DATA, 12)]);
    rig.await_transfer();
    assert_eq!(rig.peek(DATA, 4), [5, 3, 1, 0]);
}

#[test]
fn a_transfer_outlasts_a_reset_of_its_core() {
    let mut rig = Rig::new();
    rig.poke(DDR, &[9]).transfer(&[line(DDR, DDR + 4096, 4096)]);
    rig.core.reset(CODE);
    assert_eq!(rig.load(CONTROLLER + 0x640), 1 << 4);
    rig.await_transfer();
    assert_eq!([rig.load(DDR + 4096), rig.load(CONTROLLER + 0x640)], [9, 0]);
}

#[test]
fn l1d_is_sram_as_far_as_it_is_not_cache() {
    let mut rig = Rig::new();
    rig.store(L1D_SIZE, 3).store(L1D + 0x3ffc, 5);
    assert_eq!([rig.load(L1D + 0x3ffc), rig.load(L1D_SIZE)], [5, 3]);
    assert!(rig.store_fault(L1D + 0x4000, 0).contains("L1D is cache"));

    let mut rig = Rig::new().cached(1);
    rig.poke(DDR, &[6]).store(L1D_SIZE, 0);
    rig.transfer(&[line(DDR, GLOBAL + L1D, 4)]).await_transfer();
    assert_eq!([rig.load(L1D), rig.load(DDR)], [6, 6]);
    assert_ne!(rig.store(L1D_SIZE, 4).store(L1D_SIZE, 0).load(L1D), 6);
}

#[test]
fn mistakes_with_edma_stop_the_core() {
    let fault_of = |mut rig: Rig, set| {
        let registers = [("b4", TRIGGER), ("b5", BIT), ("a4", COMPLETED)];
        let program = format!("stw .D2 b5,*b4\n{POLL}");
        rig.program(&[set])
            .with(&registers)
            .fault(&program)
            .to_string()
    };
    let mut constant_address = line(DDR, DDR, 4);
    constant_address[0] |= 1;
    for (fault, message) in [
        (fault_of(Rig::new(), line(DDR, DATA, 4)), "global address"),
        (
            fault_of(Rig::new().cached(0), line(DDR, 0x1083_0000, 4)),
            "no memory",
        ),
        (
            fault_of(Rig::new(), line(GLOBAL + L1D, DDR, 4)),
            "no memory",
        ),
        (fault_of(Rig::new(), [0; 8]), "null parameter set"),
        (fault_of(Rig::new(), constant_address), "AB-synchronised"),
        (Rig::new().store_fault(TRIGGER - 4, 1), "someone else"),
        (
            Rig::new().store_fault(CONTROLLER + 0x4000, 0),
            "someone else",
        ),
    ] {
        assert!(fault.contains(message), "{fault}");
    }
}
