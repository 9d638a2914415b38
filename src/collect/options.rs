//! What to measure, and how much of it.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use itertools::Itertools;

#[derive(Args, Clone, Debug)]
pub struct Options {
    /// A release as GROUP:ARTIFACT:VERSION or pypi:NAME==VERSION, a project's folder, a checkout of Defects4J or Bugs.jar, a folder of such checkouts, or a CSV file of bugs
    pub source: String,
    /// The subject to write; for several bugs, the folder of their subjects
    #[arg(long, value_name = "SUBJECT")]
    pub out: PathBuf,
    /// The module to measure, for a folder with several [default for a bug: the one that its fix changes]
    #[arg(long, value_name = "FOLDER")]
    pub module: Option<String>,
    /// Name shared by all versions of this code base [default: the collection's project, or the artifact less trailing digits]
    #[arg(long)]
    pub family: Option<String>,
    /// More earlier releases, newest first: a GROUP:ARTIFACT that the project once had, or a source folder
    #[arg(long, value_name = "RELEASES")]
    pub earlier: Vec<String>,
    /// Size of the seeded sample of mutants; 0 makes none [default: 2000, or 0 for a bug]
    #[arg(long, value_name = "N")]
    pub mutants: Option<usize>,
    /// How many seeded one-statement faults to look for [default: 50, or 0 for a bug]
    #[arg(long, value_name = "N")]
    pub sstubs: Option<usize>,
    /// ManySStuBs4J's JSON, whose records then set the mix of patterns [default: its published counts]
    #[arg(long, value_name = "FILE")]
    pub sstubs_mix: Option<PathBuf>,
    /// Revert a seeded sample of this many methods [default: all, or 0 for a bug without --earlier]
    #[arg(long, value_name = "N")]
    pub reverts: Option<usize>,
    /// Timed runs of the suite, after one to warm up
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub repeats: u32,
    /// Leave out, and list, tests that take longer than this on the unchanged program
    #[arg(long, default_value_t = 60, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub test_timeout: u32,
    /// Test classes to pass over, as a Surefire pattern such as '**/*PerfTest.java', or Python's test files, such as 'tests/slow_*'
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// An argument for the JVMs that run tests
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    pub jvm_arg: Vec<String>,
    /// An older JDK to build the project with; its tests still run on the current one
    #[arg(long, value_name = "FOLDER")]
    pub build_jdk: Option<PathBuf>,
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
    #[command(flatten, next_help_heading = "A real bug")]
    pub bug: BugOptions,
    #[command(flatten, next_help_heading = "A project that Maven does not build (paths start from its folder)")]
    pub folders: Folders,
    #[command(flatten, next_help_heading = "A pytest project")]
    pub python: PythonOptions,
}

#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct PythonOptions {
    /// The Python to measure with [default: $FIRSTFAIL_PYTHON, or python3]
    #[arg(long = "python", value_name = "PROGRAM")]
    pub interpreter: Option<PathBuf>,
    /// Something else that the tests need, as pip takes it, or a requirements file of the project
    #[arg(long, value_name = "REQUIREMENT")]
    pub with: Vec<String>,
    /// A package or module of the program, from the project's folder [default: those in src, or else at the top]
    #[arg(long, value_name = "PATH")]
    pub package: Vec<PathBuf>,
    /// An argument for pytest
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    pub pytest_arg: Vec<String>,
    /// How many detected faults to seed in changes [default: 100]
    #[arg(long, value_name = "N")]
    pub faults: Option<usize>,
    /// Take changes from this many earlier releases on PyPI [default: 10]
    #[arg(long, value_name = "N")]
    pub releases: Option<usize>,
    /// Take changes from the folder's last N commits to the program
    #[arg(long, value_name = "N")]
    pub commits: Option<usize>,
}

impl PythonOptions {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }

    pub fn faults(&self) -> usize {
        self.faults.unwrap_or(100)
    }

    pub fn releases(&self) -> usize {
        self.releases.unwrap_or(10)
    }
}

#[derive(Args, Clone, Debug)]
pub struct BugOptions {
    /// The tree of the buggy version; SOURCE is then the fixed one
    #[arg(long, value_name = "FOLDER", conflicts_with = "patch")]
    pub buggy: Option<PathBuf>,
    /// The fix as a unified diff; SOURCE may be the tree before it or after it
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// The patch runs from the fixed version to the buggy one, as is assumed of a *.src.patch
    #[arg(long)]
    pub patch_adds_bug: bool,
    /// The bug's name [default: its name in the collection, or that of --out]
    #[arg(long)]
    pub name: Option<String>,
}

#[derive(Args, Clone, Debug)]
pub struct Folders {
    /// The program's sources [default: Defects4J's, or the first of src/main/java, src/java, source and src]
    #[arg(long, value_name = "FOLDER")]
    pub sources: Option<PathBuf>,
    /// The tests' sources [default: Defects4J's, or the first of src/test/java, src/test, tests and test]
    #[arg(long, value_name = "FOLDER")]
    pub test_sources: Option<PathBuf>,
    /// The compiled program, as `defects4j export -p dir.bin.classes` prints it [default: compile the sources]
    #[arg(long, value_name = "FOLDER")]
    pub classes: Option<PathBuf>,
    /// The compiled tests, as `defects4j export -p dir.bin.tests` prints it
    #[arg(long, value_name = "FOLDER")]
    pub test_classes: Option<PathBuf>,
    /// The libraries, as `defects4j export -p cp.test` prints them [default: those of a POM, and the jars in lib]
    #[arg(long, value_name = "PATHS")]
    pub classpath: Option<String>,
}

/// How many artificial faults to make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amounts {
    pub mutants: usize,
    pub sstubs: usize,
    /// `None` for all.
    pub reverts: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Stage {
    Build,
    Durations,
    Traces,
    Mutants,
}

impl Folders {
    pub fn any(&self) -> bool {
        self.classpath.is_some() || self.named().next().is_some()
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let folders = [&self.sources, &self.test_sources, &self.classes, &self.test_classes];
        let flags = ["sources", "test-sources", "classes", "test-classes"].into_iter().zip(folders);
        flags.filter_map(|(flag, folder)| Some((flag, folder.as_ref()?)))
    }
}

impl Options {
    #[cfg(test)]
    pub fn of(words: &[&str]) -> Self {
        use clap::FromArgMatches;
        let command = Self::augment_args(clap::Command::new("collect").no_binary_name(true));
        Self::from_arg_matches(&command.get_matches_from(words)).unwrap()
    }

    /// A real bug comes with no artificial faults, unless they are asked for.
    pub fn amounts(&self, for_bug: bool) -> Amounts {
        let usually = |amount| if for_bug { 0 } else { amount };
        Amounts {
            mutants: self.mutants.unwrap_or(usually(2000)),
            sstubs: self.sstubs.unwrap_or(usually(50)),
            reverts: self.reverts.or((for_bug && self.earlier.is_empty()).then_some(0)),
        }
    }

    /// One that was given, of those that mean nothing for Python.
    pub fn java_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--module", self.module.is_some()),
            ("--sstubs", self.sstubs.is_some() || self.sstubs_mix.is_some()),
            ("--reverts", self.reverts.is_some()),
            ("--jvm-arg", !self.jvm_arg.is_empty()),
            ("--build-jdk", self.build_jdk.is_some()),
            ("--buggy", self.bug.buggy.is_some()),
            ("--patch", self.bug.patch.is_some() || self.bug.patch_adds_bug),
            ("--name", self.bug.name.is_some()),
            ("A flag for folders of sources or classes", self.folders.any()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// The command that remakes a Python subject.
    pub fn python_command(&self) -> String {
        let (own, is_release) = (&self.python, !Path::new(&self.source).is_dir());
        let mut words = CommandLine::new(&self.source);
        words.flag(
            "with",
            own.with.iter().map(|requirement| {
                if Path::new(requirement).has_root() { folder_name(requirement.as_ref()) } else { requirement.clone() }
            }),
        );
        words.flag("package", own.package.iter().map(|path| path.display()));
        words.0.extend(own.pytest_arg.iter().map(|argument| format!("--pytest-arg={argument}")));
        words.flag("mutants", [self.amounts(false).mutants]);
        words.flag("faults", (is_release || own.commits.is_some() || !self.earlier.is_empty()).then(|| own.faults()));
        words.flag("releases", is_release.then(|| own.releases()));
        words.flag("commits", own.commits);
        words.flag("family", &self.family);
        words.flag("earlier", self.earlier.iter().map(|release| without_place(release)));
        words.finish(self)
    }

    /// The command that remakes a Java subject. Folders appear by name alone, as subjects get shared.
    pub fn command(&self, amounts: Amounts) -> String {
        let mut words = CommandLine::new(&self.source);
        words.0.extend(self.bug.patch_adds_bug.then(|| "--patch-adds-bug".into()));
        words.flag("buggy", self.bug.buggy.iter().map(|tree| folder_name(tree)));
        words.flag("patch", self.bug.patch.iter().map(|patch| folder_name(patch)));
        words.flag("name", &self.bug.name);
        self.folders.named().for_each(|(name, folder)| words.flag(name, [from_tree(folder)]));
        let entries =
            |classpath: &String| std::env::split_paths(classpath.trim()).map(|entry| from_tree(&entry)).join(":");
        words.flag("classpath", self.folders.classpath.iter().map(entries));
        words.flag("build-jdk", self.build_jdk.iter().map(|jdk| folder_name(jdk)));
        words.flag("module", &self.module);
        words.flag("family", &self.family);
        words.flag("earlier", self.earlier.iter().map(|release| without_place(release)));
        words.flag("mutants", [amounts.mutants]);
        words.flag("sstubs", [amounts.sstubs]);
        words.flag("sstubs-mix", self.sstubs_mix.iter().map(|file| folder_name(file)));
        words.flag("reverts", amounts.reverts);
        words.finish(self)
    }
}

struct CommandLine(Vec<String>);

impl CommandLine {
    fn new(source: &str) -> Self {
        Self(vec!["firstfail".into(), "collect".into(), without_place(source)])
    }

    fn flag(&mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) {
        self.0.extend(values.into_iter().flat_map(|value| [format!("--{name}"), value.to_string()]));
    }

    /// With the flags that every language has.
    fn finish(mut self, options: &Options) -> String {
        self.flag("repeats", [options.repeats]);
        self.flag("test-timeout", [options.test_timeout]);
        self.flag("exclude", &options.exclude);
        self.flag("jvm-arg", &options.jvm_arg);
        self.flag("past-defects", options.past_defects);
        self.flag("seed", [options.seed]);
        self.flag("out", [folder_name(&options.out)]);
        shlex::try_join(self.0.iter().map(String::as_str)).unwrap_or_default()
    }
}

fn without_place(source: &str) -> String {
    if Path::new(source).is_dir() { folder_name(Path::new(source)) } else { source.to_owned() }
}

/// A path inside the project's tree says nothing of this machine; any other is cut to its name.
fn from_tree(path: &Path) -> String {
    if path.has_root() || path.starts_with("..") { folder_name(path) } else { path.display().to_string() }
}

pub fn folder_name(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
