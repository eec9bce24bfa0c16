//! The `c66x` device: the board's firmware on the simulator, with this process in Linux's place.
//!
//! Each byte from the application is the number of a core to ring, and each byte back is a ring.

use std::io::{self, Read, Write, stdin, stdout};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Result, bail};
use memmap2::MmapRaw;
use sidecore_abi::mailbox::Setup;
use sidecore_abi::remoteproc::Call;
use sidecore_board::Board;
use sidecore_c66x_sim::CoreId;
use sidecore_c66x_sim::linux::{Linux, Notice};
use sidecore_device::{DEBUG_PREFIX, installation};
use zerocopy::{FromBytes, IntoBytes};

use super::time_limits::TimeLimits;

/// The application's address, the first that Linux would give out.
const ENDPOINT: u32 = 1024;
/// Steps of the cores between looks at the doorbell, each of which is a system call.
const STEPS: u32 = 4;

pub fn serve(board: &Board, profile: Option<&Path>) -> Result<()> {
    let memory = MmapRaw::map_raw(&stdin())?;
    let mut linux = Linux::boot(board, &installation::c66x_firmware(board)?, memory.into())?;
    if let Some((path, shared)) = profile.zip(board.linux.as_ref()) {
        crate::profile::record(&mut linux.cluster, shared.cmem, path)?;
    }
    let mut doorbell = UnixStream::from(stdout().as_fd().try_clone_to_owned()?);
    let mut counters = Counters::new(&linux, board)?;
    let mut time_limits = TimeLimits::new(board);
    for core in linux.cluster.ids() {
        call(&mut linux, core, true);
    }
    let (mut notices, mut rings) = (Vec::new(), [0; 64]);
    let mut was_awake = false;
    loop {
        let is_awake =
            (0..STEPS).all(|_| linux.run(time_limits.step(), &mut notices) || !notices.is_empty());
        time_limits.enforce(&mut linux.cluster);
        if !is_awake || !notices.is_empty() {
            counters.report(&linux);
        }
        for (_, notice) in notices.drain(..) {
            match notice {
                Notice::Crashed(account) => bail!(account),
                // A full socket has rings enough.
                Notice::Message { .. } => drop(doorbell.write(&[0])),
                Notice::Word(_) => {}
            }
        }
        if is_awake != was_awake {
            doorbell.set_nonblocking(is_awake)?;
            was_awake = is_awake;
        }
        match doorbell.read(&mut rings) {
            Ok(0) => return Ok(()),
            Ok(count) => rings[..count]
                .iter()
                .for_each(|&core| call(&mut linux, CoreId(core), false)),
            Err(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                ) => {}
            Err(cause) => return Err(cause.into()),
        }
    }
}

/// A core that has every buffer has been rung enough.
fn call(linux: &mut Linux, core: CoreId, start: bool) {
    let (client, start) = (0, start.into());
    linux.send(core, ENDPOINT, Call { client, start }.as_bytes());
}

/// Tells the application's log what the cycle counts leave out.
struct Counters {
    is_wanted: bool,
    last: String,
}

impl Counters {
    fn new(linux: &Linux, board: &Board) -> Result<Self> {
        let mut setup = [0; size_of::<Setup>()];
        let start = board.linux.as_ref().map_or(0, |it| it.cmem.base);
        (linux.cluster.soc()).read_memory(sidecore_c66x_isa::Address(start), &mut setup)?;
        let level = Setup::read_from_bytes(&setup).map_or(0, |it| it.log_level);
        Ok(Self {
            is_wanted: level >= log::Level::Debug as u32,
            last: String::new(),
        })
    }

    fn report(&mut self, linux: &Linux) {
        if !self.is_wanted {
            return;
        }
        let totals = linux.cluster.memory_counters();
        let line = format!(
            "{DEBUG_PREFIX}l1d_misses={} l2_misses={}\n",
            totals.l1d_misses, totals.l2_misses
        );
        if line != self.last {
            let _ = io::stderr().write_all(line.as_bytes());
            self.last = line;
        }
    }
}
