//! Finds the candidates that did worse than the rest, with one error rate for the whole search.

use reenact_stats::ALPHA;

use crate::candidates::Candidate;
use crate::random::Random;
use crate::shuffles::{Pooling, Score, Shuffles};

const MOST_GROUPS: usize = 8;
/// A group and its complement are equally clear, and rounding must not choose between them.
const CLEARER: f32 = 1.001;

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
///
/// `questions` has each case's question. It is empty if copies of a question are independent.
pub fn worse_groups(
    questions: &[&str],
    scores: &[Score],
    candidates: &[Candidate],
    seed: u64,
) -> Vec<Group> {
    search(ALPHA, Wanted::Worse, questions, scores, candidates, seed)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Worse,
    /// A group that did better makes all others look worse, so it is taken if it is the clearer.
    WorseOrBetter,
}

/// Takes the clearest group's cases out and searches again, until none is significant at `level`.
pub fn search(
    level: f64,
    wanted: Wanted,
    questions: &[&str],
    scores: &[Score],
    candidates: &[Candidate],
    seed: u64,
) -> Vec<Group> {
    let mut random = Random::new(seed);
    let known = |score: &Score| score.difference.is_finite().then_some(*score);
    let mut left = Vec::from_iter(scores.iter().map(known));
    let mut groups: Vec<Group> = Vec::new();
    while groups.len() < MOST_GROUPS
        && let Some(shuffles) =
            Shuffles::new(questions, &left, candidates.iter().map(Candidate::cases))
        && let Some((mut best, z)) = shuffles.worst()
    {
        let mut p = shuffles.p_value(Pooling::Largest, level, &mut random);
        if p >= level {
            break;
        }
        let reversed = (wanted == Wanted::WorseOrBetter).then(|| shuffles.reversed());
        if let Some(reversed) = reversed
            && let Some((better, _)) = reversed.worst().filter(|other| other.1 > z * CLEARER)
        {
            let own = reversed.p_value(Pooling::Largest, level, &mut random);
            if own < level {
                (best, p) = (better, p.max(own));
            }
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
