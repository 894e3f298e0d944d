//! Who may use the proxy.

use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HOST, HeaderValue, ORIGIN};
use reenact_providers::is_local;
use reqwest::Url;

use super::refusal::Refusal;
use crate::settings::token::Token;

const TOKEN: &str = "x-reenact-token";

pub struct Access {
    pub token: Option<Token>,
}

impl Access {
    /// Admits a request for the upstream. Its `Authorization` header is meant for the upstream, and
    /// is removed only if it holds the proxy's token.
    pub fn admit_forwarded(&self, headers: &mut HeaderMap) -> Result<(), Refusal> {
        if self.bears_token(headers) {
            headers.remove(AUTHORIZATION);
        }
        self.admit(headers)
    }

    pub fn admit_own(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        if self.bears_token(headers) {
            return Ok(());
        }
        self.admit(headers)
    }

    fn admit(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let is_token = |value: &HeaderValue| self.is_token(value.as_bytes());
        match self.token {
            Some(_) if !headers.get(TOKEN).is_some_and(is_token) => Err(Refusal::Token),
            None if may_be_a_browser(headers) => Err(Refusal::Browser),
            _ => Ok(()),
        }
    }

    fn bears_token(&self, headers: &HeaderMap) -> bool {
        (headers.get(AUTHORIZATION))
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .is_some_and(|(_, given)| self.is_token(given.as_bytes()))
    }

    fn is_token(&self, given: &[u8]) -> bool {
        self.token
            .as_ref()
            .is_some_and(|token| token.matches(given))
    }
}

/// Browsers send `Origin` or `Sec-Fetch-Site`. The `Host` check catches a site whose name was made
/// to resolve to loopback.
fn may_be_a_browser(headers: &HeaderMap) -> bool {
    let names_loopback = |host: &HeaderValue| {
        let url = Url::parse(&format!("http://{}", host.to_str().unwrap_or_default()));
        url.is_ok_and(|url| is_local(&url))
    };
    headers.contains_key(ORIGIN)
        || (headers.get("sec-fetch-site")).is_some_and(|site| site != "none")
        || !headers.get(HOST).is_none_or(names_loopback)
}
