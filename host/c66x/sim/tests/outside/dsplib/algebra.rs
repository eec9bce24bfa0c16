//! Matrix products and factorisations. A factorisation is right if its factors multiply back.

use sidecore_c66x_isa::Register;

use super::Kind::{self, F32, F64, I16};
use super::{Array, Library, complex_product, shifted, sum};

pub fn check(lib: &mut Library) {
    for (rows, inner, columns) in [(4, 4, 4), (8, 12, 16), (16, 32, 8)] {
        products(lib, rows, inner, columns);
    }
    for kind in [F32, F64] {
        for is_complex in [false, true] {
            for order in [4, 9, 16] {
                Square {
                    kind,
                    is_complex,
                    order,
                }
                .factorise(lib);
            }
        }
    }
}

fn products(lib: &mut Library, rows: usize, inner: usize, columns: usize) {
    let [r1, c1, c2] = [rows, inner, columns].map(|count| count as u32);
    let operands = |lib: &mut Library, kind, parts, limit| {
        [rows * inner, inner * columns, rows * columns].map(|n| lib.random(kind, parts * n, limit))
    };
    let terms = |at: usize, k| (at / columns * inner + k, k * columns + at % columns);
    let real = |x: &Array, y: &Array, at| sum(inner, |k| x[terms(at, k).0] * y[terms(at, k).1]);
    let complex = |x: &Array, y: &Array, at: usize| {
        sum(inner, |k| {
            let (i, j) = terms(at / 2, k);
            complex_product(&x.values, i, &y.values, j, at % 2)
        })
    };
    // Its second operand and its result are stored by columns.
    let gemm = |x: &Array, y: &Array, r: &Array, at: usize| {
        r[at]
            + 1.5
                * sum(inner, |k| {
                    x[at % rows * inner + k] * y[at / rows * inner + k]
                })
    };
    let transposed = |at: usize| at % rows * inner + at / rows;

    let [x, y, r] = operands(lib, F32, 1, 1.0);
    lib.call(
        F32,
        "mat_mul_gemm",
        &[x.at, 1.5f32.to_bits(), r1, c1, y.at, c2, r.at],
    );
    lib.expect(&r, |at| gemm(&x, &y, &r, at));
    lib.call(F32, "mat_mul", &[x.at, r1, c1, y.at, c2, r.at]);
    lib.expect(&r, |at| real(&x, &y, at));

    let [x, y, r] = operands(lib, F64, 1, 1.0);
    lib.core
        .set_register(Register::b(5), (1.5f64.to_bits() >> 32) as u32);
    lib.call(F64, "mat_mul_gemm", &[x.at, 0, r1, c1, y.at, c2, r.at]);
    lib.expect(&r, |at| gemm(&x, &y, &r, at));

    let [x, y, r] = operands(lib, F32, 2, 1.0);
    lib.call(F32, "mat_mul_cplx", &[x.at, r1, c1, y.at, c2, r.at]);
    lib.expect(&r, |at| complex(&x, &y, at));
    let t = lib.zeros(F32, 2 * rows * inner);
    lib.call(F32, "mat_trans_cplx", &[x.at, r1, c1, t.at]);
    lib.expect(&t, |at| x[2 * transposed(at / 2) + at % 2]);

    let [x, y, r] = operands(lib, I16, 1, 1000.0);
    lib.call(I16, "mat_mul", &[x.at, r1, c1, y.at, c2, r.at, 10]);
    lib.expect(&r, |at| shifted(real(&x, &y, at), 10));
    let [x, y, r] = operands(lib, I16, 2, 1000.0);
    lib.call(I16, "mat_mul_cplx", &[x.at, r1, c1, y.at, c2, r.at, 10]);
    // This one keeps the imaginary part first.
    let [x, y] = [x, y].map(|array| lib.array(I16, (0..array.values.len()).map(|i| array[i ^ 1])));
    lib.expect(&r, |at| shifted(complex(&x, &y, at ^ 1), 10));

    for kind in [I16, F32, F64] {
        let [x, t] = [(); 2].map(|()| lib.random(kind, rows * inner, 1000.0));
        lib.call(kind, "mat_trans", &[x.at, r1, c1, t.at]);
        lib.expect(&t, |at| x[transposed(at)]);
    }
}

/// A class of square matrices. On the host all are complex.
#[derive(Clone, Copy)]
struct Square {
    kind: Kind,
    is_complex: bool,
    order: usize,
}

type Matrix = Vec<f64>;

impl Square {
    fn matrix(self, element: impl Fn(usize, usize, usize) -> f64) -> Matrix {
        let n = self.order;
        (0..2 * n * n)
            .map(|at| element(at / 2 / n, at / 2 % n, at % 2))
            .collect()
    }

    fn diagonal(self, element: impl Fn(usize) -> f64) -> Matrix {
        self.matrix(|i, j, part| if i == j && part == 0 { element(i) } else { 0.0 })
    }

    fn product(self, a: &Matrix, b: &Matrix) -> Matrix {
        let n = self.order;
        self.matrix(|i, j, part| sum(n, |k| complex_product(a, i * n + k, b, k * n + j, part)))
    }

    fn adjoint(self, a: &Matrix) -> Matrix {
        self.matrix(|i, j, part| a[2 * (j * self.order + i) + part] * [1.0, -1.0][part])
    }

    /// Clears everything above the diagonal, or below it.
    fn triangle(self, a: &Matrix, lower: bool) -> Matrix {
        let keeps = |i, j| if lower { j <= i } else { j >= i };
        self.matrix(|i, j, part| {
            if keeps(i, j) {
                a[2 * (i * self.order + j) + part]
            } else {
                0.0
            }
        })
    }

    fn store(self, lib: &mut Library, matrix: &Matrix) -> Array {
        let step = if self.is_complex { 1 } else { 2 };
        lib.array(self.kind, matrix.iter().step_by(step).copied())
    }

    fn load(self, lib: &Library, array: &Array) -> Matrix {
        match self.is_complex {
            true => lib.read(array),
            false => lib
                .read(array)
                .into_iter()
                .flat_map(|real| [real, 0.0])
                .collect(),
        }
    }

    fn call(self, lib: &mut Library, name: &str, arguments: &[u32]) {
        let suffix = if self.is_complex { "_cmplx" } else { "" };
        lib.call(self.kind, &format!("{name}{suffix}"), arguments);
    }

    fn factorise(self, lib: &mut Library) {
        let (n, parts) = (self.order as u32, 1 + usize::from(self.is_complex));
        let count = parts * self.order * self.order;
        let random = lib.random(self.kind, count, 1.0);
        let (noise, identity) = (self.load(lib, &random), self.diagonal(|_| 1.0));
        // The diagonal keeps it far from singular, yet is small enough to leave some pivoting.
        let a: Matrix = noise
            .iter()
            .zip(&identity)
            .map(|(x, one)| x + 0.5 * one)
            .collect();
        let [l, u, v, scratch, d, e] = [(); 6].map(|()| lib.zeros(self.kind, count));
        let tolerance = 10.0 * self.kind.tolerance();

        let gram = self.product(&a, &self.adjoint(&a));
        let gram: Matrix = gram.iter().zip(&identity).map(|(x, one)| x + one).collect();
        let input = self.store(lib, &gram);
        self.call(lib, "cholesky", &[0, n, input.at, l.at]);
        let factor = self.triangle(&self.load(lib, &l), true);
        lib.compare(
            &self.product(&factor, &self.adjoint(&factor)),
            &gram,
            tolerance,
        );

        let (input, p) = (self.store(lib, &a), lib.zeros(I16, self.order * self.order));
        self.call(lib, "lud", &[n, input.at, l.at, u.at, p.at]);
        let permutation = lib
            .read(&p)
            .into_iter()
            .flat_map(|one| [one, 0.0])
            .collect();
        let lower = self.triangle(&self.load(lib, &l), true);
        let upper = self.triangle(&self.load(lib, &u), false);
        lib.compare(
            &self.product(&lower, &upper),
            &self.product(&permutation, &a),
            tolerance,
        );
        self.call(lib, "lud_inverse", &[n, p.at, l.at, u.at, v.at]);
        lib.compare(&self.product(&a, &self.load(lib, &v)), &identity, tolerance);

        let input = self.store(lib, &a);
        self.call(lib, "qrd", &[n, n, input.at, l.at, u.at, scratch.at]);
        let (q, r) = (
            self.load(lib, &l),
            self.triangle(&self.load(lib, &u), false),
        );
        lib.compare(&self.product(&q, &r), &a, tolerance);
        lib.compare(&self.product(&q, &self.adjoint(&q)), &identity, tolerance);
        self.call(lib, "qrd_inverse", &[n, n, l.at, u.at, v.at]);
        lib.compare(&self.product(&a, &self.load(lib, &v)), &identity, tolerance);

        self.call(
            lib,
            "svd",
            &[n, n, input.at, u.at, v.at, scratch.at, d.at, e.at],
        );
        let values = self.load(lib, &d);
        let scaled = self.product(&self.load(lib, &u), &self.diagonal(|i| values[2 * i]));
        let right = self.adjoint(&self.load(lib, &v));
        lib.compare(&self.product(&scaled, &right), &a, tolerance);
    }
}
