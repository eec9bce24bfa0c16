//! Short runs that each lean on one thing that only real hardware can confirm.

use std::fs;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use sidecore_device::installation;
use sidecore_runtime::{
    Buffer, Context, Device, Event, Kernel, Program, Queue, QueueOptions, Range, Rect,
};

use super::Report;

const ITEMS: usize = 1 << 14;
const LAUNCHES: u32 = 100;

struct Rig {
    queue: Queue,
    program: Program,
}

type Check = fn(&Rig) -> Result<String>;

pub fn run(device: &Device, report: &mut Report) -> Result<()> {
    let began = Instant::now();
    let rig = match Rig::new(device) {
        Ok(rig) => rig,
        Err(error) => return report.add("start", Err(error)),
    };
    report.line("ok", "start", &format!("in {:.1?}", began.elapsed()))?;
    let checks: [(&str, Check); _] = [
        ("doorbell", Rig::doorbell),
        ("caches", Rig::caches),
        ("copies", Rig::copies),
        ("atomics", Rig::atomics),
        ("local", Rig::local_memory),
        ("arithmetic", Rig::arithmetic),
        ("recovery", Rig::recovery),
    ];
    checks
        .into_iter()
        .try_for_each(|(subject, check)| report.add(subject, check(&rig)))
}

impl Rig {
    fn new(device: &Device) -> Result<Self> {
        let context = Context::new([device.clone()])?;
        let binary =
            Program::read_binary(device, fs::read(installation::firmware("self-test.out")?)?)?;
        let program = Program::from_binaries(&context, &[(device.clone(), binary)])?;
        program.build("")?;
        let options = QueueOptions {
            profiling: true,
            ..Default::default()
        };
        let queue = Queue::new(&context, device, options)?;
        Ok(Self { queue, program })
    }

    fn ascending(&self) -> Result<Buffer> {
        Ok(Buffer::from_slice(
            self.queue.context(),
            &Vec::from_iter(0..ITEMS as u32),
        )?)
    }

    /// Runs a kernel over all of a buffer, in groups of `group`.
    fn apply(
        &self,
        name: &str,
        buffer: &Buffer,
        value: Option<u32>,
        group: usize,
    ) -> Result<Event> {
        let mut kernel = Kernel::new(&self.program, name)?;
        kernel.set_buffer(0, Some(buffer))?;
        value.map(|it| kernel.set_value(1, &it)).transpose()?;
        Ok(self
            .queue
            .launch(&kernel, &Range::new(&[ITEMS]).in_groups_of(&[group]), &[])?)
    }

    fn expect(&self, buffer: &Buffer, wanted: impl Fn(u32) -> u32) -> Result<()> {
        let mut words = vec![0_u32; ITEMS];
        self.queue.read(buffer, 0, &mut words, &[])?;
        match (0..)
            .zip(words)
            .find(|&(index, word)| word != wanted(index))
        {
            Some((index, word)) => bail!("word {index} is {word:#x}, not {:#x}", wanted(index)),
            None => Ok(()),
        }
    }

    fn doorbell(&self) -> Result<String> {
        let (kernel, began) = (Kernel::new(&self.program, "nothing")?, Instant::now());
        for _ in 0..LAUNCHES {
            self.queue.launch(&kernel, &Range::new(&[1]), &[])?.wait()?;
        }
        Ok(format!(
            "{:.1?} for an empty kernel and back",
            began.elapsed() / LAUNCHES
        ))
    }

    /// Host and cores take turns at the same lines, the host at only a word of one.
    fn caches(&self) -> Result<String> {
        let buffer = self.ascending()?;
        for round in 1..=4 {
            self.apply("add", &buffer, Some(3), 4)?;
            self.queue.write(&buffer, 4 * 33, &[33 + 3 * round], &[])?;
            self.expect(&buffer, |index| index + 3 * round)?;
        }
        Ok("the host and the cores see each other's stores".into())
    }

    fn copies(&self) -> Result<String> {
        let (from, to, half) = (self.ascending()?, self.ascending()?, 2 * ITEMS);
        self.queue.fill(&to, &[0xa5], 0, half, &[])?;
        self.queue.copy(
            (&from, Rect::linear(0, half)?),
            (&to, Rect::linear(half, half)?),
            &[],
        )?;
        self.expect(&to, |index| {
            index.checked_sub(ITEMS as u32 / 2).unwrap_or(0xa5a5_a5a5)
        })?;
        Ok("the cores fill and copy buffers".into())
    }

    fn atomics(&self) -> Result<String> {
        let buffer = self.ascending()?;
        self.apply("count", &buffer, None, 16)?;
        self.expect(
            &buffer,
            |index| if index == 0 { ITEMS as u32 } else { index },
        )?;
        Ok(format!("{ITEMS} increments, none lost"))
    }

    fn local_memory(&self) -> Result<String> {
        let buffer = self.ascending()?;
        self.apply("reverse", &buffer, None, 64)?;
        self.expect(&buffer, |index| index ^ 63)?;
        Ok("work-items exchange values".into())
    }

    fn arithmetic(&self) -> Result<String> {
        let buffer = self.ascending()?;
        let launch = self.apply("calculate", &buffer, None, 64)?;
        self.expect(&buffer, |index| {
            (((index * index) as f32).sqrt() * 0.5).to_bits() + index / 7
        })?;
        let took = launch.profile().map_or(0, |it| it.ended - it.started);
        Ok(format!(
            "{ITEMS} square roots in {took} ns by the cores' clock"
        ))
    }

    fn recovery(&self) -> Result<String> {
        let (buffer, mut kernel) = (self.ascending()?, Kernel::new(&self.program, "crash")?);
        kernel.set_value(0, &16_u32)?;
        let outcome = self.queue.launch(&kernel, &Range::new(&[1]), &[])?.wait();
        ensure!(outcome.is_err(), "a store to address 16 went unnoticed");
        self.apply("add", &buffer, Some(1), 64)?;
        self.expect(&buffer, |index| index + 1)?;
        Ok("a crash fails its kernel, and the next one runs".into())
    }
}
