//! A prioritizer with its parameters chosen.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::algorithm::{Algorithm, BuildScorer, Model, ModelOutput, PerDiff, TrainedWeights};
use super::expected_gain::Pick;
use super::external::ExternalMethod;
use super::rankers::Ranker;
use super::tail::Tail;
use super::{FIRSTFAIL_TEST, Order, Ties, reasons};
use crate::episode::{Ablation, AvailableEvidence, Builds, Diff, Evidence, Need, Project, Setting, TrainingData};
use crate::learn::Weights;
use crate::learn::exposure::{EnsembleConfig, Forecast};
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::plugin::{self, messages};

pub const UNFIT_MODEL: &str = "a stored model does not fit; run `firstfail cache clean`";

pub struct Method {
    pub name: String,
    pub ablation: Ablation,
    /// The mutants that it ranks with. It is trained with all.
    pub matrix: MatrixReduction,
    /// Of equal tests, the earlier in the suite goes first.
    pub ties_first: bool,
    /// Its model for a subject is trained only on that subject's public dataset or, without one, on subjects of none.
    pub own_dataset: bool,
    /// Every parameter's value, defaults included.
    pub parameters: std::collections::BTreeMap<String, toml::Value>,
    /// The built-in or external method that it is a variant of.
    pub base: String,
    /// It is, or is based on, a study's own method that has the name of a built-in one.
    pub hides_built_in: bool,
    /// It has no way to order a build without its commit.
    pub(super) reads_commit: bool,
    pub(super) needs: Vec<Need>,
    pub(super) algorithm: Algorithm,
}

impl Method {
    pub fn needs(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    /// What the method needs that the evidence, once ablated, lacks.
    pub fn lacks(&self, available: AvailableEvidence) -> Option<Need> {
        self.needs.iter().chain(self.matrix.needs()).copied().find(|&need| !available.has(need, self.ablation))
    }

    /// What it may know of the project when it ranks.
    pub fn evidence(&self, project: &Project, seed: u64) -> Result<Evidence> {
        self.matrix.evidence(project, self.ablation, seed)
    }

    pub fn ties(&self, tests: usize, seed: u64, repeat: u64) -> Ties {
        let seed = Ties::seed_of_repeat(seed, repeat);
        if self.ties_first { Ties::suite_order(tests, seed) } else { Ties::random(tests, seed) }
    }

    pub fn uses_mutants(&self) -> bool {
        let may_use = self.training_key().is_some()
            || self.uses_pretrained()
            || self.external().is_some_and(ExternalMethod::reads_mutants)
            || self.ranker_of_program().is_some_and(Ranker::reads_mutants);
        self.needs.contains(&Need::Mutants) || (may_use && !self.ablation.no_mutation)
    }

    pub fn reads_source_text(&self) -> bool {
        self.needs(Need::SourceText)
            || self.external().is_some_and(|external| external.asks_for(messages::Evidence::Sources))
    }

    /// What it may know of the project's builds.
    pub fn builds<'a>(&self, project: &'a Project, setting: Setting) -> Builds<'a> {
        match self.reads_source_text() {
            true => project.builds_with_text(setting, self.ablation),
            false => project.builds(setting, self.ablation),
        }
    }

    pub(super) fn ranker_of_program(&self) -> Option<&Ranker> {
        let Algorithm::External { ranker, .. } = &self.algorithm else { return None };
        ranker.as_ref()
    }

    /// Those that a program's training is sent. It gets no others, so its model cannot depend on them.
    pub fn training_parameters(&self) -> plugin::Parameters {
        let declaration = self.external().and_then(ExternalMethod::declaration);
        let mut parameters = self.parameters.clone();
        parameters.retain(|key, _| declaration.is_some_and(|own| own.trains_with(key)));
        parameters
    }

    pub fn external(&self) -> Option<&ExternalMethod> {
        let Algorithm::External { external, .. } = &self.algorithm else { return None };
        Some(external)
    }

    pub fn is_pretrained(&self) -> bool {
        matches!(self.algorithm, Algorithm::Pretrained(_))
    }

    /// Whether it uses the built-in model, alone or among other signals.
    pub fn uses_pretrained(&self) -> bool {
        self.is_pretrained() || matches!(&self.algorithm, Algorithm::Heuristic(heuristic) if heuristic.is_pretrained())
    }

    /// Whether it starts from the built-in weights for commits.
    pub fn uses_commit_weights(&self) -> bool {
        self.reads_commit && self.base == FIRSTFAIL_TEST
    }

    pub fn ensemble_config(&self) -> Option<EnsembleConfig> {
        let Algorithm::Learned(learner, _) = &self.algorithm else { return None };
        learner.ensemble_config()
    }

    /// Whether its training can.
    pub fn can_use_gpu(&self) -> bool {
        matches!(&self.algorithm, Algorithm::Learned(learner, _) if learner.can_use_gpu())
    }

    /// Whether a build's commit can change its order.
    pub fn may_read_commit(&self) -> bool {
        self.reads_commit || self.external().is_some()
    }

    /// Whether a subject with this evidence can train it. A built-in learner of builds needs durations only to divide
    /// its scores by them.
    pub fn can_train_on(&self, available: AvailableEvidence) -> bool {
        let is_for_ranking = |need| need == Need::Durations && matches!(self.algorithm, Algorithm::LearnedOnBuilds(_));
        self.lacks(available).is_none_or(is_for_ranking)
    }

    pub fn is_optimal(&self) -> bool {
        matches!(self.algorithm, Algorithm::Optimal)
    }

    /// `remedy` says how to give it a diff.
    pub fn check_setting(&self, setting: Setting, remedy: &str) -> Result<()> {
        if let Some(external) = self.external() {
            return external.check_setting(&self.name, setting, remedy);
        }
        let name = &self.name;
        let orders_builds = matches!(self.algorithm, Algorithm::Builds(_) | Algorithm::LearnedOnBuilds(_));
        ensure!(
            setting.knows_commit() || !self.reads_commit,
            "`{name}` needs a build's commit; use it in a study, in setting `commit`"
        );
        ensure!(
            setting.orders_builds() || !orders_builds,
            "`{name}` needs earlier CI cycles; use it in setting `history`"
        );
        ensure!(
            !setting.orders_builds() || orders_builds || self.is_optimal(),
            "`{name}` cannot order by a CI history; choose one that can, such as `decay`"
        );
        let reads_diff = match &self.algorithm {
            Algorithm::Heuristic(heuristic) => heuristic.reads_diff(),
            other => matches!(other, Algorithm::Change(_)),
        };
        ensure!(setting.knows_change() || !reads_diff, "`{name}` needs a diff; {remedy}");
        Ok(())
    }

    /// `None` for a method that does not order builds itself. `weights` are those of [`Self::train_on_builds`].
    pub fn build_scorer(&self, weights: Option<&Weights>, seed: u64) -> Result<Option<Box<dyn BuildScorer>>> {
        Ok(match &self.algorithm {
            Algorithm::Builds(new) => Some(new(seed)),
            Algorithm::LearnedOnBuilds(learner) => Some(learner.scorer(weights, seed).context(UNFIT_MODEL)?),
            _ => None,
        })
    }

    pub fn train_on_builds(&self, projects: &[Builds], seed: u64) -> Option<Result<Weights>> {
        let Algorithm::LearnedOnBuilds(learner) = &self.algorithm else { return None };
        Some(learner.train(projects, seed))
    }

    /// For a learned method, a key that is equal for methods which can share one trained model.
    pub fn training_key(&self) -> Option<String> {
        match &self.algorithm {
            Algorithm::Learned(learner, _) => Some(format!("{learner:?} {:?}", self.ablation)),
            Algorithm::LearnedOnBuilds(learner) => Some(format!("{learner:?} {:?}", self.ablation)),
            Algorithm::External { trains: true, .. } => {
                Some(format!("{} {:?} {:?}", self.base, self.training_parameters(), self.ablation))
            }
            _ => None,
        }
    }

    pub fn train(&self, training: &TrainingData) -> Option<TrainedWeights> {
        let Algorithm::Learned(learner, _) = &self.algorithm else { return None };
        Some(learner.train(training))
    }

    /// The families that it learns from, and those that decide when its training stops. If the members of an ensemble
    /// validate on different families, each of those is learnt from by another member.
    pub fn families(&self, training: &TrainingData) -> [Vec<String>; 2] {
        let validating = match &self.algorithm {
            Algorithm::Learned(learner, _) => learner.validation_families(training),
            _ => vec![&training.validation[0].family],
        };
        let trained_on =
            training.examples.iter().chain(training.validation.iter().filter(|_| !validating.iter().all_equal()));
        [
            trained_on.map(|example| example.family.clone()).unique().collect(),
            validating.into_iter().unique().cloned().collect(),
        ]
    }

    /// `None` for weights that this method's training did not give.
    pub fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>> {
        let Algorithm::Learned(learner, _) = &self.algorithm else { return None };
        learner.restore(weights)
    }

    /// The model that training under that seed starts from, if the method embeds tests.
    pub fn untrained(&self, seed: u64) -> Option<Box<dyn Model>> {
        let Algorithm::Learned(learner, _) = &self.algorithm else { return None };
        learner.restore(&learner.initial_weights(seed)?)
    }

    /// Gives whole orders for one project. `evidence` is ablated already, and a learned method has its `model`.
    pub fn prepare<'a>(
        &'a self,
        evidence: &'a Evidence,
        model: Option<&'a dyn Model>,
        ties: &'a Ties,
        knows_change: bool,
    ) -> PerDiff<'a, Order> {
        let near_diff: PerDiff<Order> = match &self.algorithm {
            Algorithm::Blind(order) => {
                let order = order(evidence, ties);
                return Box::new(move |_| order.clone());
            }
            Algorithm::Change(order) => {
                Box::new(move |diff| diff.map_or(Vec::new(), |diff| order(evidence, diff, ties)))
            }
            Algorithm::Heuristic(heuristic) if heuristic.reads_diff() => heuristic.prepare(evidence, ties),
            Algorithm::Heuristic(heuristic) => return heuristic.prepare(evidence, ties),
            Algorithm::Builds(_) | Algorithm::LearnedOnBuilds(_) | Algorithm::Optimal | Algorithm::External { .. } => {
                unreachable!("`{}` does not read evidence", self.name)
            }
            Algorithm::Learned(_, ranker) | Algorithm::Pretrained(ranker) => {
                let answer = model.expect("a learned method is trained before it ranks").prepare(evidence, ties);
                Box::new(move |diff| match (answer(diff), ranker) {
                    (ModelOutput::Order(order), _) => order,
                    (ModelOutput::Scores(scores), _) => ranker.order(&scores, evidence, ties),
                    (ModelOutput::Forecast(forecast), Ranker::ExpectedGain(gain)) => {
                        gain.picks(&forecast, evidence, ties).iter().map(|pick| pick.test).collect()
                    }
                    (ModelOutput::Forecast(_), _) => unreachable!("`{}` cannot rank by a forecast", self.name),
                })
            }
        };
        let tail = Tail::new(evidence, ties, knows_change, self.ablation);
        Box::new(move |diff| tail.complete(near_diff(diff), diff, evidence, ties))
    }

    pub fn explains(&self) -> bool {
        matches!(
            self.algorithm,
            Algorithm::Builds(_) | Algorithm::Learned(_, Ranker::ExpectedGain(_)) | Algorithm::Pretrained(_)
        )
    }

    /// Why each of the first `count` tests is there, as far as a forecast placed it.
    pub fn reasons(
        &self,
        evidence: &Evidence,
        model: &dyn Model,
        ties: &Ties,
        diff: Option<&Diff>,
        count: usize,
    ) -> Vec<String> {
        let (picks, forecast) = self.picks(evidence, model, ties, diff).unwrap_or_default();
        picks.iter().take(count).map(|pick| reasons::of_pick(pick, &forecast, evidence)).collect()
    }

    fn picks(
        &self,
        evidence: &Evidence,
        model: &dyn Model,
        ties: &Ties,
        diff: Option<&Diff>,
    ) -> Option<(Vec<Pick>, Forecast)> {
        let (
            Algorithm::Learned(_, Ranker::ExpectedGain(gain)) | Algorithm::Pretrained(Ranker::ExpectedGain(gain)),
            ModelOutput::Forecast(forecast),
        ) = (&self.algorithm, model.prepare(evidence, ties)(diff))
        else {
            return None;
        };
        Some((gain.picks(&forecast, evidence, ties), forecast))
    }
}
