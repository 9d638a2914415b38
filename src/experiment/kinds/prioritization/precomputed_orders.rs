//! Orders that were computed elsewhere: a folder with a file for each subject or episode.
//!
//! A file that is named by an export's id of an episode lists the export's numbers. Any other lists the tests' ids.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::episode::{Diff, Project, Setting};
use crate::experiment::export::ids::{self, SuiteId};
use crate::experiment::plan::{PlannedMethod, StudySubject};
use crate::formats::order;
use crate::plugin::{ExternalFailure, Numbering};
use crate::prioritize::{ExternalMethod, Order};
use crate::subject::TestIndex;

/// What would let a name lead out of its folder.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%');

/// A misnamed file would silently give way to a less specific one.
pub fn warn_of_mismatched_files(methods: &[PlannedMethod], subjects: &[StudySubject]) {
    let subjects: BTreeSet<String> = subjects.iter().map(|subject| escaped(&subject.manifest.name)).collect();
    for method in methods.iter().map(|planned| &planned.method).unique_by(|method| &method.base) {
        let Some(ExternalMethod::Orders(_, tracked)) = method.external() else { continue };
        let names = tracked.checksums.keys().filter(|name| name.ends_with(".txt"));
        let (exported, names): (Vec<_>, Vec<_>) = names.partition(|name| is_from_export(name));
        let (served, strays): (BTreeSet<&str>, Vec<_>) = names
            .into_iter()
            .map(|name| subject_of(name).filter(|&subject| subjects.contains(subject)).ok_or(name))
            .partition_result();
        if let Some(first) = strays.first() {
            eprintln!(
                "warning: `{}` has {} files that fit no subject or setting, such as {first}; they are not read",
                method.base,
                strays.len()
            );
        }
        if let Some(subject) = subjects.iter().find(|subject| exported.is_empty() && !served.contains(subject.as_str()))
        {
            eprintln!("warning: `{}` has no order for {subject}; add {subject}.txt, or those rows fail", method.base);
        }
    }
}

/// The path without its ending, and without the folder of a seed.
fn parts_of(file: &str) -> Vec<&str> {
    let mut parts = file.strip_suffix(".txt").unwrap_or(file).split('/').collect_vec();
    let is_seed = |part: &str| part.strip_prefix("seed-").is_some_and(|seed| seed.parse::<u64>().is_ok());
    parts.split_off(usize::from(parts.len() > 1 && is_seed(parts[0])))
}

pub fn is_from_export(file: &str) -> bool {
    matches!(parts_of(file)[..], [episode] if ids::is_episode_id(episode))
}

/// Why orders that were made from an export may lack an episode, and what to do.
fn advice_on_export(diff: Option<&Diff>) -> String {
    let lacks_text = diff.is_some_and(|diff| diff.edits().iter().all(|edit| edit.text.is_empty()));
    let text =
        if lacks_text { "if the export had source text, get it here with `firstfail data sources`; " } else { "" };
    format!(
        "; {text}if the tests, the held-out mutants or the diffs have changed since the export, export and order them again"
    )
}

fn subject_of(file: &str) -> Option<&str> {
    match parts_of(file)[..] {
        [subject] => Some(subject),
        [subject, setting, _, _] => {
            let setting = Setting::try_from(setting.to_owned()).ok()?;
            (setting != Setting::Blind && setting == setting.of_order()).then_some(subject)
        }
        _ => None,
    }
}

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string().replace("..", "%2E%2E")
}

/// The folder's orders for one subject, setting and seed.
pub struct PrecomputedOrders<'a> {
    folder: &'a Path,
    has_files_from_export: bool,
    project: &'a Project,
    setting: Setting,
    seed: u64,
    suite_id: SuiteId,
    /// The export's numbers of the tests, once a file needs them.
    numbering: Option<Numbering>,
    /// The subject's one order, once it is read.
    whole: Option<Result<Order, ExternalFailure>>,
}

impl<'a> PrecomputedOrders<'a> {
    pub fn new(
        folder: &'a Path,
        has_files_from_export: bool,
        project: &'a Project,
        setting: Setting,
        seed: u64,
    ) -> Self {
        let suite_id = SuiteId::new(project, setting);
        Self {
            folder,
            has_files_from_export,
            project,
            setting: setting.of_order(),
            seed,
            suite_id,
            numbering: None,
            whole: None,
        }
    }

    pub fn order(
        &mut self,
        dataset: &str,
        episode: &str,
        tests: &[TestIndex],
        diff: Option<&Diff>,
    ) -> Result<Order, ExternalFailure> {
        let exported = format!("{}.txt", self.suite_id.episode(self.setting, episode, diff));
        let without_text = || format!("{}.txt", self.suite_id.episode_without_text(self.setting, episode, diff));
        if let Some(path) = self.find(&exported).or_else(|| self.find(&without_text())) {
            let numbering = self.numbering.get_or_insert_with(|| ids::numbering(self.project, self.setting));
            let numbers = tests.iter().map(|&test| numbering.number(test)).collect_vec();
            return self.order_at(order::read_numbers(&path, &numbers), tests);
        }
        let subject = escaped(self.project.name());
        let (of_episode, whole) = (
            format!("{subject}/{}/{}/{}.txt", self.setting, escaped(dataset), escaped(episode)),
            format!("{subject}.txt"),
        );
        // An order for one blind episode would know which fault it is for.
        let of_episode = Some(of_episode).filter(|_| self.setting != Setting::Blind);
        if let Some(path) = of_episode.as_ref().and_then(|name| self.find(name)) {
            return self.read(&path, tests);
        }
        let Some(path) = self.find(&whole) else {
            let advice = if self.has_files_from_export { advice_on_export(diff) } else { String::new() };
            return Err(ExternalFailure(format!(
                "the folder of orders has no {}{advice}",
                [exported].into_iter().chain(of_episode).chain([whole]).join(" and no ")
            )));
        };
        let whole =
            self.whole.take().unwrap_or_else(|| self.read(&path, &self.project.evidence.all_tests().collect_vec()));
        let mut is_asked = vec![false; self.project.evidence.tests];
        tests.iter().for_each(|&test| is_asked[test as usize] = true);
        Ok(self.whole.insert(whole).clone()?.into_iter().filter(|&test| is_asked[test as usize]).collect())
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        [format!("seed-{}/{name}", self.seed), name.into()]
            .map(|name| self.folder.join(name))
            .into_iter()
            .find(|path| path.is_file())
    }

    fn read(&self, path: &Path, tests: &[TestIndex]) -> Result<Order, ExternalFailure> {
        let ids = tests.iter().map(|&test| self.project.test_ids[test as usize].clone()).collect_vec();
        self.order_at(order::read(path, &ids), tests)
    }

    /// `positions` are those in `tests`, as a file lists them.
    fn order_at(
        &self,
        positions: anyhow::Result<Vec<TestIndex>>,
        tests: &[TestIndex],
    ) -> Result<Order, ExternalFailure> {
        // The reason goes into scores that others read, so it names the file from the folder.
        let reason =
            |problem| ExternalFailure(format!("{problem:#}").replace(&format!("{}/", self.folder.display()), ""));
        Ok(positions.map_err(reason)?.into_iter().map(|at| tests[at as usize]).collect())
    }
}
