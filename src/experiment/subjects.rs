//! Loads a study's subjects, cuts them, and deals them into folds.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::sources;
use super::study::RawSubjects;
use crate::episode::folds::{self, SplitBy};
use crate::episode::{Cut, Project};
use crate::formats::toml_file::TomlFile;
use crate::names::Located;
use crate::report::record::Split;

pub struct Listed {
    pub path: Located<PathBuf>,
    pub lockbox: bool,
}

pub struct Member {
    pub project: Project,
    pub lockbox: bool,
    pub fold: usize,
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

pub fn load(listed: &[Listed], split: Split) -> Result<Vec<Member>> {
    let cut = Cut { held_out: split.held_out, scored_mutants: split.scored_mutants, seed: split.seed };
    let load = |Listed { path, .. }: &Listed| {
        Ok(Project::new(sources::load_subject(&path.value).context(path.place.clone())?, cut))
    };
    let projects: Vec<Project> =
        listed.par_iter().map(load).collect::<Vec<Result<_>>>().into_iter().collect::<Result<_>>()?;
    for [(first, a), (second, b)] in listed.iter().zip(&projects).array_combinations() {
        check_apart(a, b, first.lockbox == second.lockbox, split.by).with_context(|| second.path.place.clone())?;
    }
    let groups =
        projects.iter().zip(listed).map(|(project, listed)| (split.by.group(&project.manifest), listed.lockbox));
    let folds = folds::assign(&groups.collect_vec(), split.folds, split.seed);
    Ok(itertools::izip!(projects, listed, folds)
        .map(|(project, listed, fold)| Member { project, lockbox: listed.lockbox, fold })
        .collect())
}

fn check_apart(a: &Project, b: &Project, same_half: bool, by: SplitBy) -> Result<()> {
    let names = format!("`{}` and `{}`", a.name(), b.name());
    ensure!(
        a.name() != b.name(),
        "two subjects are named `{}`; list it once, or change `name` in one manifest.json",
        a.name()
    );
    let same_group = by.group(&a.manifest) == by.group(&b.manifest);
    ensure!(same_half || !same_group, "{names} are one family; put both in development or both in the lockbox");
    ensure!(
        same_group || by == SplitBy::Version || !share_code(a, b),
        "{names} have most of their classes in common but are of different families, so one would be trained on and the other scored; \
         give both the same `family` in their manifest.json"
    );
    Ok(())
}

/// Catches one code base entered under two family names.
pub fn share_code(a: &Project, b: &Project) -> bool {
    let [a, b] = [a, b].map(|project| {
        project.evidence.program.methods.iter().map(|method| &method.class).collect::<std::collections::HashSet<_>>()
    });
    2 * a.intersection(&b).count() > a.len().min(b.len())
}
