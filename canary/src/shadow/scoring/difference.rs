//! The difference that one pair counts for. Each rule treats the two answers alike, so that a model
//! compared with itself wins as often as it loses.

use std::ops::RangeInclusive;

use reenact_judges::Grade;
use reenact_records::{CHANGED, Score, TrialRow};

use crate::decision::pairs::LIKENESS;

/// The candidate's score less the live answer's, from −1 to 1, as far as it is known.
pub type Difference = RangeInclusive<f64>;

/// `None` where the instrument had nothing to measure, or failed to.
pub fn of(instrument: &str, live: &TrialRow, candidate: &TrialRow) -> Option<Difference> {
    if let Some(judged) = candidate.judges.get(instrument) {
        let both = value(&judged.orders.first)? + value(&judged.orders.second)?;
        let order = match judged.grades {
            // A preference between two correct answers is one of style.
            Some(pair) if pair.own == Grade::Correct || pair.own.rank() != pair.other.rank() => {
                pair.order()?
            }
            _ => both.total_cmp(&1.0),
        };
        let difference = f64::from(order as i8);
        return Some(difference..=difference);
    }
    if instrument == LIKENESS {
        // A changed answer shows no harm, and does not help to clear the candidate.
        return Some(0.0 - value(candidate.scores.get(CHANGED)?)?..=0.0);
    }
    let live = value(live.scores.get(instrument)?)?;
    match candidate.scores.get(instrument)? {
        Score::Value(score) => Some(score - live..=score - live),
        // An answer with no claims gets no score, which must not count in its favour.
        Score::NotApplicable => Some(-live..=0.0),
        Score::Unscored(_) => None,
    }
}

fn value(score: &Score) -> Option<f64> {
    match score {
        Score::Value(value) => Some(*value),
        _ => None,
    }
}
