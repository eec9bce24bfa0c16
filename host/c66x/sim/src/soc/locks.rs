//! Hardware locks: AM57x's spinlocks and KeyStone's semaphores.

use sidecore_board::{LockKind, Locks as Placement};

use super::{Access, Reply};

pub(super) struct Locks {
    pub placement: Placement,
    taken: Vec<bool>,
}

impl Locks {
    pub fn new(placement: Placement) -> Self {
        let taken = vec![false; placement.count.into()];
        Self { placement, taken }
    }

    pub fn access(&mut self, offset: u32, access: Access) -> Reply {
        let free = match self.placement.kind {
            LockKind::Spinlock => 0,
            LockKind::Semaphore => 1,
        };
        let taken = &mut self.taken[offset as usize / 4];
        match access {
            Access::Read => Ok(free ^ u32::from(std::mem::replace(taken, true))),
            Access::Write(value) if value == free => {
                *taken = false;
                Ok(0)
            }
            Access::Write(_) => Err("this value does not release the lock"),
        }
    }
}
