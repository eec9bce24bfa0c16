//! The IR as text, for dumps and their tests.

use std::fmt::{Display, Formatter, Result, from_fn};

use super::{BlockId, Edge, Function, Guard, Kind, Op, Value, Word};

fn joined<T: Display>(items: impl IntoIterator<Item = T> + Clone, between: &str) -> impl Display {
    from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(index, it)| write!(f, "{}{it}", if index > 0 { between } else { "" }))
    })
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.register() {
            Some(register) => write!(f, "{register}"),
            None => write!(f, "v{}", self.0),
        }
    }
}

impl Display for Word {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Constant(constant) => constant.fmt(f),
        }
    }
}

impl Display for Guard {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "[{}{}]", if self.if_zero { "!" } else { "" }, self.value)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "block{}", self.0)
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}({})", self.to, joined(&self.arguments, ", "))
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Machine(mnemonic) => mnemonic.fmt(f),
            Self::Copy => f.write_str("copy"),
            Self::Address(location) => write!(f, "address {location}"),
            Self::AddressLow(location) => write!(f, "mvkl {location}"),
            Self::AddressHigh(location) => write!(f, "mvkh {location}"),
            Self::CallerStack => f.write_str("caller-stack"),
            Self::Control(register) => write!(f, "mvc.{register}"),
            Self::Call(call) => {
                let verb = if call.comes_back { "call" } else { "leave" };
                write!(
                    f,
                    "{verb}({})",
                    joined(Vec::from_iter(call.reads.iter()), ", ")
                )?;
                call.callee.iter().try_for_each(|it| write!(f, " {it}"))
            }
            Self::Loop(_) => f.write_str("pipelined-loop"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.guard.iter().try_for_each(|it| write!(f, "{it} "))?;
        if !self.results.is_empty() {
            write!(f, "{} = ", joined(self.results.iter().rev(), ":"))?;
        }
        write!(f, "{}", self.kind)?;
        for (position, source) in self.sources.iter().enumerate() {
            let comma = if position > 0 { "," } else { "" };
            write!(f, "{comma} {}", joined(source.iter().rev(), ":"))?;
        }
        if !self.otherwise.is_empty() {
            write!(f, " else {}", joined(self.otherwise.iter().rev(), ":"))?;
        }
        (self.stepped.iter()).try_for_each(|it| write!(f, " stepping {it}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "function {}", self.name)?;
        for id in self.block_ids() {
            let block = &self[id];
            writeln!(f, "{id}({}):", joined(&block.parameters, ", "))?;
            (block.ops.iter()).try_for_each(|op| writeln!(f, "    {op}"))?;
            for case in &block.cases {
                writeln!(f, "    {} goto {}", case.guard, case.edge)?;
            }
            (block.next.iter()).try_for_each(|edge| writeln!(f, "    goto {edge}"))?;
        }
        Ok(())
    }
}
