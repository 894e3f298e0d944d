//! How much the model is asked to think. Its thoughts use up the cap on output.

use serde_json::Value;

use super::config::{CONFIG, THINKING, take_config};
use crate::json::take_object;
use crate::params::{Setting, stated_cap, whole_number};
use crate::spec::ThinkingBudget;
use crate::{Dialect, Family, Params};

const BUDGET: &str = "thinkingBudget";
const HIGH_BUDGET: u64 = 24_576;

enum Amount {
    Level(String),
    /// A budget that the settings hold.
    Stated(Value),
    /// The budget that stands for an effort.
    Derived(u64),
    /// The model chooses.
    Dynamic,
}

/// Moves the settings for thinking into `generationConfig`, with a budget that leaves room to answer.
pub(super) fn settle(
    sent: &mut Params,
    logged: &Params,
    dialect: &Dialect,
) -> Option<ThinkingBudget> {
    let mut config = take_config(sent);
    let mut thinking = take_object(&mut config, THINKING);
    let asked = take_amount(sent, logged, dialect.family).or_else(|| {
        let given = thinking.get(BUDGET)?.clone();
        Some((
            "extra_body.generationConfig.thinkingConfig",
            Amount::Stated(given),
        ))
    });
    let mut budget = None;
    if let Some((setting, amount)) = asked {
        let lowered = stated_cap(logged).and_then(|cap| lower(&amount, cap, dialect));
        let (key, value) = match (lowered, amount) {
            (Some(tokens), _) | (None, Amount::Derived(tokens)) => (BUDGET, tokens.into()),
            (None, Amount::Stated(value)) => (BUDGET, value),
            (None, Amount::Dynamic) => (BUDGET, (-1).into()),
            (None, Amount::Level(level)) => ("thinkingLevel", level.into()),
        };
        thinking.insert(key.into(), value);
        budget = Some(ThinkingBudget {
            tokens: thinking.get(BUDGET).and_then(whole_number).unwrap_or(0),
            lowered: lowered.map(|_| setting),
        });
    }
    if !thinking.is_empty() {
        config.insert(THINKING.into(), thinking.into());
    }
    sent.insert(CONFIG.into(), config.into());
    budget
}

/// The amount that is asked for, and the setting that asks.
fn take_amount(
    sent: &mut Params,
    logged: &Params,
    family: Family,
) -> Option<(&'static str, Amount)> {
    let [effort, thinking, stated] =
        ["reasoning_effort", "thinking", "thinking_budget"].map(|key| sent.shift_remove(key));
    let is_early = family == Family::EarlyGemini;
    if let Some(effort) = effort.as_ref().and_then(Value::as_str) {
        let amount = match effort {
            "none" => Amount::Derived(0),
            // These are the budgets that Google's own Chat endpoint gives to each effort.
            "minimal" | "low" if is_early => Amount::Derived(1024),
            "medium" if is_early => Amount::Derived(8192),
            "high" | "xhigh" | "max" if is_early => Amount::Derived(HIGH_BUDGET),
            level => Amount::Level(level.to_uppercase()),
        };
        let setting = Setting::Effort.find(logged).map(|(key, _)| key);
        return Some((setting.unwrap_or("reasoning_effort"), amount));
    }
    let thinking = thinking.unwrap_or_default();
    Some(
        match (thinking["type"].as_str(), thinking.get("budget_tokens")) {
            (Some("disabled"), _) => ("thinking", Amount::Derived(0)),
            // Later models choose how long to think without being asked.
            (Some("adaptive"), _) if is_early => ("thinking", Amount::Dynamic),
            (_, Some(budget)) => ("thinking", Amount::Stated(budget.clone())),
            _ => ("thinking_budget", Amount::Stated(stated?)),
        },
    )
}

/// The budget to send in place of an amount that could leave no room under `cap` for the answer.
fn lower(amount: &Amount, cap: u64, dialect: &Dialect) -> Option<u64> {
    let asked = match amount {
        Amount::Level(_) => return None,
        Amount::Stated(value) => whole_number(value).filter(|&tokens| tokens >= cap)?,
        Amount::Derived(tokens) => *tokens,
        Amount::Dynamic => HIGH_BUDGET,
    };
    let room = match cap / 2 {
        half if half >= dialect.least_thinking => half,
        _ if dialect.must_think => dialect.least_thinking,
        _ => 0,
    };
    (room < asked).then_some(room)
}
