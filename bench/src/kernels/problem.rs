//! The arguments and the range of one launch, and what counts as the right result.

use std::ops::Range;

use anyhow::{Result, ensure};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// Of a float's size, plus that of a typical one. Contestants differ in rounding and in order.
const TOLERANCE: f32 = 1e-4;

pub struct Problem {
    pub arguments: Vec<Argument>,
    pub global: [usize; 2],
    pub local: Option<[usize; 2]>,
    /// The share of results that may be wrong, because rounding decides a comparison.
    strays: f64,
}

pub enum Argument {
    Int(usize),
    Float(f32),
    Buffer(Buffer),
}

pub struct Buffer {
    pub bytes: Vec<u8>,
    element: Element,
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Float,
    Integer { bytes: usize },
}

impl Problem {
    pub fn line<const N: usize>(items: usize, arguments: [Argument; N]) -> Self {
        Self::grid(items, 1, arguments)
    }

    pub fn grid<const N: usize>(width: usize, height: usize, arguments: [Argument; N]) -> Self {
        Self {
            arguments: arguments.into(),
            global: [width, height],
            local: None,
            strays: 0.0,
        }
    }

    pub fn in_groups(self, width: usize, height: usize) -> Self {
        let local = Some([width, height]);
        Self { local, ..self }
    }

    pub fn with_strays(self, strays: f64) -> Self {
        Self { strays, ..self }
    }

    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        self.arguments.iter().filter_map(|it| match it {
            Argument::Buffer(buffer) => Some(buffer),
            _ => None,
        })
    }

    /// Both hold all the buffers, one after the other, as they are after a launch.
    pub fn check(&self, found: &[u8], expected: &[u8]) -> Result<()> {
        ensure!(found.len() == expected.len(), "results are missing");
        let (mut start, mut changed) = (0, false);
        for (number, buffer) in self.buffers().enumerate() {
            let [found, expected] = [found, expected].map(|it| &it[start..][..buffer.bytes.len()]);
            start += buffer.bytes.len();
            changed |= expected != buffer.bytes;
            let right = buffer.element.matches(found, expected);
            let wrong = right.iter().filter(|it| !**it).count();
            ensure!(
                wrong as f64 <= self.strays * right.len() as f64,
                "{wrong} of {} elements of buffer {number} are wrong",
                right.len()
            );
        }
        ensure!(changed, "the reference computes nothing");
        Ok(())
    }
}

impl Element {
    fn matches(self, found: &[u8], expected: &[u8]) -> Vec<bool> {
        if let Self::Integer { bytes } = self {
            let pairs = found.chunks(bytes).zip(expected.chunks(bytes));
            return pairs.map(|(found, expected)| found == expected).collect();
        }
        let floats = |bytes: &[u8]| {
            Vec::from_iter(
                bytes
                    .chunks(4)
                    .filter_map(|it| f32::read_from_bytes(it).ok()),
            )
        };
        let (found, expected) = (floats(found), floats(expected));
        let typical = expected.iter().map(|it| it.abs()).sum::<f32>() / expected.len() as f32;
        let near = |(a, b): (f32, f32)| (a - b).abs() <= TOLERANCE * (b.abs() + typical);
        found.into_iter().zip(expected).map(near).collect()
    }
}

pub fn floats(values: impl IntoIterator<Item = f32>) -> Argument {
    Argument::Buffer(Buffer {
        bytes: Vec::from_iter(values).as_bytes().into(),
        element: Element::Float,
    })
}

pub fn integers<T: IntoBytes + Immutable>(values: impl IntoIterator<Item = T>) -> Argument {
    let bytes = size_of::<T>();
    Argument::Buffer(Buffer {
        bytes: Vec::from_iter(values).as_bytes().into(),
        element: Element::Integer { bytes },
    })
}

/// Makes the same buffers in every process.
pub struct Noise(pub fastrand::Rng);

impl Noise {
    pub fn new() -> Self {
        Self(fastrand::Rng::with_seed(66))
    }

    pub fn floats(&mut self, count: usize, Range { start, end }: Range<f32>) -> Argument {
        floats((0..count).map(|_| start + (end - start) * self.0.f32()))
    }

    pub fn signal(&mut self, count: usize) -> Argument {
        self.floats(count, -1.0..1.0)
    }

    pub fn bytes(&mut self, count: usize) -> Argument {
        integers((0..count).map(|_| self.0.u8(..)))
    }

    /// Small enough that long sums of their products fit in a word.
    pub fn shorts(&mut self, count: usize) -> Argument {
        integers((0..count).map(|_| self.0.i16(-1000..1000)))
    }

    pub fn words(&mut self, count: usize, below: u32) -> Argument {
        integers((0..count).map(|_| self.0.u32(..below)))
    }
}
