//! Builds a program of the code locations that the sources name. It has no edges, since no report has any.

use std::collections::{BTreeSet, HashMap};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::formats::measurements::CodeLocation;
use crate::subject::{Method, Node, NodeIndex, NodeKind, Program};

#[derive(Default)]
pub struct ProgramBuilder {
    /// For each node, the most detailed location that a source gave.
    locations: Vec<CodeLocation>,
    known: HashMap<CodeLocation, NodeIndex, RandomState>,
    files: BTreeSet<String>,
}

impl ProgramBuilder {
    /// The node of each of one source's locations.
    pub fn add(&mut self, locations: IndexSet<CodeLocation, RandomState>) -> Vec<NodeIndex> {
        let renamed: HashMap<String, String> = locations
            .iter()
            .map(|location| &location.file)
            .unique()
            .map(|file| (file.clone(), self.known_as(file)))
            .collect();
        self.files.extend(renamed.values().filter(|file| !file.is_empty()).cloned());
        locations
            .into_iter()
            .map(|location| self.node(CodeLocation { file: renamed[&location.file].clone(), ..location }))
            .collect()
    }

    /// Tools write one file's path from different roots.
    fn known_as(&self, file: &str) -> String {
        let file = file.trim_start_matches("./");
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|root| root.ends_with('/'));
        let same =
            self.files.iter().filter(|known| ends_with(known, file) || ends_with(file, known)).exactly_one().ok();
        same.filter(|_| !file.is_empty() && !self.files.contains(file)).map_or(file, String::as_str).into()
    }

    fn node(&mut self, location: CodeLocation) -> NodeIndex {
        // A line is one node, whichever method a tool puts it in.
        let key = if location.line > 0 {
            CodeLocation { file: location.file.clone(), line: location.line, ..CodeLocation::default() }
        } else {
            location.clone()
        };
        let node = *self.known.entry(key).or_insert(self.locations.len() as NodeIndex);
        match self.locations.get_mut(node as usize) {
            Some(known) if known.method.is_empty() => *known = location,
            Some(_) => {}
            None => self.locations.push(location),
        }
        node
    }

    pub fn program(self) -> Option<Program> {
        let mut methods = IndexSet::new();
        let node = |CodeLocation { file, class, method, line, .. }| Node {
            method: methods.insert_full((class, method, file)).0 as u32,
            kind: NodeKind::Other,
            line,
        };
        let nodes = self.locations.into_iter().map(node).collect_vec();
        let methods = methods
            .into_iter()
            .map(|(class, signature, file)| Method { class, signature, file, class_statements: None })
            .collect();
        (!nodes.is_empty()).then_some(Program { methods, nodes, edges: Vec::new() })
    }
}
