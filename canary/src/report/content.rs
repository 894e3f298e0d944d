//! A canary's report, apart from any layout.

use std::collections::BTreeMap;

use jiff::Timestamp;
use reenact_analysis::Summary;
use reenact_observe::{Group, Shift};
use reenact_records::{Basis, Verdict as PairVerdict};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::decision::pairs::LIKENESS;
use crate::decision::result::{Forecast, Hold, Reason, ShadowEvidence, SplitEvidence, Verdict};
use crate::folder::rows::rfc3339;

/// The version of a report's layout.
pub const REPORT_FORMAT: u32 = 1;
/// Fewer than this may be bad luck.
const FAILURES_TO_BE_DOWN: u64 = 3;

/// What a canary has seen, and what to do about it. It holds no logged text.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// [`REPORT_FORMAT`].
    pub format: u32,
    /// The canary's name.
    pub canary: String,
    /// The moment that it speaks of.
    #[serde(serialize_with = "rfc3339::serialize")]
    pub time: Timestamp,
    /// The verdict and its reason, in one sentence.
    pub headline: String,
    /// What to do next.
    pub next_steps: Vec<String>,
    /// What to do with the candidate.
    pub verdict: Verdict,
    /// Why.
    pub reason: Reason,
    /// A rough estimate, where there is one.
    pub days_left: Option<f64>,
    /// The model in production.
    pub incumbent: String,
    /// The model on trial, if there is a split or a shadow.
    pub candidate: Option<String>,
    /// Whether the simulator plays either.
    pub simulated: bool,
    /// All the turns that were recorded.
    pub turns: u64,
    /// The turns that have had feedback of either kind.
    pub feedback: u64,
    /// The randomised comparison.
    pub split: Option<SplitReport>,
    /// The shadow.
    pub shadow: Option<ShadowReport>,
    /// Whether the folder holds a shadow that has left the file, and so is not scored.
    #[serde(skip)]
    pub has_unread_shadow: bool,
    /// Harm that the shadow showed in an earlier report, and does not in this one.
    pub past_shadow_harm: Option<PastHarm>,
    /// The answers outside the randomised comparison, by model.
    #[serde(serialize_with = "models")]
    pub models: Vec<Group>,
    /// What was served but not kept.
    pub dropped: Vec<Loss>,
    /// The file that `--events` wrote.
    pub events_file: Option<String>,
    /// What was assumed or left out.
    pub notes: Vec<String>,
}

/// What an earlier report found in the shadow.
#[derive(Clone, Debug, Serialize)]
pub struct PastHarm {
    /// When.
    #[serde(serialize_with = "rfc3339::serialize")]
    pub time: Timestamp,
    /// The scores on which the candidate was worse.
    pub scores: Vec<String>,
    /// The file that says so.
    #[serde(skip)]
    pub marker: String,
}

/// A split's settings, evidence and traffic.
#[derive(Clone, Debug)]
pub struct SplitReport {
    /// The candidate's share, as the proxy last served it.
    pub share: f64,
    /// What a unit is: `user` or `conversation`.
    pub by: &'static str,
    /// How old a turn must be to count.
    pub wait_hours: f64,
    /// How the file differs from what the proxy served.
    pub edits: Vec<Edit>,
    /// Flags that have come, on turns too young to count.
    pub flags_waiting: u64,
    /// When the proxy went back to the incumbent.
    pub fell_back_at: Option<Timestamp>,
    /// What the verdict rests on.
    pub evidence: SplitEvidence,
    /// Each arm's turns.
    pub turns: Arms,
    /// What differs between the answers that each arm's own model gave.
    pub variables: Vec<Shift>,
}

/// A setting that is not in the file as the proxy served it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    /// The share, which the proxy has yet to take up.
    Share {
        /// In the file, or 0 if the split has left it.
        written: f64,
    },
    /// The margin. The narrower is used.
    Margin {
        /// When the first turn was compared.
        served: f64,
        /// In the file.
        written: f64,
    },
    /// The wait, in hours. Harm keeps the first, and a promotion takes the longer.
    Wait {
        /// When the first turn was compared.
        served: f64,
        /// In the file.
        written: f64,
    },
}

/// The turns of both arms.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arms {
    /// Those assigned to the incumbent.
    pub incumbent: ArmTurns,
    /// Those assigned to the candidate, whichever model answered.
    pub candidate: ArmTurns,
}

/// The turns of one arm.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArmTurns {
    /// All of them.
    pub total: u64,
    /// Answers that are old enough to count.
    pub counted: u64,
    /// Of those, the flagged.
    pub flagged: u64,
    /// Answers that are too young.
    pub waiting: u64,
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

    /// Whether its model failed several turns, and every one whose client waited.
    pub fn has_served_nobody(&self) -> bool {
        self.failed() >= FAILURES_TO_BE_DOWN && self.failed() + self.abandoned == self.total
    }
}

/// A shadow's evidence and traffic.
#[derive(Clone, Debug)]
pub struct ShadowReport {
    /// What the verdict rests on.
    pub evidence: ShadowEvidence,
    /// The turns that it took up, unless its files could not be scored.
    pub turns: Option<ShadowTurns>,
    /// What the candidate's replies have cost.
    pub spent_usd: Option<f64>,
    /// What its calls may have cost beyond that, which counts against the budget.
    pub unconfirmed_usd: Option<f64>,
    /// The most that they may.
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

/// The turns that a shadow took up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ShadowTurns {
    /// All of them: the next four together.
    #[serde(skip)]
    pub turns: u64,
    /// Fit to score.
    pub paired: u64,
    /// The candidate asked for something that the tape lacks.
    pub missed: u64,
    /// A call failed.
    pub failed: u64,
    /// Not finished, through no fault of the candidate's answer.
    pub skipped: u64,
    /// Of the paired, those that the candidate refused.
    pub refused: u64,
    /// Those that it ended at a token limit.
    pub cut_off: u64,
    /// Those in which it never stopped calling tools.
    pub tool_loop: u64,
    /// Tool calls that the live turn had made.
    pub tape_exact: u64,
    /// Those that it had made in other words.
    pub tape_approximate: u64,
    /// Those that it had not made.
    pub tape_miss: u64,
    /// The turns in which each tool missed the tape.
    pub missed_tools: BTreeMap<String, u64>,
    /// Why turns failed or were skipped.
    pub reasons: BTreeMap<String, u64>,
}

/// So many things were served but not kept.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    /// Its name in the proxy's metrics.
    pub reason: String,
    /// Over all restarts.
    pub count: u64,
    /// What was lost, and why.
    pub meaning: &'static str,
}

impl Report {
    pub(crate) fn candidate_name(&self) -> &str {
        self.candidate.as_deref().unwrap_or("the candidate")
    }

    /// What remains of the comparison that can settle it: the split, or else the shadow.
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

    /// Whether a check that time will not mend is all that stands in the way of a decision.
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
    /// The hold that most needs a person. A failing candidate explains a lack of flags.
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

    /// The verdict on its pairs. Harm and safety hold however often anyone looks.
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
