//! Tests a paired difference, with conversations as the independent units.

use std::collections::BTreeMap;

use reenact_stats::{Sample, bounded_p, mean};
use serde::Serialize;

/// One arm's score less another's, on a scale from -1 to 1 where a loss is negative.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    pub effect: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// It is two-sided, and does not allow for other tests.
    pub p: f64,
    pub conversations: usize,
}

impl Difference {
    /// Takes each event's conversation and difference. It gives `None` if there are no events.
    pub fn of(events: impl IntoIterator<Item = (u64, f64)>) -> Option<Self> {
        let mut by_unit: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for (unit, difference) in events {
            (by_unit.entry(unit).or_default()).push(difference.clamp(-1.0, 1.0));
        }
        let means = Vec::from_iter(by_unit.into_values().filter_map(mean));
        let interval = Sample::of(&means, 1.0)?.interval();
        Some(Self {
            effect: mean(means.iter().copied())?,
            low: interval.map(|(low, _)| low.max(-1.0)),
            high: interval.map(|(_, high)| high.min(1.0)),
            p: bounded_p(&means, 1.0),
            conversations: means.len(),
        })
    }

    /// Whether it shows a loss, by a test that errs with at most this `chance` where there is none.
    pub fn is_loss(&self, chance: f64) -> bool {
        self.effect < 0.0 && self.p <= 2.0 * chance
    }

    /// Like [`Self::is_loss`], for a gain.
    pub fn is_gain(&self, chance: f64) -> bool {
        self.effect > 0.0 && self.p <= 2.0 * chance
    }

    pub(crate) fn phrase(&self) -> String {
        reenact_document::effect(Some(self.effect), self.low, self.high)
    }
}
