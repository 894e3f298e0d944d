//! From a model's name, in a log or a file, to everything needed to call it.

use std::{collections::BTreeMap, sync::Arc};

use reenact_providers::{KnownModel, Price, default_api, known_model};
use reenact_wire::{Api, Dialect, Params, Structured, TokenCap, merge_params, output_cap};
use serde_json::Value;

use super::provider::{Provider, Vendor};
use crate::{
    Error, Experiment,
    experiment::{
        settings::{ModelSettings, ProviderSettings},
        source::{At, suggest},
    },
};

pub const DEFAULT_CHARS_PER_TOKEN: f64 = 4.0;
/// What a budget reserves for a reply that has no cap, from a model that the price table lacks.
pub const ASSUMED_OUTPUT_TOKENS: u64 = 16_384;

/// Room for a judge or an extractor that thinks before it answers. Without a cap, a budget would
/// have to reserve the model's whole output limit for each verdict.
const INSTRUMENT_MAX_TOKENS: u64 = 4096;

#[derive(Debug)]
pub struct Model {
    /// Its name in the experiment.
    pub name: String,
    /// The name that is sent.
    pub id: String,
    pub provider: Provider,
    pub dialect: Dialect,
    pub price: Option<Price>,
    pub known: Option<KnownModel>,
    pub structured: Structured,
    pub max_tokens: Option<u64>,
    /// Laid over every request's settings; a null removes one.
    pub overrides: Params,
}

impl Model {
    /// Whether calling the two would send the same bytes to the same place.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let identity = |model: &'_ Self| (model.provider.api, model.max_tokens);
        self.id == other.id
            && self.provider.endpoint == other.provider.endpoint
            && self.overrides == other.overrides
            && identity(self) == identity(other)
    }

    /// The settings to send, given those that were logged or declared.
    pub fn params(&self, wanted: &Params) -> Params {
        let cap = self
            .max_tokens
            .map(|cap| ("max_tokens".to_owned(), Value::from(cap)));
        merge_params(
            &merge_params(&cap.into_iter().collect(), wanted),
            &self.overrides,
        )
    }

    /// The settings to send when it judges or extracts.
    pub fn instrument_params(&self) -> Params {
        let cap = self.max_tokens.unwrap_or(INSTRUMENT_MAX_TOKENS);
        self.params(&Params::from_iter([("max_tokens".to_owned(), cap.into())]))
    }

    /// The most that a reply can be billed for, if that is known.
    pub fn most_output(&self, params: &Params) -> Option<u64> {
        output_cap(params, &self.dialect)
            .or(self.known.as_ref().map(|known| known.max_output_tokens))
    }
}

/// What serves the control of events logged on one model.
#[derive(Debug)]
pub struct Logged {
    pub control: Arc<Model>,
    pub is_stand_in: bool,
    /// Of the logged model itself, since padding is sized in its tokens.
    pub chars_per_token: f64,
}

/// Resolves names, once each.
pub struct Catalogue<'a> {
    experiment: &'a Experiment,
    resolved: BTreeMap<String, Arc<Model>>,
}

impl<'a> Catalogue<'a> {
    /// Checks every table, used or not, so that a mistake does not lie in wait.
    pub fn new(experiment: &'a Experiment) -> Result<Self, Error> {
        let catalogue = Self {
            experiment,
            resolved: BTreeMap::new(),
        };
        for name in experiment.settings.providers.keys() {
            catalogue.provider(name, None, &At::default())?;
        }
        for (name, settings) in &experiment.settings.models {
            let at = At::top("models").then(name);
            check_numbers(settings)
                .map_err(|(key, message)| experiment.source.error(&at.then(key), message))?;
            if settings.stand_in.is_none() {
                catalogue.build(name, settings)?;
            }
        }
        Ok(catalogue)
    }

    /// A model that the experiment names at `at`.
    pub fn named(&mut self, name: &str, at: &At) -> Result<Arc<Model>, Error> {
        let complain = |message: String| self.experiment.source.error(at, message);
        let (name, settings) = self
            .find(name)
            .ok_or_else(|| complain(self.unknown(name)))?;
        if let Some(stand_in) = settings.stand_in {
            return Err(complain(format!(
                "`{name}` has a stand-in, so it cannot be called; name `{stand_in}` or another model"
            )));
        }
        if let Some(model) = self.resolved.get(&name) {
            return Ok(model.clone());
        }
        let model = Arc::new(self.build(&name, &settings)?);
        self.resolved.insert(name, model.clone());
        Ok(model)
    }

    /// A model that the log names at `place`.
    pub fn logged(&mut self, name: &str, place: &str) -> Result<Logged, Error> {
        let (name, settings) = self.find(name).ok_or_else(|| {
            Error::bad_input(format!(
                "{place}: {} (in {})",
                self.unknown(name),
                self.experiment.source.path().display()
            ))
        })?;
        let at = At::top("models").then(&name).then("stand_in");
        let known = known_model(settings.id.as_deref().unwrap_or(&name));
        Ok(Logged {
            control: self.named(settings.stand_in.as_deref().unwrap_or(&name), &at)?,
            is_stand_in: settings.stand_in.is_some(),
            chars_per_token: settings
                .chars_per_token
                .or(known.map(|known| known.chars_per_token))
                .unwrap_or(DEFAULT_CHARS_PER_TOKEN),
        })
    }

    /// Every model that was asked for, by name.
    pub fn into_used(self) -> Vec<Arc<Model>> {
        self.resolved.into_values().collect()
    }

    /// The table with this name, else the only one with this id, else a vendor's model.
    fn find(&self, name: &str) -> Option<(String, ModelSettings)> {
        let tables = &self.experiment.settings.models;
        let mut with_id = tables
            .iter()
            .filter(|(_, settings)| settings.id.as_deref() == Some(name));
        let only_with_id = with_id.next().filter(|_| with_id.next().is_none());
        match tables.get_key_value(name).or(only_with_id) {
            Some((name, settings)) => Some((name.clone(), settings.clone())),
            None => default_api(name).map(|_| (name.to_owned(), ModelSettings::default())),
        }
    }

    fn unknown(&self, name: &str) -> String {
        let tables = &self.experiment.settings.models;
        let fix = format!(
            "model `{name}` is not declared; add a [models.{name:?}] table with its `provider`"
        );
        if tables.is_empty() {
            fix
        } else {
            format!(
                "{fix}, or {}",
                suggest(name, tables.keys().map(String::as_str))
            )
        }
    }

    fn build(&self, name: &str, settings: &ModelSettings) -> Result<Model, Error> {
        let at = At::top("models").then(name).then("provider");
        let id = settings.id.clone().unwrap_or_else(|| name.to_owned());
        let preferred = default_api(&id);
        let provider = settings
            .provider
            .as_deref()
            .or(preferred.map(|api| Vendor::of(api).name))
            .ok_or_else(|| {
                self.experiment.source.error(
                    &at,
                    format!("model `{name}` has no provider; add `provider = \"NAME\"`"),
                )
            })?;
        let mut provider = self.provider(provider, preferred, &at)?;
        let known = known_model(&id);
        let mut list_price = known.as_ref().map(|known| known.price.clone());
        if let Some(kept) = (self.experiment.source.kept()).and_then(|it| it.models.get(name)) {
            provider.endpoint.clone_from(&kept.endpoint);
            list_price.clone_from(&kept.price);
        }
        let is_openai_model = preferred.is_some_and(|api| api != Api::Anthropic);
        let usual_cap = if is_openai_model {
            TokenCap::MaxCompletionTokens
        } else {
            TokenCap::MaxTokens
        };
        let removals = settings
            .drop_params
            .iter()
            .map(|key| (key.clone(), Value::Null));
        Ok(Model {
            name: name.to_owned(),
            dialect: Dialect {
                token_cap: provider.token_cap.unwrap_or(usual_cap),
                can_force_tools: known.as_ref().is_none_or(|known| known.can_force_tools),
                needs_signed_calls: id.contains("gemini"),
                ..Dialect::new(provider.api)
            },
            price: settings.price.clone().or(list_price),
            structured: settings.structured,
            max_tokens: settings.max_tokens,
            overrides: settings
                .params
                .clone()
                .into_iter()
                .chain(removals)
                .collect(),
            id,
            provider,
            known,
        })
    }

    fn provider(
        &self,
        name: &str,
        preferred: Option<Api>,
        named_at: &At,
    ) -> Result<Provider, Error> {
        let Experiment { source, settings } = self.experiment;
        let table = settings.providers.get(name);
        let api = table
            .and_then(|table| table.api)
            .or_else(|| Vendor::api_for(name, preferred));
        match (table, api) {
            (_, Some(api)) => Provider::resolve(source, name, api, table.unwrap_or(&ProviderSettings::default())),
            (Some(_), None) => Err(source.error(
                &At::top("providers").then(name),
                format!("provider `{name}` has no `api`; add api = \"anthropic\", \"openai-chat\" or \"openai-responses\""),
            )),
            (None, None) => {
                let declared = settings.providers.keys().map(String::as_str).chain(["anthropic", "openai"]);
                Err(source.error(named_at, format!("provider `{name}` is not declared; {}", suggest(name, declared))))
            }
        }
    }
}

/// Refuses a budget that could not be kept.
pub fn check_prices(experiment: &Experiment, models: &[Arc<Model>]) -> Result<(), Error> {
    let unpriced = models.iter().find(|model| model.price.is_none());
    let Some(model) = unpriced.filter(|_| experiment.settings.budget_usd.is_some()) else {
        return Ok(());
    };
    let name = &model.name;
    let message = format!(
        "a budget needs every model's price, and `{name}` has none; under [models.{name:?}] add \
         price = {{ input = …, output = … }} in USD per million tokens"
    );
    Err(experiment.source.error(&At::top("budget_usd"), message))
}

fn check_numbers(settings: &ModelSettings) -> Result<(), (&'static str, String)> {
    if let Some(price) = &settings.price {
        price.check().map_err(|message| ("price", message))?;
    }
    if settings
        .chars_per_token
        .is_some_and(|chars| !(0.25..=16.0).contains(&chars))
    {
        return Err((
            "chars_per_token",
            "`chars_per_token` must be from 0.25 to 16; English is near 4".into(),
        ));
    }
    if settings.max_tokens == Some(0) {
        return Err(("max_tokens", "`max_tokens` must be at least 1".into()));
    }
    Ok(())
}
