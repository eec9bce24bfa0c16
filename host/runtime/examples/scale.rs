//! Runs `examples/cross/scale.cl` from the binary that its argument names, so needs no compiler.

use std::error::Error;
use std::{env, fs};

use sidecore_runtime::{Buffer, Context, Device, Kernel, Program, Queue, Range};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("usage: scale scale.out")?;
    let device = &Device::all()?[0];
    let context = Context::new([device.clone()])?;
    let queue = Queue::new(&context, device, Default::default())?;
    let binary = Program::read_binary(device, fs::read(path)?)?;
    let program = Program::from_binaries(&context, &[(device.clone(), binary)])?;
    program.build("")?;

    let mut samples = [1.0_f32, 2.0, 3.0];
    let buffer = Buffer::from_slice(&context, &samples)?;
    let mut scale = Kernel::new(&program, "scale")?;
    scale.set_buffer(0, Some(&buffer))?;
    scale.set_value(1, &0.5_f32)?;
    queue.launch(&scale, &Range::new(&[samples.len()]), &[])?;
    queue.read(&buffer, 0, &mut samples, &[])?;
    println!("{samples:?}");
    Ok(())
}
