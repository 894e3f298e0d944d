//! The page of several runs: each one's results, the most urgent run first, and their tables.

use std::cmp::Reverse;

use maud::html;
use reenact_analysis::{Attribution, Finding, Standing, Summary, reported};
use reenact_document::{Block, Document, inert};
use reenact_records::{Measures, VALID, Verdict};
use serde_json::Value;

use super::opening::{Opening, decided};
use super::{effects, is_regression};
use crate::aggregate::Aggregate;
use crate::html::page::{Page, Placed, section_link, take_section};
use crate::tables::document;
use crate::words::title;

/// `designs` are those of the runs' stored plans, in the order of the runs.
pub fn runs_page(aggregate: &Aggregate, designs: &[Value]) -> String {
    let runs = aggregate.named();
    let mut document = aggregate.document();
    // The first screen gives the verdicts.
    take_section(&mut document, "Verdicts");
    let mut plots = Vec::from_iter(effects::findings_of_runs(&runs));
    for (name, summary) in &runs {
        plots.extend(add_attribution(&mut document, name, summary));
    }

    let mut ordered: Vec<_> = runs.iter().zip(designs).collect();
    ordered.sort_by_key(|((_, summary), _)| {
        let verdict = decided(summary).first().map(|(verdict, _)| *verdict);
        let is_harm = verdict.is_some_and(Verdict::shows_harm);
        (!is_harm, summary.standing() == Standing::Done, verdict)
    });
    let opening = html! {
        @for (at, ((name, summary), design)) in ordered.into_iter().enumerate() {
            @let gates = section_link(&document, "Gates that hold a release");
            h2.run { (inert(&title(name, summary))) }
            (Opening { summary, design, gates, checks: None, has_explorer: false }.write(at == 0))
        }
    };
    let page = Page {
        opening: Some(opening),
        is_regression: runs.iter().any(|(_, summary)| is_regression(summary)),
        plots,
        ..Page::default()
    };
    page.write(&document)
}

/// Adds the table of the run's main attribution, and gives its plot.
fn add_attribution(page: &mut Document, run: &str, summary: &Summary) -> Option<Placed> {
    let (instrument, split) = main_attribution(summary)?;
    let heading = format!("Attribution in {}: {instrument}", title(run, summary));
    page.heading(&heading);
    for block in take_section(
        &mut document(summary),
        &format!("Attribution: {instrument}"),
    ) {
        match block {
            Block::Table(table) => page.table(table.named(&heading)),
            other => page.blocks.push(other),
        }
    }
    let plot = effects::attribution_figure(summary, instrument, split)?;
    Some(Placed::folding(heading, plot))
}

/// The split that names the most causes, by an instrument of correctness if there is one.
fn main_attribution(summary: &Summary) -> Option<(&str, &Attribution)> {
    let splits = reported(summary.attribution.as_ref()?).into_iter();
    splits.min_by_key(|(name, split)| {
        let factors = split.factors.iter().map(|factor| &factor.contrast);
        let parts = factors.chain(split.interactions.iter().map(|pair| &pair.contrast));
        let named =
            parts.filter(|part| matches!(part.finding, Some(Finding::Worse | Finding::Better)));
        (
            split.total.is_withheld(),
            summary.instrument(name).measures != Measures::Correctness
                || *name == VALID
                    && !matches!(split.total.finding, Some(Finding::Worse | Finding::Better)),
            Reverse(named.count()),
        )
    })
}
