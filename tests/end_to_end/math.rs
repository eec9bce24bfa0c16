//! Floating-point built-ins against the host's, within the specification's error bounds.

use std::f64::consts::PI;
use std::ops::Range as Interval;

use support::*;

/// An expression in `x` and `y`, its value, where to sample it, and its bound in units in the
/// last place for `float` and for `double`.
struct Function(&'static str, fn(f64, f64) -> f64, Interval<f64>, [f64; 2]);

const EXACT: [f64; 2] = [0.0; 2];
const ROUNDED: [f64; 2] = [0.5, 0.0];

const FUNCTIONS: &[Function] = &[
    Function("x * y", |x, y| x * y, -1e9..1e9, ROUNDED),
    Function("x / y", |x, y| x / y, -1e9..1e9, [2.5, 0.0]),
    Function("fma(x, y, -(x))", |x, y| x.mul_add(y, -x), 0.5..2.0, ROUNDED),
    Function("sqrt(x)", |x, _| x.sqrt(), 0.0..1e9, [3.0, 0.0]),
    Function("rsqrt(x)", |x, _| x.sqrt().recip(), 0.0..1e9, [2.0; 2]),
    Function("cbrt(x)", |x, _| x.cbrt(), -1e9..1e9, [2.0; 2]),
    Function("hypot(x, y)", f64::hypot, -1e30..1e30, [4.0; 2]),
    Function("sin(x)", |x, _| x.sin(), -10.0..10.0, [4.0; 2]),
    Function("sin(x)", |x, _| x.sin(), -1e30..1e30, [4.0; 2]),
    Function("cos(x)", |x, _| x.cos(), -1e5..1e5, [4.0; 2]),
    Function("tan(x)", |x, _| x.tan(), -100.0..100.0, [5.0; 2]),
    Function("sinpi(x)", |x, _| (x * PI).sin(), -0.5..0.5, [4.0; 2]),
    Function("asin(x)", |x, _| x.asin(), -1.0..1.0, [4.0; 2]),
    Function("acos(x)", |x, _| x.acos(), -1.0..1.0, [4.0; 2]),
    Function("atan(x)", |x, _| x.atan(), -50.0..50.0, [5.0; 2]),
    Function("atan2(x, y)", f64::atan2, -50.0..50.0, [6.0; 2]),
    Function("sinh(x)", |x, _| x.sinh(), -80.0..80.0, [4.0; 2]),
    Function("cosh(x)", |x, _| x.cosh(), -80.0..80.0, [4.0; 2]),
    Function("tanh(x)", |x, _| x.tanh(), -5.0..5.0, [5.0; 2]),
    Function("asinh(x)", |x, _| x.asinh(), -100.0..100.0, [4.0; 2]),
    Function("exp(x)", |x, _| x.exp(), -80.0..80.0, [3.0; 2]),
    Function("exp2(x)", |x, _| x.exp2(), -120.0..120.0, [3.0; 2]),
    Function("exp10(x)", |x, _| 10_f64.powf(x), -30.0..30.0, [3.0; 2]),
    Function("expm1(x)", |x, _| x.exp_m1(), -1.0..1.0, [3.0; 2]),
    Function("log(x)", |x, _| x.ln(), 0.0..4.0, [3.0; 2]),
    Function("log2(x)", |x, _| x.log2(), 0.0..1e30, [3.0; 2]),
    Function("log10(x)", |x, _| x.log10(), 0.0..1e3, [3.0; 2]),
    Function("log1p(x)", |x, _| x.ln_1p(), -0.9..1.0, [2.0; 2]),
    Function("pow(x, y)", f64::powf, 0.1..20.0, [16.0; 2]),
    Function("fmod(x, y)", |x, y| x % y, -1e6..1e6, EXACT),
    Function("floor(x)", |x, _| x.floor(), -9.0..9.0, EXACT),
    Function("ceil(x)", |x, _| x.ceil(), -9.0..9.0, EXACT),
    Function("round(x)", |x, _| x.round(), -9.0..9.0, EXACT),
    Function("rint(x)", |x, _| x.round_ties_even(), -9.0..9.0, EXACT),
    Function("fmin(x, y)", f64::min, -9.0..9.0, EXACT),
    Function("copysign(x, y)", f64::copysign, -9.0..9.0, EXACT),
    Function("remainder(x, y)", |x, y| (-(x / y).round_ties_even()).mul_add(y, x), 1.0..1e3, EXACT),
];

/// For `float` alone. The specification sets no bounds, so these are the documented ones. The sums
/// keep a result away from zero, where only an absolute error is promised.
const NATIVE: &[Function] = &[
    Function("native_recip(x)", |x, _| x.recip(), -1e9..1e9, [4.0; 2]),
    Function("native_divide(x, y)", |x, y| x / y, -1e9..1e9, [4.0; 2]),
    Function("native_sqrt(x)", |x, _| x.sqrt(), 0.0..1e9, [4.0; 2]),
    Function("native_rsqrt(x)", |x, _| x.sqrt().recip(), 0.0..1e9, [2.0; 2]),
    Function("native_sin(x) + 3", |x, _| x.sin() + 3.0, -8e3..8e3, [2.0; 2]),
    Function("native_cos(x) + 3", |x, _| x.cos() + 3.0, -8e3..8e3, [2.0; 2]),
    Function("native_tan(x)", |x, _| x.tan(), -1.5..1.5, [8.0; 2]),
    Function("native_powr(x, y)", f64::powf, 0.1..4.0, [16.0; 2]),
];

/// A floating-point type of the device.
trait Real: Plain + Into<f64> {
    const NAME: &str;
    const DIGITS: u32;
    fn nearest(value: f64) -> Self;
    fn bound(function: &Function) -> f64;
}

impl Real for f32 {
    const NAME: &str = "float";
    const DIGITS: u32 = Self::MANTISSA_DIGITS;

    fn nearest(value: f64) -> Self {
        value as Self
    }

    fn bound(function: &Function) -> f64 {
        function.3[0]
    }
}

impl Real for f64 {
    const NAME: &str = "double";
    const DIGITS: u32 = Self::MANTISSA_DIGITS;

    fn nearest(value: f64) -> Self {
        value
    }

    /// Where the result is not exact, the host's own may be a unit off.
    fn bound(function: &Function) -> f64 {
        function.3[1] + function.3[1].min(1.0)
    }
}

fn check_functions<T: Real>(cl: &Session, functions: &[Function], lanes: usize) -> Verdict {
    const SAMPLES: usize = 1024;
    let vector = if lanes == 1 { T::NAME.to_owned() } else { format!("{}{lanes}", T::NAME) };
    let define = |(index, Function(expression, ..)): (usize, &Function)| {
        format!(
            "kernel void f{index}(global {vector} *out, global const {vector} *in) {{
                size_t i = get_global_id(0);
                {vector} x = in[i], y = in[i + get_global_size(0)];
                out[i] = {expression};
            }}\n"
        )
    };
    let program = cl.build(functions.iter().enumerate().map(define).collect::<String>(), "")?;

    for (index, function @ Function(expression, exact, domain, _)) in functions.iter().enumerate() {
        let place = |word| {
            domain.start + (domain.end - domain.start) * f64::from(word) / f64::from(u32::MAX)
        };
        let inputs: Vec<T> = noise(2 * SAMPLES).into_iter().map(place).map(T::nearest).collect();
        let out = cl.zeros::<T>(SAMPLES)?;
        cl.run(
            &mut program.kernel(&format!("f{index}"))?,
            SAMPLES / lanes,
            &[&out, &cl.context.buffer_from(&inputs)?],
        )?;

        for (sample, result) in cl.read::<T>(&out)?.into_iter().enumerate() {
            let (x, y) = (inputs[sample].into(), inputs[SAMPLES + sample].into());
            let (result, exact) = (result.into(), exact(x, y));
            let unit = (exact.abs().log2().floor() + 1.0 - f64::from(T::DIGITS)).exp2();
            assert!(
                (result - exact).abs() <= T::bound(function) * unit,
                "{expression} for {vector} x = {x:e}, y = {y:e} gave {result:e}, not {exact:e}"
            );
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn float_functions_are_within_their_bounds(cl: &Session) -> Verdict {
    check_functions::<f32>(cl, FUNCTIONS, 1)?;
    check_functions::<f32>(cl, FUNCTIONS, 4)
}

#[apply(on_each_device)]
fn double_functions_are_within_their_bounds(cl: &Session) -> Verdict {
    check_functions::<f64>(cl, FUNCTIONS, 1)?;
    check_functions::<f64>(cl, FUNCTIONS, 2)
}

#[apply(on_each_device)]
fn native_functions_are_within_their_bounds(cl: &Session) -> Verdict {
    check_functions::<f32>(cl, NATIVE, 1)?;
    check_functions::<f32>(cl, NATIVE, 4)
}

#[apply(on_each_device)]
fn the_ends_of_the_range_give_exact_results(cl: &Session) -> Verdict {
    let least = f64::from(f32::from_bits(1));
    let subnormal = [
        ("exp2((float)x)", -149.0, least),
        ("log2((float)x)", least, -149.0),
        ("pow(-2.0f, (float)x)", -147.0, -4.0 * least),
        ("ldexp((float)x, -1)", 3.0 * least, 2.0 * least),
        ("fmod(1.0f, (float)x)", 3.0 * least, 2.0 * least),
        ("ldexp(x, -2097)", f64::MAX, f64::from_bits(2)),
    ];
    let others = [
        ("1 / (float)x", -0.0, f64::NEG_INFINITY),
        ("0x1p127f / (float)x", 2f64.powi(127), 1.0),
        ("rsqrt((float)x)", f64::INFINITY, 0.0),
        ("native_recip((float)x)", 0.0, f64::INFINITY),
        ("native_sqrt((float)x)", 0.0, 0.0),
        // A subnormal may be flushed, but it may not pass for the greater.
        ("as_int(fmax((float)(x * 0), as_float((int)x ^ INT_MIN))) << 1", 5.0, 0.0),
        ("pow(x, -1e190)", 3.3, 0.0),
        ("cosh(x)", 1e300, f64::INFINITY),
        ("sinpi(x)", -1.0, -0.0),
        ("cospi((float)x)", 0.5, 0.0),
        ("tanpi(x)", 3.0, -0.0),
        ("tgamma(x)", -0.0, f64::NEG_INFINITY),
        ("tgamma(x)", -300.5, -0.0),
    ];
    let abilities: cl_device_fp_config = cl.device.info(CL_DEVICE_SINGLE_FP_CONFIG).value()?;
    let subnormal = subnormal.into_iter().filter(|_| abilities & CL_FP_DENORM != 0);
    for (expression, x, expected) in subnormal.chain(others) {
        let source =
            format!("kernel void k(global double *out, double x) {{ *out = {expression}; }}");
        let result: f64 = cl.result(&mut cl.kernel(source)?, &[&x])?;
        assert!(
            result.to_bits() == f64::to_bits(expected),
            "{expression} for x = {x:e} gave {result:e}"
        );
    }
    Ok(())
}
