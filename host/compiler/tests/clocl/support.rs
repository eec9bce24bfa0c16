use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use sidecore_build::{ByteBuf, Failure, Message, Reply, Request, SERVE, Step};
use sidecore_image::{Image, Kernel, Target};
use tempfile::TempDir;

pub const CLOCL: &str = env!("CARGO_BIN_EXE_clocl");
pub const EMPTY_KERNEL: &str = "kernel void k(void) {}\n";

/// An empty working directory for the compiler.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn image(&self, name: &str) -> Image {
        Image::parse(self.read(name)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    pub fn try_clocl(&self, arguments: &str) -> Output {
        let arguments = shlex::split(arguments).unwrap();
        self.command(CLOCL).args(arguments).output().unwrap()
    }

    #[track_caller]
    pub fn clocl(&self, arguments: &str) {
        let output = self.try_clocl(arguments);
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "clocl {arguments}: {log}");
    }

    pub fn ask(&self, step: Step, options: &str) -> Reply {
        serve(self.command(CLOCL).arg(SERVE), step, options)
    }

    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Reply {
        let source = bytes(source);
        self.ask(Step::Build { source }, options)
    }
}

pub fn serve(command: &mut Command, step: Step, options: &str) -> Reply {
    let request = Request {
        step,
        options: options.into(),
        target: Target::X86V3,
    };
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let input = child.stdin.as_mut().unwrap();
    input.write_all(&request.encode()).unwrap();
    Reply::decode(&child.wait_with_output().unwrap().stdout).unwrap()
}

pub fn bytes(text: impl AsRef<[u8]>) -> ByteBuf {
    text.as_ref().to_vec().into()
}

pub fn ask(step: Step, options: &str) -> Reply {
    Workspace::new().ask(step, options)
}

pub fn build(source: impl AsRef<[u8]>, options: &str) -> Reply {
    Workspace::new().build(source, options)
}

/// A kernel that compiles only if the condition holds.
pub fn asserting(condition: &str) -> String {
    format!("typedef char holds[({condition}) ? 1 : -1];\n{EMPTY_KERNEL}")
}

pub trait Expect {
    fn image(&self) -> Image;
    fn fails(&self, failure: Failure, saying: &str);

    #[track_caller]
    fn binary(&self) -> ByteBuf {
        bytes(self.image().bytes())
    }

    #[track_caller]
    fn kernel(&self) -> Kernel {
        self.image().manifest().kernels()[0].clone()
    }
}

impl Expect for Reply {
    #[track_caller]
    fn image(&self) -> Image {
        let Ok(binary) = &self.outcome else {
            panic!("the build failed: {}", self.log);
        };
        Image::parse(binary.to_vec()).unwrap()
    }

    #[track_caller]
    fn fails(&self, failure: Failure, saying: &str) {
        assert_eq!(self.outcome.as_ref().err(), Some(&failure), "{}", self.log);
        assert!(self.log.contains(saying), "no `{saying}` in: {}", self.log);
    }
}
