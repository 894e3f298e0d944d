//! The exact power of Fisher's two-sided test, for two arms of the same size.
//!
//! With equal arms, the test rejects when the lower count is under a critical count that depends on
//! the total alone and never falls as the total grows. So one walk along that boundary sums the
//! whole region, in steps of the order of √n.

use reenact_stats::first_above;

use super::error::MOST_EVENTS;

/// Counts less likely than this share of the likeliest are left out.
const NEGLIGIBLE: f64 = 1e-18;

/// The chances of the counts from `first` up.
struct Chances {
    first: u64,
    each: Vec<f64>,
}

impl Chances {
    /// Works outwards from the likeliest count. `step(k)` is the chance of k + 1 divided by that of
    /// k.
    fn around(mode: u64, least: u64, most: u64, step: impl Fn(f64) -> f64) -> Self {
        let outwards = |steps: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            let weights = steps.scan(1.0, |weight, step| {
                *weight *= step;
                (*weight > NEGLIGIBLE).then_some(*weight)
            });
            weights.collect()
        };
        let mut each = outwards(&mut (least..mode).rev().map(|k| step(k as f64).recip()));
        let first = mode - each.len() as u64;
        each.reverse();
        each.push(1.0);
        each.extend(outwards(&mut (mode..most).map(|k| step(k as f64))));
        let sum: f64 = each.iter().sum();
        each.iter_mut().for_each(|weight| *weight /= sum);
        Self { first, each }
    }

    fn binomial(n: u64, rate: f64) -> Self {
        let (mode, odds) = (((n + 1) as f64 * rate) as u64, rate / (1.0 - rate));
        Self::around(mode.min(n), 0, n, |k| odds * (n as f64 - k) / (k + 1.0))
    }

    /// The distribution of one arm's count given the total, if the arms do not differ.
    fn hypergeometric(n: u64, total: u64) -> Self {
        let (least, most) = (total.saturating_sub(n), total.min(n));
        let (n, t) = (n as f64, total as f64);
        let step = |k| (n - k) * (t - k) / ((k + 1.0) * (n - t + k + 1.0));
        Self::around(total / 2, least, most, step)
    }

    fn last(&self) -> u64 {
        self.first + self.each.len() as u64 - 1
    }

    fn of(&self, count: u64) -> f64 {
        let at = count.checked_sub(self.first);
        at.and_then(|at| self.each.get(at as usize))
            .map_or(0.0, |chance| *chance)
    }
}

/// The least count that is not significantly low, for one total.
struct Boundary {
    n: u64,
    total: u64,
    count: u64,
    /// The chance of that count if the arms do not differ, and of it or fewer.
    chance: f64,
    tail: f64,
    /// Half of alpha, less a little, so that a p of exactly alpha is never significant by rounding.
    level: f64,
}

impl Boundary {
    fn new(n: u64, total: u64, alpha: f64) -> Self {
        let chances = Chances::hypergeometric(n, total);
        let level = alpha / 2.0 * (1.0 - 1e-10);
        let (mut count, mut tail) = (chances.first, chances.of(chances.first));
        while tail < level {
            count += 1;
            tail += chances.of(count);
        }
        Self {
            n,
            total,
            count,
            chance: chances.of(count),
            tail,
            level,
        }
    }

    /// Moves to the next total, and says whether the count rose.
    fn advance(&mut self) -> bool {
        let [n, t, k] = [self.n, self.total, self.count].map(|count| count as f64);
        let weight = self.chance / (2.0 * n - t);
        self.total += 1;
        self.tail -= weight * (n - k);
        let rises = self.tail < self.level;
        if rises {
            self.count += 1;
            self.chance = weight * (t + 1.0) * (n - k) / (k + 1.0);
            self.tail += self.chance;
        } else {
            self.chance = weight * (t + 1.0) * (n - t + k) / (t + 1.0 - k);
        }
        rises
    }

    /// How often a test that spent all of alpha would reject at this count.
    fn unspent(&self) -> f64 {
        1.0 - (self.tail - self.level) / self.chance
    }
}

/// The power of Fisher's test, and of its randomised form, which spends all of alpha.
struct Power {
    exact: f64,
    randomised: f64,
}

/// The chance that `low`'s count is significantly under `high`'s.
fn one_side(n: u64, low: &Chances, high: &Chances, alpha: f64) -> Power {
    let mut at_least = high.each.clone();
    (1..at_least.len())
        .rev()
        .for_each(|at| at_least[at - 1] += at_least[at]);
    let at_least = |count: u64| {
        let at = count.saturating_sub(high.first) as usize;
        at_least.get(at).copied().unwrap_or(0.0)
    };
    let mut edge = Boundary::new(n, low.first + high.first, alpha);
    let below = low.each.iter().zip(low.first..edge.count);
    let (mut exact, mut on_edge) = (below.fold(0.0, |sum, (chance, _)| sum + chance), 0.0);
    loop {
        let (count, chance) = (edge.count, low.of(edge.count));
        on_edge += edge.unspent() * chance * high.of(edge.total - count);
        if edge.total == low.last() + high.last() {
            return Power {
                exact,
                randomised: exact + on_edge,
            };
        }
        if edge.advance() {
            exact += chance * at_least(edge.total - count);
        }
    }
}

fn both_sides(n: u64, rates: [f64; 2], alpha: f64) -> Power {
    let [one, other] = rates.map(|rate| Chances::binomial(n, rate));
    let (down, up) = (
        one_side(n, &one, &other, alpha),
        one_side(n, &other, &one, alpha),
    );
    Power {
        exact: (down.exact + up.exact).min(1.0),
        randomised: down.randomised + up.randomised,
    }
}

/// The chance that p is under `alpha`, with `n` events an arm.
pub fn power(n: u64, rates: [f64; 2], alpha: f64) -> f64 {
    both_sides(n, rates, alpha).exact
}

/// The fewest events an arm that have this power, if they are within the limit.
///
/// Power is not monotone in n, so it cannot be bisected. That of the randomised test is, and is
/// never lower: no n below its answer can be enough, and each from there on is tried.
pub fn fewest(rates: [f64; 2], alpha: f64, wanted: f64) -> Option<u64> {
    let might_do = |n| n > MOST_EVENTS || both_sides(n, rates, alpha).randomised > wanted - 1e-9;
    (first_above(0, might_do)?..=MOST_EVENTS).find(|&n| power(n, rates, alpha) >= wanted)
}
