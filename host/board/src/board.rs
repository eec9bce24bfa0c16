use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{CorePac, Edma, Ipc, Linux, Locks, Mailbox, MemoryMap};

const FORMAT_VERSION: u32 = 1;
const MAX_CORES: u32 = 8;
const MAX_FILE_BYTES: u64 = 1 << 20;
/// From the least that OpenCL's full profile allows to the largest L2 of any C66x.
const LOCAL_MEMORY: std::ops::RangeInclusive<u32> = 32 << 10..=1 << 20;

/// The first is the default.
const SHIPPED: &[(&str, &str)] = &[
    ("am572x", include_str!("../../../boards/am572x.toml")),
    ("am571x", include_str!("../../../boards/am571x.toml")),
    ("k2h", include_str!("../../../boards/k2h.toml")),
    ("k2l", include_str!("../../../boards/k2l.toml")),
    ("k2e", include_str!("../../../boards/k2e.toml")),
    ("k2g", include_str!("../../../boards/k2g.toml")),
];

/// One SoC, as a file of `boards/` describes it.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub version: u32,
    pub name: String,
    /// Entries of the device tree's root `compatible` that identify this SoC.
    #[serde(default)]
    pub compatible: Vec<String>,
    pub dsp: Dsp,
    /// This and what follows matter only where C66x code runs.
    pub memory: Option<MemoryMap>,
    pub corepac: Option<CorePac>,
    /// In the order of the cores.
    #[serde(default, rename = "mailbox")]
    pub mailboxes: Vec<Mailbox>,
    pub ipc: Option<Ipc>,
    pub locks: Option<Locks>,
    /// In the order of the cores. One that has none makes its copies itself.
    #[serde(default)]
    pub edma: Vec<Edma>,
    pub linux: Option<Linux>,
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Dsp {
    pub cores: u32,
    pub clock_mhz: u32,
    /// Bytes of `local` memory on each core.
    pub local_memory: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{path}` is neither a shipped board ({names}) nor a readable file: {cause}", names = shipped_names())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("board file `{path}`: {cause}")]
    Syntax {
        path: PathBuf,
        cause: Box<toml::de::Error>,
    },
    #[error(
        "board file `{path}` has format version {found}; this release reads version {FORMAT_VERSION}"
    )]
    Version { path: PathBuf, found: u32 },
    #[error("board file `{path}`: {rule}")]
    Rule { path: PathBuf, rule: String },
}

fn shipped_names() -> String {
    let names: Vec<_> = SHIPPED.iter().map(|(name, _)| *name).collect();
    names.join(", ")
}

impl Board {
    /// A shipped board by its name, or else the board file at that path.
    pub fn open(name_or_path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = name_or_path.as_ref();
        if let Some((_, text)) = SHIPPED.iter().find(|(name, _)| path == Path::new(name)) {
            return Self::parse(text, path);
        }
        let mut text = String::new();
        let read =
            File::open(path).and_then(|it| it.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
        let size = read.map_err(|cause| Error::Unreadable {
            path: path.into(),
            cause,
        })?;
        if size as u64 > MAX_FILE_BYTES {
            let (path, rule) = (path.into(), "it must not be larger than 1 MiB".into());
            return Err(Error::Rule { path, rule });
        }
        Self::parse(&text, path)
    }

    /// Every board that comes with Sidecore, the default first.
    pub fn shipped() -> impl Iterator<Item = Self> {
        SHIPPED
            .iter()
            .map(|(name, _)| Self::open(name).expect("a shipped board is valid"))
    }

    /// The SoC that this program runs on, if it is a supported one.
    pub fn detect() -> Option<Self> {
        Self::matching(&fs::read_to_string("/proc/device-tree/compatible").ok()?)
    }

    fn matching(compatible: &str) -> Option<Self> {
        // The device tree lists its most specific entry first.
        compatible.split('\0').find_map(|entry| {
            Self::shipped().find(|board| board.compatible.iter().any(|ours| ours == entry))
        })
    }

    fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let syntax = |cause| Error::Syntax {
            path: path.into(),
            cause: Box::new(cause),
        };
        // Read alone first, so that a newer file is not blamed for its unknown keys.
        let Versioned { version: found } = toml::from_str(text).map_err(syntax)?;
        if found != FORMAT_VERSION {
            let path = path.into();
            return Err(Error::Version { path, found });
        }
        let board: Self = toml::from_str(text).map_err(syntax)?;
        board.check().map_err(|rule| Error::Rule {
            path: path.into(),
            rule,
        })?;
        Ok(board)
    }

    fn check(&self) -> Result<(), String> {
        let require = |holds: bool, rule| holds.then_some(()).ok_or(rule);
        let dsp = &self.dsp;
        require(
            (1..=MAX_CORES).contains(&dsp.cores),
            "`dsp.cores` must be from 1 to 8",
        )?;
        require(dsp.clock_mhz > 0, "`dsp.clock_mhz` must not be 0")?;
        require(
            LOCAL_MEMORY.contains(&dsp.local_memory),
            "`dsp.local_memory` must be from 32 KiB to 1 MiB",
        )?;
        self.edma.iter().try_for_each(|it| it.check())?;
        self.linux.iter().try_for_each(|it| it.check(dsp.cores))?;
        self.check_map()
    }
}

impl Default for Board {
    fn default() -> Self {
        Self::shipped().next().expect("one board is shipped")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open_edited(edit: impl Fn(&str) -> String) -> Result<Board, Error> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("my board.toml");
        fs::write(&path, edit(SHIPPED[0].1)).unwrap();
        Board::open(path)
    }

    #[test]
    fn shipped_boards_go_by_their_own_names() {
        for (board, (name, _)) in Board::shipped().zip(SHIPPED) {
            assert_eq!(board.name, *name);
        }
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let saved = open_edited(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(saved.unwrap(), Board::default());
    }

    #[test]
    fn mistakes_are_named() {
        for (from, to, message) in [
            ("clock_mhz", "clock", "unknown field `clock`"),
            ("cores = 2", "cores = 0", "`dsp.cores` must be"),
            ("version = 1", "version = 9\nnew = 1", "format version 9"),
            ("0x4040_0000", "0x4030_0000", "`ocmc1` overlaps `ocmc2`"),
            ("0x4884_2000", "0x8884_2000", "`ddr` overlaps `mailbox`"),
            ("0x4040_0000", "0x4040_0004", "`ocmc2` must consist of"),
            ("base = 0x8000_0000", "base = 0x9000_0000", "`ddr` must end"),
            ("0xA000_0000", "0xA010_0000", "`linux.cmem` must consist"),
            ("0x9500_0000", "0x9900_0000", "must share no aligned"),
            (
                "p = { base = 0x4",
                "p = { base = 0x9",
                "`linux.on_chip` must",
            ),
            ("first = 32", "first = 50", "`edma.channels` must be"),
            ("count = 80", "count = 8", "`edma.sets` must be"),
            ("0x01D1_0000", "0x0184_8000", "`caches` overlaps `edma`"),
            ("size = 0x8000 }", "size = 0x80 }", "`memory.l1d` must have"),
            ("inbox = 5", "inbox = 12", "FIFOs go from 0 to 11"),
        ] {
            let error = open_edited(|text| text.replace(from, to)).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
        }
        let error = Board::open("am999").unwrap_err();
        assert!(error.to_string().contains("am572x"), "{error}");
    }

    #[test]
    fn the_soc_is_found_in_the_device_tree() {
        let x15 = "ti,am572x-beagle-x15\0ti,am5728\0ti,dra742\0ti,dra74\0ti,dra7\0";
        assert_eq!(Board::matching(x15).unwrap().name, "am572x");
        assert_eq!(Board::matching("raspberrypi,4-model-b\0"), None);
    }
}
