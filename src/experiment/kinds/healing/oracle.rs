//! Checks a culprit with plain pytest, and none of the machinery that named it.

use std::collections::{HashMap, HashSet};
use std::process::Stdio;

use anyhow::Result;

use super::suite_copy::SuiteCopy;
use super::training::true_culprits;
use crate::heal::history::CulpritRole;
use crate::heal::session::Session;
use crate::support::text;

pub struct Oracle<'a> {
    suite: &'a SuiteCopy<'a>,
    /// Whether the last of these tests passes after the others.
    known: HashMap<Vec<String>, bool>,
    counted: HashSet<String>,
    culprits: HashSet<String>,
}

impl<'a> Oracle<'a> {
    pub fn new(suite: &'a SuiteCopy) -> Self {
        Self { suite, known: HashMap::new(), counted: HashSet::new(), culprits: HashSet::new() }
    }

    fn passes(&mut self, before: Option<&str>, test: &str) -> Result<bool> {
        let (suite, tests): (_, Vec<String>) =
            (self.suite, before.into_iter().chain([test]).map(String::from).collect());
        if let Some(&passes) = self.known.get(&tests) {
            return Ok(passes);
        }
        suite.restore(None)?;
        let mut command = suite.command_line.to_command();
        command.args(["-rA", "--color=no"]).args(&tests).envs(suite.variables()).current_dir(&suite.root);
        let printed = text::lossy(&command.stdin(Stdio::null()).output()?.stdout).into_owned();
        let says = |word: &str| printed.lines().any(|line| line.split(" - ").next() == Some(&format!("{word} {test}")));
        Ok(*self.known.entry(tests).or_insert(says("PASSED") && !says("ERROR")))
    }

    /// The role that the test's culprit has, if there is one.
    pub fn role(&mut self, test: &str) -> Result<CulpritRole> {
        Ok(if self.passes(None, test)? { CulpritRole::Polluter } else { CulpritRole::StateSetter })
    }

    /// For the size of the data alone: how many of all the test's culprits no test before it had.
    pub fn new_culprits(&mut self, session: &mut Session, test: usize) -> Result<usize> {
        let before = self.culprits.len();
        if self.counted.insert(session.tests[test].id.clone()) {
            self.culprits.extend(true_culprits(session, test)?.culprits);
        }
        Ok(self.culprits.len() - before)
    }

    /// Whether running the culprit first turns the test's outcome.
    pub fn agrees(&mut self, culprit: Option<&str>, test: &str) -> Result<bool> {
        Ok(culprit.is_some() && self.passes(culprit, test)? != self.passes(None, test)?)
    }
}
