mod built_in;
mod cache;
mod compiler;
mod executable;
mod job;
mod keep;
mod kernels;

use std::ffi::OsString;
use std::sync::Arc;

pub use built_in::built_in_kernels;
pub use compiler::compiler_available;
pub(crate) use executable::Entry;
use executable::Executable;
pub use job::Job;
use job::Task;
use parking_lot::Mutex;
pub use sidecore_build::Header;
use sidecore_build::{ByteBuf, Request, Step};
use sidecore_device::installation;
use sidecore_image::{Image, Kind, ti};

use crate::{Context, Device, Error, Result, checks_kernels};

/// How bare bitcode starts, and bitcode in its wrapper.
const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// OpenCL C or binaries, and what has been built from them for each device.
#[derive(Clone)]
pub struct Program(Arc<Inner>);

struct Inner {
    context: Context,
    devices: Vec<Device>,
    source: Option<Vec<u8>>,
    state: Mutex<State>,
}

struct State {
    /// One for each device of the context.
    slots: Vec<Slot>,
    attachment: Attachment,
    /// The kernels that were asked for, if they are built-in ones.
    only: Option<Vec<String>>,
}

#[derive(Clone, Default)]
struct Slot {
    /// The binary that the program was made from.
    given: Option<Arc<Image>>,
    build: Build,
    executable: Option<Arc<Executable>>,
}

/// Held by each kernel, as a program with kernels cannot be built again.
#[derive(Clone, Default)]
pub(crate) struct Attachment(Arc<()>);

/// The last build for one device.
#[derive(Clone, Default)]
pub struct Build {
    pub status: BuildStatus,
    pub options: OsString,
    /// Whether OpenCL lets applications ask about the kernels' arguments.
    pub describes_arguments: bool,
    pub log: String,
    pub binary: Option<Arc<Image>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    #[default]
    None,
    InProgress,
    Built,
    Failed,
}

impl Program {
    /// A program that is yet to be [built](Self::build).
    pub fn from_source(context: &Context, source: impl Into<Vec<u8>>) -> Self {
        Self::new(context, context.devices(), Some(source.into()))
    }

    /// A program for these devices only. Each binary may have been built for any device.
    pub fn from_binaries(context: &Context, binaries: &[(Device, Arc<Image>)]) -> Result<Self> {
        let devices: Vec<_> = binaries.iter().map(|(device, _)| device.clone()).collect();
        let program = Self::new(context, &devices, None);
        for (device, image) in binaries {
            let slot = &mut program.0.state.lock().slots[context.index_of(device)?];
            slot.given = Some(image.clone());
            slot.build.binary = Some(image.clone());
        }
        Ok(program)
    }

    /// Builds one binary for all of `devices`.
    pub(crate) fn built_from(
        context: &Context,
        devices: &[Device],
        binary: Vec<u8>,
    ) -> Result<Self> {
        let image = Self::read_binary(devices.first().ok_or(Error::ForeignDevice)?, binary)?;
        let binaries = Vec::from_iter(devices.iter().map(|it| (it.clone(), image.clone())));
        let program = Self::from_binaries(context, &binaries)?;
        program.build("").map(|()| program)
    }

    /// Checks a mixed ELF, or makes an object of plain LLVM bitcode, SPIR 1.2 or TI's binary.
    pub fn read_binary(device: &Device, bytes: Vec<u8>) -> Result<Arc<Image>> {
        let is_bitcode = BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic));
        if !is_bitcode && ti::Binary::parse(&bytes).is_none() {
            return Ok(Arc::new(Image::parse(bytes)?));
        }
        let reply = compiler::ask(&Request {
            step: Step::Import {
                bitcode: bytes.into(),
            },
            options: OsString::new(),
            target: device.description().target,
        })?;
        job::image_of(reply.outcome, &reply.log)
    }

    fn new(context: &Context, devices: &[Device], source: Option<Vec<u8>>) -> Self {
        Self(Arc::new(Inner {
            context: context.clone(),
            devices: devices.into(),
            source,
            state: Mutex::new(State {
                slots: vec![Slot::default(); context.devices().len()],
                attachment: Attachment::default(),
                only: None,
            }),
        }))
    }

    /// The context that it was made in.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The devices that it can be built for.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// Its OpenCL C, unless it was made from binaries or by linking.
    pub fn source(&self) -> Option<&[u8]> {
        self.0.source.as_deref()
    }

    /// A sub-device that has no build of its own uses its parent's.
    pub fn build_for(&self, device: &Device) -> Result<Build> {
        self.with_build(device, Build::clone)
    }

    /// Shows [that build](Self::build_for) to `look`, which must not use the program.
    pub fn with_build<T>(&self, device: &Device, look: impl FnOnce(&Build) -> T) -> Result<T> {
        let state = self.0.state.lock();
        let slot = self.slot_for(&state, device).ok_or(Error::ForeignDevice)?;
        Ok(look(&slot.build))
    }

    /// Builds an executable for all of the program's devices, with OpenCL's build options.
    pub fn build(&self, options: impl Into<OsString>) -> Result<()> {
        self.begin_build(self.devices(), options.into())?.run()
    }

    /// Like [`build`](Self::build), for some of its devices and on a thread of your choice.
    pub fn begin_build(&self, devices: &[Device], options: OsString) -> Result<Job> {
        let from_source = self
            .source()
            .map(|it| Arc::new(Step::Build { source: bytes(it) }));
        self.begin(devices, options, |device, slot| {
            let step = match (&from_source, &slot.given) {
                (Some(step), _) => step.clone(),
                (None, Some(image))
                    if image.runs_on(device.description().target) && !checks_kernels() =>
                {
                    return Ok(Some(Task::Load(image.clone())));
                }
                (None, Some(image)) => Arc::new(Step::Rebuild {
                    binary: bytes(image.bytes()),
                }),
                (None, None) => {
                    return Err(Error::Operation("the program has no source or binary"));
                }
            };
            Ok(Some(Task::Ask(step)))
        })
    }

    /// Compiles the source to an object, for [`begin_link`](Self::begin_link).
    pub fn begin_compile(
        &self,
        devices: &[Device],
        options: OsString,
        headers: Vec<Header>,
    ) -> Result<Job> {
        let source = self
            .source()
            .ok_or(Error::Operation("the program has no source"))?;
        let step = Arc::new(Step::Compile {
            source: bytes(source),
            headers,
        });
        self.begin(devices, options, |_, _| Ok(Some(Task::Ask(step.clone()))))
    }

    /// A new program, and the job that links it for each device that `inputs` are compiled for.
    pub fn begin_link(
        context: &Context,
        devices: &[Device],
        options: OsString,
        inputs: &[Self],
    ) -> Result<(Self, Job)> {
        for input in inputs {
            context.check_owns("a program", input.context())?;
        }
        let program = Self::new(context, devices, None);
        let job = program.begin(devices, options, |device, _| {
            let builds = inputs.iter().filter_map(|it| it.build_for(device).ok());
            let builds: Vec<_> = builds.collect();
            if builds.iter().any(|it| it.status == BuildStatus::InProgress) {
                return Err(Error::Operation("an input is still being compiled"));
            }
            let images = builds.iter().filter_map(|it| it.binary.as_ref());
            let linkable = images.filter(|it| it.manifest().kind != Kind::Executable);
            let binaries: Vec<_> = linkable.map(|it| bytes(it.bytes())).collect();
            match binaries.len() {
                0 => Ok(None),
                n if n == inputs.len() => Ok(Some(Task::Ask(Arc::new(Step::Link { binaries })))),
                _ => Err(Error::Operation(
                    "only some inputs are objects or libraries for a device",
                )),
            }
        })?;

        Ok((program, job))
    }

    fn begin(
        &self,
        devices: &[Device],
        options: OsString,
        plan: impl Fn(&Device, &Slot) -> Result<Option<Task>>,
    ) -> Result<Job> {
        let mut state = self.0.state.lock();
        let mut tasks = Vec::new();
        for device in devices.iter().rev() {
            let index = self.index_of(device)?;
            if state.slots[index].build.status == BuildStatus::InProgress {
                return Err(Error::Operation("the program is already being built"));
            }
            tasks.extend(plan(device, &state.slots[index])?.map(|task| (index, task)));
        }
        if tasks.is_empty() {
            return Err(Error::Operation("no device has anything to build"));
        }
        if Arc::strong_count(&state.attachment.0) > 1 {
            return Err(Error::Operation("the program still has kernels"));
        }
        if tasks.iter().any(|(_, task)| matches!(task, Task::Ask(_))) {
            installation::compiler().map_err(Error::NoCompiler)?;
        }
        for (index, _) in &tasks {
            let slot = &mut state.slots[*index];
            slot.executable = None;
            slot.build = Build {
                status: BuildStatus::InProgress,
                options: options.clone(),
                binary: slot.given.clone(),
                ..Build::default()
            };
        }
        drop(state);
        Job::new(self.clone(), options, tasks)
    }

    fn slot_for<'s>(&self, state: &'s State, device: &Device) -> Option<&'s Slot> {
        let ours = || {
            device
                .lineage()
                .filter_map(|it| Some(&state.slots[self.index_of(it).ok()?]))
        };
        let is_used = |slot: &&Slot| slot.build.status != BuildStatus::None || slot.given.is_some();
        ours().find(is_used).or_else(|| ours().next())
    }

    fn index_of(&self, device: &Device) -> Result<usize> {
        match self.0.devices.contains(device) {
            true => self.context().index_of(device),
            false => Err(Error::ForeignDevice),
        }
    }
}

fn bytes(bytes: &[u8]) -> ByteBuf {
    ByteBuf::from(bytes)
}
