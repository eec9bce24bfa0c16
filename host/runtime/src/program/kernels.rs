//! Finds a built program's kernels.

use std::sync::Arc;

use super::executable::{Entry, Executable};
use super::{Attachment, Program, State};
use crate::{Error, Result};

impl Program {
    /// The kernels that are the same on every device that the program is built for.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let state = self.0.state.lock();
        let names = state.shown()?.filter(|name| state.is_consistent(name));
        Ok(names.map(String::from).collect())
    }

    /// A kernel's code on each of the context's devices.
    pub(crate) fn entries(&self, name: &str) -> Result<(Vec<Option<Entry>>, Attachment)> {
        let state = self.0.state.lock();
        if !state.shows(name) || state.executables().all(|it| it.kernel(name).is_none()) {
            let (name, known) = (name.into(), Vec::from_iter(state.shown()?).join(", "));
            return Err(Error::NoSuchKernel { name, known });
        }
        if !state.is_consistent(name) {
            return Err(Error::KernelMismatch(name.into()));
        }
        let entry = |device| {
            self.slot_for(&state, device)?
                .executable
                .as_ref()?
                .entry(name)
        };
        let entries = self.context().devices().iter().map(entry);
        Ok((entries.collect(), state.attachment.clone()))
    }
}

impl State {
    fn executables(&self) -> impl Iterator<Item = &Arc<Executable>> {
        self.slots.iter().filter_map(|it| it.executable.as_ref())
    }

    /// The first executable's kernels, as far as the application may know of them.
    fn shown(&self) -> Result<impl Iterator<Item = &str>> {
        let first = self.executables().next().ok_or(Error::NotBuilt)?;
        let names = first.kernels().iter().map(|it| &*it.name);
        Ok(names.filter(|name| self.shows(name)))
    }

    fn shows(&self, kernel: &str) -> bool {
        (self.only.as_ref()).is_none_or(|names| names.iter().any(|it| it == kernel))
    }

    /// Whether every executable has the kernel, and one argument block serves them all.
    fn is_consistent(&self, name: &str) -> bool {
        let mut shapes = self.executables().map(|executable| {
            let arguments = executable.kernel(name)?.arguments.iter();
            Some(arguments.map(|it| (&it.base_type, it.space, it.offset, it.size)))
        });
        let Some(first) = shapes.next().flatten() else {
            return false;
        };
        shapes.all(|it| it.is_some_and(|it| it.eq(first.clone())))
    }
}
