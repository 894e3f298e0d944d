//! Finds the candidates that did worse than the rest, with one error rate for the whole search.

use reenact_stats::ALPHA;

use crate::candidates::Candidate;
use crate::random::Random;
use crate::shuffles::{Pooling, Score, Shuffles};

const MOST_GROUPS: usize = 8;

/// A candidate that did worse than chance explains.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub description: String,
    /// All of its cases, including any that an earlier group also has.
    pub members: Vec<usize>,
    /// How often a search of shuffled scores finds a group that stands out as much.
    pub p: f64,
}

/// The groups that did worse than the rest, the clearest first. If the differences have nothing to
/// do with the candidates, it names any group at most 5% of the time.
pub fn worse_groups(scores: &[Score], candidates: &[Candidate], seed: u64) -> Vec<Group> {
    worse_groups_at(ALPHA, scores, candidates, seed)
}

/// Takes the clearest group's cases out and searches again, until none is significant at `level`.
pub fn worse_groups_at(
    level: f64,
    scores: &[Score],
    candidates: &[Candidate],
    seed: u64,
) -> Vec<Group> {
    let mut random = Random::new(seed);
    let known = |score: &Score| score.difference.is_finite().then_some(*score);
    let mut left = Vec::from_iter(scores.iter().map(known));
    let mut groups: Vec<Group> = Vec::new();
    while groups.len() < MOST_GROUPS
        && let Some(shuffles) = Shuffles::new(&left, candidates.iter().map(Candidate::cases))
        && let Some((best, _)) = (shuffles.z_scores()).min_by(|a, b| b.1.total_cmp(&a.1))
    {
        let p = shuffles.p_value(Pooling::Largest, level, &mut random);
        if p >= level {
            break;
        }
        let Candidate {
            description,
            members,
        } = candidates[best].clone();
        for &member in &members {
            left.get_mut(member).map(Option::take);
        }
        groups.push(Group {
            description,
            members,
            // A later group is only reached through the earlier ones.
            p: groups.last().map_or(p, |earlier| p.max(earlier.p)),
        });
    }
    groups
}
