//! What the analysis needs to know about an experiment, apart from its rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::attribution::AttributionDesign;
use crate::comparison::ComparisonDesign;
use crate::early_stop::EarlyStopDesign;
use crate::gates::GateDesign;
use crate::instrument::InstrumentSpec;
use crate::judge::JudgeDesign;
use crate::row::CONTROL;
use crate::verdict::Basis;

/// The version of how trials are scored and how figures and findings are derived. Raise it with any
/// change that would give a stored run different rows or figures.
pub const METHOD: u32 = 2;

pub fn first_method() -> u32 {
    1
}

/// An experiment's design, as stored in a run folder's plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// The [`METHOD`] that scored its rows.
    #[serde(default = "first_method")]
    pub method: u32,
    pub name: String,
    /// The share of events whose loss would matter.
    pub margin: f64,
    /// Trials per event and arm.
    pub repeats: u32,
    /// Whether any model is the simulator's.
    pub simulated: bool,
    /// Whether logged tool results were supplied, so that no model could call a tool.
    pub frozen: bool,
    /// What the `fields` score measures, if answers are scored by field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<Basis>,
    /// The control, then the variants.
    pub arms: Vec<ArmDesign>,
    /// The variants that are crossed. Their combinations are among the arms.
    #[serde(default)]
    pub attribution: Option<AttributionDesign>,
    pub judges: Vec<JudgeDesign>,
    /// The sample's strata; none when every event is used.
    pub strata: Vec<Stratum>,
    /// Retired models, and what serves their control.
    pub stand_ins: Vec<StandIn>,
    /// Whether the control's answers are the logged ones, while the variants are replayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logged_baseline: bool,
    /// Set if the arms are two pipelines' logs, and nothing is replayed.
    #[serde(default)]
    pub comparison: Option<ComparisonDesign>,
    /// The labels whose values each get an effect.
    #[serde(default)]
    pub slices: Vec<String>,
    #[serde(default)]
    pub gates: Vec<GateDesign>,
    /// Set if some variant may stop before the end of the sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop_early: Option<EarlyStopDesign>,
    pub thresholds: Thresholds,
    /// Caveats from planning that must stay with the tables, such as a dropped setting.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArmDesign {
    pub name: String,
    /// What it changes; nothing for the control.
    pub changes: Vec<ChangeKind>,
    /// Whether it is meant to take evidence away.
    pub ablation: bool,
    pub dose: Option<DoseDesign>,
    /// The events that it replays.
    pub events: u64,
    /// Events that it selects but cannot change, and so leaves out.
    pub unchanged: u64,
}

/// A kind of change to an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// Another model.
    Model,
    /// Other generation settings.
    Params,
    /// Another system prompt.
    System,
    /// Another wording or layout of the user's message.
    User,
    /// Fewer tools.
    Prune,
    /// More tools, of no use.
    Decoys,
    /// Evidence with a field or pattern taken out.
    Redact,
    /// Only the top of the evidence.
    Trim,
    /// A cap on tool calls.
    MaxCalls,
    /// A longer context.
    Pad,
}

impl ChangeKind {
    /// The changes that can take evidence away.
    #[doc(hidden)]
    pub const REMOVING: [Self; 5] = [
        Self::Prune,
        Self::System,
        Self::User,
        Self::Redact,
        Self::Trim,
    ];

    /// The changes that can make answers wordier or terser without making them more or less right.
    #[doc(hidden)]
    pub const RESTYLING: [Self; 4] = [Self::Model, Self::System, Self::User, Self::Params];

    /// The changes that a canary can make to live calls.
    #[doc(hidden)]
    pub const LIVE: [Self; 3] = [Self::Model, Self::Params, Self::System];

    /// Its key in an experiment file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Params => "params",
            Self::System => "system",
            Self::User => "user",
            Self::Prune => "prune",
            Self::Decoys => "decoys",
            Self::Redact => "redact",
            Self::Trim => "trim",
            Self::MaxCalls => "max_calls",
            Self::Pad => "pad",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    /// Its condition, as in `model = new, corrected = true`.
    pub name: String,
    /// The events of the log that belong to it.
    pub population: u64,
    pub sampled: u64,
}

/// A model that serves the control in place of a retired one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StandIn {
    /// The model in the log.
    pub logged: String,
    /// The model that is called.
    pub served_by: String,
}

impl StandIn {
    #[doc(hidden)]
    pub fn new(logged: String, served_by: String) -> Self {
        Self { logged, served_by }
    }
}

/// The `[checks]` table of an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Thresholds {
    /// `fidelity` fails when the control's recall of the log is under this.
    pub fidelity_fail: f64,
    /// `fidelity` warns when it is under this.
    pub fidelity_warn: f64,
    /// `fidelity` fails when a sound judge's interval for the control lies under this.
    pub fidelity_judge: f64,
    /// `judge` fails when the share of planted pairs judged rightly is under this.
    pub judge_fail: f64,
    /// `position` warns when the share of pairs with opposite verdicts is over this.
    pub position_warn: f64,
    /// `evidence` fails when the share of facts made unavailable is over this.
    pub evidence_fail: f64,
    /// `evidence` warns when tape misses exceed the control's by this.
    pub tape_miss_warn: f64,
    /// `manipulation` fails when input grew by under this share of what padding intended.
    pub growth_fail: f64,
    /// `manipulation` warns when padding misses its target by over this share.
    pub target_warn: f64,
    /// `missing` fails when the share of unscored trials is over this.
    pub missing_fail: f64,
    /// `missing` warns when it is over this.
    pub missing_warn: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            fidelity_fail: 0.3,
            fidelity_warn: 0.6,
            fidelity_judge: 0.35,
            judge_fail: 0.7,
            position_warn: 0.25,
            evidence_fail: 0.1,
            tape_miss_warn: 0.2,
            growth_fail: 0.5,
            target_warn: 0.25,
            missing_fail: 0.2,
            missing_warn: 0.05,
        }
    }
}

impl Study {
    /// The name of the arm that the others are measured from: the control, or a comparison's baseline.
    pub fn control(&self) -> &str {
        self.arms.first().map_or(CONTROL, |arm| &arm.name)
    }

    /// The instrument whose metric has this name.
    pub fn instrument(&self, name: &str) -> InstrumentSpec {
        let judge = self.judges.iter().find(|judge| judge.name == name);
        InstrumentSpec::named(name, judge.map(|judge| (judge.kind, judge.against)))
            .in_study(self.has_logged_baseline(), self.fields)
    }

    /// Whether the first arm's answers are read from a log, so that nothing shows what a redraw does.
    pub fn has_logged_baseline(&self) -> bool {
        self.logged_baseline || self.comparison.is_some()
    }

    pub fn is_variant(&self, arm: &ArmDesign) -> bool {
        arm.name != self.control()
    }

    pub fn is_combination(&self, arm: &ArmDesign) -> bool {
        let crossed = self.attribution.as_ref();
        crossed.is_some_and(|crossed| crossed.is_combination(&arm.name))
    }
}

impl ArmDesign {
    /// Whether it keeps the model, the prompt and the settings, and changes only the context.
    pub fn changes_only_context(&self) -> bool {
        !self.changes.is_empty() && !self.changes_any(&ChangeKind::RESTYLING)
    }

    pub fn changes_any(&self, kinds: &[ChangeKind]) -> bool {
        self.changes.iter().any(|kind| kinds.contains(kind))
    }
}

/// Which dose of which sweep an arm is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DoseDesign {
    /// The variant's name, without a dose.
    pub sweep: String,
    /// What is varied.
    pub setting: String,
    pub value: f64,
    /// Whether the sweep's doses go from mild to strong.
    pub ranked: bool,
}
