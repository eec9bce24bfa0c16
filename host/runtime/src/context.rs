use std::sync::Arc;

use parking_lot::Mutex;

use crate::destructors::Destructors;
use crate::session::Session;
use crate::{Device, Error, Result, scheduler};

type Listener = Arc<dyn Fn(&Error) + Send + Sync>;

/// Running devices that share buffers, programs and events.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    devices: Vec<Device>,
    /// For each device, where its session is in `sessions`. Parts of one device share one.
    sites: Vec<Site>,
    sessions: Vec<Arc<Session>>,
    listener: Mutex<Option<Listener>>,
    destructors: Destructors,
}

/// One of the separate memories of a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site(pub usize);

impl Context {
    /// Starts the devices. One that is named twice counts once.
    pub fn new(devices: impl IntoIterator<Item = Device>) -> Result<Self> {
        let mut inner = Inner {
            devices: Vec::new(),
            sites: Vec::new(),
            sessions: Vec::new(),
            listener: Mutex::default(),
            destructors: Destructors::default(),
        };
        for device in devices {
            if inner.devices.contains(&device) {
                continue;
            }
            let session = device.session()?;
            let known = inner
                .sessions
                .iter()
                .position(|it| Arc::ptr_eq(it, &session));
            inner
                .sites
                .push(Site(known.unwrap_or(inner.sessions.len())));
            inner.sessions.extend(known.is_none().then_some(session));
            inner.devices.push(device);
        }
        if inner.devices.is_empty() {
            return Err(Error::Value("a context needs a device"));
        }
        Ok(Self(Arc::new(inner)))
    }

    /// Its devices, each once, in the order given.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// Has `listener` called, on another thread, when one of this context's commands faults or
    /// loses its device, or its compiler dies.
    pub fn on_fault(&self, listener: impl Fn(&Error) + Send + Sync + 'static) {
        *self.0.listener.lock() = Some(Arc::new(listener));
    }

    /// Has `destructor` called when nothing uses the context any more. The last added runs first.
    pub fn on_drop(&self, destructor: impl FnOnce() + Send + 'static) {
        self.0.destructors.add(destructor);
    }

    /// Tells the log and the listener of a fault that is no command's.
    pub(crate) fn report(&self, error: Error) {
        log::error!("{error}");
        if let Some(listener) = self.listener() {
            scheduler::call(Box::new(move || listener(&error)));
        }
    }

    pub(crate) fn listener(&self) -> Option<Listener> {
        self.0.listener.lock().clone()
    }

    pub(crate) fn index_of(&self, device: &Device) -> Result<usize> {
        let index = self.0.devices.iter().position(|it| it == device);
        index.ok_or(Error::ForeignDevice)
    }

    /// The index of the device that stands for `device` here: itself, or one that it is part of.
    pub(crate) fn covering(&self, device: &Device) -> Result<usize> {
        let index = device.lineage().find_map(|it| self.index_of(it).ok());
        index.ok_or(Error::ForeignDevice)
    }

    pub(crate) fn site(&self, device_index: usize) -> Site {
        self.0.sites[device_index]
    }

    pub(crate) fn sessions(&self) -> &[Arc<Session>] {
        &self.0.sessions
    }

    pub(crate) fn session(&self, site: Site) -> &Session {
        &self.0.sessions[site.0]
    }

    #[inline]
    pub(crate) fn check_owns(&self, what: &'static str, owner: &Self) -> Result<()> {
        match self == owner {
            true => Ok(()),
            false => Err(Error::ForeignContext(what)),
        }
    }
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
