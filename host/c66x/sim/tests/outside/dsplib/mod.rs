//! TI's DSPLIB, as TI's compiler built it for the C66x, against the mathematics that it stands for.

mod algebra;
mod fft;
mod filters;
mod vectors;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use sidecore_c66x_isa::{Address, Register, Source, forms};
use sidecore_c66x_sim::{Core, Counters, Executable, Issued, Stop};

use crate::{Toolchain, boot, ddr, output_of, path_from, report, source_file};

const MUST_PASS: usize = 40;
const MAX_CYCLES: u64 = 50_000_000;
/// Arrays lie this far into DDR, well past the library.
const HEAP_OFFSET: u32 = 0x1000_0000;
/// Zeros around each array, since pipelined loops read beyond their data.
const MARGIN: u32 = 256;

/// The type of an array's elements. On the host they are all `f64`, which holds each exactly.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    I16,
    I32,
    F32,
    F64,
}

impl Kind {
    fn encode(self, value: f64) -> Vec<u8> {
        match self {
            Self::I16 => (value.round() as i16).to_le_bytes().into(),
            Self::I32 => (value.round() as i32).to_le_bytes().into(),
            Self::F32 => (value as f32).to_le_bytes().into(),
            Self::F64 => value.to_le_bytes().into(),
        }
    }

    fn decode(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I16 => i16::from_le_bytes(bytes[..2].try_into().unwrap()).into(),
            Self::I32 => i32::from_le_bytes(bytes[..4].try_into().unwrap()).into(),
            Self::F32 => f32::from_le_bytes(bytes[..4].try_into().unwrap()).into(),
            Self::F64 => f64::from_le_bytes(bytes[..8].try_into().unwrap()),
        }
    }

    fn bytes(self) -> usize {
        self.encode(0.0).len()
    }

    /// How far rounding may take a result that is made of numbers near 1.
    fn tolerance(self) -> f64 {
        match self {
            Self::I16 | Self::I32 => 0.0,
            Self::F32 => 1e-4,
            Self::F64 => 1e-11,
        }
    }

    /// How the names of its routines start.
    fn prefix(self) -> &'static str {
        match self {
            Self::I16 | Self::I32 => "DSP",
            Self::F32 => "DSPF_sp",
            Self::F64 => "DSPF_dp",
        }
    }
}

/// An array in simulated memory, and what it held at first.
struct Array {
    at: u32,
    kind: Kind,
    values: Vec<f64>,
}

impl std::ops::Index<usize> for Array {
    type Output = f64;

    fn index(&self, index: usize) -> &f64 {
        &self.values[index]
    }
}

struct Library<'a> {
    executable: Executable<'a>,
    core: Core,
    stack: Address,
    free: Address,
    random: fastrand::Rng,
    /// The routine that was called last, which gets the blame for a wrong answer.
    current: String,
    verdicts: BTreeMap<String, Result<(), String>>,
}

impl Library<'_> {
    fn array(&mut self, kind: Kind, values: impl IntoIterator<Item = f64>) -> Array {
        let bytes: Vec<_> = values
            .into_iter()
            .flat_map(|one| kind.encode(one))
            .collect();
        let at = self.free + MARGIN;
        self.free = Address((at.0 + bytes.len() as u32).next_multiple_of(MARGIN));
        self.core.write_memory(at, &bytes).unwrap();
        let values = bytes.chunks(kind.bytes()).map(|one| kind.decode(one));
        Array {
            at: at.0,
            kind,
            values: values.collect(),
        }
    }

    fn zeros(&mut self, kind: Kind, count: usize) -> Array {
        self.array(kind, vec![0.0; count])
    }

    /// Numbers between `-limit` and `limit`.
    fn random(&mut self, kind: Kind, count: usize, limit: f64) -> Array {
        let values: Vec<_> = (0..count)
            .map(|_| limit * (2.0 * self.random.f64() - 1.0))
            .collect();
        self.array(kind, values)
    }

    fn read(&self, array: &Array) -> Vec<f64> {
        let size = array.kind.bytes();
        let mut bytes = vec![0; array.values.len() * size];
        self.core
            .read_memory(Address(array.at), &mut bytes)
            .unwrap();
        bytes
            .chunks(size)
            .map(|one| array.kind.decode(one))
            .collect()
    }

    /// Returns A4, read as a `kind`.
    fn call(&mut self, kind: Kind, name: &str, arguments: &[u32]) -> f64 {
        self.current = format!("{}_{name}", kind.prefix());
        let routine = self.executable.address_of(&self.current).unwrap();
        self.core
            .prepare_call(routine, self.stack, arguments)
            .unwrap();
        match self.core.run(MAX_CYCLES) {
            Ok(Stop::Returned) => {}
            failure => {
                self.judge(Err(
                    failure.map_or_else(|e| e.to_string(), |s| format!("{s:?}"))
                ));
                self.core.load(&self.executable).unwrap();
            }
        }
        let result = [4, 5].map(|number| self.core.register(Register::a(number)).to_le_bytes());
        kind.decode(result.as_flattened())
    }

    fn judge(&mut self, verdict: Result<(), String>) {
        let so_far = self.verdicts.entry(self.current.clone()).or_insert(Ok(()));
        *so_far = so_far.clone().and(verdict);
    }

    fn compare(&mut self, found: &[f64], expected: &[f64], tolerance: f64) {
        assert_eq!(found.len(), expected.len());
        assert!(
            expected.iter().any(|one| one.abs() > 20.0 * tolerance),
            "{}",
            self.current
        );
        let is_right = |&index: &usize| (found[index] - expected[index]).abs() <= tolerance;
        self.judge(match (0..found.len()).find(|index| !is_right(index)) {
            Some(at) => Err(format!(
                "[{at}] of {} is {}, not {}",
                found.len(),
                found[at],
                expected[at]
            )),
            None => Ok(()),
        });
    }

    /// Checks each element of `array` against a function of its index.
    fn expect(&mut self, array: &Array, element: impl Fn(usize) -> f64) {
        self.expect_within(array, array.kind.tolerance(), element);
    }

    fn expect_within(&mut self, array: &Array, tolerance: f64, element: impl Fn(usize) -> f64) {
        let expected: Vec<_> = (0..array.values.len()).map(element).collect();
        self.compare(&self.read(array), &expected, tolerance);
    }
}

fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    (0..count).map(term).sum()
}

/// An arithmetic shift to the right.
fn shifted(value: f64, bits: i32) -> f64 {
    (value / 2f64.powi(bits)).floor()
}

/// Part `part` (0 real, 1 imaginary) of the product of elements `i` of `a` and `j` of `b`.
fn complex_product(a: &[f64], i: usize, b: &[f64], j: usize, part: usize) -> f64 {
    let (ar, ai, br, bi) = (a[2 * i], a[2 * i + 1], b[2 * j], b[2 * j + 1]);
    [ar * br - ai * bi, ar * bi + ai * br][part]
}

/// Checks every routine, and returns how many there are, with the core's counts at the end.
fn check_all(file: &[u8], prepare: impl FnOnce(&mut Core)) -> (usize, Counters) {
    let executable = Executable::parse(file).unwrap();
    let (mut core, stack) = boot(&executable);
    prepare(&mut core);
    let mut library = Library {
        executable,
        core,
        stack,
        free: ddr() + HEAP_OFFSET,
        random: fastrand::Rng::with_seed(6678),
        current: String::new(),
        verdicts: BTreeMap::new(),
    };
    for check in [vectors::check, filters::check, algebra::check, fft::check] {
        check(&mut library);
    }
    let wrong: Vec<_> = library
        .verdicts
        .iter()
        .filter(|(_, one)| one.is_err())
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    (library.verdicts.len(), library.core.counters())
}

#[test]
fn dsplib_gives_the_right_answers() {
    let Some(archive) = path_from("SIDECORE_DSPLIB", "DSPLIB") else {
        return;
    };
    let Some(toolchain) = Toolchain::find("DSPLIB") else {
        return;
    };
    let program = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut gcc = toolchain.gcc();
    // The archive defines some names twice.
    gcc.arg("-Wl,--allow-multiple-definition,--whole-archive")
        .args([archive, "-Wl,--no-whole-archive".into()])
        .args(["runtime.c", "dsplib/mathlib.c"].map(source_file));
    output_of(gcc.args(["-lm", "-o"]).arg(&program)).unwrap();

    let file = std::fs::read(&program).unwrap();
    let (routines, counters) = check_all(&file, |_| {});
    report(format_args!(
        "DSPLIB: {routines} routines give the right answers, in {} cycles with {} cross-path stalls",
        counters.cycles, counters.cross_path_stalls
    ));
    assert!(routines >= MUST_PASS);

    // A tracer takes the simulator off its fast path, which must change nothing.
    let executed = Arc::new(Mutex::new(HashSet::new()));
    let record = executed.clone();
    let tracer = move |issued: Issued| {
        let instruction = issued.code.instruction.as_ref();
        let form = instruction
            .filter(|_| issued.is_enabled)
            .map(|one| one.form);
        record.lock().unwrap().extend(form);
    };
    let traced = check_all(&file, |core| core.set_tracer(tracer));
    assert_eq!(traced, (routines, counters));

    // The table credits DSPLIB with exactly those of the C66x's own forms that ran here.
    let executed = executed.lock().unwrap();
    let traceable = forms()
        .iter()
        .filter(|form| !form.mnemonic.is_loop_control());
    let additions = traceable.filter(|form| form.source() != Source::Binutils);
    let (ran, idle): (Vec<_>, Vec<_>) = additions.partition(|&form| executed.contains(form));
    report(format_args!(
        "  they ran {} of the C66x's own forms",
        ran.len()
    ));
    let mut mislabelled: Vec<_> = ran
        .iter()
        .filter(|f| f.source() != Source::Dsplib)
        .collect();
    mislabelled.extend(idle.iter().filter(|form| form.source() == Source::Dsplib));
    assert!(mislabelled.is_empty(), "wrong source: {mislabelled:?}");
}
