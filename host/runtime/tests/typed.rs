//! What the typed layer accepts and refuses. Its ordinary use is in the documentation's examples.

use sidecore_board::Board;
use sidecore_device::Kind;
use sidecore_runtime::*;

const SOURCE: &str = "
typedef float4 quad;
kernel void k(global quad *q, constant half *h, global void *any, local uchar *l, float3 v) {
    l[0] = *(global uchar *)any;
    *q = (float4)(v, vload_half(0, h) + l[0]);
}";

/// `c66x` runs on every host.
fn open() -> Result<(Queue, Kernel)> {
    let device = Device::new(Description::new(Kind::C66x, Board::default(), 1)?);
    let context = Context::new([device.clone()])?;
    let kernel = Kernel::new(&Program::compile(&context, SOURCE, "")?, "k")?;
    Ok((Queue::new(&context, &device, Default::default())?, kernel))
}

#[test]
fn types_match_by_their_scalars() -> Result<()> {
    let (queue, mut kernel) = open()?;
    let floats = Array::<f32>::zeros(&queue, 4)?;
    let one_as_half = Array::from_slice(queue.context(), &[0x3c00_u16])?;
    let three = Array::from_slice(queue.context(), &[3_i64])?;
    let (local, vector) = (Local::<u8>::new(1), [1.0_f32, 2.0, 3.0, 0.0]);
    let arguments: [&dyn Argument; _] = [&floats, &one_as_half, &three, &local, &vector];
    queue.run(&mut kernel, &Range::new(&[1]), &arguments)?;
    assert_eq!(floats.to_vec(&queue)?, [1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[test]
fn mistakes_are_explained() -> Result<()> {
    let (queue, mut kernel) = open()?;
    let words = Array::<u32>::zeros(&queue, 64)?;
    let odd = Buffer::new(queue.context(), 6, Access::ReadWrite)?;
    let errors = [
        (
            kernel.set(0, &words).err(),
            "`q` of kernel `k` is a `quad*`, which cannot be set to an array of `u32`",
        ),
        (
            kernel.set(3, &Local::<i8>::new(1)).err(),
            "`uchar*`, which cannot be set to local memory of `i8`",
        ),
        (kernel.set(0, &1.0_f32).err(), "cannot be set to a value"),
        (kernel.set(4, &[0.0_f32; 3]).err(), "cannot have 12 bytes"),
        (kernel.set(5, &0).err(), "there is no argument 5"),
        (
            kernel.set_arguments(&[&words, &0]).err(),
            "`k(quad* q, half* h, void* any, uchar* l, float3 v)` cannot be given 2 arguments",
        ),
        (words.slice(1..2).err(), "multiple of 128 bytes, not at 4"),
        (words.slice(32..65).err(), "32..65 are outside"),
        (words.read(&queue, usize::MAX, &mut [0]).err(), "outside"),
        (words.copy_from(&queue, 0, &words).err(), "overlap"),
        (Array::<u32>::zeros(&queue, 0).err(), "cannot have 0 bytes"),
        (Array::<u32>::zeros(&queue, usize::MAX).err(), "cannot have"),
        (Array::<u32>::from_buffer(odd).err(), "within an element"),
    ];
    for (error, cause) in errors {
        let shown = format!("{:?}", error.expect(cause));
        assert!(shown.contains(cause), "{shown}");
    }
    Ok(())
}
