//! The graph's vertices: tests, then methods, then blocks of statements that always run together.

use std::ops::Range;

use crate::episode::Evidence;
use crate::subject::{EdgeKind, NodeIndex, NodeKind};

#[derive(Debug)]
pub struct Layout {
    pub tests: Range<usize>,
    pub methods: Range<usize>,
    pub blocks: Range<usize>,
    vertices: Vec<u32>,
}

impl Layout {
    pub fn new(evidence: &Evidence) -> Self {
        let nodes = &evidence.program.nodes;
        let (mut successors, mut predecessors) = (vec![0; nodes.len()], vec![Vec::new(); nodes.len()]);
        for edge in evidence.program.edges.iter().filter(|edge| matches!(edge.kind, EdgeKind::Flow | EdgeKind::Catch)) {
            successors[edge.from as usize] += 1;
            predecessors[edge.to as usize].push(edge.from as usize);
        }
        let methods = evidence.tests..evidence.tests + evidence.program.methods.len();
        let (mut vertices, mut end) = (Vec::with_capacity(nodes.len()), methods.end);
        for (index, node) in nodes.iter().enumerate() {
            let vertex = match predecessors[index][..] {
                _ if node.kind == NodeKind::Method => methods.start as u32 + node.method,
                [only] if only < index && successors[only] == 1 && nodes[only].kind != NodeKind::Method => {
                    vertices[only]
                }
                _ => {
                    end += 1;
                    end as u32 - 1
                }
            };
            vertices.push(vertex);
        }
        Self { tests: 0..evidence.tests, blocks: methods.end..end, methods, vertices }
    }

    pub fn count(&self) -> usize {
        self.blocks.end
    }

    /// A statement's block, or an entry node's method.
    pub fn vertex(&self, node: NodeIndex) -> usize {
        self.vertices[node as usize] as usize
    }

    pub fn method(&self, method: usize) -> usize {
        self.methods.start + method
    }
}
