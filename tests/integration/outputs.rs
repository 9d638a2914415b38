//! No command that writes loses a byte of anybody else's.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::common::*;
use tempfile::TempDir;

const STUDY: &str =
    "name = 's'\nseeds = [1]\nsubjects.development = ['bundled:commons-cli']\n[[runs]]\nmethods = ['cost']";

/// Each command that fills a folder, with `{}` for that, and a file that it writes there.
const FOLDERS: [(&str, &str); 12] = [
    ("run study.toml --out {}", "report.md"),
    ("run study.toml --shard 1/1 --out {}", "1-of-1.shard"),
    ("merge shards --out {}", "manifest.json"),
    ("import matrix --kills kills.csv --out {}", "tests.parquet"),
    ("import dataset dataset.toml --out {}", "shop-1/manifest.json"),
    ("bench generate 1000 {}", "manifest.json"),
    ("mutation subject --out {}", "coverage.csv"),
    ("export study.toml --out {}", "evidence/episodes.parquet"),
    ("unpack subject --out {}", "tests.parquet"),
    ("history --add run --state {}", "s/history.html"),
    ("gate run run --accept --no-speed --markdown {}/gate.md", ""),
    ("cache clean --cache {}", ""),
];

/// Each command that writes one file, with `{}` for that, and a file that it reads.
const FILES: [(&str, &str); 6] = [
    ("subsume subject --tests list.txt --minimal {}", "list.txt"),
    ("subsume subject --dot {}", "subject/mutants.parquet"),
    ("subsume subject --svg {}", "subject/manifest.json"),
    ("gate old.csv run --markdown {}", "old.csv"),
    ("gate run run --junit {}", "run/speed.csv"),
    ("gate --state state --markdown {}", "state/s/runs/00001/scores.csv.gz"),
];

/// These take long to write anything, and must refuse before they start.
const SLOW_FILES: [(&str, &str); 6] = [
    ("backtest old.csv --out {}", "old.csv"),
    ("replay --out {}", "subject/tests.parquet"),
    ("predict subject --out {}", "subject/tests.parquet"),
    ("train subject --from model.json --out {}", "model.json"),
    ("heal --report {} -- pytest", "state/s/pinned.json"),
    ("heal --junit {} -- pytest", "run/figures/apfd-blind.svg"),
];

fn words(line: &str, place: &str) -> Vec<String> {
    line.split(' ').map(|word| word.replace("{}", place)).collect()
}

/// Its status and its messages.
fn attempt(folder: &Path, line: &str, place: &str) -> (Option<i32>, String) {
    let output = program(folder, BINARY).args(words(line, place)).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[track_caller]
fn works(folder: &Path, line: &str, place: &str) -> String {
    ends_with(0, program(folder, BINARY).args(words(line, place)))
}

/// A folder with the inputs of every command.
fn inputs() -> TempDir {
    let top = tempfile::tempdir().unwrap();
    let folder = top.path();
    for name in ["kills.csv", "shop/1/kills.csv"] {
        write(folder, name, "test,mutant\na,m1\nb,m1\nb,m2\n");
    }
    write(
        folder,
        "dataset.toml",
        "name = 'd'\nfiles.kills = 'kills.csv'\n[[projects]]\nname = 'shop'\nversions = ['shop/1']",
    );
    write(folder, "study.toml", STUDY);
    write(folder, "list.txt", "a\n");
    works(folder, "import matrix --kills kills.csv --out subject", "");
    works(folder, "run study.toml --out run --state state", "");
    works(folder, "run study.toml --shard 1/1 --out shards", "");
    fs::copy(folder.join("run/scores.csv"), folder.join("old.csv")).unwrap();
    fs::copy(repository().join("data/pretrained.json"), folder.join("model.json")).unwrap();
    top
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap())).collect()
}

#[track_caller]
fn assert_kept(before: &BTreeMap<PathBuf, Vec<u8>>, line: &str) {
    for (path, bytes) in before {
        assert!(fs::read(path).is_ok_and(|now| now == *bytes), "`{line}` lost {}", path.display());
    }
}

#[test]
fn a_folder_keeps_other_files_through_a_first_and_a_second_writing_and_through_a_link() {
    let top = inputs();
    let folder = top.path();
    let digest = "0123456789abcdef".repeat(2);
    let others = [".git/HEAD", ".env", "notes.txt", "tables/mine.csv", "shop-1/notes.txt", "s/runs/notes.txt"];
    for (number, (line, _)) in FOLDERS.into_iter().enumerate() {
        let (out, link) = (format!("out{number}"), format!("link{number}"));
        for name in others.into_iter().chain([&*format!("models/{digest}"), "slurm/firstfail-mine/notes.txt"]) {
            write(&folder.join(&out), name, "theirs");
        }
        symlink(&out, folder.join(&link)).unwrap();
        let before = contents(&folder.join(&out));
        for place in [&out, &link] {
            works(folder, line, place);
            assert_kept(&before, line);
        }
        assert!(folder.join(&link).is_symlink());
    }
    let before = contents(&folder.join("out0"));
    works(folder, "report out0", "");
    assert_kept(&before, "report");
}

#[test]
fn a_packed_copy_of_the_scores_stays_and_a_run_may_share_its_historys_folder() {
    let top = inputs();
    write(top.path(), "run/scores.csv.gz", "theirs");
    works(top.path(), "run study.toml --out run", "");
    refuses(top.path(), &["run", "study.toml", "--out", "run", "--gzip"], "scores.csv.gz is not from an earlier run");
    assert_eq!(read(top.path(), "run/scores.csv.gz"), "theirs");
    works(top.path(), "run study.toml --state out", "");
}

#[test]
fn a_name_that_is_taken_is_refused() {
    let top = inputs();
    let folder = top.path();
    let taken = FOLDERS.into_iter().filter(|(_, name)| !name.is_empty()).chain([("new {}", "study.toml")]);
    for (number, (line, name)) in taken.enumerate() {
        let out = format!("out{number}");
        write(&folder.join(&out), name, "theirs");
        let before = contents(&folder.join(&out));
        let (status, message) = attempt(folder, line, &out);
        assert!(status == Some(2) && message.contains(&out), "{line}: {message}");
        assert_eq!(contents(&folder.join(&out)), before, "{line}");
    }
    write(folder, "old.csv.accepted/scores.csv.gz", "theirs");
    refuses(folder, &["gate", "old.csv", "run", "--accept"], "would be overwritten");
}

#[test]
fn no_folder_of_ours_gives_way_to_another_kind() {
    let top = inputs();
    let folder = top.path();
    let (of_run, of_subject) = (FOLDERS[0].0, FOLDERS[3].0);
    for (line, place) in [(of_run, "subject"), (of_subject, "run"), (of_run, "state/s/runs/00001")] {
        let before = contents(&folder.join(place));
        assert_eq!(attempt(folder, line, place).0, Some(2), "{line}");
        assert_kept(&before, line);
    }
}

#[test]
fn the_present_folder_is_written_in_and_never_replaced() {
    use std::os::unix::fs::MetadataExt;
    let top = inputs();
    for (number, line) in [
        "run ../../study.toml --out .",
        "import matrix --kills ../../kills.csv --out .",
        "mutation ../../subject --out .",
    ]
    .into_iter()
    .enumerate()
    {
        let here = top.path().join(format!("parent{number}/here"));
        fs::create_dir_all(&here).unwrap();
        // A mount point, or a folder whose parent is read-only, needs just this: the same folder, and no new neighbour.
        let state = || (here.metadata().unwrap().ino(), here.parent().unwrap().metadata().unwrap().modified().unwrap());
        let before = state();
        works(&here, line, "");
        works(&here, line, "");
        assert_eq!(state(), before, "{line}");
    }
}

#[test]
fn an_input_is_refused_as_an_output_under_any_spelling() {
    let top = inputs();
    let folder = top.path();
    let before = contents(folder);
    symlink(".", folder.join("here")).unwrap();
    for (number, (line, input)) in FILES.into_iter().chain(SLOW_FILES).enumerate() {
        let link = format!("link{number}");
        symlink(input, folder.join(&link)).unwrap();
        let whole = folder.join(input).display().to_string();
        for place in [input, &link, &whole, &format!("here/{input}"), &format!("absent/../{input}")] {
            let (status, message) = attempt(folder, line, place);
            assert!(status == Some(2) && message.contains("would be overwritten"), "{line} with {place}: {message}");
        }
    }
    assert_kept(&before, "one of them");
}

#[test]
fn a_file_is_written_through_a_link_a_pipe_and_standard_output() {
    let top = inputs();
    let folder = top.path();
    symlink("real", folder.join("link")).unwrap();
    ends_with(0, program(folder, "mkfifo").arg("pipe"));
    for (line, _) in FILES {
        works(folder, line, "plain");
        let expected = read(folder, "plain");
        write(folder, "real", "old");
        works(folder, line, "link");
        assert!(folder.join("link").is_symlink() && read(folder, "real") == expected, "{line}");
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| read(folder, "pipe"));
            works(folder, line, "pipe");
            assert_eq!(reader.join().unwrap(), expected, "{line}");
        });
        write(folder, "log", "earlier\n");
        let log = fs::File::options().append(true).open(folder.join("log")).unwrap();
        ends_with(0, program(folder, BINARY).args(words(line, "/dev/stdout")).stdout(log));
        assert!(read(folder, "log").starts_with(&format!("earlier\n{expected}")), "{line}");
    }
}

#[test]
fn import_replaces_a_collected_subject_only_when_asked() {
    let top = inputs();
    let folder = top.path();
    ends_with(0, program(folder, "cp").arg("-R").arg(repository().join("data/commons-cli")).arg("collected"));
    let (before, line) = (contents(&folder.join("collected")), FOLDERS[3].0);
    assert!(attempt(folder, line, "collected").1.contains("add --replace"));
    assert_kept(&before, line);
    works(folder, &format!("{line} --replace"), "collected");
    assert_eq!(json(folder, &["inspect", "collected"])["tests"], 2);
    assert_eq!(contents(&folder.join("collected")).len(), contents(&folder.join("subject")).len());
}

#[test]
fn a_damaged_run_gives_no_report_and_is_run_again_in_place() {
    let top = inputs();
    let folder = top.path();
    let scores = read(folder, "run/scores.csv");
    write(folder, "run/scores.csv", &format!("\u{feff}{}", scores.replace('\n', "\r\n")));
    succeeds(folder, &["report", "run"]);
    let cut = scores.split_inclusive('\n').take(50).collect::<String>();
    let altered = scores.replacen(",cost,1,0.", ",cost,1,0.0", 1);
    for (name, text) in
        [("scores.csv", &*cut), ("scores.csv", &altered), ("exhibits.json", ""), ("manifest.json", "{\"for")]
    {
        write(&folder.join("run"), name, text);
        refuses(folder, &["report", "run"], "run the study again");
        refuses(folder, &["history", "--state", "state", "--add", "run"], "run the study again");
        works(folder, FOLDERS[0].0, "run");
        succeeds(folder, &["report", "run"]);
    }
}
