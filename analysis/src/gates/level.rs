//! The significance level that the gates share.
//!
//! There are two families of tests: the effects and floors of whole arms, and the slices. Each is
//! tested two-sided at 5%. Only a loss fails a gate, so together they raise a false alarm in 5% of
//! runs.

use std::collections::BTreeSet;

use reenact_records::Rule;
use reenact_stats::{ALPHA, holm_level};

use super::floor;
use super::inputs::{GateInputs, watched};

/// The level for the gates on whole arms. An effect that two gates watch is one test.
pub fn overall(inputs: &GateInputs) -> f64 {
    let mut family = Vec::new();
    for arm in inputs.arms() {
        let mut seen = BTreeSet::new();
        for gate in &inputs.tally.study.gates {
            match &gate.rule {
                Rule::Worse {
                    metric: Some(metric),
                } => {
                    let watched = watched(inputs, arm, metric);
                    let unseen = watched.filter(|instrument| seen.insert(instrument.name()));
                    family.extend(unseen.map(|instrument| instrument.arms[arm].sample?.p()));
                }
                Rule::Floor { metric, min } => family.push(floor::p(inputs, arm, metric, *min)),
                _ => {}
            }
        }
    }
    holm_level(&family, ALPHA)
}
