//! Allows for copies of one question, whose answers tend to break together.

use std::collections::HashMap;

/// A group must be worth this many independent cases, as it must have this many conversations.
const FEWEST_CASES: f64 = 5.0;

/// Which cases ask the same question, and how alike their losses are.
pub struct Copies {
    /// The first case that asks each case's question.
    first: Vec<usize>,
    /// How many scored cases ask the question, at its first case's place.
    counts: Vec<f64>,
    total: f64,
    squared_counts: f64,
    /// The correlation between the losses of two copies, from 0 to 1.
    correlation: f64,
}

impl Copies {
    /// `losses` are in standard deviations from the mean, and are absent for unscored cases.
    pub fn of(questions: &[&str], losses: impl Iterator<Item = Option<f64>>) -> Self {
        let mut seen = HashMap::new();
        let first = Vec::from_iter(
            (questions.iter().enumerate()).map(|(case, text)| *seen.entry(text).or_insert(case)),
        );
        let mut counts = vec![0.0; first.len()];
        let (mut sums, mut products) = (counts.clone(), counts.clone());
        for (&question, loss) in first.iter().zip(losses) {
            if let Some(loss) = loss {
                counts[question] += 1.0;
                products[question] += 2.0 * loss * sums[question];
                sums[question] += loss;
            }
        }
        let (mut alike, mut copied) = (0.0, 0.0);
        for (count, products) in counts.iter().zip(products).filter(|own| *own.0 > 1.0) {
            alike += products / (count - 1.0);
            copied += count;
        }
        Self {
            correlation: (alike / f64::max(copied, 1.0)).clamp(0.0, 1.0),
            total: counts.iter().sum(),
            squared_counts: counts.iter().map(|count| count * count).sum(),
            first,
            counts,
        }
    }

    /// The factor for a group's z-score. It is 0 if the group is worth too few independent cases.
    pub fn discount(&self, cases: &[u32]) -> f32 {
        let effect = self.design_effect(cases);
        match (cases.len() as f64 / effect).round() < FEWEST_CASES {
            true => 0.0,
            false => effect.sqrt().recip() as f32,
        }
    }

    /// How many times larger the copies make the variance of a group's summed losses. A group of
    /// one question claims nothing about other questions, so each of its copies counts in full.
    fn design_effect(&self, cases: &[u32]) -> f64 {
        if self.correlation == 0.0 {
            return 1.0;
        }
        let mut asked = Vec::from_iter(cases.iter().map(|&case| self.first[case as usize]));
        asked.sort_unstable();
        if asked.first() == asked.last() {
            return 1.0;
        }
        // This sums the square of each question's copies in the group, less its even share.
        let share = cases.len() as f64 / self.total;
        let mut uneven = share * share * self.squared_counts;
        for same in asked.chunk_by(|a, b| a == b) {
            let inside = same.len() as f64;
            uneven += inside * (inside - 2.0 * share * self.counts[same[0]]);
        }
        let independent = cases.len() as f64 * (1.0 - share);
        (1.0 + self.correlation * (uneven / independent - 1.0)).max(1.0)
    }
}
