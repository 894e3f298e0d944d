//! What one pair may count for. Each rule treats the two answers alike, so that a model set against
//! itself wins as often as it loses.

use std::ops::RangeInclusive;

use reenact_analysis::{Score, TrialRow, score};

/// The candidate's score less the live answer's, from −1 to 1, as far as it is known.
pub type Difference = RangeInclusive<f64>;

/// `None` where the instrument had nothing to measure, or failed to.
pub(super) fn of(instrument: &str, live: &TrialRow, candidate: &TrialRow) -> Option<Difference> {
    if let Some(judged) = candidate.judges.get(instrument) {
        let both = value(&judged.orders.first)? + value(&judged.orders.second)?;
        return Some(both - 1.0..=both - 1.0);
    }
    if instrument == score::RECALL {
        let compared = candidate.compared.as_ref();
        let are_rivals = compared.is_some_and(|it| it.conflict.is_some());
        return Some(recall(
            Stated::of(live)?,
            Stated::of(candidate)?,
            are_rivals,
        ));
    }
    let live = value(live.scores.get(instrument)?)?;
    match candidate.scores.get(instrument)? {
        Score::Value(own) => Some(own - live..=own - live),
        // An answer with no claims gets no score, and must not be cleared by that.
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

/// What an answer makes of the facts that either answer states and the evidence supports.
#[derive(Clone, Copy, Debug)]
struct Stated {
    recall: f64,
    f1: f64,
}

impl Stated {
    fn of(row: &TrialRow) -> Option<Self> {
        Some(Self {
            recall: value(row.scores.get(score::RECALL)?)?,
            f1: value(row.scores.get(score::FACT_F1)?)?,
        })
    }

    fn beats(self, other: Self) -> bool {
        self.recall > other.recall && self.f1 > other.f1 && !other.is_only_terser(self)
    }

    /// It states some of the facts, and as few that the evidence lacks. Recall cannot tell whether
    /// those that it leaves out were wanted.
    fn is_only_terser(self, other: Self) -> bool {
        const ROUNDING: f64 = 1e-9;
        self.recall > 0.0 && self.precision() + ROUNDING >= other.precision()
    }

    fn precision(self) -> f64 {
        self.f1 * self.recall / (2.0 * self.recall - self.f1)
    }
}

/// A doubtful pair shows no harm, and does not help to clear the candidate.
fn recall(live: Stated, candidate: Stated, are_rivals: bool) -> Difference {
    let difference = candidate.recall - live.recall;
    if live.beats(candidate) || candidate.beats(live) {
        difference..=difference
    } else if are_rivals {
        -live.recall..=0.0
    } else {
        difference.min(candidate.f1 - live.f1).min(0.0)..=0.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn stated(recall: f64, precision: f64) -> Stated {
        Stated {
            recall,
            f1: 2.0 * precision * recall / (precision + recall),
        }
    }

    #[test]
    fn a_loss_of_facts_counts_unless_it_is_a_level_of_detail() {
        let live = stated(1.0, 1.0);
        let against = |candidate| recall(live, candidate, false);
        assert_eq!(against(stated(0.0, 1.0)), -1.0..=-1.0);
        assert_eq!(against(stated(0.5, 0.5)), -0.5..=-0.5);
        assert_eq!(against(stated(0.5, 1.0)), -0.5..=0.0);
        assert_eq!(against(live), 0.0..=0.0);
    }

    #[test]
    fn wordiness_wins_nothing() {
        let live = stated(0.75, 1.0);
        assert_eq!(*recall(live, stated(1.0, 0.3), false).end(), 0.0);
        assert_eq!(*recall(live, stated(1.0, 1.0), false).end(), 0.0);
        assert_eq!(
            recall(stated(0.75, 0.5), stated(1.0, 1.0), false),
            0.25..=0.25
        );
    }

    fn any_answer() -> impl Strategy<Value = Stated> {
        (0..=4_u32, 1..=4_u32)
            .prop_map(|(found, right)| stated(f64::from(found) / 4.0, f64::from(right) / 4.0))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]
        #[test]
        fn swapping_the_answers_turns_a_loss_into_a_win(
            one in any_answer(), other in any_answer(), are_rivals: bool,
        ) {
            let (there, back) = (recall(one, other, are_rivals), recall(other, one, are_rivals));
            prop_assert!(!there.is_empty());
            prop_assert_eq!(*there.end(), -*back.end());
        }
    }
}
