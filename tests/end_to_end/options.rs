//! Build options.

use std::fs;

use support::*;

fn answer_with(cl: &Session, opening: &str, options: &str) -> Result<i32> {
    answer_of(cl, &cl.build(format!("{opening}\n{ANSWER}"), options)?)
}

#[apply(on_each_device)]
fn options_may_be_null_empty_or_blank(cl: &Session) -> Verdict {
    for how in [Build::PLAIN, "".into(), " \t\n ".into()] {
        let program = cl.context.program(ANSWER)?;
        program.build(how)?;
        assert_eq!(answer_of(cl, &program)?, 42);
    }
    Ok(())
}

#[apply(on_each_device)]
fn macros_are_defined_in_every_spelling(cl: &Session) -> Verdict {
    for (options, value) in [
        ("-D VALUE", 1),
        ("-DVALUE=5", 5),
        ("  -D   VALUE=6  ", 6),
        ("-D VALUE=-7", -7),
        ("-D VALUE=A+B\t-DA=3\n-DB=5", 8),
        ("-D \"VALUE=4 + 5\"", 9),
        ("-DVALUE=\"4 + 6\"", 10),
        ("-D TWICE(x)=2*x -D VALUE=TWICE(6)", 12),
    ] {
        assert_eq!(answer_with(cl, "", options)?, value, "{options}");
    }
    let table = "constant int table[] = T;\n#define VALUE table[1]";
    assert_eq!(answer_with(cl, table, "-D T={1,2}")?, 2);
    Ok(())
}

#[apply(on_each_device)]
fn include_folders_may_be_quoted_and_are_searched_in_order(cl: &Session) -> Verdict {
    for (folder, value) in [("my dir", 1), ("plain", 2)] {
        fs::create_dir(folder)?;
        fs::write(format!("{folder}/value.h"), format!("#define VALUE {value}\n"))?;
    }
    let absolute = format!("-I \"{}\"", fs::canonicalize("plain")?.display());
    for (options, value) in [
        ("-I \"my dir\"", 1),
        ("-I\"my dir\" -Iplain", 1),
        ("-I absent  -I plain -I \"my dir\"", 2),
        (&absolute, 2),
    ] {
        assert_eq!(answer_with(cl, "#include <value.h>", options)?, value, "{options}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn every_option_of_the_specification_is_accepted(cl: &Session) -> Verdict {
    for option in [
        "-cl-single-precision-constant",
        "-cl-denorms-are-zero",
        "-cl-opt-disable",
        "-cl-strict-aliasing",
        "-cl-uniform-work-group-size",
        "-cl-no-subgroup-ifp",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-unsafe-math-optimizations",
        "-cl-finite-math-only",
        "-cl-fast-relaxed-math",
        "-cl-kernel-arg-info",
        "-w",
        "-Werror",
        "-g",
    ] {
        let program = cl.build(ANSWER, option)?;
        assert_eq!(program.build_info(&cl.device, CL_PROGRAM_BUILD_OPTIONS).text()?, option);
        assert_eq!(answer_of(cl, &program)?, 42, "{option}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn the_language_version_is_chosen_by_option(cl: &Session) -> Verdict {
    for (options, version) in [("", 120), ("-cl-std=CL1.2", 120), ("-cl-std=CL3.0", 300)] {
        assert_eq!(answer_with(cl, "#define VALUE __OPENCL_C_VERSION__", options)?, version);
    }
    assert_eq!(answer_with(cl, "#define VALUE CL_VERSION_1_1", "-cl-std=CL1.1")?, 110);
    assert_eq!(answer_with(cl, "#define VALUE __OPENCL_VERSION__", "")?, 300);
    Ok(())
}

#[apply(on_each_device)]
fn math_options_reach_the_source(cl: &Session) -> Verdict {
    let literal = "#define VALUE sizeof(1.0)";
    assert_eq!(answer_with(cl, literal, "")?, 8);
    assert_eq!(answer_with(cl, literal, "-cl-single-precision-constant")?, 4);

    let relaxed = "#ifdef __FAST_RELAXED_MATH__\n#define VALUE 1\n#endif";
    assert_eq!(answer_with(cl, relaxed, "")?, 42);
    assert_eq!(answer_with(cl, relaxed, "-cl-fast-relaxed-math")?, 1);
    Ok(())
}

#[apply(on_each_device)]
fn correctly_rounded_division_is_exact_or_refused(cl: &Session) -> Verdict {
    let option = "-cl-fp32-correctly-rounded-divide-sqrt";
    let source = "kernel void divide(global float *out) {
        out[get_global_id(0)] = sqrt((float)get_global_id(0)) / 7.0f;
    }";
    let abilities: u64 = cl.device.info(CL_DEVICE_SINGLE_FP_CONFIG).value()?;
    if abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT == 0 {
        assert!(cl.context.program(source)?.build(option).is_err());
    } else {
        let quotients = cl.results(&mut cl.kernel_with(source, option)?, 1000, &[])?;
        same(&quotients, (0..1000_u16).map(|x| f32::from(x).sqrt() / 7.0));
    }
    Ok(())
}

#[apply(on_each_device)]
fn warnings_are_logged_silenced_or_fatal(cl: &Session) -> Verdict {
    let program = cl.context.program(format!("#warning take care\n{ANSWER}"))?;
    program.build("")?;
    holds(&program.log(&cl.device)?, "take care");
    program.build("-w")?;
    assert!(!program.log(&cl.device)?.contains("take care"));
    fails(program.build("-Werror"), CL_BUILD_PROGRAM_FAILURE);
    holds(&program.log(&cl.device)?, "take care");
    Ok(())
}

#[apply(on_each_device)]
fn a_rejected_option_is_named_in_the_log(cl: &Session) -> Verdict {
    let program = cl.context.program(ANSWER)?;
    for option in ["-cl-no-such-thing", "-cl-std=CL9.9", "-create-library", "stray", "-I"] {
        fails(program.build(option), CL_INVALID_BUILD_OPTIONS);
        holds(&program.log(&cl.device)?, option.trim_start_matches("-cl-std="));
    }
    fails(program.build("-I \"unclosed"), CL_INVALID_BUILD_OPTIONS);
    fails(program.compile("-cl-no-such-thing", &[]), CL_INVALID_COMPILER_OPTIONS);
    program.build("")?;
    assert_eq!(answer_of(cl, &program)?, 42);
    Ok(())
}

#[apply(application)]
fn prints_a_sum_of_macros(cl: &Session) -> Verdict {
    print!("{}", answer_with(cl, "#define VALUE OWN + EXTRA", "-D OWN=100")?);
    Ok(())
}

#[apply(on_each_device)]
fn the_environment_appends_options() -> Verdict {
    for (extra, sum) in [("-D EXTRA=1", "101"), ("-D \"EXTRA=1 + 1\"", "102")] {
        assert_eq!(start(prints_a_sum_of_macros).env("SIDECORE_BUILD_OPTIONS", extra).run(), sum);
    }
    Ok(())
}
