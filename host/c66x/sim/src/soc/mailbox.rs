//! The OMAP mailbox, and the crossbar that carries its interrupt to a core.

use std::collections::VecDeque;

use sidecore_board::Mailbox as Placement;

use super::signal::{Event, Signal};
use super::{Access, HOST_EVENT, NO_SUCH_REGISTER, Reply};

const FIFOS: usize = Placement::FIFOS as usize;
const USERS: usize = Placement::USERS as usize;
const DEPTH: usize = 4;
const FIRST_CROSSBAR_EVENT: u8 = 32;

const MESSAGE: u32 = 0x40;
const FIFO_STATUS: u32 = 0x80;
const MESSAGE_STATUS: u32 = 0xc0;
const INTERRUPTS: u32 = 0x100;
const END_OF_INTERRUPT: u32 = 0x140;

// Within each user's sixteen bytes of `INTERRUPTS`.
const RAW_STATUS: u32 = 0x0;
const CLEAR_STATUS: u32 = 0x4;
const SET_ENABLE: u32 = 0x8;
const CLEAR_ENABLE: u32 = 0xc;

/// Bit `2m` is a message in FIFO `m`, and bit `2m + 1` room in it.
#[derive(Clone, Copy, Default)]
struct User {
    status: u32,
    enabled: u32,
    asserted: bool,
}

pub(super) struct Mailbox {
    pub placement: Placement,
    fifos: [VecDeque<u32>; FIFOS],
    users: [User; USERS],
    /// Two slots to a word.
    crossbar: [u32; Placement::CROSSBAR_SLOTS as usize / 2],
}

impl Mailbox {
    pub fn new(placement: Placement) -> Self {
        Self {
            placement,
            fifos: Default::default(),
            users: Default::default(),
            crossbar: Default::default(),
        }
    }

    pub fn access(&mut self, offset: u32, access: Access) -> Reply {
        match offset {
            MESSAGE..INTERRUPTS => self.access_fifo(offset, access),
            INTERRUPTS..END_OF_INTERRUPT => self.access_interrupts(offset, access),
            END_OF_INTERRUPT => Ok(0),
            _ => Err(NO_SUCH_REGISTER),
        }
    }

    fn access_fifo(&mut self, offset: u32, access: Access) -> Reply {
        let fifo = self.fifos.get_mut(offset as usize % 0x40 / 4);
        let fifo = fifo.ok_or(NO_SUCH_REGISTER)?;
        match (offset & !0x3f, access) {
            (MESSAGE, Access::Read) => Ok(fifo.pop_front().unwrap_or(0)),
            (MESSAGE, Access::Write(_)) if fifo.len() == DEPTH => {
                Err("the mailbox is full and would drop the message")
            }
            (MESSAGE, Access::Write(message)) => {
                fifo.push_back(message);
                Ok(0)
            }
            (FIFO_STATUS, Access::Read) => Ok((fifo.len() == DEPTH).into()),
            (MESSAGE_STATUS, Access::Read) => Ok(fifo.len() as u32),
            _ => Err(NO_SUCH_REGISTER),
        }
    }

    fn access_interrupts(&mut self, offset: u32, access: Access) -> Reply {
        let user = &mut self.users[(offset - INTERRUPTS) as usize / 16];
        match (offset % 16, access) {
            (RAW_STATUS, Access::Read) => return Ok(user.status),
            (CLEAR_STATUS, Access::Read) => return Ok(user.status & user.enabled),
            (_, Access::Read) => return Ok(user.enabled),
            (CLEAR_STATUS, Access::Write(bits)) => {
                user.status &= !bits;
                user.asserted = false;
            }
            (SET_ENABLE, Access::Write(bits)) => user.enabled |= bits,
            (CLEAR_ENABLE, Access::Write(bits)) => user.enabled &= !bits,
            (_, Access::Write(bits)) => user.status |= bits,
        }
        Ok(0)
    }

    pub fn access_crossbar(&mut self, offset: u32, access: Access) -> u32 {
        if let Access::Write(_) = access {
            // A line that is already high shows as an edge on its new route.
            self.users[usize::from(self.placement.user)].asserted = false;
        }
        access.apply(&mut self.crossbar[offset as usize / 4])
    }

    /// Signals every interrupt line that has just risen. The lines that are not the core's go to
    /// the host.
    pub fn update_interrupts(&mut self, core: &Signal, host: &Signal) {
        let conditions = self.fifos.iter().rev().fold(0, |bits, fifo| {
            bits << 2 | u32::from(fifo.len() < DEPTH) << 1 | u32::from(!fifo.is_empty())
        });
        for (index, user) in (0..).zip(&mut self.users) {
            user.status |= conditions;
            let was_asserted = user.asserted;
            user.asserted = user.status & user.enabled != 0;
            if was_asserted || !user.asserted {
                continue;
            }
            if index != self.placement.user {
                host.raise(HOST_EVENT);
                continue;
            }
            let slots = self.crossbar.iter().flat_map(|w| [w & 0xffff, w >> 16]);
            for (event, source) in (FIRST_CROSSBAR_EVENT..).zip(slots) {
                if source == self.placement.crossbar_source.into() {
                    core.raise(Event(event));
                }
            }
        }
    }
}
