//! Mailboxes, doorbells, locks and shared memory, with cores on threads of their own.

use std::sync::Arc;
use std::time::Duration;

use sidecore_board::Board;
use sidecore_c66x_isa::Address;
use sidecore_c66x_sim::{Core, CoreId, Ram, Soc, Stop};

use crate::interrupts::SELECTORS;
use crate::{DDR, Rig};

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const MAILBOX: u32 = 0x4884_0000;
const INBOX: u32 = MAILBOX + 0x40 + 4 * 5;
const OUTBOX: u32 = MAILBOX + 0x40 + 4;
const CROSSBAR_SLOT: u32 = 0x4a00_2978;
const DOORBELLS: u32 = 0x0262_0240;

/// Runs the core until it returns, sleeping while it idles, and meanwhile runs `host`.
fn beside(rig: &mut Rig, host: impl FnOnce(&Soc)) {
    let soc = rig.soc.clone();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while rig.resume() == Stop::Idle {
                assert!(rig.core.wait_for_event(PATIENCE));
            }
        });
        host(&soc);
    });
}

#[test]
fn a_mailbox_wakes_a_core_and_carries_its_reply() {
    let mut rig = Rig::new().with_vectors();
    rig.store(0x4a00_2544, 0xf757_fdc0)
        .store(CROSSBAR_SLOT, 249 << 16);
    rig.store(SELECTORS, 57).store(MAILBOX + 0x108, 1 << 10);
    rig.with(&[("a4", INBOX), ("b4", OUTBOX)]);
    rig.start("idle\nldw .D1 *a4,a5\nnop 4\nadd .L1 1,a5,a5\nstw .D2 a5,*b4");
    assert_eq!(rig.resume(), Stop::Idle);
    beside(&mut rig, |soc| {
        soc.write_register(Address(MAILBOX + 0x128), 1 << 2)
            .unwrap();
        assert!(!soc.wait_for_interrupt(Duration::ZERO));
        soc.write_register(Address(INBOX), 41).unwrap();
        assert!(soc.wait_for_interrupt(PATIENCE));
        assert_eq!(soc.read_register(Address(OUTBOX)), Ok(42));
    });
}

#[test]
fn a_full_mailbox_and_locked_blocks_refuse_writes() {
    let refusal = |soc: &Soc, address, value| {
        let error = soc.write_register(Address(address), value).unwrap_err();
        error.to_string()
    };
    let mut rig = Rig::new();
    for message in 0..4 {
        rig.store(OUTBOX, message);
    }
    assert_eq!([rig.load(OUTBOX + 0x40), rig.load(OUTBOX + 0x80)], [1, 4]);
    assert!(refusal(&rig.soc, OUTBOX, 4).contains("full"));
    assert_eq!([rig.load(OUTBOX), rig.load(OUTBOX)], [0, 1]);
    assert!(refusal(&rig.soc, CROSSBAR_SLOT, 0).contains("locked"));
    assert!(refusal(&rig.soc, 0x4a0f_6800, 1).contains("does not release"));
    assert!(refusal(&Rig::on("k2h").store(0x0262_0038, 0).soc, DOORBELLS, 1).contains("locked"));
}

#[test]
fn keystone_doorbells_ring_both_ways() {
    let mut rig = Rig::on("k2h").neighbour(5).with_vectors();
    assert_eq!(rig.run("mvc .S2 dnum,b4").get("b4"), 5);
    rig.store(SELECTORS, 105);
    rig.with(&[
        ("a4", DOORBELLS + 0x40 + 4 * 5),
        ("b4", DOORBELLS + 0x20),
        ("b6", 1 << 9 | 1),
    ]);
    rig.start("idle\nldw .D1 *a4,a5\nnop 4\nstw .D1 a5,*a4\nstw .D2 b6,*b4");
    assert_eq!(rig.resume(), Stop::Idle);
    beside(&mut rig, |soc| {
        soc.write_register(Address(DOORBELLS + 4 * 5), 1 << 31 | 1)
            .unwrap();
        assert!(soc.wait_for_interrupt(PATIENCE));
        assert_eq!(soc.read_register(Address(DOORBELLS + 0x60)), Ok(1 << 9));
        assert_eq!(soc.read_register(Address(DOORBELLS + 4 * 5)), Ok(0));
    });
    assert_eq!(rig.get("a5"), 1 << 31);
}

#[test]
fn a_hardware_lock_keeps_a_shared_count_right() {
    for (board, lock, free) in [("am572x", 0x4a0f_6804, 0), ("k2h", 0x0264_0104, 1)] {
        let first = Rig::on(board);
        let mut rigs = [first.neighbour(1), first];
        for rig in &mut rigs {
            rig.with(&[("a4", lock), ("a6", free), ("b4", DDR), ("b6", 198)])
                .start(
                    "take: ldw .D1 *a4,a5
                       nop 4
                       cmpeq .L1 a5,a6,a0
                 [!a0] bnop .S1 take,5
                       ldw .D2 *b4,b5
                       nop 4
                       add .L2 1,b5,b5
                       stw .D2 b5,*b4
                       bdec .S2 take,b6
                       stw .D1 a6,*a4
                       nop 4",
                );
        }
        // Short turns put each core in the other's way.
        while rigs.each_mut().map(|rig| rig.core.run(3).unwrap()) != [Stop::Returned; 2] {}
        assert_eq!(rigs[0].peek(DDR, 1), [400]);
    }
}

#[test]
fn a_shared_file_can_stand_in_for_memory() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [7; 4096]).unwrap();
    let ram = Ram::from(memmap2::MmapRaw::map_raw(file.as_file()).unwrap());
    let mut soc = Soc::new(&Board::default()).unwrap();
    assert!(soc.attach(Address(0x7000_0000), ram.clone()).is_err());
    assert!(soc.attach(Address(DDR + 4), ram.clone()).is_err());
    soc.attach(Address(DDR), ram).unwrap();
    let mut rig = Rig::core_of(Arc::new(soc), 0);
    assert_eq!([rig.load(DDR), rig.load(DDR + 4096)], [0x0707_0707, 0]);
    rig.store(DDR, 9);
    assert_eq!(std::fs::read(&file).unwrap()[..5], [9, 0, 0, 0, 7]);
}

#[test]
fn a_board_that_cannot_be_simulated_says_why() {
    let board = Board {
        memory: None,
        ..Board::default()
    };
    let error = Soc::new(&board).err().unwrap();
    assert!(error.to_string().contains("no `[memory]`"), "{error}");
    let error = Core::new(Rig::new().soc, CoreId(2)).err().unwrap();
    assert!(error.to_string().contains("no core 2"), "{error}");
}
