use std::fmt::Display;

use opencl_sys::*;
use sidecore_runtime::{self as runtime, Cause, DeviceError};

// The statuses of TI's runtime.
const CL_ERROR_KERNEL_ABORT_TI: cl_int = -7101;
const CL_ERROR_KERNEL_EXIT_TI: cl_int = -7102;
const CL_ERROR_KERNEL_TIMEOUT_TI: cl_int = -7103;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error code, and for the log what the code alone cannot say.
#[derive(Debug)]
pub struct Error {
    pub code: cl_int,
    pub why: Box<str>,
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, why: impl Display) -> Self {
        let why = why.to_string().into();
        Self { code, why }
    }
}

/// Fails with `code` unless the `rule` holds.
#[inline]
pub fn require(holds: bool, code: cl_int, rule: &str) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::new(code, rule)),
    }
}

impl From<runtime::Error> for Error {
    #[cold]
    fn from(error: runtime::Error) -> Self {
        Self::new(code_of(&error), error)
    }
}

/// The code for a runtime error, or the status of an event that it failed.
pub fn code_of(error: &runtime::Error) -> cl_int {
    use runtime::Error::*;
    match error {
        Device(DeviceError::OutOfMemory { .. }) => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        Device(_) | Resources { .. } | Lost { .. } => CL_OUT_OF_RESOURCES,
        Fault { fault, .. } => match fault.cause {
            Cause::ABORT => CL_ERROR_KERNEL_ABORT_TI,
            Cause::EXIT => CL_ERROR_KERNEL_EXIT_TI,
            Cause::TIME_LIMIT => CL_ERROR_KERNEL_TIMEOUT_TI,
            _ => CL_OUT_OF_RESOURCES,
        },
        ForeignDevice => CL_INVALID_DEVICE,
        ForeignContext(_) => CL_INVALID_CONTEXT,
        Partition { .. } => CL_INVALID_DEVICE_PARTITION_COUNT,
        Value(_) | OutOfBounds { .. } | OutsideArray { .. } | NoSuchBuiltIn(_) | Tidl(_) => {
            CL_INVALID_VALUE
        }
        Operation(_) | Check(_) => CL_INVALID_OPERATION,
        BufferSize { .. } => CL_INVALID_BUFFER_SIZE,
        Misaligned(_) => CL_MISALIGNED_SUB_BUFFER_OFFSET,
        Overlap => CL_MEM_COPY_OVERLAP,
        Binary(_) | Bitcode(_) => CL_INVALID_BINARY,
        NoCompiler(_) => CL_COMPILER_NOT_AVAILABLE,
        Options(_) => CL_INVALID_BUILD_OPTIONS,
        Build(_) => CL_BUILD_PROGRAM_FAILURE,
        NotBuilt => CL_INVALID_PROGRAM_EXECUTABLE,
        NoSuchKernel { .. } => CL_INVALID_KERNEL_NAME,
        KernelMismatch(_) => CL_INVALID_KERNEL_DEFINITION,
        ArgumentIndex { .. } => CL_INVALID_ARG_INDEX,
        ArgumentKind { .. } | ArgumentType { .. } => CL_INVALID_ARG_VALUE,
        ArgumentSize { .. } => CL_INVALID_ARG_SIZE,
        ArgumentUnset(_) | ArgumentCount { .. } => CL_INVALID_KERNEL_ARGS,
        Dimensions => CL_INVALID_WORK_DIMENSION,
        GlobalSize(_) => CL_INVALID_GLOBAL_WORK_SIZE,
        GlobalOffset => CL_INVALID_GLOBAL_OFFSET,
        ItemSize(_) => CL_INVALID_WORK_ITEM_SIZE,
        GroupSize { .. } => CL_INVALID_WORK_GROUP_SIZE,
        Cancelled(code) => *code,
        Dependency(_) => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    }
}

/// Where the specification has its own code for a failure in one particular call.
pub trait Recode<T> {
    fn recode(self, changes: &[(cl_int, cl_int)]) -> Result<T>;
}

impl<T, E: Into<Error>> Recode<T> for Result<T, E> {
    #[inline]
    fn recode(self, changes: &[(cl_int, cl_int)]) -> Result<T> {
        self.map_err(|error| {
            let Error { code, why } = error.into();
            let change = changes.iter().find(|(from, _)| *from == code);
            let code = change.map_or(code, |&(_, to)| to);
            Error { code, why }
        })
    }
}
