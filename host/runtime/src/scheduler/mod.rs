//! Orders all of the process's commands, and keeps them moving.
//!
//! There is no dispatch thread. The thread that enqueues writes the mailbox itself, and a thread
//! that waits collects results and runs whatever they free. The [background] thread takes over only
//! when nobody waits, and runs the application's callbacks.

mod background;
mod driver;
mod graph;
pub mod native;
mod order;
mod work;

use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{self, Arc, LazyLock, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use background::Background;
use driver::Driver;
use graph::{BETWEEN_AUDITS, Call, Callback, Graph};
pub use graph::{DriverId, NodeId};
pub use order::Fence;
use order::{Dependencies, Events, Order};
use sidecore_abi::command::Nanos;
use sidecore_abi::futex::{Bell, Ticket};
use sidecore_device::{Client, host_bell, now};
use sidecore_wake::Huddle;
use slab::Slab;
pub use work::{Action, Bytes, DeviceWork, HostWork, Route, Work};

use crate::event::Failure;
use crate::{Blocking, Error, Event, Result, Status};

/// How long a waiting thread spins. It covers waking a core that has gone to sleep.
const SPIN: Nanos = Nanos::micros(100);

/// The standard lock, as a thread that waits for it neither allocates nor gives up its time slice.
static STATE: LazyLock<sync::Mutex<State>> = LazyLock::new(sync::Mutex::default);
/// How many threads are dropping garbage.
static DISPOSERS: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct State {
    graph: Graph,
    queues: Slab<Order>,
    background: Background,
    /// Threads that keep commands moving until some event is over.
    waiters: usize,
    /// Threads that sleep on the bell, the background thread among them.
    sleepers: usize,
}

#[derive(Clone, Copy)]
pub struct QueueId(usize);

/// The locked state. Unlocking wakes whoever has been left something to do.
struct Locked(Option<MutexGuard<'static, State>>);

#[inline]
fn lock() -> Locked {
    Locked(Some(STATE.lock().unwrap_or_else(PoisonError::into_inner)))
}

fn bell() -> &'static Bell {
    // Without a bell no device runs, but threads can still wait for user events.
    static LOCAL: LazyLock<Bell> = LazyLock::new(Bell::default);
    host_bell().unwrap_or_else(|_| &LOCAL)
}

impl Deref for Locked {
    type Target = State;

    #[inline]
    fn deref(&self) -> &State {
        self.0.as_ref().expect("it is held until dropped")
    }
}

impl DerefMut for Locked {
    #[inline]
    fn deref_mut(&mut self) -> &mut State {
        self.0.as_mut().expect("it is held until dropped")
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // A second panic would abort the application.
        if std::thread::panicking() {
            return;
        }
        let state = &mut **self;
        if state.sleepers > 0 {
            state.graph.set_alarms();
        } else if state.graph.has_news() {
            state.graph.poll();
        }
        let has_host_work = state.waiters > 0 && !state.graph.ready.is_empty();
        let ring = mem::take(&mut state.graph.wake_waiters) || has_host_work;
        let summons = state.background.summons(&state.graph, state.waiters);
        let garbage = mem::take(&mut state.graph.garbage);
        let disposing = !garbage.is_empty();
        if disposing {
            DISPOSERS.fetch_add(1, Ordering::AcqRel);
        }
        self.0 = None;

        if ring {
            bell().ring();
        }
        if let Some(summons) = summons {
            summons.deliver();
        }
        if disposing {
            drop(garbage);
            DISPOSERS.fetch_sub(1, Ordering::AcqRel);
        }
    }
}

impl Locked {
    #[inline]
    fn unlocked(self, meanwhile: impl FnOnce()) -> Self {
        drop(self);
        meanwhile();
        lock()
    }

    #[inline]
    fn run(self, (id, work): (NodeId, HostWork)) -> Self {
        let mut state = self.unlocked(work.run);
        state.graph.end_host_work(id);
        state
    }

    /// Sleeps on the bell, with the cores' alarms set.
    fn sleep(mut self, ticket: Ticket, huddle: &mut Option<Huddle>) -> Self {
        self.sleepers += 1;
        let sleep = || bell().sleep(ticket, Some(Duration::from_nanos(BETWEEN_AUDITS.0)));
        self = self.unlocked(|| background::sleep_in(huddle, sleep));
        self.sleepers -= 1;
        self.graph.audit();
        self
    }

    /// Runs such host work as is not worth handing over.
    #[inline]
    fn run_quick_work(mut self) -> Self {
        while let Some(work) = self.graph.take_host_work(HostWork::is_quick) {
            // Counted as a waiter, so that the background thread is not called for the rest.
            self.waiters += 1;
            self = self.run(work);
            self.waiters -= 1;
            self.graph.poll();
        }
        self
    }

    /// Brings every status up to date, and sees to it that commands go on without a waiter.
    fn carry_on(mut self) -> Self {
        self.graph.poll();
        self.background.hurry();
        self.run_quick_work()
    }

    fn wait_for(mut self, event: &Event) -> Self {
        self.waiters += 1;
        let mut spin_until = None;
        while !event.is_over() {
            let ticket = bell().ticket();
            self.graph.poll();
            if event.is_over() {
                break;
            }
            if let Some(work) = self.graph.take_host_work(|_| true) {
                self = self.run(work);
                spin_until = None;
                continue;
            }
            let time = now();
            let until = *spin_until.get_or_insert(Nanos(time.0 + SPIN.0));
            if time < until && self.graph.worth_spinning() {
                self = self.unlocked(std::hint::spin_loop);
            } else if time < until && native::worth_spinning() && !self.graph.is_busy() {
                self = self.unlocked(|| native::spin_for(event, until));
            } else {
                self.graph.await_end(event);
                self = self.sleep(ticket, &mut None);
            }
        }
        self.waiters -= 1;
        if self.graph.has_news() {
            self.graph.poll();
        }
        self.run_quick_work()
    }
}

pub fn attach(client: Client, cores: u32) -> Result<DriverId> {
    let mut state = lock();
    state.background.start()?;
    Ok(DriverId(
        state.graph.drivers.insert(Driver::new(client, cores)),
    ))
}

/// Stops a device, which no command refers to any more.
pub fn detach(driver: DriverId) {
    let driver = lock().graph.drivers.remove(driver.0);
    drop(driver);
}

pub fn open_queue() -> QueueId {
    QueueId(lock().queues.insert(Order::default()))
}

/// Its commands go on.
pub fn close_queue(queue: QueueId) {
    lock().carry_on().queues.remove(queue.0);
}

/// Adds a command to a queue. If it blocks, it is over when this returns.
#[inline]
pub fn enqueue(
    queue: QueueId,
    route: &Arc<Route>,
    fence: Fence,
    work: Work,
    after: &[Event],
    blocking: Blocking,
) -> Event {
    let mut waits_for = Dependencies::named(after);
    let mut state = lock();
    let event = state.graph.next_event(route.profiled);
    state.queues[queue.0].admit(&event, fence, &mut waits_for.events);
    state.background.note_activity();
    let for_host = matches!(work, Work::Host(_)) && !waits_for.events.is_empty();
    state
        .graph
        .add(event.clone(), work, Some(route.clone()), waits_for);
    if blocking == Blocking::Yes {
        state.wait_for(&event);
        return event;
    }
    if for_host {
        state.graph.poll();
    }
    state.run_quick_work();
    event
}

/// Waits for a queue's commands so far, and gives those whose outcome may be news.
#[inline]
pub fn finish(queue: QueueId) -> Events {
    let mut state = lock();
    let outstanding = state.queues[queue.0].outstanding();
    // The latest first: by then the others are usually over.
    outstanding.iter().rev().fold(state, Locked::wait_for);
    outstanding
}

#[inline]
pub fn wait(event: &Event) {
    if !event.is_over() {
        lock().wait_for(event);
    }
}

/// See [`Locked::carry_on`].
pub fn look_in() {
    lock().carry_on();
}

/// Waits for all that a device has been given, and for the buffers that this frees.
pub fn settle(driver: DriverId) {
    let tails = lock().graph.tails(driver);
    tails.iter().for_each(wait);
    // Bounded, as a destructor callback may take for ever, or be our caller.
    let began = Instant::now();
    while DISPOSERS.load(Ordering::Acquire) > 0 && began.elapsed() < Duration::from_millis(100) {
        std::thread::yield_now();
    }
}

pub fn call_back(event: &Event, trigger: Status, callback: Callback) {
    let mut state = lock();
    if let Err(error) = state.background.start() {
        log::error!("callbacks cannot run: {error}");
    }
    state.graph.call_back(event, trigger, callback);
}

/// Has the background thread make `call`.
pub fn call(call: Call) {
    lock().graph.calls.push_back(call);
}

pub fn user_event() -> Event {
    let mut state = lock();
    let event = state.graph.next_event(false);
    state.graph.add(
        event.clone(),
        Work::Elsewhere,
        None,
        Dependencies::default(),
    );
    event
}

pub fn end_user_event(event: &Event, failure: Option<Failure>) -> Result<()> {
    let mut state = lock();
    if event.is_over() {
        return Err(Error::Operation("the user event has already been set"));
    }
    if crate::ti::is_drop_in() {
        // TI's programs make a command's input in the callback of the event that it waits for.
        let calls = state.graph.announce(event, failure.clone());
        state = state.unlocked(|| calls.into_iter().for_each(|call| call()));
    }
    state.graph.end_user_event(event, failure);
    state.carry_on();
    Ok(())
}
