//! A canary's file as written.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use reenact_plan::{
    EvidenceSettings, FactSettings, JudgeSettings, ModelSettings, ProviderSettings, ReplaySettings,
    ScorerSettings, Settings, as_share,
};
use reenact_records::Thresholds;
use reenact_variants::SystemSettings;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Deserializer, Serialize, de};

/// A canary's file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Reenact canary")]
pub struct Written {
    /// The version of this format, which is 1.
    format: Option<u32>,
    /// Names the canary, and keys its ids and its split. By default, the file's name.
    name: Option<String>,
    /// Seeds the split and the shadow's draw.
    #[serde(default)]
    pub seed: u64,
    /// The model in production. Its provider is the upstream.
    pub incumbent: String,
    /// The model on trial.
    pub candidate: Option<String>,
    /// A change to the system prompt of the candidate's calls.
    pub system: Option<SystemSettings>,
    /// The address and port to listen on. By default, "127.0.0.1:8787".
    #[serde(default, deserialize_with = "address")]
    pub listen: Option<String>,
    /// The environment variable that holds the token which callers must send.
    pub token_env: Option<String>,
    /// The canary's folder, relative to this file. By default, results/NAME-canary.
    pub out: Option<PathBuf>,
    /// What is written of each turn.
    #[serde(default)]
    pub keep: Keep,
    /// The largest request that is recorded, in MiB.
    pub max_body_mb: Option<f64>,
    /// The most calls that are recorded at once.
    pub max_in_flight: Option<u32>,
    /// How long calls in flight may go on after a signal to stop, in seconds.
    pub drain_s: Option<f64>,
    /// Has the candidate serve some users.
    pub split: Option<WrittenSplit>,
    /// Has the candidate answer some turns again, off the users' path.
    pub shadow: Option<WrittenShadow>,
    /// The share of shadowed turns whose loss would matter.
    margin: Option<f64>,
    /// A hard cap on what all reports together spend on scoring the shadow's pairs.
    budget_usd: Option<f64>,
    /// How the texts write numbers and dates, such as `de`.
    locale: Option<String>,
    /// APIs to call, by name.
    #[serde(default)]
    providers: BTreeMap<String, ProviderSettings>,
    /// Models, by the name that this file uses.
    #[serde(default)]
    models: BTreeMap<String, ModelSettings>,
    /// How the shadow's tool calls are answered.
    #[serde(default)]
    replay: ReplaySettings,
    /// What marks evidence off from the question in a user's message.
    #[serde(default)]
    evidence: EvidenceSettings,
    /// Models that score the shadow's pairs.
    #[serde(default)]
    judges: Vec<JudgeSettings>,
    /// Where the facts for recall come from.
    #[serde(default)]
    facts: FactSettings,
    /// Commands that score the shadow's pairs.
    #[serde(default)]
    scorers: Vec<ScorerSettings>,
    /// Where the checks on the shadow's pairs warn and fail.
    #[serde(default)]
    checks: Thresholds,
}

impl Written {
    /// The keys that it shares with an experiment.
    pub fn shared(self) -> Settings {
        Settings {
            format: self.format,
            name: self.name,
            seed: self.seed,
            margin: self.margin,
            budget_usd: self.budget_usd,
            locale: self.locale,
            providers: self.providers,
            models: self.models,
            replay: self.replay,
            evidence: self.evidence,
            judges: self.judges,
            facts: self.facts,
            scorers: self.scorers,
            checks: self.checks,
            ..Settings::default()
        }
    }
}

/// A bare port is the usual mistake.
fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let wanted = "`listen` is an address and a port in quotes, such as \"127.0.0.1:8787\"";
    Option::deserialize(deserializer).map_err(|_| de::Error::custom(wanted))
}

/// What is written of each turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    /// The whole event.
    #[default]
    Text,
    /// Counts and times, with no text.
    Telemetry,
}

/// The unit that a split assigns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum By {
    /// A conversation keeps its model.
    #[default]
    Conversation,
    /// A user keeps their model.
    User,
}

impl By {
    /// As the file spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Conversation => "conversation",
            Self::User => "user",
        }
    }
}

/// The `[split]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [split] table with a `share`")]
pub struct WrittenSplit {
    /// The share of units that the candidate serves.
    pub share: Share,
    /// The unit.
    #[serde(default)]
    pub by: By,
    /// The rise in the share of flagged units that would matter. By default, 0.02.
    pub margin: Option<Share>,
    /// How old an event must be before it counts. By default, 1.
    pub wait_hours: Option<f64>,
    /// How long the candidate may take to begin a reply before the incumbent serves it, in seconds.
    pub first_byte_s: Option<f64>,
    /// Whether the incumbent serves everybody once harm is shown.
    #[serde(default)]
    pub fall_back: bool,
}

/// The `[shadow]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a [shadow] table with `share` and `budget_usd`"
)]
pub struct WrittenShadow {
    /// The share of the incumbent's turns that the candidate answers again.
    pub share: Share,
    /// A hard cap on what the shadow spends, over all restarts.
    pub budget_usd: f64,
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(with = "f64", extend("minimum" = 0, "maximum" = 1))]
pub struct Share {
    /// The number.
    pub value: f64,
    /// It was written as `1`, which some mean as 1%.
    pub is_bare_one: bool,
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShareVisitor)
    }
}

struct ShareVisitor;

impl ShareVisitor {
    fn refuse<E: de::Error>(percent: Option<f64>) -> E {
        let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
        let example = as_share(percent.unwrap_or(10.0));
        E::custom(format!(
            "a share is a number from 0 to 1, without quotes; {example}"
        ))
    }
}

impl de::Visitor<'_> for ShareVisitor {
    type Value = Share;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a share from 0 to 1, such as 0.1")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Share, E> {
        match (0.0..=1.0).contains(&value) {
            true => Ok(Share {
                value,
                is_bare_one: false,
            }),
            false => Err(Self::refuse(Some(value))),
        }
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Share, E> {
        Ok(Share {
            is_bare_one: value == 1,
            ..self.visit_f64::<E>(value as f64)?
        })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Share, E> {
        let percent = text.trim().strip_suffix('%');
        Err(Self::refuse(
            percent.and_then(|number| number.trim().parse().ok()),
        ))
    }
}

/// The schema of a canary's file.
pub fn canary_schema() -> Schema {
    schemars::schema_for!(Written)
}
