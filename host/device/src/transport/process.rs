//! The child process in which simulated cores live.
//!
//! It is `sidecore serve DEVICE PARENT BOARD`, with shared memory as its standard input and a doorbell as
//! its standard output. What it says on standard error explains its end.

use std::io::{self, BufRead, BufReader};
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

use crate::watch::{TICK, Watch};
use crate::{Description, Error, Kind, Memory, host, host_bell, installation, system};

/// The subcommand of `sidecore` that hosts cores.
pub const SERVE: &str = "serve";
/// Starts a line of its standard error that is only for the log.
pub const DEBUG_PREFIX: &str = "debug: ";
const LONGEST_EXPLANATION: usize = 2000;

pub struct Process {
    child: Arc<Mutex<Child>>,
    end: Arc<OnceLock<String>>,
    keeper: Option<JoinHandle<()>>,
    parent: u32,
}

impl Process {
    pub fn spawn(
        device: &Description,
        memory: &Arc<Memory>,
        doorbell: OwnedFd,
    ) -> Result<Self, Error> {
        let failed = system::<io::Error>("start the device's process");
        let parent = std::process::id();
        let mut command = Command::new(installation::command()?);
        command
            .args([SERVE, device.kind.name(), &parent.to_string()])
            .arg(serde_json::to_string(&device.board).expect("a board is plain data"))
            .args(&device.profile)
            .stdin(memory.file().try_clone().map_err(&failed)?)
            .stdout(doorbell)
            .stderr(Stdio::piped())
            // A Ctrl-C that the application handles must not take its device away.
            .process_group(0);

        let (bell, end) = (host_bell()?, Arc::new(OnceLock::new()));
        let (started, start) = mpsc::channel();
        let overrun = Arc::new(OnceLock::new());
        let (ended, overran) = (end.clone(), overrun.clone());
        let runs_natively = device.kind == Kind::Cpu;
        // The child dies with the thread that started it, so that has to be one of ours.
        let keeper = host::spawn("sidecore-keeper", move || {
            if runs_natively {
                sidecore_wake::ask_to_run_promptly();
            }
            let child = command.spawn().map(|child| Arc::new(Mutex::new(child)));
            drop(command);
            let kept = child.as_ref().ok().cloned();
            let _ = started.send(child);
            if let Some(child) = kept {
                let said = await_end(&child);
                ended.get_or_init(|| overran.get().cloned().unwrap_or(said));
                bell.ring();
            }
        })?;
        let child = start.recv().expect("the keeper reports before it ends");
        let process = Self {
            child: child.map_err(&failed)?,
            end,
            keeper: Some(keeper),
            parent,
        };
        process.enforce_timeout(device, memory, overrun)?;
        Ok(process)
    }

    fn enforce_timeout(
        &self,
        device: &Description,
        memory: &Arc<Memory>,
        overrun: Arc<OnceLock<String>>,
    ) -> Result<(), Error> {
        let limit = device.timeout;
        if limit.is_none() {
            return Ok(());
        }
        let (child, end, memory) = (self.child.clone(), self.end.clone(), memory.clone());
        let mut watch = Watch::new(device.mailbox());
        let patrol = move || {
            while end.get().is_none() {
                if let Some(reason) = watch.overrun(memory.window(), limit) {
                    overrun.get_or_init(|| reason);
                    let _ = child.lock().kill();
                }
                thread::sleep(TICK);
            }
        };
        host::spawn("sidecore-warden", patrol).map(drop)
    }

    /// How the process ended, if it has.
    #[inline]
    pub fn end(&self) -> Option<&str> {
        self.end.get().map(String::as_str)
    }
}

fn await_end(child: &Mutex<Child>) -> String {
    let stderr = BufReader::new(child.lock().stderr.take().expect("it was piped"));
    let mut said = String::new();
    for line in stderr.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.strip_prefix(DEBUG_PREFIX) {
            Some(note) => log::debug!("{note}"),
            // QEMU always warns that the machine's network controller is not plugged in.
            None if line.contains(": warning: ") || said.len() > LONGEST_EXPLANATION => {}
            None => said.extend([": ", line.trim_start_matches("error: ")]),
        }
    }
    // There is no status if the application reaps children itself.
    let status = child.lock().wait().map(|status| match status.success() {
        true => " after a fault".into(),
        false => format!(" ({status})"),
    });
    format!("its process ended{}{said}", status.unwrap_or_default())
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
