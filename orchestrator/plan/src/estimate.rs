//! How many calls a run will make, and what they will cost, judged from the log.

use reenact_events::Event;
use reenact_variants::Scenario;
use reenact_wire::{Role, Surcharges, Usage, message_chars, tool_chars};
use serde::Serialize;

use crate::resolve::model::Model;
use crate::trial_plan::Setup;

/// The instructions and schema that go with a judge's or an extractor's call.
const INSTRUMENT_OVERHEAD_TOKENS: u64 = 400;
const SHORT_INSTRUMENT_REPLY_TOKENS: u64 = 50;
const TOOL_CALL_TOKENS: u64 = 50;
/// Added to each call in the high estimate, since current models think by default.
const THINKING_TOKENS: u64 = 600;

/// The expected number of calls, and a likely range of cost. A run can exceed both.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Estimate {
    pub calls: u64,
    low_usd: f64,
    high_usd: f64,
    unpriced_calls: u64,
}

/// A low and a high estimate in dollars, as JSON output gives them.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CostRange {
    pub low: f64,
    pub high: f64,
}

/// An event's sizes, in tokens of its logged model.
#[derive(Clone, Copy)]
pub struct Sizes {
    chars_per_token: f64,
    /// The size of the logged tool calls and results.
    pub steps: u64,
    pub rounds: u64,
    /// The size of the padding after the last tool result.
    pub trailing: u64,
    pub answer: u64,
}

impl Sizes {
    /// Leaves the steps at zero, since they depend on the arm.
    pub fn of(event: &Event, chars_per_token: f64) -> Self {
        Self {
            chars_per_token,
            steps: 0,
            rounds: 0,
            trailing: 0,
            answer: (event.answer().len() as f64 / chars_per_token).ceil() as u64,
        }
    }

    pub fn tokens(&self, chars: u64) -> u64 {
        (chars as f64 / self.chars_per_token).ceil() as u64
    }

    pub fn chars(&self, tokens: u64) -> u64 {
        (tokens as f64 * self.chars_per_token) as u64
    }

    /// The size of a replay's first request.
    pub fn opening(&self, setup: &Setup) -> u64 {
        self.tokens(message_chars(&setup.scenario.messages) + tool_chars(&setup.scenario.tools))
    }

    /// Adds the sizes of the steps that an arm's model has to take.
    pub fn in_arm(self, scenario: &Scenario) -> Self {
        let trailing = scenario
            .padded
            .as_ref()
            .and_then(|padded| padded.trailing.as_ref());
        let rounds = scenario
            .steps
            .iter()
            .filter(|step| step.role == Role::Assistant);
        Self {
            steps: self.tokens(message_chars(&scenario.steps)),
            rounds: rounds.count() as u64,
            trailing: self.tokens(trailing.map_or(0, |text| text.chars().count() as u64)),
            ..self
        }
    }
}

impl Estimate {
    /// The low estimate assumes the logged steps, full use of the prompt cache and half the logged
    /// answer. The high one assumes one more round of tools, thinking, and twice the answer.
    pub fn replay(setup: &Setup, sizes: &Sizes, opening: u64) -> Self {
        let (steps, rounds, answer) = (sizes.steps, sizes.rounds, sizes.answer);
        let context = |round: u64| match round < rounds {
            true => opening + steps * round / rounds,
            false => opening + steps + sizes.trailing,
        };
        let output = |round, last, answer| match round == last {
            true => answer,
            false => TOOL_CALL_TOKENS,
        };
        let cap = (setup.model.most_output(&setup.scenario.params)).unwrap_or(u64::MAX);
        let low = (0..=rounds).map(|round| {
            let cache_read = round.checked_sub(1).map_or(0, context);
            let output = (output(round, rounds, answer) / 2).min(cap);
            Usage {
                input: context(round) - cache_read,
                cache_read,
                output,
                ..Usage::default()
            }
        });
        let last = rounds + u64::from(rounds > 0);
        let high = (0..=last).map(|round| {
            let output = THINKING_TOKENS + output(round, last, answer * 2);
            // A newer tokenizer makes about 30% more tokens of the same text.
            Usage {
                input: context(round) * 13 / 10,
                output: output.min(cap),
                ..Usage::default()
            }
        });
        let surcharges = Surcharges::asked_in(&setup.scenario.params);
        let dearer = |usage| Usage {
            surcharges,
            ..usage
        };
        Self::priced(&setup.model, rounds + 1, low.map(dearer), high.map(dearer))
    }

    /// One call to a judge or an extractor that reads `text_tokens`.
    pub fn instrument(model: &Model, text_tokens: u64) -> Self {
        Self::restating(model, text_tokens, 0)
    }

    /// Like [`Self::instrument`], for a reply that restates some of the text, as a list of claims does.
    pub fn restating(model: &Model, text_tokens: u64, restated_tokens: u64) -> Self {
        let input = text_tokens + INSTRUMENT_OVERHEAD_TOKENS;
        let low = Usage {
            input: input * 8 / 10,
            output: SHORT_INSTRUMENT_REPLY_TOKENS + restated_tokens / 2,
            ..Usage::default()
        };
        let high = Usage {
            input: input * 13 / 10,
            output: THINKING_TOKENS + 200 + restated_tokens * 3,
            ..Usage::default()
        };
        Self::priced(model, 1, [low].into_iter(), [high].into_iter())
    }

    fn priced(
        model: &Model,
        calls: u64,
        low: impl Iterator<Item = Usage>,
        high: impl Iterator<Item = Usage>,
    ) -> Self {
        match &model.price {
            Some(price) => Self {
                calls,
                low_usd: low.map(|usage| price.cost(&usage)).sum(),
                high_usd: high.map(|usage| price.cost(&usage)).sum(),
                unpriced_calls: 0,
            },
            None => Self {
                calls,
                unpriced_calls: calls,
                ..Self::default()
            },
        }
    }

    pub fn add(&mut self, other: Self, times: u64) {
        self.add_shared(other, times, times);
    }

    /// Adds `times` calls. The low estimate counts only `fewest`, since equal calls share a reply.
    pub fn add_shared(&mut self, other: Self, times: u64, fewest: u64) {
        self.calls += other.calls * times;
        self.unpriced_calls += other.unpriced_calls * times;
        self.low_usd += other.low_usd * fewest as f64;
        self.high_usd += other.high_usd * times as f64;
    }

    pub fn part(self, parts: u32) -> Self {
        Self {
            calls: self.calls.div_ceil(parts.into()),
            low_usd: self.low_usd / f64::from(parts),
            high_usd: self.high_usd / f64::from(parts),
            ..self
        }
    }

    /// The low and high cost, or `None` if any call has no price.
    pub fn cost_usd(&self) -> Option<(f64, f64)> {
        (self.unpriced_calls == 0).then_some((self.low_usd, self.high_usd))
    }

    /// Like [`Self::cost_usd`], at the batch price if the calls are batched.
    pub fn quote_usd(&self, is_batched: bool) -> Option<(f64, f64)> {
        let price = |usd| if is_batched { discounted_usd(usd) } else { usd };
        self.cost_usd().map(|(low, high)| (price(low), price(high)))
    }
}

pub fn dollars((low, high): (f64, f64)) -> String {
    match low > 0.0 && low < 0.01 {
        true => format!("${low:.4} to ${high:.4}"),
        false => format!("${low:.2} to ${high:.2}"),
    }
}

/// The price of calls in a batch, given their full price.
pub fn discounted_usd(usd: f64) -> f64 {
    usd / 2.0
}
