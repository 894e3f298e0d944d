//! The short report, `--full` and `--table`.

use serde_json::json;

use super::{GATED, JUDGED, finished, new_is_worse};
use crate::examples::examples;
use crate::harness::{Mock, Project, assert_has, sales};

#[test]
fn a_run_and_its_report_are_short_unless_asked_for_every_table() {
    let mock = Mock::new(new_is_worse);
    let project = Project::new(&mock, &sales(24), JUDGED);
    let run = project.reenact("run test.toml --out run").exits(0);
    let run = run
        .prints("swap is worse")
        .prints("It spent $")
        .prints("Next: `reenact explain run`");
    assert!(run.stdout.lines().count() < 20, "{}", run.stdout);
    assert_eq!(project.reenact("report run").stdout, run.stdout);
    let full = project
        .reenact("report run --full")
        .prints("Tokens, time and cost");
    project.reenact("report run -o tables.txt").exits(0);
    assert_eq!(project.read("tables.txt"), full.stdout);
    (project.reenact("run test.toml --full")).prints("Tokens, time and cost");
}

#[test]
fn a_gate_that_holds_the_release_is_in_the_title_and_the_list() {
    let project = finished(GATED, 5);
    let report = project.reenact("report run").exits(5);
    report
        .prints("test: release held")
        .prints("- UNDECIDED gate worse: ");
}

#[test]
fn a_table_is_picked_by_name_in_every_format_that_has_tables() {
    let project = finished(JUDGED, 0);
    let report = |flags: &str| project.reenact(&format!("report run {flags}"));
    report("--table nothing")
        .exits(2)
        .says("it has verdicts, ranking, findings, judge, recall, ");
    report("--table cost --format note")
        .exits(2)
        .says("no tables");
    for format in ["terminal", "md", "tex"] {
        let text = report(&format!("--table cost --table findings --format {format}"))
            .exits(0)
            .stdout;
        assert!(text.find("Latency").unwrap() < text.find("Instrument").unwrap());
        assert!(!text.contains("Mended"), "{text}");
    }
    report("--table findings --html page.html").exits(0);
    assert_eq!(project.read("page.html").matches("<table").count(), 1);

    let summary = report("--json").summary();
    let effect = summary.metric("swap", "recall")["effect"].as_f64().unwrap();
    let csv = report("--table findings --format csv").stdout;
    assert_has(
        &csv,
        "Variant,Instrument,n,Effect,Effect low,Effect high,p,",
    );
    assert_has(&csv, &format!("\nswap,recall,24,{effect},"));
    let picked = report("--table trials --json").json();
    assert_eq!(picked["tables"]["trials"][1]["Answered"], json!(24));
}

#[test]
fn picked_tables_replace_their_earlier_file_and_no_other() {
    let project = finished(JUDGED, 0);
    for file in ["t.txt", "t.md", "t.csv", "t.json", "t.tex"] {
        let command = format!("report run --table findings -o {file}");
        project.reenact(&command).exits(0);
        let first = project.read(file);
        std::fs::write(project.path(file), first.replace("swap", "earlier")).unwrap();
        project.reenact(&command).exits(0);
        assert_eq!(project.read(file), first);

        let own = format!("# My paper\n\n{first}");
        std::fs::write(project.path(file), &own).unwrap();
        project.reenact(&command).exits(2).says("is not a report");
        assert_eq!(project.read(file), own);
    }
}

#[test]
fn observe_gives_its_tables_as_csv_and_latex() {
    let project = examples();
    project
        .reenact("import experiments/data/langfuse.jsonl -o events.jsonl")
        .exits(0);
    let observe = |flags: &str| project.reenact(&format!("observe events.jsonl {flags}"));
    observe("--table flags --format csv")
        .prints("model,events,flagged,flagged total,rate,rate low,rate high\n")
        .prints("heron-mini,40,24,40,0.6,");
    observe("--format csv")
        .prints("table,model,")
        .prints("\nper-event,");
    observe("--format latex").prints("\\caption{Flags.}");
    observe("--table nothing --propose new.toml")
        .exits(2)
        .says("it has flags, ratios, ");
    assert!(!project.path("new.toml").exists());
}

#[test]
fn exported_preferences_average_to_the_summarys() {
    let project = finished(JUDGED, 0);
    project.reenact("export run -o rows.jsonl").exits(0);
    let summary = project.reenact("report run --json").summary();
    let rows = project.read_lines("rows.jsonl");
    let scores: Vec<f64> = rows
        .iter()
        .filter_map(|row| row["judged_preference"].as_f64())
        .collect();
    assert_eq!(scores.len(), 24);
    let mean = scores.iter().sum::<f64>() / 24.0;
    assert_eq!(summary.metric("swap", "judged_preference")["mean"], mean);
}
