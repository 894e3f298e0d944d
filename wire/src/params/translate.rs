//! Translates settings to one dialect.

use serde_json::{Value, json};

use super::keys::{self, EXTRA_BODY, GROUPS, ONE_CALL, Setting};
use super::{Choice, Format};
use crate::{Api, Dialect, Params, Request, Role, Structured, TokenCap};

/// The lowest `max_output_tokens` that Responses accepts.
const RESPONSES_MIN_CAP: u64 = 16;
/// The most stop sequences that OpenAI accepts.
const CHAT_MAX_STOPS: usize = 4;

/// Settings as one dialect takes them.
pub(crate) struct Translation<'a> {
    api: Api,
    sent: Params,
    choice: Option<Choice<'a>>,
    parallel: Option<bool>,
    can_force: bool,
    pub(super) cap: Option<u64>,
    pub(super) dropped: Vec<String>,
    pub(super) rewritten: Vec<String>,
}

impl<'a> Translation<'a> {
    /// `cap` applies if the settings have none.
    pub(crate) fn new(params: &'a Params, dialect: &Dialect, cap: Option<u64>) -> Self {
        let mut this = Self {
            api: dialect.api,
            sent: Params::new(),
            choice: None,
            parallel: None,
            can_force: dialect.can_force_tools,
            cap,
            dropped: Vec::new(),
            rewritten: Vec::new(),
        };
        this.copy_plain_keys(params);
        let budget = keys::get(&this.sent, "thinking.budget_tokens").and_then(Value::as_u64);
        // Anthropic refuses a forced call while thinking has a budget.
        this.can_force &= budget.is_none();
        for setting in Setting::ALL {
            if let Some((key, value)) = setting.find(params)
                && this.translate(setting, key, value).is_none()
            {
                this.dropped.push(key.into());
            }
        }
        this.write_cap(dialect, budget);
        this.copy_extra_body(params);
        this
    }

    /// All the settings to send with `request`, sorted so that a log's key order does not matter.
    pub(crate) fn into_fields(mut self, request: &'a Request) -> Params {
        let mut output_tool = None;
        match &request.output {
            Some(output) if output.via == Structured::Tool => {
                Setting::Format.remove(&mut self.sent);
                output_tool = Some(output.name.as_str());
            }
            Some(output) if output.via == Structured::Prompt => {
                Setting::Format.remove(&mut self.sent)
            }
            Some(output) => drop(self.write_format(&Format::Schema {
                name: &output.name,
                schema: &output.schema,
                description: None,
                strict: Some(true),
            })),
            None => {}
        }
        match output_tool {
            Some(name) => self.write_choice(self.can_force.then_some(Choice::Named(name))),
            None if request.tools.is_empty() => {}
            None if request.forbid_tool_calls => self.write_choice(Some(Choice::None)),
            None => self.write_choice(self.choice.filter(|&choice| applies(choice, request))),
        }
        self.sent.sort_keys();
        self.sent
    }

    fn copy_plain_keys(&mut self, params: &Params) {
        for (key, value) in params {
            match value {
                _ if key == EXTRA_BODY => {}
                Value::Object(group) if GROUPS.contains(&key.as_str()) => {
                    for (inner, value) in group {
                        if self.admits(&format!("{key}.{inner}"), value) {
                            keys::set_within(&mut self.sent, key, inner, value.clone());
                        }
                    }
                }
                _ if self.stands_for_no_effort(key, value, params) => {
                    self.write_effort(&json!("none"));
                }
                _ if self.admits(key, value) => drop(self.sent.insert(key.clone(), value.clone())),
                _ => {}
            }
        }
    }

    fn stands_for_no_effort(&self, key: &str, value: &Value, params: &Params) -> bool {
        self.api != Api::Anthropic
            && key == "thinking"
            && value["type"] == "disabled"
            && Setting::Effort.find(params).is_none()
    }

    /// Whether a key is sent as it is. A meaningful one that is not sent at all is noted.
    fn admits(&mut self, key: &str, value: &Value) -> bool {
        if value.is_null() || keys::is_envelope(key) || Setting::spelt(key).is_some() {
            return false;
        }
        let too_hot = self.api == Api::Anthropic
            && key == "temperature"
            && value.as_f64().is_some_and(|heat| heat > 1.0);
        let admitted = keys::belongs_to(key, self.api) && !keys::is_prompt(key) && !too_hot;
        if !admitted {
            self.dropped.push(key.into());
        }
        admitted
    }

    fn copy_extra_body(&mut self, params: &Params) {
        let extra = params.get(EXTRA_BODY).and_then(Value::as_object);
        for (key, value) in extra.into_iter().flatten() {
            if value.is_null() || keys::is_envelope(key) {
                continue;
            }
            // The budget and the tool loop depend on these, so they have no second way in.
            let guarded = matches!(
                Setting::spelt(key),
                Some(Setting::Cap | Setting::Choice | Setting::Parallel)
            );
            if guarded || keys::is_prompt(key) {
                self.dropped.push(format!("{EXTRA_BODY}.{key}"));
            } else {
                self.sent.insert(key.clone(), value.clone());
            }
        }
    }

    /// `None` means that the setting, or a part of it, cannot be sent.
    fn translate(&mut self, setting: Setting, key: &str, value: &'a Value) -> Option<()> {
        match setting {
            Setting::Cap => self.cap = Some(whole_number(value)?),
            Setting::Stop => self.write_stop(key, value)?,
            Setting::Choice => {
                let choice = Choice::read(value).filter(|it| self.can_force || !it.forces())?;
                self.choice = Some(choice);
            }
            Setting::Parallel => self.parallel = Some(value.as_bool()? != (key == ONE_CALL)),
            Setting::Format => {
                let format = Format::read(value)?;
                self.write_format(&format)?;
                if format.is_rewritten_for(self.api) {
                    self.rewritten.push(key.into());
                }
            }
            Setting::Effort => self.write_effort(value),
            Setting::Verbosity => match self.api {
                Api::Anthropic => return None,
                Api::OpenAiChat => self.set("verbosity", value.clone()),
                Api::OpenAiResponses => self.set("text.verbosity", value.clone()),
            },
        }
        Some(())
    }

    fn write_cap(&mut self, dialect: &Dialect, thinking_budget: Option<u64>) {
        let key = match (self.api, dialect.token_cap) {
            (Api::Anthropic, _) => {
                // The cap covers thinking, and must exceed its budget.
                let default = dialect.default_max_tokens;
                let room = thinking_budget.filter(|&budget| budget >= default);
                self.cap = self.cap.or(Some(default.saturating_add(room.unwrap_or(0))));
                "max_tokens"
            }
            (Api::OpenAiChat, TokenCap::MaxTokens) => "max_tokens",
            (Api::OpenAiChat, TokenCap::MaxCompletionTokens) => "max_completion_tokens",
            (Api::OpenAiResponses, _) => {
                self.cap = self.cap.map(|cap| cap.max(RESPONSES_MIN_CAP));
                "max_output_tokens"
            }
        };
        if let Some(cap) = self.cap {
            self.set(key, cap.into());
        }
    }

    fn write_stop(&mut self, key: &str, value: &Value) -> Option<()> {
        let all = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let stops = all.iter().filter_map(Value::as_str);
        let (sent_key, kept): (_, Vec<_>) = match self.api {
            Api::Anthropic => (
                "stop_sequences",
                stops.filter(|stop| !stop.trim().is_empty()).collect(),
            ),
            // A server that logged a longer list under Chat's own key accepts it.
            Api::OpenAiChat if key == "stop" => ("stop", stops.collect()),
            Api::OpenAiChat => ("stop", stops.take(CHAT_MAX_STOPS).collect()),
            Api::OpenAiResponses => return all.is_empty().then_some(()),
        };
        let complete = kept.len() == all.len();
        if !kept.is_empty() {
            self.set(sent_key, kept.into());
        }
        complete.then_some(())
    }

    fn write_format(&mut self, format: &Format) -> Option<()> {
        match format.write(self.api) {
            Some((key, value)) => self.set(key, value),
            None if matches!(format, Format::Text) => {}
            None => return None,
        }
        Some(())
    }

    fn write_effort(&mut self, effort: &Value) {
        match (self.api, effort.as_str()) {
            (Api::Anthropic, Some("none")) => self.set("thinking", json!({"type": "disabled"})),
            (Api::Anthropic, Some("minimal")) => self.set("output_config.effort", json!("low")),
            (Api::Anthropic, _) => self.set("output_config.effort", effort.clone()),
            (Api::OpenAiChat, _) => self.set("reasoning_effort", effort.clone()),
            (Api::OpenAiResponses, _) => self.set("reasoning.effort", effort.clone()),
        }
    }

    fn write_choice(&mut self, choice: Option<Choice>) {
        if let Some(choice) = choice {
            self.set("tool_choice", choice.write(self.api));
        }
        match (self.api, self.parallel) {
            (Api::Anthropic, Some(false)) if choice != Some(Choice::None) => {
                let choice = choice.unwrap_or(Choice::Auto);
                self.set("tool_choice", choice.write(self.api));
                self.set(ONE_CALL, true.into());
            }
            (Api::Anthropic, _) | (_, None) => {}
            (_, Some(parallel)) => self.set("parallel_tool_calls", parallel.into()),
        }
    }

    fn set(&mut self, key: &str, value: Value) {
        keys::set(&mut self.sent, key, value);
    }
}

/// A forced call holds for a turn's first step only, or the model could never answer.
fn applies(choice: Choice, request: &Request) -> bool {
    if let Choice::Named(name) = choice
        && !request.tools.iter().any(|tool| tool.name == name)
    {
        return false;
    }
    let mut this_turn = (request.messages.iter().rev()).take_while(|it| it.role != Role::User);
    !choice.forces() || this_turn.all(|message| message.tool_calls().next().is_none())
}

/// A count above zero, which logs also write as `1024.0` or `"1024"`.
pub(super) fn whole_number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number >= 1.0 && number.fract() == 0.0).then_some(number as u64)
}
