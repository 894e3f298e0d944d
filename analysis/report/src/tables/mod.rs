//! A summary laid out as a document: the findings, the checks, then each arm's figures.

mod attribution;
pub(crate) mod cell;
mod comparison;
pub(crate) mod effects;
pub(crate) mod fields;
mod gates;
mod instruments;
pub(crate) mod judges;
pub(crate) mod labelled;
mod noise;
pub(crate) mod power;
pub(crate) mod ranking;
mod replays;
pub(crate) mod retrieval;
mod slices;
mod sweeps;
pub(crate) mod verdict;

use reenact_analysis::{Status, Summary};
use reenact_document::{Document, counted, dollars, gather, grouped};

use crate::words::{or_empty, scope, title};

/// Lays a summary out for any renderer.
pub fn document(summary: &Summary) -> Document {
    let mut document = Document::new(title(&summary.experiment, summary));
    document.paragraph(&summary.headline);
    if summary.simulated {
        document.paragraph("These results are simulated, and say nothing about any real model.");
    }
    verdict::verdicts(&mut document, summary);
    ranking::layout(&mut document, summary);
    gates::layout(&mut document, summary);
    attribution::tables(&mut document, summary);
    effects::findings(&mut document, summary);
    comparison::layout(&mut document, summary);
    retrieval::layout(&mut document, summary);
    slices::layout(&mut document, summary);
    judges::differences(&mut document, summary);
    sweeps::tables(&mut document, summary);
    labelled::labelled_effects(&mut document, summary);
    checks(&mut document, summary);
    noise::table(&mut document, summary);
    effects::unscored(&mut document, summary);
    effects::strata(&mut document, summary);
    verdict::grades(&mut document, summary);
    fields::tables(&mut document, summary);
    judges::tables(&mut document, summary);
    instruments::actions(&mut document, summary);
    instruments::scorers(&mut document, summary);
    instruments::recall(&mut document, summary);
    instruments::facts(&mut document, summary);
    instruments::flagged(&mut document, summary);
    instruments::grounding(&mut document, summary);
    if summary.comparison.is_none() {
        replays::outcomes(&mut document, summary);
    }
    replays::usage(&mut document, summary);
    document.heading("Notes");
    document.list([&summary.notes[..], &[spending(summary)]].concat());
    if summary.comparison.is_none() {
        document.paragraph("Offline replay bounds a confound; it does not replace a canary.");
    }
    document
}

fn checks(document: &mut Document, summary: &Summary) {
    if summary.checks.is_empty() {
        return;
    }
    document.heading("Checks");
    let with = |status| {
        summary
            .checks
            .iter()
            .filter(move |check| check.status == status)
    };
    let problems = with(Status::Fail).chain(with(Status::Warn));
    let problems =
        gather(problems.map(|check| ((check.status, &check.name, &check.message), scope(check))));
    let items = problems
        .into_iter()
        .map(|((status, name, message), scopes)| {
            let scopes: Vec<String> = scopes.into_iter().flatten().collect();
            let scopes =
                or_empty((!scopes.is_empty()).then(|| format!(" ({})", scopes.join("; "))));
            let status = status.to_string().to_uppercase();
            format!("{status} {name}{scopes}: {message}")
        });
    document.list(items.collect());

    let passed = gather(with(Status::Pass).map(|check| (check.name.as_str(), ())));
    let names = passed.iter().map(|(name, passes)| {
        let named = summary.checks.iter().filter(|check| check.name == *name);
        match named.count() {
            all if all == passes.len() => (*name).to_owned(),
            all => format!("{name} ({} of {all})", passes.len()),
        }
    });
    let names: Vec<String> = names.collect();
    if !names.is_empty() {
        // Passed checks on the whole run also give their figures.
        let figures = with(Status::Pass).filter(|check| check.arm.is_none());
        let figures: String = figures.map(|check| format!(" {}", check.message)).collect();
        document.paragraph(format!("Passed: {}.{figures}", names.join(", ")));
    }
}

pub(crate) fn spending(summary: &Summary) -> String {
    let calls = summary.calls;
    let spent = summary.spent_usd.map_or_else(
        || "Its spend is unknown, since a call has no price".to_owned(),
        |usd| format!("It spent {}", dollars(Some(usd))),
    );
    let saving = summary.prompt_cache_saving_usd.filter(|usd| *usd > 0.0);
    let saving = saving.map(|usd| format!("; prompt caching saved {}", dollars(Some(usd))));
    let unconfirmed = summary.unconfirmed_usd.filter(|usd| *usd > 0.0).map(|usd| {
        format!(
            " Up to {} more may have been billed, for calls whose cost never came back.",
            dollars(Some(usd))
        )
    });
    let stopped = summary.saved.map(|saved| {
        let usd = saved.usd.map(|usd| format!(" and {}", dollars(Some(usd))));
        format!(
            " Stopping early saved about {}{}.",
            counted(saved.calls, "call"),
            usd.unwrap_or_default()
        )
    });
    format!(
        "This run sent {} ({} failed) and took {} from the cache. {spent}{}.{}{}",
        counted(calls.sent, "call"),
        grouped(calls.failed),
        grouped(calls.cached),
        saving.unwrap_or_default(),
        unconfirmed.unwrap_or_default(),
        stopped.unwrap_or_default()
    )
}
