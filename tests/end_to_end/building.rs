//! A program's life: building, rebuilding and its queries.

use std::fs;

use support::*;

const BROKEN: &str = "kernel void answer(global int *out) { *out = 42 }";

#[apply(on_each_device)]
fn an_unbuilt_program_has_no_executable(cl: &Session) -> Verdict {
    let program = cl.context.program(ANSWER)?;
    assert_eq!(program.status(&cl.device)?, CL_BUILD_NONE);
    assert_eq!(program.binary_type(&cl.device)?, CL_PROGRAM_BINARY_TYPE_NONE);
    assert_eq!(program.log(&cl.device)?, "");
    assert_eq!(program.build_info(&cl.device, CL_PROGRAM_BUILD_OPTIONS).text()?, "");
    assert_eq!(program.info(CL_PROGRAM_BINARY_SIZES).list::<usize>()?, [0]);
    fails(program.info(CL_PROGRAM_NUM_KERNELS).size(), CL_INVALID_PROGRAM_EXECUTABLE);
    fails(program.info(CL_PROGRAM_KERNEL_NAMES).size(), CL_INVALID_PROGRAM_EXECUTABLE);
    fails(program.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
    fails(program.kernels(), CL_INVALID_PROGRAM_EXECUTABLE);
    Ok(())
}

#[apply(on_each_device)]
fn a_built_program_describes_itself(cl: &Session) -> Verdict {
    let program = cl.build(format!("{ANSWER}\nvoid helper(void) {{}}\n{INCREMENT}"), "")?;
    assert_eq!(program.status(&cl.device)?, CL_BUILD_SUCCESS);
    assert_eq!(program.binary_type(&cl.device)?, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_eq!(program.info(CL_PROGRAM_CONTEXT).value::<usize>()?, cl.context.id());
    assert_eq!(program.info(CL_PROGRAM_NUM_DEVICES).value::<u32>()?, 1);
    assert_eq!(program.info(CL_PROGRAM_DEVICES).list::<usize>()?, [cl.device.id()]);
    assert_eq!(program.info(CL_PROGRAM_NUM_KERNELS).value::<usize>()?, 2);
    let names = program.info(CL_PROGRAM_KERNEL_NAMES).text()?;
    assert!(["answer;increment", "increment;answer"].contains(&&*names), "{names}");
    assert!(!program.info(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT).flag()?);
    assert!(!program.info(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT).flag()?);
    let variables = program.build_info(&cl.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    assert_eq!(variables.value::<usize>()?, 0);
    Ok(())
}

#[apply(on_each_device)]
fn references_are_counted(cl: &Session) -> Verdict {
    let program = cl.context.program(ANSWER)?;
    let references = || program.info(CL_PROGRAM_REFERENCE_COUNT).value::<u32>();
    let second = program.retain();
    assert_eq!(references()?, 2);
    drop(second);
    assert_eq!(references()?, 1);
    Ok(())
}

#[apply(on_each_device)]
fn a_failed_build_fails_the_same_way_again(cl: &Session) -> Verdict {
    let program = cl.context.program(BROKEN)?;
    for _ in 0..2 {
        fails(program.build(""), CL_BUILD_PROGRAM_FAILURE);
        assert_eq!(program.status(&cl.device)?, CL_BUILD_ERROR);
        assert_eq!(program.log(&cl.device)?.matches("expected ';'").count(), 1);
        fails(program.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_program_is_rebuilt_after_success_or_failure(cl: &Session) -> Verdict {
    let program = cl.build(ANSWER, "-D VALUE=1")?;
    assert_eq!(answer_of(cl, &program)?, 1);
    program.build("-D VALUE=2")?;
    assert_eq!(answer_of(cl, &program)?, 2);

    fails(program.build("-D VALUE=missing"), CL_BUILD_PROGRAM_FAILURE);
    fails(program.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
    program.build("-D VALUE=3")?;
    assert_eq!(answer_of(cl, &program)?, 3);
    assert!(!program.log(&cl.device)?.contains("missing"));
    Ok(())
}

#[apply(on_each_device)]
fn attached_kernels_prevent_a_rebuild(cl: &Session) -> Verdict {
    let program = cl.build(ANSWER, "")?;
    let kernel = program.kernel("answer")?;
    let mut copy = kernel.duplicate()?;
    drop(kernel);
    fails(program.build("-D VALUE=1"), CL_INVALID_OPERATION);
    fails(program.compile("", &[]), CL_INVALID_OPERATION);
    assert_eq!(cl.result::<i32>(&mut copy, &[])?, 42);
    drop(copy);
    program.build("-D VALUE=1")?;
    assert_eq!(answer_of(cl, &program)?, 1);
    Ok(())
}

#[apply(on_each_device)]
fn a_build_calls_back_once_when_it_is_over(cl: &Session) -> Verdict {
    let calls = Tally::default();
    for (index, (source, status)) in
        [(ANSWER, CL_BUILD_SUCCESS), (BROKEN, CL_BUILD_ERROR), (ANSWER, CL_BUILD_SUCCESS)]
            .into_iter()
            .enumerate()
    {
        let program = cl.context.program(source)?;
        let (same_program, device, count) =
            (program.retain(), cl.device.retain(), calls.callback());
        let started = program.build(Build::PLAIN.then(move || {
            assert_eq!(same_program.status(&device), Ok(status));
            count();
        }));
        assert!(started.is_ok() || status == CL_BUILD_ERROR);
        calls.reaches(index + 1);
    }
    Ok(())
}

#[apply(application)]
fn watches_a_held_up_build(cl: &Session) -> Verdict {
    let (program, abandoned) = (cl.context.program(ANSWER)?, cl.context.program(INCREMENT)?);
    let calls = Tally::default();
    program.build(Build::PLAIN.then(calls.callback()))?;
    abandoned.build(Build::PLAIN.then(calls.callback()))?;
    drop(abandoned);

    assert_eq!(program.status(&cl.device)?, CL_BUILD_IN_PROGRESS);
    fails(program.build(""), CL_INVALID_OPERATION);
    fails(program.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_eq!(calls.count(), 0);

    fs::write("go", "")?;
    calls.reaches(2);
    assert_eq!(answer_of(cl, &program)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn a_build_with_a_callback_goes_on_in_the_background() -> Verdict {
    let hold_up = "while [ ! -e go ] && [ -e stdout ]; do sleep 0.05; done";
    Installation::with_compiler_prologue(hold_up)?.start(watches_a_held_up_build).run();
    Ok(())
}

#[apply(application)]
fn builds_again_after_the_compiler_dies(cl: &Session) -> Verdict {
    fs::write("die", "")?;
    let program = cl.context.program(ANSWER)?;
    fails(program.build(""), CL_BUILD_PROGRAM_FAILURE);
    assert_ne!(program.log(&cl.device)?, "");
    fs::remove_file("die")?;
    program.build("")?;
    assert_eq!(answer_of(cl, &program)?, 42);
    Ok(())
}

#[apply(once)]
fn a_dying_compiler_fails_only_its_build() -> Verdict {
    let installation = Installation::with_compiler_prologue("[ -e die ] && kill -KILL $$")?;
    installation.start(builds_again_after_the_compiler_dies).run();
    Ok(())
}

#[apply(on_each_device)]
fn an_unloaded_compiler_comes_back(cl: &Session) -> Verdict {
    let program = cl.build(ANSWER, "")?;
    Platform::first()?.unload_compiler()?;
    assert_eq!(answer_of(cl, &program)?, 42);
    still_works(cl)
}

#[apply(on_each_device)]
fn built_in_kernels_are_those_that_the_device_lists(cl: &Session) -> Verdict {
    let create = |names| cl.context.program_from_built_in_kernels(&cl.device, names);
    fails(create(c"no_such_kernel"), CL_INVALID_VALUE);

    let names = cl.device.info(CL_DEVICE_BUILT_IN_KERNELS).text()?;
    for name in names.split_terminator(';') {
        let terminated = std::ffi::CString::new(name)?;
        let program = cl.context.program_from_built_in_kernels(&cl.device, &terminated)?;
        assert_eq!(program.kernel(name)?.info(CL_KERNEL_FUNCTION_NAME).text()?, name);
    }
    Ok(())
}
