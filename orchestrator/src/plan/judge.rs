//! The judges, and whether each is a stranger to the models on trial.

use std::sync::Arc;

use reenact_analysis::{JudgeDesign, same_model, score};
use reenact_judges::family;

use super::{
    model::{Catalogue, Model},
    recipe::Recipe,
};
use crate::{
    Error, Experiment,
    experiment::source::{At, Source},
};

const DEFAULT_NAME: &str = "judge";
const TAKEN_NAMES: [&str; 4] = [
    score::RECALL,
    score::FACT_F1,
    score::GROUNDING,
    score::FIDELITY,
];

#[derive(Debug)]
pub struct Judge {
    pub name: String,
    pub model: Arc<Model>,
    allow_arm_model: bool,
    at: At,
}

pub fn resolve_judges(
    experiment: &Experiment,
    catalogue: &mut Catalogue,
) -> Result<Vec<Judge>, Error> {
    let mut judges: Vec<Judge> = Vec::new();
    for (index, settings) in experiment.settings.judges.iter().enumerate() {
        let at = At::top("judges").then(index);
        let name = settings.name.as_deref().unwrap_or(DEFAULT_NAME);
        if name.trim().is_empty()
            || TAKEN_NAMES.contains(&name)
            || judges.iter().any(|judge| judge.name == name)
        {
            let message =
                format!("`{name}` cannot name this judge's metric; give it a `name` of its own");
            return Err(experiment.source.error(&at.then("name"), message));
        }
        judges.push(Judge {
            name: name.to_owned(),
            model: catalogue.named(&settings.model, &at.then("model"))?,
            allow_arm_model: settings.allow_arm_model,
            at,
        });
    }
    Ok(judges)
}

impl Judge {
    /// Refuses a judge that is on trial itself, and names its relatives among those that are.
    pub fn design(&self, recipe: &Recipe, source: &Source) -> Result<JudgeDesign, Error> {
        let controls = recipe.logged.values().map(|logged| &logged.control);
        let on_trial: Vec<_> = controls
            .chain(recipe.arms.iter().filter_map(|arm| arm.model.as_ref()))
            .collect();
        if !self.allow_arm_model
            && on_trial
                .iter()
                .any(|model| same_model(&model.id, &self.model.id))
        {
            let message = format!(
                "judge `{}` is `{}`, which also answers in an arm, and models favour their own answers; \
                 choose another model, or add allow_arm_model = true",
                self.name, self.model.id
            );
            return Err(source.error(&self.at.then("model"), message));
        }
        let own_family = family(&self.model.id);
        let mut relatives: Vec<_> = on_trial
            .iter()
            .map(|model| model.id.clone())
            .filter(|id| family(id) == own_family)
            .collect();
        relatives.sort();
        relatives.dedup();
        Ok(JudgeDesign {
            name: self.name.clone(),
            model: self.model.id.clone(),
            relatives,
        })
    }
}
