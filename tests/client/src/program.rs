//! Programs: creating, building, compiling and linking.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::*;
use zerocopy::IntoBytes;

use crate::call::{count, first};
use crate::{Context, Device, Query, Result, callback};

handle!(Program, clRetainProgram, clReleaseProgram, clGetProgramInfo);

impl Context {
    pub fn program(&self, source: impl AsRef<[u8]>) -> Result<Program> {
        let source = source.as_ref();
        self.program_from_strings(&[source], Some(&[source.len()]))
    }

    /// A string without a length, or with length zero, must hold a NUL.
    pub fn program_from_strings(
        &self,
        strings: &[&[u8]],
        lengths: Option<&[usize]>,
    ) -> Result<Program> {
        for (index, string) in strings.iter().enumerate() {
            match lengths.map_or(0, |lengths| lengths[index]) {
                0 => assert!(string.contains(&0)),
                length => assert!(length <= string.len()),
            }
        }
        let starts: Vec<_> = strings.iter().map(|text| text.as_ptr().cast()).collect();
        let lengths = lengths.map_or(null(), first);
        create!(clCreateProgramWithSource(self.0, count(&starts), first(&starts), lengths))
            .map(Program)
    }

    /// Returns the status of each binary too.
    pub fn program_from_binaries(
        &self,
        binaries: &[(&Device, &[u8])],
    ) -> (Result<Program>, Vec<cl_int>) {
        let devices: Vec<_> = binaries.iter().map(|(device, _)| device.0).collect();
        let lengths: Vec<_> = binaries.iter().map(|(_, bytes)| bytes.len()).collect();
        let starts: Vec<_> = binaries.iter().map(|(_, bytes)| bytes.as_ptr()).collect();
        let mut statuses = vec![cl_int::MAX; binaries.len()];
        let program = create!(clCreateProgramWithBinary(
            self.0,
            count(&devices),
            first(&devices),
            first(&lengths),
            first(&starts),
            statuses.as_mut_ptr(),
        ));
        (program.map(Program), statuses)
    }

    pub fn program_from_built_in_kernels(&self, device: &Device, names: &CStr) -> Result<Program> {
        create!(clCreateProgramWithBuiltInKernels(self.0, 1, &device.0, names.as_ptr()))
            .map(Program)
    }

    /// A link that fails may still give a program, which holds the log.
    pub fn try_link(
        &self,
        inputs: &[&Program],
        how: impl Into<Build>,
    ) -> (Result, Option<Program>) {
        let how = how.into();
        let inputs: Vec<_> = inputs.iter().map(|input| input.0).collect();
        let mut status = cl_int::MAX;
        let program = crate::api().clLinkProgram(
            self.0,
            count(&how.devices),
            first(&how.devices),
            how.options(),
            count(&inputs),
            first(&inputs),
            how.notify,
            how.user_data,
            &mut status,
        );
        let program = program.filter(|program| !program.is_null());
        (crate::Error::check(status), program.map(Program))
    }

    pub fn link(&self, inputs: &[&Program], how: impl Into<Build>) -> Result<Program> {
        let (status, program) = self.try_link(inputs, how);
        status.map(|()| program.expect("a link that succeeds gives a program"))
    }
}

impl Program {
    pub fn build(&self, how: impl Into<Build>) -> Result {
        let how = how.into();
        call!(clBuildProgram(
            self.0,
            count(&how.devices),
            first(&how.devices),
            how.options(),
            how.notify,
            how.user_data,
        ))
    }

    pub fn compile(&self, how: impl Into<Build>, headers: &[(&CStr, &Program)]) -> Result {
        let how = how.into();
        let names: Vec<_> = headers.iter().map(|(name, _)| name.as_ptr()).collect();
        let headers: Vec<_> = headers.iter().map(|(_, header)| header.0).collect();
        call!(clCompileProgram(
            self.0,
            count(&how.devices),
            first(&how.devices),
            how.options(),
            count(&headers),
            first(&headers),
            first(&names),
            how.notify,
            how.user_data,
        ))
    }

    pub fn build_info<'a>(&'a self, device: &'a Device, name: u32) -> Query<'a> {
        query!(clGetProgramBuildInfo(self.0, device.0, name))
    }

    pub fn status(&self, device: &Device) -> Result<cl_build_status> {
        self.build_info(device, CL_PROGRAM_BUILD_STATUS).value()
    }

    pub fn log(&self, device: &Device) -> Result<String> {
        self.build_info(device, CL_PROGRAM_BUILD_LOG).text()
    }

    pub fn binary_type(&self, device: &Device) -> Result<cl_program_binary_type> {
        self.build_info(device, CL_PROGRAM_BINARY_TYPE).value()
    }

    /// One for each device.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.info(CL_PROGRAM_BINARY_SIZES).list::<usize>()?;
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut starts: Vec<_> =
            binaries.iter_mut().map(|binary| binary.as_mut_ptr().expose_provenance()).collect();
        self.info(CL_PROGRAM_BINARIES).fill(starts.as_mut_bytes())?;
        Ok(binaries)
    }
}

/// How to build, compile or link. A string stands for just its options.
pub struct Build {
    options: Option<CString>,
    devices: Vec<cl_device_id>,
    notify: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
    user_data: *mut c_void,
}

impl Build {
    /// Passes null for the options, the devices and the callback.
    pub const PLAIN: Self =
        Self { options: None, devices: Vec::new(), notify: None, user_data: null_mut() };

    pub fn only_for(mut self, device: &Device) -> Self {
        self.devices.push(device.0);
        self
    }

    pub fn then(mut self, action: impl Fn() + Send + Sync + 'static) -> Self {
        self.notify = Some(callback::without_status);
        self.user_data = callback::user_data(move |_| action());
        self
    }

    fn options(&self) -> *const c_char {
        self.options.as_deref().map_or(null(), CStr::as_ptr)
    }
}

impl From<&str> for Build {
    fn from(options: &str) -> Self {
        Self { options: Some(CString::new(options).expect("options without NUL")), ..Self::PLAIN }
    }
}
