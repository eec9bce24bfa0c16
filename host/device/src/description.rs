//! Which devices there are, from the environment.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use sidecore_abi::command::{Millis, Nanos};
use sidecore_abi::futex::Party;
use sidecore_abi::mailbox::Mailbox;
use sidecore_abi::platform::Division;
use sidecore_abi::{CoreSet, Size, Span, Word};
use sidecore_board::{Board, Linux, Machine};
use sidecore_image::Target;
use sidecore_image::firmware::span;

use crate::{Error, host, installation};

const MAX_DEVICES: usize = 64;
/// Left unused after the mailbox, so that a kernel that strays below a buffer seldom reaches it.
const GAP: Size = Size(1 << 20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The firmware built for the host, in a child process.
    Cpu,
    /// The firmware built for Cortex-M, under QEMU.
    Qemu,
    /// The board's own firmware on the C66x simulator, in a child process.
    C66x,
    /// The SoC's DSPs.
    Board,
}

impl Kind {
    /// As in SIDECORE_DEVICE.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Qemu => "qemu",
            Self::C66x => "c66x",
            Self::Board => "board",
        }
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = [Self::Cpu, Self::Qemu, Self::C66x, Self::Board]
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
    /// A file in which the `c66x` device counts what each instruction costs.
    pub profile: Option<PathBuf>,
    /// The longest that a work-group may run before the cores are reset.
    pub timeout: Option<Duration>,
    /// For kernels that have no time limit of their own.
    pub time_limit: Millis,
}

impl Description {
    /// The devices that SIDECORE_DEVICE, SIDECORE_BOARD and SIDECORE_TIMEOUT ask for.
    pub fn from_environment() -> Result<Vec<Self>, Error> {
        let chosen = host::variable("SIDECORE_BOARD")
            .map(Board::open)
            .transpose();
        let chosen = chosen.map_err(|cause| Error::Board(Arc::new(cause)))?;
        let detected = Board::detect();
        // A supported SoC is never simulated unasked.
        let default = if detected.is_some() { "board" } else { "cpu" };
        let names = host::text("SIDECORE_DEVICE").unwrap_or_else(|| default.into());
        if names.split(',').count() > MAX_DEVICES {
            return Err(Error::TooManyDevices(MAX_DEVICES));
        }
        let cpu_cores = chosen.as_ref().map_or_else(host::cores, |it| it.dsp.cores);
        let known = chosen.or(detected);
        let timeout = host::text("SIDECORE_TIMEOUT").map(seconds).transpose()?;
        let time_limit = host::text("TI_OCL_KERNEL_TIMEOUT_COMPUTE_UNIT");
        let time_limit = time_limit.map_or(Ok(Millis::UNLIMITED), millis)?;
        let describe = |name: &str| {
            let kind = name.trim().parse()?;
            if kind == Kind::Board && known.is_none() {
                return Err(Error::Unavailable {
                    device: "board",
                    reason: "this machine has no supported SoC; set SIDECORE_DEVICE=c66x to simulate one",
                });
            }
            let board = known.clone().unwrap_or_default();
            let cores = if kind == Kind::Cpu {
                cpu_cores
            } else {
                board.dsp.cores
            };
            Ok(Self {
                timeout,
                time_limit,
                ..Self::new(kind, board, cores)?
            })
        };
        names.split(',').map(describe).collect()
    }

    /// A device with as many of `cores` as its kind can have.
    pub fn new(kind: Kind, mut board: Board, cores: u32) -> Result<Self, Error> {
        let of = |machine: Machine, backed| [machine.memory["shared"], machine.memory[backed]];
        let (target, cores, [shared, backed]) = match kind {
            Kind::Cpu => {
                let target =
                    Target::host()
                        .or_else(target_under_emulation)
                        .ok_or(Error::Unavailable {
                            device: "cpu",
                            reason: "it needs an x86-64 host; set SIDECORE_DEVICE=c66x or qemu",
                        })?;
                (
                    target,
                    cores.clamp(1, CoreSet::CAPACITY),
                    of(Machine::hosted(), "shared"),
                )
            }
            Kind::Qemu => (Target::CortexM, 1, of(Machine::mps3_an547(), "ddr")),
            Kind::C66x | Kind::Board => {
                let linux = board.linux.as_ref();
                let cmem = linux
                    .ok_or_else(|| Error::NoLinux(board.name.clone()))?
                    .cmem;
                board.dsp.cores = cores.clamp(1, board.dsp.cores);
                (Target::C66x, board.dsp.cores, [cmem; 2])
            }
        };
        Ok(Self {
            kind,
            target,
            cores,
            board,
            shared: span(shared),
            backed: span(backed),
            profile: None,
            timeout: None,
            time_limit: Millis::UNLIMITED,
        })
    }

    pub fn name(&self) -> String {
        match (self.kind, &self.board.name) {
            (Kind::Board, board) => format!("Sidecore C66x ({board})"),
            (kind, board) => format!("Sidecore {} (simulated {board})", kind.name()),
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.kind != Kind::Board
    }

    pub(crate) fn linux(&self) -> &Linux {
        self.board.linux.as_ref().expect("only a C66x device asks")
    }

    /// The SoC's RAM for on-chip buffers, which may be empty.
    pub fn on_chip(&self) -> Span {
        let region = self.board.linux.as_ref().and_then(|it| it.on_chip);
        region.map(span).unwrap_or_default()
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
            Kind::C66x | Kind::Board => Nanos(1000_u32.div_ceil(self.board.dsp.clock_mhz).into()),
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

    /// The word just after [`Self::control`], which a kernel that runs down into that meets first.
    pub(crate) fn tripwire(&self) -> Word {
        Word::at(self.control().end())
    }

    /// The memory for buffers and programs.
    pub fn heap(&self) -> Span {
        if self.target == Target::C66x {
            let Self { shared, cores, .. } = *self;
            return Division { shared, cores }.heap();
        }
        self.shared
            .split((self.control().size + GAP).round_up(GAP))
            .1
    }
}

/// As with TI's runtime, anything below 1 is no limit.
fn millis(text: String) -> Result<Millis, Error> {
    let count: i64 = text.parse().map_err(|_| Error::TimeLimit(text))?;
    Ok(Millis(count.clamp(0, u32::MAX.into()) as u32))
}

/// A program that runs under `qemu-arm` can still have the PC's `sidecore` host its cores.
fn target_under_emulation() -> Option<Target> {
    const X86_64: [u8; 2] = [62, 0];
    let mut header = [0; 20];
    let mut command = File::open(installation::command().ok()?).ok()?;
    command.read_exact(&mut header).ok()?;
    header.ends_with(&X86_64).then_some(Target::X86V1)
}

fn seconds(text: String) -> Result<Duration, Error> {
    let time = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    time.filter(|it| !it.is_zero()).ok_or(Error::Timeout(text))
}
