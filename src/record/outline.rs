//! What a study wants in its report.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::Claims;
use super::references::References;
use crate::episode::Setting;
use crate::report::mutation::claims::MutationClaims;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub tables: Vec<Item<TableKind>>,
    pub figures: Vec<Item<FigureKind>>,
    pub claims: Option<Claims>,
    pub references: Option<References>,
    /// The study's own words, for the head of its report.
    #[serde(default)]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation_claims: Option<MutationClaims>,
}

impl Outline {
    /// Whether its files stay inside the run's folder.
    pub fn has_plain_names(&self) -> bool {
        let mut names = self.tables.iter().map(|item| &item.name).chain(self.figures.iter().map(|item| &item.name));
        names.all(|name| crate::support::files::is_plain_name(name))
    }
}

/// A table or a figure.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Item<Kind> {
    /// The stem of its files.
    pub name: String,
    pub title: Option<String>,
    pub kind: Kind,
    /// Left out, the study's first setting.
    #[serde(default)]
    pub settings: Vec<Setting>,
    /// Left out, every method of the first of the settings.
    #[serde(default)]
    pub methods: Vec<String>,
    #[serde(default)]
    pub baselines: Vec<String>,
    /// For `orders` and `embeddings`; left out, the first development subject.
    pub project: Option<String>,
    /// For the kinds that set one method against its rivals; left out, all datasets together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dataset: Option<String>,
    /// For the same kinds; left out, `apfd`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metric: Option<Measure>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    #[default]
    Apfd,
    Apfdc,
}

impl<Kind> Item<Kind> {
    pub fn title(&self) -> &str {
        self.title.as_ref().unwrap_or(&self.name)
    }

    pub fn setting(&self) -> Setting {
        self.settings.first().copied().unwrap_or_default()
    }

    /// The baselines, then the methods.
    pub fn everyone(&self) -> Vec<String> {
        self.baselines.iter().chain(&self.methods).unique().cloned().collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TableKind {
    Methods,
    Datasets,
    Ablation,
    Comparison,
    Ranking,
    Discovery,
    Costs,
    Subjects,
    Agreement,
    Misses,
    References,
    Leaderboard,
    Projects,
    Immediacy,
    Changes,
    Subsumption,
    SecondOrder,
    MutationClaims,
    Adequacy,
    Funnel,
    Coupling,
    Prediction,
    PredictionByProject,
    Releases,
    MutationCost,
}

impl TableKind {
    /// It shows what a study's `[mutation]` finds.
    pub fn is_of_mutation(self) -> bool {
        matches!(
            self,
            Self::Subsumption
                | Self::SecondOrder
                | Self::MutationClaims
                | Self::Adequacy
                | Self::Funnel
                | Self::Coupling
                | Self::Prediction
                | Self::PredictionByProject
                | Self::Releases
                | Self::MutationCost
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FigureKind {
    Apfd,
    Cost,
    Boxplots,
    Training,
    PValues,
    Orders,
    Embeddings,
    Ablation,
    Detection,
    CriticalDifference,
    Tradeoff,
    Leads,
    Immediacy,
    MutationCost,
}

/// A method's name, then those of its two ablations.
pub fn with_ablations(method: &str) -> [String; 3] {
    ["", "/no-traces", "/no-mutation"].map(|suffix| format!("{method}{suffix}"))
}
