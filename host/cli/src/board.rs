//! `sidecore board`: the files that Linux needs for a board.

use std::io::{IsTerminal, Write, stdout};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sidecore_board::Board;
use sidecore_device::board::{Route, overlay};
use sidecore_device::{Error, host, installation};

/// Write a file that Linux needs to standard output
///
/// It is for the SoC that this runs on, or for SIDECORE_BOARD.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    file: File,
}

#[derive(clap::Subcommand)]
enum File {
    /// The image for /lib/firmware
    Firmware,
    /// The source of a device-tree overlay that sets memory aside
    Overlay {
        /// The driver that is to map the memory
        #[arg(default_value = Route::UDmaBuf.name(), value_parser = route())]
        route: Route,
    },
}

fn route() -> impl TypedValueParser<Value = Route> {
    let named = |name: String| {
        Route::ALL
            .into_iter()
            .find(|it| it.name() == name)
            .context("no such route")
    };
    PossibleValuesParser::new(Route::ALL.map(Route::name)).try_map(named)
}

/// The board that SIDECORE_BOARD names, or else the one that this runs on.
pub fn chosen() -> Result<Option<Board>> {
    match host::variable("SIDECORE_BOARD") {
        Some(name) => Ok(Some(Board::open(name).context("SIDECORE_BOARD")?)),
        None => Ok(Board::detect()),
    }
}

pub fn write(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let board =
        chosen()?.context("this machine has no supported SoC; name one in SIDECORE_BOARD")?;
    let bytes = match arguments.file {
        File::Firmware => {
            ensure!(
                !stdout().is_terminal(),
                "the image is not text; send it to a file"
            );
            installation::c66x_firmware(&board)?
        }
        File::Overlay { route } => {
            let linux = (board.linux.as_ref()).ok_or_else(|| Error::NoLinux(board.name.clone()))?;
            overlay(linux, route).into()
        }
    };
    out.write_all(&bytes)?;
    Ok(out.flush()?)
}
