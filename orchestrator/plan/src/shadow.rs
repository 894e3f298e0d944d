//! The plan for replaying live turns on a canary's candidate.

use std::sync::Arc;

use reenact_events::Event;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::resolve::catalogue::{Catalogue, DEFAULT_CHARS_PER_TOKEN, check_prices};
use crate::resolve::inputs::Inputs;
use crate::resolve::model::{Logged, Model};
use crate::resolve::resolve_trial_plan;
use crate::survey::Survey;
use crate::trial_plan::{Setup, TrialPlan};

/// The candidate, standing in for the model that served a turn.
pub struct ShadowPlan {
    /// It has only one arm, the control.
    pub recipe: TrialPlan,
    stand_in: Logged,
}

impl ShadowPlan {
    /// Also refuses instruments that could not score the pairs, before any is paid for.
    pub fn new(experiment: &Experiment, models: [&Arc<Model>; 2]) -> Result<Self, Error> {
        let mut catalogue = Catalogue::new(experiment)?;
        let mut inputs = Inputs::new(&experiment.source);
        let mut recipe = resolve_trial_plan(experiment, &mut catalogue, &mut inputs)?;
        let stand_in = |model: &Arc<Model>| Logged {
            control: model.clone(),
            is_stand_in: true,
            chars_per_token: DEFAULT_CHARS_PER_TOKEN,
        };
        recipe.logged = models
            .map(|model| (model.name.clone(), stand_in(model)))
            .into();
        recipe.actions.get_or_insert_default();
        for judge in &recipe.judges {
            judge.design(&recipe, &Survey::new(&recipe), &experiment.source)?;
        }
        check_prices(experiment, &catalogue.into_used())?;
        let [_, candidate] = models;
        Ok(Self {
            recipe,
            stand_in: stand_in(candidate),
        })
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.stand_in.control
    }

    pub fn setup(&self, event: &Event) -> Option<Setup> {
        let control = self.recipe.arms.first()?;
        self.recipe.setup_on(event, control, &self.stand_in).ok()
    }
}
