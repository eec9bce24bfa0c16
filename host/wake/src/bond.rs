//! Ties the calling thread to one CPU for a while.

use std::cell::Cell;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

const THIS_THREAD: Pid = Pid::from_raw(0);

thread_local! {
    static BOUND_TO: Cell<Option<usize>> = const { Cell::new(None) };
    /// The CPUs that the thread had before.
    static ALLOWED: Cell<CpuSet> = Cell::default();
}

#[inline]
pub fn is_bound() -> bool {
    BOUND_TO.get().is_some()
}

/// Fails if the thread is not allowed on `cpu`.
pub fn bind(cpu: usize) -> Option<()> {
    match BOUND_TO.get() {
        Some(bound) if bound == cpu => return Some(()),
        Some(_) => {}
        None => ALLOWED.set(sched_getaffinity(THIS_THREAD).ok()?),
    }
    ALLOWED.get().is_set(cpu).ok()?.then_some(())?;
    let mut only = CpuSet::new();
    only.set(cpu).ok()?;
    sched_setaffinity(THIS_THREAD, &only).ok()?;
    BOUND_TO.set(Some(cpu));
    Some(())
}

/// Gives the thread back the CPUs that it had before a [huddle](crate::Huddle).
pub fn unbind() {
    if BOUND_TO.take().is_some() {
        // This fails only if those CPUs have gone, and Linux then chooses others.
        let _ = sched_setaffinity(THIS_THREAD, &ALLOWED.get());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed() -> Vec<usize> {
        let set = sched_getaffinity(THIS_THREAD).unwrap();
        Vec::from_iter((0..CpuSet::count()).filter(|&it| set.is_set(it).unwrap()))
    }

    #[test]
    fn a_thread_gets_all_its_cpus_back() {
        let at_first = allowed();
        for &cpu in &at_first {
            assert_eq!((bind(cpu), allowed()), (Some(()), vec![cpu]));
        }
        assert_eq!(bind(at_first.last().unwrap() + 1), None);
        unbind();
        assert_eq!((is_bound(), allowed()), (false, at_first));
    }
}
