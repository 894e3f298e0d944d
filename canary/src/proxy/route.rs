//! What a request's path asks for, and where that is on an upstream.

use hyper::{Method, Uri};
use percent_encoding::percent_decode_str;
use reenact_wire::Api;
use reqwest::Url;

const VERSION: &str = "/v1";

/// The folder of an upstream that holds `/messages`, `/chat/completions`, `/models` and the rest.
#[derive(Clone)]
pub(super) struct Root {
    url: Url,
    /// With no trailing slash.
    path: String,
}

impl Root {
    /// `url` is the provider's base URL with its query.
    pub(super) fn new(api: Api, url: Url) -> Self {
        let version = if api == Api::Anthropic { VERSION } else { "" };
        let path = format!("{}{version}", url.path().trim_end_matches('/'));
        Self { url, path }
    }

    pub(super) fn url(&self) -> &Url {
        &self.url
    }

    /// The part of `path` below the root. An application's base URL may end in `/v1`, in the
    /// upstream's own prefix or in nothing, and its SDK may add a `/v1` more.
    pub(super) fn below<'a>(&self, path: &'a str) -> &'a str {
        let mut rest = without_folder(path, &self.path).unwrap_or(path);
        while let Some(shorter) = without_folder(rest, VERSION) {
            rest = shorter;
        }
        rest
    }

    /// The address of `rest`, with the caller's query and what the provider's adds to it.
    pub(super) fn locate(&self, rest: &str, query: Option<&str>) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}{rest}", self.path));
        url.set_query(query);
        for (name, value) in self.url.query_pairs() {
            if url.query_pairs().all(|(given, _)| given != name) {
                url.query_pairs_mut().append_pair(&name, &value);
            }
        }
        url
    }
}

fn without_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    (path.strip_prefix(folder)).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The API of a model call at this path below the root.
pub(super) fn model_api(method: &Method, rest: &str) -> Option<Api> {
    let rest = rest.trim_end_matches('/');
    [Api::Anthropic, Api::OpenAiChat, Api::OpenAiResponses]
        .into_iter()
        .find(|api| method == Method::POST && api.path().trim_start_matches(VERSION) == rest)
}

/// Whether a request names only a path, and one that no server would read as leading upwards.
pub(super) fn stays_below(method: &Method, uri: &Uri) -> bool {
    let path = percent_decode_str(uri.path()).decode_utf8_lossy();
    // Java's servers ignore what follows a semicolon in a segment.
    let mut segments = path.split(['/', '\\', ';']);
    method != Method::CONNECT
        && uri.authority().is_none()
        && path.starts_with('/')
        && segments.all(|segment| segment != "..")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn locate(api: Api, base: &str, target: &str) -> String {
        let (root, uri) = (
            Root::new(api, base.parse().unwrap()),
            target.parse::<Uri>().unwrap(),
        );
        root.locate(root.below(uri.path()), uri.query()).into()
    }

    #[test]
    fn every_usual_base_url_leads_to_the_same_place() {
        for prefix in ["", "/v1", "/v1/v1", "/team/v1"] {
            let target = format!("{prefix}/messages?beta=true");
            let found = locate(Api::Anthropic, "https://up.example/team", &target);
            assert_eq!(found, "https://up.example/team/v1/messages?beta=true");
        }
        for prefix in ["", "/v1", "/v1beta/openai"] {
            let target = format!("{prefix}/models");
            let found = locate(Api::OpenAiChat, "https://up.example/v1beta/openai", &target);
            assert_eq!(found, "https://up.example/v1beta/openai/models");
        }
    }

    #[test]
    fn the_callers_query_wins_over_the_providers() {
        let found = locate(
            Api::OpenAiChat,
            "http://up.example?a=1&b=2",
            "/files?b=x%20y",
        );
        assert_eq!(found, "http://up.example/files?b=x%20y&a=1");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_path_that_is_let_through_stays_below_the_root(
            path in r"(/|/|\\|\.|\.\.|%2e|%2E|%2f|@|:|;|a|v1){0,8}",
        ) {
            let root = Root::new(Api::OpenAiChat, "http://up.example/team/v1".parse().unwrap());
            if let Ok(uri) = format!("/{path}").parse::<Uri>() && stays_below(&Method::GET, &uri) {
                let url = root.locate(root.below(uri.path()), None);
                prop_assert!(url.as_str().starts_with("http://up.example/team/v1"), "{url}");
            }
        }
    }
}
