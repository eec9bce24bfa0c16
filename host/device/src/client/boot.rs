//! Starts the cores and claims a client slot.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use sidecore_abi::mailbox::{self, ClientId, Export, MAX_EXPORTS, Mailbox, Setup};
use sidecore_abi::{Address, Size, Window};

use crate::transport::{self, Transport};
use crate::{Description, Error, Memory, host_bell};

/// Far more than any device needs, even on a machine that is overloaded.
const PATIENCE: Duration = Duration::from_secs(60);

/// What running firmware offers to kernels.
#[derive(Clone, Debug)]
pub struct Firmware {
    /// A kernel's share of each core's stack.
    pub stack: Size,
    /// Room for what one group's work-items keep across barriers.
    pub context: Size,
    pub local_memory: Size,
    exports: Vec<Export>,
}

impl Firmware {
    pub fn export(&self, name: &str) -> Option<Address> {
        let found = self.exports.iter().find(|it| it.name() == name.as_bytes());
        found.map(|export| export.address)
    }

    fn read(window: &Window, mailbox: Mailbox) -> Self {
        let greeting = window.get(mailbox.greeting());
        let exports = 0..greeting.exports.min(MAX_EXPORTS);
        Self {
            stack: greeting.stack,
            context: greeting.context,
            local_memory: greeting.local_memory,
            exports: exports
                .map(|index| window.get(mailbox.export(index)))
                .collect(),
        }
    }
}

/// Boots cores that are not running, on a clean mailbox. The heap is left as it is.
pub fn boot(
    device: &Description,
    memory: &Arc<Memory>,
    client: ClientId,
) -> Result<(Box<dyn Transport>, Firmware), Error> {
    let (window, mailbox) = (memory.window(), device.mailbox());
    memory.clear(device.control())?;
    let setup = Setup {
        cores: device.cores,
        log_level: log::max_level() as u32,
    };
    window.put(Mailbox::setup(device.shared.start), &setup);
    let generation = window.load(mailbox.generation(client)).next();
    window.store(mailbox.generation(client), generation);

    let transport = transport::start(device, memory)?;
    let (bell, began) = (host_bell()?, Instant::now());
    let answered = |core| window.load(mailbox.channel(client, core).acknowledged()) == generation;
    loop {
        let ticket = bell.ticket();
        match window.load(mailbox.version()) {
            mailbox::VERSION if mailbox.cores().all(answered) => break,
            0 | mailbox::VERSION => {}
            other => return Err(Error::FirmwareVersion(other)),
        }
        if let Some(reason) = transport.stopped() {
            return Err(Error::Stopped(reason.into()));
        }
        if began.elapsed() > PATIENCE {
            return Err(Error::Stopped("its firmware never answered".into()));
        }
        // Firmware of another version may never ring.
        bell.sleep(ticket, Some(Duration::from_millis(100)));
    }
    log::info!("{} started in {:.1?}", device.name(), began.elapsed());
    Ok((transport, Firmware::read(window, mailbox)))
}

/// Takes the first free slot by locking the byte of that number. However this process ends, the
/// system gives the slot back.
pub fn claim_slot(file: &File) -> Result<ClientId, Error> {
    let lock = |client: &ClientId| {
        let byte = libc::flock {
            l_type: libc::F_WRLCK as _,
            l_whence: libc::SEEK_SET as _,
            l_start: client.0 as _,
            l_len: 1,
            l_pid: 0,
        };
        fcntl(file, FcntlArg::F_OFD_SETLK(&byte)).is_ok()
    };
    ClientId::all().find(lock).ok_or(Error::NoSlot)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_go_to_one_holder_at_a_time() {
        let shared = tempfile::NamedTempFile::new().unwrap();
        let mut holders: Vec<_> = ClientId::all().map(|_| shared.reopen().unwrap()).collect();
        for (holder, client) in holders.iter().zip(ClientId::all()) {
            assert_eq!(claim_slot(holder).unwrap(), client);
        }
        let late = shared.reopen().unwrap();
        assert!(matches!(claim_slot(&late), Err(Error::NoSlot)));
        holders.remove(3);
        assert_eq!(claim_slot(&late).unwrap(), ClientId(3));
    }
}
