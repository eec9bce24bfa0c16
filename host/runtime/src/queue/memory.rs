//! Commands that move bytes. The host copies to and from its own memory; the firmware does copies
//! and fills, so that they stream with the kernels around them.

use std::ptr::NonNull;

use sidecore_abi::LINE;
use sidecore_abi::command::Transfer;
use sidecore_device::trace::{Category, Slice};
use smallvec::smallvec;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{Blocking, Queue};
use crate::buffer::{Direction, Use};
use crate::scheduler::{Action, Bytes, DeviceWork, HostWork, Work};
use crate::{Buffer, Error, Event, HostMemory, MapMode, Rect, Result};

impl Queue {
    /// Fills `into` from the buffer, starting at byte `offset`, and waits for that.
    pub fn read<T: FromBytes + IntoBytes>(
        &self,
        buffer: &Buffer,
        offset: usize,
        into: &mut [T],
        after: &[Event],
    ) -> Result<Event> {
        let size = size_of_val(into);
        // SAFETY: the call blocks, so the slice stays borrowed for as long as it is used.
        let host = unsafe { HostMemory::new(NonNull::from(into).cast()) };
        let (ours, theirs) = (Rect::linear(offset, size)?, Rect::linear(0, size)?);
        self.read_rect((buffer, ours), (host, theirs), Blocking::Yes, after)
    }

    /// Copies `from` into the buffer, starting at byte `offset`, and waits for that.
    pub fn write<T: IntoBytes + Immutable>(
        &self,
        buffer: &Buffer,
        offset: usize,
        from: &[T],
        after: &[Event],
    ) -> Result<Event> {
        let size = size_of_val(from);
        // SAFETY: as in `read`, and it is only read.
        let host = unsafe { HostMemory::new(NonNull::from(from).cast()) };
        let (ours, theirs) = (Rect::linear(offset, size)?, Rect::linear(0, size)?);
        self.write_rect((buffer, ours), (host, theirs), Blocking::Yes, after)
    }

    /// Copies a block of up to three dimensions from a buffer to the host.
    pub fn read_rect(
        &self,
        from: (&Buffer, Rect),
        to: (HostMemory, Rect),
        blocking: Blocking,
        after: &[Event],
    ) -> Result<Event> {
        self.enqueue(self.transfer(from, to, Direction::ToHost)?, after, blocking)
    }

    /// Copies a block of up to three dimensions from the host to a buffer.
    pub fn write_rect(
        &self,
        to: (&Buffer, Rect),
        from: (HostMemory, Rect),
        blocking: Blocking,
        after: &[Event],
    ) -> Result<Event> {
        self.enqueue(
            self.transfer(to, from, Direction::ToDevice)?,
            after,
            blocking,
        )
    }

    #[inline]
    fn transfer(
        &self,
        (buffer, rect): (&Buffer, Rect),
        (host, host_rect): (HostMemory, Rect),
        direction: Direction,
    ) -> Result<Work> {
        let writes = direction == Direction::ToDevice;
        rect.check_matches(&host_rect)?;
        let (used, site) = (self.used(buffer, &rect, writes)?, self.route.site);
        let run = Box::new(move || {
            used.bring_to(site);
            host.exchange(direction, host_rect, used.buffer.side(site, rect));
            used.hand_back(site);
        });
        let bytes = rect.bytes();
        Ok(Work::Host(HostWork { run, bytes }))
    }

    /// Copies a block between buffers, or between parts of one that do not overlap.
    pub fn copy(
        &self,
        (source, from): (&Buffer, Rect),
        (target, to): (&Buffer, Rect),
        after: &[Event],
    ) -> Result<Event> {
        from.check_matches(&to)?;
        let (read, written) = (
            self.used(source, &from, false)?,
            self.used(target, &to, true)?,
        );
        if source == target && from.has_pitches_of(&to) == [false; 2] {
            return Err(Error::Value(
                "a copy within one buffer cannot change both pitches",
            ));
        }
        if source.overlaps(from, target, to) {
            return Err(Error::Overlap);
        }
        let site = self.route.site;
        let is_in_reach = read.is_in_firmwares_reach(site) && written.is_in_firmwares_reach(site);
        let work = if from.has_gaps() || to.has_gaps() || !is_in_reach {
            let run = Box::new(move || {
                let _slice = Slice::begin(Category::Transfer, "copy").with("bytes", from.bytes());
                read.bring_to(site);
                written.bring_to(site);
                from.for_each_run(to, |from, to| {
                    let (from, to) = (read.buffer.span(site, from), written.buffer.span(site, to));
                    (read.buffer.window(site)).copy_to(from, written.buffer.window(site), to.start);
                });
                written.hand_back(site);
            });
            let bytes = from.bytes();
            Work::Host(HostWork { run, bytes })
        } else {
            let (from, to) = (read.span(site), written.span(site).start);
            Work::Device(DeviceWork {
                action: Action::Copy(Transfer { from, to }),
                payload: Bytes::new(),
                uses: smallvec![read, written],
            })
        };
        self.enqueue(work, after, Blocking::No)
    }

    /// Repeats `pattern` over `size` bytes from `offset`.
    pub fn fill(
        &self,
        buffer: &Buffer,
        pattern: &[u8],
        offset: usize,
        size: usize,
        after: &[Event],
    ) -> Result<Event> {
        let used = self.used(buffer, &Rect::linear(offset, size)?, true)?;
        let step = pattern.len();
        if !step.is_power_of_two() || step > LINE.bytes() || !(offset | size).is_multiple_of(step) {
            return Err(Error::Value(
                "a pattern's size must be a power of two up to 128 that divides the offset and the size",
            ));
        }
        let site = self.route.site;
        if !used.is_in_firmwares_reach(site) {
            let line = std::array::from_fn(|index| pattern[index % step]);
            let run = Box::new(move || {
                used.bring_to(site);
                used.buffer.window(site).fill(used.span(site), &line);
                used.hand_back(site);
            });
            let work = Work::Host(HostWork { run, bytes: size });
            return self.enqueue(work, after, Blocking::No);
        }
        let work = DeviceWork {
            action: Action::Fill(used.span(site)),
            payload: Bytes::from_slice(pattern),
            uses: smallvec![used],
        };
        self.enqueue(Work::Device(work), after, Blocking::No)
    }

    /// Gives the host a pointer to part of a buffer, good from the event's end until
    /// [`unmap`](Self::unmap). Nothing is copied, but what devices have written since into a buffer
    /// that mirrors host memory.
    pub fn map(
        &self,
        (buffer, rect): (&Buffer, Rect),
        mode: MapMode,
        blocking: Blocking,
        after: &[Event],
    ) -> Result<(NonNull<u8>, Event)> {
        let part = self.used(buffer, &rect, false)?.part;
        if part.is_empty() {
            return Err(Error::Value("a mapping cannot be empty"));
        }
        let (pointer, work) = buffer.map(self.route.site, part, mode);
        let event = self.enqueue(Work::Host(work), after, blocking);
        if event.is_err() {
            buffer.unmap(pointer.as_ptr())?;
        }
        Ok((pointer, event?))
    }

    /// Ends a mapping, and gives devices what the host wrote there.
    pub fn unmap(&self, buffer: &Buffer, pointer: *mut u8, after: &[Event]) -> Result<Event> {
        self.context().check_owns("the buffer", buffer.context())?;
        self.enqueue(Work::Host(buffer.unmap(pointer)?), after, Blocking::No)
    }

    /// Brings buffers to this queue's device ahead of their use.
    pub fn migrate(&self, buffers: &[Buffer], after: &[Event]) -> Result<Event> {
        let whole = |it: &Buffer| self.used(it, &Rect::linear(0, it.size())?, false);
        let uses: Vec<_> = buffers.iter().map(whole).collect::<Result<_>>()?;
        let work = HostWork::migrating(uses, self.route.site);
        self.enqueue(Work::Host(work), after, Blocking::No)
    }

    #[inline]
    fn used(&self, buffer: &Buffer, rect: &Rect, writes: bool) -> Result<Use> {
        self.context().check_owns("the buffer", buffer.context())?;
        Ok(Use {
            part: buffer.check(rect)?,
            buffer: buffer.clone(),
            writes,
        })
    }
}
