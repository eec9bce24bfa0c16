//! SIDECORE_CHECK against Oclgrind, which also checks bounds and barriers by default.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::catalogue::Workload;
use super::client::Figure;
use super::loops::reference;
use super::table;
use crate::columns::Line;
use crate::contest::Contest;
use crate::contest::Implementation::Sidecore;
use crate::timing::median;

pub fn against_oclgrind(contest: &Contest, oclgrind: &Path, kernels: &[&Workload]) -> bool {
    let title = "check: the first launch, and the whole process with nothing cached";
    let columns = ["launch", "Oclgrind's", "process", "Oclgrind's"];
    table::print(title, &columns, &["launch", "process"], kernels, |it| {
        race(contest, oclgrind, it)
    })
}

fn race(contest: &Contest, oclgrind: &Path, workload: &Workload) -> Result<Line> {
    let problem = workload.problem(Figure::FirstLaunch.scale());
    let expected = reference(workload, &problem)?;
    let measure = |client: &mut Command| {
        let start = Instant::now();
        let outcome = Figure::FirstLaunch.measure(client, workload)?;
        let process = start.elapsed();
        problem.check(&outcome.buffers, &expected)?;
        ensure!(outcome.log.is_empty(), "it reports: {}", outcome.log);
        Ok((Duration::from_nanos(outcome.figure), process))
    };
    let ours = (0..contest.rounds).map(|_| {
        let (mut client, empty) = (contest.client(Sidecore)?, TempDir::new()?);
        measure(
            client
                .env("SIDECORE_CHECK", "1")
                .env("SIDECORE_CACHE_DIR", empty.path()),
        )
    });
    let (launches, processes) = ours.collect::<Result<_>>().context("Sidecore")?;
    let ours = [launches, processes].map(median);
    // It takes long enough that once will do.
    let theirs =
        measure(contest.client(Sidecore)?.env("OCL_ICD_VENDORS", oclgrind)).context("Oclgrind")?;
    let pairs = [(ours[0], theirs.0), (ours[1], theirs.1)];
    Ok(Line {
        cells: Vec::from_iter(
            pairs
                .iter()
                .flat_map(|it| [it.0, it.1])
                .map(|it| format!("{it:.2?}")),
        ),
        ratios: pairs.map(|it| it.1.div_duration_f64(it.0)).into(),
    })
}
