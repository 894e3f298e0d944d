//! Has the shadow's pairs scored, and weighs them.

use jiff::Timestamp;
use reenact_analysis::Summary;
use reenact_calls::Options;
use reenact_plan::Error;

use crate::decision::input::ShadowDesign;
use crate::decision::pairs::Pairs;
use crate::folder::SHADOW_HARM;
use crate::folder::read::Stored;
use crate::folder::rows::ShadowHarm;
use crate::layout::report::{PastHarm, ShadowReport};
use crate::scoring::scoring::margin;
use crate::settings::Canary;
use crate::shadow::score::score;

/// The shadow's part of the report, if the file has one.
pub async fn weigh(
    canary: &Canary,
    stored: &Stored,
    has_split: bool,
    options: &Options,
    now: Timestamp,
) -> Result<Option<ShadowReport>, Error> {
    let Some(settings) = canary.shadow else {
        return Ok(None);
    };
    let design = |has_failed_check, caught: f64| ShadowDesign {
        // Rounded down, since the report prints it.
        margin: (margin(&canary.file) * caught * 1e4 + 1e-6).floor() / 1e4,
        has_split,
        has_failed_check,
    };
    match score(canary, stored, has_split, options).await {
        Ok(scored) => Ok(Some(ShadowReport {
            evidence: (scored.pairs)
                .evidence(design(!scored.doubts.is_empty(), scored.caught), now),
            turns: Some(scored.counts),
            spent_usd: Some(scored.spent_usd),
            unconfirmed_usd: scored.unconfirmed_usd,
            budget_usd: settings.budget_usd,
            paused: scored.problem,
            cut_short: scored.is_cut_short,
            doubts: scored.doubts,
            summary: scored.summary.map(without_text),
        })),
        // Harm to users must be told, whatever is wrong with the shadow.
        Err(error) if has_split => Ok(Some(ShadowReport {
            evidence: Pairs::default().evidence(design(true, 1.0), now),
            turns: None,
            spent_usd: None,
            unconfirmed_usd: None,
            budget_usd: settings.budget_usd,
            paused: None,
            cut_short: true,
            doubts: vec![format!("The shadow could not be scored: {error}.")],
            summary: None,
        })),
        Err(error) => Err(error),
    }
}

/// Marks harm that the shadow shows. Gives any that an earlier report marked, if it shows none now.
pub fn past_harm(
    stored: &Stored,
    shadow: Option<&ShadowReport>,
    now: Timestamp,
    notes: &mut Vec<String>,
) -> Result<Option<PastHarm>, Error> {
    let (marked, marker) = (stored.shadow_harm(), stored.path().join(SHADOW_HARM));
    let marker = marker.display().to_string();
    let harmed = shadow.into_iter().flat_map(|it| it.evidence.harmed());
    let scores: Vec<_> = harmed.map(|own| own.score.clone()).collect();
    if scores.is_empty() {
        return Ok(marked?.map(|ShadowHarm { time, scores }| PastHarm {
            time,
            scores,
            marker,
        }));
    }
    if !matches!(marked, Ok(Some(_)))
        && let Err(cause) = stored.mark_shadow_harm(&ShadowHarm { time: now, scores })
    {
        notes.push(format!(
            "An edit of the file could erase this verdict, since {marker} cannot be written: {cause}."
        ));
    }
    Ok(None)
}

/// A comparison quotes the prompt lines that vanished, in a table and in its headline.
fn without_text(mut summary: Summary) -> Summary {
    summary.headline.clear();
    if let Some(comparison) = &mut summary.comparison {
        comparison.losers = None;
    }
    summary
}
