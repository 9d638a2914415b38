//! The kinds of figure that a study can ask for.

mod contest;
mod models;
mod scores;

use super::Run;
use super::charts::Chart;
use crate::record::outline::{FigureKind, ReportItem};

type Request = ReportItem<FigureKind>;
/// The chart and its caption; `None` when the run has nothing to draw.
type Drawn = Option<(Chart, String)>;

pub fn make(item: &Request, run: &Run) -> Drawn {
    match item.kind {
        FigureKind::Apfd => scores::apfd(item, run),
        FigureKind::Cost => scores::cost(item, run),
        FigureKind::Boxplots => scores::boxplots(item, run),
        FigureKind::PValues => scores::p_values(item, run),
        FigureKind::Ablation => scores::ablation(item, run),
        FigureKind::Detection => contest::detection(item, run),
        FigureKind::CriticalDifference => contest::critical_difference(item, run),
        FigureKind::Tradeoff => contest::tradeoff(item, run),
        FigureKind::Leads => contest::leads(item, run),
        FigureKind::Immediacy => scores::immediacy(item, run),
        FigureKind::MutationCost => super::mutation::cost::figure(item, run, run.record.exhibits.mutation.as_ref()?),
        FigureKind::Training => models::training(item, run),
        FigureKind::Orders => models::orders(item, run),
        FigureKind::Embeddings => models::embeddings(item, run),
    }
}
