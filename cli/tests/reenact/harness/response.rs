//! What a script answers.

use axum::{body::Body, http};
use reenact_wire::{Block, Message, Reply, Role, Stop, ToolCall, Usage, write_reply, write_stream};
use serde_json::json;

use super::Call;

/// A reply is written in the API of the call, and streamed if it asks.
pub struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    content: Content,
    ends_early: bool,
}

enum Content {
    Reply(Reply),
    Raw(String),
}

impl Response {
    pub fn text(text: &str) -> Self {
        Self::reply(Block::Text(text.into()), Stop::End)
    }

    pub fn tool_call(name: &str, arguments: &str) -> Self {
        let call = ToolCall {
            id: "call_1".into(),
            name: name.into(),
            arguments: arguments.into(),
            extra: None,
        };
        Self::reply(Block::ToolCall(call), Stop::ToolCalls)
    }

    pub fn verdict(verdict: &str) -> Self {
        Self::text(&json!({"explanation": "Compared.", "verdict": verdict}).to_string())
    }

    /// An error whose retry need not wait.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        let body = json!({"error": {"type": code, "code": code, "message": message}});
        Self::raw(status, &body.to_string()).header("retry-after-ms", "1")
    }

    pub fn raw(status: u16, body: &str) -> Self {
        Self {
            status,
            headers: Vec::new(),
            content: Content::Raw(body.into()),
            ends_early: false,
        }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Changes the reply: its stop reason, usage, model or blocks.
    pub fn with(mut self, change: impl FnOnce(&mut Reply)) -> Self {
        if let Content::Reply(reply) = &mut self.content {
            change(reply);
        }
        self
    }

    /// Sends only the first half of the body.
    pub fn ending_early(mut self) -> Self {
        self.ends_early = true;
        self.header("retry-after-ms", "1")
    }

    fn reply(block: Block, stop: Stop) -> Self {
        let message = Message {
            role: Role::Assistant,
            content: vec![block],
        };
        let content = Content::Reply(Reply {
            model: None,
            message,
            stop,
            usage: None,
        });
        Self {
            content,
            ..Self::raw(200, "")
        }
    }

    /// A reply's usage: the script's, or else a token for four bytes sent and ten for the reply.
    pub(super) fn bill(&mut self, call: &Call) -> Option<Usage> {
        let Content::Reply(reply) = &mut self.content else {
            return None;
        };
        Some(*reply.usage.get_or_insert(Usage {
            input: call.body.len() as u64 / 4,
            output: 10,
            ..Usage::default()
        }))
    }

    pub(super) fn write(self, call: &Call) -> http::Response<Body> {
        let (mut body, content_type) = match self.content {
            Content::Raw(body) => (body.into_bytes(), "application/json"),
            Content::Reply(mut reply) => {
                reply.model.get_or_insert_with(|| call.model().into());
                if call.hints.stream {
                    (write_stream(call.api, &reply), "text/event-stream")
                } else {
                    (write_reply(call.api, &reply), "application/json")
                }
            }
        };
        if self.ends_early {
            body.truncate(body.len() / 2);
        }
        let mut response = http::Response::builder()
            .status(self.status)
            .header("content-type", content_type);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(body.into()).unwrap()
    }
}
