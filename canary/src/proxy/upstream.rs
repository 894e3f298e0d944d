//! A provider that the proxy forwards to.

use std::future::poll_fn;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Body, Frame};
use http_body_util::BodyExt;
use hyper::header::{HeaderValue, TRANSFER_ENCODING};
use hyper::upgrade::OnUpgrade;
use hyper::{HeaderMap, Method, Response, StatusCode};
use reenact_plan::Error;
use reenact_providers::{client_builder, is_local, root_cause};
use reenact_simulator::Simulator;
use reqwest::{Client, Request, Url, redirect};

use super::headers::MAX_HEADERS;
use super::idle::IdleTimer;
use super::refusal::Refusal;
use super::route::{Destination, Root};
use super::tunnel;
use super::upload::Upload;
use crate::settings::Canary;
use crate::settings::target::Target;

/// Under the 2 seconds after which the quickest servers close an idle connection. A call that meets
/// such a close cannot be sent again, since a server that took it and then died looks the same.
const KEEP_IDLE: Duration = Duration::from_secs(1);

/// The head of a caller's request, on its way to an upstream.
pub struct RequestHead {
    pub method: Method,
    pub destination: Destination,
    pub query: Option<String>,
    pub headers: HeaderMap,
}

/// A reply that has begun.
pub struct UpstreamReply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub length: Option<u64>,
    /// The start of the body, if that has been read.
    pub first: Option<Bytes>,
    pub body: Download,
    /// The upstream's end, if it has agreed to a WebSocket.
    pub websocket: Option<OnUpgrade>,
}

/// The body of an upstream's reply, which fails if it falls silent.
pub struct Download {
    body: reqwest::Body,
    idle: IdleTimer,
    is_waiting: bool,
}

pub struct Upstream {
    pub root: Root,
    /// The headers that the canary's file gives the provider, with its key if that was asked for.
    pub headers: HeaderMap,
    client: Client,
    timeout: Duration,
    /// A simulated provider stops when this is dropped.
    _simulator: Option<Simulator>,
}

impl Upstream {
    /// Starts any simulator. Calls bring their own credentials unless `with_key` is set.
    pub async fn new(canary: &Canary, target: &Target, with_key: bool) -> Result<Self, Error> {
        let (provider, source) = (&target.model.provider, &canary.file.experiment.source);
        let credential = with_key.then(|| provider.credential(source)).transpose()?;
        let (mut endpoint, _simulator) = provider.reach().await?;
        if let Some(credential) = credential {
            endpoint.credential = credential;
        }
        let complain = |why: String| canary.file.error(&["providers", target.provider()], why);
        let mut url =
            Url::parse(&endpoint.base_url).map_err(|error| complain(error.to_string()))?;
        if leads_to(&url, canary.listen) {
            return Err(complain(format!(
                "provider `{}` is at {}, which is this proxy; set its `base_url` to the real \
                 upstream, or unset ANTHROPIC_BASE_URL and OPENAI_BASE_URL where the proxy runs",
                target.provider(),
                endpoint.base_url
            )));
        }
        if !endpoint.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&endpoint.query);
        }
        let client = client_builder(&url, target.timeout())
            .redirect(redirect::Policy::none())
            // HTTP/2 would put all calls on one connection, where those past the server's limit wait.
            .http1_only()
            .http1_max_headers(MAX_HEADERS)
            .pool_idle_timeout(KEEP_IDLE);
        // The default cuts off an upstream that leaves a large body unread for 30 seconds.
        #[cfg(target_os = "linux")]
        let client = client.tcp_user_timeout(target.timeout());
        Ok(Self {
            client: (client.build()).map_err(|error| complain(root_cause(&error)))?,
            timeout: target.timeout(),
            headers: (endpoint.own_headers()).map_err(|error| complain(error.to_string()))?,
            root: Root::new(endpoint.api, url),
            _simulator,
        })
    }

    /// Sends a request, with the provider's headers where it has none of its own.
    pub async fn send(
        &self,
        request_head: RequestHead,
        body: Upload,
    ) -> Result<UpstreamReply, Refusal> {
        let url = (self.root).locate(&request_head.destination, request_head.query.as_deref());
        let mut request = Request::new(request_head.method, url);
        request.headers_mut().clone_from(&self.headers);
        request.headers_mut().extend(request_head.headers);
        if body.length().is_none() {
            // Without it, the client would take a GET to have no body.
            (request.headers_mut()).insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
        }
        // The client's own timeout would count the time that the upload takes.
        let mut idle = IdleTimer::new(body.progress.clone(), self.timeout);
        *request.body_mut() = Some(reqwest::Body::wrap(body));
        let response = tokio::select! {
            biased;
            response = self.client.execute(request) => response,
            refusal = poll_fn(|context| idle.poll(context)) => return Err(refusal),
        };
        let response = response.map_err(|error| match idle.progress.has_broken_off() {
            true => Refusal::BrokenBody,
            false => refusal(error),
        })?;
        let (mut head, body) = Response::<reqwest::Body>::from(response).into_parts();
        let has_agreed = head.status == StatusCode::SWITCHING_PROTOCOLS
            && tunnel::names_websocket(&head.headers);
        Ok(UpstreamReply {
            status: head.status,
            websocket: head.extensions.remove().filter(|_| has_agreed),
            headers: head.headers,
            length: body.size_hint().exact(),
            first: None,
            body: Download {
                body,
                idle,
                is_waiting: false,
            },
        })
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = Refusal;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Refusal>>> {
        let polled = Pin::new(&mut self.body).poll_frame(context);
        let was_waiting = std::mem::replace(&mut self.is_waiting, polled.is_pending());
        if polled.is_ready() {
            return polled.map_err(refusal);
        }
        // Time spent waiting for the client does not count as the upstream being idle.
        if !was_waiting {
            self.idle.progress.advance();
        }
        self.idle.poll(context).map(|refusal| Some(Err(refusal)))
    }
}

impl UpstreamReply {
    /// Waits for the first bytes of the body, and keeps them for the client.
    pub async fn peek(&mut self) -> Result<&[u8], Refusal> {
        let frame = self.body.frame().await.transpose()?;
        self.first = frame.and_then(|frame| frame.into_data().ok());
        Ok(self.first.as_deref().unwrap_or_default())
    }
}

fn refusal(error: reqwest::Error) -> Refusal {
    if error.is_timeout() && !error.is_connect() {
        return Refusal::Silent;
    }
    Refusal::Unreachable(root_cause(&error.without_url()))
}

/// Whether `url` plainly names the address that the proxy listens on. `Via` finds the other loops.
fn leads_to(url: &Url, listen: SocketAddr) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_its_address = match host.parse::<IpAddr>() {
        Ok(address) => address == listen.ip(),
        Err(_) => is_local(url) && listen.ip().is_loopback(),
    };
    url.port_or_known_default() == Some(listen.port())
        && (is_its_address || is_local(url) && listen.ip().is_unspecified())
}
