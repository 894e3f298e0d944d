//! Tests whether two periods asked different things, and how much of a change in flags that explains.

use reenact_stats::{ALPHA, Rate, Z};

use crate::candidates::{Candidate, from_terms};
use crate::clusters::clusters;
use crate::random::Random;
use crate::search::{Group, Wanted, search};
use crate::shuffles::{FEWEST_CONVERSATIONS, Pooling, Score, Shuffles};
use crate::terms::Terms;

/// Two tests share the error rate: one for many small differences, and one for a topic that grew.
const LEVEL: f64 = ALPHA / 2.0;
/// The questions outside the topics that changed are reweighted in clusters of about this size.
const CONVERSATIONS_IN_A_CLUSTER: usize = 30;
const MOST_CLUSTERS: usize = 200;
const SEED: u64 = 0;

/// A conversation's first question, and the flags of all its answers.
#[derive(Clone, Copy, Debug)]
pub struct Conversation<'a> {
    pub question: &'a str,
    pub flags: Rate,
}

/// How the later period's questions differ from the earlier one's.
#[derive(Clone, Debug, PartialEq)]
pub struct Drift {
    /// The p-value for both periods asking the same things.
    pub p: f64,
    /// The topics that grew or shrank by more than chance explains, the clearest first.
    pub changed: Vec<Topic>,
    /// What that does to the flag rate, if the questions differ and both periods have flags.
    pub explained: Option<Explained>,
}

/// Some similar questions. Each pair of figures is the earlier period's and then the later one's.
#[derive(Clone, Debug, PartialEq)]
pub struct Topic {
    pub description: String,
    /// Its share of the period's conversations.
    pub shares: [f64; 2],
    pub flags: [Rate; 2],
    pub p: f64,
}

/// The change in the flag rate, and the parts of it that come with asking other questions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Explained {
    pub change: f64,
    /// How the earlier period's rate would have changed, had it been asked the later questions.
    pub mix: f64,
    /// The ends of the 95% interval of `mix`.
    pub interval: (f64, f64),
    /// The part from topics that the earlier period hardly had, so that its rate there is unknown.
    pub new_topics: f64,
}

/// Compares two periods, if each has enough conversations.
pub fn drift(earlier: &[Conversation], later: &[Conversation]) -> Option<Drift> {
    if earlier.len().min(later.len()) < 2 * FEWEST_CONVERSATIONS {
        return None;
    }
    let periods = Periods { earlier, later };
    let questions = Vec::from_iter(earlier.iter().chain(later).map(|asked| asked.question));
    let terms = Terms::of(&questions);
    let candidates = from_terms(&terms, SEED);
    // With the later period scored lower, a group that did worse is a topic that grew.
    let scores = Vec::from_iter((0..questions.len()).map(|conversation| Score {
        conversation,
        difference: f64::from(conversation < earlier.len()),
    }));
    let changed = search(
        LEVEL,
        Wanted::WorseOrBetter,
        &[],
        &scores,
        &candidates,
        SEED,
    );
    let all = Vec::from_iter(scores.into_iter().map(Some));
    let shuffles = Shuffles::new(&[], &all, candidates.iter().map(Candidate::cases))?;
    let overall = shuffles.p_value(Pooling::Squares, LEVEL, &mut Random::new(SEED));
    let p = 2.0
        * changed
            .first()
            .map_or(overall, |first| first.p.min(overall));
    let explained = (p < ALPHA).then(|| periods.explained(&strata(&terms, &changed)));
    Some(Drift {
        p: p.min(1.0),
        explained: explained.flatten(),
        changed: changed
            .into_iter()
            .map(|group| periods.topic(group))
            .collect(),
    })
}

/// Puts each conversation in one part: a topic that changed, or else its cluster, or else the rest.
fn strata(terms: &Terms, changed: &[Group]) -> Vec<Vec<usize>> {
    let count = terms.vectors.len();
    let cluster_count = (count / CONVERSATIONS_IN_A_CLUSTER).min(MOST_CLUSTERS);
    let clusters = clusters(&terms.vectors, cluster_count, &mut Random::new(SEED));
    let parts = (changed.iter().map(|group| group.members.clone()))
        .chain(clusters.into_iter().map(|cluster| cluster.members))
        .chain([(0..count).collect()]);
    let mut is_placed = vec![false; count];
    let unplaced = |mut members: Vec<usize>| {
        members.retain(|&member| !std::mem::replace(&mut is_placed[member], true));
        members
    };
    parts.map(unplaced).collect()
}

/// The conversations of both periods, numbered with the earlier period's first.
struct Periods<'a> {
    earlier: &'a [Conversation<'a>],
    later: &'a [Conversation<'a>],
}

impl Periods<'_> {
    fn flags<'a>(&self, members: impl IntoIterator<Item = &'a usize>) -> [Rate; 2] {
        let mut sums = [Rate { hits: 0, total: 0 }; 2];
        for &member in members {
            let (sum, conversation) = match member.checked_sub(self.earlier.len()) {
                Some(place) => (&mut sums[1], self.later[place]),
                None => (&mut sums[0], self.earlier[member]),
            };
            sum.hits += conversation.flags.hits;
            sum.total += conversation.flags.total;
        }
        sums
    }

    fn topic(&self, group: Group) -> Topic {
        let before = (group.members).partition_point(|&member| member < self.earlier.len());
        Topic {
            shares: [
                before as f64 / self.earlier.len() as f64,
                (group.members.len() - before) as f64 / self.later.len() as f64,
            ],
            flags: self.flags(&group.members),
            description: group.description,
            p: (2.0 * group.p).min(1.0),
        }
    }

    fn explained(&self, strata: &[Vec<usize>]) -> Option<Explained> {
        let [all_before, all_after] = self.flags(strata.iter().flatten());
        let (before, after) = (all_before.share()?, all_after.share()?);
        let (shared, new): (Vec<_>, Vec<_>) = (strata.iter())
            .partition(|members| self.flags(*members)[0].total >= FEWEST_CONVERSATIONS as u64);
        let after_in_shared = self.flags(shared.iter().copied().flatten())[1];
        let (mut mix, mut variance) = (0.0, 0.0);
        for members in shared {
            let [old, new] = self.flags(members);
            let growth = new.total as f64 / all_after.total as f64
                - old.total as f64 / all_before.total as f64;
            mix += growth * (old.share()? - before);
            // One imagined flag and one imagined pass keep a rate of zero from looking certain.
            let rate = (old.hits + 1) as f64 / (old.total + 2) as f64;
            // Turns of one conversation may all be flagged together, so each counts once.
            let rated = |member: &&usize| self.flags([*member])[0].total > 0;
            let conversations = members.iter().filter(rated).count();
            variance += growth.powi(2) * rate * (1.0 - rate) / conversations as f64;
        }
        let in_new = self.flags(new.into_iter().flatten())[1];
        let usual = after_in_shared.share().unwrap_or(before);
        let margin = Z * variance.sqrt();
        Some(Explained {
            change: after - before,
            mix,
            interval: (mix - margin, mix + margin),
            new_topics: (in_new.hits as f64 - usual * in_new.total as f64) / all_after.total as f64,
        })
    }
}
