//! A build, compilation or link that has been accepted and is yet to run.

use std::ffi::OsString;
use std::sync::Arc;

use sidecore_build::options::{BuildOptions, CHECK, HIDE_DOUBLES, LinkOptions, NO_FUSING};
use sidecore_build::{ByteBuf, Failure, Request, Step};
use sidecore_device::host;
use sidecore_device::trace::{self, Category, Slice};
use sidecore_image::{Image, Kind, Target};

use super::executable::Executable;
use super::keep::keep_files;
use super::{Build, BuildStatus, Program, compiler};
use crate::context::Site;
use crate::{Error, Result, checks_kernels, reports_doubles, ti};

/// What is to be done for one device.
#[derive(Clone)]
pub(super) enum Task {
    /// Load a binary that already has the right code.
    Load(Arc<Image>),
    Ask(Arc<Step>),
}

impl Task {
    fn name(&self) -> &'static str {
        match self {
            Self::Load(_) => "load",
            Self::Ask(step) => step.verb(),
        }
    }

    fn links(&self) -> bool {
        matches!(self, Self::Ask(step) if matches!(**step, Step::Link { .. }))
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Load(ours), Self::Load(theirs)) => ours.bytes() == theirs.bytes(),
            (Self::Ask(ours), Self::Ask(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

/// Its devices report [`BuildStatus::InProgress`] until it has run, which any thread may do.
#[must_use]
pub struct Job {
    program: Program,
    options: OsString,
    /// With those that the environment adds.
    in_force: OsString,
    describes_arguments: bool,
    /// By index in the context, the last to be done first.
    tasks: Vec<(usize, Task)>,
}

/// A finished task, kept so that identical devices are compiled for once.
struct Done {
    task: Task,
    target: Target,
    site: Site,
    log: String,
    image: Result<Arc<Image>>,
    executable: Option<Arc<Executable>>,
}

impl Job {
    /// Wrong options fail it at once, so that even a caller who will not wait hears of them.
    pub(super) fn new(
        program: Program,
        options: OsString,
        tasks: Vec<(usize, Task)>,
    ) -> Result<Self> {
        let mut in_force = options.clone();
        if let (Some(_), Some(extra)) = (program.source(), host::variable("SIDECORE_BUILD_OPTIONS"))
        {
            in_force.extend([" ".into(), extra]);
        }
        // A binary or a link does not tell whether its source asked for argument info.
        let checked = match tasks.iter().any(|(_, task)| task.links()) {
            true => LinkOptions::parse(&in_force).map(|_| true),
            false => BuildOptions::parse(&in_force)
                .map(|it| it.argument_info || program.source().is_none()),
        };
        let describes_arguments = checked == Ok(true);
        let mut job = Self {
            program,
            options,
            in_force,
            describes_arguments,
            tasks,
        };
        let Err(cause) = checked else { return Ok(job) };
        job.abandon(&format!("error: {cause}\n"));
        Err(Error::Options(cause.to_string()))
    }

    fn abandon(&mut self, log: &str) {
        let mut state = self.program.0.state.lock();
        for (device, _) in self.tasks.drain(..) {
            let build = &mut state.slots[device].build;
            (build.status, build.log) = (BuildStatus::Failed, log.into());
        }
    }

    /// Builds for every device, and returns the first error.
    pub fn run(mut self) -> Result<()> {
        let (mut done, mut outcome) = (Vec::new(), Ok(()));
        while let Some((device, task)) = self.tasks.last().cloned() {
            let slice = Slice::begin(Category::Build, task.name());
            let this = self.perform(device, task, &done);
            self.describe(slice, &this);
            self.tasks.pop();
            outcome = outcome.and(this.image.clone().map(drop));
            self.record(device, &this);
            done.push(this);
        }
        outcome
    }

    fn perform(&self, device: usize, task: Task, done: &[Done]) -> Done {
        let context = self.program.context();
        let (target, site) = (
            context.devices()[device].description().target,
            context.site(device),
        );
        let mut twins = done
            .iter()
            .filter(|it| it.target == target && it.task.is_same(&task));
        let (mut log, mut image) = match (twins.clone().next(), &task) {
            (Some(twin), _) => (twin.log.clone(), twin.image.clone()),
            (None, Task::Load(image)) => (String::new(), Ok(image.clone())),
            (None, Task::Ask(step)) => self.ask(step, target),
        };
        let mut executable = twins
            .find(|it| it.site == site)
            .and_then(|it| it.executable.clone());
        if let Ok(built) = image.clone()
            && built.manifest().kind == Kind::Executable
            && executable.is_none()
        {
            match context.session(site).load(&built) {
                Ok(loaded) => {
                    executable = Some(Arc::new(Executable {
                        image: built,
                        loaded,
                    }))
                }
                Err(error) => {
                    log += &format!("error: {error}\n");
                    image = Err(match error {
                        Error::Device(sidecore_device::Error::Image(_)) => {
                            Error::Build(log.clone())
                        }
                        other => other,
                    });
                }
            }
        }
        Done {
            task,
            target,
            site,
            log,
            image,
            executable,
        }
    }

    fn ask(&self, step: &Step, target: Target) -> (String, Result<Arc<Image>>) {
        let (step, mut options) = (step.clone(), self.in_force.clone());
        let reads_source = matches!(step, Step::Build { .. } | Step::Compile { .. });
        let links = matches!(step, Step::Link { .. });
        let added = [
            (HIDE_DOUBLES, reads_source && !reports_doubles(target)),
            (CHECK, checks_kernels()),
            // TI's programs compare results with the host's, which has no fused operation either.
            (
                NO_FUSING,
                ti::is_drop_in() && target != Target::C66x && !links,
            ),
        ];
        for (option, _) in added.into_iter().filter(|(_, applies)| *applies) {
            options.extend([" ", option].map(OsString::from));
        }
        match compiler::ask(&Request {
            step,
            options,
            target,
        }) {
            Ok(reply) => {
                if reply.outcome == Err(Failure::Compiler) {
                    self.program
                        .context()
                        .report(Error::Build(reply.log.trim_end().into()));
                }
                let image = image_of(reply.outcome, &reply.log);
                if let Some(source) = self.program.source().filter(|_| ti::keeps_files()) {
                    keep_files(source, image.as_deref().ok());
                }
                (reply.log, image)
            }
            Err(error) => (format!("error: {error}\n"), Err(error)),
        }
    }

    fn describe(&self, slice: Slice, done: &Done) {
        if trace::is_on() {
            let kernels = done.image.iter().flat_map(|it| it.manifest().kernels());
            let kernels = Vec::from_iter(kernels.map(|it| it.name.as_str()));
            slice
                .with("target", done.target.name())
                .with("options", self.in_force.to_string_lossy())
                .with("kernels", kernels.join(", "))
                .with("succeeded", done.image.is_ok());
        }
    }

    fn record(&self, device: usize, done: &Done) {
        let mut state = self.program.0.state.lock();
        let slot = &mut state.slots[device];
        slot.executable = done.executable.clone();
        slot.build = Build {
            status: done
                .image
                .as_ref()
                .map_or(BuildStatus::Failed, |_| BuildStatus::Built),
            options: self.options.clone(),
            describes_arguments: self.describes_arguments,
            log: done.log.clone(),
            binary: done.image.clone().ok().or_else(|| slot.given.clone()),
        };
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.abandon("error: the build was abandoned\n");
    }
}

pub(super) fn image_of(outcome: Result<ByteBuf, Failure>, log: &str) -> Result<Arc<Image>> {
    let log = || log.trim_end().to_owned();
    match outcome {
        Ok(binary) => Ok(Arc::new(Image::parse(binary.into_vec())?)),
        Err(Failure::InvalidOptions) => Err(Error::Options(log())),
        Err(Failure::InvalidBinary) => Err(Error::Bitcode(log())),
        Err(Failure::Program | Failure::Compiler) => Err(Error::Build(log())),
    }
}
