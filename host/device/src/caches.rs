//! The host's caches, as far as a device's cores cannot see into them.

use std::sync::OnceLock;

use sidecore_abi::{Caches, Size, Span};

use crate::trace::{Category, Slice};

/// The host's view of a device's memory.
pub type Window = sidecore_abi::Window<HostCaches>;

/// Nothing, where the hardware keeps the caches coherent.
pub struct HostCaches(Option<Box<Maintained>>);

struct Maintained {
    caches: Box<dyn Caches + Send + Sync>,
    traced: OnceLock<Span>,
}

impl HostCaches {
    pub(crate) const COHERENT: Self = Self(None);

    pub(crate) fn maintained_by(caches: impl Caches + Send + Sync + 'static) -> Self {
        let (caches, traced) = (Box::new(caches), OnceLock::new());
        Self(Some(Box::new(Maintained { caches, traced })))
    }

    /// Says where buffers and programs are. A trace leaves out the mailbox, which is polled.
    pub(crate) fn trace_within(&self, heap: Span) {
        self.0.iter().for_each(|it| _ = it.traced.set(heap));
    }

    #[inline]
    fn of(&self, span: Span) -> Option<&Maintained> {
        self.0.as_deref().filter(|_| span.size != Size(0))
    }
}

impl Maintained {
    fn trace(&self, name: &str, span: Span) -> Option<Slice> {
        let heap = self.traced.get().filter(|it| it.contains(span));
        heap.map(|_| Slice::begin(Category::Cache, name).with("bytes", span.size.0))
    }
}

impl Caches for HostCaches {
    #[inline]
    fn write_back(&self, span: Span) {
        if let Some(it) = self.of(span) {
            let _slice = it.trace("write back", span);
            it.caches.write_back(span);
        }
    }

    #[inline]
    fn invalidate(&self, span: Span) {
        if let Some(it) = self.of(span) {
            let _slice = it.trace("invalidate", span);
            it.caches.invalidate(span);
        }
    }

    #[inline]
    fn prepare_write(&self, span: Span) {
        self.of(span).inspect(|it| it.caches.prepare_write(span));
    }
}
