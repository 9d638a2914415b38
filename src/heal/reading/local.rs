//! A language model on this machine. A message takes the class whose examples mean most nearly the same.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::Class;
use crate::files;
use crate::formats::tokens;
use crate::learn::bert::{self, Bert};

/// Written for this purpose, and taken from no dataset.
const EXAMPLES: &str = include_str!("examples.txt");
const NEAREST: usize = 2;

pub struct Reader {
    pub(in crate::heal) model: Bert,
    examples: Vec<(&'static str, Vec<f32>)>,
}

/// Without the package in a Java exception's name.
fn words(message: &str) -> String {
    let (name, rest) = message.split_once([':', ' ']).unwrap_or((message, ""));
    let (text, mut words) = (format!("{} {rest}", name.rsplit('.').next().unwrap_or(name)), String::new());
    tokens::each_term(&text.chars().take(400).collect::<String>(), false, |word| words += &format!("{word} "));
    words
}

impl Reader {
    pub fn open(name: &str) -> Result<Self> {
        let folder = if Path::new(name).is_dir() { name.into() } else { downloaded(name)? };
        let model =
            Bert::load(&folder).context("give --model a BERT model such as the default, or remove a damaged copy")?;
        let examples = EXAMPLES.lines().filter_map(|line| line.split_once('\t'));
        Ok(Self { examples: examples.map(|(class, text)| (class, model.embed(&words(text)))).collect(), model })
    }

    pub fn class(&self, message: &str) -> Class {
        let meaning = self.model.embed(&words(message));
        let nearness = |class: &Class| {
            let own = self.examples.iter().filter(|example| example.0 == class.name());
            let cosines = own.map(|example| example.1.iter().zip(&meaning).map(|(a, b)| a * b).sum::<f32>());
            cosines.k_largest_by(NEAREST, f32::total_cmp).sum::<f32>()
        };
        Class::ALL.into_iter().max_by(|a, b| nearness(a).total_cmp(&nearness(b))).unwrap_or(Class::Assertion)
    }
}

/// Through curl, so that the user's proxies and certificates apply.
fn downloaded(name: &str) -> Result<PathBuf> {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        name.split('/').count() <= 2 && name.split('/').all(is_plain),
        "`{name}` is no folder and no model's name; mend --model"
    );
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let home =
        variable("FIRSTFAIL_MODELS").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("firstfail/models")));
    let folder = home.context("found no cache folder; set FIRSTFAIL_MODELS to one")?.join(name.replace('/', "--"));
    if folder.is_dir() {
        return Ok(folder);
    }
    let is_offline = variable("HF_HUB_OFFLINE").is_some_and(|value| value != "0");
    ensure!(!is_offline, "{name} is not in {}, and HF_HUB_OFFLINE is set; give --model its folder", folder.display());
    eprintln!("firstfail: getting {name} into {}", folder.display());
    let hub = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let get = |fresh: &Path, file: &str| {
        let mut curl = Command::new("curl");
        curl.args(
            "--fail --silent --show-error --location --connect-timeout 10 --speed-time 60 --create-dirs".split(' '),
        );
        curl.arg("--output")
            .arg(fresh.join(file))
            .arg("--url")
            .arg(format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/')));
        let output =
            curl.stdin(Stdio::null()).output().context("cannot start curl; install it, or give --model a folder")?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "cannot get {file} of {name}: {}; check the name and the network, or give --model a folder",
            said.trim()
        );
        Ok(())
    };
    files::make_folder(files::folder_of(&folder))?;
    let _lock = files::lock(files::folder_of(&folder));
    if !folder.is_dir() {
        files::replace_folder(&folder, |fresh| bert::FILES.iter().try_for_each(|file| get(fresh, file)))?;
    }
    Ok(folder)
}
