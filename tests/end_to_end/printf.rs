//! `printf` in kernels.

use support::*;

/// Each case is the arguments of a call and what it must have printed when its event completes.
fn check(cl: &Session, cases: &[(&str, &str)]) -> Verdict {
    let calls: String = cases
        .iter()
        .map(|(arguments, _)| format!("printf({arguments}); printf(\"\\n\");\n"))
        .collect();
    cl.run(&mut cl.kernel(format!("kernel void k(void) {{ {calls} }}"))?, 1, &[])?;
    same(&printed()?.lines().collect::<Vec<_>>(), cases.iter().map(|&(_, text)| text));
    Ok(())
}

#[apply(on_each_device)]
fn integers_and_text(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            (r#""100%% plain""#, "100% plain"),
            (r#""%d %i %u", -1, INT_MIN, UINT_MAX"#, "-1 -2147483648 4294967295"),
            (
                r#""%ld %lu %lx", LONG_MIN, ULONG_MAX, 1ul << 40"#,
                "-9223372036854775808 18446744073709551615 10000000000",
            ),
            (r#""%hhd %hu", 255, 65537"#, "-1 1"),
            (
                r#""[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d]", 1, 2, -3, 4, 5, 6"#,
                "[    1] [2    ] [-0003] [+4] [ 5] [006]",
            ),
            (r#""%o %#o %x %#X", 8, 8, 255, 255"#, "10 010 ff 0XFF"),
            (r#""%c%3c", 'a', 'b'"#, "a  b"),
            (r#""%s|%6s|%-4.2s|%s|", "one", "two", "three", """#, "one|   two|th  ||"),
            (r#""%d %ld %d", 1, 2l, 3"#, "1 2 3"),
        ],
    )
}

#[apply(on_each_device)]
fn floating_point(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            (
                r#""%f %.2f %8.3f %-6.1f|", 1.5f, 2.675, -3.25f, 4.0f"#,
                "1.500000 2.67   -3.250 4.0   |",
            ),
            (r#""%e %.1E", 12345.678, 0.00025f"#, "1.234568e+04 2.5E-04"),
            (r#""%g %g %G %#g", 100000.0, 1000000.0, 1e-10, 1.0"#, "100000 1e+06 1E-10 1.00000"),
            (r#""%.1a", 3.0"#, "0x1.8p+1"),
            (r#""%.17g %.0f", 0.1, 0x1p70"#, "0.10000000000000001 1180591620717411303424"),
            (r#""%f %F %f %f", INFINITY, -INFINITY, fabs(NAN), -0.0f"#, "inf -INF nan -0.000000"),
        ],
    )
}

#[apply(on_each_device)]
fn vectors_of_every_width(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            (r#""%v8lu", (ulong8)(1, 2, 3, 4, 5, 6, 7, 8)"#, "1,2,3,4,5,6,7,8"),
            (r#""%v3hhu %d", (uchar3)(1, 2, 255), 4"#, "1,2,255 4"),
            (
                r#""%c %v2hhd %v3hd %c", 'a', (char2)(-1, 1), (short3)(-2, 0, 2), 'z'"#,
                "a -1,1 -2,0,2 z",
            ),
            (r#""%#v4hlx", (uint4)(10, 11, 12, 13)"#, "0xa,0xb,0xc,0xd"),
            (
                r#""%5.1v2hlf|%v3lg|%g", (float2)(1, 2), (double3)(0.5, 1.5, 2.5), 9.0"#,
                "  1.0,  2.0|0.5,1.5,2.5|9",
            ),
            (
                r#""%v16hhx", (uchar16)((uchar8)(1), (uchar8)(15))"#,
                "1,1,1,1,1,1,1,1,f,f,f,f,f,f,f,f",
            ),
        ],
    )
}

#[apply(on_each_device)]
fn calls_from_every_core_stay_whole_and_return_zero(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        r#"kernel void k(global int *status) {
            uint id = get_global_id(0);
            status[id] = 1 + printf("%04u and %04u\n", id, id);
        }"#,
    )?;
    same(&cl.results::<i32, 1>(&mut kernel, Range::in_groups(4096, 16), &[])?, [1; 4096]);
    let mut lines: Vec<_> = printed()?.lines().map(String::from).collect();
    lines.sort();
    same(&lines, (0..4096).map(|id| format!("{id:04} and {id:04}")));
    Ok(())
}

#[apply(on_each_device)]
fn launches_print_in_their_order(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(r#"kernel void k(int n) { printf("%d ", n); }"#)?;
    for n in 0..500 {
        kernel.set(0, &n)?;
        cl.queue.enqueue().task(&kernel)?;
    }
    cl.queue.finish()?;
    assert_eq!(printed()?, (0..500).map(|n| format!("{n} ")).collect::<String>());
    Ok(())
}

#[apply(on_each_device)]
fn a_full_buffer_never_deadlocks(cl: &Session) -> Verdict {
    const LINE: &str = "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1\n";
    let mut flood = cl.kernel(
        r#"kernel void k(global int *status) {
            status[get_global_id(0)] = printf("%v16lu\n", (ulong16)(1));
        }"#,
    )?;
    let room: usize = cl.device.info(CL_DEVICE_PRINTF_BUFFER_SIZE).value()?;
    let statuses = cl.results::<i32, 1>(&mut flood, 4 * room / LINE.len(), &[])?;
    // Output may be dropped, if the call says so.
    let succeeded = statuses.iter().filter(|&&status| status == 0).count();
    assert!(succeeded > 0 && printed()? == LINE.repeat(succeeded));

    assert_eq!(cl.result::<i32>(&mut flood, &[])?, 0);
    assert_eq!(printed()?.len(), LINE.len() * (succeeded + 1));
    Ok(())
}
