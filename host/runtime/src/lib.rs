//! Offloads OpenCL C kernels to Sidecore's devices. The objects are OpenCL's, and so are the rules.
//!
//! ```
//! use sidecore_runtime::{Buffer, Context, Device, Kernel, Program, Queue, Range};
//!
//! let device = &Device::all()?[0];
//! let context = Context::new([device.clone()])?;
//! let queue = Queue::new(&context, device, Default::default())?;
//!
//! let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
//! let program = Program::from_source(&context, source);
//! program.build("")?;
//!
//! let samples = Buffer::from_slice(&context, &[1.0_f32, 2.0, 3.0])?;
//! let mut scale = Kernel::new(&program, "scale")?;
//! scale.set_buffer(0, Some(&samples))?;
//! scale.set_value(1, &0.5_f32)?;
//! queue.launch(&scale, &Range::new(&[3]), &[])?;
//!
//! let mut scaled = [0.0_f32; 3];
//! queue.read(&samples, 0, &mut scaled, &[])?;
//! assert_eq!(scaled, [0.5, 1.0, 1.5]);
//! # Ok::<(), sidecore_runtime::Error>(())
//! ```

mod buffer;
mod context;
mod destructors;
mod device;
mod error;
mod event;
mod kernel;
mod logging;
mod printf;
mod program;
mod queue;
mod range;
mod scheduler;
mod session;

pub use buffer::{Access, Buffer, HostMemory, MapMode, Rect};
pub use context::Context;
pub use device::{Device, reports_doubles};
pub use error::{Error, Result};
pub use event::{Event, Profile, Status, UserEvent};
pub use kernel::Kernel;
pub use logging::init_logging;
pub use program::{Build, BuildStatus, Header, Job, Program, compiler_available};
pub use queue::{Blocking, Queue, QueueOptions};
pub use range::{MAX_GROUP_SIZE, Range};
pub use sidecore_abi::LINE;
pub use sidecore_build::language;
pub use sidecore_device::{Description, Error as DeviceError, now};
pub use sidecore_image as image;
