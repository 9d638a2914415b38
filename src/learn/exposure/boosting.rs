//! Gradient-boosted trees in a network's place: one ensemble for units and one for pairs, on the same lessons.

use std::cell::RefCell;
use std::ops::Range;

use itertools::{Itertools, iproduct, izip};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::curriculum::Curriculum;
use super::lesson::Lesson;
use super::tree::{BINS, Plot, Pull, Tree};
use super::{Corrections, Corrector, Predictor, Regimen, Row, likelihood};
use crate::episode::Training;
use crate::graph::survey::{METHOD, PAIR, Sheet, Survey, TEST, UNIT};
use crate::learn::{Course, Weights};
use crate::support::seed::{self, Rng};

/// Of units, and of pairs.
const FEATURES: [usize; 2] = [UNIT + METHOD, UNIT + METHOD + PAIR + TEST];
const TREES_IN_AN_EPOCH: usize = 3;
/// About how many rows a tree is grown on. Those that pull hardest are the likeliest.
const ROWS: f32 = 20_000.0;
const BATCH: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Boosting {
    pub depth: usize,
    pub regimen: Regimen,
}

/// The trees for units, and those for pairs.
#[derive(Default)]
pub struct Forest([Vec<Tree>; 2]);

struct Vertices {
    tests: Vec<[f32; TEST]>,
    methods: Vec<[f32; METHOD]>,
}

impl Vertices {
    fn of(survey: &Survey) -> Self {
        Self { tests: survey.tests.clone(), methods: survey.methods.clone() }
    }

    /// A column for each feature, of some units (`part` 0) or pairs (1).
    fn columns(&self, sheet: &Sheet, part: usize, rows: impl Iterator<Item = usize>) -> Vec<Vec<f32>> {
        let mut columns = (0..FEATURES[part]).map(|_| Vec::with_capacity(rows.size_hint().0)).collect_vec();
        for row in rows {
            let pair = sheet.pairs.get(row).filter(|_| part == 1);
            let unit = pair.map_or(row, |pair| pair.unit as usize);
            let own = pair.map_or([&[][..]; 2], |pair| [&sheet.pair_rows[row], &self.tests[pair.test as usize]]);
            let mut rest = columns.iter_mut();
            for block in [&sheet.unit_rows[unit][..], &self.methods[sheet.methods[unit]], own[0], own[1]] {
                block.iter().zip(&mut rest).for_each(|(&cell, column)| column.push(cell));
            }
        }
        columns
    }
}

fn rows_of(sheet: &Sheet, part: usize) -> Range<usize> {
    0..[sheet.methods.len(), sheet.pairs.len()][part]
}

fn part_of(corrections: &mut Corrections, part: usize) -> &mut [Row] {
    if part == 0 { &mut corrections.units } else { &mut corrections.pairs }
}

/// A lesson in bins, with each member's answers so far.
struct Binned {
    lesson: Lesson,
    columns: [Vec<Vec<u8>>; 2],
    answers: RefCell<Vec<Corrections>>,
}

fn bin(edges: &[f32], value: f32) -> u8 {
    edges.iter().map(|&edge| u8::from(edge < value)).sum()
}

/// For each feature, quantiles of a sample of the rows.
fn edges<'a>(lessons: impl Iterator<Item = &'a (Vertices, Lesson)>, part: usize) -> Vec<Vec<f32>> {
    let mut values = vec![Vec::new(); FEATURES[part]];
    for (vertices, lesson) in lessons {
        let rows = rows_of(&lesson.sheet, part);
        let sample = vertices.columns(&lesson.sheet, part, rows.clone().step_by(1 + rows.len() / 200));
        values.iter_mut().zip(sample).for_each(|(all, own)| all.extend(own));
    }
    let quantiles = |mut values: Vec<f32>| {
        values.sort_by(f32::total_cmp);
        (1..BINS).filter_map(|step| values.get(step * values.len() / BINS).copied()).dedup().collect()
    };
    values.into_iter().map(quantiles).collect()
}

impl Boosting {
    pub fn fit(self, training: &Training) -> Course<Weights> {
        let Regimen { members, schedule, .. } = self.regimen;
        let curriculum = Curriculum::new(self.regimen, training, |survey, lesson| (Vertices::of(survey), lesson));
        let edges = [0, 1].map(|part| edges(curriculum.projects.iter().flatten(), part));
        let binned = |(vertices, lesson): (Vertices, Lesson)| {
            let columns = [0, 1].map(|part| {
                let columns = vertices.columns(&lesson.sheet, part, rows_of(&lesson.sheet, part));
                izip!(columns, &edges[part])
                    .map(|(column, edges)| column.iter().map(|&cell| bin(edges, cell)).collect())
                    .collect()
            });
            Binned { columns, answers: vec![Corrections::zeros(&lesson.sheet); members].into(), lesson }
        };
        let curriculum = curriculum.map(binned);
        let judge = |own: &Binned, member: usize| likelihood::of(&own.lesson, &own.answers.borrow()[member]);

        let (mut stored, rng) = (Weights::new(), &mut seed::stream(training.seed, &["boosting"]));
        schedule.follow(|epoch| {
            for (round, member) in iproduct!(TREES_IN_AN_EPOCH * epoch..TREES_IN_AN_EPOCH * (epoch + 1), 0..members) {
                let lessons = curriculum.lessons(member, round).collect_vec();
                let mut fits = lessons.iter().map(|own| judge(own, member)).collect_vec();
                for (part, edges) in edges.iter().enumerate() {
                    let plots = sampled(&lessons, &mut fits, part, rng);
                    let features = (0..edges.len()).collect_vec().sample(rng, edges.len() / 2).copied().collect_vec();
                    let tree = Tree::grow(&plots, edges, &features, self.depth, schedule.rate as f32);
                    for own in curriculum.projects.iter().flatten() {
                        let limit = |feature: usize, value: f32| bin(&edges[feature], value);
                        tree.apply(&own.columns[part], limit, part_of(&mut own.answers.borrow_mut()[member], part));
                    }
                    stored.extend(tree.stored(1.0 / members as f32));
                }
            }
            let losses =
                (0..members).flat_map(|member| curriculum.exams(member).map(move |own| judge(own, member).loss));
            (stored.clone(), -losses.sum::<f64>())
        })
    }
}

/// Rows drawn in proportion to their curvature, and weighted to make up for it.
fn sampled<'a>(lessons: &[&'a Binned], fits: &mut [likelihood::Fit], part: usize, rng: &mut Rng) -> Vec<Plot<'a>> {
    let total: f32 =
        fits.iter_mut().map(|fit| part_of(&mut fit.curvatures, part).as_flattened().iter().sum::<f32>()).sum();
    let plot = |(own, fit): (&&'a Binned, &mut likelihood::Fit)| {
        let mut due: f32 = rng.random();
        let draw = |(row, slopes, curvatures): (u32, &mut Row, &mut Row)| {
            let chance = (ROWS * curvatures.iter().sum::<f32>() / total).min(1.0);
            due -= chance;
            let pull: Pull = [*slopes, *curvatures].map(|values| values.map(|value| value / chance));
            (due < 0.0).then(|| due += 1.0).map(|()| (row, pull))
        };
        let rows = izip!(0.., part_of(&mut fit.slopes, part), part_of(&mut fit.curvatures, part));
        Plot { columns: &own.columns[part], pulls: rows.filter_map(draw).collect() }
    };
    lessons.iter().zip(fits).map(plot).collect()
}

impl Forest {
    pub fn restore(stored: &Weights) -> Option<Self> {
        let mut forest = Self::default();
        for ((questions, leaves), part) in stored.iter().tuples().zip((0..2).cycle()) {
            forest.0[part].push(Tree::restore(questions, leaves, FEATURES[part])?);
        }
        Some(forest)
    }
}

impl Predictor for Forest {
    fn read(&self, survey: &Survey) -> Corrector<'_> {
        let vertices = Vertices::of(survey);
        Box::new(move |sheet| {
            let mut corrections = Corrections::zeros(sheet);
            for (part, trees) in self.0.iter().enumerate() {
                for (start, sums) in (0..).step_by(BATCH).zip(part_of(&mut corrections, part).chunks_mut(BATCH)) {
                    let columns = vertices.columns(sheet, part, start..start + sums.len());
                    trees.iter().for_each(|tree| tree.apply(&columns, |_, value| value, sums));
                }
            }
            corrections
        })
    }
}
