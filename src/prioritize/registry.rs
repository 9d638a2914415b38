//! Every built-in method. To add one, write its file and give it a line here.

use anyhow::Result;

use super::approach::Approach::{self, Blind, Change, Optimal};
use super::history::{by_record, decay, learned, recent_failure};
use super::parameters::Parameters;
use super::*;
use crate::episode::Need::{self, Changes, Durations, Graph, Mutants, Tokens, Traces, TracesOrMutants};
use crate::learn::Architecture;
use crate::learn::online::Kind;

pub type Entry = (&'static str, &'static [Need], fn(&mut Parameters) -> Result<Approach>);

/// The suite's own order: `random` with its ties to the first.
pub const ORIGINAL: &str = "original";

/// Names that no study may give to a method of its own. Add none: a study may be using a later built-in name already,
/// and its own method then stands in for ours.
pub const RESERVED: [&str; 21] = [
    "random",
    "coverage-total",
    "coverage-additional",
    "cost",
    "mutation-total",
    "mutation-additional",
    "fast-pw",
    "fast-additional",
    "change-coverage",
    "change-coverage-additional",
    "change-mutation",
    "lstm",
    "rl",
    "gcn",
    "gat",
    "sage",
    ORIGINAL,
    "optimal",
    "recent-failure",
    "decay",
    "decay-per-cost",
];

pub const METHODS: &[Entry] = &[
    ("random", &[], |_| Ok(Blind(random::order))),
    ("coverage-total", &[Traces], |_| Ok(Blind(coverage_total::order))),
    ("coverage-additional", &[Traces], |_| Ok(Blind(coverage_additional::order))),
    ("coverage-per-cost", &[Traces, Durations], |_| Ok(Blind(coverage_per_cost::order))),
    ("genetic", &[Traces], genetic::build),
    ("cost", &[Durations], |_| Ok(Blind(cost::order))),
    ("mutation-total", &[Mutants], |_| Ok(Blind(mutation_total::order))),
    ("mutation-additional", &[Mutants], |_| Ok(Blind(mutation_additional::order))),
    ("fast-pw", &[Traces], |_| Ok(Blind(fast_pw::order))),
    ("fast-additional", &[Traces], |_| Ok(Blind(fast_additional::order))),
    ("change-coverage", &[Traces], |_| Ok(Change(change_coverage::order))),
    ("change-coverage-additional", &[Traces], |_| Ok(Change(change_coverage_additional::order))),
    ("change-coverage-per-cost", &[Traces, Durations], |_| Ok(Change(change_coverage_per_cost::order))),
    ("bm25", &[Tokens], lexical::bm25),
    ("tf-idf", &[Tokens], lexical::tf_idf),
    ("recent-failure", &[Changes], |_| Ok(Change(change_recent_failure::order))),
    ("firstfail-test", &[Tokens], working_tree::build),
    ("change-mutation", &[Mutants], |_| Ok(Change(change_mutation::order))),
    ("lstm", &[Traces], |parameters| neural::build(Architecture::Lstm, parameters)),
    ("rl", &[TracesOrMutants], rl::build),
    ("gcn", &[Graph], |parameters| neural::build(Architecture::Gcn, parameters)),
    ("gat", &[Graph], |parameters| neural::build(Architecture::Gat, parameters)),
    ("sage", &[Graph], |parameters| neural::build(Architecture::Sage, parameters)),
    ("mlp", &[], |parameters| firstfail::network(false, parameters)),
    ("boosted-trees", &[], firstfail::boosted_trees),
    (firstfail::NAME, &[], firstfail::build),
    (ORIGINAL, &[], |_| Ok(Blind(random::order))),
    ("optimal", &[], |_| Ok(Optimal)),
];

pub const HISTORY_METHODS: &[Entry] = &[
    ("random", &[], |_| Ok(by_record(|_| 0.0))),
    ("cost", &[Durations], |_| Ok(by_record(|record| -record.mean_seconds()))),
    ("recent-failure", &[], |_| Ok(by_record(recent_failure::score))),
    ("decay", &[], |parameters| decay::build(false, parameters)),
    ("decay-per-cost", &[Durations], |parameters| decay::build(true, parameters)),
    ("lstm", &[], |parameters| learned::build(Kind::Lstm, parameters)),
    ("rl", &[], |parameters| learned::build(Kind::Agent, parameters)),
    ("deeporder", &[], |parameters| learned::build(Kind::DeepOrder, parameters)),
    (firstfail::NAME, &[], history::firstfail::build),
    (ORIGINAL, &[], |_| Ok(by_record(|_| 0.0))),
    ("optimal", &[], |_| Ok(Optimal)),
];
