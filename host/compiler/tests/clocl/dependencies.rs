use std::thread;
use std::time::Duration;

use sidecore_build::Dependency;

use crate::support::*;

/// A file that changed within the last tick of the clock might have changed during the build.
fn let_files_age() {
    thread::sleep(Duration::from_millis(25));
}

/// Whether writing a file makes a cached build stale.
fn is_noticed(changed: &str) -> bool {
    let workspace = Workspace::new();
    workspace.write("second/outer.h", "#include \"sub/inner.h\"");
    workspace.write("third/sub/inner.h", "#define V 1");
    let_files_age();
    let [first, second, third] = ["first", "second", "third"].map(|it| workspace.path(it));
    let options = format!("-I {first:?} -I {second:?} -I {third:?}");
    let reply = workspace.build(format!("#include <outer.h>\n{EMPTY_KERNEL}"), &options);
    let dependencies = reply.dependencies.unwrap();
    assert!(dependencies.iter().all(Dependency::is_unchanged));
    workspace.write(changed, "#define V 2");
    !dependencies.iter().all(Dependency::is_unchanged)
}

#[test]
fn a_file_that_was_read_is_a_dependency() {
    assert!(is_noticed("second/outer.h"));
    assert!(is_noticed("third/sub/inner.h"));
    assert!(!is_noticed("third/unrelated.h"));
}

#[test]
fn so_is_one_that_would_be_found_first() {
    assert!(is_noticed("first/outer.h"));
    assert!(is_noticed("second/sub/inner.h"));
}

#[test]
fn the_working_directory_counts_by_relative_paths() {
    let workspace = Workspace::new();
    workspace.write("inc/v.h", "");
    let_files_age();
    let reply = workspace.build("#include \"v.h\"", "-I inc");
    assert!(
        reply
            .dependencies
            .unwrap()
            .contains(&Dependency::observe("v.h".as_ref()))
    );
}

#[test]
fn a_plain_build_depends_on_clang_alone() {
    let clang = Dependency::identify(env!("CLANG").as_ref());
    assert_eq!(build(EMPTY_KERNEL, "").dependencies, Some(vec![clang]));
}

#[test]
fn some_builds_cannot_be_cached() {
    let workspace = Workspace::new();
    workspace.write("date.h", "constant char built[] = __DATE__;");
    let_files_age();
    let cases = [
        ("constant char built[] = __TIME__;", ""),
        ("constant char built[] = __TI\\\nME__;", ""),
        ("constant char built[] = NOW;", "-DNOW=__TIMESTAMP__"),
        ("#include \"date.h\"", ""),
        ("#if __has_include(\"maybe.h\")\n#endif", ""),
        ("#include \"missing.h\"", ""),
    ];
    for (source, options) in cases {
        assert_eq!(
            workspace.build(source, options).dependencies,
            None,
            "{source}"
        );
    }
}
