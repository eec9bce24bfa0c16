//! Kernels' output. The host does the formatting, but cannot read a core's own memory, so C's
//! [messages](sidecore_abi::kernel::PRINT) carry their strings with them.

use core::fmt::{self, Display, Write};

use sidecore_abi::kernel::CARRIES_STRINGS;
use sidecore_abi::{Address, Size, Span};
use zerocopy::{FromBytes, IntoBytes};

use crate::Machine;
use crate::memory::{self, NULL};

type Sink<'a> = &'a mut dyn FnMut(&[u8]);

/// OpenCL C's, whose message the kernel has put together.
pub extern "C" fn forward<M: Machine>(_groups: Address, message: Address, size: Size) -> i32 {
    let message = memory::bytes(Span::new(message, size));
    M::monitor().print(M::state().client.get(), &|out| out(message))
}

#[inline(never)]
fn send<M: Machine>(format: &[u8], arguments: &dyn Fn(Sink)) -> i32 {
    M::monitor().print(M::state().client.get(), &|out| {
        out(CARRIES_STRINGS.as_bytes());
        let mut field = |bytes: &[u8]| {
            out(Size::of_val(bytes).as_bytes());
            out(bytes);
            out(&[0; 3][..bytes.len().wrapping_neg() % 4]);
        };
        field(format);
        arguments(&mut field);
    })
}

/// What follows a `%`: `[flags][width][.precision][length]conversion`.
struct Specifier<'a> {
    /// The flags, width and precision.
    layout: &'a [u8],
    length: &'a [u8],
    conversion: u8,
}

impl<'a> Specifier<'a> {
    /// The first in `format`, with the text before and after it.
    fn first(format: &'a [u8]) -> Option<(&'a [u8], Self, &'a [u8])> {
        let (before, rest) = format.split_at(format.iter().position(|&it| it == b'%')?);
        let mut rest = &rest[1..];
        let mut take = |wanted: fn(u8) -> bool| {
            let count = rest.iter().take_while(|&&it| wanted(it)).count();
            rest.split_off(..count).unwrap_or_default()
        };
        let layout = take(|it| matches!(it, b'0'..=b'9' | b'-' | b'+' | b' ' | b'#' | b'.' | b'*'));
        let length = take(|it| matches!(it, b'h' | b'l' | b'L' | b'j' | b'z' | b't'));
        let specifier = Self {
            layout,
            length,
            conversion: *rest.split_off_first()?,
        };
        Some((before, specifier, rest))
    }

    fn pass(&self, list: &mut VaList, field: Sink) {
        let mut precision = None;
        for &byte in self.layout {
            precision = match byte {
                b'.' => Some(0),
                b'*' => {
                    let given: i32 = list.next();
                    field(given.as_bytes());
                    precision.and(u32::try_from(given).ok())
                }
                _ => precision
                    .map(|it: u32| (it.saturating_mul(10)).saturating_add(u32::from(byte & 0xf))),
            };
        }
        match (self.conversion.to_ascii_lowercase(), self.length) {
            (b'%', _) => {}
            (b's', _) => match list.next() {
                NULL => field(b"(null)"),
                start => field(memory::string(start, precision.unwrap_or(u32::MAX))),
            },
            (b'a' | b'e' | b'f' | b'g', _) | (_, [b'l', b'l'] | [b'j']) => {
                field(list.next::<u64>().as_bytes());
            }
            _ => field(list.next::<u32>().as_bytes()),
        }
    }
}

/// The C6000's: each argument is aligned to its size.
struct VaList(Address);

impl VaList {
    fn next<T: FromBytes>(&mut self) -> T {
        let place = Address(self.0.0.next_multiple_of(Size::of::<T>().0));
        self.0 = place + Size::of::<T>();
        memory::read(place)
    }
}

/// Returns 0, or -1 if nothing will be printed.
pub extern "C" fn vprintf<M: Machine>(format: Address, list: Address) -> i32 {
    let format = memory::string(format, u32::MAX);
    send::<M>(format, &|field| {
        let (mut rest, mut list) = (format, VaList(list));
        while let Some((_, specifier, after)) = Specifier::first(rest) {
            specifier.pass(&mut list, field);
            rest = after;
        }
    })
}

pub extern "C" fn puts<M: Machine>(text: Address) -> i32 {
    send::<M>(b"%s\n", &|field| field(memory::string(text, u32::MAX)))
}

pub extern "C" fn putchar<M: Machine>(character: i32) -> i32 {
    match send::<M>(b"%c", &|field| field(character.as_bytes())) {
        0 => character & 0xff,
        failed => failed,
    }
}

/// Bytes of unknown encoding, on one line.
struct Text<'a>(&'a [u8]);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.0.iter().filter(|&&it| it != b'\n');
        bytes.try_for_each(|&it| f.write_char(it.into()))
    }
}

pub extern "C" fn trace(text: Address) {
    log::info!("{}", Text(memory::string(text, u32::MAX)));
}

pub extern "C" fn trace_value(format: Address, value: u32) {
    let Some((before, specifier, after)) = Specifier::first(memory::string(format, u32::MAX))
    else {
        return trace(format);
    };
    let (before, after) = (Text(before), Text(after));
    match specifier.conversion {
        b'd' | b'i' => log::info!("{before}{}{after}", value.cast_signed()),
        b'x' | b'X' | b'p' => log::info!("{before}{value:x}{after}"),
        _ => log::info!("{before}{value}{after}"),
    }
}
