//! Signs a request to Bedrock with an AWS access key.

use reqsign_aws_v4::{PercentEncodingMode, RequestSigner};
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, Error, SignRequest};
use reqwest::Request;
use reqwest::header::{CONTENT_TYPE, HOST};
use ring::{digest, hmac};

use super::credential::hidden_value;
use crate::SetupError;

const SERVICE: &str = "bedrock";

/// An access key, and the region that it signs for. `Debug` hides it.
pub struct AwsKey {
    key: reqsign_aws_v4::Credential,
    signer: RequestSigner,
}

impl std::fmt::Debug for AwsKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AwsKey").finish_non_exhaustive()
    }
}

impl AwsKey {
    /// Trims each part and checks that a header can carry it.
    pub fn new(
        id: &str,
        secret: &str,
        session: Option<&str>,
        region: &str,
    ) -> Result<Self, SetupError> {
        let checked = |part: &str| match part.trim() {
            "" => Err(SetupError::EmptyKey),
            part if part.is_ascii() && hidden_value(part).is_some() => Ok(part.to_owned()),
            _ => Err(SetupError::UnsendableKey),
        };
        Ok(Self {
            key: reqsign_aws_v4::Credential {
                access_key_id: checked(id)?,
                secret_access_key: checked(secret)?,
                session_token: session.map(checked).transpose()?,
                expires_in: None,
            },
            // Every service but S3 signs a path that is encoded twice.
            signer: RequestSigner::new(SERVICE, region)
                .with_percent_encoding_mode(PercentEncodingMode::Double),
        })
    }

    pub(super) fn secrets(&self) -> Vec<&str> {
        let always = [&*self.key.access_key_id, &*self.key.secret_access_key];
        always
            .into_iter()
            .chain(self.key.session_token.as_deref())
            .collect()
    }

    /// Adds the headers of a signature, which holds for a few minutes.
    pub(super) async fn sign(&self, request: &mut Request) -> Result<(), Error> {
        let body = request
            .body()
            .and_then(reqwest::Body::as_bytes)
            .unwrap_or_default();
        let hash: String = Ring
            .sha256(body)?
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let mut signed = http::Request::builder()
            .method(request.method())
            .uri(request.url().as_str())
            .header("x-amz-content-sha256", hash);
        // A proxy may change any other header, so only those that AWS demands are signed.
        for (name, value) in request.headers() {
            if name == CONTENT_TYPE || name == HOST || name.as_str().starts_with("x-amz-") {
                signed = signed.header(name, value);
            }
        }
        let (mut head, ()) = signed.body(())?.into_parts();
        // This context can read no file, variable or address.
        let context = Context::new().with_crypto(Ring);
        self.signer
            .sign_request(&context, &mut head, Some(&self.key), None)
            .await?;
        // The client writes the same host itself, as HTTP/2 wants it.
        if !request.headers().contains_key(HOST) {
            head.headers.remove(HOST);
        }
        request.headers_mut().extend(head.headers);
        Ok(())
    }
}

/// The signer's hashes, from the library that TLS already uses.
#[derive(Debug)]
struct Ring;

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20], Error> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32], Error> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20], Error> {
        sized(hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key),
            input,
        ))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32], Error> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}

fn sized<const BYTES: usize>(hash: impl AsRef<[u8]>) -> Result<[u8; BYTES], Error> {
    (hash.as_ref().try_into()).map_err(|_| Error::unexpected("a hash has the wrong length"))
}
