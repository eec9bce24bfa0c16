//! What a command does to a buffer, and what that takes before and after it.

use std::ops::Range;
use std::sync::Arc;

use sidecore_abi::Span;

use super::Buffer;
use super::currency::Place;
use super::storage::Storage;
use crate::context::Site;

/// The part of a buffer that a command touches.
#[derive(Clone)]
pub(crate) struct Use {
    pub buffer: Buffer,
    pub part: Range<usize>,
    pub writes: bool,
}

impl Use {
    #[inline]
    pub fn whole(buffer: Buffer, writes: bool) -> Self {
        let part = 0..buffer.size();
        Self {
            buffer,
            part,
            writes,
        }
    }

    #[inline]
    fn storage(&self) -> &Storage {
        &self.buffer.0.storage
    }

    #[inline]
    fn range(&self) -> Range<usize> {
        self.buffer.in_storage(self.part.clone())
    }

    /// How much [`Self::migrate`] would copy now.
    #[inline]
    pub fn lacking(&self, site: Site) -> usize {
        self.storage().lacking(site, self.range())
    }

    /// The most that it could copy later.
    pub fn most_lacking(&self) -> usize {
        if self.storage().migrates() {
            self.part.len()
        } else {
            0
        }
    }

    /// Does the slow part of [`Self::bring_to`] ahead of it.
    pub fn migrate(&self, site: Site) {
        self.storage().migrate(Place::Site(site), &self.range());
    }

    #[inline]
    pub fn bring_to(&self, site: Site) {
        self.storage().bring_to(site, self.range(), self.writes);
    }

    /// Follows [`Self::bring_to`], once the command has done its work.
    #[inline]
    pub fn hand_back(&self, site: Site) {
        if self.writes {
            self.storage().hand_back(site, self.range());
        }
    }

    /// Whether the host copies the bytes for each command, which so cannot stream.
    #[inline]
    pub fn is_copied(&self, site: Site) -> bool {
        (self.storage().tether.as_ref()).is_some_and(|it| it.copies_at(site))
    }

    pub fn is_in_firmwares_reach(&self, site: Site) -> bool {
        let storage = self.storage();
        storage.context.session(site).reaches(storage.block(site))
    }

    #[inline]
    pub fn span(&self, site: Site) -> Span {
        self.buffer.span(site, self.part.clone())
    }

    /// Gives the buffer if this was its last user, as dropping it may run the application's code.
    #[inline]
    pub fn end(self) -> Option<impl Send + 'static> {
        Arc::into_inner(self.buffer.0)
    }
}
