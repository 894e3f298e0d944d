//! Each kind of edit is named, and is caught even if its maker mends the hashes.

use serde_json::{Value, json};

use super::{Files, files, finished, label, mend, moved};
use crate::harness::{Project, assert_has};

/// A copy of the run with one file's lines edited.
fn edited(files: &Files, name: &str, edit: impl FnOnce(&mut Vec<String>)) -> Project {
    let (project, path) = (moved(files), format!("run/{name}"));
    let mut lines: Vec<String> = project.read(&path).lines().map(String::from).collect();
    let before = lines.clone();
    edit(&mut lines);
    assert_ne!(lines, before);
    project.write(&path, lines.join("\n") + "\n");
    project
}

/// Makes a replacement in the first line that has every one of `marks`, and gives its number.
fn replace(lines: &mut [String], marks: &[&str], from: &str, to: &str) -> usize {
    let has_marks = |line: &String| marks.iter().chain([&from]).all(|mark| line.contains(mark));
    let index = lines.iter().position(has_marks).unwrap();
    lines[index] = lines[index].replacen(from, to, 1);
    index + 1
}

/// Asserts that some fault has all these fields, and gives the faults.
#[track_caller]
fn names(project: &Project, expected: Value) -> Vec<Value> {
    let output = project.reenact("audit run --json").exits(4);
    for logged in ["drum", "sales team", "cost of B-", "$1", "rather not"] {
        assert!(!output.stdout.contains(logged), "{}", output.stdout);
    }
    let faults = output.json()["faults"].as_array().unwrap().clone();
    let fits = |fault: &Value| {
        expected
            .as_object()
            .unwrap()
            .iter()
            .all(|(key, expected)| fault[key] == *expected)
    };
    assert!(faults.iter().any(fits), "no {expected} in {faults:#?}");
    faults
}

const E1_SWAP: &str = r#""event":"e1","arm":"swap""#;

#[test]
fn a_reply_is_named_even_if_no_score_moves() {
    let mut line = 0;
    let project = edited(&files(&finished()), "journal.jsonl", |lines| {
        line = replace(lines, &[r#""judge":{"#], "Compared.", "Compared!");
    });
    let faults = names(&project, json!({"file": "journal.jsonl", "line": line}));
    assert_eq!(faults.len(), 2, "{faults:#?}");

    // With the hashes mended, nothing follows from these words, and only the digest shows it.
    let digest = blake3::hash(project.read("run/manifest.json").as_bytes());
    mend(&project);
    project.reenact("audit run").exits(0);
    project
        .reenact(&format!("audit run --digest {digest}"))
        .exits(4);
}

#[test]
fn a_journal_edit_is_named_though_the_hashes_are_mended() {
    let files = files(&finished());
    let at_line = |field| json!({"file": "journal.jsonl", "field": field});
    for (marks, from, to, expected) in [
        (&[][..], "sales team", "sales teem", at_line("request")),
        (&[E1_SWAP], r#""seed":0"#, r#""seed":1"#, at_line("draw")),
        (&[E1_SWAP], r#""step":1"#, r#""step":2"#, at_line("call")),
        (
            &[E1_SWAP],
            r#""output":"#,
            r#""output":1"#,
            at_line("reply.usage.output"),
        ),
        (
            &[E1_SWAP],
            r#""latency_us":"#,
            r#""latency_us":1"#,
            json!({"file": "trials.jsonl", "event": "e1", "arm": "swap", "field": "usage.latency_ms"}),
        ),
        (
            &[],
            r#""status":"sent""#,
            r#""status":"cached""#,
            json!({"file": "summary.json", "field": "calls.cached", "stored": 0, "derived": 1}),
        ),
        (
            &[r#""event":"e2","arm":"swap""#, r#""judge":{"#],
            "_much_better\\\"}",
            "_better\\\"}",
            json!({"file": "trials.jsonl", "event": "e2", "arm": "swap"}),
        ),
    ] {
        let project = edited(&files, "journal.jsonl", |lines| {
            replace(lines, marks, from, to);
        });
        mend(&project);
        names(&project, expected);
    }
}

#[test]
fn a_missing_doubled_or_foreign_call_is_named() {
    let files = files(&finished());
    let last = |lines: &[String]| lines.last().unwrap().clone();
    type Edit<'a> = &'a dyn Fn(&mut Vec<String>);
    let edits: [(Edit, _); 3] = [
        (
            &|lines| {
                let is_verdict = |line: &String| line.contains(r#""purpose":{"judge":"#);
                lines.remove(lines.iter().rposition(is_verdict).unwrap());
            },
            "no line answers a verdict of `judge`",
        ),
        (
            &|lines| lines.push(last(lines)),
            "has answered this call already",
        ),
        (
            &|lines| lines.push(last(lines).replacen(&last(lines)[19..27], "00000000", 1)),
            "field `key`: it does not follow from the request",
        ),
    ];
    for (edit, words) in edits {
        let project = edited(&files, "journal.jsonl", edit);
        mend(&project);
        project.reenact("audit run").exits(4).prints(words);
    }
}

#[test]
fn a_score_is_named_with_both_values() {
    let mut line = 0;
    let project = edited(&files(&finished()), "trials.jsonl", |lines| {
        line = replace(
            lines,
            &[r#""e2""#],
            r#""recall":{"value":0.0}"#,
            r#""recall":{"value":0.5}"#,
        );
    });
    let fault = json!({
        "file": "trials.jsonl", "line": line, "event": "e2", "arm": "swap",
        "field": "scores.recall.value", "stored": 0.5, "derived": 0.0,
    });
    assert_eq!(names(&project, fault.clone()).len(), 2);
    project.reenact("audit run").exits(4).prints(&format!(
        "trials.jsonl:{line}, event `e2`, arm `swap`, field `scores.recall.value`: it does not follow from \
         the stored replies (stored 0.5, derived 0.0)"
    ));
    mend(&project);
    names(&project, fault);
}

#[test]
fn a_missing_doubled_or_extra_row_is_named_and_no_other() {
    let files = files(&finished());
    for (name, indexes) in [("trials.jsonl", [0, 3, 9]), ("facts.jsonl", [0, 2, 4])] {
        for index in indexes {
            let row = &moved(&files).read_lines(format!("run/{name}"))[index];
            let fault = |event: &Value, line| json!({"file": name, "line": line, "event": event, "arm": row["arm"]});
            let mut extra = row.clone();
            extra["event"] = json!("e99");
            let cases = [
                (
                    edited(&files, name, |lines| drop(lines.remove(index))),
                    fault(&row["event"], index + 1),
                ),
                (
                    edited(&files, name, |lines| {
                        lines.insert(index, lines[index].clone())
                    }),
                    fault(&row["event"], index + 2),
                ),
                (
                    edited(&files, name, |lines| lines.insert(index, extra.to_string())),
                    fault(&extra["event"], index + 1),
                ),
            ];
            for (project, fault) in cases {
                let faults = names(&project, fault);
                assert_eq!(faults.len(), 2, "{faults:#?}");
            }
        }
    }
}

#[test]
fn an_event_is_named_whether_or_not_a_request_changes() {
    let files = files(&finished());
    let mut line = 0;
    let project = edited(&files, "events.jsonl", |lines| {
        line = replace(lines, &[], r#""id":"e3""#, r#""id":"e3","latency_ms":5"#);
    });
    names(
        &project,
        json!({"file": "events.jsonl", "line": line, "event": "e3"}),
    );
    let project = edited(&files, "events.jsonl", |lines| {
        replace(lines, &[r#""e3""#], "sales team", "sales teem");
    });
    names(
        &project,
        json!({"file": "journal.jsonl", "event": "e3", "arm": "control"}),
    );
}

#[test]
fn a_fact_figure_or_setting_is_named_though_the_hashes_are_mended() {
    let files = files(&finished());
    for (name, from, to, expected) in [
        (
            "facts.jsonl",
            "$1050",
            "$1051",
            json!({"event": "e1", "field": "facts[0].text"}),
        ),
        (
            "summary.json",
            r#""planned": 5"#,
            r#""planned": 6"#,
            json!({"field": "arms[0].planned", "stored": 6, "derived": 5}),
        ),
        (
            "summary.json",
            r#""spent_usd": 0."#,
            r#""spent_usd": 1."#,
            json!({"field": "spent_usd"}),
        ),
        (
            "summary.json",
            r#""ending": "complete""#,
            r#""ending": "pilot""#,
            json!({"field": "ending"}),
        ),
        (
            "summary.md",
            "| inconclusive",
            "| equivalent",
            json!({"stored": "equivalent", "derived": "inconclusive"}),
        ),
        (
            "summary.json",
            r#""verdict": "inconclusive""#,
            r#""verdict": "equivalent""#,
            json!({"field": "arms[1].verdict"}),
        ),
        (
            "summary.csv",
            "inconclusive",
            "better",
            json!({"stored": "better", "derived": "inconclusive"}),
        ),
        (
            "plan.json",
            r#""margin": 0.1"#,
            r#""margin": 0.5"#,
            json!({"field": "design.margin", "stored": 0.5}),
        ),
        (
            "plan.json",
            r#""events": 5"#,
            r#""events": 4"#,
            json!({"field": "study.arms[0].events"}),
        ),
        (
            "plan.json",
            r#""input": 1.0"#,
            r#""input": 0.5"#,
            json!({"derived": 1.0}),
        ),
    ] {
        let project = edited(&files, name, |lines| {
            replace(lines, &[], from, to);
        });
        mend(&project);
        let mut expected = expected;
        expected["file"] = name.into();
        names(&project, expected);
    }
}

#[test]
fn a_reworded_sentence_passes_only_with_mended_hashes_and_the_audit_says_so() {
    let files = files(&finished());
    for name in ["summary.json", "summary.md"] {
        let project = edited(&files, name, |lines| {
            replace(lines, &[], "swap is inconclusive", "swap is not settled");
        });
        names(&project, json!({"file": name}));
        mend(&project);
        let audit = project.reenact("audit run --json").exits(0).json();
        assert_has(&audit["cannot_prove"].to_string(), "summaries' sentences");
    }
}

#[test]
fn each_missing_file_is_named() {
    let files = files(&finished());
    for name in files.keys() {
        let mut rest = files.clone();
        rest.remove(name);
        names(
            &moved(&rest),
            json!({"file": name, "problem": "the file is missing"}),
        );
    }
}

#[test]
fn reading_marks_does_not_seal_an_earlier_edit() {
    let project = edited(&files(&finished()), "events.jsonl", |lines| {
        replace(lines, &[], r#""id":"e3""#, r#""id":"e3","latency_ms":5"#);
    });
    label(&project);
    names(&project, json!({"file": "events.jsonl", "event": "e3"}));
}

#[test]
fn a_gap_cannot_pass_for_a_kill() {
    let mut files = files(&finished());
    files.retain(|name, _| !name.starts_with("summary.") && name != "manifest.json");
    moved(&files).reenact("audit run").exits(3);
    let project = edited(&files, "trials.jsonl", |lines| drop(lines.drain(2..6)));
    let gone = project
        .read_lines("run/facts.jsonl")
        .drain(1..3)
        .collect::<Vec<_>>();
    for has_facts in [true, false] {
        if !has_facts {
            let mut facts = project.read_lines("run/facts.jsonl");
            facts.drain(1..3);
            project.write_lines("run/facts.jsonl", &facts);
        }
        for line in &gone {
            let fault = json!({"file": "trials.jsonl", "line": 3, "event": line["event"]});
            assert_eq!(names(&project, fault).len(), 2);
        }
    }
    let audit = project.reenact("audit run --json").json();
    assert_eq!(audit["gaps"], json!([gone[0]["event"], gone[1]["event"]]));
}

#[test]
fn the_verdicts_that_an_altered_reply_orphans_are_told_apart() {
    let project = edited(&files(&finished()), "journal.jsonl", |lines| {
        replace(
            lines,
            &[r#""event":"e2","arm":"swap""#],
            "rather not",
            "sooner not",
        );
    });
    let output = project.reenact("audit run").exits(4);
    output.prints("shown first").prints("shown second");
}
