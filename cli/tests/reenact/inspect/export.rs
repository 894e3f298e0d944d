//! A flat row for each trial.

use std::env;
use std::process::Command;

use serde_json::{Value, json};

use super::forgetful;
use crate::harness::{Mock, Project, SWAP, Summary, assert_near, sales};

const FILES: [&str; 3] = ["rows.csv", "rows.parquet", "rows.jsonl"];
const LABEL: &str = "=1+1, \"née\"\nnext line";

/// Six events in two arms, in `run`. Only the first has a label.
fn finished() -> (Project, Summary) {
    let mock = Mock::new(forgetful);
    let mut events = sales(6);
    events[0]["labels"] = json!({"team": LABEL});
    let project = Project::new(&mock, &events, SWAP);
    let summary = project
        .reenact("run test.toml --out run --json")
        .exits(0)
        .json();
    (project, Summary(summary))
}

#[test]
fn rows_average_to_the_summarys_means_and_hold_text_only_when_asked() {
    let (project, summary) = finished();
    project
        .reenact("export run -o rows.jsonl")
        .exits(0)
        .prints("Wrote 12 rows");
    let rows = project.read_lines("rows.jsonl");
    for arm in ["control", "swap"] {
        let own = rows.iter().filter(|row| row["arm"] == arm);
        let total: f64 = own.map(|row| row["recall"].as_f64().unwrap()).sum();
        assert_near(&summary.metric(arm, "recall")["mean"], total / 6.0);
    }
    assert!(
        rows.iter()
            .all(|row| row["run"] == "run" && row["outcome"] == "answered")
    );
    assert_eq!(
        rows.iter().filter(|row| row["label_team"] == LABEL).count(),
        2
    );
    assert!(!project.read("rows.jsonl").contains("B-1"));

    project
        .reenact("export run run -o rows.jsonl --with-text")
        .exits(0);
    let rows = project.read_lines("rows.jsonl");
    assert_eq!(rows.len(), 24);
    let first = rows.iter().find(|row| row["event"] == "e1").unwrap();
    assert!(first["question"].as_str().unwrap().contains("B-1"));
    assert!(first["answer"].as_str().unwrap().contains('$'));
}

#[test]
fn an_export_replaces_only_an_earlier_one_and_its_cells_stay_text() {
    let (project, _) = finished();
    for file in FILES {
        let command = format!("export run -o {file}");
        project.write(file, "PAR1 of my own");
        project
            .reenact(&command)
            .exits(2)
            .says("`export` did not write");
        project.write(file, "");
        project.reenact(&command).exits(0);
        project.reenact(&command).exits(0);
    }
    assert!(project.read("rows.csv").contains("'=1+1"));
    project
        .reenact("export run -o rows.xlsx")
        .exits(2)
        .says(".parquet");
    project.reenact("export run -o run/trials.jsonl").exits(2);
}

#[test]
#[ignore = "needs REENACT_TEST_PYTHON"]
fn python_peers_duckdb_reads_the_same_table_from_every_format() {
    const SCRIPT: &str = "
import duckdb, json, sys
columns = 'event, arm, repeat, grade, recall, cost_usd, input_tokens, failure, answer, label_team'
rows = duckdb.sql(f\"select {columns} from '{sys.argv[1]}' order by event, arm\").fetchall()
print(json.dumps(rows))";
    let (project, _) = finished();
    let python = env::var("REENACT_TEST_PYTHON")
        .expect("REENACT_TEST_PYTHON must name a Python with `duckdb`");
    let [csv, parquet, lines] = FILES.map(|file| {
        project
            .reenact(&format!("export run -o {file} --with-text"))
            .exits(0);
        let mut command = Command::new(&python);
        let output = command
            .env_clear()
            .args(["-c", SCRIPT])
            .arg(project.path(file))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    });
    assert_eq!(parquet, lines);
    assert_eq!(csv.replace("'=1+1", "=1+1"), lines);
    let rows: Vec<Value> = serde_json::from_str(&lines).unwrap();
    assert_eq!(rows.len(), 12);
    assert_eq!((&rows[0][4], &rows[0][9]), (&json!(1.0), &json!(LABEL)));
}
