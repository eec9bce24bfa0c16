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

    /// Every function after those that it calls, or else one that is recursive.
    pub fn bottom_up(&self) -> Result<Vec<Value>, Value> {
        let single = |cycle: Vec<NodeIndex>| match cycle[..] {
            [only] if !self.graph.contains_edge(only, only) => Ok(self.graph[only]),
            _ => Err(self.graph[cycle[0]]),
        };
        tarjan_scc(&self.graph).into_iter().map(single).collect()
    }
}
