//! Offloads OpenCL C kernels to Sidecore's devices. The objects are OpenCL's, and so are the rules.
//!
//! ```
//! use sidecore_runtime::{Array, Kernel, Program, Queue, Range};
//!
//! let queue = Queue::open()?;
//! let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
//! let program = Program::compile(queue.context(), source, "")?;
//! let mut scale = Kernel::new(&program, "scale")?;
//!
//! let samples = Array::from_slice(queue.context(), &[1.0_f32, 2.0, 3.0])?;
//! queue.run(&mut scale, &Range::new(&[samples.len()]), &[&samples, &0.5_f32])?;
//! assert_eq!(samples.to_vec(&queue)?, [0.5, 1.0, 1.5]);
//! # Ok::<(), sidecore_runtime::Error>(())
//! ```
//!
//! The program needs no OpenCL loader, but it does need the `sidecore` command on the `PATH` or
//! under `SIDECORE_PREFIX`, and `clocl` beside that to build from source. `SIDECORE_DEVICE` chooses
//! the device. The crate `sidecore-embed` compiles kernels ahead of time, from a build script.
//!
//! # Safety
//!
//! Kernels run in another process or on a DSP, and reach only device memory. A wrong one can spoil
//! buffers or fail its [`Event`], but cannot touch anything that Rust has a reference to. `unsafe`
//! is needed only to lend [`HostMemory`] to a command that does not block, and to use the pointer
//! from [`Queue::map`].
//!
//! # Ordering by events
//!
//! On an out-of-order queue, each command waits only for the events that it is given.
//!
//! ```
//! use sidecore_runtime::*;
//!
//! let device = &Device::all()?[0];
//! let context = Context::new([device.clone()])?;
//! let queue = Queue::new(&context, device, QueueOptions { out_of_order: true, profiling: true })?;
//! let source = "kernel void append(global int *x, int digit) { *x = *x * 10 + digit; }";
//! let mut append = Kernel::new(&Program::compile(&context, source, "")?, "append")?;
//! let (x, one_item) = (Array::from_slice(&context, &[0])?, Range::new(&[1]));
//!
//! let first = queue.run(&mut append, &one_item, &[&x, &4])?;
//! append.set(1, &2)?;
//! let second = queue.launch(&append, &one_item, &[first])?;
//! second.wait()?;
//! assert_eq!(x.to_vec(&queue)?, [42]);
//! assert!(second.profile().is_some_and(|times| times.started <= times.ended));
//! # Ok::<(), Error>(())
//! ```
//!
//! # Bytes in place of types
//!
//! [`Array`] and [`Argument`] lie over calls that match OpenCL's one for one, and check only sizes.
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
mod check;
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
mod recycler;
mod scheduler;
mod session;
mod showing;
pub mod ti;
mod typed;

pub use buffer::{Access, Buffer, HostMemory, Location, MapMode, Rect, SharedMemory};
pub use check::checks_kernels;
pub use context::Context;
pub use device::{Device, reports_doubles};
pub use error::{Error, Result};
pub use event::{Event, Profile, Status, UserEvent};
pub use kernel::Kernel;
pub use logging::init_logging;
pub use program::{Build, BuildStatus, Header, Job, Program, built_in_kernels, compiler_available};
pub use queue::{Blocking, Queue, QueueOptions};
pub use range::{MAX_GROUP_SIZE, Range};
pub use recycler::Recycler;
pub use sidecore_abi::LINE;
pub use sidecore_abi::fault::{Cause, Fault};
pub use sidecore_build::language;
pub use sidecore_device::host::cores as native_threads;
pub use sidecore_device::{Description, Error as DeviceError, now};
pub use sidecore_image as image;
pub use typed::{Argument, Array, Element, Local};
