//! Finds a study's subjects, checks them against each other, and deals them into folds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, iproduct};

use super::member::Member;
use super::sources;
use super::study::RawSubjects;
use crate::cache::Cache;
use crate::episode::Setting;
use crate::episode::folds::{self, SplitBy};
use crate::formats::toml_file::TomlFile;
use crate::record::split::Split;
use crate::support::names::Located;
use crate::support::workers;

pub struct Listed {
    pub path: Located<PathBuf>,
    pub lockbox: bool,
}

pub fn listed(subjects: &RawSubjects, file: &TomlFile) -> Vec<Listed> {
    let half = |(key, names, lockbox): (&str, &Vec<String>, bool)| {
        let paths = names.iter().map(|name| sources::beside(&file.path, name)).collect_vec();
        file.each(&paths, &[&"subjects", &key]).into_iter().map(move |path| Listed { path, lockbox })
    };
    [("development", &subjects.development, false), ("lockbox", &subjects.lockbox, true)]
        .into_iter()
        .flat_map(half)
        .collect()
}

/// Each folder of subjects, and each pattern, as the subjects in it.
pub fn expanded(listed: &[Listed]) -> Result<Vec<Listed>> {
    let of = |Listed { path, lockbox }: &Listed| {
        let subjects = sources::subjects_at(&path.value).context(path.place.clone())?.into_iter();
        anyhow::Ok(
            subjects
                .map(|value| Listed { path: Located { value, place: path.place.clone() }, lockbox: *lockbox })
                .collect_vec(),
        )
    };
    listed.iter().map(of).flatten_ok().collect()
}

pub fn load(listed: &[Listed], split: Split, settings: &[Setting], cache: &Cache) -> Result<Vec<Member>> {
    let cells = AtomicUsize::new(0);
    let load = |Listed { path, lockbox }: &Listed| {
        Member::load(&path.value, *lockbox, split.cut(), settings, &cells, cache).context(path.place.clone())
    };
    workers::map(listed, workers::cores(), load)
}

pub fn deal(members: &mut [Member], listed: &[Listed], split: Split, settings: &[Setting]) -> Result<()> {
    for [(_, a), (second, b)] in listed.iter().zip(&*members).array_combinations() {
        check_apart(a, b, split.by).with_context(|| second.path.place.clone())?;
    }
    check_episodes_differ(members, settings)?;
    let groups = members.iter().map(|member| (split.by.group(&member.manifest), member.record.lockbox));
    let folds = folds::assign(&groups.collect_vec(), split.folds, split.seed);
    members.iter_mut().zip(folds).for_each(|(member, fold)| member.record.fold = fold);
    Ok(())
}

fn check_apart(a: &Member, b: &Member, by: SplitBy) -> Result<()> {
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

fn check_episodes_differ(members: &[Member], settings: &[Setting]) -> Result<()> {
    let mut owners = HashMap::new();
    for (member, &setting) in iproduct!(members, settings) {
        for (dataset, episode) in member
            .record
            .episodes
            .keys()
            .flat_map(|dataset| member.episode_ids(setting, dataset).map(move |episode| (dataset, episode)))
        {
            if let Some(other) = owners.insert((setting, dataset, member.label(), episode), &member.manifest.name) {
                bail!(
                    "`{other}` and `{}` both have an episode `{}` of {}; remove `project` from one manifest.json",
                    member.manifest.name,
                    episode,
                    member.label()
                );
            }
        }
    }
    Ok(())
}
