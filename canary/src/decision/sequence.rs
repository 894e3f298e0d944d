//! A hedged confidence sequence for a mean (Waudby-Smith and Ramdas, arXiv 2010.09686).
//!
//! Each of several bettors stakes a fixed part of its capital on every value. So the capital
//! depends only on how often each value came, and not on their order or on the margin.

use reenact_stats::ALPHA;

/// The largest stake. Each further bettor stakes half as much as the one before.
const BOLDEST: f64 = 0.8;
const BETTORS: i32 = 12;
/// Steps of bisection from −1 to 1. They leave each end too wide by under 1e-6.
const HALVINGS: u32 = 22;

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

/// Whether bets against a mean as high as `mean` have won enough to rule it out.
pub fn is_below(bins: &[Bin], mean: f64) -> bool {
    let (mut capital, mut at_first) = (0.0, 0.0);
    for bettor in 0..BETTORS {
        let stake = BOLDEST * 0.5_f64.powi(bettor);
        let ln_growth = |bin: &Bin| {
            let gain = (mean - bin.value) / (bin.most - mean);
            bin.count * (stake * gain).ln_1p()
        };
        // Larger stakes get more weight, since they are what settles a canary early.
        let weight = f64::from((bettor + 2) * (bettor + 3)).recip();
        capital += weight * bins.iter().map(ln_growth).sum::<f64>().exp();
        at_first += weight;
    }
    // The other half of the capital bets the other way.
    capital / at_first / 2.0 > ALPHA.recip()
}

/// Whether a mean as low as `mean` is ruled out.
pub fn is_above(bins: &[Bin], mean: f64) -> bool {
    is_below(&negated(bins), -mean)
}

/// The least mean from −1 that is not ruled out.
pub fn lower_end(bins: &[Bin]) -> f64 {
    -upper_end(&negated(bins))
}

fn negated(bins: &[Bin]) -> Vec<Bin> {
    bins.iter().map(Bin::negated).collect()
}

/// The greatest mean up to 1 that is not ruled out.
pub fn upper_end(bins: &[Bin]) -> f64 {
    let (mut kept, mut ruled_out) = (-1.0_f64, 1.0);
    for _ in 0..HALVINGS {
        let middle = kept.midpoint(ruled_out);
        if is_below(bins, middle) {
            ruled_out = middle;
        } else {
            kept = middle;
        }
    }
    ruled_out
}
