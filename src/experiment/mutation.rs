//! A study's `[mutation]`: the analysis of its subjects' mutants, and the trial of the models that predict them.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use itertools::{Itertools, iproduct};
use serde::Serialize;

use super::member::Member;
use super::plan::Plan;
use super::sources;
use super::study::RawMutation;
use crate::cache::{Cache, Key, Stage};
use crate::evaluate::mean;
use crate::formats::toml_file::TomlFile;
use crate::learn::kills::{Kind, Predictor};
use crate::mutation::findings::{Analysis, Findings, Prediction, Price, Release};
use crate::mutation::prediction::{self, Accuracy, Example};
use crate::mutation::thrift::Matrix;
use crate::prioritize::Method;
use crate::subject::{Mutant, Subject};
use crate::support::progress::Progress;
use crate::support::workers;

const LOCKBOX: &str = "the lockbox, together";

/// A study's `[mutation]` after its checks. What is serialized goes into the cache's key.
#[derive(Serialize)]
pub struct Inquiry {
    #[serde(skip)]
    others: Vec<PathBuf>,
    /// Each with the position of the member that it is a release of.
    #[serde(skip)]
    earlier: Vec<(PathBuf, usize)>,
    models: Vec<Kind>,
    /// Of the subjects above.
    stamps: Vec<Option<Vec<u8>>>,
}

impl Inquiry {
    /// Unless it `is_whole`, the study runs on some or other subjects, and only those are analysed.
    pub fn new(raw: &RawMutation, file: &TomlFile, members: &[Member], is_whole: bool) -> Result<Self> {
        let found = |key: &str, names: &[String]| -> Result<Vec<(PathBuf, String)>> {
            let each = file.each(names, &[&"mutation", &key]).into_iter().filter(|_| is_whole).map(|name| {
                let paths =
                    sources::subjects_at(&sources::beside(&file.path, &name.value)).context(name.place.clone())?;
                Ok(paths.into_iter().map(move |path| (path, name.place.clone())))
            });
            each.flatten_ok().collect()
        };
        let release = |(path, place): (PathBuf, String)| {
            let subject = sources::load_subject(&path).context(place.clone())?;
            if let Some(lack) = prediction::lack(&subject) {
                bail!("{place}: it has no {lack}; measure it with `firstfail collect`");
            }
            let is_later = |own: &Member| own.manifest.family == subject.manifest.family && !own.record.lockbox;
            let later = members.iter().position(is_later).with_context(|| {
                format!("{place}: no development subject is of its family, `{}`; add one", subject.manifest.family)
            })?;
            ensure!(
                members[later].manifest.checksums != subject.manifest.checksums,
                "{place}: it is the subject to predict; name another release"
            );
            Ok((path, later))
        };
        let others = found("others", &raw.others)?;
        for (path, place) in others.iter().filter(|own| sources::stamp(&own.0).is_none()) {
            sources::load_subject(path).context(place.clone())?;
        }
        let others = others.into_iter().map(|own| own.0).collect_vec();
        let earlier: Vec<_> = found("earlier", &raw.earlier)?.into_iter().map(release).try_collect()?;
        let stamps = others.iter().chain(earlier.iter().map(|own| &own.0)).map(|path| sources::stamp(path)).collect();
        Ok(Self { others, earlier, models: raw.models.iter().copied().unique().collect(), stamps })
    }
}

/// `None` for a study with no `[mutation]`.
pub fn findings(plan: &Plan, cache: &Cache, threads: usize) -> Result<Option<Findings>> {
    let Some(inquiry) = &plan.mutation else { return Ok(None) };
    let members = plan.members.iter().map(|member| (&member.digest, member.record.lockbox)).collect_vec();
    let key = Key::of_this_build().with("mutation", inquiry).with("subjects", &members);
    let key = key.with("the predictor's teachers", &prediction::teachers_stamp());
    let find = || {
        Ok(Findings {
            subjects: analyses(plan, inquiry, threads)?,
            predictions: predictions(plan, inquiry, threads)?,
            releases: workers::map(&inquiry.earlier, threads, |own| releases(own, plan, inquiry))?.concat(),
            prices: Vec::new(),
        })
    };
    Ok(Some(Findings { prices: prices(plan)?, ..cache.get_or(Stage::Scores, &key, find, |_| true)? }))
}

fn analyses(plan: &Plan, inquiry: &Inquiry, threads: usize) -> Result<Vec<Analysis>> {
    let members = plan.members.iter().map(|member| (member.path(), member.record.lockbox));
    let all = members.chain(inquiry.others.iter().map(|path| (path.as_path(), false))).collect_vec();
    let progress = Progress::new("Analysing mutants", all.len());
    let analyses = workers::map(&all, threads, |&(path, lockbox)| {
        let subject = sources::load_subject(path)?;
        let own = &subject.manifest;
        let row = own.project.as_ref().map_or(&own.name, |project| own.collection.as_ref().unwrap_or(project));
        progress.step();
        Ok(subject.mutants.is_some().then(|| Analysis::of(&subject, if lockbox { LOCKBOX } else { row })))
    })?;
    Ok(analyses.into_iter().flatten().collect())
}

fn tried(member: &Member, example: &Example, model: Kind, predictor: &Predictor) -> Option<Prediction> {
    Some(Prediction {
        subject: member.manifest.name.clone(),
        family: member.manifest.family.clone(),
        lockbox: member.record.lockbox,
        model,
        accuracy: Accuracy::of(&example.lesson.mutants, &predictor.forecast(&example.lesson.casebook))?,
    })
}

fn predictions(plan: &Plan, inquiry: &Inquiry, threads: usize) -> Result<Vec<Prediction>> {
    let members =
        plan.members.iter().filter(|own| !inquiry.models.is_empty() && !own.manifest.first_killer_only).collect_vec();
    let progress = Progress::unless_idle("Predicting kills", members.len());
    let each = workers::map(&members, threads, |member| {
        let subject = Some(sources::load_subject(member.path())?).filter(|own| prediction::lack(own).is_none());
        let example = subject.map(Example::of);
        let all = iproduct!(&example, &inquiry.models).map(|(example, &model)| {
            Ok(tried(member, example, model, &*prediction::stranger(model, &example.family, &example.classes)?))
        });
        let all: Result<Vec<_>> = all.flatten_ok().collect();
        progress.iter().for_each(Progress::step);
        all
    })?;
    Ok(each.concat())
}

fn releases((path, later): &(PathBuf, usize), plan: &Plan, inquiry: &Inquiry) -> Result<Vec<Release>> {
    let member = &plan.members[*later];
    let (old, new) = (sources::load_subject(path)?, sources::load_subject(member.path())?);
    let (earlier, known) = (old.manifest.name.clone(), likenesses(&old).collect::<HashSet<_>>());
    let repeated = mean(likenesses(&new).map(|own| f64::from(known.contains(&own)))).unwrap_or(0.0);
    let (old, new) = (Example::of(old), Example::of(new));
    let others = prediction::teachers(&new.family, &new.classes)?;
    let release = |(&model, with_others): (&Kind, bool)| {
        let others = others.iter().map(|own| own.1).filter(|_| with_others);
        let predictor = Predictor::train(model, &[&old.lesson].into_iter().chain(others).collect_vec(), 0);
        Some(Release {
            earlier: earlier.clone(),
            with_others,
            repeated,
            prediction: tried(member, &new, model, &predictor)?,
        })
    };
    Ok(iproduct!(&inquiry.models, [false, true]).filter_map(release).collect())
}

fn likenesses(subject: &Subject) -> impl Iterator<Item = String> {
    let likeness = |mutant: &Mutant| {
        let program = subject.program.as_ref()?;
        let method = &program.methods[program.method_of(mutant.nodes[0]) as usize];
        Some(format!("{} {} {} {}", method.class, method.signature, mutant.operator, mutant.tokens))
    };
    subject.mutants.iter().flatten().filter_map(likeness)
}

fn prices(plan: &Plan) -> Result<Vec<Price>> {
    let methods = plan.entries.iter().map(|entry| &entry.method).unique_by(|method| &method.name).collect_vec();
    let (matrices, mut shares) = (methods.iter().map(|method| method.matrix).unique().collect_vec(), Vec::new());
    for member in &plan.members {
        let project = member.project()?;
        let whole = Matrix::Full.cost(&project, 0);
        for (&matrix, &seed) in iproduct!(&matrices, &plan.seeds).filter(|_| whole.seconds > 0.0) {
            let own = matrix.cost(&project, seed);
            shares.push((matrix, [own.mutants as f64 / whole.mutants as f64, own.seconds / whole.seconds]));
        }
    }
    let price = |method: &&Method| {
        let matrix = method.uses_mutants().then_some(method.matrix);
        let share =
            |at: usize| mean(shares.iter().filter(|own| Some(own.0) == matrix).map(|own| own.1[at])).unwrap_or(0.0);
        Price { method: method.name.clone(), matrix, mutants: share(0), seconds: share(1) }
    };
    Ok(methods.iter().map(price).collect())
}
