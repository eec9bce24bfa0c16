//! The peers have no commands like Sidecore's. These are the least programs that do the same jobs.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use opencl_client::Session;

#[derive(clap::Subcommand)]
pub enum StandIn {
    /// For `sidecore info`
    Start,
    /// For `sidecore run`, with a kernel that changes a file's words
    Run {
        source: PathBuf,
        input: PathBuf,
        output: PathBuf,
    },
    /// For `clocl`
    Compile { source: PathBuf, output: PathBuf },
}

impl StandIn {
    pub fn execute(self) -> Result<()> {
        let cl = Session::open()?;
        match self {
            Self::Start => {}
            Self::Run {
                source,
                input,
                output,
            } => {
                let mut bytes = fs::read(input)?;
                let words = cl.context.buffer_from(&bytes)?;
                let mut kernel = cl.kernel(fs::read(source)?)?;
                cl.run(&mut kernel, bytes.len() / 4, &[&words])?;
                cl.queue.enqueue().read(&words, 0, &mut bytes)?;
                fs::write(output, bytes)?;
            }
            Self::Compile { source, output } => {
                fs::write(output, &cl.build(fs::read(source)?, "")?.binaries()?[0])?;
            }
        }
        Ok(())
    }
}
