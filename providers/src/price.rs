//! What tokens cost.

use reenact_wire::Usage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A model's prices, in US dollars per million tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Input that the prompt cache has no part in.
    pub input: f64,
    /// Output, reasoning included.
    pub output: f64,
    /// Input read from the prompt cache. By default, the input price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<f64>,
    /// Input written to the prompt cache. By default, the input price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
    /// The surcharge on long calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_context: Option<LongContext>,
}

/// A surcharge on the whole of a call whose input is long.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LongContext {
    /// It applies to calls with more input than this, cached or not.
    pub above_tokens: u64,
    /// What the input and cache prices are multiplied by.
    pub input_factor: f64,
    /// What the output price is multiplied by.
    pub output_factor: f64,
}

impl Price {
    /// Says which figure cannot be a price.
    pub fn check(&self) -> Result<(), String> {
        let tier = self.long_context;
        let figures = [
            ("input", Some(self.input), 0.0),
            ("output", Some(self.output), 0.0),
            ("cache_read", self.cache_read, 0.0),
            ("cache_write", self.cache_write, 0.0),
            (
                "long_context.input_factor",
                tier.map(|tier| tier.input_factor),
                1.0,
            ),
            (
                "long_context.output_factor",
                tier.map(|tier| tier.output_factor),
                1.0,
            ),
        ];
        for (name, figure, least) in figures {
            if let Some(figure) = figure.filter(|figure| !figure.is_finite() || *figure < least) {
                return Err(format!(
                    "the price's `{name}` is {figure}; it must be a number of {least} or more"
                ));
            }
        }
        Ok(())
    }

    /// What a call cost, in US dollars.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let input = usage.input as f64 * self.input
            + usage.cache_read as f64 * self.cache_read.unwrap_or(self.input)
            + usage.cache_write as f64 * self.cache_write.unwrap_or(self.input);
        self.total(usage.total_input(), input, usage.output)
    }

    /// What the call would have cost without the provider's prompt cache.
    pub fn cost_uncached(&self, usage: &Usage) -> f64 {
        let tokens = usage.total_input();
        self.total(tokens, tokens as f64 * self.input, usage.output)
    }

    /// The most that a call within these sizes can cost, whatever the prompt cache does.
    pub fn worst_case(&self, input_tokens: u64, output_tokens: u64) -> f64 {
        let cached = [self.cache_read, self.cache_write].into_iter().flatten();
        let dearest = cached.fold(self.input, f64::max);
        self.total(input_tokens, input_tokens as f64 * dearest, output_tokens)
    }

    fn total(&self, input_tokens: u64, input_microdollars: f64, output_tokens: u64) -> f64 {
        let (input_factor, output_factor) = (self.long_context)
            .filter(|tier| input_tokens > tier.above_tokens)
            .map_or((1.0, 1.0), |tier| (tier.input_factor, tier.output_factor));
        let output_microdollars = output_tokens as f64 * self.output;
        (input_microdollars * input_factor + output_microdollars * output_factor) / 1e6
    }
}
