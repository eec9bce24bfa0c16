//! What goes wrong when software forgets that the caches are not coherent.

use sidecore_c66x_isa::{Address, assemble};

use crate::{DATA, DDR, RETURN, Rig};

const L2_SIZE: u32 = 0x0184_0000;
pub const L1D_SIZE: u32 = 0x0184_0040;
pub const L1D: u32 = 0x00f0_0000;
const L2_WRITE_BACK: u32 = 0x0184_4000;
const L2_WRITE_BACK_INVALIDATE: u32 = 0x0184_4010;
const L2_INVALIDATE: u32 = 0x0184_4018;
pub const L1P_INVALIDATE: u32 = 0x0184_4020;
const L1D_WRITE_BACK: u32 = 0x0184_4040;
const L1D_INVALIDATE: u32 = 0x0184_4048;
const L2_WRITE_BACK_ALL: u32 = 0x0184_5000;
const L1D_INVALIDATE_ALL: u32 = 0x0184_5048;
const MARS: u32 = 0x0184_8000;
const PREFETCH_INVALIDATE: u32 = 0x0800_0300;

const WRITE_BACK: u32 = 1;
const WRITE_THROUGH: u32 = 3;
const PREFETCHED: u32 = 9;

impl Rig {
    /// Gives L2 a cache of 128 KiB, and DDR these attributes.
    pub fn cached(mut self, attributes: u32) -> Self {
        self.store(L2_SIZE, 3)
            .store(MARS + 4 * (DDR >> 24), attributes);
        self
    }

    pub fn maintain(&mut self, operation: u32, address: u32, words: u32) -> &mut Self {
        self.store(operation, address).store(operation + 4, words);
        assert_eq!(self.load(operation + 4), 0);
        self
    }

    pub fn store_fault(&mut self, address: u32, value: u32) -> String {
        self.with(&[("a4", address), ("a5", value)]);
        self.fault("stw .D1 a5,*a4").to_string()
    }
}

#[test]
fn without_a_write_back_others_see_old_data() {
    let mut writer = Rig::new().cached(WRITE_BACK);
    let mut reader = writer.neighbour(1);
    writer.store(DDR, 7).store(DDR + 128, 8);
    assert_eq!([writer.load(DDR), reader.load(DDR)], [7, 0]);
    writer.maintain(L2_WRITE_BACK, DDR, 32);
    assert_eq!([reader.load(DDR), reader.load(DDR + 128)], [7, 0]);
    writer.store(L2_WRITE_BACK_ALL, 1);
    assert_eq!(reader.load(DDR + 128), 8);
}

#[test]
fn without_an_invalidate_a_core_sees_old_data() {
    let mut rig = Rig::new().cached(WRITE_THROUGH);
    assert_eq!(rig.poke(DDR, &[1]).load(DDR), 1);
    assert_eq!(rig.poke(DDR, &[2]).load(DDR), 1);
    assert_eq!(
        rig.maintain(L1D_INVALIDATE, DDR, 1).load(DDR),
        1,
        "L2 still has it"
    );
    assert_eq!(
        rig.maintain(L2_INVALIDATE, DDR + 128, 32).load(DDR),
        1,
        "the wrong line"
    );
    assert_eq!(rig.maintain(L2_INVALIDATE, DDR, 1).load(DDR), 2);
}

/// What memory holds after two cores have written alternate bytes of a line, and written it back.
fn interleaved(attributes: u32) -> Vec<u32> {
    let first = Rig::new().cached(attributes);
    let mut cores = [first.neighbour(1).cached(attributes), first];
    for (byte, rig) in (0..).zip(&mut cores) {
        rig.with(&[("a4", DDR + byte), ("a5", 0x11 << byte)]);
        rig.run(&"stb .D1 a5,*a4++[2]\n".repeat(64));
    }
    for rig in &mut cores {
        rig.maintain(L2_WRITE_BACK_INVALIDATE, DDR, 32);
    }
    cores[0].peek(DDR, 32)
}

#[test]
fn two_cores_sharing_a_line_lose_bytes_unless_it_is_write_through() {
    assert_eq!(interleaved(WRITE_BACK), [0x2200_2200; 32]);
    assert_eq!(interleaved(WRITE_THROUGH), [0x2211_2211; 32]);
}

#[test]
fn an_invalidate_drops_dirty_data() {
    let mut rig = Rig::new().cached(WRITE_BACK);
    assert_eq!(
        rig.store(DDR, 7).maintain(L2_INVALIDATE, DDR, 1).load(DDR),
        0
    );
}

#[test]
fn a_line_that_makes_room_goes_to_memory() {
    let mut rig = Rig::new().cached(WRITE_BACK);
    let same_set = |way: u32| DDR + way * (32 << 10);
    for way in 0..4 {
        rig.store(same_set(way), 7);
    }
    assert_eq!(rig.peek(DDR, 1), [0]);
    assert_eq!(rig.store(same_set(4), 7).peek(DDR, 1), [7]);
}

#[test]
fn the_prefetch_buffer_needs_invalidating_too() {
    for (invalidates, seen) in [(false, 0), (true, 5)] {
        let mut rig = Rig::new().cached(PREFETCHED);
        rig.load(DDR);
        rig.poke(DDR + 128, &[5]).maintain(L2_INVALIDATE, DDR, 64);
        if invalidates {
            rig.store(PREFETCH_INVALIDATE, 1);
        }
        assert_eq!(rig.load(DDR + 128), seen);
    }
}

#[test]
fn new_code_is_not_seen_until_l1p_is_invalidated() {
    let mut rig = Rig::new();
    let place = DDR + 0x4000;
    let install = |rig: &mut Rig, value: u32| {
        let source = format!("mvk .S1 {value},a4\n{RETURN}");
        rig.poke(place, &assemble(&source, Address(place)).unwrap().words);
    };
    let call = |rig: &mut Rig| rig.with(&[("b4", place)]).run("bnop .S2 b4,5").get("a4");
    install(&mut rig, 1);
    assert_eq!(call(&mut rig), 1);
    install(&mut rig, 2);
    assert_eq!(call(&mut rig), 1);
    assert_eq!(call(rig.maintain(L1P_INVALIDATE, place, 2)), 2);
}

#[test]
fn l2_sram_is_private_and_coherent_with_the_outside() {
    let mut rig = Rig::new();
    let (mut other, global) = (rig.neighbour(1), DATA + 0x4000_0000);
    rig.load(DATA);
    rig.store(DATA, 3);
    assert_eq!([other.load(DATA), other.load(global)], [0, 3]);
    other.store(global, 4);
    assert_eq!(rig.load(DATA), 4);
}

#[test]
fn msmc_is_cached_in_l1d_alone() {
    let (mut rig, msmc) = (Rig::on("k2h").cached(WRITE_BACK), 0x0c00_0000);
    rig.load(msmc);
    assert_eq!(rig.store(msmc, 3).peek(msmc, 1), [0]);
    assert_eq!(rig.maintain(L1D_WRITE_BACK, msmc, 1).peek(msmc, 1), [3]);
}

#[test]
fn misses_and_uncached_accesses_are_counted() {
    let mut rig = Rig::new().cached(WRITE_BACK);
    let before = rig.core.counters().memory;
    rig.with(&[("a4", DDR), ("b4", DDR + (1 << 24))]);
    rig.run(&format!(
        "{}ldw .D2 *b4,b5",
        "lddw .D1 *a4++,a7:a6\n".repeat(64)
    ));
    let after = rig.core.counters().memory;
    assert_eq!(after.l1d_misses - before.l1d_misses, 8);
    assert_eq!(after.l2_misses - before.l2_misses, 4);
    assert_eq!(after.l1p_misses - before.l1p_misses, 9);
    assert_eq!(after.uncached_accesses - before.uncached_accesses, 1);
}

#[test]
fn mistakes_with_the_caches_stop_the_core() {
    let dirty_sram = || {
        let mut rig = Rig::new();
        rig.load(DATA);
        rig.store(DATA, 0);
        rig
    };
    let mut cached_registers = Rig::new();
    cached_registers.store(MARS + 4 * 0x48, WRITE_BACK);
    let run_data = dirty_sram().with(&[("b4", DATA)]).fault("bnop .S2 b4,5");
    for (fault, message) in [
        (
            dirty_sram().store_fault(L1D_INVALIDATE_ALL, 1),
            "would lose data",
        ),
        (run_data.to_string(), "has not written it back"),
        (
            Rig::new().cached(0).store_fault(0x0083_0000, 0),
            "this part of L2 is cache",
        ),
        (
            Rig::new().store_fault(L2_INVALIDATE + 4, 0x1_0000),
            "only 16 bits",
        ),
        (Rig::new().store_fault(L2_SIZE + 0x20, 2), "only as 32 KiB"),
        (Rig::new().store_fault(L1D, 0), "this part of L1D is cache"),
        (Rig::new().store_fault(L2_SIZE + 4, 0), "no register"),
        (
            cached_registers.store_fault(0x4884_0044, 0),
            "its MAR says cacheable",
        ),
    ] {
        assert!(fault.contains(message), "{fault}");
    }
}
