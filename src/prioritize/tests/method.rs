//! What a method tells the scorer about itself.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use crate::cache::Cache;
use crate::episode::Setting::{self, Blind};
use crate::episode::{Ablation, Need, TrainingData};
use crate::plugin::messages::{Declaration, Evidence};
use crate::plugin::{ExternalProgram, LaunchOptions, TrackedFiles};
use crate::prioritize::catalogue::Definition;
use crate::prioritize::fixtures::{FixedForecast, assert_refused, at, fully_known, method, mutant, suite};
use crate::prioritize::{Catalogue, ExternalMethod, Method, Ties};
use crate::subject::{Edit, Subject};
use crate::support::scratch::Scratch;

const SETTINGS: [Setting; 3] = [Blind, Setting::CHANGE, Setting::HISTORY];

/// Of three families, of which `a` validates.
fn training() -> TrainingData {
    let project = |family: &str| {
        let mut subject = suite(&[[0], [1], [2]]);
        (subject.manifest.name, subject.manifest.family) = (family.into(), family.into());
        subject.edits.push(Edit { nodes: vec![1], failing: vec![0], ..Edit::default() });
        fully_known(subject)
    };
    let projects = ["a", "b", "c"].map(project);
    let mut trainings =
        (0..3).filter_map(|seed| TrainingData::new(&projects.each_ref(), Ablation::default(), false, seed));
    trainings.find(|training| training.validation[0].family == "a").unwrap()
}

/// Without a declaration, one that never answered.
fn program(declaration: Option<Declaration>) -> ExternalMethod {
    let launch = LaunchOptions {
        command: vec!["true".into()],
        name: "mine".into(),
        folder: std::env::temp_dir(),
        files: Some(Vec::new()),
        timeout: Duration::from_secs(60),
        train_timeout: Duration::from_secs(60),
        isolate: false,
        verbose: false,
    };
    let mut program = ExternalProgram::open(launch, &Cache::new(None)).unwrap();
    program.declaration = declaration.map_or(program.declaration, Ok);
    ExternalMethod::Program(Arc::new(program))
}

fn resolve_external(external: &ExternalMethod, name: &str, setting: Setting) -> anyhow::Result<Method> {
    let definition = Definition { external: Some(external.clone()), ..Definition::default() };
    Catalogue { definitions: [("mine".into(), definition)].into(), ..Catalogue::default() }
        .resolve(&at("here", name), setting)
}

#[test]
fn each_kind_of_method_runs_in_its_own_settings() {
    for (name, expected) in [
        ("coverage-total", [true, true, false]),
        ("genetic", [true, true, false]),
        ("change-coverage", [false, true, false]),
        ("bm25", [false, true, false]),
        ("firstfail-test", [false, true, false]),
        ("decay", [false, false, true]),
        ("optimal", [true; 3]),
    ] {
        assert_eq!(
            SETTINGS.map(|setting| method(name, setting).check_setting(setting, "").is_ok()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_method_knows_whether_it_reads_mutants_rests_on_the_built_in_model_and_explains() {
    for (name, expected) in [
        ("bm25", [false, false, false, false]),
        ("mutation-total", [true, false, false, false]),
        ("gat", [true, false, false, false]),
        ("mlp/no-mutation", [false, false, false, true]),
        ("firstfail/pretrained", [true, true, true, true]),
        ("firstfail-test", [true, true, false, false]),
        ("firstfail-test/coverage=false", [false, false, false, false]),
    ] {
        let own = method(name, Setting::CHANGE);
        assert_eq!(
            [own.uses_mutants(), own.uses_pretrained(), own.is_pretrained(), own.explains()],
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_method_lacks_what_the_subject_has_not_and_what_it_is_denied() {
    let project = fully_known(Subject { mutants: Some(vec![mutant(1, &[0])]), ..suite(&[[0]]) });
    let names = ["coverage-total", "coverage-total/no-traces", "cost", "mutation-total/second-order"];
    let lacking = names.map(|name| method(name, Blind).lacks(project.available()));
    assert_eq!(lacking, [None, Some(Need::Traces), Some(Need::Durations), Some(Need::Pairs)]);
}

#[test]
fn each_seed_and_repeat_has_ties_of_its_own() {
    let (random, original) = (method("random", Blind), method("original", Blind));
    let ties =
        [0, 1, 2, 1 << 24].into_iter().cartesian_product([0, 2, 4]).map(|(seed, repeat)| random.ties(20, seed, repeat));
    assert!(ties.map(Ties::into_parts).map(|(numbers, _)| numbers).all_unique());
    assert_eq!(original.ties(3, 7, 0).into_parts(), (vec![0, 1, 2], 7));
}

#[test]
fn methods_share_a_model_only_if_they_train_alike() {
    let key = |name| method(name, Blind).training_key().unwrap();
    assert!(["gat", "gat/pareto", "gat/minimal"].map(key).iter().all_equal());
    assert!(["gat", "gcn", "gat/learning-to-rank", "gat/no-traces", "gat/rate=0.1"].map(key).iter().all_unique());
    let passes_messages =
        |name| method(name, Blind).ensemble_config().map(|model_config| model_config.shape.passes_messages);
    let names = ["firstfail", "firstfail/no-graph", "mlp", "boosted-trees"];
    assert_eq!(names.map(passes_messages), [Some(true), Some(false), Some(false), None]);
}

#[test]
fn a_validation_family_is_learnt_from_only_by_the_other_members_of_an_ensemble() {
    let training = training();
    let families = |name: &str| method(name, Blind).families(&training).map(|own| own.concat());
    assert_eq!(families("gat"), ["bc", "a"]);
    for name in ["firstfail", "boosted-trees"] {
        assert_eq!(families(&format!("{name}/members=1")), ["bc", "a"]);
        assert_eq!(families(&format!("{name}/members=2")), ["bca", "ab"]);
    }
}

#[test]
fn a_learner_restores_its_own_weights_and_only_a_graph_network_embeds_the_tests() {
    let training = training();
    for name in ["gcn/hidden=4", "rl/hidden=4", "mlp/hidden=4/members=1", "boosted-trees/members=1"] {
        let method = method(&format!("{name}/max_epochs=1"), Blind);
        let (trained, evidence) = (method.train(&training).unwrap(), &training.examples[0].evidence);
        let model = method.restore(&trained.epochs[trained.best]).unwrap();
        assert_eq!(model.embeddings(evidence).map(|rows| rows.len()), name.starts_with("gcn").then_some(3));
        assert!(method.restore(&vec![vec![0.0]; 2]).is_none(), "{name}");
    }
}

#[test]
fn a_forecast_gives_the_order_and_the_reasons_for_its_first_tests() {
    let (method, model) =
        (method("firstfail/pretrained", Blind), FixedForecast { expected_diff: None, chances: vec![0.2, 0.5, 0.3] });
    let (evidence, ties) = (fully_known(suite(&[[0]; 3])).evidence, Ties::suite_order(3, 0));
    assert_eq!(method.prepare(&evidence, Some(&model), &ties, false)(None), [1, 2, 0]);
    let reasons = method.reasons(&evidence, &model, &ties, None, 2);
    assert_eq!(reasons.iter().map(|reason| &reason[..5]).collect_vec(), ["50.0%", "30.0%"]);
}

#[test]
fn an_external_method_runs_in_the_settings_that_give_what_it_needs() {
    use Evidence::{Coverage, Diff, Durations, EarlierFailures, History};
    for (needs, wants, expected) in [
        (vec![], vec![], [true, true, false]),
        (vec![Diff], vec![], [false, true, false]),
        (vec![EarlierFailures], vec![], [false, true, false]),
        (vec![History, Durations], vec![], [false, false, true]),
        (vec![Coverage], vec![History], [true, true, false]),
        (vec![], vec![History, Diff], [true; 3]),
    ] {
        let external = program(Some(Declaration { needs, wants, ..Declaration::default() }));
        let fits = |setting| resolve_external(&external, "mine", setting).unwrap().check_setting(setting, "").is_ok();
        assert_eq!(SETTINGS.map(fits), expected, "{:?}", external.declaration());
    }
}

#[test]
fn an_external_method_has_the_needs_training_and_parameters_that_it_declares() {
    let plain = resolve_external(&program(Some(Declaration::default())), "mine", Blind).unwrap();
    assert!(plain.training_key().is_none() && !plain.uses_mutants());
    let parameters = [("depth".into(), 2.into())].into();
    let external = program(Some(Declaration {
        needs: vec![Evidence::Durations],
        trains: true,
        parameters,
        ..Declaration::default()
    }));
    let own = |name, setting| resolve_external(&external, name, setting).unwrap();
    assert_eq!(own("mine", Blind).needs, [Need::Durations]);
    assert_ne!(own("mine", Blind).training_key(), own("mine/depth=3", Blind).training_key());
    assert_eq!(own("mine", Setting::HISTORY).training_key(), None);
    assert_refused(resolve_external(&external, "mine/width=3", Blind), "parameter `width`");

    let wanting = program(Some(Declaration { wants: vec![Evidence::Mutants], ..Declaration::default() }));
    assert!(resolve_external(&wanting, "mine", Blind).unwrap().uses_mutants());
    assert_eq!(resolve_external(&program(None), "mine/width=3", Blind).unwrap().parameters["width"], 3.into());
}

#[test]
fn ready_made_orders_are_known_by_their_contents() {
    let scratch = Scratch::new();
    let known_as = |text: &str| {
        let tracked_files = TrackedFiles::of(scratch.path(), &[scratch.write("a.txt", text)]).unwrap();
        let external = ExternalMethod::Orders(scratch.path().into(), Arc::new(tracked_files));
        (external.key(), external.tracked_files().checksums.clone())
    };
    let [(key, checksums), (other_key, other_checksums), again] = ["a", "b", "a"].map(known_as);
    assert!(key != other_key && checksums != other_checksums && (key, checksums) == again);
}
