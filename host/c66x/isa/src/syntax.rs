//! The parts of a line of assembly.

use crate::Condition;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}: `{text}`")]
pub struct AssemblyError {
    pub line: usize,
    pub text: String,
    pub cause: String,
}

pub type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    text: &'a str,
    pub label: Option<&'a str>,
    /// What follows the label, up to any comment.
    pub statement: &'a str,
}

impl Line<'_> {
    pub fn blame(self, cause: String) -> AssemblyError {
        let (line, text) = (self.number, self.text.into());
        AssemblyError { line, text, cause }
    }
}

pub fn lines(source: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = source.trim_start_matches('\u{feff}').lines();
    lines.zip(1..).map(|(line, number)| {
        let text = line.split(';').next().unwrap_or_default().trim();
        let labelled = text.split_once(':').filter(|(label, _)| is_name(label));
        Line {
            number,
            text,
            label: labelled.map(|(label, _)| label),
            statement: labelled.map_or(text, |(_, rest)| rest.trim()),
        }
    })
}

pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

pub fn is_name(text: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(allowed)
}

pub fn split_condition(text: &str) -> Parsed<(Option<Condition>, &str)> {
    let Some((test, rest)) = text.strip_prefix('[').and_then(|t| t.split_once(']')) else {
        return Ok((None, text));
    };
    let if_zero = test.trim().starts_with('!');
    let name = test.trim().trim_start_matches('!').trim();
    match name.parse() {
        Ok(register) if Condition::REGISTERS.contains(&register) => {
            Ok((Some(Condition { register, if_zero }), rest.trim()))
        }
        _ => Err("a condition tests one of a0, a1, a2, b0, b1 and b2".into()),
    }
}

/// Adds numbers and labels, in 32 bits.
pub fn sum(text: &str, label: impl Fn(&str) -> Option<u32>) -> Parsed<i32> {
    text.split('+').map(str::trim).try_fold(0i32, |sum, term| {
        let digits = term.strip_prefix('-').unwrap_or(term);
        let magnitude = match (label(digits), digits.strip_prefix("0x")) {
            (Some(address), _) => Ok(address),
            (None, Some(hex)) => u32::from_str_radix(hex, 16),
            (None, None) => digits.parse(),
        }
        .map_err(|_| format!("`{term}` is no register, label or 32-bit number"))?;
        Ok(match term.starts_with('-') {
            true => sum.wrapping_sub_unsigned(magnitude),
            false => sum.wrapping_add_unsigned(magnitude),
        })
    })
}
