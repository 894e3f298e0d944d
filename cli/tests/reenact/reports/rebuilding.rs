//! A report follows from the run folder.

use std::fs;

use serde_json::Value;

use super::{JUDGED, finished};
use crate::audit::mend;
use crate::harness::{Mock, Project, SWAP, assert_has, faithful, sales};

#[test]
fn the_rebuilt_tables_are_the_stored_ones_with_peoples_marks() {
    let project = finished(JUDGED, 0);
    project.reenact("label run -n 10").exits(0);
    let sheet = project.read("pairs.csv");
    let pairs = csv::Reader::from_reader(sheet.as_bytes()).into_records();
    let marks: String = pairs
        .map(|row| format!("{},a\n", &row.unwrap()[0]))
        .collect();
    project.write("marked.csv", format!("pair,better\n{marks}"));
    project.reenact("label run --read marked.csv").exits(0);

    let rebuilt = project.reenact("report run --json").exits(0);
    let stored: Value = serde_json::from_str(&project.read("run/summary.json")).unwrap();
    assert_eq!(rebuilt.json(), stored);
    assert_eq!(
        (&stored["labelled"][0]["n"], &*rebuilt.stderr),
        (&10.into(), "")
    );
    for extension in ["md", "csv"] {
        let name = format!("summary.{extension}");
        project.reenact(&format!("report run -o {name}")).exits(0);
        assert_eq!(project.read(&name), project.read(format!("run/{name}")));
    }
}

#[test]
fn a_changed_summary_is_not_repeated_and_every_format_says_so() {
    let project = finished(SWAP, 0);
    let changed = project
        .read("run/summary.json")
        .replace("\"worse\"", "\"better\"");
    project.write("run/summary.json", changed);
    let report = |flags: &str| project.reenact(&format!("report run --full {flags}"));
    let rebuilt = report("--json").exits(4).says("reenact audit run").json();
    assert_eq!(rebuilt["arms"][1]["metrics"]["recall"]["finding"], "worse");
    for format in ["terminal", "markdown", "csv", "latex", "junit", "note"] {
        let output = report(&format!("--format {format}"));
        output.exits(4).prints("The stored summary differs");
    }

    // It is no excuse that another release began the run.
    let mut plan: Value = serde_json::from_str(&project.read("run/plan.json")).unwrap();
    plan["reenact"] = "0.0.1".into();
    project.write("run/plan.json", plan.to_string());
    mend(&project);
    report("").exits(4).prints("The stored summary differs");
}

#[test]
fn a_summary_may_be_worded_otherwise_but_must_match_its_hash() {
    let project = finished(SWAP, 0);
    let stored: Value = serde_json::from_str(&project.read("run/summary.json")).unwrap();
    let write = |key: &str, value: Value| {
        let mut summary = stored.clone();
        summary[key] = value;
        project.write("run/summary.json", summary.to_string());
    };
    write("spent_usd", 0.5.into());
    let report = project.reenact("report run").exits(4);
    report.prints("The stored summary differs");

    write("headline", "Another release says it so.".into());
    mend(&project);
    assert_eq!(project.reenact("report run --json").exits(0).json(), stored);
}

#[test]
fn a_killed_run_is_reported_as_incomplete_with_what_it_cost() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(24), SWAP);
    let whole = project
        .reenact("run test.toml --out run --json")
        .exits(0)
        .json();
    fs::remove_file(project.path("run/summary.json")).unwrap();
    let rows = project.read("run/trials.jsonl");
    let kept: usize = rows.split_inclusive('\n').take(21).map(str::len).sum();
    project.write("run/trials.jsonl", &rows[..kept + 30]);

    let report = project.reenact("report run --json").exits(3).json();
    assert_has(
        report["headline"].as_str().unwrap(),
        "stopped after 20 of 48 trials",
    );
    assert_eq!(report["calls"], whole["calls"]);
    assert!((report["spent_usd"].as_f64().unwrap() - mock.spent_usd()).abs() < 1e-9);

    project
        .reenact("report run --format latex")
        .exits(3)
        .prints(r"\caption{test (incomplete): ");

    fs::remove_file(project.path("run/trials.jsonl")).unwrap();
    project
        .reenact("report run")
        .exits(3)
        .prints("0 of 48 trials");
}

#[test]
fn mistakes_are_refused_and_the_record_is_left_alone() {
    let project = finished(SWAP, 0);
    let journal = project.read("run/journal.jsonl");
    for (arguments, says) in [
        ("nowhere", "is not a run folder"),
        ("run ./run/", "named twice"),
        ("run --with-text", "--html"),
        ("run other --html x.html --with-text", "explores one run"),
        ("run --json --format csv", "cannot be used with"),
        ("run -o x.html", "use --html x.html"),
        ("run -o x --html x", "the same file"),
        ("run -o run/journal.jsonl", "a run's record"),
        ("run -o run/summary.json", "a run's record"),
        ("run -o run", "cannot write run"),
    ] {
        project
            .reenact(&format!("report {arguments}"))
            .exits(2)
            .says(says);
    }
    assert_eq!(project.read("run/journal.jsonl"), journal);
}

#[cfg(unix)]
#[test]
fn a_page_with_text_is_its_owners_alone_even_over_an_earlier_page() {
    use std::os::unix::fs::PermissionsExt;
    let project = finished(SWAP, 0);
    let (page, logged) = ("pages/run.html", "What is the cost");
    let plain = project
        .reenact(&format!("report run --html {page}"))
        .exits(0);
    assert!(plain.stdout.is_empty() && !project.read(page).contains(logged));
    fs::set_permissions(project.path(page), fs::Permissions::from_mode(0o644)).unwrap();
    project
        .reenact(&format!("report run --html {page} --with-text"))
        .exits(0);
    assert_has(&project.read(page), logged);
    let mode = fs::metadata(project.path(page))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_finished_run_cannot_be_passed_off_as_unfinished() {
    let project = finished(SWAP, 0);
    let mut summary: Value = serde_json::from_str(&project.read("run/summary.json")).unwrap();
    summary["complete"] = false.into();
    for (ending, code) in [(r#""complete""#, 4), (r#"{"stopped":"interrupted"}"#, 3)] {
        summary["ending"] = serde_json::from_str(ending).unwrap();
        project.write("run/summary.json", summary.to_string());
        let report = project.reenact("report run").exits(code);
        assert!(
            !report
                .prints("The stored summary differs")
                .stdout
                .contains("killed")
        );
    }
}
