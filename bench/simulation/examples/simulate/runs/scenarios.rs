//! The worlds that the findings are tested in.

use super::world::Harm::{self, Failure, Shift, Swing};
use super::world::{MARGIN, World};

const JUST_BEYOND: f64 = MARGIN + 0.001;

pub fn plain(name: &'static str, harms: &[Harm]) -> World {
    World {
        name,
        harms: harms.to_vec(),
        ..World::default()
    }
}

fn steady(name: &'static str, harm: Harm) -> World {
    World {
        steady: true,
        ..plain(name, &[harm])
    }
}

pub fn clustered(name: &'static str, harms: &[Harm]) -> World {
    World {
        clustered: true,
        ..plain(name, harms)
    }
}

fn missing(name: &'static str, harm: Harm) -> World {
    World {
        loses_poor_answers: true,
        ..plain(name, &[harm])
    }
}

/// Factors a, b and c. a loses `alone`, a with b loses `together` more, and c does nothing.
fn crossed(name: &'static str, alone: f64, together: f64) -> World {
    let of_cell = |cell: u8| f64::from(cell & 1) * alone + f64::from(cell & 3 == 3) * together;
    let harms: Vec<Harm> = (1..8).map(|cell| Shift(of_cell(cell))).collect();
    World {
        factors: ["a", "b", "c"].map(String::from).into(),
        ..plain(name, &harms)
    }
}

pub fn all() -> Vec<World> {
    vec![
        plain("No effect", &[Shift(0.0); 4]),
        plain("Small shift", &[Shift(0.05)]),
        steady("Rare total failure", Failure(0.02)),
        clustered("Clustered, no effect", &[Swing(0.15); 2]),
        clustered("Clustered failures", &[Failure(0.12)]),
        crossed("Crossed, no effect", 0.0, 0.0),
        crossed("Interaction", 0.04, 0.16),
        missing("Missing, no effect", Shift(0.0)),
        missing("Missing failures", Failure(0.11)),
        plain("Shift past the margin", &[Shift(JUST_BEYOND)]),
        steady("Failures past the margin", Failure(JUST_BEYOND)),
    ]
}
