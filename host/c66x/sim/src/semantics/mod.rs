//! What each instruction does.
//!
//! Most are plain functions of their operands. Where a mnemonic has forms of several widths, an
//! instruction gets the function whose types have the sizes of its operands. Lanes are arrays, with
//! the least significant first.

mod float;
mod flow;
mod fpu;
mod integer;
mod memory;
mod multiply;
mod operation;
mod packed;

use sidecore_c66x_isa::Instruction;

pub(crate) use self::float::float_status_of;
pub(crate) use self::fpu::FloatStatus;
use self::operation::{Operation, Status, custom, custom_if};
use crate::cpu::Cpu;
use crate::packet::Op;

#[derive(Clone, Copy)]
struct Meaning {
    suits: fn(&Instruction) -> bool,
    run: fn(&mut Cpu, &Op),
}

macro_rules! meanings {
    ($($mnemonics:pat => $($function:expr),+;)*) => {
        &[$($(Meaning {
            suits: |instruction| {
                matches!(instruction.mnemonic(), $mnemonics)
                    && super::Operation::suits($function, instruction)
            },
            run: {
                #[inline(always)]
                fn run(cpu: &mut $crate::cpu::Cpu, op: &$crate::packet::Op) {
                    super::Operation::run($function, cpu, op);
                }
                run
            },
        },)+)*]
    };
}
use meanings;

/// An instruction gets the first meaning that suits it. The first sixteen are the quickest to reach.
const GROUPS: [&[Meaning]; 10] = [
    memory::COMMON,
    float::COMMON,
    integer::COMMON,
    flow::COMMON,
    memory::MEANINGS,
    flow::MEANINGS,
    integer::MEANINGS,
    float::MEANINGS,
    multiply::MEANINGS,
    packed::MEANINGS,
];

/// The number of a meaning, counting through all the groups.
#[derive(Clone, Copy)]
pub(crate) struct Action(u16);

impl Action {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let mut meanings = GROUPS.into_iter().flatten();
        let index = meanings.position(|meaning| (meaning.suits)(instruction))?;
        Some(Self(index as u16))
    }

    const fn function(self) -> fn(&mut Cpu, &Op) {
        let (mut group, mut index) = (0, self.0 as usize);
        while group < GROUPS.len() {
            if index < GROUPS[group].len() {
                return GROUPS[group][index].run;
            }
            index -= GROUPS[group].len();
            group += 1;
        }
        |_, _| unreachable!("every action comes from `Action::of`")
    }

    #[inline(never)]
    pub fn run(self, cpu: &mut Cpu, op: &Op) {
        self.run_inline(cpu, op);
    }

    /// Finds the function by a tree of tests. Hosts that guard against Spectre hardly predict
    /// indirect calls, and one of those then costs as much as the rest of an instruction.
    #[inline(always)]
    pub fn run_inline(self, cpu: &mut Cpu, op: &Op) {
        macro_rules! choose {
            ($number:expr;) => {
                (const { Self($number).function() })(cpu, op)
            };
            ($number:expr; $bit:literal $($lower:literal)*) => {
                if self.0 < $number + $bit {
                    choose!($number; $($lower)*)
                } else {
                    choose!($number + $bit; $($lower)*)
                }
            };
        }
        match self.0 {
            ..16 => choose!(0; 8 4 2 1),
            16..144 => choose!(16; 64 32 16 8 4 2 1),
            144..400 => choose!(144; 128 64 32 16 8 4 2 1),
            _ => self.function()(cpu, op),
        }
    }
}

/// Clamps values, and has the saturation bits of CSR and SSR set if it had to.
struct Saturation(bool);

impl Saturation {
    fn clamp(&mut self, value: i128, bits: u32) -> i64 {
        let clamped = value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1);
        self.0 |= clamped != value;
        clamped as i64
    }

    fn word(&mut self, value: i64) -> i32 {
        let clamped = value.clamp(i32::MIN.into(), i32::MAX.into());
        self.0 |= clamped != value;
        clamped as i32
    }
}

impl Status for Saturation {
    #[inline(always)]
    fn lend<R>(cpu: &mut Cpu, op: &Op, to: impl FnOnce(&mut Self) -> R) -> R {
        let mut saturation = Self(false);
        let result = to(&mut saturation);
        if saturation.0 {
            cpu.note_saturation(op);
        }
        result
    }
}

#[inline(always)]
fn zip<A: Copy, B: Copy, R, const N: usize>(
    a: [A; N],
    b: [B; N],
    mut f: impl FnMut(A, B) -> R,
) -> [R; N] {
    std::array::from_fn(|lane| f(a[lane], b[lane]))
}

/// `f` on two lanes.
fn x2<A: Copy, B: Copy, R>(f: impl Fn(A, B) -> R) -> impl Fn([A; 2], [B; 2]) -> [R; 2] {
    lanes(f)
}

fn x4<A: Copy, B: Copy, R>(f: impl Fn(A, B) -> R) -> impl Fn([A; 4], [B; 4]) -> [R; 4] {
    lanes(f)
}

fn x8<A: Copy, B: Copy, R>(f: impl Fn(A, B) -> R) -> impl Fn([A; 8], [B; 8]) -> [R; 8] {
    lanes(f)
}

fn lanes<A: Copy, B: Copy, R, const N: usize>(
    f: impl Fn(A, B) -> R,
) -> impl Fn([A; N], [B; N]) -> [R; N] {
    move |a, b| zip(a, b, &f)
}

#[cfg(test)]
mod tests {
    use sidecore_c66x_isa::{Header, Mnemonic, Place, forms};

    #[test]
    fn every_form_has_a_meaning() {
        let mut random = fastrand::Rng::with_seed(1);
        for form in forms() {
            let mut samples = (0..10_000).filter_map(|_| {
                let header = Some(Header(random.u32(..)));
                let place = Place {
                    header,
                    ..Place::default()
                };
                form.decode(form.code_with(random.u32(..)), place)
            });
            let instruction = samples.next().expect("the form can be decoded");
            let only_steers = form.mnemonic.is_loop_control()
                || matches!(form.mnemonic, Mnemonic::Nop | Mnemonic::Idle);
            assert_eq!(
                super::Action::of(&instruction).is_none(),
                only_steers,
                "{form:?}"
            );
        }
    }
}
