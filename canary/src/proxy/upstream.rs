//! A provider that the proxy forwards to.

use std::net::{IpAddr, SocketAddr};

use bytes::Bytes;
use http_body::Body;
use http_body_util::BodyExt;
use hyper::{HeaderMap, Method, Response, StatusCode};
use reenact_orchestrator::Error;
use reenact_providers::{client_builder, is_local, root_cause};
use reqwest::{Client, Request, Url, redirect};

use super::refusal::Refusal;
use super::route::Root;
use crate::settings::{Canary, Route, Target};

/// A caller's request, on its way to an upstream.
pub(super) struct Outbound {
    pub(super) method: Method,
    /// Its path below the upstream's root.
    pub(super) rest: String,
    pub(super) query: Option<String>,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

/// A reply that has begun.
pub(super) struct Arrival {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    /// The body's length, if the upstream said.
    pub(super) length: Option<u64>,
    /// The start of the body, if that has been read.
    pub(super) first: Option<Bytes>,
    pub(super) body: reqwest::Body,
}

pub(super) struct Upstream {
    pub(super) root: Root,
    /// Those that the file gives the provider, and its key if that was asked for.
    pub(super) headers: HeaderMap,
    client: Client,
    _route: Route,
}

impl Upstream {
    pub(super) fn new(canary: &Canary, target: &Target, route: Route) -> Result<Self, Error> {
        let complain = |why: String| canary.file.error(&["providers", target.provider()], why);
        let endpoint = &route.endpoint;
        let mut url = Url::parse(&endpoint.base_url).map_err(|it| complain(it.to_string()))?;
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
            .read_timeout(target.timeout())
            .build();
        Ok(Self {
            client: client.map_err(|error| complain(root_cause(&error)))?,
            headers: (endpoint.own_headers()).map_err(|error| complain(error.to_string()))?,
            root: Root::new(endpoint.api, url),
            _route: route,
        })
    }

    /// Sends a request, with the provider's headers where it has none of its own.
    pub(super) async fn send(&self, outbound: Outbound) -> Result<Arrival, Refusal> {
        let url = self.root.locate(&outbound.rest, outbound.query.as_deref());
        let mut request = Request::new(outbound.method, url);
        request.headers_mut().clone_from(&self.headers);
        request.headers_mut().extend(outbound.headers);
        *request.body_mut() = Some(outbound.body.into());
        let response = self.client.execute(request).await.map_err(refusal)?;
        let (head, body) = Response::<reqwest::Body>::from(response).into_parts();
        Ok(Arrival {
            status: head.status,
            headers: head.headers,
            length: body.size_hint().exact(),
            first: None,
            body,
        })
    }
}

impl Arrival {
    /// Waits for the first bytes of the body, and keeps them for the client.
    pub(super) async fn peek(&mut self) -> Result<&[u8], Refusal> {
        let frame = self.body.frame().await.transpose().map_err(refusal)?;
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
