//! What serving each of an arm's answers would cost, and how long it took.

use reenact_records::{ChangeKind, Outcome, Rule, Study, TrialRow};
use reenact_stats::{mean, quantile};

/// Whether the study compares models: all its variants swap the model, or several do.
pub fn is_ranked(study: &Study) -> bool {
    let variants = || (study.arms.iter().skip(1)).filter(|arm| !study.is_combination(arm));
    let swaps = variants().filter(|arm| arm.changes_any(&[ChangeKind::Model]));
    match swaps.count() {
        _ if study.comparison.is_some() => false,
        0 => false,
        1 => variants().count() == 1,
        _ => true,
    }
}

pub fn is_needed(study: &Study) -> bool {
    let mut rules = study.gates.iter().map(|gate| &gate.rule);
    is_ranked(study) || rules.any(|rule| matches!(rule, Rule::Cost { .. } | Rule::Latency { .. }))
}

/// One arm's trials, in the order of their events.
#[derive(Clone, Debug, Default)]
pub struct Serving {
    answers: Vec<Served>,
    pub failed: u64,
}

#[derive(Clone, Copy, Debug)]
struct Served {
    event: usize,
    usd: Option<f64>,
    ms: Option<f64>,
}

/// One figure for all of an arm's answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Figure {
    MeanCost,
    /// The time within which this share of the answers came.
    Latency(f64),
}

impl Figure {
    fn read(self, served: &Served) -> Option<f64> {
        let value = match self {
            Self::MeanCost => served.usd,
            Self::Latency(_) => served.ms,
        };
        value.filter(|value| value.is_finite())
    }

    /// It is unknown if any answer lacks it, since the others may be the cheap or the quick ones.
    fn of<'a>(self, answers: impl Iterator<Item = &'a Served>) -> Option<f64> {
        let mut values: Vec<f64> = answers
            .map(|served| self.read(served))
            .collect::<Option<_>>()?;
        match self {
            Self::MeanCost => mean(values),
            Self::Latency(share) => {
                values.sort_unstable_by(f64::total_cmp);
                quantile(&values, share)
            }
        }
    }
}

impl Serving {
    pub fn add(&mut self, event: usize, rows: &[&TrialRow]) {
        for TrialRow { outcome, usage, .. } in rows {
            match outcome {
                Outcome::Failed(_) => self.failed += 1,
                _ => self.answers.push(Served {
                    event,
                    // What a prompt cache saved depends on the order of this run's calls.
                    usd: usage.uncached_cost_usd.or(usage.cost_usd),
                    ms: usage.latency_ms,
                }),
            }
        }
    }

    pub fn answered(&self) -> u64 {
        self.answers.len() as u64
    }

    pub fn figure(&self, figure: Figure) -> Option<f64> {
        figure.of(self.answers.iter())
    }

    /// This arm's answers to the events that the other answered too.
    pub fn shared_with(&self, other: &Self) -> Self {
        let is_shared = |served: &&Served| {
            (other.answers)
                .binary_search_by_key(&served.event, |served| served.event)
                .is_ok()
        };
        Self {
            answers: self.answers.iter().filter(is_shared).copied().collect(),
            failed: self.failed,
        }
    }

    /// The answers whose own cost or latency is known, each as its event and that value.
    pub fn values(&self, figure: Figure) -> impl Iterator<Item = (usize, f64)> {
        (self.answers.iter()).filter_map(move |served| Some((served.event, figure.read(served)?)))
    }
}
