//! The healing study, as the engine sees it: one training, a task for each unseen suite, and one for the messages.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::config::{HealingConfig, HealingFile, SuiteConfig};
use super::evaluation::{self, SuiteResults};
use super::messages::MessageSources;
use super::suite_copy::SuiteCopy;
use super::training;
use super::workspace::{self, Workspace};
use crate::cache::{Cache, Key};
use crate::collect::tree::Tree;
use crate::experiment::config::Request;
use crate::experiment::execute::{RunDetails, Study, Task, TaskList};
use crate::formats::scores::Better;
use crate::formats::toml_file::TomlFile;
use crate::heal::agent::AgentWeights;
use crate::heal::classifier::Classifier;
use crate::record::healing::{self as record, Manifest, MessageRow, Record, SuiteRecord};
use crate::report;
use crate::support::{files, workers};

const SEVERAL_AGENTS: &str = "The unseen suites were healed by different agents, because the agent was trained more \
    than once and its suites are flaky. agent.json is that of the first suite. Let all shards share one cache to train it once.";

pub struct Healing {
    file: HealingFile,
    /// The folder of the study's file.
    folder: PathBuf,
    is_quick: bool,
    /// Of the study's file.
    sha256: String,
    /// Of the files of each suite that is a folder, by its `source`.
    fingerprints: HashMap<String, String>,
    /// What decides the class of a message.
    classifier_key: Key,
    python_version: Option<String>,
    messages: Option<MessageSources>,
    /// These two take a while to set up, so that is left to the first task that needs them.
    workspace: Mutex<Option<Arc<Workspace>>>,
    classifier: Mutex<Option<Arc<Classifier>>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TrainedAgent {
    pub agent_weights: AgentWeights,
    /// The suites that it was trained on.
    pub suites: Vec<SuiteRecord>,
}

#[derive(Serialize, Deserialize)]
pub enum HealingOutput {
    Suite { suite: SuiteRecord, results: SuiteResults, agent: Box<TrainedAgent> },
    Messages(Vec<MessageRow>),
}

impl Healing {
    fn config(&self) -> &HealingConfig {
        &self.file.healing
    }

    fn classifier(&self) -> Result<Arc<Classifier>> {
        made_once(&self.classifier, || Classifier::loaded(&self.config().model))
    }

    fn workspace(&self) -> Result<Arc<Workspace>> {
        made_once(&self.workspace, || Workspace::new(&self.config().requirements))
    }

    fn copy_of<'a>(&'a self, suite: &'a SuiteConfig, workspace: &'a Workspace) -> Result<SuiteCopy<'a>> {
        let copy = SuiteCopy::new(workspace, suite, self.config(), &self.folder)?;
        // The task's key has the files as they were when the study was read.
        if let Some(planned) = self.fingerprints.get(&suite.source) {
            let folder = self.folder.join(&suite.source);
            ensure!(
                fingerprint(&folder)? == *planned,
                "{} changed during the run; run the study again",
                folder.display()
            );
        }
        Ok(copy)
    }

    /// What decides which tests a suite has, and their orders.
    fn suite_identity<'a>(&'a self, suite: &'a SuiteConfig) -> impl Serialize + 'a {
        let files = self.fingerprints.get(&suite.source).unwrap_or(&suite.source);
        (suite.name(), files, &suite.origin, suite.shuffle)
    }

    fn training_key(&self) -> Key {
        let config = self.config();
        self.classifier_key
            .clone()
            .with("Python", &self.python_version)
            .with("requirements", &config.requirements)
            .with("seed", &config.seed)
            .with("training suites", &config.training.iter().map(|suite| self.suite_identity(suite)).collect_vec())
            .with("training_runs", &config.training_runs)
    }
}

fn made_once<T>(slot: &Mutex<Option<Arc<T>>>, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    let value = slot.clone().map_or_else(|| make().map(Arc::new), Ok)?;
    Ok(slot.insert(value).clone())
}

fn fingerprint(folder: &Path) -> Result<String> {
    Tree::scan(folder, &[])?.fingerprint()
}

impl Study for Healing {
    const KIND: &'static str = record::KIND;
    const PROGRESS_LABEL: &'static str = "Healing";
    const GATE_METRIC: Option<(&'static str, Better)> = Some(("left", Better::Lower));

    type Config = HealingFile;
    type Manifest = Manifest;
    type Model = TrainedAgent;
    type Output = HealingOutput;

    fn new(mut study: HealingFile, file: &TomlFile, request: &Request, _: &Cache) -> Result<Self> {
        ensure!(request.subjects.is_empty(), "a healing study runs the suites that it names; leave out --subjects");
        study.check(file)?;
        if request.quick {
            study.healing.shorten_for_quick_run();
        }
        let (config, folder) = (&study.healing, files::folder_of(&file.path));
        let in_folders = config.training.iter().chain(&config.unseen).filter(|suite| suite.release().is_none());
        let fingerprints =
            in_folders.map(|suite| Ok((suite.source.clone(), fingerprint(&folder.join(&suite.source))?)));
        let model_files = Some(Path::new(&config.model)).filter(|path| path.is_dir()).map(fingerprint).transpose()?;
        Ok(Self {
            folder: folder.into(),
            is_quick: request.quick,
            sha256: files::sha256(file.text.as_bytes()),
            fingerprints: fingerprints.collect::<Result<_>>()?,
            classifier_key: Key::of_healing_code().with("language model", &(&config.model, model_files)),
            python_version: workspace::python_version(),
            messages: MessageSources::find(config, folder, request.quick)?,
            workspace: Mutex::default(),
            classifier: Mutex::default(),
            file: study,
        })
    }

    fn manifest(&self) -> Manifest {
        let config = self.config();
        Manifest {
            format_version: record::FORMAT_VERSION,
            kind: record::KIND.into(),
            title: self.file.title.clone(),
            is_quick: self.is_quick,
            firstfail: env!("CARGO_PKG_VERSION").into(),
            seed: config.seed,
            model: config.model.clone(),
            requirements: config.requirements.clone(),
            training: Vec::new(),
            unseen: Vec::new(),
            paper: config.paper.clone(),
            warnings: Vec::new(),
            checksums: Default::default(),
        }
    }

    fn tasks(&self) -> TaskList {
        let (config, training_key) = (self.config(), self.training_key());
        // An agent goes on learning from one run of a suite to the next, so a suite cannot be divided further.
        let heal = |suite: &SuiteConfig| {
            let key = training_key
                .clone()
                .with("suite", &self.suite_identity(suite))
                .with("runs", &config.runs_of(suite))
                .with("faults", &config.faults);
            Task { training: Some(0), ..Task::new("heal", &suite.name(), key) }
        };
        let classify =
            |sources: &MessageSources| Task::new("classify", "messages", sources.key.clone().and(&self.classifier_key));
        TaskList {
            study: self.file.name.clone(),
            key: self
                .classifier_key
                .clone()
                .with("the study's files", &self.sha256)
                .with("--quick", &self.is_quick)
                .with("Python", &self.python_version)
                .with("the suites' files", &self.fingerprints.iter().sorted().collect_vec())
                .with("$FIRSTFAIL_REFERENCE", &self.messages.as_ref().map(|sources| &sources.key)),
            tasks: config.unseen.iter().map(heal).chain(self.messages.as_ref().map(classify)).collect(),
            trainings: vec![Task::new("train", "agent", training_key)],
            watched: Vec::new(),
        }
    }

    fn train(&self, _: usize, threads: usize) -> Result<TrainedAgent> {
        let (workspace, classifier) = (self.workspace()?, self.classifier()?);
        let configs = self.config().training.iter().collect_vec();
        let suites = workers::map(&configs, threads, |suite| self.copy_of(suite, &workspace))?;
        let agent_weights = training::train(self.config(), &suites, &classifier, threads)?;
        Ok(TrainedAgent { agent_weights, suites: suites.iter().map(SuiteCopy::record).collect() })
    }

    fn compute(&self, task: usize, agent: Option<&TrainedAgent>) -> Result<HealingOutput> {
        let classifier = self.classifier()?;
        let Some((suite, agent)) = self.config().unseen.get(task).zip(agent) else {
            let sources = self.messages.as_ref().context("the task after the suites classes the messages")?;
            return sources.classify(&classifier).map(HealingOutput::Messages);
        };
        let workspace = self.workspace()?;
        let copy = self.copy_of(suite, &workspace)?;
        let results = evaluation::run(self.config(), &copy, &agent.agent_weights, &classifier)?;
        Ok(HealingOutput::Suite { suite: copy.record(), results, agent: Box::new(agent.clone()) })
    }

    fn files(_: &Manifest) -> Vec<String> {
        report::healing::all_files()
    }

    fn record(manifest: Manifest, outputs: Vec<HealingOutput>, _: &RunDetails, folder: &Path) -> Result<String> {
        let mut record = Record { manifest, scores: vec![], culprits: vec![], faults: vec![], messages: vec![] };
        let mut agents = Vec::new();
        for output in outputs {
            match output {
                HealingOutput::Suite { suite, results, agent } => {
                    if agents.is_empty() {
                        record.manifest.training = agent.suites;
                    }
                    agents.push(serde_json::to_vec(&agent.agent_weights)?);
                    record.manifest.unseen.push(suite);
                    record.scores.extend(results.scores);
                    record.culprits.extend(results.culprits);
                    record.faults.extend(results.faults);
                }
                HealingOutput::Messages(rows) => record.messages = rows,
            }
        }
        if !agents.iter().all_equal() {
            eprintln!("warning: {SEVERAL_AGENTS}");
            record.manifest.warnings.push(SEVERAL_AGENTS.into());
        }
        record.save(folder)?;
        files::write(&folder.join(record::AGENT), agents.first().context("no suite was healed")?)?;
        report::healing::write(&record, folder)
    }
}
