//! The monitor on several cores with no coherent caches and no atomic instructions.

mod rig;

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rig::{FREE, Host, Machine, SHARED, until};
use sidecore_abi::command::{Command, Launch, Millis, Transfer};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::output::Header;
use sidecore_abi::{Address, CoreId, CoreSet, Size, Span};

const LEAD: CoreId = CoreId(0);
const ONE: [u32; 3] = [1; 3];

#[test]
fn every_group_runs_once_with_its_own_size() {
    let machine = Machine::boot(3);
    let host = Host::claim(&machine, 0);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let launch = machine.launch([103, 7, 5], [4, 2, 5], move |_, _, groups| {
        let [x, y, z] = groups.first;
        let run = (x..x + groups.count).map(|x| ([z, y, x], groups.local_size));
        record.lock().unwrap().extend(run);
    });
    let size = |x, y| [if x == 25 { 3 } else { 4 }, if y == 3 { 1 } else { 2 }, 5];
    let row = |y| (0..26).map(move |x| ([0, y, x], size(x, y)));
    let expected: Vec<_> = (0..4).flat_map(row).collect();
    for _ in 0..50 {
        assert_eq!(
            host.run(CoreSet::first(3), Command::Launch(launch, &[])),
            Ok(())
        );
        let mut seen = std::mem::take(&mut *seen.lock().unwrap());
        seen.sort();
        assert_eq!(seen, expected);
    }
}

#[test]
fn only_the_named_cores_help() {
    let machine = Machine::boot(3);
    let host = Host::claim(&machine, 0);
    let cores = Arc::new(Mutex::new(BTreeSet::new()));
    let record = cores.clone();
    let launch = machine.launch([64, 1, 1], ONE, move |_, _, groups| {
        record.lock().unwrap().insert(groups.core);
        until(|| record.lock().unwrap().len() > 1);
    });
    host.run(
        [CoreId(1), CoreId(2)].into_iter().collect(),
        Command::Launch(launch, &[]),
    )
    .unwrap();
    assert_eq!(*cores.lock().unwrap(), BTreeSet::from([1, 2]));
}

#[test]
fn a_stream_stays_in_order_as_the_ring_wraps() {
    const GROUPS: u32 = 4;
    let machine = Machine::boot(2);
    let host = Host::claim(&machine, 5);
    let (done, disorder) = (
        Arc::new(AtomicU32::new(0)),
        Arc::new(AtomicBool::new(false)),
    );
    let (count, flag) = (done.clone(), disorder.clone());
    let launch = machine.launch([GROUPS, 1, 1], ONE, move |_, arguments, groups| {
        let turn = count.fetch_add(groups.count, SeqCst) / GROUPS;
        flag.fetch_or(arguments != vec![turn as u8; turn as usize % 700], SeqCst);
    });
    for turn in 0..1500 {
        let arguments = vec![turn as u8; turn % 700];
        host.send(LEAD, CoreSet::first(2), Command::Launch(launch, &arguments));
    }
    host.run(CoreSet::first(2), Command::Marker).unwrap();
    assert_eq!(
        (done.load(SeqCst), disorder.load(SeqCst)),
        (1500 * GROUPS, false)
    );
}

#[test]
fn fills_and_copies_reach_the_host() {
    let machine = Machine::boot(2);
    let host = Host::claim(&machine, 0);
    let (from, rest) = FREE.split(Size(200 << 10));
    host.send(LEAD, CoreSet::first(2), Command::Fill(from, &[1, 2, 3, 4]));
    host.run(
        CoreSet::first(2),
        Command::Copy(Transfer {
            from,
            to: rest.start,
        }),
    )
    .unwrap();
    let mut bytes = vec![9; from.size.bytes() + 1];
    host.window.read(rest.start, &mut bytes);
    assert_eq!(bytes.pop(), Some(0));
    assert!(bytes.chunks(4).all(|it| it == [1, 2, 3, 4]));
}

#[test]
fn malformed_commands_are_refused_and_the_ring_goes_on() {
    let machine = Machine::boot(1);
    let host = Host::claim(&machine, 0);
    let launch = |global, local| machine.launch(global, local, |_, _, _| unreachable!());
    let outside = Span::new(SHARED.end(), Size(4));
    for command in [
        Command::Launch(launch(ONE, [1, 0, 1]), &[]),
        Command::Launch(launch([1 << 16, 1 << 16, 1], ONE), &[]),
        Command::Launch(
            Launch {
                entry: Address(4),
                ..launch(ONE, ONE)
            },
            &[0; 300],
        ),
        Command::Fill(outside, &[1]),
        Command::Fill(FREE, &[1, 2, 3]),
        Command::Copy(Transfer {
            from: FREE,
            to: outside.start,
        }),
    ] {
        assert_eq!(
            host.run(CoreSet::first(1), command),
            Err(Cause::REFUSED),
            "{command:?}"
        );
    }
    assert_eq!(host.run(CoreSet::first(1), Command::Marker), Ok(()));
}

#[test]
fn a_helpers_fault_ends_the_launch_and_holds_the_ring() {
    const FAULT: Fault = Fault::access(Address(16)).at(Address(32), Address(48));
    let machine = Machine::boot(2);
    let (host, both) = (Host::claim(&machine, 0), CoreSet::first(2));
    let launch = machine.launch([u32::MAX, 1, 1], ONE, |_, _, groups| {
        if groups.core != LEAD.0 {
            resume_unwind(Box::new(FAULT));
        }
        thread::sleep(Duration::from_millis(1) * groups.count);
    });
    let sent = host.send(LEAD, both, Command::Launch(launch, &[]));
    host.send(LEAD, both, Command::Fill(FREE, &[0xff]));
    assert_eq!(host.wait(sent), Err(FAULT));

    let (untouched, rest) = FREE.split(Size(128));
    assert_eq!(host.run(both, Command::Fill(rest, &[1])), Ok(()));
    let mut first = [9];
    host.window.read(untouched.start, &mut first);
    assert_eq!(first, [0], "the command behind the fault ran");
}

#[test]
fn a_time_limit_runs_across_groups_and_turns() {
    let machine = Machine::boot(2);
    let host = Host::claim(&machine, 0);
    let mut launch = machine.launch([u32::MAX, 1, 1], ONE, |_, _, groups| {
        thread::sleep(Duration::from_millis(1) * groups.count);
    });
    launch.limit = Millis(200);
    assert_eq!(
        host.run(CoreSet::first(2), Command::Launch(launch, &[])),
        Err(Cause::TIME_LIMIT)
    );
}

/// Starts a launch that would take days, and gives the number of cores that are inside it.
fn start_endless(machine: &Machine, host: &Host) -> Arc<AtomicU32> {
    let inside = Arc::new(AtomicU32::new(0));
    let count = inside.clone();
    let launch = machine.launch([u32::MAX, 1, 1], ONE, move |_, _, groups| {
        count.fetch_add(1, SeqCst);
        thread::sleep(Duration::from_millis(1) * groups.count);
        count.fetch_sub(1, SeqCst);
    });
    host.send(LEAD, CoreSet::first(2), Command::Launch(launch, &[]));
    until(|| inside.load(SeqCst) == 2);
    inside
}

#[test]
fn clients_take_turns() {
    let machine = Machine::boot(2);
    let (greedy, other) = (Host::claim(&machine, 0), Host::claim(&machine, 1));
    start_endless(&machine, &greedy);
    for core in [CoreId(0), CoreId(1)] {
        assert_eq!(
            other.run([core].into_iter().collect(), Command::Marker),
            Ok(())
        );
    }
    Host::claim(&machine, 0);
}

#[test]
fn a_new_holder_of_a_slot_cancels_the_old_ones_work() {
    let machine = Machine::boot(2);
    let dead = Host::claim(&machine, 0);
    let inside = start_endless(&machine, &dead);
    dead.send(LEAD, CoreSet::first(2), Command::Fill(FREE, &[0xff]));

    let heir = Host::claim(&machine, 0);
    assert_eq!(
        inside.load(SeqCst),
        0,
        "a core still ran after all had answered"
    );
    assert_eq!(heir.run(CoreSet::first(2), Command::Marker), Ok(()));
    let mut first = [9];
    heir.window.read(FREE.start, &mut first);
    assert_eq!(first, [0], "a command of the dead client ran");
}

#[test]
fn printing_waits_for_room_and_loses_nothing() {
    const MESSAGES: u32 = 5000;
    let machine = Machine::boot(1);
    let host = Host::claim(&machine, 0);
    let launch = machine.launch(ONE, ONE, |monitor, _, groups| {
        for number in 0..MESSAGES {
            monitor.print(ClientId(groups.client), &|out| out(&number.to_le_bytes()));
        }
    });
    let sent = host.send(LEAD, CoreSet::first(1), Command::Launch(launch, &[]));
    let (channel, window) = (host.channel(LEAD), &host.window);
    for number in 0..MESSAGES {
        let at = window.load(channel.output_read());
        until(|| window.load(channel.output_written()) != at);
        let (at, mut message) = (at + Size::of::<Header>(), [0; 4]);
        channel.output().read(window, at, &mut message);
        assert_eq!(u32::from_le_bytes(message), number);
        window.store(channel.output_read(), at + Size(4));
        host.wake(LEAD);
    }
    assert_eq!(host.wait(sent), Ok(()));
}
