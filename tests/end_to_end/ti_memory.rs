//! TI's zero-copy and on-chip memory. On `c66x` a missing write-back or invalidation shows.

use std::ffi::CStr;
use std::sync::mpsc;

use support::*;

const ADDRESS: &str = "kernel void address(global uint *out, global uint *of) { *out = (uint)of; }";

fn allocated(words: &[u32]) -> Verdict<HostMemory> {
    let memory = Platform::first()?.allocate(c"__malloc_ddr", words.len()).expect("memory");
    memory.store(words);
    Ok(memory)
}

fn over(cl: &Session, memory: HostMemory) -> Result<Buffer> {
    cl.context.buffer_over(CL_MEM_USE_HOST_PTR, memory)
}

fn on_chip_size() -> Verdict<usize> {
    Ok(board()?.linux.and_then(|it| it.on_chip).map_or(0, |it| it.size as usize))
}

fn needs_on_chip_memory() -> Verdict {
    skip_unless(on_chip_size()? > 0, "the board has no on-chip memory")
}

/// The host writes and reads `memory`, of 1,024 words, between launches, and never maps it.
fn takes_turns_with_kernels(cl: &Session, memory: HostMemory) -> Verdict {
    let (buffer, mut increment) = (over(cl, memory)?, cl.kernel(INCREMENT)?);
    for start in [0, 5000] {
        memory.store(&Vec::from_iter(start..start + 1024));
        increment.set(0, &buffer)?;
        for _ in 0..20 {
            cl.queue.enqueue().launch(&increment, 1024)?;
        }
        cl.queue.finish()?;
        same(&memory.load(), start + 20..start + 1044);
    }
    Ok(())
}

fn serves_a_later_context(allocator: &CStr) -> Verdict {
    let memory = Platform::first()?.allocate(allocator, 1024).expect("memory");
    assert_eq!(memory.address() % 128, 0);
    takes_turns_with_kernels(&Session::open()?, memory)
}

#[apply(on_each_device)]
fn memory_from_before_any_context_needs_no_map() -> Verdict {
    serves_a_later_context(c"__malloc_ddr")
}

#[apply(on_each_device)]
fn on_chip_memory_from_before_any_context_needs_no_map() -> Verdict {
    needs_on_chip_memory()?;
    serves_a_later_context(c"__malloc_msmc")
}

#[apply(on_each_device)]
fn buffers_over_one_allocation_are_the_same_bytes(cl: &Session) -> Verdict {
    let memory = allocated(&ascending(256))?;
    let (whole, middle) = (over(cl, memory)?, over(cl, memory.slice(3..103))?);
    let mut address = cl.kernel(ADDRESS)?;
    let starts = [&whole, &middle].map(|it| cl.result::<u32>(&mut address, &[it]));
    assert_eq!(starts[1]? - starts[0]?, 12);

    let mut increment = cl.kernel(INCREMENT)?;
    for (buffer, items) in [(&whole, 256), (&middle, 100), (&whole.part(0, 512, 512)?, 128)] {
        increment.set(0, buffer)?;
        cl.queue.enqueue().launch(&increment, items)?;
    }
    cl.queue.finish()?;
    let extra = |it| u32::from((3..103).contains(&it) || it >= 128);
    same(&memory.load(), (0..256).map(|it| it + 1 + extra(it)));
    Ok(())
}

#[apply(on_each_device)]
fn a_launch_takes_the_bytes_as_it_starts_and_its_callback_sees_results(cl: &Session) -> Verdict {
    let (memory, gate) = (allocated(&[0; 64])?, cl.context.user_event()?);
    let (buffer, mut increment) = (over(cl, memory)?, cl.kernel(INCREMENT)?);
    increment.set(0, &buffer)?;
    let (seen, sight) = mpsc::channel();
    let launch = cl.queue.after(&[&gate]).launch(&increment, 64)?;
    launch.on(CL_COMPLETE, move |_| seen.send(memory.load()).unwrap())?;
    memory.store(&ascending(64));
    gate.complete()?;
    same(&sight.recv()?, 1..=64);
    Ok(())
}

#[apply(on_each_device)]
fn transfers_and_maps_agree_with_the_pointer(cl: &Session) -> Verdict {
    let memory = allocated(&[0; 64])?;
    let (buffer, other) = (over(cl, memory)?, cl.zeros::<u32>(64)?);
    memory.store(&ascending(64));
    same(&cl.read::<u32>(&buffer)?, 0..64);

    memory.store(&[7; 64]);
    cl.queue.enqueue().write(&buffer, 0, &[1_u32; 16])?;
    cl.queue.enqueue().fill(&buffer, 2_u32, 64, 64)?;
    cl.queue.enqueue().copy((&other, 0), (&buffer, 128), 64)?;
    let mapping = cl.queue.enqueue().map(&buffer, CL_MAP_READ, 0, 256)?;
    assert_eq!(mapping.address(), memory.address());
    same(&memory.load(), [1, 2, 0, 7].into_iter().flat_map(|it| [it; 16]));
    Ok(cl.queue.enqueue().unmap(mapping)?)
}

#[apply(on_each_device)]
fn freed_memory_lasts_until_its_buffers_are_gone(cl: &Session) -> Verdict {
    needs_on_chip_memory()?;
    let (platform, words) = (Platform::first()?, on_chip_size()? / 4);
    let all = || platform.allocate(c"__malloc_msmc", words);
    let memory = all().expect("all of it");
    let (start, end) = (memory.address(), memory.address() + 4 * words);
    assert_eq!([start, end - 1, end].map(|it| platform.is_allocated(it)), [true, true, false]);

    let buffer = over(cl, memory)?;
    // SAFETY: the memory is not touched again.
    unsafe { platform.free(c"__free_msmc", memory) };
    assert!(!platform.is_allocated(start) && all().is_none());
    drop(buffer);
    assert!(all().is_some());
    assert!(platform.allocate(c"__malloc_ddr", usize::MAX / 4).is_none());
    Ok(())
}

#[apply(once)]
fn every_device_of_a_context_keeps_shared_memory_current() -> Verdict {
    let (devices, memory) = (Platform::first()?.devices()?, allocated(&[0; 1024])?);
    let context = Context::new(&Vec::from_iter(&devices))?;
    for device in &devices {
        takes_turns_with_kernels(&Session::within(&context, device)?, memory)?;
    }
    Ok(())
}

#[apply(application)]
fn takes_turns_on_ordinary_memory(cl: &Session) -> Verdict {
    takes_turns_with_kernels(cl, HostMemory::new(&[0; 1024]))
}

#[apply(on_each_device)]
fn as_a_drop_in_any_host_pointer_is_kept_current() -> Verdict {
    start(takes_turns_on_ordinary_memory).env("SIDECORE_TI_DROP_IN", "1").run();
    Ok(())
}

#[apply(application)]
fn uses_an_on_chip_buffer(cl: &Session) -> Verdict {
    let size = on_chip_size()?;
    fails(cl.context.buffer(CL_MEM_USE_MSMC_TI, size + 1), CL_INVALID_BUFFER_SIZE);
    let on_chip = cl.context.buffer(CL_MEM_USE_MSMC_TI, size)?;
    fails(cl.context.buffer(CL_MEM_USE_MSMC_TI, 4), CL_MEM_OBJECT_ALLOCATION_FAILURE);

    let (end, global) = (on_chip.part(0, size - 4096, 4096)?, cl.context.buffer_from(&[9; 1024])?);
    assert_ne!(end.info(CL_MEM_FLAGS).value::<cl_mem_flags>()? & CL_MEM_USE_MSMC_TI, 0);
    cl.queue.enqueue().fill(&end, 4_u32, 0, 4096)?;
    cl.queue.enqueue().copy((&global, 0), (&end, 0), 2048)?;
    // Groups this small share cache lines.
    cl.run(&mut cl.kernel(INCREMENT)?, Range::in_groups(1024, 4), &[&end])?;
    cl.queue.enqueue().copy((&end, 0), (&global, 0), 4096)?;
    same(&cl.read::<u32>(&global)?, [10, 5].into_iter().flat_map(|it| [it; 512]));
    println!("{size:#x} at {:#x}", cl.result::<u32>(&mut cl.kernel(ADDRESS)?, &[&on_chip])?);
    Ok(())
}

#[apply(on_each_device)]
fn on_chip_buffers_have_the_boards_room() -> Verdict {
    let boards = [("am572x", 0x10_0000, 0x4050_0000), ("k2l", 0xc_0000, 0xc08_0000)];
    for (board, size, address) in boards {
        let report = start(uses_an_on_chip_buffer).env("SIDECORE_BOARD", board).run();
        holds(&report, &format!("{size:#x} at"));
        if is_dsp() {
            holds(&report, &format!("at {address:#x}"));
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn the_memory_queries_agree_with_the_standard_ones(cl: &Session) -> Verdict {
    let bytes = |name| cl.device.info(name).value::<u64>();
    let (global, local) = (bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?, bytes(CL_DEVICE_LOCAL_MEM_SIZE)?);
    let answers = (0x4060..=0x4067).map(bytes).collect::<Result<Vec<_>>>()?;
    let on_chip = on_chip_size()? as u64;
    assert_eq!(answers, [on_chip, 0, 0, global, 0, 0, on_chip, local]);
    Ok(())
}
