//! The loop buffer.

use sidecore_c66x_isa::{Address, assemble};

use crate::caches::L1P_INVALIDATE;
use crate::{DATA, DDR, RETURN, Rig};

pub const OUT: u32 = DATA + 0x1000;

/// A rig with 1, 2, 3… at A4, and room at B4.
pub fn rig_with_numbers() -> Rig {
    let mut rig = Rig::new();
    rig.poke(DATA, &(1..200).collect::<Vec<_>>());
    rig.with(&[("a4", DATA), ("b4", OUT)]);
    rig
}

/// The body of a loop that adds nine to words, in seven cycles.
pub const ADD_NINE: &str = "
       ldw .D1 *a4++,a5
       nop 4
       add .L2X 9,a5,b8
       spkernel 6,0
    || stw .D2 b8,*b4++";

pub fn assert_added(rig: &Rig, count: u32) {
    let expected: Vec<_> = (1..=count).map(|n| n + 9).chain([0]).collect();
    assert_eq!(rig.peek(OUT, expected.len()), expected);
}

#[test]
fn sploop_runs_as_often_as_ilc_says() {
    for count in [0, 1, 2, 6, 7, 8, 50] {
        let mut rig = rig_with_numbers();
        let cycles = rig
            .with(&[("b6", count)])
            .time(&format!("mvc .S2 b6,ilc\nnop 3\nsploop 1{ADD_NINE}"));
        assert_added(&rig, count);
        assert_eq!(cycles, 5 + u64::from(count.max(1)) + 6);
    }
}

#[test]
fn sploopd_adds_the_iterations_of_its_first_cycles() {
    for (interval, extra) in [(1, 4), (2, 2), (3, 2), (4, 1), (8, 1)] {
        for count in [0, 9] {
            let mut rig = rig_with_numbers();
            let source = format!("sploopd {interval}\n|| mvc .S2 b6,ilc{ADD_NINE}");
            rig.with(&[("b6", count)]).run(&source);
            assert_added(&rig, count + extra);
        }
    }
}

#[test]
fn code_after_the_loop_overlaps_the_epilog() {
    for (delay, stored) in [(0, 14), (4, 18), (6, 20), (9, 20)] {
        let mut rig = rig_with_numbers();
        let body = ADD_NINE.replace("6,0", &format!("{delay},0"));
        rig.with(&[("b6", 20)]);
        rig.run(&format!(
            "mvc .S2 b6,ilc\nnop 3\nsploop 1{body}\nmv .S2 b4,b7"
        ));
        assert_eq!(rig.get("b7"), OUT + 4 * stored);
        assert_added(&rig, 20);
    }
}

#[test]
fn spmask_runs_an_instruction_once_and_silences_the_buffer() {
    let mut rig = Rig::new();
    rig.with(&[("b6", 10)]).run(
        "   mvc .S2 b6,ilc
            nop 3
            sploop 1
            add .L1 1,a4,a4
            spmask L1,S1
         || add .S1 1,a5,a5
            spkernel 1,0
         || add .D1 a6,1,a6",
    );
    assert_eq!(["a4", "a5", "a6"].map(|one| rig.get(one)), [9, 1, 10]);
}

#[test]
fn sploopw_ends_four_cycles_after_its_condition_and_has_no_epilog() {
    let mut rig = Rig::new();
    rig.with(&[("a1", 20)]).run(
        "[a1] sploopw 1
         [a1] add .L1 -1,a1,a1
         ||   add .S1 1,a4,a4
              nop
              spkernel
         ||   add .D1 a5,1,a5",
    );
    assert_eq!([rig.get("a4"), rig.get("a5")], [24, 22]);
}

#[test]
fn spmaskr_reloads_the_loop_for_each_row() {
    for (rows, columns) in [(1, 8), (3, 8), (4, 2), (2, 1)] {
        let mut rig = rig_with_numbers();
        rig.with(&[("a1", rows - 1), ("b6", columns)]).run(
            "       mvc .S2 b6,ilc
                    mvc .S2 b6,rilc
                    nop 3
               [a1] sploop 2
                    ldw .D1 *a4++,a5
                    nop 4
                    add .L1 a5,a6,a6
                    nop 5
                    spkernel 2,0
             row:   spmaskr
                 || stw .D2 a6,*b4++
                 || zero .S1 a6
               [a1] b .S2 row
               [a1] add .S1 -1,a1,a1
                    nop 4",
        );
        let sum = |row| (1..=columns).map(|column| row * columns + column).sum();
        let expected: Vec<u32> = (0..rows).map(sum).chain([0]).collect();
        assert_eq!(rig.peek(OUT, expected.len()), expected);
    }
}

#[test]
fn spkernelr_reloads_with_no_gap() {
    let mut rig = rig_with_numbers();
    let body = ADD_NINE.replace("spkernel 6,0", "spkernelr");
    let cycles = rig
        .with(&[("a1", 2), ("b6", 12), ("b7", 10)])
        .time(&format!(
            "       mvc .S2 b6,ilc
                mvc .S2 b7,rilc
                nop 3
           [a1] sploop 1{body}
         again:
           [a1] b .S2 again
        || [a1] add .S1 -1,a1,a1
                nop 5"
        ));
    assert_added(&rig, 32);
    assert_eq!(cycles, 6 + 32 + 6);
}

#[test]
fn a_branch_ends_the_loop() {
    let mut rig = Rig::new();
    rig.with(&[("b6", 100)]).run(
        "mvc .S2 b6,ilc\nnop 3\nb .S1 out\nsploop 1\nspkernel\n|| add .L1 1,a4,a4\nnop 9\nout:",
    );
    assert_eq!(rig.get("a4"), 4);
}

#[test]
fn a_loop_that_runs_again_follows_its_new_count_and_its_new_code() {
    let mut rig = rig_with_numbers();
    let place = DDR + 0x4000;
    // Each step differs from the last in the body, in the code under the epilog, or in the count.
    for (addend, mark, count) in [
        (9, 1, 50),
        (9, 1, 3),
        (9, 1, 20),
        (5, 1, 20),
        (5, 2, 20),
        (9, 2, 0),
    ] {
        let body = ADD_NINE
            .replace("9,a5", &format!("{addend},a5"))
            .replace("6,0", "0,0");
        let source =
            format!("mvc .S2 b6,ilc\nnop 3\nsploop 1{body}\nmvk .S1 {mark},a7\nnop 6\n{RETURN}");
        rig.poke(place, &assemble(&source, Address(place)).unwrap().words);
        rig.maintain(L1P_INVALIDATE, place, 32).poke(OUT, &[0; 60]);
        rig.with(&[("a4", DATA), ("b4", OUT), ("b6", count), ("b7", place)]);
        assert_eq!(rig.run("bnop .S2 b7,5").get("a7"), mark);
        let expected: Vec<_> = (1..=count).map(|n| n + addend).chain([0]).collect();
        assert_eq!(rig.peek(OUT, expected.len()), expected);
    }
}
