//! Finds one trial of a run, and gathers its requests, answers and verdicts.

use std::collections::BTreeMap;
use std::path::Path;

use reenact_analysis::{Status, broken_by};
use reenact_judges::{FactType, Grade};
use reenact_plan::{Error, expected_text, suggest};
use reenact_records::{
    Against, CHANGED, FACT_F1, FIDELITY, GROUNDING, Outcome, Score, Study, TrialRow,
};
use reenact_runfolder::{RunTexts, StoredEvent, StoredRun, Verdict, altered_files, read_summary};
use serde::Serialize;

use super::difference::{Difference, TrialInput};
use super::transcript::{self, ShownStep, tool_call, tool_result};

/// The version of a [`ShownTrial`] as JSON.
const SHOW_FORMAT: u32 = 1;
/// The loss given to a trial that broke a gate's rule. It is more than any loss in scores.
const BROKEN_RULE: f64 = 1e6;
/// A fall in one of these scores does not count as a loss.
const NO_LOSS: [&str; 3] = [FACT_F1, GROUNDING, CHANGED];

/// Which trial to show. Where the arm or repeat is not given, the one that lost most against the
/// control is chosen.
#[derive(Clone, Copy, Debug)]
pub struct TrialChoice<'a> {
    pub event: &'a str,
    pub arm: Option<&'a str>,
    /// The repeat, counted from 0.
    pub repeat: Option<u32>,
}

/// One trial with its text.
#[derive(Debug, Serialize)]
pub struct ShownTrial {
    format: u32,
    pub trial: TrialRow,
    /// The name of the control arm, unless this trial is the control's.
    pub control: Option<String>,
    /// Whether it was picked from among several, as the one that lost most.
    pub picked: bool,
    /// All the event's trials.
    pub trials: Vec<TrialScores>,
    /// The failed checks that cover its arm.
    pub failed_checks: Vec<String>,
    /// The gates whose rules it broke.
    pub broken_gates: Vec<String>,
    /// The run's files that do not match their hashes.
    pub altered: Vec<&'static str>,
    pub difference: Option<Difference>,
    pub steps: Vec<ShownStep>,
    pub answer: Option<String>,
    pub control_answer: Option<String>,
    pub expected: Option<String>,
    /// `None` in a comparison, where each arm's answer is a logged one.
    pub logged_answer: Option<String>,
    pub facts: Vec<ShownFact>,
    pub verdicts: Vec<Verdict>,
    /// Whose answer each pairwise judge compared it with.
    pub against: BTreeMap<String, Against>,
}

#[derive(Debug, Serialize)]
pub struct TrialScores {
    pub arm: String,
    pub repeat: u32,
    pub outcome: Outcome,
    pub grade: Grade,
    /// The scores by instrument. A pairwise judge's is the mean of its two orders.
    pub scores: BTreeMap<String, Score>,
}

#[derive(Debug, Serialize)]
pub struct ShownFact {
    #[serde(rename = "type")]
    pub kind: FactType,
    pub text: String,
    pub found: bool,
    pub found_by_control: Option<bool>,
}

/// Reads a trial from the run in `folder`.
pub fn show(folder: &Path, wanted: TrialChoice) -> Result<ShownTrial, Error> {
    let run = StoredRun::open(folder)?;
    let stored = find_event(&run, wanted.event)?;
    let (row, picked) = find_trial(&run, &stored, wanted)?;
    let control = stored.control_of(row).filter(|_| !stored.is_control(row));
    let texts = run.texts()?;
    let answer = texts.answer(&stored, row)?;
    let control_answer = control.map(|control| texts.answer(&stored, control));
    let control_answer = control_answer.transpose()?.flatten();
    let stated = |row, answer: Option<&str>| answer.map(|answer| texts.facts(&stored, row, answer));
    let theirs = control.and_then(|control| stated(control, control_answer.as_deref()));
    let facts = stated(row, answer.as_deref())
        .into_iter()
        .flatten()
        .enumerate();
    let facts = facts.map(|(at, fact)| ShownFact {
        kind: fact.kind,
        text: fact.text,
        found: fact.found,
        found_by_control: theirs.as_ref().and_then(|all| Some(all.get(at)?.found)),
    });
    let input_of = |row| input_of(&run, &texts, &stored, row);
    let (ours, theirs) = (input_of(row)?, control.map(input_of).transpose()?.flatten());
    let steps = match (run.is_logged(row), stored.logged(row).zip(ours.as_ref())) {
        (true, Some((event, ours))) => vec![transcript::logged(event, &ours.request)],
        _ => transcript::replayed(&texts.steps(row)?),
    };
    let against = run.plan.study.judges.iter().map(|judge| {
        let against = control.map_or(Against::Logged, |_| judge.against);
        (judge.name.clone(), against)
    });
    Ok(ShownTrial {
        format: SHOW_FORMAT,
        trial: row.clone(),
        control: control.map(|control| control.arm.clone()),
        picked,
        trials: stored.rows.iter().map(TrialScores::of).collect(),
        failed_checks: failed_checks(folder, &row.arm),
        broken_gates: broken_by(&run.plan.study, row),
        altered: altered_files(folder),
        difference: (theirs.zip(ours)).map(|(theirs, ours)| Difference::between(&theirs, &ours)),
        steps,
        facts: facts.collect(),
        answer: answer.as_deref().map(str::to_owned),
        control_answer: control_answer.as_deref().map(str::to_owned),
        expected: expected_text(&stored.event),
        logged_answer: (!run.is_comparison()).then(|| stored.event.answer().to_string()),
        verdicts: texts.verdicts(&stored, row)?,
        against: against
            .filter(|entry| row.judges.contains_key(&entry.0))
            .collect(),
    })
}

impl ShownTrial {
    /// The body of each of its requests.
    pub fn bodies(&self) -> Result<Vec<&str>, Error> {
        let bodies = self.steps.iter().map(|step| step.body.as_deref());
        let bodies: Option<Vec<&str>> = bodies.collect();
        bodies.filter(|all| !all.is_empty()).ok_or_else(|| {
            Error::bad_input(match self.logged_answer {
                None => "a comparison sends no request; leave out --raw to see what was logged",
                Some(_) => "the journal lacks this trial's requests; `reenact audit` checks it",
            })
        })
    }
}

fn find_event(run: &StoredRun, id: &str) -> Result<StoredEvent, Error> {
    let (mut ids, mut found) = (Vec::new(), None);
    let wanted = |other: &str| {
        ids.push(other.to_owned());
        other == id
    };
    run.each_event_where(wanted, |stored| {
        found = Some(stored);
        Ok(())
    })?;
    found.ok_or_else(|| {
        ids.sort_by_cached_key(|other| strsim::levenshtein(id, other));
        let nearest: Vec<_> = ids.iter().take(3).map(|id| format!("{id:?}")).collect();
        Error::bad_input(match nearest.is_empty() {
            true => "the run has no trials yet".to_owned(),
            false => format!(
                "the run has no trial of an event {id:?}; the nearest ids are {}",
                nearest.join(", ")
            ),
        })
    })
}

/// The trial, and whether it was picked from among several for its loss.
fn find_trial<'a>(
    run: &StoredRun,
    stored: &'a StoredEvent,
    wanted: TrialChoice,
) -> Result<(&'a TrialRow, bool), Error> {
    let study = &run.plan.study;
    let arms = || study.arms.iter().map(|arm| arm.name.as_str());
    if let Some(arm) = wanted.arm.filter(|arm| !arms().any(|name| name == *arm)) {
        let hint = suggest(arm, arms());
        return Err(Error::bad_input(format!(
            "the run has no arm `{arm}`; {hint}"
        )));
    }
    if let Some(repeat) = wanted.repeat.filter(|repeat| *repeat >= study.repeats) {
        let last = study.repeats.saturating_sub(1);
        return Err(Error::bad_input(format!(
            "the run has no repeat {repeat}; they are counted from 0, and its last is {last}"
        )));
    }
    let mut rows: Vec<&TrialRow> = stored.rows.iter().collect();
    rows.retain(|row| wanted.arm.is_none_or(|arm| arm == row.arm));
    rows.retain(|row| wanted.repeat.is_none_or(|repeat| repeat == row.repeat));
    if rows.iter().any(|row| !stored.is_control(row)) {
        rows.retain(|row| !stored.is_control(row));
    }
    let control = |row: &TrialRow| stored.control_of(row).filter(|other| other.arm != row.arm);
    let loss = |row: &TrialRow| loss(study, row, control(row));
    let most = rows.iter().rev().max_by(|a, b| loss(a).total_cmp(&loss(b)));
    let most = most.ok_or_else(|| {
        let mut has: Vec<&str> = stored.rows.iter().map(|row| row.arm.as_str()).collect();
        has.dedup();
        Error::bad_input(format!(
            "that arm has no trial of this event, as it does not select it, cannot change it or \
             was not reached; use one of: {}",
            has.join(", ")
        ))
    })?;
    Ok((most, rows.len() > 1 && loss(most) > 0.0))
}

/// How far a trial fell short, summed over its instruments. It is only used to rank trials: a
/// broken rule ranks above any loss, and a failed trial below any loss.
fn loss(study: &Study, row: &TrialRow, control: Option<&TrialRow>) -> f64 {
    if matches!(row.outcome, Outcome::Failed(_)) {
        return f64::MIN_POSITIVE;
    }
    let theirs = control.map(TrialScores::of).map(|trial| trial.scores);
    let losses = TrialScores::of(row)
        .scores
        .into_iter()
        .map(|(name, score)| {
            let level = match theirs.as_ref().map(|theirs| theirs.get(&name)) {
                _ if NO_LOSS.contains(&&*name) => return 0.0,
                _ if row.judges.contains_key(&name) => 0.5,
                Some(Some(Score::Value(theirs))) => *theirs,
                Some(_) => return 0.0,
                None => 1.0,
            };
            match score {
                Score::Value(value) => level - value,
                _ => 0.0,
            }
        });
    let fall = (control.and_then(|control| control.grade.rank())).zip(row.grade.rank());
    losses.sum::<f64>()
        + fall.map_or(0.0, |(theirs, ours)| f64::from(theirs) - f64::from(ours))
        + if broken_by(study, row).is_empty() {
            0.0
        } else {
            BROKEN_RULE
        }
}

fn input_of(
    run: &StoredRun,
    texts: &RunTexts,
    stored: &StoredEvent,
    row: &TrialRow,
) -> Result<Option<TrialInput>, Error> {
    let logged = stored.logged(row).filter(|_| run.is_logged(row));
    let mut evidence = Vec::from_iter(logged.and_then(transcript::retrieved));
    for used in texts.tool_uses(stored, row)? {
        evidence.push(tool_call(&used.name, &used.arguments));
        evidence.extend(
            used.result
                .map(|text| tool_result(&used.name, &text, used.is_error)),
        );
    }
    let request = texts.opening(stored, row)?;
    Ok(request.map(|request| TrialInput { request, evidence }))
}

/// A run that was killed has no summary, and so no checks.
fn failed_checks(folder: &Path, arm: &str) -> Vec<String> {
    let checks = read_summary(folder)
        .into_iter()
        .flat_map(|summary| summary.checks);
    let failed = checks.filter(|check| {
        check.status == Status::Fail && check.arm.as_ref().is_none_or(|own| own == arm)
    });
    let named = failed.map(|check| match check.instrument {
        Some(instrument) => format!("{} (of {instrument})", check.name),
        None => check.name,
    });
    named.collect()
}

impl TrialScores {
    fn of(row: &TrialRow) -> Self {
        let judged = row.judges.iter().map(|(name, judged)| {
            let score = match (&judged.orders.first, &judged.orders.second) {
                (Score::Value(first), Score::Value(second)) => {
                    Score::Value(first.midpoint(*second))
                }
                (Score::Value(_), other) | (other, _) => other.clone(),
            };
            (name.clone(), score)
        });
        let mut scores = row.scores.clone();
        scores.remove(FIDELITY);
        scores.extend(judged);
        Self {
            arm: row.arm.clone(),
            repeat: row.repeat,
            outcome: row.outcome.clone(),
            grade: row.grade,
            scores,
        }
    }
}
