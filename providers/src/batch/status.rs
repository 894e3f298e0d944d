//! What a provider says of a batch.

use serde_json::Value;

use crate::Failure;

/// A batch at the provider, as last seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    /// The provider's name for it.
    pub id: String,
    pub state: State,
    /// Whether it has been told to stop, and has not yet ended.
    pub is_cancelling: bool,
    /// How many requests it holds. OpenAI counts them only once they are validated.
    pub requests: Option<u64>,
    /// How many of them have an outcome.
    pub finished: Option<u64>,
    /// When it was made, in Unix seconds by the provider's clock.
    pub created: Option<u64>,
    pub(crate) succeeded: Option<u64>,
    pub(crate) tag: Option<String>,
    pub(crate) input_file: Option<String>,
    /// The segments of each path that its results are downloaded from.
    pub(crate) result_paths: Vec<[String; 3]>,
}

impl Batch {
    /// Whether it bears this tag. No batch of a service without tags does.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tag.as_deref() == Some(tag)
    }
}

/// How far a batch has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// The provider is still working on it.
    Working,
    /// It was completed, expired or cancelled, and its results can be read.
    Ended,
    /// It failed validation, and nothing was billed. `Cause::RateLimited` means that the
    /// account's queue was full.
    Failed(Failure),
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}
