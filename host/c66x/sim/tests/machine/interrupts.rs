//! Interrupts, exceptions and `idle`.

use sidecore_c66x_sim::{Cause, CoreId, Event, Stop};

use crate::loops::{ADD_NINE, assert_added, rig_with_numbers};
use crate::{CODE, DATA, Rig};

const CONTROLLER: u32 = 0x0180_0000;
const EVENT_CLEAR: u32 = CONTROLLER + 0x40;
const EVENT_MASK: u32 = CONTROLLER + 0x80;
const EXCEPTION_MASK: u32 = CONTROLLER + 0xc0;
pub const SELECTORS: u32 = CONTROLLER + 0x104;
const FAULT_ADDRESS: u32 = 0x0800_0200;

impl Rig {
    /// Must be the rig's first program. Interrupts 4 and 5 count in B20 and B21 and save ITSR in
    /// B22. The exception handler saves EFR, IERR and NRP in B23 to B25, and returns from the call.
    pub fn with_vectors(mut self) -> Self {
        let counting = |register| {
            format!(
                ".align 32\nadd .L2 1,{register},{register}\nmvc .S2 itsr,b22\nb .S2 irp\nnop 5"
            )
        };
        self.run(&format!(
            "nop\n.align 32
             mvc .S2 efr,b23\nmvc .S2 ierr,b24\nmvc .S2 nrp,b25\n[b2] b .S2 nrp\n[!b2] b .S2 b3\nnop 5
             .align 128\n{}\n{}
             main: mvk .S2 0x32,b5\nmvc .S2 b5,ier\nmvk .S2 1,b5\nmvc .S2 b5,csr",
            counting("b20"),
            counting("b21")
        ));
        self
    }

    fn with_exceptions(mut self) -> Self {
        self.run("mvk .S2 0xd,b5\nmvc .S2 b5,tsr");
        self
    }

    fn raise(&mut self, event: u8) -> &mut Self {
        self.soc.raise(CoreId(0), Event(event));
        self
    }

    /// Runs a program, with an event after `cycles` cycles.
    fn interrupt(&mut self, source: &str, cycles: u64) -> &mut Self {
        self.start(source).core.run(cycles).unwrap();
        assert_eq!(self.raise(4).resume(), Stop::Returned);
        self
    }
}

#[test]
fn idle_lasts_until_an_enabled_interrupt() {
    let mut rig = Rig::new().with_vectors();
    assert_eq!(rig.start("idle\nmvk .S1 1,a4").resume(), Stop::Idle);
    assert_eq!(rig.raise(6).resume(), Stop::Idle);
    assert_eq!(rig.raise(5).raise(4).resume(), Stop::Returned);
    assert_eq!(["b20", "b21", "a4"].map(|one| rig.get(one)), [1, 1, 1]);
}

#[test]
fn enabling_interrupts_beside_idle_loses_no_wake_up() {
    let mut rig = Rig::new().with_vectors();
    rig.run("dint").raise(4).run("nop 9");
    assert_eq!(rig.get("b20"), 0);
    rig.run("mvk .S2 1,b5\nmvc .S2 b5,csr\n|| idle");
    assert_eq!(rig.get("b20"), 1);
}

#[test]
fn dint_and_rint_hold_an_interrupt_back() {
    let mut rig = Rig::new().with_vectors();
    rig.run("dint\nmvk .S2 0x10,b5\nmvc .S2 b5,isr\nnop 9\nmv .L2 b20,b6\nrint\nnop");
    assert_eq!([rig.get("b6"), rig.get("b20")], [0, 1]);
}

#[test]
fn an_interrupt_waits_for_a_branch_but_not_for_a_load() {
    let in_branch = "b .S1 out\nnop\nnop\nnop\nnop\nmv .L2 b20,b6\nout:";
    let mut rig = Rig::new().with_vectors();
    rig.interrupt(in_branch, 2);
    assert_eq!([rig.get("b6"), rig.get("b20")], [0, 1]);

    // Code that relies on the old value of a register in flight gets the new one.
    rig.poke(DATA, &[9]).with(&[("a4", DATA), ("a5", 1)]);
    assert_eq!(
        rig.interrupt("ldw .D1 *a4,a5\nmv .L1 a5,a6", 1).get("a6"),
        9
    );
}

#[test]
fn a_loop_drains_for_an_interrupt_and_resumes() {
    for start in [
        "mvc .S2 b6,ilc\nnop 3\nsploop 1",
        "add .L2 -4,b6,b6\nsploopd 1\n|| mvc .S2 b6,ilc",
    ] {
        let source = format!(
            "{start}\nspmask S1\n|| add .S1 1,a9,a9\n|| {}",
            ADD_NINE.trim()
        );
        let mut in_loop = 0;
        for cycles in 0..45 {
            let mut rig = rig_with_numbers().with_vectors();
            rig.with(&[("b6", 40)]).interrupt(&source, cycles);
            assert_added(&rig, 40);
            assert_eq!([rig.get("b20"), rig.get("a9")], [1, 1]);
            in_loop += rig.get("b22") >> 14 & 1;
        }
        assert!(in_loop > 25, "{in_loop}");
    }
}

#[test]
fn the_controller_selects_and_combines_events() {
    let mut rig = Rig::new().with_vectors();
    // Interrupt 4 is event 70, and interrupt 5 the unmasked ones of events 32 to 63.
    rig.store(SELECTORS, 1 << 8 | 70).store(EVENT_MASK + 4, 1);
    let counts = |rig: &mut Rig| [rig.run("nop").get("b20"), rig.get("b21")];
    assert_eq!(counts(rig.raise(70).raise(32)), [1, 0]);
    assert_eq!(counts(rig.raise(33)), [1, 1]);
    assert_eq!(counts(rig.raise(34)), [1, 1]);
    assert_eq!(counts(rig.store(EVENT_CLEAR + 4, 2)), [1, 2]);
    assert_eq!(rig.load(CONTROLLER + 4), 0b101);
}

#[test]
fn a_software_exception_returns_to_the_next_packet() {
    let mut rig = Rig::new().with_vectors().with_exceptions();
    rig.with(&[("b2", 1)])
        .run("swe\nadd .L1 1,a9,a9\nmvc .S2 tsr,b6");
    assert_eq!(["b23", "a9", "b6"].map(|one| rig.get(one)), [1, 1, 0xd]);
}

#[test]
fn the_nonmaskable_interrupt_ignores_the_global_enable() {
    let mut rig = Rig::new().with_vectors();
    assert_eq!(rig.start("dint\nidle\nback:").resume(), Stop::Idle);
    let back = rig.core.program_counter();
    rig.core.request_nmi();
    assert_eq!(rig.resume(), Stop::Returned);
    assert_eq!(rig.get("b25"), back.0);
}

#[test]
fn a_fault_can_be_handed_to_the_exception_handler() {
    let mut rig = Rig::new().with_vectors();
    assert_eq!(rig.fault(".word -1").cause, Cause::UnknownOpcode);
    assert!(!rig.core.raise_exception(), "exceptions are off");

    let mut rig = Rig::new().with_vectors().with_exceptions();
    let fault = rig.fault("nop\n.word -1");
    assert!(rig.core.raise_exception());
    assert_eq!(rig.resume(), Stop::Returned);
    assert_eq!(
        ["b23", "b24", "b25"].map(|one| rig.get(one)),
        [2, 8, fault.address.0]
    );
}

#[test]
fn a_bad_access_becomes_an_external_exception() {
    let mut rig = Rig::new().with_vectors().with_exceptions();
    rig.store(EXCEPTION_MASK + 12, !(1 << (110 - 96)));
    rig.with(&[("a4", 0x7000_0000)]).fault("ldw .D1 *a4,a5");
    assert!(rig.core.raise_exception());
    assert_eq!(rig.resume(), Stop::Returned);
    assert_eq!(
        [rig.get("b23"), rig.load(FAULT_ADDRESS)],
        [1 << 30, 0x7000_0000]
    );

    rig.core.reset(CODE);
    assert_eq!(rig.load(FAULT_ADDRESS), 0);
}
