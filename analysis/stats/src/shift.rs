//! Whether two groups' values, or their mixes of categories, differ.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

/// A quantile of sorted values, interpolated between its neighbours.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (
        sorted[place.floor() as usize],
        sorted[place.ceil() as usize],
    );
    Some(below + (above - below) * place.fract())
}

/// Mann and Whitney's test on sorted values, corrected for ties and continuity. It gives the
/// two-sided p, and whether the second group's values tend to be the larger.
pub fn rank_test(mut first: &[f64], mut second: &[f64]) -> Option<(f64, bool)> {
    let (m, n) = (first.len() as f64, second.len() as f64);
    if m == 0.0 || n == 0.0 {
        return None;
    }
    let (mut wins, mut passed, mut ties) = (0.0, 0.0, 0.0);
    while let Some(&value) =
        (first.first().into_iter().chain(second.first())).min_by(|a, b| a.total_cmp(b))
    {
        let run = |values: &[f64]| {
            values
                .iter()
                .take_while(|other| other.total_cmp(&value).is_eq())
                .count()
        };
        let (a, b) = (run(first), run(second));
        (first, second) = (&first[a..], &second[b..]);
        let (a, b) = (a as f64, b as f64);
        wins += b * (passed + a / 2.0);
        passed += a;
        ties += (a + b).powi(3) - (a + b);
    }
    let variance = m * n / 12.0 * (m + n + 1.0 - ties / ((m + n) * (m + n - 1.0)));
    let lead = wins - m * n / 2.0;
    if lead.abs() <= 0.5 || variance <= 0.0 {
        return Some((1.0, false));
    }
    let z = (lead.abs() - 0.5) / variance.sqrt();
    Some((2.0 * Normal::standard().sf(z), lead > 0.0))
}

/// Pearson's chi-squared test on each category's two counts. Categories too rare for it are
/// pooled, and the pool joins the smallest other one if it is still too rare.
pub fn mix_test(counts: &[(u64, u64)]) -> Option<f64> {
    let add = |a: (u64, u64), b: &(u64, u64)| (a.0 + b.0, a.1 + b.1);
    let (m, n) = counts.iter().fold((0, 0), add);
    let expected = |(a, b): (u64, u64), of: u64| (a + b) as f64 * of as f64 / (m + n) as f64;
    let is_common = |pair: &(u64, u64)| expected(*pair, m.min(n)) >= 5.0;
    let (mut common, rare): (Vec<_>, Vec<_>) = counts.iter().copied().partition(is_common);
    let pool = rare.iter().fold((0, 0), add);
    if is_common(&pool) {
        common.push(pool);
    } else if let Some(smallest) = common.iter_mut().min_by_key(|(a, b)| a + b) {
        *smallest = add(pool, smallest);
    }
    let term = |seen: u64, expected: f64| (seen as f64 - expected).powi(2) / expected;
    let terms = (common.iter())
        .map(|&pair| term(pair.0, expected(pair, m)) + term(pair.1, expected(pair, n)));
    let distribution = ChiSquared::new(common.len() as f64 - 1.0).ok()?;
    Some(distribution.sf(terms.sum()))
}
