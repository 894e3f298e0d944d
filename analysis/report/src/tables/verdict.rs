//! The tables of verdicts and of grades.

use reenact_analysis::{Arm, GradedBy, Summary};
use reenact_document::{Document, Table, UNKNOWN, grouped, out_of, percent, section};
use reenact_records::{Basis, CHANGED, CORRECT, Verdict, WRONG};

use super::cell::{CellWriter, arm_row};
use super::instruments::explained;
use crate::words::or_empty;

pub fn heading(summary: &Summary) -> &'static str {
    if summary.complete {
        "Verdicts"
    } else {
        "Provisional verdicts"
    }
}

/// The control's share of some kind of answer, and the arm's.
pub fn before_and_after(arm: &Arm, name: &str) -> Option<[f64; 2]> {
    let metric = arm.metrics.get(name).filter(|metric| !metric.is_withheld());
    let metric = metric.filter(|_| arm.verdict != Some(Verdict::Withheld))?;
    Some([metric.control_mean?, metric.mean?])
}

pub fn verdicts(document: &mut Document, summary: &Summary) {
    let arms: Vec<&Arm> = summary
        .arms
        .iter()
        .filter(|arm| arm.verdict.is_some() && arm.trials() > 0)
        .collect();
    let has = |name| arms.iter().any(|arm| before_and_after(arm, name).is_some());
    let is_likeness = arms.iter().any(|arm| arm.basis == Some(Basis::Likeness));
    let shares = [
        ("Wrong", WRONG, true),
        ("Correct", CORRECT, true),
        ("Changed", CHANGED, is_likeness),
    ];
    let shares: Vec<_> = shares
        .into_iter()
        .filter(|share| share.2 && has(share.1))
        .collect();
    let has_pairs = arms.iter().any(|arm| arm.paired.is_some());
    let mut table = Table::new()
        .text(&[summary.arm_headings().1, "Verdict", "Basis"])
        .figures(&shares.iter().map(|share| share.0).collect::<Vec<_>>())
        .figures(if has_pairs { &["Broke", "Mended"] } else { &[] });
    for arm in &arms {
        let shares = shares
            .iter()
            .map(|&(_, name, _)| match before_and_after(arm, name) {
                Some([_, after]) if name == CHANGED && summary.has_logged_baseline() => {
                    percent(after)
                }
                Some([before, after]) => format!("{} to {}", percent(before), percent(after)),
                None => UNKNOWN.to_owned(),
            });
        let paired = match arm.paired {
            Some(paired) => [out_of(paired.broke, paired.total()), grouped(paired.mended)],
            None => [UNKNOWN; 2].map(str::to_owned),
        };
        let words = [arm.label(), or_empty(arm.verdict), or_empty(arm.basis)];
        table.row(words.into_iter().chain(shares).chain(paired));
    }
    let mut caption = format!(
        "Each share of answers goes from the {}'s to the arm's.",
        summary.control()
    );
    if is_likeness {
        caption += " Likeness says whether answers changed, and not which are right.";
    }
    let open = arms
        .iter()
        .filter_map(|arm| Some(format!(" {}: {}.", arm.label(), arm.reason.as_ref()?)));
    if arms.len() > 1 {
        caption.extend(open);
    }
    section(
        document,
        heading(summary),
        table.named("verdicts"),
        &caption,
    );
}

pub fn grades(document: &mut Document, summary: &Summary) {
    let mut table = Table::new();
    let has_grade = |arm: &Arm| arm.grades.ungraded < arm.trials();
    let is_graded = summary.arms.iter().any(has_grade);
    for arm in summary
        .arms_run()
        .filter(|arm| is_graded && !arm.combination)
    {
        let (own, writer) = (arm.grades, CellWriter::new(summary, arm, WRONG));
        let cells = [
            ("Correct", writer.count(own.correct)),
            ("Partial", writer.count(own.partial)),
            ("Wrong", writer.count(own.wrong)),
            ("Declined", writer.count(own.declined)),
            ("Ungraded", writer.count(own.ungraded)),
        ];
        arm_row(&mut table, arm, cells);
    }
    let by = match summary.arms.iter().find_map(|arm| arm.graded_by) {
        Some(GradedBy::Judge) => "A judge gave the grades.",
        Some(_) => {
            "Rules gave the grades. They check only what `expected` states, and can miss a paraphrase."
        }
        None => "With no judge and no `expected`, only refusals are graded.",
    };
    let caption = format!("Trials, over each arm's own events. {by}");
    explained(document, "Grades", table, &caption);
}
