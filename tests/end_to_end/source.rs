//! The forms that source text takes, and what is said about bad source.

use std::fs;

use support::*;

fn answer_from_strings(cl: &Session, strings: &[&[u8]], lengths: Option<&[usize]>) -> Verdict<i32> {
    let program = cl.context.program_from_strings(strings, lengths)?;
    program.build(Build::PLAIN)?;
    Ok(answer_of(cl, &program)?)
}

/// The log of a build that must fail.
fn log_of_failure(cl: &Session, source: impl AsRef<[u8]>) -> Verdict<String> {
    let program = cl.context.program(source)?;
    fails(program.build(""), CL_BUILD_PROGRAM_FAILURE);
    Ok(program.log(&cl.device)?)
}

#[apply(on_each_device)]
fn exactly_the_given_characters_are_used(cl: &Session) -> Verdict {
    let whole = b"kernel void answer(global int *out) { *out = 42; } /* x */ and what follows";
    let length = whole.len() - " and what follows".len();
    assert_eq!(answer_from_strings(cl, &[whole], Some(&[length]))?, 42);

    let (head, tail) = (b"kernel void answer(glo\0", b"bal int *out) { *out = 42; } // x\0");
    for lengths in [None, Some([0, 0]), Some([head.len() - 1, 0]), Some([0, tail.len() - 1])] {
        let lengths = lengths.as_ref().map(|lengths| &lengths[..]);
        assert_eq!(answer_from_strings(cl, &[head, tail], lengths)?, 42, "{lengths:?}");
    }

    let letters: Vec<&[u8]> = ANSWER.as_bytes().chunks(1).collect();
    assert_eq!(answer_from_strings(cl, &letters, Some(&vec![1; letters.len()]))?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn a_length_may_count_the_nul(cl: &Session) -> Verdict {
    let (head, tail) = (b"kernel void answer(global int *out)\0", b"{ *out = 42; }\0");
    let program =
        cl.context.program_from_strings(&[head, tail], Some(&[head.len(), tail.len()]))?;
    program.build("-Werror")?;
    assert_eq!(answer_of(cl, &program)?, 42);
    holds(&program.info(CL_PROGRAM_SOURCE).text()?, "*out = 42");
    Ok(())
}

#[apply(on_each_device)]
fn the_source_comes_back_joined(cl: &Session) -> Verdict {
    let program = cl.context.program_from_strings(&[b"int a\0", b"\0", b"(void);\n\0"], None)?;
    assert_eq!(program.info(CL_PROGRAM_SOURCE).text()?, "int a(void);\n");
    fails(cl.context.program_from_strings(&[], None), CL_INVALID_VALUE);
    Ok(())
}

#[apply(on_each_device)]
fn source_and_headers_are_bytes_from_any_editor(cl: &Session) -> Verdict {
    let openings: [&[u8]; 4] = [
        b"\xef\xbb\xbf#define VALUE 7\n",
        b"#define VALUE 3 + \\\r\n    4\r\n",
        b"// caf\xe9\n#define VALUE 7 /* \xff */\n",
        "// café, 信号\n#define VALUE 7\n".as_bytes(),
    ];
    for opening in openings {
        let source = [opening, ANSWER.as_bytes()].concat();
        assert_eq!(answer_of(cl, &cl.build(source, "")?)?, 7);

        fs::write("opening.h", opening)?;
        let source = format!("#include \"opening.h\"\n{ANSWER}");
        assert_eq!(answer_of(cl, &cl.build(source, "-I .")?)?, 7);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_source_needs_no_kernel(cl: &Session) -> Verdict {
    for source in [" ", "int twice(int x) { return 2 * x; }"] {
        let program = cl.build(source, "")?;
        assert_eq!(program.info(CL_PROGRAM_NUM_KERNELS).value::<usize>()?, 0);
        assert_eq!(program.info(CL_PROGRAM_KERNEL_NAMES).text()?, "");
    }
    Ok(())
}

#[apply(on_each_device)]
fn inline_functions_need_no_other_definition(cl: &Session) -> Verdict {
    for specifier in [
        "inline",
        "static inline",
        "extern inline",
        "__attribute__((always_inline)) inline",
        "__attribute__((noinline)) static inline",
    ] {
        let source = format!(
            "{specifier} int twice(int x) {{ return 2 * x; }}
            #define VALUE twice(21)
            {ANSWER}"
        );
        for options in ["", "-cl-opt-disable"] {
            assert_eq!(answer_of(cl, &cl.build(&source, options)?)?, 42, "{specifier} {options}");
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn names_from_the_c_library_are_the_programs_own(cl: &Session) -> Verdict {
    let source = "
        typedef struct { int words[200]; } Block;
        __attribute__((noinline)) int memcpy(int x) { return x + 1; }
        __attribute__((noinline)) int sinf(int x) { return x * 2; }
        kernel void read(global int *out, global Block *blocks) {
            blocks[1] = blocks[0];
            *out = memcpy(blocks[0].words[199]) + sinf(blocks[0].words[100]);
        }";
    let blocks = cl.context.buffer_from(&ascending(400))?;
    assert_eq!(cl.result::<i32>(&mut cl.kernel(source)?, &[&blocks])?, 400);
    same(&cl.read::<u32>(&blocks)?, (0..200).chain(0..200));
    Ok(())
}

#[apply(on_each_device)]
fn mixing_pointer_types_is_only_a_warning(cl: &Session) -> Verdict {
    let source = "kernel void answer(global int *out) { global uchar *low = out; *low = 42; }";
    let program = cl.build(source, "")?;
    holds(&program.log(&cl.device)?, "warning: incompatible pointer types");
    assert_eq!(answer_of(cl, &program)?, 42);
    fails(program.build("-Werror"), CL_BUILD_PROGRAM_FAILURE);
    Ok(())
}

#[apply(on_each_device)]
fn errors_carry_the_users_line_and_column(cl: &Session) -> Verdict {
    let source = "kernel void k(global int *out)\n{\n    *out = missing;\n}\n";
    for source in [source.to_owned(), source.replace('\n', "\r\n"), format!("\u{feff}{source}")] {
        let log = log_of_failure(cl, source)?;
        holds(&log, ":3:12: error: use of undeclared identifier 'missing'");
        holds(&log, "*out = missing;");
    }
    Ok(())
}

#[apply(on_each_device)]
fn errors_in_a_header_name_it(cl: &Session) -> Verdict {
    fs::write("broken.h", "\n#error broken on purpose\n")?;
    let program = cl.context.program("#include \"broken.h\"\n")?;
    fails(program.build("-I ."), CL_BUILD_PROGRAM_FAILURE);
    holds(&program.log(&cl.device)?, "broken.h:2:2: error: broken on purpose");
    holds(&log_of_failure(cl, "#include \"absent.h\"\n")?, "'absent.h' file not found");
    Ok(())
}

#[apply(on_each_device)]
fn a_function_that_is_never_defined_fails_the_build(cl: &Session) -> Verdict {
    // The host has a `getpid`, which kernels must not reach.
    for name in ["never_defined", "getpid"] {
        let source = format!("int {name}(void);\n#define VALUE {name}()\n{ANSWER}");
        holds(&log_of_failure(cl, source)?, name);
    }
    let source = format!("extern constant int elsewhere;\n#define VALUE elsewhere\n{ANSWER}");
    holds(&log_of_failure(cl, source)?, "elsewhere");
    Ok(())
}

#[apply(on_each_device)]
fn line_numbers_in_macros_are_the_users(cl: &Session) -> Verdict {
    let program =
        cl.build("\n\nkernel void answer(global int *out) { *out = __LINE__; }", "-D A -D B")?;
    assert_eq!(answer_of(cl, &program)?, 3);
    Ok(())
}
