//! Whatever a built-in method can read, a program can ask for.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value, json};

use super::build_requests::{SentEvidence, learn_request};
use super::messages::{Declaration, SuiteMessage};
use super::numbering::Numbering;
use super::session::order_request;
use super::tables::SuitePayload;
use crate::episode::{
    Ablation, BuildEvidence, Diff, EpisodeOptions, MUTANTS, Project, Setting, TrainingData, TrainingProject,
};
use crate::subject::PastChange;
use crate::subject::columns::Table;
use crate::subject::generated::GeneratedSubject;
use crate::subject::generated_commits::generated_commits;

/// Each field that a built-in method is handed, with the table's column or the request's key in which a program gets
/// it. A field that holds other structs has `*`, since theirs are listed too.
const SENT: &str = "
    TrainingData: examples=* validation=*
    TrainingProject: name=suite.name family=suite.family evidence=* pools=*
    FaultPool: dataset=edits.dataset faults=* harmless=*
    HarmlessEdit: edit=* pattern=edits.pattern log_odds=edits.weight
    Fault: edit=* pattern=edits.pattern outcome=* whole_diff=edits.whole_diff change=edits.change
    Outcome: failing=failures.test
    Edit: nodes=edit_nodes.node tokens=edits.tokens names=edits.names text=edits.text
    Edit: nodes=order.diff tokens=order.tokens names=order.names text=order.texts
    Diff: edits=* earlier_failures=order.earlier_failures
    Evidence: tests=suite.tests seconds=suite.seconds program=* named_by=named.test coverage=* kills=*
    Evidence: tokens=tokens.tokens names=tokens.names test_classes=test_classes.class features=features.size
    Evidence: texts=sources.text past_defects=suite.past_defects past_changes=*
    PastChange: file=past_changes.file age_seconds=past_changes.age_seconds is_fix=past_changes.is_fix
    Program: methods=* nodes=* edges=*
    Method: class=methods.class signature=methods.signature file=methods.file class_statements=methods.class_statements
    Node: method=nodes.method kind=nodes.kind line=nodes.line
    Edge: kind=edges.kind from=edges.from to=edges.to variables=edges.variables
    Coverage: traces=*
    Trace: nodes=coverage.count edges=edge_coverage.count method_order=entries.step
    KillMatrix: by_method=*
    Mutant: operator=mutants.operator status=mutants.status tokens=mutants.tokens nodes=mutant_nodes.node
    Mutant: covering=mutant_coverage.test killers=kills.test killers=mutants.killers_known
    Cycle: id=build.commit.id runs=*
    Run: test=learn.runs.test seconds=learn.runs.seconds failed=learn.runs.failed
    CommitEvidence: head=* hunks=* ancestors=build.new_ancestors references=build.references functions=* tests=*
    CommitEvidence: edited_tests=build.edited_tests
    Commit: id=build.commit.id parent=build.commit.parent time=build.commit.time changed_files=build.commit.changed_files
    Hunk: file=build.hunks.file definitions=build.hunks.definitions text=build.hunks.text
    Function: file=build.new_functions.file name=build.new_functions.name
    TestEvidence: id=build.new_tests file=build.sources.file text=build.sources.text covered=build.coverage.functions
";

/// Sums and indexes of what is sent. `train` has the first two as its `setting` and `seed`.
const DERIVED: &str = "
    TrainingData: knows_change seed
    Evidence: has_past_durations has_dated_changes
    Coverage: covered_by entered_by node_counts edge_counts statements entered
    KillMatrix: killed covered with_known_killers
    Incidence: units_of tests_of weights
    CiHistory: cycles records
    TestRecord: cycles failures latest last_failure passes_since_failure decayed running transition_rate transitions
    TestRecord: cycles_since_transition first_cycle last_seconds longest_seconds seconds timed_runs
    TestRecord: last_cycle runs
    RunStatistics: failed_share last_failed log_count slow_excess quick_excess relative_failure_share
    CycleVerdict: cycle failed seconds
    DecayedFailures: quick medium slow
    RunningMeans: failures seconds
";

/// Ids are artefacts, which no method may learn from. A program gets numbers in their place.
const WITHHELD: &str = "Fault: id\nMutant: id";

/// Each `Type.field` of a list above, with what follows its `=`.
fn entries(list: &str) -> impl Iterator<Item = (String, &str)> {
    list.lines().filter_map(|line| line.trim().split_once(": ")).flat_map(|(owner, fields)| {
        fields.split(' ').map(move |entry| {
            let (field, place) = entry.split_once('=').unwrap_or((entry, ""));
            (format!("{owner}.{field}"), place)
        })
    })
}

/// Every `Type.field` in a value printed with `{:#?}`. Unlike a pattern, that reaches private fields and new types.
fn fields_in(printed: &str) -> BTreeSet<String> {
    let (mut owners, mut fields) = (Vec::new(), BTreeSet::new());
    for line in printed.lines().map(str::trim) {
        let field = line.split_once(": ").filter(|_| line.starts_with(char::is_lowercase));
        fields.extend(owners.last().zip(field).map(|(owner, (field, _))| format!("{owner}.{field}")));
        if let Some(before) = line.strip_suffix('{') {
            owners.push(before.split_whitespace().last().unwrap_or_default());
        } else if line.starts_with('}') {
            owners.pop();
        }
    }
    fields
}

/// Adds the path of each key that has something in it.
fn add_filled_keys(path: &str, value: &Value, keys: &mut BTreeSet<String>) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| add_filled_keys(path, item, keys)),
        Value::Object(fields) => fields.iter().for_each(|(key, value)| {
            keys.insert(path.into());
            add_filled_keys(&format!("{path}.{key}"), value, keys);
        }),
        _ => keys.extend([path.to_owned()]),
    }
}

fn wanting(kinds: &str) -> Declaration {
    serde_json::from_value(json!({ "wants": kinds.split(' ').collect_vec() })).unwrap()
}

/// Every optional part is there. The faults of `planted` are a series of changes.
fn project(name: &str) -> Project {
    let mut subject = GeneratedSubject::named(name).subject();
    subject.tests.iter_mut().for_each(|test| (test.tokens, test.names) = ("a test".into(), "aTest".into()));
    for (number, edit) in (0..).zip(&mut subject.edits) {
        (edit.tokens, edit.names) = (format!("word{number}"), format!("Name{number}"));
        (edit.change, edit.whole_diff) = (Some(number), !edit.failing.is_empty());
    }
    for mutant in subject.mutants.iter_mut().flatten() {
        (mutant.tokens, mutant.status) = (format!("of {}", mutant.nodes[0]), "RUN".into());
    }
    subject.program.as_mut().unwrap().methods[0].class_statements = Some(9);
    subject.features = vec![("size".into(), vec![Some(1.0); subject.tests.len()])];
    subject.past_changes = vec![PastChange { file: "C.java".into(), age_seconds: 60, is_fix: true }];
    subject.manifest.past_defects = Some(3);
    subject.texts.tests =
        subject.tests.iter().map(|test| (test.id.clone(), format!("{} // SHOP-12", test.id))).collect();
    for edit in &subject.edits {
        subject.texts.add_edit(&edit.dataset, &edit.id, "oldCode();", "newCode(); // issue 34");
    }
    Project::new(subject, EpisodeOptions::default())
}

fn training() -> TrainingData {
    TrainingData::new(&[&project("a"), &project("b")], Ablation::default(), true, 1).unwrap()
}

/// The diff of the third change, before which two runs failed.
fn third_diff() -> Diff {
    let mut episodes = project("a").episodes("planted", Setting::CHANGE).into_iter().flatten();
    episodes.find(|episode| episode.id == "e2").unwrap().diff.unwrap()
}

fn numbering() -> Numbering {
    Numbering::shuffled(120, 1)
}

fn received(payload: &SuitePayload) -> (SuiteMessage, BTreeMap<String, Table>) {
    let folder = tempfile::tempdir().unwrap();
    let suite = payload.write_to(folder.path()).unwrap();
    let read = |path| Table::from_parquet(&std::fs::read(path).unwrap()).unwrap();
    let tables = suite.tables.iter().map(|(name, path)| (name.clone(), read(path.clone()))).collect();
    (suite, tables)
}

fn tables_of(example: &TrainingProject, kinds: &str) -> BTreeMap<String, Table> {
    let (_, tables) = received(&SuitePayload::of_example(example, &wanting(kinds), &numbering()).unwrap());
    tables
}

#[test]
fn every_field_that_a_built_in_method_is_handed_is_offered_to_programs() {
    let (declaration, training, diff) = (Declaration::wanting_everything(), training(), third_diff());
    let mut handed = fields_in(&format!("{training:#?}\n{diff:#?}"));
    let (suite, tables) =
        received(&SuitePayload::of_example(&training.examples[0], &declaration, &numbering()).unwrap());
    let mut sent = BTreeSet::new();
    for (name, table) in &tables {
        sent.extend(table.names().iter().map(|column| format!("{name}.{column}")));
    }
    add_filled_keys("suite", &json!(suite), &mut sent);
    add_filled_keys("order", &json!(order_request(None, Some(&diff), &declaration, &numbering())), &mut sent);

    let with_commits = Project::new(generated_commits("c", 6), EpisodeOptions::default());
    let (mut told, mut numbering) = (SentEvidence::default(), Numbering::default());
    // The first build is not sent, so that a later one has an ancestor to tell of.
    let replayed = with_commits.builds(Setting::COMMIT, Ablation::default()).replay(&mut |position, build, cycle| {
        let BuildEvidence { past, tests: _, commit } = build;
        handed.extend(fields_in(&format!("{past:#?}\n{commit:#?}\n{cycle:#?}")));
        if position > 0 {
            add_filled_keys("build", &json!(told.build_request(build, &declaration, &mut numbering, 1)), &mut sent);
            add_filled_keys("learn", &json!(learn_request(cycle, &declaration, &numbering)), &mut sent);
        }
        Ok(())
    });
    replayed.unwrap();

    let listed: BTreeSet<_> = [SENT, DERIVED, WITHHELD].into_iter().flat_map(entries).map(|(field, _)| field).collect();
    let unlisted = handed.difference(&listed).collect_vec();
    assert!(
        unlisted.is_empty(),
        "send {unlisted:?} to programs, list them here, and describe them in docs/messages.md"
    );
    assert_eq!(listed.difference(&handed).join(" "), "", "these are no longer handed to a method");
    let missing = entries(SENT).filter(|&(_, place)| place != "*" && !sent.contains(place)).collect_vec();
    assert!(missing.is_empty(), "not sent: {missing:?}");
}

#[test]
fn a_training_edit_comes_with_its_own_words_and_change() {
    let project = project("a");
    let mut example = training().examples.remove(0);
    (example.evidence, example.pools) = (project.evidence.clone(), vec![project.pool("planted").unwrap().clone()]);
    let (pool, tables) = (&example.pools[0], tables_of(&example, "tokens"));
    let (edits, faults) = (&tables["edits"], pool.faults.len());
    let all = || pool.faults.iter().map(|fault| &fault.edit).chain(pool.harmless.iter().map(|own| &own.edit));
    assert_eq!(edits.text("tokens").unwrap(), all().map(|edit| edit.tokens.clone()).collect_vec());
    assert_eq!(edits.text("names").unwrap(), all().map(|edit| edit.names.clone()).collect_vec());
    assert_eq!(edits.flags("whole_diff").unwrap(), edits.flags("faulty").unwrap());
    let changes = edits.optional_numbers("change").unwrap();
    assert_eq!((changes[2], changes[faults]), (Some(2), None));
}

#[test]
fn a_harmless_edit_has_the_weight_that_built_in_learners_give_it() {
    let mut example = training().examples.remove(0);
    example.pools.retain(|pool| pool.dataset == MUTANTS);
    // Mutants of one line are equal as edits.
    let harmless = &mut example.pools[0].harmless;
    let first = harmless[0].edit.clone();
    harmless.iter_mut().for_each(|own| own.edit = first.clone());
    let (pool, weights) = (&example.pools[0], tables_of(&example, "diff")["edits"].reals("weight").unwrap());
    let (of_faults, of_harmless) = weights.split_at(pool.faults.len());
    let expected = pool.weighted_harmless_edits().into_iter().map(|(_, weight)| weight).collect_vec();
    assert!(of_faults.iter().all(|&weight| weight == 1.0) && !expected.iter().all_equal());
    assert_eq!(of_harmless.iter().copied().filter(|&weight| weight > 0.0).collect_vec(), expected);
}

#[test]
fn words_and_the_past_are_sent_only_on_request() {
    let example = &training().examples[0];
    let (plain, worded) = (tables_of(example, "mutants diff"), tables_of(example, "mutants tokens"));
    assert!(!plain["edits"].has("tokens") && !plain["mutants"].has("tokens"));
    assert!(!plain.contains_key("past_changes") && !plain.contains_key("test_classes"));
    let words = example.evidence.mutants().map(|mutant| mutant.tokens.clone()).collect_vec();
    assert_eq!(worded["mutants"].text("tokens").unwrap(), words);

    let (diff, numbering) = (third_diff(), numbering());
    let failures =
        |kinds| json!(order_request(None, Some(&diff), &wanting(kinds), &numbering))["earlier_failures"].take();
    let expected = diff.earlier_failures().iter().map(|failed| [numbering.number(failed[0])]).collect_vec();
    assert_eq!((failures("diff"), failures("earlier-failures"), expected.len()), (Value::Null, json!(expected), 2));
}

#[test]
fn source_text_is_sent_on_request_without_the_numbers_of_bugs() {
    let (example, diff, numbering) = (&training().examples[0], third_diff(), numbering());
    let (plain, with_text) = (tables_of(example, "tokens diff"), tables_of(example, "sources"));
    assert!(!plain.contains_key("sources") && !plain["edits"].has("text"));
    // The test's own name is `t17`.
    assert_eq!(with_text["sources"].text("text").unwrap()[numbering.number(17) as usize], "T1#t // SHOP-");
    let text = "-oldCode();\n+newCode(); // issue \n";
    assert!(with_text["edits"].text("text").unwrap().contains(&text.to_owned()));

    let sent = |kinds| json!(order_request(None, Some(&diff), &wanting(kinds), &numbering));
    assert_eq!([&sent("diff")["texts"], &sent("sources")["texts"]], [&Value::Null; 2]);
    assert_eq!(sent("diff sources")["texts"], json!([text]));
    assert_eq!(sent("diff tokens")["tokens"], json!(["word2"]));
    assert_eq!(sent("diff tokens sources")["tokens"], json!(["code issue new old"]), "they tell no more than the text");
}

#[test]
fn the_tests_classes_are_sent_even_where_their_words_are_unknown() {
    let subject = GeneratedSubject::named("a").subject();
    let mut evidence = Project::new(subject, EpisodeOptions::default()).evidence;
    evidence.test_classes = (0..120).map(|test| format!("Class{test}")).collect();
    let (_, tables) =
        received(&SuitePayload::of_evidence(&evidence, &wanting("tokens test-classes"), &numbering()).unwrap());
    assert_eq!(tables.keys().join(" "), "test_classes");
    assert_eq!(tables["test_classes"].text("class").unwrap()[numbering().number(7) as usize], "Class7");
}

#[test]
fn the_graphs_test_vertices_follow_the_programs_numbers() {
    let evidence = project("a").evidence;
    let graph = |numbering: &Numbering| {
        let (_, mut tables) =
            received(&SuitePayload::of_evidence(&evidence, &wanting("graph-features"), numbering).unwrap());
        let links = tables.remove("links").unwrap();
        let [from, to] = ["from", "to"].map(|end| links.numbers(end).unwrap());
        assert!(to.iter().zip(&from).is_sorted());
        let of_test = from.into_iter().zip(to).filter(|&(_, to)| to < 120);
        of_test.map(|(method, test)| (numbering.test(test), method)).sorted().collect_vec()
    };
    let in_suite_order = graph(&Numbering::new((0..120).collect()));
    assert_eq!(in_suite_order.len(), 5 * 120);
    assert_eq!(graph(&numbering()), in_suite_order);
}
