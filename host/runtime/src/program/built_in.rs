//! The kernels that every device offers with no program of the application's.

use std::fs;

use sidecore_device::installation;
use sidecore_image::Target;

use super::{Program, compiler_available};
use crate::{Context, Device, Error, Result};

/// `built_in.cl`, as the firmware's build compiles it for the C66x.
const BINARY: &str = "built-in-kernels.out";
const NAMES: &[&str] = &["tiocl_bik_memcpy_test", "tiocl_bik_vecadd"];

/// The names of those that `device` offers. Only the C66x has them with no compiler.
pub fn built_in_kernels(device: &Device) -> &'static [&'static str] {
    match device.description().target == Target::C66x || compiler_available() {
        true => NAMES,
        false => &[],
    }
}

impl Program {
    /// A program that is ready to run the [built-in kernels](built_in_kernels) of these `names`.
    pub fn built_in(context: &Context, devices: &[Device], names: &[&str]) -> Result<Self> {
        for &name in names {
            if name.starts_with("ocl_tidl_") {
                return Err(Error::Tidl(name.into()));
            }
            let mut offers = devices.iter().map(built_in_kernels);
            if !offers.all(|it| it.contains(&name)) {
                return Err(Error::NoSuchBuiltIn(name.into()));
            }
        }
        let bytes = fs::read(installation::firmware(BINARY)?);
        let bytes = bytes.map_err(|cause| Error::Bitcode(format!("`{BINARY}`: {cause}")))?;
        let program = Self::built_from(context, devices, bytes)?;

        let mut state = program.0.state.lock();
        state.only = Some(names.iter().map(|&it| it.into()).collect());
        for slot in &mut state.slots {
            (slot.given, slot.build.binary) = (None, None);
        }
        drop(state);
        Ok(program)
    }

    /// Whether it was made by [`Self::built_in`].
    pub fn is_built_in(&self) -> bool {
        self.0.state.lock().only.is_some()
    }
}
