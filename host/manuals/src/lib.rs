//! Man pages and shell completions, from a command's own definition.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clap::Command;
use clap_complete::Shell;

/// With a folder after it, as a program's only arguments, asks for that program's manuals.
const FLAG: &str = "--write-manuals";

/// Where each shell looks below `share`, and what it expects around the command's name.
const COMPLETIONS: [(Shell, &str, [&str; 2]); 3] = [
    (Shell::Bash, "bash-completion/completions", ["", ""]),
    (Shell::Fish, "fish/vendor_completions.d", ["", ".fish"]),
    (Shell::Zsh, "zsh/site-functions", ["_", ""]),
];

/// The `share` folder that this process was asked to write its manuals into.
pub fn requested() -> Option<PathBuf> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|it| it == FLAG)?;
    arguments.next().map(PathBuf::from)
}

/// Writes the pages and the completions of `command`. Each of `modes` is another command line of
/// the same program, with the name of its page.
pub fn write(share: &Path, command: Command, modes: &[(&str, Command)]) -> io::Result<()> {
    let folder = |name| {
        let folder = share.join(name);
        fs::create_dir_all(&folder).map(|()| folder)
    };
    let pages = folder("man/man1")?;
    clap_mangen::generate_to(command.clone(), &pages)?;
    for (name, mode) in modes {
        let mode = mode.clone().bin_name(command.get_name());
        clap_mangen::generate_to(mode.display_name(name.to_string()), &pages)?;
    }
    for (shell, place, around) in COMPLETIONS {
        let (name, mut script) = (command.get_name(), Vec::new());
        clap_complete::generate(shell, &mut command.clone(), name, &mut script);
        fs::write(folder(place)?.join(around.join(name)), script)?;
    }
    Ok(())
}
