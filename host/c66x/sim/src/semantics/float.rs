//! The floating-point instructions.

use std::cmp::Ordering::{Equal, Greater, Less};

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_c66x_isa::{ControlRegister, Instruction, UnitKind};

use super::fpu::FloatStatus as Fpu;
use super::{Meaning, Status, meanings};
use crate::cpu::{Control, Cpu};
use crate::packet::Op;

/// The index, in [`Control::float`], of the status that an instruction would use.
pub(crate) fn float_status_of(instruction: &Instruction) -> u8 {
    let register = match instruction.mnemonic() {
        _ if instruction.form.unit() == Some(UnitKind::M) => ControlRegister::Fmcr,
        Abssp | Absdp | Rcpsp | Rcpdp | Rsqrsp | Rsqrdp | Spdp => ControlRegister::Faucr,
        Cmpeqsp | Cmpgtsp | Cmpltsp | Cmpeqdp | Cmpgtdp | Cmpltdp => ControlRegister::Faucr,
        _ => ControlRegister::Fadcr,
    };
    Control::float_halves(register) as u8 + instruction.side as u8
}

impl Status for Fpu {
    #[inline(always)]
    fn lend<R>(cpu: &mut Cpu, op: &Op, to: impl FnOnce(&mut Self) -> R) -> R {
        to(&mut cpu.control.float[usize::from(op.float_status)])
    }
}

type Two = [f32; 2];

/// The four products of two complex numbers, placed so that adding the pairs gives their product.
fn complex_products(fpu: &mut Fpu, [ai, ar]: Two, [bi, br]: Two) -> [f32; 4] {
    fpu.multiply([ai, -ai, ar, ar], [br, bi, bi, br])
}

fn multiply_mixed(fpu: &mut Fpu, a: f32, b: f64) -> f64 {
    let a = fpu.promote(a, 0);
    fpu.multiply([a], [b])[0]
}

fn multiply_widening(fpu: &mut Fpu, a: f32, b: f32) -> f64 {
    let b = fpu.promote(b, 1);
    multiply_mixed(fpu, a, b)
}

fn convert_both<T: Into<f64>>(fpu: &mut Fpu, integers: [T; 2]) -> Two {
    integers.map(|integer| fpu.convert(integer))
}

pub(super) const COMMON: &[Meaning] = meanings! {
    Addsp | Faddsp => Fpu::add::<f32, 1>;
    Daddsp => Fpu::add::<f32, 2>;
    Mpysp => Fpu::multiply::<f32, 1>;
    Dmpysp => Fpu::multiply::<f32, 2>;
};

pub(super) const MEANINGS: &[Meaning] = meanings! {
    Subsp | Fsubsp => Fpu::subtract::<f32, 1>;
    Dsubsp => Fpu::subtract::<f32, 2>;
    Adddp | Fadddp => Fpu::add::<f64, 1>;
    Subdp | Fsubdp => Fpu::subtract::<f64, 1>;

    Qmpysp => Fpu::multiply::<f32, 4>;
    Mpydp | Fmpydp => Fpu::multiply::<f64, 1>;
    Cmpysp => complex_products;
    Mpyspdp => multiply_mixed;
    Mpysp2dp => multiply_widening;

    Abssp | Absdp => Fpu::magnitude::<f32>, Fpu::magnitude::<f64>;
    Rcpsp | Rcpdp => Fpu::reciprocal::<f32>, Fpu::reciprocal::<f64>;
    Rsqrsp | Rsqrdp => Fpu::reciprocal_root::<f32>, Fpu::reciprocal_root::<f64>;

    Cmpeqsp => |fpu: &mut Fpu, a: f32, b: f32| fpu.compare(a, b, Equal);
    Cmpgtsp => |fpu: &mut Fpu, a: f32, b: f32| fpu.compare(a, b, Greater);
    Cmpltsp => |fpu: &mut Fpu, a: f32, b: f32| fpu.compare(a, b, Less);
    Cmpeqdp => |fpu: &mut Fpu, a: f64, b: f64| fpu.compare(a, b, Equal);
    Cmpgtdp => |fpu: &mut Fpu, a: f64, b: f64| fpu.compare(a, b, Greater);
    Cmpltdp => |fpu: &mut Fpu, a: f64, b: f64| fpu.compare(a, b, Less);

    Spdp => Fpu::widen;
    Dpsp => Fpu::narrow;
    Spint | Dpint => Fpu::round::<f32>, Fpu::round::<f64>;
    Sptrunc | Dptrunc => Fpu::truncate::<f32>, Fpu::truncate::<f64>;
    Dspint => |fpu: &mut Fpu, a: Two| a.map(|a| fpu.round(a));
    Dspinth => |fpu: &mut Fpu, a: Two| a.map(|a| fpu.round(a).clamp(-0x8000, 0x7fff) as i16);
    Intsp => |fpu: &mut Fpu, a: i32| fpu.convert::<f32>(a);
    Intspu => |fpu: &mut Fpu, a: u32| fpu.convert::<f32>(a);
    Intdp => |a: i32| f64::from(a);
    Intdpu => |a: u32| f64::from(a);
    Dintsp | Dinthsp => convert_both::<i32>, convert_both::<i16>;
    Dintspu | Dinthspu => convert_both::<u32>, convert_both::<u16>;
};
