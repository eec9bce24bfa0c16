//! Doorbells between Linux processes, in memory that both map.
//!
//! Each core's [`Party`] follows the mailbox. The host's has a file of its own, so that one bell
//! serves all of a process's devices.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::time::Duration;

use rustix::thread::futex::{self, Flags, Timespec};

use crate::mailbox::Mailbox;
use crate::{Caches, CoreId, CoreSet, Size, Span, Window};

/// Wakes whoever sleeps on it. All zeros is a valid bell.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub struct Bell {
    rings: AtomicU32,
    sleepers: AtomicU32,
}

/// Taken before looking for work, so that a ring in between is not slept through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(u32);

impl Bell {
    #[inline]
    pub fn ticket(&self) -> Ticket {
        Ticket(self.rings.load(SeqCst))
    }

    #[inline]
    pub fn ring(&self) {
        self.rings.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) != 0 {
            // Waking cannot fail on a mapped word.
            let _ = futex::wake(&self.rings, Flags::empty(), i32::MAX as u32);
        }
    }

    /// Sleeps unless the bell has rung since `ticket`. It may return early.
    pub fn sleep(&self, ticket: Ticket, limit: Option<Duration>) {
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        self.sleepers.fetch_add(1, SeqCst);
        // A changed word, a signal and the time limit all just end the sleep.
        let _ = futex::wait(&self.rings, Flags::empty(), ticket.0, limit.as_ref());
        self.sleepers.fetch_sub(1, SeqCst);
    }
}

/// The host CPU on which a thread was last seen. Spinning for a peer on one's own CPU only keeps
/// that peer from running.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub struct Whereabouts(AtomicU32);

impl Whereabouts {
    #[inline]
    pub fn cpu(&self) -> Option<u32> {
        self.0.load(Relaxed).checked_sub(1)
    }

    #[inline]
    pub fn note(&self, cpu: Option<u32>) {
        // A store on every call would take the line away from the peer.
        if self.cpu() != cpu {
            self.0.store(cpu.map_or(0, |it| it + 1), Relaxed);
        }
    }
}

/// One side of a conversation.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Party {
    pub bell: Bell,
    pub whereabouts: Whereabouts,
}

impl Party {
    /// The place of all the cores' parties.
    pub fn area(mailbox: Mailbox) -> Span {
        Span::new(mailbox.span().end(), Size::of::<Self>() * CoreSet::CAPACITY)
    }

    #[inline]
    pub fn of_core(window: &Window<impl Caches>, mailbox: Mailbox, core: CoreId) -> &Self {
        let start = Self::area(mailbox).start + Size::of::<Self>() * core.0;
        Self::at(window, Span::new(start, Size::of::<Self>()))
    }

    /// The party at the start of the window.
    #[inline]
    pub fn of_host(window: &Window<impl Caches>) -> &Self {
        Self::at(window, Span::new(window.span().start, Size::of::<Self>()))
    }

    #[inline]
    fn at(window: &Window<impl Caches>, span: Span) -> &Self {
        let party = window.pointer(span).cast::<Self>();
        assert!(party.is_aligned());
        // SAFETY: in bounds and aligned. It holds only atomics, for which any value is sound.
        unsafe { party.as_ref() }
    }
}
