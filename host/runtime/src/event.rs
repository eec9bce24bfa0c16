use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock};

use sidecore_abi::command::Nanos;

use crate::scheduler::{self, NodeId};
use crate::{Cause, Error, Result};

/// How far a command has come. It passes through each of these in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Queued,
    Submitted,
    Running,
    Complete,
}

/// When a command reached each [`Status`], in nanoseconds of the host's monotonic clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

/// A command that has been enqueued. Dropping it does not stop the command.
#[derive(Clone)]
pub struct Event(Arc<Inner>);

struct Inner {
    /// Meaningful until the command is over.
    node: NodeId,
    status: AtomicU8,
    failure: OnceLock<Box<Failure>>,
    times: Option<[AtomicU64; 4]>,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub error: Error,
    /// Whether the application has been told, through any of the commands that this took down.
    known: Arc<AtomicBool>,
}

impl Failure {
    pub fn new(error: Error) -> Self {
        let is_known = matches!(error, Error::Cancelled(_)) || is_deliberate(&error);
        let known = Arc::new(is_known.into());
        Self { error, known }
    }

    /// Whether it takes down commands that merely follow it in a queue.
    pub fn spreads(&self) -> bool {
        !is_deliberate(&self.error)
    }

    /// The failure of a command that waited for this one.
    pub fn inherited(&self) -> Self {
        let error = match &self.error {
            Error::Dependency(_) => self.error.clone(),
            cause => Error::Dependency(Arc::new(cause.clone())),
        };
        let known = self.known.clone();
        Self { error, known }
    }

    pub fn is_known(&self) -> bool {
        self.known.load(Relaxed)
    }
}

/// Programs written for TI's runtime go on using a queue in which a kernel has ended itself.
fn is_deliberate(error: &Error) -> bool {
    matches!(error, Error::Fault { fault, .. } if matches!(fault.cause, Cause::ABORT | Cause::EXIT))
}

impl Event {
    /// The command's status now, or why it failed.
    pub fn status(&self) -> Result<Status> {
        if !self.is_over() {
            scheduler::look_in();
        }
        let status = self.reached();
        self.report().map(|()| status)
    }

    /// Waits until the command is over, and says why if it failed.
    pub fn wait(&self) -> Result<()> {
        scheduler::wait(self);
        self.report()
    }

    /// Has `callback` called once, on another thread, when the command reaches `status` or fails.
    pub fn on(&self, status: Status, callback: impl FnOnce(Result<()>) + Send + 'static) {
        scheduler::call_back(self, status, Box::new(callback));
    }

    /// Available once a command of a profiling queue is complete.
    pub fn profile(&self) -> Option<Profile> {
        let times = self.0.times.as_ref();
        let times = times.filter(|_| matches!(self.status(), Ok(Status::Complete)))?;
        let [queued, submitted, started, ended] = times.each_ref().map(|it| it.load(Relaxed));
        Some(Profile {
            queued,
            submitted,
            started,
            ended,
        })
    }

    pub(crate) fn new(node: NodeId, profiled: bool) -> Self {
        let times = || [sidecore_device::now().0; 4].map(AtomicU64::new);
        Self(Arc::new(Inner {
            node,
            status: AtomicU8::new(Status::Queued as u8),
            failure: OnceLock::new(),
            times: profiled.then(times),
        }))
    }

    #[inline]
    pub(crate) fn node(&self) -> NodeId {
        self.0.node
    }

    /// A command that has failed counts as complete.
    #[inline]
    pub(crate) fn reached(&self) -> Status {
        use Status::*;
        [Queued, Submitted, Running, Complete][usize::from(self.0.status.load(Acquire))]
    }

    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        self.0.status.load(Acquire) == Status::Complete as u8
    }

    #[inline]
    pub(crate) fn failure(&self) -> Option<&Failure> {
        self.0.failure.get().map(Box::as_ref)
    }

    /// The outcome so far, for the application.
    #[inline]
    pub(crate) fn report(&self) -> Result<()> {
        self.failure().map_or(Ok(()), |failure| {
            failure.known.store(true, Relaxed);
            Err(failure.error.clone())
        })
    }

    #[inline]
    pub(crate) fn is_profiled(&self) -> bool {
        self.0.times.is_some()
    }

    /// Notes the time of `status`, if the command is profiled.
    #[inline]
    pub(crate) fn stamp(&self, status: Status, time: impl FnOnce() -> Nanos) {
        if let Some(times) = &self.0.times {
            times[status as usize].store(time().0, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn set(&self, status: Status) {
        self.0.status.store(status as u8, Release);
    }

    pub(crate) fn set_failure(&self, failure: Failure) {
        self.0.failure.get_or_init(|| Box::new(failure));
    }
}

/// An event that the application itself ends. Dropped unset, it fails what waits for it.
pub struct UserEvent(Event);

impl UserEvent {
    /// What a dropped event is failed with.
    const ABANDONED: i32 = i32::MIN;

    /// An event that is yet to end.
    pub fn new() -> Self {
        Self(scheduler::user_event())
    }

    /// What commands can wait for.
    pub fn event(&self) -> &Event {
        &self.0
    }

    /// Lets what waits for it run.
    pub fn complete(&self) -> Result<()> {
        scheduler::end_user_event(&self.0, None)
    }

    /// Fails it, and what waits for it.
    pub fn fail(&self, code: i32) -> Result<()> {
        scheduler::end_user_event(&self.0, Some(Failure::new(Error::Cancelled(code))))
    }
}

impl Default for UserEvent {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if !self.0.is_over() {
            let _ = self.fail(Self::ABANDONED);
        }
    }
}
