//! Dose and response: how much of a change is harmless, and where it starts to hurt.

use reenact_records::{DoseDesign, Verdict};

use crate::summary::{Arm, Sweep, SweepDose};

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
