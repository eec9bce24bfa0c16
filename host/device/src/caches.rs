//! The host's caches, as far as a device's cores cannot see into them.

use sidecore_abi::{Caches, Size, Span};

/// The host's view of a device's memory.
pub type Window = sidecore_abi::Window<HostCaches>;

/// Nothing, where the hardware keeps the caches coherent.
pub struct HostCaches(Option<Box<dyn Caches + Send + Sync>>);

impl HostCaches {
    pub(crate) const COHERENT: Self = Self(None);

    pub(crate) fn maintained_by(caches: impl Caches + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(caches)))
    }

    #[inline]
    fn of(&self, span: Span) -> Option<&(dyn Caches + Send + Sync)> {
        self.0.as_deref().filter(|_| span.size != Size(0))
    }
}

impl Caches for HostCaches {
    #[inline]
    fn write_back(&self, span: Span) {
        self.of(span).inspect(|it| it.write_back(span));
    }

    #[inline]
    fn invalidate(&self, span: Span) {
        self.of(span).inspect(|it| it.invalidate(span));
    }

    #[inline]
    fn prepare_write(&self, span: Span) {
        self.of(span).inspect(|it| it.prepare_write(span));
    }
}
