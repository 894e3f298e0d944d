//! The page of a run, of a comparison, or of several of them.

mod amounts;
mod changes;
mod doses;
mod effects;
mod gates;
mod margins;
mod opening;
mod orders;
mod result;
mod several;
mod tiles;

use maud::html;
use reenact_analysis::{Finding, GateStatus, Summary};
use reenact_document::{Block, inert};
use reenact_records::Verdict;
use serde_json::Value;

use self::opening::Opening;
pub use self::several::runs_page;
use super::blocks;
use super::download::Place;
use super::page::{ExplorerSection, Page, section_link, take_section};
use crate::tables::{document, verdict};
use crate::words::title;

/// A run's page. `design` is that of its stored plan, and says what each variant changed. Without
/// an explorer the page holds no logged text.
pub fn run_page(summary: &Summary, design: &Value, explorer: Option<&ExplorerSection>) -> String {
    let mut plots = Vec::new();
    plots.extend(effects::findings(summary));
    plots.extend(effects::attribution(summary));
    plots.extend(effects::slices(summary));
    plots.extend(doses::plots(summary));
    plots.extend(orders::plots(summary));
    plots.extend(amounts::fact_types(summary));
    plots.extend(amounts::stages(summary));
    plots.extend(amounts::usage(summary));

    // The first screen gives the verdicts, so their sentences and their table are folded under it.
    let mut document = document(summary);
    let heading = verdict::heading(summary);
    let mut verdicts = take_section(&mut document, heading);
    verdicts.insert(0, Block::Paragraph(summary.headline.clone()));
    let title = &inert(&title(&summary.experiment, summary));
    let opening = Opening {
        summary,
        design,
        gates: section_link(&document, "Gates"),
        checks: section_link(&document, "Checks"),
        has_explorer: explorer.is_some(),
    };
    let opening = html! {
        (opening.write(true))
        @if verdicts.len() > 1 {
            details.fold.part {
                summary { (heading) " in full" }
                (blocks::write(&verdicts, Place { title, heading }, false, &[]))
            }
        }
    };
    let page = Page {
        kind: Some(match summary.comparison {
            Some(_) => "Comparison",
            None => "Replay",
        }),
        opening: Some(opening),
        is_regression: is_regression(summary),
        linked: explorer.map_or_else(Vec::new, |_| gates::linked_events(summary, &document)),
        tiles: tiles::tiles(summary),
        plots,
        explorer,
    };
    page.write(&document)
}

/// Whether a verdict, a slice, an instrument or a gate found harm.
pub fn is_regression(summary: &Summary) -> bool {
    let arms = summary.arms.iter().filter_map(|arm| arm.verdict);
    let slices = summary.slices.iter().filter_map(|slice| slice.verdict);
    let mut metrics = summary.arms.iter().flat_map(|arm| arm.metrics.values());
    arms.chain(slices).any(Verdict::shows_harm)
        || metrics.any(|metric| metric.finding == Some(Finding::Worse))
        || (summary.gates.iter()).any(|gate| gate.status == GateStatus::Failed)
}
