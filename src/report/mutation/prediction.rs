//! A study's tables of predicted kills.

use itertools::Itertools;

use super::cells::headed;
use crate::evaluate::{bootstrap, mean};
use crate::learn::kills::Kind;
use crate::mutation::findings::{Findings, Prediction, Release};
use crate::report::table::{Cell, Line};
use crate::report::tables::Content;

const METHOD: &str = "AUC is over the pairs of a mutant and a test that covers it, within each project, so widely covered mutants weigh most. Mutant AUC is of whether \
    any test kills a covered mutant. The score is the share killed of the mutants whose killers are known, and its error is in points.";

fn kinds(findings: &Findings) -> Vec<Kind> {
    findings.predictions.iter().map(|own| own.model).unique().collect()
}

fn of(findings: &Findings, model: Kind) -> impl Iterator<Item = &Prediction> + Clone {
    findings.predictions.iter().filter(move |own| own.model == model)
}

fn error(own: &Prediction) -> f64 {
    own.accuracy.predicted_score - own.accuracy.score
}

pub fn models(findings: &Findings) -> Content {
    let Some(&first) = kinds(findings).first() else {
        return (Vec::new(), "No subject has what the models read.".into());
    };
    let line = |model: Kind| {
        let all = || of(findings, model);
        let aucs = || all().filter_map(|own| Some((own, own.accuracy.auc?)));
        let mut line = vec![
            ("AUC", Cell::estimate(bootstrap::estimate(aucs().map(|own| (own.0.family.as_str(), own.1))), 3)),
            ("Lockbox AUC", Cell::number(mean(aucs().filter(|own| own.0.lockbox).map(|own| own.1)), 3)),
            ("Mutant AUC", Cell::number(mean(all().filter_map(|own| own.accuracy.mutant_auc)), 3)),
            ("Score error", Cell::percent(mean(all().map(|own| error(own).abs())), 1)),
            ("Bias", Cell::percent(mean(all().map(error)), 1)),
        ];
        let lead = |(ours, theirs): (&'_ Prediction, &Prediction)| Some(ours.accuracy.auc? - theirs.accuracy.auc?);
        let leads = of(findings, first).zip(all()).filter_map(|own| Some((own.0, lead(own)?))).collect_vec();
        let estimate = |lockbox_only: bool| {
            let chosen = leads.iter().filter(|own| own.0.lockbox || !lockbox_only);
            Cell::estimate(bootstrap::estimate(chosen.map(|own| (own.0.family.as_str(), own.1))), 3)
        };
        if model != first {
            line.extend([("Lead", estimate(false)), ("Lockbox lead", estimate(true))]);
            line.push(("Projects won", Cell::count(leads.iter().filter(|own| own.1 > 0.0).count())));
        }
        headed("Model", model.name(), line)
    };
    let guess = |own: &Prediction| {
        let others = of(findings, first).filter(|other| other.family != own.family && !other.lockbox);
        let kill_rate = mean(others.map(|other| other.accuracy.score / other.accuracy.covered))?;
        Some((own.accuracy.covered * kill_rate - own.accuracy.score).abs())
    };
    let guessed = mean(of(findings, first).filter_map(guess)).map(|error| {
        format!(
            " With no model, the covered share times the other development projects' kill rate errs by {:.1}.",
            100.0 * error
        )
    });
    let note = format!(
        "Means over {} projects, each predicted by a model of the bundled development projects of other families, from \
         one seed. {METHOD}{} Leads and Projects won are those of {} over that row's model.",
        of(findings, first).count(),
        guessed.unwrap_or_default(),
        first.name()
    );
    (kinds(findings).into_iter().map(line).collect(), note)
}

pub fn projects(findings: &Findings) -> Content {
    let open = findings.predictions.iter().filter(|own| !own.lockbox).map(|own| own.subject.as_str()).unique();
    let line = |subject: Option<&str>| {
        let all =
            |model| of(findings, model).filter(move |own| subject.map_or(own.lockbox, |name| own.subject == name));
        let first = all(*kinds(findings).first()?);
        let mut line: Line = vec![
            ("Pairs", Cell::count(first.clone().map(|own| own.accuracy.pairs).sum())),
            ("Score (%)", Cell::percent(Some(mean(first.clone().map(|own| own.accuracy.score))?), 1)),
            ("Predicted (%)", Cell::percent(mean(first.map(|own| own.accuracy.predicted_score)), 1)),
        ];
        let auc = |model: Kind| (model.name(), Cell::number(mean(all(model).filter_map(|own| own.accuracy.auc)), 3));
        line.extend(kinds(findings).into_iter().map(auc));
        Some(headed("Project", subject.unwrap_or("the lockbox's mean"), line))
    };
    let note = format!("Each model's AUC, and the first one's predicted score. {METHOD}");
    (open.map(Some).chain([None]).filter_map(line).collect(), note)
}

pub fn releases(findings: &Findings) -> Content {
    let line = |all: &[Release]| {
        let (first, own) = (&all[0], &all[0].prediction);
        let with = |others: bool| all.iter().find(|own| own.with_others == others).map(|own| &own.prediction);
        let unseen = of(findings, own.model).find(|other| other.subject == own.subject);
        let auc = |own: Option<&Prediction>| Cell::number(own.and_then(|own| own.accuracy.auc), 3);
        vec![
            ("Subject", Cell::text(&own.subject)),
            ("Earlier release", Cell::text(&first.earlier)),
            ("Repeated (%)", Cell::percent(Some(first.repeated), 1)),
            ("Model", Cell::text(own.model.name())),
            ("AUC from the release", auc(with(false))),
            ("From other projects", auc(unseen)),
            ("From both", auc(with(true))),
            ("Score error from the release", Cell::percent(with(false).map(error), 1)),
        ]
    };
    let rows = findings.releases.chunk_by(|a, b| a.earlier == b.earlier && a.prediction.model == b.prediction.model);
    let note = format!(
        "Repeated mutants have one of the same method, operator and words in the earlier release, so a model may recall them. {METHOD}"
    );
    (rows.map(line).collect(), note)
}
