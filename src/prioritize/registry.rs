//! Every built-in method. To add one, write its file and give it a line here.

use anyhow::Result;

use super::method::Approach::{self, Blind, Change};
use super::parameters::Parameters;
use super::*;
use crate::episode::Need::{self, Durations, Graph, Mutants, Traces};
use crate::learn::Architecture;

pub type Build = fn(&mut Parameters) -> Result<Approach>;

pub const METHODS: &[(&str, &[Need], Build)] = &[
    ("random", &[], |_| Ok(Blind(random::order))),
    ("coverage-total", &[Traces], |_| Ok(Blind(coverage_total::order))),
    ("coverage-additional", &[Traces], |_| Ok(Blind(coverage_additional::order))),
    ("cost", &[Durations], |_| Ok(Blind(cost::order))),
    ("mutation-total", &[Mutants], |_| Ok(Blind(mutation_total::order))),
    ("mutation-additional", &[Mutants], |_| Ok(Blind(mutation_additional::order))),
    ("change-coverage", &[Traces], |_| Ok(Change(change_coverage::order))),
    ("change-coverage-additional", &[Traces], |_| Ok(Change(change_coverage_additional::order))),
    ("change-mutation", &[Traces, Mutants], |_| Ok(Change(change_mutation::order))),
    ("lstm", &[Traces], |parameters| neural::build(Architecture::Lstm, parameters)),
    ("rl", &[Traces], rl::build),
    ("gcn", &[Graph], |parameters| neural::build(Architecture::Gcn, parameters)),
    ("gat", &[Graph], |parameters| neural::build(Architecture::Gat, parameters)),
    ("sage", &[Graph], |parameters| neural::build(Architecture::Sage, parameters)),
];
