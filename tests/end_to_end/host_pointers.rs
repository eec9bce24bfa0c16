//! `CL_MEM_USE_HOST_PTR` on ordinary memory, whose bytes move only when the other side needs them.

use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;
use support::*;

/// Too many for the thread that enqueues a kernel to bring over by itself.
const WORDS: usize = 96 << 10;
/// A sub-buffer starts at a multiple of so many.
const STEP: usize = 32;

fn wrapped(cl: &Session, words: &[u32]) -> Result<Buffer> {
    cl.context.buffer_over(CL_MEM_USE_HOST_PTR, HostMemory::new(words))
}

fn add_through_a_map(cl: &Session, buffer: &Buffer, words: usize, amount: u32) -> Result {
    let mut mapping = cl.queue.enqueue().map(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, 4 * words)?;
    mapping.words().iter_mut().for_each(|it| *it += amount);
    cl.queue.enqueue().unmap(mapping)
}

#[apply(once)]
fn any_mix_of_maps_and_commands_on_any_device_adds_up() -> Verdict {
    let devices = Platform::first()?.devices()?;
    let context = Context::new(&Vec::from_iter(&devices))?;
    let sessions = devices.iter().map(|it| Session::within(&context, it));
    let sessions = sessions.collect::<Result<Vec<_>>>()?;
    let (mut expected, mut random) = (ascending(WORDS as u32), fastrand::Rng::with_seed(1));
    let (mut increment, buffer) =
        (sessions[0].kernel(INCREMENT)?, wrapped(&sessions[0], &expected)?);
    for number in 0..150 {
        let cl = &sessions[random.usize(..sessions.len())];
        let start = STEP * (random.usize(..WORDS / STEP) >> random.u32(..8));
        let count = ((WORDS - start) >> random.u32(..4).pow(2)).max(1);
        let (part, offset, size) = (&mut expected[start..][..count], 4 * start, 4 * count);
        match random.u32(..6) {
            0 => {
                cl.run(&mut increment, count, &[&buffer.part(0, offset, size)?])?;
                part.iter_mut().for_each(|it| *it += 1);
            }
            1 => {
                add_through_a_map(cl, &buffer.part(0, offset, size)?, count, number)?;
                part.iter_mut().for_each(|it| *it += number);
            }
            2 => {
                let flags = CL_MAP_WRITE_INVALIDATE_REGION;
                let mut mapping = cl.queue.enqueue().map(&buffer, flags, offset, size)?;
                mapping.words().fill(number);
                cl.queue.enqueue().unmap(mapping)?;
                part.fill(number);
            }
            3 => {
                cl.queue.enqueue().fill(&buffer, number, offset, size)?;
                part.fill(number);
            }
            4 => {
                let mut mapping = cl.queue.enqueue().map(&buffer, CL_MAP_READ, offset, size)?;
                same(mapping.words(), part.iter().copied());
                cl.queue.enqueue().unmap(mapping)?;
            }
            _ => same(&cl.read::<u32>(&buffer.part(0, offset, size)?)?, part.iter().copied()),
        }
        cl.queue.finish()?;
    }
    same(&sessions[0].read::<u32>(&buffer)?, expected);
    Ok(())
}

#[apply(on_each_device)]
fn kernels_get_what_was_mapped_though_nobody_waits(cl: &Session) -> Verdict {
    let (mut increment, buffer) = (cl.kernel(INCREMENT)?, wrapped(cl, &vec![0; WORDS])?);
    add_through_a_map(cl, &buffer, WORDS, 10)?;
    increment.set(0, &buffer)?;
    cl.queue.enqueue().launch(&increment, WORDS)?;
    let (sender, ended) = mpsc::channel();
    let last = cl.queue.track().launch(&increment, WORDS)?;
    last.on(CL_COMPLETE, move |status| sender.send(status).unwrap())?;
    assert_eq!(ended.recv_timeout(Duration::from_secs(60)), Ok(CL_COMPLETE));
    same(&cl.read::<u32>(&buffer)?, vec![12; WORDS]);
    Ok(())
}

#[apply(application)]
fn maps_around_a_kernel_on_one_part(cl: &Session) -> Verdict {
    let buffer = wrapped(cl, &[0; 1024])?;
    (0..3).try_for_each(|_| add_through_a_map(cl, &buffer, 1024, 1))?;
    cl.run(&mut cl.kernel(INCREMENT)?, 64, &[&buffer.part(0, 0, 256)?])?;
    (0..3).try_for_each(|_| add_through_a_map(cl, &buffer, 1024, 1))?;
    Ok(cl.queue.finish()?)
}

#[apply(on_each_device)]
fn only_what_a_kernel_uses_is_copied() -> Verdict {
    start(maps_around_a_kernel_on_one_part).env("SIDECORE_TRACE", "trace.json").run();
    let trace: Vec<Value> = serde_json::from_slice(&std::fs::read("trace.json")?)?;
    let sizes = |name: &str| {
        let copies = trace.iter().filter(|it| it["cat"] == "transfer" && it["name"] == name);
        Vec::from_iter(copies.map(|it| it["args"]["bytes"].clone()))
    };
    assert_eq!(sizes("write"), [4096, 256]);
    assert_eq!(sizes("read"), [256]);
    Ok(())
}
