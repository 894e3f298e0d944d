//! The rules by which a repair is chosen and confirmed. They do no I/O.

use reenact_events::seeded;

use crate::paired::Difference;

/// Whether a conversation is in the sealed half. It stays there when the log or the sample grows.
pub fn is_sealed(seed: u64, unit: u64) -> bool {
    seeded(seed, &["sealed half", &unit.to_string()]) % 2 == 1
}

/// A candidate's gain over the unrepaired variant on one event.
#[derive(Clone, Copy)]
pub struct Gain {
    pub gain: f64,
    /// Whether the writer saw the event, or the candidate gives its answer away.
    pub is_seen: bool,
}

/// The candidates that gained, the best first. Events that were seen only break ties, since
/// quoting mends them.
pub fn rank(candidates: &[Vec<Gain>]) -> Vec<usize> {
    let totals = candidates.iter().map(|gains| {
        let unseen = gains.iter().filter(|own| !own.is_seen).map(|own| own.gain);
        // Adding 0 turns the -0 of an empty sum into 0, which sorts as its equal.
        (
            unseen.sum::<f64>() + 0.0,
            gains.iter().map(|own| own.gain).sum::<f64>(),
        )
    });
    let mut ranked = Vec::from_iter(
        totals
            .enumerate()
            .filter(|(_, (unseen, all))| *unseen >= 0.0 && *all > 0.0),
    );
    ranked.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    ranked.into_iter().map(|(at, _)| at).collect()
}

/// The most chance that test `number` of a sealed half confirms a useless instruction. However many
/// tests are made, these add up to 5%.
pub fn allowed_chance(number: u32) -> f64 {
    let number = f64::from(number.max(1));
    reenact_stats::ALPHA / (number * (number + 1.0))
}

/// Whether the repaired variant beat the unrepaired one, in test `number` of the sealed half.
pub fn is_confirmed(gain: Option<&Difference>, number: u32) -> bool {
    gain.is_some_and(|gain| gain.is_gain(allowed_chance(number)))
}
