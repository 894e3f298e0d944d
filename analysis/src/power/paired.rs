//! The power of the guarded t test, for paired differences that are about normal.

use reenact_stats::{ALPHA, first_above, t_beyond};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::findings::CROSSED_ALPHA;

/// A test of differences within ±`range`, one a conversation.
#[derive(Clone, Copy, Debug)]
pub struct PairedTest {
    pub variance: f64,
    pub range: f64,
    pub alpha: f64,
}

impl PairedTest {
    /// The smallest effect that `n` conversations detect with this power.
    pub fn detectable(&self, n: u64, power: f64) -> Option<f64> {
        let (n, freedom) = (n as f64, n.checked_sub(1)? as f64);
        let t = t_beyond(freedom, self.alpha)?;
        // The guard adds 2R² + 2m² to the squares, so m is significant when m² · weight > t² · squares.
        let weight = Some(n * freedom - 2.0 * t * t).filter(|weight| *weight > 0.0)?;
        let squares = freedom * self.variance + 2.0 * self.range.powi(2);
        let threshold = t * (squares / weight).sqrt();
        // The mean varies from run to run, and so does the threshold, with the sample's spread.
        let of_threshold = (threshold * self.variance / squares).powi(2) * freedom / 2.0;
        let deviation = (self.variance / n + of_threshold).sqrt();
        Some(threshold + Normal::standard().inverse_cdf(power) * deviation)
    }

    /// The fewest conversations that detect this effect with this power.
    pub fn conversations(&self, effect: f64, power: f64) -> Option<u64> {
        let enough = |n| self.detectable(n, power).is_some_and(|own| own <= effect);
        first_above(1, enough)
    }
}

/// The power that is aimed for unless another is asked for.
pub const USUAL_POWER: f64 = 0.8;

/// The level that a variant must reach when it alone has an effect: Holm's worst case.
pub fn strictest_alpha(variants: usize, is_crossed: bool) -> f64 {
    (if is_crossed { CROSSED_ALPHA } else { ALPHA }) / variants.max(1) as f64
}
