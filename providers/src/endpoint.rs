//! A provider's address and credentials.

use std::fmt;

use reenact_wire::Api;
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

use crate::keys::{header_name, hidden_value};
use crate::{Key, KeySource, SetupError};

/// One API at one address. `Debug` shows neither the headers nor the query.
#[derive(Clone)]
pub struct Endpoint {
    pub api: Api,
    /// The address that the API's own path is added to.
    pub base_url: String,
    /// The key, if the server wants one.
    pub credential: Option<KeySource>,
    /// Further headers, which replace any of the same name.
    pub headers: Vec<(String, String)>,
    /// Query parameters, such as Azure's `api-version`.
    pub query: Vec<(String, String)>,
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("api", &self.api)
            .field("base_url", &check_base_url(self.api, &self.base_url).ok())
            .finish_non_exhaustive()
    }
}

impl Endpoint {
    /// The address that calls are posted to.
    pub(crate) fn url(&self) -> Result<Url, SetupError> {
        self.url_of(self.api.path())
    }

    /// The address of a path under the base URL.
    pub(crate) fn url_of(&self, path: &str) -> Result<Url, SetupError> {
        let address = check_base_url(self.api, &self.base_url)? + path;
        let mut url = Url::parse(&address).map_err(|_| SetupError::NotHttp)?;
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }

    /// The headers that every call carries.
    pub(crate) fn header_map(&self) -> Result<HeaderMap, SetupError> {
        let mut map = HeaderMap::new();
        map.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for &(name, value) in self.api.headers() {
            map.insert(name, HeaderValue::from_static(value));
        }
        map.extend(self.own_headers()?);
        Ok(map)
    }

    /// The headers that the user configured: a key that never changes, and any further ones.
    pub fn own_headers(&self) -> Result<HeaderMap, SetupError> {
        let mut map = HeaderMap::new();
        if let Some(Key::Header(credential)) = self.fixed_key() {
            map.extend([credential.header()]);
        }
        for (name, text) in &self.headers {
            let name = header_name(name)?;
            let value = hidden_value(text.trim())
                .ok_or_else(|| SetupError::HeaderValue(name.to_string()))?;
            map.insert(name, value);
        }
        Ok(map)
    }

    /// The key, and each header or parameter whose name says that it holds one.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let further = (self.headers.iter().chain(&self.query))
            .filter(|(name, _)| names_a_secret(name))
            // A scheme such as "Bearer" is not part of the secret.
            .filter_map(|(_, value)| value.split_whitespace().last());
        self.fixed_key()
            .into_iter()
            .flat_map(Key::secrets)
            .chain(further)
    }

    fn fixed_key(&self) -> Option<&Key> {
        match &self.credential {
            Some(KeySource::Fixed(key)) => Some(key),
            _ => None,
        }
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [
        "auth", "cookie", "key", "password", "secret", "sig", "token",
    ]
    .iter()
    .any(|word| name.contains(word))
}

/// Checks a provider's address, and gives its normal form, which has no trailing slash.
pub fn check_base_url(api: Api, base_url: &str) -> Result<String, SetupError> {
    let url = Url::parse(base_url.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or(SetupError::NotHttp)?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(SetupError::CredentialsInUrl);
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(SetupError::QueryInUrl);
    }
    let path = url.path().trim_end_matches('/');
    let is_in_api_path = |version: &&str| {
        let rest = api.path().strip_prefix(version);
        rest.is_some_and(|rest| rest.starts_with('/'))
    };
    let surplus = Api::ALL
        .map(|api| api.path())
        .into_iter()
        .chain(["/v1", "/v1beta"].into_iter().filter(is_in_api_path))
        .find(|ending| path.ends_with(ending));
    match surplus {
        Some(ending) => Err(SetupError::PathInUrl(ending)),
        None => Ok(url.as_str().trim_end_matches('/').to_owned()),
    }
}
