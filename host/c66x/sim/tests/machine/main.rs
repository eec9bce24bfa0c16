//! The simulator on small programs in assembly language. These tests need no outside tool.

mod caches;
mod edma;
mod floats;
mod interrupts;
mod loops;
mod operations;
mod pipeline;
mod soc;
mod strictness;

use std::sync::Arc;

use sidecore_board::Board;
use sidecore_c66x_isa::{Address, assemble};
use sidecore_c66x_sim::{Core, CoreId, Fault, Soc, Stop};

const CODE: Address = Address(0x0080_0000);
const STACK: Address = Address(0x0080_fff8);
/// In L2 SRAM.
const DATA: u32 = 0x0081_0000;
const DDR: u32 = 0x9000_0000;
const RETURN: &str = "bnop .S2 b3,5";

/// A core to try programs on.
struct Rig {
    soc: Arc<Soc>,
    core: Core,
    /// Each program gets a fresh place, so that L1P does not hide it.
    free: Address,
}

impl Rig {
    fn new() -> Self {
        Self::on("am572x")
    }

    fn on(board: &str) -> Self {
        Self::core_of(Arc::new(Soc::new(&Board::open(board).unwrap()).unwrap()), 0)
    }

    fn core_of(soc: Arc<Soc>, id: u8) -> Self {
        let core = Core::new(soc.clone(), CoreId(id)).unwrap();
        Self {
            soc,
            core,
            free: CODE,
        }
    }

    fn neighbour(&self, id: u8) -> Self {
        Self::core_of(self.soc.clone(), id)
    }

    fn with(&mut self, registers: &[(&str, u32)]) -> &mut Self {
        for (name, value) in registers {
            self.core.set_register(name.parse().unwrap(), *value);
        }
        self
    }

    fn get(&self, register: &str) -> u32 {
        self.core.register(register.parse().unwrap())
    }

    /// Loads a program that returns at its end, and calls its label `main` or else its start.
    fn start(&mut self, source: &str) -> &mut Self {
        let program = assemble(&format!("{source}\n{RETURN}"), self.free).unwrap();
        self.core.write_memory(self.free, &program.bytes()).unwrap();
        self.free = (self.free + program.bytes().len() as u32 + 32).fetch_packet();
        let entry = program.labels.get("main").copied();
        self.core
            .prepare_call(entry.unwrap_or(program.origin), STACK, &[])
            .unwrap();
        self.core.symbols().extend(program.labels);
        self
    }

    fn resume(&mut self) -> Stop {
        self.core
            .run(100_000)
            .unwrap_or_else(|fault| panic!("{fault}"))
    }

    fn run(&mut self, source: &str) -> &mut Self {
        assert_eq!(self.start(source).resume(), Stop::Returned);
        self
    }

    /// The cycles that a program takes, not counting its return.
    fn time(&mut self, source: &str) -> u64 {
        let before = self.core.counters().cycles;
        self.run(source).core.counters().cycles - before - 6
    }

    fn fault(&mut self, source: &str) -> Fault {
        self.start(source).core.run(100_000).unwrap_err()
    }

    /// Loads a word on the core, through its caches.
    fn load(&mut self, address: u32) -> u32 {
        self.with(&[("a4", address)])
            .run("ldw .D1 *a4,a4")
            .get("a4")
    }

    fn store(&mut self, address: u32, value: u32) -> &mut Self {
        self.with(&[("a4", address), ("a5", value)])
            .run("stw .D1 a5,*a4")
    }

    /// Reads words from memory, past the caches.
    fn peek(&self, address: u32, count: usize) -> Vec<u32> {
        let mut words = vec![0; count];
        let bytes = zerocopy::IntoBytes::as_mut_bytes(&mut words[..]);
        self.core.read_memory(Address(address), bytes).unwrap();
        words
    }

    fn poke(&mut self, address: u32, words: &[u32]) -> &mut Self {
        let bytes = zerocopy::IntoBytes::as_bytes(words);
        self.core.write_memory(Address(address), bytes).unwrap();
        self
    }

    /// Runs `mnemonic .unit a,b,result` on operands of up to four words each, the lowest first.
    fn compute(&mut self, operation: &str, operands: &[&[u32]], words: usize) -> Vec<u32> {
        let group = |first: usize, words: usize| {
            let names: Vec<_> = (first..first + words)
                .rev()
                .map(|n| format!("a{n}"))
                .collect();
            names.join(":")
        };
        let mut text = String::new();
        for (first, operand) in [8, 12].into_iter().zip(operands) {
            for (number, &word) in (first..).zip(*operand) {
                self.with(&[(&format!("a{number}"), word)]);
            }
            text += &(group(first, operand.len()) + ",");
        }
        self.run(&format!("{operation} {text}{}\nnop 9", group(16, words)));
        (16..16 + words)
            .map(|n| self.get(&format!("a{n}")))
            .collect()
    }
}
