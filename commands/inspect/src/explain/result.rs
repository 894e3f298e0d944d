//! What `explain` finds, as plain data. It holds logged text.

use reenact_judges::{FactType, Grade};
use reenact_records::{Basis, Verdict};
use reenact_runfolder::Shown;
use serde::Serialize;

/// The version of an [`Explanation`] as JSON.
pub const EXPLAIN_FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    pub format: u32,
    pub run: String,
    /// The name of the arm that the others are compared with.
    pub control: String,
    /// Whether every planned trial was run.
    pub complete: bool,
    pub simulated: bool,
    /// The variants, in the run's order.
    pub arms: Vec<ArmExplanation>,
}

impl Explanation {
    /// The variants by the urgency of their verdicts, and then by the share of answers that broke.
    pub fn worst_first(&self) -> Vec<&ArmExplanation> {
        let urgency = |arm: &ArmExplanation| (arm.verdict.is_none(), arm.verdict);
        let share = |arm: &ArmExplanation| arm.broken_answers as f64 / arm.compared.max(1) as f64;
        let mut arms = Vec::from_iter(&self.arms);
        arms.sort_by(|a, b| (urgency(a).cmp(&urgency(b))).then(share(b).total_cmp(&share(a))));
        arms
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ArmExplanation {
    pub name: String,
    pub verdict: Option<Verdict>,
    /// The number of the sample's events after which it stopped early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_after: Option<u64>,
    /// The messages of the failed checks that cover it.
    pub failed_checks: Vec<String>,
    /// What tells that an answer broke. It is `None` if nothing was scored.
    pub broke_by: Option<Measure>,
    /// What the groups were searched on.
    pub searched_on: Option<Measure>,
    /// The ids of the events in `answers`.
    pub broke: Vec<String>,
    /// How many answers broke and were mended, of how many `compared`. By grades, each repeat counts.
    pub broken_answers: u64,
    pub mended_answers: u64,
    pub compared: u64,
    /// The conversations that have a score on `searched_on`.
    pub conversations: usize,
    /// The groups that did worse than the rest, the clearest first.
    pub groups: Vec<Group>,
    /// The tools whose calls got worse, the worst first.
    pub tools: Vec<ToolLoss>,
    /// The worst answer of each event that broke, the worst first.
    pub answers: Vec<BrokenAnswer>,
    /// The other events that lost on `searched_on`, where that is not `broke_by`.
    pub scored_lower: Vec<BrokenAnswer>,
}

/// A paired score.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Measure {
    /// An instrument's name, or `None` for the answers' grades.
    pub instrument: Option<String>,
    /// By likeness, a lower score shows that an answer changed, and not that it is wrong.
    pub basis: Basis,
}

#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub description: String,
    /// All of its scored events, whether or not they broke.
    pub events: Vec<String>,
    /// How many of them are in the arm's `broke`.
    pub broke: usize,
    /// The variant's score less the control's, with the sign that makes a loss negative.
    pub effect: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The effect on all other events.
    pub rest: Option<f64>,
    /// It allows for the search.
    pub p: f64,
}

/// A value in the control, and in the variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct BeforeAfter<T> {
    pub before: T,
    pub after: T,
}

#[derive(Clone, Debug, Serialize)]
pub struct BrokenAnswer {
    pub event: String,
    /// The repeat that is quoted, counted from 0.
    pub repeat: u32,
    /// How far the event fell, as a mean over its repeats. From correct to wrong is 1.
    pub loss: f64,
    /// The grades that the verdict counted.
    pub grades: Option<BeforeAfter<Grade>>,
    pub question: String,
    pub expected: Option<String>,
    pub control_answer: Option<String>,
    pub answer: Option<String>,
    pub causes: Vec<Cause>,
    pub reasons: Vec<JudgeReason>,
}

/// One thing that is wrong with an answer, and was not with the control's.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    #[serde(flatten)]
    pub kind: CauseKind,
    /// The exact strings in the control's answer that show it.
    pub in_control: Vec<String>,
    /// The exact strings in the variant's answer that show it.
    pub in_answer: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CauseKind {
    Refused,
    CutOff,
    ToolLoop,
    Empty,
    /// It broke this gate's rule.
    BrokenRule {
        gate: String,
    },
    NotJson,
    /// It is JSON that breaks its schema.
    OffSchema,
    /// A field that it got wrong, with its value in each answer where that is known.
    WrongField {
        field: String,
        given: Option<String>,
        control: Option<String>,
    },
    LostFact {
        fact: String,
        r#type: FactType,
    },
    /// It states a fact from its evidence in place of a lost one of the same type.
    OtherFact {
        fact: String,
        r#type: FactType,
    },
    /// It states a fact that is in neither its prompt, the reference nor the control's answer.
    UnsupportedFact {
        fact: String,
        r#type: FactType,
    },
    /// A support judge found no evidence for this claim.
    UnsupportedClaim {
        claim: String,
    },
    ToolCall(CallDifference),
    /// A relevant document that only the baseline retrieved.
    LostDocument {
        id: String,
    },
    /// A line, with its values masked, that the baseline's prompt has more of.
    VanishedLine {
        line: String,
        place: String,
    },
    /// It fell on a custom scorer, or on the instrument that its loss is measured by.
    LowerScore {
        instrument: String,
        before: f64,
        after: f64,
    },
}

impl From<CauseKind> for Cause {
    fn from(kind: CauseKind) -> Self {
        Self {
            kind,
            in_control: Vec::new(),
            in_answer: Vec::new(),
        }
    }
}

/// How a trial's call of one tool differs from the logged one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CallDifference {
    pub tool: String,
    pub fault: CallFault,
    /// The argument that differs, or `None` where the values are all of the call's arguments.
    pub argument: Option<String>,
    /// The logged value as JSON, if there is one.
    pub logged: Option<String>,
    pub made: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CallFault {
    Missing,
    Extra,
    WrongArguments,
}

#[derive(Clone, Debug, Serialize)]
pub struct JudgeReason {
    pub judge: String,
    /// Where the judge was shown the variant's answer, which it calls A if that was first.
    pub shown: Shown,
    pub reason: String,
}

/// One tool's calls that do not match the log, over the trials that both arms have a score for.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ToolLoss {
    pub tool: String,
    /// The logged calls that those trials should have made.
    pub logged: u64,
    pub missing: BeforeAfter<u64>,
    pub extra: BeforeAfter<u64>,
    pub wrong_arguments: BeforeAfter<u64>,
    /// The arguments that were wrong more often, the worst first.
    pub arguments: Vec<ArgumentLoss>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ArgumentLoss {
    pub argument: String,
    pub wrong: BeforeAfter<u64>,
}
