//! Guesses which files a command uses, by following names from its words through the text of its scripts.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::footprint::within;
use crate::files;

/// A larger file is data or a binary, and is not searched for names.
const LARGEST_SCRIPT: u64 = 1 << 20;
const SCRIPTS: [&str; 12] = ["", "sh", "bash", "py", "js", "mjs", "ts", "pl", "pm", "rb", "R", "jl"];
const IMPORTS: [&str; 6] = ["import", "from ", "require", "use ", "include", "source"];

/// A file may be a word, a word within a shell's command, the value of `--flag=`, or a Python module.
pub fn in_command(command: &[String], folder: &Path) -> Vec<PathBuf> {
    let inner =
        command.iter().flat_map(|word| shlex::split(&word.replace([';', '=', '<', '&', '|'], " ")).unwrap_or_default());
    let spellings = command.iter().cloned().chain(inner).flat_map(|word| {
        let module = word.replace('.', "/");
        [word, format!("{module}.py"), format!("{module}/__main__.py"), format!("{module}/__init__.py")]
    });
    spellings
        .map(|word| folder.join(word).components().collect::<PathBuf>())
        .filter(|path| is_input(path))
        .unique()
        .collect()
}

/// The scripts and all that they lead to. `folder` is where they run.
pub fn followed(scripts: Vec<PathBuf>, folder: &Path, never: &[PathBuf]) -> Vec<PathBuf> {
    let (mut found, mut next) = (scripts.clone(), 0);
    let roots = scripts.iter().filter_map(|script| script.parent()).chain([folder]).collect_vec();
    while let Some(source) = found.get(next).cloned() {
        next += 1;
        let is_script = SCRIPTS.iter().any(|known| source.extension().unwrap_or_default() == *known)
            || scripts.iter().any(|script| script.extension() == source.extension());
        let is_small = files::stamp(&source).is_some_and(|stamp| stamp.0 <= LARGEST_SCRIPT);
        let Some(text) = (is_script && is_small).then(|| files::read_text(&source).ok()).flatten() else { continue };
        let script = Script::new(&text, source.extension());
        let used =
            source.parent().into_iter().chain(roots.iter().copied()).unique().flat_map(|root| script.uses_in(root));
        found.extend(used.unique().filter(|path| !found.contains(path) && !never.contains(path)).collect_vec());
    }
    found
}

/// A log is what a program writes.
fn is_input(path: &Path) -> bool {
    path.is_file() && path.extension().is_none_or(|extension| extension != "log")
}

struct Script<'a> {
    text: &'a str,
    language: Option<&'a OsStr>,
    /// The words of the lines that bring in modules.
    imported: HashSet<&'a str>,
}

impl<'a> Script<'a> {
    fn new(text: &'a str, language: Option<&'a OsStr>) -> Self {
        let lines = text.lines().filter(|line| IMPORTS.iter().any(|word| line.contains(word)));
        Self { text, language, imported: lines.flat_map(|line| line.split(|c| !is_in_word(c))).collect() }
    }

    fn uses_in(&self, root: &Path) -> Vec<PathBuf> {
        let is_imported =
            |name: Option<&OsStr>| name.and_then(OsStr::to_str).is_some_and(|name| self.imported.contains(name));
        let is_module = |path: &Path| self.language.is_some() && path.extension() == self.language;
        let is_named = |path: &Path| path.extension().is_some() && self.holds_name_of(path);
        let beside = files::entries(root).unwrap_or_default().into_iter().flat_map(|entry| match entry.is_dir() {
            true if self.holds_name_of(&entry) => {
                let is_package = is_imported(entry.file_name());
                within(&entry).flatten().filter(|inner| is_named(inner) || (is_package && is_module(inner))).collect()
            }
            false if is_named(&entry) || (is_module(&entry) && is_imported(entry.file_stem())) => vec![entry],
            _ => Vec::new(),
        });
        let pieces = self.text.split(['"', '\'', '\n']).chain(self.text.split_whitespace());
        let paths = pieces.filter(|piece| piece.contains('/') && Path::new(piece).extension().is_some());
        let elsewhere = paths.map(|path| root.join(path).components().collect::<PathBuf>());
        beside.chain(elsewhere).filter(|path| is_input(path)).collect()
    }

    fn holds_name_of(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stands_alone =
            |at: usize| !self.text[..at].ends_with(is_in_word) && !self.text[at + name.len()..].starts_with(is_in_word);
        self.text.match_indices(&*name).any(|found| stands_alone(found.0))
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::Footprint;
    use crate::scratch::Scratch;

    #[test]
    fn a_command_brings_its_scripts_modules_and_data_but_not_their_neighbours() {
        let scratch = Scratch::new();
        let write = |name: &str, text: &str| scratch.write(&format!("study/{name}"), text);
        write("run.sh", "exec python3 src/mine.py");
        write(
            "src/mine.py",
            "import helper\nfrom pack import x\nout = open('run.log') # study.toml\nfor test in rival: pass",
        );
        write("src/helper.py", "open('my weights (2).json'); Path('data') / 'a.json'; open('../shared.json')");
        let others = ["../shared.json", "my weights (2).json", "data/a.json", "data/b.json", "src/pack/deep/x.py"];
        for name in others.into_iter().chain(["src/rival.py", "src/test.py", "run.log", "out/scores.csv"]) {
            write(name, "");
        }
        let (folder, study) = (scratch.path().join("study"), write("study.toml", ""));
        let scripts = in_command(&["sh", "-c", "cd .; sh run.sh 2> run.log"].map(String::from), &folder);
        let footprint = Footprint::of(&folder, &followed(scripts, &folder, &[study])).unwrap();
        assert_eq!(
            footprint.checksums.keys().join(" | "),
            "../shared.json | data/a.json | my weights (2).json | run.sh | src/helper.py | src/mine.py | src/pack/deep/x.py"
        );
        assert_eq!(footprint.changed(), None);
        let edited = write("src/pack/deep/x.py", "edited");
        assert_eq!(footprint.changed(), Some(edited.as_path()));
    }
}
