//! The weights that turn an event's cells into a total, a Shapley value or an interaction.

/// An effect to estimate from the cells. Factors are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Total,
    Factor(usize),
    Pair(usize, usize),
}

impl Term {
    /// The term of each factor, then that of each pair.
    pub fn parts(factors: usize) -> Vec<Self> {
        let pairs = (0..factors).flat_map(|a| (a + 1..factors).map(move |b| Self::Pair(a, b)));
        (0..factors).map(Self::Factor).chain(pairs).collect()
    }

    /// The cell that has exactly this term's factors.
    pub fn cell(self, factors: usize) -> usize {
        match self {
            Self::Total => (1 << factors) - 1,
            Self::Factor(factor) => 1 << factor,
            Self::Pair(a, b) => (1 << a) | (1 << b),
        }
    }

    pub fn weights(self, factors: usize) -> Weights {
        let all = Self::Total.cell(factors);
        let weight = |cell: usize| {
            let sign = |factor: usize| if cell & (1 << factor) == 0 { -1.0 } else { 1.0 };
            match self {
                Self::Total => f64::from(cell == all) - f64::from(cell == 0),
                Self::Factor(factor) => {
                    let before = (cell & !(1 << factor)).count_ones() as usize;
                    sign(factor) * orders(before) * orders(factors - before - 1) / orders(factors)
                }
                Self::Pair(a, b) => sign(a) * sign(b) / f64::from(1 << (factors - 2)),
            }
        };
        Weights((0..=all).map(weight).collect())
    }
}

fn orders(items: usize) -> f64 {
    (1..=items).product::<usize>() as f64
}

/// A weight for each cell. The weights sum to 0.
pub struct Weights(Vec<f64>);

impl Weights {
    pub fn apply(&self, scores: &[f64]) -> f64 {
        self.0.iter().zip(scores).map(|(w, y)| w * y).sum()
    }

    /// The least (`end` 0) or the most (`end` 1) that scores within these bounds can give.
    pub fn extreme(&self, bounds: &[[f64; 2]], end: usize) -> f64 {
        let cells = self.0.iter().zip(bounds);
        cells
            .map(|(&weight, ends)| weight * ends[if weight > 0.0 { end } else { 1 - end }])
            .sum()
    }

    /// The largest possible size of the weighted sum, when the control's score is within `empty`
    /// and the others are from 0 to 1.
    pub fn range(&self, empty: [f64; 2]) -> f64 {
        let mut bounds = vec![[0.0, 1.0]; self.0.len()];
        bounds[0] = empty;
        self.extreme(&bounds, 1)
    }
}
