//! The table of results.

use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::contest::{Contest, NAMES};
use crate::rows::{Goal, Row};

pub fn heading(contest: &Contest) -> Result<()> {
    for (implementation, name) in NAMES.iter().enumerate() {
        let output = contest
            .client(implementation)?
            .arg("first-result")
            .output()?;
        let said = if output.status.success() {
            output.stdout
        } else {
            output.stderr
        };
        println!("{name:<9} {}", String::from_utf8_lossy(&said).trim());
    }
    println!(
        "\nMedians of {} rounds on {} cores. A ratio is the peer's time over Sidecore's.\n",
        contest.rounds,
        thread::available_parallelism()?
    );
    let [sidecore, pocl, intel] = NAMES;
    cells([
        "row",
        sidecore,
        pocl,
        intel,
        "vs faster",
        "vs PoCL",
        "goal",
        "what is timed",
    ]);
    Ok(())
}

pub fn line(row: &Row, [sidecore, pocl, intel]: [Duration; 3]) {
    let over_faster = pocl.min(intel).div_duration_f64(sidecore);
    let over_pocl = pocl.div_duration_f64(sidecore);
    let judge = |ratio: f64, least: f64, peer: &str| {
        format!(
            "{least}x {peer}: {}",
            if ratio >= least { "met" } else { "MISSED" }
        )
    };
    let goal = match row.goal {
        Goal::FasterPeer(least) => judge(over_faster, least, "faster"),
        Goal::Pocl(least) => judge(over_pocl, least, "PoCL"),
        Goal::None => String::new(),
    };
    cells([
        row.name,
        &format!("{sidecore:.2?}"),
        &format!("{pocl:.2?}"),
        &format!("{intel:.2?}"),
        &format!("{over_faster:.2}x"),
        &format!("{over_pocl:.2}x"),
        &goal,
        row.what,
    ]);
}

fn cells(
    [
        name,
        sidecore,
        pocl,
        intel,
        over_faster,
        over_pocl,
        goal,
        what,
    ]: [&str; 8],
) {
    print!("{name:<18}{sidecore:>10}{pocl:>10}{intel:>10}");
    println!("{over_faster:>11}{over_pocl:>10}  {goal:<19}{what}");
}
