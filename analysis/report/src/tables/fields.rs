//! The tables for answers that are JSON or a label.

use std::collections::BTreeSet;

use reenact_analysis::{Arm, Summary};
use reenact_document::{Document, Table, list, out_of, section};
use reenact_records::{FIELDS, FieldCount, Measures, Verdict};

use super::cell::{self, CellWriter};
use super::instruments::explained;

/// The most confusions that are shown for one arm.
const MOST_CONFUSIONS: usize = 8;
/// The most fields that the short report names for one arm.
const MOST_FALLEN: usize = 3;

/// For each arm that is worse or differs, a sentence that names the fields that fell most.
pub fn fallen(summary: &Summary) -> Vec<String> {
    let reference = match summary.instrument(FIELDS).measures {
        Measures::Correctness => "expected",
        _ => "logged",
    };
    let share = |count: &FieldCount| count.right as f64 / count.total.max(1) as f64;
    let sentence = |arm: &Arm| {
        let is_shown = !arm.metrics.get(FIELDS)?.is_withheld();
        let has_moved = matches!(
            arm.verdict?,
            Verdict::Worse | Verdict::Mixed | Verdict::Differs
        );
        let control = &summary.arms.first()?.fields;
        let both =
            (arm.fields.iter()).filter_map(|(path, own)| Some((path, control.get(path)?, own)));
        let falls =
            both.map(|(path, before, after)| (share(before) - share(after), path, [before, after]));
        let mut falls = Vec::from_iter(falls.filter(|fall| fall.0 > 0.0));
        falls.sort_by(|a, b| b.0.total_cmp(&a.0));
        let largest = falls.first()?.0;
        // A field that fell far less than the first may only be noise.
        falls.retain(|fall| 3.0 * fall.0 >= largest);
        let rest = falls.split_off(MOST_FALLEN.min(falls.len())).len();
        let named = falls.iter().map(|(_, path, counts)| {
            let [before, after] = counts.map(|count| cell::part(count.right, count.total));
            format!("`{path}` ({before} to {after})")
        });
        let named = Vec::from_iter(named.chain((rest > 0).then(|| format!("{rest} more"))));
        // Where there is one field, the verdict has said it all.
        (is_shown && has_moved && arm.fields.len() > 1).then(|| {
            let (arm, named) = (arm.label(), list(&named));
            format!("In {arm}, matches with the {reference} answer fell most for {named}.")
        })
    };
    summary.variants().filter_map(sentence).collect()
}

pub fn tables(document: &mut Document, summary: &Summary) {
    let arms = Vec::from_iter(summary.declared().filter(|arm| !arm.fields.is_empty()));
    let reference = match summary.instrument(FIELDS).measures {
        Measures::Correctness => "Expected",
        _ => "Logged",
    };
    by_field(document, summary, &arms, reference);
    let mut table = Table::new()
        .text(&["Arm", "Field", reference, "Given"])
        .figures(&["Times"]);
    for arm in arms {
        let writer = CellWriter::new(summary, arm, FIELDS);
        for own in arm.confusions.iter().take(MOST_CONFUSIONS) {
            let [field, wanted, given] = [&own.field, &own.wanted, &own.given].map(String::clone);
            table.row([arm.label(), field, wanted, given, writer.count(own.count)]);
        }
    }
    let caption = "The labels that were most often given in place of others. (other) is a value \
                   outside the field's usual set, and (none) is no value.";
    section(document, "Confused labels", table, caption);
}

fn by_field(document: &mut Document, summary: &Summary, arms: &[&Arm], reference: &str) {
    let paths = BTreeSet::from_iter(arms.iter().flat_map(|arm| arm.fields.keys()));
    let mut table = (Table::new().text(&["Field", "Arm"])).figures(&["Matched", "Share"]);
    for path in paths {
        for (arm, count) in arms
            .iter()
            .filter_map(|arm| Some((arm, arm.fields.get(path)?)))
        {
            let writer = CellWriter::new(summary, arm, FIELDS);
            let figures = [
                out_of(count.right, count.total),
                cell::part(count.right, count.total),
            ];
            let figures = figures.map(|figure| writer.level(figure));
            table.row([path.clone(), arm.label()].into_iter().chain(figures));
        }
    }
    let meaning = match reference {
        "Expected" => "How often each field matches the expected answer.",
        _ => "How often each field matches the logged answer, which may itself be wrong.",
    };
    let caption =
        format!("{meaning} A * stands for keys that are data. These are counts, with no test.");
    explained(document, "Fields", table, &caption);
}
