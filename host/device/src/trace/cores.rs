//! The rows of a device's cores, from the [`Stint`]s that they report.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sidecore_abi::command::{Command, Nanos};
use sidecore_abi::output::{Occupation, Stint};
use sidecore_abi::{Address, CoreId, CoreSet, Position};
use sidecore_image::Kernel;
use zerocopy::FromBytes;

use super::{Category, Event, Slice, TRACE, Track, is_on, process_name};
use crate::clock::Offset;
use crate::{Description, Kind, Memory, now};

/// Above any process id of Linux.
const FIRST_PROCESS: u32 = 1 << 23;
/// More commands than a ring holds.
const REMEMBERED: usize = 1024;
/// Turns at one command that follow each other as closely as this are shown as one.
const SEAM: Nanos = Nanos::micros(20);

/// By load and entry point.
static KERNELS: Mutex<BTreeMap<(u32, Address), String>> = Mutex::new(BTreeMap::new());
/// Each device that has rows, with the memory of whichever start of it has them now.
static DEVICES: Mutex<Vec<(String, Weak<Memory>)>> = Mutex::new(Vec::new());

/// Lets timelines name a loaded program's kernels, until it is dropped.
pub struct KernelNames(u32);

impl KernelNames {
    pub fn publish(load: u32, kernels: &[Kernel], entries: &[Address]) -> Option<Self> {
        let names = kernels.iter().zip(entries);
        let names = names.map(|(kernel, &entry)| ((load, entry), kernel.name.clone()));
        is_on().then(|| {
            KERNELS.lock().extend(names);
            Self(load)
        })
    }
}

impl Drop for KernelNames {
    fn drop(&mut self) {
        KERNELS.lock().retain(|key, _| key.0 != self.0);
    }
}

pub struct Timeline {
    process: u32,
    kind: Kind,
    /// Simulated cores share the first.
    clocks: Vec<Offset>,
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    /// The latest commands of this core's ring.
    submitted: VecDeque<Submitted>,
    /// Received and not yet written.
    stints: Vec<Stint>,
    end: Nanos,
}

struct Submitted {
    position: Position,
    time: Nanos,
    category: Category,
    name: String,
}

impl Timeline {
    /// `None` unless a trace is being written.
    pub fn new(device: &Description, memory: &Arc<Memory>) -> Option<Box<Self>> {
        let (trace, name) = (TRACE.as_ref()?, device.name());
        let process = FIRST_PROCESS + number_for(&name, memory) * (CoreSet::CAPACITY + 1);
        trace.lock().write(&process_name(process, &name));
        Some(Box::new(Self {
            process,
            kind: device.kind,
            clocks: (0..device.cores).map(|_| Offset::default()).collect(),
            rows: (0..device.cores).map(|_| Row::default()).collect(),
        }))
    }

    /// Notes a command that went into the ring of `core` after `time`.
    pub fn submitted(&mut self, core: CoreId, position: Position, time: Nanos, command: &Command) {
        let (category, name) = match command {
            Command::Marker => return,
            Command::Launch(launch, _) => {
                let name = KERNELS.lock().get(&(launch.load.0, launch.entry)).cloned();
                (Category::Kernel, name.unwrap_or_default())
            }
            Command::Copy(_) => (Category::Transfer, "copy".into()),
            Command::Fill(..) => (Category::Transfer, "fill".into()),
        };
        let event = Event::new(Category::Submit, &format!("submit {name}"), time);
        drop(Slice(Some(event.into())).with("core", core.0));
        let submitted = &mut self.rows[core.index()].submitted;
        submitted.truncate(REMEMBERED);
        submitted.push_front(Submitted {
            position,
            time,
            category,
            name,
        });
    }

    pub fn receive(&mut self, core: CoreId, record: &[u8]) {
        let has_caches = matches!(self.kind, Kind::C66x | Kind::Board);
        let is_shown = |it: &Stint| has_caches || it.occupation == Occupation::PIECES;
        let Some(stint) = Stint::read_from_bytes(record).ok().filter(is_shown) else {
            return;
        };
        let stints = &mut self.rows[core.index()].stints;
        let what = |it: &Stint| (it.occupation, it.lead, it.command);
        match stints.last_mut() {
            Some(last) if what(last) == what(&stint) && stint.began.since(last.ended) < SEAM => {
                last.pieces = last.pieces.saturating_add(stint.pieces);
                last.ended = stint.ended;
            }
            _ => stints.push(stint),
        }
    }

    /// Writes what has been received from `core`.
    pub fn flush(&mut self, core: CoreId) {
        let seen = now();
        for stint in std::mem::take(&mut self.rows[core.index()].stints) {
            let ring = self.rows.get(stint.lead as usize).map(|it| &it.submitted);
            let mut ring = ring.into_iter().flatten();
            let Some(command) = ring.find(|it| it.position == stint.command) else {
                continue;
            };
            let clock = if self.kind == Kind::Board {
                core.index()
            } else {
                0
            };
            let run = [stint.began, stint.ended];
            let [start, end] = self.clocks[clock].fit(run, command.time, seen);
            let start = start.max(self.rows[core.index()].end);
            let event = command.event(&stint, start);
            self.rows[core.index()].end = end.max(start);
            let (process, thread) = (self.process, self.process + 1 + core.0);
            event.end(end, Track { process, thread }, || {
                format!("core {}", core.0)
            });
        }
    }
}

impl Submitted {
    fn event(&self, stint: &Stint, start: Nanos) -> Event {
        if stint.occupation == Occupation::CACHES {
            return Event::new(Category::Cache, "invalidate", start);
        }
        let mut event = Event::new(self.category, &self.name, start);
        if let Category::Kernel = self.category {
            event.details.insert("groups".into(), stint.pieces.into());
        }
        event
    }
}

/// A device that starts again gets its old rows.
fn number_for(name: &str, memory: &Arc<Memory>) -> u32 {
    let (mut devices, ours) = (DEVICES.lock(), Arc::downgrade(memory));
    let is_free = |it: &(String, Weak<Memory>)| it.0 == name && it.1.strong_count() == 0;
    let known = devices.iter().position(|it| it.1.ptr_eq(&ours));
    let number = known.or_else(|| devices.iter().position(is_free));
    let number = number.unwrap_or_else(|| {
        devices.push((name.into(), Weak::new()));
        devices.len() - 1
    });
    devices[number].1 = ours;
    number as u32
}
