//! The README's findings are generated from `results/`. With `FIRSTFAIL_UPDATE_README` set, the test rewrites them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::support::files;

const START: &str = "<!-- Generated from results/ by src/report/headline_tests.rs -->\n";
const END: &str = "<!-- End of the generated findings -->\n";

/// The leaderboard's tables that docs/results.md sums up.
const MAIN_COMPARISONS: [&str; 7] = [
    "reverted-change",
    "reverted-blind",
    "defects4j-churn",
    "defects4j-change",
    "history",
    "python-change",
    "python-blind",
];
/// `firstfail`, and the same method with other models.
const OUR_METHODS: [&str; 3] = ["firstfail", "boosted-trees", "mlp"];

type CsvRow = HashMap<String, String>;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn recorded(name: &str) -> Vec<CsvRow> {
    let reader = csv::Reader::from_path(in_repository(&format!("results/{name}.csv"))).expect(name);
    reader.into_deserialize().try_collect().expect(name)
}

fn of_method<'a>(table: &'a [CsvRow], method: &str) -> &'a CsvRow {
    table.iter().find(|row| row["method"] == method).expect(method)
}

fn number(row: &CsvRow, column: &str) -> f64 {
    row[column].parse().expect(column)
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a CsvRow>, column: &str) -> f64 {
    rows.into_iter().map(|row| number(row, column)).sum()
}

// Each finding asserts what its words claim, so that new figures cannot end up in a sentence that they contradict.

fn real_bugs() -> String {
    let (table, bugs) = (recorded("real-bugs/tables/table1"), recorded("real-bugs/tables/subjects").len());
    let apfd = |method| number(of_method(&table, method), "apfd");
    let (ours, greedy, random) = (apfd("gat"), apfd("coverage-additional"), apfd("random"));
    let printed = number(of_method(&table, "gat"), "paper_apfd");
    assert!(number(of_method(&table, "gat"), "apfd_high") < printed);
    format!(
        "- **On {bugs} real bugs of Defects4J and Bugs.jar, the paper's GNN falls short of its printed APFD.** With graphs, \
         traces and mutants it\n  scores {ours:.1} against the printed {printed:.1}. Plain additional coverage scores \
         {greedy:.1}, and a random order {random:.1}.\n"
    )
}

fn paper() -> String {
    let table = recorded("paper/tables/table1");
    let [ours, printed] = ["apfd", "paper_apfd"].map(|column| number(of_method(&table, "gat"), column));
    let greedy = number(of_method(&table, "coverage-additional"), "apfd");
    assert!((ours - printed).abs() < 1.0 && greedy > ours);
    format!(
        "- **On the bundled faults, which are easier, it reaches about the printed APFD, but is not the best order.** It scores \
         {ours:.1}, and\n  additional coverage {greedy:.1}.\n"
    )
}

fn leaderboard() -> String {
    let tables = MAIN_COMPARISONS.map(|name| recorded(&format!("leaderboard/tables/{name}")));
    // A leaderboard is sorted from the best method down, and a row's result is that of its method against ours.
    assert!(!tables.iter().flatten().any(|row| row["method"] == "boosted-trees" && row["result"] == "loss"));
    let best_rivals = tables.iter().map(|table| {
        table.iter().find(|row| !OUR_METHODS.contains(&crate::prioritize::method_stem(&row["method"]))).unwrap()
    });
    let (wins, others): (Vec<_>, Vec<_>) =
        best_rivals.partition(|row| row["result"] == "loss" && row["reach"] == "across projects");
    let (least, most) = others.iter().map(|row| -number(row, "difference")).minmax().into_option().unwrap();
    assert!(least > 0.0);
    let history = recorded("leaderboard/tables/history");
    assert!(number(of_method(&history, "decay-rate"), "apfdc") > number(of_method(&history, "firstfail"), "apfdc"));
    format!(
        "- **On other faults and on CI histories, [`firstfail`](docs/firstfail.md) wins {} of {} comparisons with the best of the usual methods \
         across projects.**\n  In the others it leads by at most {most:.1} points. On CI histories, a one-line rule finds \
         failures in less time. Its GNN adds nothing\n  over boosted trees.\n",
        wins.len(),
        tables.len()
    )
}

fn commits() -> String {
    let breaking = recorded("commits/tables/shipped-breaking");
    let rivals = breaking.iter().filter(|row| !row["method"].starts_with("firstfail")).collect_vec();
    let (ours, best, random) =
        (of_method(&breaking, "firstfail-test/no-traces"), rivals[0], of_method(&breaking, "random"));
    assert!(rivals.iter().all(|row| row["result"] == "loss"));
    let of_java = ["t-evos-new", "ml-citcp-new", "regs4j"].map(|name| recorded(&format!("leaderboard/tables/{name}")));
    assert!(
        of_java
            .iter()
            .all(|table| table.iter().find(|row| row["method"] != "firstfail").unwrap()["result"] == "unclear")
    );
    let [ours, best, random] = [ours, best, random].map(|row| number(row, "time_to_first_failure"));
    format!(
        "- **On real breaking releases of unseen projects, `firstfail test` meets the first failure after {ours:.0}% of \
         the suite's time.**\n  Without coverage, its best rival needs {best:.0}%, and a random order {random:.0}%. On three datasets \
         of Java commits it is level with the best rival.\n"
    )
}

fn lexical() -> String {
    let [one_change, twenty] = ["immediacy", "large-changes"].map(|name| recorded(&format!("lexical/tables/{name}")));
    let apfd = |table: &[CsvRow], method| number(of_method(table, method), "apfd");
    let (words, random, diluted) =
        (apfd(&one_change, "bm25-split"), apfd(&one_change, "random"), apfd(&twenty, "bm25-split"));
    let hypothesis = recorded("lexical/tables/hypothesis");
    let [result, reach] = ["result", "reach"].map(|column| &of_method(&hypothesis, "random")[column]);
    assert!(result == "loss" && diluted < random + 1.0);
    format!(
        "- **Tests that share words with a change do fail first, unless the change is large.** Ordering by shared words scores \
         {words:.1},\n  against {random:.1} for a random order, which is a win {reach}. In a diff of 20 changes it scores {diluted:.1}.\n"
    )
}

fn mutation() -> String {
    let table = recorded("mutation/tables/cost");
    let without_mutants = of_method(&table, "firstfail/no-mutation");
    assert_eq!(without_mutants["result"], "unclear");
    let gain = -number(without_mutants, "against_the_full_matrix");
    format!("- **A full kill matrix barely improves an order.** It adds {gain:.1} points of APFD to `firstfail`.\n")
}

fn healing() -> String {
    let (scores, faults) = (recorded("healing/scores"), recorded("healing/faults"));
    let real =
        |method: &'static str| scores.iter().filter(move |row| row["dataset"] == "real" && row["method"] == method);
    let releases = real("full").filter(|row| number(row, "failures") > 0.0).map(|row| &row["project"]).unique().count();
    assert_eq!([sum(real("full"), "left"), sum(real("checklist"), "left"), sum(&faults, "healed")], [0.0; 3]);
    format!(
        "- **`firstfail heal` heals the order-dependent failures of {releases} PyPI releases,** but its learned agent heals no \
         more than a fixed\n  checklist does. Of {} seeded faults, it hid none by reporting a failing test as healed.\n",
        faults.len()
    )
}

fn published() -> String {
    let table = recorded("published/tables/agreement");
    let (figures, matched) = (sum(&table, "figures"), sum(&table, "matched"));
    let datasets = table.iter().map(|row| &row["dataset"]).unique().count();
    format!(
        "- **firstfail agrees with {matched} of {figures} published or independently computed figures** on {datasets} public \
         datasets. The\n  [report](results/published/report.md) goes through the other {}.\n",
        figures - matched
    )
}

#[test]
fn the_readmes_findings_match_the_recorded_results() {
    let generated =
        [real_bugs(), paper(), commits(), leaderboard(), lexical(), mutation(), healing(), published()].concat();
    let path = in_repository("README.md");
    let readme = files::read_text(&path).unwrap().replace("\r\n", "\n");
    let (before, rest) = readme.split_once(START).expect("the README marks where its findings start");
    let (written, after) = rest.split_once(END).expect("the README marks where its findings end");
    if std::env::var_os("FIRSTFAIL_UPDATE_README").is_some() {
        files::write(&path, [before, START, &generated, END, after].concat()).unwrap();
    } else {
        assert_eq!(written, generated, "run this test with FIRSTFAIL_UPDATE_README=1 to update the README");
    }
}
