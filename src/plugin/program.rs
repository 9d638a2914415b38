//! An entered program: how it is started, what it declares, and its training.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_bytes::ByteBuf;

use super::footprint::{self, Footprint};
use super::messages::{Declaration, PROTOCOL, Request};
use super::process::{Limit, Process};
use super::tables::{Numbering, Parcel};
use super::{Failure, Parameters, serve};
use crate::cache::{Cache, Key, Stage};
use crate::episode::{Example, Setting, Training};
use crate::files;

/// What a program saved when it trained, by path within its folder.
pub type ModelFiles = Vec<(String, ByteBuf)>;

#[derive(Clone, Debug)]
pub struct Launch {
    /// Empty for a method that is compiled into this binary.
    pub command: Vec<String>,
    pub name: String,
    /// Where it runs, absolute.
    pub folder: PathBuf,
    /// `None` to find them from the command.
    pub files: Option<Vec<PathBuf>>,
    /// The study's own files, which are no part of the program even if it names them.
    pub study_files: Vec<PathBuf>,
    pub timeout: Duration,
    pub train_timeout: Duration,
    /// A new process for each diff, so that nothing carries over between episodes.
    pub isolate: bool,
}

#[derive(Debug)]
pub struct Program {
    pub launch: Launch,
    pub declaration: Result<Declaration, Failure>,
    pub footprint: Footprint,
    executable: PathBuf,
}

impl Program {
    /// Asks the program what it needs, unless these very files have been asked before.
    pub fn admit(launch: Launch, cache: &Cache) -> Result<Self> {
        let executable = match launch.command.first() {
            None => std::env::current_exe()?,
            Some(name) => which::which_in(name, std::env::var_os("PATH"), &launch.folder).ok().with_context(|| {
                format!(
                    "found no program `{name}`; install it, or give its path from {} and let it be executed",
                    launch.folder.display()
                )
            })?,
        };
        let footprint = launch.footprint(&executable)?;
        let mut program = Self { launch, declaration: Ok(Declaration::default()), footprint, executable };
        program.declaration = match cache.get(Stage::Declarations, &program.key()) {
            Some(declaration) => Ok(declaration),
            None => {
                let declared = Failure::apart(program.greet().map(|greeted| greeted.1))?;
                // A program that builds itself may have made files, such as a lock file.
                let before = program.key();
                program.footprint = program.launch.footprint(&program.executable)?;
                if let (Ok(declaration), true) = (&declared, before == program.key()) {
                    cache.put(Stage::Declarations, &before, declaration);
                }
                declared
            }
        };
        Ok(program)
    }

    pub fn key(&self) -> Key {
        let Launch { command, name, timeout, train_timeout, isolate, .. } = &self.launch;
        let key = Key::of_this_build().and(&self.footprint.key()).with("limits", &(timeout, train_timeout, isolate));
        key.with("command", &(command, command.is_empty().then_some(name)))
    }

    pub(super) fn limit(&self) -> Limit {
        Limit { time: self.launch.timeout, key: "timeout_seconds" }
    }

    /// A new process that has said what it said at first.
    pub(super) fn start(&self) -> Result<(Process, &Declaration)> {
        let declared = self.declaration.as_ref().map_err(Failure::clone)?;
        let (mut process, again) = self.greet()?;
        if again != *declared {
            let reason = "the program now answers `hello` differently; list all that it depends on in `files`, or run with --no-cache";
            return Err(process.failure(reason).into());
        }
        Ok((process, declared))
    }

    fn greet(&self) -> Result<(Process, Declaration)> {
        let mut command = Command::new(&self.executable);
        command.args(self.launch.command.iter().skip(1)).current_dir(&self.launch.folder);
        command
            .env_remove(serve::METHOD)
            .envs(self.launch.command.is_empty().then_some((serve::METHOD, &self.launch.name)));
        let mut process = Process::start(command)?;
        let answer = process.ask(&Request::Hello { protocol: PROTOCOL }, self.limit())?;
        let declaration = match answer.get("protocol").and_then(serde_json::Value::as_u64) {
            Some(version) if version > PROTOCOL.into() => Err(format!(
                "the program speaks protocol {version}, and this firstfail up to {PROTOCOL}; upgrade firstfail"
            )),
            Some(1..) => serde_json::from_value(answer.into())
                .map_err(|problem| format!("the program's answer to `hello` is wrong: {problem}")),
            _ => Err(format!("the program's answer to `hello` must have \"protocol\": {PROTOCOL}")),
        };
        let declaration = declaration.map_err(|reason| process.failure(&reason))?;
        Ok((process, declaration))
    }

    /// In a process of its own: one that has seen outcomes never orders.
    pub fn train(&self, training: &Training, parameters: &Parameters) -> Result<ModelFiles> {
        let (mut process, declaration) = self.start()?;
        let (scratch, seed) = (process.scratch().to_owned(), training.seed);
        let suites = |examples: &[Example], role: &str| {
            let suite = |(at, example): (usize, &Example)| {
                let numbering = Numbering::shuffled(example.evidence.tests, seed);
                Parcel::of_example(example, declaration, &numbering)?.deliver(&scratch.join(format!("{role}-{at}")))
            };
            examples.iter().enumerate().map(suite).collect::<Result<Vec<_>>>()
        };
        let (examples, validation) =
            (suites(&training.examples, "example")?, suites(&training.validation, "validation")?);
        let (setting, model) =
            (if training.knows_change { Setting::CHANGE } else { Setting::Blind }, scratch.join("model"));
        files::make_folder(&model)?;
        let request = Request::Train {
            setting,
            seed,
            parameters: parameters.clone(),
            model: model.clone(),
            examples,
            validation,
        };
        process.ask(&request, Limit { time: self.launch.train_timeout, key: "train_timeout_seconds" })?;
        let saved = files::read_all(&model);
        Ok(saved.map_err(|problem| process.failure(&format!("its model cannot be read: {problem:#}")))?)
    }
}

impl Launch {
    fn footprint(&self, executable: &Path) -> Result<Footprint> {
        // A file may be a word of its own, the value of `--flag=`, or a Python module.
        let spellings = |word: &String| {
            let (value, module) = (word.split_once('=').map_or(word.as_str(), |flag| flag.1), word.replace('.', "/"));
            [
                word.clone(),
                value.into(),
                format!("{module}.py"),
                format!("{module}/__main__.py"),
                format!("{module}/__init__.py"),
            ]
        };
        let named = self.command.iter().flat_map(spellings).map(|word| self.folder.join(word).components().collect());
        let named = named.filter(|path: &PathBuf| path.is_file()).unique().collect_vec();
        let paths = match &self.files {
            Some(listed) => [named, listed.clone()].concat(),
            None => footprint::with_mentioned(named, &self.study_files),
        };
        Footprint::of(&self.folder, &[paths, vec![executable.into()]].concat())
    }
}
