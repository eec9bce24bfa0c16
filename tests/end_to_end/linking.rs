//! Separate compilation: objects, libraries and links.

use std::fs;

use support::*;

const MAIN: &str = "int part(void);\nkernel void answer(global int *out) { *out = part(); }";
const PART: &str = "extern constant int base;\nint part(void) { return base + 2; }";
const BASE: &str = "constant int base = 40;";

fn object(cl: &Session, source: &str) -> Result<Program> {
    let program = cl.context.program(source)?;
    program.compile("", &[])?;
    Ok(program)
}

fn objects<const N: usize>(cl: &Session, sources: [&str; N]) -> [Program; N] {
    sources.map(|source| object(cl, source).expect(source))
}

#[apply(on_each_device)]
fn objects_link_in_any_order(cl: &Session) -> Verdict {
    let [main, part, base] = objects(cl, [MAIN, PART, BASE]);
    assert_eq!(main.binary_type(&cl.device)?, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    assert_eq!(main.status(&cl.device)?, CL_BUILD_SUCCESS);
    fails(main.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);

    for inputs in [[&main, &part, &base], [&base, &part, &main]] {
        let program = cl.context.link(&inputs, Build::PLAIN)?;
        assert_eq!(program.binary_type(&cl.device)?, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
        assert_eq!(answer_of(cl, &program)?, 42);
    }
    Ok(())
}

#[apply(on_each_device)]
fn libraries_hold_objects_kernels_and_other_libraries(cl: &Session) -> Verdict {
    let [main, part, base] = objects(cl, [MAIN, PART, BASE]);
    let inner = cl.context.link(&[&part], "-create-library")?;
    assert_eq!(inner.binary_type(&cl.device)?, CL_PROGRAM_BINARY_TYPE_LIBRARY);
    let outer = cl.context.link(&[&main, &inner], "-create-library")?;
    fails(outer.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_eq!(answer_of(cl, &cl.context.link(&[&outer, &base], "")?)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn math_options_are_accepted_at_link_time(cl: &Session) -> Verdict {
    let [main, part, base] = objects(cl, [MAIN, PART, BASE]);
    let library = cl.context.link(&[&part, &base], "-create-library -enable-link-options")?;
    for option in [
        "-cl-denorms-are-zero",
        "-cl-no-signed-zeros",
        "-cl-unsafe-math-optimizations",
        "-cl-finite-math-only",
        "-cl-fast-relaxed-math",
        "-cl-no-subgroup-ifp",
    ] {
        let program = cl.context.link(&[&main, &library], option)?;
        assert_eq!(program.build_info(&cl.device, CL_PROGRAM_BUILD_OPTIONS).text()?, option);
        assert_eq!(answer_of(cl, &program)?, 42, "{option}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_library_keeps_strict_math_unless_it_enables_link_options(cl: &Session) -> Verdict {
    let [main, check] = objects(
        cl,
        [
            "int is_nan(float x);\nkernel void k(global int *out, float x) { *out = is_nan(x); }",
            "int is_nan(float x) { return x != x; }",
        ],
    );
    let library = cl.context.link(&[&check], "-create-library")?;
    let program = cl.context.link(&[&main, &library], "-cl-finite-math-only")?;
    assert_eq!(cl.result::<i32>(&mut program.kernel("k")?, &[&f32::NAN])?, 1);
    Ok(())
}

#[apply(on_each_device)]
fn objects_libraries_and_executables_survive_as_binaries(cl: &Session) -> Verdict {
    let reload = |program: Program| -> Verdict<Program> {
        let copy = from_binary(cl, &program.binaries()?[0])?;
        assert_eq!(copy.binary_type(&cl.device)?, program.binary_type(&cl.device)?);
        Ok(copy)
    };
    let [main, part, base] = objects(cl, [MAIN, PART, BASE]);
    let library = reload(cl.context.link(&[&reload(part)?, &base], "-create-library")?)?;
    let executable = reload(cl.context.link(&[&reload(main)?, &library], "")?)?;
    executable.build("")?;
    assert_eq!(answer_of(cl, &executable)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn embedded_headers_nest_and_come_before_files(cl: &Session) -> Verdict {
    fs::write("outer.h", "#define VALUE 1\n")?;
    fs::write("on_disk.h", "#define ON_DISK 2\n")?;
    let outer = cl
        .context
        .program("#include <lib/inner.h>\n#include <on_disk.h>\n#define VALUE INNER + ON_DISK")?;
    let inner = cl.context.program("#define INNER 5")?;
    let shadowed = cl.context.program("#error only the first header of a name is used")?;

    let program = cl.context.program(format!("#include \"outer.h\"\n{ANSWER}"))?;
    program.compile(
        "-I .",
        &[(c"outer.h", &outer), (c"lib/inner.h", &inner), (c"outer.h", &shadowed)],
    )?;
    assert_eq!(answer_of(cl, &cl.context.link(&[&program], "")?)?, 7);
    Ok(())
}

#[apply(on_each_device)]
fn static_and_inline_names_do_not_clash(cl: &Session) -> Verdict {
    let shared = "inline int twice(int x) { return 2 * x; }";
    let first = format!(
        "{shared} static int own(void) {{ return 1; }} int part(void) {{ return twice(own()); }}"
    );
    let second = format!(
        "{shared} static int own(void) {{ return 20; }} int part(void);
        kernel void answer(global int *out) {{ *out = twice(own()) + part(); }}"
    );
    let [first, second] = objects(cl, [&first, &second]);
    assert_eq!(answer_of(cl, &cl.context.link(&[&first, &second], "")?)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn barriers_and_kernels_may_lie_in_another_object(cl: &Session) -> Verdict {
    let [callee, caller] = objects(
        cl,
        [
            "kernel void reverse(global uint *out, local uint *room) {
                room[get_local_id(0)] = get_global_id(0);
                barrier(CLK_LOCAL_MEM_FENCE);
                out[get_global_id(0)] = room[get_local_size(0) - 1 - get_local_id(0)];
            }",
            "kernel void reverse(global uint *out, local uint *room);
            kernel void caller(global uint *out) {
                local uint room[8];
                reverse(out, room);
            }",
        ],
    );
    let mut kernel = cl.context.link(&[&caller, &callee], "")?.kernel("caller")?;
    let results = cl.results::<u32, 1>(&mut kernel, Range::in_groups(16, 8), &[])?;
    same(&results, (0..8).rev().chain((8..16).rev()));
    Ok(())
}

#[apply(on_each_device)]
fn missing_and_repeated_definitions_are_named(cl: &Session) -> Verdict {
    let [main, part, base, again] = objects(cl, [MAIN, PART, BASE, "int part(void) { return 0; }"]);
    for inputs in [&[&main][..], &[&main, &part, &base, &again]] {
        let (status, program) = cl.context.try_link(inputs, "");
        fails(status, CL_LINK_PROGRAM_FAILURE);
        let program = program.expect("a program that holds the log");
        assert_eq!(program.status(&cl.device)?, CL_BUILD_ERROR);
        holds(&program.log(&cl.device)?, "part");
    }
    Ok(())
}

#[apply(on_each_device)]
fn wrong_inputs_and_options_are_refused(cl: &Session) -> Verdict {
    let whole = object(cl, ANSWER)?;
    fails(cl.context.link(&[], ""), CL_INVALID_VALUE);
    fails(cl.context.link(&[&whole], "-no-such-option"), CL_INVALID_LINKER_OPTIONS);
    fails(cl.context.link(&[&whole], "-enable-link-options"), CL_INVALID_LINKER_OPTIONS);
    fails(cl.context.link(&[&whole, &cl.context.program(BASE)?], ""), CL_INVALID_OPERATION);
    fails(cl.context.link(&[&whole, &cl.build(INCREMENT, "")?], ""), CL_INVALID_OPERATION);

    fails(from_binary(cl, &whole.binaries()?[0])?.compile("", &[]), CL_INVALID_OPERATION);
    fails(cl.context.link(&[&whole], "")?.build(""), CL_INVALID_OPERATION);
    fails(object(cl, "not C"), CL_COMPILE_PROGRAM_FAILURE);
    Ok(())
}

#[apply(on_each_device)]
fn compiling_and_linking_call_back_once(cl: &Session) -> Verdict {
    let calls = Tally::default();
    let (whole, incomplete) = (cl.context.program(ANSWER)?, object(cl, MAIN)?);
    whole.compile(Build::PLAIN.then(calls.callback()), &[])?;
    calls.reaches(1);

    let program = cl.context.link(&[&whole], Build::PLAIN.then(calls.callback()))?;
    calls.reaches(2);
    assert_eq!(answer_of(cl, &program)?, 42);

    let (_, failed) = cl.context.try_link(&[&incomplete], Build::PLAIN.then(calls.callback()));
    calls.reaches(3);
    assert_eq!(failed.expect("a program").status(&cl.device)?, CL_BUILD_ERROR);
    Ok(())
}
