//! The real binary serving a canary, and an application's view of it.

use std::{
    thread,
    time::{Duration, Instant},
};

use reenact_wire::Api;
use reqwest::{Client, Method, header::HeaderMap, redirect};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::harness::{Output, Project, Running};

/// Only so that a broken test ends.
pub const PATIENCE: Duration = Duration::from_secs(60);
const SERVE: &str = "canary serve canary.toml --json";
const BASE: &str = r#"
incumbent = "old"
candidate = "new"
listen = "127.0.0.1:0"
out = "canary"
"#;

/// A folder with a `canary.toml` as [`configure`] writes it.
pub fn project(origin: &str, api: Api, settings: &str) -> Project {
    let project = Project::empty();
    configure(&project, origin, api, settings);
    project
}

/// Writes `canary.toml`: `settings` laid over incumbent `old` and candidate `new` on provider
/// `mock`, which speaks `api` at `origin`. The canary's folder is `canary`.
pub fn configure(project: &Project, origin: &str, api: Api, settings: &str) {
    let speaks = format!("providers.mock.api = {}", json!(api));
    project.write_settings("canary.toml", origin, &[BASE, &speaks, settings]);
}

/// The path that an official SDK posts a call to.
pub fn path_of(api: Api) -> String {
    format!("/v1{}", api.path().trim_start_matches("/v1"))
}

/// The body of a call that asks model `old` one question.
pub fn question(api: Api, text: &str, stream: bool) -> Value {
    let messages = json!([{"role": "user", "content": text}]);
    match api {
        Api::OpenAiResponses => json!({"model": "old", "input": messages, "stream": stream}),
        _ => json!({"model": "old", "max_tokens": 100, "messages": messages, "stream": stream}),
    }
}

/// Returns once `is_met`.
#[track_caller]
pub fn wait_until(what: &str, mut is_met: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_met() {
        assert!(start.elapsed() < PATIENCE, "never came about: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// `reenact canary serve canary.toml`, ready for calls. Dropping this kills it.
pub struct Served {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    /// The line that it printed on starting.
    pub started: Value,
    pub process: Running,
    token: Option<String>,
    client: Client,
    runtime: Runtime,
}

impl Served {
    #[track_caller]
    pub fn start(project: &Project) -> Self {
        Self::attach(project.start(SERVE))
    }

    /// Starts it where no file can grow past this many blocks of 512 bytes, as on a full disk.
    #[cfg(unix)]
    #[track_caller]
    pub fn start_with_file_limit(project: &Project, blocks: u32) -> Self {
        Self::attach(project.start_with_file_limit(blocks, SERVE))
    }

    /// Starts it under these options of `ulimit`.
    #[cfg(unix)]
    #[track_caller]
    pub fn start_with_limit(project: &Project, limit: &str) -> Self {
        Self::attach(project.start_with_limit(limit, SERVE))
    }

    /// Waits for a `canary serve … --json` to listen.
    #[track_caller]
    pub fn attach(mut process: Running) -> Self {
        let Some(line) = process.next_line() else {
            panic!("it did not start:\n{}", process.finish().stderr);
        };
        let started: Value = serde_json::from_str(&line).unwrap();
        let port = started["listen"].as_str().unwrap().rsplit(':').next();
        #[allow(deprecated, reason = "nothing here uses TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = (Client::builder().no_proxy().tls_certs_only([]))
            .redirect(redirect::Policy::none())
            .timeout(PATIENCE);
        let mut runtime = Builder::new_multi_thread();
        Self {
            origin: format!("http://127.0.0.1:{}", port.unwrap()),
            started,
            process,
            token: None,
            client: client.build().unwrap(),
            runtime: runtime.worker_threads(1).enable_all().build().unwrap(),
        }
    }

    /// Sends this token with every request from now on.
    pub fn with_token(mut self, token: &str) -> Self {
        self.token = Some(token.into());
        self
    }

    /// Posts a model call and reads its whole reply.
    #[track_caller]
    pub fn call(&self, api: Api, body: &Value) -> Answer {
        self.call_with(api, &[], body)
    }

    #[track_caller]
    pub fn call_with(&self, api: Api, headers: &[(&str, &str)], body: &Value) -> Answer {
        self.post(&path_of(api), headers, body.to_string())
    }

    #[track_caller]
    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Answer {
        self.open(Method::POST, path, headers, body).finish()
    }

    #[track_caller]
    pub fn get(&self, path: &str, headers: &[(&str, &str)]) -> Answer {
        self.open(Method::GET, path, headers, "").finish()
    }

    /// Posts a model call, and returns when the head of its reply has come.
    #[track_caller]
    pub fn stream(&self, api: Api, body: &Value) -> Stream<'_> {
        self.open(Method::POST, &path_of(api), &[], body.to_string())
    }

    #[track_caller]
    pub fn open(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> Stream<'_> {
        let mut request = self.client.request(method, self.origin.clone() + path);
        let body = body.into();
        if !body.is_empty() {
            request = request.body(body);
            if !headers.iter().any(|(name, _)| *name == "content-type") {
                request = request.header("content-type", "application/json");
            }
        }
        let token = self
            .token
            .as_deref()
            .map(|token| ("x-reenact-token", token));
        for (name, value) in headers.iter().copied().chain(token) {
            request = request.header(name, value);
        }
        let response = self.runtime.block_on(async { request.send().await });
        let response = response.unwrap();
        Stream {
            so_far: Answer {
                status: response.status().as_u16(),
                headers: response.headers().clone(),
                body: Vec::new(),
                is_whole: false,
            },
            response,
            runtime: &self.runtime,
        }
    }

    /// `POST /feedback`
    #[track_caller]
    pub fn flag(&self, id: &str, corrected: bool) -> Answer {
        let body = json!({"id": id, "corrected": corrected});
        self.post("/feedback", &[], body.to_string())
    }

    /// One series, such as `dropped_total{reason="event_write"}`, or the sum of a family, such as
    /// `dropped_total`. Names are given without `reenact_canary_`.
    #[track_caller]
    pub fn metric(&self, series: &str) -> f64 {
        let page = self.get("/metrics", &[]).has_status(200).text();
        let values: Vec<f64> = (page.lines())
            .filter_map(|line| line.strip_prefix("reenact_canary_")?.strip_prefix(series))
            .filter(|rest| rest.starts_with([' ', '{']))
            .map(|rest| rest.rsplit(' ').next().unwrap().parse().unwrap())
            .collect();
        assert!(!values.is_empty(), "{series} is not in:\n{page}");
        values.iter().sum()
    }

    /// Returns once [`Self::metric`] is at least `count`.
    #[track_caller]
    pub fn wait_for_metric(&self, series: &str, count: usize) {
        let what = format!("{series} reaching {count}");
        wait_until(&what, || self.metric(series) >= count as f64);
    }

    /// Sends SIGTERM and waits for exit code 0. Everything is on disk by then.
    #[cfg(unix)]
    #[track_caller]
    pub fn stop(self) -> Output {
        self.process.signal("TERM");
        self.process.finish().exits(0)
    }

    /// Sends SIGKILL and waits for its end.
    pub fn kill(self) {
        drop(self.process);
    }
}

/// A reply that is still coming. Dropping this hangs up.
pub struct Stream<'a> {
    pub so_far: Answer,
    response: reqwest::Response,
    runtime: &'a Runtime,
}

impl Stream<'_> {
    /// Reads one more chunk. False means that the body has ended, cleanly or not.
    pub fn read_chunk(&mut self) -> bool {
        match self.runtime.block_on(self.response.chunk()) {
            Ok(Some(chunk)) => {
                self.so_far.body.extend(chunk);
                return true;
            }
            Ok(None) => self.so_far.is_whole = true,
            Err(error) => assert!(!error.is_timeout(), "the reply never ended"),
        }
        false
    }

    #[track_caller]
    pub fn read_until(&mut self, words: &str) {
        while !self.so_far.text().contains(words) {
            assert!(self.read_chunk(), "no {words:?} in {}", self.so_far.text());
        }
    }

    pub fn finish(mut self) -> Answer {
        while self.read_chunk() {}
        self.so_far
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Whether the body ended as HTTP says it should, and did not break off.
    pub is_whole: bool,
}

impl Answer {
    #[track_caller]
    pub fn has_status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{:.2000}", self.text());
        self
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// The id in `x-reenact-event`.
    #[track_caller]
    pub fn event(&self) -> String {
        self.header("x-reenact-event").expect("no event id").into()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}
