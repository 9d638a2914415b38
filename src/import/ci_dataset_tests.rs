//! The large CI datasets as subjects.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::ci_datasets::{CiDataset, Options, import};
use crate::episode::{Ablation, EpisodeOptions, Need, Project};
use crate::formats::ci_datasets::samples::{LRTS, RTPTORRENT, TCP_CI, folder_of};
use crate::snapshot::fixtures::commit_all;
use crate::subject::{Subject, collection, store};
use crate::support::scratch::Scratch;

fn only_subject(dataset: CiDataset, path: &Path, options: &Options) -> Result<Subject> {
    let out = Scratch::new();
    assert_eq!(import(dataset, path, options, &out.path().join("all"))?.0, 1);
    store::load(&collection::subjects_in(&out.path().join("all"))?[0])
}

#[test]
fn each_dataset_gives_its_commits_its_edited_tests_and_its_credit() {
    for (dataset, files, commits, edited) in [
        (CiDataset::RtpTorrent, &RTPTORRENT[..], "aaaaaa2 bbbbbb1 unknown-900 cccccc1", "5000 shop.TaxTest"),
        (CiDataset::TcpCi, &TCP_CI[..], "bbbbbb1 aaaaaa2", "20 tests/TaxTest.java"),
        (CiDataset::Lrts, &LRTS[..], "aaaaaa1 aaaaaa2", "PR-1_build1 shop.CartTest"),
    ] {
        let subject = only_subject(dataset, folder_of(files).path(), &Options::default()).unwrap();
        let builds = &subject.commits.builds;
        assert_eq!(builds.iter().map(|build| &build.commit).join(" "), commits);
        let edits = builds.iter().zip(&subject.history).cartesian_product(subject.tests.iter().zip(0..));
        let edits = edits.filter(|((build, _), (_, test))| build.snapshot.edited_tests.contains(test));
        assert_eq!(edits.map(|((_, cycle), (test, _))| format!("{} {}", cycle.id, test.id)).join(", "), edited);
        assert_eq!(builds[0].snapshot.hunks.len(), usize::from(dataset == CiDataset::Lrts));
        let available = Project::new(subject.clone(), EpisodeOptions::default()).available();
        assert_eq!(
            [Need::EditedTests, Need::CommitSources].map(|need| available.has(need, Ablation::default())),
            [true, false]
        );
        let manifest = &subject.manifest;
        assert!(manifest.family == "shop" && manifest.credit.is_some() && manifest.cautions.len() >= 4);
    }
}

#[test]
#[ignore = "needs git"]
fn a_clone_tells_the_last_commit_of_a_push_and_the_commit_before_it() {
    let folder = folder_of(&RTPTORRENT);
    folder.write("repo/acme@shop/src/test/java/shop/CartTest.java", "package shop;\nclass CartTest {}\n");
    let (clones, clone) = (folder.path().join("repo"), folder.path().join("repo/acme@shop"));
    let [before, first, last] = [1, 2, 3].map(|rate| {
        folder.write("repo/acme@shop/pom.xml", format!("<rate>{rate}</rate>\n"));
        commit_all(&clone)
    });
    // The push's earlier commit is listed first.
    for (name, text) in &RTPTORRENT[1..] {
        folder.write(name, text.replace("aaaaaa2", &first).replace("aaaaaa1", &last));
    }
    for repository in [&clones, &clone] {
        let options = Options { projects: &["shop".into()], repository: Some(repository), ..Options::default() };
        let commits = only_subject(CiDataset::RtpTorrent, folder.path(), &options).unwrap().commits;
        let pushed = commits.log.iter().find(|commit| commit.id == commits.builds[0].commit).unwrap();
        assert_eq!((&pushed.id, pushed.parent.as_ref(), pushed.changed_files.len()), (&last, Some(&before), 2));
        assert!(commits.builds[0].snapshot.test_sources[0].text.contains("class CartTest"));
    }
}

#[test]
fn a_wrong_folder_project_or_clone_is_refused() {
    let (folder, other) = (folder_of(&RTPTORRENT), ["bank".to_owned()]);
    for (dataset, options, expected) in [
        (CiDataset::TcpCi, Options::default(), "holds nothing of `tcp-ci`"),
        (CiDataset::Lrts, Options::default(), "dataset.csv; unpack the whole dataset"),
        (CiDataset::RtpTorrent, Options { projects: &other, ..Options::default() }, "acme@shop"),
        (CiDataset::RtpTorrent, Options { repository: Some(folder.path()), ..Options::default() }, "is no git clone"),
    ] {
        let problem = format!("{:#}", only_subject(dataset, folder.path(), &options).err().unwrap());
        assert!(problem.contains(expected), "{problem}");
    }
}
