//! A line for each kernel, and the geometric means of each set.

use anyhow::Result;

use super::catalogue::Workload;
use crate::timing::geometric_mean;

pub struct Line {
    pub cells: Vec<String>,
    /// Above 1 where Sidecore is ahead.
    pub ratios: Vec<f64>,
}

/// Tells whether every kernel was measured.
pub fn print(
    title: &str,
    columns: &[&str],
    ratios: &[&str],
    kernels: &[&Workload],
    measure: impl Fn(&Workload) -> Result<Line>,
) -> bool {
    let mut complete = true;
    for set in kernels.chunk_by(|a, b| a.set == b.set) {
        println!("\n{title}");
        cells(set[0].set.name(), columns.iter().chain(ratios));
        let mut measured = Vec::new();
        for workload in set {
            match measure(workload) {
                Ok(line) => {
                    let ratios = line.ratios.iter().map(|it| format!("{it:.2}x"));
                    cells(workload.name, line.cells.into_iter().chain(ratios));
                    measured.push(line.ratios);
                }
                Err(error) => println!("{} failed: {error:#}", workload.name),
            }
        }
        let summarise = |name, summary: fn(Vec<f64>) -> f64| {
            let of_column = |at: usize| summary(measured.iter().map(|it| it[at]).collect());
            let figures = (0..ratios.len()).map(|at| format!("{:.2}x", of_column(at)));
            cells(name, columns.iter().map(|_| String::new()).chain(figures));
        };
        if measured.len() == set.len() {
            summarise("geometric mean", |all| geometric_mean(&all));
            summarise("worst", |all| all.into_iter().fold(f64::MAX, f64::min));
        }
        complete &= measured.len() == set.len();
    }
    complete
}

pub fn cells(name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) {
    let cells = cells.into_iter().map(|it| format!("{:>14}", it.as_ref()));
    println!("{name:<16}{}", String::from_iter(cells));
}
