//! The child process in which simulated cores live.
//!
//! It is `sidecore serve DEVICE PARENT`, with shared memory as its standard input and a doorbell as
//! its standard output. What it says on standard error explains its end.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use nix::sys::prctl::set_pdeathsig;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use nix::unistd::getppid;
use parking_lot::Mutex;

use crate::{Error, Kind, Memory, host_bell, installation, system};

/// The subcommand of `sidecore` that hosts cores.
pub const SERVE: &str = "serve";
const LONGEST_EXPLANATION: u64 = 2000;

pub struct Process {
    child: Arc<Mutex<Child>>,
    end: Arc<OnceLock<String>>,
    keeper: Option<JoinHandle<()>>,
    parent: u32,
}

impl Process {
    pub fn spawn(kind: Kind, memory: &Memory, doorbell: OwnedFd) -> Result<Self, Error> {
        let failed = system::<io::Error>("start the device's process");
        let parent = std::process::id();
        let mut command = Command::new(installation::command()?);
        command
            .args([SERVE, kind.name(), &parent.to_string()])
            .stdin(memory.file().try_clone().map_err(&failed)?)
            .stdout(doorbell)
            .stderr(Stdio::piped())
            // A Ctrl-C that the application handles must not take its device away.
            .process_group(0);

        let (bell, end) = (host_bell()?, Arc::new(OnceLock::new()));
        let (started, start) = mpsc::channel();
        let ended = end.clone();
        // The child dies with the thread that started it, so that has to be one of ours.
        let keeper = thread::Builder::new()
            .name("sidecore-keeper".into())
            .spawn(move || {
                let child = command.spawn().map(|child| Arc::new(Mutex::new(child)));
                drop(command);
                let kept = child.as_ref().ok().cloned();
                let _ = started.send(child);
                if let Some(child) = kept {
                    ended.get_or_init(|| await_end(&child));
                    bell.ring();
                }
            });
        let keeper = keeper.map_err(&failed)?;
        let child = start.recv().expect("the keeper reports before it ends");
        Ok(Self {
            child: child.map_err(&failed)?,
            end,
            keeper: Some(keeper),
            parent,
        })
    }

    /// How the process ended, if it has.
    #[inline]
    pub fn end(&self) -> Option<&str> {
        self.end.get().map(String::as_str)
    }
}

fn await_end(child: &Mutex<Child>) -> String {
    let mut stderr = child.lock().stderr.take().expect("it was piped");
    let mut said = Vec::new();
    let _ = (&mut stderr)
        .take(LONGEST_EXPLANATION)
        .read_to_end(&mut said);
    let _ = io::copy(&mut stderr, &mut io::sink());
    // There is no status if the application reaps children itself.
    let status = child.lock().wait().map(|status| match status.success() {
        true => " after a fault".into(),
        false => format!(" ({status})"),
    });
    let mut end = format!("its process ended{}", status.unwrap_or_default());
    // QEMU always warns that the machine's network controller is not plugged in.
    for line in String::from_utf8_lossy(&said)
        .lines()
        .filter(|it| !it.contains(": warning: "))
    {
        end.extend([": ", line]);
    }
    end
}

impl Drop for Process {
    fn drop(&mut self) {
        // A forked copy of the application has no keeper, and the device is not its to stop.
        if std::process::id() != self.parent {
            return std::mem::forget(self.keeper.take());
        }
        if self.end().is_none() {
            let _ = self.child.lock().kill();
        }
        if let Some(keeper) = self.keeper.take() {
            let _ = keeper.join();
        }
    }
}

/// For the child: makes it die with the application, and leave no core file if a kernel faults.
pub fn bind_to_application(parent: u32) -> io::Result<()> {
    set_pdeathsig(Signal::SIGKILL)?;
    if getppid().as_raw() as u32 != parent {
        return Err(io::Error::other("the application has already ended"));
    }
    // A limit of 1 also turns off dumps that are piped to a crash reporter.
    Ok(setrlimit(Resource::RLIMIT_CORE, 1, 1)
        .or_else(|_| setrlimit(Resource::RLIMIT_CORE, 0, 0))?)
}
