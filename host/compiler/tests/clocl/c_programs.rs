//! `clocl --bare` on C, checked by running the programs in `tests/c`.

use crate::simulator::Simulation;
use crate::support::Workspace;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c");

#[track_caller]
fn result_of(workspace: &Workspace, objects: &str) -> u32 {
    workspace.clocl(&format!("--executable {objects} -o program"));
    Simulation::new(&workspace.read("program")).call("main")
}

/// Compiles each file by itself.
#[track_caller]
fn passes(names: &[&str]) {
    for level in ["-O0", "-O2"] {
        let workspace = Workspace::new();
        for name in names {
            workspace.clocl(&format!(
                "--bare -w {level} '{PROGRAMS}/{name}.c' -o {name}.o"
            ));
        }
        let objects = String::from_iter(names.iter().map(|it| format!("{it}.o ")));
        assert_eq!(
            result_of(&workspace, &objects),
            0,
            "the line that fails at {level}"
        );
    }
}

#[test]
fn arguments_and_results_of_every_kind_cross_between_objects() {
    passes(&["caller", "callee"]);
}

#[test]
fn memory_is_copied_filled_and_compared() {
    passes(&["memory"]);
}

#[test]
fn loops_are_right_at_every_count_and_alignment() {
    passes(&["loops"]);
}

#[test]
fn the_language_is_all_there() {
    passes(&["language"]);
}

#[test]
fn options_reach_the_front_end() {
    let workspace = Workspace::new();
    workspace.write("my headers/base.h", "#define BASE 40");
    let source = "\u{feff}#include <base.h>\r\n\
        int main(int count, char **words) { return BASE + MORE + __STDC_VERSION__ % 100; }\r\n";
    workspace.write("my file.c", source);
    workspace.clocl("--bare 'my file.c' -I 'my headers' -DMORE=1 -std=c99 -fwrapv -o main.o");
    assert_eq!(result_of(&workspace, "main.o"), 42);
}

#[test]
fn mistakes_are_named_with_their_lines() {
    let workspace = Workspace::new();
    workspace.write("typo.c", "\nint f(void) { return x; }");
    workspace.write("assembly.c", "void f(void)\n{\n    __asm__(\"idle\");\n}");
    for (file, message) in [("typo.c", "typo.c:2"), ("assembly.c", "assembly.c:3")] {
        let output = workspace.try_clocl(&format!("--bare {file} -o x.o"));
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && log.contains(message), "{log}");
    }
}
