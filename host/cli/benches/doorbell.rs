//! The cycles that the firmware takes from Linux's kick to its own, for an empty kernel.

#[path = "../tests/firmware/rig.rs"]
mod rig;

use rig::{ENDPOINT, Rig};
use sidecore_board::Board;
use sidecore_c66x_sim::linux::Notice;

const TARGET: u64 = 1500;

fn main() {
    println!(
        "Cycles from doorbell to reply, for an empty kernel on a sleeping core (target: {TARGET})"
    );
    for board in Board::shipped() {
        let name = board.name.clone();
        let mut rig = Rig::boot(board).started();
        let [first, later] = [(); 2].map(|()| {
            rig.launch("nothing", 1, &[]);
            let (notice, cycles) = rig.next();
            assert!(
                matches!(notice, Notice::Message { to: ENDPOINT, .. }),
                "{notice:?}"
            );
            rig.settle();
            cycles
        });
        println!("{name:8} {later:5}, or {first} for a program's first launch");
    }
}
