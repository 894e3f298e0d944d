//! Gets the embeddings of texts from the cache, and buys those that it lacks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::LocalBoxFuture;
use futures_util::{StreamExt, stream};
use reenact_cache::{Draw, Entry, Key, KeyParts, Store};
use reenact_document::{counted, dollars, grouped};
use reenact_plan::{At, Catalogue, Error, Experiment, Model, Settings, Source};
use reenact_providers::{Cause, Embedder, Failure, Gate, Scope, embedding_price};
use reenact_wire::Api;
use serde::Serialize;
use serde_json::json;

use crate::cache::open::open_cache;
use crate::options::Options;
use crate::progress::Forecast;

/// Names how a vector is stored: as base64 of little-endian 32-bit floats.
const STORED_FORMAT: &str = "embeddings-1";
/// Some servers take no more texts than this in a call.
const TEXTS_IN_A_CALL: usize = 32;
/// Only the start of a longer text is sent, so that it fits any model.
const MOST_BYTES: usize = 1500;

/// An embedding model at a provider.
pub struct EmbeddingModel {
    experiment: Experiment,
    model: Arc<Model>,
}

/// What one command bought.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct EmbeddingBill {
    /// The distinct texts that were bought, and those that the cache had.
    pub bought: u64,
    pub cached: u64,
    /// `None` if the server did not say.
    pub tokens: Option<u64>,
    /// `None` if the tokens or their price are unknown.
    pub spent_usd: Option<f64>,
}

impl fmt::Display for EmbeddingBill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cost = match (self.spent_usd, self.tokens) {
            (Some(_), _) => dollars(self.spent_usd),
            (None, Some(tokens)) => format!("{} at an unknown price", counted(tokens, "token")),
            (None, None) => "an unknown amount".to_owned(),
        };
        let (bought, cached) = (counted(self.bought, "embedding"), grouped(self.cached));
        write!(
            f,
            "Bought {bought} for {cost}, and took {cached} from the cache."
        )
    }
}

impl EmbeddingModel {
    /// Resolves `PROVIDER:MODEL` by the tables of an experiment file, or else as a known vendor.
    pub fn named(name: &str, config: Option<&Path>) -> Result<Self, Error> {
        let parts = name.split_once(':');
        let Some((provider, name)) =
            parts.filter(|(provider, name)| !provider.is_empty() && !name.is_empty())
        else {
            return Err(Error::bad_input(
                "--embeddings takes PROVIDER:MODEL, such as openai:text-embedding-3-small",
            ));
        };
        let mut experiment = match config {
            Some(path) => Experiment::load(path)?,
            None => Experiment::new(
                Source::new(Path::new("--embeddings"), String::new()),
                Settings::default(),
            )?,
        };
        let mut table = experiment.settings.models.remove(name).unwrap_or_default();
        table.provider = Some(provider.to_owned());
        experiment.settings.models = BTreeMap::from([(name.to_owned(), table)]);
        let model = Catalogue::new(&experiment).and_then(|mut all| all.named(name, &At::default()));
        let model = model.map_err(|error| match config {
            Some(_) => error,
            None => Error::bad_input(format!(
                "{error}; --config names the experiment file that declares it"
            )),
        })?;
        if model.provider.is_simulated()
            || !matches!(model.provider.api, Api::OpenAiChat | Api::OpenAiResponses)
        {
            return Err(Error::bad_input(format!(
                "provider `{provider}` has no /embeddings; name a server whose `api` is openai-chat or openai-responses"
            )));
        }
        Ok(Self { experiment, model })
    }

    /// A vector for each text. A blank text is not sent, and its vector is empty.
    pub fn embed<'a>(
        &'a self,
        texts: &'a [&str],
        options: &'a Options,
    ) -> LocalBoxFuture<'a, Result<(Vec<Vec<f32>>, EmbeddingBill), Error>> {
        Box::pin(async move {
            let store = open_cache(options).await?;
            let (mut known, mut lacking) = (BTreeMap::new(), Vec::new());
            for text in texts
                .iter()
                .map(|text| start(text))
                .filter(|text| !text.is_empty())
            {
                if !known.contains_key(text) {
                    let stored = store
                        .get(&self.key(text))
                        .await?
                        .and_then(|entry| decode(&entry.body));
                    lacking.extend(stored.is_none().then_some(text));
                    known.insert(text, stored.unwrap_or_default());
                }
            }
            let mut bill = EmbeddingBill {
                cached: (known.len() - lacking.len()) as u64,
                tokens: Some(0),
                spent_usd: Some(0.0),
                ..EmbeddingBill::default()
            };
            if !lacking.is_empty() {
                self.approve(&lacking, options)?;
                known.extend(self.buy(&lacking, &*store, options, &mut bill).await?);
            }
            let vector = |text: &&str| known.get(start(text)).cloned().unwrap_or_default();
            Ok((texts.iter().map(vector).collect(), bill))
        })
    }

    fn key(&self, text: &str) -> Key {
        Key::new(KeyParts {
            api: STORED_FORMAT,
            endpoint: &self.model.provider.endpoint,
            body: json!([self.model.id, text]).to_string().as_bytes(),
            draw: &Draw::Instrument {
                repeat: 0,
                attempt: 0,
            },
            fresh: None,
        })
    }

    fn cost(&self, tokens: u64) -> Option<f64> {
        let price = self.model.price.as_ref().map(|price| price.input);
        Some(price.or(embedding_price(&self.model.id))? * tokens as f64 / 1e6)
    }

    /// Refuses what could pass the budget, and lets the user refuse a large sum.
    fn approve(&self, texts: &[&str], options: &Options) -> Result<(), Error> {
        // A token is at least one byte, and a model may add a marker at each end of a text.
        let most_tokens: u64 = texts.iter().map(|text| text.len() as u64 + 2).sum();
        let (most, budget_usd) = (self.cost(most_tokens), self.experiment.settings.budget_usd);
        if budget_usd.is_some_and(|budget| most.is_none_or(|most| most > budget)) {
            let name = &self.model.name;
            let message = match most {
                Some(_) => format!(
                    "the embeddings could cost {}; raise `budget_usd`",
                    dollars(most)
                ),
                None => format!(
                    "a budget needs the price of `{name}`; under [models.{name:?}] add price = {{ input = …, output = 0 }}"
                ),
            };
            return Err(self
                .experiment
                .source
                .error(&At::top("budget_usd"), message));
        }
        let forecast = Forecast {
            calls: texts.len().div_ceil(TEXTS_IN_A_CALL) as u64,
            cost_usd: self.cost(most_tokens / 5).zip(most),
            budget_usd,
            is_simulated: false,
        };
        match options.observer.approves(forecast) {
            true => Ok(()),
            false => Err(Error::incomplete(
                "the cost was not approved, so nothing was sent",
            )),
        }
    }

    /// Each reply is stored as it comes. After a failure no call starts, and those in flight are awaited.
    async fn buy<'t>(
        &self,
        texts: &[&'t str],
        store: &dyn Store,
        options: &Options,
        bill: &mut EmbeddingBill,
    ) -> Result<Vec<(&'t str, Vec<f32>)>, Error> {
        let (provider, source) = (&self.model.provider, &self.experiment.source);
        let (mut endpoint, _) = provider.reach().await?;
        endpoint.credential = provider.credential(source)?;
        let embedder = Embedder::new(&endpoint, Gate::new(provider.limits), provider.retry_policy)
            .map_err(|error| source.error(&At::top("providers").then(&provider.name), error))?;
        let (bought, tokens, failure) = (
            RefCell::new(Vec::new()),
            Cell::new(Some(0)),
            RefCell::new(None),
        );
        let buy_some = async |texts: &[&'t str]| {
            let reply = embedder
                .embed(&self.model.id, texts, &options.interrupt)
                .await;
            let reply = reply.map_err(|failure| self.explain(&failure))?;
            tokens.set(
                tokens
                    .get()
                    .zip(reply.tokens)
                    .map(|(sum, more): (u64, u64)| sum.saturating_add(more)),
            );
            for (&text, vector) in texts.iter().zip(reply.vectors) {
                let time = jiff::Timestamp::now().as_second();
                store
                    .add(
                        &self.key(text),
                        &Entry {
                            body: encode(&vector),
                            latency_us: None,
                            time,
                        },
                    )
                    .await?;
                bought.borrow_mut().push((text, vector));
            }
            Ok::<_, Error>(())
        };
        let calls = stream::iter(texts.chunks(TEXTS_IN_A_CALL));
        calls
            .for_each_concurrent(provider.limits.concurrency as usize, |texts| async {
                if failure.borrow().is_none()
                    && let Err(error) = buy_some(texts).await
                {
                    failure.borrow_mut().get_or_insert(error);
                }
            })
            .await;
        store.flush()?;
        (bill.bought, bill.tokens) = (bought.borrow().len() as u64, tokens.get());
        bill.spent_usd = bill.tokens.and_then(|tokens| self.cost(tokens));
        match failure.take() {
            Some(error) if bill.bought > 0 => {
                Err(Error::new(error.kind(), format!("{error}. {bill}")))
            }
            Some(error) => Err(error),
            None => Ok(bought.take()),
        }
    }

    fn explain(&self, failure: &Failure) -> Error {
        let provider = &self.model.provider;
        let what = [
            failure.cause.phrase().to_owned(),
            failure.detail.with_words(),
        ];
        let what = format!(
            "no embeddings from `{}`: {}",
            provider.name,
            what.join(": ").trim_end_matches([':', ' '])
        );
        let again = "run the same command again, which buys only what the cache lacks";
        match failure.cause {
            Cause::Halted => Error::incomplete(format!("interrupted; {again}")),
            _ if failure.lost_attempts > 0 => {
                Error::incomplete(format!("{what}; that call may have been billed; {again}"))
            }
            cause if cause.scope() == Scope::Run => {
                Error::bad_input(format!("{what}; {}", provider.advice(cause)))
            }
            _ => Error::incomplete(format!("{what}; {again}")),
        }
    }
}

fn start(text: &str) -> &str {
    let text = text.trim();
    let end = (0..=text.len().min(MOST_BYTES)).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

fn encode(vector: &[f32]) -> String {
    BASE64_STANDARD.encode(Vec::from_iter(
        vector.iter().flat_map(|value| value.to_le_bytes()),
    ))
}

fn decode(body: &str) -> Option<Vec<f32>> {
    let bytes = BASE64_STANDARD.decode(body).ok()?;
    Some(
        bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect(),
    )
}
