//! What a name comes to, and which names are refused.

use itertools::Itertools;
use toml::Value;

use crate::episode::Ablation;
use crate::episode::Setting::{self, Blind};
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::prioritize::catalogue::Definition;
use crate::prioritize::fixtures::{assert_refused, at, method};
use crate::prioritize::parameters::Values;
use crate::prioritize::{Catalogue, ExternalMethod, built_in, signal_methods};

fn catalogue<const N: usize>(definitions: [(&str, Definition); N]) -> Catalogue {
    Catalogue { definitions: definitions.map(|(name, own)| (name.into(), own)).into(), ..Catalogue::default() }
}

fn based_on(base: &str) -> Definition {
    Definition { base: Some(at("study", base)), ..Definition::default() }
}

fn hidden(place: &str, width: i64) -> Values {
    [("hidden".into(), at(place, width))].into()
}

fn width(catalogue: &Catalogue, name: &str, setting: Setting) -> i64 {
    catalogue.resolve(&at("here", name), setting).unwrap().parameters["hidden"].as_integer().unwrap()
}

#[test]
fn each_suffix_sets_its_own_choice_and_no_other() {
    let none = Ablation::default();
    for (suffix, ablation, matrix, ties_first, off) in [
        ("no-traces", Ablation { no_traces: true, ..none }, MatrixReduction::Full, false, ""),
        ("no-mutation", Ablation { no_mutation: true, ..none }, MatrixReduction::Full, false, ""),
        ("no-graph", Ablation { no_graph: true, ..none }, MatrixReduction::Full, false, ""),
        ("stale", Ablation { stale: true, ..none }, MatrixReduction::Full, false, ""),
        ("minimal", none, MatrixReduction::Minimal, false, ""),
        ("ties-first", none, MatrixReduction::Full, true, ""),
        ("no-prior", none, MatrixReduction::Full, false, "prior"),
        ("no-greedy", none, MatrixReduction::Full, false, "greedy"),
    ] {
        let own = method(&format!("firstfail/{suffix}"), Blind);
        assert_eq!((own.ablation, own.matrix, own.ties_first), (ablation, matrix, ties_first), "{suffix}");
        assert!(["prior", "greedy"].iter().all(|&key| own.parameters[key] == Value::from(key != off)), "{suffix}");
    }
    assert_eq!(method("gat/pareto", Blind).parameters["ranker"], "pareto".into());
    assert!(method("original", Blind).ties_first && !method("random", Blind).ties_first);
}

#[test]
fn a_name_that_asks_for_the_impossible_is_refused() {
    for (name, reason) in [
        ("gta", "unknown method `gta`"),
        ("gat/no-trace", "unknown variant `no-trace`"),
        ("lstm/depth=2", "unknown `lstm` parameter `depth`"),
        ("mlp/max_links=2", "unknown `mlp` parameter `max_links`"),
        ("gat/depth=0", "a whole number from 1 to 8"),
        ("firstfail/pretrained/max_links=none", "`max_links` is a parameter of training"),
        ("mlp/pretrained", "has a pretrained model"),
        ("firstfail/no-graph/pretrained", "has a pretrained model"),
        ("firstfail/pretrained/hidden=8", "`hidden` is a parameter of training"),
        ("cost/minimal", "reads no mutants"),
    ] {
        assert_refused(Catalogue::default().resolve(&at("here", name), Blind), reason);
    }
}

#[test]
fn a_suffix_beats_the_settings_table_which_beats_the_definition_and_its_base() {
    let gat = Definition {
        values: hidden("", 4),
        with_diff: hidden("", 8),
        with_history: hidden("", 40),
        ..Default::default()
    };
    let wide = Definition { values: hidden("", 12), ..based_on("gat") };
    let all = catalogue([("gat", gat), ("alias", based_on("gat")), ("wide", wide)]);
    let widths = |setting| ["alias", "wide", "wide/hidden=20"].map(|name| width(&all, name, setting));
    assert_eq!([widths(Blind), widths(Setting::CHANGE)], [[4, 12, 20], [8, 12, 20]]);
}

#[test]
fn on_a_history_a_method_of_two_models_takes_no_choice_made_for_the_other() {
    let plain = Definition { values: hidden("", 8), ..Definition::default() };
    let rl = Definition { with_history: hidden("", 12), ..plain.clone() };
    let all = catalogue([
        ("lstm", plain.clone()),
        ("deeporder", plain),
        ("rl", rl),
        ("mine", based_on("lstm/hidden=4/ties-first")),
    ]);
    assert_eq!(
        ["lstm", "deeporder", "rl", "mine", "lstm/hidden=20"].map(|name| width(&all, name, Setting::HISTORY)),
        [16, 8, 12, 16, 20]
    );
    assert_eq!(["lstm", "rl", "mine"].map(|name| width(&all, name, Blind)), [8, 8, 4]);
    assert!(all.resolve(&at("here", "mine"), Setting::HISTORY).unwrap().ties_first);
}

#[test]
fn the_pretrained_model_passes_over_tuned_values_of_training() {
    let all = catalogue([("firstfail", Definition { values: hidden("tuned", 8), ..Definition::default() })]);
    let method = all.resolve(&at("here", "firstfail/pretrained/fade=0.5"), Blind).unwrap();
    assert!(method.parameters.keys().eq([
        "churn",
        "churn_days",
        "cost_weight",
        "fade",
        "greedy",
        "prior",
        "skipped_days"
    ]));
}

#[test]
fn a_cap_on_epochs_binds_the_methods_that_have_any() {
    let capped = Catalogue { max_epochs: Some(at("flag", 2)), ..Catalogue::default() };
    let resolve = |name: &str| capped.resolve(&at("here", name), Blind).unwrap();
    assert_eq!(resolve("gat/max_epochs=9").training_key(), method("gat/max_epochs=2", Blind).training_key());
    assert!(resolve("cost").parameters.is_empty());
}

#[test]
fn a_studys_values_override_the_tuned_ones_in_every_setting() {
    let tuned = Definition { values: hidden("tuned", 8), with_diff: hidden("tuned", 12), ..Definition::default() };
    let mut all = catalogue([("gat", tuned)]);
    all.keep_as_tuned();
    all.definitions.insert("alias".into(), based_on("gat"));
    assert_eq!([width(&all, "alias", Blind), width(&all, "alias", Setting::CHANGE)], [8, 12]);
    all.definitions.insert("gat".into(), Definition { values: hidden("study", 4), ..Definition::default() });
    assert_eq!([width(&all, "alias", Blind), width(&all, "alias", Setting::CHANGE)], [4, 4]);
}

#[test]
fn a_variant_may_have_values_of_its_own() {
    let with_width = |width| Definition { values: hidden("", width), ..Definition::default() };
    let widths = |all: &Catalogue| {
        ["rl", "rl/gains=false", "rl/stale/gains=false", "rl/gains=false/hidden=20"].map(|name| width(all, name, Blind))
    };
    let mut all = catalogue([("rl", with_width(8)), ("rl/gains=false", with_width(12))]);
    all.check().unwrap();
    assert_eq!(widths(&all), [8, 12, 12, 20]);
    all.keep_as_tuned();
    assert_eq!(widths(&all), [8, 12, 12, 20]);
    all.definitions.insert("rl".into(), with_width(4));
    assert_eq!(widths(&all), [4, 4, 4, 20]);
}

#[test]
fn a_studys_own_method_hides_a_built_in_one_of_any_name_and_its_tuned_values() {
    let entered = Definition {
        external: Some(ExternalMethod::Orders("orders".into(), Default::default())),
        ..Definition::default()
    };
    for name in built_in() {
        let mut all = catalogue([(name, Definition { values: hidden("tuned", 8), ..Definition::default() })]);
        all.keep_as_tuned();
        let base = if name == "gat" { "gcn" } else { "gat" };
        all.definitions.insert(name.into(), based_on(base));
        all.check().unwrap();
        assert_eq!(width(&all, name, Blind), 32, "{name}");

        all.definitions.insert(name.into(), entered.clone());
        all.check().unwrap();
        let own = all.resolve(&at("here", name), Blind).unwrap();
        assert!(own.external().is_some() && own.parameters.is_empty() && !own.ties_first, "{name}");
    }
}

#[test]
fn every_definition_is_checked_whether_it_is_used_or_not() {
    let entered = Definition {
        external: Some(ExternalMethod::Orders("orders".into(), Default::default())),
        ..Definition::default()
    };
    let sound =
        [("gat", Definition::default()), ("a", based_on("gat")), ("bm25", based_on("a")), ("b", entered.clone())];
    catalogue(sound).check().unwrap();
    catalogue([("a", based_on("b")), ("b", based_on("cost"))]).check().unwrap();
    for (name, definition, reason) in [
        ("a/b", based_on("cost"), "cannot name a method"),
        (" ", based_on("cost"), "cannot name a method"),
        ("a", Definition { base: Some(at("study", "cost")), ..entered.clone() }, "keep one"),
        ("gat/pareto/stale", Definition::default(), "several suffixes"),
        ("gat/paretto", Definition::default(), "unknown variant"),
        ("gta/pareto", Definition::default(), "unknown method"),
        ("a", Definition::default(), "a new name needs a `base`"),
        ("a", based_on("a"), "its own base"),
        ("gat", Definition { with_diff: hidden("study", 5), ..Definition::default() }, "a multiple of 4"),
    ] {
        assert_refused(catalogue([(name, definition)]).check(), reason);
    }
}

#[test]
fn the_registry_has_each_name_once_and_replays_the_original_order_first() {
    assert!(built_in().all_unique());
    let replayed = signal_methods().iter().map(|method| method.name).collect_vec();
    assert_eq!(replayed, ["original", "random", "cost", "decay", "bm25", "firstfail"]);
}
