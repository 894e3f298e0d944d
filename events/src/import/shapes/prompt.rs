//! What a model was sent.

use reenact_wire::Params;
use serde_json::{Value, json};

use super::cut::{whole, whole_or_own};
use super::message::{group_parts, is_item, is_message, message_of, read_list, split_roles};
use super::part::is_part;
use super::{made_up, settings, templates, tools};
use crate::import::paths::names;
use crate::import::value::{as_text, decoded, field, is_given, items, only_field, text, unquoted};

const MESSAGES: &[&str] = &["messages", "contents", "input", "prompt", "input_text"];
const SYSTEM: &[&str] = &[
    "system",
    "instructions",
    "system_instruction",
    "system_prompt",
];
const KEYS_ONLY: &str = "the tracer logged the keys of the call's input in place of its messages";
const MADE_UP: &str = "settings that the tracer logs when none was sent were left out";
const SPLIT: &str =
    "the prompt was logged as one text, and was split where a line starts with a role";
const TEMPLATE: &str =
    "the prompt is in a chat template that cannot be read, so all of it became the question";
const STORED_PROMPT: &str = "the request names a prompt that the provider stores, whose text may be missing; give it with --system";

#[derive(Default)]
pub(in crate::import) struct Prompt {
    pub messages: Vec<Value>,
    pub tools: Vec<Value>,
    pub params: Params,
    pub model: Option<String>,
    /// The id of the response whose history the provider put first.
    pub previous: Option<String>,
    /// Whether it was read from a whole request, which has every setting that was sent.
    pub is_whole: bool,
    /// Notes for the report about what was corrected or left out.
    pub repairs: Vec<String>,
}

/// Whether a value is the body of a request to a model.
pub(in crate::import) fn is_request(value: &Value) -> bool {
    let has = |names: &[&str]| is_given(field(value, names));
    has(&["messages", "contents", "input"])
        || (has(MESSAGES)
            && (has(&["model", "model_id"]) || has(SYSTEM) || value["prompt"].is_array()))
}

/// A model's name without the path or the ARN that a cloud puts before it.
pub(in crate::import) fn model_name(logged: &str) -> &str {
    let marks = ["/models/", ":foundation-model/", ":inference-profile/"];
    // Other hosts have paths that are the name itself.
    let is_clouds = ["arn:", "projects/", "publishers/"]
        .iter()
        .any(|start| logged.starts_with(start));
    let name = marks
        .iter()
        .find_map(|mark| Some(logged.rsplit_once(mark)?.1));
    (name
        .filter(|_| is_clouds)
        .or(logged.strip_prefix("models/")))
    .unwrap_or(logged)
}

impl Prompt {
    /// Reads a request, a list of messages, one message, or a question alone.
    pub fn read(logged: &Value) -> Result<Self, String> {
        let input = decoded(whole(logged)?);
        let mut prompt = Self::default();
        prompt.messages = match &*input {
            Value::Null => Vec::new(),
            Value::Array(list) => read_list(list, "user", &mut prompt.tools)?,
            one if is_message(one) || one["parts"].is_array() => {
                read_list(std::slice::from_ref(one), "user", &mut prompt.tools)?
            }
            Value::Object(_) => return Self::from_request(&input),
            _ => return Self::of_text(logged),
        };
        Ok(prompt)
    }

    /// Reads a question, or a whole prompt in a model's chat template.
    fn of_text(logged: &Value) -> Result<Self, String> {
        let text = as_text(whole_or_own(logged)?);
        let messages = templates::messages(&text);
        let is_unread = messages.is_none() && templates::is_template(&text);
        Ok(Self {
            messages: messages.unwrap_or_else(|| vec![message_of("user", text)]),
            repairs: Vec::from_iter(is_unread.then(|| TEMPLATE.into())),
            ..Self::default()
        })
    }

    /// Reads a call's input as a tracer logs it, which may be as the arguments of a function or as
    /// one text.
    pub fn traced(logged: &Value) -> Result<Self, String> {
        let input = decoded(logged);
        let (arguments, named) = (items(&input["args"]), &input["kwargs"]);
        if let ([only], false) = (arguments, is_request(named)) {
            let mut prompt = Self::read(only)?;
            prompt.add_settings(named);
            return Ok(prompt);
        }
        if let [only] = items(&input["prompts"]) {
            return Self::read(only);
        }
        if is_request(named) {
            return Self::read(named);
        }
        let Value::String(_) = &*input else {
            return Self::read(&input);
        };
        let text = unquoted(logged);
        let Some(messages) = text.as_str().and_then(split_roles) else {
            return Self::read(&text);
        };
        Ok(Self {
            messages,
            repairs: vec![SPLIT.into()],
            ..Self::default()
        })
    }

    fn from_request(request: &Value) -> Result<Self, String> {
        let mut lists = MESSAGES.iter().map(|&name| (name, field(request, &[name])));
        let mut prompt = match lists.find(|(_, list)| is_given(list)) {
            Some(("contents", Value::Array(all))) => Self::read(&group_parts(all).into())?,
            Some(("contents", one)) => Self::read(&group_parts(std::slice::from_ref(one)).into())?,
            Some((_, list)) if list.is_string() && !holds_messages(&decoded(list)) => {
                Self::of_text(list)?
            }
            Some((_, list)) => Self::read(list)?,
            None if !is_given(request) => Self::default(),
            None if only_field(request, &["content"]).is_some_and(|key| key == "role") => {
                return Err(KEYS_ONLY.into());
            }
            None => {
                let names = names(request);
                return Err(format!(
                    "the input is not a list of messages, but has {names}; say where they are with --map"
                ));
            }
        };
        for holder in [request, field(request, &["config"])] {
            prompt.prepend_system(field(holder, SYSTEM));
        }
        prompt.add_settings(request);
        prompt.note_left_out(request);
        prompt.model = (field(request, &["model", "model_id"])
            .as_str()
            .map(String::from))
        .or(prompt.model);
        prompt.is_whole = prompt.model.is_some();
        prompt.previous = text(request, &["previous_response_id"]);
        Ok(prompt)
    }

    fn note_left_out(&mut self, request: &Value) {
        if request["prompt"]["id"].is_string() {
            self.repairs.push(STORED_PROMPT.into());
        }
        let left_out = settings::read(request).left_out;
        if !left_out.is_empty() {
            let names = names(&left_out.into_iter().map(|name| (name, 0)).collect());
            self.repairs.push(format!(
                "settings that cannot be replayed were left out: {names}"
            ));
        }
    }

    pub fn asks_for_json(&self) -> bool {
        let has_format = |name| {
            self.params
                .get(name)
                .is_some_and(|group| is_given(&group["format"]))
        };
        let formats = ["response_format", "guided_json", "structured_outputs"];
        formats.iter().any(|name| self.params.contains_key(*name))
            || has_format("text")
            || has_format("output_config")
    }

    pub fn has_system(&self) -> bool {
        (self.messages.iter())
            .any(|message| message["role"] == "system" || message["role"] == "developer")
    }

    /// Puts a system prompt first, unless it is there. It is text, parts or messages.
    pub fn prepend_system(&mut self, system: &Value) {
        if !is_given(system) {
            return;
        }
        let logged = match system {
            Value::Array(all) if all.iter().all(is_message) => all.clone(),
            Value::Object(_) => {
                let inner = field(system, &["parts", "content"]);
                vec![
                    json!({"role": "system", "parts": if inner.is_null() { system } else { inner }}),
                ]
            }
            _ => vec![message_of("system", system.clone())],
        };
        let messages = read_list(&logged, "system", &mut Vec::new()).unwrap_or(logged);
        if !self.messages.starts_with(&messages) {
            self.messages.splice(..0, messages);
        }
    }

    /// Takes a system prompt that was logged apart from the messages, if they have none.
    pub fn fill_system(&mut self, system: &Value) {
        if !self.has_system() {
            let parts = decoded(system);
            let is_structured = parts["parts"].is_array()
                || items(&parts)
                    .first()
                    .is_some_and(|part| is_part(part) || is_message(part));
            self.prepend_system(if is_structured { &parts } else { system });
        }
    }

    /// Takes the generation settings and the tools, and nothing else, from a request's fields.
    pub fn add_settings(&mut self, request: &Value) {
        for holder in [
            request,
            field(request, &["config"]),
            field(request, &["tool_config"]),
            &request["invocation_params"],
        ] {
            self.add_tools(&holder["tools"]);
            self.add_tools(&holder["functions"]);
        }
        for (name, value) in settings::read(request).params {
            settings::add(&mut self.params, name, value);
        }
    }

    /// Takes what a tracer logged beside a call's messages, less any settings that it made up.
    pub fn add_traced(&mut self, logged: &Value) {
        let logged = decoded(logged);
        let sent = made_up::as_sent(&logged);
        if sent != *logged {
            self.repairs.push(MADE_UP.into());
        }
        self.add_settings(&sent);
        // Tracers also use `system` for the provider's name.
        let is_name = |text: &str| text.bytes().all(|byte| byte.is_ascii_graphic());
        if !sent["system"].as_str().is_some_and(is_name) {
            self.fill_system(&sent["system"]);
        }
        self.fill_system(field(&sent, &SYSTEM[1..]));
        self.model = self
            .model
            .take()
            .or_else(|| text(&sent, &["model", "model_name", "model_id"]));
    }

    /// Takes what the messages lack from a request that was logged beside them.
    pub fn add_request(&mut self, request: &Value) {
        for holder in [request, field(request, &["config"])] {
            self.fill_system(field(holder, SYSTEM));
        }
        self.add_settings(request);
        self.note_left_out(request);
    }

    /// Takes what a reply of the Responses API repeats of its request. If the whole request was
    /// logged, its settings are the ones that were sent.
    pub fn add_repeated(&mut self, response: &Value) {
        self.fill_system(&response["instructions"]);
        self.add_tools(&response["tools"]);
        self.previous = self
            .previous
            .take()
            .or_else(|| text(response, &["previous_response_id"]));
        if !self.is_whole {
            self.add_settings(&made_up::as_sent(response));
        }
    }

    /// Takes the settings that have no known name too, from a request as a provider was sent it.
    pub fn add_unknown_settings(&mut self, request: &Value) {
        let Some(body) = request.as_object().filter(|_| self.model.is_some()) else {
            return;
        };
        let known = crate::settings::among_columns(body);
        let is_unknown = |(name, value): &(String, Value)| {
            !known.contains_key(name)
                && is_given(value)
                && !settings::is_translated(name, value)
                && !SYSTEM.contains(&&**name)
        };
        (self.params).extend(
            crate::settings::of_request(body)
                .into_iter()
                .filter(is_unknown),
        );
    }

    pub fn add_tools(&mut self, logged: &Value) {
        if self.tools.is_empty() {
            self.tools = tools::read(logged);
        }
    }

    /// Reads a text that is either JSON messages or the question itself.
    pub fn of_question(logged: &Value) -> Result<Self, String> {
        let inner = decoded(logged);
        let is_text = logged.is_string()
            && !is_given(field(&inner, &["messages", "contents"]))
            && !inner["model"].is_string();
        if holds_messages(&inner) || (is_request(&inner) && !is_text) {
            return Self::read(&inner);
        }
        Self::of_text(logged)
    }
}

fn holds_messages(value: &Value) -> bool {
    let first = &value[0];
    is_message(value) || is_message(first) || is_message(&first[0]) || is_item(first)
}
