//! The keys of `reenact canary report --json` below the top level. They are published for ever, so
//! each is chosen here, and the evidence's working state stays out.

use jiff::Timestamp;
use reenact_observe::Shift;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::content::{ArmTurns, ShadowReport, SplitReport};
use crate::decision::result::{ArmUnits, Harm};

impl Serialize for SplitReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let evidence = &self.evidence;
        let holds = evidence.holds.iter();
        json!({
            "share": self.share,
            "by": self.by,
            "margin": evidence.margin,
            "wait_hours": self.wait_hours,
            "units_wait_hours": evidence.longer_wait_hours.unwrap_or(self.wait_hours),
            "incumbent": arm(evidence.incumbent, self.turns.incumbent),
            "candidate": arm(evidence.candidate, self.turns.candidate),
            "flags_waiting": self.flags_waiting,
            "silent_units": evidence.silent_units,
            "harm": harm(&evidence.harm),
            "difference": evidence.difference,
            "holds": Vec::from_iter(holds.map(|hold| json!({"kind": json!(hold)["kind"]}))),
            "variables": Vec::from_iter(self.variables.iter().map(variable)),
            "fell_back_at": self.fell_back_at.map(stamp),
        })
        .serialize(serializer)
    }
}

impl Serialize for ShadowReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let scores = self.evidence.scores.iter().map(|score| {
            json!({
                "score": score.score,
                "conversations": score.conversations,
                "harm": harm(&score.harm),
                "difference": score.difference,
            })
        });
        json!({
            "verdict": self.verdict(),
            "basis": self.basis(),
            "margin": self.evidence.margin,
            "scores": Vec::from_iter(scores),
            "turns": self.turns.as_ref().map(|counts| counts.turns),
            "counts": self.turns,
            "spent_usd": self.spent_usd,
            "unconfirmed_usd": self.unconfirmed_usd,
            "budget_usd": self.budget_usd,
            "paused": self.paused,
            "cut_short": self.cut_short,
            "doubts": self.doubts,
            "summary": self.summary,
        })
        .serialize(serializer)
    }
}

fn arm(units: ArmUnits, turns: ArmTurns) -> Value {
    json!({
        "units": units,
        "answers": turns.answers,
        "turns": turns.total,
        "errors": turns.errors,
        "broken": turns.broken,
        "substituted": turns.substituted,
        "abandoned": turns.abandoned,
        "usual_status": turns.usual_status,
    })
}

fn harm(harm: &Harm) -> Value {
    json!({
        "against_candidate": harm.against_candidate,
        "against_incumbent": harm.against_incumbent,
        "e_value": harm.e_value,
        "threshold": harm.threshold,
        "shown_at": harm.shown_at.map(stamp),
    })
}

fn variable(shift: &Shift) -> Value {
    json!({
        "name": shift.name,
        "incumbent": shift.baseline,
        "candidate": shift.candidate,
        "p": shift.p,
        "moved": shift.moved,
    })
}

fn stamp(time: Timestamp) -> String {
    format!("{time:.3}")
}
