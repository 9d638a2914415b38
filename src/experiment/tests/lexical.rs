//! The lexical study's methods and tables.

use itertools::Itertools;

use super::{scores_of, study, table};
use crate::evaluate::mean;
use crate::formats::scores::Metric;
use crate::subject::Subject;

/// One test fails on every fault, and it alone has the changes' name whole.
fn plant_a_name(subject: &mut Subject) {
    (2..).zip(&mut subject.tests).for_each(|(length, test)| test.names = format!("no app {}", "x".repeat(length)));
    subject.tests[60].names = "NoApp other thing".into();
    subject.tests.iter_mut().for_each(|test| test.tokens = crate::formats::tokens::words(&test.names));
    for (number, edit) in (0..).zip(subject.edits.iter_mut().filter(|edit| !edit.failing.is_empty())) {
        (edit.change, edit.whole_diff, edit.failing, edit.names) = (Some(number), true, vec![60], "NoApp".into());
    }
}

#[test]
fn whole_names_and_earlier_failures_find_what_split_words_miss() {
    let methods = "['bm25', 'bm25/whole_names=true', 'tf-idf/whole_names=true', 'recent-failure', 'firstfail-test']";
    let text = format!(
        "[[runs]]\nsettings = ['change']\ndatasets = ['planted']\nmethods = {methods}\n[[tables]]\nname = 'soon'\nkind = 'immediacy'\n\
         [[tables]]\nname = 'kinds'\nkind = 'changes'\nmethods = ['bm25/whole_names=true']\nbaselines = ['bm25']\n\
         [[figures]]\nname = 'soon'\nkind = 'immediacy'\n"
    );
    let (folder, path) = study(&text, plant_a_name);
    let (rows, out) = (scores_of(&path, 2).0, folder.path().join("out"));
    let of = |method: &'static str| rows.iter().filter(move |row| row.method == method && row.name.project == "c");
    let ranks = |method| of(method).map(|row| row.get(Metric::FirstFailureRank).unwrap() as usize).counts();
    assert!(
        ranks("bm25").keys().eq(&[120])
            && ranks("bm25/whole_names=true").keys().eq(&[1])
            && ranks("tf-idf/whole_names=true").keys().eq(&[1])
    );
    assert!(ranks("firstfail-test").keys().all(|&rank| rank < 40));
    // Nothing has failed before the first change.
    assert!(
        of("recent-failure").all(|row| (row.get(Metric::FirstFailureRank) == Some(1.0)) == (row.name.episode != "e0"))
    );

    let soon = table(&out, "soon").into_iter().find(|line| line["method"] == "recent-failure").unwrap();
    let within = mean(of("recent-failure").map(|row| f64::from(row.get(Metric::FirstFailureSeconds).unwrap() <= 0.1)));
    assert!((soon["within_0_1_s"].parse::<f64>().unwrap() - 100.0 * within.unwrap()).abs() < 0.06, "{soon:?}");
    let kinds = table(&out, "kinds");
    assert!(kinds.iter().map(|line| &line["change"]).eq(["up to 3 statements", "with a name of generic words"]));
    assert!((kinds[1]["lead"].parse::<f64>().unwrap() - 100.0 * 119.0 / 120.0).abs() < 0.06, "{kinds:?}");
    assert!(out.join("figures/soon.png").exists());
}
