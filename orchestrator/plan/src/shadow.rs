//! The plan for replaying live turns on a canary's candidate.

use std::sync::Arc;

use reenact_events::Event;
use reenact_variants::SystemChange;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::logged_baseline;
use crate::resolve::catalogue::{Catalogue, DEFAULT_CHARS_PER_TOKEN, check_prices};
use crate::resolve::inputs::Inputs;
use crate::resolve::model::{Logged, Model};
use crate::resolve::resolve_trial_plan;
use crate::survey::Survey;
use crate::trial_plan::{Setup, TrialPlan};

/// The candidate, standing in for the model that served a turn.
pub struct ShadowPlan {
    /// It has only one arm, the control, which makes the candidate's change of system prompt.
    pub trials: TrialPlan,
    model: Arc<Model>,
    stand_in: Logged,
}

impl ShadowPlan {
    /// Also refuses instruments that could not score the pairs, before any is paid for.
    pub fn new(
        experiment: &Experiment,
        models: [&Arc<Model>; 2],
        system: Option<&SystemChange>,
    ) -> Result<Self, Error> {
        if !experiment.settings.replay.baseline.is_replayed() {
            let message = "a shadow is always compared with the live answer; remove `baseline`";
            return Err(experiment
                .source
                .error(&logged_baseline::setting(), message));
        }
        let mut catalogue = Catalogue::new(experiment)?;
        let mut inputs = Inputs::new(&experiment.source);
        let mut trial_plan = resolve_trial_plan(experiment, &mut catalogue, &mut inputs)?;
        let stand_in = |model: &Arc<Model>| Logged {
            control: Some(model.clone()),
            price: None,
            is_stand_in: true,
            chars_per_token: DEFAULT_CHARS_PER_TOKEN,
        };
        trial_plan.logged = models
            .map(|model| (model.name.clone(), stand_in(model)))
            .into();
        trial_plan.actions.get_or_insert_default();
        for judge in &trial_plan.judges {
            judge.design(&trial_plan, &Survey::new(&trial_plan), &experiment.source)?;
        }
        check_prices(experiment, &catalogue.into_used())?;
        for arm in &mut trial_plan.arms {
            arm.changes.system = system.cloned();
        }
        let [_, candidate] = models;
        Ok(Self {
            trials: trial_plan,
            model: candidate.clone(),
            stand_in: stand_in(candidate),
        })
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// `None` if the change of system prompt finds nothing to replace.
    pub fn setup(&self, event: &Event) -> Option<Setup> {
        let control = self.trials.arms.first()?;
        self.trials.setup_on(event, control, &self.stand_in).ok()
    }
}
