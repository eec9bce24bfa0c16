//! Starts simulated cores, and reads what their firmware offers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sidecore_abi::mailbox::{self, ClientId, Export, MAX_EXPORTS, Mailbox, Setup};
use sidecore_abi::{Address, Size};

use crate::transport::{self, Transport};
use crate::{Description, Error, Memory, Window, host_bell};

/// Far more than any device needs, even on a machine that is overloaded.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Unlike anything that a kernel is likely to store.
pub const TRIPWIRE: u32 = 0x51de_c07e;

/// What running firmware offers to kernels.
#[derive(Clone, Debug)]
pub struct Firmware {
    /// A kernel's share of each core's stack.
    pub stack: Size,
    /// Room for what one group's work-items keep across barriers.
    pub context: Size,
    pub local_memory: Size,
    pub cores: u32,
    exports: Vec<Export>,
}

impl Firmware {
    pub fn export(&self, name: &str) -> Option<Address> {
        let found = self.exports.iter().find(|it| it.name() == name.as_bytes());
        found.map(|export| export.address)
    }

    pub(super) fn read(window: &Window, mailbox: Mailbox) -> Self {
        let greeting = window.get(mailbox.greeting());
        let exports = 0..greeting.exports.min(MAX_EXPORTS);
        Self {
            stack: greeting.stack,
            context: greeting.context,
            local_memory: greeting.local_memory,
            cores: mailbox.cores().count() as u32,
            exports: exports
                .map(|index| window.get(mailbox.export(index)))
                .collect(),
        }
    }
}

/// Writes what cores must find when they start.
pub fn set_up(window: &Window, device: &Description) {
    let setup = Setup {
        cores: device.cores,
        log_level: log::max_level() as u32,
        clock_mhz: device.board.dsp.clock_mhz,
        local_memory: device.local_memory(),
    };
    window.put(Mailbox::setup(device.shared.start), &setup);
    window.store(device.tripwire(), TRIPWIRE);
}

/// Boots cores for this process alone, on a clean mailbox. The heap is left as it is.
pub fn boot(
    device: &Description,
    memory: &Arc<Memory>,
) -> Result<(ClientId, Box<dyn Transport>), Error> {
    let (window, mailbox, client) = (memory.window(), device.mailbox(), ClientId(0));
    memory.clear(device.control())?;
    set_up(window, device);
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
    Ok((client, transport))
}
