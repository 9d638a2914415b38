//! Why a test is where it is, in words.

use super::expected_gain::Pick;
use crate::episode::{Evidence, Past};
use crate::graph::survey::Kind;
use crate::learn::exposure::{Forecast, Risk};
use crate::subject::TestIndex;

/// How many of a test's latest cycles are told.
const RECENT: usize = 10;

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
        Kind::Mutant if risk.is_changed => format!("a mutant of changed code, killed by {who}"),
        Kind::Mutant => format!("a mutant killed by {who}"),
        Kind::Path => format!("a branch or call in {code}, taken by {who}"),
        _ if is_measured && evidence.coverage.is_none() => format!("{code} whose mutants are reached by {who}"),
        _ if is_measured => format!("{code} run by {who}"),
        _ => format!("{code} that it may run, going by its calls or its class's name"),
    };
    format!("{name}{line}: {what}").replace(char::is_control, " ")
}

pub fn of_record(past: &Past, test: TestIndex) -> String {
    let record = past.of(test);
    let recent = &record.verdicts[record.verdicts.len().saturating_sub(RECENT)..];
    match record.last_failure() {
        Some(cycle) => format!(
            "failed in {} of its last {} cycles; its last failure was in cycle {} of {}",
            recent.iter().filter(|verdict| verdict.1).count(),
            recent.len(),
            cycle + 1,
            past.cycles
        ),
        None => format!("has not failed; it ran in {} of {} cycles", record.verdicts.len(), past.cycles),
    }
}
