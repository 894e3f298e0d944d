//! One trial's score on one instrument, read from its row.

use reenact_analysis::{Summary, decided_median};
use reenact_judges::Grade;
use reenact_records::{
    CORRECT, DECLINED, Judged, Outcome, PANEL, Reference, Score, Source, TrialRow, WRONG,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Value(f64),
    NotApplicable,
    Unscored,
}

impl Reading {
    fn new<E>(score: Result<Option<f64>, E>) -> Self {
        match score {
            Ok(Some(value)) => Self::Value(value),
            Ok(None) => Self::NotApplicable,
            Err(_) => Self::Unscored,
        }
    }

    fn of(score: &Score) -> Self {
        Self::new(reenact_analysis::score_value(score))
    }

    fn of_orders(judged: &Judged) -> Self {
        let orders = reenact_analysis::both_orders(&judged.orders);
        Self::new(orders.map(|both| both.map(|(first, second)| first.midpoint(second))))
    }

    pub fn value(self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }
}

pub fn reading(row: &TrialRow, name: &str, summary: &Summary) -> Reading {
    let judged = |name: &str| (row.judges.get(name)).map(Reading::of_orders);
    match name {
        // Recalling a flagged answer repeats its mistake.
        _ if row.reference == Reference::Flagged
            && summary.instrument(name).source == Source::Facts =>
        {
            Reading::NotApplicable
        }
        CORRECT | WRONG | DECLINED => match (row.grade, &row.outcome) {
            (Grade::Ungraded, Outcome::Failed(_)) => Reading::Unscored,
            (Grade::Ungraded, _) => Reading::NotApplicable,
            (grade, _) if name == WRONG => Reading::Value(f64::from(grade == Grade::Wrong)),
            (grade, _) if name == DECLINED => Reading::Value(f64::from(grade == Grade::Declined)),
            (grade, _) => Reading::Value(f64::from(grade == Grade::Correct)),
        },
        PANEL => {
            let votes = summary.panel.iter().map(|member| judged(member));
            if votes
                .clone()
                .all(|vote| vote == Some(Reading::NotApplicable))
            {
                return Reading::NotApplicable;
            }
            decided_median(votes.map(|vote| vote?.value()))
                .map_or(Reading::Unscored, Reading::Value)
        }
        _ => judged(name)
            .or_else(|| row.scores.get(name).map(Reading::of))
            .unwrap_or(Reading::NotApplicable),
    }
}
