//! What each instrument measures, and how its scores are read.
//!
//! A spec follows from the instrument's name and the study's judges, so no run has to store one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::score::{
    ABSTENTION, ACTIONS, CHANGED, CITATION_CORRECTNESS, CONTEXT_PRECISION, CORRECT, DECLINED,
    FACT_F1, FIDELITY, GROUNDING, HIT_AT, MRR, NDCG_AT, PANEL, PREFERENCE, RECALL, RECALL_AT,
    WRONG,
};
use crate::study::{Against, JudgeKind};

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
    /// With k after it: the share of the relevant documents that are in the top k.
    pub const RECALL_AT: &str = "recall@";
    /// With k after it: normalised discounted cumulative gain.
    pub const NDCG_AT: &str = "ndcg@";
    /// With k after it: 1 if the top k holds a relevant document.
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
    /// A command of the user's.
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

/// What an instrument can tell.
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

/// Each built-in instrument's name, source, what it measures, and whether it gives a finding.
/// Hits repeat recall more coarsely, and precision rises when a pipeline merely returns less.
const BUILT_IN: [(&str, Source, Measures, bool); 18] = {
    use self::Measures::{Correctness, Likeness, Refusals};
    [
        (WRONG, Source::Grades, Correctness, true),
        (CORRECT, Source::Grades, Correctness, true),
        (DECLINED, Source::Grades, Refusals, false),
        (PREFERENCE, Source::Grades, Correctness, false),
        (RECALL, Source::Facts, Likeness, true),
        (FACT_F1, Source::Facts, Likeness, false),
        (GROUNDING, Source::Grounding, Likeness, false),
        (CHANGED, Source::Substance, Likeness, false),
        (ACTIONS, Source::Actions, Likeness, true),
        (FIDELITY, Source::Fidelity, Likeness, false),
        (PANEL, Source::Panel, Correctness, true),
        (RECALL_AT, Source::Ranking, Correctness, true),
        (NDCG_AT, Source::Ranking, Correctness, true),
        (MRR, Source::Ranking, Correctness, true),
        (CONTEXT_PRECISION, Source::Ranking, Correctness, false),
        (HIT_AT, Source::Ranking, Correctness, false),
        (CITATION_CORRECTNESS, Source::Citations, Correctness, true),
        (ABSTENTION, Source::Abstention, Refusals, true),
    ]
};

impl InstrumentSpec {
    /// The built-in instrument of this name. No judge or scorer may take such a name.
    #[doc(hidden)]
    pub fn built_in(name: &str) -> Option<Self> {
        let stem = without_k(name)?;
        let &(_, source, measures, gives_finding) = BUILT_IN.iter().find(|own| own.0 == stem)?;
        Some(Self {
            name: name.to_owned(),
            source,
            scale: match name {
                PANEL | PREFERENCE => Scale::Pairwise,
                _ => Scale::Share,
            },
            direction: match name {
                WRONG | DECLINED | CHANGED => Direction::Lower,
                _ => Direction::Higher,
            },
            measures,
            gives_finding,
            confirmed_by: (name == RECALL).then(|| FACT_F1.to_owned()),
        })
    }

    /// The built-in instruments, less those whose names end in a number.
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

    /// The furthest that an effect can be from 0.
    pub fn range(&self) -> f64 {
        match self.scale {
            Scale::Share => 1.0,
            Scale::Pairwise => 0.5,
        }
    }

    /// The instrument whose checks cover this one. Fact F1 goes with recall.
    pub fn checked_as(&self) -> &str {
        match self.source {
            Source::Facts => RECALL,
            _ => &self.name,
        }
    }

    /// Sorts instruments for a report: grades first, with wrong answers at their head.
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
    /// A difference of scores, turned so that above 0 is a gain.
    pub fn gain(self, difference: f64) -> f64 {
        match self {
            Self::Higher => difference,
            Self::Lower => -difference,
        }
    }
}
