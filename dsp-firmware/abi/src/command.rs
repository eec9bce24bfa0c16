//! What the host asks of a core, and what it hears back.
//!
//! In a ring, a command is a [`Header`], the record of its [`Kind`] and that record's payload. It
//! starts on a line boundary. A core finishes one command of a ring before it starts the next.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::fault::Fault;
use crate::kernel::{MAX_ARGUMENTS, Range};
use crate::services::Lasting;
use crate::{Address, Caches, CoreSet, LINE, Position, Ring, Size, Slot, Span, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command<'a> {
    /// Does nothing, so it finishes when everything before it has.
    Marker,
    Launch(Launch, &'a [u8]),
    Copy(Transfer),
    /// Repeats a pattern, whose size is a power of two of at most a line.
    Fill(Span, &'a [u8]),
}

/// Runs a kernel over a range of at most 2^32 - 1 work-groups. The payload is its argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Launch {
    pub entry: Address,
    /// The program's code, which a core drops from its instruction cache when `load` is new to it.
    pub code: Span,
    pub load: LoadId,
    pub range: Range,
    pub needs: Needs,
    /// The most time that any one core may spend in it.
    pub limit: Millis,
    pub lasting: Lasting,
}

/// The memory that one work-group takes, so that a core can give it the fastest that has room.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(C)]
pub struct Needs {
    pub local_memory: Size,
    pub stack: Size,
    pub context: Size,
}

/// Tells apart the programs that a client loads, as one may take the place of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct LoadId(pub u32);

/// Copies between ranges that do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Transfer {
    pub from: Span,
    pub to: Address,
}

/// How a command is to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The cores that may help the one whose ring holds the command.
    pub cores: CoreSet,
    /// Whether the [`Outcome`] must have times.
    pub timed: bool,
    /// Whether each core reports its [stints](crate::output::Stint).
    pub traced: bool,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    kind: Kind,
    timed: u8,
    traced: u8,
    payload: Size,
    cores: CoreSet,
}

#[derive(Clone, Copy, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
struct Kind(u16);

impl Kind {
    const MARKER: Self = Self(1);
    const LAUNCH: Self = Self(2);
    const COPY: Self = Self(3);
    const FILL: Self = Self(4);
}

/// Room for a command's payload, aligned as kernels expect their arguments.
#[repr(C, align(8))]
pub struct Payload([u8; MAX_ARGUMENTS.bytes()]);

impl Default for Payload {
    fn default() -> Self {
        Self([0; _])
    }
}

impl<'a> Command<'a> {
    #[inline]
    fn parts(&self) -> (Kind, &[u8], &[u8]) {
        match self {
            Self::Marker => (Kind::MARKER, &[], &[]),
            Self::Launch(launch, arguments) => (Kind::LAUNCH, launch.as_bytes(), arguments),
            Self::Copy(transfer) => (Kind::COPY, transfer.as_bytes(), &[]),
            Self::Fill(span, pattern) => (Kind::FILL, span.as_bytes(), pattern),
        }
    }

    /// The room that this takes in a ring.
    #[inline]
    pub fn size(&self) -> Size {
        let (_, record, payload) = self.parts();
        (Size::of::<Header>() + Size::of_val(record) + Size::of_val(payload)).round_up(LINE)
    }

    #[inline]
    pub fn write(&self, terms: Terms, window: &Window<impl Caches>, ring: Ring, at: Position) {
        let (kind, record, payload) = self.parts();
        let header = Header {
            kind,
            timed: terms.timed.into(),
            traced: terms.traced.into(),
            payload: Size::of_val(payload),
            cores: terms.cores,
        };
        let at = ring.write(window, at, header.as_bytes());
        let at = ring.write(window, at, record);
        ring.write(window, at, payload);
    }

    /// Copies a command out of a ring. `None` if what lies there is no command.
    #[inline(always)]
    pub fn read(
        window: &Window<impl Caches>,
        ring: Ring,
        at: Position,
        payload: &'a mut Payload,
    ) -> Option<(Self, Terms)> {
        // A header and a record fit one line, so only the payload can wrap.
        const { assert!(size_of::<Header>() + size_of::<Launch>() <= LINE.bytes()) };
        let start = ring.0.start + ring.offset(at);
        let (header, record) = (
            window.get(Slot::<Header>::at(start)),
            start + Size::of::<Header>(),
        );
        let payload = payload.0.get_mut(..header.payload.bytes())?;
        let is_empty = payload.is_empty();
        let after = move |record: Size| -> &'a [u8] {
            let payload = payload;
            if !is_empty {
                ring.read(window, at + Size::of::<Header>() + record, payload);
            }
            payload
        };
        let command = match header.kind {
            Kind::MARKER if is_empty => Self::Marker,
            Kind::LAUNCH => Self::Launch(window.get(Slot::at(record)), after(Size::of::<Launch>())),
            Kind::COPY if is_empty => Self::Copy(window.get(Slot::at(record))),
            Kind::FILL => Self::Fill(window.get(Slot::at(record)), after(Size::of::<Span>())),
            _ => return None,
        };
        let terms = Terms {
            cores: header.cores,
            timed: header.timed != 0,
            traced: header.traced != 0,
        };
        Some((command, terms))
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Outcome {
    pub fault: Fault,
    /// By the core's own clock, and only if the command was timed.
    pub started: Nanos,
    pub ended: Nanos,
}

/// A time limit in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Millis(pub u32);

impl Millis {
    pub const UNLIMITED: Self = Self(0);

    /// Rounds up, to at least one.
    pub fn covering(time: Nanos) -> Self {
        Self(time.0.div_ceil(1_000_000).clamp(1, u32::MAX.into()) as u32)
    }

    #[inline]
    pub fn time(self) -> Option<Nanos> {
        (self != Self::UNLIMITED).then(|| Nanos(u64::from(self.0) * 1_000_000))
    }
}

/// A time or a duration in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Nanos(pub u64);

impl Nanos {
    pub const fn micros(micros: u64) -> Self {
        Self(micros * 1000)
    }

    #[inline]
    pub fn since(self, earlier: Self) -> Self {
        Self(self.0.saturating_sub(earlier.0))
    }
}
