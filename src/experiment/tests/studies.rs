//! What keeps a study fair and repeatable, and the mistakes that it refuses.

use itertools::Itertools;

use super::{refusal, scores_of, study, table, untimed};
use crate::formats::scores::{Metric, ScoreRow};
use crate::subject::Subject;
use crate::subject::generated::GeneratedSubject;

const LEARNERS: &str = "[[runs]]\nsettings = ['blind', 'change']\nmethods = ['gcn', 'gat', 'sage', 'lstm', 'rl', 'firstfail', 'boosted-trees']\nsweep.max_epochs = [3]\n";

#[test]
fn scores_are_the_same_on_one_thread_and_two() {
    let (_folder, path) = study(LEARNERS, |_| {});
    let [one, two] = [1, 2].map(|threads| untimed(scores_of(&path, threads).0));
    assert!(one.len() > 1000);
    assert!(one == two);
}

#[test]
fn a_projects_own_outcomes_never_reach_the_model_that_scores_it() {
    // Mutation score shows the order without depending on the edits' outcomes.
    let mutation_scores = |alter: &dyn Fn(&mut Subject)| {
        let (_folder, path) = study(
            "[[runs]]\nmethods = ['gat', 'lstm', 'rl', 'firstfail', 'boosted-trees']\nsweep.max_epochs = [3]\n",
            alter,
        );
        let rows = scores_of(&path, 2).0.into_iter().filter(|row| row.name.dataset == "mutants").collect_vec();
        let (own, others): (Vec<ScoreRow>, Vec<ScoreRow>) = rows.into_iter().partition(|row| row.name.project == "c");
        (untimed(own), untimed(others))
    };
    let ((own_before, others_before), (own_after, others_after)) =
        (mutation_scores(&|_| {}), mutation_scores(&|c| c.edits.iter_mut().for_each(|edit| edit.failing = vec![7])));
    assert!(!own_before.is_empty() && own_before == own_after);
    assert!(others_before != others_after, "the other projects' models do train on those outcomes");
}

#[test]
fn rankers_share_a_model_and_the_record_names_its_families() {
    let (_folder, path) = study("[methods.gcn]\nmax_epochs = 2\n[[runs]]\nmethods = ['gcn', 'gcn/pareto']\n", |_| {});
    let record = scores_of(&path, 2).1;
    assert_eq!(record.trainings.len(), 3 * 2);
    for training in &record.trainings {
        let scored = record.subjects.iter().find(|subject| subject.fold == training.fold).unwrap();
        let seen = training.trained_on.iter().chain(&training.validated_on).chain([&scored.family]);
        assert_eq!(seen.sorted().collect_vec(), ["a", "b", "c"]);
    }
}

#[test]
fn an_ensemble_is_recorded_as_trained_on_every_family_of_the_other_folds() {
    let (_folder, path) = study("[[runs]]\nmethods = ['mlp/max_epochs=1', 'mlp/max_epochs=1/members=1']\n", |_| {});
    for training in &scores_of(&path, 2).1.trainings {
        let count = if training.methods[0].ends_with("members=1") { 1 } else { 2 };
        assert_eq!([training.trained_on.len(), training.validated_on.len()], [count; 2]);
    }
}

#[test]
fn missing_evidence_is_reported_and_not_made_up() {
    let (folder, path) = study("[[runs]]\nmethods = ['random', 'cost']\n", |c| c.seconds = None);
    let (rows, record) = scores_of(&path, 2);
    assert_eq!(record.not_applicable, ["cost on c: not applicable: needs durations"]);
    assert!(record.warnings[0].starts_with("Only some subjects have what these need: cost."));
    let of_c = rows.iter().filter(|row| row.name.project == "c").collect_vec();
    assert!(!of_c.is_empty() && of_c.iter().all(|row| row.method == "random" && row.get(Metric::Apfdc).is_none()));
    assert!(std::fs::read_to_string(folder.path().join("out/report.html")).unwrap().contains("needs durations"));
}

#[test]
fn a_users_text_stays_text_in_the_page_and_its_figures() {
    let (folder, path) = study(
        "title = '<script>'\n[methods.'<script>']\nbase = 'cost'\n[[runs]]\nmethods = ['random', '<script>']\n",
        |_| {},
    );
    scores_of(&path, 1);
    for file in ["report.html", "figures/apfd-blind.svg"] {
        let text = std::fs::read_to_string(folder.path().join("out").join(file)).unwrap();
        assert!(text.contains("&lt;script&gt;") && !text.contains("<script>"), "{file}");
    }
}

#[test]
fn mistakes_are_refused_with_their_line_and_the_nearest_name() {
    let cases = [
        ("dataset = ['planted']\n", "study.toml:3: unknown key `dataset`; did you mean `datasets`?"),
        (
            "[[runs]]\nmethods = [\n'random',\n'coverage-aditional']\n",
            "study.toml:6: unknown method `coverage-aditional`; did you mean `coverage-additional`?",
        ),
        (
            "[[runs]]\nmethods = ['gat']\nablations = ['no-trace']\n",
            "study.toml:5: unknown variant `no-trace`; did you mean `no-traces`?",
        ),
        (
            "[[runs]]\nmethods = ['gat']\nsweep.alfa = [0.5]\n",
            "study.toml:5: unknown `gat` parameter `alfa`; did you mean `alpha`?",
        ),
        (
            "[[runs]]\nmethods = ['gat']\nsettings = ['chang']\n",
            "study.toml:5: unknown setting `chang`; did you mean `change`?",
        ),
        (
            "[[runs]]\nmethods = ['gat']\n[methods.gat]\nalpha = 2\n",
            "study.toml:6: `alpha` is 2; give a number from 0 to 1",
        ),
        ("[[runs]]\nmethods = ['cost']\n[methods.x]\nbase = 'x'\n", "study.toml:6: `x` is its own base"),
        ("[[runs]]\nmethods = ['change-coverage']\n", "study.toml:4: `change-coverage` needs a diff"),
        (
            "datasets = ['mutant']\n[[runs]]\nmethods = ['cost']\n",
            "study.toml:3: unknown dataset `mutant`; did you mean `mutants`?",
        ),
        (
            "[[runs]]\nmethods = ['cost']\n[[tables]]\nname = 't'\nkind = 'method'\n",
            "study.toml:7: unknown value `method`; did you mean `methods`?",
        ),
        (
            "[[runs]]\nmethods = ['cost']\n[[tables]]\nname = '../t'\nkind = 'methods'\n",
            "study.toml:6: a name becomes a file's",
        ),
        (
            "[[runs]]\nmethods = ['cost']\n[[tables]]\nname = 't'\nkind = 'methods'\nmethods = ['gat']\n",
            "study.toml:8: not among the [[runs]]",
        ),
        ("[[runs]]\nmethods = ['mlp/pretrained']\n", "study.toml:4: only `firstfail`"),
        ("[[runs]]\nmethods = ['firstfail/pretrained/rate=0.1']\n", "`rate` is a parameter of training"),
        (
            "[[runs]]\nmethods = ['cost', 'random']\n[[tables]]\nname = 't'\nkind = 'leaderboard'\n",
            "name just one in `methods`",
        ),
        (
            "[[runs]]\nmethods = ['cost']\n[[figures]]\nname = 'f'\nkind = 'detection'\ndataset = 'plantd'\n",
            "study.toml:8: unknown dataset `plantd`; did you mean `planted`?",
        ),
        (
            "[[runs]]\nsettings = ['change']\nmethods = ['random']\nrepeats = 2\n[[figures]]\nname = 'f'\nkind = 'detection'\n",
            "`random` has `repeats`",
        ),
        (
            "[[runs]]\nmethods = ['cost']\n[[tables]]\nname = 't'\nkind = 'ranking'\ncolumns = [\n'Method',\n'afpd']\n",
            "study.toml:10: unknown column `afpd`; did you mean `apfd`? Valid: method, apfd, lockbox_apfd, first_failure_mean_rank",
        ),
        (
            "[[runs]]\nmethods = ['cost']\n[[tables]]\nname = 't'\nkind = 'ranking'\nmetric = 'apfdc'\ncolumns = ['APFD (%)']\n",
            "study.toml:9: unknown column `APFD (%)`",
        ),
        (
            "[[runs]]\nmethods = ['cost', 'random']\n[[tables]]\nname = 't'\nkind = 'comparison'\nbaselines = ['random']\ncolumns = ['baseline']\n",
            "study.toml:9: unknown column `baseline`",
        ),
        ("split.folds = 1\n[[runs]]\nmethods = ['gat']\n", "study.toml:3: `gat` must be trained on one fold"),
        ("format_version = 2\nnovelty = true\n", "study.toml:3: this is format 2"),
    ];
    for (text, expected) in cases {
        let message = refusal(text, |_| {});
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn one_code_base_under_two_family_names_is_refused() {
    let renamed = |c: &mut Subject| c.program = GeneratedSubject::named("a").subject().program;
    assert!(
        refusal("[[runs]]\nmethods = ['gat']\n", renamed).contains("`a` and `c` have most of their classes in common")
    );
}

#[test]
fn a_study_that_used_a_name_before_it_was_built_in_keeps_its_own_method() {
    let (_folder, path) = study("[methods.bm25]\nbase = 'cost'\n[[runs]]\nmethods = ['cost', 'bm25']\n", |_| {});
    let apfds =
        scores_of(&path, 1).0.into_iter().map(|row| (row.method.clone(), row.get(Metric::Apfd))).into_group_map();
    assert_eq!(apfds["bm25"], apfds["cost"]);
}

#[test]
fn a_method_that_hides_a_built_in_one_gets_none_of_its_included_parameters_and_the_report_says_so() {
    let text = "include = ['parts.toml']\n[methods.genetic]\nbase = 'cost'\n[methods.alias]\nbase = 'genetic'\n\
        [[runs]]\nmethods = ['cost', 'genetic', 'alias']\n";
    let (folder, path) = study(text, |_| {});
    std::fs::write(folder.path().join("parts.toml"), "[methods.genetic]\ngenerations = 3\n").unwrap();
    let warnings = scores_of(&path, 1).1.warnings;
    let warning = warnings.iter().find(|warning| warning.contains("not the built-in ones")).unwrap();
    assert!(warning.contains("genetic") && warning.contains("alias") && !warning.contains("cost"), "{warning}");
}

#[test]
fn a_studys_table_may_take_the_name_of_the_table_of_verdicts() {
    let text =
        "claims = 'claims.toml'\nruns = [{ methods = ['cost'] }]\ntables = [{ name = 'verdicts', kind = 'methods' }]\n";
    let (folder, path) = study(text, |_| {});
    let claims = "source = 's'\ntolerance = 1\nprinted = []\nclaims = [{ text = 't', rule = 'level', method = 'cost', min = 0 }]\n";
    std::fs::write(folder.path().join("claims.toml"), claims).unwrap();
    scores_of(&path, 1);
    let out = folder.path().join("out");
    assert_eq!(table(&out, "verdicts")[0]["method"], "cost");
    assert_eq!(table(&out, "verdicts-2")[0]["verdict"], "holds");
}
