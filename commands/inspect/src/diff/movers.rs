//! The events that moved most, and whether chance alone would have moved them as far.
//!
//! Scores take few values, and some events vary far more than the rest, so no distribution is
//! fitted. A move is beyond noise if chance accounts for at most a tenth of all the moves that are
//! at least as large.

use super::result::{EventChange, NoiseSource, ScoreChange};

const CHANCE_SHARE: f64 = 0.1;
/// Fewer gaps or events than this say too little about noise.
const FEWEST: usize = 20;
const LISTED: usize = 10;
const ROUNDING: f64 = 1e-9;

/// One event's scores in both runs.
pub struct Pair<'a> {
    /// Its place among the shared events.
    pub event: usize,
    pub id: &'a str,
    pub means: [f64; 2],
    /// The widest gap between its repeats in each run.
    pub gaps: [Option<f64>; 2],
    /// Whether both runs hold the very same answers and scores.
    pub is_same: bool,
    /// Whether the runs have any answer in common.
    pub is_reused: bool,
}

impl Pair<'_> {
    pub fn change(&self) -> f64 {
        self.means[1] - self.means[0]
    }
}

pub fn widest_gap(scores: &[f64]) -> Option<f64> {
    let [least, most] = [f64::min, f64::max].map(|pick| scores.iter().copied().reduce(pick));
    (scores.len() > 1).then_some(most? - least?)
}

/// Fills in the movers, and the worst of the events that score under `level`.
pub fn list(change: &mut ScoreChange, pairs: &[Pair], level: f64) {
    let drawn: Vec<&Pair> = pairs.iter().filter(|pair| !pair.is_same).collect();
    let noise = noise(&drawn);
    let is_beyond = |pair: &Pair| {
        let (_, [loss, gain]) = noise?;
        Some(-pair.change() >= loss - ROUNDING || pair.change() >= gain - ROUNDING)
    };
    let listed = |pairs: Vec<&Pair>| {
        let first = pairs.into_iter().take(LISTED);
        let listed = first.map(|pair| EventChange {
            event: pair.id.to_owned(),
            before: pair.means[0],
            after: pair.means[1],
            beyond_noise: is_beyond(pair),
        });
        listed.collect()
    };
    let beyond = drawn.iter().filter(|pair| is_beyond(pair) == Some(true));
    (change.noise, change.beyond_noise) =
        noise.map(|noise| (noise.0, beyond.count() as u64)).unzip();

    let mut movers = drawn;
    movers.retain(|pair| pair.change().abs() > ROUNDING);
    movers.sort_by(|a, b| {
        let by_size = b.change().abs().total_cmp(&a.change().abs());
        is_beyond(b).cmp(&is_beyond(a)).then(by_size)
    });
    change.movers = listed(movers);

    let mut worst: Vec<&Pair> = pairs.iter().filter(|pair| pair.means[1] < level).collect();
    worst.sort_by(|a, b| {
        let by_score = a.means[1].total_cmp(&b.means[1]);
        by_score.then(a.change().total_cmp(&b.change()))
    });
    change.worst = listed(worst);
}

/// The least loss and the least gain that are beyond noise, which may be infinite.
fn noise(drawn: &[&Pair]) -> Option<(NoiseSource, [f64; 2])> {
    let sizes = |sign: f64| {
        let moves = drawn.iter().map(|pair| sign * pair.change());
        sorted(moves.filter(|size| *size > ROUNDING))
    };
    let gaps = sorted(drawn.iter().flat_map(|pair| pair.gaps).flatten());
    if gaps.len() >= FEWEST {
        let in_both = drawn.iter().all(|pair| !pair.gaps.contains(&None));
        let has_both = [0, 1].map(|run| drawn.iter().any(|pair| pair.gaps[run].is_some()));
        let source = match has_both {
            [true, true] => NoiseSource::Repeats,
            _ => NoiseSource::RepeatsOfOneRun,
        };
        // A rare outlier shows up as a gap between its own repeats. Where a run has no repeats, one
        // such gap is assumed.
        let unseen = f64::from(u8::from(!in_both));
        let per_gap = drawn.len() as f64 / gaps.len() as f64;
        let by_chance = |size| (unseen + at_least(&gaps, size)) * per_gap;
        let moves = sorted(sizes(-1.0).into_iter().chain(sizes(1.0)));
        return Some((source, [threshold(&moves, by_chance); 2]));
    }
    // Two single draws of an unchanged event are as likely to fall as to rise. This is Barber and
    // Candès's knockoff+ rule.
    (gaps.is_empty() && drawn.len() >= FEWEST).then(|| {
        let thresholds = [-1.0, 1.0].map(|sign| {
            let opposite = sizes(-sign);
            threshold(&sizes(sign), |size| 1.0 + at_least(&opposite, size))
        });
        (NoiseSource::OppositeMoves, thresholds)
    })
}

fn threshold(moves: &[f64], by_chance: impl Fn(f64) -> f64) -> f64 {
    let is_clear = |&size: &f64| by_chance(size) <= CHANCE_SHARE * at_least(moves, size) + ROUNDING;
    let mut sizes = moves.iter().copied();
    sizes.find(is_clear).unwrap_or(f64::INFINITY)
}

fn at_least(sorted: &[f64], size: f64) -> f64 {
    (sorted.len() - sorted.partition_point(|other| *other < size - ROUNDING)) as f64
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}
