//! Slices and gates, in `run` and `compare`.

use serde_json::{Value, json};

use crate::examples::examples;
use crate::harness::{Mock, Project, Response, assert_has, faithful, sales};

const UPGRADE: &str = "[[variants]]\nname = 'upgrade'\nmodel = 'new'\n";

/// Each gate's name, status, stage and first event.
fn outcomes(summary: &Value) -> Value {
    let gates = summary["gates"].as_array().unwrap().iter();
    let gates = gates.map(|gate| {
        json!([
            gate["name"],
            gate["status"],
            gate["stage"],
            gate["events"][0]
        ])
    });
    gates.collect()
}

fn labelled(count: usize) -> Vec<Value> {
    let mut events = sales(count);
    for (at, event) in events.iter_mut().enumerate() {
        event["labels"] = json!({"lang": "en", "tenant": "a", "user": format!("u{at}")});
        event["retrieved"] = json!([{"id": "d1", "labels": {"tenant": "a"}}, {"id": "shared"}]);
    }
    events
}

#[test]
fn the_release_example_is_better_on_average_and_held_for_four_faults() {
    let project = examples();
    let logs = "experiments/data/release-baseline.jsonl experiments/data/release-candidate.jsonl";
    let command = format!("compare {logs} --config experiments/release.toml --out run --json");
    let summary = project.reenact(&command).exits(5).summary();
    for instrument in ["recall", "judge", "mrr"] {
        assert_eq!(summary.metric("candidate", instrument)["finding"], "better");
    }
    let mut found = outcomes(&summary.0);
    let loser = found[0][3].take();
    let number: u32 = loser.as_str().unwrap()[1..].parse().unwrap();
    assert_eq!(number % 5, 0, "every fifth question is in Spanish");
    let expected = json!([
        ["worse", "failed", "generation", null],
        ["floor on recall@10", "passed", null, null],
        ["same tenant", "failed", "retrieval", "q17"],
        ["no results", "failed", "retrieval", "q42"],
        ["unsupported answer", "failed", "judging", "q61"],
        ["forbidden pattern", "passed", null, null],
    ]);
    assert_eq!(found, expected);
    let tables = project.read("run/summary.md");
    for words in ["The release is held", "lang = es", "q17", "q42", "q61"] {
        assert_has(&tables, words);
    }
    assert_has(&project.read("run/summary.csv"), "same tenant");

    let shown = project.reenact("show run q61").exits(0);
    shown
        .prints("gate `unsupported answer`")
        .prints("context_precision");
    project
        .reenact(&command.replace("--out run", "--out again"))
        .exits(5);
    let both = project.reenact("report run again --full").exits(5);
    both.prints("2 incomplete, invalid or held. run: release held.")
        .prints("run, same tenant (candidate): failed at retrieval")
        .prints("lang = es: worse");
    let diff = project.reenact("diff run again").exits(0);
    diff.prints("context_precision");
}

#[test]
fn one_forbidden_answer_holds_a_run_and_its_text_stays_out_of_the_tables() {
    let mock = Mock::new(faithful);
    let gates = "[[gates]]\nrule = 'worse'\nmetric = 'recall'\n\
                 [[gates]]\nrule = 'forbidden'\npattern = 'swordfish'";
    let settings = format!("slices = ['lang']\n{UPGRADE}{gates}");
    let project = Project::new(&mock, &labelled(10), &settings);
    let run = project.reenact("run test.toml --full").exits(0);
    run.prints("Every gate passed.");

    mock.switch_to(|call| match call.results().last() {
        Some(result) if call.model() == "new" && call.is_about(7) => {
            Response::text(&format!("{result}; the code is swordfish"))
        }
        _ => faithful(call),
    });
    let run = project.reenact("run test.toml --fresh --out held --json");
    let expected = json!([
        ["worse on recall", "passed", null, null],
        ["forbidden pattern", "failed", "generation", "e7"],
    ]);
    let run = run.exits(5).says("A gate holds the release");
    assert_eq!(outcomes(&run.json()), expected);
    for file in ["summary.json", "summary.md", "summary.csv", "trials.jsonl"] {
        assert!(!project.read(format!("held/{file}")).contains("swordfish"));
    }
}

#[test]
fn a_failed_check_wins_over_a_failed_gate() {
    let mock = Mock::new(|_| Response::text("I do not know."));
    let settings = format!("{UPGRADE}[[gates]]\nrule = 'forbidden'\npattern = 'know'");
    let project = Project::new(&mock, &sales(6), &settings);
    let run = project.reenact("run test.toml --keep-going --json");
    assert_eq!(run.exits(4).json()["gates"][0]["status"], "failed");
}

#[test]
fn what_a_candidate_leaves_out_is_not_taken_to_be_clean() {
    let project = Project::empty();
    project.write_lines("old.jsonl", &labelled(10));
    let gates = "[[gates]]\nrule = 'no_results'\n[[gates]]\nrule = 'same_label'\nlabel = 'tenant'";
    project.write("gates.toml", gates);
    let statuses = |out: &str, exit, candidate: &[Value]| {
        project.write_lines("new.jsonl", candidate);
        let command = format!("compare old.jsonl new.jsonl --config gates.toml --out {out} --json");
        let summary = project.reenact(&command).exits(exit).json();
        json!([summary["gates"][0]["status"], summary["gates"][1]["status"]])
    };
    assert_eq!(
        statuses("same", 0, &labelled(10)),
        json!(["passed", "passed"])
    );
    let undecided = json!(["undecided", "undecided"]);
    assert_eq!(statuses("fewer", 5, &labelled(9)), undecided);
    assert_eq!(statuses("more", 5, &labelled(11)), undecided);
    let mut unlogged = labelled(10);
    unlogged[3].as_object_mut().unwrap().remove("retrieved");
    assert_eq!(statuses("unlogged", 5, &unlogged), undecided);
}

#[test]
fn a_gate_or_slice_that_could_never_work_is_refused() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &labelled(51), UPGRADE);
    for (settings, says) in [
        ("slices = ['langs']", "did you mean `lang`?"),
        ("slices = ['lang', 'lang']", "twice"),
        ("slices = ['user']", "over 50 values"),
        ("gates = [{rule = 'wrose'}]", "did you mean `worse`?"),
        (
            "gates = [{rule = 'worse', metric = 'recal'}]",
            "did you mean `recall`?",
        ),
        (
            "gates = [{rule = 'worse', metric = 'grounding'}]",
            "gives no finding",
        ),
        (
            "gates = [{rule = 'worse', min = 0.5}]",
            "`min` is only for `floor`",
        ),
        (
            "gates = [{rule = 'floor', metric = 'recall'}]",
            "needs `min",
        ),
        (
            "gates = [{rule = 'floor', metric = 'recall', min = 80}]",
            "write 0.8",
        ),
        (
            "gates = [{rule = 'same_label', label = 'tennant'}]",
            "did you mean `tenant`?",
        ),
        (
            "gates = [{rule = 'same_label', label = 'lang'}]",
            "no retrieved chunk has",
        ),
        (
            "gates = [{rule = 'forbidden', pattern = '('}]",
            "not a regular expression",
        ),
        (
            "gates = [{rule = 'forbidden', pattern = 'a|'}]",
            "empty answer",
        ),
        (
            r#"gates = [{rule = 'forbidden', pattern = "\bpin\b"}]"#,
            "single quotes",
        ),
    ] {
        project.configure(&mock, &format!("{settings}\n{UPGRADE}"));
        project.run().exits(2).says("test.toml:").says(says);
    }
    project.configure(
        &mock,
        &format!("gates = [{{rule = 'no_results'}}]\n{UPGRADE}"),
    );
    project.write_lines("events.jsonl", &sales(3));
    project.run().exits(2).says("no event has `retrieved`");
    assert_eq!(mock.count(), 0);
}
