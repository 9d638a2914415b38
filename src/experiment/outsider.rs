//! Gets orders from an entrant: a program's answers, or a folder's files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::episode::{Diff, Project, Setting};
use crate::formats::order;
use crate::plugin::{Brief, Failure, ModelFiles, Session};
use crate::prioritize::{Entrant, Method, Order};
use crate::subject::{Cycle, TestIndex};

/// What would let a name lead out of its folder.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%');

pub enum Outsider<'a> {
    Program(Box<Session<'a>>),
    Orders(Shelf<'a>),
}

impl<'a> Outsider<'a> {
    /// `None` for a built-in method.
    pub fn new(
        method: &'a Method,
        project: &'a Project,
        model: Option<&'a ModelFiles>,
        setting: Setting,
        seed: u64,
        repeat: u64,
    ) -> Result<Option<Self>> {
        Ok(match method.entrant() {
            None => None,
            Some(Entrant::Orders(folder, _)) => {
                Some(Self::Orders(Shelf { folder, project, setting, seed, whole: None }))
            }
            Some(Entrant::Program(program)) => {
                // With the ties for numbers, a stable sort breaks them just as the built-in methods do.
                let (numbers, seed) = method.ties(project.evidence.tests, seed, repeat).into_parts();
                let brief = Brief { program, parameters: &method.parameters, model, setting, seed };
                Some(Self::Program(Box::new(Session::new(brief, &project.evidence.ablated(method.ablation), numbers)?)))
            }
        })
    }

    /// An order of `tests`, and the seconds that it took. A program is not told the dataset or the episode.
    pub fn order(
        &mut self,
        dataset: &str,
        episode: &str,
        tests: &[TestIndex],
        diff: Option<&Diff>,
    ) -> Result<(Order, f64)> {
        match self {
            Self::Program(session) => session.order(tests, diff).map(|(order, took)| (order, took.as_secs_f64())),
            Self::Orders(shelf) => Ok((shelf.order(dataset, episode, tests)?, 0.0)),
        }
    }

    pub fn reveal(&mut self, cycle: &Cycle) {
        if let Self::Program(session) = self {
            session.reveal(cycle);
        }
    }

    /// Whether a new process, which has seen no other diff, orders this one otherwise.
    pub fn depends_on_earlier_diffs(&mut self, diff: &Diff, order: &Order) -> Result<bool> {
        let Self::Program(session) = self else { return Ok(false) };
        session.forget();
        Ok(Failure::apart(session.order(order, Some(diff)))?.is_ok_and(|again| again.0 != *order))
    }
}

pub struct Shelf<'a> {
    folder: &'a Path,
    project: &'a Project,
    setting: Setting,
    seed: u64,
    /// The subject's one order, once it is read.
    whole: Option<Result<Order, Failure>>,
}

impl Shelf<'_> {
    fn order(&mut self, dataset: &str, episode: &str, tests: &[TestIndex]) -> Result<Order, Failure> {
        let part = |name: &str| utf8_percent_encode(name, ESCAPED).to_string().replace("..", "%2E%2E");
        let subject = part(self.project.name());
        let (own, whole) =
            (format!("{subject}/{}/{}/{}.txt", self.setting, part(dataset), part(episode)), format!("{subject}.txt"));
        // An order for one blind episode would know which fault it is for.
        let own = Some(own).filter(|_| self.setting != Setting::Blind);
        if let Some(path) = own.as_ref().and_then(|own| self.find(own)) {
            return self.read(&path, tests);
        }
        let Some(path) = self.find(&whole) else {
            return Err(Failure(format!(
                "the folder of orders has no {}",
                own.into_iter().chain([whole]).join(" and no ")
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

    fn read(&self, path: &Path, tests: &[TestIndex]) -> Result<Order, Failure> {
        let ids = tests.iter().map(|&test| self.project.test_ids[test as usize].clone()).collect_vec();
        // The reason goes into scores that others read, so it names the file from the folder.
        let reason = |problem| Failure(format!("{problem:#}").replace(&format!("{}/", self.folder.display()), ""));
        Ok(order::read(path, &ids).map_err(reason)?.into_iter().map(|at| tests[at as usize]).collect())
    }
}
