//! Copies by this core's share of an EDMA3 controller.
//!
//! Each copy takes a free channel, whose bit is its ticket. A parameter set holds one rectangle with
//! 16-bit sizes and pitches. Anything more becomes a chain: sets that are linked, each of which
//! triggers the channel again when it is done.

use core::cell::Cell;

use sidecore_abi::platform::{Edma, L1D, L2_CACHE};
use sidecore_abi::services::Ticket;
use sidecore_abi::{Address, LINE, Size, Span};
use sidecore_services::{Rectangle, Shape};

use crate::caches;
use crate::cpu::{self, OneCore, Volatile};
use crate::image::platform;

const CHANNEL_MAP: u32 = 0x100;
const STATUS: u32 = 0x640;
const SETS: u32 = 0x4000;
// These have a bit for each channel.
const CLEAR_MISSED: u32 = 0x308;
const TRIGGER: u32 = 0x1010;
const CLEAR_SECONDARY: u32 = 0x1040;
const COMPLETED: u32 = 0x1068;
const CLEAR_COMPLETED: u32 = 0x1070;

const ACTIVE: u32 = 1 << 4;
const SET_BYTES: u32 = 32;
// Within a set, which starts with its options.
const COUNTS: u32 = 0x08;
const LINK: u32 = 0x14;
const NO_LINK: u32 = 0xffff;

// A set's options.
const WHOLE_FRAMES: u32 = 1 << 2;
const CODE_SHIFT: u32 = 12;
const REPORTS: u32 = 1 << 20;
const CHAINS: u32 = 1 << 22;

const MAX_CHANNELS: usize = 16;
const MAX_COUNT: u32 = 0xffff;
/// A longer line than a set can hold is cut into lines of this size.
const CUT: u32 = 1 << 14;
/// Far more than any transfer takes. A neighbour may keep a shared controller active for ever.
const PATIENCE_CYCLES: u64 = 1 << 29;

/// A bit for each of this core's channels that has been triggered and not yet waited for.
static BUSY: OneCore<Cell<u32>> = OneCore(Cell::new(0));
static TRANSFERS: OneCore<[Cell<Transfer>; MAX_CHANNELS]> =
    OneCore([const { Cell::new(Transfer::NOTHING) }; _]);

#[derive(Clone, Copy)]
struct Transfer {
    /// A bit for each of the sets that it has besides its channel's own.
    links: u64,
    /// Covers all that it writes of global memory.
    written: Option<Span>,
}

impl Transfer {
    const NOTHING: Self = Self {
        links: 0,
        written: None,
    };
}

fn share() -> &'static Edma {
    &platform().edma[cpu::core().index()]
}

fn register(offset: u32) -> Volatile {
    Volatile::at(share().base, offset)
}

/// Where the `index`-th of this core's sets is. Each channel has the one of its own index.
fn set(index: u32) -> u32 {
    SETS + SET_BYTES * (u32::from(share().first_set) + index)
}

/// By its index among this core's.
#[derive(Clone, Copy)]
struct Channel(u32);

impl Channel {
    fn count() -> u32 {
        u32::from(share().channels).min(MAX_CHANNELS as u32)
    }

    fn among(mut bits: u32) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            let index = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(Self(index))
        })
    }

    fn number(self) -> u32 {
        u32::from(share().first_channel) + self.0
    }

    fn transfer(self) -> &'static Cell<Transfer> {
        &TRANSFERS.0[self.0 as usize % MAX_CHANNELS]
    }

    /// Its word of a register with a bit for each channel, and that bit.
    fn bit(self, offset: u32) -> (Volatile, u32) {
        let number = self.number();
        (register(offset + number / 32 * 4), 1 << (number % 32))
    }

    fn signal(self, offset: u32) {
        let (word, bit) = self.bit(offset);
        word.write(bit);
    }

    fn options(self, ending: u32) -> u32 {
        WHOLE_FRAMES | self.number() << CODE_SHIFT | ending
    }
}

/// Stops whatever was started before a crash or a reset, and makes the channels ready.
pub fn reset() {
    if Channel::count() == 0 {
        return;
    }
    // Each set is left with nothing to copy and nothing to trigger. Links are loaded into the
    // channels' own sets, so those go last.
    for index in (0..share().sets.into()).rev() {
        register(set(index)).write(WHOLE_FRAMES);
        register(set(index) + COUNTS).write(0_u32);
    }
    let end = cpu::cycles() + PATIENCE_CYCLES;
    while register(STATUS).read() & ACTIVE != 0 && cpu::cycles() < end {}
    for channel in (0..Channel::count()).map(Channel) {
        register(CHANNEL_MAP + 4 * channel.number()).write(set(channel.0) - SETS);
        channel.signal(CLEAR_SECONDARY);
        channel.signal(CLEAR_MISSED);
    }
}

#[inline(never)]
pub fn wait(ticket: Ticket) {
    for channel in Channel::among(ticket.0 & BUSY.0.get()) {
        let (completed, bit) = channel.bit(COMPLETED);
        while completed.read() & bit == 0 {}
        if let Some(written) = channel.transfer().get().written {
            caches::invalidate(written);
        }
        BUSY.0.set(BUSY.0.get() & !(1 << channel.0));
    }
}

pub fn start(copies: &mut dyn Iterator<Item = Rectangle>) -> Ticket {
    let mut chain = Chain(None);
    for copy in copies.filter(|it| it.shape.bytes != Size(0)) {
        if chain.add(copy).is_none() {
            wait(chain.start());
            copy.copy();
        }
    }
    chain.start()
}

/// What the controller must add to an address in `span`. `None` if that is not a kernel's memory, as
/// nothing would stop the controller there, or tell which kernel was to blame.
fn translation(span: Span) -> Option<u32> {
    let (sram, l1d) = (platform().sram, platform().l1d);
    let is_own = Span::new(sram.start, sram.size + L2_CACHE).contains(span)
        || (l1d != Address(0) && Span::new(l1d, L1D).contains(span));
    match is_own {
        true => Some(share().to_global),
        false => caches::is_global(span).then_some(0),
    }
}

/// Sets that have not been started yet.
struct Chain(Option<Links>);

#[derive(Clone, Copy)]
struct Links {
    channel: Channel,
    last: u32,
    /// A bit for each further set that is free.
    spare: u64,
}

impl Chain {
    /// `None` for a copy that the core must make, or would make sooner.
    fn add(&mut self, copy: Rectangle) -> Option<()> {
        let [read, written] = copy.extents().filter(|_| Channel::count() != 0)?;
        let copy = Rectangle {
            from: Address(copy.from.0.wrapping_add(translation(read)?)),
            to: Address(copy.to.0.wrapping_add(translation(written)?)),
            ..copy
        };
        let (shape, written) = (
            copy.shape,
            Some(written).filter(|&it| caches::is_global(it)),
        );
        let fits = |pitch| i16::try_from(pitch).is_ok();
        if shape.bytes.0 <= MAX_COUNT && fits(shape.from_pitch) && fits(shape.to_pitch) {
            self.add_lines(copy, written);
            return Some(());
        } else if shape.bytes < LINE {
            return None;
        }
        let (whole, rest) = (shape.bytes.0 / CUT, Size(shape.bytes.0 % CUT));
        let cut = Shape {
            bytes: Size(CUT),
            lines: whole,
            from_pitch: CUT as i32,
            to_pitch: CUT as i32,
        };
        for places in (0..shape.lines).map(|it| copy.line(it)) {
            for (shape, offset) in [(cut, 0), (Shape::line(rest), whole * CUT)] {
                let [from, to] = places.map(|it| it + Size(offset));
                if shape.bytes != Size(0) {
                    self.add_lines(Rectangle { from, to, shape }, written);
                }
            }
        }
        Some(())
    }

    /// The size and the pitches have 16 bits.
    #[inline(never)]
    fn add_lines(&mut self, copy: Rectangle, written: Option<Span>) {
        let (shape, mut done) = (copy.shape, 0);
        while done < shape.lines {
            let Links { channel, last, .. } = self.extend();
            let (lines, [from, to]) = ((shape.lines - done).min(MAX_COUNT), copy.line(done));
            let words = [
                channel.options(REPORTS),
                from.0,
                lines << 16 | shape.bytes.0,
                to.0,
                (shape.to_pitch as u32) << 16 | u32::from(shape.from_pitch as u16),
                NO_LINK,
                0,
                1,
            ];
            for (index, word) in (0..).zip(words) {
                register(last + 4 * index).write(word);
            }
            channel.transfer().update(|it| Transfer {
                written: [it.written, written].into_iter().flatten().reduce(cover),
                ..it
            });
            done += lines;
        }
    }

    /// Appends a set. With none to spare, the chain so far is made first.
    fn extend(&mut self) -> Links {
        let links = match self.0 {
            Some(Links {
                channel,
                last,
                spare,
            }) if spare != 0 => {
                let index = spare.trailing_zeros();
                let next = set(Channel::count() + index);
                register(last).write(channel.options(CHAINS));
                register(last + LINK).write(next);
                channel.transfer().update(|it| Transfer {
                    links: it.links | 1 << index,
                    ..it
                });
                Links {
                    channel,
                    last: next,
                    spare: spare & (spare - 1),
                }
            }
            Some(_) => {
                wait(self.start() | Ticket::ALL);
                Links::new()
            }
            None => Links::new(),
        };
        *self.0.insert(links)
    }

    #[inline(never)]
    fn start(&mut self) -> Ticket {
        let Some(Links { channel, .. }) = self.0.take() else {
            return Ticket::NONE;
        };
        channel.signal(CLEAR_COMPLETED);
        // The controller reads memory, which the kernel's stores may not have reached.
        cpu::fence();
        channel.signal(TRIGGER);
        BUSY.0.set(BUSY.0.get() | 1 << channel.0);
        Ticket(1 << channel.0)
    }
}

impl Links {
    #[inline(never)]
    fn new() -> Self {
        if BUSY.0.get().trailing_ones() == Channel::count() {
            wait(Ticket::ALL);
        }
        let channel = Channel(BUSY.0.get().trailing_ones());
        channel.transfer().set(Transfer::NOTHING);
        let count = u32::from(share().sets) - Channel::count();
        let all = !u64::MAX.unbounded_shl(count);
        let busy = Channel::among(BUSY.0.get());
        Self {
            channel,
            last: set(channel.0),
            spare: busy.fold(all, |spare, it| spare & !it.transfer().get().links),
        }
    }
}

fn cover(one: Span, other: Span) -> Span {
    let start = one.start.min(other.start);
    Span::new(start, one.end().max(other.end()) - start)
}
