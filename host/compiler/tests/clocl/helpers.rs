//! The C66x's helpers against the host's arithmetic, bit for bit.

use fastrand::Rng;
use zerocopy::IntoBytes;

use crate::simulator::Simulation;
use crate::support::Workspace;

const SAMPLES: usize = 6000;

/// An operand or a result.
trait Number: Copy + std::fmt::Debug {
    const NAME: &str;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn sample(random: &mut Rng) -> Self;

    fn stands_for(self, exact: Self) -> bool {
        self.bits() == exact.bits()
    }
}

/// Bits of every length, and with long runs, which lead to exact results and to ties.
fn awkward_bits(random: &mut Rng) -> u64 {
    let (bits, shift) = (random.u64(..), random.u32(..64));
    match random.u32(..6) {
        0 => bits >> shift,
        1 => !(bits >> shift),
        2 => bits << shift,
        3 => (1u64 << shift).wrapping_add_signed(random.i64(-2..=2)),
        4 => bits & random.u64(..) & random.u64(..),
        _ => bits,
    }
}

macro_rules! integer {
    ($($host:ty: $name:literal),*) => {$(
        impl Number for $host {
            const NAME: &str = $name;

            fn bits(self) -> u64 {
                self as u64
            }

            fn with_bits(bits: u64) -> Self {
                bits as Self
            }

            /// Never a divisor for which C has no quotient.
            fn sample(random: &mut Rng) -> Self {
                Some(awkward_bits(random) as Self).filter(|&it| it != 0 && it != !0).unwrap_or(3)
            }
        }
    )*};
}

macro_rules! float {
    ($($host:ty: $name:literal),*) => {$(
        impl Number for $host {
            const NAME: &str = $name;

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn sample(random: &mut Rng) -> Self {
                let (bias, digits) = (Self::MAX_EXP as u64 - 1, Self::MANTISSA_DIGITS - 1);
                let special = [0.0, 1.0, 0.5, Self::MAX, Self::INFINITY, Self::NAN];
                let exponent = match random.u32(..8) {
                    0 => random.u64(1..=2 * bias),
                    1 => random.choice([1, 2, 2 * bias - 1, 2 * bias]).unwrap(),
                    2 => bias - 2 + random.u64(..68),
                    _ => bias - 3 + random.u64(..8),
                };
                let magnitude = match random.u32(..8) {
                    0 => random.choice(special).unwrap(),
                    _ => Self::with_bits(exponent << digits | awkward_bits(random) % (1 << digits)),
                };
                if random.bool() { magnitude } else { -magnitude }
            }

            /// Among subnormals the host rounds more coarsely, and so may reach the least normal.
            fn stands_for(self, exact: Self) -> bool {
                let flushed = (0.0 as Self).copysign(exact).bits();
                match exact.abs() {
                    _ if exact.is_nan() => self.is_nan(),
                    ..=Self::MIN_POSITIVE if self.bits() == flushed => true,
                    _ => self.bits() == exact.bits() && !exact.is_subnormal(),
                }
            }
        }
    )*};
}

integer!(i16: "short", i32: "int", u32: "unsigned", i64: "long long", u64: "unsigned long long");
float!(f32: "float", f64: "double");

/// `expression` is C in `a`, `b` and `c`.
fn check<T: Number, R: Number>(expression: &str, exact: fn(T, T, T) -> R) {
    let (operand, result) = (T::NAME, R::NAME);
    let source = format!(
        "union {{ {operand} operand; {result} result; long long room; }} cells[{SAMPLES}][3];
        void map(void) {{
            for (int i = 0; i < {SAMPLES}; i++) {{
                {operand} a = cells[i][0].operand, b = cells[i][1].operand, c = cells[i][2].operand;
                cells[i][0].result = {expression};
            }}
        }}"
    );
    let workspace = Workspace::new();
    workspace.write("map.c", source);
    workspace.clocl("--bare map.c -o map.o");
    workspace.clocl("--executable map.o -o map");
    let program = workspace.read("map");
    let mut simulation = Simulation::new(&program);

    let mut random = Rng::with_seed(66);
    let samples = Vec::from_iter((0..SAMPLES).map(|_| [(); 3].map(|()| T::sample(&mut random))));
    let mut cells = Vec::from_iter(samples.iter().map(|it| it.map(T::bits)));
    let address = simulation.address_of("cells");
    simulation
        .core
        .write_memory(address, cells.as_bytes())
        .unwrap();
    simulation.call("map");
    simulation
        .core
        .read_memory(address, cells.as_mut_bytes())
        .unwrap();
    for ([a, b, c], [result, ..]) in samples.into_iter().zip(cells) {
        let (result, exact) = (R::with_bits(result), exact(a, b, c));
        assert!(
            result.stands_for(exact),
            "{expression} for {operand} {a:?}, {b:?}, {c:?} is {exact:?}, not {result:?}"
        );
    }
}

#[test]
fn integers_are_divided() {
    macro_rules! each {
        ($($host:ty),*) => {$(
            check::<$host, _>("a / b", |a, b, _| a / b);
            check::<$host, _>("a % b", |a, b, _| a % b);
            check::<$host, _>("a / 1000", |a, _, _| a / 1000);
        )*};
    }
    each!(i16, i32, u32, i64, u64);
    // Exact quotients, and those that fall just short.
    check::<u32, _>("(a - a % b - c % 2) / b", |a, b, c| {
        (a - a % b).wrapping_sub(c % 2) / b
    });
    check::<u64, _>("(a - a % b - c % 2) / b", |a, b, c| {
        (a - a % b).wrapping_sub(c % 2) / b
    });
}

/// Checks C's function for each floating-point type.
macro_rules! check_floats {
    ($name:literal $arguments:literal, $exact:expr) => {
        check::<f32, f32>(concat!("__builtin_", $name, "f", $arguments), $exact);
        check::<f64, f64>(concat!("__builtin_", $name, $arguments), $exact);
    };
}

#[test]
fn quotients_and_roots_are_correctly_rounded() {
    check::<f32, _>("a / b", |a, b, _| a / b);
    check::<f32, _>("a / 3.7f", |a, _, _| a / 3.7);
    check::<f64, _>("a / b", |a, b, _| a / b);
    check_floats!("sqrt" "(a)", |a, _, _| a.sqrt());
    check_floats!("fmod" "(a, b)", |a, b, _| a % b);
}

#[test]
fn fused_operations_round_once() {
    check_floats!("fma" "(a, b, c)", |a, b, c| a.mul_add(b, c));
    // All but the product's rounding error cancels.
    check_floats!("fma" "(a, b, a > 1 && b > 1 ? -(a * b) : c)", |a, b, c| {
        a.mul_add(b, if a > 1.0 && b > 1.0 { -(a * b) } else { c })
    });
}

#[test]
fn floats_are_rounded_to_whole_numbers() {
    check_floats!("floor" "(a)", |a, _, _| a.floor());
    check_floats!("ceil" "(a)", |a, _, _| a.ceil());
    check_floats!("trunc" "(a)", |a, _, _| a.trunc());
    check_floats!("round" "(a)", |a, _, _| a.round());
    check_floats!("rint" "(a)", |a, _, _| a.round_ties_even());
}

#[test]
fn long_integers_are_converted() {
    macro_rules! each {
        ($($integer:ty: $float:ty),*) => {$(
            check::<$integer, _>("a", |a, _, _| a as $float);
            // The helpers saturate as Rust does, where C leaves the result open.
            check::<$float, _>("a", |a, _, _| a as $integer);
        )*};
    }
    each!(i64: f32, u64: f32, i64: f64, u64: f64);
}
