//! What a kernel's code can name, and how it reaches memory without races.

use fastrand::Rng;

use crate::types::{Kind, Type, UINT};

/// No launch has more work-items.
pub const MOST_ITEMS: usize = 96;
/// No loop runs more often.
pub const MOST_TRIPS: usize = 24;
/// The size of each input, which no index that is made here passes.
pub const INPUT_BYTES: usize = 1 << 19;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub enum Layout {
    Private,
    /// In the output, an item's elements side by side.
    ByItem,
    /// In the output, neighbouring items' elements side by side.
    ByElement,
}

/// An array that each work-item has to itself.
#[derive(Clone)]
pub struct Array {
    pub variable: Variable,
    pub length: usize,
    pub layout: Layout,
}

impl Array {
    pub fn at(&self, index: &str) -> String {
        let name = &self.variable.name;
        match self.layout {
            Layout::Private => format!("{name}[{index}]"),
            Layout::ByItem => format!("{name}[id * {} + {index}]", self.length),
            Layout::ByElement => format!("{name}[({index}) * items + id]"),
        }
    }
}

/// An `int` that stays below its limit, and is not negative.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub limit: usize,
}

pub struct Scope {
    pub random: Rng,
    /// The few types that this kernel mostly works in.
    pub palette: Vec<Type>,
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    /// Of the enclosing loops, from the outermost.
    pub counters: Vec<Counter>,
}

impl Scope {
    pub fn new(seed: u64) -> Self {
        let random = Rng::with_seed(seed);
        let (variables, arrays, counters) = Default::default();
        let mut scope = Self { random, palette: Vec::new(), variables, arrays, counters };
        let lanes = scope.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16]);
        for number in 0..scope.random.usize(1..=3) {
            let (kind, bits) = match scope.pick(&[Kind::Signed, Kind::Unsigned, Kind::Float]) {
                Kind::Float => (Kind::Float, scope.pick(&[32, 32, 32, 64])),
                kind => (kind, scope.pick(&[8, 16, 32, 32, 32, 64])),
            };
            // The widest vectors take long to compile, and show nothing more.
            let lanes = if number == 1 { 1 } else { lanes.min(256 / bits as usize) };
            scope.palette.push(Type { kind, bits, lanes });
        }
        scope
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn one_in(&mut self, cases: u32) -> bool {
        self.random.u32(..cases) == 0
    }

    pub fn any_type(&mut self) -> Type {
        self.pick(&self.palette.clone())
    }

    pub fn variable(&mut self, ty: Type) -> Option<String> {
        let fitting = Vec::from_iter(self.variables.iter().filter(|it| it.ty == ty));
        self.random.choice(fitting).map(|it| it.name.clone())
    }

    /// An element of one of the work-item's own arrays.
    pub fn element(&mut self, ty: Type) -> Option<String> {
        let fitting = Vec::from_iter(self.arrays.iter().filter(|it| it.variable.ty == ty));
        let array = self.random.choice(fitting)?.clone();
        let counter = self.counters.last().filter(|it| it.limit <= array.length).cloned();
        let index = match counter {
            Some(Counter { name, limit }) if !self.one_in(6) => {
                let offset = self.random.usize(..=(array.length - limit).min(3));
                match self.one_in(5) {
                    true => format!("{} - {name}", limit - 1 + offset),
                    false => format!("{name} + {offset}"),
                }
            }
            _ if self.one_in(3) => format!("{} % {}u", self.integer(UINT, 1), array.length),
            _ => self.random.usize(..array.length).to_string(),
        };
        Some(array.at(&index))
    }

    /// A load from the inputs, which nothing writes.
    pub fn load(&mut self, ty: Type) -> String {
        let (stride, offset) = (self.pick(&[1, 1, 1, 2, 3, 4]), self.random.usize(..16));
        let counter = self.counters.last().map_or("n".into(), |it| it.name.clone());
        let index = match self.random.u32(..12) {
            0 | 1 => format!("id * {stride} + {offset}"),
            2 => format!("get_global_id(0) + {offset}"),
            3 => format!("{counter} * {stride} + {offset}"),
            4 | 5 => format!("id + {counter} * {stride}"),
            6 => format!("{counter} * items + id"),
            7 => format!("items - id + {offset}"),
            8 => format!("clamp((int)get_global_id(0) + {offset} - 8, 0, n)"),
            9 => format!("id * n + {counter}"),
            10 => format!("get_global_id(1) * n + {counter}"),
            _ => format!("{} & 255", self.integer(UINT, 0)),
        };
        let input = match (ty.kind, ty.bits) {
            (Kind::Float, 32) => "floats",
            (Kind::Float, _) => "doubles",
            _ => "bits",
        };
        if ty.lanes > 1 && self.random.bool() {
            format!("vload{}(0, (global const {} *){input} + ({index}))", ty.lanes, ty.scalar())
        } else {
            format!("((global const {ty} *){input})[{index}]")
        }
    }
}
