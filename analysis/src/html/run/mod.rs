//! The page of a run or a comparison.

mod amounts;
mod doses;
mod effects;
mod orders;
mod tiles;

use super::page::Page;
use crate::Summary;

/// A run's page. `explorer` is the markup of the [`explorer`](super::explorer) section; without
/// it, the page holds aggregates only, and no script.
pub fn run_page(summary: &Summary, explorer: Option<&str>) -> String {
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
    page.write(&crate::render::document(summary))
}

/// A pairwise judge's effect has half the range, and so half the margin.
fn margin(summary: &Summary, instrument: &str) -> f64 {
    summary.margin * summary.instrument(instrument).range()
}
