use std::fmt;

use sidecore_build::Failure;
use sidecore_build::options::InvalidOptions;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a build stopped. The message becomes the last line of its log.
#[derive(Debug)]
pub struct Error {
    pub failure: Failure,
    pub message: String,
    /// Whether the message would name a line if the module had them.
    pub lacks_line: bool,
}

impl Error {
    fn new(failure: Failure, message: impl ToString) -> Self {
        let message = message.to_string();
        Self {
            failure,
            message,
            lacks_line: false,
        }
    }

    pub fn unlocated(message: impl ToString) -> Self {
        Self {
            lacks_line: true,
            ..Self::program(message)
        }
    }

    pub fn binary(message: impl ToString) -> Self {
        Self::new(Failure::InvalidBinary, message)
    }

    pub fn program(message: impl ToString) -> Self {
        Self::new(Failure::Program, message)
    }

    pub fn compiler(message: impl ToString) -> Self {
        Self::new(Failure::Compiler, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<InvalidOptions> for Error {
    fn from(error: InvalidOptions) -> Self {
        Self::new(Failure::InvalidOptions, error)
    }
}
