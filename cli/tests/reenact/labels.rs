//! A blind sheet goes out, and comes back marked.

use crate::harness::{Call, Mock, Project, Response, assert_has, faithful, sales};

const SETTINGS: &str =
    "[[variants]]\nname = 'swapped'\nmodel = 'new'\n[[judges]]\nmodel = 'neutral'";
const WRONG: &str = "=HYPERLINK(\"wrong\")";

/// The new model is wrong about every second item.
fn half_wrong(call: &Call) -> Response {
    match call.model() == "new" && (1..=20).any(|n| call.is_about(2 * n)) {
        true => Response::text(WRONG),
        false => faithful(call),
    }
}

fn exported(mock: &Mock) -> (Project, Vec<Vec<String>>) {
    let project = Project::new(mock, &sales(40), SETTINGS);
    project.reenact("run test.toml --out run").exits(0);
    project
        .reenact("label run -n 24")
        .exits(0)
        .prints("24 pairs");
    let rows = rows(&project, "pairs.csv");
    (project, rows)
}

fn rows(project: &Project, file: &str) -> Vec<Vec<String>> {
    let text = project.read(file);
    let records = csv::Reader::from_reader(text.as_bytes()).into_records();
    records
        .map(|record| record.unwrap().iter().map(String::from).collect())
        .collect()
}

fn mark(row: &[String]) -> &'static str {
    match (row[3].contains("wrong"), row[4].contains("wrong")) {
        (true, _) => "B",
        (_, true) => " a ",
        _ => "Tie",
    }
}

#[test]
fn marks_on_a_blind_sheet_give_the_corrected_effect() {
    let (project, sheet) = exported(&Mock::new(half_wrong));
    let text = project.read("pairs.csv");
    assert!(!text.contains("swapped") && !text.contains("control"));
    assert_has(&text, "\"'=HYPERLINK");
    for side in ["B", " a "] {
        assert!(
            sheet.iter().any(|row| mark(row) == side),
            "the variant is always on one side"
        );
    }

    let marked: String = sheet
        .iter()
        .map(|row| format!("{};{}\r\n", row[0].to_uppercase(), mark(row)))
        .collect();
    project.write(
        "marked.csv",
        format!("\u{feff}Our marks\r\n\r\nPair;Better\r\n{marked}"),
    );
    let read = project
        .reenact("label run --read marked.csv --json")
        .exits(0)
        .json();
    let (alone, corrected) = (&read["labelled"][0], &read["labelled"][1]);
    let losses = sheet.iter().filter(|row| mark(row) != "Tie").count() as f64;
    assert!((alone["effect"].as_f64().unwrap() + losses / 48.0).abs() < 1e-12);
    assert_eq!(
        (&corrected["n"], &corrected["unlabelled"]),
        (&24.into(), &16.into())
    );
    assert!(
        corrected["low"].as_f64().unwrap() < -0.25 && corrected["high"].as_f64().unwrap() > -0.25
    );
    assert_eq!(corrected["finding"], "worse");
    assert_has(&project.read("run/summary.md"), "Label-corrected effects");

    project
        .reenact("label run -o more.csv")
        .exits(0)
        .prints("16 pairs");
    assert!(
        rows(&project, "more.csv")
            .iter()
            .all(|row| !text.contains(&row[0]))
    );
}

#[test]
fn a_sheet_that_cannot_be_trusted_changes_nothing() {
    let (project, sheet) = exported(&Mock::new(faithful));
    project.reenact("label run").exits(2).says("may hold marks");
    project
        .reenact("label run --read pairs.csv")
        .exits(2)
        .says("has no marks");
    let id = &sheet[0][0];
    for (rows, complaint) in [
        (format!("{id},maybe"), "marked.csv:2: `maybe` is not a mark"),
        ("p00,a".to_owned(), "not one of the run's"),
        (format!("{id},a\n{id},b"), "marked.csv:3: an earlier row"),
    ] {
        project.write("marked.csv", format!("pair,better\n{rows}\n"));
        project
            .reenact("label run --read marked.csv")
            .exits(2)
            .says(complaint);
    }
    assert!(!project.path("run/labels.jsonl").exists());
}

#[test]
fn marking_only_the_easy_pairs_clears_nothing() {
    let mock = Mock::new(half_wrong);
    let project = Project::new(&mock, &sales(80), SETTINGS);
    project.reenact("run test.toml --out run").exits(0);
    project.reenact("label run -n 80").exits(0);
    let ties = rows(&project, "pairs.csv")
        .into_iter()
        .filter(|row| mark(row) == "Tie");
    let ties: String = ties.map(|row| format!("{},tie\n", row[0])).collect();
    project.write("marked.csv", format!("pair,better\n{ties}"));
    let read = project
        .reenact("label run --read marked.csv --json")
        .exits(0)
        .json();
    let alone = &read["labelled"][0];
    assert!(alone["low"].as_f64().unwrap() > -0.05 && alone["skipped"].as_u64().unwrap() >= 15);
    assert_eq!(alone["finding"], "inconclusive");
}
