//! Timing the rows on each implementation in turn.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::contest::{Contest, Contestants, Implementation};
use crate::process::output_of;
use crate::report::{self, Outcome};
use crate::rows::{self, Row, Table};
use crate::timing::{self, median};

#[derive(Args)]
pub struct Comparison {
    /// Run only the rows whose names start with one of these
    rows: Vec<String>,
    #[command(flatten)]
    contestants: Contestants,
}

#[derive(Args)]
pub struct Measurement {
    /// Gets a line for each row: its nanoseconds, or nothing if it is not for a peer
    result: PathBuf,
    rows: Vec<String>,
    /// The platform is not Sidecore
    #[arg(long)]
    peer: bool,
    /// Spend less time on each row
    #[arg(long)]
    hurry: bool,
}

pub fn compare(comparison: Comparison) -> Result<()> {
    let wanted = chosen_rows(&comparison.rows)?;
    let contest = Contest::new(comparison.contestants)?;
    report::heading(&contest)?;
    let (mut outcomes, mut complete) = (Vec::new(), true);
    for table in rows::TABLES {
        let earlier = outcomes.len();
        for part in table.parts {
            let rows = Vec::from_iter(part.iter().filter(|it| wanted.contains(&it.name)));
            for batch in rows.chunks(if table.thorough { 1 } else { part.len() }) {
                match medians(&contest, table, batch) {
                    Ok(medians) => outcomes.extend(medians),
                    Err(error) => {
                        println!("\nfailed {error:#}");
                        complete = false;
                    }
                }
            }
        }
        let (earlier, new) = outcomes.split_at_mut(earlier);
        new.iter_mut().for_each(|it| it.take_peers_of_twin(earlier));
        if !new.is_empty() {
            report::tables(table.title, new);
        }
    }
    report::goals(&outcomes);
    ensure!(complete, "some rows failed");
    Ok(())
}

/// The names that begin with one of `starts`, or all if there is none, and those of their twins.
fn chosen_rows(starts: &[String]) -> Result<Vec<&'static str>> {
    let names = Vec::from_iter(rows::all().map(|row| row.name));
    for start in starts {
        ensure!(
            names.iter().any(|name| name.starts_with(start)),
            "no row's name starts with {start:?}; the rows are {}",
            names.join(", ")
        );
    }
    let is_named =
        |row: &&Row| starts.is_empty() || starts.iter().any(|it| row.name.starts_with(it));
    let named = rows::all().filter(is_named);
    Ok(named
        .flat_map(|row| row.twin.into_iter().chain([row.name]))
        .collect())
}

/// Measures `rows` in one process for each implementation and round.
fn medians(contest: &Contest, table: &Table, rows: &[&'static Row]) -> Result<Vec<Outcome>> {
    let mut figures = vec![Implementation::ALL.map(|_| Vec::new()); rows.len()];
    let mut order = Implementation::ALL;
    for _ in 0..contest.rounds {
        for implementation in order {
            let results = measure(contest, implementation, table, rows);
            let results = results.with_context(|| format!("on {}", implementation.name()))?;
            for (figures, line) in figures.iter_mut().zip(results.lines()) {
                figures[implementation as usize].extend(line.parse().map(Duration::from_nanos));
            }
        }
        order.rotate_left(1);
    }
    let outcome = |(&row, [ours, pocl, intel]): (_, [Vec<_>; 3])| Outcome {
        row,
        ours: median(ours),
        peers: [pocl, intel].map(|it| (!it.is_empty()).then(|| median(it))),
    };
    Ok(rows.iter().zip(figures).map(outcome).collect())
}

/// Has a [`Measurement`] made, and gives its result.
fn measure(contest: &Contest, on: Implementation, table: &Table, rows: &[&Row]) -> Result<String> {
    let [result, printed] = ["result", "printed"].map(|it| contest.scratch.path().join(it));
    let mut client = contest.client(on)?;
    client
        .envs(table.variables.iter().copied())
        .arg("measure")
        .args((on != Implementation::Sidecore).then_some("--peer"))
        .args((!table.thorough).then_some("--hurry"))
        .arg(&result)
        .args(rows.iter().map(|it| it.name));
    output_of(client.stdout(File::create(printed)?))?;
    Ok(fs::read_to_string(result)?)
}

impl Measurement {
    pub fn execute(&self) -> Result<()> {
        if self.hurry {
            timing::hurry();
        }
        let mut lines = String::new();
        for name in &self.rows {
            let row = rows::all().find(|it| it.name == name);
            let row = row.with_context(|| format!("there is no row {name}"))?;
            let measure = if self.peer {
                row.on_peers
            } else {
                Some(row.measure)
            };
            if let Some(measure) = measure {
                lines += &measure().context(row.name)?.as_nanos().to_string();
            }
            lines.push('\n');
        }
        Ok(fs::write(&self.result, lines)?)
    }
}
