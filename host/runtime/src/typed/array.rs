use std::marker::PhantomData;
use std::ops::Range;
use std::{any, fmt};

use super::Element;
use crate::{Access, Buffer, Context, Error, Event, Queue, Rect, Result};

/// Device memory that holds elements of one type. Lengths and positions count elements.
///
/// A clone shares the memory. Each command goes into the queue that it is given; those that borrow
/// a slice wait until they are over.
///
/// ```
/// # use sidecore_runtime::{Array, Queue};
/// # let queue = Queue::open()?;
/// let samples = Array::<i16>::zeros(&queue, 4)?;
/// samples.write(&queue, 1, &[10, 20])?;
/// assert_eq!(samples.to_vec(&queue)?, [0, 10, 20, 0]);
///
/// let error = samples.write(&queue, 3, &[1, 2]).unwrap_err();
/// assert_eq!(error.to_string(), "elements 3..5 are outside an array of 4");
/// # Ok::<(), sidecore_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Array<T> {
    buffer: Buffer,
    element: PhantomData<T>,
}

impl<T: Element> Array<T> {
    /// An array that starts as a copy of `contents`.
    pub fn from_slice(context: &Context, contents: &[T]) -> Result<Self> {
        Self::from_buffer(Buffer::from_slice(context, contents)?)
    }

    /// An array that the device of `queue` has filled with zeros.
    pub fn zeros(queue: &Queue, len: usize) -> Result<Self> {
        let size = len.saturating_mul(size_of::<T>());
        let buffer = Buffer::new(queue.context(), size, Access::ReadWrite)?;
        queue.fill(&buffer, &[0], 0, size, &[])?.wait()?;
        Self::from_buffer(buffer)
    }

    /// Views a buffer's bytes as elements, of which it must hold a whole number.
    pub fn from_buffer(buffer: Buffer) -> Result<Self> {
        let element = PhantomData;
        match buffer.size().is_multiple_of(size_of::<T>()) {
            true => Ok(Self { buffer, element }),
            false => Err(Error::Value("the buffer ends within an element")),
        }
    }

    /// The same memory as bytes, for the [`Queue`]'s own commands, which can wait for events.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The number of elements.
    #[expect(clippy::len_without_is_empty, reason = "no buffer is empty")]
    pub fn len(&self) -> usize {
        self.buffer.size() / size_of::<T>()
    }

    /// An array that shares some of these elements. It must start at a multiple of 128 bytes.
    ///
    /// ```
    /// # use sidecore_runtime::{Array, Queue};
    /// # let queue = Queue::open()?;
    /// let whole = Array::<u32>::zeros(&queue, 64)?;
    /// whole.slice(32..34)?.fill(&queue, 7)?;
    /// let mut some = [1; 4];
    /// whole.read(&queue, 31, &mut some)?;
    /// assert_eq!(some, [0, 7, 7, 0]);
    /// # Ok::<(), sidecore_runtime::Error>(())
    /// ```
    pub fn slice(&self, elements: Range<usize>) -> Result<Self> {
        let offset = self.offset_of(elements.start, elements.len())?;
        let size = elements.len() * size_of::<T>();
        Self::from_buffer(self.buffer.sub_buffer(offset, size, Access::ReadWrite)?)
    }

    /// All the elements.
    pub fn to_vec(&self, queue: &Queue) -> Result<Vec<T>> {
        let mut elements = vec![T::new_zeroed(); self.len()];
        self.read(queue, 0, &mut elements).map(|()| elements)
    }

    /// Fills `into` with the elements from `start` on.
    pub fn read(&self, queue: &Queue, start: usize, into: &mut [T]) -> Result<()> {
        let offset = self.offset_of(start, into.len())?;
        queue.read(&self.buffer, offset, into, &[]).map(drop)
    }

    /// Replaces the elements from `start` on.
    pub fn write(&self, queue: &Queue, start: usize, from: &[T]) -> Result<()> {
        let offset = self.offset_of(start, from.len())?;
        queue.write(&self.buffer, offset, from, &[]).map(drop)
    }

    /// Has the device set every element, whose size must be a power of two up to 128 bytes.
    pub fn fill(&self, queue: &Queue, value: T) -> Result<Event> {
        queue.fill(&self.buffer, value.as_bytes(), 0, self.buffer.size(), &[])
    }

    /// Has the device copy all of `source` to the elements from `start` on.
    ///
    /// ```
    /// # use sidecore_runtime::{Array, Queue};
    /// # let queue = Queue::open()?;
    /// let pair = Array::from_slice(queue.context(), &[1.5_f32, 2.5])?;
    /// let padded = Array::zeros(&queue, 4)?;
    /// padded.copy_from(&queue, 1, &pair)?;
    /// assert_eq!(padded.to_vec(&queue)?, [0.0, 1.5, 2.5, 0.0]);
    /// # Ok::<(), sidecore_runtime::Error>(())
    /// ```
    pub fn copy_from(&self, queue: &Queue, start: usize, source: &Self) -> Result<Event> {
        let (offset, size) = (self.offset_of(start, source.len())?, source.buffer.size());
        let (from, to) = (Rect::linear(0, size)?, Rect::linear(offset, size)?);
        queue.copy((&source.buffer, from), (&self.buffer, to), &[])
    }

    /// Where `count` elements from `start` begin, in bytes, if they all lie inside.
    #[inline]
    fn offset_of(&self, start: usize, count: usize) -> Result<usize> {
        let (end, len) = (start.saturating_add(count), self.len());
        match end <= len {
            true => Ok(start * size_of::<T>()),
            false => Err(Error::OutsideArray { start, end, len }),
        }
    }
}

impl<T: Element> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array<{}; {}>", any::type_name::<T>(), self.len())
    }
}
