//! Compares two rates whose events are grouped in conversations.

use crate::interval::two_sided_p;
use crate::rates::{Rate, fisher};

/// The two-sided p for two groups of conversations. It is the largest of three tests' values. The
/// robust test alone rejects too often with a small group, and the test on shrunken counts does so
/// with one long conversation. Fisher's test by event ensures that grouping never adds evidence.
pub fn clustered_p(groups: [&[Rate]; 2]) -> Option<f64> {
    let [one, other] = groups.map(|group| Rate {
        hits: group.iter().map(|rate| rate.hits).sum(),
        total: group.iter().map(|rate| rate.total).sum(),
    });
    let by_event = fisher(one, other)?;
    if one.share() == other.share() {
        return Some(by_event);
    }
    let pooled = (one.hits + other.hits) as f64 / (one.total + other.total) as f64;
    let alike = correlation(groups, pooled);
    let shrunken = fisher(
        shrink(one, groups[0], alike),
        shrink(other, groups[1], alike),
    )?;

    let variance = |group: &[Rate], all: Rate| {
        let squares = group.iter().map(|rate| excess(rate, pooled).powi(2));
        squares.sum::<f64>() / (all.total as f64).powi(2)
    };
    let error = (variance(groups[0], one) + variance(groups[1], other)).sqrt();
    let freedom = (groups[0].len() + groups[1].len() - 1) as f64;
    let robust = two_sided_p((other.share()? - one.share()?) / error, freedom)?;
    Some(by_event.max(shrunken).max(robust))
}

fn excess(rate: &Rate, pooled: f64) -> f64 {
    rate.hits as f64 - pooled * rate.total as f64
}

/// The ordered pairs of events that share a conversation.
fn pairs(group: &[Rate]) -> f64 {
    let each = group.iter().map(|rate| rate.total as f64);
    each.map(|n| n * (n - 1.0)).sum()
}

/// The correlation between two events of one conversation, assuming that the groups do not differ.
fn correlation(groups: [&[Rate]; 2], pooled: f64) -> f64 {
    let products = groups.into_iter().flatten().map(|rate| {
        let (hits, misses) = (rate.hits as f64, (rate.total - rate.hits) as f64);
        excess(rate, pooled).powi(2) - hits * (1.0 - pooled).powi(2) - misses * pooled.powi(2)
    });
    let pairs = (pairs(groups[0]) + pairs(groups[1])).max(1.0);
    (products.sum::<f64>() / (pairs * pooled * (1.0 - pooled))).clamp(0.0, 1.0)
}

/// The group's counts divided by its design effect, which is their worth in independent events.
fn shrink(all: Rate, group: &[Rate], correlation: f64) -> Rate {
    let effect = 1.0 + correlation * pairs(group) / all.total as f64;
    let [hits, total] = [all.hits, all.total].map(|n| (n as f64 / effect).round() as u64);
    Rate { hits, total }
}
