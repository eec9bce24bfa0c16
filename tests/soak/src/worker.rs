//! One thread's launches and faults.

use std::sync::RwLock;

use anyhow::{Result, ensure};
use fastrand::Rng;
use opencl_client::sys::CL_OUT_OF_RESOURCES;
use opencl_client::ti::{CL_ERROR_KERNEL_TIMEOUT_TI, CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI};
use opencl_client::{Buffer, Kernel, Program, Queue, Range, Session, processes};

pub const SOURCE: &str = "
kernel void step(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }
kernel void stray(uint far) { if (get_group_id(0) == 5) *(global volatile int *)(size_t)far = 1; }
kernel void trap(uint far) { if (far) __builtin_trap(); }
kernel void overflow(uint far) { volatile int deep[300000]; for (int i = 0; far; i -= 1024) deep[i] = i; }
kernel void hang(uint far) { for (volatile uint i = far; i;); }";

/// How many buffers a thread has at a time.
const BUFFERS: usize = 4;
/// Of so many faults, one is the death of the device's process.
const FAULTS_PER_KILL: u64 = 10;

pub struct Worker<'a> {
    cl: Session,
    program: &'a Program,
    /// Shared while a thread has commands under way. Killing the device would fail those.
    device: &'a RwLock<()>,
    /// For the faults.
    limited: Queue,
    random: Rng,
    pub launches: u64,
    pub faults: u64,
}

/// A buffer, and what its first words must be.
struct Tracked(Buffer, Vec<u32>);

impl<'a> Worker<'a> {
    pub fn new(
        cl: &Session,
        program: &'a Program,
        device: &'a RwLock<()>,
        seed: u64,
    ) -> Result<Self> {
        Ok(Self {
            limited: cl.context.queue(&cl.device, CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI)?,
            cl: Session::within(&cl.context, &cl.device)?,
            random: Rng::with_seed(seed),
            launches: 0,
            faults: 0,
            program,
            device,
        })
    }

    /// Spreads the faults that are still to come evenly among the launches.
    pub fn run_until(&mut self, [launches, faults]: [u64; 2]) -> Result<()> {
        let mut step = self.program.kernel("step")?;
        let mut buffers: Vec<_> = (0..BUFFERS).map(|_| self.allocate()).collect::<Result<_>>()?;
        while self.faults < faults || self.launches < launches {
            let until = self.launches + (launches - self.launches) / (faults - self.faults + 1);
            while self.launches < until {
                let index = self.random.usize(..BUFFERS);
                self.burst(&mut step, &mut buffers[index], until)?;
                buffers[self.random.usize(..BUFFERS)] = self.allocate()?;
            }
            if self.faults < faults {
                self.fault(&mut step, &buffers[0])?;
                buffers.iter().try_for_each(|it| self.check(it))?;
            }
        }
        Ok(())
    }

    fn allocate(&mut self) -> Result<Tracked> {
        let words = Vec::from_iter((0..self.random.u32(1..=64)).map(|_| self.random.u32(..)));
        let size = 256 + (self.random.usize(..1 << 18) >> self.random.u32(..12));
        let buffer = self.cl.context.buffer(0, size)?;
        self.cl.queue.enqueue().write(&buffer, 0, &words)?;
        Ok(Tracked(buffer, words))
    }

    fn burst(&mut self, step: &mut Kernel, tracked: &mut Tracked, until: u64) -> Result<()> {
        let _alive = self.device.read();
        let (count, Tracked(buffer, words)) =
            (self.random.u64(1..=64).min(until - self.launches), &mut *tracked);
        for _ in 0..count {
            let n = self.random.u32(..);
            step.set_all(&[buffer, &n])?;
            match n % 4 {
                0 => drop(self.cl.queue.track().launch(step, words.len())?),
                _ => self.cl.queue.enqueue().launch(step, words.len())?,
            }
            words.iter_mut().for_each(|it| *it = it.wrapping_mul(3).wrapping_add(n));
        }
        self.launches += count;
        self.check(tracked)
    }

    fn check(&self, Tracked(buffer, expected): &Tracked) -> Result<()> {
        let mut words = vec![0; expected.len()];
        self.cl.queue.enqueue().read(buffer, 0, &mut words)?;
        ensure!(words == *expected, "a wrong result after {} launches", self.launches);
        Ok(())
    }

    /// The launch of `step` behind the fault must never touch `tracked`.
    fn fault(&mut self, step: &mut Kernel, tracked: &Tracked) -> Result<()> {
        self.faults += 1;
        let kills = self.faults.is_multiple_of(FAULTS_PER_KILL);
        let name = if kills {
            "hang"
        } else {
            ["stray", "trap", "overflow", "hang"][self.random.usize(..4)]
        };
        let _turn = (kills.then(|| self.device.write()), (!kills).then(|| self.device.read()));
        let times_out = name == "hang" && !kills;
        let mut culprit = self.program.kernel(name)?;
        culprit.set(0, &16_u32)?;
        culprit.set_timeout_ms(times_out.into())?;
        step.set_all(&[&tracked.0, &1_u32])?;

        let fault = self.limited.track().launch(&culprit, Range::in_groups(8, 1))?;
        let dependent = self.limited.after(&[&fault]).launch(step, tracked.1.len())?;
        if kills {
            processes::kill_helpers()?;
        }
        ensure!(dependent.wait().is_err(), "a command ran behind `{name}`");
        let expected = if times_out { CL_ERROR_KERNEL_TIMEOUT_TI } else { CL_OUT_OF_RESOURCES };
        ensure!(fault.status()? == expected, "`{name}` ended with {}", fault.status()?);
        Ok(())
    }
}
