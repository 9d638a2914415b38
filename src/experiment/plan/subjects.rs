//! Finds a study's subjects, checks them against each other, and assigns them to folds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, iproduct};

use super::study_subject::StudySubject;
use crate::cache::Cache;
use crate::episode::Setting;
use crate::episode::folds::{self, SplitBy};
use crate::experiment::config::sources;
use crate::experiment::config::study_file::SubjectsConfig;
use crate::formats::toml_file::TomlFile;
use crate::record::split::Split;
use crate::support::names::Located;
use crate::support::workers;

/// A subject, a folder of subjects or a pattern, with the line that names it.
pub struct ListedSubject {
    pub path: Located<PathBuf>,
    pub lockbox: bool,
}

pub fn listed(subjects: &SubjectsConfig, file: &TomlFile) -> Vec<ListedSubject> {
    let half = |(key, names, lockbox): (&str, &Vec<String>, bool)| {
        let paths = names.iter().map(|name| sources::beside(&file.path, name)).collect_vec();
        file.each(&paths, &[&"subjects", &key]).into_iter().map(move |path| ListedSubject { path, lockbox })
    };
    [("development", &subjects.development, false), ("lockbox", &subjects.lockbox, true)]
        .into_iter()
        .flat_map(half)
        .collect()
}

/// Each folder of subjects, and each pattern, as the subjects in it.
pub fn expanded(listed: &[ListedSubject]) -> Result<Vec<ListedSubject>> {
    let of = |ListedSubject { path, lockbox }: &ListedSubject| {
        let subjects = sources::subjects_at(&path.value).context(path.place.clone())?.into_iter();
        anyhow::Ok(
            subjects
                .map(|value| ListedSubject { path: Located { value, place: path.place.clone() }, lockbox: *lockbox })
                .collect_vec(),
        )
    };
    listed.iter().map(of).flatten_ok().collect()
}

pub fn load(listed: &[ListedSubject], split: Split, settings: &[Setting], cache: &Cache) -> Result<Vec<StudySubject>> {
    let cells = AtomicUsize::new(0);
    let load = |ListedSubject { path, lockbox }: &ListedSubject| {
        StudySubject::load(&path.value, *lockbox, split.episode_options(), settings, &cells, cache)
            .context(path.place.clone())
    };
    workers::map(listed, workers::cores(), load)
}

pub fn assign_folds(
    subjects: &mut [StudySubject],
    listed: &[ListedSubject],
    split: Split,
    settings: &[Setting],
) -> Result<()> {
    for [(_, a), (second, b)] in listed.iter().zip(&*subjects).array_combinations() {
        check_apart(a, b, split.by).with_context(|| second.path.place.clone())?;
    }
    check_episodes_differ(subjects, settings)?;
    let groups = subjects.iter().map(|subject| (split.by.group(&subject.manifest), subject.record.lockbox));
    let folds = folds::assign(&groups.collect_vec(), split.folds, split.seed);
    subjects.iter_mut().zip(folds).for_each(|(subject, fold)| subject.record.fold = fold);
    Ok(())
}

fn check_apart(a: &StudySubject, b: &StudySubject, by: SplitBy) -> Result<()> {
    let (first, second) = (&a.manifest.name, &b.manifest.name);
    ensure!(first != second, "two subjects are named `{first}`; list it once, or change `name` in one manifest.json");
    let same_group = by.group(&a.manifest) == by.group(&b.manifest);
    ensure!(
        a.record.lockbox == b.record.lockbox || !same_group,
        "`{first}` and `{second}` are one family; put both in development or both in the lockbox"
    );
    ensure!(
        same_group || by == SplitBy::Version || !a.classes.mostly_shared_with(&b.classes),
        "`{first}` and `{second}` have most of their classes in common but are of different families, so one would be trained on and the other scored; \
         import both with the same --family, or change `family` in a manifest.json"
    );
    Ok(())
}

fn check_episodes_differ(subjects: &[StudySubject], settings: &[Setting]) -> Result<()> {
    let mut owners = HashMap::new();
    for (subject, &setting) in iproduct!(subjects, settings) {
        for (dataset, episode) in subject
            .record
            .episodes
            .keys()
            .flat_map(|dataset| subject.episode_ids(setting, dataset).map(move |episode| (dataset, episode)))
        {
            if let Some(other) = owners.insert((setting, dataset, subject.label(), episode), &subject.manifest.name) {
                bail!(
                    "`{other}` and `{}` both have an episode `{}` of {}; remove `project` from one manifest.json",
                    subject.manifest.name,
                    episode,
                    subject.label()
                );
            }
        }
    }
    Ok(())
}
