//! `[providers]` tables, which say where calls go.

use std::time::Duration;

use reenact_providers::{Cause, Endpoint, KeySource, Limits, RetryPolicy, check_base_url};
use reenact_simulator::Simulator;
use reenact_wire::{Api, TokenCap};

use super::keys::{KeyOrigin, variable_value};
use super::secrets::{check_no_secrets, is_variable_name};
use super::vendor::{Vendor, project_path};
use crate::error::{Error, ErrorKind};
use crate::experiment::Experiment;
use crate::experiment::settings::ProviderSettings;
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
    pub(crate) key: KeyOrigin,
}

impl Provider {
    pub fn resolve(
        experiment: &Experiment,
        name: &str,
        api: Api,
        settings: &ProviderSettings,
    ) -> Result<Self, Error> {
        let (source, at) = (&experiment.source, At::top("providers").then(name));
        let (location, key) = check_numbers(settings)
            .and_then(|()| check_stream(api, settings))
            .and_then(|()| check_no_secrets(settings))
            .and_then(|()| locate(source, api, settings))
            .and_then(|location| Ok((location, KeyOrigin::resolve(experiment, api, settings)?)))
            .map_err(|(key, message)| source.error(&at.then(key), message))?;
        let is_vendor = settings.base_url.is_none() && settings.simulator.is_none();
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
            key,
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
        if matches!(self.key, KeyOrigin::Command(_)) {
            return format!(
                "check that `key_command` under [providers.{}] prints a valid key, and that it may use this model",
                self.name
            );
        }
        match (self.key.variables().into_iter()).find(|variable| variable_value(variable).is_some())
        {
            Some(variable) => {
                format!("check the key in {variable}, and that it may use this model")
            }
            None => format!(
                "no key was sent, so name its variable with `api_key_env` under [providers.{}]",
                self.name
            ),
        }
    }

    /// Reads the key from the environment, or prepares its command without running it.
    pub fn credential(&self, source: &Source) -> Result<Option<KeySource>, Error> {
        let at = At::top("providers").then(&self.name);
        if source.kept().is_some() && matches!(self.key, KeyOrigin::Command(_)) {
            let message = "a stored run's command is never run; run the experiment's own file";
            return Err(source.error(&at.then("key_command"), message));
        }
        (self.key.source(&self.name, self.api, &self.settings))
            .map_err(|message| source.error(&at.then("api_key_env"), message))
    }
}

fn check_stream(api: Api, settings: &ProviderSettings) -> Result<(), Complaint> {
    if settings.stream != Some(true) || api.can_stream() {
        return Ok(());
    }
    let message = format!(
        "replies from {api} cannot be streamed; remove `stream`, and raise `timeout_s` for long ones"
    );
    Err(("stream", message))
}

fn locate(source: &Source, api: Api, settings: &ProviderSettings) -> Result<Location, Complaint> {
    let (vendor, project) = (Vendor::of(api), project_path(api, settings)?);
    let checked = |url: &str, origin: &str| {
        check_base_url(api, url)
            .map(|url| Location::Url(url + &project))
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
            let usual = (vendor.base_url)(settings.region.as_deref()).ok_or_else(|| {
                let example = "`region = \"us-east-1\"`";
                (
                    "region",
                    format!(
                        "{api} needs a region; add one such as {example} to the provider's table"
                    ),
                )
            })?;
            let variable = vendor.base_url_variable.filter(|_| source.kept().is_none());
            match variable.and_then(|name| Some((name, variable_value(name)?))) {
                Some((name, url)) => checked(&url, &format!("{name}: ")),
                None => checked(&usual, ""),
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
