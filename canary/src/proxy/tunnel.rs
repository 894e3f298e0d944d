//! Carries a WebSocket, unread, once the upstream has agreed to it.

use hyper::HeaderMap;
use hyper::header::{CONNECTION, HeaderValue, UPGRADE};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;

use super::intake::InFlight;

const WEBSOCKET: &str = "websocket";

/// Both ends of a WebSocket. They can be used once the reply's head has been sent.
#[derive(Clone)]
pub struct Tunnel {
    pub client: OnUpgrade,
    pub upstream: OnUpgrade,
    pub _in_flight: InFlight,
}

/// The client's end, if it asks for a WebSocket. Any other protocol could carry requests past the
/// guards on their paths.
pub fn asked_for(head: &mut Parts) -> Option<OnUpgrade> {
    (head.extensions.remove()).filter(|_| names_websocket(&head.headers))
}

pub fn names_websocket(headers: &HeaderMap) -> bool {
    (headers.get(UPGRADE))
        .is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(WEBSOCKET.as_ref()))
}

/// These headers are hop-by-hop, so the proxy must set them again.
pub fn announce(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static(WEBSOCKET));
}

impl Tunnel {
    pub async fn carry(self) {
        if let (Ok(client), Ok(upstream)) = tokio::join!(self.client, self.upstream) {
            // When one end fails, the other learns of it by being closed.
            let _ =
                copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(upstream)).await;
        }
    }
}
