//! The build cache saves work and is otherwise invisible.

use std::fs::{self, File, FileTimes};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use support::*;

fn including(header: &str) -> String {
    format!("#include \"{header}\"\n{ANSWER}")
}

fn cache_files() -> Vec<PathBuf> {
    let files = Command::new("find").args(["cache", "-type", "f", "-size", "+0"]).run();
    assert_ne!(files, "", "the cache is empty");
    files.lines().map(PathBuf::from).collect()
}

#[apply(application)]
fn builds_and_runs(cl: &Session) -> Verdict {
    let program = cl.build(format!("#warning kept with the binary\n{ANSWER}"), "")?;
    holds(&program.log(&cl.device)?, "kept with the binary");
    assert_eq!(answer_of(cl, &program)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn a_second_process_compiles_nothing() -> Verdict {
    let installation = Installation::counting()?;
    for _ in 0..2 {
        installation.start(builds_and_runs).run();
        assert_eq!(installation.compilations(), 1);
    }
    installation.start(builds_and_runs).env("SIDECORE_CACHE_DIR", "another cache").run();
    assert_eq!(installation.compilations(), 2);
    Ok(())
}

#[apply(once)]
fn the_cache_is_on_by_default() -> Verdict {
    let installation = Installation::counting()?;
    fs::create_dir("home")?;
    for _ in 0..2 {
        installation
            .start(builds_and_runs)
            .env_remove("SIDECORE_CACHE_DIR")
            .env_remove("XDG_CACHE_HOME")
            .env("HOME", fs::canonicalize("home")?)
            .run();
    }
    assert_eq!(installation.compilations(), 1);
    Ok(())
}

#[apply(once)]
fn another_compiler_does_not_share_entries() -> Verdict {
    for (count, edition) in (1..).zip(["# the first", "# the second, which differs"]) {
        let installation = Installation::with_compiler_prologue(edition)?;
        installation.start(builds_and_runs).run();
        assert_eq!(installation.compilations(), count);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_changed_macro_is_seen(cl: &Session) -> Verdict {
    for value in [1, 2, 1] {
        assert_eq!(answer_of(cl, &cl.build(ANSWER, &format!("-D VALUE={value}"))?)?, value);
    }
    Ok(())
}

#[apply(on_each_device)]
fn an_edited_header_is_seen_whatever_its_size_and_date(cl: &Session) -> Verdict {
    fs::write("outer.h", "#include \"my value.h\"\n")?;
    for value in [1, 2, 1] {
        fs::write("my value.h", format!("#define VALUE {value}\n"))?;
        File::open("my value.h")?.set_modified(std::time::UNIX_EPOCH)?;
        assert_eq!(answer_of(cl, &cl.build(including("outer.h"), "-I .")?)?, value);
    }
    fs::remove_file("my value.h")?;
    fails(cl.context.program(including("outer.h"))?.build("-I ."), CL_BUILD_PROGRAM_FAILURE);
    Ok(())
}

#[apply(on_each_device)]
fn a_new_header_that_hides_the_old_one_is_seen(cl: &Session) -> Verdict {
    fs::create_dir("first")?;
    fs::create_dir("second")?;
    for (folder, value) in [("second", 2), ("first", 1)] {
        fs::write(format!("{folder}/v.h"), format!("#define VALUE {value}\n"))?;
        assert_eq!(answer_of(cl, &cl.build(including("v.h"), "-I first -I second")?)?, value);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_header_that_was_only_asked_for_is_seen(cl: &Session) -> Verdict {
    let source = format!("#if __has_include(\"v.h\")\n#define VALUE 1\n#endif\n{ANSWER}");
    assert_eq!(answer_of(cl, &cl.build(&source, "-I .")?)?, 42);
    fs::write("v.h", "")?;
    assert_eq!(answer_of(cl, &cl.build(&source, "-I .")?)?, 1);
    Ok(())
}

#[apply(on_each_device)]
fn relative_paths_follow_the_working_folder(cl: &Session) -> Verdict {
    let top = std::env::current_dir()?;
    for value in [1, 2] {
        let folder = top.join(value.to_string());
        fs::create_dir(&folder)?;
        std::env::set_current_dir(folder)?;
        fs::write("v.h", format!("#define VALUE {value}\n"))?;
        assert_eq!(answer_of(cl, &cl.build(including("v.h"), "-I .")?)?, value);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_changed_embedded_header_is_seen(cl: &Session) -> Verdict {
    for value in [1, 2] {
        let header = cl.context.program(format!("#define VALUE {value}"))?;
        let object = cl.context.program(including("v.h"))?;
        object.compile("", &[(c"v.h", &header)])?;
        assert_eq!(answer_of(cl, &cl.context.link(&[&object], "")?)?, value);
    }
    Ok(())
}

#[apply(application)]
fn builds_many_tiny_kernels(cl: &Session) -> Verdict {
    const PER_PROGRAM: i32 = 20;
    for first in (0..10).map(|program| program * PER_PROGRAM) {
        let values = first..first + PER_PROGRAM;
        let define =
            |value| format!("kernel void k{value}(global int *out) {{ *out = {value}; }}\n");
        let program = cl.build(values.clone().map(define).collect::<String>(), "")?;
        for value in values {
            assert_eq!(cl.result::<i32>(&mut program.kernel(&format!("k{value}"))?, &[])?, value);
        }
    }
    Ok(())
}

#[apply(once)]
fn eight_processes_fill_an_empty_cache_together() -> Verdict {
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| start(builds_many_tiny_kernels).run());
        }
    });
    Ok(())
}

#[apply(on_each_device)]
fn a_damaged_entry_is_a_miss() -> Verdict {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |entry| entry.clear(),
        |entry| entry.truncate(entry.len() / 2),
        |entry| entry.truncate(entry.len() - 1),
        |entry| {
            let middle = entry.len() / 2;
            entry[middle] ^= 1;
        },
    ];
    let installation = Installation::counting()?;
    installation.start(builds_and_runs).run();
    for (compilations, damage) in (2..).zip(damages) {
        for file in cache_files() {
            let mut entry = fs::read(&file)?;
            damage(&mut entry);
            fs::write(file, entry)?;
        }
        installation.start(builds_and_runs).run();
        assert_eq!(installation.compilations(), compilations);
    }
    Ok(())
}

#[apply(once)]
fn a_cache_that_cannot_be_made_is_a_miss() -> Verdict {
    fs::write("a file", "")?;
    for folder in ["a file", "a file/cache"] {
        start(builds_and_runs).env("SIDECORE_CACHE_DIR", folder).run();
    }
    Ok(())
}

#[apply(once)]
fn a_read_only_cache_is_a_miss() -> Verdict {
    fs::create_dir("cache")?;
    Command::new("chmod").args(["a-w", "cache"]).run();
    let application = start(builds_and_runs);
    let mut bound_by_permissions = Command::new("setpriv");
    if nix::unistd::geteuid().is_root() {
        bound_by_permissions.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]);
    }
    bound_by_permissions.arg(application.get_program()).args(application.get_args()).run();
    assert_eq!(fs::read_dir("cache")?.count(), 0);
    Ok(())
}

#[apply(once)]
fn a_full_cache_is_a_miss() -> Verdict {
    fs::create_dir("cache")?;
    let on_a_full_disk = |command: &str| {
        let script =
            format!("mount -t tmpfs -o size=4k full cache && echo >cache/filler && {command}");
        let mut shell = Command::new("unshare");
        shell.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"]);
        shell
    };
    skip_unless(on_a_full_disk("true").status()?.success(), "a file system cannot be mounted")?;
    let application = start(builds_and_runs);
    let mut shell = on_a_full_disk("\"$@\" && find cache -type f");
    let left = shell.arg(application.get_program()).args(application.get_args()).run();
    assert_eq!(left, "cache/filler\n");
    Ok(())
}

#[apply(once)]
fn the_oldest_entries_make_room() -> Verdict {
    const ENTRY: u64 = 200 << 10;
    start(builds_and_runs).run();
    let ours = cache_files().remove(0);
    fs::remove_file(&ours)?;
    for age in 1..=20 {
        let used = SystemTime::now() - Duration::from_secs(3600 * age);
        let file = File::create(ours.with_file_name(age.to_string()))?;
        file.set_len(ENTRY)?;
        file.set_times(FileTimes::new().set_accessed(used).set_modified(used))?;
    }
    start(builds_and_runs).run();
    let is_kept = |age: &u64| ours.with_file_name(age.to_string()).exists();
    let room = (1 << 20) - fs::metadata(&ours)?.len();
    assert_eq!(Vec::from_iter((1..=20).filter(is_kept)), Vec::from_iter(1..=room / ENTRY));
    Ok(())
}

#[apply(application)]
fn builds_a_large_table(cl: &Session) -> Verdict {
    let table = "constant int table[100000] = {[99999] = 42};
        kernel void answer(global int *out) { *out = table[99999 - *out]; }";
    assert_eq!(answer_of(cl, &cl.build(table, "")?)?, 42);
    Ok(())
}

#[apply(once)]
fn large_entries_have_a_folder_of_their_own() -> Verdict {
    let installation = Installation::counting()?;
    (0..2).for_each(|_| drop(installation.start(builds_a_large_table).run()));
    assert_eq!(installation.compilations(), 1);
    assert!(cache_files()[0].starts_with("cache/builds/large"));
    Ok(())
}

#[apply(once)]
fn a_pipe_or_another_users_entry_is_a_miss() -> Verdict {
    let installation = Installation::counting()?;
    installation.start(builds_and_runs).run();
    let entry = cache_files().remove(0);
    fs::remove_file(&entry)?;
    Command::new("mkfifo").arg(&entry).run();
    installation.start(builds_and_runs).run();
    assert_eq!(installation.compilations(), 2);

    let given_away = std::os::unix::fs::chown(&entry, Some(65534), None);
    skip_unless(given_away.is_ok(), "only root can give a file away")?;
    installation.start(builds_and_runs).run();
    assert_eq!(installation.compilations(), 3);
    Ok(())
}
