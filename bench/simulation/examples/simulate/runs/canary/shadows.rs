//! Shadows with a known truth.

use reenact_canary::{Pairs, Reason, ShadowDesign, decide};

use super::traffic::at;
use crate::runs::world::Dice;

const MARGIN: f64 = 0.1;
const CONVERSATIONS: u64 = 600;
const CONVERSATIONS_A_LOOK: u64 = 30;
const TURNS: u64 = 3;

/// A shadow whose answers each pass or fail, on every score apart.
pub struct Shadow {
    pub name: &'static str,
    pub scores: &'static [&'static str],
    /// The chance that a live answer fails, and that the candidate's does.
    pub failures: [f64; 2],
}

pub const HARMLESS: Shadow = Shadow {
    name: "Harmless",
    scores: &["recall"],
    failures: [0.1, 0.1],
};

pub const OTHERS: [Shadow; 3] = [
    Shadow {
        name: "Harmless, three scores",
        scores: &["recall", "one judge", "another"],
        ..HARMLESS
    },
    Shadow {
        name: "Loses the margin",
        failures: [0.1, 0.1 + MARGIN],
        ..HARMLESS
    },
    Shadow {
        name: "3% against 16%",
        failures: [0.03, 0.16],
        ..HARMLESS
    },
];

impl Shadow {
    /// The conversations so far and the reason for the verdict, at each look. A conversation's
    /// turns all score alike, which would mislead a test that counted each.
    pub fn looks(&self, number: u32) -> Vec<(u64, Reason)> {
        let mut dice = Dice::new(&format!("shadow {} {number}", self.name));
        let design = ShadowDesign {
            margin: MARGIN,
            has_split: false,
            has_failed_check: false,
        };
        let (mut pairs, mut looks) = (Pairs::default(), Vec::new());
        for conversation in 1..=CONVERSATIONS {
            let time = |turn| at((conversation * 600 + turn) as i64);
            for score in self.scores {
                let [live, new] = self.failures.map(|own| u8::from(dice.roll() < own));
                let difference = f64::from(live) - f64::from(new);
                (0..TURNS).for_each(|turn| pairs.add(score, conversation, time(turn), difference));
            }
            if conversation.is_multiple_of(CONVERSATIONS_A_LOOK) {
                let evidence = pairs.evidence(design, time(TURNS));
                looks.push((conversation, decide(None, Some(evidence)).reason));
            }
        }
        looks
    }
}
