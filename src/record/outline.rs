//! What a study wants in its report.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::Claims;
use super::mutation_claims::MutationClaims;
use super::references::References;
use crate::episode::Setting;
use crate::formats::scores::Metric;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub tables: Vec<ReportItem<TableKind>>,
    pub figures: Vec<ReportItem<FigureKind>>,
    pub claims: Option<Claims>,
    pub references: Option<References>,
    /// Paragraphs that the study adds to the summary of its report.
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

    /// The name of the table that judges a paper's claims.
    pub fn verdicts_table_name(&self) -> String {
        unused_name("verdicts", &self.tables)
    }

    /// The name of the table that judges each APFD that a paper prints.
    pub fn printed_table_name(&self) -> String {
        unused_name("printed", &self.tables)
    }

    /// The name of the figure that the report opens with.
    pub fn answer_figure_name(&self) -> String {
        unused_name("answer", &self.figures)
    }
}

/// A study's own item keeps its name, and the built-in one gets a number. Some file systems ignore letter case.
fn unused_name<Kind>(usual: &str, items: &[ReportItem<Kind>]) -> String {
    let is_unused = |name: &String| !items.iter().any(|item| item.name.eq_ignore_ascii_case(name));
    let numbered = (2..).map(|number| format!("{usual}-{number}"));
    [usual.to_owned()].into_iter().chain(numbered).find(is_unused).expect("a study has finitely many items")
}

/// A table or a figure.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportItem<Kind> {
    /// The stem of its files.
    pub name: String,
    pub title: Option<String>,
    pub kind: Kind,
    /// The default is the study's first setting.
    #[serde(default)]
    pub settings: Vec<Setting>,
    /// The default is every method that runs in the first of the settings.
    #[serde(default)]
    pub methods: Vec<String>,
    #[serde(default)]
    pub baselines: Vec<String>,
    /// For a table: the columns to show, in order, by their headings or their names in its CSV file. The default is all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// For `orders` and `embeddings`. The default is the first development subject.
    pub project: Option<String>,
    /// For the kinds that show the scores of methods. The default is all datasets together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dataset: Option<String>,
    /// For the same kinds. The default is `apfd`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metric: Option<Metric>,
}

impl<Kind> ReportItem<Kind> {
    pub fn title(&self) -> &str {
        self.title.as_ref().filter(|title| !title.trim().is_empty()).unwrap_or(&self.name)
    }

    pub fn setting(&self) -> Setting {
        self.settings.first().copied().unwrap_or_default()
    }

    pub fn metric(&self) -> Metric {
        self.metric.unwrap_or_default()
    }

    pub fn shows_dataset(&self, dataset: &str) -> bool {
        self.dataset.as_ref().is_none_or(|only| only == dataset)
    }

    /// The baselines, then the methods.
    pub fn all_methods(&self) -> Vec<String> {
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
    Friedman,
    ScottKnott,
    Sweep,
    Discovery,
    Costs,
    Subjects,
    Agreement,
    Misses,
    References,
    OtherMethods,
    Leaderboard,
    Projects,
    Overview,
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
    /// Whether the table shows the scores of methods, and so takes a `dataset` and a `metric`.
    pub fn shows_scores(self) -> bool {
        self == Self::MutationCost
            || !(self.is_of_mutation()
                || matches!(self, Self::Subjects | Self::Agreement | Self::Misses | Self::References))
    }

    /// Whether the table shows results of the study's `[mutation]` section.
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

impl FigureKind {
    /// Whether the figure shows the scores of methods, and so takes a `dataset` and a `metric`.
    pub fn shows_scores(self) -> bool {
        !matches!(self, Self::Training | Self::Orders | Self::Embeddings)
    }
}

/// A method's name, then those of its variants without traces, without mutants, and without both.
pub fn with_ablations(method: &str) -> [String; 4] {
    ["", "/no-traces", "/no-mutation", "/no-traces/no-mutation"].map(|suffix| format!("{method}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::folder::files_of_a_run;

    #[test]
    fn a_studys_own_table_keeps_its_name_and_no_file_is_lost() {
        let outline: Outline = toml::from_str(
            r#"
            tables = [{ name = "Verdicts", kind = "methods" }, { name = "verdicts-2", kind = "methods" }]
            figures = [{ name = "printed", kind = "apfd" }]
            claims = { source = "a paper", tolerance = 1.0 }
            "#,
        )
        .unwrap();
        assert_eq!([outline.verdicts_table_name(), outline.printed_table_name()], ["verdicts-3", "printed"]);
        let files = files_of_a_run(&outline, "scores.csv").map(|name| name.to_lowercase()).collect_vec();
        assert!(files.iter().all_unique() && files.contains(&"tables/verdicts-3.csv".to_owned()), "{files:?}");
    }
}
