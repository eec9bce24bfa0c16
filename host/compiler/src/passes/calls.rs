//! The call graph.

use std::collections::HashMap;

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};
use sidecore_llvm::{Module, Value};

pub struct CallGraph {
    graph: DiGraph<Value, ()>,
    nodes: HashMap<Value, NodeIndex>,
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let mut graph = DiGraph::new();
        let functions = module.functions();
        let nodes = HashMap::from_iter(functions.iter().map(|&it| (it, graph.add_node(it))));
        for callee in functions {
            for call in callee.calls() {
                graph.update_edge(nodes[&call.block().function()], nodes[&callee], ());
            }
        }
        Self { graph, nodes }
    }

    pub fn callees(&self, function: Value) -> impl Iterator<Item = Value> {
        let callees = self.graph.neighbors(self.nodes[&function]);
        callees.map(|it| self.graph[it])
    }

    /// The function and all that call it, however indirectly.
    pub fn reaching(&self, function: Value) -> impl Iterator<Item = Value> {
        let callers = Reversed(&self.graph);
        let walk = Dfs::new(callers, self.nodes[&function]).iter(callers);
        walk.map(|it| self.graph[it])
    }

    /// Every function after those that it calls, recursion aside.
    pub fn bottom_up(&self) -> Vec<Value> {
        let nodes = tarjan_scc(&self.graph).into_iter().flatten();
        nodes.map(|it| self.graph[it]).collect()
    }

    /// A function from each group that call each other.
    pub fn recursive(&self) -> impl Iterator<Item = Value> {
        let is_cycle = |it: &Vec<NodeIndex>| it.len() > 1 || self.graph.contains_edge(it[0], it[0]);
        let cycles = tarjan_scc(&self.graph).into_iter().filter(is_cycle);
        cycles.map(|it| self.graph[it[0]])
    }
}
