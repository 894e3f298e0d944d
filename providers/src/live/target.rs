//! Where a live tool is, and how it may be called.

use std::{fmt, path::PathBuf, time::Duration};

use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Credential,
    connect::{client_builder, root_cause},
};

/// A live tool's setting that cannot work. No message repeats a value, which might be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LiveSetupError {
    #[error(
        "the address must start with http:// or https://, as in \"http://localhost:8000/search\""
    )]
    NotHttp,
    #[error(
        "the address holds a user name or password; remove it, put the key in an environment \
         variable, and name that variable in `api_key_env`"
    )]
    CredentialsInUrl,
    #[error("cannot set up HTTP: {0}; check that this system has root certificates")]
    Http(String),
}

/// A service, and how it is spoken to.
#[derive(Clone, Debug)]
pub enum Target {
    /// Each call is posted here as JSON.
    Post(LiveUrl, PostBody),
    /// An MCP server, over streamable HTTP.
    McpUrl(LiveUrl),
    /// An MCP server to start, over its standard input and output.
    McpCommand(Program),
}

/// What a POST holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PostBody {
    /// `{"tool": …, "arguments": {…}}`
    #[default]
    Call,
    /// The arguments alone.
    Arguments,
}

/// A program to run, with no shell.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its name, or its path from `folder`.
    pub name: String,
    pub arguments: Vec<String>,
    /// The absolute path of the folder that it runs in.
    pub folder: PathBuf,
    /// Environment variables that it does not inherit.
    pub withheld: Vec<String>,
}

/// An HTTP address with no password in it.
#[derive(Clone, Debug)]
pub struct LiveUrl(pub(super) Url);

impl LiveUrl {
    pub fn parse(address: &str) -> Result<Self, LiveSetupError> {
        let mut url = Url::parse(address.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(LiveSetupError::NotHttp)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(LiveSetupError::CredentialsInUrl);
        }
        url.set_fragment(None);
        Ok(Self(url))
    }

    /// Its query's names and values.
    pub fn query(&self) -> impl Iterator<Item = (String, String)> {
        self.0.query_pairs().into_owned()
    }

    pub(super) fn client(
        &self,
        credential: Option<&Credential>,
        timeout: Duration,
    ) -> Result<reqwest::Client, LiveSetupError> {
        client_builder(&self.0, timeout)
            .default_headers(credential.map(Credential::header).into_iter().collect())
            .build()
            .map_err(|error| LiveSetupError::Http(root_cause(&error)))
    }
}

impl fmt::Display for LiveUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Everything needed to call one service's tools.
pub struct LiveSetup {
    pub target: Target,
    /// The tools that will be called.
    pub tools: Vec<String>,
    /// Whether they may change something. If so, a call that may have arrived is not sent again.
    pub allow_writes: bool,
    /// Its key. A program reads that from its environment instead.
    pub credential: Option<Credential>,
    /// Keys to remove from whatever it says.
    pub secrets: Vec<String>,
    /// The most calls in flight.
    pub concurrency: u32,
    /// The time allowed for each try.
    pub timeout: Duration,
}
