//! A whole kernel, and how to launch it, from a seed.

use opencl_client::Range;

use crate::scope::{Array, Layout, MOST_ITEMS, MOST_TRIPS, Scope, Variable};
use crate::statement::{Body, Context};
use crate::types::Type;

/// Each array of the output starts at a multiple of this. An atomic counter comes first.
const ALIGNMENT: usize = 128;

#[derive(Clone)]
pub struct Kernel {
    pub seed: u64,
    /// Up to the first statement that does not declare.
    head: String,
    pub lines: Vec<String>,
    pub range: Range<2>,
    pub output_bytes: usize,
    /// The arguments `n`, `u` and `f`.
    pub scalars: (i32, u32, f32),
}

impl Kernel {
    pub fn new(seed: u64) -> Self {
        let mut scope = Scope::new(seed);
        let range = range(&mut scope);
        let random = &mut scope.random;
        let trips = random.i32(0..=MOST_TRIPS as i32);
        let scalars = (trips, random.u32(..), random.i32(-999..999) as f32 / 32.0);
        let mut kernel = Self {
            seed,
            head: String::new(),
            lines: Vec::new(),
            range,
            output_bytes: ALIGNMENT,
            scalars,
        };
        let barriers = scope.one_in(4);
        kernel.open(&mut scope, barriers);
        let results = kernel.declare(&mut scope);

        let budget = scope.random.usize(2..8) + scope.variables.len() / 2;
        let mut body = Body { scope, lines: Vec::new(), budget };
        while body.budget > 0 {
            body.statement(Context { depth: 1, barriers, exits: !barriers });
        }
        kernel.lines = [body.lines, results].concat();
        kernel
    }

    pub fn name(&self) -> String {
        format!("random_{}", self.seed)
    }

    pub fn source(&self) -> String {
        format!("{}{}\n}}\n", self.head, self.lines.join("\n"))
    }

    fn open(&mut self, scope: &mut Scope, barriers: bool) {
        let Range { global, local, .. } = self.range;
        let (n, u, f) = self.scalars;
        let (name, only) = (self.name(), scope.pick(&["", "restrict "]));
        let (id, items) = match global[1] {
            1 => ("get_global_id(0)", "get_global_size(0)"),
            _ => (
                "get_global_id(1) * get_global_size(0) + get_global_id(0)",
                "get_global_size(0) * get_global_size(1)",
            ),
        };
        self.head = format!(
            "// Global size {global:?}, local size {:?}, n = {n}, u = {u}, f = {f}.\n\
             kernel void {name}(global uchar *{only}out, global const uchar *{only}bits,\n    \
             global const float *{only}floats, global const double *{only}doubles, \
             int n, uint u, float f)\n{{\n",
            local.unwrap_or_default(),
        );
        self.declaration(format!("const int id = {id}, items = {items}"));
        if !barriers && scope.one_in(3) {
            let position =
                scope.pick(&["id", "(int)get_global_id(0)", "get_global_id(0) - 2", "items - id"]);
            let (test, bound) = (
                scope.pick(&["<", "<=", ">", ">=", "==", "!="]),
                scope.pick(&["n", "3", "items - n"]),
            );
            self.declaration(format!("if ({position} {test} {bound}) return"));
        }
        if barriers {
            let me = "get_local_id(1) * get_local_size(0) + get_local_id(0)";
            let peers = "get_local_size(0) * get_local_size(1)";
            self.declaration(format!("const int me = {me}, peers = {peers}"));
            for (number, ty) in scope.palette.iter().enumerate() {
                self.declaration(format!("local {ty} tile{number}[{MOST_ITEMS}]"));
            }
        }
    }

    fn declaration(&mut self, text: String) {
        self.head += &format!("    {text};\n");
    }

    /// Gives the statements that store the variables at the end.
    fn declare(&mut self, scope: &mut Scope) -> Vec<String> {
        let palette = scope.palette.clone();
        // Now and then there are more live values than registers.
        let crowd = if scope.one_in(25) { 72 / palette[0].lanes } else { scope.random.usize(..3) };
        let mut results = Vec::new();
        for (number, &ty) in palette.iter().cycle().take(palette.len() + crowd).enumerate() {
            let name = format!("v{number}");
            let value = if scope.one_in(4) { scope.leaf(ty) } else { scope.load(ty) };
            self.declaration(format!("{ty} {name} = {value}"));
            let (ty_scalar, lanes) = (ty.scalar(), ty.lanes);
            let place = format!("(global {ty_scalar} *)(out + {})", self.reserve(ty, 1));
            results.push(match lanes {
                1 => format!("    ({place})[id] = {name};"),
                _ => format!("    vstore{lanes}({name}, id, {place});"),
            });
            scope.variables.push(Variable { name, ty });
        }
        for number in 0..scope.random.usize(..4) {
            let (name, ty) = (format!("a{number}"), scope.any_type());
            let mut length = scope.pick(&[1, 2, 3, MOST_TRIPS + 3, MOST_TRIPS + 3]);
            let mut layout = scope.pick(&[Layout::ByItem, Layout::ByElement]);
            // Storing a vector of three may change its padding.
            if ty.lanes == 3 || scope.one_in(5) {
                (length, layout) = (length.min(8), Layout::Private);
                self.declaration(format!("{ty} {name}[{length}] = {{0}}"));
            } else {
                let start = self.reserve(ty, length);
                self.declaration(format!("global {ty} *{name} = (global {ty} *)(out + {start})"));
            }
            scope.arrays.push(Array { variable: Variable { name, ty }, length, layout });
        }
        results
    }

    /// Gives the offset of room in the output for so many values of each item.
    fn reserve(&mut self, ty: Type, count: usize) -> usize {
        let (start, items) = (self.output_bytes, self.range.global.iter().product::<usize>());
        self.output_bytes += (ty.bytes() * count * items).next_multiple_of(ALIGNMENT);
        start
    }
}

/// Sizes that fill whole vectors of work-items, and sizes that leave some over.
fn range(scope: &mut Scope) -> Range<2> {
    let local = match scope.one_in(5) {
        true => [scope.pick(&[1, 4, 9, 16]), scope.pick(&[2, 3, 4, 5])],
        false => [scope.pick(&[1, 3, 8, 13, 16, 19, 32, 37, 48]), 1],
    };
    let groups = scope.random.usize(1..=(MOST_ITEMS / (local[0] * local[1])).min(3));
    Range::new([local[0] * groups, local[1]]).local(local)
}
