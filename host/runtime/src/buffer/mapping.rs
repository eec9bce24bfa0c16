//! Buffers that the host reads and writes in place.

use std::ops::Range;
use std::ptr::NonNull;

use sidecore_abi::Caches;
use sidecore_device::trace::{Category, Slice};

use super::currency::Place;
use super::storage::Storage;
use super::{Buffer, Direction};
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
        let (buffer, storage) = (self.clone(), &self.0.storage);
        let range = self.in_storage(mapping.part.clone());
        let may_copy = direction == Direction::ToHost && storage.migrates();
        HostWork {
            bytes: if may_copy { range.len() } else { 0 },
            run: Box::new(move || match direction {
                _ if buffer.0.storage.tether.is_some() => {}
                Direction::ToHost => mapping.begin(&buffer.0.storage, range),
                Direction::ToDevice => mapping.end(&buffer.0.storage, range),
            }),
        }
    }
}

impl Mapping {
    fn begin(&self, storage: &Storage, range: Range<usize>) {
        let _slice = Slice::begin(Category::Transfer, "map").with("bytes", range.len());
        let place = self.place(storage);
        if self.mode != MapMode::Replace {
            storage.migrate(place, &range);
        }
        if let Place::Site(site) = place {
            (storage.block(site).window().caches()).invalidate(storage.span(site, range));
        }
    }

    /// What the host wrote in a mirror stays there until a command needs it.
    fn end(&self, storage: &Storage, range: Range<usize>) {
        let _slice = Slice::begin(Category::Transfer, "unmap").with("bytes", range.len());
        if self.mode == MapMode::Read {
            return;
        }
        let place = self.place(storage);
        if let Place::Site(site) = place {
            (storage.block(site).window().caches()).write_back(storage.span(site, range.clone()));
        }
        storage.claim(place, range);
    }

    fn place(&self, storage: &Storage) -> Place {
        storage
            .mirror
            .map_or(Place::Site(self.site), |_| Place::Mirror)
    }
}
