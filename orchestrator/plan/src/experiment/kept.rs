//! What a run folder keeps of an experiment, so that it can be planned again with nothing else.

use std::collections::BTreeMap;

use reenact_providers::Price;
use reenact_wire::{Structured, TokenCap};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const INPUTS_FORMAT: u32 = 1;

/// `inputs.json`. Files and corpora are keyed by their paths as the experiment writes them.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeptInputs {
    pub format: u32,
    /// The experiment's settings, without anything that may hold a secret.
    pub settings: Value,
    /// Each live service's identity in cache keys.
    pub live: Vec<String>,
    pub files: BTreeMap<String, String>,
    pub corpora: BTreeMap<String, KeptCorpus>,
}

/// The passages of a padding corpus that the run uses.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeptCorpus {
    /// This and `chars` describe the whole corpus.
    pub blake3: String,
    pub chars: u64,
    pub passages: Vec<Option<String>>,
}

/// What planning reads from a run folder, instead of files, the environment and built-in prices.
#[derive(Debug)]
pub struct Kept {
    pub inputs: KeptInputs,
    /// The models, by their names in the experiment.
    pub models: BTreeMap<String, KeptModel>,
}

#[derive(Debug)]
pub struct KeptModel {
    pub endpoint: String,
    pub price: Option<Price>,
    pub token_cap: Option<TokenCap>,
    pub structured: Option<Structured>,
}
