//! Seeded fuzzing: a few cases in `make test`, and as many as there is time for in `make fuzz`.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `FUZZ_SECONDS` | How long each target runs, in place of its few cases |
//! | `FUZZ_SEED` | The first case's seed, which a failure names |

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub use fastrand::Rng;

/// Runs `case` with one seed after another. It says whether its input got past the first checks.
pub fn fuzz(target: &str, few: u64, mut case: impl FnMut(&mut Rng) -> bool) {
    let number = |name| env::var(name).ok().map(|it| it.parse::<u64>().expect(name));
    let (first, time) = (number("FUZZ_SEED").unwrap_or(0), number("FUZZ_SECONDS"));
    let (began, mut cases, mut accepted, mut slowest) = (Instant::now(), 0, 0, (Duration::ZERO, 0));
    while time.map_or(cases < few, |it| began.elapsed().as_secs() < it) {
        let (seed, started) = (first + cases, Instant::now());
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed))));
        accepted +=
            u64::from(outcome.unwrap_or_else(|_| panic!("{target}: FUZZ_SEED={seed} fails")));
        (cases, slowest) = (cases + 1, slowest.max((started.elapsed(), seed)));
    }
    let (time, seed) = slowest;
    println!("{target}: {cases} cases, {accepted} accepted; the slowest, {seed}, took {time:.1?}");
    assert!(accepted > 0, "{target}: every case was refused out of hand");
}

/// A number at which arithmetic tends to go wrong, or one near `old`.
pub fn awkward(random: &mut Rng, old: u32) -> u32 {
    match random.u8(..6) {
        0 => random.u32(..),
        1 => random.u32(..40),
        2 => old ^ 1 << random.u32(..32),
        3 => old.wrapping_add_signed(random.i32(-16..=16) << random.u32(..8)),
        4 => u32::MAX - random.u32(..40),
        _ => (1_u32 << random.u32(..32)).wrapping_add_signed(random.i32(-1..=1)),
    }
}

/// Sound inputs, and words of their language.
pub struct Samples {
    inputs: Vec<Vec<u8>>,
    words: &'static [&'static str],
}

impl Samples {
    pub fn new(inputs: impl IntoIterator<Item = Vec<u8>>, words: &'static [&'static str]) -> Self {
        let inputs = inputs.into_iter().collect();
        Self { inputs, words }
    }

    /// One of the inputs with a few changes. If there are words it is taken to be text.
    pub fn mutant(&self, random: &mut Rng) -> Vec<u8> {
        let mut bytes = random.choice(&self.inputs).expect("there is a sample").clone();
        for _ in 0..1 << random.u32(..4) {
            match random.choice(self.words) {
                Some(word) => edit_text(random, &mut bytes, word),
                None => edit_binary(random, &mut bytes),
            }
        }
        bytes
    }
}

fn edit_binary(random: &mut Rng, bytes: &mut Vec<u8>) {
    let (length, Some(last)) = (bytes.len(), bytes.len().checked_sub(4)) else {
        return;
    };
    // Headers and tables gather at the two ends of a file.
    let reach = last.min(64 << random.u32(..6));
    let from_an_end = random.usize(..=reach);
    let at = [from_an_end, last - from_an_end, random.usize(..=last)][random.usize(..3)];
    match random.u8(..40) {
        0 => bytes.truncate(at),
        1..4 => {
            bytes.copy_within(at..(at + 40).min(length), random.usize(..=length.saturating_sub(40)))
        }
        4..16 => bytes[at] = random.u8(..),
        _ => {
            let word = bytes[at & !3..].first_chunk_mut().expect("it is not at the end");
            *word = awkward(random, u32::from_le_bytes(*word)).to_le_bytes();
        }
    }
}

fn edit_text(random: &mut Rng, text: &mut Vec<u8>, word: &str) {
    let at = random.usize(..=text.len());
    let until = |is_end: fn(&u8) -> bool, from: usize| {
        from + text[from..].iter().position(is_end).unwrap_or(text.len() - from)
    };
    let (range, new) = match random.u8(..12) {
        0 => (at..text.len().min(at + 1), vec![random.u8(..)]),
        1 => (at..until(|&it| b"\n,".contains(&it), at), Vec::new()),
        2 | 3 => (at..at, word.into()),
        4 => (at..at, word.repeat(random.usize(..2000)).into()),
        _ => {
            let start = until(u8::is_ascii_digit, at);
            let end = until(|&it| !it.is_ascii_alphanumeric() && it != b'_', start);
            let old = String::from_utf8_lossy(&text[start..end]).replace('_', "");
            let old =
                (old.strip_prefix("0x")).map_or(old.parse(), |it| u32::from_str_radix(it, 16));
            (start..end, awkward(random, old.unwrap_or(0)).to_string().into())
        }
    };
    text.splice(range, new);
}
