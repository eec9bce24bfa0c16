//! Kernels that call C: as source, as objects of our `cl6x`, and as C66x machine code.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use support::*;

const CALLS_F: &str = "int f(int); kernel void k(global int *out) { *out = f(20); }";

fn tool(name: &str, arguments: &str) {
    installed("clocl").arg0(name).args(arguments.split(' ')).run();
}

fn f_of_20(cl: &Session, options: &str) -> Verdict<i32> {
    Ok(cl.result(&mut cl.kernel_with(CALLS_F, options)?, &[])?)
}

#[apply(on_each_device)]
fn the_language_is_that_of_tis_compiler(cl: &Session) -> Verdict {
    fs::copy(ti_sample("language.c"), "language.c")?;
    let source = "kernel void k(global int *out) {
        out[get_global_id(0)] = answer(get_global_id(0), 5);
    }";
    for options in ["language.c", "language.c -cl-opt-disable"] {
        let answers = cl.results::<i32, 1>(&mut cl.kernel_with(source, options)?, 7, &[])?;
        assert_eq!(answers, [5, 2, 36, 7, 5, 16, 1116]);
    }
    Ok(())
}

#[apply(on_each_device)]
fn the_library_agrees_with_the_hosts(cl: &Session) -> Verdict {
    fs::copy(ti_sample("library.c"), "library.c")?;
    Command::new("cc").args(["library.c", "-lm"]).run();
    let expected = Command::new("./a.out").run();
    let source = "kernel void k(global char *text) { describe(text); }";
    let text = cl.zeros::<u8>(1 << 14)?;
    cl.run(&mut cl.kernel_with(source, "library.c")?, 1, &[&text])?;
    let text = String::from_utf8(cl.read(&text)?)?;
    same(&Vec::from_iter(text.trim_end_matches('\0').lines()), expected.lines());
    Ok(())
}

#[apply(on_each_device)]
fn c_prints_and_asserts(cl: &Session) -> Verdict {
    let text = r#"#include <assert.h>
        #include <stdio.h>
        int f(int n) {
            char word[] = "stack";
            printf("%ld %lld %.1f %s\n", -1l, 1ll << 40, 2.5f, word);
            assert(n < 20);
            return puts("not reached");
        }"#;
    fs::write("f.c", text)?;
    assert!(cl.result::<i32>(&mut cl.kernel_with(CALLS_F, "f.c")?, &[]).is_err());
    holds(&printed()?, "-1 1099511627776 2.5 stack\nf.c:6: assertion failed: n < 20\n");
    assert!(!printed()?.contains("not reached"));
    Ok(())
}

#[apply(on_each_device)]
fn the_items_of_a_group_take_turns_with_a_variable(cl: &Session) -> Verdict {
    fs::write("next.c", "int next(void) { static int count; return count++; }")?;
    let source =
        "kernel void k(global int *out) { out[get_global_id(0)] = next() + get_group_id(0); }";
    let mut kernel = cl.kernel_with(source, "next.c")?;
    for first in [0, 64] {
        same(&cl.results::<i32, 1>(&mut kernel, Range::in_groups(64, 64), &[])?, first..first + 64);
    }
    Ok(())
}

#[apply(on_each_device)]
fn plain_pointers_reach_every_memory(cl: &Session) -> Verdict {
    let copy = "void copy(int *to, const int *from, float scale) { *to = *from * scale; }";
    fs::write("copy.c", copy)?;
    let source = "constant int three = 3;
        kernel void k(global int *out, size_t n) {
            local int room[64];
            int own, i = get_local_id(0);
            copy(&own, &three, (float)n);
            copy(room + i, &own, (float)i);
            barrier(CLK_LOCAL_MEM_FENCE);
            copy((int *)out + get_global_id(0), (int *)room + 63 - i, 1.0f);
        }";
    let mut kernel = cl.kernel_with(source, "copy.c")?;
    let results = cl.results::<i32, 1>(&mut kernel, Range::in_groups(128, 64), &[&2u32])?;
    same(&results, (0..128).map(|it| 6 * (63 - it % 64)));
    Ok(())
}

#[apply(on_each_device)]
fn structures_and_vectors_pass_by_value(cl: &Session) -> Verdict {
    let types = "typedef struct { float x; } One; typedef struct { char c; double d; } Two;";
    let c = "One first(Two two, One one) { return (One){two.c + two.d + one.x}; }
        Two second(One one, __float2_t pair) { return (Two){one.x, _hif2(pair)}; }";
    fs::write("pass.c", format!("{types} {c}"))?;
    let source = "One first(Two, One); Two second(One, float2);
        kernel void k(global float *out) {
            *out = first(second((One){1}, (float2)(4, 20)), (One){300}).x;
        }";
    let mut kernel = cl.kernel_with(format!("{types} {source}"), "pass.c")?;
    assert_eq!(cl.result::<f32>(&mut kernel, &[])?, 321.0);
    Ok(())
}

#[apply(on_each_device)]
fn objects_and_archives_of_cl6x_suit_every_device(cl: &Session) -> Verdict {
    fs::write("f.c", "int f(int n) { return g(n) + STEP; }")?;
    fs::write("g.c", "int g(int n) { return 2 * n; } int unused(void) { return missing(); }")?;
    fs::write("k.cl", CALLS_F)?;
    tool(
        "cl6x",
        "-mv6600 --abi=eabi -I/nowhere -c -o3 -mw --symdebug:none -pdw --define=STEP=2 f.c g.c",
    );
    tool("ar6x", "-r g.lib g.obj");
    assert_eq!(f_of_20(cl, "f.obj g.lib")?, 42);

    tool("clocl", "--txt k.cl f.obj g.lib");
    let program = from_binary(cl, &fs::read("k.out")?)?;
    // A program that keeps its binaries passes the same options again.
    program.build("f.obj g.lib")?;
    assert_eq!(cl.result::<i32>(&mut program.kernel("k")?, &[])?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn the_cache_notices_what_was_linked(cl: &Session) -> Verdict {
    for (header, factor) in [(1, 1), (2, 1), (2, 3)] {
        fs::write("h.h", format!("#define H {header}"))?;
        fs::write("f.c", format!("#include \"h.h\"\nint f(int n) {{ return {factor} * n + H; }}"))?;
        tool("cl6x", "f.c");
        for file in ["f.c", "f.obj"] {
            assert_eq!(f_of_20(cl, file)?, factor * 20 + header);
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn machine_code_links_on_the_c66x_alone(cl: &Session) -> Verdict {
    let sources = [
        (
            "f",
            "int g(int), twice(int), __c6xabi_isinff(float), sum = 1;
            extern int errno;
            int f(int n) { return twice(g(n)) + sum + errno + __c6xabi_isinff(n); }",
        ),
        (
            "g",
            "#include <string.h>\nchar text[] = \"abc\"; int g(int n) { return n + strlen(text); }",
        ),
        ("unused", "int missing(void); int unused(void) { return missing(); }"),
    ];
    for (name, text) in sources {
        fs::write(format!("{name}.c"), text)?;
        tool("clocl", &format!("--bare {name}.c -o {name}.o"));
    }
    tool("ar6x", "a dsp.ae66 unused.o g.o f.o");
    fs::write("twice.c", "int twice(int n) { return 2 * n; }")?;
    if is_dsp() {
        assert_eq!(f_of_20(cl, "dsp.ae66 twice.c")?, 47);
        return Ok(());
    }
    let program = cl.context.program(CALLS_F)?;
    fails(program.build("dsp.ae66 twice.c"), CL_BUILD_PROGRAM_FAILURE);
    holds(&program.log(&cl.device)?, "dsp.ae66(f.o) has `f` only as C66x machine code");
    Ok(())
}
