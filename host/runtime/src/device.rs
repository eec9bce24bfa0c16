use std::env;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use sidecore_abi::{CoreSet, Size};
use sidecore_device::Description;
use sidecore_image::Target;

use crate::session::Session;
use crate::ti::Limits;
use crate::{Error, Result};

static ALL: LazyLock<Result<Vec<Device>>> = LazyLock::new(|| {
    let described = Description::from_environment()?;
    let narrowed = |it: Description| Ok(Device::within(Limits::from_environment(it.cores)?, it));
    described.into_iter().map(narrowed).collect()
});

/// `double` always compiles, but OpenCL demands subnormals of a device that says so, and the C66x
/// has none. As with TI's runtime, a program can ask to be told all the same.
pub fn reports_doubles(target: Target) -> bool {
    target != Target::C66x || env::var_os("TI_OCL_ENABLE_FP64").is_some()
}

/// A device, or some of its cores. It starts with its first context and stops with its last.
#[derive(Clone)]
pub struct Device(Arc<Part>);

struct Part {
    whole: Arc<Whole>,
    parent: Option<Device>,
    cores: CoreSet,
}

struct Whole {
    description: Description,
    limits: Limits,
    session: Mutex<Weak<Session>>,
}

impl Device {
    /// The devices that SIDECORE_DEVICE asked for when this was first called.
    pub fn all() -> Result<&'static [Self]> {
        ALL.as_deref().map_err(Error::clone)
    }

    /// A device of your own choosing, whatever the environment says.
    pub fn new(description: Description) -> Self {
        Self::within(Limits::default(), description)
    }

    fn within(limits: Limits, description: Description) -> Self {
        Self(Arc::new(Part {
            parent: None,
            cores: limits.cores(description.cores),
            whole: Arc::new(Whole {
                description,
                limits,
                session: Mutex::default(),
            }),
        }))
    }

    /// A device that is not equal to this one, but has the same cores and memory.
    pub fn twin(&self) -> Self {
        Self(Arc::new(Part {
            whole: self.0.whole.clone(),
            parent: None,
            cores: self.0.cores,
        }))
    }

    /// The description of the whole device.
    pub fn description(&self) -> &Description {
        &self.0.whole.description
    }

    /// How many cores it has.
    pub fn cores(&self) -> u32 {
        self.0.cores.count()
    }

    /// The memory for buffers and programs.
    pub fn global_memory(&self) -> Size {
        self.description().heap().size
    }

    /// The largest buffer that it can hold.
    pub fn max_buffer_size(&self) -> Size {
        const FOR_PROGRAMS: Size = Size(16 << 20);
        (self.0.whole.limits).buffer_size(self.global_memory() - FOR_PROGRAMS)
    }

    /// The most work-items in a group, and in each of its dimensions.
    #[inline]
    pub fn max_group_size(&self) -> u32 {
        self.0.whole.limits.group_size()
    }

    /// Sub-devices with these numbers of cores, no core in two of them.
    pub fn partition(&self, counts: &[u32]) -> Result<Vec<Self>> {
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        if counts.is_empty() || counts.contains(&0) || total > self.cores().into() {
            return Err(Error::Partition {
                counts: counts.into(),
                available: self.cores(),
            });
        }
        let mut cores = self.0.cores.iter();
        let part = |&count: &u32| Part {
            whole: self.0.whole.clone(),
            parent: Some(self.clone()),
            cores: cores.by_ref().take(count as usize).collect(),
        };
        Ok(counts.iter().map(part).map(Arc::new).map(Self).collect())
    }

    /// This device, then the one that it is part of, and so on.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |it| it.0.parent.as_ref())
    }

    pub(crate) fn core_set(&self) -> CoreSet {
        self.0.cores
    }

    /// Starts the whole device unless it is running.
    pub(crate) fn session(&self) -> Result<Arc<Session>> {
        let mut current = self.0.whole.session.lock();
        if let Some(session) = current.upgrade() {
            return Ok(session);
        }
        let session = Arc::new(Session::start(self.description())?);
        *current = Arc::downgrade(&session);
        Ok(session)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
