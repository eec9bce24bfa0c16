//! What the runtime asks of the compiler, and what it hears back.
//!
//! `clocl --serve` reads one [`Request`] from its standard input and writes one [`Reply`] to its
//! standard output, so a build leaves no file behind however it ends. Both ends come from one
//! release; nothing here is a stable format.

#![forbid(unsafe_code)]

pub mod language;
pub mod options;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;
use sidecore_image::Target;

/// The argument that makes `clocl` answer a request.
pub const SERVE: &str = "--serve";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub step: Step,
    /// As the application wrote them, quotes and all.
    pub options: OsString,
    pub target: Target,
}

/// A binary, here, is a mixed ELF, plain LLVM bitcode, SPIR 1.2 or one from TI's `clocl`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// clBuildProgram on source: gives an executable.
    Build { source: ByteBuf },
    /// clBuildProgram on a binary: gives an executable from its bitcode.
    Rebuild { binary: ByteBuf },
    /// clCompileProgram: gives an object.
    Compile {
        source: ByteBuf,
        headers: Vec<Header>,
    },
    /// clLinkProgram: gives a library with `-create-library`, and otherwise an executable.
    Link { binaries: Vec<ByteBuf> },
    /// clCreateProgramWithBinary on any but a mixed ELF: checks it, and gives an object or a library.
    Import { bitcode: ByteBuf },
}

impl Step {
    /// What a person would call it.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Compile { .. } => "compile",
            Self::Link { .. } => "link",
            _ => "build",
        }
    }
}

/// A file that `#include` finds ahead of any on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub name: OsString,
    pub text: ByteBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    /// A mixed ELF.
    pub outcome: Result<ByteBuf, Failure>,
    pub log: String,
    /// Everything outside the request, and outside `clocl` itself, that decided the outcome.
    /// `None` if that cannot be told, as when the source uses `__TIME__`.
    pub dependencies: Option<Vec<Dependency>>,
}

/// The log says more about each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    InvalidOptions,
    InvalidBinary,
    /// The program does not compile or link.
    Program,
    /// The compiler could not do its work.
    Compiler,
}

/// A file as a build found it. A relative path stays relative.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    path: OsString,
    state: State,
}

/// `None` stands for a file that was absent, and would have been used otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum State {
    Contents(Option<blake3::Hash>),
    SizeAndTime(Option<(u64, SystemTime)>),
}

impl Dependency {
    pub fn observe(path: &Path) -> Self {
        Self {
            path: path.into(),
            state: State::Contents(fs::read(path).ok().map(|bytes| blake3::hash(&bytes))),
        }
    }

    /// For a file whose bytes are at hand.
    pub fn as_read(path: &Path, bytes: &[u8]) -> Self {
        Self {
            path: path.into(),
            state: State::Contents(Some(blake3::hash(bytes))),
        }
    }

    /// For an installed program, which is too large to read before every cached build.
    pub fn identify(path: &Path) -> Self {
        let stamp = fs::metadata(path).and_then(|it| Ok((it.len(), it.modified()?)));
        Self {
            path: path.into(),
            state: State::SizeAndTime(stamp.ok()),
        }
    }

    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }

    pub fn is_unchanged(&self) -> bool {
        *self
            == match self.state {
                State::Contents(_) => Self::observe(self.path.as_ref()),
                State::SizeAndTime(_) => Self::identify(self.path.as_ref()),
            }
    }
}

pub trait Message: Serialize + DeserializeOwned {
    fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a message is plain data")
    }

    fn decode(bytes: &[u8]) -> Result<Self, postcard::Error> {
        postcard::from_bytes(bytes)
    }
}

impl Message for Request {}
impl Message for Reply {}
impl Message for Dependency {}
