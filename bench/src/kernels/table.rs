//! A line for each kernel, and the geometric means of each set.

use anyhow::Result;

use super::catalogue::Workload;
use crate::columns::{Line, cells, summarise};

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
                    line.print(workload.name);
                    measured.push(line);
                }
                Err(error) => println!("{} failed: {error:#}", workload.name),
            }
        }
        if measured.len() == set.len() {
            summarise(&measured);
        }
        complete &= measured.len() == set.len();
    }
    complete
}
