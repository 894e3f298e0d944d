//! A comparison's folder reads as a run's does.

use serde_json::{Value, json};

use crate::harness::{Mock, Project, faithful};

fn logged(n: usize, has_sku: bool) -> Value {
    let price = 1000 + 50 * n;
    let sku = if has_sku {
        format!("\nSKU: KX-{n}")
    } else {
        String::new()
    };
    json!({"id": format!("q{n}"), "expected": format!("${price} as KX-{n}"), "messages": [
        {"role": "system", "content": format!("The list says ${price} each.")},
        {"role": "user", "content": format!("Price: ${price}{sku}\nWhat about order {n}x?")},
        {"role": "assistant", "content": format!("It is ${price} {sku}")},
    ]})
}

/// `lost` has a candidate that lacks `q1`, and the SKU of the next fifteen. `kept` has them all.
fn compared() -> Project {
    let (project, mock) = (Project::empty(), Mock::new(faithful));
    project.write_lines(
        "a.jsonl",
        &Vec::from_iter((1..=30).map(|n| logged(n, true))),
    );
    project.write_lines(
        "b.jsonl",
        &Vec::from_iter((2..=30).map(|n| logged(n, n > 16))),
    );
    let config = format!(
        "providers.mock = {{ api = 'openai-chat', base_url = '{}/v1' }}
         models.neutral.provider = 'mock'
         judges = [{{ model = 'neutral' }}]",
        mock.origin
    );
    project.write("c.toml", config);
    for (out, candidate) in [("kept", "a"), ("lost", "b")] {
        let flags = format!("--out {out} --config c.toml --keep-going");
        project
            .reenact(&format!("compare a.jsonl {candidate}.jsonl {flags}"))
            .exits(0);
    }
    project
}

#[test]
fn show_and_diff_lead_to_the_line_that_vanished() {
    let project = compared();
    let shown = project
        .reenact("show lost q3")
        .exits(0)
        .prints("How it differs from baseline");
    shown
        .prints("- │ SKU: KX-3")
        .prints("MISSED")
        .prints("  │ Compared.");
    let tied = project.reenact("show lost q20 --json").json();
    assert_eq!(tied["verdicts"][1]["explanation"], "Compared.");
    project
        .reenact("show lost q1")
        .exits(0)
        .prints("lacks the event");
    project
        .reenact("show lost q3 --raw")
        .exits(2)
        .says("sends no request");
    let diff = project.reenact("diff kept lost").exits(0);
    diff.prints("The runs share 30 events")
        .prints("candidate is worse on");
}

#[test]
fn its_pairs_can_be_marked_and_its_judge_calibrated() {
    let project = compared();
    assert_eq!(
        project.reenact("label lost --json").exits(0).json()["pairs"],
        29
    );
    let sheet = project.read("pairs.csv");
    assert!(sheet.contains("It is $1150") && !sheet.contains("candidate"));
    let ids = sheet
        .lines()
        .filter(|line| line.starts_with('p') && line.contains(",,"));
    let marks: String = ids.map(|line| format!("{},tie\n", &line[..17])).collect();
    project.write("marked.csv", format!("pair,better\n{marks}"));
    let read = project
        .reenact("label lost --read marked.csv --json")
        .exits(0)
        .json();
    assert_eq!(
        (&read["marks"], &read["labelled"][0]["arm"]),
        (&json!(29), &json!("candidate"))
    );
    // The other 14 pairs are identical, so they say nothing about the judge.
    project
        .reenact("calibrate lost")
        .exits(0)
        .prints("15 pairs");
}

#[test]
fn a_diff_of_comparisons_gives_no_advice_that_they_refuse() {
    let project = compared();
    let mut events = Vec::from_iter((1..=30).map(|n| logged(n, n > 16)));
    events
        .iter_mut()
        .for_each(|event| event["latency_ms"] = 5.into());
    project.write_lines("c.jsonl", &events);
    project
        .reenact("compare a.jsonl c.jsonl --out later")
        .exits(0);
    let diff = project.reenact("diff kept later").exits(0);
    assert!(
        !diff
            .prints("fewer than ten events")
            .stdout
            .contains("repeats = 2")
    );
}
