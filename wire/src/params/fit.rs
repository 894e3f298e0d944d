//! Fits logged settings to the model that is to get them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::keys::{self, EXTRA_BODY, Setting, stated_cap};
use crate::Params;

/// From the least thinking to the most.
const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const USUAL_EFFORT: usize = 3;
const SAMPLING: [&str; 8] = [
    "temperature",
    "top_p",
    "top_k",
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "logprobs",
    "top_logprobs",
];
/// The smallest and the usual `budget_tokens` of Claude's older kind of thinking.
const THINKING_BUDGETS: [u64; 2] = [1024, 4096];

/// Settings by which a provider runs tools, searches or a stored prompt of its own.
const PROVIDER_RUN: [&str; 10] = [
    "mcp_servers",
    "web_search_options",
    "prompt",
    "data_sources",
    "search_parameters",
    "enable_search",
    "enable_code_interpreter",
    "plugins",
    "connectors",
    "skills",
];

/// The settings that a model takes. What is `None` is unknown, and is left to the server.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Accepted {
    /// When it takes `temperature` and the other sampling settings.
    pub sampling: Sampling,
    /// Its values of `thinking.type`.
    pub thinking: Option<Vec<String>>,
    /// Its reasoning efforts.
    pub efforts: Option<Vec<String>>,
    /// Other settings that it refuses.
    pub refuses: Vec<String>,
}

/// When a model takes settings for sampling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sampling {
    #[default]
    Always,
    /// It takes `temperature` or `top_p`, but not both.
    OneOf,
    /// Unless it is asked to think.
    UnlessEffort,
    /// Only when it is asked not to think.
    IfNoEffort,
    Never,
}

/// A logged setting that is not sent as it was.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Adjustment {
    pub setting: String,
    /// The value that is sent in its place, if any is.
    pub sent_as: Option<String>,
}

struct Fitting<'a> {
    params: &'a mut Params,
    made: Vec<Adjustment>,
}

/// Replaces each setting that the model refuses with the nearest that it takes, or drops it. If it
/// refuses two together, the `declared` one is kept.
pub fn fit_params(
    params: &mut Params,
    accepted: &Accepted,
    most_output: Option<u64>,
    declared: &Params,
) -> Vec<Adjustment> {
    let mut fitting = Fitting {
        params,
        made: Vec::new(),
    };
    if let Some((key, _)) = Setting::Cap.find(fitting.params)
        && let Some(most) = most_output.filter(|&most| stated_cap(fitting.params) > Some(most))
    {
        fitting.replace(key, most.into(), most.to_string());
    }
    if let Some(efforts) = &accepted.efforts {
        fitting.effort(efforts);
    }
    if let Some(types) = &accepted.thinking {
        fitting.thinking(types);
    }
    let effort = fitting.asked_effort().map(|(_, effort)| effort);
    let has_temperature = fitting.params.contains_key("temperature");
    let thinking = keys::get(fitting.params, "thinking.type");
    let is_thinking = thinking.is_some_and(|kind| kind != "disabled");
    let refused: &[&str] = match (accepted.sampling, effort) {
        (Sampling::OneOf | Sampling::Always, _) if accepted.thinking.is_some() && is_thinking => {
            &SAMPLING
        }
        (Sampling::OneOf, _) if declared.contains_key("top_p") => &["temperature"],
        (Sampling::OneOf, _) if has_temperature => &["top_p"],
        (Sampling::Never, _) | (Sampling::IfNoEffort, None) => &SAMPLING,
        (Sampling::UnlessEffort | Sampling::IfNoEffort, Some(1..)) => &SAMPLING,
        _ => &[],
    };
    let others = accepted.refuses.iter().map(String::as_str);
    for key in refused.iter().copied().chain(others) {
        let own = [key];
        let spellings = Setting::with_key(key).map_or(&own[..], |setting| setting.spellings());
        spellings.iter().for_each(|key| fitting.drop(key));
    }
    fitting.made
}

impl Fitting<'_> {
    fn drop(&mut self, key: &str) {
        if keys::get(self.params, key).is_some() {
            keys::remove(self.params, key);
            self.note(key, None);
        }
    }

    fn replace(&mut self, key: &str, value: Value, shown: String) {
        keys::set(self.params, key, value);
        self.note(key, Some(shown));
    }

    fn note(&mut self, key: &str, sent_as: Option<String>) {
        self.made.push(Adjustment {
            setting: key.to_owned(),
            sent_as,
        });
    }

    /// The key that sets the effort, and its place in [`EFFORTS`]. Disabled thinking is no effort.
    fn asked_effort(&self) -> Option<(&'static str, usize)> {
        if keys::get(self.params, "thinking.type").is_some_and(|kind| kind == "disabled") {
            return Some(("thinking", 0));
        }
        let (key, effort) = Setting::Effort.find(self.params)?;
        Some((key, EFFORTS.iter().position(|name| effort == name)?))
    }

    fn effort(&mut self, taken: &[String]) {
        let Some((key, asked)) = self.asked_effort() else {
            return;
        };
        let places = (0..EFFORTS.len()).filter(|&at| taken.iter().any(|name| name == EFFORTS[at]));
        // A request to think is never turned into "none", even if the model has no other level.
        let places = places.filter(|&at| at > 0 || asked == 0);
        match places.min_by_key(|&at| (at.abs_diff(asked), at.abs_diff(USUAL_EFFORT))) {
            Some(nearest) if nearest == asked => {}
            Some(nearest) => {
                keys::remove(self.params, key);
                Setting::Effort.remove(self.params);
                keys::set(self.params, "reasoning_effort", EFFORTS[nearest].into());
                self.note(key, Some(format!("the effort `{}`", EFFORTS[nearest])));
            }
            None => {
                self.drop(key);
                self.drop("reasoning");
            }
        }
    }

    fn thinking(&mut self, taken: &[String]) {
        let takes = |kind: &str| taken.iter().any(|name| name == kind);
        let asked = keys::get(self.params, "thinking.type").and_then(Value::as_str);
        let asked_budget = keys::get(self.params, "thinking.budget_tokens").and_then(Value::as_u64);
        let fits_cap =
            (asked_budget.zip(stated_cap(self.params))).is_none_or(|(budget, cap)| budget < cap);
        if asked.is_none_or(takes) && fits_cap {
            return;
        }
        let [least, usual] = THINKING_BUDGETS;
        let budget = asked_budget
            .unwrap_or(usual)
            .min(stated_cap(self.params).map_or(u64::MAX, |cap| cap / 2));
        if takes("adaptive") {
            self.replace("thinking", json!({"type": "adaptive"}), "`adaptive`".into());
        } else if takes("enabled") && budget >= least {
            let thinking = json!({"type": "enabled", "budget_tokens": budget});
            self.replace("thinking", thinking, format!("a budget of {budget} tokens"));
        } else {
            self.drop("thinking");
        }
    }
}

/// Takes out the settings by which a provider would run a tool, and names those that were on.
pub fn take_provider_run(params: &mut Params) -> Vec<String> {
    let mut taken = Vec::new();
    for key in PROVIDER_RUN {
        let nested = (params.contains_key(EXTRA_BODY)).then(|| format!("{EXTRA_BODY}.{key}"));
        for key in std::iter::once(key).chain(nested.as_deref()) {
            let is_on = |value: &Value| {
                *value != false && value.as_array().is_none_or(|items| !items.is_empty())
            };
            if keys::get(params, key).is_some_and(is_on) {
                keys::remove(params, key);
                taken.push(key.to_owned());
            }
        }
    }
    taken
}

/// Moves settings that OpenAI's own API lacks into `extra_body`, so that they are sent unchanged to
/// the server that took them when they were logged.
pub fn keep_as_logged(params: &mut Params) {
    let has = |key: &&str| keys::get(params, key).is_some();
    let is_openrouter_form = [
        "reasoning.max_tokens",
        "reasoning.enabled",
        "reasoning.exclude",
    ]
    .iter()
    .any(has);
    for key in ["top_k", "thinking"]
        .into_iter()
        .chain(is_openrouter_form.then_some("reasoning"))
    {
        if let Some(value) = params.shift_remove(key) {
            keys::set_within(params, EXTRA_BODY, key, value);
        }
    }
}
