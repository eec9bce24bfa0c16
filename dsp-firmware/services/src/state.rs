//! What a core knows of the kernel that it is running, and what it undoes afterwards.

use core::cell::Cell;

use sidecore_abi::command::Launch;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::platform::L2_CACHE;
use sidecore_abi::services::Ticket;
use sidecore_abi::{Address, LINE, Size, Span};

use crate::memory::NULL;
use crate::{CacheSizes, Lock, Machine, edma_manager};

const NOWHERE: Span = Span::new(NULL, Size(0));

/// Each core has its own.
pub struct State {
    pub(crate) client: Cell<ClientId>,
    pub(crate) rank: Cell<u32>,
    pub(crate) heaps: Cell<Address>,
    /// The part of L2 that is free while its cache has the usual size.
    pub(crate) scratch: Cell<Span>,

    /// Whether the kernel has done anything that must be undone.
    is_changed: Cell<bool>,
    pub(crate) caches: Cell<CacheSizes>,
    /// What is left of the L2 heap.
    pub(crate) l2_heap: Cell<Span>,
    /// The first of the EdmaMgr handles that end with the kernel.
    pub(crate) handles: Cell<Address>,
}

impl State {
    #[expect(clippy::new_without_default, reason = "only statics hold one")]
    pub const fn new() -> Self {
        Self {
            client: Cell::new(ClientId(0)),
            rank: Cell::new(0),
            heaps: Cell::new(NULL),
            scratch: Cell::new(NOWHERE),
            is_changed: Cell::new(false),
            caches: Cell::new(CacheSizes::USUAL),
            l2_heap: Cell::new(NOWHERE),
            handles: Cell::new(NULL),
        }
    }

    /// For a service that is about to leave something behind.
    pub(crate) fn changing(&self) -> &Self {
        self.is_changed.set(true);
        self
    }
}

/// Has `enter` call a kernel. However that ends, the core is then as it was before.
#[inline]
pub fn run<M: Machine, T>(
    launch: &Launch,
    groups: &Groups,
    scratch: Span,
    enter: impl FnOnce() -> T,
) -> T {
    let state = M::state();
    state.client.set(ClientId(groups.client));
    state.rank.set(groups.rank);
    state.heaps.set(launch.lasting.heaps);
    state.scratch.set(scratch);
    let outcome = enter();
    if state.is_changed.get() {
        undo::<M>(state);
    }
    outcome
}

#[cold]
fn undo<M: Machine>(state: &State) {
    M::unlock(Lock::Heaps);
    M::await_copies(Ticket::ALL);
    edma_manager::free_leftovers::<M>();
    if state.caches.replace(CacheSizes::USUAL) != CacheSizes::USUAL {
        M::resize_caches(CacheSizes::USUAL);
    }
    M::unlock(Lock::L1d);
    state.l2_heap.set(NOWHERE);
    state.is_changed.set(false);
}

/// The scratch memory of a machine that only stands in for the board, and has `room` bytes of local
/// memory. The end of those plays the L2 cache.
#[inline]
pub fn scratch_in<M: Machine>(room: Size, launch: &Launch, groups: &Groups) -> Span {
    let all = M::monitor().setup().local_memory.min(room - L2_CACHE);
    let locals = launch.needs.local_memory.round_up(LINE);
    let free = (all.0).saturating_sub(launch.lasting.core_data.size.0 + locals.0);
    Span::new(groups.local_memory + locals, Size(free))
}
