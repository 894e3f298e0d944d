//! The token that callers must send to a proxy that other machines can reach.

use std::fmt;
use std::net::SocketAddr;

use reenact_plan::{Error, Provider};

use super::file::CanaryFile;

const KEY: [&str; 1] = ["token_env"];

/// Only its hash is kept.
#[derive(Clone)]
pub struct Token(blake3::Hash);

impl Token {
    /// Compares hashes, so that the time taken reveals nothing about the token.
    pub fn matches(&self, sent: &[u8]) -> bool {
        blake3::hash(sent.trim_ascii()) == self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token")
    }
}

pub fn check(file: &CanaryFile, listen: SocketAddr) -> Result<(), Error> {
    match &file.written.token_env {
        Some(name) if !Provider::is_variable_name(name) => Err(file.error(
            &KEY,
            "`token_env` is not a variable's name; keep the token in an environment variable, \
             and give that variable's name, as in token_env = \"CANARY_TOKEN\"",
        )),
        None if !listen.ip().to_canonical().is_loopback() => Err(file.error(
            &["listen"],
            format!(
                "other machines can reach {listen}, so callers must send a token; add \
                 token_env = \"CANARY_TOKEN\" and set that variable, or listen on 127.0.0.1"
            ),
        )),
        _ => Ok(()),
    }
}

pub fn read(file: &CanaryFile) -> Result<Option<Token>, Error> {
    let Some(name) = &file.written.token_env else {
        return Ok(None);
    };
    let value = std::env::var_os(name).unwrap_or_default();
    let token = value.as_encoded_bytes().trim_ascii();
    let fault = match token {
        [] => "is not set",
        _ if !token.iter().all(u8::is_ascii_graphic) => {
            "holds a space, a control code or a non-ASCII character"
        }
        _ => return Ok(Some(Token(blake3::hash(token)))),
    };
    let fix = format!("run `export {name}=$(openssl rand -hex 32)`, and give callers that token");
    Err(file.error(&KEY, format!("{name} {fault}; {fix}")))
}
