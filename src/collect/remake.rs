//! The command that a subject's manifest gives for making it again. Folders appear by name alone, as subjects get shared.

use std::path::Path;

use itertools::Itertools;

use super::options::{Amounts, Options};
use crate::support::files::real_name;

impl Options {
    /// The command that remakes a Python subject.
    pub fn python_command(&self) -> String {
        let (own, is_release) = (&self.python, !Path::new(&self.source).is_dir());
        let mut words = CommandLine::new(&self.source);
        words.flag(
            "with",
            own.with.iter().map(|requirement| {
                if Path::new(requirement).has_root() { real_name(requirement.as_ref()) } else { requirement.clone() }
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

    /// The command that remakes a Java subject.
    pub fn java_command(&self, amounts: Amounts) -> String {
        let mut words = CommandLine::new(&self.source);
        words.0.extend(self.bug.patch_adds_bug.then(|| "--patch-adds-bug".into()));
        words.flag("buggy", self.bug.buggy.iter().map(|tree| real_name(tree)));
        words.flag("patch", self.bug.patch.iter().map(|patch| real_name(patch)));
        words.flag("name", &self.bug.name);
        self.folders.named().for_each(|(name, folder)| words.flag(name, [from_tree(folder)]));
        let entries =
            |classpath: &String| std::env::split_paths(classpath.trim()).map(|entry| from_tree(&entry)).join(":");
        words.flag("classpath", self.folders.classpath.iter().map(entries));
        words.flag("build-jdk", self.build_jdk.iter().map(|jdk| real_name(jdk)));
        words.flag("module", &self.module);
        words.flag("family", &self.family);
        words.flag("earlier", self.earlier.iter().map(|release| without_place(release)));
        words.flag("mutants", [amounts.mutants]);
        words.flag("sstubs", [amounts.sstubs]);
        words.flag("sstubs-mix", self.sstubs_mix.iter().map(|file| real_name(file)));
        words.flag("reverts", amounts.reverts);
        words.finish(self)
    }
}

/// A recorded command, with another number of pairs.
pub fn with_pairs(command: &str, pairs: usize) -> String {
    let mut words = shlex::split(command).unwrap_or_default();
    let out = words.iter().rposition(|word| word == "--out").unwrap_or(words.len());
    let start = out.checked_sub(2).filter(|&at| words[at] == "--pairs").unwrap_or(out);
    words.splice(start..out, ["--pairs".into(), pairs.to_string()].into_iter().filter(|_| pairs > 0));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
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
        self.flag("own-mutants", options.own_mutants.iter().map(|file| real_name(file)));
        self.0.extend(options.no_kills.then(|| "--no-kills".into()));
        self.flag("seed", [options.seed]);
        self.flag("pairs", (options.pairs > 0).then_some(options.pairs));
        self.flag("out", [real_name(&options.out)]);
        shlex::try_join(self.0.iter().map(String::as_str)).unwrap_or_default()
    }
}

fn without_place(source: &str) -> String {
    if Path::new(source).is_dir() { real_name(Path::new(source)) } else { source.to_owned() }
}

/// A path inside the project's tree says nothing of this machine; any other is cut to its name.
fn from_tree(path: &Path) -> String {
    if path.has_root() || path.starts_with("..") { real_name(path) } else { path.display().to_string() }
}
