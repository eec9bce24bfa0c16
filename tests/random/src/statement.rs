//! Statements, one to a line. Any line, or any block, can be taken out and leave a sound kernel.

use crate::scope::{Counter, MOST_TRIPS, Scope};
use crate::types::UINT;

/// How often the innermost of nested loops may run in all.
const MOST_NESTED_TRIPS: usize = 3 * MOST_TRIPS;

/// What the enclosing statements allow.
#[derive(Clone, Copy)]
pub struct Context {
    pub depth: usize,
    /// Whether all the items of a group come here together.
    pub barriers: bool,
    /// Whether items may leave the innermost loop, or outside loops the kernel, on their own.
    pub exits: bool,
}

pub struct Body {
    pub scope: Scope,
    pub lines: Vec<String>,
    /// How many more statements to write.
    pub budget: usize,
}

impl Body {
    fn line(&mut self, context: Context, text: String) {
        self.lines.push(format!("{}{text}", "    ".repeat(context.depth)));
    }

    pub fn statement(&mut self, context: Context) {
        self.budget = self.budget.saturating_sub(1);
        let nests = context.depth < 4 && self.budget > 0;
        match self.scope.random.u32(..24) {
            0..=2 if nests => self.branch(context),
            3..=5 if nests => self.repetition(context, true),
            6 if nests => self.repetition(context, false),
            7 if nests && self.scope.one_in(2) => self.switch(context),
            8..=11 if context.barriers => self.exchange(context),
            12 if context.exits => self.exit(context),
            13 if self.scope.one_in(4) => {
                let amount = self.scope.integer(UINT, 1);
                self.line(context, format!("atomic_add((global uint *)out, {amount});"));
            }
            _ => self.assignment(context),
        }
    }

    fn assignment(&mut self, context: Context) {
        let text = self.assignment_text();
        self.line(context, text);
    }

    fn assignment_text(&mut self) -> String {
        let scope = &mut self.scope;
        let (ty, depth) = (scope.any_type(), scope.pick(&[1, 1, 2, 2, 3]));
        let element = scope.one_in(3).then(|| scope.element(ty)).flatten();
        let place = element.or_else(|| scope.variable(ty)).expect("each type has a variable");
        let value = match scope.one_in(3) {
            true => scope.value(ty, depth),
            false => scope.update(&place, ty, depth),
        };
        format!("{place} = {value};")
    }

    fn block(&mut self, context: Context, head: String, fill: impl FnOnce(&mut Self, Context)) {
        self.line(context, format!("{head} {{"));
        fill(self, Context { depth: context.depth + 1, ..context });
        self.line(context, "}".into());
    }

    fn statements(&mut self, context: Context) {
        for _ in 0..self.scope.random.usize(1..=3) {
            self.statement(context);
        }
    }

    fn branch(&mut self, context: Context) {
        let barriers = context.barriers && self.scope.random.bool();
        let condition = match barriers {
            true => self.scope.uniform_condition(),
            false => self.scope.condition(2),
        };
        let context = Context { barriers, ..context };
        self.block(context, format!("if ({condition})"), Self::statements);
        if self.scope.one_in(3) {
            self.block(context, "else".into(), Self::statements);
        }
    }

    fn switch(&mut self, context: Context) {
        let cases = self.scope.random.u32(2..7);
        let head = format!("switch ({} % {}u)", self.scope.integer(UINT, 1), cases + 1);
        self.block(context, head, |body, context| {
            for case in 0..cases {
                let end = if body.scope.one_in(4) { "" } else { " break;" };
                let text = format!("case {case}: {}{end}", body.assignment_text());
                body.line(context, text);
            }
        });
        self.budget = self.budget.saturating_sub(cases as usize);
    }

    /// A loop that is not `general` only assigns, so that it can be pipelined.
    fn repetition(&mut self, context: Context, general: bool) {
        let scope = &mut self.scope;
        let trips: usize = scope.counters.iter().map(|it| it.limit).product();
        let most = MOST_TRIPS.min(MOST_NESTED_TRIPS / trips);
        if most < 2 {
            return self.assignment(context);
        }
        let limit = if scope.random.bool() { most } else { scope.random.usize(2..=most) };
        let (count, uniform) = match scope.random.u32(..5) {
            0 => (limit.to_string(), true),
            1 | 2 => (format!("min(n, {limit})"), true),
            3 => (format!("id % {}", limit + 1), false),
            _ => (format!("(int)({} % {}u)", scope.integer(UINT, 1), limit + 1), false),
        };
        let name = format!("k{}", scope.counters.len());
        let head = match scope.random.u32(..6) {
            0 => format!("for (int {name} = {count} - 1; {name} >= 0; {name}--)"),
            1 => format!("for (int {name} = 0, end = {count}; {name} < end; {name} += 2)"),
            _ => format!("for (int {name} = 0, end = {count}; {name} < end; {name}++)"),
        };
        let barriers = context.barriers && uniform && scope.random.bool();
        scope.counters.push(Counter { name, limit });
        self.block(Context { barriers, exits: !barriers, ..context }, head, |body, context| {
            for _ in 0..body.scope.random.usize(1..=3) {
                match general {
                    true => body.statement(context),
                    false => body.assignment(context),
                }
            }
        });
        self.scope.counters.pop();
    }

    fn exit(&mut self, context: Context) {
        let how = match self.scope.counters.is_empty() {
            true => "return",
            false => self.scope.pick(&["break", "continue"]),
        };
        let text = format!("if ({}) {how};", self.scope.condition(1));
        self.line(context, text);
    }

    /// Passes a value to another item of the group.
    fn exchange(&mut self, context: Context) {
        let scope = &mut self.scope;
        let number = scope.random.usize(..scope.palette.len());
        let ty = scope.palette[number];
        let place = scope.variable(ty).expect("each type has a variable");
        let partner = scope.pick(&["(me + 1) % peers", "peers - 1 - me", "me / 2", "0"]);
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
        let (value, tile) = (scope.value(ty, 1), format!("tile{number}"));
        let text =
            format!("{tile}[me] = {value}; {barrier} {place} = {tile}[{partner}]; {barrier}");
        self.line(context, text);
    }
}
