//! A loopback provider that speaks every API, follows a script, and keeps what it received.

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
use reenact_wire::{Api, Usage};
use tokio::{net::TcpListener, runtime::Runtime};

use super::{Call, Response};

/// The APIs that have one path for all models, and take batches.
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

    /// Their cost, at the price that a project's models have by default.
    pub fn spent_usd(&self) -> f64 {
        let millionths = |usage: &Usage| usage.total_input() + 2 * usage.output;
        self.billed().iter().map(millionths).sum::<u64>() as f64 / 1e6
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
        let usage = response.bill(&call);
        self.state.lock().unwrap().billed.extend(usage);
        response.write(&call)
    }
}
