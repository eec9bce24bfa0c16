//! Finds the dialect that a source is written in, by trying each. So a standard program is parsed
//! once, and never sees TI's names.

use std::io::Result;

use sidecore_build::options::BuildOptions;

use super::Attempt;
use super::target::OWN_HEADERS;

/// What TI's compiler declares in every program.
const IMPLICIT_HEADERS: [&str; 4] = ["clc.h", "dsp_c.h", "dsp.h", "c6x.h"];
const LENIENT_FLAGS: [&str; 3] = [
    "-D__SIDECORE_LENIENT__",
    "-Wno-error=int-conversion",
    "-cl-ext=+__cl_clang_variadic_functions",
];
const EXCUSE: &str = "note: this is not standard OpenCL C, and was built as TI's dialect; \
    -cl-std=CL1.2 refuses it\n";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Standard,
    /// The standard language, with TI's declarations.
    Extended,
    /// Those, and TI's looser rules.
    Lenient,
    /// C as `cl6x` takes it.
    C,
}

impl Dialect {
    pub fn flags(self) -> Vec<String> {
        let (headers, flags): (&[_], &[_]) = match self {
            Self::Standard => (&[], &[]),
            Self::Extended => (&IMPLICIT_HEADERS, &[]),
            Self::Lenient => (&IMPLICIT_HEADERS, &LENIENT_FLAGS),
            Self::C => (&["cl6x.h"], &[]),
        };
        let include = |name| ["-include".into(), format!("{OWN_HEADERS}{name}")];
        let flags = flags.iter().copied().map(String::from);
        flags.chain(headers.iter().flat_map(include)).collect()
    }
}

impl From<Dialect> for sidecore_clang::Dialect {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Lenient => Self::LenientOpenCl,
            Dialect::C => Self::CWithPragmas,
            _ => Self::Standard,
        }
    }
}

/// If none fits, gives the attempt with the fewest errors.
pub(super) fn first_that_fits(
    options: &BuildOptions,
    run: impl Fn(Dialect) -> Result<Attempt>,
) -> Result<Attempt> {
    let standard = run(Dialect::Standard)?;
    if standard.bitcode.is_some() {
        return Ok(standard);
    }
    let extended = run(Dialect::Extended)?;
    let objections = as_warnings(&extended.log);
    let strict = nearer(standard, extended);
    let has_flag = |flag| options.clang_flags.contains(&flag);
    if strict.bitcode.is_some() || options.version.is_some() || has_flag("-Werror") {
        return Ok(strict);
    }
    let mut lenient = run(Dialect::Lenient)?;
    if lenient.bitcode.is_some() && !has_flag("-w") {
        lenient.log = objections + EXCUSE;
    }
    Ok(nearer(strict, lenient))
}

fn nearer(first: Attempt, second: Attempt) -> Attempt {
    let errors = |it: &Attempt| it.log.lines().filter_map(split_error).count();
    let distance = |it: &Attempt| (it.bitcode.is_none(), errors(it));
    std::cmp::min_by_key(first, second, distance)
}

/// Its place and its text. Quoted source is indented.
fn split_error(line: &str) -> Option<(&str, &str)> {
    line.split_once(": error: ")
        .filter(|_| !line.starts_with(' '))
}

fn as_warnings(log: &str) -> String {
    let is_summary = |line: &str| line.ends_with(" generated.") || line.starts_with("fatal error");
    let soften = |line: &str| match split_error(line) {
        Some((place, text)) => format!("{place}: warning: {text}\n"),
        None => format!("{line}\n"),
    };
    log.lines()
        .filter(|it| !is_summary(it))
        .map(soften)
        .collect()
}
