//! Checks the tables, figures and claims that a study asks for, and fills in what it leaves out.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::entries::{self, Entry, Slot};
use super::member::Member;
use super::sources;
use super::study::RawStudy;
use crate::episode::{Ablation, Setting};
use crate::formats::scores::METRICS;
use crate::formats::toml_file::TomlFile;
use crate::mutation::thrift::Matrix;
use crate::names::{self, Located};
use crate::prioritize::Method;
use crate::report::claims::{BEST_BASELINE, Claims, Rule};
use crate::report::mutation::claims::MutationClaims;
use crate::report::outline::{FigureKind, Item, Outline, TableKind, with_ablations};
use crate::report::references::References;
use crate::{files, report};

pub struct Scope<'a> {
    pub entries: &'a [Entry],
    pub members: &'a [Member],
    pub datasets: &'a [String],
    pub quick: bool,
    pub on_other_subjects: bool,
}

/// What a kind of table or figure cannot do without.
#[derive(Default)]
struct Demands {
    baselines: bool,
    ablations: bool,
    blind: bool,
    several_settings: bool,
    /// It shows one dataset and metric; and of those, whether it sets one method against the others.
    contest: bool,
    lead: bool,
    /// It shows every variant of a method.
    variants: bool,
}

pub fn complete(study: &RawStudy, file: &TomlFile, scope: &Scope) -> Result<Outline> {
    let mut outline = Outline { tables: study.tables.clone(), figures: study.figures.clone(), ..Outline::default() };
    if outline.tables.is_empty() && outline.figures.is_empty() {
        outline = scope.usual(study.references.is_some());
    }
    outline.notes = study.notes.clone();
    scope.check_items(&mut outline.tables, "tables", file, |kind| Demands {
        baselines: matches!(kind, TableKind::Datasets | TableKind::Comparison),
        ablations: kind == TableKind::Ablation,
        several_settings: kind == TableKind::Comparison,
        contest: matches!(
            kind,
            TableKind::Leaderboard
                | TableKind::Projects
                | TableKind::Immediacy
                | TableKind::Changes
                | TableKind::MutationCost
        ),
        lead: matches!(kind, TableKind::Leaderboard | TableKind::Projects | TableKind::Changes),
        variants: kind == TableKind::MutationCost,
        ..Demands::default()
    })?;
    scope.check_items(&mut outline.figures, "figures", file, |kind| Demands {
        baselines: matches!(kind, FigureKind::Boxplots | FigureKind::PValues),
        ablations: kind == FigureKind::Ablation,
        blind: matches!(kind, FigureKind::Training | FigureKind::Orders | FigureKind::Embeddings),
        contest: matches!(
            kind,
            FigureKind::Detection
                | FigureKind::CriticalDifference
                | FigureKind::Tradeoff
                | FigureKind::Leads
                | FigureKind::Immediacy
                | FigureKind::MutationCost
        ),
        lead: kind == FigureKind::Leads,
        variants: kind == FigureKind::MutationCost,
        ..Demands::default()
    })?;
    let counts_rows = |item: &Item<FigureKind>| {
        item.kind == FigureKind::Immediacy || (item.kind == FigureKind::Detection && item.setting().knows_change())
    };
    for (number, item) in outline.tables.iter().enumerate().filter(|item| item.1.kind == TableKind::Immediacy) {
        scope.check_single_ranks(item).with_context(|| file.place(&[&"tables", &number, &"methods"]))?;
    }
    for (number, item) in outline.figures.iter().enumerate().filter(|item| counts_rows(item.1)) {
        scope.check_single_ranks(item).with_context(|| file.place(&[&"figures", &number, &"methods"]))?;
    }
    if let Some(name) = &study.claims {
        let file = sources::read(&sources::beside(&file.path, name)).with_context(|| file.place(&[&"claims"]))?;
        outline.claims = Some(scope.checked_claims(&file)?);
    }
    if let Some(name) = &study.references {
        let file = sources::read(&sources::beside(&file.path, name)).with_context(|| file.place(&[&"references"]))?;
        outline.references = Some(scope.checked_references(&file)?);
    }
    let needs_references =
        |item: &Item<TableKind>| matches!(item.kind, TableKind::Agreement | TableKind::Misses | TableKind::References);
    if let Some(number) = outline.tables.iter().position(needs_references).filter(|_| outline.references.is_none()) {
        bail!(
            "{}: this kind needs other figures; name their file with `references`",
            file.place(&[&"tables", &number, &"kind"])
        );
    }
    check_mutation(&mut outline, study, file).map(|()| outline)
}

fn check_mutation(outline: &mut Outline, study: &RawStudy, file: &TomlFile) -> Result<()> {
    let own = study.mutation.as_ref();
    let lack = |kind: TableKind| match kind {
        _ if !kind.is_of_mutation() => None,
        TableKind::MutationClaims if own.is_none_or(|own| own.claims.is_none()) => Some("`claims` under [mutation]"),
        TableKind::Releases if own.is_none_or(|own| own.earlier.is_empty()) => Some("`earlier` under [mutation]"),
        TableKind::Prediction | TableKind::PredictionByProject | TableKind::Releases
            if own.is_none_or(|own| own.models.is_empty()) =>
        {
            Some("`models` under [mutation]")
        }
        _ => own.is_none().then_some("a line [mutation]"),
    };
    let tables = outline.tables.iter().enumerate().map(|(number, item)| ("tables", number, item.kind));
    let figures = outline.figures.iter().positions(|item| item.kind == FigureKind::MutationCost);
    for (key, number, kind) in tables.chain(figures.map(|number| ("figures", number, TableKind::MutationCost))) {
        if let Some(lack) = lack(kind) {
            bail!("{}: this kind needs {lack}; add it", file.place(&[&key, &number, &"kind"]));
        }
    }
    if let Some(name) = own.and_then(|own| own.claims.as_ref()) {
        let place = || file.place(&[&"mutation", &"claims"]);
        outline.mutation_claims =
            Some(MutationClaims::read(&sources::read(&sources::beside(&file.path, name)).with_context(place)?)?);
    }
    Ok(())
}

impl Scope<'_> {
    fn settings(&self) -> Vec<Setting> {
        entries::settings(self.entries)
    }

    fn methods(&self, setting: Setting) -> Vec<String> {
        self.entries
            .iter()
            .filter(|entry| entry.settings().contains(&setting))
            .map(|entry| entry.method.name.clone())
            .collect()
    }

    /// For each setting: the methods, each against the first of them, and their bars.
    fn usual(&self, has_references: bool) -> Outline {
        fn item<Kind>(name: &str, title: &str, kind: Kind, setting: Setting, baselines: &[String]) -> Item<Kind> {
            let (name, title) = (format!("{name}-{setting}"), Some(format!("{title}: {setting}")));
            Item {
                name,
                title,
                kind,
                settings: vec![setting],
                methods: Vec::new(),
                baselines: baselines.into(),
                project: None,
                dataset: None,
                metric: None,
            }
        }
        let mut outline = Outline::default();
        if has_references {
            let all = item("", "", TableKind::References, self.settings()[0], &[]);
            outline.tables.push(Item {
                name: "references".into(),
                title: Some("Our figures beside others'".into()),
                ..all
            });
        }
        for setting in self.settings() {
            outline.tables.push(item("methods", "Methods", TableKind::Methods, setting, &[]));
            if let [first, _, ..] = &self.methods(setting)[..] {
                outline.tables.push(item(
                    "comparison",
                    &format!("Against {first}"),
                    TableKind::Comparison,
                    setting,
                    std::slice::from_ref(first),
                ));
            }
            outline.figures.push(item("apfd", "APFD", FigureKind::Apfd, setting, &[]));
        }
        outline
    }

    fn check_method(&self, name: &Located<String>, setting: Setting) -> Result<()> {
        let valid = self.methods(setting);
        ensure!(
            !valid.is_empty(),
            "{}: nothing runs in setting `{setting}`; add it to the `settings` of a [[runs]]",
            name.place
        );
        if valid.contains(&name.value) {
            return Ok(());
        }
        Err(names::unknown("method", &name.value, valid).context(format!(
            "{}: not among the [[runs]] of setting `{setting}`; add it there, or mend the name",
            name.place
        )))
    }

    fn check_items<Kind: Copy>(
        &self,
        items: &mut [Item<Kind>],
        key: &str,
        file: &TomlFile,
        demands: fn(Kind) -> Demands,
    ) -> Result<()> {
        let mut taken: Vec<String> = report::RESERVED_NAMES.map(String::from).into();
        for (number, item) in items.iter_mut().enumerate() {
            let (place, demands) = (|field: &str| file.place(&[&key, &number, &field]), demands(item.kind));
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
            if item.settings.is_empty() {
                item.settings.push(if demands.blind { Setting::Blind } else { self.settings()[0] });
            }
            ensure!(
                demands.several_settings || item.settings.len() == 1,
                "{}: this kind shows one setting; make one for each",
                place("settings")
            );
            ensure!(
                !demands.blind || item.setting() == Setting::Blind,
                "{}: this kind is drawn for `blind` alone",
                place("settings")
            );
            ensure!(
                !demands.baselines || !item.baselines.is_empty(),
                "{}: this kind needs `baselines`; name one or more",
                place("baselines")
            );
            self.check_contest(item, &demands, &place)?;
            if item.methods.is_empty() {
                let all = self.methods(item.setting());
                ensure!(
                    !all.is_empty(),
                    "{}: nothing runs in setting `{}`; add it to a [[runs]]",
                    place("settings"),
                    item.setting()
                );
                let fits = |name: &&String| {
                    !item.baselines.contains(name) && (!demands.ablations || all.contains(&with_ablations(name)[1]))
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

    fn check_contest<Kind>(
        &self,
        item: &mut Item<Kind>,
        demands: &Demands,
        place: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        for (key, is_given) in [("dataset", item.dataset.is_some()), ("metric", item.metric.is_some())] {
            ensure!(
                demands.contest || !is_given,
                "{}: this kind takes no `{key}`; remove it, or use `leaderboard`",
                place(key)
            );
        }
        if let Some(dataset) =
            item.dataset.as_ref().filter(|name| !self.on_other_subjects && !self.datasets.contains(name))
        {
            return Err(names::unknown("dataset", dataset, self.datasets).context(place("dataset")));
        }
        ensure!(
            !demands.lead || item.methods.len() == 1,
            "{}: this kind sets one method against the `baselines`; name just one in `methods`",
            place("methods")
        );
        let setting = item.setting();
        let methods =
            self.entries.iter().filter(|entry| entry.settings().contains(&setting)).map(|entry| &entry.method);
        let rivals = |ablation: Ablation| {
            let is_rival = move |method: &&Method| {
                method.ablation == ablation
                    && method.matrix == Matrix::Full
                    && !method.ties_first
                    && !method.is_optimal()
            };
            methods.clone().filter(is_rival).map(|method| method.name.clone())
        };
        if demands.lead && item.baselines.is_empty() {
            let lead = &item.methods[0];
            let ablation = methods.clone().find(|method| method.name == *lead).map(|method| method.ablation);
            let is_other = |name: &String| name.split('/').next() != lead.split('/').next();
            item.baselines = rivals(ablation.unwrap_or_default()).filter(is_other).collect();
        } else if demands.contest && !demands.variants && item.methods.is_empty() {
            item.methods = rivals(Ablation::default()).collect();
        }
        Ok(())
    }

    /// For the kinds that count each row's first failure, of which a mean tells too little.
    fn check_single_ranks<Kind>(&self, item: &Item<Kind>) -> Result<()> {
        let repeats = |slot: &Slot| slot.setting == item.setting() && slot.repeats > 1;
        let mut shown = self.entries.iter().filter(|entry| item.everyone().contains(&entry.method.name));
        if let Some(entry) = shown.find(|entry| entry.slots.iter().any(repeats)) {
            bail!(
                "`{}` has `repeats`, whose means this kind cannot count; leave it out, or use more `seeds`",
                entry.method.name
            );
        }
        Ok(())
    }

    /// One project's details are error analysis, which the lockbox is closed to.
    fn choose_project(&self, project: &mut Option<String>) -> Result<()> {
        let open = self
            .members
            .iter()
            .filter(|member| !member.record.lockbox)
            .map(|member| member.manifest.name.clone())
            .collect_vec();
        match project {
            Some(name) if open.contains(name) => {}
            Some(name) if !self.quick && !self.on_other_subjects => {
                return Err(names::unknown("development subject", name, open));
            }
            _ => *project = open.into_iter().next(),
        }
        Ok(())
    }

    fn checked_references(&self, file: &TomlFile) -> Result<References> {
        let references: References = file.parse()?;
        for (number, column) in references.columns.iter().enumerate() {
            let place = |key: &str| file.place(&[&"columns", &number, &key]);
            self.check_method(&Located { value: column.method.clone(), place: place("method") }, column.setting)?;
            ensure!(
                METRICS.contains(&column.metric.as_str()),
                names::unknown("metric", &column.metric, METRICS).context(place("metric"))
            );
            ensure!(
                self.on_other_subjects || self.datasets.contains(&column.dataset),
                names::unknown("dataset", &column.dataset, self.datasets).context(place("dataset"))
            );
            ensure!(column.tolerance >= 0.0, "{}: give `tolerance` a number of 0 or more", place("tolerance"));
            ensure!(
                column.figures.values().chain([&column.tolerance]).all(|figure| figure.is_finite()),
                "{}: give finite numbers",
                place("figures")
            );
        }
        Ok(references)
    }

    fn checked_claims(&self, file: &TomlFile) -> Result<Claims> {
        let claims: Claims = file.parse()?;
        ensure!(
            claims.tolerance >= 0.0 && claims.tolerance.is_finite(),
            "{}: give `tolerance` a number of 0 or more",
            file.place(&[&"tolerance"])
        );
        let check = |names: Vec<Located<String>>, setting: Setting, dataset: &Option<String>, place: String| {
            if let Some(dataset) =
                dataset.as_ref().filter(|dataset| !self.on_other_subjects && !self.datasets.contains(dataset))
            {
                return Err(names::unknown("dataset", dataset, self.datasets).context(place));
            }
            let meant = |name: Located<String>| {
                if name.value == BEST_BASELINE { file.each(&claims.baselines, &[&"baselines"]) } else { vec![name] }
            };
            names.into_iter().flat_map(meant).try_for_each(|name| self.check_method(&name, setting))
        };
        for (number, printed) in claims.printed.iter().enumerate() {
            let method = file.located(printed.method.clone(), &[&"printed", &number, &"method"]);
            check(vec![method], printed.setting, &printed.dataset, file.place(&[&"printed", &number, &"dataset"]))?;
        }
        for (number, claim) in claims.claims.iter().enumerate() {
            let place = |key: &str| file.place(&[&"claims", &number, &key]);
            let (complete, wanted) = match claim.rule {
                Rule::NotComparable => (claim.reason.is_some(), "a `reason`"),
                Rule::Clusters => (claim.method.is_some(), "a `method`"),
                Rule::Level => {
                    (claim.method.is_some() && claim.min.or(claim.max).is_some(), "a `method`, and a `min` or a `max`")
                }
                Rule::Beats | Rule::Steadier | Rule::Quicker => {
                    (claim.method.is_some() && !claim.against.is_empty(), "a `method` and `against`")
                }
            };
            ensure!(complete, "{}: give this rule {wanted}", place("rule"));
            let mut methods = file.each(&claim.against, &[&"claims", &number, &"against"]);
            methods.extend(claim.method.clone().map(|value| Located { value, place: place("method") }));
            check(methods, claim.setting, &claim.dataset, place("dataset"))?;
        }
        Ok(claims)
    }
}
