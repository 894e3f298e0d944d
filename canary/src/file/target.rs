//! A model that the proxy forwards to.

use std::sync::Arc;
use std::time::Duration;

use reenact_plan::{Error, Model, Source};
use reenact_providers::{Endpoint, Price};
use reenact_simulator::Simulator;
use reenact_wire::{Api, Dialect, Params};

/// The incumbent or the candidate.
#[derive(Clone, Debug)]
pub struct Target {
    pub model: Arc<Model>,
    pub source: Source,
}

/// The way to a target's provider.
pub struct Route {
    /// Its address, headers and query, and its key if that was asked for.
    pub endpoint: Endpoint,
    /// It stops when dropped.
    _simulator: Option<Simulator>,
}

impl Target {
    /// Its name in the file.
    pub fn name(&self) -> &str {
        &self.model.name
    }

    /// The name that its provider knows it by.
    pub fn id(&self) -> &str {
        &self.model.id
    }

    /// Its provider's name in the file.
    pub fn provider(&self) -> &str {
        &self.model.provider.name
    }

    /// The API that the file gives it. A vendor may serve it on another too.
    pub fn api(&self) -> Api {
        self.model.provider.api
    }

    /// How its requests are written.
    pub fn dialect(&self) -> &Dialect {
        &self.model.dialect
    }

    /// How long its provider may be silent.
    pub fn timeout(&self) -> Duration {
        self.model.provider.patience.timeout
    }

    /// Its price, if that is known.
    pub fn price(&self) -> Option<&Price> {
        self.model.price.as_ref()
    }

    /// Its `params`, with a null for each of its `drop_params`.
    pub fn overrides(&self) -> &Params {
        &self.model.overrides
    }

    /// Whether the simulator stands in for its provider.
    pub fn is_simulated(&self) -> bool {
        self.model.provider.is_simulated()
    }

    /// Whether a caller's credentials for one are meant for the other too.
    pub fn shares_provider_with(&self, other: &Self) -> bool {
        self.provider() == other.provider()
    }

    /// The route for calls that bring their own credentials. Starts any simulator.
    pub async fn route(&self) -> Result<Route, Error> {
        let (endpoint, _simulator) = self.model.provider.reach().await?;
        Ok(Route {
            endpoint,
            _simulator,
        })
    }

    /// The same, with the provider's key from the environment.
    pub async fn route_with_key(&self) -> Result<Route, Error> {
        let credential = self.model.provider.credential(&self.source)?;
        let mut route = self.route().await?;
        route.endpoint.credential = credential;
        Ok(route)
    }
}
