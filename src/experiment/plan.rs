//! A study after every check, so that no mistake in it surfaces once work has begun.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::study::{RawPart, RawStudy};
use super::subjects::{self, Listed, Member};
use super::{catalogue, outline, sources, sweep};
use crate::episode::Setting;
use crate::formats::toml_file::TomlFile;
use crate::prioritize::{Catalogue, Method};
use crate::report::outline::Outline;
use crate::report::record::{Record, Split};
use crate::{files, names};

const QUICK_EPOCHS: i64 = 5;

/// A method with the settings that it runs in: `blind` alone, or some with a diff.
pub struct Entry {
    pub method: Method,
    pub settings: Vec<Setting>,
}

impl Entry {
    pub fn knows_change(&self) -> bool {
        self.settings[0].knows_change()
    }
}

pub struct Plan {
    pub name: String,
    pub(super) title: String,
    pub(super) quick: bool,
    pub(super) seeds: Vec<u64>,
    pub(super) datasets: Vec<String>,
    pub(super) split: Split,
    pub(super) budget_percent: usize,
    pub(super) members: Vec<Member>,
    pub(super) entries: Vec<Entry>,
    pub(super) outline: Outline,
    /// Of the study's file and all that it includes.
    pub(super) sha256: String,
}

impl Plan {
    pub fn check_destination(&self, out: &Path) -> Result<()> {
        Record::check_destination(out, &self.outline)
    }

    pub fn load(path: &Path, quick: bool) -> Result<Self> {
        let file = sources::read(path)?;
        let study: RawStudy = file.parse()?;
        check_values(&study, &file)?;
        let (mut catalogue, mut listed, mut texts) = (catalogue::tuned()?, Vec::new(), file.text.clone());
        for name in file.each(&study.include, &[&"include"]) {
            let included = sources::read(&sources::beside(path, &name.value)).context(name.place)?;
            let part: RawPart = included.parse()?;
            catalogue::extend(&mut catalogue, &part.methods, &included)?;
            listed.extend(subjects::listed(&part.subjects, &included));
            texts += &included.text;
        }
        catalogue::extend(&mut catalogue, &study.methods, &file)?;
        listed.extend(subjects::listed(&study.subjects, &file));
        let mut seeds = study.seeds.clone().unwrap_or(vec![1, 2, 3]);
        if quick {
            let epochs = study.quick.max_epochs.clone().unwrap_or(QUICK_EPOCHS.into());
            catalogue.max_epochs = Some(file.located(epochs, &[&"quick", &"max_epochs"]));
            listed = quick_subjects(listed, &study, &file)?;
            seeds.truncate(1);
        }
        catalogue.check()?;
        let entries = entries(&study, &file, &catalogue)?;
        ensure!(
            !listed.is_empty(),
            "{} has no subjects; add [subjects] with development = [\"bundled:commons-cli\", …]",
            path.display()
        );
        let members = subjects::load(&listed, study.split)?;
        if let Some(learned) = entries.iter().find(|entry| entry.method.training_key().is_some()) {
            ensure!(
                !members.iter().map(|member| member.fold).all_equal(),
                "{}: `{}` must be trained on one fold and scored on another, and there is only one; give `folds` of 2 or more and subjects \
                 of two families, or two versions with by = \"version\" under [split]",
                if study.split.folds == 1 { file.place(&[&"split", &"folds"]) } else { listed[0].path.place.clone() },
                learned.method.name
            );
        }
        let datasets = datasets(&study, &file, &members)?;
        let name =
            study.name.clone().unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        Ok(Self {
            outline: outline::complete(&study, &file, &entries, &members, &datasets, quick)?,
            title: study.title.unwrap_or_else(|| name.clone()),
            budget_percent: study.budget_percent.unwrap_or(20),
            split: study.split,
            sha256: files::sha256(texts.as_bytes()),
            name,
            quick,
            seeds,
            datasets,
            members,
            entries,
        })
    }
}

fn check_values(study: &RawStudy, file: &TomlFile) -> Result<()> {
    let split = study.split;
    let rules: [(&[&str], bool, &str); 7] = [
        (
            &["name"],
            study.name.as_deref().is_none_or(files::is_plain_name),
            "letters, digits and `-`, since it names a folder",
        ),
        (
            &["seeds"],
            study.seeds.as_ref().is_none_or(|seeds| !seeds.is_empty() && seeds.iter().all_unique()),
            "one or more different numbers",
        ),
        (
            &["datasets"],
            study.datasets.as_ref().is_none_or(|names| !names.is_empty() && names.iter().all_unique()),
            "one or more different names",
        ),
        (
            &["budget_percent"],
            study.budget_percent.is_none_or(|percent| (1..=100).contains(&percent)),
            "a number from 1 to 100",
        ),
        (&["split", "folds"], split.folds > 0, "1 or more"),
        (&["split", "held_out"], (0.0..=1.0).contains(&split.held_out), "a share from 0 to 1"),
        (&["split", "scored_mutants"], split.scored_mutants > 0, "1 or more"),
    ];
    for (keys, valid, wanted) in rules {
        let steps = keys.iter().map(|key| key as &dyn std::fmt::Display).collect_vec();
        ensure!(valid, "{}: give `{}` {wanted}", file.place(&steps), keys.join("."));
    }
    ensure!(
        !study.runs.is_empty(),
        "{} runs nothing; add [[runs]] with methods = [\"random\", …]",
        file.path.display()
    );
    Ok(())
}

fn quick_subjects(listed: Vec<Listed>, study: &RawStudy, file: &TomlFile) -> Result<Vec<Listed>> {
    let Some(wanted) = &study.quick.subjects else { return Ok(listed) };
    let wanted = wanted.iter().map(|name| sources::beside(&file.path, name)).collect_vec();
    for path in file.each(&wanted, &[&"quick", &"subjects"]) {
        if !listed.iter().any(|subject| subject.path.value == path.value) {
            let valid = listed.iter().map(|subject| subject.path.value.to_string_lossy());
            return Err(names::unknown("subject", &path.value.to_string_lossy(), valid).context(path.place));
        }
    }
    Ok(listed.into_iter().filter(|subject| wanted.contains(&subject.path.value)).collect())
}

fn entries(study: &RawStudy, file: &TomlFile, catalogue: &Catalogue) -> Result<Vec<Entry>> {
    let (mut entries, mut places) = (Vec::<Entry>::new(), BTreeMap::new());
    for (number, run) in study.runs.iter().enumerate() {
        let settings = run.settings.clone().unwrap_or(vec![Setting::Blind]);
        ensure!(
            !settings.is_empty(),
            "{}: `settings` is empty; name one, or remove it for `blind`",
            file.place(&[&"runs", &number, &"settings"])
        );
        for (name, &setting) in sweep::method_names(run, number, file, catalogue)?.iter().cartesian_product(&settings) {
            let method = catalogue.resolve(name, setting.knows_change())?;
            ensure!(
                setting.knows_change() || !method.needs_diff(),
                "{}: `{}` needs a diff; run it with settings = [\"change\"]",
                name.place,
                name.value
            );
            let at = *places.entry((name.value.clone(), setting.knows_change())).or_insert_with(|| {
                entries.push(Entry { method, settings: Vec::new() });
                entries.len() - 1
            });
            if !entries[at].settings.contains(&setting) {
                entries[at].settings.push(setting);
            }
        }
    }
    Ok(entries)
}

fn datasets(study: &RawStudy, file: &TomlFile, members: &[Member]) -> Result<Vec<String>> {
    let pools = members.iter().flat_map(|member| &member.project.pools).filter(|pool| !pool.faults.is_empty());
    let present = pools.map(|pool| pool.dataset.clone()).sorted().dedup().collect_vec();
    ensure!(
        !present.is_empty(),
        "{}: the subjects have no faults to score; collect them with --mutants or --sstubs above 0",
        file.path.display()
    );
    let Some(wanted) = &study.datasets else { return Ok(present) };
    match file.each(wanted, &[&"datasets"]).into_iter().find(|dataset| !present.contains(&dataset.value)) {
        Some(absent) => Err(names::unknown("dataset", &absent.value, &present).context(absent.place)),
        None => Ok(wanted.clone()),
    }
}
