//! Each rule, tripped, and beside most the nearest thing that is allowed.

use sidecore_c66x_isa::{Address, Conflict, Header, Place, Register, Side, Unit, forms};
use sidecore_c66x_sim::{BusError, Cause};

use crate::{CODE, DATA, Rig};

fn rig() -> Rig {
    let mut rig = Rig::new();
    rig.with(&[
        ("a4", DATA),
        ("b4", DATA),
        ("a10", DATA + 2),
        ("a11", 0x7000_0000),
    ]);
    rig
}

#[track_caller]
fn assert_trips(source: &str, cause: impl Into<Cause>) {
    assert_eq!(rig().fault(source).cause, cause.into(), "{source}");
}

#[track_caller]
fn assert_message(source: &str, message: &str) {
    let fault = rig().fault(source).to_string();
    assert!(fault.contains(message), "{fault}");
}

#[test]
fn a_fault_gives_address_symbol_and_disassembly_and_stops_the_core() {
    let mut rig = rig();
    let fault = rig.fault("nop\nwork: nop\nmvk .S1 1,a5\n|| ldw .D1 *+a11[1],b7");
    assert_eq!(
        fault.to_string(),
        "nothing is mapped at 0x70000004, at 0x0080000c <work+0x8>: \
         mvk .S1 1,a5 || ldw .D1T2 *+a11(4),b7"
    );
    assert_eq!(rig.core.run(10), Err(fault));
}

#[test]
fn unknown_opcodes() {
    assert_message(
        ".word 0xffffffff",
        "unknown opcode, at 0x00800000: .word 0xffffffff",
    );
    // `lddw` into a pair that starts at an odd register.
    assert_trips(".word 0x02900364", Cause::UnknownOpcode);
}

#[test]
fn places_where_no_instruction_starts() {
    let header = format!("{}.word {}", "nop\n".repeat(5), Header::MARK);
    assert_trips(
        &format!("b .S1 0x80001c\nnop 5\n{header}"),
        Cause::NotAnInstruction(Address(0x80_001c)),
    );
    assert_trips(
        "bnop .S2X a10,5",
        Cause::NotAnInstruction(Address(DATA + 2)),
    );
    assert_trips(
        &format!("nop\n{}", "|| nop\n".repeat(8)),
        Cause::OverlongPacket,
    );
}

#[test]
fn unit_conflicts() {
    let conflict = Conflict::Unit;
    assert_trips(
        "[a0] add .L1 1,a5,a5\n|| [!a0] add .L1 1,a6,a6",
        conflict(Unit::L1),
    );
    let multiply = "[a0] mpydp .M1 a7:a6,a7:a6,a9:a8";
    assert_trips(
        &format!("{multiply}\nnop 2\nmpy .M1 a5,a5,a5"),
        conflict(Unit::M1),
    );
    rig().run(&format!("{multiply}\nnop 3\nmpy .M1 a5,a5,a5"));
    let overlapping = "sploopd 1\nadd .S1 1,a5,a5\nspkernel\n|| add .S1 1,a6,a6";
    assert_trips(overlapping, conflict(Unit::S1));
}

#[test]
fn cross_path_conflicts() {
    let conflict = Conflict::CrossPath(Side::A);
    let two = "mv .L1X b5,a5\n|| mv .S1X b5,a6";
    rig().run(&format!("{two}\n|| mv .L2X a7,b7"));
    assert_trips(&format!("{two}\n|| mv .D1X b5,a7"), conflict);
    assert_trips("mv .L1X b5,a5\n|| mv .S1X b6,a6", conflict);
    assert_trips("adddp .L1X a7:a6,b7:b6,a9:a8\nmv .S1X b5,a5", conflict);
}

#[test]
fn data_path_conflicts() {
    rig().run("ldw .D1T2 *a4,b5\n|| stw .D2T1 a5,*b4");
    assert_trips("ldw .D1T1 *a4,a6\n|| stw .D2T1 a5,*b4", Conflict::DataPath);
    assert_trips("ldnw .D1T1 *a4,a6\n|| ldw .D2T2 *b4,b5", Conflict::DataPath);
}

#[test]
fn write_port_conflicts() {
    assert_trips(
        "addsp .L1 a5,a5,a6\nnop 2\nadd .L1 1,a7,a7",
        Cause::WritePort,
    );
    assert_trips("spdp .S1 a5,a7:a6\nmvk .S1 1,a8", Cause::WritePort);
    rig().run("addsp .L1 a5,a5,a6\nnop 2\nadd .S1 1,a7,a7");
    let then_short = "\nnop\nmpy .M1 a5,a5,a5";
    rig().run(&format!("dmpysp .M1 a7:a6,a7:a6,a9:a8{then_short}"));
    assert_trips(
        &format!("cmpysp .M1 a7:a6,a7:a6,a19:a18:a17:a16{then_short}"),
        Cause::WritePort,
    );
}

#[test]
fn two_writes_to_one_register() {
    let cause = |number| Cause::RegisterWrites(Register::a(number));
    assert_trips("mpy .M1 a5,a5,a6\nmvk .S1 1,a6", cause(6));
    assert_trips("lddw .D1 *a4,a7:a6\nnop 3\nmvk .S1 1,a7", cause(7));
    assert_trips("ldw .D1 *a4++,a5\n|| mvk .S1 1,a4", cause(4));
    rig().run("[a0] mvk .S1 1,a6\n|| [!a0] mvk .L1 2,a6");
}

#[test]
fn conflicts_of_control() {
    assert_trips("here: b .S1 here\n|| b .S2 here", Cause::TwoBranches);
    rig().run("[a0] b .S1 out\n|| [!a0] bnop .S2 out,5\nout:");
    assert_trips("nop 2\n|| bnop .S2 b3,5", Conflict::NopCycles);
    assert_trips("sploopd 1\n|| spmask", Conflict::LoopControl);
}

#[test]
fn an_operand_that_changes_under_a_slow_instruction() {
    assert_trips(
        "mpydp .M1 a7:a6,a9:a8,a13:a12\nmvk .S1 1,a8",
        Cause::OperandChanged,
    );
}

#[test]
fn unmapped_addresses() {
    let unmapped = BusError::Unmapped(Address(0x7000_0000));
    assert_trips("ldw .D1 *a11,a5", unmapped);
    assert_trips("stw .D1 a5,*a11", unmapped);
    assert_message(
        "nop\njump: bnop .S2X a11,5",
        "cannot fetch: nothing is mapped at 0x70000000, at 0x00800004 <jump>: bnop .S2X a11,5",
    );
    assert_message("ldb .D1 *a11,a5", "0x70000000: no memory is mapped there");
    rig().run("[a0] ldw .D1 *a11,a5");
}

#[test]
fn misaligned_accesses() {
    let misaligned = |offset, bytes| Cause::Misaligned {
        address: Address(DATA + offset),
        bytes,
    };
    assert_trips("ldw .D1 *a10,a5", misaligned(2, 4));
    assert_trips("add .L1 4,a4,a4\nstdw .D1 a7:a6,*a4", misaligned(4, 8));
    assert_trips("add .L1 1,a4,a4\nldh .D1 *a4,a5", misaligned(1, 2));
    rig().run("ldh .D1 *a10,a5\nldnw .D1 *a10,a6");
}

#[test]
fn misuse_of_the_loop_buffer() {
    assert_message("spkernel", "no loop is active");
    assert_message("mvc .S2 b0,ilc\nnop 2\nsploop 1", "four cycles earlier");
    assert_message("sploopw 1", "needs a condition");
    assert_message("sploop 1\n|| nop 2", "in parallel with `nop`");
    assert_message("sploop 2\nsploop 2", "while a loop is active");
    assert_message(
        &format!("sploop 9\n{}spkernel", "nop 8\n".repeat(6)),
        "longer than 48",
    );
}

#[test]
fn what_is_not_modelled_or_not_enabled() {
    assert_trips(
        "mvk .S2 0x40,b5\nmvc .S2 b5,itsr",
        Cause::NotModelled("user mode"),
    );
    assert_trips(
        "mvk .S2 0x2400,b5\nmvc .S2 b5,csr",
        Cause::NotModelled("powering down"),
    );
    assert_trips("swe", Cause::ExceptionsDisabled);
}

/// Neither path through the simulator may panic, whatever the program, and both must agree.
#[test]
fn random_programs_end_alike_with_and_without_a_tracer() {
    let mut random = fastrand::Rng::with_seed(4);
    let wide: Vec<_> = forms().iter().filter(|form| !form.is_compact()).collect();
    let edges = [
        0,
        1,
        0x8000,
        0x8000_8000,
        1 << 31,
        u32::MAX >> 1,
        u32::MAX,
        DATA,
    ];
    let mut rigs = [Rig::new(), Rig::new()];
    rigs[1].core.set_tracer(|_| {});
    let mut executed = 0;
    for _ in 0..1000 {
        let samples = std::iter::repeat_with(|| {
            let form = wide[random.usize(..wide.len())];
            let code = form.code_with(random.u32(..) & (random.u32(..) | !1));
            form.decode(code, Place::default()).map(|_| code)
        });
        let program: Vec<_> = samples.flatten().take(64).collect();
        let values = [(); 64].map(|()| *edges.get(random.usize(..12)).unwrap_or(&random.u32(..)));
        let registers = || (0..32).flat_map(|n| [Register::a(n), Register::b(n)]);
        let [fast, traced] = rigs.each_mut().map(|rig| {
            let core = &mut rig.poke(CODE.0, &program).core;
            core.reset(CODE);
            for (register, value) in registers().zip(values) {
                core.set_register(register, value);
            }
            let outcome = core.run(200);
            let values: Vec<_> = registers().map(|one| core.register(one)).collect();
            (outcome, core.counters(), values)
        });
        assert_eq!(fast, traced, "{program:x?}");
        executed += fast.1.instructions;
    }
    assert!(executed > 5000, "{executed}");
}
