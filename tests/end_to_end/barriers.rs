//! Barriers in every place that the language allows.

use support::*;

/// `pass(value)` hands a value to the previous item of the group, and returns the next one's.
/// Any misplaced barrier therefore changes the result.
const PRELUDE: &str = "
    #define sync() barrier(CLK_LOCAL_MEM_FENCE)
    #define lid ((uint)get_local_id(0))
    #define gid ((uint)get_global_id(0))
    #define group ((uint)get_group_id(0))
    #define size ((uint)get_local_size(0))
    #define pass(value) pass_through(room, value)
    uint pass_through(local uint *room, uint value) {
        room[lid] = value;
        sync();
        value = room[(lid + 1) % size];
        sync();
        return value;
    }";

/// A work-item as the host sees it.
#[derive(Clone, Copy)]
struct Item {
    lid: u32,
    group: u32,
    size: u32,
    first: u32,
}

impl Item {
    fn gid(self) -> u32 {
        self.first + self.lid
    }

    /// The global id that this item holds after its own has been passed on so many times.
    fn passed(self, times: u32) -> u32 {
        self.first + (self.lid + times) % self.size
    }
}

/// Runs a body that leaves its result in `x`, which starts as `gid`; `n` is 5 and opaque. Groups
/// have sizes around the vector widths, and the last one is smaller where it can be.
fn check(cl: &Session, functions: &str, body: &str, expected: impl Fn(Item) -> u32) -> Verdict {
    let source = format!(
        "{PRELUDE}\n{functions}
        kernel void k(global uint *out, local uint *room, uint n) {{
            uint x = gid;
            {body}
            out[gid] = x;
        }}"
    );
    for options in ["-cl-std=CL3.0", "-cl-std=CL3.0 -cl-opt-disable"] {
        let mut kernel = cl.kernel_with(&source, options)?;
        for local in [1, 3, 16, 37] {
            let global = 4 * local + local / 2;
            let item = |gid: u32| {
                let first = gid - gid % local;
                Item {
                    lid: gid % local,
                    group: gid / local,
                    size: local.min(global - first),
                    first,
                }
            };
            eprintln!("groups of {local}, {options}");
            let range = Range::in_groups(global as usize, local as usize);
            let results = cl.results(&mut kernel, range, &[&Local(4 * local as usize), &5_u32])?;
            same(&results, (0..global).map(item).map(&expected));
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn in_a_row(cl: &Session) -> Verdict {
    check(cl, "", "sync(); sync(); x = pass(pass(x)); sync();", |item| item.passed(2))
}

#[apply(on_each_device)]
fn in_loops_of_every_kind(cl: &Session) -> Verdict {
    let body = "
        for (uint i = 0; i < n; i++) x = pass(x);
        for (uint i = n; i < n; i++) x = pass(x) + 1000;
        uint left = group;
        while (left--) x = pass(x);
        do x = pass(x); while (n == 0);";
    check(cl, "", body, |item| item.passed(5 + item.group + 1))
}

#[apply(on_each_device)]
fn in_nested_loops(cl: &Session) -> Verdict {
    let body = "
        for (uint i = 0; i < n; i++) {
            for (uint j = 0; j < i; j++) x = pass(x);
            sync();
            x += 100;
        }";
    check(cl, "", body, |item| item.passed(10) + 500)
}

#[apply(on_each_device)]
fn in_a_loop_with_break_and_continue(cl: &Session) -> Verdict {
    let body = "
        for (uint i = 0;; i++) {
            x = pass(x);
            if (i == group) break;
            if (i % 2) continue;
            x = pass(x);
        }";
    check(cl, "", body, |item| item.passed(item.group + 1 + item.group.div_ceil(2)))
}

#[apply(on_each_device)]
fn in_branches(cl: &Session) -> Verdict {
    let body = "
        if (group % 2) x = pass(x); else x = pass(pass(x)) + 100;
        if (n > 9) x = pass(x) + 1000;
        x = pass(x);";
    check(
        cl,
        "",
        body,
        |item| {
            if item.group % 2 == 1 { item.passed(2) } else { item.passed(3) + 100 }
        },
    )
}

#[apply(on_each_device)]
fn in_a_switch_that_falls_through(cl: &Session) -> Verdict {
    let body = "
        switch (group) {
            case 3: x = pass(x);
            case 2: x = pass(x);
            case 1: x = pass(x); break;
            default: x += 100;
        }";
    check(cl, "", body, |item| match item.group {
        1..=3 => item.passed(item.group),
        _ => item.gid() + 100,
    })
}

#[apply(on_each_device)]
fn in_a_loop_with_two_entrances(cl: &Session) -> Verdict {
    let body = "
        if (group % 2) goto second;
        first: x = pass(x);
        second: x = pass(x);
        if (--n) goto first;";
    check(cl, "", body, |item| item.passed(10 - item.group % 2))
}

#[apply(on_each_device)]
fn in_a_loop_that_local_memory_ends(cl: &Session) -> Verdict {
    let body = "
        local uint rounds;
        if (lid == 0) rounds = group;
        for (sync(); rounds; sync()) {
            x = pass(x);
            if (lid == size - 1) rounds--;
        }";
    check(cl, "", body, |item| item.passed(item.group))
}

#[apply(on_each_device)]
fn in_called_functions(cl: &Session) -> Verdict {
    let functions = "
        __attribute__((noinline)) void repeat(local uint *room, uint *x, uint times) {
            if (times == 0) return;
            while (times--) *x = pass(*x);
        }
        __attribute__((noinline)) uint twice(local uint *room, uint x, uint times) {
            repeat(room, &x, times);
            repeat(room, &x, times);
            return x;
        }";
    check(cl, functions, "x = twice(room, x, group); repeat(room, &x, n);", |item| {
        item.passed(2 * item.group + 5)
    })
}

#[apply(on_each_device)]
fn after_whole_groups_have_returned(cl: &Session) -> Verdict {
    let body = "
        if (group == 1) return;
        for (uint i = 0; i < n; i++) {
            x = pass(x);
            if (group == 2 && i == 2) { out[gid] = x; return; }
        }
        if (lid % 2) return;";
    check(cl, "", body, |item| match item.group {
        2 => item.passed(3),
        1 => 0,
        _ if item.lid % 2 == 1 => 0,
        _ => item.passed(5),
    })
}

#[apply(on_each_device)]
fn around_branches_and_loops_that_differ_by_item(cl: &Session) -> Verdict {
    let body = "
        uint own = 0;
        for (uint round = 0; round < n; round++) {
            for (uint i = 0; i < lid; i++) own += i % 2 ? round : 1;
            x = pass(x);
        }
        uint chosen = 7;
        if (lid % 3 == 0) chosen = 11;
        sync();
        x += 1000 * own * chosen;";
    check(cl, "", body, |item| {
        let own = 10 * (item.lid / 2) + 5 * item.lid.div_ceil(2);
        item.passed(5) + 1000 * own * if item.lid % 3 == 0 { 11 } else { 7 }
    })
}

#[apply(on_each_device)]
fn with_private_arrays_and_pointers_to_them(cl: &Session) -> Verdict {
    let body = "
        uint seen[5];
        uint *chosen = &seen[lid % n];
        for (uint i = 0; i < n; i++) seen[i] = x = pass(x);
        sync();
        x = *chosen + 1000 * seen[group % n];";
    check(cl, "", body, |item| {
        item.passed(item.lid % 5 + 1) + 1000 * item.passed(item.group % 5 + 1)
    })
}

#[apply(on_each_device)]
fn with_live_values_of_every_size(cl: &Session) -> Verdict {
    let body = "
        bool odd = x % 2;
        uchar3 small = (uchar3)(x % 100);
        double16 wide = x;
        struct { char tag; ulong large; } record = {1, (ulong)x << 32};
        uint passed = pass(x);
        x = passed + odd + small.z + (uint)wide.sf + record.tag + (record.large >> 32);";
    check(cl, "", body, |item| {
        let gid = item.gid();
        item.passed(1) + gid % 2 + gid % 100 + gid + 1 + gid
    })
}

#[apply(on_each_device)]
fn a_load_is_not_repeated_after_a_barrier(cl: &Session) -> Verdict {
    let body = "
        out[gid] = x + 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        x = out[gid - lid + (lid + 1) % size];
        uint first = out[gid - lid];
        work_group_barrier(CLK_GLOBAL_MEM_FENCE);
        out[gid] = 0;
        barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        x += 1000 * first;";
    check(cl, "", body, |item| item.passed(1) + 1 + 1000 * (item.first + 1))
}

#[apply(on_each_device)]
fn in_three_dimensions(cl: &Session) -> Verdict {
    let source = "kernel void k(global uint *out) {
        local uint room[2][3][4];
        size_t x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
        room[z][y][x] = get_global_linear_id();
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] = room[1 - z][2 - y][3 - x];
    }";
    let range = Range::new([4, 3, 4]).local([4, 3, 2]);
    let results =
        cl.results::<u32, 3>(&mut cl.kernel_with(source, "-cl-std=CL3.0")?, range, &[])?;
    same(&results, (0..24).rev().chain((24..48).rev()));
    Ok(())
}

#[apply(on_each_device)]
fn large_private_arrays_fit_the_largest_group_offered(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *out, uint at) {
            uint own[2048];
            for (uint i = 0; i < 2048; i++) own[i] = get_global_id(0) + i;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = own[at];
        }",
    )?;
    let largest: usize = kernel.group_info(&cl.device, CL_KERNEL_WORK_GROUP_SIZE).value()?;
    let results =
        cl.results::<u32, 1>(&mut kernel, Range::in_groups(2 * largest, largest), &[&2047_u32])?;
    same(&results, (2047..).take(2 * largest));
    Ok(())
}

#[apply(on_each_device)]
fn a_tree_reduction_finds_the_exact_extremes(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void extremes(global float2 *out, global const float *in, uint n) {
            local float low[256], high[256];
            uint lid = get_local_id(0);
            float least = INFINITY, most = -INFINITY;
            for (uint i = lid; i < n; i += 256) {
                least = fmin(least, in[i]);
                most = fmax(most, in[i]);
            }
            low[lid] = least;
            high[lid] = most;
            for (uint step = 128; step > 0; step /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (lid < step) {
                    low[lid] = fmin(low[lid], low[lid + step]);
                    high[lid] = fmax(high[lid], high[lid + step]);
                }
            }
            if (lid == 0) *out = (float2)(low[0], high[0]);
        }",
    )?;
    for length in [4096, 1, 257] {
        let mut values: Vec<f32> =
            noise(length).into_iter().map(|word| word as i32 as f32).collect();
        let input = cl.context.buffer_from(&values)?;
        let results = cl.results::<[f32; 2], 1>(
            &mut kernel,
            Range::in_groups(256, 256),
            &[&input, &(length as u32)],
        )?;
        values.sort_by(f32::total_cmp);
        assert_eq!(results[0], [values[0], values[length - 1]], "{length} values");
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_barrier_that_only_some_items_reach_never_wedges_the_core(cl: &Session) -> Verdict {
    let mut early_return = cl.kernel(
        "kernel void k(global uint *out, uint n) {
            if (get_global_id(0) >= n) return;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = 1;
        }",
    )?;
    let mut uneven_loop = cl.kernel(
        "kernel void k(global uint *out, uint n) {
            for (uint i = get_global_id(0); i < n; i++) barrier(CLK_LOCAL_MEM_FENCE);
        }",
    )?;
    let range = Range::in_groups(16, 8);
    for kernel in [&mut early_return, &mut uneven_loop] {
        // Undefined, so it may finish or fail.
        _ = cl.results::<u32, 1>(kernel, range, &[&13_u32]);
    }
    same(
        &cl.results::<u32, 1>(&mut early_return, range, &[&8_u32])?,
        [1; 8].into_iter().chain([0; 8]),
    );
    Ok(())
}
