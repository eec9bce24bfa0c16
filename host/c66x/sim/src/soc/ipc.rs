//! KeyStone's doorbell registers.

use sidecore_board::Ipc as Placement;

use super::signal::{Event, Signal};
use super::{Access, HOST_EVENT, NO_SUCH_REGISTER, Reply};

const HOST: usize = 8;
const ACKNOWLEDGE: u32 = 0x40;
const RING: u32 = 1;
const SOURCE_BITS: u32 = !0xf;
const KICK_KEYS: [u32; 2] = [0x83e7_0b13, 0x95a4_f1e0];

pub(super) struct Ipc {
    pub placement: Placement,
    /// Who has rung each core, and then the host.
    sources: [u32; HOST + 1],
    pub kick: [u32; 2],
}

impl Ipc {
    /// Unlocked, as Linux needs it to be.
    pub fn new(placement: Placement) -> Self {
        Self {
            placement,
            sources: Default::default(),
            kick: KICK_KEYS,
        }
    }

    pub fn access(
        &mut self,
        offset: u32,
        access: Access,
        cores: &[Signal],
        host: &Signal,
    ) -> Reply {
        let receiver = (offset % ACKNOWLEDGE / 4) as usize;
        let (signal, event) = match cores.get(receiver) {
            Some(core) => (core, Event(self.placement.event)),
            None if receiver == HOST => (host, HOST_EVENT),
            None => return Err(NO_SUCH_REGISTER),
        };
        let sources = &mut self.sources[receiver];
        match access {
            Access::Read => {}
            Access::Write(_) if self.kick != KICK_KEYS => {
                return Err("the KICK registers have locked this block");
            }
            Access::Write(bits) if offset >= ACKNOWLEDGE => *sources &= !bits,
            Access::Write(bits) => {
                *sources |= bits & SOURCE_BITS;
                if bits & RING != 0 {
                    signal.raise(event);
                }
            }
        }
        Ok(*sources)
    }
}
