#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}the C66x code generator cannot translate {construct}, in `{symbol}`",
        line.as_ref().map_or(String::new(), |(file, line)| format!("{file}:{line}: ")))]
    Unsupported {
        construct: String,
        symbol: String,
        /// The file and the line, if the module has them.
        line: Option<(String, u32)>,
    },
    #[error("the C66x code generator is at fault: {0}")]
    Internal(String),
}

/// What the generator cannot translate, as a noun phrase.
pub struct Unsupported(pub String);

pub type Result<T = (), E = Unsupported> = std::result::Result<T, E>;

pub fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}

impl Unsupported {
    pub fn within(self, symbol: String) -> Error {
        self.at(symbol, None)
    }

    pub fn at(self, symbol: String, line: Option<(String, u32)>) -> Error {
        let construct = self.0;
        Error::Unsupported {
            construct,
            symbol,
            line,
        }
    }
}
