//! TI's functions for kernels.

mod c;
mod caches;
mod copies;
mod cores;
mod endings;
mod heaps;

use support::*;

/// `CHECK` records the line of the first condition that does not hold. With `meet`, so many groups
/// of one item each are sure to be on different cores at once: it takes so long that the launch is
/// always worth sharing.
const PRELUDE: &str = "
#define CHECK(...) do { if (!(__VA_ARGS__)) atomic_cmpxchg(failed, 0, __LINE__); } while (0)
void meet(volatile global int *arrived, int count) {
    atomic_inc(arrived);
    while (*arrived < count) {}
    __cycle_delay(100000);
}
#line 1
";

/// A program whose kernels check themselves. Each one's first parameter is `global int *failed`.
struct Checked<'a> {
    cl: &'a Session,
    program: Program,
    source: String,
}

impl<'a> Checked<'a> {
    fn new(cl: &'a Session, source: &str) -> Verdict<Self> {
        Self::with(cl, source, "")
    }

    fn with(cl: &'a Session, source: &str, options: &str) -> Verdict<Self> {
        let program = cl.build(format!("{PRELUDE}{source}"), options)?;
        Ok(Self { cl, program, source: source.into() })
    }

    /// Runs `groups` of one item each.
    #[track_caller]
    fn run(&self, kernel: &str, groups: usize, arguments: &[&dyn Argument]) -> Verdict {
        self.run_over(kernel, Range::in_groups(groups, 1), arguments)
    }

    #[track_caller]
    fn run_over(&self, kernel: &str, range: Range<1>, arguments: &[&dyn Argument]) -> Verdict {
        let failed = self.cl.zeros::<u32>(1)?;
        let arguments = [&[&failed as &dyn Argument], arguments].concat();
        self.cl.run(&mut self.program.kernel(kernel)?, range, &arguments)?;
        let line = (self.cl.read::<u32>(&failed)?[0] as usize).checked_sub(1);
        assert_eq!(line.map(|it| self.source.lines().nth(it).map(str::trim)), None);
        Ok(())
    }

    /// The status of a launch that must fail.
    fn failure(&self, kernel: &str, groups: usize, arguments: &[&dyn Argument]) -> Verdict<i32> {
        let (mut kernel, failed) = (self.program.kernel(kernel)?, self.cl.zeros::<u32>(1)?);
        kernel.set_all(&[&[&failed as &dyn Argument], arguments].concat())?;
        let event = self.cl.queue.track().launch(&kernel, Range::in_groups(groups, 1))?;
        fails(event.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        Ok(event.status()?)
    }
}
