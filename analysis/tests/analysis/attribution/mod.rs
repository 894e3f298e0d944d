//! Crossed variants: the arithmetic, then the findings and what is said of them.

mod arithmetic;
mod conclusions;

use reenact_analysis::{Attribution, Contrast, Ending, Finding, Summary};
use reenact_records::{
    AttributionDesign, CONTROL, ChangeKind, LoggedGroup, LoggedGroups, LoggedRecall, Orders, Score,
    Stratum, Study, TrialRow,
};

use crate::fixtures::*;

/// Factors `a`, `b` and so on, of which `a` makes these changes.
fn crossed(base: Study, factors: usize, changes: &[ChangeKind]) -> Study {
    let names = ["a", "b", "c", "d", "e"][..factors].iter();
    let crossing = AttributionDesign {
        factors: names.map(|&name| name.into()).collect(),
        log: None,
    };
    let cells = crossing.cells().into_iter().enumerate();
    let arms = cells.map(|(cell, name)| design(&name, if cell & 1 == 1 { changes } else { &[] }));
    Study {
        arms: arms.collect(),
        attribution: Some(crossing),
        ..base
    }
}

fn plain(factors: usize) -> Study {
    crossed(study(&[]), factors, &[])
}

/// An event with this recall in each cell.
fn cells(study: &Study, recall: &[f64]) -> Vec<TrialRow> {
    let arms = study.arms.iter().zip(recall);
    arms.map(|(arm, &recall)| row(&arm.name, recall)).collect()
}

/// An event with this verdict on each cell but the empty one.
fn verdicts(study: &Study, verdicts: &[Orders]) -> Vec<TrialRow> {
    let arms = study.arms[1..].iter().zip(verdicts);
    let rows = arms.map(|(arm, orders)| judged(row(&arm.name, 1.0), orders.clone(), None));
    std::iter::once(sound_control()).chain(rows).collect()
}

fn split<'a>(summary: &'a Summary, instrument: &str) -> &'a Attribution {
    &summary.attribution.as_ref().unwrap()[instrument]
}

/// The factors, then the interactions.
fn parts(split: &Attribution) -> Vec<&Contrast> {
    let factors = split.factors.iter().map(|factor| &factor.contrast);
    let pairs = split.interactions.iter().map(|pair| &pair.contrast);
    factors.chain(pairs).collect()
}

#[test]
fn the_csv_has_the_total_the_factors_and_their_interaction() {
    let study = plain(2);
    let summary = run(&study, 40, |_| cells(&study, &[1.0, 0.75, 1.0, 0.25]));
    let text = reenact_report::summary_csv(&summary);
    let records = csv::Reader::from_reader(text.as_bytes()).into_records();
    let rows = records.map(Result::unwrap);
    let rows = rows.filter(|row| row[2].starts_with("attribution:") && row[2].ends_with(":recall"));
    let rows: Vec<String> = rows
        .map(|row| [1, 2, 3, 7].map(|at| &row[at]).join(" "))
        .collect();
    let expected = [
        "a+b attribution:total:recall 40 -0.75",
        "a attribution:factor:recall 40 -0.5",
        "b attribution:factor:recall 40 -0.25",
        "a+b attribution:interaction:recall 40 -0.5",
    ];
    assert_eq!(rows, expected);
}
