//! Freezes a kernel's arguments into a command.

use sidecore_abi::command::{Launch, Needs};
use sidecore_abi::kernel::CONTEXT_ITEMS;
use sidecore_abi::{Size, Span};
use sidecore_image::{self as image, AddressSpace};
use smallvec::SmallVec;

use super::{Kernel, Setting, put};
use crate::buffer::Use;
use crate::context::Site;
use crate::scheduler::{Action, Bytes, DeviceWork, Work};
use crate::{Error, Range, Result, check};

type Uses = SmallVec<[Use; 3]>;

impl Kernel {
    /// The command for `cores` of one of the context's devices.
    #[inline]
    pub(crate) fn launch(
        &self,
        device_index: usize,
        cores: u32,
        range: &Range<'_>,
        heeds_time_limit: bool,
    ) -> Result<Work> {
        let (context, entry) = (self.context(), self.entry(device_index)?);
        let (device, kernel) = (
            context.devices()[device_index].description(),
            entry.kernel(),
        );
        let site = context.site(device_index);

        let mut payload = Bytes::from_slice(&self.block);
        let mut uses = self.bind_buffers(kernel, site, &mut payload)?;
        if let Some(offset) = kernel.apart_flag() {
            append(&mut payload, offset, are_apart(&uses, site).into());
        }
        if let Some((offset, checks)) = kernel.ledger() {
            let size_of = |index| self.size_of_argument(index);
            let ledger = check::open_ledger(context, device.cores, checks, size_of)?;
            append(&mut payload, offset, ledger.span(site).start.0);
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
        let local_limit = device.local_memory().min(firmware.local_memory);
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
            limit: own_limit.unwrap_or(device.time_limit),
            ..entry.launch(range, needs)
        };
        Ok(Work::Device(DeviceWork {
            action: Action::Launch(launch, entry.clone()),
            payload,
            uses,
        }))
    }

    /// Writes each buffer's address at `site` into `payload`.
    #[inline]
    fn bind_buffers(&self, kernel: &image::Kernel, site: Site, payload: &mut [u8]) -> Result<Uses> {
        let mut uses = Uses::new();
        for (argument, setting) in kernel.arguments.iter().zip(&self.settings) {
            let unset = || Error::ArgumentUnset(argument.name.clone());
            let buffer = match setting {
                Setting::Unset => return Err(unset()),
                Setting::Buffer(buffer) => buffer.upgrade().ok_or_else(unset)?,
                Setting::InBlock | Setting::Local(_) => continue,
            };
            // A `const` can be cast away, but these two cannot be written.
            let writes = argument.space != AddressSpace::Constant && !buffer.is_read_only();
            let used = Use::whole(buffer, writes);
            put(payload, argument.offset, &used.span(site).start);
            uses.push(used);
        }
        Ok(uses)
    }

    /// The bytes behind a pointer argument.
    fn size_of_argument(&self, index: usize) -> usize {
        match self.settings.get(index) {
            Some(Setting::Buffer(buffer)) => buffer.upgrade().map_or(0, |it| it.size()),
            Some(Setting::Local(size)) => *size,
            _ => 0,
        }
    }
}

/// Adds the word that follows the arguments.
fn append(payload: &mut Bytes, offset: Size, word: u32) {
    payload.resize(offset.bytes(), 0);
    payload.extend_from_slice(&word.to_le_bytes());
}

fn are_apart(uses: &[Use], site: Site) -> bool {
    let spans = || uses.iter().map(|it| it.span(site));
    let is_clear = |(index, one): (usize, Span)| {
        spans()
            .take(index)
            .all(|other| one.end() <= other.start || other.end() <= one.start)
    };
    spans().enumerate().all(is_clear)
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
