//! Threads launch kernels on buffers that come and go, and check every result. Now and then one of
//! them makes something go wrong. Between rounds, what the process holds is measured.

mod usage;
mod worker;

use std::sync::RwLock;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use opencl_client::Session;

use usage::Usage;
use worker::{SOURCE, Worker};

const ROUNDS: u64 = 10;
/// By then every pool and every list has met its peak.
const SETTLED_ROUND: usize = 2;

#[derive(Parser)]
struct Plan {
    #[arg(long, default_value_t = 10_000_000)]
    launches: u64,
    #[arg(long, default_value_t = 1000)]
    faults: u64,
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u64).range(1..))]
    threads: u64,
}

fn main() -> Result<()> {
    let (plan, cl, began) = (Plan::parse(), Session::open()?, Instant::now());
    let (program, device) = (cl.build(SOURCE, "-g")?, RwLock::default());
    let workers = (0..plan.threads).map(|seed| Worker::new(&cl, &program, &device, seed));
    let mut workers: Vec<_> = workers.collect::<Result<_>>()?;
    let mut usages = Vec::new();
    println!("  launches  faults  {}", Usage::HEADING);
    for round in 1..=ROUNDS {
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for (index, worker) in (0..).zip(&mut workers) {
                let share = |all: u64| (all * round / ROUNDS + index) / plan.threads;
                let goal = [plan.launches, plan.faults].map(share);
                threads.push(scope.spawn(move || worker.run_until(goal)));
            }
            threads.into_iter().try_for_each(|it| it.join().expect("a worker does not panic"))
        })?;
        let usage = Usage::now(&cl)?;
        let launches: u64 = workers.iter().map(|it| it.launches).sum();
        let faults: u64 = workers.iter().map(|it| it.faults).sum();
        println!("{launches:>10}{faults:>8}  {usage}");
        usages.push(usage);
    }
    let (settled, last) = (&usages[SETTLED_ROUND], &usages[usages.len() - 1]);
    ensure!(last.is_level_with(settled), "the process holds more than it did");
    println!("No wrong result and no leak, in {:.0?}.", began.elapsed());
    Ok(())
}
