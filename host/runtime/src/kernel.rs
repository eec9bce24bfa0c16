use std::sync::Arc;
use std::time::Duration;

use sidecore_abi::command::{Launch, Millis, Nanos, Needs};
use sidecore_abi::kernel::CONTEXT_ITEMS;
use sidecore_abi::{Address, LINE, Size, Span};
use sidecore_image::{self as image, AddressSpace, Argument};
use smallvec::SmallVec;
use zerocopy::{Immutable, IntoBytes};

use crate::buffer::{Use, WeakBuffer};
use crate::context::Site;
use crate::program::{Attachment, Entry};
use crate::scheduler::{Action, Bytes, DeviceWork, Work};
use crate::{Buffer, Context, Device, Error, Program, Range, Result, check};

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
        if let Some(buffer) = buffer {
            self.context().check_owns("the buffer", buffer.context())?;
        }
        self.settings[index] =
            buffer.map_or(Setting::InBlock, |it| Setting::Buffer(it.downgrade()));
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

    /// The bytes behind a pointer argument.
    fn size_of_argument(&self, index: usize) -> usize {
        match self.settings.get(index) {
            Some(Setting::Buffer(buffer)) => buffer.upgrade().map_or(0, |it| it.size()),
            Some(Setting::Local(size)) => *size,
            _ => 0,
        }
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

    /// Freezes the arguments into a command for `cores` of one of the context's devices.
    #[inline]
    pub(crate) fn launch(
        &self,
        device_index: usize,
        cores: u32,
        range: &Range<'_>,
        heeds_time_limit: bool,
    ) -> Result<Work> {
        let (context, entry) = (self.context(), self.entry(device_index)?);
        let (device, site) = (&context.devices()[device_index], context.site(device_index));
        let kernel = entry.kernel();

        let (mut payload, mut uses) = (Bytes::from_slice(&self.block), SmallVec::new());
        for (argument, setting) in kernel.arguments.iter().zip(&self.settings) {
            let unset = || Error::ArgumentUnset(argument.name.clone());
            let buffer = match setting {
                Setting::Unset => return Err(unset()),
                Setting::Buffer(buffer) => buffer.upgrade().ok_or_else(unset)?,
                Setting::InBlock | Setting::Local(_) => continue,
            };
            let part = 0..buffer.size();
            put::<Address>(
                &mut payload,
                argument.offset,
                &buffer.span(site, part.clone()).start,
            );
            // A `const` can be cast away, but these two cannot be written.
            let writes = argument.space != AddressSpace::Constant && !buffer.is_read_only();
            uses.push(Use {
                buffer,
                part,
                writes,
            });
        }
        if let Some(offset) = kernel.apart_flag() {
            payload.resize(offset.bytes() + size_of::<u32>(), 0);
            put(&mut payload, offset, &u32::from(are_apart(&uses, site)));
        }
        if let Some((offset, checks)) = kernel.ledger() {
            let cores = device.description().cores;
            let ledger =
                check::open_ledger(context, cores, checks, |it| self.size_of_argument(it))?;
            payload.resize(offset.bytes() + size_of::<Address>(), 0);
            put(&mut payload, offset, &ledger.span(site).start);
            uses.push(ledger);
        }
        let local_memory = self.lay_out_locals(kernel, |argument, offset| {
            put(&mut payload, argument.offset, &Size(offset as u32));
        });

        let limit = self.group_limit(device_index, kernel);
        let Some(range) = range.resolve(kernel, limit, cores)? else {
            return Ok(Work::marker());
        };
        let firmware = &context.session(site).firmware;
        let local_limit = device
            .description()
            .local_memory()
            .min(firmware.local_memory);
        let items = crate::range::count(range.local_size).next_multiple_of(CONTEXT_ITEMS.into());
        let kept = items * u64::from(kernel.context_size.0);
        let all_local = local_memory.saturating_add(entry.core_data());
        check_fits("bytes of local memory", all_local, local_limit)?;
        check_fits("bytes of stack", kernel.stack_size.0.into(), firmware.stack)?;
        check_fits("bytes to keep across barriers", kept, firmware.context)?;
        let needs = Needs {
            local_memory: Size(local_memory as u32),
            stack: kernel.stack_size,
            context: Size(kept as u32),
        };
        let own_limit = self.time_limit.filter(|_| heeds_time_limit);
        let launch = Launch {
            limit: own_limit.unwrap_or(device.description().time_limit),
            ..entry.launch(range, needs)
        };
        Ok(Work::Device(DeviceWork {
            action: Action::Launch(launch, entry.clone()),
            payload,
            uses,
        }))
    }
}

fn are_apart(uses: &[Use], site: Site) -> bool {
    let spans = || uses.iter().map(|it| it.buffer.span(site, it.part.clone()));
    let is_clear = |(index, one): (usize, Span)| {
        spans()
            .take(index)
            .all(|other| one.end() <= other.start || other.end() <= one.start)
    };
    spans().enumerate().all(is_clear)
}

#[inline]
fn put<T: IntoBytes + Immutable + ?Sized>(block: &mut [u8], offset: Size, value: &T) {
    block[offset.bytes()..][..size_of_val(value)].copy_from_slice(value.as_bytes());
}

#[inline]
fn check_fits(what: &'static str, needed: u64, limit: Size) -> Result<()> {
    let limit = limit.0.into();
    match needed <= limit {
        true => Ok(()),
        false => Err(Error::Resources {
            what,
            needed,
            limit,
        }),
    }
}

fn wrong_size(argument: &Argument, given: usize) -> Error {
    Error::ArgumentSize {
        name: argument.name.clone(),
        type_name: argument.type_name.clone(),
        given,
    }
}
