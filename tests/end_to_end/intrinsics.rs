//! TI's intrinsics, against their instructions on the simulator.

use std::fs;
use std::sync::Arc;

use sidecore_board::Board;
use sidecore_c66x_isa::{Address, Instruction, Register, Source, assemble};
use sidecore_c66x_sim::{Core, CoreId, Soc, Stop};
use support::*;

const HEADER: &str = include_str!("../../host/compiler/include/c6x.h");
const CASES: usize = 500;
const MOST_OPERANDS: usize = 4;

/// They are no instruction on registers. `known_answers` has them.
const COMPOSITE: &str = "_clr _complex_conjugate_mpysp _complex_mpysp _dadd_c _dmpysu4 \
    _dotpsu4hll _dup32_128 _ext _extu _get32_128 _hi128 _hill _ito128 _itoll _labs _llto128 _lo128 \
    _loll _lsadd _lssub _set _xorll_c";

type Quad = [u32; 4];

#[derive(Clone, Copy)]
struct Type(&'static str);

impl Type {
    fn words(self) -> usize {
        match self.0.trim_start_matches("__c6x_") {
            "int" | "unsigned" | "__word" | "float" | "short2" | "ushort2" => 1,
            "__x128_t" | "int4" | "float4" | "short8" | "ushort8" => 4,
            _ => 2,
        }
    }

    /// Integers favour the limits of their lanes. Floats stay clear of subnormals, which only the
    /// DSP flushes.
    fn sample(self, random: &mut fastrand::Rng) -> Quad {
        let number = |random: &mut fastrand::Rng| match random.u8(..4) {
            0 => f64::from(random.i8(..)) / 2.0,
            _ => (random.f64() - 0.5) * 2f64.powi(random.i32(-20..40)),
        };
        if self.0 == "double" {
            let bits = number(random).to_bits();
            return [bits as u32, (bits >> 32) as u32, 0, 0];
        }
        let style = random.u8(..5);
        [(); 4].map(|()| match style {
            _ if self.0.contains("float") => (number(random) as f32).to_bits(),
            0 => random.i32(-70..70).cast_unsigned(),
            1 => {
                u32::from_le_bytes([(); 4].map(|()| [0, 0, 1, 0x7f, 0x80, 0xff][random.usize(..6)]))
            }
            2 => [0x8000_0000, 0x8000_8000, 0x7fff_ffff, 0x7fff_8000][random.usize(..4)],
            _ => random.u32(..),
        })
    }

    /// Without the words that it lacks, and with one spelling for every NaN.
    fn canonical(self, mut words: Quad) -> Quad {
        words[self.words()..].fill(0);
        let double = f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0]));
        match self.0 {
            "float" if f32::from_bits(words[0]).is_nan() => [u32::MAX; 4],
            "double" if double.is_nan() => [u32::MAX; 4],
            _ => words,
        }
    }

    fn registers(self, first: usize) -> String {
        Vec::from_iter((first..first + self.words()).rev().map(|it| format!("a{it}"))).join(":")
    }
}

struct Intrinsic {
    name: &'static str,
    result: Type,
    operands: Vec<Type>,
}

impl Intrinsic {
    fn all() -> Vec<Self> {
        let lines = HEADER.lines().filter_map(|it| it.strip_prefix("__C6X(")?.strip_suffix(')'));
        let family = |line: &'static str| {
            let (result, rest) = line.split_once(", (").unwrap();
            let (operands, names) = rest.split_once("), ").unwrap();
            names.split(", ").map(move |name| Self {
                name,
                result: Type(result),
                operands: operands.split(", ").map(Type).collect(),
            })
        };
        lines.flat_map(family).collect()
    }

    fn kernel(&self) -> String {
        let Self { name, result: Type(result), operands } = self;
        let operand = |(at, Type(ty)): (_, &Type)| format!("*(global {ty} *)(in + {at})");
        let operands = Vec::from_iter(operands.iter().enumerate().map(operand)).join(", ");
        format!(
            "kernel void try{name}(global uint4 *out, global uint4 *in) {{
                in += {MOST_OPERANDS} * get_global_id(0);
                *(global {result} *)(out + get_global_id(0)) = {name}({operands});
            }}\n"
        )
    }

    fn cases(&self) -> Vec<[Quad; MOST_OPERANDS]> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut operand =
            |at| self.operands.get(at).map_or([0; 4], |it: &Type| it.sample(&mut random));
        (0..CASES).map(|_| std::array::from_fn(&mut operand)).collect()
    }

    /// Its instruction on each unit that has it, with sources from A16 up and the result in A8.
    fn instructions(&self) -> impl Iterator<Item = (String, Instruction)> {
        let mnemonic = match self.name {
            "_fabs" => "absdp",
            "_fabsf" => "abssp",
            "_clrr" | "_extr" | "_extur" | "_setr" => &self.name[1..self.name.len() - 1],
            "_ldotp2" | "_lnorm" => &self.name[2..],
            name => name[1..].trim_end_matches("ll"),
        };
        let sources = self.operands.iter().enumerate().map(|(at, it)| it.registers(16 + 4 * at));
        let operands = Vec::from_iter(sources.chain([self.result.registers(8)])).join(",");
        ["L1", "S1", "M1"].into_iter().filter_map(move |unit| {
            let text = format!("{mnemonic} .{unit} {operands}");
            let program = assemble(&text, Address(0)).ok()?;
            let code = u32::from_le_bytes(program.bytes()[..4].try_into().unwrap());
            Some((text, Instruction::decode(code, Default::default())?))
        })
    }

    fn simulate(&self, instruction: &str, soc: &Arc<Soc>) -> Verdict<Vec<Quad>> {
        const CODE: Address = Address(0x0080_0000);
        let mut core = Core::new(soc.clone(), CoreId(0))?;
        let program = assemble(&format!("{instruction}\nnop 9\nbnop .S2 b3,5"), CODE)?;
        core.write_memory(CODE, &program.bytes())?;
        let run = |case: [Quad; MOST_OPERANDS]| {
            core.prepare_call(CODE, CODE + 0x1000, &[])?;
            for (number, word) in (16..).zip(case.as_flattened()) {
                core.set_register(Register::a(number), *word);
            }
            assert_eq!(core.run(100)?, Stop::Returned);
            Ok([8, 9, 10, 11].map(|it| core.register(Register::a(it))))
        };
        self.cases().into_iter().map(run).collect()
    }
}

fn source(intrinsics: &[Intrinsic]) -> String {
    intrinsics.iter().map(Intrinsic::kernel).collect()
}

#[apply(on_each_device)]
fn each_agrees_with_its_instruction(cl: &Session) -> Verdict {
    let (intrinsics, soc) = (Intrinsic::all(), Arc::new(Soc::new(&Board::default())?));
    let program = cl.build(source(&intrinsics), "")?;
    let (mut composite, mut wrong) = (Vec::new(), Vec::new());
    for intrinsic in &intrinsics {
        let Some((instruction, _)) = intrinsic.instructions().next() else {
            composite.push(intrinsic.name);
            continue;
        };
        let cases = intrinsic.cases();
        let mut kernel = program.kernel(&format!("try{}", intrinsic.name))?;
        let actual =
            cl.results::<Quad, 1>(&mut kernel, CASES, &[&cl.context.buffer_from(&cases)?])?;
        let results = actual.into_iter().zip(intrinsic.simulate(&instruction, &soc)?);
        let results = results.map(|(a, b)| [a, b].map(|it| intrinsic.result.canonical(it)));
        if let Some((case, [actual, expected])) =
            cases.iter().zip(results).find(|(_, [a, b])| a != b)
        {
            let case = &case[..intrinsic.operands.len()];
            wrong.push(format!("{instruction} of {case:x?}: {actual:x?}, not {expected:x?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    composite.sort();
    same(&composite, COMPOSITE.split_whitespace());
    Ok(())
}

#[apply(once)]
fn the_c66x_uses_an_instruction_if_and_only_if_it_is_proven() -> Verdict {
    let intrinsics = Intrinsic::all();
    fs::write("all.cl", source(&intrinsics))?;
    installed("clocl").args(["--keep", "all.cl"]).run();
    let listing = fs::read_to_string("all.s")?;
    let mut wrong = Vec::new();
    for intrinsic in &intrinsics {
        let instructions = Vec::from_iter(intrinsic.instructions().map(|it| it.1));
        let Some(first) = instructions.first() else { continue };
        let is_proven =
            |it: &Instruction| matches!(it.form.source(), Source::Binutils | Source::Dsplib);
        // It takes four passes through the multiplier, where `mpy32` takes one.
        let is_wanted = instructions.iter().any(is_proven) && intrinsic.name != "_mpyidll";
        let (_, code) = listing.split_once(&format!("try{}.entry:", intrinsic.name)).unwrap();
        let code = code.split(".entry:").next().unwrap();
        if code.contains(&format!(" {} ", first.mnemonic())) != is_wanted {
            wrong.push(intrinsic.name);
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
    Ok(())
}

#[apply(on_each_device)]
fn known_answers(cl: &Session) -> Verdict {
    let claims = [
        "_ext(0x12f45678 + zero, 8, 24) == -12 && _extu(0x12f45678 + zero, 8, 24) == 0xf4",
        "_set(zero, 4, 11) == 0xff0 && _clr(~zero, 4, 11) == ~0xff0",
        "_dadd_c(-2, 0x500000001 + zero) == 0x3ffffffff",
        "_xorll_c(-2, 0x500000001 + zero) == 0xfffffffbffffffff",
        "_lsadd(0x7fffffffff, 1 + zero) == 0x7fffffffff && _lsadd(1 + zero, -3) == -2",
        "_lssub(-0x8000000000, 1 + zero) == -0x8000000000 && _labs(0x8000000000 + zero) == 0x7fffffffff",
        "all(_dmpysu4((char8)(-128, 1, 2, 3, 4, 5, 6, 127), (uchar8)(255 + zero)) \
            == (short8)(-32640, 255, 510, 765, 1020, 1275, 1530, 32385))",
        "_dotpsu4hll(0x8000800080008000, -1L + zero) == -4L * 32768 * 65535",
        "all(_complex_mpysp((float2)(2, 1 + zero), (float2)(4, 3)) == (float2)(10, -5))",
        "all(_complex_conjugate_mpysp((float2)(2, 1 + zero), (float2)(4, 3)) == (float2)(-2, 11))",
        "_itoll(1 + zero, -1) == 0x1ffffffff && _hill(0x100000002 + zero) == 1 && _loll(0x100000002 + zero) == 2",
        "all(_ito128(3, 2, 1, zero) == (uint4)(0, 1, 2, 3)) && all(_dup32_128(7 + zero) == 7)",
        "_hi128(_llto128(5, zero)) == 5 && _lo128(_llto128(zero, 6)) == 6 && _get32_128(_ito128(9, 8, 7, 6), zero + 2) == 8",
        "_hi(1.0 + zero) == 0x3ff00000 && _lo(_itod(zero, 5)) == 5 && _ftoi(_itof(77 + zero)) == 77",
        "_hif2(_ftof2(1, zero)) == 1 && _lof(_ftod(zero, 2)) == 2 && _get32f_128(_fto128(4, 3, 2, zero), 3) == 4",
        "_swap2(0x12345678 + zero) == 0x56781234 && _cmplt2(0x10002 + zero, 0x20001) == 2",
        "_spint(NAN + zero) == (signbit(NAN + zero) ? INT_MIN : INT_MAX) && _dpint(-INFINITY + zero) == INT_MIN",
        "_rcpsp(zero) == INFINITY && _rsqrdp(INFINITY + zero) == 0",
    ];
    let checks = claims.iter().enumerate().map(|(at, it)| format!("out[{at}] = {it};\n"));
    let checks = String::from_iter(checks);
    let mut kernel =
        cl.kernel(format!("kernel void k(global int *out, int zero) {{ {checks} }}"))?;
    let verdicts = cl.zeros::<i32>(claims.len())?;
    cl.run(&mut kernel, 1, &[&verdicts, &0])?;
    for (claim, verdict) in claims.iter().zip(cl.read::<i32>(&verdicts)?) {
        assert_eq!(verdict, 1, "{claim}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn memory_of_any_type_is_read_and_written_at_any_address(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "constant uchar table[4] = {0, 0xaa, 0xbb};
        kernel void k(global uchar *bytes, int odd) {
            local double shared[2];
            float own[2];
            _amem8(shared) = _mem8_const(bytes + odd);
            _mem4((char *)own + odd) = _amem4_const((local char *)shared + 4);
            _memd8(bytes + 16 + odd) = _amemd8_const(shared);
            _amem4(bytes) = _mem4_const((char *)own + odd);
            _mem2(bytes + 4 + odd) = _mem2_const(table + odd);
        }",
    )?;
    let mut expected = Vec::from_iter(0..32_u8);
    let bytes = cl.context.buffer_from(&expected)?;
    cl.run(&mut kernel, 1, &[&bytes, &1])?;
    expected.copy_within(1..9, 17);
    expected[..7].copy_from_slice(&[5, 6, 7, 8, 4, 0xaa, 0xbb]);
    same(&cl.read::<u8>(&bytes)?, expected);
    Ok(())
}
