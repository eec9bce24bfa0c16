//! The `cpu` device: threads of a child process, rung by futex.

use std::sync::Arc;

use sidecore_abi::CoreId;
use sidecore_abi::futex::Party;
use sidecore_abi::mailbox::Mailbox;
use sidecore_wake::{is_apart, note_waker};

use super::Transport;
use super::process::Process;
use crate::{Description, Error, Memory, bell, system};

pub struct Cpu {
    process: Process,
    memory: Arc<Memory>,
    mailbox: Mailbox,
    host: &'static Party,
}

impl Cpu {
    pub fn start(device: &Description, memory: &Arc<Memory>) -> Result<Self, Error> {
        let bell = bell::mapping()?.file().try_clone();
        let bell = bell.map_err(system("share the doorbell"))?;
        Ok(Self {
            process: Process::spawn(device, memory, bell.into())?,
            memory: memory.clone(),
            mailbox: device.mailbox(),
            host: bell::host_party()?,
        })
    }

    fn party(&self, core: CoreId) -> &Party {
        Party::of_core(self.memory.window(), self.mailbox, core)
    }
}

impl Transport for Cpu {
    fn ring(&self, core: CoreId) {
        note_waker(&self.host.whereabouts);
        self.party(core).bell.ring();
    }

    fn stopped(&self) -> Option<&str> {
        self.process.end()
    }

    fn naps_are_visible(&self) -> bool {
        true
    }

    fn worth_spinning(&self, core: CoreId) -> bool {
        is_apart(&self.host.whereabouts, &self.party(core).whereabouts)
    }
}
