use std::ops::{Index, IndexMut};

use sidecore_c66x_isa::{RegisterSet, Side};

use super::{Block, BlockId, Op, Range, Value, Word};

/// How a sum may wrap around.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wrapping {
    pub never_signed: bool,
    pub never_unsigned: bool,
}

/// Values that must lie in neighbouring registers: a single one, a pair or a quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Group {
    pub first: Value,
    pub width: u8,
}

impl Group {
    pub fn words(self) -> impl Iterator<Item = Value> + Clone {
        (0..self.width.into()).map(move |word| self.first.word(word))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub range: Range,
    pub wrapping: Wrapping,
    pub group: Group,
    pub side: Side,
}

/// The stack frame, from the stack pointer up: arguments of calls, variables, spills, and saved
/// registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub bytes: u32,
    /// Of variables that lie below the stack pointer, as far as their size is known.
    pub bytes_below: u32,
}

impl Frame {
    /// Gives an offset from the stack pointer.
    pub fn reserve(&mut self, bytes: u32, alignment: u32) -> u32 {
        // A callee may use the word that the stack pointer points to.
        let offset = self.bytes.max(8).next_multiple_of(alignment);
        self.bytes = offset + bytes;
        offset
    }
}

/// How often each value was read when they were counted.
pub struct ReadCounts(Vec<u32>);

impl ReadCounts {
    /// `None` for a constant, or a value that is newer.
    pub fn of(&self, word: Word) -> Option<u32> {
        self.0.get(word.value()?.index()).copied()
    }

    pub fn is_single(&self, word: Word) -> bool {
        self.of(word) == Some(1)
    }
}

pub struct Function {
    pub name: String,
    /// The entry comes first, and nothing leads to it.
    pub blocks: Vec<Block>,
    pub facts: Vec<Facts>,
    pub frame: Frame,
    /// The registers that its callers expect to keep.
    pub preserves: RegisterSet,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn new(name: String, preserves: RegisterSet) -> Self {
        let mut function = Self {
            name,
            blocks: vec![Block::default()],
            facts: Vec::new(),
            frame: Frame::default(),
            preserves,
        };
        for register in RegisterSet::ALL.iter() {
            function.new_group(1, register.side());
        }
        function
    }

    pub fn new_group(&mut self, width: usize, side: Side) -> Group {
        let group = Group {
            first: Value(self.facts.len() as u32),
            width: width as u8,
        };
        let facts = Facts {
            range: Range::ANY,
            wrapping: Wrapping::default(),
            group,
            side,
        };
        self.facts.extend(std::iter::repeat_n(facts, width));
        group
    }

    pub fn new_value(&mut self) -> Value {
        self.new_group(1, Side::A).first
    }

    /// A new value on the same side.
    pub fn new_value_beside(&mut self, other: Value) -> Value {
        self.new_group(1, self[other].side).first
    }

    /// A new value of which the same is known.
    pub fn twin(&mut self, value: Value) -> Value {
        let twin = self.new_value();
        (self[twin].range, self[twin].wrapping) = (self[value].range, self[value].wrapping);
        twin
    }

    /// Where a block is, for people.
    pub fn place(&self, block: BlockId) -> String {
        let line = self[block].line.map(|it| format!(", line {it}"));
        format!("{}{}", self.name, line.unwrap_or_default())
    }

    pub fn add_block(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        BlockId(self.blocks.len() - 1)
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId)
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.iter().flat_map(|it| &it.ops)
    }

    /// A table with an entry for each value.
    pub fn per_value<T: Clone>(&self, entry: T) -> Vec<T> {
        vec![entry; self.facts.len()]
    }

    /// Those that guards read, each as often as it is.
    pub fn tested_values(&self) -> impl Iterator<Item = Value> {
        let cases = self
            .blocks
            .iter()
            .flat_map(|it| &it.cases)
            .map(|it| it.guard);
        self.ops()
            .filter_map(|op| op.guard)
            .chain(cases)
            .map(|it| it.value)
    }

    /// For each value that one op alone writes, that op if it can be run again anywhere.
    pub fn recipes(&self) -> Vec<Option<Box<Op>>> {
        let (mut recipes, mut is_written) = (self.per_value(None), self.per_value(false));
        for (op, value) in self
            .ops()
            .flat_map(|op| op.writes().map(move |it| (op, it)))
        {
            let is_first = !std::mem::replace(&mut is_written[value.index()], true);
            let is_single = self[value].group.width == 1;
            recipes[value.index()] =
                (is_first && is_single && op.is_rematerialisable()).then(|| Box::new(op.clone()));
        }
        recipes
    }

    pub fn read_counts(&self) -> ReadCounts {
        let mut counts = self.per_value(0);
        for value in self.blocks.iter().flat_map(Block::reads) {
            counts[value.index()] += 1;
        }
        ReadCounts(counts)
    }

    /// With a block once for each of its edges.
    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for from in self.block_ids() {
            for to in self[from].successors() {
                predecessors[to.0].push(from);
            }
        }
        predecessors
    }

    /// Keeps these blocks only, in this order.
    pub fn reorder(&mut self, order: &[BlockId]) {
        let mut renamed = vec![Self::ENTRY; self.blocks.len()];
        for (position, block) in order.iter().enumerate() {
            renamed[block.0] = BlockId(position);
        }
        let blocks = order
            .iter()
            .map(|it| std::mem::take(&mut self.blocks[it.0]));
        self.blocks = blocks.collect();
        for edge in self.blocks.iter_mut().flat_map(Block::edges_mut) {
            edge.to = renamed[edge.to.0];
        }
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.0]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block.0]
    }
}

impl Index<Value> for Function {
    type Output = Facts;

    fn index(&self, value: Value) -> &Facts {
        &self.facts[value.index()]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Facts {
        &mut self.facts[value.index()]
    }
}
