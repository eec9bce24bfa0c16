//! SIDECORE_TRACE.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use nix::sys::signal::{Signal, raise};
use serde_json::Value;
use support::*;

const FILE: &str = "my trace.json";
const GROUPS: u64 = 64;
const LAUNCHES: u64 = 3;
/// More than a core's output ring has room to report.
const STREAMED: usize = 1500;
const AWKWARD: &str = r#"-DNOTE='"}],\\ é'"#;
const CHURN: &str = "kernel void churn(global uint *x) {
    uint sum = 0;
    for (int i = 0; i < 2000; i++) sum = sum * 33 + x[i % 256];
    x[256 + get_global_id(0)] = sum;
}";

struct Trace(Vec<Value>);

impl Trace {
    fn read(file: &str) -> Verdict<Self> {
        Ok(Self(serde_json::from_slice(&fs::read(file)?)?))
    }

    fn of(mut application: Command) -> Verdict<Self> {
        application.env("SIDECORE_TRACE", FILE).run();
        Self::read(FILE)
    }

    fn slices(&self, category: &str, name: &str) -> Vec<&Value> {
        self.0.iter().filter(|it| it["cat"] == category && it["name"] == name).collect()
    }

    fn row_of(&self, slice: &Value) -> &str {
        let names = |it: &&Value| it["name"] == "thread_name" && it["tid"] == slice["tid"];
        self.0.iter().find(names).and_then(|it| it["args"]["name"].as_str()).unwrap_or_default()
    }
}

fn times(slice: &Value) -> (f64, f64) {
    let [start, length] = ["ts", "dur"].map(|it| slice[it].as_f64().expect("a number"));
    (start, start + length)
}

#[apply(application)]
fn works(cl: &Session) -> Verdict {
    let (mut churn, data) = (cl.kernel_with(CHURN, AWKWARD)?, cl.zeros::<u32>(1024)?);
    cl.queue.enqueue().fill(&data, 7_u32, 0, 1024)?;
    churn.set(0, &data)?;
    for _ in 0..LAUNCHES {
        cl.queue.enqueue().launch(&churn, Range::in_groups(4 * GROUPS as usize, 4))?;
    }
    cl.read::<u32>(&data)?;
    Ok(())
}

#[apply(on_each_device)]
fn a_trace_shows_builds_transfers_caches_and_cores() -> Verdict {
    let trace = Trace::of(start(works))?;
    let [build] = trace.slices("build", "build")[..] else { panic!("not one build") };
    assert_eq!(build["args"]["options"], AWKWARD);
    assert_eq!(build["args"]["kernels"], "churn");
    assert_eq!(trace.slices("build", "clocl").len(), 1);
    let [write, fill, read] = ["write", "fill", "read"].map(|it| trace.slices("transfer", it)[0]);
    assert_eq!([&write["args"]["bytes"], &read["args"]["bytes"]], [4096, 4096]);

    let mut work = trace.slices("kernel", "churn");
    let groups = work.iter().filter_map(|it| it["args"]["groups"].as_u64());
    assert_eq!(groups.sum::<u64>(), LAUNCHES * GROUPS);
    for slice in &work {
        assert!(trace.row_of(slice).starts_with("core "));
        assert!(times(write).1 <= times(slice).0 && times(slice).1 <= times(read).0);
    }
    assert!(times(build).1 <= times(write).0 && trace.row_of(fill).starts_with("core "));
    work.sort_by_key(|it| it["tid"].as_u64());
    let rows = Vec::from_iter(work.chunk_by(|a, b| a["tid"] == b["tid"]));
    for row in &rows {
        assert!(row.is_sorted_by(|a, b| times(a).1 <= times(b).0), "slices overlap");
    }

    let invalidations = trace.slices("cache", "invalidate");
    let on_cores = invalidations.iter().filter(|it| trace.row_of(it).starts_with("core ")).count();
    let on_host = invalidations.len() - on_cores;
    let write_backs = trace.slices("cache", "write back").len();
    assert_eq!([on_cores, on_host, write_backs].map(|it| it > 0), [is_dsp(); 3]);
    assert!(!is_dsp() || rows.len() == board()?.dsp.cores as usize, "all DSPs share the work");

    let again = Trace::of(start(works))?;
    assert_eq!(["build", "clocl"].map(|it| again.slices("build", it).len()), [1, 0]);
    Ok(())
}

#[apply(application)]
fn streams_and_is_killed(cl: &Session) -> Verdict {
    let (mut increment, count) = (cl.kernel(INCREMENT)?, cl.zeros::<u32>(1)?);
    increment.set(0, &count)?;
    (0..STREAMED).try_for_each(|_| cl.queue.enqueue().task(&increment))?;
    cl.queue.finish()?;
    Ok(raise(Signal::SIGKILL)?)
}

#[apply(on_each_device)]
fn a_killed_application_leaves_all_that_it_finished() -> Verdict {
    let status = start(streams_and_is_killed).env("SIDECORE_TRACE", FILE).status()?;
    assert_eq!(status.signal(), Some(Signal::SIGKILL as i32));
    assert_eq!(Trace::read(FILE)?.slices("kernel", "increment").len(), STREAMED);
    Ok(())
}

#[apply(application)]
fn starts_another(cl: &Session) -> Verdict {
    still_works(cl)?;
    start(works).run();
    Ok(())
}

#[apply(once)]
fn a_second_process_writes_a_file_of_its_own() -> Verdict {
    let kernels = |trace: Trace| ["increment", "churn"].map(|it| trace.slices("kernel", it).len());
    assert!(matches!(kernels(Trace::of(start(starts_another))?), [(1..), 0]));
    let names = fs::read_dir(".")?.flatten().filter_map(|it| it.file_name().into_string().ok());
    let others = Vec::from_iter(names.filter(|it| it.ends_with(".json") && it != FILE));
    assert!(matches!(kernels(Trace::read(&others[0])?), [0, (1..)]), "{others:?}");
    Ok(())
}

#[apply(once)]
fn a_trace_that_cannot_be_written_is_only_reported() -> Verdict {
    for file in ["no such folder/trace.json", "/dev/full"] {
        let log = start(works).env("SIDECORE_TRACE", file).log();
        holds(&log, &format!("SIDECORE_TRACE: cannot write {file}"));
    }
    Ok(())
}
