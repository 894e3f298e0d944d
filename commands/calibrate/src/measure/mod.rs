//! Measures judges from their verdicts on pairs of answers.
//!
//! `estimate` has the arithmetic, `judge` measures each judge, `panel` measures them together, and
//! `choice` picks one.

mod choice;
mod estimate;
mod judge;

mod panel;

use reenact_analysis::Ending;

use crate::judged_pairs::JudgedPairs;
use crate::result::{Calibration, Standing};
use crate::sentences;

const FORMAT: u32 = 1;

/// Measures every judge, and picks one.
pub fn calibrate(judged: &JudgedPairs) -> Calibration {
    let cases = &judged.cases;
    let basis = choice::basis(cases);
    let mut judges: Vec<_> = (judged.judges.iter())
        .map(|judge| judge::measure(judge, cases, basis))
        .collect();
    let ending = judged.call_facts.as_ref().map(|facts| &facts.ending);
    let complete = !matches!(ending, Some(Ending::Stopped(_)));
    let panel = panel::panel(judged, &judges, basis);
    if !complete {
        for judge in &mut judges {
            judge.standing = Standing::Unproven;
        }
    }
    let given = || cases.iter().filter(|case| case.planted.is_none());
    let mut calibration = Calibration {
        format: FORMAT,
        name: judged.name.clone(),
        complete,
        simulated: judged.simulated,
        pairs: given().count() as u64,
        labelled: given().filter(|case| case.label.is_some()).count() as u64,
        planted: (cases.len() - given().count()) as u64,
        agreement: panel::agreement(judged),
        panel,
        choice: choice::choose(judged, &judges, basis),
        judges,
        conclusion: String::new(),
        notes: judged.notes.clone(),
        calls: judged.call_facts.as_ref().map(|facts| facts.calls),
        spent_usd: judged.call_facts.as_ref().and_then(|facts| facts.spent_usd),
    };
    calibration.conclusion = sentences::conclusion(&calibration);
    calibration
        .notes
        .extend(sentences::notes(&calibration.judges));
    calibration
}
