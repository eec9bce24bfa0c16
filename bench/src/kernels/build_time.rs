//! How long `clocl` takes over a long kernel, and how that grows with its length.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use crate::columns::cells;
use crate::process::output_of;
use crate::timing::timed;

const DEVICES: [&str; 2] = ["cpu", "c66x"];
/// A stage has twenty lines.
const STAGES: [usize; 2] = [10, 100];

/// Tells whether every build succeeded.
pub fn table(clocl: &Path, rounds: u32) -> Result<bool> {
    println!("\nbuild: the fastest run of clocl on one long kernel");
    cells("lines", DEVICES.iter().chain(&["c66x / cpu"]));
    let (directory, mut complete) = (TempDir::new()?, true);
    let [source, binary] = ["long.cl", "long.out"].map(|it| directory.path().join(it));
    for stages in STAGES {
        let text = kernel(stages);
        fs::write(&source, &text)?;
        let mut best = [Duration::MAX; 2];
        let mut round = || -> Result<()> {
            for (device, best) in DEVICES.iter().zip(&mut best) {
                let mut build = Command::new(clocl);
                build
                    .args(["--device", device, "-o"])
                    .args([&binary, &source]);
                *best = timed(|| output_of(&mut build))?.min(*best);
            }
            Ok(())
        };
        let lines = text.lines().count().to_string();
        if let Err(error) = (0..rounds).try_for_each(|_| round()) {
            println!("{lines} failed: {error:#}");
            complete = false;
            continue;
        }
        let ratio = format!("{:.2}x", best[1].div_duration_f64(best[0]));
        cells(
            &lines,
            best.map(|it| format!("{it:.0?}")).iter().chain([&ratio]),
        );
    }
    Ok(complete)
}

/// A chain of filters, each with a loop, a branch, a built-in and some work on integers.
fn kernel(stages: usize) -> String {
    let stage = |n: usize| {
        let (gain, shift) = (1.0 + n as f32 / 128.0, 3 + n % 11);
        format!(
            "    {{
        float sum = 0, peak = 0;
        for (int k = 0; k < count; k++) {{
            float sample = in[i + k + {n}];
            sum += sample * taps[{n} * count + k];
            peak = fmax(peak, fabs(sample));
        }}
        float error = sum - level;
        if (peak > {gain:?}f) {{
            level += error * 0.25f;
            flags |= 1u << {shift};
        }} else {{
            level -= error * error * {gain:?}f;
        }}
        level = clamp(level, -4.0f, 4.0f);
        flags = (flags ^ flags >> {shift}) * 2654435761u;
        flags += (uint)(peak * 100);
        energy = mad(level, level, energy * 0.5f);
        trace[{n} * n + i] = energy;
    }}\n"
        )
    };
    format!(
        "kernel void chain(global uint *out, global float *trace, global const float *in,
                  global const float *taps, int count, int n)
{{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float level = 0, energy = 0;
    uint flags = i;
{}    out[i] = flags;
}}\n",
        String::from_iter((0..stages).map(stage))
    )
}
