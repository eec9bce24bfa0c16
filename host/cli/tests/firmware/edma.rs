//! A KeyStone's EDMA controller goes on copying while its core is reset.

use std::fs;
use std::sync::Arc;

use sidecore_board::Board;
use sidecore_c66x_isa::{Address, assemble};
use sidecore_c66x_sim::{Core, CoreId, Executable, Soc, Stop};
use sidecore_device::installation;

fn store_all(core: &mut Core, code: Address, stores: impl Iterator<Item = (u32, u32)>) {
    let store = |(address, value): (u32, u32)| {
        let load = |word, to| format!("mvkl .S1 {word:#x},{to}\nmvkh .S1 {word:#x},{to}\n");
        load(address, "a4") + &load(value, "a5") + "stw .D1 a5,*a4\n"
    };
    let text = String::from_iter(stores.map(store)) + "bnop .S2 b3,5";
    core.write_memory(code, &assemble(&text, code).unwrap().bytes())
        .unwrap();
    core.prepare_call(code, code, &[]).unwrap();
    assert_eq!(core.run(1000).unwrap(), Stop::Returned);
}

#[test]
fn a_core_that_boots_cuts_short_the_copies_of_its_last_life_and_waits() {
    let board = Board::open("k2e").unwrap();
    let (edma, linux) = (board.edma[0], board.linux.as_ref().unwrap());
    let (channel, set) = (edma.channels.first as u32, edma.sets.first as u32 * 32);
    let [from, first, second] = [1, 2, 3].map(|it| linux.cmem.base + (it << 24));
    // Each takes far longer than a boot, and the first chains to the second.
    let options = 1 << 2 | channel << 12 | 1 << 22;
    let copy = |to, link| [options, from, 100 << 16 | 60_000, to, 0, link, 0, 1];
    let sets = [copy(first, 0x4000 + set + 32), copy(second, 0xffff)].concat();
    let stores = ((0x4000 + set..).step_by(4).zip(sets)).chain([
        (0x100 + 4 * channel, set),
        (0x1010 + channel / 32 * 4, 1 << (channel % 32)),
    ]);

    let mut core = Core::new(Arc::new(Soc::new(&board).unwrap()), CoreId(0)).unwrap();
    core.write_memory(Address(from), &[7]).unwrap();
    let code = core.program_counter();
    let stores = stores.map(|(offset, value)| (edma.base + offset, value));
    store_all(&mut core, code, stores);

    let image = fs::read(installation::firmware(&linux.firmware).unwrap()).unwrap();
    core.load(&Executable::parse(&image).unwrap()).unwrap();
    assert_eq!(core.run(5_000_000).unwrap(), Stop::Idle);
    let landed = [first, second].map(|to| {
        let mut byte = [0];
        core.read_memory(Address(to), &mut byte).unwrap();
        byte[0]
    });
    assert_eq!(landed, [7, 0]);
}
