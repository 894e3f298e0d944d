//! `[attribution]`: an arm for each combination of the factors, on the events that they share.

pub(crate) mod counts_by_model;

use std::collections::BTreeSet;

use reenact_events::Filter;
use reenact_records::AttributionDesign;

use self::counts_by_model::ModelCounts;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::{At, suggest};
use crate::resolve::arm::Arm;
use crate::resolve::changes::merge;
use crate::trial_plan::{Factors, LeftOut, Setup, TrialPlan};

fn factors_at() -> At {
    At::top("attribution").then("factors")
}

/// Adds the combinations to `arms`. A factor alone is its variant's own arm.
pub fn cross(experiment: &Experiment, arms: &mut Vec<Arm>) -> Result<Option<Factors>, Error> {
    let Some(settings) = &experiment.settings.attribution else {
        return Ok(None);
    };
    let complain = |message: String| experiment.source.error(&factors_at(), message);
    let factors = find_factors(experiment, &settings.factors, arms)?;
    for (at, &later) in factors.iter().enumerate() {
        for &earlier in &factors[..at] {
            combine(String::new(), &arms[earlier], &arms[later]).map_err(complain)?;
        }
    }
    let first_combination = arms.len();
    let design = AttributionDesign {
        factors: settings.factors.clone(),
        log: None,
    };
    // Each combination is an earlier one with its last factor added.
    let mut places = vec![0];
    for (cell, name) in design.cells().into_iter().enumerate().skip(1) {
        let last = cell.ilog2() as usize;
        let rest = cell - (1 << last);
        if rest == 0 {
            places.push(factors[last]);
            continue;
        }
        if arms.iter().any(|arm| arm.name == name) {
            return Err(complain(format!(
                "a combination of the factors is named `{name}`, as another arm is; rename the variant with `+` in its name"
            )));
        }
        places.push(arms.len());
        arms.push(combine(name, &arms[places[rest]], &arms[factors[last]]).map_err(complain)?);
    }
    Ok(Some(Factors {
        arms: factors,
        first_combination,
    }))
}

fn find_factors(
    experiment: &Experiment,
    names: &[String],
    arms: &[Arm],
) -> Result<Vec<usize>, Error> {
    let most = AttributionDesign::MOST_FACTORS;
    if !(2..=most).contains(&names.len()) {
        let message = format!(
            "`factors` must name from 2 to {most} variants, and names {}; each one doubles the arms, so cross the likeliest",
            names.len()
        );
        return Err(experiment.source.error(&factors_at(), message));
    }
    let variants = || arms.iter().enumerate().filter(|(_, arm)| !arm.is_control);
    let find = |(at, name): (usize, &String)| {
        let message = match variants().find(|(_, arm)| arm.name == *name) {
            None => {
                let advice = suggest(name, variants().map(|(_, arm)| arm.name.as_str()));
                format!("no variant is named `{name}`; {advice}")
            }
            Some(_) if names[..at].contains(name) => {
                format!("`factors` names `{name}` twice; remove one")
            }
            Some((place, _)) => return Ok(place),
        };
        Err(experiment.source.error(&factors_at().then(at), message))
    };
    names.iter().enumerate().map(find).collect()
}

fn combine(name: String, one: &Arm, other: &Arm) -> Result<Arm, String> {
    let changes = merge(&one.changes, &other.changes).map_err(|key| {
        format!(
            "`{}` and `{}` both set `{key}`, in ways that cannot be combined; keep one of them in `factors`",
            one.name, other.name
        )
    })?;
    Ok(Arm {
        name,
        at: factors_at(),
        // The factors' own arms select the events.
        filter: Filter::default(),
        changes,
        model: one.model.clone().or_else(|| other.model.clone()),
        ablation: one.ablation || other.ablation,
        dose: None,
        is_control: false,
    })
}

impl TrialPlan {
    /// Each arm's version of an event. `arms` is all of the plan's arms, or the first few. Either
    /// every combination takes an event or none does, since attribution needs them all.
    pub fn setups(
        &self,
        event: &reenact_events::Event,
        arms: &[Arm],
    ) -> Vec<Result<Setup, LeftOut>> {
        // Variants that stopped early are left out of `arms`, so the rest are found by name.
        let first = arms.iter().position(|arm| self.is_combination(arm));
        let (singles, combinations) = arms.split_at(first.unwrap_or(arms.len()));
        let mut setups: Vec<_> = singles.iter().map(|arm| self.setup(event, arm)).collect();
        let mut factors = self.crossing.iter().flat_map(|crossing| &crossing.arms);
        let is_set_up = |&at: &usize| {
            let mut both = singles.iter().zip(&setups);
            both.any(|(arm, setup)| arm.name == self.arms[at].name && setup.is_ok())
        };
        let combined = match factors.all(is_set_up) {
            true => (combinations.iter().map(|arm| self.setup(event, arm))).collect(),
            false => Err(LeftOut::NotSelected),
        };
        match combined {
            Ok::<Vec<_>, _>(combined) => setups.extend(combined.into_iter().map(Ok)),
            Err(reason) => setups.extend(combinations.iter().map(|_| Err(reason))),
        }
        setups
    }

    pub fn is_combination(&self, arm: &Arm) -> bool {
        let first = self
            .crossing
            .as_ref()
            .map(|crossing| crossing.first_combination);
        first.is_some_and(|first| {
            self.arms[first..]
                .iter()
                .any(|other| other.name == arm.name)
        })
    }

    /// The arm with every factor.
    pub fn full_combination(&self) -> Option<&Arm> {
        self.crossing.as_ref().and(self.arms.last())
    }

    /// `shared_models` are the logged models of the events that the factors share.
    pub fn attribution(
        &self,
        counts_by_model: &ModelCounts,
        shared_models: &BTreeSet<String>,
    ) -> Option<AttributionDesign> {
        let factors = self.crossing.as_ref()?.arms.iter();
        let swapped_in = self.full_combination()?.model.as_deref();
        Some(AttributionDesign {
            factors: factors.map(|&at| self.arms[at].name.clone()).collect(),
            log: swapped_in.and_then(|model| counts_by_model.groups(shared_models, model)),
        })
    }
}
