//! Copies that may run beside the core.

use sidecore_abi::services::Ticket;
use sidecore_abi::{Address, Size, Span};
use zerocopy::{FromBytes, IntoBytes};

use crate::{Machine, memory};

/// Lines of equal length, and how far each starts from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes)]
#[repr(C)]
pub struct Shape {
    pub bytes: Size,
    pub lines: u32,
    pub from_pitch: i32,
    pub to_pitch: i32,
}

#[derive(Clone, Copy, Debug)]
pub struct Rectangle {
    pub from: Address,
    pub to: Address,
    pub shape: Shape,
}

impl Shape {
    /// Lines that are packed on both sides become one.
    pub fn new(bytes: Size, lines: u32, [from_pitch, to_pitch]: [i32; 2]) -> Self {
        let is_packed = lines == 1 || [from_pitch, to_pitch] == [bytes.0.cast_signed(); 2];
        match bytes.0.checked_mul(lines) {
            Some(all) if is_packed || all == 0 => Self::line(Size(all)),
            _ => Self {
                bytes,
                lines,
                from_pitch,
                to_pitch,
            },
        }
    }

    pub fn line(bytes: Size) -> Self {
        Self {
            bytes,
            lines: 1,
            from_pitch: 0,
            to_pitch: 0,
        }
    }
}

impl Rectangle {
    /// Where a line is read and written.
    pub fn line(self, index: u32) -> [Address; 2] {
        let at = |start: Address, pitch: i32| {
            Address(start.0.wrapping_add(index.wrapping_mul(pitch as u32)))
        };
        [
            at(self.from, self.shape.from_pitch),
            at(self.to, self.shape.to_pitch),
        ]
    }

    /// From the lowest byte to the highest, of what is read and of what is written. `None` if
    /// either wraps around.
    pub fn extents(self) -> Option<[Span; 2]> {
        let extent = |first: Address, pitch: i32| {
            let reach = (pitch.unsigned_abs()).checked_mul(self.shape.lines.checked_sub(1)?)?;
            let start = first.0.checked_sub(if pitch < 0 { reach } else { 0 })?;
            let size = reach.checked_add(self.shape.bytes.0)?;
            start.checked_add(size)?;
            Some(Span::new(Address(start), Size(size)))
        };
        Some([
            extent(self.from, self.shape.from_pitch)?,
            extent(self.to, self.shape.to_pitch)?,
        ])
    }

    /// Has the core itself make the copy.
    #[inline(never)]
    pub fn copy(self) {
        for [from, to] in (0..self.shape.lines).map(|it| self.line(it)) {
            memory::copy(Span::new(from, self.shape.bytes), to);
        }
    }
}

pub fn start_all<M: Machine>(copies: &mut dyn Iterator<Item = Rectangle>) -> Ticket {
    M::state().changing();
    M::start_copies(copies)
}

#[inline(never)]
pub extern "C" fn start<M: Machine>(
    from: Address,
    to: Address,
    bytes: Size,
    lines: u32,
    from_pitch: i32,
    to_pitch: i32,
) -> Ticket {
    let shape = Shape::new(bytes, lines, [from_pitch, to_pitch]);
    start_all::<M>(&mut [Rectangle { from, to, shape }].into_iter())
}

pub extern "C" fn wait<M: Machine>(ticket: Ticket) {
    M::await_copies(ticket);
}

pub extern "C" fn plain<M: Machine>(
    with: Ticket,
    to: Address,
    from: Address,
    size: Size,
) -> Ticket {
    with | start::<M>(from, to, size, 1, 0, 0)
}

/// One side is packed, and the lines of the other are `stride` lines apart.
pub extern "C" fn strided<M: Machine, const GATHERS: bool>(
    with: Ticket,
    to: Address,
    from: Address,
    bytes: Size,
    lines: u32,
    stride: i32,
) -> Ticket {
    let strides = if GATHERS { [stride, 1] } else { [1, stride] };
    let [from_pitch, to_pitch] = strides.map(|it| it.wrapping_mul(bytes.0.cast_signed()));
    with | start::<M>(from, to, bytes, lines, from_pitch, to_pitch)
}
