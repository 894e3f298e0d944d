//! A provider's address and credentials.

use std::fmt;

use reenact_wire::Api;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

/// A provider setting that cannot work. No message repeats a value, which might be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("the key is empty; set the variable that `api_key_env` names to your key")]
    EmptyKey,
    #[error("the key holds a line break, a control code or a non-ASCII character; copy it again")]
    UnsendableKey,
    #[error("a header's name may hold only letters, digits and hyphens, as in \"x-team\"")]
    HeaderName,
    #[error("the value of the header `{0}` holds a line break or a control code; remove it")]
    HeaderValue(String),
    #[error(
        "`base_url` must be an address that starts with http:// or https://, \
         such as \"http://localhost:8000/v1\""
    )]
    NotHttp,
    #[error(
        "`base_url` holds a user name or password; remove it, put the key in an environment \
         variable, and name that variable in `api_key_env`"
    )]
    CredentialsInUrl,
    #[error(
        "`base_url` must end before any `?` or `#`; put parameters in `query`, and name the \
         key's environment variable in `api_key_env`"
    )]
    QueryInUrl,
    #[error(
        "`base_url` must not end with `{0}`, as the API's own path is added to it; remove that"
    )]
    PathInUrl(&'static str),
    #[error("cannot set up HTTP: {0}; check that this system has root certificates")]
    Http(String),
}

/// How a key is sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Auth {
    /// As `Authorization: Bearer KEY`.
    Bearer,
    /// As the whole value of this header, such as `x-api-key` or Azure's `api-key`.
    Header(String),
}

/// A key that is fit to send. `Debug` hides it.
#[derive(Clone)]
pub struct Credential {
    secret: String,
    name: HeaderName,
    value: HeaderValue,
}

impl Credential {
    /// Trims `secret` and checks that a header can carry it.
    pub fn new(secret: String, auth: Auth) -> Result<Self, SetupError> {
        let secret = secret.trim().to_owned();
        if secret.is_empty() {
            return Err(SetupError::EmptyKey);
        }
        let (name, text) = match auth {
            Auth::Bearer => (AUTHORIZATION, format!("Bearer {secret}")),
            Auth::Header(name) => (header_name(&name)?, secret.clone()),
        };
        let value = hidden_value(&text)
            .filter(|_| secret.is_ascii())
            .ok_or(SetupError::UnsendableKey)?;
        Ok(Self {
            secret,
            name,
            value,
        })
    }

    pub(crate) fn header(&self) -> (HeaderName, HeaderValue) {
        (self.name.clone(), self.value.clone())
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credential")
            .field("header", &self.name)
            .finish_non_exhaustive()
    }
}

/// One API at one address. `Debug` shows neither the headers nor the query.
#[derive(Clone)]
pub struct Endpoint {
    pub api: Api,
    /// The address that the API's own path is added to.
    pub base_url: String,
    /// The key, if the server wants one.
    pub credential: Option<Credential>,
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
        let address = check_base_url(self.api, &self.base_url)? + self.api.path();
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

    /// The headers that the user configured: the key, and any further ones.
    pub fn own_headers(&self) -> Result<HeaderMap, SetupError> {
        let mut map = HeaderMap::new();
        if let Some(Credential { name, value, .. }) = &self.credential {
            map.insert(name, value.clone());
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
        self.credential
            .iter()
            .map(|key| key.secret.as_str())
            .chain(further)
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

fn header_name(name: &str) -> Result<HeaderName, SetupError> {
    name.trim().parse().map_err(|_| SetupError::HeaderName)
}

fn hidden_value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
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
    let surplus = Api::ALL
        .map(|api| api.path())
        .into_iter()
        .chain(api.path().starts_with("/v1/").then_some("/v1"))
        .find(|ending| path.ends_with(ending));
    match surplus {
        Some(ending) => Err(SetupError::PathInUrl(ending)),
        None => Ok(url.as_str().trim_end_matches('/').to_owned()),
    }
}
