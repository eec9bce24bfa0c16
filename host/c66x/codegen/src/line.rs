//! The source line that an op comes from.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use sidecore_llvm::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// An index into [`Files::names`].
    pub file: u32,
    pub number: NonZeroU32,
}

/// All lines compare equal, so that no pass can decide by them and `-g` never changes the code.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Line(pub Option<Position>);

impl Line {
    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }
}

impl PartialEq for Line {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Line {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Default)]
pub struct Files {
    pub names: Vec<String>,
}

impl Files {
    /// Of an instruction or a function.
    pub fn line_of(&mut self, value: Value) -> Line {
        Line(value.source_line().and_then(|(name, number)| {
            // DWARF ends a name with a NUL, and the list with an empty name.
            let name = name.split('\0').next().filter(|it| !it.is_empty())?;
            let known = self.names.iter().position(|it| it == name);
            let file = known.unwrap_or(self.names.len()) as u32;
            self.names.extend(known.is_none().then(|| name.into()));
            let number = number.try_into().ok()?;
            Some(Position { file, number })
        }))
    }
}
