//! What tokens cost.

use reenact_wire::{Surcharges, Usage};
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
    /// The surcharges on dearer kinds of service.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub factors: Option<Factors>,
}

/// What a whole call's price is multiplied by, for each dearer kind of service that a model has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Factors {
    /// For Anthropic's `speed = "fast"`.
    pub fast: f64,
    /// For a call that is kept in one region.
    pub regional: f64,
    /// For OpenAI's `service_tier = "priority"`, which a project may have by default.
    pub priority: f64,
}

impl Default for Factors {
    fn default() -> Self {
        Self {
            fast: 1.0,
            regional: 1.0,
            priority: 1.0,
        }
    }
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
    /// Fails, naming the figure, if any is out of range.
    pub fn check(&self) -> Result<(), String> {
        let factors = self.factors.unwrap_or_default();
        let [input_factor, output_factor] =
            (self.long_context).map_or([1.0; 2], |tier| [tier.input_factor, tier.output_factor]);
        for (name, figure, least) in [
            ("input", self.input, 0.0),
            ("output", self.output, 0.0),
            ("cache_read", self.cache_read.unwrap_or(0.0), 0.0),
            ("cache_write", self.cache_write.unwrap_or(0.0), 0.0),
            ("factors.fast", factors.fast, 1.0),
            ("factors.regional", factors.regional, 1.0),
            ("factors.priority", factors.priority, 1.0),
            ("long_context.input_factor", input_factor, 1.0),
            ("long_context.output_factor", output_factor, 1.0),
        ] {
            if !figure.is_finite() || figure < least {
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
        self.total(usage.total_input(), input, usage.output) * self.factor(usage.surcharges)
    }

    /// What the call would have cost without the provider's prompt cache.
    pub fn cost_uncached(&self, usage: &Usage) -> f64 {
        let tokens = usage.total_input();
        self.total(tokens, tokens as f64 * self.input, usage.output) * self.factor(usage.surcharges)
    }

    /// The most that a call within these sizes can cost, whatever the prompt cache does.
    pub fn worst_case(&self, input_tokens: u64, output_tokens: u64) -> f64 {
        let cached = [self.cache_read, self.cache_write].into_iter().flatten();
        let highest = cached.fold(self.input, f64::max);
        self.total(input_tokens, input_tokens as f64 * highest, output_tokens)
    }

    /// What these kinds of service multiply a call's price by.
    pub fn factor(&self, surcharges: Surcharges) -> f64 {
        let factors = self.factors.unwrap_or_default();
        let all = [
            (surcharges.fast, factors.fast),
            (surcharges.regional, factors.regional),
            (surcharges.priority, factors.priority),
        ];
        all.into_iter()
            .filter_map(|(applies, factor)| applies.then_some(factor))
            .product()
    }

    /// The price at an endpoint that keeps every call in one region.
    #[must_use]
    pub fn in_region(self) -> Self {
        let factors = self.factors.unwrap_or_default();
        // Rounded, so that a plan shows 3.3 and not 3.3000000000000003.
        let raised = |price: f64| (price * factors.regional * 1e9).round() / 1e9;
        Self {
            input: raised(self.input),
            output: raised(self.output),
            cache_read: self.cache_read.map(raised),
            cache_write: self.cache_write.map(raised),
            factors: Some(Factors {
                regional: 1.0,
                ..factors
            }),
            ..self
        }
    }

    fn total(&self, input_tokens: u64, input_microdollars: f64, output_tokens: u64) -> f64 {
        let (input_factor, output_factor) = (self.long_context)
            .filter(|tier| input_tokens > tier.above_tokens)
            .map_or((1.0, 1.0), |tier| (tier.input_factor, tier.output_factor));
        let output_microdollars = output_tokens as f64 * self.output;
        (input_microdollars * input_factor + output_microdollars * output_factor) / 1e6
    }
}
