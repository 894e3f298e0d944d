//! A hedged confidence sequence for a mean (Waudby-Smith and Ramdas, arXiv 2010.09686).
//!
//! Each of several bettors stakes a fixed part of its capital on every value. So the capital
//! depends only on how often each value came, and not on their order or on the margin.

use std::collections::BTreeMap;

/// The largest stake. Each further bettor stakes half as much as the one before.
const BOLDEST: f64 = 0.8;
const BETTORS: i32 = 12;
/// Steps of bisection from −1 to 1. They leave each end too wide by under 1e-6.
const HALVINGS: u32 = 22;

/// Differences are rounded to this many steps of their range, which limits the number of bins.
const STEPS: f64 = 1200.0;

/// A value, how often it came, and the bounds that it was known to lie in beforehand.
#[derive(Clone, Copy, Debug)]
pub struct Bin {
    pub value: f64,
    pub count: f64,
    pub least: f64,
    pub most: f64,
}

impl Bin {
    fn negated(&self) -> Self {
        Self {
            value: -self.value,
            count: self.count,
            least: -self.most,
            most: -self.least,
        }
    }
}

/// Whether bets against a mean as high as `mean` have won enough to rule it out. Over all looks,
/// this and [`is_above`] together rule out the true mean with a chance of at most `alpha`.
pub fn is_below(bins: &[Bin], mean: f64, alpha: f64) -> bool {
    p_below(bins, mean) < alpha
}

/// The two-sided p that the bets against a mean as high as `mean` give.
fn p_below(bins: &[Bin], mean: f64) -> f64 {
    let (mut capital, mut at_first) = (0.0, 0.0);
    for bettor in 0..BETTORS {
        let stake = BOLDEST * 0.5_f64.powi(bettor);
        let ln_growth = |bin: &Bin| {
            let gain = (mean - bin.value) / (bin.most - mean);
            bin.count * (stake * gain).ln_1p()
        };
        // Larger stakes get more weight, since they are what settles a test early.
        let weight = f64::from((bettor + 2) * (bettor + 3)).recip();
        capital += weight * bins.iter().map(ln_growth).sum::<f64>().exp();
        at_first += weight;
    }
    // The other half of the capital bets the other way.
    2.0 * at_first / capital
}

/// Whether a mean as low as `mean` is ruled out.
pub fn is_above(bins: &[Bin], mean: f64, alpha: f64) -> bool {
    is_below(&negated(bins), -mean, alpha)
}

/// The least mean from −1 that is not ruled out.
pub fn lower_end(bins: &[Bin], alpha: f64) -> f64 {
    -upper_end(&negated(bins), alpha)
}

fn negated(bins: &[Bin]) -> Vec<Bin> {
    bins.iter().map(Bin::negated).collect()
}

/// The greatest mean up to 1 that is not ruled out.
pub fn upper_end(bins: &[Bin], alpha: f64) -> f64 {
    let (mut kept, mut ruled_out) = (-1.0_f64, 1.0);
    for _ in 0..HALVINGS {
        let middle = kept.midpoint(ruled_out);
        if is_below(bins, middle, alpha) {
            ruled_out = middle;
        } else {
            kept = middle;
        }
    }
    ruled_out
}

/// The interval for the mean of differences within ±`range`, and the p that the mean is 0.
pub(crate) fn test(differences: &[f64], range: f64, alpha: f64) -> ((f64, f64), f64) {
    let [(low, p_low), (high, p_high)] = [-1.0, 1.0].map(|side| {
        let bins = rounded_up(differences.iter().map(|own| side * own / range));
        (side * range * upper_end(&bins, alpha), p_below(&bins, 0.0))
    });
    ((low, high), p_low.min(p_high).min(1.0))
}

/// Rounding up can only raise the upper end, so it keeps the error rate.
fn rounded_up(values: impl Iterator<Item = f64>) -> Vec<Bin> {
    let step = |value: f64| (value.clamp(-1.0, 1.0) * STEPS - 1e-9).ceil() as i32;
    bins_of_steps(values.map(step), STEPS)
}

/// Counts values from −1 to 1, each given as a whole number of steps of 1 / `steps_a_side`.
pub fn bins_of_steps(steps: impl Iterator<Item = i32>, steps_a_side: f64) -> Vec<Bin> {
    let mut counts: BTreeMap<i32, f64> = BTreeMap::new();
    for step in steps {
        *counts.entry(step).or_default() += 1.0;
    }
    let bin = |(step, count)| Bin {
        value: f64::from(step) / steps_a_side,
        count,
        least: -1.0,
        most: 1.0,
    };
    counts.into_iter().map(bin).collect()
}
