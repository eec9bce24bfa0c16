//! The processes that an implementation starts for this application, and what they cost.

use std::time::Duration;
use std::{fs, process};

use nix::sys::signal::{Signal, kill};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;

/// The live children of this process, their children, and so on.
pub fn helpers() -> Vec<u32> {
    let everyone: Vec<(u32, u32)> = fs::read_dir("/proc")
        .expect("/proc is mounted")
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|id| Some((id, parent_if_alive(id)?)))
        .collect();
    let mut found = Vec::new();
    let mut parents = vec![process::id()];
    while let Some(next) = parents.pop() {
        for &(child, _) in everyone.iter().filter(|(_, parent)| *parent == next) {
            found.push(child);
            parents.push(child);
        }
    }
    found
}

pub fn kill_helpers() -> nix::Result<()> {
    helpers().into_iter().try_for_each(|it| kill(Pid::from_raw(it.cast_signed()), Signal::SIGKILL))
}

pub fn is_alive(id: u32) -> bool {
    parent_if_alive(id).is_some()
}

/// The CPU time that this process and its helpers use while the calling thread runs `wait`.
pub fn cpu_time_during(wait: impl FnOnce()) -> Duration {
    let family = [helpers(), vec![process::id()]].concat();
    let total = || -> Duration {
        let clocks = family.iter().map(|id| clock_getcpuclockid(Pid::from_raw(id.cast_signed())));
        clocks.filter_map(|clock| clock.ok()?.now().ok()).map(Duration::from).sum()
    };
    let before = total();
    wait();
    total().saturating_sub(before)
}

fn parent_if_alive(id: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    // The name before these fields may itself hold spaces and brackets.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    let is_zombie = fields.next()? == "Z";
    fields.next().filter(|_| !is_zombie)?.parse().ok()
}
