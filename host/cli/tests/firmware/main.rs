//! The C66x firmware as Linux sees it, and the files that Linux needs for each board.

mod edma;
mod rig;
mod rpmsg;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use rig::{ENDPOINT, FIRST, Rig};
use sidecore_abi::fault::Cause;
use sidecore_abi::mailbox::Activity;
use sidecore_abi::{CoreId, Position, Size};
use sidecore_board::Board;
use sidecore_c66x_sim::linux::{Notice, Word};
use sidecore_device::board::Route;
use sidecore_device::installation;

fn sidecore(board: &Board, arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sidecore"));
    command
        .env("SIDECORE_BOARD", &board.name)
        .env("SIDECORE_DEVICE", "c66x");
    let output = command.args(arguments).output().unwrap();
    let [said, complained] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success(),
        "{}: {said}{complained}",
        board.name
    );
    output.stdout
}

#[test]
fn every_board_passes_the_self_test() {
    for board in Board::shipped() {
        let report = String::from_utf8(sidecore(&board, &["doctor", "--self-test"])).unwrap();
        assert!(report.contains("ok    recovery"), "{report}");
    }
}

#[test]
fn the_simulator_boots_the_very_files_that_are_installed() {
    for board in Board::shipped() {
        let installed = installation::firmware(&board.linux.as_ref().unwrap().firmware).unwrap();
        assert!(sidecore(&board, &["board", "firmware"]) == fs::read(installed).unwrap());
    }
}

#[test]
fn every_overlay_compiles() {
    for (board, route) in
        Board::shipped().flat_map(|it| Route::ALL.map(|route| (it.clone(), route)))
    {
        let mut dtc = Command::new("dtc");
        dtc.args(["-@", "-o", "/dev/null"])
            .stdin(Stdio::piped())
            .stderr(Stdio::piped());
        let mut dtc = dtc.spawn().expect("`make test` installs dtc");
        let source = sidecore(&board, &["board", "overlay", route.name()]);
        dtc.stdin.take().unwrap().write_all(&source).unwrap();
        let output = dtc.wait_with_output().unwrap();
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && complaints.is_empty(),
            "{complaints}"
        );
    }
}

#[test]
fn a_core_runs_nothing_until_a_host_starts_it() {
    let mut rig = Rig::boot(Board::default());
    assert_eq!(rig.linux.service(FIRST).unwrap().0, "sidecore");
    assert!(rig.linux.trace(FIRST).contains("is ready"));
    // What an earlier life of the core had not finished.
    rig.window.store(rig.channel().submitted(), Position(128));
    rig.call(FIRST, false);
    rig.settle();
    assert_eq!(
        rig.window.load(rig.device.mailbox().activity(CoreId(0))),
        Activity::OFF_DUTY
    );
    assert_eq!(rig.window.load(rig.channel().completed()), Position(0));
}

#[test]
fn linux_is_answered_whether_the_core_is_idle_or_in_a_kernel() {
    let check = |rig: &mut Rig| {
        for (request, answer) in [
            (Word::ECHO_REQUEST, Word::ECHO_REPLY),
            (Word::SUSPEND_IDLE, Word::SUSPEND_CANCEL),
            (Word::SUSPEND_SYSTEM, Word::SUSPEND_CANCEL),
        ] {
            rig.linux.send_word(FIRST, request);
            assert_eq!(rig.next().0, Notice::Word(answer));
        }
    };
    let mut rig = Rig::boot(Board::open("am571x").unwrap());
    check(&mut rig);
    let mut rig = rig.started();
    check(&mut rig);

    let total = rig.device.heap().start + Size(1 << 20);
    rig.launch("count", u32::MAX, &[total.0]);
    let mut counted = 0;
    for _ in 0..2 {
        assert!(rig.linux.run(10_000, &mut Vec::new()));
        check(&mut rig);
        let now: u32 = rig.window.load(sidecore_abi::Word::at(total));
        assert!(now > counted, "the kernel goes on");
        counted = now;
    }
}

#[test]
fn rings_outlast_their_buffers() {
    let mut rig = Rig::boot(Board::open("k2l").unwrap()).started();
    for _ in 0..200 {
        rig.launch("nothing", 1, &[]);
        assert!(matches!(
            &rig.settle()[..],
            [Notice::Message { to: ENDPOINT, .. }]
        ));
    }
}

#[test]
fn a_stray_store_reaches_none_of_linuxs_memory() {
    for (board, address) in [
        ("am572x", 0x8000_8000),
        ("k2h", 0x8000_8000),
        ("k2h", 0xc800_0000),
        ("k2g", 0x9d00_0000),
        ("k2h", 0x0c5f_0000),
    ] {
        let mut rig = Rig::boot(Board::open(board).unwrap()).started();
        rig.launch("crash", 1, &[address]);
        assert!(matches!(rig.next().0, Notice::Message { .. }));
        let fault = rig.window.get(rig.channel().outcome(Position(0))).fault;
        assert_eq!((fault.cause, fault.address.0), (Cause::ACCESS, address));
    }
}
