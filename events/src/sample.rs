//! Seeded choices, and the stratified sample.

use std::collections::BinaryHeap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Event, Filter, Place};

/// A number that depends only on the seed and the parts, on every machine and in every release.
pub fn seeded(seed: u64, parts: &[&str]) -> u64 {
    let mut bytes = Vec::with_capacity(128);
    for part in parts {
        // The length keeps ["ab", "c"] apart from ["a", "bc"].
        bytes.extend((part.len() as u64).to_le_bytes());
        bytes.extend(part.as_bytes());
    }
    xxh3_64_with_seed(&bytes, seed)
}

/// One stratum, as an experiment declares it.
#[derive(Clone, Debug, Default)]
pub struct StratumSpec {
    /// The events that belong to it, unless an earlier stratum has them.
    pub filter: Filter,
    /// How many to draw; all when `None`.
    pub n: Option<u64>,
}

/// Draws a sample from a stream of events. Each stratum keeps those whose ids hash lowest, so
/// the file's order does not matter and a larger sample contains a smaller.
#[derive(Debug)]
pub struct Sampler {
    seed: u64,
    stratified: bool,
    strata: Vec<Stratum>,
    total: u64,
}

#[derive(Debug)]
struct Stratum {
    spec: StratumSpec,
    population: u64,
    kept: BinaryHeap<(u64, Place)>,
}

/// The events that were drawn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// In a seeded order in which every prefix keeps the strata's proportions.
    pub members: Vec<Member>,
    /// One for each declared stratum.
    pub strata: Vec<StratumCount>,
    /// All events offered, whether or not they belong to a stratum.
    pub total: u64,
}

/// One drawn event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// Where it is in the log.
    pub place: Place,
    /// The index of its stratum, if any were declared.
    pub stratum: Option<usize>,
}

/// The size of one stratum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StratumCount {
    /// The events that belong to it.
    pub population: u64,
    /// Those drawn.
    pub sampled: u64,
}

impl Sampler {
    /// A sampler for these strata; with none, it takes every event.
    pub fn new(seed: u64, mut strata: Vec<StratumSpec>) -> Self {
        let stratified = !strata.is_empty();
        if !stratified {
            strata.push(StratumSpec::default());
        }
        let start = |spec| Stratum {
            spec,
            population: 0,
            kept: BinaryHeap::new(),
        };
        Self {
            seed,
            stratified,
            strata: strata.into_iter().map(start).collect(),
            total: 0,
        }
    }

    pub fn offer(&mut self, place: Place, event: &Event) {
        self.total += 1;
        let Some(stratum) = (self.strata.iter_mut()).find(|s| s.spec.filter.matches(event)) else {
            return;
        };
        stratum.population += 1;
        let draw = seeded(self.seed, &["sample", &event.id]);
        stratum.kept.push((draw, place));
        if (stratum.spec.n).is_some_and(|n| stratum.kept.len() as u64 > n) {
            stratum.kept.pop();
        }
    }

    pub fn finish(self) -> Sample {
        let mut strata = Vec::new();
        let mut spread = Vec::new();
        for (index, stratum) in self.strata.into_iter().enumerate() {
            let kept = stratum.kept.into_sorted_vec();
            let size = kept.len();
            let index = self.stratified.then_some(index);
            // Spread each stratum evenly from 0 to 1, so that sorting interleaves the strata.
            spread.extend(kept.into_iter().enumerate().map(|(rank, (draw, place))| {
                ((rank as f64 + 0.5) / size as f64, draw, place, index)
            }));
            strata.extend(index.map(|_| StratumCount {
                population: stratum.population,
                sampled: size as u64,
            }));
        }
        spread.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let members = (spread.into_iter())
            .map(|(_, _, place, stratum)| Member { place, stratum })
            .collect();
        Sample {
            members,
            strata,
            total: self.total,
        }
    }
}
