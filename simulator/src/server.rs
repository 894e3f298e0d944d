//! The loopback server.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use reenact_wire::{Api, read_request, read_route, write_reply, write_stream};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::batch::{Handled, ok};
use crate::deployment::{Deployment, Shared};
use crate::dice::Dice;
use crate::failure::{self, Fault};
use crate::imitation::Imitation;
use crate::{Settings, apis, respond};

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
        settings
            .check()
            .map_err(|message| io::Error::new(io::ErrorKind::InvalidInput, message))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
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

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its base URL, as that API's own SDK takes it.
    pub fn base_url(&self, api: Api) -> String {
        format!("http://{}{}", self.address, base_path(api))
    }
}

/// Every API is served under `/v1`, unless its own path has a version.
fn base_path(api: Api) -> &'static str {
    if api.path().starts_with("/v1") {
        ""
    } else {
        "/v1"
    }
}

fn router(settings: Settings) -> Router {
    let batches = if settings.batch.disabled {
        Router::new()
    } else {
        apis::batch_routes()
    };
    let mut calls = Router::new();
    for imitation in apis::AT_ONE_PATH {
        let path = [base_path(imitation.api), imitation.api.path()].concat();
        let handler = move |state, headers, body| serve(imitation, state, headers, body);
        calls = calls.route(&path, post(handler));
    }
    calls
        .route("/stats", get(stats))
        .fallback(serve_by_model)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .merge(batches)
        .with_state(Arc::new(Deployment {
            settings,
            ..Deployment::default()
        }))
}

async fn serve(
    api: &Imitation,
    State(deployment): Shared,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Handled {
    let call = deployment.requests.fetch_add(1, Relaxed);
    let latency = Duration::from_millis(deployment.settings.latency_ms);
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let body = body.map_err(|error| {
        failure::unread(api, error.status(), &error.body_text(), MAX_BODY_BYTES)
    })?;
    deployment.answer(api, call, &headers, &body)
}

async fn serve_by_model(
    deployment: Shared,
    uri: Uri,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Response {
    let routed = read_route(uri.path(), body.as_deref().unwrap_or_default());
    let found = routed.and_then(|(api, named)| {
        Some((
            apis::BY_MODEL.into_iter().find(|own| own.api == api)?,
            named,
        ))
    });
    match found {
        Some((api, named)) => serve(api, deployment, headers, body.map(|_| named.into()))
            .await
            .into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn stats(State(deployment): Shared) -> Response {
    let mut counts = json!(deployment.batch_store().counts());
    counts["requests"] = deployment.requests.load(Relaxed).into();
    counts["faults"] = deployment.faults.load(Relaxed).into();
    counts["answers"] = deployment.answers.load(Relaxed).into();
    ok(&counts)
}

impl Deployment {
    fn answer(&self, api: &Imitation, call: u64, headers: &HeaderMap, body: &[u8]) -> Handled {
        let (request, hints) = read_request(api.api, body)
            .map_err(|error| failure::malformed(api, &error.to_string()))?;
        let counter = call.to_le_bytes();
        let draw = headers
            .get(DRAW_HEADER)
            .map_or(&counter[..], |id| id.as_bytes());
        let body = match respond(&self.settings, &request, draw) {
            Ok(reply) if hints.stream => write_stream(api.api, &reply),
            Ok(reply) => write_reply(api.api, &reply),
            Err(rejection) => return Err(failure::rejected(api, &rejection)),
        };
        // Faults follow the call counter, not the draw, so that a retry can succeed.
        let dice = Dice::new(self.settings.seed).on("fault").nth(call);
        if dice.chance(self.settings.fault_rate) {
            self.faults.fetch_add(1, Relaxed);
            let fault = dice.on("kind").pick(&Fault::ALL);
            return Ok(fault.response(api, hints.stream, body));
        }
        self.answers.fetch_add(1, Relaxed);
        Ok(failure::response(200, hints.stream, body))
    }
}
