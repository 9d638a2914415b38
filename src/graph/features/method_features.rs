//! The features of a method. The last five tell a model which evidence the project has.

use itertools::Itertools;

use super::index::ProjectIndex;
use crate::graph::feature_row::{log_count, log_scaled, named_features, ratio};
use crate::subject::{Method, NodeKind};

pub const METHOD_FEATURES: usize = 25;

pub type MethodRow = [f32; METHOD_FEATURES];

pub fn rows(index: &ProjectIndex) -> Vec<MethodRow> {
    let (evidence, reach, classes) = (index.evidence, &index.reach, &index.classes);
    let has_edges = evidence.available().edges;
    let class_sizes = classes.sum_by_class(|method| index.method_size(method));
    let class_methods = classes.sum_by_class(|_| 1.0);
    let class_methods_reached = classes.sum_by_class(|method| f32::from(!reach.measured[method].is_empty()));
    let sorted_sizes = class_sizes.iter().copied().sorted_by(f32::total_cmp).collect_vec();
    let unmeasured_share =
        reach.breadth.iter().filter(|&&breadth| breadth == 0.0).count() as f32 / evidence.tests as f32;
    let row = |(at, method): (usize, &Method)| {
        let (tests, nodes, class) = (&reach.measured[at], &index.nodes_of[at], classes.class_of_method[at]);
        let kinds = nodes.iter().map(|&node| evidence.program.nodes[node as usize].kind);
        let branches = kinds.filter(|kind| matches!(kind, NodeKind::Branch | NodeKind::Switch)).count();
        let killers = evidence.mutants_in(at).iter().filter_map(|mutant| mutant.killers.as_ref());
        let (mutants_run, survived) = (killers.clone().count(), killers.filter(|killers| killers.is_empty()).count());
        let covered = nodes.iter().filter(|&&node| !evidence.tests_covering(node).is_empty()).count();
        let (name, class_name) = (method.name(), method.class.rsplit(['.', '$']).next());
        let smaller_classes = sorted_sizes.partition_point(|&size| size < class_sizes[class]);
        named_features![
            size = log_scaled(index.method_size(at)),
            branches = log_count(branches),
            covered_share = ratio(covered as f32, nodes.len() as f32),
            measured_tests = log_count(tests.len()),
            share_of_suite = (tests.len() as f32 / evidence.tests as f32).sqrt(),
            guessed_tests = log_count(reach.guessed[at].len()),
            naming_tests = log_count(evidence.named_by[at].len()),
            callers = log_count(reach.callers[at].len()),
            callees = log_count(reach.callees[at].len()),
            mutants_run = log_count(mutants_run),
            survival_ratio = ratio(survived as f32, mutants_run as f32),
            is_constructor = f32::from(name.starts_with('<') || Some(name) == class_name),
            is_accessor = f32::from(["get", "set", "is"].iter().any(|verb| name.starts_with(verb))),
            is_object_method = f32::from(["equals", "hashCode", "toString", "clone"].contains(&name)),
            is_in_nested_class = f32::from(method.top_level_class() != method.class),
            class_size = log_scaled(class_sizes[class]) / 2.0,
            class_size_rank = smaller_classes as f32 / sorted_sizes.len() as f32,
            class_mean_method_size = log_scaled(class_sizes[class] / class_methods[class]),
            class_reached_share = class_methods_reached[class] / class_methods[class],
            tests_named_after_class = log_count(classes.tests_named_after[class].len()),
            has_coverage = f32::from(evidence.coverage.is_some()),
            has_kills = f32::from(evidence.kills.is_some()),
            has_edges = f32::from(has_edges),
            has_class_statements = f32::from(method.class_statements.is_some()),
            stale_traces = (10.0 * unmeasured_share).min(1.0) * f32::from(has_edges),
        ]
    };
    evidence.program.methods.iter().enumerate().map(row).collect()
}
