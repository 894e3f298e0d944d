//! The HTTP client that calls, live tools and the canary's proxy all begin from.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::{Response, Url, redirect};

const MAX_REDIRECTS: usize = 3;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// An HTTP client for the server at `url`, whose tries may take `timeout`.
pub fn client_builder(url: &Url, timeout: Duration) -> reqwest::ClientBuilder {
    // This fails only if a provider is installed already, and that one will do.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is far lighter to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("reenact/", env!("CARGO_PKG_VERSION")))
        // A connection must fail before the whole try does, or it would be counted as sent.
        .connect_timeout(CONNECT_TIMEOUT.min(timeout / 2))
        .referer(false)
        .redirect(same_origin_only(url));
    if url.scheme() == "http" {
        // Loading the system's roots is slow, and nothing here would use them.
        builder = builder.tls_certs_only([]);
    }
    if is_local(url) {
        builder = builder.no_proxy();
    }
    builder
}

/// Follows only the redirects that keep both the key's destination and the request's body.
fn same_origin_only(url: &Url) -> redirect::Policy {
    let origin = url.origin();
    redirect::Policy::custom(move |hop| {
        let safe = matches!(hop.status().as_u16(), 307 | 308) && hop.url().origin() == origin;
        if safe && hop.previous().len() <= MAX_REDIRECTS {
            hop.follow()
        } else {
            hop.stop()
        }
    })
}

/// Where a redirect leads, without the parts of an address that may hold a secret.
pub(crate) fn redirect_target(response: &Response) -> Option<String> {
    let location = response
        .headers()
        .get(LOCATION)
        .filter(|_| response.status().is_redirection())?;
    let target = response.url().join(location.to_str().ok()?).ok()?;
    Some(target.origin().ascii_serialization() + target.path())
}

/// Whether an address names this machine.
pub fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
    }
}

/// The message of the innermost error in a chain.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_which_hosts_bypass_the_proxy() {
        let local = |host| is_local(&Url::parse(&format!("http://{host}:8000")).unwrap());
        let own = [
            "LOCALHOST",
            "llm.localhost",
            "127.0.0.2",
            "[::1]",
            "0.0.0.0",
        ];
        assert_eq!(own.map(local), [true; 5]);
        assert_eq!(
            ["localhost.example", "notlocalhost", "192.0.2.1"].map(local),
            [false; 3]
        );
    }
}
