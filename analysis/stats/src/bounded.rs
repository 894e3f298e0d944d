//! A test of a bounded mean that keeps its error rate however skewed the scores are.
//!
//! It is Gaffke's test. One made-up difference is added at the far end of the scale, all the
//! differences get random weights, and p is the chance that the weighted mean falls on the other
//! side of 0. For differences of −1, 0 and 1 that is McNemar's exact test. The chance comes from a
//! saddlepoint approximation, so no random numbers are used.

use statrs::function::erf::erfc;

const HALVINGS: u32 = 48;

/// The two-sided p that the mean is 0, for differences within ±`range`.
pub fn bounded_p(differences: &[f64], range: f64) -> f64 {
    let side = differences.iter().sum::<f64>().signum();
    let moved = differences.iter().filter(|&&difference| difference != 0.0);
    let mut values: Vec<f64> = moved
        .map(|difference| (difference * side / range).max(-1.0))
        .collect();
    values.push(-1.0);
    let sum = |term: &dyn Fn(f64) -> f64| values.iter().map(|&value| term(value)).sum::<f64>();
    if sum(&|value| value) <= 1e-6 {
        return 1.0;
    }
    let (mut low, mut high) = (-1.0_f64, 0.0);
    for _ in 0..HALVINGS {
        let middle = low.midpoint(high);
        match sum(&|value| value / (1.0 - middle * value)) < 0.0 {
            true => low = middle,
            false => high = middle,
        }
    }
    let root = (2.0 * sum(&|value| (1.0 - high * value).ln())).sqrt();
    let scaled = -high * sum(&|value| (value / (1.0 - high * value)).powi(2)).sqrt();
    let z = root + (scaled / root).ln() / root;
    // `min` also turns the NaN of a mean that is next to 0 into 1.
    erfc(z / std::f64::consts::SQRT_2).min(1.0)
}

#[cfg(test)]
mod tests {

    use super::bounded_p;

    /// The exact values are scipy's `binomtest(mended, broke + mended).pvalue`.
    #[test]
    fn for_passes_and_fails_it_is_mcnemars_exact_test() {
        for (broke, mended, exact) in [
            (6, 0, 0.031_25),
            (10, 2, 0.038_574_2),
            (29, 3, 2.556_02e-6),
            (112, 61, 1.294e-4),
        ] {
            let differences = [vec![-1.0; broke], vec![1.0; mended], vec![0.0; 100]].concat();
            let p = bounded_p(&differences, 1.0);
            assert!((p / exact - 1.0).abs() < 0.03, "{broke}, {mended}: {p}");
        }
    }

    #[test]
    fn many_small_losses_may_be_paid_for_by_a_gain_too_rare_to_be_seen() {
        // A gain of 0.99 in one event of 100 would make the mean 0, and 4.9% of samples hold none.
        let p = bounded_p(&[-0.01; 300], 1.0);
        assert!((p / 2.0 - 0.0505).abs() < 0.002, "{p}");
        assert_eq!(bounded_p(&[0.0; 50], 1.0), 1.0);
    }
}
