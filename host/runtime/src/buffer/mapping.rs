//! Buffers that the host reads and writes in place.

use std::ops::Range;
use std::ptr::NonNull;

use sidecore_abi::Caches;
use sidecore_device::trace::{Category, Slice};

use super::{Buffer, Direction, Rect, Use};
use crate::context::Site;
use crate::scheduler::HostWork;
use crate::{Error, Result};

/// What the host will do with a mapping.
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
    /// How many of its mappings have not been unmapped.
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
        let pointer = match self.0.storage.mirror {
            Some(host) => host.at(self.in_storage(part.clone()).start),
            None => self.window(site).pointer(self.span(site, part.clone())),
        };
        let address = pointer.addr().get();
        let mapping = Mapping {
            address,
            site,
            part,
            mode,
        };
        self.0.mappings.lock().push(mapping.clone());
        (pointer, self.synchronise(mapping, Direction::ToHost))
    }

    /// The work that gives devices what the host wrote at `pointer`.
    pub(crate) fn unmap(&self, pointer: *mut u8) -> Result<HostWork> {
        let mut mappings = self.0.mappings.lock();
        let index = mappings.iter().position(|it| it.address == pointer.addr());
        let index = index.ok_or(Error::Value("the buffer is not mapped at this pointer"))?;
        Ok(self.synchronise(mappings.remove(index), Direction::ToDevice))
    }

    fn synchronise(&self, mapping: Mapping, direction: Direction) -> HostWork {
        let Mapping {
            site, part, mode, ..
        } = mapping;
        let needed = match direction {
            Direction::ToHost => mode != MapMode::Replace,
            Direction::ToDevice => mode != MapMode::Read,
        };
        if self.0.storage.tether.is_some() {
            let run = Box::new(|| ());
            return HostWork { run, bytes: 0 };
        }
        let mirror = self.0.storage.mirror.filter(|_| needed);
        let bytes = mirror.map_or(0, |_| part.len());
        let (buffer, writes) = (self.clone(), mode != MapMode::Read);
        let used = Use {
            buffer,
            part,
            writes,
        };
        let run = Box::new(move || {
            let Use { buffer, part, .. } = &used;
            let name = if direction == Direction::ToHost {
                "map"
            } else {
                "unmap"
            };
            let _slice = Slice::begin(Category::Transfer, name).with("bytes", part.len());
            if direction == Direction::ToHost {
                used.bring_to(site);
            }
            let caches = buffer.window(site).caches();
            match (mirror, direction) {
                (Some(host), _) => {
                    let ours = Rect::of(buffer.in_storage(part.clone()));
                    host.exchange(direction, ours, buffer.side(site, Rect::of(part.clone())));
                }
                (None, Direction::ToHost) => caches.invalidate(used.span(site)),
                (None, Direction::ToDevice) if needed => caches.write_back(used.span(site)),
                (None, Direction::ToDevice) => {}
            }
        });
        HostWork { run, bytes }
    }
}
