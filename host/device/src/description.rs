//! Which devices there are, from the environment.

use std::num::NonZero;
use std::str::FromStr;
use std::sync::Arc;
use std::{env, thread};

use sidecore_abi::command::Nanos;
use sidecore_abi::futex::Party;
use sidecore_abi::mailbox::Mailbox;
use sidecore_abi::{Address, CoreSet, Size, Span};
use sidecore_board::{Board, Machine, Region};
use sidecore_image::Target;

use crate::Error;

const MAX_DEVICES: usize = 64;
/// Left unused after the mailbox, so that a kernel that strays below a buffer seldom reaches it.
const GAP: Size = Size(1 << 20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The firmware built for the host, in a child process.
    Cpu,
    /// The firmware built for Cortex-M, under QEMU.
    Qemu,
}

impl Kind {
    /// As in SIDECORE_DEVICE.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Qemu => "qemu",
        }
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if name == "board" {
            return Err(Error::Unavailable {
                device: "board",
                reason: "this release cannot drive the DSPs; set SIDECORE_DEVICE=cpu or qemu to simulate them",
            });
        }
        let found = [Self::Cpu, Self::Qemu]
            .into_iter()
            .find(|it| it.name() == name);
        found.ok_or_else(|| Error::UnknownDevice(name.into()))
    }
}

/// All that is known about a device before it starts.
#[derive(Clone, Debug)]
pub struct Description {
    pub kind: Kind,
    pub target: Target,
    pub cores: u32,
    /// The SoC whose clock and local memory the device has.
    pub board: Board,
    /// The memory that the host and the cores share.
    pub shared: Span,
    /// The memory that the shared file stands for, which starts with `shared`.
    pub(crate) backed: Span,
}

impl Description {
    /// The devices that SIDECORE_DEVICE and SIDECORE_BOARD ask for.
    pub fn from_environment() -> Result<Vec<Self>, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let chosen = variable("SIDECORE_BOARD").map(Board::open).transpose();
        let chosen = chosen.map_err(|cause| Error::Board(Arc::new(cause)))?;
        let detected = Board::detect();
        // A supported SoC is never simulated unasked.
        let default = if detected.is_some() { "board" } else { "cpu" };
        let names = variable("SIDECORE_DEVICE").unwrap_or_else(|| default.into());
        let names = names.to_string_lossy();
        if names.split(',').count() > MAX_DEVICES {
            return Err(Error::TooManyDevices(MAX_DEVICES));
        }
        let host_cores = || thread::available_parallelism().map_or(1, NonZero::get) as u32;
        let cores = chosen.as_ref().map_or_else(host_cores, |it| it.dsp.cores);
        let board = chosen.or(detected).unwrap_or_default();
        let describe = |name: &str| Self::new(name.trim().parse()?, board.clone(), cores);
        names.split(',').map(describe).collect()
    }

    /// A device with as many of `cores` as its kind can have.
    pub fn new(kind: Kind, board: Board, cores: u32) -> Result<Self, Error> {
        let (target, most_cores, machine, backed) = match kind {
            Kind::Cpu => {
                let target = Target::host().ok_or(Error::Unavailable {
                    device: "cpu",
                    reason: "it needs an x86-64 host; set SIDECORE_DEVICE=qemu",
                })?;
                (target, CoreSet::CAPACITY, Machine::hosted(), "shared")
            }
            Kind::Qemu => (Target::CortexM, 1, Machine::mps3_an547(), "ddr"),
        };
        let span = |Region { base, size }| Span::new(Address(base), Size(size));
        Ok(Self {
            kind,
            target,
            cores: cores.clamp(1, most_cores),
            board,
            shared: span(machine.memory["shared"]),
            backed: span(machine.memory[backed]),
        })
    }

    pub fn name(&self) -> String {
        format!(
            "Sidecore {} (simulated {})",
            self.kind.name(),
            self.board.name
        )
    }

    pub fn local_memory(&self) -> Size {
        Size(self.board.dsp.local_memory)
    }

    /// The step of the clock that times commands.
    pub fn timer_resolution(&self) -> Nanos {
        match self.kind {
            Kind::Cpu => Nanos(1),
            // The machine's counter runs at 32 MHz.
            Kind::Qemu => Nanos(32),
        }
    }

    pub fn mailbox(&self) -> Mailbox {
        Mailbox::new(self.shared.start, self.cores)
    }

    /// The mailbox and the doorbells.
    pub(crate) fn control(&self) -> Span {
        let end = Party::area(self.mailbox()).end();
        Span::new(self.shared.start, end - self.shared.start)
    }

    /// The memory for buffers and programs.
    pub fn heap(&self) -> Span {
        self.shared
            .split((self.control().size + GAP).round_up(GAP))
            .1
    }
}
