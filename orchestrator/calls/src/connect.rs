//! Makes a client for every model. Experiments that share a provider also share its limits.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_plan::{At, CallNeeds, Error, Provider, Shard, Source};
use reenact_providers::batch::Batches;
use reenact_providers::{Client, Gate, Limits, Outage};
use reenact_simulator::Simulator;
use tokio::sync::Semaphore;

/// The clients of one provider.
pub struct Connection {
    pub client: Client,
    pub batches: Batches,
    /// Stops calls that are only waiting for a slot from reserving budget.
    pub reservations: Semaphore,
    outages: Mutex<HashMap<String, Arc<Outage>>>,
}

impl Connection {
    /// One model may be down while its provider serves the others.
    pub fn outage(&self, model: &str) -> Arc<Outage> {
        self.outages
            .lock()
            .entry(model.to_owned())
            .or_default()
            .clone()
    }
}

/// One experiment's connections, by model name.
pub type ModelConnections = HashMap<String, Arc<Connection>>;

pub struct Connections {
    /// One entry for each of the `CallNeeds` that were given.
    pub by_plan: Vec<ModelConnections>,
    /// Simulators stop when they are dropped.
    _simulators: Vec<Simulator>,
}

/// Reads every key, runs each key command, and starts any simulator. Nothing is sent.
pub fn connect<'f>(all_needs: &'f [CallNeeds<'_>]) -> BoxFuture<'f, Result<Connections, Error>> {
    connect_shard(all_needs, Shard::WHOLE)
}

/// Like [`connect`], within one shard's part of each limit.
pub fn connect_shard<'f>(
    all_needs: &'f [CallNeeds<'_>],
    shard: Shard,
) -> BoxFuture<'f, Result<Connections, Error>> {
    Box::pin(async move {
        let gates = shared_gates(all_needs, shard);
        let (mut all, mut simulators) = (Vec::new(), Vec::new());
        for needs in all_needs {
            let (mut by_model, mut by_provider) = (ModelConnections::new(), HashMap::new());
            for model in needs.models {
                let provider = &model.provider;
                let gate = &gates[&identity(provider)];
                let connection = match by_provider.get(&(&provider.name, provider.api)) {
                    Some(connection) => Arc::clone(connection),
                    None => {
                        open_connection(needs.source, provider, gate, shard, &mut simulators)
                            .await?
                    }
                };
                by_provider.insert((&provider.name, provider.api), connection.clone());
                by_model.insert(model.name.clone(), connection);
            }
            all.push(by_model);
        }
        Ok(Connections {
            by_plan: all,
            _simulators: simulators,
        })
    })
}

async fn open_connection(
    source: &Source,
    provider: &Provider,
    gate: &Arc<Gate>,
    shard: Shard,
    simulators: &mut Vec<Simulator>,
) -> Result<Arc<Connection>, Error> {
    let (mut endpoint, simulator) = provider.reach().await?;
    simulators.extend(simulator);
    endpoint.credential = provider.credential(source)?;
    if let Some(key) = &endpoint.credential
        && let Err(detail) = key.current().await
    {
        let at = At::top("providers")
            .then(&provider.name)
            .then("key_command");
        let message = format!("the command gave no key; {}", detail.with_words());
        return Err(source.error(&at, message));
    }
    let unfit = |error| source.error(&At::top("providers").then(&provider.name), error);
    let batches = Batches::new(endpoint.clone(), provider.retry_policy);
    let client = Client::new(endpoint, gate.clone(), provider.retry_policy);
    Ok(Arc::new(Connection {
        client: client.map_err(unfit)?,
        batches: batches.map_err(unfit)?,
        outages: Mutex::default(),
        reservations: Semaphore::new(shard.part_of(provider.limits.concurrency) as usize),
    }))
}

fn identity(provider: &Provider) -> (&str, &str) {
    (&provider.name, &provider.endpoint)
}

/// Where experiments give one provider different limits, the lowest of each holds.
fn shared_gates<'a>(
    all_needs: &[CallNeeds<'a>],
    shard: Shard,
) -> HashMap<(&'a str, &'a str), Arc<Gate>> {
    let lowest = |a: Option<u32>, b: Option<u32>| a.into_iter().chain(b).min();
    let mut limits = HashMap::new();
    for provider in all_needs
        .iter()
        .flat_map(|needs| needs.models)
        .map(|model| &model.provider)
    {
        let own = provider.limits;
        let shared: &mut Limits = limits.entry(identity(provider)).or_insert(own);
        *shared = Limits {
            concurrency: shared.concurrency.min(own.concurrency),
            requests_per_minute: lowest(shared.requests_per_minute, own.requests_per_minute),
            tokens_per_minute: lowest(shared.tokens_per_minute, own.tokens_per_minute),
        };
    }
    limits
        .into_iter()
        .map(|(identity, limits)| (identity, Gate::new(shard.limits(limits))))
        .collect()
}
