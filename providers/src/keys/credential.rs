//! A key that a header carries.

use std::fmt;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};

use crate::SetupError;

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

    pub(crate) fn secret(&self) -> &str {
        &self.secret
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

pub(crate) fn header_name(name: &str) -> Result<HeaderName, SetupError> {
    name.trim().parse().map_err(|_| SetupError::HeaderName)
}

pub(crate) fn hidden_value(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
