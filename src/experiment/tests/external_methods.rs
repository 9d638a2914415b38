//! Programs and ready-made orders in whole studies. The programs are shell scripts, so these need no other tool.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::TempDir;

use super::{cache_beside, cached_scores_of, edit, pending, plan_of, refusal, scores_of, study};
use crate::episode::{EpisodeOptions, Project};
use crate::formats::scores::{Metric, ScoreRow};
use crate::subject::columns::Table;
use crate::subject::generated::GeneratedSubject;
use crate::subject::{Cycle, Run, Subject};
use crate::support::files;

pub(super) const MINE: &str =
    "split.scored_mutants = 4\ndatasets = ['mutants']\n[methods.mine]\ncommand = ['sh', 'mine.sh']\n";
const ALL_EVIDENCE: &str = concat!(
    r#""wants":["durations","coverage","traces","graph","mutants","tokens","test-classes","past-changes","#,
    r#""features","diff","earlier-failures"]"#
);

/// Answers with the tests in the order of their numbers, after running `extra` on each request.
pub(super) fn script(declaration: &str, extra: &str) -> String {
    format!(
        r#"id=0
while read -r line; do
    id=$((id + 1)) order=$(seq -s, 0 119)
    case $line in *'"tests":['*) order=${{line#*\"tests\":[}} order=${{order%%]*}} ;; esac
    case $line in
    *'"hello"'*) echo '{{"id":1,"protocol":1,{declaration}}}'; continue ;;
    {extra}
    esac
    echo "{{\"id\":$id,\"order\":[$order]}}"
done
"#
    )
}

pub(super) fn entered(text: &str, program: &str, alter_c: impl Fn(&mut Subject)) -> (TempDir, PathBuf) {
    let (folder, path) = study(text, alter_c);
    fs::write(folder.path().join("mine.sh"), program).unwrap();
    (folder, path)
}

pub(super) fn apfds(rows: &[ScoreRow], method: &str) -> Vec<Option<f64>> {
    rows.iter().filter(|row| row.method == method).map(|row| row.get(Metric::Apfd)).collect()
}

#[test]
fn a_program_that_keeps_the_numbers_in_order_is_the_random_baseline() {
    let runs = "[[runs]]\nsettings = ['blind', 'change']\nrepeats = 2\nmethods = ['random', 'original', 'mine']\n";
    let (_folder, path) = entered(&format!("{MINE}{runs}"), &script(r#""needs":[]"#, "*) echo chatter ;;"), |_| {});
    let (rows, record) = scores_of(&path, 2);
    assert!(apfds(&rows, "mine").len() > 20 && apfds(&rows, "mine") == apfds(&rows, "random"));
    assert_ne!(apfds(&rows, "mine"), apfds(&rows, "original"));
    assert!(!record.warnings.iter().any(|warning| warning.contains("mine")));
}

#[test]
fn a_program_may_take_the_name_of_a_built_in_method() {
    let text = format!("{}[[runs]]\nmethods = ['random', 'cost']\n", MINE.replace("methods.mine", "methods.cost"));
    let (_folder, path) = entered(&text, &script(r#""needs":[]"#, ""), |_| {});
    let (rows, _) = scores_of(&path, 2);
    assert!(!rows.is_empty() && apfds(&rows, "cost") == apfds(&rows, "random"));
}

/// Everything that the processes which order subject `c` are sent: their lines, and their files by name.
fn sent_about_c(alter: impl Fn(&mut Subject)) -> (Vec<String>, BTreeMap<String, Vec<u8>>) {
    let keep = r#"*'"train"'*) ls "$FIRSTFAIL_SCRATCH"/example-0 > "$FIRSTFAIL_SCRATCH"/model/seen; cat "$FIRSTFAIL_SCRATCH"/*/failures.parquet | cksum >> "$FIRSTFAIL_SCRATCH"/model/seen ;;
    *'"suite"'*) [ -e "$FIRSTFAIL_SCRATCH"/suite/features.parquet ] && is_c=1 && cp -R "$FIRSTFAIL_SCRATCH"/. kept && echo "$line" | sed "s|$FIRSTFAIL_SCRATCH||g" >> kept/lines ;;
    *) [ "$is_c" ] && echo "$line" >> kept/lines ;;"#;
    let alter_c = |c: &mut Subject| {
        c.features = vec![("place".into(), (0..120).map(|test| Some(test.into())).collect())];
        alter(c);
    };
    let text = format!("{MINE}files = []\n[[runs]]\nsettings = ['blind', 'change']\nmethods = ['mine']\n");
    let (folder, path) = entered(&text, &script(&format!(r#""trains":true,{ALL_EVIDENCE}"#), keep), alter_c);
    assert!(scores_of(&path, 1).0.iter().all(|row| row.error.is_none()));
    let mut kept: BTreeMap<_, _> = files::read_all(&folder.path().join("kept"))
        .unwrap()
        .into_iter()
        .map(|(name, bytes)| (name, bytes.into_vec()))
        .collect();
    (String::from_utf8(kept.remove("lines").unwrap()).unwrap().lines().map(String::from).collect(), kept)
}

#[test]
fn nothing_that_a_program_is_sent_depends_on_a_held_out_outcome() {
    let cut = Project::new(GeneratedSubject::named("c").subject(), EpisodeOptions::default());
    let evidence =
        cut.evidence.kills.iter().flat_map(|kills| kills.by_method.concat()).map(|mutant| mutant.id).collect_vec();
    let other_outcomes = |c: &mut Subject| {
        let held_out = c.mutants.iter_mut().flatten().filter(|mutant| !evidence.contains(&mutant.id));
        let killers = held_out.filter_map(|mutant| mutant.killers.as_mut());
        killers.chain(c.edits.iter_mut().map(|edit| &mut edit.failing)).flatten().for_each(|test| *test = 7);
    };
    let (lines, files) = sent_about_c(|_| {});
    assert!((lines.clone(), files.clone()) == sent_about_c(other_outcomes));
    assert!(lines.iter().any(|line| line.contains(r#""diff":[["#)));
    assert!(String::from_utf8_lossy(&files["model/seen"]).contains("failures.parquet"), "training does get outcomes");
    let tables = files.keys().filter_map(|name| name.strip_prefix("suite/")?.strip_suffix(".parquet")).join(" ");
    assert_eq!(
        tables,
        "coverage edge_coverage edges entries features kills methods mutant_coverage mutant_nodes mutants named nodes \
         test_classes"
    );

    let table = |name: &str| Table::from_parquet(&files[&format!("suite/{name}.parquet")]).unwrap();
    assert_eq!(table("mutants").numbers("mutant").unwrap().len(), evidence.len());
    // A user's column follows its tests to their new numbers.
    let places = table("features").reals("place").unwrap();
    assert!(!places.is_sorted());
    let covered =
        table("coverage").numbers("test").unwrap().into_iter().zip(table("coverage").numbers("node").unwrap());
    assert!(
        covered
            .into_iter()
            .all(|(test, node)| cut.evidence.tests_covering(node).contains(&(places[test as usize] as u32)))
    );
}

#[test]
fn a_program_gets_what_it_declares_and_is_not_scored_without_it() {
    let log = r#"*) echo "$line" >> sent.log ;;"#;
    let text = format!("{MINE}[[runs]]\nsettings = ['change']\nmethods = ['mine']\nsweep.depth = [2]\n");
    let (folder, path) =
        entered(&text, &script(r#""needs":["durations"],"parameters":{"depth":1}"#, log), |c| c.seconds = None);
    assert_eq!(scores_of(&path, 1).1.not_applicable, ["mine/depth=2 on c: not applicable: needs durations"]);
    let sent = fs::read_to_string(folder.path().join("sent.log")).unwrap();
    assert!(sent.contains(r#""parameters":{"depth":2}"#) && sent.contains(r#""seconds":[0."#));
    assert!(sent.contains(r#""tables":{}"#) && !sent.contains(".parquet") && !sent.contains(r#""diff":["#));

    edit(&path, "sweep.depth", "sweep.dept");
    let problem = plan_of(&path, &cache_beside(&path)).err().unwrap();
    assert!(
        format!("{problem:#}").contains("study.toml:10: unknown `mine` parameter `dept`; did you mean `depth`?"),
        "{problem:#}"
    );
}

fn is_running(process: &str) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap().stdout;
    !state.is_empty() && !state.trim_ascii().starts_with(b"Z")
}

#[test]
fn each_way_to_misbehave_fails_its_rows_with_a_reason_and_leaves_no_process() {
    let cases = [
        ("echo 'the last words' >&2; exit 3", "ended (exit status: 3). Its last messages: the last words"),
        ("kill -SEGV $$", "signal: 11"),
        ("echo thinking; sleep 600", "gave no answer in 1.5 s (`timeout_seconds`). Its last messages: thinking"),
        ("yes", "flooded its output"),
        ("yes >&2", "flooded its output"),
        ("cat /dev/zero", "flooded its output"),
        ("echo '{oops'", "wrote `{oops`, which is not JSON"),
        (r#"echo '{"id":1}'"#, "does not repeat the request's"),
        (r#"echo "{\"id\":$id,\"error\":\"=no licence\"}"; continue"#, "reported an error: =no licence"),
        ("order=0,1", "no permutation of the tests: it lists 2 of 120"),
        ("order=$order,5", "it lists test 5 twice"),
        ("order=120,$order", "120 is not one of the tests' numbers"),
    ];
    for (act, expected) in cases {
        // Only a hang should have to wait.
        let limit = if expected.contains("no answer") { 1.5 } else { 60.0 };
        let text = format!("{MINE}timeout_seconds = {limit}\n[[runs]]\nmethods = ['cost', 'mine']\n");
        let act = format!(r#"*'"order"'*) sleep 600 & echo $! $$ >> started.log; {act} ;;"#);
        let (folder, path) = entered(&text, &script(r#""needs":[]"#, &act), |_| {});
        edit(&path, "[1, 2]", "[1]");
        let rows = scores_of(&path, 3).0;
        let (mine, others): (Vec<&ScoreRow>, Vec<&ScoreRow>) = rows.iter().partition(|row| row.method == "mine");
        assert!(mine.len() == others.len() && others.iter().all(|row| row.error.is_none()));
        for row in mine {
            assert!(row.error.as_ref().is_some_and(|error| error.contains(expected)), "{act}: {:?}", row.error);
            assert_eq!(row.get(Metric::RankSeconds), Some(limit));
            assert_eq!((row.get(Metric::Apfd), row.get(Metric::FirstFailureRank)), (Some(0.0), Some(120.0)));
        }
        let started = fs::read_to_string(folder.path().join("started.log")).unwrap();
        assert!(!started.split_whitespace().any(is_running), "{act}");
    }
}

fn report(study: &Path, file: &str) -> String {
    fs::read_to_string(study.with_file_name("out").join(file)).unwrap()
}

#[test]
fn a_crash_on_one_episode_spares_the_others_stays_in_the_tables_and_is_tried_again() {
    let once = r#"*'"order"'*) mkdir crashed 2> /dev/null && echo '<b>once' && exit 1 ;;"#;
    let text = format!("{MINE}files = []\n[[runs]]\nsettings = ['change']\nmethods = ['random', 'mine']\n");
    let (_folder, path) = entered(&text, &script(r#""needs":[]"#, once), |_| {});
    let rows = cached_scores_of(&path, 1, &cache_beside(&path)).0;
    let differing =
        apfds(&rows, "mine").into_iter().zip(apfds(&rows, "random")).filter(|(mine, random)| mine != random);
    assert_eq!(differing.map(|(mine, _)| mine).collect_vec(), [Some(0.0)]);
    let table = report(&path, "tables/comparison-change.md");
    assert!(table.contains(": 12 in the setting change") && table.contains("Failed: mine on 1 of 24 rows"), "{table}");
    assert!(report(&path, "tables/comparison-change.csv").contains("Failed: mine on 1 of 24 rows"));
    assert!(report(&path, "report.html").contains("Its last messages: &lt;b&gt;once"));

    assert_eq!(pending(&path), ["rank mine ×1: it failed, did not finish, or has left the cache"]);
    let rows = cached_scores_of(&path, 1, &cache_beside(&path)).0;
    assert_eq!(apfds(&rows, "mine"), apfds(&rows, "random"));
}

#[test]
fn a_program_that_fails_before_it_orders_fails_all_its_rows() {
    let cases = [
        (
            "echo 'SyntaxError' >&2".into(),
            "asked `hello`, the program ended (exit status: 0). Its last messages: SyntaxError",
        ),
        (script(r#""needs":["faults"]"#, ""), "unknown variant `faults`"),
        (
            script(r#""needs":[]"#, "").replace(r#""protocol":1"#, r#""protocol":2"#),
            "speaks protocol 2, and this firstfail up to 1",
        ),
        (script(r#""trains":true"#, r#"*'"train"'*) exit 4 ;;"#), "asked `train`, the program ended (exit status: 4)"),
        (script(r#""needs":[]"#, r#"*'"suite"'*) exit 5 ;;"#), "asked `suite`, the program ended (exit status: 5)"),
    ];
    for (program, expected) in cases {
        let (_folder, path) =
            entered(&format!("{MINE}[[runs]]\nsettings = ['change']\nmethods = ['mine']\n"), &program, |_| {});
        let errors = scores_of(&path, 2).0.into_iter().map(|row| row.error.unwrap()).collect_vec();
        assert!(errors.len() == 24 && errors.iter().all(|error| error.contains(expected)), "{errors:?}");
        // Each of three subjects has four diffs, under two seeds.
        let unasked = errors.iter().filter(|error| error.starts_with("not asked, after 3 failures in a row"));
        assert_eq!(unasked.count(), if expected.contains("train") { 0 } else { 6 });
    }
}

#[test]
fn editing_a_module_of_a_program_runs_that_program_alone() {
    let program = format!(". ./helper.sh\n{}", script(r#""trains":true"#, r#"*) order=$(tests) ;;"#));
    let (folder, path) =
        entered(&format!("{MINE}files = ['helper.sh']\n[[runs]]\nmethods = ['random', 'mine']\n"), &program, |_| {});
    let helper = folder.path().join("helper.sh");
    fs::write(&helper, "echo started >> starts.log; tests() { seq -s, 0 119; }").unwrap();
    let before = cached_scores_of(&path, 2, &cache_beside(&path)).0;
    fs::remove_file(folder.path().join("starts.log")).unwrap();
    edit(&path, "'random', ", "'random', 'cost', ");
    cached_scores_of(&path, 2, &cache_beside(&path));
    assert!(!folder.path().join("starts.log").exists());

    edit(&helper, "0 119", "119 -1 0");
    assert_eq!(
        pending(&path),
        ["rank mine ×6: changed: file helper.sh, model", "train mine ×6: changed: file helper.sh"]
    );
    assert_ne!(apfds(&cached_scores_of(&path, 2, &cache_beside(&path)).0, "mine"), apfds(&before, "mine"));
}

#[test]
fn a_program_is_cached_by_what_it_reports_and_never_without_a_report() {
    let text = format!("{MINE}[[runs]]\nmethods = ['mine']\n");
    let (_folder, path) = entered(&text, &script(r#""needs":[]"#, ""), |_| {});
    cached_scores_of(&path, 2, &cache_beside(&path));
    assert_eq!(pending(&path), ["rank mine ×6: its files are not known"]);

    let training = r#"*'"train"'*) echo '{"id":2,"reads":{"files":["examples"],"complete":true}}'; continue ;;"#;
    let (folder, path) = entered(&text, &script(r#""trains":true,"reads":{"complete":true}"#, training), |_| {});
    fs::write(folder.path().join("examples"), "one").unwrap();
    cached_scores_of(&path, 2, &cache_beside(&path));
    assert!(pending(&path).is_empty());
    fs::write(folder.path().join("examples"), "two").unwrap();
    assert_eq!(pending(&path), ["rank mine ×6: changed: file examples", "train mine ×6: changed: file examples"]);
}

#[test]
fn on_a_history_a_program_hears_of_each_cycle_only_after_ordering_it() {
    let with_history = |c: &mut Subject| {
        let runs =
            |cycle: u32| (0..10).map(|test| Run { test, seconds: Some(cycle.into()), failed: test == cycle }).collect();
        c.history = (0..4).map(|cycle| Cycle { id: cycle.to_string(), runs: runs(cycle) }).collect();
    };
    let act = r#"*'"learn"'*) echo "$line" >> cycles.log; echo "$line" | sed 's/.*"seconds":\([0-9]\).*/learn\1/' >> sent.log ;;
    *'"order"'*) echo order >> sent.log; [ $id = 7 ] && mkdir crashed && exit ;;"#;
    let text = "[methods.mine]\ncommand = ['sh', 'mine.sh']\n[[runs]]\nsettings = ['history']\nmethods = ['mine']\n";
    let (folder, path) = entered(text, &script(r#""needs":["history","durations"]"#, act), with_history);
    edit(&path, "[1, 2]", "[1]");
    assert_eq!(scores_of(&path, 1).0.iter().map(|row| row.error.is_some()).collect_vec(), [false, false, true, false]);
    let sent = fs::read_to_string(folder.path().join("sent.log")).unwrap();
    assert_eq!(sent.lines().join(" "), "order learn0 order learn1 order learn0 learn1 learn2 order");
    let cycles = fs::read_to_string(folder.path().join("cycles.log")).unwrap();
    let first: serde_json::Value = serde_json::from_str(cycles.lines().next().unwrap()).unwrap();
    assert!(first["runs"].as_array().unwrap().iter().map(|run| run["test"].as_u64()).is_sorted(), "not in CI's order");
}

#[test]
fn ready_made_orders_are_scored_and_a_bad_or_missing_one_fails_its_rows() {
    let text = "[methods.theirs]\norders = 'orders'\n[[runs]]\nsettings = ['blind', 'change']\nmethods = ['original', 'theirs']\n";
    let (folder, path) = study(text, |_| {});
    let ids = GeneratedSubject::named("a").subject().tests.into_iter().map(|test| test.id).collect_vec();
    let backwards = ids.iter().rev().join("\n");
    let orders =
        [("a.txt", ids.join("\n")), ("b.txt", ids[1..].join("\n")), ("seed-2/a/change/planted/e0.txt", backwards)];
    orders.iter().for_each(|(name, order)| files::write(&folder.path().join("orders").join(name), order).unwrap());
    let rows = scores_of(&path, 2).0;
    let [original, theirs] =
        ["original", "theirs"].map(|method| rows.iter().filter(|row| row.method == method).collect_vec());
    for (original, theirs) in original.into_iter().zip_eq(theirs) {
        let error = theirs.error.as_deref().unwrap_or_default();
        match theirs.name.project.as_str() {
            "a" => {
                let is_special = theirs.keys() == ["planted", "change", "a", "e0", "theirs", "2"];
                assert_eq!(theirs.get(Metric::Apfd) != original.get(Metric::Apfd), is_special);
            }
            "b" => assert!(error.starts_with("b.txt lists 119 of the 120 tests"), "{error}"),
            _ => assert!(error.ends_with("no c.txt"), "{error}"),
        }
    }
    assert!(report(&path, "report.md").contains("These are ready-made orders"));
}

#[test]
fn mistakes_in_entering_are_refused_with_their_line() {
    let cases = [
        ("[methods.mine]\ncommand = 'sh mine.sh'", "study.toml:6: `command` is \"sh mine.sh\"; give a list of words"),
        ("[methods.mine]\ncommand = ['./absent']", "study.toml:6: found no program `./absent`"),
        ("[methods.mine]\ncommand = ['true']\ntimeout_seconds = 0", "study.toml:7: `timeout_seconds` is 0"),
        ("[methods.mine]\ncommand = ['true']\nfiles = ['absent']", "study.toml:7: there is no"),
        ("[methods.mine]\ncommand = ['true']\nbase = 'cost'", "study.toml:7: `mine` has a `base` and a `command`"),
        ("[methods.mine]\ncommand = ['sh mine.sh']", "make each word an item"),
        ("[methods.mine]\ncomand = ['true']", "study.toml:6: unknown key `comand`; did you mean `command`?"),
        ("[methods.mine]\norders = 'absent'", "study.toml:6: there is no folder"),
        ("[methods.gat]\nisolate = true", "study.toml:6: `isolate` belongs beside a `command`"),
    ];
    for (text, expected) in cases {
        let message = refusal(&format!("[[runs]]\nmethods = ['cost']\n{text}\n"), |_| {});
        assert!(message.contains(expected), "{message}");
    }
}
