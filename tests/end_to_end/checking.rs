//! SIDECORE_CHECK.

use std::fs;
use std::process::Command;

use support::*;

const MISTAKES: &str = include_str!("../programs/mistakes.cl");
const CORRECT: &str = include_str!("../programs/no_mistakes.cl");
const ITEMS: usize = 64;
const GROUP: usize = 16;
const UNTOUCHED: u32 = 0x5eed;
const OVERRUN: &str = "kernel void overrun(global uint *data) {
    data[get_global_id(0) + 1] = 7;
}";
const OVERRUN_REPORT: &str = "kernel `overrun`, work-item (63, 0, 0): \
    writes 4 bytes at offset 256 of global argument 0 `data`, which has 256 bytes";

/// The application's reports, without what the log puts in front.
fn reports(mut application: Command, setting: &str) -> Vec<String> {
    let log = application.env("SIDECORE_CHECK", setting).log();
    log.lines().map(|it| it.split_once("] ").map_or(it, |it| it.1).to_owned()).collect()
}

/// Runs each kernel twice, on the middle of a buffer whose ends must stay as they are.
fn run_all(cl: &Session, source: &str, options: &str) -> Verdict {
    let whole = cl.context.buffer_from(&[UNTOUCHED; 3 * ITEMS])?;
    let out = whole.part(0, 4 * ITEMS, 4 * ITEMS)?;
    let input = cl.context.buffer_from(&ascending(ITEMS as u32))?;
    let table = cl.context.buffer_from(&ascending(4))?;
    for mut kernel in cl.build(source, options)?.kernels()? {
        for _ in 0..2 {
            let arguments: [&dyn Argument; 4] = [&out, &input, &table, &Local(4 * GROUP)];
            cl.run(&mut kernel, Range::in_groups(ITEMS, GROUP), &arguments)?;
        }
    }
    let after = cl.read::<u32>(&whole)?;
    same(&[&after[..ITEMS], &after[2 * ITEMS..]].concat(), [UNTOUCHED; 2 * ITEMS]);
    Ok(())
}

#[apply(application)]
fn makes_mistakes(cl: &Session) -> Verdict {
    run_all(cl, MISTAKES, "")
}

#[apply(on_each_device)]
fn each_mistake_is_reported_once_and_harms_nothing() -> Verdict {
    let (mut kernel, mut expected) = ("", Vec::new());
    for (number, line) in (1..).zip(MISTAKES.lines()) {
        let name = line.strip_prefix("KERNEL(").and_then(|it| it.split_once(')'));
        kernel = name.map_or(kernel, |it| it.0);
        let report = line.split_once("//! ").map(|it| it.1);
        expected.extend(report.map(|it| format!("<source>:{number}: kernel `{kernel}`, {it}")));
    }
    same(&reports(start(makes_mistakes), "1"), expected);
    Ok(())
}

#[apply(application)]
fn makes_none(cl: &Session) -> Verdict {
    ["", "-cl-opt-disable"].iter().try_for_each(|options| run_all(cl, CORRECT, options))
}

#[apply(on_each_device)]
fn correct_kernels_cause_no_report() -> Verdict {
    assert_eq!(reports(start(makes_none), "1"), [""; 0]);
    Ok(())
}

#[apply(application)]
fn strays_by_the_million(cl: &Session) -> Verdict {
    let source = "kernel void stray(global uint *x, global uint *none) {
        uint seen = x[get_global_id(0)];
        if (get_global_id(0) == 5000) *x = seen + *none + 9;
    }";
    let x = cl.context.buffer_from(&[1_u32; 1000])?;
    cl.run(&mut cl.kernel(source)?, [1 << 20, 3], &[&x, &NoBuffer])?;
    assert_eq!(cl.read::<u32>(&x)?[0], 9, "a load that is out of bounds gives 0");
    Ok(())
}

#[apply(once)]
fn millions_of_mistakes_are_counted() -> Verdict {
    let expected = [
        "<source>:2: kernel `stray`, work-item (1000, 0, 0): reads 4 bytes at offset 4000 of \
            global argument 0 `x`, which has 4000 bytes (3142728 times in this launch)",
        "<source>:3: kernel `stray`, work-item (5000, 0, 0): reads 4 bytes at offset 0 of \
            global argument 1 `none`, which has 0 bytes (3 times in this launch)",
    ];
    assert_eq!(reports(start(strays_by_the_million), "1"), expected);
    Ok(())
}

/// The store beyond a sub-buffer is made unless it is checked.
fn overrun(cl: &Session, program: &Program) -> Verdict {
    let whole = cl.zeros::<u32>(2 * ITEMS)?;
    cl.run(&mut program.kernel("overrun")?, ITEMS, &[&whole.part(0, 0, 4 * ITEMS)?])?;
    let is_checked = std::env::var("SIDECORE_CHECK")? == "1";
    assert_eq!(cl.read::<u32>(&whole)?[ITEMS - 1..][..2], [7, if is_checked { 0 } else { 7 }]);
    Ok(())
}

#[apply(application)]
fn builds_and_saves(cl: &Session) -> Verdict {
    let program = cl.build(OVERRUN, "")?;
    fs::write("binary", &program.binaries()?[0])?;
    overrun(cl, &program)
}

#[apply(application)]
fn loads(cl: &Session) -> Verdict {
    let program = from_binary(cl, &fs::read("binary")?)?;
    program.build("")?;
    overrun(cl, &program)
}

#[apply(application)]
fn compiles_and_links(cl: &Session) -> Verdict {
    let object = cl.context.program(OVERRUN)?;
    object.compile("", &[])?;
    overrun(cl, &cl.context.link(&[&object], "")?)
}

#[apply(once)]
fn the_variable_alone_decides_whatever_is_cached_or_saved() -> Verdict {
    let located = [format!("<source>:2: {OVERRUN_REPORT}")];
    let unlocated = [format!("{OVERRUN_REPORT}; for the line, build the binary with -g")];
    for _cold_and_cached in 0..2 {
        assert_eq!(reports(start(builds_and_saves), "0"), [""; 0]);
        assert_eq!(reports(start(loads), "1"), unlocated);
        assert_eq!(reports(start(builds_and_saves), "1"), located);
        assert_eq!(reports(start(loads), "1"), located);
        assert_eq!(reports(start(loads), ""), [""; 0]);
    }
    assert_eq!(reports(start(compiles_and_links), "1"), located);
    Ok(())
}
