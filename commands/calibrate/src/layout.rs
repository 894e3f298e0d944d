//! A calibration as a document.

use reenact_document::{
    Document, Table, UNKNOWN, counted, dollars, effect, grouped, known, section,
};

use crate::result::{Basis, Calibration, ErrorSize, Estimate, JudgeResult, Panel, Standing};
use crate::sentences;

/// Lays out a calibration, ending with which judge to use.
pub fn document(calibration: &Calibration) -> Document {
    let Calibration { judges, choice, .. } = calibration;
    let mut document = Document::new(format!("Judges: {}", calibration.name));
    document.paragraph(scope(calibration));
    document.table(accuracy(judges));
    let key = "First and Second count the pairs in which that position won both times.";
    section(&mut document, "Position and repeats", position(judges), key);
    let key =
        "Beyond labels is accuracy where such an answer is right, less accuracy where it is wrong.";
    section(&mut document, "Preferences", preferences(judges), key);
    let key =
        "Caught is the share of verdicts that prefer the intact answer to its corrupted copy.";
    section(&mut document, "Planted errors", sensitivity(judges), key);
    let key = panel(calibration.panel.as_ref(), choice.basis);
    section(&mut document, "Across judges", agreement(calibration), &key);
    if !calibration.notes.is_empty() {
        document.heading("Notes");
        document.list(calibration.notes.clone());
    }
    document.heading("Which to use");
    if let Some(rule) = sentences::rule(choice).filter(|_| calibration.complete) {
        document.paragraph(rule);
        document.table(standings(judges));
    }
    document.paragraph(&calibration.conclusion);
    document
}

fn scope(calibration: &Calibration) -> String {
    let mut text = format!(
        "{}, {} of them labelled",
        counted(calibration.pairs, "pair"),
        grouped(calibration.labelled)
    );
    if calibration.planted > 0 {
        text += &format!(", and {} with planted errors", grouped(calibration.planted));
    }
    text += ". Intervals are 95%, and a dash is unknown.";
    if let Some(calls) = calibration.calls {
        let (sent, cached) = (counted(calls.sent, "call"), grouped(calls.cached));
        let spent = (calibration.spent_usd)
            .map_or_else(String::new, |usd| format!(", {} spent", dollars(Some(usd))));
        text += &format!(" {sent} sent, {cached} cached{spent}.");
    }
    if calibration.simulated {
        text += " The judges are simulated, and say nothing about any real model.";
    }
    text
}

pub fn tenths(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn hundredths(value: f64) -> String {
    format!("{value:.2}").replace("-0.00", "0.00")
}

pub fn ranged(value: Option<f64>, interval: Option<[f64; 2]>, write: fn(f64) -> String) -> String {
    known(value, |value| match interval {
        Some([low, high]) => format!("{} [{}, {}]", write(value), write(low), write(high)),
        None => write(value),
    })
}

pub fn share(estimate: Estimate) -> String {
    let interval = [estimate.low, estimate.high];
    ranged(Some(estimate.value), Some(interval), tenths)
}

fn accuracy(judges: &[JudgeResult]) -> Table {
    let mut table = Table::new().text(&["Judge"]).figures(&[
        "Pairs",
        "Accuracy",
        "Kappa, A first",
        "Unscored",
        "Per 1,000 pairs",
    ]);
    for judge in judges {
        table.row([
            judge.name.clone(),
            grouped(judge.pairs),
            ranged(judge.accuracy, judge.accuracy_interval, tenths),
            ranged(judge.kappa, judge.kappa_interval, hundredths),
            grouped(judge.unscored),
            dollars(judge.usd_per_thousand),
        ]);
    }
    table
}

fn position(judges: &[JudgeResult]) -> Table {
    let figures = ["Consistency", "First", "Second", "Stability"];
    let mut table = Table::new().text(&["Judge"]).figures(&figures);
    for judge in judges {
        table.row([
            judge.name.clone(),
            known(judge.consistency, tenths),
            grouped(judge.first),
            grouped(judge.second),
            known(judge.stability, tenths),
        ]);
    }
    table
}

fn preferences(judges: &[JudgeResult]) -> Table {
    let figures = ["Pairs", "Wins", "Beyond labels"];
    let mut table = Table::new().text(&["Judge", "Answer"]).figures(&figures);
    for judge in judges {
        for (kind, preference) in [("longer", judge.length), ("own family", judge.own_family)] {
            let Some(preference) = preference else {
                continue;
            };
            let (wins, gap) = (preference.wins, preference.beyond_labels);
            let (low, high) = gap.map(|gap| (gap.low, gap.high)).unzip();
            table.row([
                judge.name.clone(),
                kind.to_owned(),
                grouped(wins.pairs),
                share(wins),
                effect(gap.map(|gap| gap.value), low, high),
            ]);
        }
    }
    table
}

pub fn corrupted(size: ErrorSize) -> &'static str {
    match size {
        ErrorSize::One => "one fact",
        ErrorSize::Half => "half the facts",
        ErrorSize::All => "all the facts",
        ErrorSize::Probe => "the run's probe",
    }
}

fn sensitivity(judges: &[JudgeResult]) -> Table {
    let mut table = (Table::new().text(&["Judge", "Corrupted"])).figures(&["Pairs", "Caught"]);
    for judge in judges {
        for step in judge.sensitivity.iter().flatten() {
            let size = corrupted(step.size);
            let (pairs, caught) = (grouped(step.caught.pairs), share(step.caught));
            table.row([judge.name.clone(), size.to_owned(), pairs, caught]);
        }
    }
    table
}

fn agreement(calibration: &Calibration) -> Table {
    let mut table = (Table::new().text(&["Judge", "With"])).figures(&["Pairs", "Agreement"]);
    for two in &calibration.agreement {
        let [a, b] = two.judges.clone();
        table.row([a, b, grouped(two.same.pairs), share(two.same)]);
    }
    table
}

fn panel(panel: Option<&Panel>, basis: Option<Basis>) -> String {
    let Some(panel) = panel else {
        return "There is no panel, which takes two judges that do not fail, and pairs given to all such.".to_owned();
    };
    let Some(accuracy) = panel.accuracy else {
        return "No shared pair has a known winner, so the panel's worth is unknown.".to_owned();
    };
    let kind = match basis {
        Some(Basis::Planted) => "shared planted pair",
        _ => "shared labelled pair",
    };
    let worth = match panel.error_correlation.zip(panel.worth) {
        Some((rho, worth)) => format!(
            "Their errors correlate at {}, so the {} are worth {worth:.1} independent ones.",
            hundredths(rho),
            counted(panel.judges, "judge")
        ),
        None => "Its worth is unknown, since a judge was always right or always wrong.".to_owned(),
    };
    let unscored = match panel.unscored {
        0 => String::new(),
        pairs => format!(
            " A missing verdict leaves it undecided, and so wrong, on {}.",
            counted(pairs, "pair")
        ),
    };
    format!(
        "The panel is the {} that do not fail. On {}, its median verdict has an accuracy of {}, \
         and its median judge {}.{unscored} {worth}",
        counted(panel.judges, "judge"),
        counted(accuracy.pairs, kind),
        share(accuracy),
        known(panel.median_accuracy, tenths)
    )
}

pub fn standing(standing: Standing) -> &'static str {
    match standing {
        Standing::Passes => "passes",
        Standing::Unproven => "unproven",
        Standing::Fails => "fails",
    }
}

fn standings(judges: &[JudgeResult]) -> Table {
    let table = Table::new().text(&["Judge"]).figures(&["Pairs", "Right"]);
    let mut table = table.text(&["Standing"]);
    for judge in judges {
        table.row([
            judge.name.clone(),
            grouped(judge.tested.map_or(0, |tested| tested.pairs)),
            judge.tested.map_or_else(|| UNKNOWN.to_owned(), share),
            standing(judge.standing).to_owned(),
        ]);
    }
    table
}
