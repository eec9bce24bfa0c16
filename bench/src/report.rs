//! The results, as the Markdown tables of docs/performance.md.

use std::time::Duration;
use std::{iter, thread};

use anyhow::Result;

use crate::contest::{Contest, Implementation};
use crate::rows::{Goal, Row};

const ABSENT: &str = "–";

pub struct Outcome {
    pub row: &'static Row,
    pub ours: Duration,
    /// PoCL's, then Intel's.
    pub peers: [Option<Duration>; 2],
}

impl Outcome {
    pub fn take_peers_of_twin(&mut self, earlier: &[Self]) {
        let twin = earlier.iter().find(|it| Some(it.row.name) == self.row.twin);
        self.peers = twin.unwrap_or(self).peers;
    }

    fn faster_peer(&self) -> Option<Duration> {
        self.peers.into_iter().flatten().min()
    }

    fn against(&self, peer: Option<Duration>) -> Option<f64> {
        Some(peer?.div_duration_f64(self.ours))
    }
}

pub fn heading(contest: &Contest) -> Result<()> {
    for implementation in Implementation::ALL {
        let output = contest
            .client(implementation)?
            .arg("first-result")
            .output()?;
        let said = if output.status.success() {
            output.stdout
        } else {
            output.stderr
        };
        println!(
            "{:<9} {}",
            implementation.name(),
            String::from_utf8_lossy(&said).trim()
        );
    }
    println!(
        "\nMedians of {} rounds on {} cores. A ratio is the peer's time over Sidecore's.",
        contest.rounds,
        thread::available_parallelism()?
    );
    Ok(())
}

/// One table for the rows that come in two sizes, and one for the others.
pub fn tables(title: &str, outcomes: &[Outcome]) {
    let (mut pairs, mut singles) = (Vec::new(), Vec::new());
    for rows in outcomes.chunk_by(|a, b| are_sizes_of_one(a.row, b.row)) {
        match rows {
            [small, large] => pairs.push(pair(small, large)),
            _ => singles.extend(rows.iter().map(single)),
        }
    }
    println!("\n## {title}");
    let against = "Against PoCL | Against Intel";
    table(
        &format!("What: small, large | Small | {against} | Large | {against}"),
        &pairs,
    );
    table(
        "What | Sidecore | PoCL | Intel | Against the faster",
        &singles,
    );
}

fn are_sizes_of_one(small: &Row, large: &Row) -> bool {
    let stem = small.name.strip_suffix("-small");
    stem.is_some() && stem == large.name.strip_suffix("-large")
}

fn table(heading: &str, lines: &[Vec<String>]) {
    if let Some(first) = lines.first() {
        println!("\n| {heading} |\n|{}", "---|".repeat(first.len()));
    }
    for cells in lines {
        println!("| {} |", cells.join(" | "));
    }
}

fn pair(small: &Outcome, large: &Outcome) -> Vec<String> {
    let what = [small.row.what, large.row.what].join(", ");
    let cells = |it: &Outcome| {
        let ratios = it.peers.map(|peer| ratio(it.against(peer)));
        iter::once(time(Some(it.ours))).chain(ratios)
    };
    let what = iter::once(what.trim_end_matches(", ").into());
    what.chain(cells(small)).chain(cells(large)).collect()
}

fn single(outcome: &Outcome) -> Vec<String> {
    let what = match outcome.row.what {
        "" => outcome.row.name,
        what => what,
    };
    let times = iter::once(Some(outcome.ours))
        .chain(outcome.peers)
        .map(time);
    let against = ratio(outcome.against(outcome.faster_peer()));
    (iter::once(what.into()).chain(times).chain([against])).collect()
}

/// Three digits, in the unit that suits.
fn time(time: Option<Duration>) -> String {
    let Some(nanoseconds) = time.map(|it| it.as_nanos() as f64) else {
        return ABSENT.into();
    };
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let Some((size, unit)) = units.into_iter().find(|it| nanoseconds >= it.0) else {
        return format!("{nanoseconds} ns");
    };
    let amount = nanoseconds / size;
    let decimals = usize::from(amount < 100.0) + usize::from(amount < 10.0);
    format!("{amount:.decimals$} {unit}")
}

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or(ABSENT.into(), |ratio| {
        let decimals = usize::from(ratio < 20.0) + usize::from(ratio < 2.0);
        format!("{ratio:.decimals$}")
    })
}

/// Says of each goal that was missed by how much.
pub fn goals(outcomes: &[Outcome]) {
    let (mut met, mut missed) = (0, Vec::new());
    for outcome in outcomes {
        let (least, peer, name) = match outcome.row.goal {
            Goal::FasterPeer(least) => (least, outcome.faster_peer(), "the faster peer"),
            Goal::Pocl(least) => (least, outcome.peers[0], "PoCL"),
            Goal::None => continue,
        };
        match outcome.against(peer) {
            Some(reached) if reached >= least => met += 1,
            reached => missed.push(format!(
                "{}: {} against {name}, where the goal is {least}",
                outcome.row.name,
                ratio(reached)
            )),
        }
    }
    println!("\nGoals: {met} met, {} missed", missed.len());
    missed.iter().for_each(|line| println!("{line}"));
}
