//! `cl6x` and `ar6x`, which TI's makefiles call. `clocl` is each of them when run by that name.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use sidecore_build::options::BuildOptions;

use super::write;
use crate::{driver, inputs, unsupported};

const HELP: &str = "\
Compiles C to objects that clocl links into kernels for any Sidecore device.

Usage: cl6x [OPTIONS] FILE.c...

  -I, --include_path=DIRECTORY       Search a directory for headers
  -D, --define=NAME[=TEXT]           Define a macro
  -U, --undefine=NAME                Take back a -D
      --preinclude=FILE              Read a header first
  -fe, --output_file=FILE            The object [default: the source's name with .obj]
  -fr, --obj_directory=DIRECTORY     Where objects go [default: the working directory]
  -eo, --obj_extension=EXTENSION     What their names end in
  -g, --symdebug:dwarf               Keep source lines
  -pdw, --no_warnings                Give no warnings
  -pdew, --emit_warnings_as_errors   Fail on a warning
  -@, --cmd_file=FILE                Read more arguments from a file

The options that tune TI's compiler, such as -O3, -mv6600 and -mw, have no effect.";

/// Files of arguments may name others, but not for ever.
const MOST_ARGUMENTS: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Setting {
    Include,
    Define,
    Undefine,
    Preinclude,
    Output,
    Directory,
    Extension,
    Arguments,
}

/// The options that take a value: after `=`, joined to them, or as the next word.
const SETTINGS: [(Setting, &[&str]); 8] = [
    (Setting::Include, &["--include_path", "-I", "-i"]),
    (Setting::Define, &["--define", "-D", "-d"]),
    (Setting::Undefine, &["--undefine", "-U", "-u"]),
    (Setting::Preinclude, &["--preinclude"]),
    (Setting::Output, &["--output_file", "-fe"]),
    (Setting::Directory, &["--obj_directory", "-fr"]),
    (Setting::Extension, &["--obj_extension", "-eo"]),
    (Setting::Arguments, &["--cmd_file", "-@"]),
];

#[derive(Default)]
struct Arguments {
    options: BuildOptions,
    sources: Vec<PathBuf>,
    output: Option<PathBuf>,
    directory: PathBuf,
    extension: Option<OsString>,
    /// What to print instead of compiling.
    answer: Option<String>,
}

pub fn compile() -> Result<ExitCode> {
    let arguments = Arguments::read(env::args_os().skip(1).collect())?;
    if let Some(answer) = &arguments.answer {
        println!("{answer}");
        return Ok(ExitCode::SUCCESS);
    }
    let count = arguments.sources.len();
    ensure!(count > 0, "there is no input file; try --help");
    ensure!(
        count == 1 || arguments.output.is_none(),
        "--output_file takes one source"
    );
    for source in &arguments.sources {
        let name = source.display();
        ensure!(
            inputs::is_c(source),
            "{name} is not C; C++ and assembly need TI's own cl6x"
        );
        let reply = driver::object_of(source, &arguments.options);
        eprint!("{}", reply.log);
        let object = reply
            .outcome
            .ok()
            .with_context(|| format!("cannot compile {name}"))?;
        write(&arguments.output_for(source), object)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn read(mut words: Vec<OsString>) -> Result<Self> {
        let mut arguments = Self::default();
        words.reverse();
        for _ in 0..MOST_ARGUMENTS {
            let Some(word) = words.pop() else {
                return Ok(arguments);
            };
            let Some((setting, rest)) = setting_of(&word) else {
                arguments.take(word)?;
                continue;
            };
            let value = Some(rest.to_owned())
                .filter(|it| !it.is_empty())
                .or_else(|| words.pop());
            let value = value.with_context(|| format!("{} needs a value", word.display()))?;
            words.extend(arguments.set(setting, value)?.into_iter().rev());
        }
        bail!("there are too many arguments; does a file of them name itself?")
    }

    /// Gives any further arguments.
    fn set(&mut self, setting: Setting, value: OsString) -> Result<Vec<OsString>> {
        let options = &mut self.options;
        match setting {
            Setting::Include => options.include_directories.push(value.into()),
            Setting::Define => options.macros.push(value),
            Setting::Undefine => options.macros.retain(|it| {
                it.as_bytes().split(|&byte| byte == b'=').next() != Some(value.as_bytes())
            }),
            Setting::Preinclude => options.preincludes.push(value.into()),
            Setting::Output => self.output = Some(value.into()),
            Setting::Directory => self.directory = value.into(),
            Setting::Extension => self.extension = Some(value),
            Setting::Arguments => return words_in(value.as_ref()),
        }
        Ok(Vec::new())
    }

    fn take(&mut self, word: OsString) -> Result<()> {
        let version = env!("CARGO_PKG_VERSION");
        match &*word.to_string_lossy() {
            "-h" | "-help" | "--help" => self.answer = Some(HELP.into()),
            "-version" | "--version" | "--tool_version" => {
                self.answer = Some(format!("cl6x (Sidecore) {version}"));
            }
            "-g" | "--symdebug:dwarf" => self.options.debug = true,
            "-pdw" | "--no_warnings" => self.options.clang_flags.push("-w"),
            "-pdew" | "--emit_warnings_as_errors" => self.options.clang_flags.push("-Werror"),
            "--omp" | "--openmp" => bail!(
                "{}; without {} the directives are ignored, and the code runs on one core",
                unsupported::refusal(unsupported::OPENMP),
                word.display()
            ),
            "-z" | "--run_linker" => bail!("this cl6x only compiles; clocl links its objects"),
            it @ ("-me" | "--big_endian" | "--abi=coffabi" | "-n" | "--skip_assembler" | "-ppo"
            | "--preproc_only" | "-fg" | "--cpp_default") => bail!("{it} is not supported"),
            it if it.starts_with('-') => {}
            _ => self.sources.push(word.into()),
        }
        Ok(())
    }

    fn output_for(&self, source: &Path) -> PathBuf {
        let extension = self
            .extension
            .as_deref()
            .unwrap_or("obj".as_ref())
            .as_bytes();
        let extension = OsStr::from_bytes(extension.strip_prefix(b".").unwrap_or(extension));
        let name = Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
        (self.output.clone()).unwrap_or_else(|| self.directory.join(name))
    }
}

fn setting_of(word: &OsStr) -> Option<(Setting, &OsStr)> {
    SETTINGS.iter().find_map(|(setting, spellings)| {
        let mut spellings = spellings.iter();
        let rest = spellings.find_map(|it| word.as_bytes().strip_prefix(it.as_bytes()))?;
        Some((
            *setting,
            OsStr::from_bytes(rest.strip_prefix(b"=").unwrap_or(rest)),
        ))
    })
}

fn words_in(file: &Path) -> Result<Vec<OsString>> {
    let name = file.display();
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {name}"))?;
    let words = shlex::split(&text.trim_start_matches('\u{feff}').replace('\r', ""));
    let words = words.with_context(|| format!("{name} ends inside quotes"))?;
    Ok(words.into_iter().map(Into::into).collect())
}

/// TI's archives are those of `ar`, but some of its letters differ.
pub fn archive() -> Result<ExitCode> {
    let mut words = env::args_os().skip(1);
    let letters = words
        .next()
        .context("usage: ar6x a|d|r|t|x ARCHIVE [FILE...]")?;
    let translate = |letter| match letter {
        'a' => Ok("qc"),
        'r' => Ok("rc"),
        'd' => Ok("d"),
        't' => Ok("t"),
        'x' => Ok("x"),
        'v' => Ok("v"),
        '-' | 'q' | 's' | 'u' => Ok(""),
        _ => bail!("`{letter}` is none of the commands a, d, r, t and x"),
    };
    let letters: Result<String> = letters.to_string_lossy().chars().map(translate).collect();
    // Left to guess the format, it loads every linker plug-in, which takes twenty times as long.
    let mut ar = Command::new("ar");
    let cause = ar
        .arg("--target=elf32-little")
        .arg(letters?)
        .args(words)
        .exec();
    Err(cause).context("cannot run ar, which is in binutils")
}
