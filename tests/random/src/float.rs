//! Floating-point expressions. Their magnitudes are tracked, so that none is infinite or subnormal.

use crate::scope::Scope;
use crate::types::{INT, Type};

/// Variables and inputs are at most 2 to this power.
pub const STORED_EXPONENT: i32 = 12;
/// Operands stay between 2 to this power and its inverse, so a product or a quotient is normal.
const OPERAND_EXPONENT: i32 = 60;

/// An expression that is zero, or has a magnitude from 2^`least` to 2^`most`.
pub struct Bounded {
    pub text: String,
    least: i32,
    pub most: i32,
}

impl Bounded {
    pub fn stored(text: String, ty: Type) -> Self {
        Self { text, least: -ty.digits(), most: STORED_EXPONENT }
    }

    pub fn tamed(self, ty: Type) -> Self {
        let tamed = self.within(-ty.digits(), STORED_EXPONENT, ty);
        Self::stored(tamed.text, ty)
    }

    fn within(mut self, least: i32, most: i32, ty: Type) -> Self {
        let scalar = ty.scalar();
        if self.most > most {
            let limit = 1 << (STORED_EXPONENT - 1);
            self.text = format!("clamp({}, ({ty})(-{limit}), ({ty})({limit}))", self.text);
            self.most = STORED_EXPONENT - 1;
        }
        if self.least < least {
            self.text = format!("({} + ({scalar})1 - ({scalar})1)", self.text);
            self.least = -ty.digits();
        }
        self
    }

    /// A sum or a difference, of which all but the last digit may cancel.
    pub fn plus(self, operator: &str, other: Self, ty: Type) -> Self {
        Self {
            text: format!("({} {operator} {})", self.text, other.text),
            least: self.least.min(other.least) - ty.digits(),
            most: self.most.max(other.most) + 1,
        }
    }
}

impl Scope {
    pub fn float(&mut self, ty: Type, depth: u32) -> Bounded {
        let Some(depth) = depth.checked_sub(1) else {
            return Bounded::stored(self.leaf(ty), ty);
        };
        let result = match self.random.u32(..20) {
            0 => self.float(ty, 0),
            1 | 2 => self.converted_to_float(ty, depth),
            3 => Bounded::stored(self.rearranged(ty, depth), ty),
            4 | 5 => self.unary(ty, depth),
            _ => self.binary(ty, depth),
        };
        result.within(-OPERAND_EXPONENT, OPERAND_EXPONENT, ty)
    }

    fn unary(&mut self, ty: Type, depth: u32) -> Bounded {
        let Bounded { text, least, most } = self.float(ty, depth);
        let text = match self.pick(&["-", "fabs", "floor", "ceil", "trunc", "rint", "sqrt"]) {
            "sqrt" => format!("sqrt(fabs({text}))"),
            "-" => format!("(-{text})"),
            name => format!("{name}({text})"),
        };
        Bounded { text, least, most }
    }

    fn binary(&mut self, ty: Type, depth: u32) -> Bounded {
        let shallow = self.random.u32(..=depth);
        let (a, b) = (self.float(ty, depth), self.float(ty, shallow));
        let (x, y, scalar) = (&a.text, &b.text, ty.scalar());
        let (least, most) = (a.least.min(b.least), a.most.max(b.most));
        let (text, least, most) = match self.random.u32(..16) {
            0..=5 => return a.plus(self.pick(&["+", "-"]), b, ty),
            6..=10 => (format!("({x} * {y})"), a.least + b.least, a.most + b.most),
            11 => (format!("({x} / (fabs({y}) + ({scalar})1))"), a.least - b.most - 1, a.most),
            // Which of two zeros is the lesser is left open.
            12 => {
                (format!("({}({x}, {y}) + ({scalar})0)", self.pick(&["fmin", "fmax"])), least, most)
            }
            13 if self.random.bool() => (format!("copysign({x}, {y})"), least, most),
            13 => {
                let [a, b] = [a, b].map(|it| it.tamed(ty).text);
                let text = format!("fma({a}, {b}, {})", self.leaf(ty));
                // Each factor is a multiple of the last digit of the least value.
                (text, -4 * ty.digits(), 2 * STORED_EXPONENT + 1)
            }
            _ => (self.either(ty, shallow, x, y), least, most),
        };
        Bounded { text, least, most }
    }

    fn converted_to_float(&mut self, ty: Type, depth: u32) -> Bounded {
        let from = Some(self.any_type().times(ty.lanes)).filter(|it| *it != ty);
        let from = from.unwrap_or(INT.times(ty.lanes));
        if from.is_float() {
            let source = self.float(from, depth);
            return Bounded { text: format!("convert_{ty}({})", source.text), ..source };
        }
        let text = format!("convert_{ty}({})", self.integer(from, depth));
        let bits = from.bits as i32;
        let text = format!("({text} * ({})0x1p{}f)", ty.scalar(), 6 - bits);
        Bounded { text, least: 6 - bits, most: 6 }
    }
}
