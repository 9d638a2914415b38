//! Why a test is where it is, in words.

use super::expected_gain::Pick;
use crate::episode::{CiHistory, Evidence};
use crate::graph::features::UnitKind;
use crate::learn::exposure::{Forecast, Risk};
use crate::subject::TestIndex;

/// How many tests `--explain` gives a reason for.
pub const EXPLAINED_TESTS: usize = 20;

pub(super) fn of_pick(pick: &Pick, forecast: &Forecast, evidence: &Evidence) -> String {
    let cost = evidence.seconds.as_ref().map(|_| format!(", in {:.3} s", evidence.seconds_of(pick.test)));
    let risk = pick.risk.map(|risk| format!("; above all for {}", of_risk(&forecast.risks[risk], pick.test, evidence)));
    format!("{:.1}% to fail first{}{}", 100.0 * pick.gain, cost.unwrap_or_default(), risk.unwrap_or_default())
}

fn of_risk(risk: &Risk, test: TestIndex, evidence: &Evidence) -> String {
    let node = evidence.program.nodes[risk.node as usize];
    let (index, method) = (node.method as usize, &evidence.program.methods[node.method as usize]);
    let owner = method.class.rsplit('.').next().filter(|class| !class.is_empty()).unwrap_or(&method.file);
    let name = [owner, method.name()].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(".");
    let line = if node.line > 0 { format!(", line {}", node.line) } else { String::new() };
    let who = match risk.tests - 1 {
        0 => "it alone".into(),
        1 => "it and 1 other test".into(),
        others => format!("it and {others} other tests"),
    };
    let is_measured = evidence.coverage.as_ref().is_some_and(|coverage| coverage.entered_by[index].contains(&test))
        || evidence.mutants_in(index).iter().any(|mutant| mutant.covering.contains(&test));
    let code = if risk.is_changed { "changed code" } else { "code" };
    let what = match risk.kind {
        UnitKind::Mutant if risk.is_changed => format!("a mutant of changed code, killed by {who}"),
        UnitKind::Mutant => format!("a mutant killed by {who}"),
        UnitKind::Path => format!("a branch or call in {code}, taken by {who}"),
        _ if is_measured && evidence.coverage.is_none() => format!("{code} whose mutants are reached by {who}"),
        _ if is_measured => format!("{code} run by {who}"),
        _ => format!("{code} that it may run, going by its calls or its class's name"),
    };
    format!("{name}{line}: {what}").replace(char::is_control, " ")
}

pub fn of_record(past: &CiHistory, test: TestIndex) -> String {
    let record = past.of(test);
    match record.last_failure {
        Some(cycle) => format!(
            "failed in {} of its last {} cycles; its last failure was in cycle {} of {}",
            record.latest.iter().filter(|verdict| verdict.failed).count(),
            record.latest.len(),
            cycle + 1,
            past.cycles
        ),
        None => format!("has not failed; it ran in {} of {} cycles", record.cycles, past.cycles),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prioritize::fixtures::{cycle, fully_known, mutant, risk, suite};
    use crate::subject::Subject;

    #[test]
    fn a_pick_is_described_with_its_chance_time_and_place() {
        let evidence = fully_known(Subject { seconds: Some(vec![0.25]), ..suite(&[[0]]) }).evidence;
        let described = |node| {
            let forecast = Forecast { risks: vec![Risk { node, ..risk(1.0) }], ..Forecast::default() };
            of_pick(&Pick { test: 0, gain: 0.125, risk: Some(0) }, &forecast, &evidence)
        };
        assert_eq!(
            described(1),
            "12.5% to fail first, in 0.250 s; above all for Till.m0, line 1: code run by it alone"
        );
        assert!(described(0).contains("Till.m0: "));
    }

    #[test]
    fn a_risk_claims_no_more_than_was_measured() {
        let traced = fully_known(suite(&[[0], [1]])).evidence;
        let mutated =
            fully_known(Subject { traces: None, mutants: Some(vec![mutant(1, &[0])]), ..suite(&[[0], [1]]) }).evidence;
        let guess = "code that it may run, going by its calls or its class's name";
        for (kind, is_changed, tests, test, evidence, expected) in [
            (UnitKind::Mutant, true, 1, 0, &traced, "a mutant of changed code, killed by it alone"),
            (UnitKind::Mutant, false, 2, 0, &traced, "a mutant killed by it and 1 other test"),
            (UnitKind::Path, true, 4, 0, &traced, "a branch or call in changed code, taken by it and 3 other tests"),
            (UnitKind::Code, false, 1, 0, &mutated, "code whose mutants are reached by it alone"),
            (UnitKind::Code, false, 1, 1, &mutated, guess),
            (UnitKind::Code, false, 1, 1, &traced, guess),
        ] {
            let described = of_risk(&Risk { kind, is_changed, tests, ..risk(1.0) }, test, evidence);
            assert_eq!(described.strip_prefix("Till.m0, line 1: "), Some(expected));
        }
    }

    #[test]
    fn a_record_is_described_by_its_last_ten_cycles_counted_from_one() {
        let mut past = CiHistory::new(2);
        (1..=12).for_each(|number| past.add(&cycle(&[(0, [2, 3, 7].contains(&number))])));
        past.add(&cycle(&[(1, false)]));
        assert_eq!(of_record(&past, 0), "failed in 2 of its last 10 cycles; its last failure was in cycle 7 of 13");
        assert_eq!(of_record(&past, 1), "has not failed; it ran in 1 of 13 cycles");
    }
}
