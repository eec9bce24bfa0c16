//! The timeline of SIDECORE_TRACE, in the JSON format that Perfetto opens.

mod cores;
mod file;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

pub(crate) use cores::{KernelNames, Timeline};
use file::ArrayFile;
use nix::sys::prctl;
use nix::unistd::gettid;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use sidecore_abi::command::Nanos;

use crate::{host, now};

static TRACE: LazyLock<Option<Mutex<Trace>>> = LazyLock::new(Trace::from_environment);

struct Trace {
    path: PathBuf,
    /// `None` once it could not be written.
    file: Option<ArrayFile>,
    named: HashSet<Track>,
}

/// A row of the timeline. A device poses as a process, and its cores as threads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Track {
    process: u32,
    thread: u32,
}

/// What kind of thing happens.
#[derive(Clone, Copy)]
pub enum Category {
    Build,
    Transfer,
    Cache,
    Submit,
    Kernel,
    Error,
}

/// Something that this thread does until the slice is dropped.
pub struct Slice(Option<Box<Event>>);

struct Event {
    category: Category,
    name: String,
    start: Nanos,
    details: Map<String, Value>,
}

#[inline]
pub fn is_on() -> bool {
    TRACE.is_some()
}

impl Slice {
    #[inline]
    pub fn begin(category: Category, name: &str) -> Self {
        Self(is_on().then(|| Event::new(category, name, now()).into()))
    }

    #[inline]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        if let Some(event) = &mut self.0 {
            event.details.insert(key.into(), value.into());
        }
        self
    }
}

impl Drop for Slice {
    #[inline]
    fn drop(&mut self) {
        if let Some(event) = self.0.take() {
            event.end_on_this_thread();
        }
    }
}

impl Event {
    #[cold]
    fn new(category: Category, name: &str, start: Nanos) -> Self {
        Self {
            category,
            name: name.into(),
            start,
            details: Map::new(),
        }
    }

    #[cold]
    fn end_on_this_thread(self) {
        let track = Track {
            process: std::process::id(),
            thread: gettid().as_raw() as u32,
        };
        let name = || prctl::get_name().unwrap_or_default();
        self.end(now(), track, || name().to_string_lossy().into());
    }

    fn end(self, end: Nanos, track: Track, track_name: impl FnOnce() -> String) {
        let Some(mut trace) = TRACE.as_ref().map(Mutex::lock) else {
            return;
        };
        let Track { process, thread } = track;
        if trace.named.insert(track) {
            trace.write(&json!({
                "ph": "M", "name": "thread_name", "pid": process, "tid": thread,
                "args": {"name": track_name()},
            }));
        }
        let micros = |time: Nanos| time.0 as f64 / 1000.0;
        trace.write(&json!({
            "ph": "X", "cat": self.category.name(), "name": self.name,
            "pid": process, "tid": thread,
            "ts": micros(self.start), "dur": micros(end.since(self.start)),
            "args": self.details,
        }));
    }
}

impl Category {
    fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Transfer => "transfer",
            Self::Cache => "cache",
            Self::Submit => "submit",
            Self::Kernel => "kernel",
            Self::Error => "error",
        }
    }
}

impl Trace {
    fn from_environment() -> Option<Mutex<Self>> {
        let path = PathBuf::from(host::variable("SIDECORE_TRACE")?);
        let file = ArrayFile::create(&path, &process_name(std::process::id(), "host"));
        let shown = path.display();
        let file = file.inspect_err(|it| log::error!("SIDECORE_TRACE: cannot write {shown}: {it}"));
        Some(Mutex::new(Self {
            file: Some(file.ok()?),
            path,
            named: HashSet::new(),
        }))
    }

    fn write(&mut self, event: &Value) {
        if let Some(Err(cause)) = self.file.as_mut().map(|it| it.push(event)) {
            log::error!("SIDECORE_TRACE: {} ends here: {cause}", self.path.display());
            self.file = None;
        }
    }
}

fn process_name(process: u32, name: &str) -> Value {
    json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}})
}
