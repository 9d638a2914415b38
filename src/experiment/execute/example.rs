//! The least that a kind of study needs: this one measures the length of each word in a list.

use std::path::Path;

use anyhow::Result;

use crate::cache::{Cache, Key};
use crate::experiment::Request;
use crate::experiment::execute::{RunDetails, Study, Task, TaskList};
use crate::formats::toml_file::TomlFile;
use crate::support::files;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Lengths {
    lengths: Vec<String>,
}

impl Study for Lengths {
    const KIND: &'static str = "lengths";
    type Config = Self;
    type Manifest = ();
    type Model = ();
    type Output = usize;

    fn new(config: Self, _: &TomlFile, _: &Request, _: &Cache) -> Result<Self> {
        Ok(config)
    }
    fn manifest(&self) {}
    fn tasks(&self) -> TaskList {
        let task = |word: &String| Task::new("measure", word, Key::of_scoring_code().with("word to measure", word));
        TaskList { study: Self::KIND.into(), tasks: self.lengths.iter().map(task).collect(), ..TaskList::default() }
    }
    fn compute(&self, task: usize, _: Option<&()>) -> Result<usize> {
        Ok(self.lengths[task].len())
    }
    fn files(_: &()) -> Vec<String> {
        vec!["manifest.json".into()]
    }
    fn record(_: (), lengths: Vec<usize>, _: &RunDetails, folder: &Path) -> Result<String> {
        files::write_json(
            &folder.join("manifest.json"),
            &serde_json::json!({ "kind": Self::KIND, "lengths": lengths }),
        )?;
        Ok(format!("{lengths:?}\n"))
    }
}
