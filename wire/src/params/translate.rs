//! Translates settings to one dialect.

use serde_json::{Value, json};

use super::choice::Choice;
use super::format::Format;
use super::keys::{self, EXTRA_BODY, GROUPS, ONE_CALL, Setting, whole_number};
use crate::spec::{SettingRules, ThinkingBudget};
use crate::{Adjustment, Api, Dialect, Family, Params, Request, Role, Structured};

/// Settings as one dialect takes them.
pub(crate) struct Translation<'a> {
    api: Api,
    family: Family,
    rules: &'static SettingRules,
    logged: &'a Params,
    sent: Params,
    choice: Option<Choice<'a>>,
    parallel: Option<bool>,
    can_force: bool,
    cap: Option<u64>,
    thinking: Option<ThinkingBudget>,
    dropped: Vec<String>,
    rewritten: Vec<String>,
}

impl<'a> Translation<'a> {
    /// `cap` applies if the settings have none.
    pub(crate) fn new(params: &'a Params, dialect: &Dialect, cap: Option<u64>) -> Self {
        let mut this = Self {
            api: dialect.api,
            family: dialect.family,
            rules: &dialect.api.spec().settings,
            logged: params,
            sent: Params::new(),
            choice: None,
            parallel: None,
            can_force: dialect.can_force_tools,
            cap,
            thinking: None,
            dropped: Vec::new(),
            rewritten: Vec::new(),
        };
        this.copy_plain_keys(params);
        let budget = keys::get(&this.sent, "thinking.budget_tokens").and_then(Value::as_u64);
        this.can_force &= budget.is_none() || this.rules.forces_with_budget;
        for setting in Setting::ALL {
            if let Some((key, value)) = setting.find(params)
                && (this.refuses(key, value) || this.translate(setting, key, value).is_none())
            {
                this.dropped.push(key.into());
            }
        }
        if let Some((key, cap)) = (this.rules.cap)(dialect, this.cap, budget) {
            this.cap = Some(cap);
            this.set(key, cap.into());
        }
        this.copy_extra_body(params);
        this.thinking = (this.rules.settle_thinking)(&mut this.sent, params, dialect);
        this
    }

    /// All the settings to send with `request`, sorted so that a log's key order does not matter.
    pub(crate) fn into_fields(mut self, request: &'a Request) -> Params {
        let mut output_tool = None;
        match &request.output {
            Some(output) if output.via != Structured::Native => {
                Setting::Format.remove(&mut self.sent);
                output_tool = (output.via == Structured::Tool).then_some(output.name.as_str());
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
        key == "thinking"
            && !keys::belongs_to(key, self.api)
            && value["type"] == "disabled"
            && Setting::Effort.find(params).is_none()
    }

    /// Whether a key is sent as it is. A meaningful one that is not sent at all is noted.
    fn admits(&mut self, key: &str, value: &Value) -> bool {
        if value.is_null() || keys::is_envelope(key) || Setting::with_key(key).is_some() {
            return false;
        }
        let is_too_high = key == "temperature"
            && value
                .as_f64()
                .is_some_and(|asked| asked > self.rules.max_temperature);
        let admitted = keys::belongs_to(key, self.api)
            && !keys::is_prompt(key)
            && !is_too_high
            && !self.refuses(key, value);
        if !admitted {
            self.dropped.push(key.into());
        }
        admitted
    }

    fn refuses(&self, key: &str, value: &Value) -> bool {
        self.is_foreign(key)
            || !matches!(self.family, Family::Claude | Family::Unknown)
                && self.rules.only_for_claude.contains(&key)
            || (self.rules.refuses)(key, value, self.logged)
    }

    fn is_foreign(&self, key: &str) -> bool {
        (self.rules.foreign_fields.iter()).any(|fields| fields.contains(&key))
    }

    fn copy_extra_body(&mut self, params: &Params) {
        let extra = params.get(EXTRA_BODY).and_then(Value::as_object);
        for (key, value) in extra.into_iter().flatten() {
            if value.is_null() || keys::is_envelope(key) {
                continue;
            }
            // The budget and the tool loop depend on these, so `extra_body` may not set them.
            let guarded = matches!(
                Setting::with_key(key),
                Some(Setting::Cap | Setting::Choice | Setting::Parallel)
            );
            if guarded || keys::is_prompt(key) || self.is_foreign(key) {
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
                let choice =
                    Choice::read(value).filter(|choice| self.can_force || !choice.forces())?;
                self.choice = Some(choice);
            }
            Setting::Parallel => self.parallel = Some(value.as_bool()? != (key == ONE_CALL)),
            Setting::Format => {
                let format = Format::read(value)?;
                self.write_format(&format)?;
                if matches!(format, Format::Schema { schema, .. } if (self.rules.rewrites_schema)(schema))
                {
                    self.rewritten.push(key.into());
                }
            }
            Setting::Effort => self.write_effort(value),
            Setting::Verbosity => self.set(self.rules.verbosity_key?, value.clone()),
        }
        Some(())
    }

    fn write_stop(&mut self, key: &str, value: &Value) -> Option<()> {
        let all = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let mut kept: Vec<_> = all.iter().filter_map(Value::as_str).collect();
        (self.rules.keep_stops)(key, &mut kept);
        let complete = kept.len() == all.len();
        if !kept.is_empty() {
            self.set(self.rules.stop_key, kept.into());
        }
        complete.then_some(())
    }

    fn write_format(&mut self, format: &Format) -> Option<()> {
        match (self.rules.format)(format) {
            Some((key, value)) => self.set(key, value),
            None if matches!(format, Format::Text) => {}
            None => return None,
        }
        Some(())
    }

    fn write_effort(&mut self, effort: &Value) {
        let (key, value) = (self.rules.effort)(effort);
        self.set(key, value);
    }

    fn write_choice(&mut self, choice: Option<Choice>) {
        (self.rules.write_choice)(&mut self.sent, choice, self.parallel);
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
    let mut this_turn =
        (request.messages.iter().rev()).take_while(|message| message.role != Role::User);
    !choice.forces() || this_turn.all(|message| message.tool_calls().next().is_none())
}

/// The settings that could change an answer but cannot be sent in this dialect, sorted by name.
pub fn dropped_params(params: &Params, dialect: &Dialect) -> Vec<String> {
    let mut dropped = Translation::new(params, dialect, None).dropped;
    dropped.sort();
    dropped
}

/// The cap on output tokens that would be sent.
pub fn output_cap(params: &Params, dialect: &Dialect) -> Option<u64> {
    Translation::new(params, dialect, None).cap
}

/// The settings whose schema is sent with the bounds that this dialect refuses put into words.
pub fn rewritten_params(params: &Params, dialect: &Dialect) -> Vec<String> {
    Translation::new(params, dialect, None).rewritten
}

/// The tokens of thinking that would be asked for, where a server may bill them on top of the cap.
pub fn thinking_budget(params: &Params, dialect: &Dialect) -> u64 {
    (Translation::new(params, dialect, None).thinking).map_or(0, |budget| budget.tokens)
}

/// The setting whose thinking is cut down to leave room for the answer under the cap.
pub fn lowered_thinking(params: &Params, dialect: &Dialect) -> Option<Adjustment> {
    let ThinkingBudget { tokens, lowered } = Translation::new(params, dialect, None).thinking?;
    Some(Adjustment {
        setting: lowered?.into(),
        sent_as: Some(format!(
            "a thinking budget of {tokens} tokens, to fit its cap on output,"
        )),
    })
}
