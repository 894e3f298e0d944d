//! The guarded t interval, Holm's adjustment, and the sample sizes that follow from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::basic::mean;
use crate::sequence;

pub const ALPHA: f64 = 0.05;

/// Beyond this the t distribution barely moves, and its numerical inverse loses precision.
const MAX_FREEDOM: f64 = 1e5;
/// The largest sample size that a search tries.
const MAX_CONVERSATIONS: u64 = 1 << 40;

fn student(freedom: f64) -> Option<StudentsT> {
    StudentsT::new(0.0, 1.0, freedom.min(MAX_FREEDOM)).ok()
}

/// The multiple of a standard error that gives a 95% interval.
pub fn t_critical(freedom: f64) -> Option<f64> {
    t_beyond(freedom, ALPHA)
}

/// The value of t whose two-sided p is `alpha`.
pub fn t_beyond(freedom: f64, alpha: f64) -> Option<f64> {
    Some(student(freedom)?.inverse_cdf(1.0 - alpha / 2.0))
}

pub fn two_sided_p(t: f64, freedom: f64) -> Option<f64> {
    Some((2.0 * student(freedom)?.sf(t.abs())).min(1.0))
}

/// When a sample is tested. One that may stop early gives half of its error rate to its looks and
/// half to its end. Its p is doubled and its interval widened, so both are read like any other's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Testing {
    /// Once, at its planned size.
    #[default]
    Once,
    /// At one of any number of looks, by a confidence sequence.
    AtALook,
    /// At its planned size, after looks that did not stop it.
    AfterLooks,
}

impl Testing {
    /// The share of the error rate that this test has.
    pub fn share(self) -> f64 {
        match self {
            Self::Once => 1.0,
            Self::AtALook | Self::AfterLooks => 0.5,
        }
    }
}

/// Paired differences, one a conversation, each within ±`range`.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub n: u64,
    pub mean: f64,
    squares: f64,
    range: f64,
    /// The share of the error rate that its test has.
    share: f64,
    /// At a look, the confidence sequence's interval and p.
    sequential: Option<((f64, f64), f64)>,
}

impl Sample {
    pub fn of(differences: &[f64], range: f64) -> Option<Self> {
        Self::tested(differences, range, Testing::Once)
    }

    pub fn tested(differences: &[f64], range: f64, testing: Testing) -> Option<Self> {
        let share = testing.share();
        let mean = mean(differences.iter().copied())?;
        let squares = differences.iter().map(|d| (d - mean).powi(2)).sum();
        Some(Self {
            n: differences.len() as u64,
            mean,
            squares,
            range,
            share,
            sequential: (testing == Testing::AtALook)
                .then(|| sequence::test(differences, range, ALPHA * share)),
        })
    }

    /// `n` differences that all equal `mean`, on a scale from -1 to 1.
    fn constant(n: u64, mean: f64) -> Self {
        Self {
            n,
            mean,
            squares: 0.0,
            range: 1.0,
            share: 1.0,
            sequential: None,
        }
    }

    /// The variance of the differences themselves.
    pub fn spread(&self) -> Option<f64> {
        (self.n >= 2).then(|| self.squares / (self.n - 1) as f64)
    }

    /// The divisor that turns a sum of squares into the variance of the mean.
    pub fn divisor(&self) -> Option<f64> {
        (self.n >= 2).then(|| self.n as f64 * (self.n - 1) as f64)
    }

    /// The squared deviations of two made-up observations, one at each end of the scale. They keep
    /// the interval wide enough when a failure is too rare to have been seen.
    pub fn guard(&self) -> f64 {
        (self.range - self.mean).powi(2) + (self.range + self.mean).powi(2)
    }

    pub fn variance(&self) -> Option<f64> {
        Some((self.squares + self.guard()) / self.divisor()?)
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        let error = self.variance()?.sqrt();
        if let Some(((low, high), _)) = self.sequential {
            return Some((low.min(self.mean), high.max(self.mean)));
        }
        let half = error * t_beyond((self.n - 1) as f64, ALPHA * self.share)?;
        Some((
            (self.mean - half).max(-self.range),
            (self.mean + half).min(self.range),
        ))
    }

    /// The two-sided p, with no adjustment for other tests.
    pub fn p(&self) -> Option<f64> {
        let t = self.mean.abs() / self.variance()?.sqrt();
        let p = match self.sequential {
            Some((_, p)) => p,
            None => two_sided_p(t, (self.n - 1) as f64)?,
        };
        Some((p / self.share).min(1.0))
    }

    pub fn is_inside(&self, margin: f64) -> bool {
        self.interval()
            .is_some_and(|(low, high)| -margin < low && high < margin)
    }

    pub fn effect(&self) -> Effect {
        let (low, high) = self.interval().unzip();
        Effect {
            n: self.n,
            effect: self.mean,
            low,
            high,
        }
    }

    /// The fewest conversations at which this mean and spread would be significant at `alpha`, or
    /// inside the margin.
    pub fn settles_at(&self, alpha: f64, margin: f64) -> Option<u64> {
        self.first_size_with(|grown| {
            grown.p().is_some_and(|p| p < alpha) || grown.is_inside(margin)
        })
    }

    /// The fewest conversations, above those that it has, at which this mean and spread are enough.
    pub fn first_size_with(&self, is_enough: impl Fn(Self) -> bool) -> Option<u64> {
        self.spread()?;
        first_above(self.n, |n| self.grown_to(n).is_some_and(&is_enough))
    }

    /// The sample at its end, if it had `n` conversations with this mean and spread.
    pub fn grown_to(&self, n: u64) -> Option<Self> {
        Some(Self {
            n,
            squares: self.spread()? * n.checked_sub(1)? as f64,
            sequential: None,
            ..*self
        })
    }
}

/// The smallest n above `start` that is enough. Every larger n must be enough too.
pub fn first_above(start: u64, enough: impl Fn(u64) -> bool) -> Option<u64> {
    let (mut low, mut high) = (start, start + 1);
    while !enough(high) {
        if high > MAX_CONVERSATIONS {
            return None;
        }
        (low, high) = (high, high * 2);
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if enough(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    Some(high)
}

/// The fewest conversations at which an arm that never differs from the control is `equivalent`.
/// It is `u64::MAX` for a margin that no sample could meet.
///
/// ```
/// assert_eq!(reenact_stats::min_conversations_for_equivalence(0.1), 30);
/// ```
pub fn min_conversations_for_equivalence(margin: f64) -> u64 {
    let enough = |n| Sample::constant(n, 0.0).is_inside(margin);
    first_above(1, enough).unwrap_or(u64::MAX)
}

/// The fewest conversations at which an arm that loses everything is `worse`.
///
/// ```
/// assert_eq!(reenact_stats::min_conversations_for_difference(), 6);
/// ```
pub fn min_conversations_for_difference() -> u64 {
    let enough = |n| Sample::constant(n, -1.0).p().is_some_and(|p| p < ALPHA);
    first_above(1, enough).unwrap_or(u64::MAX)
}

/// Holm's step-down adjustment over the p-values that are known.
pub fn holm(raw: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut known: Vec<(usize, f64)> = raw
        .iter()
        .enumerate()
        .filter_map(|(at, p)| Some((at, (*p)?)))
        .collect();
    known.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut adjusted = vec![None; raw.len()];
    let mut floor = 0.0_f64;
    for (rank, &(at, p)) in known.iter().enumerate() {
        floor = floor.max(p * (known.len() - rank) as f64).min(1.0);
        adjusted[at] = Some(floor);
    }
    adjusted
}

/// The p under which Holm's procedure rejects in this family, at an error rate of `alpha`.
pub fn holm_level(family: &[Option<f64>], alpha: f64) -> f64 {
    let standing = holm(family).into_iter().flatten().filter(|p| *p >= alpha);
    alpha / standing.count().max(1) as f64
}

/// An effect with its 95% interval, which needs two conversations.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Effect {
    /// Paired conversations.
    pub n: u64,
    /// The mean difference.
    pub effect: f64,
    /// The interval's low end.
    pub low: Option<f64>,
    /// Its high end.
    pub high: Option<f64>,
}

impl Effect {
    /// An effect with an interval of this half-width, clipped to the scale's range.
    #[doc(hidden)]
    pub fn around(effect: f64, n: u64, half: Option<f64>, range: f64) -> Self {
        Self {
            n,
            effect,
            low: half.map(|half| (effect - half).max(-range)),
            high: half.map(|half| (effect + half).min(range)),
        }
    }
}
