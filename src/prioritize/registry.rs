//! Every built-in method. To add one, write its file in `methods/` and give it a line in [`METHODS`].

use anyhow::Result;

use super::algorithm::Algorithm::{self, Blind, Change, Optimal};
use super::methods::commit::{co_failure, edited_tests, graph_distance, path_similarity, pytest_ranking, trees};
use super::methods::history::{by_record, coleman, decay, learned, recent_failure};
use super::methods::*;
use super::parameters::Parameters;
use super::signals::{self, TestSignals, order_by};
use super::{Order, Ties, build_model};
use crate::episode::Need::{
    self, BranchCoverage, ChangedFiles, Changes, CommitSources, Durations, EarlierCoverage, EditedTests, Graph,
    MethodCoverage, Mutants, References, SourceText, StatementCoverage, Tokens, Traces, TracesOrMutants,
};
use crate::episode::Setting;
use crate::learn::Architecture;
use crate::learn::online::OnlineArchitecture;

/// The suite's own order: `random` with its ties to the first.
pub const ORIGINAL: &str = "original";

pub(super) const METHODS: &[BuiltIn] = &[
    named(ORIGINAL)
        .on_code(&[], |_| Ok(Blind(random::order)))
        .on_history(&[], |_| Ok(by_record(|_| 0.0)))
        .on_signals(|tests, _| (0..tests.len() as u32).collect()),
    named("random")
        .on_code(&[], |_| Ok(Blind(random::order)))
        .on_history(&[], |_| Ok(by_record(|_| 0.0)))
        .on_signals(|tests, ties| order_by(tests, ties, |_| 0.0)),
    named("coverage-total").on_code(&[Traces], |_| Ok(Blind(coverage_total::order))),
    named("coverage-additional").on_code(&[Traces], |_| Ok(Blind(coverage_additional::order))),
    named("statement-total").on_code(&[StatementCoverage], |_| Ok(Blind(coverage_total::order))),
    named("statement-additional").on_code(&[StatementCoverage], |_| Ok(Blind(coverage_additional::order))),
    named("method-total").on_code(&[MethodCoverage], |_| Ok(Blind(coverage_levels::method_total))),
    named("method-additional").on_code(&[MethodCoverage], |_| Ok(Blind(coverage_levels::method_additional))),
    named("branch-total").on_code(&[BranchCoverage], |_| Ok(Blind(coverage_levels::branch_total))),
    named("branch-additional").on_code(&[BranchCoverage], |_| Ok(Blind(coverage_levels::branch_additional))),
    named("adaptive-random").on_code(&[Traces], adaptive_random::by_statement),
    named("adaptive-random-method").on_code(&[MethodCoverage], adaptive_random::by_method),
    named("adaptive-random-branch").on_code(&[BranchCoverage], adaptive_random::by_branch),
    named("coverage-rare").on_code(&[Traces], |_| Ok(Blind(coverage_rare::order))),
    named("coverage-per-cost").on_code(&[Traces, Durations], |_| Ok(Blind(coverage_per_cost::order))),
    named("churn-total").on_code(&[Traces, Need::PastChanges], churn::total),
    named("churn-additional").on_code(&[Traces, Need::PastChanges], churn::additional),
    named("genetic").on_code(&[Traces], genetic::build),
    named("cost")
        .on_code(&[Durations], |_| Ok(Blind(cost::order)))
        .on_history(&[Durations], |_| Ok(by_record(|record| -record.mean_seconds())))
        .on_signals(|tests, ties| order_by(tests, ties, |test| -test.seconds.unwrap_or(0.0))),
    named("last-duration").on_history(&[Durations], |_| Ok(by_record(|record| -record.last_seconds.unwrap_or(0.0)))),
    named("mutation-total").on_code(&[Mutants], |_| Ok(Blind(mutation_total::order))),
    named("mutation-additional").on_code(&[Mutants], |_| Ok(Blind(mutation_additional::order))),
    named("fast-pw").on_code(&[Traces], |_| Ok(Blind(fast_pw::order))),
    named("fast-pw-text").on_code(&[SourceText], |_| Ok(Blind(fast_pw::order_by_text))),
    named("fast-additional").on_code(&[Traces], |_| Ok(Blind(fast_additional::order))),
    named("change-coverage")
        .on_code(&[Traces], |_| Ok(Change(change_coverage::order)))
        .on_commit(&[EarlierCoverage], commit::change_coverage::build),
    named("change-coverage-additional").on_code(&[Traces], |_| Ok(Change(change_coverage_additional::order))),
    named("change-coverage-per-cost")
        .on_code(&[Traces, Durations], |_| Ok(Change(change_coverage_per_cost::order)))
        .on_commit(&[EarlierCoverage, Durations], |own| per_cost::of(commit::change_coverage::build, own)),
    named("change-mutation").on_code(&[Mutants], |_| Ok(Change(change_mutation::order))),
    named("recent-failure")
        .on_code(&[Changes], |_| Ok(Change(change_recent_failure::order)))
        .on_history(&[], recent_failure::build),
    named("recent-failure-per-cost").on_history(&[Durations], |own| per_cost::of(recent_failure::build, own)),
    named("decay").on_history(&[], decay::build).on_signals(|tests, ties| order_by(tests, ties, |test| test.failures)),
    named("decay-per-cost").on_history(&[Durations], |own| per_cost::of(decay::build, own)),
    named("decay-rate").on_history(&[], decay::with_rate),
    named("decay-rate-per-cost").on_history(&[Durations], |own| per_cost::of(decay::with_rate, own)),
    named("bm25")
        .on_code(&[Tokens], lexical::bm25)
        .on_commit(&[CommitSources], commit::lexical::bm25)
        .on_signals(|tests, ties| order_by(tests, ties, |test| test.words)),
    named("bm25-per-cost").on_commit(&[CommitSources, Durations], |own| per_cost::of(commit::lexical::bm25, own)),
    named("tf-idf").on_code(&[Tokens], lexical::tf_idf).on_commit(&[CommitSources], commit::lexical::tf_idf),
    named("tf-idf-per-cost").on_commit(&[CommitSources, Durations], |own| per_cost::of(commit::lexical::tf_idf, own)),
    named("edited-tests").on_commit(&[EditedTests], edited_tests::build),
    named("edited-tests-per-cost").on_commit(&[EditedTests, Durations], |own| per_cost::of(edited_tests::build, own)),
    named("path-similarity").on_commit(&[ChangedFiles], path_similarity::build),
    named("path-similarity-per-cost")
        .on_commit(&[ChangedFiles, Durations], |own| per_cost::of(path_similarity::build, own)),
    named("co-failure").on_commit(&[ChangedFiles], co_failure::build),
    named("co-failure-per-cost").on_commit(&[ChangedFiles, Durations], |own| per_cost::of(co_failure::build, own)),
    named("graph-distance").on_commit(&[References], graph_distance::build),
    named("graph-distance-per-cost")
        .on_commit(&[References, Durations], |own| per_cost::of(graph_distance::build, own)),
    named("pytest-ranking").on_commit(&[], pytest_ranking::build),
    named("tcp-ci-trees").on_commit(&[], trees::tcp_ci),
    named("tcp-ci-trees-per-cost").on_commit(&[Durations], |own| per_cost::of(trees::tcp_ci, own)),
    named("meta-trees").on_commit(&[], trees::meta),
    named("meta-trees-per-cost").on_commit(&[Durations], |own| per_cost::of(trees::meta, own)),
    named("retecs").on_history(&[], learned::retecs),
    named("coleman").on_history(&[], coleman::build),
    named("lstm")
        .on_code(&[Traces], |parameters| neural::build(Architecture::Lstm, parameters))
        .on_history(&[], |parameters| learned::build(OnlineArchitecture::Lstm, parameters)),
    named("rl")
        .on_code(&[TracesOrMutants], rl::build)
        .on_history(&[], |parameters| learned::build(OnlineArchitecture::Agent, parameters)),
    named("deeporder").on_history(&[], |parameters| learned::build(OnlineArchitecture::DeepOrder, parameters)),
    named("gcn").on_code(&[Graph], |parameters| neural::build(Architecture::Gcn, parameters)),
    named("gat").on_code(&[Graph], |parameters| neural::build(Architecture::Gat, parameters)),
    named("sage").on_code(&[Graph], |parameters| neural::build(Architecture::Sage, parameters)),
    named("mlp").on_code(&[], firstfail::mlp),
    named("boosted-trees").on_code(&[], firstfail::boosted_trees),
    named(firstfail::NAME)
        .on_code(&[], firstfail::build)
        .on_history(&[], build_model::on_history)
        .on_commit(&[], build_model::on_commit)
        .on_signals(signals::recorded_order),
    named(signal_blend::NAME).on_code(&[Tokens], signal_blend::on_code).on_commit(&[], build_model::pretrained),
    named("optimal").on_code(&[], |_| Ok(Optimal)).on_history(&[], |_| Ok(Optimal)),
];

/// The names of the built-in methods.
pub fn built_in() -> impl Iterator<Item = &'static str> + Clone {
    METHODS.iter().map(|method| method.name)
}

/// The methods that can order a working tree's tests from their [`TestSignals`] alone. The first is `original`.
pub fn signal_methods() -> Vec<SignalMethod> {
    METHODS.iter().filter_map(|method| Some(SignalMethod { name: method.name, order: method.signals? })).collect()
}

#[derive(Clone, Copy)]
pub struct SignalMethod {
    pub name: &'static str,
    pub order: SignalOrder,
}

type SignalOrder = fn(&[TestSignals], &Ties) -> Order;
type Build = fn(&mut Parameters) -> Result<Algorithm>;

/// A built-in method, with an implementation for each kind of input that it can order.
pub(super) struct BuiltIn {
    pub name: &'static str,
    code: Option<Implementation>,
    history: Option<Implementation>,
    commit: Option<Implementation>,
    signals: Option<SignalOrder>,
}

#[derive(Clone, Copy)]
pub(super) struct Implementation {
    pub needs: &'static [Need],
    pub build: Build,
    pub reads_commit: bool,
}

const fn named(name: &'static str) -> BuiltIn {
    BuiltIn { name, code: None, history: None, commit: None, signals: None }
}

impl BuiltIn {
    /// For the settings `blind` and `change`.
    const fn on_code(self, needs: &'static [Need], build: Build) -> Self {
        Self { code: Some(Implementation { needs, build, reads_commit: false }), ..self }
    }

    /// For the setting `commit`.
    const fn on_commit(self, needs: &'static [Need], build: Build) -> Self {
        Self { commit: Some(Implementation { needs, build, reads_commit: true }), ..self }
    }

    /// For the setting `history`, and for `commit` unless it has another implementation there.
    const fn on_history(self, needs: &'static [Need], build: Build) -> Self {
        Self { history: Some(Implementation { needs, build, reads_commit: false }), ..self }
    }

    /// For the `failed-runs` of a stored state, which `firstfail replay` reads.
    const fn on_signals(self, order: SignalOrder) -> Self {
        Self { signals: Some(order), ..self }
    }

    /// Falls back on the one for the other settings, so that `Method::check_setting` can say why that does not suit.
    pub fn implementation(&self, setting: Setting) -> Option<Implementation> {
        match setting {
            Setting::Commit(_) => self.commit.or(self.history).or(self.code),
            Setting::History(_) => self.history.or(self.commit).or(self.code),
            Setting::Blind | Setting::Change(_) => self.code.or(self.history).or(self.commit),
        }
    }

    pub fn runs_on_code_and_builds(&self) -> bool {
        self.code.is_some() && self.history.or(self.commit).is_some()
    }
}
