//! What can be wrong with a provider's settings.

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
