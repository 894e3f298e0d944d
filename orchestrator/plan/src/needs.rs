//! The calls that a command means to make.

use std::sync::Arc;

use reenact_providers::Price;

use crate::estimate::Estimate;
use crate::experiment::source::Source;
use crate::resolve::model::Model;

/// The calls that an experiment or a calibration means to make.
#[derive(Clone, Copy)]
pub struct CallNeeds<'a> {
    /// The file that names the models.
    pub source: &'a Source,
    pub models: &'a [Arc<Model>],
    pub budget_usd: Option<f64>,
    pub estimate: Estimate,
}

impl CallNeeds<'_> {
    pub fn prices(&self) -> impl Iterator<Item = (&str, Option<Price>)> {
        self.models
            .iter()
            .map(|model| (model.name.as_str(), model.price.clone()))
    }
}
