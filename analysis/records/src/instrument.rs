//! What each instrument measures, and how its scores are read.
//!
//! A spec is derived from the instrument's name and the study's judges, so runs need not store it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::score::*;
use crate::judge::{Against, JudgeKind};

/// The names of the built-in instruments.
pub mod score {
    /// The share of answers that are graded `wrong`.
    pub const WRONG: &str = "wrong_answers";
    /// The share that are graded `correct`.
    pub const CORRECT: &str = "correct_answers";
    /// The share that are graded `declined`.
    pub const DECLINED: &str = "declined_answers";
    /// The sound judges' median preference, where a pair of correct answers counts as a tie.
    pub const PREFERENCE: &str = "judged_preference";
    /// Whether a variant's answer differs in substance from the control's, and the control's from
    /// the log's.
    pub const CHANGED: &str = "changed_answers";
    /// The share of the reference's facts that the answer states.
    pub const RECALL: &str = "recall";
    /// Recall's harmonic mean with the share of the answer's facts that the reference states.
    pub const FACT_F1: &str = "fact_f1";
    /// The share of the answer's own figures and identifiers that occur in what it was shown.
    pub const GROUNDING: &str = "grounding";
    /// The F-measure of the replay's tool calls against the logged ones.
    pub const ACTIONS: &str = "actions";
    /// On the control only: how much of the log the replay reproduced.
    pub const FIDELITY: &str = "fidelity";
    /// The median of several judges.
    pub const PANEL: &str = "panel";
    /// Followed by k: the share of the relevant documents that are in the top k.
    pub const RECALL_AT: &str = "recall@";
    /// Followed by k: normalised discounted cumulative gain.
    pub const NDCG_AT: &str = "ndcg@";
    /// Followed by k: 1 if the top k holds a relevant document.
    pub const HIT_AT: &str = "hit@";
    /// One over the rank of the first relevant document.
    pub const MRR: &str = "mrr";
    /// The share of the top k that is relevant.
    pub const CONTEXT_PRECISION: &str = "context_precision";
    /// The share of the cited documents that were retrieved and relevant.
    pub const CITATION_CORRECTNESS: &str = "citation_correctness";
    /// 1 if the answer abstains just when the question cannot be answered.
    pub const ABSTENTION: &str = "abstention";
}

/// One instrument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InstrumentSpec {
    /// The key of its metric.
    pub name: String,
    /// What gives its scores.
    pub source: Source,
    /// What its scores lie between.
    pub scale: Scale,
    /// Which way is better.
    pub direction: Direction,
    /// What it can tell.
    pub measures: Measures,
    /// Whether it has a finding, or is only shown.
    pub gives_finding: bool,
    /// The instrument that must agree with its finding where a variant can change the style of answers.
    pub confirmed_by: Option<String>,
}

/// What gives an instrument's scores.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The answers' grades, from rules or from judges.
    Grades,
    /// The facts of a reference.
    Facts,
    /// The answer's figures, looked up in its evidence.
    Grounding,
    /// Two answers, read side by side.
    Substance,
    /// The logged tool calls.
    Actions,
    /// The control, beside the log.
    Fidelity,
    /// Relevance labels, for the ranking of a search.
    Ranking,
    /// The documents that an answer cites.
    Citations,
    /// Whether an answer declines, and whether it should.
    Abstention,
    /// A command of the user's, or the tool that wrote the logs of a comparison.
    Scorer,
    /// A judge that scores each answer against `expected`.
    AbsoluteJudge,
    /// A judge that checks an answer's claims against its evidence.
    SupportJudge,
    /// A judge that compares a variant with the control.
    PairwiseJudge,
    /// A judge that compares a variant with the log, which gives no effect.
    LoggedJudge,
    /// Several pairwise judges together.
    Panel,
}

/// What an instrument's scores lie between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scale {
    /// Each answer scores from 0 to 1, and the effect is a difference of two scores.
    Share,
    /// A pair scores from 0 to 1, and the effect is that score less 0.5.
    Pairwise,
}

/// Which way is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// A higher score.
    #[default]
    Higher,
    /// A lower score.
    Lower,
}

/// What an instrument measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measures {
    /// Whether answers are right.
    Correctness,
    /// Whether they are like another answer, which says nothing of which is right.
    Likeness,
    /// Whether they decline. Fewer refusals are a gain only if the new answers are right.
    Refusals,
}

/// The built-in instruments, in the order of a report. Any other name is a judge or a scorer.
///
/// Hits and precision give no finding: hits repeat recall more coarsely, and precision rises when a
/// pipeline merely returns less.
#[rustfmt::skip]
const BUILT_IN: &[BuiltIn] = {
    use self::{Direction::*, Measures::*, Scale::*, Source::*};
    &[
        (WRONG,                Grades,     Share,    Lower,  Correctness, true,  None),
        (CORRECT,              Grades,     Share,    Higher, Correctness, true,  None),
        (DECLINED,             Grades,     Share,    Lower,  Refusals,    false, None),
        (PREFERENCE,           Grades,     Pairwise, Higher, Correctness, false, None),
        (RECALL,               Facts,      Share,    Higher, Likeness,    true,  Some(FACT_F1)),
        (FACT_F1,              Facts,      Share,    Higher, Likeness,    false, None),
        (GROUNDING,            Grounding,  Share,    Higher, Likeness,    false, None),
        (CHANGED,              Substance,  Share,    Lower,  Likeness,    false, None),
        (ACTIONS,              Actions,    Share,    Higher, Likeness,    true,  None),
        (FIDELITY,             Fidelity,   Share,    Higher, Likeness,    false, None),
        (PANEL,                Panel,      Pairwise, Higher, Correctness, true,  None),
        (RECALL_AT,            Ranking,    Share,    Higher, Correctness, true,  None),
        (NDCG_AT,              Ranking,    Share,    Higher, Correctness, true,  None),
        (MRR,                  Ranking,    Share,    Higher, Correctness, true,  None),
        (CONTEXT_PRECISION,    Ranking,    Share,    Higher, Correctness, false, None),
        (HIT_AT,               Ranking,    Share,    Higher, Correctness, false, None),
        (CITATION_CORRECTNESS, Citations,  Share,    Higher, Correctness, true,  None),
        (ABSTENTION,           Abstention, Share,    Higher, Refusals,    true,  None),
    ]
};

/// The fields of an [`InstrumentSpec`], in order.
#[rustfmt::skip]
type BuiltIn = (&'static str, Source, Scale, Direction, Measures, bool, Option<&'static str>);

/// The position of a built-in instrument among the others, whatever its k.
pub fn built_in_position(name: &str) -> Option<usize> {
    let stem = without_k(name)?;
    BUILT_IN.iter().position(|row| row.0 == stem)
}

impl InstrumentSpec {
    /// The built-in instrument of this name. No judge or scorer may take such a name.
    #[doc(hidden)]
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, source, scale, direction, measures, gives_finding, confirmed_by) =
            BUILT_IN[built_in_position(name)?];
        Some(Self {
            name: name.to_owned(),
            source,
            scale,
            direction,
            measures,
            gives_finding,
            confirmed_by: confirmed_by.map(str::to_owned),
        })
    }

    /// Whether it is the share of answers with one grade, and gives a finding.
    #[doc(hidden)]
    pub fn is_grade(&self) -> bool {
        self.source == Source::Grades && self.gives_finding
    }

    /// Whether it is the judges' median preference, which is corrected by their grades.
    #[doc(hidden)]
    pub fn is_preference(&self) -> bool {
        self.source == Source::Grades && self.scale == Scale::Pairwise
    }

    /// The built-in instruments, except those whose names end in a number.
    #[doc(hidden)]
    pub fn all_built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().filter_map(|own| Self::built_in(own.0))
    }

    /// The instrument of this name: the `judge` that has it, or a built-in one, or else a custom scorer.
    #[doc(hidden)]
    pub fn named(name: &str, judge: Option<(JudgeKind, Against)>) -> Self {
        let (source, scale) = match judge {
            Some((JudgeKind::Pairwise, Against::Control)) => {
                (Source::PairwiseJudge, Scale::Pairwise)
            }
            Some((JudgeKind::Pairwise, Against::Logged)) => (Source::LoggedJudge, Scale::Pairwise),
            Some((JudgeKind::Absolute, _)) => (Source::AbsoluteJudge, Scale::Share),
            Some((JudgeKind::Support, _)) => (Source::SupportJudge, Scale::Share),
            None => match Self::built_in(name) {
                Some(spec) => return spec,
                None => (Source::Scorer, Scale::Share),
            },
        };
        let is_effect = source != Source::LoggedJudge;
        Self {
            name: name.to_owned(),
            source,
            scale,
            direction: Direction::Higher,
            measures: if is_effect {
                Measures::Correctness
            } else {
                Measures::Likeness
            },
            gives_finding: is_effect,
            confirmed_by: None,
        }
    }

    /// The instrument as a replay or a comparison reads it. A baseline's calls always match
    /// themselves, so in a comparison any other calls would look worse, whichever log came first.
    #[doc(hidden)]
    pub fn in_study(mut self, has_logged_baseline: bool) -> Self {
        self.gives_finding &= !(has_logged_baseline && self.source == Source::Actions);
        self
    }

    /// The furthest that an effect can be from 0.
    #[doc(hidden)]
    pub fn range(&self) -> f64 {
        match self.scale {
            Scale::Share => 1.0,
            Scale::Pairwise => 0.5,
        }
    }

    /// The instrument whose checks cover this one: the one that it confirms, or else itself.
    #[doc(hidden)]
    pub fn checked_as(&self) -> &str {
        let confirmed = BUILT_IN.iter().find(|row| row.6 == Some(&*self.name));
        confirmed.map_or(&self.name, |row| row.0)
    }

    /// A sort key for reports: grades, then facts, then the rest, with lower-is-better first in
    /// each.
    #[doc(hidden)]
    pub fn order(&self) -> (bool, bool, bool) {
        (
            self.source != Source::Grades,
            self.source != Source::Facts,
            self.direction == Direction::Higher,
        )
    }
}

/// A name such as `ndcg@10` without its number. It is `None` if no number follows the `@`.
pub fn without_k(name: &str) -> Option<&str> {
    match name.split_once('@') {
        Some((stem, k)) => k.parse::<u32>().ok().map(|_| &name[..=stem.len()]),
        None => Some(name),
    }
}

impl Direction {
    /// The difference, with its sign set so that a positive value is a gain.
    #[doc(hidden)]
    pub fn gain(self, difference: f64) -> f64 {
        match self {
            Self::Higher => difference,
            Self::Lower => -difference,
        }
    }
}
