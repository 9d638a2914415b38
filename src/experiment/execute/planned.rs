//! A checked study together with its tasks.

use anyhow::Result;

use super::study::Study;
use super::task::TaskList;
use crate::cache::Cache;
use crate::experiment::config::Request;
use crate::formats::toml_file::TomlFile;

pub struct PlannedStudy<S> {
    pub study: S,
    pub list: TaskList,
    pub(super) request: Request,
}

impl<S: Study> PlannedStudy<S> {
    pub fn new(file: &TomlFile, request: &Request, cache: &Cache) -> Result<Self> {
        let study = S::new(file.parse()?, file, request, cache)?;
        Ok(Self { list: study.tasks(), study, request: request.clone() })
    }
}
