//! Whole reports of made-up scores: their answers, their caveats and their explorers.

use std::path::Path;

use itertools::{Itertools, iproduct};
use serde_json::Value;

use crate::formats::scores::{METRICS, ScoreTable};
use crate::record::manifest::{ExternalRecord, MethodRecord, RunRecord, SubjectRecord};
use crate::record::warning_scope::{WarningKind, WarningScope};
use crate::support::files;
use crate::support::scratch::Scratch;

const METHODS_TABLE: &str = "{ name = 't', kind = 'methods', settings = ['blind'], methods = ALL }";

/// In `blind`. Every project has every dataset, and the projects from `p4` on are in the lockbox.
struct MadeUpRun {
    record: RunRecord,
    rows: Vec<String>,
}

/// A method, and how far its APFD lies above one half in the episode of that number.
type MadeUpMethod<'a> = (&'a str, &'a dyn Fn(usize) -> f64);

struct Written {
    markdown: String,
    page: String,
}

impl MadeUpRun {
    /// In `tables`, `ALL` stands for the list of the methods.
    fn new(projects: usize, datasets: &[&str], methods: &[MadeUpMethod], tables: &str) -> Self {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/run-format-5");
        let mut record = RunRecord::load(&stored).unwrap();
        let names = methods.iter().map(|(name, _)| name).collect_vec();
        let tables = tables.replace("ALL", &format!("{names:?}"));
        record.outline = toml::from_str(&format!("figures = []\ntables = [{tables}]")).unwrap();
        record.datasets = datasets.iter().map(ToString::to_string).collect();
        let (subject, method) = (record.subjects[0].clone(), record.methods[0].clone());
        let subject = |at: usize| SubjectRecord {
            name: format!("p{at}"),
            family: format!("p{at}"),
            project: None,
            lockbox: at >= 4,
            episodes: datasets.iter().map(|&dataset| (dataset.into(), 10)).collect(),
            ..subject.clone()
        };
        record.subjects = (0..projects).map(subject).collect();
        record.methods = names.iter().map(|&&name| MethodRecord { name: name.into(), ..method.clone() }).collect();
        record.warnings.clear();
        let rows = iproduct!(datasets, 0..10 * projects, methods).map(|(dataset, at, (method, gain))| {
            let (apfd, rest) = (0.5 + gain(at), ",".repeat(METRICS.len() - 4));
            format!("{dataset},blind,p{},e{at},{method},1,{apfd},,,{}{rest}", at / 10, 100.0 * (1.0 - apfd))
        });
        Self { record, rows: rows.collect() }
    }

    fn warn(&mut self, text: &str, scope: WarningScope) {
        self.record.warnings.push(text.into());
        self.record.warning_scopes.insert(text.into(), scope);
    }

    fn written(self) -> Written {
        let scratch = Scratch::new();
        let header = format!("dataset,setting,project,episode,method,seed,{}", METRICS.join(","));
        let path = scratch.write("scores.csv", format!("{header}\n{}\n", self.rows.join("\n")));
        super::write(self.record, ScoreTable::read(&path, &METRICS, &[]).unwrap(), path.parent().unwrap()).unwrap();
        let [markdown, page] =
            ["report.md", "report.html"].map(|name| files::read_text(&path.with_file_name(name)).unwrap());
        Written { markdown, page }
    }
}

impl Written {
    fn answer(&self) -> &str {
        self.markdown.split("## Contents").next().unwrap()
    }

    #[track_caller]
    fn answers(&self, expected: &str) {
        assert!(self.answer().contains(expected), "{}", self.answer());
    }

    fn section(&self, heading: &str) -> &str {
        self.markdown.split(&format!("\n## {heading}\n")).nth(1).unwrap().split("\n## ").next().unwrap()
    }

    fn explorer(&self) -> Value {
        let json = self.page.split("<script type=\"application/json\">").nth(1).unwrap();
        serde_json::from_str(json.split("</script>").next().unwrap()).unwrap()
    }
}

fn against_the_rest(method: &str) -> String {
    format!("{{ name = 't', kind = 'leaderboard', settings = ['blind'], methods = ['{method}'], baselines = ALL }}")
}

#[test]
fn the_answer_names_the_best_method_but_no_reference_row_or_ablation() {
    let methods: [MadeUpMethod; 6] = [
        ("random", &|_| 0.0),
        ("optimal", &|_| 0.45),
        ("suite-order", &|_| 0.4),
        ("gat/no-traces", &|_| 0.35),
        ("gat", &|_| 0.3),
        ("cost", &|_| 0.1),
    ];
    let mut run = MadeUpRun::new(6, &["d"], &methods, METHODS_TABLE);
    run.warn("No rival.", WarningScope::of_methods(WarningKind::ReferenceRows, vec!["suite-order".into()]));
    let written = run.written();
    written.answers(
        "`gat` is ahead. It leads its best rival, `cost`, by 20.0 points in APFD, which is a win across projects.",
    );
    written.answers("Against its 2 rivals it has 2 wins.");
    written.answers("![Who is ahead](figures/answer.png)");
    assert!(written.page.contains("<p class=\"finding\"><code>gat</code> is ahead."));
}

#[test]
fn the_forms_of_firstfail_are_not_its_rivals_but_an_entrant_of_that_name_is() {
    let methods: [MadeUpMethod; 4] =
        [("mlp", &|_| 0.4), ("boosted-trees/cost_weight=1", &|_| 0.35), ("firstfail", &|_| 0.3), ("cost", &|_| 0.1)];
    let run = |method: &str| MadeUpRun::new(6, &["d"], &methods, &against_the_rest(method));
    run("firstfail").written().answers("`firstfail` is ahead. It leads `cost` by 20.0 points");
    run("cost").written().answers("`mlp` is ahead of `cost`");
    let mut entered = run("firstfail");
    entered.record.methods[0].external = Some(ExternalRecord { evidence: None, version: None, sha256: String::new() });
    entered.written().answers("`mlp` is ahead of `firstfail`");
}

#[test]
fn an_entrant_that_trails_is_told_so_with_the_reach_of_its_loss() {
    let methods: [MadeUpMethod; 3] = [("mine", &|_| 0.1), ("cost", &|_| 0.3), ("random", &|_| 0.0)];
    let mut run = MadeUpRun::new(1, &["d"], &methods, METHODS_TABLE);
    run.record.methods[0].external = Some(ExternalRecord { evidence: None, version: None, sha256: String::new() });
    run.record.methods[0].parameters = toml::from_str("rarity = 2").unwrap();
    let written = run.written();
    assert!(written.section("The run").contains("`mine` ran with `rarity = 2`."));
    written.answers("`cost` is ahead of `mine`, by 20.0 points in APFD. That is a loss for `mine` on these projects.");
    written.answers("it has 1 win and 1 loss.");
}

#[test]
fn a_lead_that_wins_if_it_was_foreseen_is_unclear_in_hindsight() {
    // A lead in six episodes and ties in the rest give a p of 1/32, which three pairs of methods raise above 0.05.
    let narrow = |at: usize| if at.is_multiple_of(10) { 0.3 } else { 0.2 };
    let methods: [MadeUpMethod; 3] = [("a", &narrow), ("b", &|_| 0.2), ("c", &|_| 0.0)];
    MadeUpRun::new(6, &["d"], &methods, &against_the_rest("a")).written().answers("`a` is ahead.");
    let in_hindsight = MadeUpRun::new(6, &["d"], &methods, METHODS_TABLE).written();
    in_hindsight.answers("is better. The corrected p is 0.094.");
    in_hindsight.answers("`a` leads its best rival, `b`, by 1.0 points in APFD, but it is unclear");
    in_hindsight.answers("a corrected p of 0.094");
}

#[test]
fn where_lower_is_better_the_lowest_is_ahead() {
    let table = METHODS_TABLE.replace("kind", "metric = 'first_failure_rank', kind");
    let written = MadeUpRun::new(6, &["d"], &[("a", &|_| 0.0), ("b", &|_| 0.2)], &table).written();
    written.answers("`b` is ahead. It leads `a` by 20.0 tests in rank of the first failure, which is a win");
}

#[test]
fn a_lone_method_and_lone_reference_rows_have_an_answer_too() {
    let written = |method| MadeUpRun::new(1, &["d"], &[(method, &|_| 0.25)], METHODS_TABLE).written();
    written("cost").answers("`cost` has a mean APFD of 75.0 \\[75.0, 75.0\\], and no rival");
    written("optimal").answers("no scores by which to rank methods");
}

#[test]
fn a_method_on_many_datasets_is_summed_up() {
    let table = against_the_rest("a").replace("leaderboard", "overview");
    let written = MadeUpRun::new(6, &["x", "y", "z"], &[("a", &|_| 0.1), ("b", &|_| 0.2)], &table).written();
    written.answers("in 0 of 3 comparisons. Tested, they come to 3 losses across projects.");
    assert_eq!(written.section("Who is ahead where").matches("| loss ").count(), 3);
}

#[test]
fn a_caveat_stands_beside_the_tables_that_it_concerns() {
    let table = |name: &str, dataset: &str, methods: &str| {
        format!(
            "{{ name = '{name}', kind = 'ranking', settings = ['blind'], dataset = '{dataset}', methods = {methods} }}"
        )
    };
    let tables = [table("first", "x", "['a', 'b']"), table("second", "y", "['a', 'c']")].join(", ");
    let mut run = MadeUpRun::new(2, &["x", "y"], &[("a", &|_| 0.2), ("b", &|_| 0.1), ("c", &|_| 0.0)], &tables);
    run.warn("Of everything.", WarningScope::default());
    run.warn("Of `y`.", WarningScope::of_datasets("", vec!["y".into()]));
    run.warn("Of b.", WarningScope::of_methods(WarningKind::General, vec!["b".into()]));
    run.warn("Of nothing here.", WarningScope::of_methods(WarningKind::PartialEvidence, vec!["a".into()]));
    let written = run.written();
    let found = |text: &str| ["Of everything.", "Of `y`.", "Of b.", "Of nothing here."].map(|own| text.contains(own));
    assert_eq!(found(written.answer()), [true, false, true, false]);
    assert_eq!(found(written.section("first")), [false, false, true, false]);
    assert_eq!(found(written.section("second")), [false, true, false, false]);
    assert_eq!(found(written.section("All caveats")), [false, true, true, true]);
}

#[test]
fn the_explorer_lists_the_worst_episodes_outside_the_lockbox() {
    // The later the episode, the worse. Those from 40 on are in the lockbox, and so is 39.
    let mut run = MadeUpRun::new(6, &["d"], &[("a", &|at| -0.005 * at as f64), ("b", &|_| 0.0)], METHODS_TABLE);
    run.record.subjects[3].lockbox_episodes = vec!["e39".into()];
    let written = run.written();
    let selection = &written.explorer()["selections"][0];
    let worst = selection["metrics"][0]["rows"][1]["worst"].as_array().unwrap();
    let ids = worst.iter().map(|own| selection["episodes"][own[0].as_u64().unwrap() as usize][2].as_str().unwrap());
    assert_eq!(ids.collect_vec(), (29..39).rev().map(|at| format!("e{at}")).collect_vec());
    assert_eq!(worst[0][1], 310);
    let hidden = (39..60).map(|at| format!("\"e{at}\"")).chain(["\"p4\"".into(), "\"p5\"".into()]);
    assert_eq!(hidden.filter(|name| written.page.contains(name)).collect_vec(), [""; 0]);
}

#[test]
fn a_users_name_stays_text_in_the_answer_and_in_the_explorer() {
    const NAME: &str = "<script>`*";
    let written = MadeUpRun::new(1, &["d"], &[(NAME, &|_| 0.2), ("b", &|_| 0.0)], METHODS_TABLE).written();
    written.answers("`` <script>`* `` is ahead.");
    assert!(written.page.contains("<code>&lt;script&gt;`*</code> is ahead.") && !written.page.contains(NAME));
    assert_eq!(written.explorer()["selections"][0]["methods"][0], NAME);
}
