//! Platforms and devices.

use std::ffi::c_void;

use opencl_sys::*;

use crate::call::handles;
use crate::{Query, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform(*mut c_void);

impl Platform {
    pub fn all() -> Result<Vec<Self>> {
        handles(Self, |room, list, length| call!(clGetPlatformIDs(room, list, length)))
    }

    pub fn first() -> Result<Self> {
        Ok(Self::all()?[0])
    }

    pub fn id(&self) -> usize {
        self.0.addr()
    }

    pub fn info(&self, name: u32) -> Query<'_> {
        query!(clGetPlatformInfo(self.0, name))
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        self.devices_of_type(CL_DEVICE_TYPE_ALL)
    }

    pub fn devices_of_type(&self, kind: cl_device_type) -> Result<Vec<Device>> {
        handles(Device, |room, list, length| {
            call!(clGetDeviceIDs(self.0, kind, room, list, length))
        })
    }

    pub fn unload_compiler(&self) -> Result {
        call!(clUnloadPlatformCompiler(self.0))
    }
}

handle!(Device, clRetainDevice, clReleaseDevice, clGetDeviceInfo);

impl Device {
    pub fn cores(&self) -> Result<usize> {
        Ok(self.info(CL_DEVICE_MAX_COMPUTE_UNITS).value::<u32>()? as usize)
    }

    /// `properties` lacks its final zero.
    pub fn partition(&self, properties: &[cl_device_partition_property]) -> Result<Vec<Self>> {
        let properties = [properties, &[0]].concat();
        handles(Self, |room, list, length| {
            call!(clCreateSubDevices(self.0, properties.as_ptr(), room, list, length))
        })
    }

    pub(crate) fn raw_list(devices: &[&Self]) -> Vec<*mut c_void> {
        devices.iter().map(|device| device.0).collect()
    }
}
