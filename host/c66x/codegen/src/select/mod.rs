//! Instruction selection: one LLVM function becomes machine IR in SSA form.
//!
//! A value of any type is a list of words. Each scalar in it, and each lane of a vector, starts a
//! new word. The bits above a narrow integer are undefined, except that an `i1` is 0 or 1.

mod atomic;
mod callee;
mod calls;
mod control;
mod convention;
mod division;
mod float;
mod instructions;
mod integer;
mod intrinsics;
mod memory;
mod operations;
mod pointer;
mod provenance;
mod stack;
mod switch;

use rustc_hash::FxHashMap;
use sidecore_llvm::{self as llvm, Layout, Opcode};

use self::callee::Leaving;
pub use self::instructions::{INSTRUCTION_PREFIX, has_instruction};
use self::integer::Int;
use self::provenance::Provenance;
use crate::abi;
use crate::error::{Error, Result, Unsupported, unsupported};
use crate::mir::{BlockId, Editor, Function, Word};
use crate::shape::{self, constant_bits};
use crate::symbols::{Link, Symbols};

struct Selector<'a> {
    editor: Editor<'a>,
    symbols: &'a mut Symbols,
    layout: Layout,
    words: FxHashMap<llvm::Value, Vec<Word>>,
    blocks: FxHashMap<llvm::Block, BlockId>,
    provenance: Provenance,
    leaving: Leaving,
    stack: stack::Stack,
}

pub fn select(
    source: llvm::Value,
    layout: Layout,
    symbols: &mut Symbols,
) -> Result<Function, Error> {
    let name = symbols.name(symbols.id(source)).to_owned();
    let mut function = Function::new(name.clone(), abi::preserved_by(&name));
    let mut selector = Selector {
        editor: Editor::new(&mut function),
        symbols,
        layout,
        words: FxHashMap::default(),
        blocks: FxHashMap::default(),
        provenance: Provenance::new(source),
        leaving: Leaving::default(),
        stack: stack::Stack::default(),
    };
    let blame = |culprit: llvm::Value| {
        let name = &name;
        move |it: Unsupported| it.at(name.clone(), culprit.source_line())
    };
    let order = control::reverse_post_order(source);
    selector.enter(source).map_err(blame(source))?;
    for &block in &order {
        selector.declare(block).map_err(blame(source))?;
    }
    let start = selector.blocks[&source.entry_block()];
    selector.jump(start.into());
    // What has no line, such as a loop over work-items, counts for the function's first.
    let heading = selector.symbols.files.line_of(source);
    for &block in &order {
        selector.editor.block = selector.blocks[&block];
        for instruction in block.instructions() {
            selector.editor.line = selector.symbols.files.line_of(instruction).or(heading);
            let has_left = selector.instruction(instruction);
            if has_left.map_err(blame(instruction))? {
                break;
            }
        }
    }
    selector.mark_parallel_loops(&order);
    drop(selector);
    function.sort();
    Ok(function)
}

impl Selector<'_> {
    /// Tells whether the block has ended.
    fn instruction(&mut self, instruction: llvm::Value) -> Result<bool> {
        use Opcode::*;
        let words = match instruction.opcode() {
            LLVMPHI => return Ok(false),
            LLVMBr | LLVMSwitch | LLVMRet | LLVMUnreachable => {
                return self.terminate(instruction).map(|()| true);
            }
            LLVMCall if self.can_leave_through(instruction) => {
                return self.tail_call(instruction).map(|()| true);
            }
            LLVMCall => self.call(instruction)?,
            LLVMAlloca => vec![self.variable(instruction)?],
            LLVMLoad => self.load(instruction)?,
            LLVMStore => self.store(instruction)?,
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(instruction)?,
            LLVMFence => self.fence(),
            opcode => self.operation(opcode, instruction)?,
        };
        self.words.insert(instruction, words);
        Ok(false)
    }

    fn words(&mut self, value: llvm::Value) -> Result<Vec<Word>> {
        match self.words.get(&value) {
            Some(words) => Ok(words.clone()),
            None => self.constant(value),
        }
    }

    /// Of a pointer, or an integer that is cut to 32 bits.
    fn word(&mut self, value: llvm::Value) -> Result<Word> {
        Ok(self.words(value)?[0])
    }

    /// The lanes of a vector, or else the scalar itself.
    fn lanes(&mut self, value: llvm::Value) -> Result<Vec<Int>> {
        let bits = shape::bits(value.ty().scalar())?;
        let words = self.words(value)?;
        let lanes = words.chunks(bits.div_ceil(32) as usize);
        Ok(lanes.map(|words| Int::new(words, bits)).collect())
    }

    fn constant(&mut self, constant: llvm::Value) -> Result<Vec<Word>> {
        let ty = constant.ty();
        if shape::is_blank(constant) {
            return Ok(vec![Word::ZERO; shape::width(ty, self.layout)?]);
        }
        if constant.is_variable() && constant.is_per_thread() {
            return unsupported("a thread-local variable");
        }
        if let Some(Link::Address(location)) = self.symbols.link(constant, self.layout) {
            return Ok(vec![self.editor.address(location)]);
        }
        if constant.is_expression() {
            return self.operation(constant.expression_opcode(), constant);
        }
        if shape::has_members(ty) {
            let members = constant.members().map(|it| self.constant(it));
            return Ok(members.collect::<Result<Vec<_>>>()?.concat());
        }
        Ok(Int::constant(constant_bits(constant)?, shape::bits(ty)?).words)
    }
}
