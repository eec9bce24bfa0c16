//! `cpu` against PoCL and Intel's runtime.

use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::catalogue::Workload;
use super::client::Figure;
use super::loops::reference;
use super::table;
use crate::columns::Line;
use crate::contest::{Contest, Implementation};

pub fn launches(contest: &Contest, kernels: &[&Workload]) -> bool {
    let title = "cpu: the fastest launch, from enqueue to finish";
    let runners = Implementation::ALL;
    table::print(
        title,
        &runners.map(Implementation::name),
        &["vs PoCL", "vs Intel"],
        kernels,
        |it| race(contest, it, Figure::Fastest, &runners),
    )
}

pub fn cold_starts(contest: &Contest, kernels: &[&Workload]) -> bool {
    let title = "cold: from the first OpenCL call to the first result, with nothing cached";
    let runners = [Implementation::Sidecore, Implementation::Intel];
    table::print(
        title,
        &runners.map(Implementation::name),
        &["vs Intel"],
        kernels,
        |it| race(contest, it, Figure::FirstResult, &runners),
    )
}

/// Each runner's best time over all rounds, which other work on the machine disturbs least.
fn race(
    contest: &Contest,
    workload: &Workload,
    figure: Figure,
    runners: &[Implementation],
) -> Result<Line> {
    let problem = workload.problem(figure.scale());
    let expected = reference(workload, &problem)?;
    let mut best = vec![Duration::MAX; runners.len()];
    for _ in 0..contest.rounds {
        for (&runner, best) in runners.iter().zip(&mut best) {
            let (mut client, empty) = (contest.client(runner)?, TempDir::new()?);
            if figure == Figure::FirstResult {
                client.env("SIDECORE_CACHE_DIR", empty.path());
            }
            let outcome = figure
                .measure(&mut client, workload)
                .context(runner.name())?;
            (problem.check(&outcome.buffers, &expected)).context(runner.name())?;
            *best = Duration::from_nanos(outcome.figure).min(*best);
        }
    }
    let ratios = best[1..].iter().map(|it| it.div_duration_f64(best[0]));
    Ok(Line {
        cells: best.iter().map(|it| format!("{it:.2?}")).collect(),
        ratios: ratios.collect(),
    })
}
