//! `clocl --executable`, checked by running what it links.

use crate::simulator::Simulation;
use crate::support::Workspace;

const CALLER: &str = "
        .global main
main:   mv .S2 b3,b20
        callp .S2 fetch,b3
        bnop .S2 b20,5
";
const CALLEE: &str = "
        .section .text.fetch
        .global fetch
fetch:  mvkl .S1 table+4,a4
        mvkh .S1 table+4,a4
        ldw .D1T1 *a4,a4
        bnop .S2 b3,5
table:  .word 0
        .word table+8
";
const APART: &str = "
    /* The two memories are much further apart than a call reaches. */
    SECTIONS {
        .fast : ALIGN(256) { *(.text.*) } > l2
        .text : { *(.text) } > ddr
    }";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("caller.s", CALLER);
    workspace.write("callee.s", CALLEE);
    workspace
}

/// What `main` returns, and how many cycles it takes.
fn run(file: &[u8]) -> (u32, u64) {
    let mut simulation = Simulation::new(file);
    (simulation.call("main"), simulation.core.counters().cycles)
}

#[test]
fn only_a_far_call_goes_through_a_trampoline() {
    let workspace = workspace();
    workspace.write("apart.ld", APART);
    workspace.clocl("--executable caller.s callee.s -o near");
    workspace.clocl("--executable caller.s callee.s -T apart.ld -o far");
    let (near, far) = (run(&workspace.read("near")), run(&workspace.read("far")));
    assert_eq!((near.0, far.0), (0x8000_0038, 0x80_0018));
    assert_eq!(far.1 - near.1, 8);
}

#[test]
fn mistakes_are_named() {
    let workspace = workspace();
    workspace.write("rom.ld", APART.replace("l2", "rom"));
    workspace.write("short.ld", APART.replace(".text.*", ".const"));
    workspace.write("tight.ld", APART.replace("256", "16777216"));
    workspace.write("broken.ld", APART.replace('>', ""));
    for (arguments, message) in [
        ("caller.s", "nothing defines `fetch`, which caller.s uses"),
        ("callee.s callee.s", "both callee.s and callee.s define"),
        ("rom.ld", "rom.ld: not a little-endian C6000 object"),
        ("callee.s -T rom.ld", "the board has no `rom`"),
        ("callee.s -T short.ld", "no place for `.text.fetch`"),
        ("callee.s -T tight.ld", "`.fast` overflows `l2`"),
        ("callee.s -T broken.ld", "`l2` is where `>` should be"),
    ] {
        let output = workspace.try_clocl(&format!("--executable {arguments}"));
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains(message), "{log}");
    }
}
