use std::sync::Arc;

use sidecore_abi::fault::Fault;

/// The outcome of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a command failed. Its message names the cause, and `{:?}` shows that too.
#[derive(Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Device(#[from] sidecore_device::Error),
    #[error("the device is not one of this context or program")]
    ForeignDevice,
    #[error("{0} belongs to another context")]
    ForeignContext(&'static str),
    #[error("the device has {available} cores, so it cannot be divided into {counts:?}")]
    Partition { counts: Vec<u32>, available: u32 },
    /// An argument that the named rule forbids.
    #[error("{0}")]
    Value(&'static str),
    /// A call that the object's state forbids.
    #[error("{0}")]
    Operation(&'static str),

    #[error("a buffer cannot have {size} bytes; it must have from 1 to {limit}")]
    BufferSize { size: usize, limit: usize },
    #[error("bytes {start}..{end} are outside a buffer of {size}")]
    OutOfBounds {
        start: usize,
        end: usize,
        size: usize,
    },
    #[error("elements {start}..{end} are outside an array of {len}")]
    OutsideArray {
        start: usize,
        end: usize,
        len: usize,
    },
    #[error("a sub-buffer must start at a multiple of 128 bytes, not at {0}")]
    Misaligned(usize),
    #[error("the source and the destination overlap")]
    Overlap,

    #[error(transparent)]
    Binary(#[from] sidecore_image::Error),
    #[error("the binary cannot be used: {0}")]
    Bitcode(String),
    #[error("no compiler: {0}")]
    NoCompiler(sidecore_device::Error),
    #[error("invalid options:\n{0}")]
    Options(String),
    #[error("the build failed:\n{0}")]
    Build(String),
    #[error("the program has not been built for this device")]
    NotBuilt,
    #[error("the program has no kernel `{name}`; it has: {}", if known.is_empty() { "none" } else { known })]
    NoSuchKernel { name: String, known: String },
    #[error("`{0}` is not a built-in kernel of every device")]
    NoSuchBuiltIn(String),
    #[error("`{0}` is part of TIDL, TI's deep-learning library, which Sidecore does not support")]
    Tidl(String),
    #[error("kernel `{0}` has other arguments on another device")]
    KernelMismatch(String),

    #[error("there is no argument {index}; the kernel has {count}")]
    ArgumentIndex { index: usize, count: usize },
    #[error("argument `{name}` is a `{type_name}`, which cannot be set to {given}")]
    ArgumentKind {
        name: String,
        type_name: String,
        given: &'static str,
    },
    #[error("argument `{name}` is a `{type_name}`, which cannot have {given} bytes")]
    ArgumentSize {
        name: String,
        type_name: String,
        given: usize,
    },
    #[error("argument {argument} is a `{type_name}`, which cannot be set to {given}")]
    ArgumentType {
        argument: String,
        type_name: String,
        given: String,
    },
    #[error("kernel `{kernel}` cannot be given {given} arguments")]
    ArgumentCount { kernel: String, given: usize },
    #[error("argument `{0}` is not set, or its buffer has been released")]
    ArgumentUnset(String),

    #[error("a range has 1, 2 or 3 dimensions, and its sizes and offset all have as many")]
    Dimensions,
    #[error("a global size of {0} does not fit the device's 32-bit `size_t`")]
    GlobalSize(usize),
    #[error("the global offset and size add up to more than the device's 32-bit `size_t` holds")]
    GlobalOffset,
    #[error("a local size of {0} is above the device's limit")]
    ItemSize(usize),
    #[error("the local size {local:?} {problem}")]
    GroupSize { local: [u32; 3], problem: String },
    #[error("the launch needs {needed} {what}; the device has room for {limit}")]
    Resources {
        what: &'static str,
        needed: u64,
        limit: u64,
    },

    #[error("{command} did not finish: {cause}")]
    Lost {
        command: String,
        cause: sidecore_device::Error,
    },
    /// A core gave a command up, and carried on.
    #[error("{command} {fault}{}", line.iter().map(|it| format!(", at {it}")).collect::<String>())]
    Fault {
        command: String,
        fault: Fault,
        /// As `FILE:LINE`, if the program was built with `-g`.
        line: Option<String>,
    },
    /// What SIDECORE_CHECK has found. The kernel goes on, and its event does not fail.
    #[error("{0}")]
    Check(String),
    #[error("a user event was failed with code {0}")]
    Cancelled(i32),
    #[error("an earlier command failed: {0}")]
    Dependency(Arc<Error>),
}
