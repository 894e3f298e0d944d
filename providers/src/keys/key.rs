//! A key of either kind.

use reqwest::Request;

use super::credential::Credential;
use super::sigv4::AwsKey;

/// What lets a request in.
#[derive(Debug)]
pub enum Key {
    Header(Credential),
    Aws(AwsKey),
}

impl Key {
    pub(crate) fn secrets(&self) -> Vec<&str> {
        match self {
            Self::Header(credential) => vec![credential.secret()],
            Self::Aws(key) => key.secrets(),
        }
    }

    /// Adds the key or a signature to a request that is otherwise complete.
    pub(crate) async fn authorize(&self, request: &mut Request) -> Result<(), String> {
        match self {
            Self::Header(credential) => {
                let (name, value) = credential.header();
                request.headers_mut().entry(name).or_insert(value);
                Ok(())
            }
            Self::Aws(key) => (key.sign(request).await)
                .map_err(|error| format!("cannot sign the request: {error}")),
        }
    }
}
