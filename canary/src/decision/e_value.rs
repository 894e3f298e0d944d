//! The E-value for "the candidate has more than its share", and a running test on it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use statrs::function::beta::ln_beta;

use super::result::Harm;

/// JSON has no infinity.
const MAX_E_VALUE: f64 = 1e300;
/// Past this many outcomes, the E-value is no longer recomputed after each one.
const EVERY_OUTCOME_UNTIL: u64 = 1024;

/// The log of the mean, over q from `share` to 1, of (q / share)^b ((1 − q) / (1 − share))^c,
/// where `b` outcomes count against the candidate and `c` against the incumbent.
///
/// ```
/// let e_value = reenact_canary::ln_e_value(5, 0, 0.5).exp();
/// assert!((e_value - 10.5).abs() < 1e-9);
/// ```
pub fn ln_e_value(b: u64, c: u64, share: f64) -> f64 {
    // The integral is P(X ≤ b) / P(X = b) / (c + 1), for X binomial with b + c + 1 trials. The tail
    // away from the mode is summed relative to its first term, where nothing can underflow.
    let trials = b + c + 1;
    let odds = share / (1.0 - share);
    let (against, others) = (b as f64, c as f64);
    if against <= trials as f64 * share {
        return (tail(b, trials, odds.recip()) / (others + 1.0)).ln();
    }
    let ln_whole = ln_beta(against + 1.0, others + 1.0)
        - against * share.ln()
        - (others + 1.0) * (-share).ln_1p();
    let beyond = tail(c, trials, odds) * odds / (against + 1.0);
    ln_whole + (-beyond * (-ln_whole).exp()).ln_1p()
}

/// P(X ≤ `from`) / P(X = `from`) for a binomial with these odds of failure, below its mode.
fn tail(from: u64, trials: u64, odds: f64) -> f64 {
    let (mut term, mut sum, mut k) = (1.0, 1.0, from);
    while k > 0 && term > sum * f64::EPSILON {
        term *= odds * k as f64 / (trials - k + 1) as f64;
        sum += term;
        k -= 1;
    }
    sum
}

/// The outcomes under one share.
#[derive(Clone, Copy, Debug, Default)]
struct Outcomes {
    against_candidate: u64,
    against_incumbent: u64,
    /// The log of the E-value when it was last computed.
    ln_e: f64,
}

impl Outcomes {
    fn ln_e_now(&self, share: f64) -> f64 {
        ln_e_value(self.against_candidate, self.against_incumbent, share)
    }
}

/// Takes outcomes in order. The E-values of different shares multiply.
#[derive(Clone, Debug)]
pub struct HarmTest {
    threshold: f64,
    by_share: BTreeMap<u64, Outcomes>,
    ln_e: f64,
    pub shown_at: Option<Timestamp>,
}

impl HarmTest {
    pub fn new(threshold: f64) -> Self {
        Self {
            threshold,
            by_share: BTreeMap::new(),
            ln_e: 0.0,
            shown_at: None,
        }
    }

    pub fn add(&mut self, is_candidate: bool, share: f64, time: Timestamp) {
        let outcomes = self.by_share.entry(share.to_bits()).or_default();
        outcomes.against_candidate += u64::from(is_candidate);
        outcomes.against_incumbent += u64::from(!is_candidate);
        // An evaluation costs about the square root of the count, so this spacing keeps the total
        // linear.
        let count = outcomes.against_candidate + outcomes.against_incumbent;
        if count > EVERY_OUTCOME_UNTIL && !count.is_multiple_of(count.isqrt() / 16) {
            return;
        }
        let ln_e = outcomes.ln_e_now(share);
        self.ln_e += ln_e - outcomes.ln_e;
        outcomes.ln_e = ln_e;
        if self.shown_at.is_none() && self.ln_e >= self.threshold.ln() {
            self.shown_at = Some(time);
        }
    }

    /// Whether so many more outcomes under `share` would show harm.
    pub fn would_show(&self, against_candidate: f64, against_incumbent: f64, share: f64) -> bool {
        let outcomes = self.by_share.get(&share.to_bits());
        let outcomes = outcomes.copied().unwrap_or_default();
        let b = outcomes.against_candidate + against_candidate.round() as u64;
        let c = outcomes.against_incumbent + against_incumbent.round() as u64;
        self.ln_e - outcomes.ln_e + ln_e_value(b, c, share) >= self.threshold.ln()
    }

    pub fn result(&self) -> Harm {
        let all = || self.by_share.values();
        let ln_e = |(&share, outcomes): (&u64, &Outcomes)| outcomes.ln_e_now(f64::from_bits(share));
        let ln_e: f64 = self.by_share.iter().map(ln_e).sum();
        Harm {
            against_candidate: all().map(|outcomes| outcomes.against_candidate).sum(),
            against_incumbent: all().map(|outcomes| outcomes.against_incumbent).sum(),
            e_value: ln_e.exp().min(MAX_E_VALUE),
            threshold: self.threshold,
            shown_at: self.shown_at,
        }
    }
}
