//! Scores a shadow's pairs as `reenact compare` would. Every report uses the same run folder, so its
//! journal answers the calls that earlier reports paid for.
//!
//! `plan` builds the comparison, `difference` reads each pair's result, and `unpaired` explains
//! checks that failed for lack of pairs.

mod difference;
pub mod plan;
mod unpaired;

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;
use std::time::Duration;

use reenact_analysis::{Check, Status, Summary, position_warning};
use reenact_calls::{NoCache, Options, Resources, RunContext, connect};
use reenact_plan::{Error, ErrorKind, Fresh, Plan};
use reenact_records::{CANDIDATE, InstrumentSpec, TrialRow};
use reenact_runfolder::{Folder, TRIALS};
use reenact_trials::{Execution, Scorers};

use self::difference::Difference;
use self::plan::Models;
use super::files::SCORED;
use crate::decision::pairs::LIKENESS;
use crate::settings::file::CanaryFile;

const FOLDER_POLL: Duration = Duration::from_millis(50);

/// What the instruments made of the pairs.
#[derive(Debug)]
pub struct Scores {
    /// As `reenact compare` gives it.
    pub summary: Summary,
    /// For each instrument that may decide, each pair's difference by its event's id.
    pub differences: BTreeMap<String, HashMap<String, Difference>>,
    /// How many instruments the file has, withheld or not.
    pub declared: usize,
    /// The least share of small planted errors that a deciding judge caught, or 1 with no judge.
    pub caught: f64,
    /// Why the pairs cannot clear the candidate, with the next step. The instruments that are
    /// withheld are among these.
    pub doubts: Vec<String>,
    /// Whether too many live turns lack the candidate's answer. Only likeness is then scored.
    pub is_unpaired: bool,
    /// The judges stopped before they had seen every pair.
    pub is_cut_short: bool,
}

/// Scores the pairs in the canary's folder, and pays only for verdicts that no earlier report has.
/// `replays_usd` is the most that the shadow's replays have cost.
pub async fn score(
    file: &CanaryFile,
    canary_folder: &Path,
    replays_usd: f64,
    options: &Options,
) -> Result<Scores, Error> {
    let (pairs, out) = (
        &plan::pair_files(canary_folder)?,
        canary_folder.join(SCORED),
    );
    let folder = wait_for_folder(&out, options).await?;
    let mut plan = plan::comparison(file, pairs, Models::All, replays_usd)?;
    let declared = instruments(&plan).count();
    let mut attempt = compare(&plan, &folder, options).await;
    let mut lacking = attempt.as_mut().map(unpaired::explain).unwrap_or_default();
    let is_whole = attempt.as_ref().is_ok_and(|summary| summary.complete);
    let is_cut_short = attempt.is_err();
    let mut doubts = Vec::new();
    let summary = if is_whole || plan.models.is_empty() {
        attempt?
    } else {
        // Likeness needs no model, so it is still scored if a judge failed its probe or ran out of
        // budget.
        doubts.extend(why_unjudged(&attempt, &lacking));
        plan = plan::comparison(file, pairs, Models::None, replays_usd)?;
        let mut summary = compare(&plan, &folder, options).await?;
        lacking.extend(unpaired::explain(&mut summary));
        if let Ok(attempt) = attempt {
            let failed = attempt.checks.into_iter().filter(is_failed_instrument);
            summary.checks.extend(failed);
            summary.valid &= attempt.valid;
        }
        summary
    };

    let is_unpaired = !lacking.is_empty();
    let (mut differences, mut caught) = (BTreeMap::new(), 1.0_f64);
    for name in instruments(&plan).filter(|_| !is_unpaired) {
        let mut checks = (summary.checks.iter()).filter(|check| check.covers(CANDIDATE, name));
        match checks.find(|check| check.status == Status::Fail) {
            Some(check) => doubts.push(withheld(name, check)),
            None => {
                let warning = position_warning(&summary.checks, CANDIDATE, name);
                doubts.extend(
                    warning.map(|check| format!("`{name}` clears nothing: {}", check.message)),
                );
                let share = summary
                    .arms
                    .last()
                    .and_then(|arm| arm.metrics.get(name)?.caught);
                match share {
                    Some(0.0) => doubts.push(format!(
                        "`{name}` clears nothing, since it caught none of the small errors planted to test it. Use a stronger judge."
                    )),
                    _ => caught = caught.min(share.unwrap_or(1.0)),
                }
                differences.insert(name.to_owned(), HashMap::new());
            }
        }
    }
    if differences.is_empty() {
        differences.insert(LIKENESS.to_owned(), HashMap::new());
    }
    let trials = out.join(TRIALS);
    read_differences(&trials, &mut differences).map_err(|error| {
        let message = format!("cannot read {}: {error}", trials.display());
        Error::new(ErrorKind::Unexpected, message)
    })?;
    Ok(Scores {
        summary,
        differences,
        declared,
        caught,
        doubts,
        is_unpaired,
        is_cut_short,
    })
}

/// The instruments that tell a right answer from a wrong one.
fn instruments(plan: &Plan) -> impl Iterator<Item = &str> {
    let judges = plan.trials.judges.iter().map(|judge| judge.name.as_str());
    let scorers = plan
        .trials
        .scorers
        .iter()
        .map(|scorer| scorer.name.as_str());
    judges.chain(scorers)
}

/// Waits for any other report that is scoring, whose verdicts this one can then reuse.
async fn wait_for_folder(path: &Path, options: &Options) -> Result<Folder, Error> {
    loop {
        if let Some(folder) = Folder::try_take(path)? {
            return Ok(folder);
        }
        let interrupted = tokio::time::timeout(FOLDER_POLL, options.interrupt.raised());
        if interrupted.await.is_ok() {
            return Err(incomplete("it was interrupted"));
        }
    }
}

/// Runs the comparison. If it pays for models, it stops at a failed pilot or at the end of the
/// budget.
async fn compare(plan: &Plan, folder: &Folder, options: &Options) -> Result<Summary, Error> {
    let (is_free, observer) = (plan.models.is_empty(), &options.observer);
    let connections = connect(&[plan.call_needs()]).await?;
    let scorers = Scorers::check(plan, &[plan], observer).await?;
    if !is_free {
        observer.began(plan.name(), folder.path(), false);
    }
    let began = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ");
    let mut record = plan.record(plan.hash(&Fresh::No), began.to_string(), None);
    record.shares_journal = true;
    folder.begin(plan, &record)?;
    let options = &Options {
        keep_going: is_free,
        out: Some(folder.path().to_owned()),
        ..options.clone()
    };
    let resources = Resources {
        connections: &connections.by_plan[0],
        live: None,
        cache: &NoCache,
        options,
    };
    let context = RunContext::open(plan.call_needs(), folder, None, resources)?.noting_prices();
    let summary = Execution::new(plan, folder, &context, &scorers)?
        .run(options)
        .await?;
    folder.write_summary(&summary)?;
    match context.stop_reason() {
        Some(reason) => Err(incomplete(reason)),
        None => Ok(summary),
    }
}

fn incomplete(reason: &str) -> Error {
    let message = format!("scoring the shadow's pairs stopped: {reason}");
    Error::new(ErrorKind::Incomplete, message)
}

fn is_failed_instrument(check: &Check) -> bool {
    let is_user_defined = |name| InstrumentSpec::built_in(name).is_none();
    check.status == Status::Fail && check.instrument.as_deref().is_some_and(is_user_defined)
}

/// The checks in `lacking` failed for lack of pairs, which is not an instrument's fault.
fn why_unjudged(attempt: &Result<Summary, Error>, lacking: &[Check]) -> Vec<String> {
    match attempt {
        Err(error) => vec![format!("Only what needs no model is scored: {error}.")],
        Ok(pilot) => (pilot.checks.iter())
            .filter(|check| check.status == Status::Fail && !lacking.contains(check))
            .filter_map(|check| Some(withheld(check.instrument.as_deref()?, check)))
            .collect(),
    }
}

fn withheld(instrument: &str, check: &Check) -> String {
    let (name, message) = (&check.name, &check.message);
    format!("`{instrument}` is withheld, as the {name} check failed: {message}")
}

/// Each event has the baseline's row, and then the candidate's.
fn read_differences(
    trials: &Path,
    differences: &mut BTreeMap<String, HashMap<String, Difference>>,
) -> io::Result<()> {
    let reader = serde_json::Deserializer::from_reader(BufReader::new(File::open(trials)?));
    let mut live = None;
    for row in reader.into_iter::<TrialRow>() {
        let row = row?;
        if row.arm != CANDIDATE {
            live = Some(row);
        } else if let Some(live) = live.take() {
            for (name, by_event) in differences.iter_mut() {
                by_event.extend(
                    difference::of(name, &live, &row)
                        .map(|difference| (row.event.clone(), difference)),
                );
            }
        }
    }
    Ok(())
}
