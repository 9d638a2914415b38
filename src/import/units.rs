//! Builds a program of the places that the sources name. It has no edges, since no report has any.

use std::collections::{BTreeSet, HashMap};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::formats::measurements::Place;
use crate::subject::{Method, Node, NodeIndex, NodeKind, Program};

#[derive(Default)]
pub struct Units {
    /// The fullest account of each node.
    places: Vec<Place>,
    known: HashMap<Place, NodeIndex, RandomState>,
    files: BTreeSet<String>,
}

impl Units {
    /// The node of each of one source's places.
    pub fn add(&mut self, places: IndexSet<Place, RandomState>) -> Vec<NodeIndex> {
        let renamed: HashMap<String, String> =
            places.iter().map(|place| &place.file).unique().map(|file| (file.clone(), self.known_as(file))).collect();
        self.files.extend(renamed.values().filter(|file| !file.is_empty()).cloned());
        places.into_iter().map(|place| self.node(Place { file: renamed[&place.file].clone(), ..place })).collect()
    }

    /// Tools write one file's path from different roots.
    fn known_as(&self, file: &str) -> String {
        let file = file.trim_start_matches("./");
        let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|root| root.ends_with('/'));
        let same =
            self.files.iter().filter(|known| ends_with(known, file) || ends_with(file, known)).exactly_one().ok();
        same.filter(|_| !file.is_empty() && !self.files.contains(file)).map_or(file, String::as_str).into()
    }

    fn node(&mut self, place: Place) -> NodeIndex {
        // A line is one node, whichever method a tool puts it in.
        let key = if place.line > 0 {
            Place { file: place.file.clone(), line: place.line, ..Place::default() }
        } else {
            place.clone()
        };
        let node = *self.known.entry(key).or_insert(self.places.len() as NodeIndex);
        match self.places.get_mut(node as usize) {
            Some(known) if known.method.is_empty() => *known = place,
            Some(_) => {}
            None => self.places.push(place),
        }
        node
    }

    pub fn program(self) -> Option<Program> {
        let mut methods = IndexSet::new();
        let node = |Place { file, class, method, line, .. }| Node {
            method: methods.insert_full((class, method, file)).0 as u32,
            kind: NodeKind::Other,
            line,
        };
        let nodes = self.places.into_iter().map(node).collect_vec();
        let methods = methods
            .into_iter()
            .map(|(class, signature, file)| Method { class, signature, file, class_statements: None })
            .collect();
        (!nodes.is_empty()).then_some(Program { methods, nodes, edges: Vec::new() })
    }
}
