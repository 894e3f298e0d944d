//! Each judge's own table, the panel's, and where the judges differ.

use reenact_analysis::{NOT_THE_EFFECT, SAYING_LESS, Summary, disagreements};
use reenact_document::{Document, EFFECT, Table, grouped, list, section};
use reenact_records::{Against, JudgeKind, PANEL};

use super::cell::{self, CellWriter, arm_row};
use super::instruments::{explained, scored};

pub fn differences(document: &mut Document, summary: &Summary) {
    let mut table = Table::new().text(&[summary.arm_headings().1, "Finding", "Judges"]);
    for disagreement in disagreements(summary) {
        for (finding, judges) in &disagreement.sides {
            table.row([
                disagreement.arm.label(),
                finding.to_string(),
                judges.join(", "),
            ]);
        }
    }
    let caption =
        "These findings depend on the judge. An inconclusive one does not contradict the others.";
    section(document, "Where judges differ", table, caption);
}

pub fn tables(document: &mut Document, summary: &Summary) {
    for judge in &summary.judges {
        match summary.identity(judge).and_then(|judge| judge.against) {
            Some(Against::Logged) => against_the_log(document, summary, judge),
            _ => pairwise(document, summary, judge),
        }
    }
    panel(document, summary);
    for judge in &summary.judge_identities {
        let (inapplicable, caption) = match judge.kind {
            JudgeKind::Pairwise => continue,
            JudgeKind::Absolute => (
                "No expected",
                "A grade against the event's expected text, with 1 as 0 and 5 as 1.".to_owned(),
            ),
            JudgeKind::Support => (
                "No claims",
                format!(
                    "The share of an answer's claims that the evidence it was shown supports. \
                     {SAYING_LESS} A trial is left out if it or its {} makes no claim.",
                    summary.control()
                ),
            ),
        };
        let table = alone(summary, &judge.name, inapplicable);
        explained(document, &heading(summary, &judge.name), table, &caption);
    }
}

fn pairwise(document: &mut Document, summary: &Summary, judge: &str) {
    let mut table = Table::new();
    for (arm, metric, writer) in scored(summary, judge) {
        let cells = [
            ("n", grouped(metric.n)),
            ("Shown first", writer.score(metric.first)),
            ("Shown second", writer.score(metric.second)),
            ("Combined", writer.result(cell::score(metric.mean))),
            ("Disagreement", writer.score(metric.disagreement)),
            (
                "Length-adjusted",
                writer.result(cell::score(metric.length_adjusted)),
            ),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = match summary.comparison {
        Some(_) => {
            "0.5 is a tie. The candidate is judged against the baseline, on the evidence of both."
        }
        None => {
            "0.5 is a tie. Each variant is judged against the control, and the control against the log."
        }
    };
    explained(document, &heading(summary, judge), table, caption);
}

fn against_the_log(document: &mut Document, summary: &Summary, judge: &str) {
    let mut table = Table::new();
    for (arm, metric, writer) in scored(summary, judge) {
        let cells = [
            ("n", grouped(metric.n)),
            ("Against the log", writer.result(cell::score(metric.mean))),
            (
                "Control against the log",
                writer.result(cell::score(metric.control_mean)),
            ),
            ("Less 0.5 [95% interval]", writer.effect(metric)),
            ("Disagreement", writer.score(metric.disagreement)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let caption = format!(
        "Each arm is judged against the logged answer; 0.5 is a tie. {NOT_THE_EFFECT} The control, \
         which changes nothing, is shown on the same events."
    );
    explained(document, &heading(summary, judge), table, &caption);
}

fn panel(document: &mut Document, summary: &Summary) {
    let members: Vec<&str> = summary.panel.iter().map(String::as_str).collect();
    let table = Table::new().text(&["Arm"]).figures(&["n"]);
    let mut table = table.figures(&members).figures(&["Panel"]);
    for (arm, metric, writer) in scored(summary, PANEL) {
        let each = members.iter().map(|judge| {
            let mean = arm.metrics.get(*judge).and_then(|own| own.mean);
            CellWriter::new(summary, arm, judge).result(cell::score(mean))
        });
        let cells = [arm.label(), grouped(metric.n)].into_iter().chain(each);
        table.row(cells.chain([writer.result(cell::score(metric.mean))]));
    }
    let caption = format!(
        "The panel's score for a trial is the median of {}. More judges add nothing to n.",
        list(&members)
    );
    section(document, "Panel", table, &caption);
}

fn alone(summary: &Summary, judge: &str, inapplicable: &str) -> Table {
    let mut table = Table::new();
    for (arm, metric, writer) in scored(summary, judge) {
        let cells = [
            ("n", grouped(metric.n)),
            ("Mean", writer.score(metric.mean)),
            (summary.arm_headings().0, writer.score(metric.control_mean)),
            (EFFECT, writer.effect(metric)),
            (inapplicable, grouped(metric.not_applicable)),
        ];
        arm_row(&mut table, arm, cells);
    }
    table
}

pub fn heading(summary: &Summary, judge: &str) -> String {
    let heading = match judge {
        "judge" => "Judge".to_owned(),
        _ => format!("Judge: {judge}"),
    };
    match summary.identity(judge).and_then(|judge| judge.against) {
        Some(Against::Logged) => format!("{heading} (against the log)"),
        _ => heading,
    }
}
