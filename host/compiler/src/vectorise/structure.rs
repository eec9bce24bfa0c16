//! A function's control flow as nested graphs without cycles.
//!
//! There is a graph for the function and one for a single turn of each loop. A loop is one node of
//! the graph around it. Within a graph, edges lead from lower numbers to higher ones.

use std::collections::HashMap;
use std::ops::Index;

use sidecore_llvm::{Block, Value};

use crate::graph::in_reverse_postorder;

pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Block(Block),
    /// Its header is the next node.
    Loop,
    /// The way back to the header.
    Repeat,
    /// Where all ways through a graph end.
    End,
}

pub struct Node {
    pub kind: Kind,
    /// The innermost loop around it.
    pub within: Option<NodeId>,
    /// The number of loops around it.
    pub depth: u32,
    pub successors: Vec<NodeId>,
    /// The last node on every way here. The first of a graph has none.
    pub dominator: Option<NodeId>,
    /// The first node on every way from here. An end has none.
    pub join: Option<NodeId>,
    /// Those whose dominator it is, in order.
    pub children: Vec<NodeId>,
}

pub struct Structure {
    pub nodes: Vec<Node>,
    homes: HashMap<Block, NodeId>,
    /// The end of the function's graph and of each loop's. A loop's `Repeat` comes just before.
    ends: HashMap<Option<NodeId>, NodeId>,
}

impl Index<NodeId> for Structure {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Structure {
    /// `None` if a loop can be entered at two places.
    pub fn of(function: Value) -> Option<Self> {
        let blocks = in_reverse_postorder(function);
        let nesting = Nesting::of(&blocks)?;
        let mut this = Self {
            nodes: Vec::new(),
            homes: HashMap::new(),
            ends: HashMap::new(),
        };
        let mut loops = Vec::new();
        for (number, &block) in blocks.iter().enumerate() {
            let around = nesting.around[number].map(|header| this.homes[&blocks[header]] - 1);
            let own = nesting.is_header[number].then(|| this.add(Kind::Loop, around));
            loops.extend(own);
            let home = this.add(Kind::Block(block), own.or(around));
            this.homes.insert(block, home);
        }
        for level in loops.into_iter().map(Some).chain([None]) {
            if level.is_some() {
                this.add(Kind::Repeat, level);
            }
            let end = this.add(Kind::End, level);
            this.ends.insert(level, end);
        }
        for from in blocks {
            from.successors().for_each(|to| this.connect(from, to));
        }
        this.find_dominators();
        Some(this)
    }

    fn add(&mut self, kind: Kind, within: Option<NodeId>) -> NodeId {
        self.nodes.push(Node {
            kind,
            within,
            depth: within.map_or(0, |it| self[it].depth + 1),
            successors: Vec::new(),
            dominator: None,
            join: None,
            children: Vec::new(),
        });
        self.nodes.len() - 1
    }

    fn connect(&mut self, from: Block, to: Block) {
        let (mut node, target) = (self.home(from), self.target(from, to));
        while self[node].within != self[target].within {
            let left = self[node].within.expect("the edge leaves a loop");
            self.nodes[node].successors.push(self.ends[&Some(left)]);
            node = left;
        }
        self.nodes[node].successors.push(target);
    }

    fn find_dominators(&mut self) {
        for id in 0..self.nodes.len() {
            if self[id].successors.is_empty() && self[id].kind != Kind::End {
                let end = self.ends[&self[id].within];
                self.nodes[id].successors.push(end);
            }
            if let Some(dominator) = self[id].dominator {
                self.nodes[dominator].children.push(id);
            }
            for next in self[id].successors.clone() {
                let (mut a, mut b) = (id, self[next].dominator.unwrap_or(id));
                while a != b {
                    (a, b) = (
                        a.min(b),
                        self[a.max(b)].dominator.expect("both can be reached"),
                    );
                }
                self.nodes[next].dominator = Some(a);
            }
        }
        for id in (0..self.nodes.len()).rev() {
            let common = |mut a: NodeId, mut b: NodeId| {
                while a != b {
                    (a, b) = (a.max(b), self[a.min(b)].join.expect("both lead to the end"));
                }
                a
            };
            self.nodes[id].join = self[id].successors.iter().copied().reduce(common);
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = (NodeId, Block)> {
        self.nodes
            .iter()
            .enumerate()
            .filter_map(|(id, node)| match node.kind {
                Kind::Block(block) => Some((id, block)),
                _ => None,
            })
    }

    pub fn home(&self, block: Block) -> NodeId {
        self.homes[&block]
    }

    /// The node through which a block is first reached: its loop, if it is a header.
    pub fn entrance(&self, block: Block) -> NodeId {
        let home = self.home(block);
        self[home]
            .within
            .filter(|it| it + 1 == home)
            .unwrap_or(home)
    }

    /// The node that an edge leads to, perhaps out of some loops.
    pub fn target(&self, from: Block, to: Block) -> NodeId {
        match self.home(to) <= self.home(from) {
            true => self.ends[&Some(self.entrance(to))] - 1,
            false => self.entrance(to),
        }
    }

    /// Whether all that passes a node's dominator gets to the node.
    pub fn is_inevitable(&self, id: NodeId) -> bool {
        self[id]
            .dominator
            .is_none_or(|it| self[it].join == Some(id))
    }
}

/// The loops, by the numbers of blocks in reverse postorder.
struct Nesting {
    is_header: Vec<bool>,
    /// The header of the innermost loop around each block, other than one that it heads.
    around: Vec<Option<usize>>,
}

impl Nesting {
    fn of(blocks: &[Block]) -> Option<Self> {
        let numbers: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (number, block) in blocks.iter().enumerate() {
            block
                .successors()
                .for_each(|it| predecessors[numbers[&it]].push(number));
        }
        let (mut is_header, mut around) = (Vec::new(), vec![None; blocks.len()]);
        // Outer loops come first, so inner ones have the last word.
        for (header, sources) in predecessors.iter().enumerate() {
            let mut pending = Vec::from_iter(sources.iter().copied().filter(|it| *it >= header));
            is_header.push(!pending.is_empty());
            while let Some(block) = pending.pop() {
                if block < header {
                    return None;
                }
                if block != header && around[block].replace(header) != Some(header) {
                    pending.extend(&predecessors[block]);
                }
            }
        }
        Some(Self { is_header, around })
    }
}
