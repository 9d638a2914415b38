//! Turns a name such as `gat/no-traces/hidden=16` into a method.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use toml::Value;

use super::algorithm::Algorithm;
use super::expected_gain::ExpectedGain;
use super::parameters::{Parameters, Values};
use super::rankers::Ranker;
use super::registry::{BuiltIn, Implementation, METHODS, ORIGINAL, built_in};
use super::{ExternalMethod, FIRSTFAIL, Method};
use crate::episode::{Ablation, Setting};
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::support::names::{self, Located};

const TIES_FIRST: &str = "ties-first";
const OWN_DATASET: &str = "own-dataset";
const VARIANTS: [&str; 9] =
    ["no-traces", "no-mutation", "no-graph", "stale", "no-prior", "no-greedy", "pretrained", TIES_FIRST, OWN_DATASET];

/// What a name's definitions and suffixes choose.
#[derive(Default)]
struct Variant {
    values: Values,
    ablation: Ablation,
    matrix: MatrixReduction,
    ties_first: bool,
    pretrained: bool,
    own_dataset: bool,
    hides_built_in: bool,
}

/// Where a chain of bases ends.
enum Root<'a> {
    BuiltIn(&'static BuiltIn, Implementation),
    External(&'a str, &'a ExternalMethod),
}

/// A study's parameters for a built-in method or for one variant of it, a new name for one, or an external method.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub place: String,
    pub base: Option<Located<String>>,
    pub external: Option<ExternalMethod>,
    pub values: Values,
    /// These replace `values` when the diff is known.
    pub with_diff: Values,
    /// A method that runs both on a CI history and on code is two models, and takes only these on a history.
    pub with_history: Values,
    /// These replace `with_history` in the setting `commit`.
    pub with_commit: Values,
}

impl Definition {
    /// Whether it defines a method of the study's own, and does not just set a built-in one's parameters.
    fn is_own_method(&self) -> bool {
        self.base.is_some() || self.external.is_some()
    }

    /// Later values replace earlier ones.
    fn values_in(&self, setting: Setting, history_table_only: bool) -> impl Iterator<Item = (String, Located<Value>)> {
        let general = self.values.iter().filter(move |_| !history_table_only);
        let with_diff = self.with_diff.iter().filter(move |_| setting.knows_change());
        let with_history = self.with_history.iter().filter(move |_| setting.orders_builds());
        let with_commit = self.with_commit.iter().filter(move |_| setting.knows_commit());
        general.chain(with_diff).chain(with_history).chain(with_commit).map(|(key, value)| (key.clone(), value.clone()))
    }
}

/// A method's name without its suffixes.
pub fn method_stem(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

fn is_built_in(name: &str) -> bool {
    built_in().any(|known| known == name)
}

/// The methods that a study can name. A study's own name wins: its method hides a built-in one of the same name.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    /// Parameters of built-in methods, which `definitions` override. A study's own method never gets them.
    pub tuned: BTreeMap<String, Definition>,
    /// The study's `[methods.NAME]` tables.
    pub definitions: BTreeMap<String, Definition>,
    /// Caps the training of every learned method, for a quick run.
    pub max_epochs: Option<Located<Value>>,
}

impl Catalogue {
    /// Turns the definitions read so far into the tuned parameters.
    pub fn keep_as_tuned(&mut self) {
        self.tuned = std::mem::take(&mut self.definitions);
    }

    /// To be called before a study takes this name for a method of its own. Whatever an included file has set under
    /// the name so far was meant for the built-in method.
    pub fn forget_built_in_parameters(&mut self, name: &str) {
        if is_built_in(name) && self.definitions.get(name).is_some_and(|definition| !definition.is_own_method()) {
            self.definitions.retain(|key, _| method_stem(key) != name);
        }
    }

    /// Checks every definition, used or not.
    pub fn check(&self) -> Result<()> {
        for (name, definition) in &self.definitions {
            let place = &definition.place;
            let suffixes = name.matches('/').count();
            ensure!(
                (suffixes == 0 || !definition.is_own_method()) && !name.trim().is_empty(),
                "{place}: `{name}` cannot name a method; use a word without `/`"
            );
            ensure!(suffixes <= 1, "{place}: `{name}` has several suffixes; give parameters to a variant with one");
            if let (Some(base), Some(_)) = (&definition.base, &definition.external) {
                bail!("{}: `{name}` has a `base` and a `command` or `orders`; keep one", base.place);
            }
            if suffixes == 0 && !definition.is_own_method() && !is_built_in(name) {
                return Err(names::unknown("method", name, built_in())
                    .context(format!("{place} (a new name needs a `base`, a `command` or `orders`)")));
            }
            // A method's model for builds may lack the parameter that a suffix sets.
            let has_builds = suffixes == 0 || !definition.with_history.is_empty() || !definition.with_commit.is_empty();
            let settings = [Setting::Blind, Setting::CHANGE, Setting::HISTORY, Setting::COMMIT];
            for setting in settings.into_iter().filter(|setting| has_builds || !setting.orders_builds()) {
                self.resolve(&Located { value: name.clone(), place: place.clone() }, setting)?;
            }
        }
        Ok(())
    }

    pub fn resolve(&self, name: &Located<String>, setting: Setting) -> Result<Method> {
        let mut variant = Variant::default();
        let root = self.collect_variant(name, setting, &mut variant, 0)?;
        let (base, needs) = match root {
            Root::BuiltIn(method, implementation) => (method.name, implementation.needs.to_vec()),
            Root::External(base, external) => (base, external.needs(setting)),
        };
        let Variant { mut values, ablation, matrix, ties_first, pretrained, own_dataset, hides_built_in } = variant;
        let read = |values: &Values| {
            let mut parameters = Parameters::new(values, ablation);
            let algorithm = match root {
                Root::BuiltIn(_, implementation) => (implementation.build)(&mut parameters)?,
                Root::External(_, external) => {
                    let ranker = external.read_parameters(&mut parameters, name)?;
                    Algorithm::External { external: external.clone(), trains: external.trains(setting), ranker }
                }
            };
            anyhow::Ok((algorithm, parameters.finish(base)?))
        };
        let (mut algorithm, mut parameters) = read(&values)?;
        if let Some(cap) = self.max_epochs.clone().filter(|_| parameters.contains_key("max_epochs")) {
            values.insert("max_epochs".into(), cap);
            (algorithm, parameters) = read(&values)?;
        }
        if pretrained {
            algorithm = match algorithm {
                Algorithm::Learned(_, ranker) if base == FIRSTFAIL && !ablation.no_graph => {
                    Algorithm::Pretrained(ranker)
                }
                _ => bail!(
                    "{}: only `{FIRSTFAIL}` on code, with its graph, has a pretrained model; remove `/pretrained`",
                    name.place
                ),
            };
            let is_given = |key: &&String| values.get(*key).is_some_and(|value| value.place == name.place);
            if let Some(key) =
                parameters.keys().filter(is_given).find(|key| !ExpectedGain::KEYS.contains(&key.as_str()))
            {
                bail!(
                    "{}: `{key}` is a parameter of training, which `/pretrained` skips; remove one of them",
                    name.place
                );
            }
            parameters.retain(|key, _| ExpectedGain::KEYS.contains(&key.as_str()));
        }
        let method = Method {
            name: name.value.clone(),
            ablation,
            matrix,
            ties_first: ties_first || matches!(root, Root::BuiltIn(method, _) if method.name == ORIGINAL),
            own_dataset,
            base: base.into(),
            hides_built_in,
            parameters,
            reads_commit: matches!(root, Root::BuiltIn(_, implementation) if implementation.reads_commit),
            needs,
            algorithm,
        };
        ensure!(
            matrix == MatrixReduction::Full || method.uses_mutants(),
            "{}: `{}` reads no mutants here, so another matrix would change nothing; remove that suffix",
            name.place,
            name.value
        );
        ensure!(
            !own_dataset || method.training_key().is_some(),
            "{}: `{}` is not trained on other subjects here; remove `/{OWN_DATASET}`",
            name.place,
            name.value
        );
        Ok(method)
    }

    /// Later sources win: the base or the tuned values, the definition, its `change` table, the suffixes. Among the
    /// tuned values, and among the definitions, those for one of the name's suffixes win over those for its stem.
    fn collect_variant(
        &self,
        name: &Located<String>,
        setting: Setting,
        variant: &mut Variant,
        depth: usize,
    ) -> Result<Root<'_>> {
        ensure!(
            depth <= self.definitions.len(),
            "{}: `{}` is its own base; base it on a built-in method",
            name.place,
            name.value
        );
        let mut parts = name.value.split('/');
        let stem = parts.next().unwrap_or_default();
        let definition = self.definitions.get(stem);
        let root = match self.definitions.get_key_value(stem) {
            Some((_, Definition { base: Some(base), .. })) => {
                self.collect_variant(base, setting, variant, depth + 1)?
            }
            Some((stem, Definition { external: Some(external), .. })) => Root::External(stem, external),
            _ => {
                let valid = built_in()
                    .map(String::from)
                    .chain(self.definitions.keys().filter(|key| !key.contains('/')).cloned());
                let found = METHODS.iter().find(|method| method.name == stem);
                let root = found.and_then(|method| Some(Root::BuiltIn(method, method.implementation(setting)?)));
                root.ok_or_else(|| names::unknown("method", stem, valid)).context(name.place.clone())?
            }
        };
        let Variant { values, ablation, matrix, ties_first, pretrained, own_dataset, hides_built_in } = variant;
        let is_own_method = definition.is_some_and(Definition::is_own_method);
        *hides_built_in |= is_own_method && is_built_in(stem);
        let is_other_model =
            setting.orders_builds() && matches!(root, Root::BuiltIn(method, _) if method.runs_on_code_and_builds());
        let variants = parts.clone().map(|suffix| format!("{stem}/{suffix}"));
        let keys: Vec<String> = [stem.to_owned()].into_iter().chain(variants).collect();
        let tuned = keys.iter().filter_map(|key| self.tuned.get(key)).filter(|_| !is_own_method);
        for source in tuned.chain(keys.iter().filter_map(|key| self.definitions.get(key))) {
            values.extend(source.values_in(setting, is_other_model));
        }
        // A base's suffixes are chosen for one of the two models as well.
        let parts = parts.filter(|suffix| !is_other_model || depth == 0 || *suffix == TIES_FIRST);
        for suffix in parts {
            let mut set =
                |key: &str, value: Value| drop(values.insert(key.into(), Located { value, place: name.place.clone() }));
            match suffix.split_once('=') {
                Some((key, value)) => set(key, value.parse().unwrap_or_else(|_| value.into())),
                None if suffix == "no-traces" => ablation.no_traces = true,
                None if suffix == "no-mutation" => ablation.no_mutation = true,
                None if suffix == "no-graph" => ablation.no_graph = true,
                None if suffix == "stale" => ablation.stale = true,
                None if suffix == "no-prior" => set("prior", false.into()),
                None if suffix == "no-greedy" => set("greedy", false.into()),
                None if suffix == "pretrained" => *pretrained = true,
                None if suffix == OWN_DATASET => *own_dataset = true,
                None if suffix == TIES_FIRST => *ties_first = true,
                None if MatrixReduction::SUFFIXES.contains(&suffix) => {
                    *matrix = MatrixReduction::of_suffix(suffix).unwrap_or_default()
                }
                None if Ranker::NAMES.contains(&suffix) || suffix == Ranker::EXPECTED_GAIN => {
                    set("ranker", suffix.into())
                }
                None => {
                    return Err(names::unknown(
                        "variant",
                        suffix,
                        VARIANTS
                            .iter()
                            .chain(&MatrixReduction::SUFFIXES)
                            .chain(&Ranker::NAMES)
                            .chain(&[Ranker::EXPECTED_GAIN]),
                    )
                    .context(name.place.clone()));
                }
            }
        }
        Ok(root)
    }
}
