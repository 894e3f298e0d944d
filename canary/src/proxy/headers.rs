//! Which headers are forwarded, in each direction.

use hyper::HeaderMap;
use hyper::header::{CONNECTION, CONTENT_LENGTH, EXPECT, HOST, HeaderName, HeaderValue, VIA};

/// This is well over what any server takes, so that only the upstream's limit applies.
pub const MAX_HEADERS: usize = 512;
pub const EVENT: &str = "x-reenact-event";
const OWN_PREFIX: &str = "x-reenact-";
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// Any other header may hold a credential, so another provider gets only these.
const HARMLESS: [&str; 8] = [
    "accept",
    "accept-encoding",
    "anthropic-beta",
    "anthropic-version",
    "content-type",
    "openai-beta",
    "user-agent",
    "via",
];

/// This process's name in `Via`, by which it detects a request that has looped back to it.
pub struct Via(String);

impl Via {
    pub fn new() -> Self {
        Self(format!("1.1 reenact-{:016x}", fastrand::u64(..)))
    }

    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let is_named = |hops: &HeaderValue| hops.to_str().is_ok_and(|hops| hops.contains(&self.0));
        headers.get_all(VIA).iter().any(is_named)
    }
}

/// A caller's headers, as the upstream gets them.
pub fn for_upstream(mut headers: HeaderMap, via: &Via) -> HeaderMap {
    remove_hop_by_hop(&mut headers);
    let reenact_headers = (headers.keys()).filter(|name| name.as_str().starts_with(OWN_PREFIX));
    let reenact_headers: Vec<_> = reenact_headers.cloned().collect();
    for name in reenact_headers.into_iter().chain([HOST, EXPECT]) {
        headers.remove(name);
    }
    // The HTTP client sets the length again, except for an empty body.
    if headers
        .get(CONTENT_LENGTH)
        .is_some_and(|length| length != "0")
    {
        headers.remove(CONTENT_LENGTH);
    }
    if let Ok(hop) = HeaderValue::from_str(&via.0) {
        headers.append(VIA, hop);
    }
    headers
}

/// The headers that another provider may see, without those that are `configured` for it.
pub fn for_other_provider(headers: &HeaderMap, configured: &HeaderMap) -> HeaderMap {
    (headers.iter())
        .filter(|(name, _)| HARMLESS.contains(&name.as_str()) && !configured.contains_key(*name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

pub fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let named: Vec<HeaderName> = (headers.get_all(CONNECTION).iter())
        .flat_map(|names| names.to_str().unwrap_or_default().split(','))
        .filter_map(|name| name.trim().parse().ok())
        .collect();
    for name in named.iter().map(HeaderName::as_str).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}
