//! `firstfail data`

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use super::terminal;
use crate::experiment;
use crate::import::public::{self, Catalogue};
use crate::report::Cell;
use crate::support::files;

#[derive(Subcommand)]
pub enum Action {
    /// Name the public datasets, and say which of them are here
    List,
    /// Clone a dataset at its pinned commit, check it and convert it, into $FIRSTFAIL_DATA or your data folder
    Get {
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// Convert this copy of its files instead, unchecked; or a folder with such a copy under each NAME
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
        /// Read histories, diffs and sources from the projects' git clones in this folder, each named OWNER/NAME or NAME
        #[arg(long, value_name = "DIR")]
        clones: Option<PathBuf>,
        /// Other pins than those of configs/datasets.toml, as for a mirror
        #[arg(long, value_name = "F")]
        catalogue: Option<PathBuf>,
    },
    /// Get the source text of bundled subjects' tests and edits, from their releases on Maven Central or PyPI
    Sources {
        /// Such as bundled:commons-cli, or bundled:breaking for all of those
        #[arg(required = true, value_name = "SUBJECT")]
        subjects: Vec<PathBuf>,
    },
}

pub fn run(action: &Action) -> Result<String> {
    if let Action::Sources { subjects } = action {
        return subjects.iter().map(|subject| experiment::fetch_source_text(subject)).collect();
    }
    let home = public::home()?;
    let Action::Get { names, from, clones, catalogue } = action else {
        let line = |(name, dataset): (String, public::Dataset)| {
            let here =
                if files::entries(&home.join(&name)).is_ok_and(|found| !found.is_empty()) { "yes" } else { "no" };
            vec![
                ("Dataset", Cell::Text(name)),
                ("Here", Cell::text(here)),
                ("Holds", Cell::Text(dataset.holds)),
                ("Licence", Cell::Text(dataset.licence)),
            ]
        };
        let table = terminal::table(Catalogue::built_in()?.datasets.into_iter().map(line));
        return Ok(format!("{table}\nThey are kept in {}\n", home.display()));
    };
    let catalogue = catalogue.as_deref().map_or_else(Catalogue::built_in, Catalogue::read)?;
    names.iter().try_for_each(|name| catalogue.get(name).map(drop))?;
    let get = |name: &String| {
        let files_of = catalogue.files_of(name)?;
        let copy = from
            .as_ref()
            .map(|folder| Some(folder.join(files_of)).filter(|inner| inner.is_dir()).unwrap_or(folder.clone()));
        let count = catalogue.import(name, copy.as_deref(), clones.as_deref(), &home.join(name))?;
        let dataset = catalogue.get(name)?;
        Ok(format!(
            "data:{name}: {count} subjects in {}\nBy {} Licence: {}.\n",
            home.join(name).display(),
            dataset.credit,
            dataset.licence
        ))
    };
    names.iter().map(get).collect()
}
