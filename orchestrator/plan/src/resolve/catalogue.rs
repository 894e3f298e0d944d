//! Resolves a model's name, from a log or an experiment, into a `Model`.

use std::collections::BTreeMap;
use std::sync::Arc;

use reenact_providers::{Price, base_name, default_api, is_regional, known_model};
use reenact_wire::{Api, Dialect, Family, Structured, TokenCap};
use serde_json::Value;

use super::model::{Logged, Model};
use super::provider::Provider;
use super::vendor::{VENDOR_NAMES, Vendor, is_openai_api};
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::settings::{ModelSettings, ProviderSettings};
use crate::experiment::source::{At, Complaint, suggest};

pub const DEFAULT_CHARS_PER_TOKEN: f64 = 4.0;

/// Parts of the names of Mistral's models.
const MISTRAL: [&str; 4] = ["stral", "mixtral", "pixtral", "voxtral"];

/// Resolves each model's name once.
pub struct Catalogue<'a> {
    experiment: &'a Experiment,
    resolved: BTreeMap<String, Arc<Model>>,
}

impl<'a> Catalogue<'a> {
    /// Checks every table, even an unused one, so that mistakes show up at once.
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
            // The table of a model that is gone may give only its price.
            let may_be_gone =
                settings.provider.is_none() && !experiment.settings.replay.baseline.is_replayed();
            if settings.stand_in.is_none() && !may_be_gone {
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
        if !self.experiment.settings.replay.baseline.is_replayed() {
            return Ok(self.gone(name));
        }
        let (name, settings) = self.find(name).ok_or_else(|| {
            Error::bad_input(format!(
                "{place}: {} (in {})",
                self.unknown(name),
                self.experiment.source.path().display()
            ))
        })?;
        let at = At::top("models").then(&name).then("stand_in");
        Ok(Logged {
            control: Some(self.named(settings.stand_in.as_deref().unwrap_or(&name), &at)?),
            price: None,
            is_stand_in: settings.stand_in.is_some(),
            chars_per_token: chars_per_token(&name, &settings),
        })
    }

    /// A logged model that is never called, and so needs no table, provider or key.
    fn gone(&self, logged_name: &str) -> Logged {
        let (name, settings) = (self.find(logged_name))
            .unwrap_or_else(|| (logged_name.to_owned(), ModelSettings::default()));
        let kept = (self.experiment.source.kept()).and_then(|kept| kept.models.get(logged_name));
        let listed = || Some(known_model(settings.base_id(&name))?.price.clone());
        Logged {
            control: None,
            price: match kept {
                Some(kept) => kept.price.clone(),
                None => settings.price.clone().or_else(listed),
            },
            is_stand_in: false,
            chars_per_token: chars_per_token(&name, &settings),
        }
    }

    /// Every model that was asked for, by name.
    pub fn into_used(self) -> Vec<Arc<Model>> {
        self.resolved.into_values().collect()
    }

    /// Finds the table with this name, or else the only one with this id, or else a vendor's model.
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
        let mut message = format!(
            "model `{name}` is not declared; add a [models.{name:?}] table with its `provider`"
        );
        if !tables.is_empty() {
            message += &format!(", or {}", suggest(name, tables.keys().map(String::as_str)));
        }
        message
    }

    fn build(&self, name: &str, settings: &ModelSettings) -> Result<Model, Error> {
        let at = At::top("models").then(name).then("provider");
        let id = settings.id.clone().unwrap_or_else(|| name.to_owned());
        let base = base_name(settings.base_id(name));
        let preferred = default_api(&base);
        // A vendor knows only its own id for a model, not a gateway's or a cloud's.
        let maker = default_api(&id).map(|api| Vendor::of(api).name);
        let provider = settings.provider.as_deref().or(maker).ok_or_else(|| {
            self.experiment.source.error(
                &at,
                format!("model `{name}` has no provider; add `provider = \"NAME\"`"),
            )
        })?;
        let mut provider = self.provider(provider, preferred, &at)?;
        let known = known_model(&base);
        let kept = (self.experiment.source.kept()).and_then(|kept| kept.models.get(name));
        let list_price = match kept {
            Some(kept) => {
                provider.endpoint.clone_from(&kept.endpoint);
                kept.price.clone()
            }
            None if is_regional(&id, &provider.endpoint) => {
                known.map(|known| known.price.clone().in_region())
            }
            None => known.map(|known| known.price.clone()),
        };
        let own_price = settings.price.clone().map(|price| Price {
            factors: price
                .factors
                .or(list_price.as_ref().and_then(|price| price.factors)),
            ..price
        });
        let is_openai = preferred.is_some_and(is_openai_api);
        let usual_cap = match is_openai {
            true => TokenCap::MaxCompletionTokens,
            false => TokenCap::MaxTokens,
        };
        // DeepSeek's own service takes neither a schema nor, while it thinks, a forced tool.
        let usual_structured = match known.is_some() && base.starts_with("deepseek") {
            true => Structured::Prompt,
            false => Structured::Native,
        };
        let is_named = |parts: &[&str]| parts.iter().any(|part| base.contains(part));
        let usual = Dialect::new(provider.api);
        let removals = settings
            .drop_params
            .iter()
            .map(|key| (key.clone(), Value::Null));
        Ok(Model {
            name: name.to_owned(),
            dialect: Dialect {
                token_cap: (provider.token_cap.or(kept.and_then(|kept| kept.token_cap)))
                    .unwrap_or(usual_cap),
                default_max_tokens: (usual.default_max_tokens)
                    .min(known.map_or(u64::MAX, |known| known.max_output_tokens)),
                can_force_tools: known.is_none_or(|known| !known.refuses_forced_tools),
                needs_signed_calls: is_named(&["gemini"]),
                needs_reasoning: is_named(&["deepseek", "kimi"]),
                needs_short_ids: is_named(&MISTRAL),
                least_thinking: least_thinking(&base),
                must_think: base.starts_with("gemini-2.5-pro"),
                family: family(settings.base_id(name), &base),
                ..usual
            },
            price: own_price.or(list_price),
            context_tokens: settings
                .context_tokens
                .or(known.map(|known| known.context_tokens)),
            is_openai,
            structured: (settings
                .structured
                .or(kept.and_then(|kept| kept.structured)))
            .unwrap_or(usual_structured),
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
            (_, Some(api)) => Provider::resolve(
                self.experiment,
                name,
                api,
                table.unwrap_or(&ProviderSettings::default()),
            ),
            (Some(_), None) => Err(source.error(
                &At::top("providers").then(name),
                format!(
                    "provider `{name}` has no `api`; add api = \"NAME\", which is one of {}",
                    Api::ALL.map(Api::name).join(", ")
                ),
            )),
            (None, None) => {
                let declared = settings
                    .providers
                    .keys()
                    .map(String::as_str)
                    .chain(VENDOR_NAMES);
                Err(source.error(
                    named_at,
                    format!(
                        "provider `{name}` is not declared; {}",
                        suggest(name, declared)
                    ),
                ))
            }
        }
    }
}

fn chars_per_token(name: &str, settings: &ModelSettings) -> f64 {
    let known = known_model(settings.base_id(name));
    (settings.chars_per_token)
        .or(known.map(|known| known.chars_per_token))
        .unwrap_or(DEFAULT_CHARS_PER_TOKEN)
}

fn least_thinking(base_name: &str) -> u64 {
    match base_name {
        name if name.starts_with("gemini-2.5-pro") => 128,
        name if name.starts_with("gemini-2.5-flash-lite") => 512,
        _ => 1,
    }
}

fn family(base_id: &str, base_name: &str) -> Family {
    match base_name {
        name if name.starts_with("claude-") => Family::Claude,
        name if name.starts_with("gemini-1.") || name.starts_with("gemini-2.") => {
            Family::EarlyGemini
        }
        // A name on Bedrock starts with its maker and a dot.
        name if base_id.starts_with("arn:") && !name.contains('.') => Family::Unknown,
        _ => Family::Other,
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
         price = {{ input = …, output = … }} in USD per million tokens, or a known `base_model`"
    );
    Err(experiment.source.error(&At::top("budget_usd"), message))
}

fn check_numbers(settings: &ModelSettings) -> Result<(), Complaint> {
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
    if let Some(base) = settings
        .base_model
        .as_ref()
        .filter(|base| known_model(base).is_none())
    {
        let message = format!(
            "`{base}` is not a model that Reenact knows; give its maker's name for it, or remove \
             `base_model` and set `price` and `context_tokens`"
        );
        return Err(("base_model", message));
    }
    for (key, tokens) in [
        ("context_tokens", settings.context_tokens),
        ("max_tokens", settings.max_tokens),
    ] {
        if tokens == Some(0) {
            return Err((key, format!("`{key}` must be at least 1")));
        }
    }
    Ok(())
}
