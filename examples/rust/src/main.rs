#![forbid(unsafe_code)]

use sidecore_runtime::{Array, Kernel, Program, Queue, Range, Result, include_kernels};

fn main() -> Result<()> {
    let queue = Queue::open()?;
    let program = Program::load(queue.context(), include_kernels!("scale"))?;
    let mut scale = Kernel::new(&program, "scale")?;

    let samples = Array::from_slice(queue.context(), &[1.0_f32, 2.0, 3.0])?;
    let items = [samples.len()];
    queue.run(&mut scale, &Range::new(&items), &[&samples, &0.5_f32])?;
    println!("{:?}", samples.to_vec(&queue)?);
    Ok(())
}
