//! What a user can set.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Raise this with any change to what the models answer, or caches will serve the old answers.
const BEHAVIOUR_VERSION: u32 = 1;

const MAX_LATENCY_MS: u64 = 3_600_000;

/// How a simulator behaves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Seeds every random choice.
    pub seed: u64,
    /// The chance, from 0 to 1, that a judge picks answer A whatever it says.
    pub position_bias: f64,
    /// The share of calls, from 0 to 1, that meet a transient fault.
    pub fault_rate: f64,
    /// How long each call waits before it is answered.
    pub latency_ms: u64,
    /// How its batches behave.
    #[serde(skip_serializing_if = "BatchSettings::is_default")]
    pub batch: BatchSettings,
}

/// How a simulator's batches behave. None of this changes an answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BatchSettings {
    /// How many times a batch is reported unfinished before it ends.
    pub polls: u32,
    /// The share of batched requests, from 0 to 1, that expire.
    pub expire_rate: f64,
    /// The share of batched requests, from 0 to 1, that meet a server error.
    pub error_rate: f64,
    /// How many of the first batches expire half done.
    pub expire_first: u32,
    /// How many of the first batches fail OpenAI's validation, because its queue is full.
    pub fail_first: u32,
    /// How many of the first batches are made, but with the reply that names them cut short.
    pub lose_first: u32,
    /// The most requests in a batch, in place of the provider's limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_requests: Option<usize>,
    /// Serves no batch API, like most local servers.
    pub disabled: bool,
}

impl BatchSettings {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Settings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), String> {
        for (name, share) in [
            ("position_bias", self.position_bias),
            ("fault_rate", self.fault_rate),
            ("batch.expire_rate", self.batch.expire_rate),
            ("batch.error_rate", self.batch.error_rate),
        ] {
            if !(0.0..=1.0).contains(&share) {
                return Err(format!(
                    "{name} is {share}; give a share from 0 to 1, such as 0.2"
                ));
            }
        }
        if self.latency_ms > MAX_LATENCY_MS {
            return Err(format!(
                "latency_ms is {}; give at most {MAX_LATENCY_MS}, which is an hour",
                self.latency_ms
            ));
        }
        Ok(())
    }

    /// What cache keys use in place of the base URL. Equal identities give equal answers.
    pub fn identity(&self) -> String {
        let Self {
            seed,
            position_bias,
            fault_rate: _,
            latency_ms: _,
            batch: _,
        } = self;
        format!("simulator/v{BEHAVIOUR_VERSION}?seed={seed}&position_bias={position_bias}")
    }
}
