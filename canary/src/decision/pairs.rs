//! Turns a shadow's scored pairs into evidence.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use reenact_stats::sequence::{self, Bin};
use reenact_stats::{ALPHA, Mean, exceeds, mean};
use xxhash_rust::xxh3::xxh3_64;

use super::e_value::HarmTest;
use super::forecast::{self, Pace};
use super::input::{DAY, ShadowDesign, threshold};
use super::result::{Bounds, Forecast, ScoreEvidence, ShadowEvidence};

/// The one score of a shadow that has no judge or scorer. It counts each changed answer as in doubt.
pub const LIKENESS: &str = "likeness";

/// If the models are equal, either answer is equally likely to be the worse.
const EVEN_ODDS: f64 = 0.5;
/// Differences are rounded to this many steps a side, which bounds the interval's cost.
const STEPS: f64 = 1000.0;
/// A forecast needs at least this many conversations.
const CONVERSATIONS_TO_LOOK_AHEAD: u64 = 10;
/// It takes this many conversations to conclude that the shadow cannot settle.
const CONVERSATIONS_TO_GIVE_UP: u64 = 50;

/// One conversation's pairs, on one score.
#[derive(Clone, Copy, Debug)]
struct Conversation {
    began: Timestamp,
    least: Mean,
    most: Mean,
    /// Its first pair that differs, and whether the candidate lost it.
    first_discordant: Option<(Timestamp, bool)>,
}

/// Takes a shadow's scored pairs, in any order.
#[derive(Clone, Debug, Default)]
pub struct Pairs {
    scores: BTreeMap<String, BTreeMap<u64, Conversation>>,
    declared: usize,
}

impl Pairs {
    /// Divides the 5% error rate among this many scores, even if some are never added. Otherwise a
    /// report that lacks a judge's key would find harm more readily.
    pub fn declaring(scores: usize) -> Self {
        Self {
            declared: scores,
            ..Self::default()
        }
    }

    /// Takes one score of the turn at `time`: the candidate's less the live answer's, from −1 to 1,
    /// where higher is better. Every score given is a test of harm, and they share the 5%.
    pub fn add(&mut self, score: &str, conversation: u64, time: Timestamp, difference: f64) {
        self.add_between(score, conversation, time, difference..=difference);
    }

    /// Takes a difference that is known only to lie in `bounds`, as when the candidate left the
    /// tape. It counts at its best towards harm, and at its worst towards safety.
    pub fn add_between(
        &mut self,
        score: &str,
        conversation: u64,
        time: Timestamp,
        bounds: RangeInclusive<f64>,
    ) {
        let [least, most] = [bounds.start(), bounds.end()].map(|end| end.clamp(-1.0, 1.0));
        if bounds.is_empty() {
            return;
        }
        let conversations = self.scores.entry(score.to_owned()).or_default();
        let seen = conversations.entry(conversation).or_insert(Conversation {
            began: time,
            least: Mean::default(),
            most: Mean::default(),
            first_discordant: None,
        });
        seen.began = seen.began.min(time);
        seen.least.add(Some(least));
        seen.most.add(Some(most));
        let is_first = seen.first_discordant.is_none_or(|(first, _)| time < first);
        if is_first && exceeds(most.abs(), 0.0) {
            seen.first_discordant = Some((time, most < 0.0));
        }
    }

    /// `now` is used only for the forecast.
    pub fn evidence(&self, design: ShadowDesign, now: Timestamp) -> ShadowEvidence {
        let threshold = threshold(design.has_split, self.declared.max(self.scores.len()));
        let weigh = |(name, conversations)| ScoreState::of(name, conversations, threshold, now);
        let named = self
            .scores
            .iter()
            .map(|(name, conversations)| (name.as_str(), conversations));
        let states: Vec<_> = named.filter_map(weigh).collect();
        let mut evidence = ShadowEvidence {
            scores: states.iter().map(|score| score.evidence.clone()).collect(),
            margin: design.margin,
            has_failed_check: design.has_failed_check,
            cannot_settle: false,
            forecast: None,
        };
        if !(evidence.shows_harm() || evidence.is_within_margin() || design.has_failed_check) {
            evidence.forecast = look_ahead(&states, design.margin);
            evidence.cannot_settle = evidence.forecast.is_none()
                && states.iter().any(|score| score.is_stuck(design.margin));
        }
        evidence
    }
}

/// One score's evidence, with what is needed to look ahead.
struct ScoreState {
    evidence: ScoreEvidence,
    test: HarmTest,
    /// The differences at their worst.
    bins: Vec<Bin>,
    pace: Pace,
}

impl ScoreState {
    fn of(
        name: &str,
        conversations: &BTreeMap<u64, Conversation>,
        threshold: f64,
        now: Timestamp,
    ) -> Option<Self> {
        let least = || conversations.values().filter_map(|seen| seen.least.get());
        let most = || conversations.values().filter_map(|seen| seen.most.get());
        let (at_worst, at_best) = (mean(least())?, mean(most())?);
        let high = sequence::upper_end(&bins(most()), ALPHA);
        let bins = bins(least());
        let low = sequence::lower_end(&bins, ALPHA);
        let test = sign_test(conversations, threshold);
        let mut harm = test.result();
        // Losing often by a little while winning by a lot is not harm.
        harm.shown_at = harm.shown_at.filter(|_| at_best < 0.0);
        let began = || conversations.values().map(|seen| seen.began.as_second());
        let pace = Pace {
            age: now.as_second() - began().min()?,
            recent: began()
                .filter(|second| now.as_second() - second < DAY)
                .count() as u64,
            ..Pace::default()
        };
        let evidence = ScoreEvidence {
            score: name.to_owned(),
            conversations: conversations.len() as u64,
            harm,
            difference: Bounds {
                at_worst,
                at_best,
                low,
                high,
            },
        };
        Some(Self {
            evidence,
            test,
            bins,
            pace,
        })
    }

    /// Whether harm would be shown with `growth` times as many conversations again.
    fn would_show_harm(&self, growth: f64) -> bool {
        let harm = self.evidence.harm;
        let [b, c] = [harm.against_candidate, harm.against_incumbent].map(|n| n as f64 * growth);
        harm.leans()
            && self.evidence.difference.at_best < 0.0
            && self.test.would_show(b, c, EVEN_ODDS)
    }

    /// Whether the score is past the margin only because of pairs whose difference is not known
    /// exactly.
    fn is_stuck(&self, margin: f64) -> bool {
        let difference = self.evidence.difference;
        self.evidence.conversations >= CONVERSATIONS_TO_GIVE_UP
            && difference.at_worst <= -margin
            && difference.at_best > -margin
    }

    fn would_clear(&self, growth: f64, margin: f64) -> bool {
        let grown = self.bins.iter().map(|bin| Bin {
            count: bin.count * (1.0 + growth),
            ..*bin
        });
        sequence::is_above(&grown.collect::<Vec<_>>(), -margin, ALPHA)
    }
}

fn sign_test(conversations: &BTreeMap<u64, Conversation>, threshold: f64) -> HarmTest {
    let outcome = |(id, seen): (&u64, &Conversation)| {
        let (time, has_lost) = seen.first_discordant?;
        // The id is hashed, so that the order in which ids were given out does not break ties.
        Some((time, xxh3_64(&id.to_le_bytes()), has_lost))
    };
    let mut outcomes: Vec<_> = conversations.iter().filter_map(outcome).collect();
    outcomes.sort_unstable();
    let mut test = HarmTest::new(threshold);
    for (time, _, has_lost) in outcomes {
        test.add(has_lost, EVEN_ODDS, time);
    }
    test
}

fn bins(differences: impl Iterator<Item = f64>) -> Vec<Bin> {
    let step = |difference: f64| (difference * STEPS).round() as i32;
    sequence::bins_of_steps(differences.map(step), STEPS)
}

/// Forecasts in conversations of the score that has the most.
fn look_ahead(scores: &[ScoreState], margin: f64) -> Option<Forecast> {
    let fullest = scores
        .iter()
        .max_by_key(|score| score.evidence.conversations)?;
    let seen = fullest.evidence.conversations;
    if seen < CONVERSATIONS_TO_LOOK_AHEAD {
        return None;
    }
    let growth = |more: f64| more / seen as f64;
    forecast::estimate(
        fullest.pace,
        |more| {
            scores
                .iter()
                .any(|score| score.would_show_harm(growth(more)))
        },
        |more| {
            scores
                .iter()
                .all(|score| score.would_clear(growth(more), margin))
        },
    )
}
