//! An arm's running counts: outcomes, facts, tool use, tokens and cost.

use std::collections::{BTreeMap, BTreeSet};

use reenact_records::{ActionCounts, Found, Outcome, Reference, Trailing, TrialRow, same_model};
use reenact_stats::{Mean, mean, median, share};

use super::fields::FieldTally;
use crate::summary::{Outcomes, Stages, Tape, Usage};

fn failed(row: &TrialRow) -> bool {
    matches!(row.outcome, Outcome::Failed(_))
}

/// Adds a trial's facts by type, unless they are those of a flagged answer.
pub fn add_found(sums: &mut BTreeMap<String, Found>, row: &TrialRow) {
    let by_type = row.facts.by_type.iter();
    for (kind, found) in by_type.filter(|_| row.reference != Reference::Flagged) {
        let sum = sums.entry(kind.clone()).or_default();
        sum.found += found.found;
        sum.total += found.total;
    }
}

fn real(count: Option<u64>) -> Option<f64> {
    count.map(|count| count as f64)
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub outcomes: Outcomes,
    pub tools: ToolUse,
    pub facts: BTreeMap<String, Found>,
    pub stages: Stages,
    pub actions: Option<ActionCounts>,
    pub fields: FieldTally,
    /// Whether any trial's fidelity is its `actions` score.
    pub fidelity_by_actions: bool,
    /// This includes the facts of flagged answers, since losing evidence affects their verdicts
    /// too.
    pub all_facts: u64,
    pub removed_facts: u64,
    pub dropped_invented: u64,
    pub dropped_echoes: u64,
    /// For each model asked for, the models that the server says it used.
    pub served: BTreeMap<String, BTreeSet<String>>,
    input_tokens: Mean,
    context_tokens: Mean,
    output_tokens: Mean,
    answer_chars: Mean,
    cost: Mean,
    latencies_ms: Vec<f64>,
    whole_cost: Mean,
    unpriced: bool,
    judge_cost: CostSum,
    probe_cost: CostSum,
}

/// A sum of prices, which is unknown once one of them is.
#[derive(Clone, Copy, Debug)]
struct CostSum(Option<f64>);

impl Default for CostSum {
    fn default() -> Self {
        Self(Some(0.0))
    }
}

impl CostSum {
    fn add(&mut self, usd: Option<f64>) {
        self.0 = self.0.zip(usd).map(|(sum, usd)| sum + usd);
    }
}

impl Totals {
    pub fn add(&mut self, row: &TrialRow) {
        self.add_outcome(&row.outcome);
        self.outcomes.empty +=
            u64::from(row.outcome == Outcome::Answered && row.answer_chars == Some(0));
        self.add_facts(row);
        self.add_actions(row);
        self.fields.add(row);
        self.tools.add(row);
        if let Some(served) = &row.served_model {
            self.served
                .entry(row.model.clone())
                .or_default()
                .insert(served.clone());
        }
        for judged in row.judges.values() {
            self.judge_cost.add(judged.cost_usd);
            if judged.probe.is_some() {
                self.probe_cost.add(judged.probe_cost_usd);
            }
        }
        for graded in row.graded.values() {
            self.judge_cost.add(graded.cost_usd);
            if let Some(probe) = &graded.probe {
                self.probe_cost.add(probe.cost_usd);
            }
        }
        let usage = &row.usage;
        if usage.calls > 0 {
            self.whole_cost.add(usage.cost_usd);
            self.unpriced |= usage.cost_usd.is_none();
        }
        if !failed(row) {
            self.input_tokens.add(real(usage.input_tokens));
            self.context_tokens.add(real(usage.context_tokens));
            self.output_tokens.add(real(usage.output_tokens));
            self.answer_chars.add(real(row.answer_chars));
            self.cost.add(usage.cost_usd);
            self.latencies_ms
                .extend(usage.latency_ms.filter(|ms| ms.is_finite()));
        }
    }

    fn add_outcome(&mut self, outcome: &Outcome) {
        let outcomes = &mut self.outcomes;
        match outcome {
            Outcome::Answered | Outcome::Called => outcomes.finished += 1,
            Outcome::Refused => outcomes.refused += 1,
            Outcome::CutOff => outcomes.cut_off += 1,
            Outcome::ToolLoop => outcomes.tool_loop += 1,
            Outcome::Failed(reason) => {
                outcomes.failed += 1;
                *outcomes.failures.entry(reason.clone()).or_default() += 1;
            }
        }
    }

    fn add_actions(&mut self, row: &TrialRow) {
        self.fidelity_by_actions |= row.fidelity_by_actions;
        let Some(counts) = row.actions else { return };
        let sum = self.actions.get_or_insert_default();
        sum.right += counts.right;
        sum.wrong_arguments += counts.wrong_arguments;
        sum.missing += counts.missing;
        sum.extra += counts.extra;
    }

    fn add_facts(&mut self, row: &TrialRow) {
        let facts = &row.facts;
        self.all_facts += facts.by_type.values().map(|found| found.total).sum::<u64>();
        self.removed_facts += u64::from(facts.removed);
        if row.repeat == 0 {
            self.dropped_invented += u64::from(facts.dropped_invented);
            self.dropped_echoes += u64::from(facts.dropped_echoes);
        }
        if row.reference == Reference::Flagged {
            return;
        }
        add_found(&mut self.facts, row);
        self.stages.unavailable += u64::from(facts.unavailable);
        self.stages.not_fetched += u64::from(facts.not_fetched);
        self.stages.not_used += u64::from(facts.not_used);
    }

    pub fn answered(&self) -> u64 {
        self.tools.trials
    }

    pub fn trials(&self) -> u64 {
        self.answered() + self.outcomes.failed
    }

    pub fn usage(&self) -> Usage {
        let priced = self.whole_cost.count > 0 && !self.unpriced;
        Usage {
            input_tokens: self.input_tokens.get(),
            context_tokens: self.context_tokens.get(),
            output_tokens: self.output_tokens.get(),
            answer_chars: self.answer_chars.get(),
            tool_calls: self.tools.calls_per_trial(),
            latency_ms: mean(self.latencies_ms.iter().copied()),
            median_latency_ms: median(self.latencies_ms.clone()),
            cost_usd: self.cost.get(),
            total_cost_usd: priced.then_some(self.whole_cost.sum),
            judge_cost_usd: self.judge_cost.0,
            probe_cost_usd: self.probe_cost.0,
        }
    }
}

/// The tool calls of answered trials.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolUse {
    pub tape: Tape,
    pub trials: u64,
    pub past_cap: u64,
    pub trials_at_cap: u64,
}

impl ToolUse {
    pub fn add(&mut self, row: &TrialRow) {
        if !failed(row) {
            self.trials += 1;
            self.tape.exact += u64::from(row.tape.exact);
            self.tape.approximate += u64::from(row.tape.approximate);
            self.tape.miss += u64::from(row.tape.miss);
            self.tape.decoy += u64::from(row.tape.decoy);
            self.tape.live += u64::from(row.tape.live);
            self.past_cap += u64::from(row.tape.past_cap);
            self.trials_at_cap += u64::from(row.tape.reached_cap);
        }
    }

    pub fn calls_per_trial(&self) -> Option<f64> {
        share(self.tape.calls(), self.trials)
    }

    pub fn miss_share(&self) -> Option<f64> {
        share(self.tape.miss, self.tape.calls())
    }
}

/// The models that served an arm's trials and their controls, where both asked for the same one.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    pub pairs: u64,
    /// By served model: this arm's trials less the control's. A router that mixes snapshots at
    /// random leaves these near 0.
    pub surplus: BTreeMap<String, i64>,
}

impl Drift {
    pub fn add(&mut self, own: &[&TrialRow], control: &[&TrialRow]) {
        for (row, base) in own
            .iter()
            .zip(control)
            .filter(|(row, base)| row.model == base.model)
        {
            let Some((ours, theirs)) = row.served_model.as_ref().zip(base.served_model.as_ref())
            else {
                continue;
            };
            self.pairs += 1;
            if !same_model(ours, theirs) {
                *self.surplus.entry(ours.clone()).or_default() += 1;
                *self.surplus.entry(theirs.clone()).or_default() -= 1;
            }
        }
    }
}

/// The highest count of input tokens that an arm's server reported, and the trials that share it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TopCount {
    pub tokens: u64,
    pub trials: u64,
    /// The least and the most that the control's server counted for the same events.
    control: (u64, u64),
}

impl TopCount {
    pub fn add(&mut self, own: &[&TrialRow], control: &[&TrialRow]) {
        let count = |rows: &[&TrialRow]| rows.first()?.usage.first_input_tokens;
        let Some((tokens, base)) = count(own).zip(count(control)) else {
            return;
        };
        if tokens > self.tokens {
            *self = Self {
                tokens,
                trials: 0,
                control: (base, base),
            };
        }
        if tokens == self.tokens {
            self.trials += 1;
            self.control = (self.control.0.min(base), self.control.1.max(base));
        }
    }

    /// Whether long prompts of clearly different lengths all came to this one count.
    pub fn is_a_limit(&self) -> bool {
        let (least, most) = self.control;
        self.tokens >= 500 && self.trials >= 5 && most - least > least / 20
    }
}

/// The tokens that padding was meant to add and to reach, and those that the server reported.
#[derive(Clone, Copy, Debug, Default)]
pub struct Padding {
    pub intended: Mean,
    pub growth: Mean,
    pub target: Mean,
    pub context: Mean,
    /// Answered trials in which the padding did not follow the tool results as it should.
    pub unsent: u64,
    pub overtaken: u64,
}

impl Padding {
    pub fn add(&mut self, own: &[&TrialRow], control: &[&TrialRow]) {
        for row in own {
            let Some(aim) = row.padding else { continue };
            match aim.trailing {
                Some(_) if failed(row) => continue,
                Some(Trailing::Unsent) => {
                    self.unsent += 1;
                    continue;
                }
                Some(Trailing::Overtaken) => self.overtaken += 1,
                Some(Trailing::Last) | None => {}
            }
            // Only the last call is sure to hold padding that follows tool results.
            let input = |row: &TrialRow| match aim.trailing {
                Some(_) => real(row.usage.context_tokens).filter(|_| !failed(row)),
                None => real(row.usage.first_input_tokens),
            };
            let base = mean(control.iter().filter_map(|row| input(row)));
            if let (Some(padded), Some(base)) = (input(row), base) {
                self.growth
                    .add(Some(padded - base * aim.kept_share.unwrap_or(1.0)));
                self.intended.add(Some(aim.added_tokens as f64));
            }
            if row.usage.context_tokens.is_some() && !failed(row) {
                self.context.add(real(row.usage.context_tokens));
                self.target.add(Some(aim.to_tokens as f64));
            }
        }
    }
}
