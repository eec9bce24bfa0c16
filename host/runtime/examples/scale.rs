//! Runs `examples/cross/scale.cl` from the binary that its argument names, so needs no compiler.

use std::error::Error;
use std::{env, fs};

use sidecore_runtime::{Array, Kernel, Program, Queue, Range};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("usage: scale scale.out")?;
    let queue = Queue::open()?;
    let program = Program::load(queue.context(), fs::read(path)?)?;
    let mut scale = Kernel::new(&program, "scale")?;

    let samples = Array::from_slice(queue.context(), &[1.0_f32, 2.0, 3.0])?;
    let items = [samples.len()];
    queue.run(&mut scale, &Range::new(&items), &[&samples, &0.5_f32])?;
    println!("{:?}", samples.to_vec(&queue)?);
    Ok(())
}
