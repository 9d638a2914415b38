//! The kinds of evidence that a method can need, and which of them a subject has.

use serde::{Deserialize, Serialize};

use super::{Ablation, Evidence};
use crate::subject::commits::Commits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Durations,
    Graph,
    Traces,
    StatementCoverage,
    MethodCoverage,
    BranchCoverage,
    Mutants,
    TracesOrMutants,
    Tokens,
    SourceText,
    Features,
    PastChanges,
    Changes,
    Edges,
    AllKillers,
    Pairs,
    ChangedFiles,
    EditedTests,
    CommitSources,
    References,
    EarlierCoverage,
}

impl Need {
    /// Completes the words "not applicable: needs".
    pub fn name(self) -> &'static str {
        match self {
            Self::Durations => "durations",
            Self::Graph => "a dependence graph",
            Self::Traces => "traces",
            Self::StatementCoverage => "coverage that names its lines",
            Self::MethodCoverage => "coverage that names its methods",
            Self::BranchCoverage => "the branches that each test takes, which `collect` records",
            Self::Mutants => "mutants",
            Self::TracesOrMutants => "traces or mutants",
            Self::Tokens => "the tests' words",
            Self::SourceText => "the tests' source code",
            Self::Features => "extra columns",
            Self::PastChanges => "the git history of the program's files",
            Self::Changes => "a CI history, or faults in a series of changes",
            Self::Edges => "a dependence graph with edges",
            Self::AllKillers => "a full kill matrix",
            Self::Pairs => "second-order mutants",
            Self::ChangedFiles => "the files that each commit changed",
            Self::EditedTests => "the tests that each commit edited",
            Self::CommitSources => "diffs and the tests' sources, from a clone",
            Self::References => "a static graph, from a clone",
            Self::EarlierCoverage => "the coverage of earlier builds",
        }
    }
}

/// Which kinds of evidence a subject has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct AvailableEvidence {
    pub durations: bool,
    pub graph: bool,
    pub edges: bool,
    pub tokens: bool,
    pub source_text: bool,
    pub features: bool,
    pub past_changes: bool,
    traces: bool,
    statement_coverage: bool,
    method_coverage: bool,
    branch_coverage: bool,
    mutants: bool,
    changes: bool,
    /// The evidence alone does not tell these; `Project::available` fills them in.
    pub(super) all_killers: bool,
    pub(super) pairs: bool,
    pub(super) commit: AvailableOfCommits,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct AvailableOfCommits {
    changed_files: bool,
    edited_tests: bool,
    sources: bool,
    references: bool,
    coverage: bool,
}

impl AvailableOfCommits {
    pub fn of(Commits { log, builds, .. }: &Commits) -> Self {
        Self {
            changed_files: log.iter().any(|commit| !commit.changed_files.is_empty()),
            edited_tests: builds.iter().any(|build| !build.snapshot.edited_tests.is_empty()),
            sources: builds.iter().any(|build| !build.snapshot.test_sources.is_empty()),
            references: builds.iter().any(|build| !build.snapshot.references.is_empty()),
            coverage: builds.iter().any(|build| !build.coverage.is_empty()),
        }
    }
}

impl AvailableEvidence {
    pub fn has(self, need: Need, ablation: Ablation) -> bool {
        let (traces, mutants) = (self.traces && !ablation.no_traces, self.mutants && !ablation.no_mutation);
        match need {
            Need::Durations => self.durations,
            Need::Graph => self.graph,
            Need::Traces => traces,
            Need::StatementCoverage => traces && self.statement_coverage,
            Need::MethodCoverage => traces && self.method_coverage,
            Need::BranchCoverage => traces && self.branch_coverage && !ablation.no_graph,
            Need::Mutants => mutants,
            Need::TracesOrMutants => traces || mutants,
            Need::Tokens => self.tokens,
            Need::SourceText => self.source_text,
            Need::Features => self.features,
            Need::PastChanges => self.past_changes,
            Need::Changes => self.changes,
            Need::Edges => self.edges,
            Need::AllKillers => self.all_killers,
            Need::Pairs => self.pairs,
            Need::ChangedFiles => self.commit.changed_files,
            // With the sources, it is known even that no commit edited a test.
            Need::EditedTests => self.commit.edited_tests || self.commit.sources,
            Need::CommitSources => self.commit.sources,
            Need::References => self.commit.references && !ablation.no_graph,
            Need::EarlierCoverage => self.commit.coverage && !ablation.no_traces,
        }
    }
}

impl Evidence {
    pub fn available(&self) -> AvailableEvidence {
        AvailableEvidence {
            durations: self.seconds.is_some() || self.has_past_durations,
            graph: !self.program.nodes.is_empty(),
            edges: !self.program.edges.is_empty(),
            tokens: self.tokens.iter().any(|words| !words.is_empty()),
            source_text: self.texts.is_some(),
            features: !self.features.is_empty(),
            past_changes: !self.past_changes.is_empty() || self.past_defects.is_some(),
            traces: self.coverage.is_some(),
            statement_coverage: self.has_statement_coverage(),
            method_coverage: self.has_method_coverage(),
            branch_coverage: self.has_branch_coverage(),
            mutants: self.kills.is_some(),
            changes: self.has_dated_changes,
            all_killers: false,
            pairs: false,
            commit: AvailableOfCommits::default(),
        }
    }
}
