//! Turns a name such as `gat/no-traces/hidden=16` into a method.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use toml::Value;

use super::Method;
use super::parameters::{Parameters, Values};
use super::rankers::Ranker;
use super::registry::METHODS;
use crate::episode::Ablation;
use crate::names::{self, Located};

const ABLATIONS: [&str; 2] = ["no-traces", "no-mutation"];

/// A study's parameters for a built-in method, or a new name for one.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub place: String,
    pub base: Option<Located<String>>,
    pub values: Values,
    /// These replace `values` when the diff is known.
    pub with_diff: Values,
}

#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    pub definitions: BTreeMap<String, Definition>,
    /// Caps the training of every learned method, for a quick run.
    pub max_epochs: Option<Located<Value>>,
}

impl Catalogue {
    /// Checks every definition, used or not.
    pub fn check(&self) -> Result<()> {
        for (name, definition) in &self.definitions {
            let place = &definition.place;
            ensure!(
                !name.contains('/') && !name.trim().is_empty(),
                "{place}: `{name}` cannot name a method; use a word without `/`"
            );
            let built_in = METHODS.iter().map(|method| method.0);
            match &definition.base {
                Some(base) => ensure!(
                    !built_in.clone().any(|own| own == name),
                    "{}: `{name}` is built in; choose another name, or remove `base`",
                    base.place
                ),
                None if built_in.clone().any(|own| own == name) => {}
                None => {
                    return Err(names::unknown("method", name, built_in)
                        .context(format!("{place} (a new name needs a `base`)")));
                }
            }
            for knows_change in [false, true] {
                self.resolve(&Located { value: name.clone(), place: place.clone() }, knows_change)?;
            }
        }
        Ok(())
    }

    pub fn resolve(&self, name: &Located<String>, knows_change: bool) -> Result<Method> {
        let (mut values, mut ablation) = (Values::new(), Ablation::default());
        let &(built_in, needs, build) = self.gather(name, knows_change, &mut values, &mut ablation, 0)?;
        let read = |values: &Values| {
            let mut parameters = Parameters::new(values);
            anyhow::Ok((build(&mut parameters)?, parameters.finish(built_in)?))
        };
        let (mut approach, mut parameters) = read(&values)?;
        if let Some(cap) = self.max_epochs.clone().filter(|_| parameters.contains_key("max_epochs")) {
            values.insert("max_epochs".into(), cap);
            (approach, parameters) = read(&values)?;
        }
        Ok(Method { name: name.value.clone(), ablation, parameters, needs, approach })
    }

    /// Later sources win: the base, the definition, its `change` table, the suffixes.
    fn gather(
        &self,
        name: &Located<String>,
        knows_change: bool,
        values: &mut Values,
        ablation: &mut Ablation,
        depth: usize,
    ) -> Result<&'static (&'static str, &'static [crate::episode::Need], super::registry::Build)> {
        ensure!(
            depth <= self.definitions.len(),
            "{}: `{}` is its own base; base it on a built-in method",
            name.place,
            name.value
        );
        let mut parts = name.value.split('/');
        let stem = parts.next().unwrap_or_default();
        let definition = self.definitions.get(stem);
        let entry = match definition.and_then(|definition| definition.base.as_ref()) {
            Some(base) => self.gather(base, knows_change, values, ablation, depth + 1)?,
            None => {
                let valid = METHODS.iter().map(|method| method.0).chain(self.definitions.keys().map(String::as_str));
                let found = METHODS.iter().find(|method| method.0 == stem);
                found.ok_or_else(|| names::unknown("method", stem, valid)).context(name.place.clone())?
            }
        };
        if let Some(definition) = definition {
            values.extend(definition.values.clone());
            values.extend(definition.with_diff.clone().into_iter().filter(|_| knows_change));
        }
        for suffix in parts {
            let mut set =
                |key: &str, value: Value| drop(values.insert(key.into(), Located { value, place: name.place.clone() }));
            match suffix.split_once('=') {
                Some((key, value)) => set(key, value.parse().unwrap_or_else(|_| value.into())),
                None if suffix == ABLATIONS[0] => ablation.no_traces = true,
                None if suffix == ABLATIONS[1] => ablation.no_mutation = true,
                None if Ranker::NAMES.contains(&suffix) => set("ranker", suffix.into()),
                None => {
                    return Err(names::unknown("variant", suffix, ABLATIONS.iter().chain(&Ranker::NAMES))
                        .context(name.place.clone()));
                }
            }
        }
        Ok(entry)
    }
}
