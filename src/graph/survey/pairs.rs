//! The features of a unit and a test together.

use itertools::Itertools;

use super::{Kind, Site, Survey, counted, share, tamed, union};
use crate::subject::TestIndex;

pub const PAIR: usize = 19;

/// What a test does in a site's method.
#[derive(Clone, Default)]
struct Dealings {
    covered: f32,
    covered_changes: f32,
    judged: f32,
    killed: f32,
    /// Each mutant being divided among its killers.
    kill_credit: f32,
    shared_words: f32,
}

impl Survey<'_> {
    /// A row for each of the `wanted` tests of each unit, in that order.
    pub(super) fn pair_rows(&self, site: &Site, wanted: &[(usize, Vec<TestIndex>)], rows: &mut Vec<[f32; PAIR]>) {
        let (reach, method, coverage) = (&self.reach, site.method, self.evidence.coverage.as_ref());
        let everyone = union(wanted.iter().map(|own| &own.1[..]));
        let (dealings, totals) = self.dealings(site, &everyone);
        for (unit, tests) in wanted.iter().map(|(unit, tests)| (&site.units[*unit], tests)) {
            let (node, count) = (unit.nodes[0], unit.tests.len() as f32);
            let classmates = self.affinity.class_counts(&unit.tests);
            let usual_breadth = unit.tests.iter().map(|&test| self.tests[test as usize][0]).sum::<f32>() / count;
            let usual_credit = unit.tests.iter().map(|&test| self.tests[test as usize][2]).sum::<f32>() / count;
            let usual_runs = coverage.map_or(0.0, |coverage| {
                share(coverage.node_counts[node as usize] as f32, coverage.covered_by[node as usize].len() as f32)
            });
            rows.extend(tests.iter().map(|&test| {
                let (at, own) = (test as usize, &dealings[everyone.partition_point(|&other| other < test)]);
                let ([same_name, like_name, same_package], depth) =
                    (self.affinity.between(test, method), reach.depth(test, method));
                // Imported coverage often has no counts, and the search is dear.
                let runs = coverage
                    .filter(|_| usual_runs > 1.0)
                    .map_or(usual_runs, |coverage| coverage.count(test, node) as f32);
                [
                    f32::from(same_name),
                    f32::from(like_name),
                    f32::from(same_package),
                    f32::from(depth == Some(0)),
                    depth.map_or(0.0, |depth| 1.0 / f32::from(depth + 1)),
                    f32::from(unit.kind != Kind::Mutant && reach.is_unknown(test, method)),
                    tamed(runs),
                    tamed(runs) - tamed(usual_runs),
                    share(1.0, reach.measured[method].len() as f32 * reach.credit[at]).min(1.0).sqrt(),
                    2.0 * (self.tests[at][0] - usual_breadth),
                    2.0 * (self.tests[at][2] - usual_credit),
                    counted(classmates[&self.affinity.class_of[at]] as usize) - tamed(count),
                    share(own.covered, totals.covered),
                    share(own.covered_changes, totals.covered_changes),
                    tamed(own.judged),
                    (own.killed - own.judged / 2.0) / (own.judged + 1.0) * 2.0,
                    share(own.kill_credit, totals.kill_credit).sqrt(),
                    self.class_kills
                        .get(&(test, self.affinity.home_of[method]))
                        .map_or(0.0, |&kills| tamed(4.0 * kills)),
                    share(own.shared_words, totals.shared_words),
                ]
            }));
        }
    }

    /// For each of the tests, which are ascending, and for one that did everything.
    fn dealings(&self, site: &Site, tests: &[TestIndex]) -> (Vec<Dealings>, Dealings) {
        let (mut each, mut totals) = (vec![Dealings::default(); tests.len()], Dealings::default());
        let mut credit = |doers: &[TestIndex], add: &dyn Fn(&mut Dealings)| {
            add(&mut totals);
            if doers.len() < tests.len() {
                doers.iter().filter_map(|test| tests.binary_search(test).ok()).for_each(|at| add(&mut each[at]));
            } else {
                tests.iter().positions(|test| doers.binary_search(test).is_ok()).for_each(|at| add(&mut each[at]));
            }
        };
        for unit in site.units.iter().filter(|unit| unit.kind == Kind::Code) {
            credit(&unit.tests, &|own| {
                own.covered += unit.nodes.len() as f32;
                own.covered_changes += f32::from(unit.is_changed);
            });
        }
        for mutant in self.evidence.mutants_in(site.method) {
            let Some(killers) = &mutant.killers else { continue };
            credit(&mutant.covering, &|own| own.judged += 1.0);
            credit(killers, &|own| {
                own.killed += 1.0;
                own.kill_credit += share(1.0, killers.len() as f32);
            });
        }
        for (weight, users) in site.words.split_whitespace().filter_map(|word| self.words.get(word)) {
            credit(users, &|own| own.shared_words += weight);
        }
        (each, totals)
    }
}
