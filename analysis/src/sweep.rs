//! Dose and response: how much of a change is harmless, and where it starts to hurt.

use reenact_document::grouped;
use reenact_records::{DoseDesign, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::summary::Arm;

/// One variant at several doses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sweep {
    /// The variant's name, without a dose.
    pub name: String,
    /// What is varied, as in `pad.to_tokens`.
    pub setting: String,
    /// Whether its doses go from mild to strong. If not, it has no `harmless` or `hurts`.
    pub ranked: bool,
    /// In that order.
    pub doses: Vec<SweepDose>,
    /// The strongest dose, short of any that hurts, whose verdict is `equivalent`, `better` or `same`.
    pub harmless: Option<f64>,
    /// The mildest dose whose verdict is `worse` or `mixed`.
    pub hurts: Option<f64>,
}

/// One arm of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SweepDose {
    /// The arm's name.
    pub arm: String,
    /// Its dose.
    pub value: f64,
}

/// `arms` are in the study's order, in which a sweep's are together and the mildest comes first.
pub fn sweeps<'a>(arms: impl Iterator<Item = (Option<&'a DoseDesign>, &'a Arm)>) -> Vec<Sweep> {
    let dosed: Vec<_> = arms.filter_map(|(dose, arm)| Some((dose?, arm))).collect();
    dosed
        .chunk_by(|a, b| a.0.sweep == b.0.sweep)
        .map(sweep)
        .collect()
}

fn sweep(doses: &[(&DoseDesign, &Arm)]) -> Sweep {
    let ranked = doses[0].0.ranked;
    let first_hurt = doses
        .iter()
        .position(|(_, arm)| arm.verdict.is_some_and(Verdict::shows_harm));
    let milder = &doses[..first_hurt.unwrap_or(doses.len())];
    Sweep {
        name: doses[0].0.sweep.clone(),
        setting: doses[0].0.setting.clone(),
        ranked,
        doses: doses
            .iter()
            .map(|(dose, arm)| SweepDose {
                arm: arm.name.clone(),
                value: dose.value,
            })
            .collect(),
        harmless: milder
            .iter()
            .rfind(|(_, arm)| ranked && arm.verdict.is_some_and(Verdict::clears))
            .map(|(dose, _)| dose.value),
        hurts: first_hurt.filter(|_| ranked).map(|at| doses[at].0.value),
    }
}

impl Sweep {
    pub fn sentence(&self) -> Option<String> {
        let harmless = self.harmless.map_or_else(
            || "no dose is shown to be harmless".to_owned(),
            |value| format!("{} is the strongest dose shown to be harmless", dose(value)),
        );
        let hurts = self.hurts.map_or_else(
            || "none is shown to hurt".to_owned(),
            |value| format!("{} is the first shown to hurt", dose(value)),
        );
        self.ranked.then(|| {
            format!(
                "For {} ({}), {harmless}, and {hurts}.",
                self.name, self.setting
            )
        })
    }
}

pub fn dose(value: f64) -> String {
    if value >= 0.0 && value.fract() == 0.0 {
        grouped(value as u64)
    } else {
        value.to_string()
    }
}
