//! Gives each replay a random half of the edits, and finds those that go with lower scores.

use reenact_events::seeded;

/// Each mixture is an arm of the run, so more would only make its tables longer.
const MOST_MIXTURE_PAIRS: usize = 40;
const MOST_SUSPECTS: usize = 3;
/// Pairs are made of this many of the likeliest edits.
const PAIRED_EDITS: usize = 12;
/// The squared z that a suspect after the first needs.
const FURTHER_SUSPECT: f64 = 8.0;
/// What a pair's squared z loses, since there are many more pairs than edits.
const PAIR_PENALTY: f64 = 4.0;

/// Some edits, in order, and the places in the sample of the events that are replayed with them.
pub struct Mixture {
    pub edits: Vec<usize>,
    pub events: Vec<usize>,
}

/// The mixtures for about `replays` replays, when each event also costs `baselines`. An event gets
/// a half and then the other half, so that its own difficulty cancels.
pub fn mixtures(
    seed: u64,
    edits: usize,
    events: usize,
    replays: usize,
    baselines: usize,
) -> Vec<Mixture> {
    let events = events.min(replays / (2 + baselines)).max(1);
    let slots = replays.saturating_sub(events * baselines) / 2;
    let pairs = MOST_MIXTURE_PAIRS.min(slots).max(1);
    let mut mixtures: Vec<Mixture> = Vec::new();
    for pair in 0..pairs {
        let mut order = Vec::from_iter(0..edits);
        order.sort_by_cached_key(|edit| {
            seeded(seed, &["mixture", &pair.to_string(), &edit.to_string()])
        });
        let own = Vec::from_iter(
            (pair * slots / pairs..(pair + 1) * slots / pairs).map(|slot| slot % events),
        );
        for half in <[_; 2]>::from(order.split_at(edits / 2)) {
            let mut half = half.to_vec();
            half.sort_unstable();
            match mixtures.iter_mut().find(|mixture| mixture.edits == half) {
                Some(same) => same.events.extend(&own),
                None => mixtures.push(Mixture {
                    edits: half,
                    events: own.clone(),
                }),
            }
        }
    }
    for mixture in &mut mixtures {
        mixture.events.sort_unstable();
        mixture.events.dedup();
    }
    mixtures
}

/// One replay's score less that of its event with no edit.
pub struct Replay {
    pub event: usize,
    pub edits: Vec<usize>,
    pub gain: f64,
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

/// Takes out of `values` whatever goes with `column`.
fn remove(values: &mut [f64], column: &[f64]) {
    let slope = dot(values, column) / dot(column, column);
    (values.iter_mut().zip(column)).for_each(|(value, x)| *value -= slope * x);
}

/// The edits and pairs of edits that best explain the losses, by a stepwise regression within
/// events. They are only suspects, and have no error rate.
pub fn suspects(edits: usize, replays: &[Replay]) -> Vec<Vec<usize>> {
    let events = replays
        .iter()
        .map(|replay| replay.event + 1)
        .max()
        .unwrap_or(0);
    // Each event has one more row, with no edit and no gain, after the replays' rows.
    let rows = Vec::from_iter(replays.iter().map(|replay| replay.event).chain(0..events));
    let centred = |value: &dyn Fn(&Replay) -> f64| {
        let mut values = Vec::from_iter(replays.iter().map(value).chain(vec![0.0; events]));
        let mut sums = vec![(0.0, 0.0); events];
        for (&event, value) in rows.iter().zip(&values) {
            sums[event] = (sums[event].0 + value, sums[event].1 + 1.0);
        }
        (values.iter_mut().zip(&rows))
            .for_each(|(value, &event)| *value -= sums[event].0 / sums[event].1);
        values
    };
    let mut left = centred(&|replay| replay.gain);
    let (mut found, mut taken): (Vec<Vec<usize>>, Vec<Vec<f64>>) = Default::default();
    while found.len() < MOST_SUSPECTS {
        let variance = dot(&left, &left) / replays.len().max(1) as f64;
        let weigh = |term: Vec<usize>| {
            let has_all = |replay: &Replay| {
                term.iter()
                    .all(|edit| replay.edits.binary_search(edit).is_ok())
            };
            let mut column = centred(&|replay| f64::from(u8::from(has_all(replay))));
            taken
                .iter()
                .for_each(|earlier| remove(&mut column, earlier));
            let size = dot(&column, &column);
            let z = -dot(&left, &column) / (size * variance).sqrt();
            let penalty = if term.len() > 1 { PAIR_PENALTY } else { 0.0 };
            (size > 1e-9 && variance > 1e-12).then_some((z * z.abs() - penalty, term, column))
        };
        let mut terms = Vec::from_iter((0..edits).filter_map(|edit| weigh(vec![edit])));
        terms.sort_by(|a, b| b.0.total_cmp(&a.0));
        let likely = Vec::from_iter(terms.iter().take(PAIRED_EDITS).map(|(_, term, _)| term[0]));
        for &one in &likely {
            terms.extend(
                (likely.iter().filter(|&&other| one < other))
                    .filter_map(|&other| weigh(vec![one, other])),
            );
        }
        let needed = if found.is_empty() {
            0.0
        } else {
            FURTHER_SUSPECT
        };
        let best = terms.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, term, column)) = best.filter(|(weight, ..)| *weight > needed) else {
            break;
        };
        remove(&mut left, &column);
        found.push(term);
        taken.push(column);
    }
    found
}
