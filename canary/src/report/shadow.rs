//! The shadow's part of a report: its counts, and the evidence from its scored pairs.

use jiff::Timestamp;
use reenact_analysis::Summary;
use reenact_calls::Options;
use reenact_plan::{DEFAULT_MARGIN, Error};

use super::content::{PastHarm, ShadowReport, ShadowTurns};
use crate::decision::input::ShadowDesign;
use crate::decision::pairs::{LIKENESS, Pairs};
use crate::folder::names::{SHADOW_HARM, SHADOW_TURNS};
use crate::folder::read::FolderReader;
use crate::folder::rows::ShadowHarm;
use crate::settings::Canary;
use crate::shadow::files::{Outcome, Row, Spent};
use crate::shadow::scoring::{self, Scores};

/// The shadow's part of the report, if the file has one.
pub async fn weigh(
    canary: &Canary,
    stored: &FolderReader,
    has_split: bool,
    options: &Options,
    now: Timestamp,
) -> Result<Option<ShadowReport>, Error> {
    let Some(settings) = canary.shadow else {
        return Ok(None);
    };
    let design = ShadowDesign {
        margin: narrowed_margin(canary, 1.0),
        has_split,
        has_failed_check: true,
    };
    let mut report = ShadowReport {
        evidence: Pairs::default().evidence(design, now),
        turns: None,
        spent_usd: None,
        unconfirmed_usd: None,
        budget_usd: settings.budget_usd,
        paused: None,
        cut_short: true,
        doubts: Vec::new(),
        summary: None,
    };
    match score(canary, stored, options).await {
        Ok((rows, spent, scores)) => {
            let counts = count(&rows);
            let mut informative =
                (rows.iter()).filter(|row| row.problem.is_some() || row.calls > 0);
            report.paused = informative.next_back().and_then(|row| row.problem.clone());
            (report.spent_usd, report.unconfirmed_usd) = (Some(spent.usd), spent.unconfirmed_usd);
            let is_unpaired = (scores.as_ref())
                .map_or(counts.missed + counts.failed > 0, |scores| {
                    scores.is_unpaired
                });
            // A split runs the real tools, and has its own hold for calls that fail.
            if is_unpaired && !has_split {
                report.doubts.push(why_withheld(&counts));
            }
            let (mut design, mut scored_pairs) = (design, Pairs::default());
            report.cut_short = scores.as_ref().is_some_and(|scores| scores.is_cut_short);
            if let Some(scores) = scores {
                scored_pairs = pairs(canary, &rows, &scores);
                design.margin = narrowed_margin(canary, scores.caught);
                report.doubts.extend(scores.doubts);
                report.summary = Some(without_text(scores.summary));
            }
            design.has_failed_check = !report.doubts.is_empty();
            (report.evidence, report.turns) = (scored_pairs.evidence(design, now), Some(counts));
        }
        // Harm to users must be reported, whatever is wrong with the shadow.
        Err(error) if has_split => {
            report.doubts = vec![format!("The shadow could not be scored: {error}.")];
        }
        Err(error) => return Err(error),
    }
    Ok(Some(report))
}

/// The margin times the share of planted errors that the judges caught, rounded down for printing.
fn narrowed_margin(canary: &Canary, caught: f64) -> f64 {
    let margin = canary.file.experiment.settings.margin;
    (margin.unwrap_or(DEFAULT_MARGIN) * caught * 1e4 + 1e-6).floor() / 1e4
}

/// Reads the shadow's files, and scores its pairs if it has any.
async fn score(
    canary: &Canary,
    stored: &FolderReader,
    options: &Options,
) -> Result<(Vec<Row>, Spent, Option<Scores>), Error> {
    // The rows are read first, since each is written after its pair.
    let rows: Vec<Row> = stored.lines(SHADOW_TURNS)?.collect::<Result<_, _>>()?;
    let spent = Spent::read(stored)?;
    let scores = match rows.iter().any(|row| row.outcome.is_paired()) {
        true => Some(scoring::score(&canary.file, stored.path(), spent.at_most(), options).await?),
        false => None,
    };
    Ok((rows, spent, scores))
}

fn count(rows: &[Row]) -> ShadowTurns {
    let mut counts = ShadowTurns::default();
    for row in rows {
        counts.turns += 1;
        *match row.outcome {
            Outcome::Missed | Outcome::WentFurther => &mut counts.missed,
            Outcome::Failed => &mut counts.failed,
            Outcome::Skipped => &mut counts.skipped,
            _ => &mut counts.paired,
        } += 1;
        counts.refused += u64::from(row.outcome == Outcome::Refused);
        counts.cut_off += u64::from(row.outcome == Outcome::CutOff);
        counts.tool_loop += u64::from(row.outcome == Outcome::ToolLoop);
        counts.tape_exact += u64::from(row.tape.exact);
        counts.tape_approximate += u64::from(row.tape.approximate);
        counts.tape_miss += u64::from(row.tape.miss);
        for tool in &row.missed_tools {
            *counts.missed_tools.entry(tool.clone()).or_default() += 1;
        }
        if let (Outcome::Failed | Outcome::Skipped, Some(reason)) = (row.outcome, &row.reason) {
            *counts.reasons.entry(reason.clone()).or_default() += 1;
        }
    }
    counts
}

/// Explains that too few of the shadow's turns have a pair.
fn why_withheld(counts: &ShadowTurns) -> String {
    let (missed, failed) = (counts.missed, counts.failed);
    let turns = counts.paired + missed + failed;
    let fix = match missed >= failed {
        true => "set `tools = \"frozen\"` under [replay] in a new canary, or start a small split",
        false => "mend what fails, and then wait for more pairs or begin a new canary",
    };
    format!(
        "Too many turns are unscored: of {turns}, the candidate asked for tool results that the \
         live turn lacks in {missed}, and its calls failed in {failed}. So the shadow can \
         neither show harm nor clear the candidate; {fix}."
    )
}

fn pairs(canary: &Canary, rows: &[Row], scores: &Scores) -> Pairs {
    let mut pairs = Pairs::declaring(scores.declared);
    let measured = scores
        .differences
        .iter()
        .filter(|(_, by_event)| !by_event.is_empty());
    for (name, differences) in measured {
        for row in rows {
            let id = row.id.to_string();
            let difference = match row.outcome {
                // Likeness can never show harm, so these turns need no upper bound above zero.
                Outcome::WentFurther | Outcome::Missed | Outcome::Failed if name == LIKENESS => {
                    Some(-1.0..=0.0)
                }
                // The opposite case, where the candidate fetches less than the live model, is
                // scored. Dropping this one would make a model lose to itself.
                Outcome::WentFurther => Some(-1.0..=1.0),
                // These turns do not show harm, but they count against safety, since the live model
                // did answer.
                Outcome::Missed | Outcome::Failed => Some(-1.0..=0.0),
                outcome => (differences.get(&id).cloned()).filter(|_| outcome.is_paired()),
            };
            if let Some(difference) = difference {
                let unit = (row.conversation.as_ref())
                    .and_then(|hash| u64::from_str_radix(hash, 16).ok())
                    .unwrap_or_else(|| canary.key.hash("conversation", id.as_bytes()));
                pairs.add_between(name, unit, row.id.time(), difference);
            }
        }
    }
    pairs
}

/// Saves any harm that the shadow shows now. If it shows none, returns any that an earlier report
/// saved.
pub fn past_harm(
    stored: &FolderReader,
    shadow: Option<&ShadowReport>,
    now: Timestamp,
    notes: &mut Vec<String>,
) -> Result<Option<PastHarm>, Error> {
    let (marked, marker) = (stored.shadow_harm(), stored.path().join(SHADOW_HARM));
    let marker = marker.display().to_string();
    let harmed = shadow
        .into_iter()
        .flat_map(|shadow| shadow.evidence.harmed());
    let scores: Vec<_> = harmed.map(|score| score.score.clone()).collect();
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

/// Removes logged text: a comparison quotes removed prompt lines in a table and in its headline.
fn without_text(mut summary: Summary) -> Summary {
    summary.headline.clear();
    if let Some(comparison) = &mut summary.comparison {
        comparison.losers = None;
    }
    summary
}
