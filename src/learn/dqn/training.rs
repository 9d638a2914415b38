//! Q-learning with exploration, a replay memory and a target network.

use std::collections::{HashSet, VecDeque};

use burn::module::Module;
use burn::optim::GradientsParams;
use burn::tensor::Tensor;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::agent::{Policy, QNetwork};
use super::board::{Action, Board, Seat, State, Terrain};
use super::game::Game;
use crate::episode::{Diff, Episode, Example, Setting, Training};
use crate::evaluate::mean;
use crate::evaluate::metrics::{Ranks, apfd};
use crate::learn::schedule::adam;
use crate::learn::{Course, Schedule, tensors};
use crate::subject::TestIndex;
use crate::support::seed::{self, Rng};

const MEMORY: usize = 30_000;
const BATCH: usize = 256;
const UPDATES_PER_EPOCH: usize = 32;
/// About how many steps of one game are remembered, so that large suites do not crowd out small ones.
const REMEMBERED_STEPS: usize = 400;
/// Diffs played in each project and epoch, and diffs kept for validation.
const DIFFS: [usize; 2] = [24, 120];

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub hidden: usize,
    /// The share of the reward that held-out mutants carry.
    pub alpha: f64,
    pub discount: f64,
    /// The chance of a random pick, once it has fallen from 1.
    pub exploration: f64,
    pub schedule: Schedule,
}

struct Transition {
    state: State,
    action: Action,
    reward: f32,
    /// The next state with its best action; `None` once every fault is found.
    next: Option<(State, Action)>,
}

/// A diff if known, and the faults to find with their weights.
struct Round {
    diff: Option<Diff>,
    faults: Vec<(Vec<TestIndex>, f64)>,
}

pub fn fit(recipe: Recipe, training: &Training) -> Course<Policy> {
    let rng = &mut seed::stream(training.seed, &["dqn"]);
    let (mut network, mut optimizer) = (QNetwork::new(recipe.hidden, rng), adam());
    let terrains = training.examples.iter().map(|example| Terrain::for_training(&example.evidence)).collect_vec();
    let exams = training.validation.iter().map(|example| {
        let rounds = rounds(example, training.knows_change.then_some(DIFFS[1]), recipe.alpha, rng);
        (Terrain::new(&example.evidence), rounds, shuffled_ties(example.evidence.tests, rng))
    });
    let exams = exams.collect_vec();
    let boards = exams.iter().flat_map(|(terrain, rounds, ties)| {
        rounds.iter().map(move |round| (terrain.board(round.diff.as_ref()), round, ties))
    });
    let boards = boards.collect_vec();
    let mut memory = VecDeque::new();

    recipe.schedule.follow(|epoch| {
        let (policy, exploration) = (network.policy(), recipe.exploration.max(0.6_f64.powi(epoch as i32)));
        for (example, terrain) in training.examples.iter().zip(&terrains) {
            let ties = shuffled_ties(terrain.size(), rng);
            for round in rounds(example, training.knows_change.then_some(DIFFS[0]), recipe.alpha, rng) {
                memory.extend(play(
                    Game::new(&policy, terrain.board(round.diff.as_ref()), &ties),
                    &round,
                    exploration,
                    rng,
                ));
            }
        }
        memory.drain(..memory.len().saturating_sub(MEMORY));
        let target = network.valid();
        for _ in (0..UPDATES_PER_EPOCH).filter(|_| !memory.is_empty()) {
            let batch = (0..BATCH).map(|_| &memory[rng.random_range(0..memory.len())]).collect_vec();
            let loss = temporal_difference(&network, &target, &batch, recipe.discount as f32);
            let gradients = GradientsParams::from_grads(loss.backward(), &network);
            network = optimizer.step(recipe.schedule.rate, network.clone(), gradients);
        }
        let policy = network.policy();
        let grades = boards.iter().map(|(board, round, ties)| grade(&policy, board, round, ties));
        let score = mean(grades).unwrap_or(0.0);
        (policy, score)
    })
}

fn shuffled_ties(tests: usize, rng: &mut Rng) -> Vec<u32> {
    let mut ties = (0..tests as u32).collect_vec();
    ties.shuffle(rng);
    ties
}

/// Blind, one round with every fault; otherwise up to `diffs` rounds of one fault each.
fn rounds(example: &Example, diffs: Option<usize>, alpha: f64, rng: &mut Rng) -> Vec<Round> {
    let pools = example.weighted_pools(alpha, |pool| pool.faults.len());
    let faults = pools
        .iter()
        .flat_map(|&(pool, weight)| pool.faults.iter().map(move |fault| (pool, fault, weight)))
        .collect_vec();
    let Some(diffs) = diffs else {
        return vec![Round {
            diff: None,
            faults: faults.iter().map(|case| (case.1.outcome.failing.clone(), case.2)).collect(),
        }];
    };
    let mut played = HashSet::new();
    let round = |_| {
        let &(pool, fault, _) = faults.choose_weighted(rng, |case| case.2).ok()?;
        // A fault with its own diff makes the same round every time.
        let is_new = !fault.whole_diff || played.insert(&fault.id);
        let settings = [Setting::CHANGE, Setting::Change(1)].into_iter().filter(|&size| is_new && fault.suits(size));
        let Episode { diff, .. } =
            settings.filter_map(|size| pool.episode(fault, size, &example.evidence, rng)).next()?;
        Some(Round { diff, faults: vec![(fault.outcome.failing.clone(), 1.0)] })
    };
    (0..diffs).filter_map(round).collect()
}

fn play(mut game: Game, round: &Round, exploration: f64, rng: &mut Rng) -> Vec<Transition> {
    let candidates = game.board.candidates.len();
    let finds = round
        .faults
        .iter()
        .enumerate()
        .flat_map(|(at, fault)| fault.0.iter().map(move |&test| (test, at)))
        .into_group_map();
    let mut unfound = round.faults.iter().map(|fault| Some(fault.1)).collect_vec();
    let (mut left, mut unexplored, mut transitions) =
        (unfound.len(), (0..candidates as Seat).collect_vec(), Vec::new());
    unexplored.shuffle(rng);
    while let Some(best) = game.best().filter(|_| left > 0) {
        let at_random = rng
            .random_bool(exploration)
            .then(|| std::iter::from_fn(|| unexplored.pop()).find(|&seat| game.remains(seat)));
        let seat = at_random.flatten().unwrap_or(best);
        let remembered = round.diff.is_some() || rng.random_range(0..candidates) < REMEMBERED_STEPS;
        let before = remembered.then(|| (game.board.state(), game.board.action(seat)));
        let test = game.pick(seat);
        let found = finds.get(&test).into_iter().flatten().filter_map(|&fault| unfound[fault].take()).collect_vec();
        left -= found.len();
        if let Some((state, action)) = before.filter(|_| transitions.len() < 2 * REMEMBERED_STEPS) {
            let share: f64 = found.iter().sum();
            // Blind, an even share of the faults earns the same in any suite. With a diff, each wasted test costs.
            let reward = if round.diff.is_some() { share - 1.0 } else { (share * candidates as f64).ln_1p() } as f32;
            let next = game.best().filter(|_| left > 0).map(|best| (game.board.state(), game.board.action(best)));
            transitions.push(Transition { state, action, reward, next });
        }
    }
    transitions
}

fn temporal_difference(network: &QNetwork, target: &QNetwork, batch: &[&Transition], discount: f32) -> Tensor<1> {
    let q = |network: &QNetwork, rows: (Vec<State>, Vec<Action>)| {
        network.q(tensors::from_rows(&rows.0), tensors::from_rows(&rows.1))
    };
    let later =
        tensors::values(q(target, batch.iter().map(|step| step.next.unwrap_or((step.state, step.action))).unzip()));
    let returns =
        batch.iter().zip(later).map(|(step, later)| step.reward + step.next.map_or(0.0, |_| discount * later));
    let error = q(network, batch.iter().map(|step| (step.state, step.action)).unzip())
        - tensors::constant(returns.collect(), 1);
    (error.clone() * error).mean()
}

/// APFD when blind. With a diff, minus the log of the rank, which a few late finds cannot swamp.
fn grade(policy: &Policy, board: &Board, round: &Round, ties: &[u32]) -> f64 {
    let mut order = policy.play(board.copy(), ties);
    if round.diff.is_some() {
        let first = order.position(|test| round.faults[0].0.binary_search(&test).is_ok());
        return -(first.map_or(ties.len(), |at| at + 1) as f64).ln();
    }
    let ranks = Ranks::of(&order.collect_vec());
    apfd(ties.len(), &round.faults.iter().filter_map(|fault| ranks.first(&fault.0)).collect_vec()).unwrap_or(0.0)
}
