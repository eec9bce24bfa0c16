//! Walks over blocks, values and whatever else has neighbours.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use sidecore_llvm::{Block, Value};

/// The starts and all that they lead to, each once.
pub fn reach<T: Copy + Eq + Hash, Next: IntoIterator<Item = T>>(
    starts: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Next,
) -> impl Iterator<Item = T> {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(starts));
    std::iter::from_fn(move || {
        let node = std::iter::from_fn(|| pending.pop()).find(|it| seen.insert(*it))?;
        pending.extend(next(node));
        Some(node)
    })
}

/// The blocks that can be reached. Each comes after all that lead to it, loops aside.
pub fn in_reverse_postorder(function: Value) -> Vec<Block> {
    let mut graph = DiGraph::new();
    let blocks = function.blocks();
    let nodes: HashMap<_, _> = blocks.iter().map(|&it| (it, graph.add_node(it))).collect();
    for block in blocks {
        for successor in block.successors() {
            graph.add_edge(nodes[&block], nodes[&successor], ());
        }
    }
    let postorder = DfsPostOrder::new(&graph, NodeIndex::<u32>::new(0)).iter(&graph);
    let mut order = Vec::from_iter(postorder.map(|it| graph[it]));
    order.reverse();
    order
}
