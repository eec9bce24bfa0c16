//! Built-ins with exact results: integers, conversions, edge cases, half storage and copies.

use support::*;

/// Checks OpenCL C conditions on the device. `v(x)` hides a value from the optimiser, so each
/// condition is tried both folded and computed.
fn all_hold(cl: &Session, conditions: &[&str]) -> Verdict {
    let stores: String =
        conditions.iter().map(|condition| format!("*out++ = {condition};\n")).collect();
    let source = format!(
        "#ifdef HIDE
        #define v(x) ({{ volatile __typeof__(x) hidden = (x); hidden; }})
        #else
        #define v(x) (x)
        #endif
        kernel void k(global int *out) {{ int i; float f; double d; {stores} }}"
    );
    for options in ["", "-D HIDE"] {
        let out = cl.zeros::<i32>(conditions.len())?;
        cl.run(&mut cl.kernel_with(&source, options)?, 1, &[&out])?;
        let verdicts = conditions.iter().zip(cl.read::<i32>(&out)?);
        let untrue: Vec<_> = verdicts.filter(|(_, verdict)| *verdict != 1).collect();
        assert!(untrue.is_empty(), "with {options:?}: {untrue:#?}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn integer_functions(cl: &Session) -> Verdict {
    all_hold(
        cl,
        &[
            "abs(v(INT_MIN)) == 0x80000000u",
            "abs_diff(v(INT_MIN), INT_MAX) == UINT_MAX",
            "add_sat(v((char)100), (char)100) == 127",
            "sub_sat(v(3ul), 4ul) == 0",
            "hadd(v(UINT_MAX), UINT_MAX) == UINT_MAX && rhadd(v(1), 2) == 2",
            "clz(v(0)) == 32 && clz(v((uchar)1)) == 7 && clz(v(1l)) == 63",
            "popcount(v(-1l)) == 64",
            "mul_hi(v(ULONG_MAX), ULONG_MAX) == ULONG_MAX - 1 && mul_hi(v(-1l), 2l) == -1",
            "mad_sat(v(LONG_MAX), 2l, LONG_MIN) == LONG_MAX - 1",
            "all(mad_sat(v((long4)(LONG_MIN, LONG_MIN, LONG_MIN, -3)), (long4)(-1, 2, -1, 4), \
                (long4)(0, 0, -2, 20)) == (long4)(LONG_MAX, LONG_MIN, LONG_MAX - 1, 8))",
            "mad24(v(-3), 5, 1) == -14",
            "rotate(v((uchar)0x81), (uchar)9) == 3 && rotate(v(1ul), 63ul) == 1ul << 63",
            "upsample(v(-1), 2u) == -4294967294l",
            "v(1) << v(33) == 2 && v(1l) << v(65) == 2",
            "v(-7l << 40) / v(2l << 40) == -3 && v(ULONG_MAX) % v(1000000007ul) == 582344007",
            "all(clamp(v((short3)(-9, 0, 9)), (short)-1, (short)1) == (short3)(-1, 0, 1))",
        ],
    )
}

#[apply(on_each_device)]
fn conversions(cl: &Session) -> Verdict {
    all_hold(
        cl,
        &[
            "convert_int(v(-1.9f)) == -1 && convert_int_rte(v(2.5f)) == 2",
            "convert_int_rtp(v(1.1f)) == 2 && convert_long_rtn(v(-1.1)) == -2",
            "convert_int_sat(v(1e20f)) == INT_MAX && convert_int_sat(v(NAN)) == 0",
            "convert_ulong_sat(v(-1.0)) == 0 && convert_ulong_sat(v(1e30f)) == ULONG_MAX",
            "all(convert_uchar4_sat(v((int4)(-1, 0, 255, 256))) == (uchar4)(0, 0, 255, 255))",
            "convert_float_rtz(v(16777219)) == 16777218.0f",
            "convert_float_rtp(v(16777217)) == 16777218.0f",
            "convert_float_rtn(v(ULONG_MAX)) == 0x1.fffffep63f && (float)v(ULONG_MAX) == 0x1p64f",
            "convert_float_rtz(v(1e300)) == FLT_MAX && isinf((float)v(1e300))",
            "(double)v(-(1l << 53) - 1) == -0x1p53 && (ulong)v(0x1p63) == 1ul << 63",
        ],
    )
}

#[apply(on_each_device)]
fn special_values(cl: &Session) -> Verdict {
    all_hold(
        cl,
        &[
            "isnan(sqrt(v(-1.0f))) && isnan(sin(v(INFINITY))) && isnan(log(v(-1.0)))",
            "log(v(0.0f)) == -INFINITY && exp(v(-INFINITY)) == 0 && exp(v(1000.0)) == INFINITY",
            "pow(v(NAN), 0.0f) == 1 && pown(v(-0.0f), -3) == -INFINITY",
            "isnan(powr(v(-1.0f), 2.0f))",
            "signbit(sin(v(-0.0f))) && signbit(ceil(v(-0.5))) && signbit(rootn(v(-0.0f), 3))",
            "fmax(v(NAN), 1.0f) == 1 && fmin(v(1.0), (double)NAN) == 1",
            "frexp(v(24.0f), &i) == 0.75f && i == 5 && ldexp(v(1.0), -1074) == 0x1p-1074",
            "fract(v(-0x1p-30f), &f) == 0x1.fffffep-1f && f == -1",
            "modf(v(-2.5), &d) == -0.5 && d == -2",
            "remquo(v(7.0f), 2.0f, &i) == -1 && i == 4",
            "nextafter(v(1.0f), 2.0f) == 1 + FLT_EPSILON && ilogb(v(0.0f)) == FP_ILOGB0",
            "round(v(0x1.fffffep-2f)) == 0 && round(v(-2.5)) == -3",
            "fma(v(1 + 0x1p-23f), 1 - 0x1p-23f, -1.0f) == -0x1p-46f",
            "fma(v(1 + 0x1p-52), 1 - 0x1p-52, -1.0) == -0x1p-104",
        ],
    )
}

#[apply(on_each_device)]
fn vector_functions(cl: &Session) -> Verdict {
    all_hold(
        cl,
        &[
            "dot(v((float4)(1, 2, 3, 4)), (float4)(1)) == 10",
            "all(cross(v((double3)(1, 0, 0)), (double3)(0, 1, 0)) == (double3)(0, 0, 1))",
            "fabs(length(v((float2)(3e30f, 4e30f))) / 5e30f - 1) < 1e-6f",
            "all(normalize(v((float4)(0))) == 0)",
            "all(isless(v((float2)(1, NAN)), (float2)(2)) == (int2)(-1, 0))",
            "isless(v(1.0f), 2.0f) == 1",
            "all(select((int2)(1), (int2)(2), v((int2)(1, -1))) == (int2)(1, 2))",
            "select(1, 2, v(1)) == 2",
            "bitselect(v(0xff00), 0x00ff, 0x0ff0) == 0xf0f0",
            "any(v((char4)(0, 1, -1, 0))) && !any(v((long2)(1, 0)))",
            "all(shuffle2(v((int2)(1, 2)), (int2)(3, 4), v((uint2)(3, 4))) == (int2)(4, 1))",
            "step(1.0f, v(1.0f)) == 1 && mix(v(2.0f), 4.0f, 0.5f) == 3 && sign(v(-3.0)) == -1",
        ],
    )
}

#[apply(on_each_device)]
fn dividing_by_zero_or_overflowing_raises_nothing(cl: &Session) -> Verdict {
    for (name, least) in [
        ("int", "INT_MIN"),
        ("uint", "1"),
        ("long", "LONG_MIN"),
        ("char4", "CHAR_MIN"),
        ("long2", "LONG_MIN"),
    ] {
        let mut kernel = cl.kernel(format!(
            "kernel void k(global int *done, global {name} *out, int divisor) {{
                {name} a = {least}, b = ({name})(divisor);
                out += 4 * get_global_id(0);
                out[0] = a / b;
                out[1] = a % b;
                out[2] = b / ({name})(0);
                out[3] = a % ({name})(-1);
                done[get_global_id(0)] = divisor ? 1 : 2;
            }}"
        ))?;
        let out = cl.zeros::<[i64; 8]>(32)?;
        for (divisor, done) in [(0, 2), (-1, 1)] {
            same(&cl.results::<i32, 1>(&mut kernel, 32, &[&out, &divisor])?, [done; 32]);
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn vectors_load_and_store_at_any_element(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *out, global const uint *in) {
            vstore3(vload3(1, in), 0, out + 1);
            vstore16(vload16(0, in + 7), 0, out + 5);
        }",
    )?;
    let result =
        cl.result::<[u32; 22]>(&mut kernel, &[&cl.context.buffer_from(&ascending(23))?])?;
    same(&result, [0, 3, 4, 5, 0].into_iter().chain(7..23).chain([0]));
    Ok(())
}

#[apply(on_each_device)]
fn every_finite_half_loads_exactly_and_stores_back(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global float4 *out, global half *halves) {
            size_t i = get_global_id(0);
            out[i] = vload_half4(i, halves);
            vstorea_half4(-out[i], i, halves);
        }",
    )?;
    let finite: Vec<u16> = (0..0x7c00).collect();
    let halves = cl.context.buffer_from(&finite)?;
    let floats = cl.results::<[f32; 4], 1>(&mut kernel, finite.len() / 4, &[&halves])?;
    let value = |&bits: &u16| match bits >> 10 {
        0 => f32::from(bits) * (-24_f32).exp2(),
        exponent => f32::from(0x400 | bits & 0x3ff) * (f32::from(exponent) - 25.0).exp2(),
    };
    same(floats.as_flattened(), finite.iter().map(value));
    same(&cl.read(&halves)?, finite.iter().map(|bits| bits | 0x8000));
    Ok(())
}

#[apply(on_each_device)]
fn halves_are_stored_in_every_rounding_mode(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global half *out, double x) {
            vstore_half_rte(x, 0, out);
            vstore_half_rtz((float)x, 1, out);
            vstore_half_rtp((float)x, 2, out);
            vstore_half_rtn(x, 3, out);
        }",
    )?;
    let tie = 1.0 + (-11_f64).exp2();
    for (x, expected) in [
        (tie, [0x3c00, 0x3c00, 0x3c01, 0x3c00]),
        // Going through `float` would round this one twice.
        (tie + 1e-12, [0x3c01, 0x3c00, 0x3c01, 0x3c00]),
        (-1e6, [0xfc00, 0xfbff, 0xfbff, 0xfc00]),
        (1e-10, [0, 0, 1, 0]),
        (f64::INFINITY, [0x7c00; 4]),
    ] {
        assert_eq!(cl.result::<[u16; 4]>(&mut kernel, &[&x])?, expected, "{x}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn asynchronous_copies_move_a_groups_data(cl: &Session) -> Verdict {
    let source = "kernel void k(global uint2 *out, global const uint2 *in) {
        local uint2 tile[8];
        size_t size = get_local_size(0), first = get_group_id(0) * 8;
        prefetch(in, size);
        event_t copy = async_work_group_strided_copy(tile, in + 2 * first, size - 1, 2, 0);
        copy = async_work_group_copy(tile + size - 1, in + 2 * (first + size - 1), 1, copy);
        wait_group_events(1, &copy);
        tile[size - 1 - get_local_id(0)] += 1000;
        barrier(CLK_LOCAL_MEM_FENCE);
        copy = async_work_group_copy(out + first, tile, size, 0);
        wait_group_events(1, &copy);
    }";
    let input = cl.context.buffer_from(&ascending(4 * 21))?;
    let results = cl.results::<[u32; 2], 1>(
        &mut cl.kernel_with(source, "-cl-std=CL3.0")?,
        Range::in_groups(21, 8),
        &[&input],
    )?;
    same(&results, (0..21).map(|index| [1000 + 4 * index, 1001 + 4 * index]));
    Ok(())
}

#[apply(on_each_device)]
fn constant_data_may_hold_addresses(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "constant char first[] = \"ab\", second[] = \"cd\";
        constant struct { char tag; constant char *text; } table[] = {{1, first}, {2, second + 1}};
        kernel void k(global uchar *out) {
            out[get_global_id(0)] = *table[get_global_id(0)].text;
        }",
    )?;
    assert_eq!(cl.results::<u8, 1>(&mut kernel, 2, &[])?, b"ad");
    Ok(())
}

#[apply(on_each_device)]
fn overlapping_wide_loads(cl: &Session) -> Verdict {
    let source = "kernel void k(constant double *in, global double8 *out) {
        out[0] = vload8(1, in);
        out[1] = vload8(1, in + 1);
    }";
    let numbers: Vec<f64> = (0..32).map(f64::from).collect();
    let (input, out) = (cl.context.buffer_from(&numbers)?, cl.zeros::<f64>(16)?);
    cl.run(&mut cl.kernel(source)?, 1, &[&input, &out])?;
    assert_eq!(cl.read::<f64>(&out)?, [&numbers[8..16], &numbers[9..17]].concat());
    Ok(())
}
