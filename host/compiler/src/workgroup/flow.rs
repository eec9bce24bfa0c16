//! A kernel's control flow, cut at its barriers. The kernel itself is left as it is.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use sidecore_llvm::{Block, Opcode, Value};

use crate::graph::{in_reverse_postorder, reach};
use crate::primitives::Primitive;

/// The most instructions that the ways through a region may have in common, counted for each.
const MOST_REPEATED: usize = 48;

pub type Node = NodeIndex;

pub struct Flow {
    /// A node is a run of instructions that ends in a terminator or a barrier. In the order of the
    /// nodes' indices, every value is defined before it is used, except by a phi.
    pub graph: DiGraph<Vec<Value>, ()>,
    /// The first begins where the kernel does.
    pub regions: Vec<Region>,
    homes: HashMap<Value, Node>,
}

pub struct Region {
    pub start: Node,
    pub nodes: BTreeSet<Node>,
}

impl Flow {
    pub fn of(kernel: Value) -> Self {
        let mut flow = Self {
            graph: DiGraph::new(),
            regions: Vec::new(),
            homes: HashMap::new(),
        };
        for block in in_reverse_postorder(kernel) {
            for run in block.instructions().split_inclusive(|it| is_barrier(*it)) {
                let node = flow.graph.add_node(run.into());
                flow.homes.extend(run.iter().map(|&it| (it, node)));
            }
        }
        let mut starts = vec![Node::new(0)];
        for node in flow.graph.node_indices() {
            let last = flow.last(node);
            let successors = if is_barrier(last) {
                starts.push(Node::new(node.index() + 1));
                vec![Node::new(node.index() + 1)]
            } else {
                last.block()
                    .successors()
                    .map(|it| flow.start_of(it))
                    .collect()
            };
            for successor in successors {
                flow.graph.update_edge(node, successor, ());
            }
        }
        let region = |start| Region {
            start,
            nodes: flow.reach([start], |from, _| !flow.ends_in_barrier(from)),
        };
        flow.regions = starts.into_iter().map(region).collect();
        flow
    }

    pub fn has_barriers(&self) -> bool {
        self.regions.len() > 1
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.graph.node_weights().flatten().copied()
    }

    /// `None` for anything but an instruction that can be reached.
    pub fn home(&self, value: Value) -> Option<Node> {
        self.homes.get(&value).copied()
    }

    pub fn start_of(&self, block: Block) -> Node {
        self.homes[&block.first().expect("a block has a terminator")]
    }

    pub fn end_of(&self, block: Block) -> Option<Node> {
        self.home(block.terminator())
    }

    pub fn last(&self, node: Node) -> Value {
        *self.graph[node].last().expect("no run is empty")
    }

    pub fn ends_in_barrier(&self, node: Node) -> bool {
        is_barrier(self.last(node))
    }

    pub fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.graph.neighbors_directed(node, Direction::Incoming)
    }

    /// The number of the region that begins at a node, if one does.
    pub fn region_at(&self, node: Node) -> Option<usize> {
        self.regions.binary_search_by_key(&node, |it| it.start).ok()
    }

    /// The number of the region that follows a node, if it ends in a barrier.
    pub fn region_after(&self, node: Node) -> Option<usize> {
        self.region_at(Node::new(node.index() + 1))
    }

    /// The nodes at which a region ends, by the number of the next one. `None` stands for a return.
    pub fn exits(&self, region: &Region) -> BTreeMap<Option<usize>, Vec<Node>> {
        let mut exits = BTreeMap::<_, Vec<_>>::new();
        for &node in &region.nodes {
            if self.ends_in_barrier(node) {
                exits.entry(self.region_after(node)).or_default().push(node);
            } else if self.last(node).is(Opcode::LLVMRet) {
                exits.entry(None).or_default().push(node);
            }
        }
        exits
    }

    /// For each region that can follow one, the nodes on the way there. `None` unless there are
    /// several ways, which part so early that each is best compiled by itself.
    pub fn ways_through(&self, region: &Region) -> Option<BTreeMap<Option<usize>, BTreeSet<Node>>> {
        let earlier = |node| {
            let is_inside = move |it: &Node| node != region.start && region.nodes.contains(it);
            self.predecessors(node).filter(is_inside)
        };
        let leading_to = |(next, exits)| (next, BTreeSet::from_iter(reach(exits, earlier)));
        let ways: BTreeMap<_, _> = self.exits(region).into_iter().map(leading_to).collect();
        let count = |node: &Node| ways.values().filter(|it| it.contains(node)).count();
        let common = region.nodes.iter().filter(|it| count(it) > 1);
        let repeated: usize = common.map(|it| self.graph[*it].len()).sum();
        let all_end = region.nodes.iter().all(|it| count(it) > 0);
        (ways.len() > 1 && all_end && repeated * ways.len() <= MOST_REPEATED).then_some(ways)
    }

    /// The starts, and all that they lead to along edges that `follow` accepts.
    pub fn reach(
        &self,
        starts: impl IntoIterator<Item = Node>,
        follow: impl Fn(Node, Node) -> bool,
    ) -> BTreeSet<Node> {
        let follow = &follow;
        let next = |from| {
            self.graph
                .neighbors(from)
                .filter(move |&to| follow(from, to))
        };
        reach(starts, next).collect()
    }
}

fn is_barrier(instruction: Value) -> bool {
    Primitive::called_by(instruction) == Some(Primitive::Barrier)
}
