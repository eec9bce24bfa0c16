//! Items that run side by side compute what they do one by one, which `-cl-opt-disable` asks for.

use std::{env, fs};

use support::*;

/// The words of input, and of output for each item. `in[i & MASK]` is always valid.
const INPUT: usize = 1 << 15;
const OUTPUT: usize = 4;

/// Runs each body over ranges that end before, at and after the edges of tiles. A body sees its
/// position as `x`, `y` and `i`, and bounds `w` and `h` that lie within the range. It leaves its
/// result in `r`, or writes to its own four words at `own`. `n` is 5 and `far` points nowhere.
fn check(cl: &Session, bodies: &[&str]) -> Verdict {
    let input = cl.context.buffer_from(&noise(INPUT))?;
    let ranges = [
        Range::new([1, 1]),
        Range::new([7, 3]).offset([2, 1]),
        Range::new([128, 8]).local([16, 4]),
        Range::new([157, 5]).local([157, 5]),
    ];
    for body in bodies {
        let source = format!(
            "#define MASK {}
            kernel void k(global uint *out, global const uint *in, int w, int h, int n) {{
                int x = get_global_id(0), y = get_global_id(1);
                int i = (y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0);
                global uint *own = out + {OUTPUT} * i, *far = out + (n << 26);
                uint r = 0;
                {body}
                own[0] ^= r;
            }}",
            INPUT - 1
        );
        let (mut plain, mut builds) =
            (cl.kernel_with(&source, "-cl-opt-disable")?, builds(cl, &source)?);
        for range in ranges {
            let [width, height] = range.global;
            let (w, h) = (width as i32 - 3, height as i32 - 1);
            let run = |kernel| {
                let out = cl.context.buffer_from(&ascending((OUTPUT * width * height) as u32))?;
                cl.run(kernel, range, &[&out, &input, &w, &h, &5])?;
                cl.read::<u32>(&out)
            };
            let expected = run(&mut plain)?;
            for (name, kernel) in &mut builds {
                assert!(run(kernel)? == expected, "{name}, over {range:?}:\n{body}");
            }
        }
    }
    Ok(())
}

/// For this device, and on `cpu` also for the processors with narrower vectors.
fn builds(cl: &Session, source: &str) -> Verdict<Vec<(&'static str, Kernel)>> {
    let mut builds = vec![("from source", cl.kernel(source)?)];
    if env::var("SIDECORE_DEVICE")? == "cpu" {
        fs::write("k.cl", source)?;
        for level in ["x86-64", "x86-64-v3"] {
            installed("clocl").args(["--device", level, "k.cl"]).run();
            let program = from_binary(cl, &fs::read("k.out")?)?;
            program.build("")?;
            builds.push((level, program.kernel("k")?));
        }
    }
    Ok(builds)
}

#[apply(on_each_device)]
fn bounds_checks(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "if (x >= w || y >= h) return; r = in[i];",
            "if (x < 1 || y < 1 || x > w) return; r = in[i + 1];",
            "if ((uint)(x - n) >= w - 2 * n) return; r = in[i];",
            "if ((uint)(x - n) < 70) return; r = in[i];",
            "if (w - x <= n || x == 40) return; r = in[i];",
            "if (3 * x + 1 >= w) return; r = in[i];",
            "if ((int)(x + 0x7fffffc0u + n) < 0) return; r = in[i];",
            "if (x != n) return; r = in[i];",
            "if (x == 0) return; r = in[i];",
            "r = x < 2 || x >= w ? 7 : in[i] * in[i + 4];",
            "r = in[clamp(x - 2, 0, max(w, 0))] + in[min(x + n, (int)abs(w))];",
        ],
    )
}

#[apply(on_each_device)]
fn inactive_items_touch_nothing(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "if (in[i] == 0) r = *far + far[i] + far[in[i]];",
            "if (in[i] == 0) { *far = 1; far[i] = 2; far[3 * i] = 3; }",
            "uint at = in[i] & 1 ? i : n << 26; if (at < MASK) r = in[at];",
            "if (in[i] & 1) own[1] = 1000 / (in[i] & 3); else own[2] = 9;",
            "if (in[i] & 2) atomic_add(out, 2); return;",
        ],
    )
}

#[apply(on_each_device)]
fn indices_of_64_bits(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "for (long k = i; k < 900L * n; k += 700 + w) r = r * 3 + in[k];",
            "long k = i - (1L << 32) * n;
        for (; k < 0; k += (1L << 32) + h) r = r * 3 + in[2 * (int)k + 1];
        r += in[k] + (k >> 31);",
            "ulong k = (uint)x;
        for (int turn = 0; turn < n; turn++) {
            switch (in[i + turn] & 3) { case 0: case 2: continue; case 1: k = 2 * k; }
            r = r * 3 + in[k++];
        }",
        ],
    )
}

#[apply(on_each_device)]
fn loops_that_items_leave_at_different_times(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "uint k = 0; while (k < (in[i] & 15)) r = r * 3 + in[i + k++]; r += k;",
            "for (int k = 0; k < n; k++) { if (in[i + k] % 5 == 0) return; own[1] += k; }",
            "for (int k = 0; k < 4 * n; k++) {
            uint v = in[k + x] & 15;
            if (v == 0) break;
            if (v < 6) continue;
            r = r * 7 + k;
        }",
            "int a, b;
        for (a = 0; a < n; a++)
            for (b = 0; b < n + a; b++)
                if (in[i + a * n + b] % 17 == 0) goto found;
        own[1] = 1;
        found: r = a * 100 + b;",
            "for (int k = 0; k < n; k++)
            switch (in[i + k] & 7) {
                case 0: r += 3;
                case 1: r *= 5; break;
                case 4: if (k == n - 2) return;
                case 6: own[2] += k; continue;
                default: r ^= in[k];
            }",
        ],
    )
}

#[apply(on_each_device)]
fn rows_that_share_loads(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "for (int k = 0; k < n; k++) r += in[y * n + k] * in[k * 200 + x];",
            "if (x >= w || y >= h) return; for (int k = 0; k < n; k++) r += in[y + k] * in[k + x];",
            "if (x > 30 * y) return; for (int k = 0; k < n; k++) r += in[y + k] * in[k + x];",
            "for (int k = 0; k < y; k++) r += in[y + k] * in[k + x];",
            "for (int k = 0; k < n; k++) if (in[k + x] & 1) r += in[y + k]; r += get_local_id(1);",
        ],
    )
}

#[apply(on_each_device)]
fn strides_and_bundles(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "r = in[2 * i] * 3 + in[2 * i + 1] + in[4000 - i] * in[9000 - 3 * i];",
            "global const uchar *p = (global const uchar *)in + 3 * i; r = p[0] + 5 * p[1] - p[2];",
            "uint8 v = vload8(i, in); for (int k = 0; k < n; k++) v = v * v.s12345670 + k; vstore4(v.lo ^ v.hi, 0, own);",
            "uint4 v = vload4(i, in); vstore4(v.wzxy + v, 0, own);",
            "uint2 v = ((global const uint2 *)in)[in[i] & 255]; r = v.x - v.y;",
            "global const uint *p = in + i * n; for (int k = 0; k < 3 * n; k++) r = r * 3 + *p++;",
            "global ushort *p = (global ushort *)own; p[3] = in[i]; p[2] = p[3] + p[4]; p[4] = x;",
            "global uint *again = own + n - 5; own[1] = 1; again[1] += 2; own[2] = own[1]; again[2]++;",
        ],
    )
}

#[apply(on_each_device)]
fn arithmetic_in_fewer_bits(cl: &Session) -> Verdict {
    let bodies = [
        "r = min(abs(a + 2 * b - 3 * c) + abs(c - a), 255u);",
        "r = (77 * a + 150 * b + 29 * c + 128) >> 8;",
        "r = (a * b + c * 2) >> 1;",
        "r = clamp(((s - a) * 100 >> 3) + s * s, -700, 3000);",
        "r = a * 200 > b * 255 ? (a << 8 | b) ^ c : s;",
        "r = ((a << 8) > s) + max(a << 8, s) + ((s * 64) & 0x7ff0);",
    ];
    let bytes = "global const uchar *p = (global const uchar *)in + i;
        int a = p[0], b = p[1], c = p[300], s = (char)p[2];";
    check(cl, &bodies.map(|it| format!("{bytes} {it}")).each_ref().map(String::as_str))
}

#[apply(on_each_device)]
fn divisions_and_conversions(cl: &Session) -> Verdict {
    check(cl, &[
        "r = in[i] / (in[i + 1] >> (x & 31) | 1) + in[i] % n + (int)in[i] / -n + (int)in[i] % (x + 1);",
        "float f = (int)in[i] >> (x & 31);
        r = convert_uchar_sat(f) + convert_short_sat(f) + convert_int_sat(3 * f) + convert_uint_sat(3 * f);
        own[1] = convert_int_sat(x & 1 ? NAN : f);",
        "int row = i / (n * 9), column = i % (n * 9); r = in[row * 64 + column];",
    ])
}

#[apply(on_each_device)]
fn private_arrays(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "uint t[8] = {0}; for (int k = 0; k < 3 * n; k++) t[in[i + k] & 7] += k; r = t[n] + t[x & 7];",
            "if (x >= w) return;
        ushort t[6] = {9, 8, 7, 6, 5, 4};
        for (int k = 0; k < n; k++) t[k] += in[i + k];
        for (int a = 1; a <= n; a++)
            for (int b = a; b > 0 && t[b] < t[b - 1]; b--) {
                ushort larger = t[b - 1];
                t[b - 1] = t[b];
                t[b] = larger;
            }
        r = t[n / 2];",
            "uint2 t[2][5]; for (int k = 0; k < 2 * n; k++) t[k & 1][k / 2] = vload2(i + k, in); r = t[x & 1][i % n].y;",
        ],
    )
}

#[apply(on_each_device)]
fn loops_along_an_items_own_record(cl: &Session) -> Verdict {
    check(
        cl,
        &[
            "for (int k = 0; k < 2 * n + 1; k++) r = r * 3 + in[i * 2 * n + k];",
            "for (int k = n; k >= 0; k--) r = r * 3 + in[(in[i] & 1023) + k];",
            "for (int k = 0; k < n - 1; k++) out[i * (n - 1) + k] += in[k];",
        ],
    )
}

/// The sum may stay in a register only if it is not among the terms.
#[apply(on_each_device)]
fn buffers_that_overlap_or_not(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *sums, global const uint *terms, int n) {
            int i = get_global_id(0);
            for (int k = 0; k < n; k++) sums[i * n + n - 1] += terms[i * n + k];
        }",
    )?;
    let [sums, terms] = [(); 2].map(|()| cl.context.buffer_from(&[1u32; 4 * 64]));
    let (sums, terms) = (sums?, terms?);
    cl.run(&mut kernel, 64, &[&sums, &terms, &4])?;
    same(&cl.read::<u32>(&sums)?, [1, 1, 1, 5].repeat(64));
    cl.run(&mut kernel, 64, &[&terms, &terms.part(0, 0, 4 * 4 * 64)?, &4])?;
    same(&cl.read::<u32>(&terms)?, [1, 1, 1, 8].repeat(64));
    Ok(())
}
