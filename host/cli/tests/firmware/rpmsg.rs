//! Nonsense in the rpmsg rings, from either end.

use sidecore_abi::remoteproc::{RING_ALIGNMENT, RING_ENTRIES};
use sidecore_board::Board;
use sidecore_c66x_isa::Address;
use sidecore_c66x_sim::linux::{Notice, Word};
use sidecore_fuzz::{awkward, fuzz};
use zerocopy::IntoBytes;

use crate::rig::{ENDPOINT, FIRST, Rig};

fn started() -> Rig {
    Rig::boot(Board::open("am571x").unwrap()).started()
}

fn has_crashed(notices: &[Notice]) -> bool {
    notices.iter().any(|it| matches!(it, Notice::Crashed(_)))
}

/// Any process that can open an endpoint can send these.
#[test]
fn fuzz_rpmsg_messages() {
    let mut rig = started();
    fuzz("rpmsg messages", 300, |random| {
        for _ in 0..random.u32(1..8) {
            let payload = [(); 124].map(|()| awkward(random, 0));
            let length = [8, random.usize(..12), random.usize(..=496)][random.usize(..3)];
            rig.linux.send(
                FIRST,
                awkward(random, ENDPOINT),
                &payload.as_bytes()[..length],
            );
        }
        rig.linux
            .send_word(FIRST, Word(awkward(random, Word::ECHO_REQUEST.0)));
        assert!(!has_crashed(&rig.settle()));
        rig.launch("nothing", 1, &[]);
        let is_ours = |it: &Notice| matches!(it, Notice::Message { to: ENDPOINT, .. });
        assert!(
            rig.settle().iter().any(is_ours),
            "the core no longer answers"
        );
        true
    });
}

/// Messages may be lost, but commands still run, and neither end crashes or spins.
#[test]
fn fuzz_rpmsg_rings() {
    // Each queue has its descriptors, the half that Linux writes, the core's half, and its buffers.
    const AVAILABLE: u32 = 16 * RING_ENTRIES;
    const USED: u32 = RING_ALIGNMENT.0;
    const QUEUE: u32 = 2 * RING_ALIGNMENT.0 + 512 * RING_ENTRIES;
    fuzz("rpmsg rings", 20, |random| {
        let mut rig = started();
        let pool = rig.device.board.linux.as_ref().unwrap().pools[0].base;
        for _ in 0..40 {
            let half = pool + QUEUE * random.u32(..2) + [AVAILABLE, USED][random.usize(..2)];
            let index = [1, random.u32(..2 + RING_ENTRIES)][random.usize(..2)];
            let value = awkward(random, 0) as u16;
            (rig.linux
                .cluster
                .soc()
                .write_memory(Address(half + 2 * index), value.as_bytes()))
            .unwrap();
            rig.submit("nothing", 1, &[]);
            rig.linux.send(FIRST, ENDPOINT, &[0; 8]);
            rig.linux.send_word(FIRST, Word::RINGS[1]);
            assert!(!has_crashed(&rig.settle()));
            let channel = rig.channel();
            assert_eq!(
                rig.window.load(channel.completed()),
                rig.window.load(channel.submitted())
            );
        }
        true
    });
}
