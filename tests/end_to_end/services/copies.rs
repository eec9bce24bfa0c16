//! EdmaMgr, and asynchronous copies that are large enough for the DSP's controller.

use support::*;

use super::Checked;

const HEADER: &str = "#include <dsp_edmamgr.h>\nvoid exit(int);";
const BYTES: usize = 1 << 20;

/// Offsets, bytes, lines, and the pitches of the source and the destination.
type Copy = [i32; 6];

fn source() -> Vec<u8> {
    noise(BYTES / 4).iter().flat_map(|it| it.to_le_bytes()).collect()
}

fn skip_without_a_controller() -> Verdict {
    skip_unless(is_dsp() && !board()?.edma.is_empty(), "the core makes its own copies")
}

/// The cases stand in a buffer. Each kernel does them all, and has read the destination before.
const EVERY_FUNCTION: &str = "
typedef struct { int from, to, bytes, lines, from_pitch, to_pitch; } copy;
#define ONE(name, ...) EdmaMgr_copy##name(h, f[0], t[0], __VA_ARGS__)
#define ALL(name, ...) EdmaMgr_copy##name##Linked(h, f, t, __VA_ARGS__, n)
kernel void k(global int *failed, global uchar *from, global uchar *to, global copy *c, int n, int how) {
    void *f[100], *t[100];
    int b[100], l[100], fp[100], tp[100];
    EdmaMgr_Handle h = __ocl_EdmaMgr_alloc_intrakernel(n);
    for (int again = 0; again < 2; again++) {
        int shift = again << 19;
        for (int i = 0; i < n; i++) {
            f[i] = from + c[i].from + again, t[i] = to + c[i].to + shift;
            b[i] = c[i].bytes, l[i] = c[i].lines, fp[i] = c[i].from_pitch, tp[i] = c[i].to_pitch;
            CHECK(*(uchar *)t[i] == 0);
        }
        CHECK(EdmaMgr_SUCCESS == (
            again ? (how < 7 ? EdmaMgr_copyFast(h, *f, *t) : EdmaMgr_copyLinkedFast(h, f, t, n))
            : how == 0 ? ONE(1D1D, *b) : how == 1 ? ONE(1D2D, *b, *l, *tp)
            : how == 2 ? ONE(2D1D, *b, *l, *fp) : how == 3 ? ONE(2D2D, *b, *l, *fp)
            : how == 4 ? ONE(2D2DSep, *b, *l, *fp, *tp) : how == 5 ? ONE(1D2DLarge, *b, *l, *tp)
            : how == 6 ? ONE(2D1DLarge, *b, *l, *fp) : how == 7 ? ALL(1D1D, b)
            : how == 8 ? ALL(1D2D, b, l, tp) : how == 9 ? ALL(2D1D, b, l, fp)
            : how == 10 ? ALL(2D2D, b, l, fp) : ALL(2D2DSep, b, l, fp, tp)));
        EdmaMgr_wait(h);
        for (int i = 0; i < n; i++) CHECK(*(uchar *)t[i] == *(uchar *)f[i]);
    }
    CHECK(EdmaMgr_free(h) == EdmaMgr_SUCCESS);
}";

#[apply(on_each_device)]
fn every_function_of_edmamgr_copies_what_it_should(cl: &Session) -> Verdict {
    let (program, bytes) = (Checked::new(cl, &format!("{HEADER}{EVERY_FUNCTION}"))?, source());
    let from = cl.context.buffer_from(&bytes)?;
    let many = Vec::from_iter((0..100).map(|it| [7 * it, 300 * it, 1 + 2 * it, 1, 0, 0]));
    let cases: [(i32, &[Copy]); _] = [
        (0, &[[3, 5, 200_001, 1, 0, 0]]),
        (0, &[[0, 0, 1 << 16, 1, 0, 0]]),
        (1, &[[1, 2, 33, 50, 33, 100]]),
        (2, &[[9000, 2, 33, 50, -100, 33]]),
        (2, &[[0, 0, 1, 70_000, 3, 1]]),
        (3, &[[4, 8, 70_000, 3, 80_000, 80_000]]),
        (4, &[[4, 9000, 17, 9, 32_767, -1000]]),
        (5, &[[0, 64, 500, 10, 500, 40_000]]),
        (6, &[[0, 0, 4, 20, 32_768, 4]]),
        (7, &many),
        (8, &[[0, 0, 8, 4, 8, 16], [100, 100, 5, 3, 5, 50_000], [9, 900, 130, 2, 130, 40_000]]),
        (9, &[[0, 0, 8, 4, 16, 8], [100, 100, 5, 3, 7, 5]]),
        (10, &[[0, 0, 8, 4, 16, 16], [100, 100, 5, 3, 7, 7]]),
        (11, &[[0, 0, 8, 4, 16, 9], [100, 100, 5, 3, 0, 6]]),
    ];
    for (how, copies) in cases {
        let (to, list) = (cl.zeros::<u8>(BYTES)?, cl.context.buffer_from(copies)?);
        program.run("k", 1, &[&from, &to, &list, &(copies.len() as i32), &how])?;
        let mut expected = vec![0; BYTES];
        for &[from, to, size, lines, from_pitch, to_pitch] in copies {
            for (line, again) in (0..lines).flat_map(|it| [(it, 0), (it, 1)]) {
                let line_of = |start: i32| start as usize..(start + size) as usize;
                expected[line_of(to + line * to_pitch + (again << 19))]
                    .copy_from_slice(&bytes[line_of(from + line * from_pitch + again)]);
            }
        }
        assert!(cl.read::<u8>(&to)? == expected, "function {how}, with {copies:?}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn edmamgr_reaches_every_kind_of_memory(cl: &Session) -> Verdict {
    let kernel = "
        kernel void k(global int *failed, global uint *data, local uint *near) {
            uint own[1024], *mine = data + 2048 * get_group_id(0);
            __cache_l1d_16k(), __cache_l2_none();
            char *top = (char *)__scratch_l2_start() + __scratch_l2_size();
            void *way[] = {mine, near, own, __scratch_l1d_start(), top - 4096, mine + 1024};
            EdmaMgr_Handle h = __ocl_EdmaMgr_alloc_intrakernel(1);
            for (int i = 0; i < 5; i++) EdmaMgr_copy1D1D(h, way[i], way[i + 1], 4096);
            EdmaMgr_wait(h);
        }
        kernel void wild(global int *failed, global uint *data) {
            EdmaMgr_copy1D1D(__ocl_EdmaMgr_alloc_intrakernel(1), data, (void *)16, 4096);
        }";
    let (program, words) = (Checked::new(cl, &format!("{HEADER}{kernel}"))?, noise(8 * 2048));
    let data = cl.context.buffer_from(&words)?;
    assert_eq!(program.failure("wild", 1, &[&data])?, CL_OUT_OF_RESOURCES);
    program.run("k", 8, &[&data, &Local(4096)])?;
    same(&cl.read::<u32>(&data)?, (0..words.len()).map(|it| words[it & !1024]));
    Ok(())
}

#[apply(on_each_device)]
fn handles_last_as_long_as_their_kind_and_misuse_is_refused(cl: &Session) -> Verdict {
    let kernels = "
        kernel void make(global int *failed, global uint *kept) {
            EdmaMgr_Handle h = __ocl_EdmaMgr_alloc_intrakernel(9000), others[3];
            CHECK(h && !EdmaMgr_alloc(9000) && !EdmaMgr_alloc(-1));
            for (int i = 0; i < 3; i++) others[i] = __ocl_EdmaMgr_alloc_intrakernel(1);
            CHECK(EdmaMgr_free(others[1]) == 0 && EdmaMgr_free(others[1]) == EdmaMgr_ERROR_INVHANDLE);
            CHECK(EdmaMgr_copyFast(h, kept, kept) == EdmaMgr_ERROR_INVARG);
            CHECK(EdmaMgr_copy1D1D(h, kept, kept, -1) == EdmaMgr_ERROR_INVARG);
            CHECK(EdmaMgr_copy1D1DLinked(others[0], 0, 0, 0, 2) == EdmaMgr_ERROR_INVARG);
            CHECK(EdmaMgr_copy1D1D(0, kept, kept, 4) == EdmaMgr_ERROR_INVHANDLE);
            for (int i = 0; i < 8; i++) kept[i] = (uint)EdmaMgr_alloc(1);
            kept[8] = (uint)others[0];
        }
        kernel void use(global int *failed, global uint *kept) {
            CHECK(EdmaMgr_free((void *)kept[8]) == EdmaMgr_ERROR_INVHANDLE);
            uint copy = 0, *mine = kept + get_group_id(0);
            CHECK(EdmaMgr_copy1D1D((void *)*mine, mine, &copy, 4) == 0);
            CHECK(EdmaMgr_free((void *)*mine) == 0 && copy == *mine);
        }";
    let (program, kept) = (Checked::new(cl, &format!("{HEADER}{kernels}"))?, cl.zeros::<u32>(9)?);
    for _ in 0..2 {
        program.run("make", 1, &[&kept])?;
        program.run("use", 8, &[&kept])?;
    }
    Ok(())
}

#[apply(application)]
fn leaves_copies_under_way(cl: &Session) -> Verdict {
    let kernel =
        "kernel void k(global int *failed, global char *from, global char *to, int ending) {
        for (int i = 0; i < 16; i++, from += 1 << 16, to += 1 << 16)
            EdmaMgr_copy1D1D(__ocl_EdmaMgr_alloc_intrakernel(1), from, to, 1 << 16);
        if (ending == 1) exit(1);
        if (ending == 2) *(volatile global int *)16 = 0;
    }";
    let (program, bytes) = (Checked::new(cl, &format!("{HEADER}{kernel}"))?, source());
    let from = cl.context.buffer_from(&bytes)?;
    for ending in 0..3 {
        let to = cl.zeros::<u8>(BYTES)?;
        match ending {
            0 => program.run("k", 1, &[&from, &to, &ending])?,
            _ => assert!(program.failure("k", 1, &[&from, &to, &ending])? < 0),
        }
        assert!(cl.read::<u8>(&to)? == bytes, "ending {ending}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_launch_is_over_only_when_its_copies_are() -> Verdict {
    start(leaves_copies_under_way).run();
    Ok(())
}

#[apply(on_each_device)]
fn copies_need_no_controller_and_work_with_keystones() -> Verdict {
    skip_unless(is_dsp(), "only a C66x has EDMA")?;
    for board in ["k2g", "k2l"] {
        start(leaves_copies_under_way).env("SIDECORE_BOARD", board).run();
    }
    Ok(())
}

#[apply(application)]
fn runs_out_of_time_while_it_copies(cl: &Session) -> Verdict {
    // Each of these lines takes the controller two cycles, so it needs over 3 ms.
    let kernel = "kernel void k(global int *failed, global char *from, global char *to) {
        EdmaMgr_copy2D1D(__ocl_EdmaMgr_alloc_intrakernel(1), from, to, 8, 1200000, 0);
        while (*(volatile global char *)from) {}
    }";
    let (from, to) = (cl.context.buffer_from(&[u64::MAX])?, cl.zeros::<u64>(1_200_000)?);
    let program = Checked::new(cl, &format!("{HEADER}{kernel}"))?;
    assert_eq!(program.failure("k", 1, &[&from, &to])?, CL_ERROR_KERNEL_TIMEOUT_TI);
    assert!(cl.read::<u64>(&to)?.iter().all(|&it| it == u64::MAX));
    Ok(())
}

#[apply(on_each_device)]
fn a_time_out_waits_for_copies_too() -> Verdict {
    skip_without_a_controller()?;
    start(runs_out_of_time_while_it_copies).env("TI_OCL_KERNEL_TIMEOUT_COMPUTE_UNIT", "1").run();
    Ok(())
}

#[apply(on_each_device)]
fn a_dsp_works_on_while_it_copies(cl: &Session) -> Verdict {
    skip_without_a_controller()?;
    let kernel = "kernel void k(global int *failed, global uint *data, volatile local uint *near) {
        local uint *first = (local uint *)near, *second = first + 4096;
        near[4095] = near[8191] = near[8192] = 0;
        EdmaMgr_Handle h = __ocl_EdmaMgr_alloc_intrakernel(1);
        event_t one = async_work_group_copy(first, data, 4096, 0);
        CHECK(near[4095] == 0);
        event_t two = async_work_group_strided_copy(second, data, 4096, 2, 0);
        EdmaMgr_copy1D1D(h, data + 1, first + 8192, 40000);
        wait_group_events(1, &one);
        CHECK(near[4095] == 4095 && near[8191] == 0);
        wait_group_events(1, &two);
        CHECK(near[8191] == 8190 && near[8192] == 0);
        EdmaMgr_wait(h);
        CHECK(near[8192] == 1);
    }";
    let data = cl.context.buffer_from(&ascending(16_384))?;
    Checked::new(cl, &format!("{HEADER}{kernel}"))?.run(
        "k",
        2 * cl.device.cores()?,
        &[&data, &Local(80_000)],
    )
}

#[apply(on_each_device)]
fn large_copies_of_a_group_are_double_buffered(cl: &Session) -> Verdict {
    // Nothing waits for the last copy out, though the next group reuses its memory.
    let source = "
        __attribute__((noinline)) event_t fetch(local uint *to, global uint *from) {
            event_t half_of = async_work_group_copy(to, from, 600, 0);
            return async_work_group_copy(to + 600, from + 600, 600, half_of);
        }
        kernel void k(global int *failed, global uint *from, global uint *to, int blocks) {
            local uint tiles[2][1200], sums[1200];
            from += get_group_id(0) * blocks * 1200;
            for (int i = get_local_id(0); i < 1200; i += get_local_size(0)) sums[i] = 0;
            event_t now = fetch(tiles[0], from), next = 0;
            for (int block = 0; block < blocks; block++, now = next) {
                if (block + 1 < blocks) next = fetch(tiles[~block & 1], from + (block + 1) * 1200);
                wait_group_events(1, &now);
                for (int i = get_local_id(0); i < 1200; i += get_local_size(0))
                    sums[i] += tiles[block & 1][i];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            async_work_group_strided_copy(to + get_group_id(0), sums, 1200, get_num_groups(0), 0);
        }";
    let words = noise(24 * 3 * 1200);
    let from = cl.context.buffer_from(&words)?;
    for (items, options) in [(1, ""), (16, ""), (4, "-cl-opt-disable")] {
        let (program, to) = (Checked::with(cl, source, options)?, cl.zeros::<u32>(24 * 1200)?);
        program.run_over("k", Range::in_groups(24 * items, items), &[&from, &to, &3])?;
        let parts =
            |at: usize| [0, 1, 2].map(|block| words[(at % 24 * 3 + block) * 1200 + at / 24]);
        let sums = (0..24 * 1200).map(|at| parts(at).into_iter().fold(0, u32::wrapping_add));
        same(&cl.read::<u32>(&to)?, sums);
    }
    Ok(())
}

#[apply(on_each_device)]
fn tis_further_copies_work(cl: &Session) -> Verdict {
    let source = "kernel void k(global int *failed, global uint *data) {
        CHECK(data[4095] == 4095);
        event_t events[] = {
            async_work_group_copy((global uint4 *)data + 512, (global uint4 *)data, 512, 0),
            async_work_group_copy(data + 4096, data + 7, 1, 0)};
        wait_group_events(2, events);
        CHECK(data[4095] == 2047 && data[4096] == 7);
        uint own[6] = {0};
        __copy_wait(__copy_2D1D(__copy_1D1D(0, own, data + 9, 8), own + 2, data, 8, 2, 3));
        CHECK(own[0] == 9 && own[1] == 10 && own[3] == 1 && own[4] == 6 && own[5] == 7);
        __copy_wait(__copy_1D2D(0, data, own, 4, 2, 5));
        CHECK(data[0] == 9 && data[1] == 1 && data[5] == 10);
    }";
    Checked::new(cl, source)?.run("k", 1, &[&cl.context.buffer_from(&ascending(4097))?])
}

#[apply(on_each_device)]
fn a_copy_waits_for_the_whole_group(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *out) {
            local uint ids[16];
            ids[get_local_id(0)] = get_global_id(0);
            event_t event = async_work_group_copy(out + 16 * get_group_id(0), ids, 16, 0);
            wait_group_events(1, &event);
        }",
    )?;
    same(&cl.results::<u32, 1>(&mut kernel, Range::in_groups(64, 16), &[])?, 0..64);
    Ok(())
}
