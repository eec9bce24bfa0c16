use std::{fmt, io};

use sidecore_c66x_isa::{Address, Conflict, Register};

/// Why a simulation could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("board `{board}` has no `[{section}]`, which the simulator needs")]
    Incomplete {
        board: String,
        section: &'static str,
    },
    #[error("board `{board}` has no core {core}")]
    NoSuchCore { board: String, core: u8 },
    #[error("cannot map the simulated memory: {0}")]
    Map(#[from] io::Error),
    #[error("{bytes} bytes at {address} are not within one memory of the board")]
    OutsideMemory { address: Address, bytes: usize },
    #[error("memory at {0} must consist of whole 128-byte lines")]
    PartialLine(Address),
    #[error("not a valid ELF file: {0}")]
    Malformed(String),
    #[error("not a 32-bit little-endian C6000 ELF file")]
    NotC6000,
    #[error("the file has nothing to load; link it first")]
    NotLinked,
    #[error("the file has no symbol `{0}`")]
    NoSuchSymbol(String),
    #[error("the board's memory has no room left for a stack")]
    NoRoomForStack,
    #[error("remoteproc would refuse this firmware: {0}")]
    Refused(&'static str),
    #[error("the firmware crashed as it booted: {0}")]
    Crashed(String),
}

/// Why an access failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BusError {
    #[error("nothing is mapped at {0}")]
    Unmapped(Address),
    #[error("access to {0}: {1}")]
    Refused(Address, &'static str),
}

/// The rule that a program broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("unknown opcode")]
    UnknownOpcode,
    #[error("no instruction starts at {0}")]
    NotAnInstruction(Address),
    #[error("cannot fetch: {0}")]
    Fetch(BusError),
    #[error("an execute packet holds more than eight instructions")]
    OverlongPacket,
    #[error(transparent)]
    Conflict(#[from] Conflict),
    #[error("two results reach {0} in the same cycle")]
    RegisterWrites(Register),
    #[error("two results need one write port in the same cycle")]
    WritePort,
    #[error("two branches are taken in the same cycle")]
    TwoBranches,
    #[error("an operand changed while a multi-cycle instruction was reading it")]
    OperandChanged,
    #[error(transparent)]
    Bus(#[from] BusError),
    #[error("misaligned {bytes}-byte access to {address}")]
    Misaligned { address: Address, bytes: u8 },
    #[error("loop buffer: {0}")]
    LoopBuffer(&'static str),
    #[error("a software exception, with exceptions not enabled")]
    ExceptionsDisabled,
    #[error("{0} is not modelled")]
    NotModelled(&'static str),
}

/// What stopped a core, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub cause: Cause,
    /// Of the instruction at fault, which for a bad target is the branch.
    pub address: Address,
    pub symbol: Option<String>,
    /// The execute packet that it is in, an instruction each.
    pub disassembly: Vec<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, at {}", self.cause, self.address)?;
        if let Some(symbol) = &self.symbol {
            write!(f, " <{symbol}>")?;
        }
        if !self.disassembly.is_empty() {
            write!(f, ": {}", self.disassembly.join(" || "))?;
        }
        Ok(())
    }
}

/// A fault before its symbol and disassembly are looked up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Violation {
    pub cause: Cause,
    pub address: Address,
}

impl Cause {
    pub(crate) fn at(self, address: Address) -> Violation {
        let cause = self;
        Violation { cause, address }
    }
}
