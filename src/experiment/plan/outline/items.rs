//! Checks each table and figure against what its kind requires, and fills in the keys that it leaves out.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::scope::ReportScope;
use crate::episode::{Ablation, Setting};
use crate::experiment::plan::methods::MethodRun;
use crate::formats::toml_file::TomlFile;
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::prioritize::{FIRSTFAIL, FIRSTFAIL_TEST, Method, method_stem};
use crate::record::outline::{FigureKind, Outline, ReportItem, TableKind, with_ablations};
use crate::report;
use crate::support::{files, names};

/// What a kind of table or figure cannot do without.
#[derive(Default)]
struct Requirements {
    baselines: bool,
    ablations: bool,
    blind: bool,
    several_settings: bool,
    /// It shows the scores of methods, of any dataset and by any metric.
    scores: bool,
    /// Unless it names methods, it shows only those that compete on the same evidence.
    rivals: bool,
    /// It sets one method against the others.
    lead: bool,
}

impl Requirements {
    fn of_table(kind: TableKind) -> Self {
        use TableKind::*;
        Self {
            baselines: matches!(kind, Datasets | Comparison),
            ablations: kind == TableKind::Ablation,
            several_settings: matches!(kind, Comparison | Overview),
            scores: kind.shows_scores(),
            rivals: matches!(kind, Sweep | Immediacy | Friedman | ScottKnott),
            lead: matches!(kind, Leaderboard | Projects | Overview | Changes),
            ..Self::default()
        }
    }

    fn of_figure(kind: FigureKind) -> Self {
        use FigureKind::*;
        Self {
            baselines: matches!(kind, Boxplots | PValues),
            ablations: kind == FigureKind::Ablation,
            blind: matches!(kind, Training | Orders | Embeddings),
            scores: kind.shows_scores(),
            rivals: matches!(kind, Detection | CriticalDifference | Tradeoff | Immediacy),
            lead: kind == Leads,
            ..Self::default()
        }
    }
}

pub fn complete(outline: &mut Outline, file: &TomlFile, scope: &ReportScope) -> Result<()> {
    scope.check_items(&mut outline.tables, "tables", file, Requirements::of_table)?;
    scope.check_items(&mut outline.figures, "figures", file, Requirements::of_figure)?;
    for (number, item) in outline.tables.iter().enumerate() {
        for column in file.each(&item.columns, &[&"tables", &number, &"columns"]) {
            report::check_column(item, &column.value).context(column.place)?;
        }
    }
    let counts_rows = |item: &ReportItem<FigureKind>| {
        item.kind == FigureKind::Immediacy || (item.kind == FigureKind::Detection && item.setting().knows_change())
    };
    for (number, item) in outline.tables.iter().enumerate().filter(|(_, item)| item.kind == TableKind::Immediacy) {
        scope.check_single_ranks(item).with_context(|| file.place(&[&"tables", &number, &"methods"]))?;
    }
    for (number, item) in outline.figures.iter().enumerate().filter(|(_, item)| counts_rows(item)) {
        scope.check_single_ranks(item).with_context(|| file.place(&[&"figures", &number, &"methods"]))?;
    }
    let is_scored =
        |dataset: &Option<String>| !scope.on_quick_subjects || dataset.iter().all(|name| scope.datasets.contains(name));
    outline.tables.retain(|item| is_scored(&item.dataset));
    outline.figures.retain(|item| is_scored(&item.dataset));
    Ok(())
}

impl ReportScope<'_> {
    fn check_items<Kind: Copy>(
        &self,
        items: &mut [ReportItem<Kind>],
        key: &str,
        file: &TomlFile,
        requirements: fn(Kind) -> Requirements,
    ) -> Result<()> {
        let mut taken: Vec<String> = Vec::new();
        for (number, item) in items.iter_mut().enumerate() {
            let (place, requirements) = (|field: &str| file.place(&[&key, &number, &field]), requirements(item.kind));
            ensure!(
                files::is_plain_name(&item.name),
                "{}: a name becomes a file's; use letters, digits and `-`",
                place("name")
            );
            ensure!(
                !taken.contains(&item.name.to_lowercase()),
                "{}: the name `{}` is taken; choose another",
                place("name"),
                item.name
            );
            taken.push(item.name.to_lowercase());
            ensure!(
                key == "tables" || item.columns.is_empty(),
                "{}: a figure has no columns; remove the key",
                place("columns")
            );
            if item.settings.is_empty() {
                item.settings.push(if requirements.blind { Setting::Blind } else { self.settings()[0] });
            }
            ensure!(
                requirements.several_settings || item.settings.len() == 1,
                "{}: this kind shows one setting; make one for each",
                place("settings")
            );
            ensure!(
                !requirements.blind || item.setting() == Setting::Blind,
                "{}: this kind is drawn for `blind` alone",
                place("settings")
            );
            ensure!(
                !requirements.baselines || !item.baselines.is_empty(),
                "{}: this kind needs `baselines`; name one or more",
                place("baselines")
            );
            self.check_metric_and_rivals(item, &requirements, &place)?;
            if item.methods.is_empty() {
                let all = self.methods(item.setting());
                ensure!(
                    !all.is_empty(),
                    "{}: nothing runs in setting `{}`; add it to a [[runs]]",
                    place("settings"),
                    item.setting()
                );
                let fits = |name: &&String| {
                    !item.baselines.contains(name)
                        && (!requirements.ablations || all.contains(&with_ablations(name)[1]))
                };
                item.methods = all.iter().filter(fits).cloned().collect();
            }
            let named = [
                file.each(&item.methods, &[&key, &number, &"methods"]),
                file.each(&item.baselines, &[&key, &number, &"baselines"]),
            ];
            named
                .iter()
                .flatten()
                .cartesian_product(&item.settings)
                .try_for_each(|(name, &setting)| self.check_method(name, setting))?;
            self.choose_project(&mut item.project).with_context(|| place("project"))?;
        }
        Ok(())
    }

    fn check_metric_and_rivals<Kind>(
        &self,
        item: &mut ReportItem<Kind>,
        requirements: &Requirements,
        place: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        for (key, is_given) in [("dataset", item.dataset.is_some()), ("metric", item.metric.is_some())] {
            ensure!(
                requirements.scores || !is_given,
                "{}: this kind does not compare the scores of methods, so it takes no `{key}`; remove it",
                place(key)
            );
        }
        self.check_dataset(item.dataset.as_ref(), place("dataset"))?;
        ensure!(
            !requirements.lead || item.methods.len() == 1,
            "{}: this kind sets one method against the `baselines`; name just one in `methods`",
            place("methods")
        );
        let setting = item.setting();
        let methods =
            self.methods.iter().filter(|planned| planned.settings().contains(&setting)).map(|planned| &planned.method);
        let rivals = |ablation: Ablation| {
            let is_rival = move |method: &&Method| {
                method.ablation == ablation
                    && method.matrix == MatrixReduction::Full
                    && !method.ties_first
                    && !method.is_optimal()
            };
            methods.clone().filter(is_rival).map(|method| method.name.clone())
        };
        if requirements.lead && item.baselines.is_empty() {
            let lead = &item.methods[0];
            let ablation = methods.clone().find(|method| method.name == *lead).map(|method| method.ablation);
            // On commits `firstfail-test` is `firstfail` with other first weights, and applies to fewer episodes.
            let is_build_model =
                |name: &str| setting.knows_commit() && [FIRSTFAIL, FIRSTFAIL_TEST].contains(&method_stem(name));
            let is_other = |name: &String| {
                method_stem(name) != method_stem(lead) && !(is_build_model(name) && is_build_model(lead))
            };
            item.baselines = rivals(ablation.unwrap_or_default()).filter(is_other).collect();
        } else if requirements.rivals && item.methods.is_empty() {
            item.methods = rivals(Ablation::default()).collect();
        }
        Ok(())
    }

    /// For the kinds that count each row's first failure, of which a mean tells too little.
    fn check_single_ranks<Kind>(&self, item: &ReportItem<Kind>) -> Result<()> {
        let repeats = |run: &MethodRun| run.setting == item.setting() && run.repeats > 1;
        let mut shown = self.methods.iter().filter(|planned| item.all_methods().contains(&planned.method.name));
        if let Some(planned) = shown.find(|planned| planned.runs.iter().any(repeats)) {
            bail!(
                "`{}` has `repeats`, whose means this kind cannot count; leave it out, or use more `seeds`",
                planned.method.name
            );
        }
        Ok(())
    }

    /// One project's details are error analysis, which the lockbox is closed to.
    fn choose_project(&self, project: &mut Option<String>) -> Result<()> {
        let open = self
            .subjects
            .iter()
            .filter(|subject| !subject.record.lockbox)
            .map(|subject| subject.manifest.name.clone())
            .collect_vec();
        match project {
            Some(name) if open.contains(name) => {}
            Some(name) if !self.on_quick_subjects && !self.on_other_subjects => {
                return Err(names::unknown("development subject", name, open));
            }
            _ => *project = open.into_iter().next(),
        }
        Ok(())
    }
}
