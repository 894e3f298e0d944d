//! A loopback service behind a plain URL, which follows a script and keeps what it received.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::Body,
    http::{HeaderMap, Response},
};
use serde_json::Value;
use tokio::{net::TcpListener, runtime::Runtime};

type Script = dyn Fn(&Value) -> Response<Body> + Send + Sync;

pub struct Service {
    pub url: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

struct State {
    script: Box<Script>,
    received: Vec<(HeaderMap, String)>,
}

impl Service {
    pub fn new(script: impl Fn(&Value) -> Response<Body> + Send + Sync + 'static) -> Self {
        let (script, received) = (Box::new(script), Vec::new());
        let state = Arc::new(Mutex::new(State { script, received }));
        let shared = state.clone();
        let serve = move |headers: HeaderMap, body: String| async move {
            let mut state = shared.lock().unwrap();
            let response = (state.script)(&serde_json::from_str(&body).unwrap_or_default());
            state.received.push((headers, body));
            response
        };
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/tools", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, Router::new().fallback(serve)).into_future());
        Self {
            url,
            state,
            _runtime: runtime,
        }
    }

    pub fn switch_to(&self, script: impl Fn(&Value) -> Response<Body> + Send + Sync + 'static) {
        self.state.lock().unwrap().script = Box::new(script);
    }

    /// The setting that makes `price` live here, with `more` in its table.
    pub fn setting(&self, more: &str) -> String {
        format!(
            "live = [{{ tools = ['price'], url = '{}', {more} }}]",
            self.url
        )
    }

    pub fn bodies(&self) -> Vec<String> {
        let received = &self.state.lock().unwrap().received;
        let mut bodies: Vec<_> = received.iter().map(|(_, body)| body.clone()).collect();
        bodies.sort();
        bodies
    }

    pub fn first_header(&self, name: &str) -> String {
        let (headers, _) = &self.state.lock().unwrap().received[0];
        headers[name].to_str().unwrap().to_owned()
    }
}

pub fn reply(status: u16, body: impl Into<Body>) -> Response<Body> {
    Response::builder()
        .status(status)
        .body(body.into())
        .unwrap()
}

/// The logged facts of the item asked about, and one that the log lacks.
pub fn catalogue(call: &Value) -> Response<Body> {
    let sku = call.get("arguments").unwrap_or(call)["sku"]
        .as_str()
        .unwrap();
    let n: usize = sku.trim_start_matches("B-").parse().unwrap();
    let (price, count) = (1000 + 50 * n, 40 + n);
    reply(
        200,
        format!("${price} a drum today; {count} in stock, 777 on order"),
    )
}
