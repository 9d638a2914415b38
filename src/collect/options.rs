//! What to measure, and how much of it.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

#[derive(Args, Clone, Debug)]
pub struct Options {
    /// A release as GROUP:ARTIFACT:VERSION, or the folder of a Maven project
    pub source: String,
    /// The subject to write
    #[arg(long, value_name = "SUBJECT")]
    pub out: PathBuf,
    /// The module to measure, for a folder with several
    #[arg(long, value_name = "FOLDER")]
    pub module: Option<String>,
    /// Name shared by all versions of this code base [default: the artifact, less trailing digits]
    #[arg(long)]
    pub family: Option<String>,
    /// More earlier releases, newest first: a GROUP:ARTIFACT that the project once had, or a source folder
    #[arg(long, value_name = "RELEASES")]
    pub earlier: Vec<String>,
    /// Size of the seeded sample of mutants; 0 skips PIT
    #[arg(long, default_value_t = 2000, value_name = "N")]
    pub mutants: usize,
    /// How many seeded one-statement faults to look for
    #[arg(long, default_value_t = 50, value_name = "N")]
    pub sstubs: usize,
    /// Revert a seeded sample of this many methods [default: all]
    #[arg(long, value_name = "N")]
    pub reverts: Option<usize>,
    /// Timed runs of the suite, after one to warm up
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub repeats: u32,
    /// Leave out, and list, tests that take longer than this on the unchanged program
    #[arg(long, default_value_t = 60, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub test_timeout: u32,
    /// Test classes to pass over, as a Surefire pattern such as '**/*PerfTest.java'
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// An argument for the JVMs that run tests
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    pub jvm_arg: Vec<String>,
    /// Defects fixed before this version, if you know; a global feature of the graph
    #[arg(long, value_name = "N")]
    pub past_defects: Option<u32>,
    /// Seed of every sample
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Keep the intermediate files here [default: the user's cache, removed on success]
    #[arg(long, value_name = "FOLDER")]
    pub work: Option<PathBuf>,
    /// Stop early; the same command without this flag goes on. Only `durations` needs a quiet machine
    #[arg(long, value_name = "STAGE")]
    pub stop_after: Option<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Stage {
    Build,
    Durations,
    Traces,
    Mutants,
}

impl Options {
    /// The command that remakes the subject. Folders appear by name alone, as subjects get shared.
    pub fn command(&self) -> String {
        let mut words = vec!["firstfail".into(), "collect".into(), without_place(&self.source)];
        let mut flag = |name: &str, values: Vec<String>| {
            words.extend(values.into_iter().flat_map(|value| [format!("--{name}"), value]));
        };
        flag("module", self.module.iter().cloned().collect());
        flag("family", self.family.iter().cloned().collect());
        flag("earlier", self.earlier.iter().map(|release| without_place(release)).collect());
        flag("mutants", vec![self.mutants.to_string()]);
        flag("sstubs", vec![self.sstubs.to_string()]);
        flag("reverts", self.reverts.iter().map(usize::to_string).collect());
        flag("repeats", vec![self.repeats.to_string()]);
        flag("test-timeout", vec![self.test_timeout.to_string()]);
        flag("exclude", self.exclude.clone());
        flag("jvm-arg", self.jvm_arg.clone());
        flag("past-defects", self.past_defects.iter().map(u32::to_string).collect());
        flag("seed", vec![self.seed.to_string()]);
        flag("out", vec![folder_name(&self.out)]);
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}

fn without_place(source: &str) -> String {
    if Path::new(source).is_dir() { folder_name(Path::new(source)) } else { source.to_owned() }
}

pub fn folder_name(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
