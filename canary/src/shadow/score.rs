//! Reads the shadow's folder back, and has its pairs scored for a report.

use std::fs::File;
use std::path::Path;

use reenact_analysis::Summary;
use reenact_calls::Options;
use reenact_plan::{Error, ErrorKind};

use super::files::{self, BASELINE, CANDIDATE, FOLDER, Outcome, Row, SCORED};
use super::relay;
use crate::decision::pairs::{LIKENESS, Pairs};
use crate::file::error;
use crate::folder::SHADOW_TURNS;
use crate::folder::disk::last_line_start;
use crate::folder::read::Stored;
use crate::layout::report::ShadowTurns;
use crate::scoring::comparison::PairFile;
use crate::scoring::scoring::{self, Scores};
use crate::settings::Canary;

/// What a shadow has come to.
#[derive(Debug)]
pub struct Scored {
    /// Its turns.
    pub counts: ShadowTurns,
    /// What the candidate's replies cost.
    pub spent_usd: f64,
    /// What its calls may have cost beyond that, unless the figure cannot be read.
    pub unconfirmed_usd: Option<f64>,
    /// What stopped its latest turn and will stop the next, with the fix.
    pub problem: Option<String>,
    /// The comparison of its pairs, once there is one.
    pub summary: Option<Summary>,
    /// The scores that may decide.
    pub pairs: Pairs,
    /// The share of small planted errors that the judges caught, by which the margin narrows.
    pub caught: f64,
    /// The judges stopped before they had seen every pair.
    pub is_cut_short: bool,
    /// Why the pairs cannot clear the candidate, with the next step. An instrument that is
    /// withheld is among these, and not in `pairs`.
    pub doubts: Vec<String>,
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

/// For a shadow with too few pairs among its turns.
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

/// Pays only for the verdicts that no earlier report has.
pub async fn score(
    canary: &Canary,
    stored: &Stored,
    has_split: bool,
    options: &Options,
) -> Result<Scored, Error> {
    // The rows come first, since each is written after its pair.
    let rows: Vec<Row> = stored.lines(SHADOW_TURNS)?.collect::<Result<_, _>>()?;
    let mut telling = (rows.iter()).filter(|it| it.problem.is_some() || it.calls > 0);
    let mut scored = Scored {
        spent_usd: files::spent_usd(stored)?,
        unconfirmed_usd: relay::unconfirmed_usd(&stored.path().join(FOLDER)),
        problem: telling.next_back().and_then(|row| row.problem.clone()),
        summary: None,
        pairs: Pairs::default(),
        doubts: Vec::new(),
        caught: 1.0,
        is_cut_short: false,
        counts: count(&rows),
    };
    let mut is_unpaired = scored.counts.missed + scored.counts.failed > 0;
    if scored.counts.paired > 0 {
        let [baseline, candidate, out] =
            [BASELINE, CANDIDATE, SCORED].map(|name| stored.path().join(name));
        // In this order, so that every twin has its live turn.
        let (candidate, baseline) = (so_far(&candidate)?, so_far(&baseline)?);
        let replays_usd = scored.spent_usd + scored.unconfirmed_usd.unwrap_or_default();
        let scores = scoring::score(
            &canary.file,
            [baseline, candidate],
            replays_usd,
            &out,
            options,
        )
        .await?;
        (scored.pairs, scored.caught) = (pairs(canary, &rows, &scores), scores.caught);
        (is_unpaired, scored.is_cut_short) = (scores.is_unpaired, scores.is_cut_short);
        (scored.summary, scored.doubts) = (Some(scores.summary), scores.doubts);
    }
    // A split runs the real tools, and has its own hold for calls that fail.
    if is_unpaired && !has_split {
        scored.doubts.insert(0, why_withheld(&scored.counts));
    }
    Ok(scored)
}

fn pairs(canary: &Canary, rows: &[Row], scores: &Scores) -> Pairs {
    let mut pairs = Pairs::declaring(scores.declared);
    let measured = scores.differences.iter().filter(|(_, own)| !own.is_empty());
    for (name, differences) in measured {
        for row in rows {
            let id = row.id.to_string();
            let difference = match row.outcome {
                // Likeness shows no harm, so nothing need be set against it.
                Outcome::WentFurther | Outcome::Missed | Outcome::Failed if name == LIKENESS => {
                    Some(-1.0..=0.0)
                }
                // Its mirror image, where the candidate fetches less than the live model, is scored.
                // To drop this one would make a model lose to itself.
                Outcome::WentFurther => Some(-1.0..=1.0),
                // No harm is shown by these, but the live model did answer.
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

/// Without a last line that is still being written.
fn so_far(path: &Path) -> Result<PairFile<'_>, Error> {
    let whole = File::open(path).and_then(|mut file| {
        let length = file.metadata()?.len();
        last_line_start(&mut file, length)
    });
    whole
        .map(|bytes| PairFile { path, bytes })
        .map_err(|cause| {
            let fix = "restore it, or move the whole `shadow` folder away to forget all that it has shown";
            let message = format!("cannot read {}: {cause}; {fix}", path.display());
            error(ErrorKind::BadInput, message)
        })
}
