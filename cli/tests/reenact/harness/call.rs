//! A request, as it arrived at the mock.

use axum::http::{HeaderMap, Uri};
use reenact_wire::{Api, Hints, Message, Request, Role, read_request, read_route};
use serde_json::Value;

pub struct Call {
    /// Counted from 0.
    pub number: usize,
    pub api: Api,
    pub path: String,
    pub query: Option<String>,
    pub headers: HeaderMap,
    pub body: String,
    pub request: Request,
    pub hints: Hints,
}

impl Call {
    pub(super) fn read(uri: &Uri, headers: HeaderMap, body: &[u8]) -> Self {
        let routed = read_route(uri.path(), body);
        let api = match uri.path() {
            "/v1/messages" => Api::Anthropic,
            "/v1/chat/completions"
            | "/api/v1/chat/completions"
            | "/v1beta/openai/chat/completions" => Api::OpenAiChat,
            "/v1/responses" | "/openai/v1/responses" => Api::OpenAiResponses,
            other => {
                routed
                    .as_ref()
                    .unwrap_or_else(|| panic!("no API has the path {other}"))
                    .0
            }
        };
        let (request, hints) =
            read_request(api, routed.as_ref().map_or(body, |(_, named)| named)).unwrap();
        Self {
            number: 0,
            api,
            path: uri.path().to_owned(),
            query: uri.query().map(String::from),
            headers,
            body: String::from_utf8(body.to_vec()).unwrap(),
            request,
            hints,
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn model(&self) -> &str {
        &self.request.model
    }

    pub fn system(&self) -> String {
        self.last_text(Role::System)
    }

    /// The last user message.
    pub fn question(&self) -> String {
        self.last_text(Role::User)
    }

    /// Whether it is about the event that `sale(n)` makes.
    pub fn is_about(&self, n: usize) -> bool {
        self.body.contains(&format!("B-{n}?"))
    }

    pub fn tools(&self) -> Vec<&str> {
        self.request.tools.iter().map(|tool| &*tool.name).collect()
    }

    pub fn results(&self) -> Vec<&str> {
        let results = self.request.messages.iter().flat_map(Message::tool_results);
        results.map(|result| &*result.text).collect()
    }

    /// The object that a judge or an extractor is given.
    pub fn instrument_input(&self) -> Option<Value> {
        serde_json::from_str(&self.question())
            .ok()
            .filter(Value::is_object)
    }

    pub fn is_judge(&self) -> bool {
        self.instrument_input()
            .is_some_and(|input| input["answer_a"].is_string())
    }

    fn last_text(&self, role: Role) -> String {
        let mut messages = self.request.messages.iter();
        let last =
            messages.rfind(|message| message.role == role && message.texts().next().is_some());
        last.map_or_else(String::new, |message| message.text().to_string())
    }
}
