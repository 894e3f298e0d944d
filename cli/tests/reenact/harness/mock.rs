//! A loopback provider that speaks the three APIs, follows a script, and keeps what it received.

use std::{
    sync::{Arc, Condvar, Mutex},
    time::Duration,
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::DefaultBodyLimit,
    http::{self, HeaderMap, Uri},
};
use reenact_wire::{
    Api, Block, Hints, Message, Reply, Request, Role, Stop, ToolCall, Usage, read_request,
    write_reply, write_stream,
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, runtime::Runtime};

pub const APIS: [Api; 3] = [Api::Anthropic, Api::OpenAiChat, Api::OpenAiResponses];
/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(120);

type Script = dyn Fn(&Call) -> Response + Send + Sync;

pub struct Mock {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    shared: Arc<Shared>,
    runtime: Option<Runtime>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    script: Arc<Script>,
    calls: Vec<Arc<Call>>,
    billed: Vec<Usage>,
    held_from: usize,
}

impl Mock {
    pub fn new(script: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Self {
        let shared = Arc::new(Shared {
            state: Mutex::new(State {
                script: Arc::new(script),
                calls: Vec::new(),
                billed: Vec::new(),
                held_from: usize::MAX,
            }),
            changed: Condvar::new(),
        });
        let server = shared.clone();
        let serve = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let served = tokio::task::spawn_blocking(move || server.serve(&uri, headers, &body));
            served.await.unwrap()
        };
        let app = Router::new()
            .fallback(serve)
            .layer(DefaultBodyLimit::disable());
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, app).into_future());
        Self {
            origin,
            shared,
            runtime: Some(runtime),
        }
    }

    /// Follows another script from now on.
    pub fn switch_to(&self, script: impl Fn(&Call) -> Response + Send + Sync + 'static) {
        self.shared.state.lock().unwrap().script = Arc::new(script);
    }

    /// Every request so far, in order of arrival.
    pub fn calls(&self) -> Vec<Arc<Call>> {
        self.shared.state.lock().unwrap().calls.clone()
    }

    pub fn calls_where(&self, keep: impl Fn(&Call) -> bool) -> Vec<Arc<Call>> {
        self.calls().into_iter().filter(|call| keep(call)).collect()
    }

    pub fn count(&self) -> usize {
        self.shared.state.lock().unwrap().calls.len()
    }

    /// The usage of every reply so far.
    pub fn billed(&self) -> Vec<Usage> {
        self.shared.state.lock().unwrap().billed.clone()
    }

    /// Leaves requests of this number and later unanswered, and lets earlier ones go.
    pub fn hold_from(&self, number: usize) {
        self.shared.state.lock().unwrap().held_from = number;
        self.shared.changed.notify_all();
    }

    pub fn release(&self) {
        self.hold_from(usize::MAX);
    }

    /// Returns once this many requests have arrived.
    pub fn wait_for(&self, count: usize) {
        let arrived = self.shared.wait(|state| state.calls.len() >= count);
        assert!(arrived, "only {} of {count} calls came", self.count());
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.release();
        self.runtime.take().unwrap().shutdown_background();
    }
}

impl Shared {
    fn wait(&self, is_met: impl Fn(&State) -> bool) -> bool {
        let state = self.state.lock().unwrap();
        let waited = (self.changed).wait_timeout_while(state, PATIENCE, |state| !is_met(state));
        !waited.unwrap().1.timed_out()
    }

    fn serve(&self, uri: &Uri, headers: HeaderMap, body: &[u8]) -> http::Response<Body> {
        let mut call = Call::read(uri, headers, body);
        let (call, script) = {
            let mut state = self.state.lock().unwrap();
            call.number = state.calls.len();
            let call = Arc::new(call);
            state.calls.push(call.clone());
            (call, state.script.clone())
        };
        self.changed.notify_all();
        self.wait(|state| call.number < state.held_from);
        let mut response = script(&call);
        if let Content::Reply(reply) = &mut response.content {
            let usage = *reply.usage.get_or_insert(Usage {
                input: call.body.len() as u64 / 4,
                output: 10,
                ..Usage::default()
            });
            self.state.lock().unwrap().billed.push(usage);
        }
        response.write(&call)
    }
}

/// A request, as it arrived.
pub struct Call {
    /// Counted from 0.
    pub number: usize,
    pub api: Api,
    pub headers: HeaderMap,
    pub body: String,
    pub request: Request,
    pub hints: Hints,
}

impl Call {
    fn read(uri: &Uri, headers: HeaderMap, body: &[u8]) -> Self {
        let api = match uri.path() {
            "/v1/messages" => Api::Anthropic,
            "/v1/chat/completions" => Api::OpenAiChat,
            "/v1/responses" => Api::OpenAiResponses,
            other => panic!("no API has the path {other}"),
        };
        let (request, hints) = read_request(api, body).unwrap();
        Self {
            number: 0,
            api,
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
        let last = messages.rfind(|it| it.role == role && it.texts().next().is_some());
        last.map_or_else(String::new, |message| message.text().to_string())
    }
}

/// What a script answers. A reply is written in the API of the call, and streamed if it asks.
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

    fn write(self, call: &Call) -> http::Response<Body> {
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
