//! The loopback server.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State, rejection::BytesRejection},
    http::HeaderMap,
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
    serve::ListenerExt,
};
use reenact_wire::{Api, read_request, write_reply, write_stream};
use serde_json::json;
use tokio::{net::TcpListener, sync::oneshot};

use crate::{
    Settings,
    batch::{self, Ledger},
    dice::Dice,
    failure::{self, Fault},
    respond,
};

const MAX_BODY_BYTES: usize = 32 << 20;
const DRAW_HEADER: &str = "x-client-request-id";

/// A running simulator. It stops when dropped.
#[derive(Debug)]
pub struct Simulator {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Simulator {
    /// Serves on a free loopback port.
    pub async fn start(settings: Settings) -> io::Result<Self> {
        Self::start_on(0, settings).await
    }

    /// Serves on the given loopback port.
    pub async fn start_on(port: u16, settings: Settings) -> io::Result<Self> {
        settings
            .check()
            .map_err(|message| io::Error::new(io::ErrorKind::InvalidInput, message))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let address = listener.local_addr()?;
        let listener = listener.tap_io(|connection| {
            // A connection that refuses this is only slower.
            let _ = connection.set_nodelay(true);
        });
        let (stop, stopped) = oneshot::channel();
        let server = axum::serve(listener, router(settings)).with_graceful_shutdown(async {
            let _ = stopped.await;
        });
        tokio::spawn(server.into_future());
        Ok(Self {
            address,
            _stop: stop,
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its base URL, as that API's own SDK takes it.
    pub fn base_url(&self, api: Api) -> String {
        match api {
            Api::Anthropic => format!("http://{}", self.address),
            Api::OpenAiChat | Api::OpenAiResponses => format!("http://{}/v1", self.address),
        }
    }
}

#[derive(Default)]
pub(crate) struct Deployment {
    pub settings: Settings,
    pub ledger: Mutex<Ledger>,
    requests: AtomicU64,
    faults: AtomicU64,
    answers: AtomicU64,
}

fn router(settings: Settings) -> Router {
    let batches = if settings.batch.disabled {
        Router::new()
    } else {
        batch::routes()
    };
    Router::new()
        .route("/v1/messages", endpoint(Api::Anthropic))
        .route("/v1/chat/completions", endpoint(Api::OpenAiChat))
        .route("/v1/responses", endpoint(Api::OpenAiResponses))
        .route("/stats", get(stats))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .merge(batches)
        .with_state(Arc::new(Deployment {
            settings,
            ..Deployment::default()
        }))
}

fn endpoint(api: Api) -> MethodRouter<Arc<Deployment>> {
    post(move |state, headers, body| serve(api, state, headers, body))
}

async fn serve(
    api: Api,
    State(deployment): State<Arc<Deployment>>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let call = deployment.requests.fetch_add(1, Relaxed);
    let latency = Duration::from_millis(deployment.settings.latency_ms);
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    match body {
        Ok(body) => deployment.answer(api, call, &headers, &body),
        Err(error) => {
            failure::unread(api, error.status(), &error.body_text(), MAX_BODY_BYTES).into_response()
        }
    }
}

async fn stats(State(deployment): State<Arc<Deployment>>) -> Response {
    let mut counts = json!(deployment.ledger().counts());
    counts["requests"] = deployment.requests.load(Relaxed).into();
    counts["faults"] = deployment.faults.load(Relaxed).into();
    counts["answers"] = deployment.answers.load(Relaxed).into();
    failure::response(200, false, counts.to_string().into_bytes())
}

impl Deployment {
    fn answer(&self, api: Api, call: u64, headers: &HeaderMap, body: &[u8]) -> Response {
        let (request, hints) = match read_request(api, body) {
            Ok(read) => read,
            Err(error) => return failure::malformed(api, &error.to_string()).into_response(),
        };
        let counter = call.to_le_bytes();
        let draw = headers
            .get(DRAW_HEADER)
            .map_or(&counter[..], |id| id.as_bytes());
        let body = match respond(&self.settings, &request, draw) {
            Ok(reply) if hints.stream => write_stream(api, &reply),
            Ok(reply) => write_reply(api, &reply),
            Err(rejection) => return failure::rejected(api, &rejection).into_response(),
        };
        // Faults follow the call counter, not the draw, so that a retry can succeed.
        let dice = Dice::new(self.settings.seed).on("fault").nth(call);
        if dice.chance(self.settings.fault_rate) {
            self.faults.fetch_add(1, Relaxed);
            let fault = dice.on("kind").pick(&Fault::ALL);
            return fault.spoil(api, hints.stream, body);
        }
        self.answers.fetch_add(1, Relaxed);
        failure::response(200, hints.stream, body)
    }
}
