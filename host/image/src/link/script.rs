//! Linker scripts, in a small part of GNU `ld`'s language:
//!
//! ```text
//! ENTRY(reset)
//! SECTIONS {
//!     .text : ALIGN(1024) { *(.vectors) *(.text .text.*) text_end = .; } > ddr
//! }
//! ```

use std::iter::Peekable;
use std::vec::IntoIter;

use sidecore_abi::Size;

use crate::Error;

#[derive(Debug, Default)]
pub struct Script {
    pub(super) entry: Option<String>,
    pub(super) outputs: Vec<Output>,
}

#[derive(Debug)]
pub(super) struct Output {
    pub name: String,
    pub alignment: Size,
    pub items: Vec<Item>,
    pub region: String,
}

#[derive(Debug)]
pub(super) enum Item {
    /// The sections that no earlier item has taken, if one of these patterns names them.
    Sections(Vec<String>),
    /// A symbol for this place.
    Label(String),
}

/// A `*` at the end of a pattern stands for anything.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let prefix = pattern.strip_suffix('*');
    prefix.map_or(pattern == name, |prefix| name.starts_with(prefix))
}

impl Script {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (mut words, mut script) = (Words::of(text), Self::default());
        while words.0.peek().is_some() {
            if words.skip("ENTRY") {
                script.entry = Some(words.bracketed()?);
                continue;
            }
            words.expect(&["SECTIONS", "{"])?;
            while !words.skip("}") {
                script.outputs.push(words.output()?);
            }
        }
        Ok(script)
    }
}

struct Words(Peekable<IntoIter<String>>);

impl Words {
    fn of(text: &str) -> Self {
        let mut pieces = text.trim_start_matches('\u{feff}').split("/*");
        let mut spaced = String::from(pieces.next().unwrap_or_default());
        for commented in pieces {
            spaced.extend([" ", commented.split_once("*/").unwrap_or_default().1]);
        }
        for mark in ["(", ")", "{", "}", ";", "=", ">"] {
            spaced = spaced.replace(mark, &format!(" {mark} "));
        }
        let words = Vec::from_iter(spaced.split_whitespace().map(String::from));
        Self(words.into_iter().peekable())
    }

    fn next(&mut self) -> Result<String, Error> {
        (self.0.next()).ok_or_else(|| Error::Script("it ends too soon".into()))
    }

    fn skip(&mut self, word: &str) -> bool {
        self.0.next_if(|it| it == word).is_some()
    }

    fn expect(&mut self, words: &[&str]) -> Result<(), Error> {
        words.iter().try_for_each(|wanted| match self.next()? {
            found if found == *wanted => Ok(()),
            found => Err(Error::Script(format!(
                "`{found}` is where `{wanted}` should be"
            ))),
        })
    }

    fn bracketed(&mut self) -> Result<String, Error> {
        self.expect(&["("])?;
        let word = self.next()?;
        self.expect(&[")"])?;
        Ok(word)
    }

    fn output(&mut self) -> Result<Output, Error> {
        let name = self.next()?;
        self.expect(&[":"])?;
        let alignment = if self.skip("ALIGN") {
            self.alignment()?
        } else {
            Size(1)
        };
        self.expect(&["{"])?;
        let mut items = Vec::new();
        while !self.skip("}") {
            items.push(self.item()?);
        }
        self.expect(&[">"])?;
        Ok(Output {
            name,
            alignment,
            items,
            region: self.next()?,
        })
    }

    fn alignment(&mut self) -> Result<Size, Error> {
        let text = self.bracketed()?;
        let bytes = text.parse().ok().filter(|it: &u32| it.is_power_of_two());
        let bytes = bytes.ok_or_else(|| Error::Script(format!("`{text}` is no power of two")))?;
        Ok(Size(bytes))
    }

    fn item(&mut self) -> Result<Item, Error> {
        if !self.skip("*") {
            let name = self.next()?;
            self.expect(&["=", ".", ";"])?;
            return Ok(Item::Label(name));
        }
        self.expect(&["("])?;
        let mut patterns = Vec::new();
        while !self.skip(")") {
            patterns.push(self.next()?);
        }
        Ok(Item::Sections(patterns))
    }
}
