//! Describes a plan for the analysis.

use std::sync::Arc;

use reenact_events::Sample;
use reenact_records::{ArmDesign, METHOD, StandIn, Stratum, Study};
use reenact_variants::Mode;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::plan::DEFAULT_MARGIN;
use crate::resolve::model::Model;
use crate::resolve::ranges::name;
use crate::survey::Survey;
use crate::trial_plan::TrialPlan;

pub fn study(
    experiment: &Experiment,
    recipe: &TrialPlan,
    sample: &Sample,
    survey: &Survey,
    models: &[Arc<Model>],
) -> Result<Study, Error> {
    let Experiment { source, settings } = experiment;
    let arms = recipe
        .arms
        .iter()
        .zip(&survey.arms)
        .map(|(arm, survey)| ArmDesign {
            name: arm.name.clone(),
            changes: arm.kinds(),
            ablation: arm.ablation,
            dose: arm.dose.clone(),
            events: survey.events,
            unchanged: survey.unchanged.values().sum(),
        });
    let strata = settings
        .sample
        .iter()
        .zip(&sample.strata)
        .map(|(stratum, count)| Stratum {
            name: stratum.filter.to_string(),
            population: count.population,
            sampled: count.sampled,
        });
    let stand_ins = recipe
        .logged
        .iter()
        .filter(|(_, logged)| logged.is_stand_in);
    Ok(Study {
        method: METHOD,
        name: name(experiment)?,
        margin: settings.margin.unwrap_or(DEFAULT_MARGIN),
        repeats: recipe.repeats,
        simulated: models.iter().any(|model| model.provider.is_simulated()),
        frozen: recipe.replay.tools == Mode::Frozen,
        arms: arms.collect(),
        attribution: None,
        judges: recipe
            .judges
            .iter()
            .map(|judge| judge.design(recipe, survey, source))
            .collect::<Result<_, _>>()?,
        strata: strata.collect(),
        stand_ins: stand_ins
            .map(|(name, logged)| StandIn::new(name.clone(), logged.control.id.clone()))
            .collect(),
        comparison: None,
        slices: Vec::new(),
        gates: Vec::new(),
        thresholds: settings.checks.clone(),
        notes: Vec::new(),
    })
}
