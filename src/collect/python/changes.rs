//! Real changes, as much of each as is left in the measured version.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::graph::{Graph, Site};
use super::layout::Sources;
use super::versions::Version;
use crate::subject::NodeIndex;
use crate::support::seed::{self, Rng};

/// The lines of a piece of a release lie between these, evenly on a scale of logarithms.
const FEWEST_LINES: f64 = 2.0;
const MOST_LINES: f64 = 64.0;

/// Where a line is in the measured version, if it lasts; and those by file and line of an earlier version.
type Place<'a> = Option<(&'a String, u32)>;
type Places<'a> = BTreeMap<&'a String, Vec<Place<'a>>>;

pub struct Change {
    /// The release or commit that brought it.
    pub origin: String,
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    /// Its file and number in the measured version; `None` for one that was only removed.
    place: Option<(String, u32)>,
    /// What stood in its place.
    removed: String,
}

impl Change {
    pub fn kept(&self) -> impl Iterator<Item = (&str, u32)> {
        self.lines.iter().filter_map(|line| line.place.as_ref()).map(|(file, number)| (file.as_str(), *number))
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
    let mut places = Places::new();
    for (file, text) in last.sources.iter().filter(|own| is_measured(own.0)) {
        places.insert(file, (1..).take(text.lines().count()).map(|line| Some((file, line))).collect());
    }
    let mut steps = Vec::new();
    for (new, old) in versions.iter().rev().tuple_windows() {
        let (mut by_file, mut earlier) = (Vec::new(), Places::new());
        for (file, own) in &places {
            let text = &new.sources[*file];
            let origin = old.sources.get_key_value(*file).or_else(|| moved_from(text, &old.sources));
            let (origin, before) = origin.map_or((None, ""), |own| (Some(own.0), own.1.as_str()));
            let mut unused = Vec::new();
            let theirs = origin.map_or(&mut unused, |origin| earlier.entry(origin).or_default());
            // What a file that was split has kept is not removed from its other part.
            let is_part = origin.is_some_and(|origin| origin != *file && new.sources.contains_key(origin));
            let mut lines = step_back(before, text, own, theirs);
            lines.retain(|line| !is_part || line.place.is_some());
            by_file.push(lines);
        }
        places = earlier;
        let rng = &mut seed::stream(seed, &["changes", &new.name]);
        let mut pieces = match new.is_commit {
            true => vec![by_file.concat()],
            false => by_file.into_iter().flat_map(|lines| cut(lines, rng)).collect(),
        };
        pieces.retain(|lines| lines.iter().any(|line| line.place.is_some()));
        pieces.shuffle(rng);
        steps.push(pieces.into_iter().map(|lines| Change { origin: new.name.clone(), lines }).collect_vec());
    }
    steps.into_iter().rev().flatten().collect()
}

/// The earlier file that had half of a new one's lines or more.
fn moved_from<'a>(text: &str, earlier: &'a Sources) -> Option<(&'a String, &'a String)> {
    let lines: HashSet<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let shared = |old: &str| old.lines().filter(|line| lines.contains(line)).unique().count();
    earlier.iter().max_by_key(|own| shared(own.1)).filter(|own| 2 * shared(own.1) >= lines.len())
}

/// The changed lines that last, less blank ones. `earlier` gets the `places` of those that did not change.
fn step_back<'a>(old: &str, new: &str, places: &[Place<'a>], earlier: &mut Vec<Place<'a>>) -> Vec<Line> {
    let ([old, new], mut lines) = ([old, new].map(|text| text.lines().collect_vec()), Vec::new());
    earlier.resize(old.len(), None);
    for operation in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            gone.zip(come).for_each(|(then, now)| earlier[then] = earlier[then].or(places[now]));
            continue;
        }
        let gone = old[gone].iter().filter(|line| !line.trim().is_empty()).collect_vec();
        let come = come.filter(|&at| !new[at].trim().is_empty()).collect_vec();
        if come.is_empty() {
            lines.extend(gone.iter().map(|text| Line { place: None, removed: text.to_string() }));
        }
        // The removed lines are shared out among the added, so that each piece gets its own.
        for (share, (file, number)) in come.iter().enumerate().filter_map(|(share, &at)| Some((share, places[at]?))) {
            let removed =
                gone[gone.len() * share / come.len()..gone.len() * (share + 1) / come.len()].iter().join("\n");
            lines.push(Line { place: Some((file.clone(), number)), removed });
        }
    }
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
