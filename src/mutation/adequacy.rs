//! How well a suite tests some of a program: by coverage, and by weak and strong mutation.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::subject::{CoverageCount, CoverageGoals, Mutant, MutantAnalysis, NodeKind, Subject};

/// A status that contains one of these means that the tool detected the mutant, even if it names no killer.
const DETECTED: [&str; 5] = ["kill", "time", "memory", "fail", "exc"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MutantOutcome {
    Killed,
    /// It was not run, or could not be.
    Unjudged,
    Equivalent,
    Unreached,
    Uninfected,
    /// Its state differed, and no test noticed.
    Unpropagated,
    /// It survived, and whether its state differed was not observed.
    Survived,
}

impl MutantOutcome {
    pub fn of(mutant: &Mutant, analysis: Option<&MutantAnalysis>, knows_reach: bool) -> Self {
        let status = mutant.status.to_lowercase();
        match (&mutant.killers, analysis.and_then(|own| own.infecting.as_ref())) {
            (Some(killers), _) if !killers.is_empty() => Self::Killed,
            (None, _) if DETECTED.iter().any(|word| status.contains(word)) && !status.contains("runtime") => {
                Self::Killed
            }
            (None, _) => Self::Unjudged,
            _ if analysis.is_some_and(|own| own.is_equivalent) => Self::Equivalent,
            (_, Some(infecting)) if !infecting.is_empty() => Self::Unpropagated,
            _ if knows_reach && mutant.covering.is_empty() => Self::Unreached,
            (_, Some(_)) => Self::Uninfected,
            (_, None) => Self::Survived,
        }
    }

    pub fn is_survivor(self) -> bool {
        !matches!(self, Self::Killed | Self::Unjudged)
    }
}

/// Of the mutants whose infection can be observed, how many are reached, infect the state, and propagate to a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PropagationCounts {
    pub observed: usize,
    pub reached: usize,
    pub infected: usize,
    pub propagated: usize,
    /// Killed with no infection seen, which counts as infected. It tells how far the probes can be trusted.
    pub unexplained: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AdequacyMeasures {
    pub lines: CoverageCount,
    pub statements: CoverageCount,
    pub goals: CoverageGoals,
    /// Without the equivalent mutants and those that were not run.
    pub mutants: CoverageCount,
    pub equivalent: usize,
    pub unjudged: usize,
    pub funnel: PropagationCounts,
}

pub struct Adequacy<'a> {
    subject: &'a Subject,
    /// One for each mutant.
    pub outcomes: Vec<MutantOutcome>,
    /// By method: each of its statements' lines, and whether a test runs the statement.
    statements: Vec<Vec<(u32, bool)>>,
}

impl<'a> Adequacy<'a> {
    pub fn of(subject: &'a Subject) -> Self {
        let mutants = subject.mutants.as_deref().unwrap_or_default();
        // Some tools list a mutant's killers alone, and so no test for a survivor.
        let knows_reach = !subject.mutant_analyses.is_empty()
            || mutants.iter().any(|own| Some(&own.covering) != own.killers.as_ref() && own.killers.is_some());
        let outcome = |(at, mutant)| MutantOutcome::of(mutant, subject.mutant_analyses.get(at), knows_reach);
        let mut statements = vec![Vec::new(); subject.program.as_ref().map_or(0, |program| program.methods.len())];
        // Only a collected program has edges. An imported one holds just the units that some tool named.
        let whole = subject.program.as_ref().filter(|program| !program.edges.is_empty());
        if let Some((program, traces)) = whole.zip(subject.traces.as_ref()) {
            let mut ran = vec![false; program.nodes.len()];
            traces.iter().flat_map(|trace| &trace.nodes).for_each(|&(node, _)| ran[node as usize] = true);
            for (node, ran) in program.nodes.iter().zip(ran).filter(|(node, _)| node.kind != NodeKind::Method) {
                // What runs when a class or module loads is in no test's trace.
                if !["<clinit>()V", "(body)"].contains(&program.methods[node.method as usize].signature.as_str()) {
                    statements[node.method as usize].push((node.line, ran));
                }
            }
        }
        Self { subject, outcomes: mutants.iter().enumerate().map(outcome).collect(), statements }
    }

    pub fn whole(&self) -> AdequacyMeasures {
        self.measure(0..self.statements.len(), 0..self.outcomes.len())
    }

    pub fn measure(
        &self,
        methods: impl IntoIterator<Item = usize>,
        mutants: impl IntoIterator<Item = usize>,
    ) -> AdequacyMeasures {
        let (mut measures, mut lines) = (AdequacyMeasures::default(), HashMap::new());
        for method in methods {
            let file = self.subject.program.as_ref().map(|program| &program.methods[method].file);
            for &(line, ran) in &self.statements[method] {
                measures.statements.count(ran);
                if line > 0 {
                    *lines.entry((file, line)).or_insert(false) |= ran;
                }
            }
            measures.goals += self.subject.goals.get(method).copied().unwrap_or_default();
        }
        measures.lines = lines.into_values().collect();
        mutants
            .into_iter()
            .for_each(|mutant| measures.count(self.outcomes[mutant], self.subject.mutant_analyses.get(mutant)));
        measures
    }
}

impl AdequacyMeasures {
    fn count(&mut self, outcome: MutantOutcome, analysis: Option<&MutantAnalysis>) {
        match outcome {
            MutantOutcome::Equivalent => return self.equivalent += 1,
            MutantOutcome::Unjudged => return self.unjudged += 1,
            _ => self.mutants.count(outcome == MutantOutcome::Killed),
        }
        if let Some(infecting) = analysis.and_then(|own| own.infecting.as_ref()) {
            self.funnel += PropagationCounts {
                observed: 1,
                reached: (outcome != MutantOutcome::Unreached).into(),
                infected: matches!(outcome, MutantOutcome::Killed | MutantOutcome::Unpropagated).into(),
                propagated: (outcome == MutantOutcome::Killed).into(),
                unexplained: (outcome == MutantOutcome::Killed && infecting.is_empty()).into(),
            };
        }
    }

    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for own in all {
            sum.lines += own.lines;
            sum.statements += own.statements;
            sum.goals += own.goals;
            sum.mutants += own.mutants;
            sum.equivalent += own.equivalent;
            sum.unjudged += own.unjudged;
            sum.funnel += own.funnel;
        }
        sum
    }
}

impl std::ops::AddAssign for PropagationCounts {
    fn add_assign(&mut self, other: Self) {
        self.observed += other.observed;
        self.reached += other.reached;
        self.infected += other.infected;
        self.propagated += other.propagated;
        self.unexplained += other.unexplained;
    }
}
