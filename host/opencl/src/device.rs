use std::sync::OnceLock;

use opencl_sys::*;
use sidecore_runtime as runtime;

use crate::error::{Error, Result, require};
use crate::ffi::{Class, Handle, In, Object, Out, Raw};
use crate::ti::identity;

pub struct Device {
    pub inner: runtime::Device,
    pub parent: Option<Handle<Device>>,
    /// The properties that made this sub-device.
    pub partition: Vec<cl_device_partition_property>,
    /// Whether it is [the host](crate::host_device).
    pub is_host: bool,
    name: OnceLock<String>,
}

impl Class for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;

    fn is_permanent(&self) -> bool {
        self.parent.is_none()
    }
}

impl Device {
    pub fn root(inner: runtime::Device, is_host: bool) -> Self {
        Self {
            inner,
            is_host,
            parent: None,
            partition: Vec::new(),
            name: OnceLock::new(),
        }
    }

    pub fn name(&self) -> &str {
        (self.name).get_or_init(|| identity::device_name(self.inner.description()))
    }

    /// The cores that it can divide among sub-devices.
    fn divisible_cores(&self) -> u32 {
        if self.is_host { 1 } else { self.inner.cores() }
    }

    /// The ways in which it can be divided.
    pub fn partition_schemes(&self) -> &'static [cl_device_partition_property] {
        match self.divisible_cores() {
            1 => &[0],
            _ => &[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS],
        }
    }
}

/// The runtime's devices for a list of handles.
pub fn inner(devices: &[Handle<Device>]) -> Vec<runtime::Device> {
    devices.iter().map(|it| it.inner.clone()).collect()
}

/// The listed devices, which must be among `known`, or all of those if there is no list.
pub fn select(
    known: &[Handle<Device>],
    count: cl_uint,
    listed: In<Raw<Device>>,
) -> Result<Vec<Handle<Device>>> {
    let find = |device: Raw<Device>| {
        let device = device.share()?;
        let found = known.iter().any(|it| it.inner == device.inner);
        found
            .then_some(device)
            .ok_or(runtime::Error::ForeignDevice.into())
    };
    let listed = listed.list(count)?.map(find).collect::<Result<Vec<_>>>()?;
    Ok(if listed.is_empty() {
        known.into()
    } else {
        listed
    })
}

pub fn create_sub_devices(
    parent: Raw<Device>,
    properties: In<cl_device_partition_property>,
    room: cl_uint,
    devices: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    let parent = parent.share()?;
    let mut partition: Vec<_> = properties
        .take(u32::MAX)
        .take_while(|&it| it != 0)
        .collect();
    let cores = parent.divisible_cores();
    let narrow = |count: isize| u32::try_from(count).unwrap_or(u32::MAX);
    let counts: Vec<_> = match partition[..] {
        [CL_DEVICE_PARTITION_EQUALLY, each @ (1..)] if cores > 1 => {
            let each = narrow(each);
            require(
                each != cores,
                CL_DEVICE_PARTITION_FAILED,
                "that is the whole device",
            )?;
            vec![each; (cores / each).max(1) as usize]
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ ..] if cores > 1 => {
            let counts = counts.iter().copied().map(narrow).collect();
            partition.push(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
            counts
        }
        _ => {
            return Err(Error::new(
                CL_INVALID_VALUE,
                "the device cannot be divided that way",
            ));
        }
    };
    partition.push(0);
    let parts = parent.inner.partition(&counts)?;
    let fits = devices.is_null() || room as usize >= parts.len();
    require(
        fits,
        CL_INVALID_VALUE,
        "there is no room for every sub-device",
    )?;
    count.put(parts.len() as cl_uint);
    devices.put_all(parts.into_iter().map(|inner| {
        let (parent, partition) = (Some(parent.clone()), partition.clone());
        Object::give_new(Device {
            parent,
            partition,
            ..Device::root(inner, false)
        })
    }));
    Ok(())
}

/// Profiling times are converted to the host's clock, so that is the device's too.
pub fn timers(device: Raw<Device>, on_device: Out<cl_ulong>, on_host: Out<cl_ulong>) -> Result<()> {
    tell_time(device, [on_device, on_host])
}

pub fn host_timer(device: Raw<Device>, time: Out<cl_ulong>) -> Result<()> {
    tell_time(device, [time])
}

fn tell_time<const N: usize>(device: Raw<Device>, places: [Out<cl_ulong>; N]) -> Result<()> {
    device.get()?;
    require(
        !places.iter().any(Out::is_null),
        CL_INVALID_VALUE,
        "a pointer is null",
    )?;
    let now = runtime::now().0;
    places.iter().for_each(|it| it.put(now));
    Ok(())
}
