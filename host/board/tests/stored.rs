//! Board files as earlier releases wrote them. These files must never change.

use sidecore_board::Board;

#[test]
fn format_1_still_opens() {
    let board = Board::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1.toml")).unwrap();
    let dsp = &board.dsp;
    assert_eq!(
        (dsp.cores, dsp.clock_mhz, dsp.local_memory),
        (2, 750, 128 << 10)
    );
}
