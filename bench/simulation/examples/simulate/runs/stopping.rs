//! Studies of 1,000 planned events that may stop early, through the product's own looks.

use reenact_analysis::{Summary, Tally};
use reenact_document::{Document, Table};
use reenact_records::{EarlyStopDesign, Study, Verdict, WRONG};

use super::claims::Count;
use super::verdicts::{NO_EFFECT, Scenario, USUALLY_WRONG};
use super::world::{self, Dice, Harm, MARGIN, PROBED_EVENTS, World};
use super::{Results, percent};

const EVENTS: u64 = 1000;
const LEAST_SAVED: f64 = 0.75;

/// Each scenario's name, its variants, their chance of a wrong answer, and whether it must save calls.
const SCENARIOS: [(&str, usize, f64, bool); 5] = [
    ("No harm", 1, USUALLY_WRONG, true),
    ("No harm, three variants", 3, USUALLY_WRONG, false),
    ("3% to 16% wrong", 1, 0.16, true),
    ("Harm at the margin", 1, USUALLY_WRONG + MARGIN, false),
    (
        "Harm of half the margin",
        1,
        USUALLY_WRONG + MARGIN / 2.0,
        false,
    ),
];

pub fn simulate(experiments: u32, tolerance: f64) -> Results {
    let mut results = Results {
        document: Document::new("Stopping early, simulated"),
        misses: Vec::new(),
        tolerance,
    };
    let figures = ["Trials saved", "Any worse", "Equivalent", "Coverage"];
    let mut table = Table::new().text(&["Scenario"]).figures(&figures);
    for (name, variants, wrong, must_save) in SCENARIOS {
        let (scenario, study) = (Scenario { wrong, ..NO_EFFECT }, study(variants));
        let (mut dice, mut saved) = (Dice::new(name), 0);
        let [mut harm, mut equivalent, mut covered] = [Count::default(); 3];
        for _ in 0..experiments {
            let summary = run(&scenario, &study, &mut dice);
            saved += summary.saved.map_or(0, |saved| saved.trials);
            harm.add(
                summary
                    .variants()
                    .any(|arm| arm.verdict.is_some_and(Verdict::shows_harm)),
            );
            for arm in summary.variants() {
                equivalent.add(arm.verdict == Some(Verdict::Equivalent));
                let metric = &arm.metrics[WRONG];
                let interval = metric.low.zip(metric.high);
                covered
                    .add(interval.is_some_and(|(low, high)| {
                        (low..=high).contains(&(wrong - USUALLY_WRONG))
                    }));
            }
        }
        let saved =
            saved as f64 / (EVENTS * study.arms.len() as u64 * u64::from(experiments)) as f64;
        let error = (LEAST_SAVED * (1.0 - LEAST_SAVED) / f64::from(experiments)).sqrt();
        if must_save && saved < LEAST_SAVED - tolerance * error {
            results.misses.push(format!("{name}: saved {saved:.2}"));
        }
        if scenario.is_harmless() {
            results.check_target(format!("{name}: worse"), harm, 0.0..=0.05);
        } else if wrong >= USUALLY_WRONG + MARGIN {
            results.check_target(format!("{name}: equivalent"), equivalent, 0.0..=0.05);
        }
        results.check_target(format!("{name}: coverage"), covered, 0.95..=1.0);
        let counts = [harm, equivalent, covered].map(percent);
        table.row(
            [name.to_owned(), format!("{:.1}", saved * 100.0)]
                .into_iter()
                .chain(counts),
        );
    }
    (results.document).paragraph(format!(
        "{experiments} experiments a row. Figures are percentages."
    ));
    results.document.table(table);
    results
}

fn study(variants: usize) -> Study {
    let world = World {
        harms: vec![Harm::Shift(0.0); variants],
        ..World::default()
    };
    let mut study = world.study(1);
    study.arms.iter_mut().for_each(|arm| arm.events = EVENTS);
    let names = study.arms[1..].iter().map(|arm| arm.name.clone()).collect();
    study.stop_early = EarlyStopDesign::new(
        names,
        &Vec::from_iter(1..=EVENTS),
        PROBED_EVENTS as u64,
        true,
    );
    study
}

fn run(scenario: &Scenario, study: &Study, dice: &mut Dice) -> Summary {
    let mut tally = Tally::new(study);
    for position in 0..EVENTS {
        if !tally.is_open(0) {
            break;
        }
        let rows = scenario
            .event(study, position as usize, dice)
            .into_iter()
            .enumerate();
        let mut rows: Vec<_> = rows
            .filter(|&(at, _)| tally.is_open(at))
            .map(|(_, row)| row)
            .collect();
        rows.iter_mut().for_each(|row| row.position = position);
        tally.add_event(&rows);
    }
    world::summarize(&tally)
}
