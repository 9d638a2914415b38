//! The columns that each kind of table can have, so that a study's `columns` are checked before it runs.
//!
//! A run's table has those of them that its scores fill.

use anyhow::Result;
use clap::ValueEnum;
use itertools::Itertools;

use crate::formats::scores::Metric;
use crate::learn::kills::KillModel;
use crate::mutation::second_order::CLASSES;
use crate::record::outline::{ReportItem, TableKind};
use crate::report::table::{OVER_EPISODES_P, name_of_heading};
use crate::support::names;

pub const LOCKBOX: &str = "Lockbox";
pub const COST: &str = "Cost (s)";
pub const MEAN_RANK: &str = "Mean rank";
pub const TESTS_TO_FAILURE: &str = "Tests to first failure (%)";
pub const TIME_TO_CATCH: &str = "Time to catch 95% (%)";
pub const TENTHS: [&str; 10] = ["10%", "20%", "30%", "40%", "50%", "60%", "70%", "80%", "90%", "100%"];
/// For each ablation: our score, that in the lockbox, and the paper's.
pub const ABLATIONS: [[&str; 3]; 4] = [
    ["All features", "Lockbox, all", "Paper, all"],
    ["No traces", "Lockbox, no traces", "Paper, no traces"],
    ["No mutation", "Lockbox, no mutation", "Paper, no mutation"],
    ["Without both", "Lockbox, without both", "Paper, without both"],
];

pub fn lockbox(metric: Metric) -> &'static str {
    if metric == Metric::Apfd { "Lockbox APFD (%)" } else { LOCKBOX }
}

/// `chosen` is a heading, or a name in the table's CSV file.
pub fn check_column(item: &ReportItem<TableKind>, chosen: &str) -> Result<()> {
    let valid = of(item).into_iter().map(name_of_heading).collect_vec();
    if valid.contains(&name_of_heading(chosen)) { Ok(()) } else { Err(names::unknown("column", chosen, valid)) }
}

#[rustfmt::skip]
pub fn of(item: &ReportItem<TableKind>) -> Vec<&'static str> {
    use TableKind::*;
    let (score, in_lockbox) = (item.metric().heading(), lockbox(item.metric()));
    let [apfd, apfdc, napfd, mutation_score] =
        [Metric::Apfd, Metric::Apfdc, Metric::Napfd, Metric::MutationScore].map(Metric::heading);
    let [rank, seconds, time_share, ranking] =
        [Metric::FirstFailureRank, Metric::FirstFailureSeconds, Metric::FirstFailureTimeShare, Metric::RankSeconds]
            .map(Metric::heading);
    let (test, differences) = ([OVER_EPISODES_P, "Result", "Reach"], ["Difference", "Lockbox difference"]);
    let beside_paper =
        ["Method", score, in_lockbox, "Paper APFD (%)", mutation_score, "Paper mutation score (%)", COST, "Paper cost (s)"];
    let (reference, models) = (["Dataset", "Method", "Metric", "Source"], KillModel::value_variants());
    let of_compared = if item.baselines.len() > 1 { vec!["Baseline"] } else { vec![score, in_lockbox, rank] };
    let joined = |parts: &[&[&'static str]]| parts.concat();
    match item.kind {
        Methods => beside_paper.into(),
        Datasets => joined(&[&["Dataset"], &beside_paper, &differences, &test, &["Paper p"]]),
        Ablation => joined(&[&["Method"], ABLATIONS.as_flattened(), &[COST, "Paper cost (s)"]]),
        Comparison => joined(&[
            (item.settings.len() > 1).then_some("Setting").as_slice(), &["Method"],
            &of_compared,
            &differences, &test, &["A12"],
        ]),
        Ranking => vec!["Method", score, in_lockbox, rank],
        Friedman => vec![
            "Method", score, MEAN_RANK, "Against the first", "Chi-squared", "p over families", "Critical difference", "Reach",
        ],
        ScottKnott => vec!["Method", score, "Group"],
        Sweep => vec!["Trial", "Episodes", score],
        Discovery => joined(&[&["Method"], item.metric.map(Metric::heading).as_slice(), &TENTHS]),
        Costs => joined(&[
            &["Method"], item.metric.map(Metric::heading).as_slice(),
            &[apfdc, napfd, rank, seconds, ranking, "Training (s)", "Epochs", "Mutation (s)"],
        ]),
        Subjects => vec!["Subject", "Origin", "Half", "Fold", "Tests", "Suite (s)", "Nodes", "Evidence mutants", "Episodes"],
        Leaderboard => joined(&[
            &["Method", score, LOCKBOX], &differences, &test,
            &["A12", "Projects won", "Projects lost", if item.metric() == Metric::Apfd { apfdc } else { apfd }],
            &[TESTS_TO_FAILURE, time_share, TIME_TO_CATCH, seconds, ranking, "Training (s)"],
        ]),
        Projects => vec!["Project", "Episodes", score, "Best rival", "Its score", "Lead", "Lockbox lead"],
        Overview => joined(&[
            &["Dataset", "Setting", "Episodes", "Metric", "Score", "Best rival", "Its score", "Lockbox lead", "Lead"], &test,
        ]),
        Immediacy => vec!["Method", score, LOCKBOX, seconds, "Lockbox (s)", "Within 0.1 s (%)", "Within 1 s (%)", ranking],
        Changes => joined(&[&["Change", "Episodes", score, "Against", "Its score", "Lead"], &test]),
        Agreement => joined(&[&reference, &["Figures", "Matched", "Largest difference", "Tolerance"]]),
        Misses | References => joined(&[&reference, &["Project", "Ours", "Theirs", "Difference", "Result", "Why"]]),
        OtherMethods => vec!["Dataset", "Project", "Method", "Run by", "Episodes", score],
        Subsumption => vec![
            "Subject", "Mutants", "Unknown", "Killers known", "Unkilled", "Minimal nodes", "In them", "Subsuming score (%)",
            "Saved by the graph (%)", "By a minimal set (%)", "By SS2OMs (%)", "Greedily (%)", "Pairs",
        ],
        SecondOrder => joined(&[
            &["Subject", "Candidates", "Pairs run", "Drawn", "SS2OMs"], &CLASSES, &["Across minimal", "Beyond minimal"],
        ]),
        MutationClaims => vec!["Claim", "Verdict", "Reach", "Paper", "Ours", "Tolerance", "From"],
        Adequacy => vec![
            "Subject", "Line (%)", "Statement (%)", "Branch (%)", "Condition (%)", "Def-use (%)", "Mutation (%)", "Killed",
            "Not killed", "Equivalent", "Not judged",
        ],
        Funnel => vec![
            "Subject", "Mutants", "Reached", "Infected", "Propagated", "Weak score (%)", "Strong score (%)", "Unexplained",
        ],
        Coupling => vec![
            "Subject", "Dataset", "Faults", "Coupled faults", "Coupled (%)", "Nearby (%)", "Mutant APFD (%)", "Fault APFD (%)",
            "Correlation",
        ],
        Prediction => joined(&[
            &["Model", "AUC", "Lockbox AUC", "Mutant AUC", "Score error", "Bias"], &differences, &["Projects won"],
        ]),
        PredictionByProject => joined(&[
            &["Project", "Pairs", "Score (%)", "Predicted (%)"], &models.iter().map(|model| model.name()).collect_vec(),
        ]),
        Releases => vec![
            "Subject", "Earlier release", "Repeated (%)", "Model", "AUC from the release", "From other projects", "From both",
            "Score error from the release",
        ],
        MutationCost => joined(&[
            &["Method", "Matrix", "Mutants run (%)", "Test time (%)", score, LOCKBOX, "Against the full matrix"], &test,
        ]),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::record::manifest::RunRecord;
    use crate::support::files;

    #[test]
    fn a_study_may_choose_any_column_of_the_recorded_tables() {
        let folders = files::entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("results")).unwrap();
        let mut checked = 0;
        for (folder, record) in folders.iter().filter_map(|own| Some((own, RunRecord::load_manifest(own).ok()?))) {
            for item in &record.outline.tables {
                let Ok(mut table) = csv::Reader::from_path(folder.join(format!("tables/{}.csv", item.name))) else {
                    continue;
                };
                let is_column = |name: &&str| !(name.ends_with("_low") || name.ends_with("_high") || *name == "caveat");
                for name in table.headers().unwrap().iter().filter(is_column) {
                    check_column(item, name).unwrap_or_else(|problem| panic!("{:?}: {problem}", item.kind));
                    checked += 1;
                }
            }
        }
        assert!(checked > 500, "{checked}");
    }
}
