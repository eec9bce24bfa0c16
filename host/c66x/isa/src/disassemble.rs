//! Instructions as text, in the spelling of GNU `objdump`.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use crate::{
    Address, FETCH_PACKET_BYTES, FetchPacket, Fetched, Indexing, Instruction, MemoryOperand,
    Mnemonic, Offset, Operand,
};

/// Names for addresses.
#[derive(Clone, Debug, Default)]
pub struct Symbols(BTreeMap<Address, String>);

impl Symbols {
    /// The nearest name at or below `address`, as `name` or `name+0x1c`.
    pub fn describe(&self, address: Address) -> Option<String> {
        let (start, name) = self.0.range(..=address).next_back()?;
        Some(match address.0 - start.0 {
            0 => name.clone(),
            offset => format!("{name}+{offset:#x}"),
        })
    }
}

impl<Name: Into<String>> Extend<(Name, Address)> for Symbols {
    fn extend<T: IntoIterator<Item = (Name, Address)>>(&mut self, symbols: T) {
        let by_address = |(name, address): (Name, _)| (address, name.into());
        self.0.extend(symbols.into_iter().map(by_address));
    }
}

impl<Name: Into<String>> FromIterator<(Name, Address)> for Symbols {
    fn from_iter<T: IntoIterator<Item = (Name, Address)>>(named: T) -> Self {
        let mut symbols = Self::default();
        symbols.extend(named);
        symbols
    }
}

/// A listing of `code`, which lies at `start`: a line for each label and each instruction.
pub fn disassemble(code: &[u8], start: Address, symbols: &Symbols) -> String {
    let lead = (start.0 % FETCH_PACKET_BYTES) as usize;
    let mut padded = [&vec![0; lead], code].concat();
    padded.resize(padded.len().next_multiple_of(size_of::<FetchPacket>()), 0);
    let packets = padded.as_chunks().0.iter().zip(0..);
    let codes = packets
        .flat_map(|(&bytes, index)| {
            FetchPacket(bytes).codes(start.fetch_packet() + index * FETCH_PACKET_BYTES)
        })
        .filter(|one| (one.place.address.0.wrapping_sub(start.0) as usize) < code.len());

    let mut listing = String::new();
    let (mut parallel, mut interval) = (false, 1);
    for fetched in codes {
        let address = fetched.place.address;
        if let Some(name) = symbols.0.get(&address) {
            listing += &format!("{name}:\n");
        }
        let digits = if fetched.compact { 4 } else { 8 };
        let code = format!("{:0digits$x}", fetched.code);
        let bars = if parallel { "||" } else { "" };
        let text = fetched.in_loop(interval);
        listing += &format!("{:08x}  {code:8}  {bars:2} {text}", address.0);
        if let Some(instruction) = &fetched.instruction {
            match instruction.operands.first() {
                Some(&Operand::Constant(cycles)) if instruction.mnemonic().starts_loop() => {
                    interval = cycles.cast_unsigned();
                }
                Some(&Operand::Target(target)) => {
                    listing.extend(symbols.describe(target).map(|name| format!("  ; {name}")));
                }
                _ if fetched.nop_cycles() > instruction.nop_cycles() => listing += "  ; nop 4",
                _ => {}
            }
        }
        listing.push('\n');
        parallel = fetched.parallel;
    }
    listing
}

impl Fetched {
    /// Its text, given the initiation interval that decides how to read `spkernel`.
    pub fn in_loop(&self, interval: u32) -> impl Display {
        fmt::from_fn(move |f| match &self.instruction {
            Some(instruction) => instruction.write(f, interval),
            None if self.compact => write!(f, ".short {:#06x}", self.code),
            None => write!(f, ".word {:#010x}", self.code),
        })
    }
}

impl Display for Fetched {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.in_loop(1).fmt(f)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f, 1)
    }
}

impl Instruction {
    /// Its unit with the paths that it uses, as in `L1X` or `D1T2`.
    pub(crate) fn unit_and_paths(&self) -> Option<String> {
        let unit = self.unit()?;
        Some(match self.data_side() {
            Some(side) => format!("{unit}T{}", side as u8 + 1),
            None if self.crossing().is_empty() => unit.to_string(),
            None => format!("{unit}X"),
        })
    }

    fn write(&self, f: &mut fmt::Formatter, interval: u32) -> fmt::Result {
        if let Some(condition) = self.condition {
            write!(f, "{condition} ")?;
        }
        write!(f, "{}", self.mnemonic())?;
        if let Some(unit) = self.unit_and_paths() {
            write!(f, " .{unit}")?;
        }
        let mut separator = ' ';
        let mut put = |text: &dyn Display| {
            f.write_char(std::mem::replace(&mut separator, ','))?;
            text.fmt(f)
        };
        self.operands.iter().try_for_each(|operand| match *operand {
            Operand::Register(one) => put(&one),
            Operand::Pair(low) => put(&format!("{}:{low}", low.word(1))),
            Operand::Quad(low) => put(&[3, 2, 1, 0].map(|n| low.word(n).to_string()).join(":")),
            Operand::Constant(value) if self.mnemonic() == Mnemonic::Mvkh => {
                put(&value.cast_unsigned())
            }
            Operand::Constant(value) => put(&value),
            Operand::Target(target) => put(&format!("{:#x}", target.0)),
            Operand::Memory(memory) => put(&memory),
            Operand::Control(register) => put(&register),
            Operand::Units(units) => units.iter().try_for_each(|unit| put(&unit)),
            Operand::FetchDelay(delay) => {
                let (stages, cycles) = delay.split(interval);
                put(&format!("{stages},{cycles}"))
            }
        })
    }
}

impl Display for MemoryOperand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (base, sign) = (self.base, if self.subtracts { '-' } else { '+' });
        match self.indexing {
            Indexing::Offset => write!(f, "*{sign}{base}")?,
            Indexing::Pre => write!(f, "*{sign}{sign}{base}")?,
            Indexing::Post => write!(f, "*{base}{sign}{sign}")?,
        }
        let offset: &dyn Display = match &self.offset {
            Offset::Constant(count) => count,
            Offset::Register(index) => index,
        };
        match self.scaled {
            true => write!(f, "[{offset}]"),
            false => write!(f, "({offset})"),
        }
    }
}
