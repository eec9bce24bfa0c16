//! Core numbers, clocks, traces and TI's overloads.

use support::*;

use super::Checked;

const NUMBERS: &str = "
kernel void k(global uint2 *numbers, volatile global int *arrived) {
    atomic_inc(arrived);
    while (*arrived < get_num_groups(0)) {}
    numbers[get_group_id(0)] = (uint2)(__core_num(), __local_core_num());
}";

fn numbers(cl: &Session) -> Verdict<Vec<[u32; 2]>> {
    let (range, arrived) = (Range::in_groups(cl.device.cores()?, 1), cl.zeros::<i32>(1)?);
    let mut numbers = cl.results(&mut cl.kernel(NUMBERS)?, range, &[&arrived])?;
    numbers.sort();
    Ok(numbers)
}

#[apply(on_each_device)]
fn each_core_knows_its_number(cl: &Session) -> Verdict {
    same(&numbers(cl)?, (0..cl.device.cores()? as u32).map(|it| [it, it]));
    Ok(())
}

#[apply(on_each_device)]
fn local_numbers_count_within_a_sub_device(cl: &Session) -> Verdict {
    skip_unless(cl.device.cores()? > 1, "it needs two cores")?;
    let parts = cl.device.partition(&[CL_DEVICE_PARTITION_EQUALLY, 1, 0])?;
    assert_eq!(numbers(&Session::on(&parts[1])?)?, [[1, 0]]);
    Ok(())
}

#[apply(on_each_device)]
fn a_delay_takes_its_cycles_by_the_devices_clock(cl: &Session) -> Verdict {
    const CYCLES: u64 = 3_000_000;
    let megahertz: u32 = cl.device.info(CL_DEVICE_MAX_CLOCK_FREQUENCY).value()?;
    let queue = cl.context.queue(&cl.device, CL_QUEUE_PROFILING_ENABLE)?;
    let mut kernel = cl.kernel(
        "kernel void k(global ulong *out, ulong cycles) {
            ulong start = __clock64();
            uint low = __clock();
            __cycle_delay(cycles);
            out[0] = __clock() - low;
            out[1] = __clock64() - start;
            out[2] = __dsp_frequency();
        }",
    )?;
    let out = cl.zeros::<u64>(3)?;
    kernel.set_all(&[&out, &CYCLES])?;
    let launch = cl.cycles_of(&queue.track().task(&kernel)?)?;
    let out = cl.read::<u64>(&out)?;
    assert_eq!(out[2], u64::from(megahertz));
    // Each interval lies within the next.
    let intervals = [CYCLES, out[0], out[1], launch + 100];
    assert!(intervals.is_sorted(), "{intervals:?}");
    Ok(())
}

#[apply(application)]
fn traces(cl: &Session) -> Verdict {
    let source = r#"kernel void k(void) {
        __trace_print0("halfway\n");
        __trace_print1("row %d of many", -3);
        __trace_print1("at 0x%x", 255);
    }"#;
    Ok(cl.run(&mut cl.kernel(source)?, 1, &[])?)
}

#[apply(on_each_device)]
fn traces_reach_the_log() -> Verdict {
    let log = start(traces).env("SIDECORE_LOG", "info").log();
    for line in ["core 0: halfway\n", "core 0: row -3 of many\n", "core 0: at 0xff\n"] {
        holds(&log, line);
    }
    Ok(())
}

#[apply(on_each_device)]
fn dot_takes_packed_integers_too(cl: &Session) -> Verdict {
    let source = "kernel void k(global int *failed, uchar4 a, char4 b, short2 c) {
        CHECK(dot(a, a) == 255 * 255 + 4 + 9 + 16);
        CHECK(dot(b, a) == -128 * 255 + 2 - 3 + 8);
        CHECK(dot(c, c.yx) == -2 * 30000 * 7);
        CHECK(dot(convert_float4(a), 1.0f) == 264 && dot(2.0, 3.0) == 6);
    }";
    let arguments: [&dyn Argument; _] =
        [&[255_u8, 2, 3, 4], &[-128_i8, 1, -1, 2], &[30000_i16, -7]];
    Checked::new(cl, source)?.run("k", 1, &arguments)
}

#[apply(on_each_device)]
fn a_program_may_have_its_own_functions_of_these_names(cl: &Session) -> Verdict {
    let source = "int malloc(int a) { return 2 * a; }
        int exit(void) { return 1; }
        kernel void answer(global int *out) { *out = malloc(20) + exit() + (__clock64() > 0); }";
    assert_eq!(answer_of(cl, &cl.build(source, "-cl-std=CL1.2")?)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn cs_output_takes_its_strings_from_any_memory(cl: &Session) -> Verdict {
    let source = r#"int vprintf(constant char *, void *), puts(char *), putchar(int);
    kernel void k(void) {
        char word[] = {'o', 'w', 'n', 0};
        struct { int a; long b; char *c; double d; int width, e, precision; char *f, *g; } list =
            {-1, 1L << 40, word, 2.5, -4, 7, 2, word, 0};
        vprintf("%ld %llx %5s %.2f%% %*d|%.*s %s\n", &list);
        putchar('>'), puts(word);
    }"#;
    cl.run(&mut cl.kernel(source)?, 1, &[])?;
    assert_eq!(printed()?, "-1 10000000000   own 2.50% 7   |ow (null)\n>own\n");
    Ok(())
}
