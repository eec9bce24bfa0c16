//! The mixed ELF, Sidecore's program binary.
//!
//! It is a relocatable ELF32 file with two sections that are never loaded. `.llvmir` holds the
//! portable, per-work-item LLVM module, and `.sidecore` the [`Manifest`]. An executable also has
//! native code for one [`Target`]; for any other it is rebuilt from `.llvmir`.

#![forbid(unsafe_code)]

pub mod checks;
mod elf;
pub mod firmware;
mod lines;
pub mod link;
mod manifest;
pub mod object;
mod place;
mod program;
mod read;
mod relocate;
mod target;
pub mod ti;
mod write;

pub use goblin::elf::header::EM_TI_C6000;
pub use lines::{Lines, SourceLine};
pub use manifest::{
    AddressSpace, Argument, FORMAT_VERSION, Kernel, Kind, Manifest, Native, Qualifiers,
};
pub use place::{Layout, Placed};
pub use read::Image;
pub use relocate::c6000;
pub use target::Target;
pub use write::write;

const BITCODE_SECTION: &str = ".llvmir";
const MANIFEST_SECTION: &str = ".sidecore";
/// Variables of which each core has its own.
const CORE_DATA_SECTION: &str = ".mem_l2";

#[derive(Clone, Debug, thiserror::Error, PartialEq, Eq)]
pub enum Error {
    #[error("not a Sidecore binary: {0}")]
    Foreign(String),
    #[error("the binary is damaged: {0}")]
    Damaged(String),
    #[error("the binary has format version {0}; this release reads up to {FORMAT_VERSION}")]
    Version(u32),
    #[error("the binary has no native code")]
    NoCode,
    #[error("the code calls `{0}`, which the firmware does not provide")]
    Unresolved(String),
    #[error("relocation type {kind} against `{symbol}` {problem}")]
    Relocation {
        kind: u32,
        symbol: String,
        problem: &'static str,
    },
    #[error("not a little-endian C6000 object file or an archive of such")]
    NotC6000,
    #[error("{0}: {1}")]
    Input(String, Box<Error>),
    #[error("both {} and {} define `{symbol}`", files[0], files[1])]
    Duplicate { symbol: String, files: [String; 2] },
    #[error("nothing defines {0}")]
    Undefined(String),
    #[error("the firmware does not fit board `{board}`: {problem}")]
    Unfit { board: String, problem: String },
    #[error("linker script: {0}")]
    Script(String),
    #[error("cannot write the binary: {0}")]
    Write(String),
}

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}
