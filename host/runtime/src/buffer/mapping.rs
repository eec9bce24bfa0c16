//! Buffers that the host reads and writes in place.

use std::ops::Range;
use std::ptr::NonNull;

use sidecore_abi::Caches;

use super::{Buffer, Use};
use crate::context::Site;
use crate::scheduler::HostWork;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    Read,
    ReadWrite,
    /// The host will write every byte, so the old ones need not be fetched.
    Replace,
}

#[derive(Clone)]
pub(crate) struct Mapping {
    address: usize,
    site: Site,
    part: Range<usize>,
    mode: MapMode,
}

impl Buffer {
    pub fn map_count(&self) -> usize {
        self.0.mappings.lock().len()
    }

    /// Where `part` will be mapped, and the work that makes it current there.
    pub(crate) fn map(
        &self,
        site: Site,
        part: Range<usize>,
        mode: MapMode,
    ) -> (NonNull<u8>, HostWork) {
        let (span, stored) = (self.span(site, part.clone()), self.in_storage(part.clone()));
        let mirror = self.0.storage.mirror;
        let pointer =
            mirror.map_or_else(|| self.window(site).pointer(span), |it| it.at(stored.start));
        self.0.mappings.lock().push(Mapping {
            address: pointer.addr().get(),
            site,
            part: part.clone(),
            mode,
        });
        let mirror = mirror.filter(|_| mode != MapMode::Replace);
        let bytes = mirror.map_or(0, |_| part.len());
        let used = self.used(part, mode);
        let run = Box::new(move || {
            used.bring_to(site);
            let window = used.buffer.window(site);
            match mirror {
                Some(host) => host.copy_from(stored, window, span.start),
                None => window.caches().invalidate(span),
            }
        });
        (pointer, HostWork { run, bytes })
    }

    /// The work that gives devices what the host wrote at `pointer`.
    pub(crate) fn unmap(&self, pointer: *mut u8) -> Result<HostWork> {
        let mut mappings = self.0.mappings.lock();
        let index = mappings.iter().position(|it| it.address == pointer.addr());
        let index = index.ok_or(Error::Value("the buffer is not mapped at this pointer"))?;
        let Mapping {
            site, part, mode, ..
        } = mappings.remove(index);
        let (span, stored) = (self.span(site, part.clone()), self.in_storage(part.clone()));
        let used = self.used(part, mode);
        let mirror = self.0.storage.mirror.filter(|_| used.writes);
        let bytes = mirror.map_or(0, |_| stored.len());
        let run = Box::new(move || {
            let window = used.buffer.window(site);
            match mirror {
                Some(host) => host.copy_to(stored, window, span.start),
                None if used.writes => window.caches().write_back(span),
                None => {}
            }
        });
        Ok(HostWork { run, bytes })
    }

    fn used(&self, part: Range<usize>, mode: MapMode) -> Use {
        let (buffer, writes) = (self.clone(), mode != MapMode::Read);
        Use {
            buffer,
            part,
            writes,
        }
    }
}
