//! The Rust API, on devices whose number of cores does not depend on this machine. The rest of the
//! runtime is tested through the C API, in the workspace's `tests` crate.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Barrier, mpsc};
use std::thread;

use sidecore_board::Board;
use sidecore_device::Kind;
use sidecore_runtime::*;

const SOURCE: &str = "
kernel void add(global uint *x, uint n) { x[get_global_id(0)] += n; }
kernel void stray(global uint *x) { x[4] = 1; }
";

struct Bench {
    context: Context,
    queue: Queue,
    program: Program,
    buffer: Buffer,
}

const ITEMS: usize = 1 << 14;

impl Bench {
    fn each() -> impl Iterator<Item = Self> {
        [
            (Kind::Cpu, 1),
            (Kind::Cpu, 5),
            (Kind::Qemu, 1),
            (Kind::C66x, 2),
        ]
        .into_iter()
        .filter(|(kind, _)| cfg!(target_arch = "x86_64") || *kind != Kind::Cpu)
        .map(|(kind, cores)| {
            let device = Device::new(Description::new(kind, Board::default(), cores).unwrap());
            let context = Context::new([device.clone()]).unwrap();
            let program = Program::from_source(&context, SOURCE);
            program.build("").unwrap();
            Self {
                queue: Queue::new(&context, &device, QueueOptions::default()).unwrap(),
                buffer: Buffer::from_slice(&context, &[0_u32; ITEMS]).unwrap(),
                program,
                context,
            }
        })
    }

    fn add(&self, queue: &Queue, buffer: &Buffer, n: u32, after: &[Event]) -> Event {
        let mut add = Kernel::new(&self.program, "add").unwrap();
        add.set_buffer(0, Some(buffer)).unwrap();
        add.set_value(1, &n).unwrap();
        queue
            .launch(&add, &Range::new(&[buffer.size() / 4]), after)
            .unwrap()
    }

    fn stray(&self) -> Event {
        let mut stray = Kernel::new(&self.program, "stray").unwrap();
        stray.set_buffer(0, None).unwrap();
        self.queue.launch(&stray, &Range::new(&[1]), &[]).unwrap()
    }

    /// The one value that the buffer holds throughout.
    fn value(&self) -> Result<u32> {
        let mut values = vec![0_u32; ITEMS];
        self.queue.read(&self.buffer, 0, &mut values, &[])?;
        assert!(values.iter().all(|&it| it == values[0]));
        Ok(values[0])
    }
}

#[test]
fn a_read_behind_a_fault_fails_once_and_the_device_then_restarts() {
    for bench in Bench::each() {
        let (told, faults) = mpsc::channel();
        bench
            .context
            .on_fault(move |error| told.send(error.to_string()).unwrap());
        bench.add(&bench.queue, &bench.buffer, 7, &[]);
        bench.stray();
        // By now the runtime knows of the fault, but no call has returned it.
        assert!(faults.recv().unwrap().contains("kernel `stray`"));
        bench.add(&bench.queue, &bench.buffer, 100, &[]);
        let error = bench.value().unwrap_err();
        assert!(error.to_string().contains("kernel `stray`"), "{error}");

        bench.add(&bench.queue, &bench.buffer, 1, &[]);
        assert_eq!(bench.value().unwrap(), 8);
    }
}

#[test]
fn commands_finish_with_nobody_waiting_or_flushing() {
    for bench in Bench::each() {
        let gate = UserEvent::new();
        // More than a ring holds.
        let small = bench.buffer.sub_buffer(0, 4, Access::ReadWrite).unwrap();
        bench.queue.barrier(&[gate.event().clone()]);
        (0..1200).for_each(|_| drop(bench.add(&bench.queue, &small, 1, &[])));
        let (dropped, gone) = mpsc::channel();
        small.on_drop(move || dropped.send(()).unwrap());
        drop(small);
        gate.complete().unwrap();
        gone.recv().unwrap();
        let mut first = [0_u32];
        bench.queue.read(&bench.buffer, 0, &mut first, &[]).unwrap();
        assert_eq!(first, [1200]);
    }
}

#[test]
fn an_abandoned_user_event_fails_what_waits_for_it() {
    for bench in Bench::each() {
        let gate = UserEvent::new();
        let gated = bench.add(&bench.queue, &bench.buffer, 1, &[gate.event().clone()]);
        drop(gate);
        assert!(matches!(gated.wait(), Err(Error::Dependency(_))));
        assert_eq!(bench.value().unwrap(), 0);
    }
}

/// Each thread adds to random cells of a shared table through its own out-of-order queue, ordered
/// only by each cell's last event, and checks every read against a model.
#[test]
fn random_graphs_from_many_threads_keep_their_order() {
    for bench in Bench::each() {
        let cell = |_| {
            std::sync::Mutex::new((
                Buffer::from_slice(&bench.context, &[0_u32; 256]).unwrap(),
                0,
                Vec::new(),
            ))
        };
        let cells: Vec<_> = (0..6).map(cell).collect();
        let work = |seed| {
            let options = QueueOptions {
                out_of_order: seed % 2 == 0,
                profiling: seed % 3 == 0,
            };
            let queue = Queue::new(&bench.context, &bench.context.devices()[0], options).unwrap();
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..1500 {
                let first = random.usize(..cells.len() - 1);
                let (buffer, model, last) = &mut *cells[first].lock().unwrap();
                let event = match random.u32(..10) {
                    0 => {
                        let mut values = [0_u32; 256];
                        let read = queue.read(buffer, 0, &mut values, last).unwrap();
                        assert_eq!(values, [*model; 256]);
                        read
                    }
                    1 => {
                        *model = random.u32(..1000);
                        queue
                            .fill(buffer, &model.to_le_bytes(), 0, 1024, last)
                            .unwrap()
                    }
                    2 | 3 => {
                        let second = random.usize(first + 1..cells.len());
                        let (source, value, theirs) = &mut *cells[second].lock().unwrap();
                        let (whole, both) =
                            (Rect::linear(0, 1024).unwrap(), [&last[..], theirs].concat());
                        let copy = queue.copy((source, whole), (buffer, whole), &both).unwrap();
                        (*model, *theirs) = (*value, vec![copy.clone()]);
                        copy
                    }
                    n => {
                        *model += n;
                        bench.add(&queue, buffer, n, last)
                    }
                };
                *last = vec![event];
            }
            queue.finish().unwrap();
        };
        thread::scope(|scope| (0..4).for_each(|seed| drop(scope.spawn(move || work(seed)))));
    }
}

#[test]
fn memory_that_only_commands_hold_comes_back() {
    for bench in Bench::each() {
        let most = bench.context.devices()[0].max_buffer_size().bytes() * 2 / 3;
        for _ in 0..20 {
            let buffer = Buffer::new(&bench.context, most, Access::ReadWrite).unwrap();
            bench.queue.fill(&buffer, &[1], 0, 1 << 20, &[]).unwrap();
        }
        let _held = Buffer::new(&bench.context, most, Access::ReadWrite).unwrap();
        let refused = Buffer::new(&bench.context, most, Access::ReadWrite);
        assert!(matches!(
            refused,
            Err(Error::Device(DeviceError::OutOfMemory { .. }))
        ));
    }
}

#[test]
fn errors_name_their_cause() {
    let bench = Bench::each().next().unwrap();
    let mut add = Kernel::new(&bench.program, "add").unwrap();
    let errors = [
        (
            Kernel::new(&bench.program, "sum").err(),
            "no kernel `sum`; it has: add, stray",
        ),
        (
            add.set_value(1, &1_u64).err(),
            "`n` is a `uint`, which cannot have 8 bytes",
        ),
        (
            add.set_value(0, &1_u32).err(),
            "`x` is a `uint*`, which cannot be set to a value",
        ),
        (
            bench.queue.launch(&add, &Range::new(&[1]), &[]).err(),
            "`x` is not set",
        ),
        (
            bench
                .queue
                .write(&bench.buffer, ITEMS * 4, &[0_u8], &[])
                .err(),
            "outside a buffer of 65536",
        ),
    ];
    for (error, cause) in errors {
        let error = error.expect(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// However the runtime's threads were spinning or sleeping, each function must get one.
#[test]
fn functions_that_wait_for_each_other_all_run() -> Result<()> {
    let device = Device::new(Description::new(Kind::C66x, Board::default(), 1)?);
    let options = QueueOptions {
        out_of_order: true,
        ..Default::default()
    };
    let queue = Queue::new(&Context::new([device.clone()])?, &device, options)?;
    let (count, met) = (native_threads().min(2), Arc::new(AtomicU32::new(0)));
    let barrier = Arc::new(Barrier::new(count as usize));
    for round in 1..=2000 {
        for _ in 0..count {
            let (barrier, met) = (barrier.clone(), met.clone());
            let meet = move |_: &[_]| {
                barrier.wait();
                met.fetch_add(1, Ordering::Relaxed);
            };
            queue.call(meet, &[], &[])?;
        }
        queue.finish()?;
        assert_eq!(met.load(Ordering::Relaxed), round * count);
    }
    Ok(())
}
