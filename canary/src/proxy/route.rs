//! What a request's path asks for, and where that is on an upstream.

use hyper::{Method, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reenact_wire::Api;
use reqwest::Url;

use crate::apis;

const VERSION: &str = "/v1";
/// Azure's classic routes lie in this folder, beside its `/v1`.
const AZURE: &str = "/openai";
const DEPLOYMENTS: &str = "/deployments/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The folder of an upstream that holds `/messages`, `/chat/completions`, `/models` and the rest.
#[derive(Clone)]
pub struct Root {
    url: Url,
    /// The root's path, with no trailing slash.
    path: String,
    /// Where Azure's classic routes would be on this upstream.
    azure: String,
    /// The deployment that the base URL ends in, if it does.
    deployment: Option<String>,
}

/// A path on an upstream.
#[derive(Clone)]
pub struct Destination {
    folder: String,
    /// The deployment in that folder, as a path spells it. Azure takes it for the model.
    deployment: Option<String>,
    rest: String,
}

impl Root {
    /// `url` is the provider's base URL with its query.
    pub fn new(api: Api, url: Url) -> Self {
        let sdk_adds_version = without_folder(api.path(), VERSION).is_some();
        let version = if sdk_adds_version { VERSION } else { "" };
        let path = format!("{}{version}", url.path().trim_end_matches('/'));
        let in_base = (path.rsplit_once(DEPLOYMENTS))
            .filter(|(folder, name)| folder.ends_with(AZURE) && !name.contains('/'));
        let azure = match (in_base, path.strip_suffix(VERSION).unwrap_or(&path)) {
            (Some((folder, _)), _) => folder.to_owned(),
            (None, folder) if folder.ends_with(AZURE) => folder.to_owned(),
            (None, _) => format!("{path}{AZURE}"),
        };
        Self {
            deployment: in_base.map(|(_, name)| name.to_owned()),
            url,
            path,
            azure,
        }
    }

    /// Whether the base URL names one of Azure's deployments, so that every call goes to it.
    pub fn is_a_deployment(&self) -> bool {
        self.deployment.is_some()
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The part of `path` below the root. An application's base URL may end in `/v1`, in the
    /// upstream's own prefix or in nothing, and its SDK may add a `/v1` more.
    pub fn below<'a>(&self, path: &'a str) -> &'a str {
        let mut rest = without_folder(path, &self.path).unwrap_or(path);
        while let Some(shorter) = without_folder(rest, VERSION) {
            rest = shorter;
        }
        rest
    }

    pub fn find(&self, path: &str) -> Destination {
        let rest = self.below(path);
        let classic = (without_folder(rest, &self.azure).or(without_folder(rest, AZURE)))
            .or((self.azure == self.path).then_some(rest));
        let Some(rest) = classic.filter(|_| !self.is_a_deployment()) else {
            return self.at_root(rest);
        };
        let named = (rest.strip_prefix(DEPLOYMENTS))
            .and_then(|rest| rest.split_at_checked(rest.find('/')?));
        Destination {
            folder: self.azure.clone(),
            deployment: named.map(|(name, _)| name.to_owned()),
            rest: named.map_or(rest, |(_, rest)| rest).to_owned(),
        }
    }

    /// Where `model` takes a model call that was written for another upstream.
    pub fn counterpart(&self, call: &Destination, model: &str) -> Destination {
        let rest = call.route();
        // Azure's classic routes demand a version, and no other API has one by that name.
        let is_classic = self
            .url
            .query_pairs()
            .any(|(name, _)| name == "api-version")
            && !self.path.ends_with(VERSION);
        if call.deployment.is_none() || !is_classic || self.is_a_deployment() {
            return self.at_root(rest);
        }
        Destination {
            folder: self.azure.clone(),
            rest: rest.to_owned(),
            ..call.with_model(model)
        }
    }

    fn at_root(&self, rest: &str) -> Destination {
        let folder = match self.is_a_deployment() {
            true => &self.azure,
            false => &self.path,
        };
        Destination {
            folder: folder.clone(),
            deployment: self.deployment.clone(),
            rest: rest.to_owned(),
        }
    }

    /// The address of a destination, with the caller's query and what the provider's adds to it.
    pub fn locate(&self, destination: &Destination, query: Option<&str>) -> Url {
        let (mut url, Destination { folder, rest, .. }) = (self.url.clone(), destination);
        url.set_path(&match &destination.deployment {
            Some(name) => format!("{folder}{DEPLOYMENTS}{name}{rest}"),
            None => format!("{folder}{rest}"),
        });
        url.set_query(query);
        for (name, value) in self.url.query_pairs() {
            if url.query_pairs().all(|(given, _)| given != name) {
                url.query_pairs_mut().append_pair(&name, &value);
            }
        }
        url
    }
}

impl Destination {
    /// The API, if this is a model call that can be recorded.
    pub fn model_api(&self, method: &Method) -> Option<Api> {
        let route = self.route().trim_end_matches('/');
        apis::RECORDED
            .into_iter()
            .find(|api| method == Method::POST && api.path().trim_start_matches(VERSION) == route)
    }

    pub fn deployment(&self) -> Option<String> {
        let name = percent_decode_str(self.deployment.as_ref()?);
        Some(name.decode_utf8_lossy().into_owned())
    }

    /// The same place for another model of the same upstream.
    pub fn with_model(&self, model: &str) -> Self {
        let name = |_| utf8_percent_encode(model, ESCAPED).to_string();
        Self {
            deployment: self.deployment.as_ref().map(name),
            ..self.clone()
        }
    }

    fn route(&self) -> &str {
        without_folder(&self.rest, VERSION).unwrap_or(&self.rest)
    }
}

fn without_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    (path.strip_prefix(folder)).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a request names only a path, and one that no server would read as leading upwards.
pub fn stays_below(method: &Method, uri: &Uri) -> bool {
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
        root.locate(&root.find(uri.path()), uri.query()).into()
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
    fn a_base_url_that_names_a_deployment_reaches_no_other() {
        let base = "https://up.example/openai/deployments/a";
        let found = locate(Api::OpenAiChat, base, "/openai/deployments/b/embeddings");
        assert!(found.starts_with(&format!("{base}/")), "{found}");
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
            path in r"(/|/|\\|\.|\.\.|%2e|%2E|%2f|@|:|;|a|v1|openai/|deployments/){0,8}",
        ) {
            let root = Root::new(Api::OpenAiChat, "http://up.example/team/v1".parse().unwrap());
            if let Ok(uri) = format!("/{path}").parse::<Uri>() && stays_below(&Method::GET, &uri) {
                let url = root.locate(&root.find(uri.path()), None);
                prop_assert!(url.as_str().starts_with("http://up.example/team/v1"), "{url}");
            }
        }
    }
}
