//! Real changes, as much of each as is left in the measured version.

use std::collections::HashMap;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::graph::{Graph, Site};
use super::versions::Version;
use crate::seed::{self, Rng};
use crate::subject::NodeIndex;

/// The lines of a piece of a release lie between these, evenly on a scale of logarithms.
const FEWEST_LINES: f64 = 2.0;
const MOST_LINES: f64 = 64.0;

pub struct Change {
    /// The release or commit that brought it.
    pub origin: String,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    pub file: String,
    /// In the measured version; `None` for one that was only removed.
    pub number: Option<u32>,
    /// What stood in its place.
    removed: String,
}

impl Change {
    fn kept(&self) -> impl Iterator<Item = (&str, u32)> {
        self.lines.iter().filter_map(|line| Some((line.file.as_str(), line.number?)))
    }

    pub fn holds(&self, site: &Site) -> bool {
        self.kept().contains(&(site.file.as_str(), site.line))
    }

    pub fn nodes(&self, graph: &Graph) -> Vec<NodeIndex> {
        self.kept().flat_map(|(file, line)| graph.changed_by(file, line)).copied().sorted().dedup().collect()
    }

    /// Its removed and added lines, as they would read had it brought the fault.
    pub fn text(&self, graph: &Graph, fault: Option<&Site>) -> String {
        let added = self.kept().map(|(file, number)| {
            let mut lines = graph.sources[file].split_inclusive('\n');
            let start = lines.by_ref().take(number as usize - 1).map(str::len).sum();
            let line = lines.next().unwrap_or_default();
            fault.filter(|site| site.file == file).map_or(line.into(), |site| site.applied_to(line, start))
        });
        added.chain(self.lines.iter().map(|line| line.removed.clone())).join("\n")
    }
}

/// Oldest first. The pieces of one release come in random order, since their true one is unknown.
pub fn of(versions: &[Version], graph: &Graph, seed: u64) -> Vec<Change> {
    between(versions, |file| graph.sources.contains_key(file), seed)
}

pub(super) fn between(versions: &[Version], is_measured: impl Fn(&str) -> bool, seed: u64) -> Vec<Change> {
    let Some(last) = versions.last() else { return Vec::new() };
    // By file and line of the version at hand: its number in the last.
    let mut places: HashMap<&String, Vec<Option<u32>>> = HashMap::new();
    for (file, text) in last.sources.iter().filter(|own| is_measured(own.0)) {
        places.insert(file, (1..).take(text.lines().count()).map(Some).collect());
    }
    let mut steps = Vec::new();
    for (new, old) in versions.iter().rev().tuple_windows() {
        let mut by_file = Vec::new();
        for (file, text) in &new.sources {
            if let Some(own) = places.get_mut(file) {
                by_file.push(step_back(file, old.sources.get(file).map_or("", String::as_str), text, own));
            }
        }
        let rng = &mut seed::stream(seed, &["changes", &new.name]);
        let mut pieces = match new.is_commit {
            true => vec![by_file.concat()],
            false => by_file.into_iter().flat_map(|lines| cut(lines, rng)).collect(),
        };
        pieces.retain(|lines| lines.iter().any(|line| line.number.is_some()));
        pieces.shuffle(rng);
        steps.push(pieces.into_iter().map(|lines| Change { origin: new.name.clone(), lines }).collect_vec());
    }
    steps.into_iter().rev().flatten().collect()
}

/// The changed lines that last, less blank ones. `places` turn from those of `new` into those of `old`.
fn step_back(file: &str, old: &str, new: &str, places: &mut Vec<Option<u32>>) -> Vec<Line> {
    let [old, new] = [old, new].map(|text| text.lines().collect_vec());
    let (mut earlier, mut lines) = (vec![None; old.len()], Vec::new());
    for operation in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            earlier[gone].copy_from_slice(&places[come]);
            continue;
        }
        let gone = old[gone].iter().filter(|line| !line.trim().is_empty()).collect_vec();
        let come = come.filter(|&at| !new[at].trim().is_empty()).collect_vec();
        if come.is_empty() {
            lines.extend(gone.iter().map(|text| Line { file: file.into(), number: None, removed: text.to_string() }));
        }
        // The removed lines are shared out among the added, so that each piece gets its own.
        for (share, &at) in come.iter().enumerate().filter(|own| places[*own.1].is_some()) {
            let removed =
                gone[gone.len() * share / come.len()..gone.len() * (share + 1) / come.len()].iter().join("\n");
            lines.push(Line { file: file.into(), number: places[at], removed });
        }
    }
    *places = earlier;
    lines
}

fn cut(mut lines: Vec<Line>, rng: &mut Rng) -> Vec<Vec<Line>> {
    let mut pieces = Vec::new();
    while !lines.is_empty() {
        let size = rng.random_range(FEWEST_LINES.ln()..MOST_LINES.ln()).exp().round() as usize;
        pieces.push(lines.drain(..size.min(lines.len())).collect());
    }
    pieces
}
