//! A program's statements and the dependences between them.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::NodeIndex;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub methods: Vec<Method>,
    /// Each method's entry node, followed by its statements.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Method {
    pub class: String,
    pub signature: String,
    /// Relative to the source root.
    pub file: String,
    /// The statements of its top-level class, where the nodes are too coarse to count them.
    pub class_statements: Option<u32>,
}

impl Method {
    /// Its top-level class or, without one, its file. In Python it is always the file, since tests are named after files.
    pub fn top_level_class(&self) -> &str {
        let class = self.class.split('$').next().unwrap_or_default();
        let mut ends = class.match_indices('.').map(|(at, _)| at);
        let is_class =
            |end: &usize| class[..*end].rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase));
        if class.is_empty() || self.file.ends_with(".py") {
            &self.file
        } else {
            ends.find(is_class).map_or(class, |end| &class[..end])
        }
    }

    pub fn name(&self) -> &str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub method: u32,
    pub kind: NodeKind,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    Method,
    Assignment,
    Branch,
    Switch,
    Call,
    Return,
    Throw,
    Other,
}

impl NodeKind {
    pub const COUNT: usize = Self::Other as usize + 1;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub kind: EdgeKind,
    pub from: NodeIndex,
    pub to: NodeIndex,
    /// How many variables a def-use edge carries; 0 for the other kinds.
    pub variables: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EdgeKind {
    /// Control flow.
    Flow,
    /// From the start of a try block to its handler.
    Catch,
    /// Control dependence.
    Control,
    /// Def-use.
    Data,
    Call,
}

impl Program {
    pub fn method_of(&self, node: NodeIndex) -> u32 {
        self.nodes[node as usize].method
    }

    /// Every statement node with its file and line.
    pub fn statements(&self) -> impl Iterator<Item = (NodeIndex, &str, u32)> {
        (0..)
            .zip(&self.nodes)
            .filter(|(_, node)| node.kind != NodeKind::Method)
            .map(|(index, node)| (index, self.methods[node.method as usize].file.as_str(), node.line))
    }
}

/// The nodes on the lines, or on the nearest line with code, as for an insertion.
pub fn nodes_at(nodes: &[(NodeIndex, u32)], lines: Range<u32>) -> Vec<NodeIndex> {
    let distance = |line: u32| {
        if lines.contains(&line) { (0, false) } else { (1 + line.abs_diff(lines.start), line < lines.start) }
    };
    nodes.iter().min_set_by_key(|(_, line)| distance(*line)).into_iter().map(|&(node, _)| node).collect()
}
