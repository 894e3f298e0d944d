//! A model that the proxy forwards to.

use std::sync::Arc;
use std::time::Duration;

use reenact_plan::Model;
use reenact_wire::Api;

#[derive(Clone, Debug)]
pub struct Target {
    pub model: Arc<Model>,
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

    pub fn provider(&self) -> &str {
        &self.model.provider.name
    }

    /// The API that the file gives it. A vendor may serve it on another too.
    pub fn api(&self) -> Api {
        self.model.provider.api
    }

    /// How long its provider may be silent.
    pub fn timeout(&self) -> Duration {
        self.model.provider.retry_policy.timeout
    }

    pub fn is_simulated(&self) -> bool {
        self.model.provider.is_simulated()
    }

    /// If so, a caller's credentials for one are meant for the other too.
    pub fn shares_provider_with(&self, other: &Self) -> bool {
        self.provider() == other.provider()
    }
}
