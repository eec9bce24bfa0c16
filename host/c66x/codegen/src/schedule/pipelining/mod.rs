//! Software pipelining: a counted loop of one block starts a round every few cycles, with several
//! under way at once.
//!
//! A pipelined loop has its registers chosen here, and becomes one op among copies in and out. So
//! the register allocator needs to know nothing of it, and cannot spoil it.

mod body;
mod bounds;
mod expand;
mod modulo;
mod registers;
mod relays;

use std::fmt;
use std::rc::Rc;

use sidecore_c66x_isa::ControlRegister;
use sidecore_c66x_isa::Mnemonic::{Add, Cmpeq, Cmpgt};

use self::body::Body;
use self::bounds::{Bound, Limit};
use self::expand::Expansion;
use self::modulo::Draft;
use self::registers::Assignment;
use super::dependences::Graph;
use super::layout;
use crate::machine::Machine;
use crate::mir::{Block, Case, Flow, Function, Guard, Kind, Op, Trips, Value, tuple};
use crate::registers::liveness::Liveness;
use crate::transform::loops::{Simple, simple_loops};

const LONGEST_INTERVAL: i32 = 160;
/// The cycles that setting up a pipelined loop costs.
const OVERHEAD: i32 = 5;

/// What became of a loop.
pub struct Report {
    place: String,
    ops: usize,
    outcome: Result<Pipelined, &'static str>,
}

#[derive(Clone, Copy)]
struct Pipelined {
    interval: i32,
    stages: i32,
    bound: Bound,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: loop of {} instructions ", self.place, self.ops)?;
        match self.outcome {
            Ok(Pipelined {
                interval,
                stages,
                bound,
            }) => {
                let Bound { cycles, limit } = bound;
                write!(
                    f,
                    "pipelined in {stages} stages: interval {interval}, bound {cycles} by {limit}"
                )
            }
            Err(cause) => write!(f, "not pipelined: {cause}"),
        }
    }
}

struct Plan {
    assignment: Assignment,
    expansion: Expansion,
}

pub fn run(function: &mut Function, machine: &Machine) -> Vec<Report> {
    let mut reports = Vec::from_iter(branching_loops(function));
    let loops = simple_loops(function);
    let (liveness, recipes) = (Liveness::of(function), function.recipes());
    for simple in loops {
        let (place, ops) = (function.place(simple.body), function[simple.body].ops.len());
        let needed_after = liveness.live_in(simple.exit);
        let outcome = Body::of(function, simple, needed_after).and_then(|body| {
            let (plan, outline) = plan(function, machine, &body)?;
            let is_restored =
                |it: &Value| needed_after.contains(it) && recipes[it.index()].is_none();
            install(function, simple, &body, plan, is_restored);
            Ok(outline)
        });
        reports.push(Report {
            place,
            ops,
            outcome,
        });
    }
    layout::arrange(function);
    reports
}

/// The innermost loops that have several blocks or ways out.
fn branching_loops(function: &Function) -> impl Iterator<Item = Report> {
    let flow = Flow::of(function);
    let headers = Vec::from_iter(
        function
            .block_ids()
            .filter(|&it| flow.is_innermost_loop(it)),
    );
    headers.into_iter().filter_map(move |header| {
        let blocks = Vec::from_iter(
            function
                .block_ids()
                .filter(|&it| flow.loop_of(it) == Some(header)),
        );
        (blocks.len() > 1 || function[header].cases.len() != 1).then(|| Report {
            place: function.place(header),
            ops: blocks.iter().map(|&it| function[it].ops.len()).sum(),
            outcome: Err("it branches"),
        })
    })
}

fn plan(
    function: &mut Function,
    machine: &Machine,
    body: &Body,
) -> Result<(Plan, Pipelined), &'static str> {
    let mut variants = Vec::new();
    for ops in body.variants(function) {
        let graph = Graph::of_loop(&ops, function, machine, body.is_parallel);
        let bound = bounds::of(&graph, &ops);
        // A later variant has more ops, and serves only where a recurrence holds the first back.
        let is_last = bound.limit != Limit::Recurrence;
        variants.push((ops, graph, bound));
        if is_last && !body.has_guards() {
            break;
        }
    }
    let plain = bounds::plain_cycles(&body.ops, function, machine);
    let bound = variants
        .iter()
        .map(|it| it.2)
        .min_by_key(|it| it.cycles)
        .ok_or("it is empty")?;
    let intervals = std::iter::successors(Some(bound.cycles), |it| {
        Some(it + 1 + (it - bound.cycles) / 3 + it / 16)
    });
    let mut cause = "that would gain nothing";
    for interval in intervals.take_while(|&it| it < plain && it <= LONGEST_INTERVAL) {
        for (ops, graph, _) in variants.iter().filter(|it| it.2.cycles <= interval) {
            for may_relay in [false, true] {
                let Some(draft) = Draft::schedule(function, body, ops, graph, interval, may_relay)
                else {
                    continue;
                };
                match realise(draft, graph, body, function, machine) {
                    Ok(plan) if pays(body.trips, &plan.expansion, interval, plain) => {
                        let stages = plan.expansion.stages;
                        return Ok((
                            plan,
                            Pipelined {
                                interval,
                                stages,
                                bound,
                            },
                        ));
                    }
                    Ok(_) => return Err("it has too few rounds"),
                    Err(why) => cause = why,
                }
            }
        }
    }
    Err(cause)
}

fn realise(
    mut draft: Draft,
    graph: &Graph,
    body: &Body,
    function: &mut Function,
    machine: &Machine,
) -> Result<Plan, &'static str> {
    relays::add(&mut draft, graph, function, machine).ok_or("its values live too long")?;
    let mut assignment = Assignment::of(&draft, body, function, machine)?;
    let expansion = Expansion::of(&mut draft, &mut assignment, function, machine);
    let expansion = expansion.ok_or("it is too long")?;
    Ok(Plan {
        assignment,
        expansion,
    })
}

fn pays(trips: Trips, expansion: &Expansion, interval: i32, plain: i32) -> bool {
    let Trips::Exactly(rounds) = trips else {
        return true;
    };
    let rounds = i64::from(rounds);
    let cycles = (rounds - 1) * i64::from(interval) + i64::from(expansion.length + OVERHEAD);
    let is_enough =
        expansion.counter.is_none() || (expansion.stages.into()..1 << 31).contains(&rounds);
    is_enough && cycles < rounds * i64::from(plain)
}

/// The loop itself stays, for the counts that its pipelined form cannot do.
fn install(
    function: &mut Function,
    simple: Simple,
    body: &Body,
    Plan {
        assignment,
        expansion,
    }: Plan,
    is_restored: impl Fn(&Value) -> bool,
) {
    let [count, is_unfit] = [(); 2].map(|()| function.new_value_beside(body.counter));
    let mut ops = body.prelude.clone();
    let test = match expansion.counter {
        None => {
            ops.push(Op::new(
                Kind::Control(ControlRegister::Ilc),
                [tuple(&[body.counter])],
            ));
            let is_zero = Op::machine(Cmpeq, &[body.counter.into(), 0.into()]);
            (body.trips == Trips::Any).then_some(is_zero)
        }
        // `bdec` branches until its register is negative.
        Some(register) => {
            let less = Op::machine(Add, &[body.counter.into(), (-expansion.stages - 1).into()]);
            function[simple.preheader].ops.push(less.giving([count]));
            ops.push(Op::copy(register, count));
            let is_short = Op::machine(Cmpgt, &[(-1).into(), count.into()]);
            (!matches!(body.trips, Trips::Exactly(_))).then_some(is_short)
        }
    };
    let register = |value: &Value| Value::from(assignment.register(*value));
    let inputs = body.inputs.iter().filter(|it| it.is_virtual());
    ops.extend(inputs.clone().map(|it| Op::copy(register(it), *it)));
    ops.push(Op::new(
        Kind::Loop(Rc::new(expansion.code(&assignment, body))),
        [],
    ));
    // An invariant is copied back too, so that it needs no second register meanwhile.
    let invariants = inputs.filter(|it| !body.outputs.contains(it) && is_restored(it));
    ops.extend(
        body.outputs
            .iter()
            .chain(invariants)
            .map(|it| Op::copy(*it, register(it))),
    );

    let next = Some(simple.exit.into());
    let is_fallback = function[simple.body].is_fallback;
    let fast = function.add_block(Block {
        ops,
        next,
        is_fallback,
        ..Block::default()
    });
    function[simple.body].is_fallback = true;
    let preheader = &mut function[simple.preheader];
    preheader.next = Some(fast.into());
    if let Some(test) = test {
        preheader.ops.push(test.giving([is_unfit]));
        preheader.cases.push(Case {
            guard: Guard::unless_zero(is_unfit),
            edge: simple.body.into(),
        });
    }
}
