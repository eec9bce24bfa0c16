//! What a command does, and what it keeps alive meanwhile.

use std::any::Any;
use std::sync::Arc;

use sidecore_abi::command::{Command, Launch, Millis, Transfer};
use sidecore_abi::fault::Fault;
use sidecore_abi::{CoreSet, Span};
use smallvec::SmallVec;

use super::DriverId;
use crate::buffer::Use;
use crate::check::read_ledger;
use crate::context::Site;
use crate::program::Entry;
use crate::{Context, Error};

/// Things whose drop may run the application's code or stop a device, and so must wait until the
/// scheduler is unlocked.
pub type Garbage = Vec<Box<dyn Any + Send>>;

pub type Bytes = SmallVec<[u8; 64]>;

/// Where a queue's commands go.
pub struct Route {
    pub context: Context,
    pub site: Site,
    pub driver: DriverId,
    pub cores: CoreSet,
    pub profiled: bool,
}

#[expect(
    clippy::large_enum_variant,
    reason = "a box would cost every launch an allocation"
)]
pub enum Work {
    Device(DeviceWork),
    Host(HostWork),
    /// A function of the application's.
    Native(HostWork),
    /// The application ends it, or a thread has taken its host work.
    Elsewhere,
}

pub struct DeviceWork {
    pub action: Action,
    /// A kernel's arguments or a fill's pattern.
    pub payload: Bytes,
    pub uses: SmallVec<[Use; 3]>,
}

pub enum Action {
    Marker,
    Launch(Launch, Entry),
    Copy(Transfer),
    Fill(Span),
}

pub struct HostWork {
    pub run: Box<dyn FnOnce() + Send>,
    /// How much it copies.
    pub bytes: usize,
}

/// Copying this much takes less than handing it to another thread would.
const QUICK_BYTES: usize = 256 << 10;

impl HostWork {
    pub fn migrating(uses: Vec<Use>, site: Site) -> Self {
        Self {
            bytes: uses.iter().map(Use::most_lacking).sum(),
            run: Box::new(move || uses.iter().for_each(|it| it.migrate(site))),
        }
    }

    pub fn is_quick(&self) -> bool {
        self.bytes <= QUICK_BYTES
    }
}

impl DeviceWork {
    /// Whether its buffers are too far away to be fetched while the scheduler is locked.
    #[inline]
    pub fn awaits_migration(&self, site: Site) -> bool {
        self.uses.iter().map(|it| it.lacking(site)).sum::<usize>() > QUICK_BYTES
    }

    #[inline]
    pub fn command(&self) -> Command<'_> {
        match self.action {
            Action::Marker => Command::Marker,
            Action::Launch(launch, _) => Command::Launch(launch, &self.payload),
            Action::Copy(transfer) => Command::Copy(transfer),
            Action::Fill(span) => Command::Fill(span, &self.payload),
        }
    }
}

impl Work {
    pub fn marker() -> Self {
        Self::Device(DeviceWork {
            action: Action::Marker,
            payload: Bytes::new(),
            uses: SmallVec::new(),
        })
    }

    #[inline]
    fn action(&self) -> Option<&Action> {
        match self {
            Self::Device(work) => Some(&work.action),
            _ => None,
        }
    }

    /// Whether the firmware can do it with no help from the host after what it depends on.
    #[inline]
    pub fn streams(&self, site: Site) -> bool {
        let Self::Device(work) = self else {
            return false;
        };
        !work.uses.iter().any(|it| it.is_copied(site)) && !work.awaits_migration(site)
    }

    #[inline]
    pub fn hand_back(&self, site: Site) {
        if let Self::Device(work) = self {
            work.uses.iter().for_each(|it| it.hand_back(site));
        }
    }

    #[inline]
    pub fn is_marker(&self) -> bool {
        matches!(self.action(), Some(Action::Marker))
    }

    #[inline]
    pub fn prints(&self) -> bool {
        matches!(self.action(), Some(Action::Launch(_, entry)) if entry.prints())
    }

    pub fn has_time_limit(&self) -> bool {
        matches!(self.action(), Some(Action::Launch(it, _)) if it.limit != Millis::UNLIMITED)
    }

    /// The error for a core's account of why this failed.
    pub fn blame(&self, fault: Fault) -> Error {
        let line = match self.action() {
            Some(Action::Launch(_, entry)) => entry.line_of(fault),
            _ => None,
        };
        let command = self.describe();
        Error::Fault {
            command,
            fault,
            line,
        }
    }

    /// What a launch that is over has found wrong with itself, under SIDECORE_CHECK.
    #[inline]
    pub fn mistakes(&self, site: Site) -> Option<Vec<Error>> {
        let Self::Device(work) = self else {
            return None;
        };
        let Action::Launch(launch, entry) = &work.action else {
            return None;
        };
        let (kernel, (_, checks)) = (entry.kernel(), entry.kernel().ledger()?);
        Some(read_ledger(work.uses.last()?, site, launch, kernel, checks))
    }

    pub fn describe(&self) -> String {
        match self.action() {
            Some(Action::Launch(_, entry)) => format!("kernel `{}`", entry.kernel().name),
            _ => "a command".into(),
        }
    }

    #[inline]
    pub fn discard(self, route: Option<Arc<Route>>, garbage: &mut Garbage) {
        match self {
            Self::Device(work) => {
                for last in work.uses.into_iter().filter_map(Use::end) {
                    garbage.push(Box::new(last));
                }
            }
            Self::Host(work) | Self::Native(work) => garbage.push(Box::new(work.run)),
            Self::Elsewhere => {}
        }
        if let Some(last) = route.and_then(Arc::into_inner) {
            garbage.push(Box::new(last));
        }
    }
}
