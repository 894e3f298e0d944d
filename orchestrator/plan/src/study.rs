//! Describes a plan for the analysis.

use std::sync::Arc;

use reenact_events::Sample;
use reenact_judges::family;
use reenact_records::{
    ArmDesign, JudgeDesign, JudgeKind, METHOD, StandIn, Stratum, Study, same_model,
};
use reenact_variants::Mode;

use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::Source;
use crate::resolve::changes::kinds;
use crate::resolve::judge::{Judge, short_hash};
use crate::resolve::model::Model;
use crate::resolve::ranges::experiment_name;
use crate::survey::Survey;
use crate::trial_plan::TrialPlan;

pub fn study(
    experiment: &Experiment,
    plan: &TrialPlan,
    sample: &Sample,
    survey: &Survey,
    models: &[Arc<Model>],
) -> Result<Study, Error> {
    let Experiment { source, settings } = experiment;
    let arms = plan
        .arms
        .iter()
        .zip(&survey.arms)
        .map(|(arm, survey)| ArmDesign {
            name: arm.name.clone(),
            changes: kinds(&arm.changes),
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
    let stand_ins = plan.logged.iter().filter(|(_, logged)| logged.is_stand_in);
    Ok(Study {
        method: METHOD,
        name: experiment_name(experiment)?,
        margin: settings.margin.unwrap_or(DEFAULT_MARGIN),
        repeats: plan.repeats,
        simulated: models.iter().any(|model| model.provider.is_simulated()),
        frozen: plan.replay.tools == Mode::Frozen,
        fields: plan.fields.as_ref().map(|fields| fields.basis),
        arms: arms.collect(),
        attribution: None,
        judges: plan
            .judges
            .iter()
            .map(|judge| judge.design(plan, survey, source))
            .collect::<Result<_, _>>()?,
        strata: strata.collect(),
        stand_ins: stand_ins
            .filter_map(|(name, logged)| {
                Some(StandIn::new(
                    name.clone(),
                    logged.control.as_ref()?.id.clone(),
                ))
            })
            .collect(),
        logged_baseline: !plan.replay.baseline.is_replayed(),
        comparison: None,
        slices: Vec::new(),
        gates: Vec::new(),
        stop_early: None,
        thresholds: settings.checks.clone(),
        notes: Vec::new(),
    })
}

impl Judge {
    /// Refuses a judge that has nothing to judge or would judge its own answers, and lists the
    /// tested models of its family.
    pub fn design(
        &self,
        plan: &TrialPlan,
        survey: &Survey,
        source: &Source,
    ) -> Result<JudgeDesign, Error> {
        if self.kind == JudgeKind::Absolute && survey.events_with_expected == 0 {
            let message = format!(
                "judge `{}` grades answers against `expected`, which no sampled event has; add it \
                 to the events, sample those that have it, or choose another `kind`",
                self.name
            );
            return Err(source.error(&self.at.then("kind"), message));
        }
        let controls = (plan.logged.iter())
            .map(|(name, logged)| logged.control.as_ref().map_or(name, |model| &model.id));
        let tested: Vec<_> = controls
            .chain(
                plan.arms
                    .iter()
                    .filter_map(|arm| Some(&arm.model.as_ref()?.id)),
            )
            .chain(plan.comparison.iter().flat_map(|logs| logs.models.keys()))
            .collect();
        if !self.allow_arm_model && tested.iter().any(|id| same_model(id, &self.model.id)) {
            let message = format!(
                "judge `{}` is `{}`, which also answers in an arm, and models favour their own answers; \
                 choose another model, or add allow_arm_model = true",
                self.name, self.model.id
            );
            return Err(source.error(&self.at.then("model"), message));
        }
        let own_family = family(&self.model.id);
        let mut relatives: Vec<_> = tested
            .iter()
            .map(|&id| id.clone())
            .filter(|id| family(id) == own_family)
            .collect();
        relatives.sort();
        relatives.dedup();
        Ok(JudgeDesign {
            name: self.name.clone(),
            model: self.model.id.clone(),
            relatives,
            kind: self.kind,
            against: self.against,
            rubric: self.rubric.as_deref().map(short_hash),
            hash: self.hash(),
        })
    }
}

pub const DEFAULT_MARGIN: f64 = 0.1;
