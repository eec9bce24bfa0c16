//! Runs kernels on one device.

use std::iter::repeat_with;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use fastrand::Rng;
use opencl_client::sys::CL_DEVICE_NAME;
use opencl_client::{Buffer, Device, Program, Session};

use crate::kernel::Kernel;
use crate::scope::INPUT_BYTES;

pub const PRELUDE: &str = "#pragma OPENCL FP_CONTRACT OFF\n\
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
const OPTIONS: &str = "-w -cl-fp32-correctly-rounded-divide-sqrt";

/// The output of a kernel, or why there is none.
pub type Outcome = Result<Vec<u8>, String>;

pub struct Runner {
    pub name: String,
    /// Spent building and running so far.
    pub time: Duration,
    options: String,
    session: Session,
    inputs: [Buffer; 3],
}

impl Runner {
    pub fn new(device: &Device, options: &str) -> Result<Self> {
        let session = Session::on(device)?;
        let mut random = Rng::with_seed(0);
        let bits = Vec::from_iter(repeat_with(|| random.u8(..)).take(INPUT_BYTES));
        // From 1/16 to 16, with all their digits.
        let mut number = || (1.0 + random.f64()) * 2f64.powi(random.i32(-4..4)) * sign(&mut random);
        let doubles = Vec::from_iter(repeat_with(&mut number).take(INPUT_BYTES / 8));
        let floats = Vec::from_iter(repeat_with(|| number() as f32).take(INPUT_BYTES / 4));
        let context = &session.context;
        let inputs = [
            context.buffer_from(&bits)?,
            context.buffer_from(&floats)?,
            context.buffer_from(&doubles)?,
        ];
        let (name, options) = (device.info(CL_DEVICE_NAME).text()?, format!("{OPTIONS} {options}"));
        Ok(Self { name, time: Duration::ZERO, options, session, inputs })
    }

    /// Builds them as one program, which saves time.
    pub fn run(&mut self, kernels: &[Kernel]) -> Vec<Outcome> {
        let started = Instant::now();
        let text = |error: anyhow::Error| error.to_string();
        let outcomes = match self.build(kernels) {
            Ok(program) => {
                kernels.iter().map(|it| self.launch(&program, it).map_err(text)).collect()
            }
            Err(error) if kernels.len() == 1 => vec![Err(text(error))],
            Err(_) => return kernels.chunks(1).flat_map(|it| self.run(it)).collect(),
        };
        self.time += started.elapsed();
        outcomes
    }

    fn build(&self, kernels: &[Kernel]) -> Result<Program> {
        let source = String::from_iter(kernels.iter().map(Kernel::source));
        let program = self.session.context.program(format!("{PRELUDE}{source}"))?;
        match program.build(&*self.options) {
            Ok(()) => Ok(program),
            Err(error) => Err(anyhow!("{error}\n{}", program.log(&self.session.device)?)),
        }
    }

    fn launch(&self, program: &Program, kernel: &Kernel) -> Result<Vec<u8>> {
        let out = self.session.zeros::<u8>(kernel.output_bytes)?;
        let ([bits, floats, doubles], (n, u, f)) = (&self.inputs, &kernel.scalars);
        let mut entry = program.kernel(&kernel.name())?;
        self.session.run(&mut entry, kernel.range, &[&out, bits, floats, doubles, n, u, f])?;
        Ok(self.session.read(&out)?)
    }
}

fn sign(random: &mut Rng) -> f64 {
    if random.bool() { 1.0 } else { -1.0 }
}
