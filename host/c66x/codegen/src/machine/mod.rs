//! The instructions that can carry out an op. All that it knows comes from the instruction table.

mod spelling;

use std::cell::RefCell;
use std::rc::Rc;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{B, Mvc};
use sidecore_c66x_isa::{
    Claims, Condition, Instruction, Operand, Register, Side, Source, Timing, Unit, UnitKind,
    WritePorts, forms_of,
};

pub use self::spelling::has_byte_index;
use self::spelling::{Spelling, spellings};
use crate::abi;
use crate::code::{Issue, Reference};
use crate::mir::{Function, Kind, Op, Tuple, Value, Word};

pub const BRANCH_LATENCY: i32 = 6;

/// In the order of preference, which keeps free the units that most instructions cannot do without.
const KINDS: [UnitKind; 4] = [UnitKind::D, UnitKind::L, UnitKind::S, UnitKind::M];

/// Where an op's results and sources are. The unit is on the side of the results, or of the base of
/// a load or store.
#[derive(Clone, Copy)]
pub struct Sides {
    pub results: Side,
    pub sources: [Side; 3],
}

impl Sides {
    pub fn all(side: Side) -> Self {
        Self {
            results: side,
            sources: [side; 3],
        }
    }

    pub fn of(op: &Op, function: &Function) -> Self {
        let mut sides = Self::all(Side::B);
        if let Some(&result) = op.results.first() {
            sides.results = function[result].side;
        }
        for (side, source) in sides.sources.iter_mut().zip(&op.sources) {
            *side = source[0]
                .value()
                .map_or(sides.results, |it| function[it].side);
        }
        sides
    }

    pub fn unit(self, op: &Op) -> Side {
        if op.access.is_some() {
            self.sources[0]
        } else {
            self.results
        }
    }
}

/// One way to issue an op.
#[derive(Clone, Copy)]
pub struct Choice {
    pub unit: Unit,
    pub claims: Claims,
    pub ports: WritePorts,
    pub timing: Timing,
    spelling: u8,
}

pub type Choices = Rc<[Choice]>;

#[derive(Default)]
pub struct Machine {
    known: RefCell<FxHashMap<Pattern, Choices>>,
}

/// All that decides an op's choices.
#[derive(PartialEq, Eq, Hash)]
struct Pattern {
    kind: Kind,
    /// For each source its first word if that is special, its width and its side.
    sources: ArrayVec<(Option<Word>, u8, Side), 3>,
    results: (Option<Value>, u8, Side),
    is_guarded: bool,
    steps: bool,
}

impl Pattern {
    fn of(op: &Op, sides: Sides) -> Self {
        let is_special = |it: &Word| it.value().is_none_or(|it| it == Value::STACK_POINTER);
        let source = |(words, side): (&Tuple, Side)| {
            (Some(words[0]).filter(is_special), words.len() as u8, side)
        };
        let result = op.results.first().filter(|&&it| it == Value::STACK_POINTER);
        Self {
            kind: op.kind.clone(),
            sources: op.sources.iter().zip(sides.sources).map(source).collect(),
            results: (result.copied(), op.results.len() as u8, sides.results),
            is_guarded: op.guard.is_some(),
            steps: op.stepped.is_some(),
        }
    }
}

impl Machine {
    /// None if no instruction can do it.
    pub fn choices(&self, op: &Op, sides: Sides) -> Choices {
        let mut known = self.known.borrow_mut();
        let choices = known.entry(Pattern::of(op, sides));
        choices.or_insert_with(|| Self::search(op, sides)).clone()
    }

    fn search(op: &Op, sides: Sides) -> Choices {
        // Any registers will do, as long as no two units seem to share one on a cross path.
        let spellings_for = |kind: UnitKind| {
            spellings(op, |position, value| {
                let side = position.map_or(sides.results, |it| sides.sources[it]);
                match (value, side) {
                    (Value::STACK_POINTER, Side::B) => abi::STACK_POINTER,
                    (_, side) => Register::new(side, 16 + 4 * kind as u8),
                }
            })
        };
        let Some(first) = spellings_for(UnitKind::L).into_iter().next() else {
            return Rc::new([]);
        };
        let (side, is_guarded) = (sides.unit(op), op.guard.is_some());
        let goes_to_label = matches!(first.1.first(), Some(Operand::Target(_))) && first.0 == B;
        let units = KINDS.into_iter().flat_map(|kind| {
            let other = goes_to_label.then_some(side.other());
            other
                .into_iter()
                .chain([side])
                .map(move |side| Unit::new(kind, side))
        });
        let choice = |unit: Unit| {
            let fitting =
                |(spelling, spelt)| Some((spelling, instruction(&spelt, unit, is_guarded)?));
            let (spelling, fit) = (0..).zip(spellings_for(unit.kind)).find_map(fitting)?;
            Some(Choice {
                unit,
                claims: Claims::of(&fit),
                ports: WritePorts::of(&fit),
                timing: Timing {
                    latency: fit.result_latency(),
                    ..fit.form.timing
                },
                spelling,
            })
        };
        units.filter_map(choice).collect()
    }

    /// Whether some instruction can do it, if its operands are all on one side.
    pub fn accepts(&self, op: &Op) -> bool {
        op.is_solitary() || !self.choices(op, Sides::all(Side::B)).is_empty()
    }

    /// Cycles until the results can be read.
    pub fn latency(&self, op: &Op) -> i32 {
        op.mnemonic()
            .map_or(1, |it| forms_of(it)[0].timing.latency)
            .into()
    }

    /// When each value that some ops write could be read, with units to spare.
    pub fn arrivals(&self, ops: &[Op]) -> FxHashMap<Value, i32> {
        let mut arrivals = FxHashMap::default();
        for op in ops {
            let start = op
                .reads()
                .filter_map(|it| arrivals.get(&it).copied())
                .max()
                .unwrap_or(0);
            arrivals.extend(op.writes().map(|it| (it, start + self.latency(op))));
        }
        arrivals
    }
}

/// The instruction for an op whose values are registers. A solitary op needs no choice.
pub fn issue(op: &Op, choice: Option<&Choice>) -> Option<Issue> {
    let register = |value: Value| value.register().expect("registers were allocated");
    let spellings = spellings(op, |_, value| register(value));
    let (mnemonic, operands) = spellings.get(choice.map_or(0, |it| it.spelling.into()))?;
    let unit = choice
        .map(|it| it.unit)
        .or((*mnemonic == Mvc).then_some(Unit::S2));
    let mut instruction = Instruction::new(*mnemonic, unit, operands).ok()?;
    instruction.condition = op.guard.map(|it| Condition {
        register: register(it.value),
        if_zero: it.if_zero,
    });
    let reference = match op.kind {
        Kind::AddressLow(location) | Kind::AddressHigh(location) => Some(location),
        Kind::Call(call) => call.callee,
        _ => None,
    };
    Some(Issue {
        instruction,
        reference: reference.map(Reference::Symbol),
        line: op.line,
    })
}

fn instruction(
    (mnemonic, operands): &Spelling,
    unit: Unit,
    is_guarded: bool,
) -> Option<Instruction> {
    let instruction = Instruction::new(*mnemonic, Some(unit), operands).ok()?;
    let is_proven = matches!(instruction.form.source(), Source::Binutils | Source::Dsplib);
    (is_proven && (!is_guarded || instruction.form.can_be_conditional())).then_some(instruction)
}
