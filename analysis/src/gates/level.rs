//! How small a p must be, given all that is tested with it.
//!
//! There are two families: the whole run's effects and floors, and the slices. Each is held to 5%
//! by two-sided tests, of which only the losing side trips a gate, so together they spend 5%.

use std::collections::BTreeSet;

use reenact_records::Rule;
use reenact_stats::{ALPHA, Sample, holm_level};

use super::{Case, floor, worse};
use crate::measure::Measured;

/// Whether losing everything in `n` conversations would be significant.
pub fn could_show_a_loss(n: u64, level: f64) -> bool {
    // The test only grows stronger with n, and no level needs this many.
    let total_loss = Sample::of(&vec![-1.0; n.min(1000) as usize], 1.0);
    total_loss.and_then(|it| it.p()).is_some_and(|p| p < level)
}

/// The level for the gates on whole arms. An effect that two gates watch is one test.
pub fn overall(case: &Case) -> f64 {
    let mut family = Vec::new();
    for arm in case.arms() {
        let mut seen = BTreeSet::new();
        for gate in &case.tally.study.gates {
            match &gate.rule {
                Rule::Worse {
                    metric: Some(metric),
                } => {
                    let watched = worse::watched(case, arm, metric);
                    let unseen = watched.filter(|it| seen.insert(it.name()));
                    family.extend(unseen.map(|it| it.arms[arm].sample?.p()));
                }
                Rule::Floor { metric, min } => family.push(floor::p(case, arm, metric, *min)),
                _ => {}
            }
        }
    }
    holm_level(&family, ALPHA)
}

impl Measured {
    /// Whether it is a loss at this level, whatever the unscored trials would have scored.
    pub fn is_a_loss(&self, level: f64) -> bool {
        self.always(|sample| self.shows_a_loss(sample, level))
    }

    /// Whether that depends on what they would have scored.
    pub fn may_be_a_loss(&self, level: f64) -> bool {
        let mut samples = self.extremes.into_iter().flatten().chain(self.sample);
        samples.any(|sample| self.shows_a_loss(sample, level)) && !self.is_a_loss(level)
    }

    fn shows_a_loss(&self, sample: Sample, level: f64) -> bool {
        self.direction.gain(sample.mean) < 0.0 && sample.p().is_some_and(|p| p < level)
    }
}
