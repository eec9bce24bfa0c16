//! Contexts that come and go on a small heap. It matters most to a 32-bit process, where
//! `make test-armhf` runs it.

use std::fs;

use sidecore_board::Board;
use sidecore_device::Kind;
use sidecore_runtime::*;

const MIB: usize = 1 << 20;
const CONTEXTS: u32 = 12;
const BUFFERS_PER_CONTEXT: u32 = 200;
/// The C library keeps some threads' stacks for reuse, and makes arenas as it sees fit.
const SLACK: usize = 16 * MIB;
const SOURCE: &str = "
kernel void mark(global uint *x, uint at, uint n) { x[at] = n; }
kernel void stray(global uint *x) { x[4] = 1; }";

/// Of mappings that can be used. The C library reserves far more for each arena.
fn address_space() -> usize {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let size = |line: &str| {
        let mut bounds = line
            .split(['-', ' '])
            .map(|it| u64::from_str_radix(it, 16).unwrap());
        (bounds.next().unwrap().abs_diff(bounds.next().unwrap())) as usize
    };
    maps.lines()
        .filter(|it| !it.contains(" ---p "))
        .map(size)
        .sum()
}

/// A buffer of the largest size is held meanwhile, so that asking for another fails and tells.
fn largest_free_block(context: &Context) -> usize {
    let size = context.devices()[0].max_buffer_size().bytes();
    let _held = Buffer::new(context, size, Access::ReadWrite).unwrap();
    match Buffer::new(context, size, Access::ReadWrite) {
        Err(Error::Device(DeviceError::OutOfMemory { largest, .. })) => size + largest.bytes(),
        _ => panic!("two such buffers cannot fit"),
    }
}

/// Returns how often memory ran out.
fn churn(context: &Context, random: &mut fastrand::Rng) -> Result<u32> {
    let queue = Queue::new(context, &context.devices()[0], QueueOptions::default())?;
    let program = Program::from_source(context, SOURCE);
    program.build("")?;
    let (mut mark, mut stray) = (
        Kernel::new(&program, "mark")?,
        Kernel::new(&program, "stray")?,
    );
    stray.set_buffer(0, None)?;
    let (mut live, mut refusals) = (Vec::<(Buffer, u32)>::new(), 0);
    for number in 0..BUFFERS_PER_CONTEXT {
        let words = 1 + (random.usize(..8 * MIB) >> random.u32(..8));
        let Ok(buffer) = Buffer::new(context, 4 * words, Access::ReadWrite) else {
            refusals += 1;
            live.retain(|_| random.bool());
            assert!(
                queue
                    .launch(&stray, &Range::new(&[1]), &[])?
                    .wait()
                    .is_err()
            );
            continue;
        };
        mark.set_buffer(0, Some(&buffer))?;
        mark.set_value(1, &(words as u32 - 1))?;
        mark.set_value(2, &number)?;
        queue.launch(&mark, &Range::new(&[1]), &[])?;
        live.push((buffer, number));
        let ((buffer, expected), mut last) = (&live[random.usize(..live.len())], [0_u32]);
        queue.read(buffer, buffer.size() - 4, &mut last, &[])?;
        assert_eq!(last, [*expected]);
    }
    Ok(refusals)
}

#[test]
fn address_space_stays_flat_and_the_largest_block_recovers() -> Result<()> {
    let mut board = Board::default();
    board.linux.as_mut().unwrap().cmem.size = 160 << 20;
    let device = Device::new(Description::new(Kind::C66x, board, 2)?);
    let (mut random, mut spaces) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..CONTEXTS {
        let context = Context::new([device.clone()])?;
        let at_first = largest_free_block(&context);
        assert!(
            churn(&context, &mut random)? > 0,
            "the heap never filled up"
        );
        assert_eq!(largest_free_block(&context), at_first);
        spaces.push(address_space());
        println!(
            "{at_first} bytes free in one block; {} KiB mapped",
            address_space() >> 10
        );
    }
    assert!(
        spaces.iter().all(|&it| it <= spaces[1] + SLACK),
        "{spaces:?}"
    );
    Ok(())
}
