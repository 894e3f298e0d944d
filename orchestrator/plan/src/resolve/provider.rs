//! `[providers]` tables, which say where calls go.

use std::time::Duration;

use reenact_providers::{Auth, Cause, Credential, Endpoint, Limits, RetryPolicy, check_base_url};
use reenact_simulator::Simulator;
use reenact_wire::{Api, TokenCap};

use super::secrets::check_no_secrets;
use crate::error::{Error, ErrorKind};
use crate::experiment::settings::{ProviderSettings, Settings};
use crate::experiment::source::{At, Source};

const DEFAULT_CONCURRENCY: u32 = 16;
const MOST_CONCURRENCY: u32 = 4096;
const MOST_RETRIES: u32 = 100;
const LONGEST_TIMEOUT_S: f64 = 86_400.0;

/// A vendor's own service, and the variables that its SDK reads.
pub struct Vendor {
    pub name: &'static str,
    base_url: &'static str,
    base_url_variable: &'static str,
    key_variables: &'static [&'static str],
}

const ANTHROPIC: Vendor = Vendor {
    name: "anthropic",
    base_url: "https://api.anthropic.com",
    base_url_variable: "ANTHROPIC_BASE_URL",
    key_variables: &["ANTHROPIC_API_KEY", ANTHROPIC_TOKEN],
};
const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

const OPENAI: Vendor = Vendor {
    name: "openai",
    base_url: "https://api.openai.com/v1",
    base_url_variable: "OPENAI_BASE_URL",
    key_variables: &["OPENAI_API_KEY"],
};

impl Vendor {
    pub fn of(api: Api) -> &'static Self {
        match api {
            Api::Anthropic => &ANTHROPIC,
            Api::OpenAiChat | Api::OpenAiResponses => &OPENAI,
        }
    }

    /// The API of a provider that is named after a vendor, given the API that its model prefers.
    pub fn api_for(provider: &str, preferred: Option<Api>) -> Option<Api> {
        match provider {
            name if name == ANTHROPIC.name => Some(Api::Anthropic),
            name if name == OPENAI.name => preferred
                .filter(|&api| api != Api::Anthropic)
                .or(Some(Api::OpenAiResponses)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Location {
    Url(String),
    Simulator(reenact_simulator::Settings),
}

#[derive(Clone, Debug)]
pub struct Provider {
    pub name: String,
    pub api: Api,
    pub location: Location,
    /// Identifies the location in cache keys.
    pub endpoint: String,
    pub limits: Limits,
    pub patience: RetryPolicy,
    pub token_cap: Option<TokenCap>,
    pub settings: ProviderSettings,
    /// The first of these that is set holds the key. If the list is empty, no key is sent.
    key_variables: Vec<String>,
}

impl Provider {
    pub fn resolve(
        source: &Source,
        name: &str,
        api: Api,
        settings: &ProviderSettings,
    ) -> Result<Self, Error> {
        let at = At::top("providers").then(name);
        check_numbers(settings)
            .map_err(|(key, message)| source.error(&at.then(key), format!("`{key}` {message}")))?;
        check_no_secrets(settings)
            .map_err(|(key, message)| source.error(&at.then(key), message))?;
        let location = locate(source, api, settings)
            .map_err(|(key, message)| source.error(&at.then(key), message))?;
        let is_vendor = settings.base_url.is_none() && settings.simulator.is_none();
        // The usual key goes only where the vendor's SDK would send it, never to a file's own base_url.
        let usual = if is_vendor {
            Vendor::of(api).key_variables
        } else {
            &[]
        };
        let default_patience = RetryPolicy::default();
        Ok(Self {
            name: name.to_owned(),
            api,
            endpoint: match &location {
                Location::Url(url) => endpoint(url, settings),
                Location::Simulator(simulator) => simulator.identity(),
            },
            location,
            limits: Limits {
                concurrency: settings.concurrency.unwrap_or(DEFAULT_CONCURRENCY),
                requests_per_minute: settings.requests_per_minute,
                tokens_per_minute: settings.tokens_per_minute,
            },
            patience: RetryPolicy {
                retries: settings.retries.unwrap_or(default_patience.retries),
                timeout: settings
                    .timeout_s
                    .map_or(default_patience.timeout, Duration::from_secs_f64),
            },
            token_cap: settings
                .token_cap
                .or(is_vendor.then_some(TokenCap::MaxCompletionTokens)),
            key_variables: match &settings.api_key_env {
                Some(variable) => vec![variable.clone()],
                None => usual.iter().map(|&variable| variable.to_owned()).collect(),
            },
            settings: settings.clone(),
        })
    }

    /// Whether a text looks like an environment variable's name, and not like a secret.
    pub fn is_variable_name(name: &str) -> bool {
        let looks_like_key = name.len() >= 32 && name.contains(|c: char| c.is_ascii_lowercase());
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        !name.is_empty() && is_plain && !looks_like_key
    }

    pub fn is_simulated(&self) -> bool {
        matches!(self.location, Location::Simulator(_))
    }

    /// Its endpoint, without a key. This starts a simulated provider, which stops when dropped.
    pub async fn reach(&self) -> Result<(Endpoint, Option<Simulator>), Error> {
        let (base_url, simulator) = match &self.location {
            Location::Url(url) => (url.clone(), None),
            Location::Simulator(settings) => {
                let simulator = Simulator::start(settings.clone()).await.map_err(|error| {
                    Error::new(
                        ErrorKind::Unexpected,
                        format!("cannot start the simulator on a loopback port: {error}"),
                    )
                })?;
                (simulator.base_url(self.api), Some(simulator))
            }
        };
        let endpoint = Endpoint {
            api: self.api,
            base_url,
            credential: None,
            headers: self.settings.headers.clone().into_iter().collect(),
            query: self.settings.query.clone().into_iter().collect(),
        };
        Ok((endpoint, simulator))
    }

    /// Advice on fixing a failure. A rejected key is referred to by its variable.
    pub fn advice(&self, cause: Cause) -> String {
        if cause != Cause::RejectedKey {
            return (cause.advice()).replace("providers.NAME", &format!("providers.{}", self.name));
        }
        match (self.key_variables.iter()).find(|variable| variable_value(variable).is_some()) {
            Some(variable) => {
                format!("check the key in {variable}, and that it may use this model")
            }
            None => format!(
                "no key was sent, so name its variable with `api_key_env` under [providers.{}]",
                self.name
            ),
        }
    }

    /// Reads the key from the environment.
    pub fn credential(&self, source: &Source) -> Result<Option<Credential>, Error> {
        let Some(first) = self.key_variables.first() else {
            return Ok(None);
        };
        let complain = |message| {
            source.error(
                &At::top("providers").then(&self.name).then("api_key_env"),
                message,
            )
        };
        let (variable, secret) = self
            .key_variables
            .iter()
            .find_map(|variable| Some((variable, variable_value(variable)?)))
            .ok_or_else(|| {
                complain(format!(
                    "{first} is not set, and provider `{}` needs it; run `export {first}=…`",
                    self.name
                ))
            })?;
        let auth = match &self.settings.api_key_header {
            Some(header) => Auth::Header(header.clone()),
            None if self.api == Api::Anthropic && variable != ANTHROPIC_TOKEN => {
                Auth::Header("x-api-key".into())
            }
            None => Auth::Bearer,
        };
        Credential::new(secret, auth)
            .map(Some)
            .map_err(|error| complain(format!("{variable}: {error}")))
    }
}

/// A setting's key, and what is wrong with it.
pub type Complaint = (&'static str, String);

/// Every variable that may hold a key: the vendors' own, and all that the experiment names.
pub fn key_variables(settings: &Settings) -> impl Iterator<Item = &str> {
    let usual = [ANTHROPIC.key_variables, OPENAI.key_variables].concat();
    let providers = settings.providers.values().map(|it| &it.api_key_env);
    let named = providers.chain(settings.live.iter().map(|it| &it.api_key_env));
    named.flatten().map(String::as_str).chain(usual)
}

pub fn variable_value(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

fn locate(source: &Source, api: Api, settings: &ProviderSettings) -> Result<Location, Complaint> {
    let vendor = Vendor::of(api);
    let checked = |url: &str, origin: &str| {
        check_base_url(api, url)
            .map(Location::Url)
            .map_err(|error| ("base_url", format!("{origin}{error}")))
    };
    match (&settings.base_url, &settings.simulator) {
        (Some(_), Some(_)) => Err((
            "simulator",
            "a provider has `base_url` or `simulator`, not both; remove one".into(),
        )),
        (None, Some(simulator)) => simulator
            .check()
            .map(|()| Location::Simulator(simulator.clone()))
            .map_err(|message| ("simulator", message)),
        (Some(url), None) => checked(url, ""),
        (None, None) => {
            match variable_value(vendor.base_url_variable).filter(|_| source.kept().is_none()) {
                Some(url) => checked(&url, &format!("{}: ", vendor.base_url_variable)),
                None => checked(vendor.base_url, ""),
            }
        }
    }
}

/// Headers and queries can select another model behind the same URL, so they are hashed in.
fn endpoint(url: &str, ProviderSettings { headers, query, .. }: &ProviderSettings) -> String {
    if headers.is_empty() && query.is_empty() {
        return url.to_owned();
    }
    let extras = serde_json::json!([headers, query]).to_string();
    format!(
        "{url}#{:016x}",
        xxhash_rust::xxh3::xxh3_64(extras.as_bytes())
    )
}

pub fn check_numbers(settings: &ProviderSettings) -> Result<(), Complaint> {
    let ranges = [
        ("concurrency", settings.concurrency, 1..=MOST_CONCURRENCY),
        (
            "requests_per_minute",
            settings.requests_per_minute,
            1..=u32::MAX,
        ),
        (
            "tokens_per_minute",
            settings.tokens_per_minute,
            1..=u32::MAX,
        ),
        ("retries", settings.retries, 0..=MOST_RETRIES),
    ];
    for (key, value, range) in ranges {
        if value.is_some_and(|value| !range.contains(&value)) {
            return Err((
                key,
                format!("must be from {} to {}", range.start(), range.end()),
            ));
        }
    }
    if settings
        .timeout_s
        .is_some_and(|seconds| !(seconds > 0.0 && seconds <= LONGEST_TIMEOUT_S))
    {
        return Err((
            "timeout_s",
            format!("must be over 0 and at most {LONGEST_TIMEOUT_S} seconds"),
        ));
    }
    Ok(())
}
