//! Element-wise operations and reductions.

use super::Kind::{F32, I16, I32};
use super::{Array, Library, complex_product, shifted, sum};

pub fn check(library: &mut Library) {
    for count in [32, 48, 208] {
        floats(library, count);
        halves(library, count);
        words(library, count);
    }
}

/// The index of the largest element, that element, and the smallest.
fn extremes(array: &Array) -> [f64; 3] {
    let order = |&a: &usize, &b: &usize| array[a].total_cmp(&array[b]);
    let indices = 0..array.values.len();
    let largest = indices.clone().max_by(order).unwrap();
    [
        largest as f64,
        array[largest],
        array[indices.min_by(order).unwrap()],
    ]
}

fn floats(lib: &mut Library, count: usize) {
    let [x, y, r] = [(); 3].map(|()| lib.random(F32, count, 2.0));
    let n = count as u32;
    lib.call(F32, "vecadd", &[x.at, y.at, r.at, n]);
    lib.expect(&r, |i| x[i] + y[i]);
    lib.call(F32, "vecmul", &[x.at, y.at, r.at, n]);
    lib.expect(&r, |i| x[i] * y[i]);
    lib.call(F32, "w_vec", &[x.at, y.at, 0.375f32.to_bits(), r.at, n]);
    lib.expect(&r, |i| 0.375 * x[i] + y[i]);
    let positive = lib.array(F32, x.values.iter().map(|x| x + 2.5));
    lib.call(F32, "vecrecip", &[positive.at, r.at, n]);
    lib.expect_within(&r, 1e-6, |i| 1.0 / positive[i]);

    let [index, largest, smallest] = extremes(&x);
    for (name, arguments, expected) in [
        ("dotprod", &[x.at, y.at, n][..], sum(count, |i| x[i] * y[i])),
        ("vecsum_sq", &[x.at, n], sum(count, |i| x[i] * x[i])),
        ("maxval", &[x.at, n], largest),
        ("minval", &[x.at, n], smallest),
    ] {
        let found = lib.call(F32, name, arguments);
        lib.compare(&[found], &[expected], F32.tolerance());
    }
    let found = lib.call(F32, "maxidx", &[x.at, n]) as f32;
    lib.compare(&[found.to_bits().into(), 1.0], &[index, 1.0], 0.0);
    let dot = lib.zeros(F32, 2);
    lib.call(F32, "dotp_cplx", &[x.at, y.at, n / 2, dot.at, dot.at + 4]);
    lib.expect(&dot, |part| {
        sum(count / 2, |i| {
            complex_product(&x.values, i, &y.values, i, part)
        })
    });
}

fn halves(lib: &mut Library, count: usize) {
    let [x, y, r] = [(); 3].map(|()| lib.random(I16, count, 3000.0));
    let n = count as u32;
    lib.call(I16, "add16", &[x.at, y.at, r.at, n]);
    lib.expect(&r, |i| x[i] + y[i]);
    lib.call(I16, "w_vec", &[x.at, y.at, 12345, r.at, n]);
    lib.expect(&r, |i| shifted(12345.0 * x[i], 15) + y[i]);
    lib.call(I16, "blk_move", &[x.at, r.at, n]);
    lib.expect(&r, |i| x[i]);
    let swapped = |half: f64| f64::from((half as i16).swap_bytes());
    for (name, halves) in [("blk_eswap16", 1), ("blk_eswap32", 2), ("blk_eswap64", 4)] {
        lib.call(I16, name, &[y.at, r.at, n / halves as u32]);
        lib.expect(&r, |i| swapped(y[i ^ (halves - 1)]));
    }

    let [index, largest, smallest] = extremes(&x);
    let dot = lib.zeros(I32, 1);
    let squares = |of: &Array| sum(count, |i| of[i] * of[i]);
    for (kind, name, arguments, expected) in [
        (
            I32,
            "dotprod",
            &[x.at, y.at, n][..],
            sum(count, |i| x[i] * y[i]),
        ),
        (I32, "vecsumsq", &[x.at, n], squares(&x)),
        (I16, "maxval", &[x.at, n], largest),
        (I16, "minval", &[x.at, n], smallest),
        (I32, "maxidx", &[x.at, n], index),
        (
            I32,
            "dotp_sqr",
            &[7, x.at, y.at, dot.at, n],
            7.0 + squares(&y),
        ),
    ] {
        let found = lib.call(kind, name, arguments);
        lib.compare(&[found, 1.0], &[expected, 1.0], 0.0);
    }
    lib.expect(&dot, |_| sum(count, |i| x[i] * y[i]));

    let fractions = lib.zeros(F32, count);
    lib.call(I16, "q15tofl", &[x.at, fractions.at, n]);
    lib.expect_within(&fractions, 0.0, |i| x[i] / 32768.0);
    let fractions = lib.random(F32, count, 1.2);
    lib.call(I16, "fltoq15", &[fractions.at, r.at, n]);
    lib.expect_within(&r, 0.5, |i| {
        (fractions[i] * 32768.0).clamp(-32768.0, 32767.0)
    });

    let exponents = lib.zeros(I16, count);
    let nonzero = lib.array(
        I16,
        x.values.iter().map(|&x| if x == 0.0 { 1.0 } else { x }),
    );
    lib.call(I16, "recip16", &[nonzero.at, r.at, exponents.at, n]);
    let (mantissas, exponents) = (lib.read(&r), lib.read(&exponents));
    let unit = |i: usize| nonzero[i] * mantissas[i] * 2f64.powf(exponents[i] - 30.0);
    lib.compare(
        &(0..count).map(unit).collect::<Vec<_>>(),
        &vec![1.0; count],
        1e-4,
    );
}

fn words(lib: &mut Library, count: usize) {
    let [x, y, r] = [(); 3].map(|()| lib.random(I32, count, 1e9));
    let n = count as u32;
    lib.call(I32, "add32", &[x.at, y.at, r.at, n]);
    lib.expect(&r, |i| x[i] + y[i]);
    lib.call(I32, "neg32", &[x.at, r.at, n]);
    lib.expect(&r, |i| -x[i]);
    lib.call(I32, "mul32", &[x.at, y.at, r.at, n]);
    lib.expect_within(&r, 2.0, |i| x[i] * y[i] / 2f64.powi(32));

    let small = lib.random(I32, count, 1e3 * count as f64);
    let headroom = |&x: &f64| ((x as i32) ^ (x as i32) >> 31).leading_zeros() - 1;
    let expected = small.values.iter().map(headroom).min().unwrap();
    let found = lib.call(I32, "bexp", &[small.at, n]);
    lib.compare(&[found], &[expected.into()], 0.0);
}
