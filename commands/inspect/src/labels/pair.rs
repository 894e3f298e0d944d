//! The pairs of a run that people may be shown: for each variant, one from each conversation.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use reenact_analysis::MarkedArm;
use reenact_events::seeded;
use reenact_plan::Error;
use reenact_records::{Outcome, Score, TrialRow};
use reenact_runfolder::{StoredRun, stored_marks};

/// A variant's answer beside the control's.
pub struct Pair {
    /// A hash of the two answers, so that a mark can never be applied to other text. Sorting by it
    /// gives a random order.
    hash: u64,
    pub arm: String,
    pub event: String,
    pub repeat: u32,
    /// Each judge's score for the variant.
    pub judges: BTreeMap<String, f64>,
}

impl Pair {
    fn new(run: &StoredRun, row: &TrialRow, control: &TrialRow) -> Option<Self> {
        let parts = if run.is_comparison() {
            row.answer_chars.and(control.answer_chars)?;
            // A comparison's answers come from no call, so the plan's hash, which covers both logs,
            // is used.
            ["label", &row.arm, &run.plan.hash, &row.event]
        } else if run.is_logged(control) {
            ["label", &row.arm, last_call(row)?, &run.plan.hash]
        } else {
            ["label", &row.arm, last_call(row)?, last_call(control)?]
        };
        // A missing verdict is guessed as a tie. Any guess would do, since the marks correct for
        // it.
        let value = |score: &Score| match score {
            Score::Value(value) => *value,
            _ => 0.5,
        };
        let judges = row.judges.iter().map(|(name, judged)| {
            let score = value(&judged.orders.first).midpoint(value(&judged.orders.second));
            (name.clone(), score)
        });
        Some(Self {
            hash: seeded(0, &parts),
            arm: row.arm.clone(),
            event: row.event.clone(),
            repeat: row.repeat,
            judges: judges.collect(),
        })
    }

    /// The id starts with a letter, or a spreadsheet would read some ids as numbers.
    pub fn id(&self) -> String {
        format!("p{:016x}", self.hash)
    }

    /// A repeatable random number, independent for each purpose.
    pub fn draw(&self, purpose: &str) -> u64 {
        seeded(self.hash, &[purpose])
    }

    pub fn variant_is_a(&self) -> bool {
        self.draw("side").is_multiple_of(2)
    }
}

fn last_call(row: &TrialRow) -> Option<&str> {
    row.calls
        .last()
        .filter(|_| !matches!(row.outcome, Outcome::Failed(_)))
        .map(String::as_str)
}

/// The run's pairs in a fixed random order, so that a longer sheet extends a shorter one.
pub fn pairs(run: &StoredRun) -> Result<Vec<Pair>, Error> {
    let mut chosen: HashMap<(String, bool, String), Pair> = HashMap::new();
    run.each_events_rows(|rows| {
        for row in rows.iter().filter(|row| row.arm != run.control()) {
            let control = rows
                .iter()
                .find(|other| other.arm == run.control() && other.repeat == row.repeat);
            let Some(pair) = control.and_then(|control| Pair::new(run, row, control)) else {
                continue;
            };
            let unit = (
                row.arm.clone(),
                row.conversation.is_some(),
                row.conversation.as_ref().unwrap_or(&row.event).clone(),
            );
            if chosen
                .get(&unit)
                .is_none_or(|other| pair.draw("turn") < other.draw("turn"))
            {
                chosen.insert(unit, pair);
            }
        }
        Ok(())
    })?;
    let mut pairs: Vec<Pair> = chosen.into_values().collect();
    pairs.sort_by_key(|pair| pair.hash);
    Ok(pairs)
}

/// The run's stored marks by arm, beside the judges' scores. It is empty if the run has no marks.
pub fn marked_arms(folder: &Path, run: &StoredRun) -> Result<Vec<MarkedArm>, Error> {
    let marks = stored_marks(folder)?;
    if marks.is_empty() {
        return Ok(Vec::new());
    }
    let pairs = pairs(run)?;
    let arms = run.plan.study.arms.iter().map(|design| {
        let mut arm = MarkedArm {
            arm: design.name.clone(),
            ..MarkedArm::default()
        };
        for pair in pairs.iter().filter(|pair| pair.arm == design.name) {
            arm.marks.push(marks.get(&pair.id()).map(|mark| mark.score));
            for (judge, &score) in &pair.judges {
                arm.judges.entry(judge.clone()).or_default().push(score);
            }
        }
        arm
    });
    Ok(arms.collect())
}
