//! The features of each test and each method.

use itertools::Itertools;

use super::{Survey, counted, share, tamed};
use crate::subject::{NodeKind, TestIndex};

pub const TEST: usize = 18;
pub const METHOD: usize = 25;

impl Survey<'_> {
    pub(super) fn test_rows(&self) -> Vec<[f32; TEST]> {
        let (evidence, reach) = (self.evidence, &self.reach);
        let (mut named, mut alone) = (vec![0; evidence.tests], vec![0; evidence.tests]);
        evidence.named_by.iter().flatten().for_each(|&test| named[test as usize] += 1);
        reach.measured.iter().filter(|tests| tests.len() == 1).for_each(|tests| alone[tests[0] as usize] += 1);
        let statements = evidence.coverage.as_ref().map(|coverage| &coverage.statements);
        let footprint = |test: TestIndex| statements.map(|units| &units.units_of[test as usize]);
        let twins = evidence.all_tests().counts_by(footprint);
        let classmates = self.affinity.class_counts(&evidence.all_tests().collect_vec());
        let usual = |values: &[f32]| values.iter().map(|value| value.ln_1p()).sum::<f32>() / values.len() as f32;
        let (usual_breadth, wording) = (usual(&reach.breadth), self.wording(|test| named[test] > 0));
        let row = |test: TestIndex| {
            let (at, kills) = (test as usize, evidence.kills.as_ref());
            let killed = kills.map_or(0.0, |kills| kills.killed.total(test) as f32);
            let [words, own_words, failure, absence, extreme] = wording[at];
            [
                tamed(reach.breadth[at]),
                (reach.breadth[at].ln_1p() - usual_breadth) / 2.0,
                tamed(10.0 * reach.credit[at]),
                counted(alone[at]),
                statements.map_or(0.0, |units| tamed(units.credit(test) as f32)),
                statements.map_or(0.0, |units| tamed(share(units.total(test) as f32, reach.breadth[at]))),
                footprint(test).filter(|units| !units.is_empty()).map_or(0.0, |own| counted(twins[&Some(own)] - 1)),
                tamed(classmates[&self.affinity.class_of[at]] as f32) / 2.0,
                counted(named[at]),
                words,
                own_words,
                failure,
                absence,
                extreme,
                tamed(1000.0 * evidence.seconds_of(test) as f32),
                tamed(killed),
                kills.map_or(0.0, |kills| (killed + 0.5) / (kills.judged[at] as f32 + 1.0)),
                kills.map_or(0.0, |kills| tamed(4.0 * kills.killed.credit(test) as f32)),
            ]
        };
        evidence.all_tests().map(row).collect()
    }

    pub(super) fn method_rows(&self) -> Vec<[f32; METHOD]> {
        let (evidence, reach, available) = (self.evidence, &self.reach, self.evidence.available());
        let branches = |method: usize| {
            let kinds = self.nodes_of[method].iter().map(|&node| evidence.program.nodes[node as usize].kind);
            kinds.filter(|kind| matches!(kind, NodeKind::Branch | NodeKind::Switch)).count() as f32
        };
        let class_sizes = self.affinity.sum_by_home(|method| self.size_of(method));
        let class_methods = self.affinity.sum_by_home(|_| 1.0);
        let class_reached = self.affinity.sum_by_home(|method| f32::from(!reach.measured[method].is_empty()));
        let ascending = class_sizes.iter().copied().sorted_by(f32::total_cmp).collect_vec();
        let unmeasured = reach.breadth.iter().filter(|&&breadth| breadth == 0.0).count() as f32 / evidence.tests as f32;
        let row = |(at, method): (usize, &crate::subject::Method)| {
            let (tests, nodes, home) = (&reach.measured[at], &self.nodes_of[at], self.affinity.home_of[at]);
            let verdicts = evidence.mutants_in(at).iter().filter_map(|mutant| mutant.killers.as_ref());
            let (judged, survived) = (verdicts.clone().count(), verdicts.filter(|killers| killers.is_empty()).count());
            let covered = nodes.iter().filter(|&&node| !evidence.tests_covering(node).is_empty()).count();
            let (name, class) = (method.name(), method.class.rsplit(['.', '$']).next());
            [
                tamed(self.size_of(at)),
                tamed(branches(at)),
                share(covered as f32, nodes.len() as f32),
                counted(tests.len()),
                (tests.len() as f32 / evidence.tests as f32).sqrt(),
                counted(reach.guessed[at].len()),
                counted(evidence.named_by[at].len()),
                counted(reach.callers[at].len()),
                counted(reach.callees[at].len()),
                counted(judged),
                share(survived as f32, judged as f32),
                f32::from(name.starts_with('<') || Some(name) == class),
                f32::from(["get", "set", "is"].iter().any(|verb| name.starts_with(verb))),
                f32::from(["equals", "hashCode", "toString", "clone"].contains(&name)),
                f32::from(method.home() != method.class),
                tamed(class_sizes[home]) / 2.0,
                ascending.partition_point(|&size| size < class_sizes[home]) as f32 / ascending.len() as f32,
                tamed(class_sizes[home] / class_methods[home]),
                class_reached[home] / class_methods[home],
                counted(self.affinity.namesakes[home].len()),
                f32::from(evidence.coverage.is_some()),
                f32::from(evidence.kills.is_some()),
                f32::from(available.edges),
                f32::from(method.class_statements.is_some()),
                // A sign of stale traces.
                (10.0 * unmeasured).min(1.0) * f32::from(available.edges),
            ]
        };
        evidence.program.methods.iter().enumerate().map(row).collect()
    }
}
