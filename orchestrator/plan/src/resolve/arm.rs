//! The control and the variants, resolved from their tables.

use std::sync::Arc;

use reenact_events::Filter;
use reenact_records::{CONTROL, DoseDesign};
use reenact_variants::Changes;

use super::catalogue::Catalogue;
use super::changes::resolve_changes;
use super::inputs::Inputs;
use super::model::Model;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::At;

#[derive(Clone, Debug)]
pub struct Arm {
    pub name: String,
    /// Where it is declared.
    pub at: At,
    pub filter: Filter,
    pub changes: Changes,
    /// Set if the arm swaps the model.
    pub model: Option<Arc<Model>>,
    pub ablation: bool,
    /// Set if it is one dose of a sweep.
    pub dose: Option<DoseDesign>,
    pub is_control: bool,
}

impl Arm {
    /// An arm that changes nothing.
    pub fn plain(name: &str, is_control: bool) -> Self {
        Self {
            name: name.to_owned(),
            at: At::top("events"),
            filter: Filter::default(),
            changes: Changes::default(),
            model: None,
            ablation: false,
            dose: None,
            is_control,
        }
    }
}

/// The control, then each variant.
pub fn resolve_arms(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
    inputs: &mut Inputs,
) -> Result<Vec<Arm>, Error> {
    let mut arms = vec![Arm::plain(CONTROL, true)];
    let mut variants = Vec::new();
    for (index, settings) in experiment.settings.variants.iter().enumerate() {
        let at = At::top("variants").then(index);
        let doses = (settings.expand()).map_err(|message| experiment.source.error(&at, message))?;
        for (settings, dose) in doses {
            variants.push((at.clone(), settings, dose));
        }
    }
    for (at, settings, dose) in variants {
        let name = &settings.name;
        let refuse = |message: &str| Err(experiment.source.error(&at.then("name"), message));
        if name.eq_ignore_ascii_case(CONTROL) {
            return refuse(
                "every experiment has a control already; give this variant another name",
            );
        }
        if name.trim().is_empty() {
            return refuse("a variant's name cannot be empty");
        }
        if arms.iter().any(|arm| arm.name == *name) {
            return refuse(&format!("two variants are named `{name}`; rename one"));
        }
        let changes = resolve_changes(experiment, &settings, &at, inputs)?;
        arms.push(Arm {
            name: name.clone(),
            filter: settings.filter.clone(),
            model: settings
                .model
                .as_ref()
                .map(|model| catalogue.named(model, &at.then("model")))
                .transpose()?,
            ablation: settings.ablation || changes.removes_evidence(),
            changes,
            dose,
            at,
            is_control: false,
        });
    }
    Ok(arms)
}
