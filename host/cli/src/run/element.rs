//! OpenCL C's scalar and vector types, as text and as bytes.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Result, anyhow};
use zerocopy::{FromBytes, Immutable, IntoBytes};

pub struct Scalar {
    pub name: &'static str,
    /// Its name in a .npy header, less the byte order.
    pub numpy: &'static str,
    pub size: usize,
    parse: fn(&str) -> Option<Vec<u8>>,
    show: fn(&[u8]) -> String,
}

const fn scalar<T>(name: &'static str, numpy: &'static str) -> Scalar
where
    T: FromStr + Display + FromBytes + IntoBytes + Immutable,
{
    Scalar {
        name,
        numpy,
        size: size_of::<T>(),
        parse: |text| Some(text.parse::<T>().ok()?.as_bytes().into()),
        show: |bytes| {
            T::read_from_bytes(bytes)
                .map(|it| it.to_string())
                .unwrap_or_default()
        },
    }
}

static SCALARS: [Scalar; 11] = [
    scalar::<i8>("char", "i1"),
    scalar::<u8>("uchar", "u1"),
    scalar::<i16>("short", "i2"),
    scalar::<u16>("ushort", "u2"),
    scalar::<i32>("int", "i4"),
    scalar::<u32>("uint", "u4"),
    scalar::<i64>("long", "i8"),
    scalar::<u64>("ulong", "u8"),
    scalar::<half::f16>("half", "f2"),
    scalar::<f32>("float", "f4"),
    scalar::<f64>("double", "f8"),
];

#[derive(Clone, Copy)]
pub struct Element {
    pub scalar: &'static Scalar,
    pub lanes: usize,
}

impl Element {
    /// What stands in for a struct, whose layout only its author knows.
    pub const BYTE: Self = Self {
        scalar: &SCALARS[1],
        lanes: 1,
    };

    /// The element of a type such as `float4*`, or `None` for a struct.
    pub fn of(type_name: &str) -> Option<Self> {
        let name = type_name.trim_end_matches('*');
        let (name, lanes) = name.split_at(
            name.find(|it: char| it.is_ascii_digit())
                .unwrap_or(name.len()),
        );
        Some(Self {
            scalar: SCALARS.iter().find(|it| it.name == name)?,
            lanes: if lanes.is_empty() {
                1
            } else {
                lanes.parse().ok()?
            },
        })
    }

    /// A vector of three takes the room of four.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    pub fn size(self) -> usize {
        self.scalar.size * self.stored_lanes()
    }

    /// The bytes of whole elements, from their lanes.
    pub fn parse(self, lanes: &[&str]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for element in lanes.chunks(self.lanes) {
            anyhow::ensure!(
                element.len() == self.lanes,
                "each element needs {} numbers",
                self.lanes
            );
            for lane in element {
                let name = self.scalar.name;
                bytes.extend(
                    (self.scalar.parse)(lane).ok_or_else(|| anyhow!("{lane} is not a `{name}`"))?,
                );
            }
            bytes.resize(bytes.len().next_multiple_of(self.size()), 0);
        }
        Ok(bytes)
    }

    pub fn show(self, element: &[u8]) -> String {
        let lanes = element.chunks(self.scalar.size).take(self.lanes);
        lanes.map(self.scalar.show).collect::<Vec<_>>().join(",")
    }
}
