//! Contexts.

use std::ptr::{null, null_mut};

use opencl_sys::{CL_CONTEXT_PLATFORM, cl_device_type};

use crate::call::{count, first};
use crate::{Device, Platform, Result, callback};

handle!(Context, clRetainContext, clReleaseContext, clGetContextInfo);

impl Context {
    pub fn new(devices: &[&Device]) -> Result<Self> {
        let devices = Device::raw_list(devices);
        create!(clCreateContext(null(), count(&devices), first(&devices), None, null_mut()))
            .map(Self)
    }

    pub fn from_type(platform: Platform, kind: cl_device_type) -> Result<Self> {
        let properties = [CL_CONTEXT_PLATFORM, platform.id().cast_signed(), 0];
        create!(clCreateContextFromType(properties.as_ptr(), kind, None, null_mut())).map(Self)
    }

    pub fn on_destruction(&self, action: impl Fn() + Send + Sync + 'static) -> Result {
        call!(clSetContextDestructorCallback(
            self.0,
            Some(callback::without_status),
            callback::user_data(move |_| action())
        ))
    }
}
