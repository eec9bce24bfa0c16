//! Contexts.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Receiver, Sender, channel};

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

    /// A context, and the messages that its callback is given.
    pub fn with_messages(device: &Device) -> Result<(Self, Receiver<String>)> {
        unsafe extern "C" fn notify(
            text: *const c_char,
            _: *const c_void,
            _: usize,
            to: *mut c_void,
        ) {
            // SAFETY: the message is a string, and the sender is never freed.
            let (text, to) = unsafe { (CStr::from_ptr(text), &*to.cast::<Sender<String>>()) };
            let _ = to.send(text.to_string_lossy().into());
        }
        let (sender, messages) = channel::<String>();
        let sender = Box::into_raw(Box::new(sender)).cast();
        let context = create!(clCreateContext(null(), 1, &device.0, Some(notify), sender))?;
        Ok((Self(context), messages))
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
