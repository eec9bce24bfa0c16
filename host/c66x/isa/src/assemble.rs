//! A text assembler for the syntax of GNU `as`. It writes 32-bit instructions at a fixed address.
//!
//! Every instruction names its unit. `;` starts a comment. The directives are `.word` and `.align`,
//! and the shorthands are `mv`, `mvkl`, `neg`, `not` and `zero`.

use std::collections::BTreeMap;

use crate::syntax::{AssemblyError, Line, Parsed, first_word, lines, split_condition, sum};
use crate::{
    Address, FetchDelay, Indexing, Instruction, MemoryOperand, Mnemonic, Offset, Operand, Register,
    Unit, UnitKind,
};

/// Assembled code.
#[derive(Clone, Debug)]
pub struct Program {
    pub origin: Address,
    pub words: Vec<u32>,
    pub labels: BTreeMap<String, Address>,
    /// The number of the line that gave each word. Padding has none.
    pub lines: BTreeMap<Address, usize>,
}

impl Program {
    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|w| w.to_le_bytes()).collect()
    }
}

const MAX_ALIGNMENT: u32 = 1 << 16;

pub fn assemble(source: &str, origin: Address) -> Result<Program, AssemblyError> {
    let mut assembler = Assembler {
        program: Program {
            origin,
            words: Vec::new(),
            labels: BTreeMap::new(),
            lines: BTreeMap::new(),
        },
        interval: 1,
    };

    let mut statements = Vec::new();
    for line in lines(source) {
        let word = assembler.lay_out(line).map_err(|it| line.blame(it))?;
        statements.extend(word.map(|word| (word, line)));
    }
    for (word, line) in statements {
        assembler
            .fill(word, line.statement)
            .map_err(|it| line.blame(it))?;
    }
    Ok(assembler.program)
}

struct Assembler {
    program: Program,
    /// Of the latest `sploop`.
    interval: u32,
}

impl Assembler {
    fn address_of(&self, word: usize) -> Address {
        self.program.origin + 4 * word as u32
    }

    /// Defines a line's label and makes room for its statement. Gives the number of that word.
    fn lay_out(&mut self, line: Line) -> Parsed<Option<usize>> {
        let word = self.program.words.len();
        let here = self.address_of(word);
        if let Some(label) = line.label
            && self.program.labels.insert(label.into(), here).is_some()
        {
            return Err(format!("`{label}` is defined twice"));
        }
        match first_word(line.statement) {
            ("", _) => Ok(None),
            (".align", bytes) => {
                let bytes = self.value(bytes)?.cast_unsigned();
                if !bytes.is_power_of_two() || bytes > MAX_ALIGNMENT {
                    return Err(format!("expected a power of two up to {MAX_ALIGNMENT}"));
                }
                let padding = here.0.wrapping_neg() % bytes / 4;
                self.program.words.resize(word + padding as usize, 0);
                Ok(None)
            }
            _ => {
                self.program.words.push(0);
                self.program.lines.insert(here, line.number);
                Ok(Some(word))
            }
        }
    }

    fn fill(&mut self, word: usize, mut text: &str) -> Parsed<()> {
        if let Some(rest) = text.strip_prefix("||") {
            let previous = word.checked_sub(1).ok_or("nothing comes before `||`")?;
            self.program.words[previous] |= 1;
            text = rest.trim();
        }
        self.program.words[word] = match first_word(text) {
            (".word", value) => self.value(value)?.cast_unsigned(),
            _ => self
                .instruction(text)?
                .encode(self.address_of(word).into())
                .ok_or("the target is out of reach")?,
        };
        Ok(())
    }

    fn instruction(&mut self, text: &str) -> Parsed<Instruction> {
        let (condition, text) = split_condition(text)?;
        let (name, rest) = first_word(text);
        let (unit_text, rest) = rest.strip_prefix('.').map_or(("", rest), first_word);
        let unit = match unit_text {
            "" => None,
            text => Some(parse_unit(text.get(..2).unwrap_or(text))?),
        };
        let texts: Vec<_> = rest.split_terminator(',').map(str::trim).collect();
        let (mnemonic, operands) = self.operation(&name.to_lowercase(), unit, &texts)?;

        let mut instruction =
            Instruction::new(mnemonic, unit, &operands).map_err(|error| error.to_string())?;
        if condition.is_some() && !instruction.form.can_be_conditional() {
            return Err(format!("this `{mnemonic}` cannot be conditional"));
        }
        instruction.condition = condition;
        let paths = instruction.unit_and_paths().unwrap_or_default();
        if unit_text.len() > 2 && !paths.eq_ignore_ascii_case(unit_text) {
            return Err(format!("these operands need .{paths}"));
        }
        if let (true, &[Operand::Constant(interval)]) = (mnemonic.starts_loop(), &operands[..]) {
            self.interval = interval.cast_unsigned();
        }
        Ok(instruction)
    }

    /// Reads the operands, and spells out what a shorthand or an omitted operand stands for.
    fn operation(
        &self,
        name: &str,
        unit: Option<Unit>,
        texts: &[&str],
    ) -> Parsed<(Mnemonic, Vec<Operand>)> {
        use {Mnemonic::*, Operand::Constant};
        let mnemonic = || {
            name.parse()
                .map_err(|_| format!("`{name}` is no instruction"))
        };
        if matches!(name, "spmask" | "spmaskr") {
            let units = texts.iter().map(|text| parse_unit(text));
            return Ok((
                mnemonic()?,
                vec![Operand::Units(units.collect::<Parsed<_>>()?)],
            ));
        }
        let operands = texts.iter().map(|text| self.operand(text));
        let mut operands = operands.collect::<Parsed<Vec<_>>>()?;
        let on_d = unit.is_some_and(|unit| unit.kind == UnitKind::D);
        Ok(match (name, &operands[..]) {
            ("mv", &[from @ Operand::Pair(_), to]) => (Dadd, vec![Constant(0), from, to]),
            ("mv", &[from, to]) => (Or, vec![Constant(0), from, to]),
            ("neg", &[from, to]) if !on_d => (Sub, vec![Constant(0), from, to]),
            ("not", &[from, to]) => (Xor, vec![Constant(-1), from, to]),
            ("zero", &[to]) => (Mvk, vec![Constant(0), to]),
            ("mvkl", &[Constant(value), to]) => (Mvk, vec![Constant((value as i16).into()), to]),
            ("mvkh", &[Constant(value), to]) => (Mvkh, vec![Constant(value & !0xffff), to]),
            ("nop", []) => (Nop, vec![Constant(1)]),
            ("spkernel", []) => (Spkernel, vec![Operand::FetchDelay(FetchDelay::default())]),
            ("spkernel", &[Constant(stages), Constant(cycles)]) => {
                let delay = FetchDelay::new(stages as u32, cycles as u32, self.interval)
                    .ok_or("the delay does not suit the loop's interval")?;
                (Spkernel, vec![Operand::FetchDelay(delay)])
            }
            ("b" | "bnop" | "bdec" | "bpos" | "callp" | "addkpc", &[Constant(target), ..]) => {
                operands[0] = Operand::Target(Address(target.cast_unsigned()));
                (mnemonic()?, operands)
            }
            _ => (mnemonic()?, operands),
        })
    }

    fn operand(&self, text: &str) -> Parsed<Operand> {
        if let Some(address) = text.strip_prefix('*') {
            return self.memory(address).map(Operand::Memory);
        }
        if text.contains(':') {
            return parse_group(text).ok_or(format!("`{text}` is no register pair or quad"));
        }
        text.parse()
            .map(Operand::Register)
            .or_else(|()| text.parse().map(Operand::Control))
            .or_else(|_| self.value(text).map(Operand::Constant))
    }

    fn memory(&self, text: &str) -> Parsed<MemoryOperand> {
        let malformed = || format!("`*{text}` is no address");
        let (pointer, bracketed) = text.split_at(text.find(['[', '(']).unwrap_or(text.len()));
        let name = pointer.trim_matches(['+', '-']);
        let base = name.parse().map_err(|()| malformed())?;
        let indexing = match pointer.split_once(name).ok_or_else(malformed)? {
            ("" | "+" | "-", "") => Indexing::Offset,
            ("++" | "--", "") => Indexing::Pre,
            ("", "++" | "--") => Indexing::Post,
            _ => return Err(malformed()),
        };
        let inside = |open, close| bracketed.strip_prefix(open)?.strip_suffix(close);
        let (offset, scaled) = match (inside('[', ']'), inside('(', ')')) {
            (Some(elements), _) => (elements, true),
            (_, Some(bytes)) => (bytes, false),
            _ if !bracketed.is_empty() => return Err(malformed()),
            _ if indexing == Indexing::Offset => ("0", true),
            _ => ("1", true),
        };
        Ok(MemoryOperand {
            base,
            offset: match offset.parse() {
                Ok(index) => Offset::Register(index),
                Err(()) => Offset::Constant(self.value(offset)?.cast_unsigned()),
            },
            scaled,
            subtracts: pointer.contains('-'),
            indexing,
        })
    }

    /// A sum of numbers and labels, in 32 bits.
    fn value(&self, text: &str) -> Parsed<i32> {
        sum(text, |label| Some(self.program.labels.get(label)?.0))
    }
}

fn parse_unit(text: &str) -> Parsed<Unit> {
    Unit::named(text).ok_or(format!("`{text}` is no unit"))
}

fn parse_group(text: &str) -> Option<Operand> {
    let registers = text.rsplit(':').map(|name| name.parse().ok());
    let registers: Vec<Register> = registers.collect::<Option<_>>()?;
    let (first, words) = (registers[0], registers.len().try_into().ok()?);
    let group = Operand::group(first, words)?;
    let in_order = (0..words).map(|word| first.word(word)).eq(registers);
    in_order.then_some(group)
}
