//! What a study's `[[runs]]` come to: each method with the settings and datasets that it runs on.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};

use super::member::Member;
use super::study::RawStudy;
use super::sweep;
use crate::cache::Key;
use crate::episode::{Need, Setting};
use crate::formats::toml_file::TomlFile;
use crate::learn::device;
use crate::mutation::prediction;
use crate::mutation::thrift::Matrix;
use crate::plugin::{Inputs, Program};
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{Catalogue, Entrant, Method};
use crate::support::names::Located;

const MOST_REPEATS: u64 = 100_000;

pub struct Slot {
    pub setting: Setting,
    /// `None` for all of the study's.
    pub datasets: Option<Vec<Located<String>>>,
    /// A row is the mean over this many ways of breaking ties.
    pub repeats: u64,
}

/// Its slots are all blind, all with a diff, or all with history.
pub struct Entry {
    pub method: Method,
    pub slots: Vec<Slot>,
    /// Of the code that runs it: ours, and an entrant's files.
    pub code: Key,
}

impl Entry {
    pub fn kind(&self) -> Setting {
        self.slots[0].setting.kind()
    }

    pub fn settings(&self) -> impl Iterator<Item = Setting> {
        self.slots.iter().map(|slot| slot.setting).unique()
    }

    /// The settings and datasets in which the subject has episodes for it. Of two runs that overlap, the first counts.
    pub fn meetings<'a>(
        &'a self,
        member: &Member,
        datasets: &'a [String],
    ) -> impl Iterator<Item = (&'a Slot, &'a str)> {
        let wanted = iproduct!(&self.slots, datasets).filter(|(slot, dataset)| {
            member.has_episodes(slot.setting, dataset)
                && slot.datasets.as_ref().is_none_or(|names| names.iter().any(|name| name.value == **dataset))
        });
        wanted.unique_by(|(slot, dataset)| (slot.setting, *dataset)).map(|(slot, dataset)| (slot, dataset.as_str()))
    }

    pub fn meets(&self, member: &Member, datasets: &[String]) -> bool {
        self.meetings(member, datasets).next().is_some()
    }

    pub fn applies_to(&self, member: &Member, datasets: &[String]) -> bool {
        self.meets(member, datasets) && self.lacks(member).is_none()
    }

    /// What it needs that the subject is not, or has not.
    pub fn lacks(&self, member: &Member) -> Option<&'static str> {
        let is_seen = self.method.rests_on_pretrained()
            && ModelFile::pretrained().has_seen(&member.manifest.family, &member.classes);
        self.method.lacks(member.available).map(Need::name).or(is_seen.then_some("a family that its model never saw"))
    }

    pub fn program(&self) -> Option<&Program> {
        self.method.entrant()?.program()
    }

    /// What a result that has just been computed rests on, besides its key. `None` if that is not wholly known, or
    /// if a file was edited meanwhile, and then the result must not be cached.
    pub fn inputs(&self) -> Option<Inputs> {
        let inputs = self.program().map(|program| program.reads.so_far()).unwrap_or_default();
        let is_known = self.program().is_none_or(Program::can_be_cached);
        (is_known && self.method.entrant().and_then(Entrant::changed_file).is_none()).then_some(inputs)
    }

    /// Whether a result of those inputs can be reused.
    pub fn accepts(&self, stored: Option<&Inputs>) -> bool {
        stored.is_some_and(|stored| self.program().is_none_or(|own| own.can_be_cached() && own.reads.accept(stored)))
    }

    pub fn not_applicable(&self, member: &Member, need: &str) -> String {
        let dataset = member.manifest.dataset.as_ref().filter(|_| member.manifest.project.is_some());
        format!(
            "{} on {}: not applicable: needs {need}",
            self.method.name,
            dataset.map_or(member.label().into(), |dataset| format!("{} of {dataset}", member.label()))
        )
    }
}

/// Each setting that any of `entries` runs in, once.
pub fn settings(entries: &[Entry]) -> Vec<Setting> {
    entries.iter().flat_map(Entry::settings).unique().collect()
}

pub fn of(study: &RawStudy, file: &TomlFile, catalogue: &Catalogue) -> Result<Vec<Entry>> {
    let (mut entries, mut places) = (Vec::<Entry>::new(), BTreeMap::new());
    for (number, run) in study.runs.iter().enumerate() {
        let place = |key: &str| file.place(&[&"runs", &number, &key]);
        let (settings, repeats) = (run.settings.clone().unwrap_or(vec![Setting::Blind]), run.repeats.unwrap_or(1));
        ensure!(!settings.is_empty(), "{}: `settings` is empty; name one, or remove it for `blind`", place("settings"));
        ensure!(
            (1..=MOST_REPEATS).contains(&repeats),
            "{}: give `repeats` a number from 1 to {MOST_REPEATS}",
            place("repeats")
        );
        ensure!(
            run.datasets.as_ref().is_none_or(|names| !names.is_empty()),
            "{}: `datasets` is empty; name one, or remove it for all",
            place("datasets")
        );
        let datasets = run.datasets.as_ref().map(|names| file.each(names, &[&"runs", &number, &"datasets"]));
        for (name, &setting) in
            sweep::method_names(run, number, settings[0], file, catalogue)?.iter().cartesian_product(&settings)
        {
            let method = catalogue.resolve(name, setting)?;
            method.check_setting(setting, "run it with settings = [\"change\"]").context(name.place.clone())?;
            let at = *places.entry((name.value.clone(), setting.kind())).or_insert_with(|| {
                let mut code = Key::of_this_build().and(&method.entrant().map(Entrant::key).unwrap_or_default());
                if method.rests_on_pretrained() {
                    code = code.with("the pretrained model", ModelFile::pretrained());
                }
                if let Some(device) = device::wanted().filter(|_| method.can_use_gpu()) {
                    code = code.with("the device", &device);
                }
                if method.matrix == Matrix::Predicted {
                    code = code.with("the predictor's teachers", &prediction::teachers_stamp());
                }
                entries.push(Entry { method, slots: Vec::new(), code });
                entries.len() - 1
            });
            entries[at].slots.push(Slot { setting, datasets: datasets.clone(), repeats });
        }
    }
    Ok(entries)
}
