//! A machine as hostile as the real one: every processor has a private copy of shared memory, which
//! only its own cache maintenance keeps in step, whole lines at a time.

use std::cell::Cell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use sidecore_abi::command::{Command, Launch, LoadId, Millis, Nanos, Terms};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::kernel::{Groups, Range};
use sidecore_abi::mailbox::{Channel, ClientId, Mailbox, Setup};
use sidecore_abi::*;
use sidecore_monitor::{Arena, Monitor, Port};

pub const SHARED: Span = Span::new(Address(0xa000_0000), Size(4 << 20));
/// Beyond the mailbox of any test.
pub const FREE: Span = Span::new(Address(0xa038_0000), Size(512 << 10));
/// Only a test that has hung waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

type Kernel = Arc<dyn Fn(&Monitor<Core>, &[u8], &Groups) + Send + Sync>;

pub struct Machine {
    memory: Arc<Mutex<Vec<u8>>>,
    hardware_lock: Mutex<()>,
    doorbells: Vec<Sender<()>>,
    kernels: Mutex<HashMap<u32, Kernel>>,
    pub mailbox: Mailbox,
}

pub struct Cache {
    copy: NonNull<u8>,
    memory: Arc<Mutex<Vec<u8>>>,
}

impl Cache {
    fn window(memory: &Arc<Mutex<Vec<u8>>>) -> Window<Self> {
        let copy = NonNull::from(vec![0_u32; SHARED.size.bytes() / 4].leak()).cast();
        let memory = memory.clone();
        // SAFETY: the copy is large enough and never freed.
        unsafe { Window::new(copy, SHARED, Self { copy, memory }) }
    }

    fn lines(&self, span: Span, sync: impl FnOnce(&mut [u8], &mut [u8])) {
        let start = (span.start - SHARED.start).bytes() / LINE.bytes() * LINE.bytes();
        let end = (span.end() - SHARED.start).round_up(LINE).bytes();
        // SAFETY: within the copy, which one thread uses and which is not borrowed meanwhile.
        let copy =
            unsafe { NonNull::slice_from_raw_parts(self.copy.add(start), end - start).as_mut() };
        sync(copy, &mut self.memory.lock().unwrap()[start..end]);
    }
}

impl Caches for Cache {
    fn write_back(&self, span: Span) {
        self.lines(span, |copy, memory| memory.copy_from_slice(copy));
    }

    fn invalidate(&self, span: Span) {
        self.lines(span, |copy, memory| copy.copy_from_slice(memory));
    }
}

pub struct Core {
    id: CoreId,
    machine: Arc<Machine>,
    window: Window<Cache>,
    doorbell: Receiver<()>,
    boot: Instant,
    monitor: Cell<Option<&'static Monitor<Core>>>,
}

impl Port for Core {
    type Caches = Cache;
    type CoreData = ();

    /// Cores sleep at once, so that a lost wake-up hangs a test.
    const SPIN: Nanos = Nanos(0);
    const WORTH_SHARING: Nanos = Nanos(0);

    fn shared(&self) -> &Window<Cache> {
        &self.window
    }

    fn core(&self) -> CoreId {
        self.id
    }

    fn now(&self) -> Nanos {
        Nanos(self.boot.elapsed().as_nanos() as u64)
    }

    fn update(&self, word: Word, mut change: impl FnMut(u32) -> Option<u32>) -> Option<u32> {
        let _held = self.machine.hardware_lock.lock().unwrap();
        let old = self.window.load(word);
        self.window.store(word, change(old)?);
        Some(old)
    }

    fn ring_core(&self, core: CoreId) {
        self.machine.doorbells[core.index()].send(()).unwrap();
    }

    fn ring_host(&self, _: ClientId) {}

    fn sleep_unless(&self, has_work: impl FnOnce() -> bool) {
        self.doorbell.try_iter().for_each(drop);
        if !has_work() {
            self.doorbell.recv().unwrap();
        }
    }

    fn invalidate_code(&self, _: Span) {}

    /// A kernel faults by unwinding with a `Fault`. Nothing stops one that is out of time.
    fn call(
        &self,
        launch: &Launch,
        arguments: &[u8],
        groups: Groups,
        _: Option<Nanos>,
    ) -> Result<(), Fault> {
        let kernel = self.machine.kernels.lock().unwrap()[&launch.entry.0].clone();
        let run = || kernel(self.monitor.get().unwrap(), arguments, &groups);
        catch_unwind(AssertUnwindSafe(run)).map_err(|fault| *fault.downcast().unwrap())
    }
}

impl Machine {
    pub fn boot(cores: u32) -> Arc<Self> {
        let (doorbells, receivers): (_, Vec<_>) = (0..cores).map(|_| channel()).unzip();
        let machine = Arc::new(Self {
            memory: Arc::new(Mutex::new(vec![0; SHARED.size.bytes()])),
            hardware_lock: Mutex::default(),
            doorbells,
            kernels: Mutex::default(),
            mailbox: Mailbox::new(SHARED.start, cores),
        });
        assert!(machine.mailbox.span().end() <= FREE.start);
        let setup = Setup {
            cores,
            ..Setup::default()
        };
        Cache::window(&machine.memory).put(Mailbox::setup(SHARED.start), &setup);
        for (id, doorbell) in machine.mailbox.cores().zip(receivers) {
            let machine = machine.clone();
            thread::spawn(move || {
                let monitor: &_ = Box::leak(Box::new(Monitor::new(Core {
                    id,
                    window: Cache::window(&machine.memory),
                    machine,
                    doorbell,
                    boot: Instant::now(),
                    monitor: Cell::default(),
                })));
                monitor.port().monitor.set(Some(monitor));
                let (stack, local_memory, context) = Default::default();
                monitor.serve(Arena {
                    stack,
                    local_memory,
                    context,
                })
            });
        }
        machine
    }

    /// A launch of a kernel that is written in Rust.
    pub fn launch(
        &self,
        global_size: [u32; 3],
        local_size: [u32; 3],
        kernel: impl Fn(&Monitor<Core>, &[u8], &Groups) + Send + Sync + 'static,
    ) -> Launch {
        let mut kernels = self.kernels.lock().unwrap();
        let entry = FREE.start + Size(kernels.len() as u32);
        kernels.insert(entry.0, Arc::new(kernel));
        let (dimensions, offset) = (3, [0; 3]);
        Launch {
            entry,
            code: FREE,
            load: LoadId(0),
            needs: Default::default(),
            limit: Millis::UNLIMITED,
            lasting: Default::default(),
            range: Range {
                dimensions,
                offset,
                global_size,
                local_size,
            },
        }
    }
}

/// A process that holds a client slot.
pub struct Host {
    machine: Arc<Machine>,
    client: ClientId,
    pub window: Window<Cache>,
}

pub struct Sent(CoreId, Position, Position);

impl Host {
    /// Takes the slot, and waits until every core has let go of its earlier work.
    pub fn claim(machine: &Arc<Machine>, client: u32) -> Self {
        let host = Self {
            machine: machine.clone(),
            client: ClientId(client),
            window: Cache::window(&machine.memory),
        };
        let word = machine.mailbox.generation(host.client);
        let generation = host.window.load(word).next();
        host.window.store(word, generation);
        machine.mailbox.cores().for_each(|core| host.wake(core));
        for core in machine.mailbox.cores() {
            until(|| host.window.load(host.channel(core).acknowledged()) == generation);
        }
        host
    }

    pub fn channel(&self, core: CoreId) -> Channel {
        self.machine.mailbox.channel(self.client, core)
    }

    pub fn wake(&self, core: CoreId) {
        if self.window.load(self.machine.mailbox.nap(core)).is_asleep() {
            self.machine.doorbells[core.index()].send(()).unwrap();
        }
    }

    pub fn send(&self, lead: CoreId, cores: CoreSet, command: Command<'_>) -> Sent {
        let channel = self.channel(lead);
        let start = self.window.load(channel.submitted());
        let end = start + command.size();
        until(|| end - self.window.load(channel.completed()) <= channel.commands().0.size);
        let terms = Terms {
            traced: false,
            cores,
            timed: false,
        };
        command.write(terms, &self.window, channel.commands(), start);
        self.window.store(channel.submitted(), end);
        self.wake(lead);
        Sent(lead, start, end)
    }

    /// How a command went that is the last for its core, or fails. If it does, those behind it are
    /// taken back.
    pub fn wait(&self, Sent(lead, start, end): Sent) -> Result<(), Fault> {
        let (window, channel) = (&self.window, self.channel(lead));
        until(|| window.load(channel.completed()) == end);
        let failures = window.load(channel.failures());
        if failures == window.load(channel.failures_heard()) {
            return Ok(());
        }
        window.store(channel.submitted(), window.load(channel.failed()));
        window.store(channel.failures_heard(), failures);
        Err(window.get(channel.outcome(start)).fault)
    }

    pub fn run(&self, cores: CoreSet, command: Command<'_>) -> Result<(), Cause> {
        let sent = self.send(cores.iter().next().unwrap(), cores, command);
        self.wait(sent).map_err(|fault| fault.cause)
    }
}

pub fn until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "the firmware hangs");
        thread::sleep(Duration::from_micros(50));
    }
}
