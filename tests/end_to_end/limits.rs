//! Input that is far too large or too deep gets an error, and what users bring does not.

use std::fs;

use support::*;

fn nested(depth: usize) -> String {
    format!("#define VALUE {}42{}\n{ANSWER}", "(".repeat(depth), ")".repeat(depth))
}

#[apply(once)]
fn source_that_nests_too_deeply_is_refused(cl: &Session) -> Verdict {
    assert_eq!(answer_of(cl, &cl.build(nested(990), "")?)?, 42);
    fs::write("itself.h", "#include \"itself.h\"")?;
    for (source, reason) in [
        (nested(1_000_000), "nesting level exceeded"),
        ("#include \"itself.h\"".into(), "nested too deeply"),
    ] {
        let program = cl.context.program(source)?;
        fails(program.build("-I ."), CL_BUILD_PROGRAM_FAILURE);
        holds(&program.log(&cl.device)?, reason);
    }
    Ok(())
}

#[apply(once)]
fn options_may_be_long_but_not_endless(cl: &Session) -> Verdict {
    let table = format!("-D TABLE={}", "1,".repeat(1 << 20));
    assert_eq!(answer_of(cl, &cl.build(ANSWER, &table)?)?, 42);
    fails(cl.context.program(ANSWER)?.build(&*table.repeat(9)), CL_INVALID_BUILD_OPTIONS);
    Ok(())
}

#[apply(once)]
fn a_board_file_that_is_endless_or_too_deep_is_refused() -> Verdict {
    fs::write("deep.toml", format!("version = {}", "[".repeat(500_000)))?;
    for (file, reason) in [("/dev/zero", "larger than 1 MiB"), ("deep.toml", "recursion")] {
        let mut info = installed("sidecore");
        let output = info.arg("info").env("SIDECORE_BOARD", file).output()?;
        assert_eq!(output.status.code(), Some(1));
        let complaint = String::from_utf8(output.stderr)?;
        assert!(complaint.contains(reason) || complaint.contains("recurse"), "{complaint:.300}");
    }
    Ok(())
}

#[apply(application)]
fn prints_too_widely(cl: &Session) -> Verdict {
    Ok(cl.run(&mut cl.kernel("kernel void k(void) { printf(\"%2000000000d\", 1); }")?, 1, &[])?)
}

#[apply(once)]
fn a_field_of_gigabytes_is_shown_as_it_was_written() -> Verdict {
    assert_eq!(start(prints_too_widely).run(), "%2000000000d");
    Ok(())
}
