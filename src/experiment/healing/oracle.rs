//! Checks a culprit with plain pytest, and none of the machinery that named it.

use std::collections::{HashMap, HashSet};
use std::process::Stdio;

use anyhow::Result;

use super::site::Site;
use super::training::truth;
use crate::heal::memory::Role;
use crate::heal::session::Session;
use crate::support::text;

pub struct Oracle<'a> {
    site: &'a Site<'a>,
    known: HashMap<Vec<String>, bool>,
    counted: HashSet<String>,
    culprits: HashSet<String>,
}

impl<'a> Oracle<'a> {
    pub fn new(site: &'a Site) -> Self {
        Self { site, known: HashMap::new(), counted: HashSet::new(), culprits: HashSet::new() }
    }

    fn passes(&mut self, before: Option<&str>, test: &str) -> Result<bool> {
        let (site, tests): (_, Vec<String>) = (self.site, before.into_iter().chain([test]).map(String::from).collect());
        if let Some(&passes) = self.known.get(&tests) {
            return Ok(passes);
        }
        site.restore(None)?;
        let mut command = site.line.to_command();
        command.args(["-rA", "--color=no"]).args(&tests).envs(site.variables()).current_dir(&site.root);
        let printed = text::lossy(&command.stdin(Stdio::null()).output()?.stdout).into_owned();
        let says = |word: &str| printed.lines().any(|line| line.split(" - ").next() == Some(&format!("{word} {test}")));
        Ok(*self.known.entry(tests).or_insert(says("PASSED") && !says("ERROR")))
    }

    /// That of its culprit, if it has one.
    pub fn role(&mut self, test: &str) -> Result<Role> {
        Ok(if self.passes(None, test)? { Role::Polluter } else { Role::StateSetter })
    }

    /// For the size of the data alone: how many of all the test's culprits no test before it had.
    pub fn new_culprits(&mut self, session: &mut Session, test: usize) -> Result<usize> {
        let before = self.culprits.len();
        if self.counted.insert(session.tests[test].id.clone()) {
            self.culprits.extend(truth(session, test)?.1);
        }
        Ok(self.culprits.len() - before)
    }

    pub fn agrees(&mut self, culprit: Option<&str>, test: &str) -> Result<bool> {
        Ok(culprit.is_some() && self.passes(culprit, test)? != self.passes(None, test)?)
    }
}
