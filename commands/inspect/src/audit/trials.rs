//! Scores each event again from the journal, and compares the rows and facts with the stored ones.

use reenact_events::Log;
use reenact_plan::{EVENTS, Error, EventFacts, Plan, Shard};
use reenact_records::{Score, TrialRow};
use reenact_runfolder::{FACTS, TRIALS};
use reenact_trials::{Scored, TrialInputs, open_arms};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::faults::{Fault, Faults, Strings};
use super::folder::{AuditedFolder, Completeness};
use super::gaps::{Gaps, Replies};
use super::journal::Journal;
use super::journal::answers::JournalProbe;
use super::lines::{Line, LineOrder, Lines};
use crate::rebuild;

const NOT_DERIVED: &str = "it does not follow from the stored replies";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TrialCounts {
    /// The trials in the plan, or in a finished shard's share of it, less those after an early stop.
    pub planned: u64,
    /// The trials whose rows follow from the stored replies.
    pub verified: u64,
}

/// Checks every row. It gives the counts, and the events that an unfinished run skipped.
pub async fn check(
    folder: &AuditedFolder<'_>,
    plan: &Plan,
    shard: Option<Shard>,
    journal: &Journal<'_>,
) -> Result<(TrialCounts, Vec<String>), Error> {
    let log = Log::open(&folder.path.join(EVENTS))?;
    let inputs = TrialInputs::new(plan, folder.path, log, plan.members.clone())?;
    let (pilot, arms) = (plan.pilot(), &plan.trials.arms[..]);
    let share = shard.unwrap_or(Shard::WHOLE).positions(plan.members.len());
    let (positions, arms) = match is_in_pilot(folder, plan)? {
        true => (pilot.clone(), &arms[..1]),
        false => (share.collect(), arms),
    };
    let mut stored = StoredRows {
        plan,
        faults: &folder.faults,
        rows: Lines::open(folder, TRIALS)?,
        facts: Lines::open(folder, FACTS)?,
        verified: 0,
        due: 0,
    };
    let has_gaps = folder.is_truncated() || folder.completeness == Completeness::Stopped;
    let mut gaps = Gaps::open(folder)?;
    let stops = stops(folder, plan);
    for position in positions {
        let is_open = |at: usize| {
            (stops.get(at).copied().flatten()).is_none_or(|stop| (position as u64) < stop)
        };
        let arms = &*open_arms(arms, is_open);
        if arms.is_empty() {
            break;
        }
        let is_later = |line: &Line| line.value()["position"].as_u64() > Some(position as u64);
        if has_gaps && stored.rows.peek().is_none_or(is_later) {
            let next = stored.rows.peek().map(|line| line.number);
            let probe = JournalProbe::new(journal);
            let mut replies = Replies::Lacking;
            if next.is_some() && inputs.score(plan, &probe, position, arms).await.is_ok() {
                replies = probe.replies();
            }
            gaps.add(position, next, replies, &mut stored.facts)?;
            continue;
        }
        match inputs.score(plan, journal, position, arms).await {
            Ok(scored) => stored.check(scored)?,
            Err(_) if folder.faults.count() == 0 => {
                let place = Fault::at(EVENTS, position as u64 + 1);
                folder.fault(place, "the event cannot be read again");
            }
            // The journal has said which call it lacks.
            Err(_) => stored.skip_event(position)?,
        }
    }
    stored.rows.report_rest()?;
    // A kill can lose rows whose facts were written.
    if !folder.is_truncated() {
        stored.facts.report_rest()?;
    }
    if folder.is_whole() && folder.faults.count() == 0 {
        // The pilot's calls differ from the trials' if live results add to a judge's evidence.
        // Scoring the pilot again marks them as used.
        for position in pilot {
            let _ = inputs.score(plan, journal, position, &arms[..1]).await;
        }
    }
    let events: u64 = plan.study.arms.iter().map(|arm| arm.events).sum();
    let counts = TrialCounts {
        planned: match shard {
            Some(_) if folder.is_whole() => stored.due,
            None if folder.is_whole() && stops.iter().any(Option::is_some) => stored.due,
            _ => events * u64::from(plan.study.repeats),
        },
        verified: stored.verified,
    };
    Ok((counts, gaps.ids))
}

/// Where each arm stops early, as follows from the stored rows. Those are then checked in turn.
fn stops(folder: &AuditedFolder, plan: &Plan) -> Vec<Option<u64>> {
    let summary = (plan.study.stop_early.as_ref()).and_then(|_| rebuild::summary(folder.path).ok());
    let arms = summary.into_iter().flat_map(|summary| summary.arms);
    arms.map(|arm| arm.stopped_after).collect()
}

/// Whether the run ended in its pilot. A stopped run does not record that, but then its only rows
/// are the control's for the pilot's events.
fn is_in_pilot(folder: &AuditedFolder, plan: &Plan) -> Result<bool, Error> {
    if matches!(
        folder.completeness,
        Completeness::Whole | Completeness::Pilot
    ) {
        return Ok(folder.completeness == Completeness::Pilot);
    }
    let pilot = plan.pilot();
    let is_pilots = |line: &Line| {
        let row = line.value();
        row["arm"] == plan.study.control()
            && pilot.iter().any(|&position| row["position"] == position)
    };
    let mut rows = Lines::open(folder, TRIALS)?;
    while rows.next_if(is_pilots)?.is_some() {}
    Ok(rows.peek().is_none())
}

struct StoredRows<'a> {
    plan: &'a Plan,
    faults: &'a Faults,
    rows: Lines<'a>,
    facts: Lines<'a>,
    verified: u64,
    due: u64,
}

impl StoredRows<'_> {
    fn check(&mut self, scored: Scored) -> Result<(), Error> {
        self.due += scored.rows.len() as u64;
        for (index, row) in scored.rows.iter().enumerate() {
            let unsubmitted =
                (scored.submissions.get(index)).and_then(|submission| submission.as_ref().err());
            let is_verified = self.check_row(row, &scored.rows[index + 1..], unsubmitted)?;
            self.verified += u64::from(is_verified);
        }
        scored
            .facts
            .map_or(Ok(()), |facts| self.check_facts(&facts))
    }

    /// `later` are the event's rows after this one. `unsubmitted` is why no scorer saw the trial.
    fn check_row(
        &mut self,
        row: &TrialRow,
        later: &[TrialRow],
        unsubmitted: Option<&String>,
    ) -> Result<bool, Error> {
        let scorers = &self.plan.trials.scorers;
        if scorers.is_empty() && self.rows.next_if(|line| equals(line, row))?.is_some() {
            return Ok(true);
        }
        let place = Fault {
            event: Some(row.event.clone()),
            arm: Some(row.arm.clone()),
            ..Fault::of(TRIALS)
        };
        let Some(line) = self.rows.take(&place, |stored| order(stored, row, later))? else {
            return Ok(false);
        };
        let mut row = row.clone();
        for scorer in scorers {
            let score = match unsubmitted {
                Some(reason) => Score::Unscored(reason.clone()),
                None => (Score::deserialize(&line.value()["scores"][&scorer.name]).ok())
                    .filter(|score| !matches!(score, Score::Value(score) if !(0.0..=1.0).contains(score)))
                    .unwrap_or(Score::NotApplicable),
            };
            row.scores.insert(scorer.name.clone(), score);
        }
        Ok(!self.differs(place, &line, &json!(row), Strings::Quoted))
    }

    fn check_facts(&mut self, facts: &EventFacts) -> Result<(), Error> {
        if self.facts.next_if(|line| equals(line, facts))?.is_some() {
            return Ok(());
        }
        let derived = json!(facts);
        let place = Fault {
            event: Some(facts.event.clone()),
            ..Fault::of(FACTS)
        };
        let order = |stored: &Value| match stored["event"].as_str() {
            Some(event) if event == facts.event => LineOrder::Expected,
            Some(_) if facts.facts.is_empty() || stored["facts"] != derived["facts"] => {
                LineOrder::Later
            }
            _ => LineOrder::Unclear,
        };
        if let Some(line) = self.facts.take(&place, order)? {
            self.differs(place, &line, &derived, Strings::Withheld);
        }
        Ok(())
    }

    fn differs(&self, mut place: Fault, line: &Line, derived: &Value, strings: Strings) -> bool {
        place.line = Some(line.number);
        if !line.value().is_object() {
            self.faults.add(place, "the line cannot be read as a row");
            return true;
        }
        (self.faults).compare(&place, NOT_DERIVED, [line.value(), derived], strings)
    }

    fn skip_event(&mut self, position: usize) -> Result<(), Error> {
        let is_of_event = |line: &Line| line.value()["position"] == position;
        while let Some(row) = self.rows.next_if(is_of_event)? {
            (self.facts).next_if(|facts| facts.value()["event"] == row.value()["event"])?;
        }
        Ok(())
    }
}

fn equals(line: &Line, derived: &impl Serialize) -> bool {
    serde_json::to_vec(derived).is_ok_and(|bytes| bytes == line.bytes)
}

fn order(stored: &Value, due: &TrialRow, later: &[TrialRow]) -> LineOrder {
    let is_trial = |row: &TrialRow| stored["arm"] == row.arm && stored["repeat"] == row.repeat;
    let position = stored["position"]
        .as_u64()
        .map(|position| position.cmp(&due.position));
    match (position, stored["event"] == due.event) {
        (_, true) if is_trial(due) => LineOrder::Expected,
        (_, true) if later.iter().any(is_trial) => LineOrder::Later,
        (Some(order), false) if order.is_gt() => LineOrder::Later,
        (Some(order), false) if order.is_lt() => LineOrder::Earlier,
        _ => LineOrder::Unclear,
    }
}
