//! What a finished replay gave, and the running count of its calls.

use reenact_calls::Answer;
use reenact_events::Event;
use reenact_plan::{Model, Price};
use reenact_records::{Outcome, TapeCounts, Trailing, TrialUsage};
use reenact_variants::Source;
use reenact_wire::{Message, Text, ToolCall, Usage};

/// A finished replay.
pub struct ReplayResult {
    pub outcome: Outcome,
    /// `None` if a call failed.
    pub answer: Option<Text>,
    pub served_model: Option<String>,
    /// When its first reply was bought, in seconds since 1970.
    pub time: Option<i64>,
    /// The keys of its answered calls.
    pub calls: Vec<String>,
    /// The steps whose replies make up its answer, if it ended in tool calls.
    pub answer_steps: Vec<u32>,
    /// The tool calls that its model made, except unscored ones past the end of the log.
    pub made: Vec<ToolCall>,
    /// The recorded and live results that its tool calls brought back.
    pub fetched: Vec<Text>,
    /// The tools of its calls that the tape lacked.
    pub missed: Vec<String>,
    /// Its live calls with their results, as a judge reads them.
    pub live: Vec<String>,
    /// Logged results that it never saw, because it made those calls live.
    pub outdated: Vec<Text>,
    /// Its live results as they were before `redact` and `trim`.
    pub uncut: Vec<Text>,
    pub trailing: Option<Trailing>,
    pub usage: TrialUsage,
    pub tape: TapeCounts,
}

impl ReplayResult {
    pub fn new(has_trailing: bool) -> Self {
        Self {
            outcome: Outcome::Answered,
            answer: None,
            served_model: None,
            time: None,
            calls: Vec::new(),
            answer_steps: Vec::new(),
            made: Vec::new(),
            fetched: Vec::new(),
            missed: Vec::new(),
            live: Vec::new(),
            outdated: Vec::new(),
            uncut: Vec::new(),
            trailing: has_trailing.then_some(Trailing::Unsent),
            usage: TrialUsage::default(),
            tape: TapeCounts::default(),
        }
    }

    /// A logged turn in place of a replay. `steps` are the logged steps whose calls count as its own.
    pub fn logged(event: &Event, steps: &[Message], price: Option<&Price>) -> Self {
        let input = event.usage.and_then(|usage| usage.input_tokens);
        let output = event.usage.and_then(|usage| usage.output_tokens);
        let cost = price
            .zip(input.zip(output))
            .map(|(price, (input, output))| {
                price.cost(&Usage {
                    input,
                    output,
                    ..Usage::default()
                })
            });
        let calls = steps.iter().flat_map(Message::tool_calls);
        Self {
            outcome: match event.ends_in_call() {
                true => Outcome::Called,
                false => Outcome::Answered,
            },
            answer: Some(event.answer()),
            made: calls.chain(event.last_calls()).cloned().collect(),
            usage: TrialUsage {
                calls: 1,
                input_tokens: input,
                output_tokens: output,
                latency_ms: event.latency_ms,
                cost_usd: cost,
                ..TrialUsage::default()
            },
            ..Self::new(false)
        }
    }

    /// A replay that has no answer, for this reason.
    pub fn failed(reason: &str) -> Self {
        Self {
            outcome: Outcome::Failed(reason.to_owned()),
            ..Self::new(false)
        }
    }

    /// Whether no live call replaced this logged result.
    pub fn is_current(&self, logged: &Text) -> bool {
        !(self.outdated.iter()).any(|text| text.as_ptr() == logged.as_ptr())
    }

    /// Whether it has fetched anything that is not among its first `known` results.
    pub fn has_new_results_since(&self, known: usize) -> bool {
        let (earlier, later) = self.fetched.split_at(known);
        later.iter().any(|text| !earlier.contains(text))
    }

    /// Why it has no answer.
    pub fn failure(&self) -> &str {
        if let Outcome::Failed(reason) = &self.outcome {
            reason
        } else {
            "no answer"
        }
    }

    /// Adds a reply's usage. A total is unknown as soon as one of its parts is.
    pub fn count_reply(&mut self, model: &Model, answer: &Answer) {
        let (total, usage) = (&mut self.usage, answer.reply.usage);
        let input = usage.map(|usage| usage.total_input());
        let priced = model.price.as_ref().zip(usage);
        let cost = priced.map(|(price, usage)| price.cost(&usage));
        if total.calls == 0 {
            total.first_input_tokens = input;
            (total.input_tokens, total.output_tokens) = (Some(0), Some(0));
            (total.latency_ms, total.cost_usd) = (Some(0.0), Some(0.0));
        }
        let add_tokens = |sum: Option<u64>, part: Option<u64>| Some(sum?.saturating_add(part?));
        let add = |sum: Option<f64>, part: Option<f64>| Some(sum? + part?);
        total.calls += 1;
        total.context_tokens = input;
        total.input_tokens = add_tokens(total.input_tokens, input);
        total.output_tokens = add_tokens(total.output_tokens, usage.map(|usage| usage.output));
        total.latency_ms = add(total.latency_ms, answer.latency_ms);
        let uncached = priced.map(|(price, usage)| price.cost_uncached(&usage));
        let uncached = add(total.uncached_cost_usd.or(total.cost_usd), uncached);
        total.cost_usd = add(total.cost_usd, cost);
        total.uncached_cost_usd = uncached.filter(|_| uncached != total.cost_usd);
        self.time.get_or_insert(answer.time);
        self.served_model.clone_from(&answer.reply.model);
        self.calls.push(answer.key.to_string());
    }

    pub fn count_result(&mut self, source: Source, text: &Text) {
        match source {
            Source::Exact => self.tape.exact += 1,
            Source::Approximate => self.tape.approximate += 1,
            Source::Miss => self.tape.miss += 1,
            Source::Decoy => self.tape.decoy += 1,
        }
        if matches!(source, Source::Exact | Source::Approximate) {
            self.fetched.push(text.clone());
        }
    }
}
