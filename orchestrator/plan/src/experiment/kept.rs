//! What a run folder keeps of an experiment, so that it can be planned again with nothing else.

use std::collections::BTreeMap;

use reenact_providers::Price;
use reenact_wire::{Structured, TokenCap};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::source::Source;
use crate::error::Error;

/// The version of the format of `inputs.json`.
pub const INPUTS_FORMAT: u32 = 1;

/// `inputs.json`. Files and corpora go by their paths as the experiment writes them.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeptInputs {
    pub format: u32,
    /// The experiment file, as [`shareable_settings`] gives it.
    pub settings: Value,
    /// What stands for each live service in its calls' keys.
    pub live: Vec<String>,
    pub files: BTreeMap<String, String>,
    pub corpora: BTreeMap<String, KeptCorpus>,
}

/// As much of a padding corpus as the run uses.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeptCorpus {
    /// Of the whole corpus, as is `chars`.
    pub blake3: String,
    pub chars: u64,
    pub passages: Vec<Option<String>>,
}

/// What planning reads in place of the disk, the environment and the table of prices.
#[derive(Debug)]
pub struct Kept {
    pub inputs: KeptInputs,
    /// By name in the experiment.
    pub models: BTreeMap<String, KeptModel>,
}

#[derive(Debug)]
pub struct KeptModel {
    pub endpoint: String,
    pub price: Option<Price>,
    pub token_cap: Option<TokenCap>,
    pub structured: Option<Structured>,
}

/// The settings without what may hold a secret: comments, and providers' headers and queries.
pub fn shareable_settings(source: &Source) -> Result<Value, Error> {
    let mut settings = serde_json::json!(source.parse::<toml::Table>()?);
    let providers = settings.get_mut("providers").and_then(Value::as_object_mut);
    let providers = providers.into_iter().flat_map(|all| all.values_mut());
    for provider in providers.filter_map(Value::as_object_mut) {
        provider.shift_remove("headers");
        provider.shift_remove("query");
    }
    Ok(settings)
}
