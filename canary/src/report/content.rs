//! What a canary's report contains, however it is shown.

use std::collections::BTreeMap;

use jiff::Timestamp;
use reenact_analysis::Summary;
use reenact_observe::{Group, Shift};
use reenact_records::{Basis, Verdict as PairVerdict};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::decision::pairs::LIKENESS;
use crate::decision::result::{
    ArmUnits, Forecast, Hold, Reason, ShadowEvidence, SplitEvidence, Verdict,
};
use crate::folder::rows::rfc3339;

/// The version of the report's JSON.
pub const REPORT_FORMAT: u32 = 1;
/// Fewer failures than this may be bad luck.
const FAILURES_TO_BE_DOWN: u64 = 3;

/// What a canary has seen, and what to do about it. It holds no logged text.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub format: u32,
    pub canary: String,
    #[serde(serialize_with = "rfc3339::serialize")]
    pub time: Timestamp,
    /// The verdict and its reason, in one sentence.
    pub headline: String,
    pub next_steps: Vec<String>,
    pub verdict: Verdict,
    pub reason: Reason,
    /// A rough estimate, where there is one.
    pub days_left: Option<f64>,
    pub incumbent: String,
    /// The model on trial, if there is a split or a shadow.
    pub candidate: Option<String>,
    /// Whether either model is simulated.
    pub simulated: bool,
    pub turns: u64,
    /// The turns that have had feedback of either kind.
    pub feedback: u64,
    pub split: Option<SplitReport>,
    pub shadow: Option<ShadowReport>,
    /// Whether the folder holds a shadow that is not scored, since `[shadow]` was removed from the
    /// file.
    #[serde(skip)]
    pub has_unread_shadow: bool,
    /// Harm that the shadow showed in an earlier report, and does not in this one.
    pub past_shadow_harm: Option<PastHarm>,
    /// The answers outside the randomised comparison, by model.
    #[serde(serialize_with = "models")]
    pub models: Vec<Group>,
    pub dropped: Vec<Loss>,
    /// The file that `--events` wrote.
    pub events_file: Option<String>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PastHarm {
    #[serde(serialize_with = "rfc3339::serialize")]
    pub time: Timestamp,
    pub scores: Vec<String>,
    /// The path of the file that records it.
    #[serde(skip)]
    pub marker: String,
}

#[derive(Clone, Debug)]
pub struct SplitReport {
    /// The candidate's share, as the proxy last served it.
    pub share: f64,
    /// What a unit is: `user` or `conversation`.
    pub by: &'static str,
    pub wait_hours: f64,
    /// How the file differs from what the proxy served.
    pub edits: Vec<Edit>,
    /// Flags on turns that are too young to count.
    pub flags_waiting: u64,
    pub fell_back_at: Option<Timestamp>,
    pub evidence: SplitEvidence,
    pub turns: Arms,
    /// What differs between the answers that each arm's own model gave.
    pub variables: Vec<Shift>,
}

/// A setting whose value in the file (`written`) differs from what the proxy `served`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// The proxy has not applied this share yet. It is 0 if `[split]` was removed.
    Share { written: f64 },
    /// The narrower margin is used.
    Margin { served: f64, written: f64 },
    /// The test for harm keeps the served wait, and a promotion takes the longer. Both are in hours.
    Wait { served: f64, written: f64 },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Arms {
    pub incumbent: ArmTurns,
    pub candidate: ArmTurns,
}

/// The turns assigned to one arm, whichever model answered.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArmTurns {
    pub total: u64,
    /// The answers, counted one by one and not by unit.
    pub answers: ArmUnits,
    /// Turns that the arm's own model ended with an error status.
    pub errors: u64,
    /// Those where it could not be reached, or broke off.
    pub broken: u64,
    /// Those that went to the incumbent, because the candidate failed.
    pub substituted: u64,
    /// Those that the client left, which are no failure of the model's.
    pub abandoned: u64,
    /// The commonest error status of its own model.
    pub usual_status: Option<u16>,
}

impl ArmTurns {
    /// The turns that the arm's own model failed.
    pub fn failed(&self) -> u64 {
        self.errors + self.broken + self.substituted
    }

    /// Whether its model failed several turns, and answered none.
    pub fn has_served_nobody(&self) -> bool {
        self.failed() >= FAILURES_TO_BE_DOWN && self.failed() + self.abandoned == self.total
    }
}

#[derive(Clone, Debug)]
pub struct ShadowReport {
    pub evidence: ShadowEvidence,
    /// `None` if the shadow's files could not be scored.
    pub turns: Option<ShadowTurns>,
    /// What the candidate's replies have cost.
    pub spent_usd: Option<f64>,
    /// What its calls may have cost beyond that, which counts against the budget.
    pub unconfirmed_usd: Option<f64>,
    pub budget_usd: f64,
    /// Why it has paused, with the fix.
    pub paused: Option<String>,
    /// Whether its scoring stopped before the end.
    pub cut_short: bool,
    /// Why its pairs cannot clear the candidate, each with the next step.
    pub doubts: Vec<String>,
    /// The pairs as `reenact compare` gives them, less its headline and the lines that it quotes.
    pub summary: Option<Summary>,
}

/// Counts of the turns that a shadow replayed. The tape is the live turn's tool results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ShadowTurns {
    /// The sum of `paired`, `missed`, `failed` and `skipped`.
    #[serde(skip)]
    pub turns: u64,
    pub paired: u64,
    /// The candidate asked for something that the tape lacks.
    pub missed: u64,
    pub failed: u64,
    /// Turns that were not finished, through no fault of the candidate's answer.
    pub skipped: u64,
    /// Paired turns that the candidate refused. `cut_off` and `tool_loop` are paired turns too.
    pub refused: u64,
    pub cut_off: u64,
    pub tool_loop: u64,
    /// Tool calls that the live turn had made exactly, approximately, or not at all.
    pub tape_exact: u64,
    pub tape_approximate: u64,
    pub tape_miss: u64,
    /// The turns in which each tool missed the tape.
    pub missed_tools: BTreeMap<String, u64>,
    /// Why turns failed or were skipped.
    pub reasons: BTreeMap<String, u64>,
}

/// How much was served but not recorded for one reason, over all restarts.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    /// Its name in the proxy's metrics.
    pub reason: String,
    pub count: u64,
    pub meaning: &'static str,
}

impl Report {
    pub(crate) fn candidate_name(&self) -> &str {
        self.candidate.as_deref().unwrap_or("the candidate")
    }

    /// The forecast of the split, or else of the shadow.
    pub fn forecast(&self) -> Option<Forecast> {
        let forecast = match (&self.split, &self.shadow) {
            (Some(split), _) => split.evidence.forecast,
            (None, shadow) => shadow.as_ref()?.evidence.forecast,
        };
        forecast.filter(|_| self.verdict == Verdict::KeepGoing)
    }

    /// Whether there is only a shadow, which more traffic will not settle.
    pub fn needs_split(&self) -> bool {
        self.split.is_none()
            && (self.shadow.as_ref()).is_some_and(|shadow| shadow.evidence.cannot_settle)
    }

    /// Whether a decision is prevented only by a check that waiting will not fix.
    pub fn is_withheld(&self) -> bool {
        let shadow_failed =
            (self.shadow.as_ref()).is_some_and(|shadow| shadow.evidence.has_failed_check);
        match (self.reason, &self.split) {
            (Reason::Held, Some(split)) => {
                shadow_failed
                    || split.lasting_hold().is_some()
                    || split.turns.candidate.has_served_nobody()
            }
            (Reason::Held | Reason::TooEarly, None) => shadow_failed,
            _ => false,
        }
    }
}

impl SplitReport {
    /// The main hold that waiting will not end. A failing candidate comes first, since it explains a
    /// lack of flags.
    pub fn lasting_hold(&self) -> Option<&Hold> {
        let holds = self.evidence.holds.iter();
        holds
            .filter(|hold| !hold.passes_with_time())
            .min_by_key(|hold| !matches!(hold, Hold::CandidateFailed { .. }))
    }
}

fn models<S: Serializer>(groups: &[Group], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(groups.iter().map(|group| {
        let flags = &group.flags;
        json!({
            "name": flags.name,
            "answers": flags.events,
            "flagged": (flags.rated > 0).then_some(flags.corrected),
            "rate": flags.rate,
            "low": flags.low,
            "high": flags.high,
            "measures": group.measures,
        })
    }))
}

impl ShadowReport {
    /// Whether a judge or a scorer tells which answer of a pair is right.
    pub fn basis(&self) -> Basis {
        match self
            .evidence
            .scores
            .iter()
            .all(|score| score.score == LIKENESS)
        {
            true => Basis::Likeness,
            false => Basis::Correctness,
        }
    }

    /// The verdict on the pairs. `Worse` and `Equivalent` are valid under repeated looks.
    pub fn verdict(&self) -> PairVerdict {
        let at_one_look = (self.summary.as_ref()).and_then(|summary| summary.arms.last()?.verdict);
        match (self.basis(), self.evidence.is_within_margin()) {
            _ if self.evidence.shows_harm() => PairVerdict::Worse,
            _ if self.evidence.has_failed_check => PairVerdict::Withheld,
            (Basis::Correctness, true) => PairVerdict::Equivalent,
            (Basis::Likeness, true) => PairVerdict::Same,
            (Basis::Likeness, false) if at_one_look == Some(PairVerdict::Differs) => {
                PairVerdict::Differs
            }
            _ => PairVerdict::Inconclusive,
        }
    }
}
