//! Integer expressions. Each has exactly the type that was asked for, and binds like a cast.

use crate::expression::wrapping;
use crate::scope::Scope;
use crate::types::{Kind, Type};

const BINARY: &[&str] =
    &["min", "max", "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"];

impl Scope {
    pub fn integer(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        match self.random.u32(..24) {
            0 | 1 => self.leaf(ty),
            2..=4 => self.converted_to_integer(ty, depth),
            5 => self.rearranged(ty, depth),
            6 => format!("({ty})({})", self.comparison_as(ty, depth)),
            choice => {
                let a = self.integer(ty, depth);
                self.combined(ty, choice, &a, depth)
            }
        }
    }

    fn combined(&mut self, ty: Type, choice: u32, a: &str, depth: u32) -> String {
        let scalar = ty.scalar();
        let depth = self.random.u32(..=depth);
        let b = self.integer(ty, depth);
        match choice {
            ..=12 => wrapping(ty, a, self.pick(&["+", "+", "-", "*", "*"]), &b),
            13 | 14 => format!("({ty})({a} {} {b})", self.pick(&["&", "|", "^", "^", "& ~"])),
            15 => format!("({ty})({a} {} {b})", self.pick(&["<<", ">>"])),
            16 => {
                let count = self.random.u32(1..ty.bits);
                format!("({ty})({a} {} ({scalar}){count})", self.pick(&["<<", ">>"]))
            }
            17 | 18 => {
                let divisor = match self.random.u32(..3) {
                    0 => format!("({scalar}){}", self.pick(&[2, 3, 5, 7, 8, 10, 64, 100, 127])),
                    // Neither 0 nor -1, and of any length.
                    _ => {
                        let count = self.random.u32(..ty.bits);
                        format!("({b} >> ({scalar}){count} & ({scalar})~2ul | ({scalar})1)")
                    }
                };
                format!("({ty})({a} {} {divisor})", self.pick(&["/", "%"]))
            }
            19 | 20 => format!("{}({a}, {b})", self.pick(BINARY)),
            21 => format!("({ty})({}({a}) ^ {b})", self.pick(&["clz", "popcount", "~"])),
            _ => self.either(ty, depth, a, &b),
        }
    }

    fn comparison_as(&mut self, ty: Type, depth: u32) -> String {
        let compared = self.any_type().times(ty.lanes);
        format!("convert_{ty}({})", self.comparison(compared, depth))
    }

    fn converted_to_integer(&mut self, ty: Type, depth: u32) -> String {
        let mut from = self.any_type().times(ty.lanes);
        if from == ty {
            let kind = self.pick(&[Kind::Signed, Kind::Unsigned]);
            from = Type { kind, bits: self.pick(&[8, 16, 32, 64]), ..from };
        }
        if !from.is_float() {
            let saturate = if self.one_in(4) { "_sat" } else { "" };
            return format!("convert_{ty}{saturate}({})", self.integer(from, depth));
        }
        let source = self.float(from, depth);
        let fits = ty.kind == Kind::Signed && source.most < ty.bits as i32 - 1;
        format!("convert_{ty}{}({})", if fits { "" } else { "_sat" }, source.text)
    }
}
