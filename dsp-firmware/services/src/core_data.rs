//! A program's `.mem_l2`, of which each core keeps a copy in shared memory between its turns.

use core::marker::PhantomData;

use sidecore_abi::Span;

use crate::{Lock, Machine, memory};

/// Every machine's [`Port::CoreData`](sidecore_monitor::Port::CoreData).
pub struct CoreData<M>(PhantomData<M>);

impl<M: Machine> CoreData<M> {
    fn home(first: Span) -> Span {
        let core = M::monitor().port().core();
        Span::new(first.start + first.size * core.0, first.size)
    }
}

impl<M: Machine> sidecore_monitor::CoreData for CoreData<M> {
    #[inline(never)]
    fn fetch(first: Span) {
        M::lock(Lock::CoreData);
        memory::copy(Self::home(first), M::core_data());
    }

    #[inline(never)]
    fn put_back(first: Span) {
        let home = Self::home(first);
        memory::copy(Span::new(M::core_data(), home.size), home.start);
        M::fence();
        M::unlock(Lock::CoreData);
    }
}
