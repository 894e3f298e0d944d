//! Shares and kappa, with intervals that count the pairs of one group as one observation.

use std::collections::BTreeMap;

use reenact_stats::Z;

use crate::judged_pairs::{Case, Winner};
use crate::result::Estimate;

/// A value from 0 to 1 for each of some pairs, summed by group.
#[derive(Default)]
pub struct Shares<'a> {
    /// Each group's sum and count.
    groups: BTreeMap<&'a str, (f64, f64)>,
}

impl<'a> FromIterator<(&'a Case, f64)> for Shares<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a Case, f64)>>(values: I) -> Self {
        let mut shares = Self::default();
        for (case, value) in values {
            let group = shares.groups.entry(&case.group).or_default();
            *group = (group.0 + value, group.1 + 1.0);
        }
        shares
    }
}

impl Shares<'_> {
    pub fn group_means(&self) -> Vec<f64> {
        (self.groups.values().map(|(sum, count)| sum / count)).collect()
    }

    fn total(&self, term: impl Fn(&(f64, f64)) -> f64) -> f64 {
        self.groups.values().map(term).sum()
    }

    /// Kish's effective number of groups.
    fn observations(&self) -> f64 {
        self.total(|group| group.1).powi(2) / self.total(|group| group.1.powi(2))
    }

    /// The mean, with Wilson's interval. That is meant for values of 0 or 1, which vary the most,
    /// so here it errs on the wide side.
    pub fn estimate(&self) -> Option<Estimate> {
        let pairs = Some(self.total(|group| group.1)).filter(|&pairs| pairs > 0.0)?;
        let (value, n) = (self.total(|group| group.0) / pairs, self.observations());
        let centre = n * value + Z * Z / 2.0;
        let half = Z * (n * value * (1.0 - value) + Z * Z / 4.0).sqrt();
        Some(Estimate {
            pairs: pairs as u64,
            value,
            low: ((centre - half) / (n + Z * Z)).max(0.0).min(value),
            high: ((centre + half) / (n + Z * Z)).min(1.0).max(value),
        })
    }
}

pub fn share<'a>(values: impl Iterator<Item = (&'a Case, f64)>) -> Option<Estimate> {
    values.collect::<Shares>().estimate()
}

impl Estimate {
    /// The difference of two shares of different pairs, with Newcombe's interval.
    pub fn less(self, other: Self) -> Self {
        let value = self.value - other.value;
        Self {
            pairs: self.pairs + other.pairs,
            value,
            low: value - (self.value - self.low).hypot(other.high - other.value),
            high: value + (self.high - self.value).hypot(other.value - other.low),
        }
    }
}

const CLASSES: usize = 4;

fn class(verdict: Option<Winner>) -> usize {
    verdict.map_or(CLASSES - 1, |winner| winner as usize)
}

/// Cohen's kappa of verdicts against their pairs' labels, with the large-sample interval of Fleiss,
/// Cohen and Everitt. No interval is given where it would have no width: when either side never
/// varies, or the two never differ.
pub fn kappa(verdicts: &[(&Case, Option<Winner>)]) -> Option<(f64, Option<[f64; 2]>)> {
    let mut counts = [[0.0; CLASSES]; CLASSES];
    for (case, verdict) in verdicts {
        counts[class(*verdict)][class(case.label)] += 1.0;
    }
    let n = Some(verdicts.len() as f64).filter(|&n| n > 0.0)?;
    let said = counts.map(|row| row.iter().sum::<f64>() / n);
    let right: [f64; CLASSES] =
        std::array::from_fn(|j| counts.iter().map(|row| row[j]).sum::<f64>() / n);
    let observed = (0..CLASSES).map(|i| counts[i][i]).sum::<f64>() / n;
    let chance: f64 = said.iter().zip(right).map(|(a, b)| a * b).sum();
    if chance >= 1.0 {
        return None;
    }
    let kappa = (observed - chance) / (1.0 - chance);
    let cells = (0..CLASSES).flat_map(|i| (0..CLASSES).map(move |j| (i, j)));
    let squares = cells.map(|(i, j)| {
        let term = f64::from(i == j) - (right[i] + said[j]) * (1.0 - kappa);
        counts[i][j] / n * term * term
    });
    let spread = squares.sum::<f64>() - (kappa - chance * (1.0 - kappa)).powi(2);
    let groups: Shares = verdicts.iter().map(|&(case, _)| (case, 0.0)).collect();
    let interval = (spread > 1e-12).then(|| {
        let half = Z * (spread / groups.observations()).sqrt() / (1.0 - chance);
        [(kappa - half).max(-1.0), (kappa + half).min(1.0)]
    });
    Some((kappa, interval))
}
