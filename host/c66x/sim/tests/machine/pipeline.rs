//! Delay slots, parallel issue, conditions and stalls.

use std::sync::mpsc;

use sidecore_c66x_isa::Header;

use crate::{DATA, Rig};

/// How many cycles after `instruction` its result first shows in `register`.
fn latency(instruction: &str, register: &str) -> usize {
    let probes: String = (20..31)
        .map(|n| format!("mv .D1 {register},a{n}\n"))
        .collect();
    let mut rig = Rig::new();
    let operand = 0x3fc1_2345;
    rig.poke(DATA, &[7, 7])
        .with(&[("a4", DATA), ("a8", operand), ("a9", operand)]);
    rig.with(&[(register, 0xdead)])
        .run(&format!("{instruction}\n{probes}"));
    1 + (20..31)
        .position(|n| rig.get(&format!("a{n}")) != 0xdead)
        .unwrap()
}

#[test]
fn results_arrive_after_their_delay_slots() {
    for (instruction, low, high) in [
        ("addsub .L1 a8,a9,a7:a6", 1, 1),
        ("spdp .S1 a8,a7:a6", 1, 2),
        ("davg2 .M1 a9:a8,a9:a8,a7:a6", 2, 2),
        ("daddsp .L1 a9:a8,a9:a8,a7:a6", 3, 3),
        ("mpy32 .M1 a8,a9,a7:a6", 4, 4),
        ("fmpydp .M1 a9:a8,a9:a8,a7:a6", 4, 4),
        ("intdp .L1 a8,a7:a6", 4, 5),
        ("lddw .D1 *a4,a7:a6", 5, 5),
        ("adddp .L1 a9:a8,a9:a8,a7:a6", 6, 7),
        ("mpydp .M1 a9:a8,a9:a8,a7:a6", 9, 10),
    ] {
        let found = ["a6", "a7"].map(|register| latency(instruction, register));
        assert_eq!(found, [low, high], "{instruction}");
    }
}

#[test]
fn a_packet_reads_before_it_writes() {
    let mut rig = Rig::new();
    rig.poke(DATA, &[5])
        .with(&[("a1", 1), ("a2", 2), ("a4", DATA), ("b4", DATA)]);
    rig.run("stw .D1 a2,*a4\n|| ldw .D2 *b4,b5\n|| mv .L1 a1,a2\n|| mv .S1 a2,a1");
    assert_eq!(["a1", "a2", "b5"].map(|one| rig.get(one)), [2, 1, 5]);
    assert_eq!(rig.peek(DATA, 1), [2]);
}

#[test]
fn conditions_are_read_at_issue() {
    let mut rig = Rig::new();
    rig.run("mvk .S1 1,a0\n|| [a0] mvk .L1 5,a4\n|| [!a0] mvk .D1 6,a4\n[!a0] mvk .L1 7,a4");
    assert_eq!(rig.get("a4"), 6);
}

#[test]
fn a_branch_has_five_delay_slots_and_cuts_nops_short() {
    let mut rig = Rig::new();
    let count = "add .L1 1,a4,a4\n";
    assert_eq!(rig.time(&format!("b .S1 out\n{}out:", count.repeat(9))), 6);
    assert_eq!(rig.get("a4"), 5);
    assert_eq!(rig.time("b .S1 out\nnop 9\nout:"), 6);
    assert_eq!(rig.time("[b0] bnop .S1 out,3\nout:"), 4);
}

#[test]
fn branches_in_delay_slots_make_a_loop_of_one_cycle() {
    let mut rig = Rig::new();
    let source = format!(
        "{}again: bdec .S1 again,a1\n|| add .L1 1,a4,a4",
        "b .S2 again\n".repeat(5)
    );
    assert_eq!(rig.with(&[("a1", 9)]).time(&source), 5 + 16);
    assert_eq!([rig.get("a4"), rig.get("a1")], [16, u32::MAX]);
}

#[test]
fn calls_return_to_the_next_packet() {
    let mut rig = Rig::new();
    rig.run(
        "double: add .L1 a4,a4,a4
              || bnop .S2 b3,5
         main:   mv .L2 b3,b9
                 callp .S2 double,b3
              || mvk .L1 3,a4
                 b .S1 double
                 addkpc .S2 back,b3,4
         back:   mv .L2 b9,b3",
    );
    assert_eq!(rig.get("a4"), 12);
}

#[test]
fn a_cross_path_stalls_on_a_fresh_result_but_not_on_a_load() {
    let mut rig = Rig::new();
    rig.with(&[("a4", DATA)]);
    assert_eq!(rig.time("mvk .S1 1,a5\nmv .L2X a5,b5"), 3);
    assert_eq!(rig.time("mvk .S1 1,a5\nnop\nmv .L2X a5,b5"), 3);
    assert_eq!(rig.time("mvk .S1 1,a5\nmv .L1 a5,a6"), 2);
    assert_eq!(rig.time("ldw .D1 *a4,a5\nnop 4\nmv .L2X a5,b5"), 6);
    assert_eq!(rig.core.counters().cross_path_stalls, 1);
    // The stall holds back a load in flight too.
    rig.poke(DATA, &[9]).with(&[("a6", 1)]);
    rig.run("ldw .D1 *a4,a6\nmvk .S1 1,a5\nmv .L2X a5,b5\nnop\nmv .L1 a6,a7");
    assert_eq!([rig.get("a7"), rig.get("a6")], [1, 9]);
}

#[test]
fn a_double_add_reads_its_high_words_a_cycle_late() {
    let mut rig = Rig::new();
    let high = |value: f64| (value.to_bits() >> 32) as u32;
    rig.with(&[("a5", high(1.0)), ("a8", high(4.0))]);
    rig.run("adddp .L1 a5:a4,a5:a4,a7:a6\n|| mv .S1 a8,a5\nnop");
    assert_eq!(rig.get("a7"), high(8.0));
}

#[test]
fn every_addressing_mode_finds_its_word() {
    for (address, word, moved) in [
        ("*+a4[2]", 6, 0),
        ("*-a4(8)", 2, 0),
        ("*++a4[a5]", 7, 12),
        ("*--a4", 3, -4),
        ("*a4++[2]", 4, 8),
        ("*a4--[a5]", 4, -12),
    ] {
        let mut rig = Rig::new();
        rig.poke(DATA, &[0, 1, 2, 3, 4, 5, 6, 7])
            .with(&[("a4", DATA + 16), ("a5", 3)]);
        rig.run(&format!("ldw .D1 {address},a6"));
        let expected = [word, (DATA + 16).wrapping_add_signed(moved)];
        assert_eq!([rig.get("a6"), rig.get("a4")], expected, "{address}");
    }
}

#[test]
fn nonaligned_accesses_cross_lines_and_wrap_around_circular_buffers() {
    let mut rig = Rig::new();
    rig.with(&[("a4", DATA + 61), ("a6", 0x0403_0201), ("a7", 0x0807_0605)]);
    rig.run("stndw .D1 a7:a6,*a4\nldnw .D1 *+a4(0),a8");
    assert_eq!(rig.peek(DATA + 60, 3), [0x0302_0100, 0x0706_0504, 8]);
    assert_eq!(rig.get("a8"), 0x0403_0201);

    // A4 addresses a ring of 32 bytes.
    rig.poke(DATA + 32, &[0xaa]).with(&[("b4", 4 << 16 | 1)]);
    rig.run("mvc .S2 b4,amr\nldnw .D1 *a4++[2],a8\naddaw .D1 a4,7,a9");
    assert_eq!(
        ["a8", "a4", "a9"].map(|one| rig.get(one)),
        [0xaa03_0201, DATA + 37, DATA + 33]
    );
}

#[test]
fn compact_instructions_follow_their_header() {
    let mut rig = Rig::new();
    // mvk .L1 5,a17 and ldw .D1T1 *+a4(0),a16; then add .L1 a16,a17,a18 and nop.
    let header = Header::MARK | 3 << 21 | Header::HIGH_REGISTERS | Header::PROTECTED_LOADS;
    let source = format!(
        ".word 0x000ca4a6\n.word 0x0c6e00a0\n{}.word {header}",
        "nop\n".repeat(5)
    );
    rig.poke(DATA, &[30]).with(&[("a4", DATA)]);
    assert_eq!(rig.time(&source), 4 + 4 + 5);
    assert_eq!(rig.get("a18"), 35);
}

#[test]
fn the_time_stamp_counter_starts_when_written_and_counts_stalls() {
    let mut rig = Rig::new();
    assert_eq!(rig.run("nop 9\nmvc .S2 tscl,b4").get("b4"), 0);
    rig.run("mvc .S2 b0,tscl\nmvc .S2 tscl,b4\nmv .L1X b4,a4\nnop 7\nmvc .S2 tscl,b5");
    assert_eq!(rig.get("b5") - rig.get("b4"), 10);
}

#[test]
fn saturation_shows_a_cycle_after_the_result() {
    let mut rig = Rig::new();
    rig.with(&[("a4", 0x7fff_ffff)]);
    rig.run("sadd .L1 a4,a4,a5\nmvc .S2 csr,b4\nmvc .S2 csr,b5\nmvc .S2 ssr,b6");
    assert_eq!(
        [
            rig.get("b4") >> 9 & 1,
            rig.get("b5") >> 9 & 1,
            rig.get("b6")
        ],
        [0, 1, 1]
    );
}

#[test]
fn a_trace_lists_what_issues() {
    let mut rig = Rig::new();
    let (send, lines) = mpsc::channel();
    rig.core.set_tracer(move |issued| {
        let line = format!("{} {} {}", issued.cycle, issued.code, issued.is_enabled);
        send.send(line).unwrap();
    });
    rig.run("nop 2\n[b0] mvk .S1 1,a4");
    let lines: Vec<_> = lines.try_iter().collect();
    assert_eq!(lines, ["2 [b0] mvk .S1 1,a4 false", "3 bnop .S2 b3,5 true"]);
}
