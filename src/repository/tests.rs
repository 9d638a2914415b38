use std::path::Path;

use serde_json::json;

use super::base::TestedCommits;
use super::{Base, NamedBase, Repository};
use crate::support::git;
use crate::support::scratch::Scratch;

const ZEROS: &str = "0000000000000000000000000000000000000000";

/// Four commits on `work`, of which `main` has the first two.
struct FourCommits {
    scratch: Scratch,
    commits: Vec<String>,
}

impl FourCommits {
    fn new() -> Self {
        let mut repository = Self { scratch: Scratch::new(), commits: Vec::new() };
        repository.git("init -q -b work");
        repository.scratch.write("test_shop.py", "");
        repository.scratch.write("uv.lock", "");
        for price in 0..4 {
            repository.scratch.write("shop.py", format!("PRICE = {price}\n"));
            repository.git("add -A");
            repository.git("-c user.name=t -c user.email=t@example.org -c commit.gpgsign=false commit -qm step");
            repository.commits.push(repository.git("rev-parse HEAD"));
        }
        repository.git("branch main HEAD~2");
        repository
    }

    fn git(&self, line: &str) -> String {
        git::output(self.scratch.path(), &line.split(' ').collect::<Vec<_>>()).unwrap()
    }

    /// The index of the base commit, after runs on the commits with these indices.
    #[track_caller]
    fn start(&self, named: &NamedBase, tested: &[usize]) -> usize {
        let mut commits = TestedCommits::default();
        tested.iter().for_each(|&at| commits.record(Some(self.commits[at].clone())));
        match base(self.scratch.path(), named, &commits) {
            Base::Commit { id, .. } => self.commits.iter().position(|commit| *commit == id).unwrap(),
            other => panic!("{other:?}"),
        }
    }
}

fn base(folder: &Path, named: &NamedBase, tested: &TestedCommits) -> Base {
    Repository::around(folder, None).unwrap().base(named, tested, |path| path.starts_with("test_"))
}

fn of_job(variables: &[(&str, &str)]) -> NamedBase {
    NamedBase::from_environment(|name| variables.iter().find(|(key, _)| *key == name).map(|&(_, value)| value.into()))
}

fn of_github(event: serde_json::Value, base: &str) -> NamedBase {
    let scratch = Scratch::new();
    let path = scratch.write("event.json", event.to_string());
    of_job(&[("GITHUB_EVENT_PATH", path.to_str().unwrap()), ("GITHUB_BASE_REF", base)])
}

fn push(before: Option<&str>) -> NamedBase {
    NamedBase::Push { before: before.map(String::from), default_branch: Some("main".into()) }
}

#[test]
fn a_push_starts_where_github_or_gitlab_says_and_a_new_branch_nowhere() {
    for (before, expected) in [("0a1b", push(Some("0a1b"))), (ZEROS, push(None))] {
        assert_eq!(of_github(json!({"before": before, "repository": {"default_branch": "main"}}), ""), expected);
        assert_eq!(of_job(&[("CI_COMMIT_BEFORE_SHA", before), ("CI_DEFAULT_BRANCH", "main")]), expected);
    }
}

#[test]
fn a_pull_request_starts_at_its_base_and_not_at_its_last_push() {
    assert_eq!(of_github(json!({"before": "0a1b"}), "main"), NamedBase::Ref("main".into()));
    assert_eq!(of_github(json!({"merge_group": {"base_sha": "2c3d"}}), ""), NamedBase::Ref("2c3d".into()));
    let gitlab = of_job(&[("CI_MERGE_REQUEST_DIFF_BASE_SHA", "2c3d"), ("CI_COMMIT_BEFORE_SHA", ZEROS)]);
    assert_eq!(gitlab, NamedBase::Ref("2c3d".into()));
    assert_eq!(of_job(&[("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/main")]), NamedBase::Ref("main".into()));
}

#[test]
fn any_other_job_names_no_base() {
    assert_eq!(of_job(&[]), NamedBase::None);
    assert_eq!(of_github(json!({"schedule": "0 0 * * *"}), ""), NamedBase::None);
    assert_eq!(of_job(&[("GITHUB_EVENT_PATH", "no such file")]), NamedBase::None);
}

#[test]
#[ignore = "needs git"]
fn a_push_is_all_its_commits_and_a_new_or_rewritten_branch_all_since_the_default() {
    let repository = FourCommits::new();
    assert_eq!(repository.start(&push(Some(&repository.commits[0])), &[2]), 0);
    assert_eq!(repository.start(&push(None), &[2]), 1);
    assert_eq!(repository.start(&push(Some(&ZEROS.replace('0', "1"))), &[2]), 1);
}

#[test]
#[ignore = "needs git"]
fn with_no_base_named_the_change_is_all_since_the_last_run_or_else_the_last_commit() {
    let repository = FourCommits::new();
    assert_eq!(repository.start(&NamedBase::None, &[]), 2);
    assert_eq!(repository.start(&NamedBase::None, &[0, 1]), 1);
    // A second run on one commit reads the same change.
    assert_eq!(repository.start(&NamedBase::None, &[1, 3, 3]), 1);
}

#[test]
#[ignore = "needs git"]
fn a_touched_lock_file_hides_no_commit_and_an_edit_only_one_that_was_tested() {
    let repository = FourCommits::new();
    repository.scratch.write("uv.lock", "touched");
    assert_eq!([&[][..], &[3]].map(|tested| repository.start(&NamedBase::None, tested)), [2, 2]);
    repository.scratch.write("shop.py", "PRICE = 9\n");
    assert_eq!([&[][..], &[0], &[3]].map(|tested| repository.start(&NamedBase::None, tested)), [2, 0, 3]);
    assert_eq!(repository.start(&NamedBase::Ref("main".into()), &[3]), 1);
}

#[test]
#[ignore = "needs git"]
fn a_shallow_clone_is_named_as_such_unless_it_holds_the_whole_change() {
    let repository = FourCommits::new();
    let in_clone = |depth: u8, named: NamedBase| {
        let (clone, address) = (Scratch::new(), format!("file://{}", repository.scratch.path().display()));
        git::output(clone.path(), &["clone", &format!("--depth={depth}"), &address, "."]).unwrap();
        base(clone.path(), &named, &TestedCommits::default())
    };
    let of_two = || push(Some(&repository.commits[1]));
    for (depth, named) in [(1, NamedBase::None), (1, push(None)), (2, of_two()), (2, NamedBase::Ref("main".into()))] {
        let found = in_clone(depth, named);
        assert!(matches!(&found, Base::Unknown(reason) if reason.contains("this clone is shallow")), "{found:?}");
    }
    assert!(matches!(in_clone(3, of_two()), Base::Commit { id, .. } if id == repository.commits[1]));
}
