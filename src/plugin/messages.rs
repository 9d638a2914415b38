//! The lines of JSON. Each also has an `id`, which its answer repeats.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Parameters;
use super::builds::BuildUpdate;
use crate::episode::{Need, Setting};

pub const PROTOCOL: u32 = 1;

/// What a prioritizer can ask to be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// Each test's seconds.
    Durations,
    /// Which code each test executes, and how often.
    Coverage,
    /// The branches and calls that each test takes, and the order in which it reaches methods.
    Traces,
    /// The dependence graph, and the methods that each test's code names.
    Graph,
    /// The graph of tests, methods and blocks that the built-in networks read, with the features of its vertices.
    GraphFeatures,
    /// The mutants that are not held out, with their killers.
    Mutants,
    /// The words of the identifiers in each test, and in each edit and mutant that is sent.
    Tokens,
    /// Each test's class, which is known even where its words are not.
    TestClasses,
    /// The earlier commits to the program's files, and how many defects were fixed before this version.
    PastChanges,
    /// A user's own columns.
    Features,
    /// The edits under test, in the `change` settings.
    Diff,
    /// For a diff in a series of changes, the tests that failed on the earlier changes.
    EarlierFailures,
    /// Earlier CI cycles, in the settings `history` and `commit`.
    History,
    /// In the setting `commit`: the commit and its ancestors, with the files that each changed.
    ChangedFiles,
    /// The source text of each test and of the diff. In the setting `commit`, also the tests that the diff edits.
    Sources,
    /// In the setting `commit`: the static graph of which file refers to which.
    References,
    /// In the setting `commit`: the functions that each test covered in an earlier build.
    EarlierCoverage,
}

impl Evidence {
    /// `None` for what the setting gives, or every subject has.
    pub(crate) fn of_subject(self, setting: Setting) -> Option<Need> {
        Some(match self {
            Self::Durations => Need::Durations,
            Self::Coverage | Self::Traces => Need::Traces,
            Self::Graph | Self::GraphFeatures => Need::Graph,
            Self::Mutants => Need::Mutants,
            Self::Tokens => Need::Tokens,
            Self::PastChanges => Need::PastChanges,
            Self::Features => Need::Features,
            Self::EarlierFailures => Need::Changes,
            Self::ChangedFiles => Need::ChangedFiles,
            Self::Sources if setting.orders_builds() => Need::CommitSources,
            Self::Sources => Need::SourceText,
            Self::References => Need::References,
            Self::EarlierCoverage => Need::EarlierCoverage,
            Self::Diff | Self::History | Self::TestClasses => return None,
        })
    }

    /// Whether the setting `commit` gives it, and `history` does not.
    pub(crate) fn is_of_commit(self) -> bool {
        matches!(self, Self::ChangedFiles | Self::Sources | Self::References | Self::EarlierCoverage)
    }

    pub(crate) fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

/// The answer to `hello`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Declaration {
    pub protocol: u32,
    pub needs: Vec<Evidence>,
    /// Sent where there is any.
    pub wants: Vec<Evidence>,
    pub trains: bool,
    pub version: Option<String>,
    /// With their defaults.
    pub parameters: Parameters,
    /// Those of them that training reads. Without a list, it reads all.
    pub training_parameters: Option<Vec<String>>,
    /// For a program that answers with scores: what makes an order of them, unless the study chooses another.
    pub ranker: Option<String>,
}

impl Declaration {
    /// What `export` writes.
    pub fn wanting_everything() -> Self {
        use Evidence::*;
        let of_code =
            [Durations, Coverage, Traces, Graph, GraphFeatures, Mutants, Tokens, TestClasses, PastChanges, Features];
        let of_diffs = [Diff, EarlierFailures];
        let of_builds = [History, ChangedFiles, Sources, References, EarlierCoverage];
        Self { wants: [&of_code[..], &of_diffs, &of_builds].concat(), ..Self::default() }
    }

    pub fn trains_with(&self, parameter: &String) -> bool {
        self.training_parameters.as_ref().map_or(self.parameters.contains_key(parameter), |own| own.contains(parameter))
    }

    pub fn asks_for(&self, evidence: Evidence) -> bool {
        self.needs.contains(&evidence) || self.wants.contains(&evidence)
    }

    /// If not, the setting `commit` is `history` to the program.
    pub fn asks_for_commits(&self) -> bool {
        self.needs.iter().chain(&self.wants).any(|evidence| evidence.is_of_commit())
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Request {
    Hello {
        protocol: u32,
        /// As the study has it, so that a program can tell whether a script has started it.
        #[serde(default)]
        command: Vec<String>,
    },
    Train {
        setting: Setting,
        seed: u64,
        parameters: Parameters,
        model: PathBuf,
        examples: Vec<SuiteMessage>,
        validation: Vec<SuiteMessage>,
    },
    Suite {
        setting: Setting,
        seed: u64,
        parameters: Parameters,
        model: Option<PathBuf>,
        suite: SuiteMessage,
    },
    Order {
        tests: Option<Vec<u32>>,
        diff: Option<Vec<Vec<u32>>>,
        tokens: Option<Vec<String>>,
        #[serde(default)]
        names: Option<Vec<String>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        earlier_failures: Option<Vec<Vec<u32>>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        texts: Option<Vec<String>>,
    },
    Build(Box<BuildUpdate>),
    Learn {
        runs: Vec<Run>,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SuiteMessage {
    pub tests: usize,
    pub seconds: Option<Vec<f64>>,
    /// How many each test covers.
    pub statements: Option<Vec<u32>>,
    pub tables: BTreeMap<String, PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub past_defects: Option<u32>,
    /// Of a training suite with faults in code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Of a training suite alone.
    pub family: Option<String>,
    /// Of a training suite in the setting `commit`: a file of its `build` and `learn` requests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub builds: Option<PathBuf>,
}

/// One run of a test in a CI cycle.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The test's number.
    pub test: u32,
    /// Its duration, if the history has it.
    pub seconds: Option<f64>,
    /// Its verdict.
    pub failed: bool,
}

/// A place where the fault may be, such as a statement or an edit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Risk {
    /// How likely the fault is to be there. Only the ratios between risks matter.
    pub prior: f64,
    /// The numbers of the tests that could expose a fault there, each with its chance of doing so.
    pub chances: Vec<(u32, f64)>,
}
