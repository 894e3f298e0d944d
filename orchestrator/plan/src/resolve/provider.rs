//! `[providers]` tables, which say where calls go.

use std::time::Duration;

use reenact_providers::{Auth, Cause, Credential, Endpoint, Limits, RetryPolicy, check_base_url};
use reenact_simulator::Simulator;
use reenact_wire::{Api, TokenCap};

use super::secrets::{check_no_secrets, is_variable_name};
use super::vendor::{Vendor, usual_auth, vendor_key_variables};
use crate::error::{Error, ErrorKind};
use crate::experiment::settings::{ProviderSettings, Settings};
use crate::experiment::source::{At, Complaint, Source};

const DEFAULT_CONCURRENCY: u32 = 16;
const MOST_CONCURRENCY: u32 = 4096;
const MOST_RETRIES: u32 = 100;
const LONGEST_TIMEOUT_S: f64 = 86_400.0;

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
    pub retry_policy: RetryPolicy,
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
        let location = check_numbers(settings)
            .and_then(|()| check_no_secrets(settings))
            .and_then(|()| locate(source, api, settings))
            .map_err(|(key, message)| source.error(&at.then(key), message))?;
        let is_vendor = settings.base_url.is_none() && settings.simulator.is_none();
        // The usual key goes only where the vendor's SDK would send it, never to a file's own base_url.
        let usual = if is_vendor {
            Vendor::of(api).key_variables
        } else {
            &[]
        };
        let usual_retries = RetryPolicy::default();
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
            retry_policy: RetryPolicy {
                retries: settings.retries.unwrap_or(usual_retries.retries),
                timeout: settings
                    .timeout_s
                    .map_or(usual_retries.timeout, Duration::from_secs_f64),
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

    pub fn is_variable_name(name: &str) -> bool {
        is_variable_name(name)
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
            None => usual_auth(self.api, variable),
        };
        Credential::new(secret, auth)
            .map(Some)
            .map_err(|error| complain(format!("{variable}: {error}")))
    }
}

/// Every variable that may hold a key: the vendors' own, and all that the experiment names.
pub fn key_variables(settings: &Settings) -> impl Iterator<Item = &str> {
    let usual = vendor_key_variables();
    let providers = settings
        .providers
        .values()
        .map(|provider| &provider.api_key_env);
    let named = providers.chain(settings.live.iter().map(|service| &service.api_key_env));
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
    for (key, value, least, most) in [
        ("concurrency", settings.concurrency, 1, MOST_CONCURRENCY),
        (
            "requests_per_minute",
            settings.requests_per_minute,
            1,
            u32::MAX,
        ),
        ("tokens_per_minute", settings.tokens_per_minute, 1, u32::MAX),
        ("retries", settings.retries, 0, MOST_RETRIES),
    ] {
        if value.is_some_and(|value| !(least..=most).contains(&value)) {
            return Err((key, format!("`{key}` must be from {least} to {most}")));
        }
    }
    check_timeout(settings.timeout_s)
}

pub fn check_timeout(seconds: Option<f64>) -> Result<(), Complaint> {
    if seconds.is_none_or(|seconds| seconds > 0.0 && seconds <= LONGEST_TIMEOUT_S) {
        return Ok(());
    }
    let message = format!("`timeout_s` must be over 0 and at most {LONGEST_TIMEOUT_S} seconds");
    Err(("timeout_s", message))
}
