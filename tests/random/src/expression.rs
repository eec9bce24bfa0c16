//! Expressions whose value the specification fixes, and what integers and floats have in common.

use crate::float::Bounded;
use crate::scope::Scope;
use crate::types::{Kind, Type};

impl Scope {
    /// A value that any variable of the type may hold.
    pub fn value(&mut self, ty: Type, depth: u32) -> String {
        match ty.is_float() {
            true => self.float(ty, depth).tamed(ty).text,
            false => self.integer(ty, depth),
        }
    }

    /// A value that is only an operand, and so may lie outside what variables hold.
    pub fn operand(&mut self, ty: Type, depth: u32) -> String {
        match ty.is_float() {
            true => self.float(ty, depth).text,
            false => self.integer(ty, depth),
        }
    }

    /// Like [`Self::value`], and it depends on `old`, so that no earlier result is lost.
    pub fn update(&mut self, old: &str, ty: Type, depth: u32) -> String {
        if ty.is_float() {
            return Bounded::stored(old.into(), ty)
                .plus("+", self.float(ty, depth), ty)
                .tamed(ty)
                .text;
        }
        let operator = self.pick(&["+", "+", "-", "^"]);
        wrapping(ty, old, operator, &self.integer(ty, depth))
    }

    /// A variable, a load or a constant. There is no nesting but in an index.
    pub fn leaf(&mut self, ty: Type) -> String {
        let named = match self.random.u32(..10) {
            0..=5 => self.variable(ty),
            6 => self.element(ty),
            7 => return self.constant(ty),
            _ => None,
        };
        named.unwrap_or_else(|| match self.random.u32(..6) {
            0 if ty.is_float() => format!("({ty})(({})f)", ty.scalar()),
            0 | 1 if !ty.is_float() => {
                let counter = self.counters.last().map_or("id".into(), |it| it.name.clone());
                let names = ["id", "u", "n", "get_local_id(0)", "get_group_id(0)", &counter];
                format!("({ty})(({}){})", ty.scalar(), self.pick(&names))
            }
            _ => self.load(ty),
        })
    }

    fn constant(&mut self, ty: Type) -> String {
        let number = match self.random.u32(..4) {
            _ if ty.is_float() => format!("{:?}f", self.random.i32(-400..400) as f32 / 64.0),
            0 => format!("{}ul", self.random.u64(..)),
            1 => format!("{}ul", (1u64 << self.random.u32(..ty.bits)) - self.random.u64(..2)),
            _ => self.random.i32(-20..40).to_string(),
        };
        format!("({ty})(({}){number})", ty.scalar())
    }

    /// A scalar's truth, or a mask for a vector of this type.
    pub fn comparison(&mut self, ty: Type, depth: u32) -> String {
        let operator = self.pick(&["<", "<", ">", ">", "<=", ">=", "==", "!="]);
        format!("({} {operator} {})", self.operand(ty, depth), self.operand(ty, depth))
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.random.u32(..10) {
            0 => self.uniform_condition(),
            1 => format!("(id < items - {})", self.random.usize(1..9)),
            2 => format!("(id % {} == 0)", self.random.usize(2..5)),
            3 if depth > 0 => {
                let operator = self.pick(&["&&", "||"]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            _ => match self.any_type() {
                ty if ty.lanes > 1 && self.one_in(3) => {
                    format!("{}{}", self.pick(&["any", "all"]), self.comparison(ty, 0))
                }
                ty => self.comparison(ty.scalar(), depth.saturating_sub(1)),
            },
        }
    }

    /// The same for all the items of a group.
    pub fn uniform_condition(&mut self) -> String {
        match self.random.u32(..3) {
            0 => format!("(n > {})", self.random.u32(..16)),
            1 => "(get_group_id(0) % 2 == 0)".into(),
            _ => format!("((u & {}u) != 0)", 1u32 << self.random.u32(..32)),
        }
    }

    /// One of two values, whole or lane by lane.
    pub fn either(&mut self, ty: Type, depth: u32, a: &str, b: &str) -> String {
        match ty.lanes > 1 && self.random.bool() {
            true => format!("select({a}, {b}, {})", self.comparison(ty, depth)),
            false => format!("({ty})({} ? {a} : {b})", self.condition(depth)),
        }
    }

    /// Moves values between lanes, or between a scalar and a vector.
    pub fn rearranged(&mut self, ty: Type, depth: u32) -> String {
        let widths = Vec::from_iter(self.palette.iter().map(|it| it.lanes));
        let from = self.pick(&widths);
        if from == 1 && ty.lanes <= 4 {
            let lanes = Vec::from_iter((0..ty.lanes).map(|_| self.value(ty.scalar(), 0)));
            return format!("({ty})({})", lanes.join(", "));
        }
        let source = self.value(ty.times(from), depth);
        if from == 1 {
            return format!("({ty})({source})");
        }
        let lanes = (0..ty.lanes).map(|_| format!("{:x}", self.random.usize(..from)));
        format!("({source}).s{}", String::from_iter(lanes))
    }
}

/// Arithmetic in unsigned types, where overflow is defined.
pub fn wrapping(ty: Type, a: &str, operator: &str, b: &str) -> String {
    let unsigned = ty.of(Kind::Unsigned);
    match (ty.kind, ty.lanes) {
        (_, 1) if ty.bits < 32 => format!("({ty})((uint){a} {operator} (uint){b})"),
        (Kind::Signed, _) => format!("as_{ty}(as_{unsigned}({a}) {operator} as_{unsigned}({b}))"),
        _ => format!("({a} {operator} {b})"),
    }
}
