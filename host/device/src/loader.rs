//! Puts a program's native code into shared memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use sidecore_abi::command::{Launch, LoadId, Millis, Needs};
use sidecore_abi::kernel::Range;
use sidecore_abi::services::{Demand, Lasting, demand_of};
use sidecore_abi::{Address, Size, Span};
use sidecore_image::Image;

use crate::trace::KernelNames;
use crate::{Block, Error, Firmware, KernelHeaps, Memory};

/// Processors and emulators slow down on stores near code, so code shares no page with buffers.
const PAGE: Size = Size(4096);

static LOADS: AtomicU32 = AtomicU32::new(0);

/// A program that is ready to run, unloaded on drop.
pub struct Loaded {
    block: Block,
    code: Span,
    entries: Vec<Address>,
    id: LoadId,
    lasting: Lasting,
    _core_data: Option<Block>,
    prints: bool,
    _names: Option<KernelNames>,
}

impl Loaded {
    pub fn new(
        image: &Image,
        memory: &Arc<Memory>,
        firmware: &Firmware,
        heaps: &KernelHeaps,
    ) -> Result<Self, Error> {
        let layout = image.layout()?;
        let block = memory.allocate_aligned(layout.size().bytes(), layout.alignment().max(PAGE))?;
        let placed = layout.place(block.span().start, |name| firmware.export(name))?;
        block.window().write(block.span().start, &placed.bytes);
        log::debug!("loaded a program at {:?}", block.span());
        let demands = Vec::from_iter(layout.imports().filter_map(demand_of));
        let core_data = copy_for_each_core(&placed.core_data, memory, firmware)?;
        let first = |it: &Block| Span::new(it.span().start, Size::of_val(&placed.core_data[..]));
        let id = LOADS.fetch_add(1, Ordering::Relaxed);
        Ok(Self {
            _names: KernelNames::publish(id, image.manifest().kernels(), &placed.entries),
            lasting: Lasting {
                heaps: heaps.provide(&demands, memory)?,
                core_data: core_data.as_ref().map(first).unwrap_or_default(),
            },
            _core_data: core_data,
            prints: demands.contains(&Demand::Output),
            block,
            code: placed.code,
            entries: placed.entries,
            id: LoadId(id),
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
            lasting: self.lasting,
        }
    }

    /// Whether it calls a service that prints, which no descriptor tells.
    #[inline]
    pub fn prints(&self) -> bool {
        self.prints
    }

    /// What its `.mem_l2` takes of each core's local memory.
    #[inline]
    pub fn core_data(&self) -> Size {
        self.lasting.core_data.size
    }

    pub fn span(&self) -> Span {
        self.block.span()
    }
}

fn copy_for_each_core(
    data: &[u8],
    memory: &Arc<Memory>,
    firmware: &Firmware,
) -> Result<Option<Block>, Error> {
    if data.is_empty() {
        return Ok(None);
    }
    let block = memory.allocate(data.len().saturating_mul(firmware.cores as usize))?;
    for core in 0..firmware.cores {
        (block.window()).write(block.span().start + Size::of_val(data) * core, data);
    }
    Ok(Some(block))
}
