//! `firstfail gate`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::outcome::CommandOutcome;
use super::{outputs, terminal};
use crate::evaluate::regression::RegressionCriteria;
use crate::experiment::kinds;
use crate::formats::reading::CsvReader;
use crate::formats::scores::{Better, Metric, ScoreTable};
use crate::output;
use crate::record::folder::{self, scores_at};
use crate::record::healing;
use crate::record::manifest::RunRecord;
use crate::record::scoring_rules::ScoringRules;
use crate::track::accepted;
use crate::track::gate::{self, GateResult, GateRules};
use crate::track::history::History;
use crate::track::speed::{self, SpeedRule};

#[derive(Args)]
#[command(override_usage = "firstfail gate [OPTIONS] <OLD> <NEW>\n       firstfail gate [OPTIONS] --state <DIR>")]
pub struct Options {
    /// The baseline: a scores.csv, plain or gzipped, or the folder of a run
    #[arg(required_unless_present = "state", requires = "new")]
    old: Option<PathBuf>,
    /// The run to judge
    new: Option<PathBuf>,
    /// In place of OLD and NEW: the pinned and the latest run of this history
    #[arg(long, value_name = "DIR", conflicts_with = "old")]
    state: Option<PathBuf>,
    /// Which study, if the state has several
    #[arg(long, value_name = "NAME", conflicts_with = "old")]
    study: Option<String>,
    /// Make the new run the baseline from now on, and pass
    #[arg(long)]
    accept: bool,
    /// The column to compare [default: apfd, or for a healing study the failures `left`]
    #[arg(long)]
    metric: Option<String>,
    /// Which way a column of your own is better
    #[arg(long, value_name = "WAY")]
    better: Option<Better>,
    /// The chance of a false alarm that the whole table may have
    #[arg(long, value_name = "P", default_value_t = RegressionCriteria::USUAL.significance)]
    significance: f64,
    /// The smallest worsening of a mean that counts, in the metric's unit
    #[arg(long, value_name = "X", default_value_t = RegressionCriteria::USUAL.least_effect)]
    least_effect: f64,
    /// The factor by which a method's ranking time may grow against the reference
    #[arg(long, value_name = "X", default_value_t = 2.0)]
    most_slowdown: f64,
    /// Take this method's rank_seconds for the reference, in place of speed.csv
    #[arg(long, value_name = "M")]
    reference: Option<String>,
    /// Gate the scores alone
    #[arg(long, conflicts_with_all = ["reference", "most_slowdown"])]
    no_speed: bool,
    /// Also write the Markdown to this file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write JUnit XML, a test case for each row
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<CommandOutcome> {
    let &Options { significance, least_effect, most_slowdown, accept, .. } = options;
    ensure!(significance > 0.0 && significance < 1.0, "give --significance a number between 0 and 1");
    ensure!(least_effect >= 0.0, "give --least-effect a number of 0 or more");
    ensure!(most_slowdown >= 1.0, "give --most-slowdown a factor of 1 or more");
    let speed = (!options.no_speed).then(|| SpeedRule { most_slowdown, reference: options.reference.clone() });
    let (metric, better) = metric_to_compare(options);
    let rules = GateRules::new(metric, better, RegressionCriteria { significance, least_effect }, speed)?;
    let scores = options.old.iter().chain(&options.new).map(|path| scores_at(path));
    let inputs = scores.flat_map(|scores| speed::file_beside(&scores).into_iter().chain([scores]));
    outputs::check(&[("--markdown", options.markdown.as_deref()), ("--junit", options.junit.as_deref())], inputs)?;
    let findings = match &options.state {
        Some(state) => of_history(&History::find(state, options.study.as_deref())?, &rules, accept)?,
        None => of_files(options, &rules)?,
    };
    let text = findings.markdown(accept);
    options.markdown.iter().try_for_each(|path| output::file::write(path, &text))?;
    options.junit.iter().try_for_each(|path| output::file::write(path, findings.junit(accept)?))?;
    Ok(CommandOutcome { text: terminal::markdown(&text), passed: accept || findings.passes() })
}

/// The column, and which way is better if that is stated. Without `--metric`, the baseline's columns tell its kind of study.
fn metric_to_compare(options: &Options) -> (&str, Option<Better>) {
    if let Some(metric) = &options.metric {
        return (metric, options.better);
    }
    // A pipe can be read only once, and a baseline that cannot be opened is reported when it is read.
    let baseline = options.old.as_deref().map(scores_at).filter(|path| path.is_file());
    let has_column = |scores: &Path, column| CsvReader::open(scores, ["episode", column]).is_ok();
    let of_kind = baseline.and_then(|scores| kinds::gate_metrics().find(|(column, _)| has_column(&scores, *column)));
    of_kind.map_or((Metric::Apfd.name(), options.better), |(column, better)| (column, options.better.or(Some(better))))
}

fn of_history(history: &History, rules: &GateRules, accept: bool) -> Result<GateResult> {
    let (mut pinned, latest) = (history.pinned()?, history.latest()?);
    if !history.scores(pinned).is_file() {
        ensure!(
            accept,
            "the baseline is run {pinned}, and {} is missing; restore it, or add --accept to pin the latest run",
            history.scores(pinned).display()
        );
        pinned = latest;
    }
    let tables = rules.read(&history.scores(pinned), &history.scores(latest))?;
    let mut findings = gate::compare(&tables, rules, history.has_accepted_run()?)?;
    findings.notes.push(match pinned == latest {
        true => format!("Run {latest} is the baseline itself; later runs are compared with it."),
        false => format!("This compares run {latest} with run {pinned}."),
    });
    let (old, new) = (history.snapshot(pinned)?, history.snapshot(latest)?);
    findings.check_scoring(old.scoring, new.scoring, rules);
    let (old, new) = (old.machine.processor, new.machine.processor);
    findings.notes.extend(
        (old != new).then(|| format!("The processor was {old}, and is {new}, which alone can move a learned method.")),
    );
    if accept {
        history.pin(latest)?;
        findings.notes.push(format!("Run {latest} is now pinned."));
    }
    Ok(findings)
}

fn of_files(options: &Options, rules: &GateRules) -> Result<GateResult> {
    let (old, new) =
        options.old.as_deref().map(scores_at).zip(options.new.as_deref().map(scores_at)).context("give OLD and NEW")?;
    let accepted = accepted::replacement_for(&old)?;
    let tables = rules.read(accepted.as_ref().map_or(&old, |run| &run.scores), &new)?;
    if !options.accept {
        check_whole(&tables[0])?;
    }
    let mut findings = gate::compare(&tables, rules, true)?;
    let old_scoring = accepted.as_ref().map_or_else(|| ScoringRules::of_scores(&old), |run| run.scoring);
    if let Some((old, new)) = old_scoring.zip(ScoringRules::of_scores(&new)) {
        findings.check_scoring(old, new, rules);
    }
    if options.accept {
        let folder = accepted::accept(&old, &new)?;
        findings.notes.push(format!(
            "The new run is pinned in {}, and stands in for {} from now on.",
            folder.display(),
            old.display()
        ));
    } else if let Some(run) = accepted {
        findings.notes.push(format!(
            "The baseline is the accepted run {}; remove its folder to go back to {}.",
            run.scores.display(),
            old.display()
        ));
    }
    Ok(findings)
}

/// Rows that the baseline has lost would count as new, and not be compared.
fn check_whole(baseline: &ScoreTable) -> Result<()> {
    let Some(folder) = folder::holding(&baseline.path) else { return Ok(()) };
    if healing::is_in(folder) {
        return healing::check_scores(folder);
    }
    let record = RunRecord::load_manifest(folder).ok();
    let written = record.and_then(|record| record.scores).map_or(0, |checksum| checksum.rows);
    ensure!(
        baseline.len() >= written,
        "{} has {} of its run's {written} rows; restore it, or add --accept to take the new run for the baseline",
        baseline.path.display(),
        baseline.len()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::support::files;
    use crate::support::scratch::Scratch;

    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        options: Options,
    }

    fn gate(old: &Path, new: &Path) -> Result<CommandOutcome> {
        run(&Arguments::parse_from([Path::new("gate"), old, new]).options)
    }

    #[test]
    fn two_healing_runs_are_compared_by_the_failures_that_they_leave() {
        let (recorded, worse) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("results/healing"), Scratch::new());
        let mut record = healing::Record::load(&recorded).unwrap();
        for score in record.scores.iter_mut().filter(|score| score.method == healing::FULL_SYSTEM) {
            score.left = score.failures;
        }
        record.save(worse.path()).unwrap();
        assert!(gate(&recorded, &recorded).unwrap().passed && gate(worse.path(), &recorded).unwrap().passed);
        let outcome = gate(&recorded, worse.path()).unwrap();
        assert!(!outcome.passed && outcome.text.contains("full in real, healing: left went from"), "{}", outcome.text);

        let scores = files::read_text(&worse.path().join("scores.csv")).unwrap();
        worse.write("scores.csv", scores.lines().take(100).collect::<Vec<_>>().join("\n"));
        assert!(gate(worse.path(), &recorded).is_err_and(|problem| problem.to_string().contains("has other rows")));
    }
}
