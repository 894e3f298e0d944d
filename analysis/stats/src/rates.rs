//! Intervals for one rate, and comparisons of two.

use crate::basic;

/// The normal quantile for a 95% interval.
pub const Z: f64 = 1.959_963_984_540_054;

/// A count of hits out of a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub hits: u64,
    pub total: u64,
}

/// An odds ratio and its 95% interval.
#[derive(Clone, Copy, Debug)]
pub struct Odds {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
}

impl Odds {
    fn new(ratio: f64, log_variance: f64) -> Self {
        let spread = (Z * log_variance.sqrt()).exp();
        Self {
            ratio,
            low: ratio / spread,
            high: ratio * spread,
        }
    }
}

impl Rate {
    pub fn share(self) -> Option<f64> {
        basic::share(self.hits, self.total)
    }

    pub fn wilson(self) -> Option<(f64, f64)> {
        let n = self.total as f64;
        let lower = |hits: u64| {
            let k = hits as f64;
            let half = Z * (k * (n - k) / n + Z * Z / 4.0).sqrt();
            if hits == 0 {
                0.0
            } else {
                (k + Z * Z / 2.0 - half) / (n + Z * Z)
            }
        };
        (self.total > 0).then(|| (lower(self.hits), 1.0 - lower(self.total - self.hits)))
    }
}

fn cells(baseline: Rate, candidate: Rate) -> [f64; 4] {
    let (new, old) = (candidate, baseline);
    [
        new.hits,
        new.total - new.hits,
        old.hits,
        old.total - old.hits,
    ]
    .map(|count| count as f64)
}

/// The candidate's odds over the baseline's, and whether half was added to each cell because one
/// is empty. With a whole row or column empty, there is nothing to estimate.
pub fn odds_ratio(baseline: Rate, candidate: Rate) -> Option<(Odds, bool)> {
    let table @ [a, b, c, d] = cells(baseline, candidate);
    if [a + b, c + d, a + c, b + d].contains(&0.0) {
        return None;
    }
    let is_corrected = table.contains(&0.0);
    let table @ [a, b, c, d] = table.map(|count| count + if is_corrected { 0.5 } else { 0.0 });
    let variance = table.iter().map(|count| count.recip()).sum();
    Some((Odds::new(a * d / (b * c), variance), is_corrected))
}

/// Mantel and Haenszel's odds ratio within strata, with the Robins-Breslow-Greenland interval.
pub fn pooled_odds_ratio(strata: impl IntoIterator<Item = (Rate, Rate)>) -> Option<Odds> {
    let (mut above, mut below, mut terms) = (0.0, 0.0, [0.0; 3]);
    for (baseline, candidate) in strata {
        let [a, b, c, d] = cells(baseline, candidate);
        let n = (a + b + c + d).max(1.0);
        let (p, q, r, s) = ((a + d) / n, (b + c) / n, a * d / n, b * c / n);
        (above, below) = (above + r, below + s);
        terms = [terms[0] + p * r, terms[1] + p * s + q * r, terms[2] + q * s];
    }
    (above > 0.0 && below > 0.0).then(|| {
        let twice =
            terms[0] / (above * above) + terms[1] / (above * below) + terms[2] / (below * below);
        Odds::new(above / below, twice / 2.0)
    })
}

/// Fisher's exact test, two-sided: the chance of all tables no likelier than this one.
pub fn fisher(one: Rate, other: Rate) -> Option<f64> {
    if one.total == 0 || other.total == 0 {
        return None;
    }
    let hits = one.hits + other.hits;
    let (least, most) = (hits.saturating_sub(other.total), hits.min(one.total));
    // Each table's log weight follows from the last, which stays exact where factorials would not.
    let weights = || {
        let later = (least..most).scan(0.0, |weight, k| {
            let gained = (one.total - k) as f64 * (hits - k) as f64;
            let lost = (k + 1) as f64 * (other.total + k + 1 - hits) as f64;
            *weight += (gained / lost).ln();
            Some(*weight)
        });
        std::iter::once(0.0).chain(later)
    };
    let seen = weights().nth((one.hits - least) as usize)?;
    let peak = weights().fold(0.0, f64::max);
    let mass = |limit: f64| -> f64 {
        let counted = weights().filter(|weight| *weight <= limit);
        counted.map(|weight| (weight - peak).exp()).sum()
    };
    Some((mass(seen + 1e-7) / mass(peak)).min(1.0))
}
