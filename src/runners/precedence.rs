//! Bends an order so that some tests come before others.

use std::collections::HashSet;

use itertools::Itertools;

use super::jvm::top_class as class;

/// Two tests, of which the first must run before the second.
pub type Precedence = (String, String);

/// Each item is preceded by those that must come before it. In a cycle, the item that came first gives way.
fn bent<'a>(order: &[&'a str], pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<&'a str> {
    let (present, mut met, mut bent) = (order.iter().collect::<HashSet<_>>(), HashSet::new(), Vec::new());
    let earlier = pairs.filter(|pair| present.contains(&pair.0)).map(|pair| (pair.1, pair.0)).into_group_map();
    let mut stack = order.iter().rev().map(|&item| (item, false)).collect_vec();
    while let Some((item, is_due)) = stack.pop() {
        if is_due {
            bent.push(item);
        } else if met.insert(item) {
            stack.push((item, true));
            stack.extend(earlier.get(item).into_iter().flatten().map(|&other| (other, false)));
        }
    }
    bent
}

/// For a runner that keeps a class's tests together. pytest's plug-in does the same for single tests.
pub fn by_class<'a>(order: &[&'a str], pairs: &'a [Precedence]) -> Vec<&'a str> {
    let pairs = || pairs.iter().map(|pair| (pair.0.as_str(), pair.1.as_str()));
    let classes = order.iter().map(|test| class(test)).unique().collect_vec();
    let classes = bent(&classes, pairs().map(|pair| (class(pair.0), class(pair.1))));
    let mut tests = bent(order, pairs()).into_iter().into_group_map_by(|test| class(test));
    classes.into_iter().flat_map(|class| tests.remove(class)).flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_and_methods_give_way_and_none_is_lost_in_a_cycle() {
        let order = ["A#x", "B#polluter", "A#victim", "B#setter", "C#brittle", "C#victim"];
        let pairs =
            [("C#victim", "B#polluter"), ("A#victim", "A#x"), ("gone", "A#x")].map(|(a, b)| (a.into(), b.into()));
        assert_eq!(
            super::by_class(&order, &pairs),
            ["A#victim", "A#x", "C#victim", "C#brittle", "B#polluter", "B#setter"]
        );
        let cycle = [("A#x", "B#y"), ("B#y", "A#x")].map(|(a, b)| (a.into(), b.into()));
        assert_eq!(super::by_class(&["A#x", "B#y"], &cycle).len(), 2);
    }
}
