//! The `c66x` and `qemu` devices, whose doorbell is a socket. QEMU makes it the machine's UART.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::Arc;

use nix::sys::socket::{MsgFlags, send};
use sidecore_abi::CoreId;
use sidecore_board::Machine;

use super::Transport;
use super::process::Process;
use crate::{Description, Error, Kind, Memory, host, host_bell, installation, system};

pub struct Socket {
    process: Process,
    doorbell: UnixStream,
    kind: Kind,
}

impl Socket {
    pub fn start(device: &Description, memory: &Arc<Memory>) -> Result<Self, Error> {
        let failed = system::<io::Error>("connect to the doorbell");
        let (doorbell, theirs) = UnixStream::pair().map_err(&failed)?;
        let process = Process::spawn(device, memory, theirs.into())?;

        let (mut incoming, bell) = (doorbell.try_clone().map_err(&failed)?, host_bell()?);
        let relay = move || {
            loop {
                match incoming.read(&mut [0; 256]) {
                    Ok(1..) => bell.ring(),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        };
        host::spawn("sidecore-relay", relay)?;
        Ok(Self {
            process,
            doorbell,
            kind: device.kind,
        })
    }
}

impl Transport for Socket {
    fn ring(&self, core: CoreId) {
        // A full socket has rings enough, and a closed one is reported by `stopped`.
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
        let _ = send(self.doorbell.as_raw_fd(), &[core.0 as u8], flags);
    }

    fn stopped(&self) -> Option<&str> {
        self.process.end()
    }

    /// QEMU 7.2 drops `dmb` on a machine with one processor.
    fn naps_are_visible(&self) -> bool {
        self.kind != Kind::Qemu
    }

    /// The emulator is slow to answer, and needs the CPUs more.
    fn worth_spinning(&self, _: CoreId) -> bool {
        false
    }
}

/// For the child: the emulator that it is to become.
pub fn emulator() -> Result<Command, Error> {
    let ddr = Machine::mps3_an547().memory["ddr"].size;
    let memory = format!("memory-backend-file,id=ddr,size={ddr},share=on,mem-path=/proc/self/fd/0");
    let mut command = Command::new("qemu-system-arm");
    command
        .args([
            "-machine",
            "mps3-an547,memory-backend=ddr",
            "-object",
            &memory,
        ])
        .args([
            "-chardev",
            "socket,id=doorbell,fd=1",
            "-serial",
            "chardev:doorbell",
        ])
        .args([
            "-nodefaults",
            "-no-user-config",
            "-no-reboot",
            "-display",
            "none",
        ])
        .arg("-kernel")
        .arg(installation::firmware("cortex-m.elf")?);
    Ok(command)
}
