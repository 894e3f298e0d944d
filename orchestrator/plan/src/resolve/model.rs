//! Everything that is needed to call a model.

use std::borrow::Cow;
use std::sync::Arc;

use reenact_providers::{Cause, Failure, KnownModel, Price};
use reenact_wire::{Accepted, Dialect, Params, Structured, merge_params, output_cap, stated_cap};
use serde_json::Value;

use super::provider::Provider;
use super::vendor::is_gemini_api;

/// The output cap that is sent under a budget when a request has no other.
const BUDGET_CAP: u64 = 16_384;

/// Leaves room for a judge or an extractor to think. Without a cap, a budget would have to reserve
/// the model's whole output limit for each verdict.
const INSTRUMENT_MAX_TOKENS: u64 = 4096;

/// What to do when the logged model no longer answers.
pub const GONE_ADVICE: &str =
    "set `baseline = \"logged\"` under [replay] to compare with its logged answers";

#[derive(Debug)]
pub struct Model {
    /// Its name in the experiment.
    pub name: String,
    /// The name that is sent.
    pub id: String,
    pub provider: Provider,
    pub dialect: Dialect,
    pub price: Option<Price>,
    pub known: Option<&'static KnownModel>,
    pub context_tokens: Option<u64>,
    /// Whether it is one of OpenAI's own models, wherever it is served.
    pub is_openai: bool,
    pub structured: Structured,
    pub max_tokens: Option<u64>,
    /// Settings that override those of every request. A null removes one.
    pub overrides: Params,
}

impl Model {
    /// Whether calling the two would send the same bytes to the same place.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.id == other.id
            && self.provider.api == other.provider.api
            && self.provider.endpoint == other.provider.endpoint
            && self.max_tokens == other.max_tokens
            && self.overrides == other.overrides
    }

    /// The settings that it takes on its provider's API, if it is known.
    pub fn accepted(&self) -> Option<Cow<'static, Accepted>> {
        let known = self.known?;
        Some(
            match (&known.gemini_efforts, is_gemini_api(self.provider.api)) {
                (efforts @ Some(_), true) => Cow::Owned(Accepted {
                    efforts: efforts.clone(),
                    ..known.accepted.clone()
                }),
                _ => Cow::Borrowed(&known.accepted),
            },
        )
    }

    /// The settings to send, given those that were logged or declared.
    pub fn params(&self, wanted: &Params) -> Params {
        let cap = self
            .max_tokens
            .map(|cap| ("max_tokens".to_owned(), Value::from(cap)));
        merge_params(
            &merge_params(&cap.into_iter().collect(), wanted),
            &self.overrides,
        )
    }

    /// The settings to send when it judges or extracts.
    pub fn instrument_params(&self) -> Params {
        let cap = self.max_tokens.unwrap_or(INSTRUMENT_MAX_TOKENS);
        self.params(&Params::from_iter([("max_tokens".to_owned(), cap.into())]))
    }

    /// The most output tokens that a reply can be billed for, if that is known.
    pub fn most_output(&self, params: &Params) -> Option<u64> {
        output_cap(params, &self.dialect).or(self.output_limit())
    }

    /// The most tokens that it can write in one reply.
    pub fn output_limit(&self) -> Option<u64> {
        self.known.map(|known| known.max_output_tokens)
    }

    /// The cap that a budget sends with a request that has none, unless `drop_params` forbids one.
    pub fn budget_cap(&self) -> Option<u64> {
        let with_cap = || self.params(&Params::from_iter([("max_tokens".to_owned(), 1.into())]));
        let cap = self
            .output_limit()
            .map_or(BUDGET_CAP, |limit| limit.min(BUDGET_CAP));
        // Some servers refuse a cap that does not fit the context beside the prompt.
        (self.overrides.is_empty() || stated_cap(&with_cap()).is_some()).then(|| {
            self.context_tokens
                .map_or(cap, |context| cap.min(context.div_ceil(4)))
        })
    }

    /// Advice on fixing a failure. An instrument's call differs in asking for structured output.
    pub fn advice(&self, failure: &Failure, is_instrument: bool) -> String {
        let table = format!("under [models.{:?}]", self.name);
        match failure.refused_setting() {
            Some("response_format" | "json_schema" | "tool_choice" | "output_config")
                if is_instrument =>
            {
                format!(
                    "it refuses the way that a reply's shape is asked for, so set `structured = \"prompt\"` {table}"
                )
            }
            Some("max_tokens") if failure.detail.words.contains("max_completion_tokens") => {
                format!(
                    "it refuses `max_tokens`, so set `token_cap = \"max_completion_tokens\"` under [providers.{}]",
                    self.provider.name
                )
            }
            Some(cap @ ("max_tokens" | "max_completion_tokens" | "max_output_tokens")) => {
                format!(
                    "it refuses this `{cap}`, so set `params = {{ max_tokens = … }}` to one that it takes {table}"
                )
            }
            Some(setting) => {
                let key = match setting {
                    "budget_tokens" => "thinking",
                    "effort" => "reasoning_effort",
                    "json_schema" => "response_format",
                    key => key,
                };
                format!(
                    "it refuses `{setting}`, so add `drop_params = [\"{key}\"]` or other `params` {table}"
                )
            }
            None if failure.cause == Cause::NotFound && !is_instrument => format!(
                "{}; if it is the logged model and has been retired, {GONE_ADVICE}",
                self.provider.advice(failure.cause)
            ),
            None => (self.provider.advice(failure.cause)).replace("under [models.NAME]", &table),
        }
    }

    /// Its name with its provider's, for messages.
    pub fn title(&self) -> String {
        format!("{} (provider {})", self.name, self.provider.name)
    }

    /// Whether its calls may cost anything.
    pub fn is_paid(&self) -> bool {
        (self.price.as_ref()).is_none_or(|price| price.worst_case(1, 1) > 0.0)
    }
}

/// The model that serves the control for events that were logged on some model.
#[derive(Debug)]
pub struct Logged {
    /// `None` if the logged answers are the baseline.
    pub control: Option<Arc<Model>>,
    /// The logged model's price, if its logged answers are the baseline.
    pub price: Option<Price>,
    pub is_stand_in: bool,
    /// This describes the logged model, not its stand-in, since padding is sized in its tokens.
    pub chars_per_token: f64,
}
