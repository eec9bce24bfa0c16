//! Reads, writes, copies, fills, maps and migration.

use support::*;

fn bytes(length: usize) -> Vec<u8> {
    noise(length).into_iter().map(|word| word as u8).collect()
}

#[apply(on_each_device)]
fn reads_writes_and_copies_take_any_offset_and_size(cl: &Session) -> Verdict {
    const SIZE: usize = 3 << 20;
    let data = bytes(SIZE);
    for (from, to, size) in [(0, 0, 1), (1, 3, 5), (127, 129, 4097), (0, 0, SIZE), (5, 2, SIZE - 7)]
    {
        let (first, second) = (cl.zeros::<u8>(SIZE)?, cl.zeros::<u8>(SIZE)?);
        cl.queue.enqueue().write(&first, from, &data[..size])?;
        cl.queue.enqueue().copy((&first, from), (&second, to), size)?;

        let mut back = vec![0_u8; size];
        cl.queue.enqueue().read(&second, to, &mut back)?;
        same(&back, data[..size].to_vec());
        let mut expected = vec![0; SIZE];
        expected[to..][..size].copy_from_slice(&back);
        same(&cl.read(&second)?, expected);
    }
    Ok(())
}

#[apply(on_each_device)]
fn transfers_that_do_not_block_keep_their_turn(cl: &Session) -> Verdict {
    let (buffer, mut increment) = (cl.zeros::<u32>(1024)?, cl.kernel(INCREMENT)?);
    increment.set(0, &buffer)?;
    let outputs: Vec<_> = (0..50).map(|_| HostMemory::new(&[0; 1024])).collect();
    for (round, &output) in (0..).zip(&outputs) {
        cl.queue.enqueue().start_write(&buffer, 0, HostMemory::new(&[10 * round; 1024]))?;
        cl.queue.enqueue().launch(&increment, 1024)?;
        cl.queue.enqueue().start_read(&buffer, 0, output)?;
    }
    cl.queue.finish()?;
    for (round, output) in (0..).zip(outputs) {
        same(&output.load(), [10 * round + 1; 1024]);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_write_takes_host_memory_that_an_earlier_read_fills(cl: &Session) -> Verdict {
    let (source, target) = (cl.context.buffer_from(&[7_u32])?, cl.zeros::<u32>(1)?);
    let (gate, between) = (cl.context.user_event()?, HostMemory::new(&[0]));
    cl.queue.after(&[&gate]).start_read(&source, 0, between)?;
    cl.queue.enqueue().start_write(&target, 0, between)?;
    gate.complete()?;
    assert_eq!(cl.read::<u32>(&target)?, [7]);
    Ok(())
}

#[apply(on_each_device)]
fn ranges_outside_a_buffer_are_refused(cl: &Session) -> Verdict {
    let (buffer, other) = (cl.zeros::<u8>(64)?, cl.zeros::<u8>(64)?);
    let command = || cl.queue.enqueue();
    for offset in [60, 1 << 32, usize::MAX - 3] {
        fails(command().write(&buffer, offset, &[0_u64]), CL_INVALID_VALUE);
        fails(command().read(&buffer, offset, &mut [0_u64]), CL_INVALID_VALUE);
        fails(command().fill(&buffer, 0_u8, offset, 8), CL_INVALID_VALUE);
        fails(command().map(&buffer, CL_MAP_READ, offset, 8), CL_INVALID_VALUE);
        fails(command().copy((&buffer, offset), (&other, 0), 8), CL_INVALID_VALUE);
        fails(command().copy((&other, 0), (&buffer, offset), 8), CL_INVALID_VALUE);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_copy_within_a_buffer_must_not_overlap(cl: &Session) -> Verdict {
    let buffer = cl.context.buffer_from(&ascending(8))?;
    fails(cl.queue.enqueue().copy((&buffer, 0), (&buffer, 12), 16), CL_MEM_COPY_OVERLAP);
    let (first, second) = (buffer.part(0, 0, 32)?, buffer.part(0, 0, 16)?);
    fails(cl.queue.enqueue().copy((&first, 4), (&second, 0), 16), CL_MEM_COPY_OVERLAP);
    cl.queue.enqueue().copy((&buffer, 0), (&buffer, 16), 16)?;
    assert_eq!(cl.read::<u32>(&buffer)?, [0, 1, 2, 3].repeat(2));
    Ok(())
}

#[apply(on_each_device)]
fn host_access_flags_are_enforced(cl: &Session) -> Verdict {
    for (flags, readable, writable) in [
        (CL_MEM_HOST_READ_ONLY, true, false),
        (CL_MEM_HOST_WRITE_ONLY, false, true),
        (CL_MEM_HOST_NO_ACCESS, false, false),
    ] {
        let buffer = cl.context.buffer(flags, 4)?;
        let command = || cl.queue.enqueue();
        let map = |flags| command().unmap(command().map(&buffer, flags, 0, 4)?);
        let verdict = |allowed| {
            if allowed { Ok(()) } else { Err(Error(CL_INVALID_OPERATION)) }
        };
        assert_eq!(command().read(&buffer, 0, &mut [0_u32]), verdict(readable));
        assert_eq!(map(CL_MAP_READ), verdict(readable));
        assert_eq!(command().write(&buffer, 0, &[0_u32]), verdict(writable));
        assert_eq!(map(CL_MAP_WRITE), verdict(writable));
        command().fill(&buffer, 0_u32, 0, 4)?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_fill_takes_every_pattern_size(cl: &Session) -> Verdict {
    fn check<const SIZE: usize>(cl: &Session) -> Verdict {
        let pattern: [u8; SIZE] = std::array::from_fn(|index| index as u8 + 1);
        for repeats in [1, 3, 5001] {
            let buffer = cl.zeros::<[u8; SIZE]>(repeats + 2)?;
            cl.queue.enqueue().fill(&buffer, pattern, SIZE, repeats * SIZE)?;
            same(
                &cl.read(&buffer)?,
                [vec![[0; SIZE]], vec![pattern; repeats], vec![[0; SIZE]]].concat(),
            );
        }
        Ok(())
    }
    [
        check::<1>,
        check::<2>,
        check::<4>,
        check::<8>,
        check::<16>,
        check::<32>,
        check::<64>,
        check::<128>,
    ]
    .iter()
    .try_for_each(|check| check(cl))
}

#[apply(on_each_device)]
fn wrong_fills_are_refused(cl: &Session) -> Verdict {
    let buffer = cl.zeros::<u8>(768)?;
    fails(cl.queue.enqueue().fill(&buffer, [0_u8; 3], 0, 6), CL_INVALID_VALUE);
    fails(cl.queue.enqueue().fill(&buffer, [0_u8; 256], 0, 256), CL_INVALID_VALUE);
    fails(cl.queue.enqueue().fill(&buffer, 0_u32, 2, 4), CL_INVALID_VALUE);
    fails(cl.queue.enqueue().fill(&buffer, 0_u32, 0, 6), CL_INVALID_VALUE);
    Ok(())
}

const fn window(origin: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Window {
    Window { origin, row_pitch, slice_pitch }
}

#[apply(on_each_device)]
fn boxes_are_written_copied_and_read(cl: &Session) -> Verdict {
    const SIZE: usize = 4096;
    let windows = [Window::default(), window([3, 2, 1], 20, 200), window([1, 1, 2], 33, 0)];
    let data = bytes(SIZE);
    for region in [[1, 1, 1], [17, 1, 1], [5, 7, 1], [9, 4, 3]] {
        for (from, to) in windows.iter().flat_map(|&from| windows.map(|to| (from, to))) {
            let mut expected = vec![0; SIZE];
            for index in 0..region.iter().product() {
                let at = [
                    index % region[0],
                    index / region[0] % region[1],
                    index / region[0] / region[1],
                ];
                expected[to.offset(region, at)] = data[from.offset(region, at)];
            }

            let source = cl.context.buffer_from(&data)?;
            let (written, copied, mut read) =
                (cl.zeros::<u8>(SIZE)?, cl.zeros::<u8>(SIZE)?, vec![0; SIZE]);
            cl.queue.enqueue().write_box((&data, from), (&written, to), region)?;
            cl.queue.enqueue().copy_box((&source, from), (&copied, to), region)?;
            cl.queue.enqueue().read_box((&source, from), (&mut read, to), region)?;
            for result in [cl.read(&written)?, cl.read(&copied)?, read] {
                same(&result, expected.clone());
            }
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn boxes_in_one_buffer_may_interleave_but_not_overlap(cl: &Session) -> Verdict {
    let buffer = cl.context.buffer_from(b"ab..cd..")?;
    let copy_to = |x| {
        let (from, to) = (window([0; 3], 4, 0), window([x, 0, 0], 4, 0));
        cl.queue.enqueue().copy_box((&buffer, from), (&buffer, to), [2, 2, 1])
    };
    fails(copy_to(1), CL_MEM_COPY_OVERLAP);
    copy_to(2)?;
    assert_eq!(cl.read::<u8>(&buffer)?, b"ababcdcd");
    Ok(())
}

#[apply(on_each_device)]
fn wrong_boxes_are_refused(cl: &Session) -> Verdict {
    let (source, target) = (cl.zeros::<u8>(64)?, cl.zeros::<u8>(64)?);
    for (from, region) in [
        (Window::default(), [0, 1, 1]),
        (window([0; 3], 3, 0), [4, 2, 1]),
        (window([0; 3], 4, 4), [4, 2, 2]),
        (window([1, 0, 0], 0, 0), [4, 4, 4]),
        (window([0, 1 << 62, 0], 4, 0), [4, 1, 1]),
    ] {
        fails(
            cl.queue.enqueue().copy_box((&source, from), (&target, Window::default()), region),
            CL_INVALID_VALUE,
        );
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_map_shows_and_changes_the_buffer(cl: &Session) -> Verdict {
    let mut increment = cl.kernel(INCREMENT)?;
    for flags in [0, CL_MEM_ALLOC_HOST_PTR] {
        let buffer = cl.context.buffer(flags, 4096)?;
        let command = || cl.queue.enqueue();
        let mut mapping = command().map(&buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4096)?;
        mapping.words().copy_from_slice(&ascending(1024));
        command().unmap(mapping)?;

        increment.set(0, &buffer)?;
        command().launch(&increment, 1024)?;
        let mut low = command().map(&buffer, CL_MAP_READ, 0, 2048)?;
        let mut high = command().map(&buffer, CL_MAP_WRITE, 2048, 2048)?;
        assert_eq!(buffer.info(CL_MEM_MAP_COUNT).value::<u32>()?, 2);
        same(&[low.words(), high.words()].concat(), 1..=1024);
        high.words()[511] = 0;
        command().unmap(low)?;
        command().unmap(high)?;

        same(&cl.read::<u32>(&buffer)?, (1..1024).chain([0]));
        assert_eq!(buffer.info(CL_MEM_MAP_COUNT).value::<u32>()?, 0);
    }
    Ok(())
}

#[apply(on_each_device)]
fn wrong_maps_are_refused(cl: &Session) -> Verdict {
    let buffer = cl.zeros::<u32>(4)?;
    fails(cl.queue.enqueue().map(&buffer, CL_MAP_READ, 0, 0), CL_INVALID_VALUE);
    fails(
        cl.queue.enqueue().map(&buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 4),
        CL_INVALID_VALUE,
    );

    let (never_mapped, none) = (std::ptr::dangling_mut(), std::ptr::null_mut());
    let status =
        api().clEnqueueUnmapMemObject(cl.queue.raw(), buffer.raw(), never_mapped, 0, none, none);
    assert_eq!(status, Some(CL_INVALID_VALUE));
    Ok(())
}

#[apply(on_each_device)]
fn migration_keeps_the_contents(cl: &Session) -> Verdict {
    let (buffer, mut increment) = (cl.zeros::<u32>(64)?, cl.kernel(INCREMENT)?);
    for flags in [CL_MIGRATE_MEM_OBJECT_HOST, 0] {
        cl.run(&mut increment, 64, &[&buffer])?;
        cl.queue.enqueue().migrate(&buffer, flags)?;
    }
    same(&cl.read::<u32>(&buffer)?, [2; 64]);
    cl.queue.enqueue().migrate(&buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)?;
    fails(cl.queue.enqueue().migrate(&buffer, 1 << 9), CL_INVALID_VALUE);
    Ok(())
}
