//! Which lessons each member of an ensemble learns from, and which judge it. The same for every kind of model.

use itertools::Itertools;

use super::lesson::{Lesson, Syllabus};
use crate::episode::{Ablation, Evidence, Example, Training};
use crate::graph::survey::Survey;
use crate::learn::Schedule;
use crate::support::seed;

/// The most faults of a dataset that are learnt from: with all the evidence, and with each lesser view of it.
const FAULTS: [usize; 2] = [192, 48];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regimen {
    /// Models whose corrections are averaged. Each is judged on another family, so that together they learn from all.
    pub members: usize,
    pub alpha: f64,
    pub schedule: Schedule,
}

impl Regimen {
    /// By member, the family that it is judged on.
    pub fn judges(self, training: &Training) -> Vec<&String> {
        let all = training.examples.iter().chain(&training.validation).map(|example| &example.family);
        let families = all.sorted().dedup().collect_vec().into_iter().cycle();
        families.skip_while(|&family| *family != training.validation[0].family).take(self.members).collect()
    }
}

pub struct Curriculum<T> {
    /// For each project: a lesson with all its evidence, then one for each way in which a user's may fall short.
    pub projects: Vec<Vec<T>>,
    /// By member and project: whether it only judges.
    held: Vec<Vec<bool>>,
}

impl<T> Curriculum<T> {
    pub fn new(regimen: Regimen, training: &Training, prepare: impl Fn(&Survey, Lesson) -> T) -> Self {
        let all = training.examples.iter().chain(&training.validation).collect_vec();
        let lessons = |example: &&Example| {
            // Blind, the versions of an imported family share their faults.
            let is_twin = |other: &&&Example| {
                other.family == example.family && other.evidence.available().edges == example.evidence.available().edges
            };
            let copies = if training.knows_change { 1 } else { all.iter().filter(is_twin).count() };
            let lesson = |(at, view): (usize, Evidence)| {
                let syllabus = Syllabus {
                    knows_change: training.knows_change,
                    alpha: regimen.alpha,
                    faults: FAULTS[at.min(1)],
                    share: 1.0 / copies as f64,
                };
                let (survey, rng) =
                    (Survey::new(&view), &mut seed::stream(training.seed, &[&example.name, &at.to_string()]));
                let lesson = Lesson::new(syllabus, example, &survey, rng);
                (!lesson.faults.is_empty()).then(|| prepare(&survey, lesson))
            };
            views(&example.evidence, training.knows_change).enumerate().filter_map(lesson).collect()
        };
        let is_one_family = all.iter().map(|example| &example.family).all_equal();
        let held = |judge: &String| match is_one_family {
            true => (0..all.len()).map(|at| at >= training.examples.len()).collect(),
            false => all.iter().map(|example| example.family == *judge).collect(),
        };
        Self {
            projects: all.iter().map(lessons).collect(),
            held: regimen.judges(training).into_iter().map(held).collect(),
        }
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Curriculum<U> {
        let projects = self.projects.into_iter().map(|lessons| lessons.into_iter().map(&convert).collect());
        Curriculum { projects: projects.collect(), held: self.held }
    }

    /// Of each project's lessons, the first, and the others in turn.
    pub fn lessons(&self, member: usize, round: usize) -> impl Iterator<Item = &T> {
        self.projects.iter().enumerate().filter(move |(at, _)| !self.held[member][*at]).flat_map(
            move |(at, lessons)| {
                let lesser = (round + at).checked_rem(lessons.len().saturating_sub(1)).map(|turn| &lessons[1 + turn]);
                lessons.first().into_iter().chain(lesser)
            },
        )
    }

    pub fn exams(&self, member: usize) -> impl Iterator<Item = &T> {
        self.projects
            .iter()
            .zip(&self.held[member])
            .filter(|project| *project.1)
            .filter_map(|project| project.0.first())
    }
}

fn views(evidence: &Evidence, knows_change: bool) -> impl Iterator<Item = Evidence> {
    let (traces, mutants, edges) = (evidence.coverage.is_some(), evidence.kills.is_some(), evidence.available().edges);
    let no_mutation = Ablation { no_mutation: true, ..Ablation::default() };
    let ablations = [
        (true, Ablation::default()),
        (mutants && traces, no_mutation),
        (edges && traces, Ablation { stale: true, ..no_mutation }),
        (edges && traces, Ablation { no_graph: true, ..no_mutation }),
        (edges && (traces || mutants), Ablation { no_traces: true, ..no_mutation }),
        (mutants && traces, Ablation { no_traces: true, no_graph: true, ..Ablation::default() }),
    ];
    // An edit names nodes, which a coarse view does not have.
    let coarse = (edges && traces && !knows_change).then_some(evidence).into_iter().map(Evidence::coarse);
    ablations.into_iter().filter(|view| view.0).map(|view| evidence.ablated(view.1)).chain(coarse)
}
