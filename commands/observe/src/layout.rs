//! An observation as a document.

use std::cmp::Reverse;

use reenact_document::{Document, Table, UNKNOWN, grouped, known, out_of, p_value, percent};

use crate::drift;
use crate::result::{Comparison, Group, Mix, Observation, Shift, Slice, Variable};
use crate::sentences::{amount, rate, ratio, variable};

const OBSERVATIONAL: &str = "This is observational: it shows what changed together, not what caused what. \
    A replay, such as the one that `--propose` writes, can tell them apart.";
/// The most weeks or tools listed for each group. The JSON has them all.
const MOST_ROWS: usize = 26;

/// The headline, the tables and the notes.
pub fn document(observation: &Observation) -> Document {
    let Observation { by, groups, .. } = observation;
    let mut document = Document::default();
    document.paragraph(&observation.headline);
    document.paragraph(OBSERVATIONAL);

    document.heading("Flags");
    let mut table = Table::new()
        .text(&[by])
        .figures(&["events", "flagged", "rate [95% interval]"]);
    for Group { flags, .. } in groups {
        let [flagged, rate] = rate_cells(flags);
        table.row([flags.name.clone(), grouped(flags.events), flagged, rate]);
    }
    document.table(table);
    if let Some(comparison) = &observation.comparison {
        ratios(&mut document, comparison);
        shifts(&mut document, comparison);
        if let Some(found) = &observation.drift {
            drift::section(&mut document, found, comparison);
        }
    }
    section(&mut document, "Per event", measures(by, groups));
    slices(&mut document, observation, "week", |group| {
        group.weeks.iter().rev().collect()
    });
    slices(&mut document, observation, "tool", |group| {
        let mut tools: Vec<&Slice> = group.tools.iter().collect();
        tools.sort_by_key(|tool| Reverse(tool.events));
        tools
    });
    if !observation.notes.is_empty() {
        document.heading("Notes");
        document.list(observation.notes.clone());
    }
    document
}

fn section(document: &mut Document, heading: &str, table: Table) {
    if !table.rows.is_empty() {
        document.heading(heading);
        document.table(table);
    }
}

fn with_interval(
    value: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    write: fn(f64) -> String,
) -> String {
    known(value, |value| {
        let (low, high) = (known(low, write), known(high, write));
        format!("{} [{low}, {high}]", write(value))
    })
}

pub fn rate_cells(slice: &Slice) -> [String; 2] {
    [
        out_of(slice.corrected, slice.rated),
        with_interval(slice.rate, slice.low, slice.high, rate),
    ]
}

fn ratios(document: &mut Document, comparison: &Comparison) {
    let (baseline, candidate) = (&comparison.baseline, &comparison.candidate);
    if comparison.p.is_none() {
        return;
    }
    let headings = ["rate ratio", "odds ratio [95% interval]", "Fisher's p"];
    let mut table = Table::new()
        .named("ratios")
        .text(&["comparison"])
        .figures(&headings);
    table.row([
        format!("{candidate} against {baseline}"),
        known(comparison.rate_ratio, ratio),
        with_interval(
            comparison.odds_ratio,
            comparison.low,
            comparison.high,
            ratio,
        ),
        p_value(comparison.p),
    ]);
    document.table(table);
    if comparison.zero_corrected {
        document.paragraph("One of the four counts is 0, so 0.5 is added to each for the odds ratio and its interval.");
    }
}

fn test_cells(p: Option<f64>, moved: bool) -> [String; 2] {
    [p_value(p), if moved { "yes" } else { "no" }.to_owned()]
}

/// Each variable's mean in the two groups. `headings` are those of the variables and the groups.
pub fn shift_table(headings: [&str; 3], shifts: &[Shift]) -> Table {
    let [variables, baseline, candidate] = headings;
    let mut table = Table::new()
        .text(&[variables])
        .figures(&[baseline, candidate, "change", "p"])
        .text(&["moved"]);
    for shift in shifts {
        let change =
            (shift.baseline > 0.0).then(|| (shift.candidate / shift.baseline - 1.0) * 100.0);
        let cells = [
            variable(shift.name).to_owned(),
            amount(shift.baseline),
            amount(shift.candidate),
            known(change, |change| format!("{:+}%", change.round() as i64)),
        ];
        table.row(cells.into_iter().chain(test_cells(shift.p, shift.moved)));
    }
    table
}

fn shifts(document: &mut Document, comparison: &Comparison) {
    let headings = ["mean or share", &comparison.baseline, &comparison.candidate];
    let mut table = shift_table(headings, &comparison.variables);
    for mix in &comparison.labels {
        let Some(value) = mix.values.first() else {
            continue;
        };
        let name = value.name.as_deref().unwrap_or("(none)");
        let points = ((value.candidate - value.baseline) * 100.0).round() as i64;
        let cells = [
            format!("{} = {name}", mix.name),
            percent(value.baseline),
            percent(value.candidate),
            format!("{points:+} points"),
        ];
        table.row(cells.into_iter().chain(test_cells(mix.p, mix.moved)));
    }
    if table.rows.is_empty() {
        return;
    }
    section(document, "What else moved", table);
    document.paragraph(
        "To have moved, a mean must change by a tenth, or a label's mix by a tenth of events, with p under 0.05 \
         once adjusted for the number of tests. A label is tested whole, and shown by its most changed value.",
    );
    let moved = comparison.labels.iter().filter(|mix| mix.moved);
    document.list(moved.map(within).collect());
}

fn within(mix: &Mix) -> String {
    let name = &mix.name;
    match with_interval(mix.odds_ratio, mix.low, mix.high, ratio) {
        odds if odds == UNKNOWN => {
            format!("Too few flagged events share a {name} to compare the groups within it.")
        }
        odds => format!("Between events of the same {name}, the odds ratio is {odds}."),
    }
}

pub fn measures(by: &str, groups: &[Group]) -> Table {
    let mut table = Table::new()
        .text(&["measure", by])
        .figures(&["events", "mean", "median", "p95"]);
    for name in Variable::ALL {
        for group in groups {
            if let Some(measure) = group.measures.iter().find(|measure| measure.name == name) {
                let [mean, median, p95] = [measure.mean, measure.median, measure.p95].map(amount);
                let (name, group) = (variable(name).to_owned(), group.flags.name.clone());
                table.row([name, group, grouped(measure.n), mean, median, p95]);
            }
        }
    }
    table
}

/// `ranked` gives a group's slices, the most worth showing first.
fn slices(
    document: &mut Document,
    observation: &Observation,
    kind: &str,
    ranked: fn(&Group) -> Vec<&Slice>,
) {
    let (mut rows, mut hidden) = (Vec::new(), 0);
    let groups = observation.groups.iter();
    for group in groups.filter(|group| group.flags.rated > 0) {
        let slices = ranked(group);
        hidden += slices.len().saturating_sub(MOST_ROWS);
        let shown = slices.into_iter().take(MOST_ROWS);
        rows.extend(shown.map(|slice| (slice, &group.flags.name)));
    }
    rows.sort_by_key(|(slice, _)| &slice.name);
    let mut table = Table::new()
        .text(&[kind, &observation.by])
        .figures(&["flagged", "rate [95% interval]"]);
    for (slice, group) in rows {
        let [flagged, rate] = rate_cells(slice);
        table.row([slice.name.clone(), group.clone(), flagged, rate]);
    }
    section(document, &format!("Flags by {kind}"), table);
    if hidden > 0 {
        document.paragraph(format!("`--json` has {hidden} more."));
    }
}
