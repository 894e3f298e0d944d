//! The settings of an experiment file, as written and not yet checked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use reenact_events::Filter;
use reenact_providers::Price;
use reenact_providers::live::PostBody;
use reenact_records::{Against, JudgeKind, Thresholds};
use reenact_variants::Mode;
use reenact_wire::{Api, Params, Structured, TokenCap};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use super::variant::VariantSettings;
use crate::fields::settings::FieldSettings;
use crate::gates::settings::GateSettings;
use crate::retrieval::settings::RetrievalSettings;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Reenact experiment")]
pub struct Settings {
    /// The version of this format, which is 1.
    pub format: Option<u32>,
    /// Names the folder of its runs. By default, the file's name.
    pub name: Option<String>,
    /// The events file, relative to this one. A comparison's file has none.
    #[serde(default)]
    pub events: PathBuf,
    /// Seeds the sample and each change.
    #[serde(default)]
    pub seed: u64,
    /// Trials per event and arm.
    pub repeats: Option<u32>,
    /// The share of events whose loss would matter.
    pub margin: Option<f64>,
    /// A hard cap on spending.
    pub budget_usd: Option<f64>,
    /// Whether each variant stops once its verdict is settled.
    #[serde(default)]
    pub stop_early: bool,
    /// How the texts write numbers and dates, such as `de`.
    pub locale: Option<String>,
    /// APIs to call, by name.
    #[serde(default)]
    pub providers: BTreeMap<String, ProviderSettings>,
    /// Models, by the name that events, variants and judges use.
    #[serde(default)]
    pub models: BTreeMap<String, ModelSettings>,
    /// Strata to draw. Without any, every event is used.
    #[serde(default)]
    pub sample: Vec<StratumSettings>,
    /// How tool calls are answered.
    #[serde(default)]
    pub replay: ReplaySettings,
    /// Tools that are really called.
    #[serde(default)]
    pub live: Vec<LiveSettings>,
    /// What marks evidence off from the question in a user's message.
    #[serde(default)]
    pub evidence: EvidenceSettings,
    /// The changes to try beside the control.
    #[serde(default)]
    pub variants: Vec<VariantSettings>,
    /// Variants to cross, to split a change among them.
    pub attribution: Option<AttributionSettings>,
    /// Models that score the answers.
    #[serde(default)]
    pub judges: Vec<JudgeSettings>,
    /// Where the facts for recall come from.
    #[serde(default)]
    pub facts: FactSettings,
    /// Which tool calls are scored against the logged ones.
    pub actions: Option<ActionSettings>,
    /// How answers that are JSON or a label are scored.
    pub fields: Option<FieldSettings>,
    /// Commands that score the answers.
    #[serde(default)]
    pub scorers: Vec<ScorerSettings>,
    /// Where the checks warn and fail.
    #[serde(default)]
    pub checks: Thresholds,
    /// Labels whose values each get an effect.
    #[serde(default)]
    pub slices: Vec<String>,
    /// Conditions that hold a release.
    #[serde(default)]
    pub gates: Vec<GateSettings>,
    /// How rankings, citations and abstention are scored.
    #[serde(default)]
    pub retrieval: RetrievalSettings,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    pub api: Option<Api>,
    pub base_url: Option<String>,
    pub simulator: Option<reenact_simulator::Settings>,
    pub project: Option<String>,
    pub region: Option<String>,
    pub api_key_env: Option<String>,
    pub key_command: Option<Vec<String>>,
    pub api_key_header: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub query: BTreeMap<String, String>,
    pub concurrency: Option<u32>,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    pub retries: Option<u32>,
    pub timeout_s: Option<f64>,
    pub stream: Option<bool>,
    pub prompt_cache: Option<bool>,
    pub token_cap: Option<TokenCap>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub provider: Option<String>,
    pub id: Option<String>,
    pub base_model: Option<String>,
    pub context_tokens: Option<u64>,
    pub price: Option<Price>,
    pub chars_per_token: Option<f64>,
    pub stand_in: Option<String>,
    pub structured: Option<Structured>,
    pub max_tokens: Option<u64>,
    pub params: Params,
    pub drop_params: Vec<String>,
}

impl ModelSettings {
    /// The name to look the model up by, given that of its table.
    pub fn base_id<'a>(&'a self, name: &'a str) -> &'a str {
        (self.base_model.as_ref().or(self.id.as_ref())).map_or(name, String::as_str)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StratumSettings {
    #[serde(default, rename = "where")]
    pub filter: Filter,
    pub n: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReplaySettings {
    pub tools: Mode,
    pub exact: Vec<String>,
    pub max_steps: u32,
    #[serde(skip_serializing_if = "Baseline::is_replayed")]
    pub baseline: Baseline,
}

/// Where the control's answers come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    /// The logged model answers again.
    Replayed,
    /// The logged answers are used, and the logged model is never called.
    Logged,
}

impl Baseline {
    pub fn is_replayed(&self) -> bool {
        *self == Self::Replayed
    }
}

impl Default for ReplaySettings {
    fn default() -> Self {
        Self {
            tools: Mode::Tape,
            exact: Vec::new(),
            max_steps: 25,
            baseline: Baseline::Replayed,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LiveSettings {
    pub tools: Vec<String>,
    pub url: Option<String>,
    pub body: Option<PostBody>,
    pub mcp_url: Option<String>,
    pub mcp_command: Option<Vec<String>>,
    pub api_key_env: Option<String>,
    pub api_key_header: Option<String>,
    pub concurrency: Option<u32>,
    pub timeout_s: Option<f64>,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub allow_writes: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EvidenceSettings {
    pub pattern: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttributionSettings {
    pub factors: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JudgeSettings {
    pub name: Option<String>,
    pub model: String,
    #[serde(default)]
    pub allow_arm_model: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<JudgeKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rubric: Option<String>,
    #[serde(skip_serializing)]
    pub rubric_file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FactSettings {
    #[serde(skip_serializing)]
    pub locale: Option<String>,
    pub model: Option<String>,
    #[serde(skip_serializing)]
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ActionSettings {
    pub tools: Option<Vec<String>>,
    pub ignore: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScorerSettings {
    pub name: String,
    pub command: Vec<String>,
    pub timeout_s: Option<f64>,
}

/// The schema of an experiment file, which a comparison's settings share.
pub fn experiment_schema() -> Schema {
    schemars::schema_for!(Settings)
}
