//! Scores each event again from the journal, and sets the rows and facts beside the stored ones.

use std::path::Path;

use reenact_events::Log;
use reenact_plan::{EVENTS, Error, EventFacts, Plan, Shard};
use reenact_records::{Score, TrialRow};
use reenact_runfolder::{FACTS, TRIALS};
use reenact_trials::{Scored, TrialInputs};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::faults::{Fault, Faults, Strings};
use super::gaps::{Gaps, Replies};
use super::journal::Journal;
use super::journal::answers::Trying;
use super::lines::{Line, Lines, Turn};

const UNFOUNDED: &str = "it does not follow from the stored replies";

/// Which rows a folder should have.
#[derive(Clone, Copy, PartialEq)]
pub enum Completeness {
    Whole,
    /// The control's, for the pilot's events.
    Pilot,
    /// All those of some events.
    Stopped,
    /// It was killed or its disk filled, so its files may break off anywhere.
    Torn,
}

/// The run's trials.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct TrialCounts {
    /// By the plan; for a finished shard, in its share.
    pub planned: u64,
    /// Those whose rows follow from the stored replies.
    pub verified: u64,
}

/// The counts, and the events that an unfinished run passed over.
pub async fn check(
    folder: &Path,
    plan: &Plan,
    shard: Option<Shard>,
    journal: &Journal<'_>,
    reach: Completeness,
    faults: &Faults,
) -> Result<(TrialCounts, Vec<String>), Error> {
    let log = Log::open(&folder.join(EVENTS))?;
    let material = TrialInputs::new(plan, folder, log, plan.members.clone())?;
    let (pilot, arms) = (plan.pilot(), &plan.recipe.arms[..]);
    let share = shard.unwrap_or(Shard::WHOLE).positions(plan.members.len());
    let (positions, arms) = match is_in_pilot(folder, plan, reach)? {
        true => (pilot.clone(), &arms[..1]),
        false => (share.collect(), arms),
    };
    let mut stored = Stored {
        plan,
        faults,
        rows: Lines::open(folder, TRIALS, reach, faults)?,
        facts: Lines::open(folder, FACTS, reach, faults)?,
        verified: 0,
        due: 0,
    };
    let has_gaps = matches!(reach, Completeness::Stopped | Completeness::Torn);
    let mut gaps = Gaps::open(folder, reach, faults)?;
    for position in positions {
        let is_later = |line: &Line| line.value()["position"].as_u64() > Some(position as u64);
        if has_gaps && stored.rows.peek().is_none_or(is_later) {
            let next = stored.rows.peek().map(|line| line.number);
            let trying = Trying::new(journal);
            let mut replies = Replies::Lacking;
            if next.is_some() && material.score(plan, &trying, position, arms).await.is_ok() {
                replies = trying.replies();
            }
            gaps.add(position, next, replies, &mut stored.facts)?;
            continue;
        }
        match material.score(plan, journal, position, arms).await {
            Ok(scored) => stored.check(scored)?,
            Err(_) if faults.count() == 0 => {
                let place = Fault::at(EVENTS, position as u64 + 1);
                faults.add(place, "the event cannot be read again");
            }
            // The journal has said which call it lacks.
            Err(_) => stored.pass_over(position)?,
        }
    }
    stored.rows.refuse_rest()?;
    // A kill can lose rows whose facts were written.
    if reach != Completeness::Torn {
        stored.facts.refuse_rest()?;
    }
    if reach == Completeness::Whole && faults.count() == 0 {
        // The pilot's calls are the trials' too, unless an arm's live results add to a judge's evidence.
        for position in pilot {
            let _ = material.score(plan, journal, position, &arms[..1]).await;
        }
    }
    let events: u64 = plan.study.arms.iter().map(|arm| arm.events).sum();
    let counts = TrialCounts {
        planned: match shard {
            Some(_) if reach == Completeness::Whole => stored.due,
            _ => events * u64::from(plan.study.repeats),
        },
        verified: stored.verified,
    };
    Ok((counts, gaps.ids))
}

/// A run that stopped does not say where, but only the pilot has nothing but its own controls.
fn is_in_pilot(folder: &Path, plan: &Plan, reach: Completeness) -> Result<bool, Error> {
    if matches!(reach, Completeness::Whole | Completeness::Pilot) {
        return Ok(reach == Completeness::Pilot);
    }
    let (pilot, unused) = (plan.pilot(), Faults::default());
    let is_pilots = |line: &Line| {
        let row = line.value();
        row["arm"] == plan.study.control() && pilot.iter().any(|&it| row["position"] == it)
    };
    let mut rows = Lines::open(folder, TRIALS, reach, &unused)?;
    while rows.next_if(is_pilots)?.is_some() {}
    Ok(rows.peek().is_none())
}

struct Stored<'a> {
    plan: &'a Plan,
    faults: &'a Faults,
    rows: Lines<'a>,
    facts: Lines<'a>,
    verified: u64,
    due: u64,
}

impl Stored<'_> {
    fn check(&mut self, scored: Scored) -> Result<(), Error> {
        self.due += scored.rows.len() as u64;
        for (index, row) in scored.rows.iter().enumerate() {
            let unsubmitted = (scored.submissions.get(index)).and_then(|it| it.as_ref().err());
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
        let scorers = &self.plan.recipe.scorers;
        if scorers.is_empty() && self.rows.next_if(|line| holds(line, row))?.is_some() {
            return Ok(true);
        }
        let place = Fault {
            event: Some(row.event.clone()),
            arm: Some(row.arm.clone()),
            ..Fault::of(TRIALS)
        };
        let Some(line) = self.rows.take(&place, |stored| turn(stored, row, later))? else {
            return Ok(false);
        };
        let mut row = row.clone();
        for scorer in scorers {
            let score = match unsubmitted {
                Some(reason) => Score::Unscored(reason.clone()),
                None => (Score::deserialize(&line.value()["scores"][&scorer.name]).ok())
                    .filter(|score| !matches!(score, Score::Value(it) if !(0.0..=1.0).contains(it)))
                    .unwrap_or(Score::NotApplicable),
            };
            row.scores.insert(scorer.name.clone(), score);
        }
        Ok(!self.differs(place, &line, &json!(row), Strings::Quoted))
    }

    fn check_facts(&mut self, facts: &EventFacts) -> Result<(), Error> {
        if self.facts.next_if(|line| holds(line, facts))?.is_some() {
            return Ok(());
        }
        let derived = json!(facts);
        let place = Fault {
            event: Some(facts.event.clone()),
            ..Fault::of(FACTS)
        };
        let turn = |stored: &Value| match stored["event"].as_str() {
            Some(event) if event == facts.event => Turn::Due,
            Some(_) if facts.facts.is_empty() || stored["facts"] != derived["facts"] => Turn::Later,
            _ => Turn::Unclear,
        };
        if let Some(line) = self.facts.take(&place, turn)? {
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
        (self.faults).compare(&place, UNFOUNDED, [line.value(), derived], strings)
    }

    fn pass_over(&mut self, position: usize) -> Result<(), Error> {
        let is_its = |line: &Line| line.value()["position"] == position;
        while let Some(row) = self.rows.next_if(is_its)? {
            (self.facts).next_if(|facts| facts.value()["event"] == row.value()["event"])?;
        }
        Ok(())
    }
}

fn holds(line: &Line, derived: &impl Serialize) -> bool {
    serde_json::to_vec(derived).is_ok_and(|bytes| bytes == line.bytes)
}

fn turn(stored: &Value, due: &TrialRow, later: &[TrialRow]) -> Turn {
    let is_trial = |row: &TrialRow| stored["arm"] == row.arm && stored["repeat"] == row.repeat;
    let position = stored["position"].as_u64().map(|it| it.cmp(&due.position));
    match (position, stored["event"] == due.event) {
        (_, true) if is_trial(due) => Turn::Due,
        (_, true) if later.iter().any(is_trial) => Turn::Later,
        (Some(order), false) if order.is_gt() => Turn::Later,
        (Some(order), false) if order.is_lt() => Turn::Past,
        _ => Turn::Unclear,
    }
}
