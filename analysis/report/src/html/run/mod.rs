//! The page of a run or a comparison.

mod amounts;
mod doses;
mod effects;
mod orders;
mod tiles;

use reenact_analysis::Summary;

use super::page::{ExplorerSection, Page};
use crate::tables::document;

/// A run's page. Without an explorer it holds no logged text.
pub fn run_page(summary: &Summary, explorer: Option<&ExplorerSection>) -> String {
    let mut plots = Vec::new();
    plots.extend(effects::findings(summary));
    plots.extend(effects::attribution(summary));
    plots.extend(effects::slices(summary));
    plots.extend(doses::plots(summary));
    plots.extend(orders::plots(summary));
    plots.extend(amounts::fact_types(summary));
    plots.extend(amounts::stages(summary));
    plots.extend(amounts::usage(summary));
    let page = Page {
        kind: Some(if summary.comparison.is_some() {
            "Comparison"
        } else {
            "Replay"
        }),
        tiles: tiles::tiles(summary),
        plots,
        explorer,
    };
    page.write(&document(summary))
}

/// A pairwise judge's effect has half the range, and so half the margin.
fn margin(summary: &Summary, instrument: &str) -> f64 {
    summary.margin * summary.instrument(instrument).range()
}
