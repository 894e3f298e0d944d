//! The tables for answers that are JSON or a label.

use std::collections::BTreeSet;

use reenact_analysis::{Arm, Summary};
use reenact_document::{Document, Table, out_of, section};
use reenact_records::{FIELDS, Measures};

use super::cell::{self, CellWriter};
use super::instruments::explained;

/// The most confusions that are shown for one arm.
const MOST_CONFUSIONS: usize = 8;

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
