//! The pairs of a run that people may be shown: for each variant, one from each conversation.

use std::collections::{BTreeMap, HashMap};

use reenact_events::seeded;
use reenact_plan::Error;
use reenact_records::{Outcome, Score, TrialRow};
use reenact_runfolder::StoredRun;

/// A variant's answer beside the control's.
pub struct Pair {
    /// Of the two answers, so that a mark can never be put on other text. Its order is random.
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
            // Its answers come from no call, and the plan's hash covers both logs.
            ["label", &row.arm, &run.plan.hash, &row.event]
        } else {
            ["label", &row.arm, last_call(row)?, last_call(control)?]
        };
        // Any guess is sound where a verdict is missing, as the marks correct it.
        let value = |score: &Score| {
            if let Score::Value(value) = score {
                *value
            } else {
                0.5
            }
        };
        let judges = row.judges.iter().map(|(name, judged)| {
            (
                name.clone(),
                value(&judged.orders.first).midpoint(value(&judged.orders.second)),
            )
        });
        Some(Self {
            hash: seeded(0, &parts),
            arm: row.arm.clone(),
            event: row.event.clone(),
            repeat: row.repeat,
            judges: judges.collect(),
        })
    }

    /// Starts with a letter, or a spreadsheet would take some for numbers.
    pub fn id(&self) -> String {
        format!("p{:016x}", self.hash)
    }

    /// A fixed draw for each purpose, independent of the others.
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

/// In a random order that does not change, so a longer sheet extends a shorter one.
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
