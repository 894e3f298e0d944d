//! Clients for every live service of every plan, and the check that comes before any paid call.

use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use reenact_plan::{Error, LiveService, Plan, Shard, Source};
use reenact_providers::Halt;
use reenact_providers::live::{LiveCause, LiveClient, LiveFailure};
use tokio::sync::OnceCell;

pub struct LiveConnection {
    pub service: Arc<LiveService>,
    pub client: LiveClient,
    source: Source,
}

/// The index of a connection that failed its check, and why.
type FailedCheck = (usize, LiveFailure);

pub struct LiveConnections {
    connections: Vec<LiveConnection>,
    checked: OnceCell<Option<FailedCheck>>,
}

impl LiveConnections {
    /// Reads every key. Nothing is started or sent.
    pub fn new(plans: &[&Plan], shard: Shard) -> Result<Self, Error> {
        let variables: Vec<_> = (plans.iter())
            .flat_map(|plan| plan.key_variables())
            .collect();
        let mut connections = Vec::new();
        for plan in plans {
            let source = &plan.experiment.source;
            for service in &plan.trials.live {
                let mut setup = service.setup(source, &variables)?;
                setup.concurrency = shard.part_of(setup.concurrency);
                let client = LiveClient::new(setup);
                connections.push(LiveConnection {
                    client: client.map_err(|error| source.error(&service.at, error))?,
                    service: service.clone(),
                    source: source.clone(),
                });
            }
        }
        Ok(Self {
            connections,
            checked: OnceCell::new(),
        })
    }

    pub fn of(&self, service: &Arc<LiveService>) -> Option<&LiveConnection> {
        (self.connections.iter()).find(|connection| Arc::ptr_eq(&connection.service, service))
    }

    /// Checks every service on first use, and returns one that failed.
    pub async fn first_failure(&self, halt: &Halt) -> Option<(&LiveConnection, &LiveFailure)> {
        let check = || async {
            let checks = self
                .connections
                .iter()
                .map(|connection| connection.client.check(halt));
            let outcomes = join_all(checks).await.into_iter().enumerate();
            outcomes
                .filter_map(|(index, outcome)| Some((index, outcome.err()?)))
                .min_by_key(|(_, failure)| failure.cause != LiveCause::Misconfigured)
        };
        let (index, failure) = self.checked.get_or_init(check).await.as_ref()?;
        Some((&self.connections[*index], failure))
    }

    /// The error for a misconfigured service, if the check has run and found one.
    pub fn refusal(&self) -> Option<Error> {
        let (index, failure) = self.checked.get()?.as_ref()?;
        let LiveConnection {
            service, source, ..
        } = &self.connections[*index];
        (failure.cause == LiveCause::Misconfigured)
            .then(|| source.error(&service.at, failure.detail.with_words()))
    }

    pub fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            join_all(
                self.connections
                    .iter()
                    .map(|connection| connection.client.close()),
            )
            .await;
        })
    }
}
