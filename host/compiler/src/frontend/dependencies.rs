//! Works out which files decided a build, so that the runtime can cache it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use nix::time::ClockId;
use sidecore_build::Dependency;
use sidecore_build::options::BuildOptions;

use super::target::OWN_HEADERS;
use super::{CLANG, CLANG_HEADERS, EMBEDDED, Source, include_directories, standard_header};

/// With these, the outcome depends on the clock or on files that clang does not list.
const UNTRACEABLE: &[&str] = &[
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__has_embed",
    "__has_include",
    "#embed",
];

pub struct Watch {
    /// Seconds and nanoseconds, by the clock that stamps files.
    started: (i64, i64),
    clang: Dependency,
}

impl Watch {
    pub fn start() -> Self {
        let now = ClockId::CLOCK_REALTIME_COARSE.now();
        let now = now.map_or(Duration::ZERO, Duration::from);
        Self {
            started: (now.as_secs().cast_signed(), now.subsec_nanos().into()),
            clang: Dependency::identify(CLANG.as_ref()),
        }
    }

    /// `included` is clang's list of the files that it read.
    pub fn finish(
        self,
        source: &Source,
        options: &BuildOptions,
        included: &[u8],
    ) -> Option<Vec<Dependency>> {
        let included: BTreeSet<_> = parse_list(included).collect();
        let on_disk =
            |path: &&PathBuf| !path.starts_with(EMBEDDED) && !path.starts_with(OWN_HEADERS);
        // These are installed with clang, and change only when it does.
        let users_own = |path: &&PathBuf| !path.starts_with(&*CLANG_HEADERS);

        let candidates = candidates(&included, options);
        let candidates = candidates.iter().filter(on_disk).filter(users_own);
        let observed = candidates.clone().map(|it| Dependency::observe(it));
        let dependencies = observed.chain([self.clang.clone()]).collect();

        let files = included.iter().filter(on_disk).filter(users_own);
        let files: Vec<_> = files.map(|it| fs::read(it).ok()).collect::<Option<_>>()?;
        let mut texts = (files.iter().map(Vec::as_slice).chain([source.text]))
            .chain(source.headers.iter().map(|it| &it.text[..]))
            .chain(options.macros.iter().map(|it| it.as_bytes()));
        let unsure = texts.any(is_untraceable) || candidates.clone().any(|it| self.saw_change(it));
        (!unsure).then_some(dependencies)
    }

    fn saw_change(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|file| match file.ctime_nsec() {
            // Some file systems keep only whole seconds, or every other one.
            0 => file.ctime() + 2 > self.started.0,
            nanoseconds => (file.ctime(), nanoseconds) >= self.started,
        })
    }
}

/// The files that were read, and every path at which one of them might have been looked for.
fn candidates(included: &BTreeSet<PathBuf>, options: &BuildOptions) -> BTreeSet<PathBuf> {
    // Clang reads its own header on every build, and nothing of the user's can stand in for it.
    let implicit = PathBuf::from(standard_header());
    let included = included.iter().filter(|it| **it != implicit);
    let beside_includers = included.clone().filter_map(|it| it.parent());
    let directories: BTreeSet<_> = (include_directories(options).map(|it| plain(&it)))
        .chain(beside_includers.map(Into::into))
        .chain(["", EMBEDDED, OWN_HEADERS, &CLANG_HEADERS].map(PathBuf::from))
        .collect();
    let spellings = included.flat_map(|file| {
        let directories = directories.iter();
        directories.filter_map(move |it| file.strip_prefix(it).ok())
    });
    let everywhere = |name| directories.iter().map(move |it| it.join(name));
    spellings.flat_map(everywhere).collect()
}

/// A path a line, with backslashes and quotes escaped.
fn parse_list(list: &[u8]) -> impl Iterator<Item = PathBuf> {
    let lines = list.split(|&it| it == b'\n').filter(|it| !it.is_empty());
    lines.map(|line| {
        let mut bytes = line.iter().copied();
        let unescaped = std::iter::from_fn(|| match bytes.next()? {
            b'\\' => bytes.next(),
            byte => Some(byte),
        });
        plain(OsString::from_vec(unescaped.collect()).as_ref())
    })
}

fn plain(path: &Path) -> PathBuf {
    let components = path.components();
    components.filter(|it| *it != Component::CurDir).collect()
}

fn is_untraceable(text: &[u8]) -> bool {
    // A name may be split over continued lines, or pasted together.
    let mut text = text.to_vec();
    text.retain(|it| !it.is_ascii_whitespace() && *it != b'\\');
    let text = String::from_utf8_lossy(&text).replace("##", "");
    UNTRACEABLE.iter().any(|name| text.contains(name))
}
