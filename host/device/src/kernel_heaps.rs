//! The memory behind kernels' heaps. It is taken when a program first needs it, and then stays, even
//! if the cores are restarted.

use std::sync::Arc;

use parking_lot::Mutex;
use sidecore_abi::services::{Demand, Heap, HeapRoot};
use sidecore_abi::{Address, LINE, Size};

use crate::{Block, Error, Memory};

const HANDLES: Size = Size(256 << 10);
/// As much as TI's `malloc` has.
const STANDARD: Size = Size(8 << 20);

#[derive(Default)]
pub struct KernelHeaps(Mutex<Blocks>);

#[derive(Default)]
struct Blocks {
    /// The roots, and after them EdmaMgr's handles.
    roots: Option<Block>,
    standard: Option<Block>,
}

impl KernelHeaps {
    /// Where the roots are, or 0 for a program that has no use for them.
    pub(crate) fn provide(
        &self,
        demands: &[Demand],
        memory: &Arc<Memory>,
    ) -> Result<Address, Error> {
        let wants_standard = demands.contains(&Demand::StandardHeap);
        if !wants_standard && !demands.contains(&Demand::Heaps) {
            return Ok(Address(0));
        }
        let (blocks, window) = (&mut *self.0.lock(), memory.window());
        let roots = match &blocks.roots {
            Some(block) => block.span().start,
            None => {
                let block = memory.allocate((Heap::ROOTS + HANDLES).bytes())?;
                let (roots, handles) = blocks.roots.insert(block).span().split(Heap::ROOTS);
                window.fill(roots, &[0; LINE.bytes()]);
                window.put(Heap::Handles.root(roots.start), &HeapRoot::over(handles));
                roots.start
            }
        };
        if wants_standard && blocks.standard.is_none() {
            let block = blocks.standard.insert(memory.allocate(STANDARD.bytes())?);
            window.put(Heap::Standard.root(roots), &HeapRoot::over(block.span()));
        }
        Ok(roots)
    }
}
