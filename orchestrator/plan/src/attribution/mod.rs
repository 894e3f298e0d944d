//! `[attribution]`: an arm for each combination of the factors, on the events that they share.

pub(crate) mod census;
mod merge;

use std::collections::BTreeSet;

use reenact_events::Filter;
use reenact_records::AttributionDesign;

use self::census::Census;
use crate::error::Error;
use crate::experiment::Experiment;
use crate::experiment::source::{At, suggest};
use crate::plan::Plan;
use crate::resolve::arm::Arm;
use crate::trial_plan::{LeftOut, Setup, TrialPlan};

/// The indexes of attribution's factors and their combinations among the arms.
#[derive(Debug)]
pub struct Crossing {
    factors: Vec<usize>,
    /// The combinations are the arms from here on, the one with every factor last.
    first_combination: usize,
}

fn factors_at() -> At {
    At::top("attribution").then("factors")
}

/// Adds the combinations to `arms`. A factor alone is its variant's own arm.
pub fn cross(experiment: &Experiment, arms: &mut Vec<Arm>) -> Result<Option<Crossing>, Error> {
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
    Ok(Some(Crossing {
        factors,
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
    let variants = || arms.iter().enumerate().filter(|(_, arm)| !arm.is_control());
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
    let changes = merge::merge(&one.changes, &other.changes).map_err(|key| {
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
        let first = (self.crossing.as_ref()).map_or(arms.len(), |it| it.first_combination);
        let (singles, combinations) = arms.split_at(first.min(arms.len()));
        let mut setups: Vec<_> = singles.iter().map(|arm| self.setup(event, arm)).collect();
        let mut factors = self.crossing.iter().flat_map(|it| &it.factors);
        let combined = match factors.all(|&at| setups.get(at).is_some_and(Result::is_ok)) {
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
        let first = self.crossing.as_ref().map(|it| it.first_combination);
        first.is_some_and(|first| self.arms[first..].iter().any(|it| it.name == arm.name))
    }

    /// The arm with every factor.
    pub fn full_combination(&self) -> Option<&Arm> {
        self.crossing.as_ref().and(self.arms.last())
    }

    /// `shared_models` are the logged models of the events that the factors share.
    pub fn attribution(
        &self,
        census: &Census,
        shared_models: &BTreeSet<String>,
    ) -> Option<AttributionDesign> {
        let factors = self.crossing.as_ref()?.factors.iter();
        let swapped_in = self.full_combination()?.model.as_deref();
        Some(AttributionDesign {
            factors: factors.map(|&at| self.arms[at].name.clone()).collect(),
            log: swapped_in.and_then(|model| census.groups(shared_models, model)),
        })
    }
}

impl Plan {
    /// Explains why the combinations have no events, though each factor has some.
    pub fn why_nothing_is_shared(&self) -> String {
        let factors = self.recipe.crossing.iter().flat_map(|it| &it.factors);
        let counts = factors.map(|&at| {
            let (arm, survey) = (&self.recipe.arms[at], &self.survey.arms[at]);
            format!("`{}` has {}", arm.name, survey.events)
        });
        let together = self.survey.arms.last().map(|it| &it.unchanged);
        let together = (together.into_iter().flatten())
            .map(|(reason, events)| format!("combined, {events} are left out: {reason}"));
        format!(
            "the factors share no event that all of them select and can change ({}); make their `where` overlap, or remove one from `factors`",
            counts.chain(together).collect::<Vec<_>>().join("; ")
        )
    }

    /// A note for when the replayed change cannot be compared with a change in the log.
    pub fn attribution_note(&self) -> Option<String> {
        let why = match &self.study.attribution.as_ref()?.log {
            Some(log) if log.baseline.rated > 0 && log.candidate.rated > 0 => return None,
            Some(log) if log.baseline.recall.and(log.candidate.recall).is_some() => return None,
            Some(_) => "the two models' events share neither `corrected` nor `expected`".into(),
            None => match &self.recipe.full_combination()?.model {
                Some(model) => format!("it has no events of {} to compare", model.name),
                None => "no factor swaps the model".to_owned(),
            },
        };
        Some(format!(
            "Attribution is not set beside the log, since {why}."
        ))
    }
}
