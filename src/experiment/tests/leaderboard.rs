//! What makes the leaderboard fair, and its tables.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use super::{scores_of, study, table};
use crate::episode::Setting;
use crate::evaluate::mean;
use crate::experiment::config::study_file::{IncludedFile, StudyFile};
use crate::experiment::config::{methods, sources};
use crate::formats::scores::{self, Metric};
use crate::record::manifest::RunRecord;
use crate::subject::bundled;
use crate::support::names::Located;

#[test]
fn every_tuned_method_had_a_like_budget_and_has_the_values_of_its_best() {
    let mut methods = methods::tuned().unwrap();
    for name in ["rivals", "commits"] {
        let file = sources::read(format!("bundled:configs/methods/{name}.toml").as_ref()).unwrap();
        methods.extend(&file.parse::<IncludedFile>().unwrap().methods, &file).unwrap();
    }
    let papers = ["gcn", "gat", "sage", "lstm", "rl", "rl/gains=false"];
    let tuning_runs: [(&str, Setting, Metric, &[&str]); 8] = [
        ("tuning", Setting::Blind, Metric::Apfd, &papers),
        ("tuning", Setting::CHANGE, Metric::Apfd, &papers),
        ("tuning-leaderboard", Setting::Blind, Metric::Apfd, &["firstfail", "mlp", "boosted-trees", "genetic"]),
        ("tuning-leaderboard", Setting::CHANGE, Metric::Apfd, &["bm25"]),
        ("tuning-leaderboard", Setting::CHANGE, Metric::Apfdc, &["firstfail", "mlp", "boosted-trees", "gat-per-cost"]),
        ("tuning-churn", Setting::Blind, Metric::Apfd, &["firstfail", "churn-total", "churn-additional"]),
        ("tuning-lexical", Setting::CHANGE, Metric::Apfdc, &["firstfail-test"]),
        ("tuning-leaderboard", Setting::HISTORY, Metric::Apfd, &["firstfail", "deeporder", "lstm", "rl", "decay"]),
    ];
    let listed = tuning_runs.map(|(run, setting, metric, names)| {
        (run, setting, metric, 8, names.iter().copied().map(String::from).collect_vec())
    });
    let of_builds = [
        ("tuning-commits", Metric::Apfd),
        ("tuning-commits-per-cost", Metric::Apfdc),
        ("tuning-build-model", Metric::Apfdc),
    ];
    let of_builds = of_builds.into_iter().flat_map(|(run, metric)| {
        let file = sources::read(format!("bundled:experiments/{run}.toml").as_ref()).unwrap();
        file.parse::<StudyFile>().unwrap().runs.into_iter().map(move |own| {
            let names = own.methods.iter().map(|name| name.split('/').next().unwrap().to_owned());
            (run, own.settings.unwrap()[0], metric, 12, names.collect_vec())
        })
    });
    let mut recorded = HashMap::new();
    for (run, setting, metric, budget, names) in listed.into_iter().chain(of_builds) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("results").join(run);
        let (record, rows) = &*recorded.entry(run).or_insert_with(|| {
            let scores = scores::ScoreTable::read(&folder.join("scores.csv.gz"), &["apfd", "apfdc"], &[]);
            (RunRecord::load(&folder).unwrap(), scores.unwrap().to_rows())
        });
        assert!(!record.quick && rows.iter().all(|row| !record.in_lockbox(&row.name)));
        let rows = rows.iter().filter(|row| row.setting == setting.to_string());
        let trials = rows.filter_map(|row| Some((row.method.as_str(), row.get(metric)?))).into_group_map();
        let resolve = |name: &str| {
            methods.catalogue.resolve(&Located { value: name.into(), place: String::new() }, setting).unwrap()
        };
        for name in names {
            let ours = resolve(&name);
            let is_own = |trial: &str| {
                trial.split('/').next() == Some(&ours.base) && trial.contains("/gains=") == name.contains("/gains=")
            };
            let own = trials.iter().filter(|(trial, _)| is_own(trial));
            let own = own.map(|(trial, scores)| (*trial, mean(scores.iter().copied()).unwrap())).collect_vec();
            assert_eq!(own.len(), budget, "{name} {setting}");
            let best = own.iter().max_set_by(|(_, a), (_, b)| a.total_cmp(b));
            let is_ours = |trial: &str| {
                let mut recorded = record.methods.iter().filter(|method| method.name == trial);
                // A parameter that came after the trials is not in their record.
                recorded
                    .any(|method| method.parameters.iter().all(|(key, value)| ours.parameters.get(key) == Some(value)))
            };
            assert!(best.iter().any(|(trial, _)| is_ours(trial)), "{name} {setting}: {best:?}");
        }
    }
}

#[test]
fn the_pretrained_model_is_not_scored_on_code_that_it_saw_under_any_name() {
    for (family, program) in [("commons-cli", false), ("c", true)] {
        let (_folder, path) = study("[[runs]]\nmethods = ['firstfail/pretrained']\n", |c| {
            if program {
                *c = bundled::load("commons-cli").unwrap();
            }
            (c.manifest.name, c.manifest.family) = ("c".into(), family.into());
        });
        let (rows, record) = scores_of(&path, 2);
        assert_eq!(rows.iter().map(|row| &row.name.project).sorted().dedup().collect_vec(), ["a", "b"]);
        assert!(record.trainings.is_empty() && record.not_applicable.len() == 1, "{:?}", record.not_applicable);
    }
}

#[test]
fn a_leaderboard_sets_one_method_against_its_equals() {
    let mut text =
        "[[runs]]\nmethods = ['optimal', 'original', 'cost', 'random', 'coverage-total', 'coverage-total/stale']\n"
            .to_owned();
    let kinds = [("tables", ["leaderboard", "projects"].as_slice()), ("figures", &["leads"])];
    for (key, kind) in kinds.into_iter().flat_map(|(key, kinds)| kinds.iter().map(move |kind| (key, kind))) {
        text += &format!("[[{key}]]\nname = '{kind}'\nkind = '{kind}'\ndataset = 'planted'\nmethods = ['optimal']\n");
    }
    for kind in ["detection", "critical-difference", "tradeoff"] {
        text += &format!("[[figures]]\nname = '{kind}'\nkind = '{kind}'\nmetric = 'apfdc'\n");
    }
    let (folder, path) = study(&text, |_| {});
    let (rows, out) = (scores_of(&path, 2).0, folder.path().join("out"));
    let leaderboard = table(&out, "leaderboard");
    let names = leaderboard.iter().map(|line| line["method"].as_str()).collect_vec();
    assert!(
        names[0] == "optimal" && names[1..].iter().copied().sorted().eq(["cost", "coverage-total", "random"]),
        "{names:?}"
    );
    for line in &leaderboard[1..] {
        let own = rows.iter().filter(|row| row.method == line["method"] && row.name.dataset == "planted");
        // The best order finds a lone fault with the first of 120 tests.
        let lead = 100.0 * (1.0 - 0.5 / 120.0 - mean(own.filter_map(|row| row.get(Metric::Apfd))).unwrap());
        assert!((line["difference"].parse::<f64>().unwrap() + lead).abs() < 0.06, "{line:?}");
        assert_eq!(["projects_won", "projects_lost", "result"].map(|key| line[key].as_str()), ["0.0", "3.0", "loss"]);
        assert!(line["reach"] == "on these projects" && line.contains_key("p_holm"), "{line:?}");
    }
    assert_eq!(table(&out, "projects").iter().map(|line| line["project"].clone()).collect_vec(), ["a", "b", "c"]);
    for figure in ["leads", "detection", "critical-difference", "tradeoff"] {
        assert!(std::fs::read_to_string(out.join(format!("figures/{figure}.svg"))).unwrap().contains("coverage-total"));
    }
}
