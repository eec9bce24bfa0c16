//! Buffers and sub-buffers: creation, host pointers, lifetime and running out.

use std::sync::mpsc;

use support::*;

/// The origin, in bytes, of the first sub-buffer that does not start with its parent.
fn alignment(cl: &Session) -> Result<usize> {
    Ok(cl.device.info(CL_DEVICE_MEM_BASE_ADDR_ALIGN).value::<u32>()? as usize / 8)
}

fn largest_buffer(cl: &Session) -> Result<usize> {
    Ok(cl.device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value::<u64>()? as usize)
}

#[apply(on_each_device)]
fn a_buffer_describes_itself(cl: &Session) -> Verdict {
    let flags = CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR;
    let buffer = cl.context.buffer(flags, 1000)?;
    assert_eq!(buffer.info(CL_MEM_TYPE).value::<u32>()?, CL_MEM_OBJECT_BUFFER);
    assert_eq!(buffer.info(CL_MEM_FLAGS).value::<u64>()?, flags);
    assert_eq!(buffer.info(CL_MEM_SIZE).value::<usize>()?, 1000);
    assert_eq!(buffer.info(CL_MEM_CONTEXT).value::<usize>()?, cl.context.id());
    assert_eq!(buffer.info(CL_MEM_REFERENCE_COUNT).value::<u32>()?, 1);
    assert_eq!(buffer.info(CL_MEM_PROPERTIES).size()?, 0);
    for name in [CL_MEM_HOST_PTR, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET] {
        assert_eq!(buffer.info(name).value::<usize>()?, 0);
    }
    Ok(())
}

#[apply(on_each_device)]
fn wrong_sizes_flags_and_pointers_are_refused(cl: &Session) -> Verdict {
    for size in [0, largest_buffer(cl)? + 1, (1 << 32) + 16, usize::MAX] {
        fails(cl.context.buffer(0, size), CL_INVALID_BUFFER_SIZE);
    }
    let memory = HostMemory::new(&[0]);
    for flags in [
        CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
        CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
    ] {
        fails(cl.context.buffer_over(flags, memory), CL_INVALID_VALUE);
    }
    fails(cl.context.buffer(CL_MEM_USE_HOST_PTR, 4), CL_INVALID_HOST_PTR);
    fails(cl.context.buffer(CL_MEM_COPY_HOST_PTR, 4), CL_INVALID_HOST_PTR);
    fails(cl.context.buffer_over(CL_MEM_READ_WRITE, memory), CL_INVALID_HOST_PTR);
    Ok(())
}

#[apply(on_each_device)]
fn buffers_are_aligned_for_the_widest_type(cl: &Session) -> Verdict {
    let mut kernel =
        cl.kernel("kernel void k(global uint *out, global char *p) { *out = (size_t)p; }")?;
    let odd_sizes = [1, 3, 130].map(|size| cl.context.buffer(0, size));
    for buffer in odd_sizes {
        assert_eq!(cl.result::<u32>(&mut kernel, &[&buffer?])? as usize % alignment(cl)?, 0);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_copied_host_pointer_is_not_used_again(cl: &Session) -> Verdict {
    let memory = HostMemory::new(&[1, 2]);
    let buffer = cl.context.buffer_over(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, memory)?;
    memory.store(&[8, 9]);
    cl.run(&mut cl.kernel(INCREMENT)?, 2, &[&buffer])?;
    assert_eq!((cl.read::<u32>(&buffer)?, memory.load()), (vec![2, 3], vec![8, 9]));
    Ok(())
}

#[apply(on_each_device)]
fn wrapped_host_memory_is_what_a_map_returns(cl: &Session) -> Verdict {
    let mut increment = cl.kernel(INCREMENT)?;
    for skipped in [0, 1, 31] {
        let whole = HostMemory::new(&ascending(200));
        let memory = whole.slice(skipped..skipped + 100);
        let buffer = cl.context.buffer_over(CL_MEM_USE_HOST_PTR, memory)?;
        assert_eq!(buffer.info(CL_MEM_HOST_PTR).value::<usize>()?, memory.address());
        cl.run(&mut increment, 100, &[&buffer])?;

        let mut mapping = cl.queue.enqueue().map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 16, 64)?;
        assert_eq!(mapping.address(), memory.address() + 16);
        same(mapping.words(), (skipped as u32 + 5..).take(16));
        mapping.words()[0] = 1000;
        cl.queue.enqueue().unmap(mapping)?;

        cl.run(&mut increment, 100, &[&buffer])?;
        assert_eq!(cl.read::<u32>(&buffer)?[4], 1001);
        same(&whole.load()[skipped + 100..], skipped as u32 + 100..200);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_sub_buffer_of_wrapped_memory_maps_at_its_own_place(cl: &Session) -> Verdict {
    let (origin, memory) = (alignment(cl)?, HostMemory::new(&[0; 4096]));
    let part = cl.context.buffer_over(CL_MEM_USE_HOST_PTR, memory)?.part(0, origin, 32)?;
    assert_eq!(part.info(CL_MEM_HOST_PTR).value::<usize>()?, memory.address() + origin);
    cl.run(&mut cl.kernel(INCREMENT)?, 8, &[&part])?;

    let mut mapping = cl.queue.enqueue().map(&part, CL_MAP_READ, 4, 8)?;
    assert_eq!(mapping.address(), memory.address() + origin + 4);
    assert_eq!(mapping.words(), [1, 1]);
    Ok(cl.queue.enqueue().unmap(mapping)?)
}

#[apply(on_each_device)]
fn a_sub_buffer_changes_only_its_range(cl: &Session) -> Verdict {
    let origin = alignment(cl)?;
    let mut expected = noise(origin);
    let parent = cl.context.buffer_from(&expected)?;
    let part = parent.part(0, origin, 12)?;
    assert_eq!(part.info(CL_MEM_ASSOCIATED_MEMOBJECT).value::<usize>()?, parent.id());
    assert_eq!(part.info(CL_MEM_OFFSET).value::<usize>()?, origin);

    cl.queue.enqueue().write(&part, 0, &[10_u32, 20, 30])?;
    cl.run(&mut cl.kernel(INCREMENT)?, 3, &[&part])?;
    drop(part);
    expected[origin / 4..][..3].copy_from_slice(&[11, 21, 31]);
    same(&cl.read(&parent)?, expected);
    Ok(())
}

#[apply(on_each_device)]
fn a_sub_buffer_inherits_and_cannot_widen_its_parents_flags(cl: &Session) -> Verdict {
    let flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
    let parent = cl.context.buffer(flags, 4096)?;
    assert_eq!(parent.part(0, 0, 4)?.info(CL_MEM_FLAGS).value::<u64>()?, flags);
    for wider in
        [CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_MEM_HOST_READ_ONLY, CL_MEM_ALLOC_HOST_PTR]
    {
        fails(parent.part(wider, 0, 4), CL_INVALID_VALUE);
    }
    Ok(())
}

#[apply(on_each_device)]
fn wrong_sub_buffers_are_refused(cl: &Session) -> Verdict {
    let origin = alignment(cl)?;
    let parent = cl.context.buffer(0, 2 * origin)?;
    fails(parent.part(0, origin / 2, 4), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    fails(parent.part(0, origin, origin + 1), CL_INVALID_VALUE);
    fails(parent.part(0, origin, usize::MAX), CL_INVALID_VALUE);
    fails(parent.part(0, origin, 0), CL_INVALID_BUFFER_SIZE);
    fails(parent.part(0, 0, origin)?.part(0, 0, 4), CL_INVALID_MEM_OBJECT);
    Ok(())
}

#[apply(on_each_device)]
fn destructors_run_last_first_once_nothing_needs_the_buffer(cl: &Session) -> Verdict {
    let (report, reports) = mpsc::channel();
    let (gate, parent) = (cl.context.user_event()?, cl.zeros::<u32>(8)?);
    for number in [1, 2] {
        let report = report.clone();
        parent.on_destruction(move || report.send(number).expect("a listener"))?;
    }
    let part = parent.part(0, 0, 4)?;
    drop(parent);
    cl.queue.after(&[&gate]).fill(&part, 1_u8, 0, 4)?;
    drop(part);
    assert!(reports.try_recv().is_err());

    gate.complete()?;
    cl.queue.finish()?;
    assert_eq!([reports.recv()?, reports.recv()?], [2, 1]);
    Ok(())
}

/// Makes buffers of one size, and uses both ends of each, until the device has no more room.
fn exhaust(cl: &Session, size: usize) -> Verdict<Vec<Buffer>> {
    let capacity = cl.device.info(CL_DEVICE_GLOBAL_MEM_SIZE).value::<u64>()? as usize / size;
    let mut kernel =
        cl.kernel("kernel void k(global uchar *p, uint last) { p[0] = p[last] = 1; }")?;
    let mut buffers = Vec::new();
    loop {
        let used = cl.context.buffer(0, size).and_then(|buffer| {
            cl.run(&mut kernel, 1, &[&buffer, &(size as u32 - 1)])?;
            Ok(buffer)
        });
        if used.is_err() {
            fails(used, CL_MEM_OBJECT_ALLOCATION_FAILURE);
            return Ok(buffers);
        }
        buffers.extend(used);
        assert!(buffers.len() <= capacity, "more memory was handed out than exists");
    }
}

#[apply(on_each_device)]
fn running_out_of_memory_is_an_error_that_passes(cl: &Session) -> Verdict {
    let kept = cl.context.buffer_from(&ascending(16))?;
    let largest = largest_buffer(cl)?;
    let pieces = exhaust(cl, largest / 16)?;
    assert!(pieces.len() >= 16);
    same(&cl.read::<u32>(&kept)?, 0..16);

    // The pieces must join up again.
    drop(pieces);
    assert!(!exhaust(cl, largest)?.is_empty());
    still_works(cl)
}

#[apply(on_each_device)]
fn released_memory_is_used_again(cl: &Session) -> Verdict {
    let (mut kernel, size) = (cl.kernel(ANSWER)?, largest_buffer(cl)? / 2);
    for _ in 0..100 {
        let buffer = cl.context.buffer(0, size)?;
        cl.run(&mut kernel, 1, &[&buffer])?;
    }
    still_works(cl)
}
