//! `sidecore info`, `run` and `inspect`, as installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use npyz::{NpyFile, WriterBuilder};
use tempfile::TempDir;

const DEVICES: [&str; 2] = ["cpu", "qemu"];
const SOURCE: &str = r#"
#include "gain.h"
typedef struct { char bias; long step; } Ramp;
kernel void scale(global const float *x, global float *y, float by) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    y[i] += x[i] * by * GAIN;
}
kernel void spread(int3 v, global int3 *y, local int *shared, Ramp ramp, global int *unused) {
    size_t i = get_local_id(0);
    shared[i] = ramp.bias + ramp.step * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = v * shared[1 - i] + (unused != 0);
}
"#;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::with_prefix("with space ").unwrap());
        fs::create_dir(folder.0.path().join("it's")).unwrap();
        folder.write("it's/k.cl", SOURCE);
        folder.write("it's/gain.h", "#define GAIN 10\n");
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write_npy<T: npyz::AutoSerialize>(&self, name: &str, shape: &[u64], values: &[T]) {
        let mut file = Vec::new();
        let options = npyz::WriteOptions::<T>::new().default_dtype().shape(shape);
        let mut writer = options.writer(&mut file).begin_nd().unwrap();
        values.iter().for_each(|it| writer.push(it).unwrap());
        writer.finish().unwrap();
        self.write(name, file);
    }

    fn command(&self, device: &str, line: &str) -> Command {
        let mut words = line.split(' ');
        let programs = Path::new(env!("SIDECORE_PREFIX")).join("bin");
        let mut command = Command::new(programs.join(words.next().unwrap()));
        command
            .args(words)
            .current_dir(&self.0)
            .env_remove("SIDECORE_PREFIX")
            .env("SIDECORE_DEVICE", device)
            .env("SIDECORE_CACHE_DIR", self.0.path().join("cache"));
        command
    }

    /// Standard output if the command succeeds, and otherwise standard error.
    fn run(&self, device: &str, line: &str) -> Result<String, String> {
        let output = self.command(device, line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        match output.status.success() {
            true => Ok(text(output.stdout)),
            false => Err(text(output.stderr)),
        }
    }
}

#[test]
fn info_starts_each_device_and_names_a_wrong_one() {
    let folder = Folder::new();
    let info = folder.run("cpu,qemu", "sidecore info").unwrap();
    assert!(
        info.contains("Device 0: Sidecore cpu (simulated am572x)"),
        "{info}"
    );
    assert!(
        info.contains("Device 1: Sidecore qemu (simulated am572x)"),
        "{info}"
    );
    assert_eq!(info.matches("  starts ").count(), 2, "{info}");
    assert!(
        folder
            .run("gpu", "sidecore info")
            .unwrap_err()
            .contains("names `gpu`")
    );
}

#[test]
fn run_reads_and_writes_npy_and_raw_files() {
    let folder = Folder::new();
    folder.write_npy("x.npy", &[2, 3], &[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let raw = |values: [f32; 6]| values.map(f32::to_le_bytes).concat();
    folder.write("start.bin", raw([0.5; 6]));
    for device in DEVICES {
        let run = |values| {
            folder.run(
                device,
                &format!("sidecore run it's/k.cl scale -g 3,2 {values}"),
            )
        };
        run("x.npy out=y.npy -2").unwrap();
        let file = folder.read("y.npy");
        let y = NpyFile::new(&file[..]).unwrap();
        assert_eq!(y.shape(), [2, 3]);
        assert_eq!(
            y.into_vec::<f32>().unwrap(),
            [-20.0, -40.0, -60.0, -80.0, -100.0, -120.0]
        );

        run("-- -1,2,3,4,5,6 out:start.bin=y.bin 1").unwrap();
        assert_eq!(
            folder.read("y.bin"),
            raw([-9.5, 20.5, 30.5, 40.5, 50.5, 60.5])
        );
    }
}

#[test]
fn run_takes_a_binary_with_vector_struct_and_local_arguments() {
    let folder = Folder::new();
    folder.write("ramp", [3_i64, 100].map(i64::to_le_bytes).concat());
    folder.run("cpu", "clocl --device cpu it's/k.cl").unwrap();
    for device in DEVICES {
        let printed = folder.run(
            device,
            "sidecore run k.out spread -g 2 -l 2 1,2,-3 out=- 8 ramp null",
        );
        assert_eq!(printed.unwrap(), "103,206,-309\n3,6,-9\n");
    }
}

#[test]
fn run_refuses_what_it_would_misread() {
    let folder = Folder::new();
    folder.write_npy("double.npy", &[2], &[1.0_f64, 2.0]);
    folder.write_npy("whole.npy", &[2], &[1.0_f32, 2.0]);
    folder.write("cut.npy", folder.read("whole.npy").split_last().unwrap().1);
    folder.write("odd", [0; 7]);
    folder.write("y", "kept");
    for (values, cause) in [
        ("double.npy out=y 1", "it holds '<f8', not '<f4'"),
        ("cut.npy out=y 1", "not what its header says"),
        (
            "odd out=y 1",
            "7 bytes are not a whole number of 4-byte elements",
        ),
        ("absent out=y 1", "`absent` for `global const float* x`"),
        ("1,2 out:1,2=y 1", "not a shape such as 64x3, nor a file"),
        ("1,2 out= 1", "name a file for the result"),
        ("1,2 out=y out=y", "only a pointer can give a result"),
        ("1,2 out=y 1,2", "cannot have 8 bytes"),
        ("1,2 out=y", "takes 3 arguments, not 2"),
        ("1,2 out=y 1 -l 3", "does not divide the global size"),
        (
            "null out=y 1",
            "kernel `scale` reached outside device memory",
        ),
    ] {
        let error = folder.run(
            "cpu",
            &format!("sidecore run it's/k.cl scale -g 2 {values}"),
        );
        let error = error.unwrap_err();
        assert_eq!(error.matches(cause).count(), 1, "{values}: {error}");
    }
    assert_eq!(folder.read("y"), b"kept");
}

#[test]
fn run_names_a_fault_even_with_no_log() {
    let folder = Folder::new();
    let mut run = folder.command("cpu", "sidecore run it's/k.cl scale -g 2 null out=- 1");
    let output = run.env("SIDECORE_LOG", "off").output().unwrap();
    assert!(!output.status.success());
    assert!(output.stderr.starts_with(b"error: kernel `scale` reached"));
}

#[test]
fn run_takes_an_extension_in_capitals_and_warns_of_text() {
    let folder = Folder::new();
    folder.write("it's/K.CL", SOURCE);
    folder.write("x.CSV", "1.0\n2.0\n");
    let mut run = folder.command("cpu", "sidecore run it's/K.CL scale -g 2 x.CSV out=- 0");
    let output = run.output().unwrap();
    assert_eq!(output.stdout, b"0\n0\n");
    assert!(output.stderr.starts_with(b"warning: x.CSV is read as raw"));
}

#[test]
fn inspect_shows_kernels_and_extracts_bitcode() {
    let folder = Folder::new();
    folder.run("cpu", "clocl --device qemu it's/k.cl").unwrap();
    let shown = folder
        .run("cpu", "sidecore inspect k.out --bitcode k.bc")
        .unwrap();
    assert!(shown.contains("for cortex-m"), "{shown}");
    assert!(
        shown.contains("kernel scale(global const float* x, global float* y, float by)"),
        "{shown}"
    );
    assert_eq!(
        folder
            .run("cpu", "sidecore run k.bc scale -g 1 2 out=- 3")
            .unwrap(),
        "60\n"
    );

    let binary = folder.read("k.out");
    folder.write("cut.out", &binary[..binary.len() / 2]);
    assert!(
        folder
            .run("cpu", "sidecore inspect cut.out")
            .unwrap_err()
            .contains("damaged")
    );
}
