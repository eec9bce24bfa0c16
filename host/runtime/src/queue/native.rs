use std::ptr::NonNull;

use super::{Blocking, Queue};
use crate::buffer::HostMemory;
use crate::scheduler::{self, HostWork, Work};
use crate::{Buffer, Event, MapMode, Result};

impl Queue {
    /// Runs `function` as a command, on a thread of the runtime's. It is given where each of
    /// `buffers` is mapped, for reading and writing, until it returns.
    pub fn call(
        &self,
        function: impl FnOnce(&[NonNull<u8>]) + Send + 'static,
        buffers: &[Buffer],
        after: &[Event],
    ) -> Result<Event> {
        let (mut places, mut before, mut afterwards) = (Vec::new(), Vec::new(), Vec::new());
        for buffer in buffers {
            self.context().check_owns("a buffer", buffer.context())?;
            let (pointer, map) = buffer.map(self.route.site, 0..buffer.size(), MapMode::ReadWrite);
            // SAFETY: `kept`, below, holds the buffer until the function has returned.
            places.push(unsafe { HostMemory::new(pointer) });
            before.push(map);
            afterwards.push(buffer.unmap(pointer.as_ptr())?);
        }
        let kept = buffers.to_vec();
        let run = Box::new(move || {
            before.into_iter().for_each(|it| (it.run)());
            function(&Vec::from_iter(places.iter().map(|it| it.at(0))));
            afterwards.into_iter().for_each(|it| (it.run)());
            drop(kept);
        });
        scheduler::native::start()?;
        let work = Work::Native(HostWork { run, bytes: 0 });
        self.enqueue(work, after, Blocking::No)
    }
}
