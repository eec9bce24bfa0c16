//! Puts a program's native code into shared memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use sidecore_abi::command::{Launch, LoadId, Millis, Needs};
use sidecore_abi::kernel::Range;
use sidecore_abi::{Address, Size, Span};
use sidecore_image::Image;

use crate::{Block, Error, Firmware, Memory};

/// Processors and emulators slow down on stores near code, so code shares no page with buffers.
const PAGE: Size = Size(4096);

static LOADS: AtomicU32 = AtomicU32::new(0);

/// A program that is ready to run, unloaded on drop.
pub struct Loaded {
    block: Block,
    code: Span,
    entries: Vec<Address>,
    id: LoadId,
}

impl Loaded {
    pub fn new(image: &Image, memory: &Arc<Memory>, firmware: &Firmware) -> Result<Self, Error> {
        let layout = image.layout()?;
        let block = memory.allocate_aligned(layout.size().bytes(), layout.alignment().max(PAGE))?;
        let placed = layout.place(block.span().start, |name| firmware.export(name))?;
        block.window().write(block.span().start, &placed.bytes);
        log::debug!("loaded a program at {:?}", block.span());
        Ok(Self {
            block,
            code: placed.code,
            entries: placed.entries,
            id: LoadId(LOADS.fetch_add(1, Ordering::Relaxed)),
        })
    }

    /// The launch of the manifest's `kernel`-th kernel.
    #[inline]
    pub fn launch(&self, kernel: usize, range: Range, needs: Needs) -> Launch {
        Launch {
            entry: self.entries[kernel],
            code: self.code,
            load: self.id,
            range,
            needs,
            limit: Millis::UNLIMITED,
        }
    }

    pub fn span(&self) -> Span {
        self.block.span()
    }
}
