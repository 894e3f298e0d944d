//! How far judges can be trusted, from their verdicts on pairs of answers.
//!
//! A [`JudgedPairs`] holds the verdicts, without any text. [`calibrate`] gives a [`Calibration`], which
//! [`document`] lays out. `estimate` has the arithmetic, `judge` measures each judge, `panel` all
//! of them together, `choice` picks one, and `words` says so.

mod choice;
mod estimate;
mod judge;
pub(crate) mod judged_pairs;
mod panel;

use reenact_analysis::Ending;

use crate::measure::judged_pairs::JudgedPairs;
use crate::result::{Basis, Calibration, Standing};
use crate::words;

const FORMAT: u32 = 1;

/// Measures every judge, and picks one.
pub fn calibrate(hearing: &JudgedPairs) -> Calibration {
    let cases = &hearing.cases;
    let basis = Basis::of(cases);
    let mut judges: Vec<_> = (hearing.judges.iter())
        .map(|judge| judge::measure(judge, cases, basis))
        .collect();
    let ending = hearing.asking.as_ref().map(|facts| &facts.ending);
    let complete = !matches!(ending, Some(Ending::Stopped(_)));
    let panel = panel::panel(hearing, &judges, basis);
    if !complete {
        for judge in &mut judges {
            judge.standing = Standing::Unproven;
        }
    }
    let given = || cases.iter().filter(|case| case.planted.is_none());
    let mut calibration = Calibration {
        format: FORMAT,
        name: hearing.name.clone(),
        complete,
        simulated: hearing.simulated,
        pairs: given().count() as u64,
        labelled: given().filter(|case| case.label.is_some()).count() as u64,
        planted: (cases.len() - given().count()) as u64,
        agreement: panel::agreement(hearing),
        panel,
        choice: choice::choose(hearing, &judges, basis),
        judges,
        conclusion: String::new(),
        notes: hearing.notes.clone(),
        calls: hearing.asking.as_ref().map(|facts| facts.calls),
        spent_usd: hearing.asking.as_ref().and_then(|facts| facts.spent_usd),
    };
    calibration.conclusion = words::conclusion(&calibration);
    calibration.notes.extend(words::notes(&calibration.judges));
    calibration
}
