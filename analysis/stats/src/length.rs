//! A judge's score with the answers' difference in length taken out.

use crate::basic::mean;

const MAX_STEPS: usize = 25;

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Fits logit(score) = a + b·tanh(gap / sd) to `(gap, score)` pairs by Newton's method, and gives
/// logistic(a). There is no fit when the gaps do not vary or length decides every verdict.
pub fn score_at_equal_length(pairs: &[(f64, f64)]) -> Option<f64> {
    let centre = mean(pairs.iter().map(|pair| pair.0))?;
    let squares: f64 = pairs.iter().map(|pair| (pair.0 - centre).powi(2)).sum();
    if pairs.len() < 3 || squares < 1e-9 {
        return None;
    }
    let sd = (squares / (pairs.len() - 1) as f64).sqrt();
    let points: Vec<(f64, f64)> = pairs
        .iter()
        .map(|&(gap, score)| ((gap / sd).tanh(), score))
        .collect();
    let (mut a, mut b) = (0.0, 0.0);
    for _ in 0..MAX_STEPS {
        let (step_a, step_b) = newton_step(&points, a, b)?;
        a += step_a;
        b += step_b;
        if step_a.abs().max(step_b.abs()) < 1e-9 {
            return Some(logistic(a));
        }
    }
    None
}

fn newton_step(points: &[(f64, f64)], a: f64, b: f64) -> Option<(f64, f64)> {
    let (mut slope_a, mut slope_b, mut aa, mut ab, mut bb) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for &(x, score) in points {
        let fitted = logistic(a + b * x);
        let weight = fitted * (1.0 - fitted);
        slope_a += score - fitted;
        slope_b += (score - fitted) * x;
        aa += weight;
        ab += weight * x;
        bb += weight * x * x;
    }
    let determinant = aa * bb - ab * ab;
    // Where x barely varies, the intercept cannot be told from the slope.
    (determinant > 1e-4 * aa * bb).then(|| {
        (
            (bb * slope_a - ab * slope_b) / determinant,
            (aa * slope_b - ab * slope_a) / determinant,
        )
    })
}
