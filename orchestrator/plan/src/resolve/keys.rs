//! Where a provider's key comes from. Nothing here starts a program.

use std::sync::Arc;

use reenact_providers::live::Program;
use reenact_providers::{Auth, AwsKey, Credential, Key, KeyCommand, KeySource};
use reenact_wire::Api;

use super::command::program;
use super::vendor::{
    AWS_KEY_ID, AWS_SECRET, AWS_SESSION, Vendor, signing_region, usual_auth, vendor_key_variables,
};
use crate::experiment::Experiment;
use crate::experiment::settings::{ProviderSettings, Settings};
use crate::experiment::source::Complaint;

#[derive(Clone, Debug)]
pub enum KeyOrigin {
    /// The server is sent no key.
    Keyless,
    /// The first of these that is set holds the key.
    Variables(Vec<String>),
    Command(Program),
}

impl KeyOrigin {
    pub fn resolve(
        experiment: &Experiment,
        api: Api,
        settings: &ProviderSettings,
    ) -> Result<Self, Complaint> {
        let usual = Vendor::of(api).key_variables;
        match (&settings.key_command, &settings.api_key_env) {
            (Some(_), Some(_)) => Err((
                "key_command",
                "a provider has `api_key_env` or `key_command`, not both; remove one".into(),
            )),
            (Some(command), None) => {
                let example = r#"["gcloud", "auth", "print-access-token"]"#;
                let mut program =
                    program(&experiment.source, "key_command", command, [example, ""])?;
                let others =
                    named_key_variables(&experiment.settings).filter(|name| !usual.contains(name));
                program.withheld = others.map(String::from).collect();
                Ok(Self::Command(program))
            }
            (None, Some(variable)) => Ok(Self::Variables(vec![variable.clone()])),
            // The usual key goes only where the vendor's SDK would send it, never to a file's own base_url.
            _ if settings.base_url.is_some() || settings.simulator.is_some() => Ok(Self::Keyless),
            _ => Ok(Self::Variables(
                usual.iter().map(|&name| name.to_owned()).collect(),
            )),
        }
    }

    /// Every variable that a key or a part of one may be read from.
    pub fn variables(&self) -> Vec<&str> {
        let Self::Variables(names) = self else {
            return Vec::new();
        };
        let signs = names.iter().any(|name| name == AWS_KEY_ID);
        let parts = [AWS_SECRET, AWS_SESSION].into_iter().filter(|_| signs);
        names.iter().map(String::as_str).chain(parts).collect()
    }

    /// Reads the key from the environment, or prepares its command. `name` is the provider's.
    pub fn source(
        &self,
        name: &str,
        api: Api,
        settings: &ProviderSettings,
    ) -> Result<Option<KeySource>, String> {
        let auth = |variable| {
            (settings.api_key_header.clone()).map_or(usual_auth(api, variable), Auth::Header)
        };
        let region = signing_region(api, settings);
        let variables = match self {
            Self::Keyless => return Ok(None),
            Self::Command(program) => {
                let command =
                    KeyCommand::new(program.clone(), auth(None), region.map(String::from));
                return Ok(Some(KeySource::Command(Arc::new(command))));
            }
            Self::Variables(variables) => variables,
        };
        let (variable, secret) = (variables.iter())
            .find_map(|variable| Some((variable, variable_value(variable)?)))
            .ok_or_else(|| why_missing(name, api, variables))?;
        let key = if variable == AWS_KEY_ID {
            let region = region
                .ok_or("an AWS access key needs api = \"bedrock\" and a `region`; set them")?;
            let own_secret = variable_value(AWS_SECRET).ok_or_else(|| unset(name, AWS_SECRET))?;
            let session = variable_value(AWS_SESSION);
            AwsKey::new(&secret, &own_secret, session.as_deref(), region).map(Key::Aws)
        } else {
            Credential::new(secret, auth(Some(variable))).map(Key::Header)
        };
        key.map(|key| Some(key.into()))
            .map_err(|error| format!("{variable}: {error}"))
    }
}

fn unset(provider: &str, variable: &str) -> String {
    format!("{variable} is not set, and provider `{provider}` needs it; run `export {variable}=…`")
}

fn why_missing(provider: &str, api: Api, variables: &[String]) -> String {
    let command = (Vendor::of(api).key_command)
        .map(|command| format!("add `key_command = {command}` under [providers.{provider}]"));
    match (variables, command) {
        ([first, ..], None) | ([first], _) => unset(provider, first),
        ([], command) => format!(
            "provider `{provider}` has no key; {}",
            command.unwrap_or_default()
        ),
        (several, Some(command)) => {
            format!(
                "provider `{provider}` has no key; set {}, or {command}",
                several.join(" or ")
            )
        }
    }
}

/// The vendors' variables for keys, and all that the experiment names.
pub fn named_key_variables(settings: &Settings) -> impl Iterator<Item = &str> {
    let providers = (settings.providers.values()).map(|provider| &provider.api_key_env);
    let named = providers.chain(settings.live.iter().map(|service| &service.api_key_env));
    named
        .flatten()
        .map(String::as_str)
        .chain(vendor_key_variables())
}

pub fn variable_value(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}
