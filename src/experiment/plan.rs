//! A study after every check, so that no mistake in it surfaces once work has begun.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::entries::{self, Entry};
use super::member::Member;
use super::mutation::Inquiry;
use super::study::{RawPart, RawStudy};
use super::subjects::{self, Listed};
use super::{catalogue, destination, outline, ready_made, sources};
use crate::cache::Cache;
use crate::episode::Setting;
use crate::episode::folds::SplitBy;
use crate::formats::toml_file::TomlFile;
use crate::plugin::Program;
use crate::record::outline::Outline;
use crate::record::split::Split;
use crate::support::names::Located;
use crate::support::{files, names};

const QUICK_EPOCHS: i64 = 5;

/// What the user asked to run.
#[derive(Clone, Default)]
pub struct Request {
    pub study: PathBuf,
    pub quick: bool,
    /// If there are any, they replace the study's own.
    pub subjects: Vec<PathBuf>,
    /// The names of the methods that a user of the library compiled into this binary.
    pub own_methods: Vec<String>,
    /// Shows what programs print.
    pub verbose: bool,
}

pub struct Plan {
    pub(super) request: Request,
    pub name: String,
    pub(super) title: String,
    pub(super) quick: bool,
    pub(super) on_other_subjects: bool,
    pub(super) seeds: Vec<u64>,
    pub(super) datasets: Vec<String>,
    pub(super) split: Split,
    pub(super) budget_percent: usize,
    pub(super) members: Vec<Member>,
    pub(super) entries: Vec<Entry>,
    pub(super) outline: Outline,
    pub(super) mutation: Option<Inquiry>,
    /// Of the study's file and all that it includes.
    pub(super) sha256: String,
}

impl Plan {
    /// Refuses what a run would only find out later: a folder that is taken, or a program that does not answer.
    /// Gives a line for each program, with the files that the cache watches.
    pub fn check(&self, out: &Path) -> Result<String> {
        let mut watched = Vec::new();
        for (name, program) in self.programs() {
            program.declaration.clone().with_context(|| format!("every row of `{name}` would fail"))?;
            let read = program.reads.at_start();
            let read = read
                .own_files()
                .map(|(path, _)| path.display().to_string())
                .filter(|path| !path.contains(".dist-info"));
            let files = program.footprint.checksums.keys().cloned().chain(read).unique().join(", ");
            let more =
                if program.reads.is_complete().is_some() { ", its packages, and whatever else it reads" } else { "" };
            watched.extend(
                program.can_be_cached().then(|| format!("`{name}` runs again on a change to: {files}{more}\n")),
            );
        }
        watched.extend(self.uncached_programs().map(|note| note + "\n"));
        destination::check(out, &self.outline).map(|()| watched.concat())
    }

    /// A sentence on each.
    pub(super) fn uncached_programs(&self) -> impl Iterator<Item = String> {
        let uncached = self.programs().filter(|(_, program)| program.declaration.is_ok() && !program.can_be_cached());
        uncached.map(|(name, _)| {
            format!("`{name}` runs every time, since it does not report all that it reads; to cache it, list its files in `files`")
        })
    }

    fn programs(&self) -> impl Iterator<Item = (&String, &Program)> {
        let all = self.entries.iter().filter_map(|entry| Some((&entry.method.base, entry.program()?)));
        all.unique_by(|(name, _)| *name)
    }

    pub(super) fn settings(&self) -> Vec<Setting> {
        entries::settings(&self.entries)
    }

    pub fn load(request: &Request, cache: &Cache) -> Result<Self> {
        let (path, quick, other_subjects) = (request.study.as_path(), request.quick, &request.subjects);
        let file = sources::read(path)?;
        let study: RawStudy = file.parse()?;
        check_values(&study, &file)?;
        let (mut methods, mut listed, mut texts) = (catalogue::tuned()?, Vec::new(), file.text.clone());
        for name in file.each(&study.include, &[&"include"]) {
            let included = sources::read(&sources::beside(path, &name.value)).context(name.place)?;
            let part: RawPart = included.parse()?;
            methods.extend(&part.methods, &included)?;
            listed.extend(subjects::listed(&part.subjects, &included));
            texts += &included.text;
        }
        methods.extend(&study.methods, &file)?;
        let mut catalogue = methods.admit_entrants(request, cache)?;
        listed.extend(subjects::listed(&study.subjects, &file));
        let mut seeds = study.seeds.clone().unwrap_or(vec![1, 2, 3]);
        if quick {
            let epochs = study.quick.max_epochs.clone().unwrap_or(QUICK_EPOCHS.into());
            catalogue.max_epochs = Some(file.located(epochs, &[&"quick", &"max_epochs"]));
            seeds.truncate(1);
        }
        catalogue.check()?;
        let on_other_subjects = !other_subjects.is_empty();
        if on_other_subjects {
            let given = |path: &PathBuf| Listed {
                path: Located { value: path.clone(), place: "--subjects".into() },
                lockbox: false,
            };
            listed = other_subjects.iter().map(given).collect();
        }
        listed = subjects::expanded(&listed)?;
        if quick && !on_other_subjects {
            listed = quick_subjects(listed, &study, &file)?;
        }
        let entries = entries::of(&study, &file, &catalogue)?;
        ensure!(
            !listed.is_empty(),
            "{} has no subjects; add [subjects] with development = [\"bundled:commons-cli\", …]",
            path.display()
        );
        let (settings, mut split) = (entries::settings(&entries), study.split);
        let mut members = subjects::load(&listed, split, &settings, cache)?;
        if on_other_subjects && members.iter().map(|member| &member.manifest.family).all_equal() {
            split.by = SplitBy::Version;
        }
        subjects::deal(&mut members, &listed, split, &settings)?;
        if let Some(learned) = entries.iter().find(|entry| entry.method.training_key().is_some()) {
            ensure!(
                !members.iter().map(|member| member.record.fold).all_equal(),
                "{}: `{}` must be trained on one fold and scored on another, and there is only one; give `folds` of 2 or more and subjects \
                 of two families, or two versions with by = \"version\" under [split], or leave out the methods that train",
                if study.split.folds == 1 { file.place(&[&"split", &"folds"]) } else { listed[0].path.place.clone() },
                learned.method.name
            );
        }
        let datasets = datasets(&study, &file, &members, &entries, on_other_subjects)?;
        if !quick && !on_other_subjects {
            ready_made::warn_of_mismatched_files(&entries, &members);
        }
        let name =
            study.name.clone().unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let scope =
            outline::Scope { entries: &entries, members: &members, datasets: &datasets, quick, on_other_subjects };
        let inquiry = |raw| Inquiry::new(raw, &file, &members, !quick && !on_other_subjects);
        Ok(Self {
            request: request.clone(),
            outline: outline::complete(&study, &file, &scope)?,
            mutation: study.mutation.as_ref().map(inquiry).transpose()?,
            title: study.title.unwrap_or_else(|| name.clone()),
            budget_percent: study.budget_percent.unwrap_or(20),
            split,
            on_other_subjects,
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
    let rules: [(&[&str], bool, &str); 9] = [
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
        (&["split", "training_tests"], split.training_tests != Some(0), "1 or more"),
        (&["split", "fewest_runs"], split.fewest_runs > 0, "1 or more"),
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
    let paths = wanted.iter().map(|name| sources::beside(&file.path, name)).collect_vec();
    let named = file.each(&paths, &[&"quick", &"subjects"]).into_iter().map(|path| Listed { path, lockbox: false });
    let wanted = subjects::expanded(&named.collect_vec())?;
    for Listed { path, .. } in &wanted {
        if !listed.iter().any(|subject| subject.path.value == path.value) {
            let valid = listed.iter().map(|subject| subject.path.value.to_string_lossy());
            return Err(names::unknown("subject", &path.value.to_string_lossy(), valid).context(path.place.clone()));
        }
    }
    Ok(listed.into_iter().filter(|subject| wanted.iter().any(|own| own.path.value == subject.path.value)).collect())
}

fn datasets(
    study: &RawStudy,
    file: &TomlFile,
    members: &[Member],
    entries: &[Entry],
    on_other_subjects: bool,
) -> Result<Vec<String>> {
    let counts = members.iter().flat_map(|member| &member.record.episodes).filter(|dataset| *dataset.1 > 0);
    let present = counts.map(|dataset| dataset.0.clone()).sorted().dedup().collect_vec();
    if let Some([one, other]) = present.iter().array_combinations().find(|[a, b]| a.to_lowercase() == b.to_lowercase())
    {
        bail!(
            "{}: the subjects have the datasets `{one}` and `{other}`, which differ only in letter case; import them with one --dataset",
            file.path.display()
        );
    }
    let remedy = match members.iter().any(|member| member.manifest.first_killer_only) {
        true => {
            "their mutants name only the first killer; import a full matrix, or set allow_first_killer = true under [split]"
        }
        false => "import their faults, or collect them with --mutants or --sstubs above 0",
    };
    ensure!(!present.is_empty(), "{}: the subjects have no faults to score; {remedy}", file.path.display());
    let own = file.each(study.datasets.as_deref().unwrap_or_default(), &[&"datasets"]);
    let datasets = match on_other_subjects {
        true => own
            .iter()
            .map(|dataset| &dataset.value)
            .chain(&present)
            .filter(|name| present.contains(name))
            .unique()
            .cloned()
            .collect(),
        false => study.datasets.clone().unwrap_or(present.clone()),
    };
    let of_runs = entries.iter().flat_map(|entry| &entry.slots).flat_map(|slot| slot.datasets.iter().flatten());
    for (dataset, valid) in
        own.iter().map(|dataset| (dataset, &present)).chain(of_runs.map(|dataset| (dataset, &datasets)))
    {
        if !on_other_subjects && !valid.contains(&dataset.value) {
            return Err(names::unknown("dataset", &dataset.value, valid).context(dataset.place.clone()));
        }
    }
    ensure!(
        entries.iter().cartesian_product(members).any(|(entry, member)| entry.meets(member, &datasets)),
        "{}: no subject has an episode in the settings that it runs; a CI history needs settings = [\"history\"], and `change` needs faults with a diff",
        file.path.display()
    );
    Ok(datasets)
}
