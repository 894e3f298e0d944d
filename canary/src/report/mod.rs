//! Reads a canary's folder and reports on it. It takes no lock, so the proxy may be serving.
//!
//! To fill in the `content`, `tally` counts the turns and their `feedback` under the split's
//! `rules`, `shadow` weighs the shadow's pairs, and `losses` lists what was dropped. `words` adds
//! the headline and the next steps. `layout` and `json` show the result, `phrases` formats its
//! figures, and `export` writes the events out.

pub mod content;
pub mod export;
mod feedback;
mod json;
pub mod layout;
mod losses;
mod phrases;
mod rules;
mod shadow;
mod tally;
mod words;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use reenact_calls::Options;
use reenact_plan::Error;

use self::content::{REPORT_FORMAT, Report};
use self::export::Export;
use self::rules::Rules;
use self::tally::Tally;
use crate::decision::input::Circumstances;
use crate::decision::result::{Reason, Verdict};
use crate::decision::verdict::decide;
use crate::folder::names::{FLAGS, TURNS};
use crate::folder::read::FolderReader;
use crate::settings::Canary;

/// The report as of now. Only a shadow's judges make calls, under `options`.
pub fn report<'a>(
    canary: &'a Canary,
    options: &'a Options,
    export: Option<&'a Export>,
) -> BoxFuture<'a, Result<Report, Error>> {
    Box::pin(build(canary, options, export))
}

async fn build(
    canary: &Canary,
    options: &Options,
    export: Option<&Export>,
) -> Result<Report, Error> {
    let (stored, now) = (FolderReader::open(canary)?, Timestamp::now());
    let mut tally = Tally::new(Rules::find(canary, &stored)?, now);
    let mut deferred = DeferredErrors::default();
    let mut notes = read(&stored, &mut tally, &mut deferred)?;
    notes.extend(left_out(&tally));
    let export = export.and_then(|export| {
        notes.push(deferred.defer(export.write(canary, &stored, &tally.latest))?);
        Some(export.path().display().to_string())
    });
    let drops = deferred.defer(stored.drops()).unwrap_or_default();
    let marker = deferred.defer(stored.fall_back()).flatten();
    let marker = marker.map(|marker| marker.time);
    let fell_back_at = marker.filter(|_| canary.split.is_some_and(|split| split.fall_back));
    if marker.is_some() && fell_back_at.is_none() {
        notes.push(
            "The proxy once fell back. Without `fall_back = true`, that no longer binds it.".into(),
        );
    }
    let circumstances = Circumstances {
        dropped_turns: losses::lost_turns(&drops),
        has_fallen_back: fell_back_at.is_some(),
    };
    let split = (tally.comparison)
        .map(|comparison| comparison.finish(&tally.latest, circumstances, fell_back_at));
    let shadow = shadow::weigh(canary, &stored, split.is_some(), options, now).await;
    let shadow = deferred.defer(shadow).flatten();
    let has_unread_shadow = canary.shadow.is_none() && stored.has_shadowed();
    let past_shadow_harm = shadow::past_harm(&stored, shadow.as_ref(), now, &mut notes);
    let past_shadow_harm = deferred.defer(past_shadow_harm).flatten();
    let mut decision = decide(
        split.as_ref().map(|split| split.evidence.clone()),
        shadow.as_ref().map(|shadow| shadow.evidence.clone()),
    );
    if past_shadow_harm.is_some() && decision.verdict != Verdict::RollBack {
        (decision.verdict, decision.reason) = (Verdict::RollBack, Reason::ShadowHarm);
    }
    notes.extend(deferred.settle(decision.verdict)?);
    let is_comparing = split.is_some() || shadow.is_some() || past_shadow_harm.is_some();
    // Without [split] or [shadow], the file's `candidate` may be missing, or may name the next
    // model.
    let has_table = canary.split.is_some() || canary.shadow.is_some();
    let candidate = (canary.candidate.as_ref())
        .filter(|target| is_comparing && (has_table || Some(target.id()) == stored.candidate()));
    let candidate_name = (candidate.map(|target| target.name())).or(stored.candidate());
    let report = Report {
        format: REPORT_FORMAT,
        canary: canary.name.clone(),
        time: now,
        headline: String::new(),
        next_steps: Vec::new(),
        verdict: decision.verdict,
        reason: decision.reason,
        days_left: None,
        incumbent: canary.incumbent.name().to_owned(),
        candidate: candidate_name.filter(|_| is_comparing).map(str::to_owned),
        simulated: canary.incumbent.is_simulated()
            || candidate.is_some_and(|target| target.is_simulated()),
        turns: tally.turns,
        feedback: tally.latest.count(),
        split,
        shadow,
        has_unread_shadow,
        past_shadow_harm,
        models: tally.models.finish(),
        dropped: losses::losses(&drops),
        events_file: export,
        notes,
    };
    Ok(report.worded())
}

/// Errors that must not prevent a roll back from being reported.
#[derive(Default)]
struct DeferredErrors(Vec<Error>);

impl DeferredErrors {
    fn defer<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// With a roll back, the errors become notes. With any other verdict, the first is returned.
    fn settle(self, verdict: Verdict) -> Result<Vec<String>, Error> {
        let note = |error| match verdict {
            Verdict::RollBack => Ok(format!("The verdict stands, although {error}.")),
            _ => Err(error),
        };
        self.0.into_iter().map(note).collect()
    }
}

/// Streams the flags and then the turns, and gives a note for each file with damaged lines.
fn read(
    stored: &FolderReader,
    tally: &mut Tally,
    deferred: &mut DeferredErrors,
) -> Result<Vec<String>, Error> {
    // The count comes first, since it is written after its flags.
    let acknowledged = stored.flags_acknowledged();
    let (mut flags, mut found) = (stored.flags()?, 0);
    for flag in flags.by_ref() {
        tally.add_flag(&flag?);
        found += 1;
    }
    deferred.defer(losses::check_flags(
        stored,
        found + flags.damaged(),
        acknowledged,
    ));
    let mut turns = stored.turns()?;
    for turn in turns.by_ref() {
        tally.add_turn(&turn?);
    }
    let damaged = [(FLAGS, flags.damaged()), (TURNS, turns.damaged())];
    let damaged = damaged.into_iter().filter(|(_, count)| *count > 0);
    let note = |(name, count)| format!("Damaged lines of {name}, which are left out: {count}.");
    Ok(damaged.map(note).collect())
}

fn left_out(tally: &Tally) -> Vec<String> {
    let counts = [
        (
            "Turns with feedback that are not on record, being still open or lost",
            tally.latest.count().saturating_sub(tally.with_feedback),
        ),
        ("Turns that failed outside any comparison", tally.unanswered),
    ];
    let some = counts.into_iter().filter(|(_, count)| *count > 0);
    some.map(|(what, count)| format!("{what}: {count}."))
        .collect()
}
