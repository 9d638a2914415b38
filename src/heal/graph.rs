//! The graph of one run's tests, linked by shared resources, by failing together, and by confirmed culprits.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::memory::{Memory, Record, Role};
use crate::formats::tokens;
use crate::graph::packed::{Entry, Sparse};
use crate::learn::healing::mapper::{Map, NODE, PAIR, Question};

/// A resource that more tests share says nothing of any two.
const MOST_SHARERS: usize = 30;

pub struct Graph {
    pub map: Map,
    ids: Vec<String>,
    own_ranks: Vec<usize>,
    records: Vec<Record>,
    /// By test: the words of its name and of what it names, and those of what it writes.
    words: Vec<[HashSet<String>; 2]>,
    writers: HashMap<String, usize>,
    together: HashSet<(usize, usize)>,
    blamed: HashSet<(Role, String)>,
}

fn words_of<'a>(texts: impl Iterator<Item = &'a str>) -> HashSet<String> {
    let mut words = HashSet::new();
    texts.for_each(|text| tokens::each_term(text, true, |word| words.extend((word != "test").then(|| word.into()))));
    words
}

fn last_name(name: &str) -> &str {
    name.split('[').next().and_then(|name| name.rsplit([':', '#', '.', '/']).next()).unwrap_or(name)
}

fn is_integration(id: &str, record: &Record) -> bool {
    let says = |text: &str| ["integration", "e2e", "functional", "IT#"].iter().any(|word| text.contains(word));
    says(id)
        || record
            .wrote
            .iter()
            .chain(&record.used)
            .any(|name| name.starts_with("file:") || (name.starts_with("mark:") && says(name)))
}

/// Its file, or its top-level class; and its class.
fn homes(id: &str) -> [&str; 2] {
    let id = id.split('[').next().unwrap_or(id);
    [id.split(['#', '$', ':']).next().unwrap_or(id), id.rsplit_once(['#', ':']).map_or(id, |own| own.0)]
}

fn few(count: usize) -> f32 {
    (count as f32).ln_1p().min(2.0)
}

impl Graph {
    /// The tests are in the order in which they ran, and the memory has that run.
    pub fn new(ids: &[&str], failed: &[usize], own_ranks: Vec<usize>, memory: &Memory) -> Self {
        let records = ids.iter().map(|id| memory.tests.get(*id).cloned().unwrap_or_default()).collect_vec();
        let places: HashMap<&str, usize> = ids.iter().copied().zip(0..).collect();
        let mut sharers: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (at, record) in records.iter().enumerate() {
            let shared = record
                .wrote
                .union(&record.used)
                .filter(|name| !name.starts_with("mark:") && !name.starts_with("limit:"));
            // A test that names a variable shares it with those that write it.
            let key = |name| {
                if str::starts_with(name, "state:") || name.starts_with("name:") { last_name(name) } else { name }
            };
            shared.map(String::as_str).map(key).unique().for_each(|name| sharers.entry(name).or_default().push(at));
        }
        let placed = |tests: &Vec<String>| tests.iter().filter_map(|id| places.get(id.as_str()).copied()).collect_vec();
        let runs = memory.failed_together.iter().map(placed).filter(|run| run.len() <= MOST_SHARERS).collect_vec();
        let mut links = vec![BTreeMap::<usize, f32>::new(); ids.len()];
        let mut link = |tests: &[usize], weight: f32| {
            for (&a, &b) in tests.iter().cartesian_product(tests).filter(|pair| pair.0 != pair.1) {
                *links[a].entry(b).or_default() += weight / tests.len() as f32;
            }
        };
        sharers.values().filter(|tests| tests.len() <= MOST_SHARERS).for_each(|tests| link(tests, 0.5));
        runs.iter().for_each(|run| link(run, 1.0 / runs.len() as f32));
        for (at, record) in records.iter().enumerate() {
            record
                .culprits
                .iter()
                .filter_map(|own| places.get(own.id.as_str()))
                .for_each(|&other| link(&[at, other], 2.0));
        }
        let blamed: HashSet<_> =
            records.iter().flat_map(|own| &own.culprits).map(|own| (own.role, own.id.clone())).collect();
        let node = |(at, record): (usize, &Record)| -> [f32; NODE] {
            let has = |role| f32::from(record.culprits.iter().any(|own| own.role == role));
            let wrote = |kind: &str| few(record.wrote.iter().filter(|name| name.starts_with(kind)).count());
            [
                (record.seconds as f32 * 100.0).ln_1p().min(8.0) / 4.0,
                record.flakes as f32 / (record.runs + 1) as f32,
                is_integration(ids[at], record).into(),
                wrote("state:"),
                wrote("file:"),
                wrote("env:") + wrote("process:"),
                has(Role::Polluter),
                has(Role::StateSetter),
                [Role::Polluter, Role::StateSetter].iter().any(|&role| blamed.contains(&(role, ids[at].into()))).into(),
                failed.binary_search(&at).is_ok().into(),
            ]
        };
        let neighbours =
            Sparse::from_rows(links.iter().map(|own| own.iter().map(|(&at, &weight)| Entry::plain(at, weight))));
        let words = |(id, record): (&&str, &Record)| {
            let named = record.used.iter().map(String::as_str).chain([*id]).map(last_name);
            [words_of(named), words_of(record.wrote.iter().map(|name| last_name(name)))]
        };
        Self {
            map: Map::new(records.iter().enumerate().map(node).collect(), &neighbours),
            ids: ids.iter().map(|id| (*id).into()).collect(),
            words: ids.iter().zip(&records).map(words).collect(),
            writers: records.iter().flat_map(|record| record.wrote.iter().cloned()).counts(),
            together: runs.iter().flat_map(|run| run.iter().copied().cartesian_product(run.clone())).collect(),
            own_ranks,
            records,
            blamed,
        }
    }

    /// A polluter ran earlier. A setter may be any other test.
    pub fn question(&self, test: usize, role: Role, log: &str) -> Question {
        let (logged, own) = (words_of([log].into_iter()), &self.records[test]);
        let touched: BTreeSet<_> = own.wrote.union(&own.used).collect();
        let pair = |other: usize| -> [f32; PAIR] {
            let (theirs, [named, written]) = (&self.records[other], &self.words[other]);
            let rarest = theirs.wrote.iter().map(|name| 1.0 / self.writers[name] as f32).fold(0.0, f32::max);
            let (here, there) = (homes(&self.ids[test]), homes(&self.ids[other]));
            let is_shared = |name: &&String| !name.starts_with("name:") && touched.contains(name);
            [
                (!theirs.wrote.is_empty()).into(),
                rarest,
                theirs.wrote.iter().any(|name| name.starts_with("env:") || name.starts_with("process:")).into(),
                theirs.wrote.iter().any(|name| touched.contains(name)).into(),
                few(theirs.used.iter().filter(is_shared).count()),
                few(written.intersection(&logged).count()),
                few(written.intersection(&self.words[test][0]).count()),
                2.0 * named.intersection(&self.words[test][0]).count() as f32
                    / named.union(&self.words[test][0]).count().max(1) as f32,
                (here[0] == there[0]).into(),
                (here[1] == there[1]).into(),
                (other < test).into(),
                (self.own_ranks[other] < self.own_ranks[test]).into(),
                1.0 / (self.own_ranks[other].abs_diff(self.own_ranks[test]).max(1) as f32).sqrt(),
                1.0 / (other.abs_diff(test) as f32).sqrt(),
                self.together.contains(&(test, other)).into(),
                self.blamed.contains(&(role, self.ids[other].clone())).into(),
            ]
        };
        let others = (0..if role == Role::Polluter { test } else { self.ids.len() }).filter(|&other| other != test);
        Question {
            test,
            suspects: others.map(|other| (other, pair(other))).collect(),
            is_of_setter: role == Role::StateSetter,
        }
    }

    /// How much of what the one test writes the other writes too.
    pub fn overlap(&self, one: usize, other: usize) -> usize {
        let is_near = homes(&self.ids[one])[0] == homes(&self.ids[other])[0];
        2 * self.records[one].wrote.intersection(&self.records[other].wrote).count() + usize::from(is_near)
    }
}
