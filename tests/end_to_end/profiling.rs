//! `sidecore run --profile`.

use std::fs;
use std::process::Command;

use support::*;

const SOURCE: &str =
    "kernel void k(global float *out, global const float *in, int often, int seldom) {
    int i = get_global_id(0);
    float sum = 0, product = 1;
    for (int j = 0; j < often; j++)
        sum += in[j + 16384 * i] * 0.5f;
    for (int j = 0; j < seldom; j++)
        product = product * 0.25f + j;
    if (seldom == 1)
        product = tgamma(sum) + tgamma(sum + i);
    if (seldom == 2)
        printf(\"\");
    out[i] = sum + product;
}
";
const ITEMS: u64 = 4;
/// What the firmware may add to a launch.
const OVERHEAD: u64 = 6000;

fn run(file: &str, board: &str, [often, seldom]: [u32; 2]) -> Verdict<Command> {
    fs::write("my k.cl", SOURCE)?;
    let values = format!("k --global {ITEMS} --local 1 out=- out:65536=unused {often} {seldom}");
    let mut command = installed("sidecore");
    command.args(["run", "--profile", file]).args(values.split(' '));
    command.env("SIDECORE_DEVICE", "c66x").env("SIDECORE_BOARD", board);
    Ok(command)
}

struct Profile(String);

impl Profile {
    fn of(file: &str, board: &str, rounds: [u32; 2]) -> Verdict<Self> {
        Ok(Self(run(file, board, rounds)?.log()))
    }

    /// The sums of the cycles and of the misses of L1D, over the rows that hold `text`.
    fn sums(&self, text: &str) -> [u64; 2] {
        let rows = self.0.lines().filter(|it| it.contains(text));
        let cell = |row: &str, at| row.split_whitespace().nth(at)?.parse::<u64>().ok();
        [0, 2].map(|at| rows.clone().filter_map(|row| cell(row, at)).sum())
    }

    fn launch(&self) -> u64 {
        let rest = self.0.split_once("The launch took ").map(|it| it.1);
        rest.and_then(|it| it.split(' ').next()?.parse().ok()).expect("a number")
    }
}

#[apply(once)]
fn the_lines_cycles_add_up_to_the_launch() -> Verdict {
    for rounds in [[16384, 0], [0, 16384], [100, 1], [100, 2]] {
        let profile = Profile::of("my k.cl", "am571x", rounds)?;
        let ([total, _], text) = (profile.sums("total"), &profile.0);
        assert_eq!(profile.sums("my k.cl:"), profile.sums("total"), "{text}");
        assert!((total..total + OVERHEAD).contains(&profile.launch()), "{text}");
    }
    Ok(())
}

#[apply(once)]
fn cycles_and_misses_go_to_the_lines_that_cause_them() -> Verdict {
    let cases = [([16384, 0], [4, 5]), ([0, 16384], [6, 7]), ([10, 1], [8, 9]), ([0, 2], [10, 11])];
    for (rounds, lines) in cases {
        let profile = Profile::of("my k.cl", "am572x", rounds)?;
        let cycles = lines.map(|line| profile.sums(&format!("k.cl:{line} "))[0]);
        let share = cycles.iter().sum::<u64>() * 100 / profile.sums("total")[0];
        assert!(share > if rounds.contains(&16384) { 95 } else { 50 }, "{}", profile.0);
    }
    let profile = Profile::of("my k.cl", "am572x", [16384, 0])?;
    let [_, misses] = profile.sums("sum += in[j + 16384 * i]");
    // The line also reads arguments.
    let cache_lines = ITEMS * 16384 * 4 / 64;
    assert!((cache_lines..cache_lines + 4 * ITEMS).contains(&misses), "{}", profile.0);
    Ok(())
}

#[apply(once)]
fn what_cannot_be_profiled_says_why() -> Verdict {
    let refusal = run("my k.cl", "am572x", [1, 0])?.env("SIDECORE_DEVICE", "cpu").refusal();
    holds(&refusal, "SIDECORE_DEVICE=c66x");

    installed("clocl").arg("my k.cl").run();
    let profile = Profile::of("my k.out", "am572x", [100, 0])?;
    assert_eq!(profile.sums("in `"), profile.sums("total"));
    holds(&profile.0, "build it with -g");
    Ok(())
}
