//! A kernel and its arguments.

mod launch;

use std::sync::Arc;
use std::time::Duration;

use sidecore_abi::command::{Millis, Nanos};
use sidecore_abi::{Address, LINE, Size};
use sidecore_image::{self as image, AddressSpace, Argument};
use zerocopy::{Immutable, IntoBytes};

use crate::buffer::WeakBuffer;
use crate::program::{Attachment, Entry};
use crate::scheduler::Bytes;
use crate::{Buffer, Context, Device, Error, Program, Result};

/// A kernel of a built program, and the arguments for its next launch. A clone has its own.
#[derive(Clone)]
pub struct Kernel {
    code: Arc<Code>,
    /// The argument block, with values filled in.
    block: Bytes,
    settings: Vec<Setting>,
    time_limit: Option<Millis>,
}

struct Code {
    context: Context,
    /// For each of the context's devices, if the program is built for it.
    entries: Vec<Option<Entry>>,
    /// Any one of them: all have the same arguments.
    signature: Entry,
    _attachment: Attachment,
}

#[derive(Clone)]
enum Setting {
    Unset,
    /// A value or a null pointer, already in the block.
    InBlock,
    Buffer(WeakBuffer),
    Local(usize),
}

impl Kernel {
    /// Finds a kernel by name. None of its arguments is set.
    pub fn new(program: &Program, name: &str) -> Result<Self> {
        let (entries, attachment) = program.entries(name)?;
        let signature = entries
            .iter()
            .flatten()
            .next()
            .ok_or(Error::NotBuilt)?
            .clone();
        let descriptor = signature.kernel();
        Ok(Self {
            block: Bytes::from_elem(0, descriptor.arguments_size().bytes()),
            settings: vec![Setting::Unset; descriptor.arguments.len()],
            time_limit: None,
            code: Arc::new(Code {
                context: program.context().clone(),
                entries,
                signature,
                _attachment: attachment,
            }),
        })
    }

    /// Its program's context.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.code.context
    }

    /// Its name, its parameters and the memory that it needs.
    #[inline]
    pub fn descriptor(&self) -> &image::Kernel {
        self.code.signature.kernel()
    }

    /// The declaration of one parameter.
    #[inline]
    pub fn argument(&self, index: usize) -> Result<&Argument> {
        let arguments = &self.descriptor().arguments;
        let count = arguments.len();
        arguments
            .get(index)
            .ok_or(Error::ArgumentIndex { index, count })
    }

    /// Sets a scalar, vector or struct. Its size must be the device's: a vector of three has four.
    #[inline]
    pub fn set_value<T: IntoBytes + Immutable + ?Sized>(
        &mut self,
        index: usize,
        value: &T,
    ) -> Result<()> {
        let argument = self.argument_in(index, &[AddressSpace::Private], "a value")?;
        if size_of_val(value) != argument.size.bytes() {
            return Err(wrong_size(argument, size_of_val(value)));
        }
        let offset = argument.offset;
        put(&mut self.block, offset, value);
        self.settings[index] = Setting::InBlock;
        Ok(())
    }

    /// Sets a `global` or `constant` pointer. This does not keep the buffer alive; a launch does.
    #[inline]
    pub fn set_buffer(&mut self, index: usize, buffer: Option<&Buffer>) -> Result<()> {
        self.argument_in(
            index,
            &[AddressSpace::Global, AddressSpace::Constant],
            "a buffer",
        )?;
        self.settings[index] = match (buffer, &self.settings[index]) {
            (None, _) => Setting::InBlock,
            // Most programs set every argument for every launch.
            (Some(new), Setting::Buffer(old)) if old.is(new) => return Ok(()),
            (Some(new), _) => {
                self.context().check_owns("the buffer", new.context())?;
                Setting::Buffer(new.downgrade())
            }
        };
        Ok(())
    }

    /// Gives a `local` pointer `size` bytes in each work-group.
    pub fn set_local(&mut self, index: usize, size: usize) -> Result<()> {
        let argument = self.argument_in(index, &[AddressSpace::Local], "local memory")?;
        if size == 0 {
            return Err(wrong_size(argument, size));
        }
        self.settings[index] = Setting::Local(size);
        Ok(())
    }

    /// Fails later launches in which any one core spends longer than `limit`, which is rounded up
    /// to whole milliseconds. On `c66x` that is simulated time.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) {
        let nanos = |time: Duration| Nanos(time.as_nanos().try_into().unwrap_or(u64::MAX));
        self.time_limit = limit.map(nanos).map(Millis::covering);
    }

    #[inline]
    fn argument_in(
        &self,
        index: usize,
        spaces: &[AddressSpace],
        given: &'static str,
    ) -> Result<&Argument> {
        let argument = self.argument(index)?;
        if spaces.contains(&argument.space) {
            return Ok(argument);
        }
        Err(Error::ArgumentKind {
            name: argument.name.clone(),
            type_name: argument.type_name.clone(),
            given,
        })
    }

    /// The most work-items that a group of this kernel can have on `device`.
    pub fn max_group_size(&self, device: &Device) -> Result<u32> {
        let index = self.context().covering(device)?;
        let kernel = self.entry(index)?.kernel();
        let limit = self.group_limit(index, kernel);
        let required = kernel.required_local_size.map(crate::range::count);
        Ok(required.map_or(limit, |it| it.min(limit.into()) as u32))
    }

    /// The bytes of local memory that a group takes with the present arguments.
    pub fn local_memory(&self, device: &Device) -> Result<u64> {
        let entry = self.entry(self.context().covering(device)?)?;
        let locals = self.lay_out_locals(entry.kernel(), |_, _| {});
        Ok(locals.saturating_add(entry.core_data()))
    }

    /// The bytes of private memory that a work-item takes.
    pub fn private_memory(&self, device: &Device) -> Result<u64> {
        let kernel = self.entry(self.context().covering(device)?)?.kernel();
        Ok(u64::from(kernel.stack_size.0) + u64::from(kernel.context_size.0))
    }

    /// The binary that runs on `device`, and the address at which it is loaded there.
    pub fn code(&self, device: &Device) -> Result<(&image::Image, Address)> {
        Ok(self.entry(self.context().covering(device)?)?.code())
    }

    #[inline]
    fn entry(&self, device: usize) -> Result<&Entry> {
        self.code.entries[device].as_ref().ok_or(Error::NotBuilt)
    }

    #[inline]
    fn group_limit(&self, device: usize, kernel: &image::Kernel) -> u32 {
        let room = self
            .context()
            .session(self.context().site(device))
            .firmware
            .context;
        let items = room.0.checked_div(kernel.context_size.0);
        // A power of two, since programs often size their reductions by this.
        let items = items.map(|it| it.checked_ilog2().map_or(1, |bits| 1 << bits));
        let most = self.context().devices()[device].max_group_size();
        items.map_or(most, |it| it.min(most))
    }

    /// Tells `place` each `local` argument's offset, and returns the end of the last.
    #[inline]
    fn lay_out_locals(&self, kernel: &image::Kernel, mut place: impl FnMut(&Argument, u64)) -> u64 {
        let mut end = u64::from(kernel.local_size.0);
        for (argument, setting) in kernel.arguments.iter().zip(&self.settings) {
            if let Setting::Local(size) = *setting {
                // No type that fits is aligned to more than this.
                let alignment = (1 << size.ilog2()).min(u64::from(LINE.0));
                let start = end.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
                place(argument, start);
                end = start.saturating_add(size as u64);
            }
        }
        end
    }
}

#[inline]
fn put<T: IntoBytes + Immutable + ?Sized>(block: &mut [u8], offset: Size, value: &T) {
    block[offset.bytes()..][..size_of_val(value)].copy_from_slice(value.as_bytes());
}

fn wrong_size(argument: &Argument, given: usize) -> Error {
    Error::ArgumentSize {
        name: argument.name.clone(),
        type_name: argument.type_name.clone(),
        given,
    }
}
