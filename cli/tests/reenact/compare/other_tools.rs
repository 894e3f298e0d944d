//! Logs of Inspect and promptfoo, and the scores that they hold.

use serde_json::{Value, json};

use super::{COMPARE, log, project, whole};
use crate::harness::{Project, Summary};

/// An Inspect log of sixty samples in two epochs, of which the first `failed` are marked incorrect.
/// The answers are the same in every log, so only the scores can tell two logs apart.
fn inspect(model: &str, template: &str, failed: usize) -> String {
    let sample = |(n, epoch): (usize, usize)| {
        let input = format!("Write the invoice for order {n}.");
        json!({
            "id": n, "epoch": epoch, "input": input, "target": format!("invoice {n}"),
            "messages": [
                {"role": "user", "content": template.replace("{}", &input)},
                {"role": "assistant", "content": format!("Here is invoice {n}.")},
            ],
            "scores": {"checker": {"value": if n <= failed { "I" } else { "C" }}},
        })
    };
    let samples = (1..=60).flat_map(|n| [(n, 1), (n, 2)]).map(sample);
    let eval = json!({"task": "invoices", "model": model});
    json!({"version": 2, "status": "success", "eval": eval, "samples": Value::from_iter(samples)})
        .to_string()
}

/// promptfoo's results for these tests, of which those up to `failed` give the wrong total.
fn promptfoo(template: &str, tests: impl Iterator<Item = usize>, failed: usize) -> String {
    let result = |(index, n): (usize, usize)| {
        let (vars, passed) = (json!({"order": format!("order {n}")}), n > failed);
        let total = if passed { 100 + n } else { 900 + n };
        json!({
            "testIdx": index, "promptIdx": 0, "provider": {"id": "openai:chat:gpt-4.1"},
            "prompt": {"raw": template.replace("{}", &format!("order {n}")), "label": template},
            "vars": vars,
            "testCase": {"vars": vars, "assert": [{"type": "equals", "value": format!("${}", 100 + n)}]},
            "response": {"output": format!("${total}")},
            "success": passed, "score": f64::from(passed), "failureReason": u8::from(!passed),
        })
    };
    let results = Value::from_iter(tests.enumerate().map(result));
    json!({"evalId": "eval-1", "results": {"version": 3, "results": results}}).to_string()
}

fn compare(project: &Project, files: &str, out: &str) -> Summary {
    let output = project.reenact(&format!("compare {files} --out {out} --json"));
    let summary = Summary(output.exits(0).json());
    project.reenact(&format!("audit {out}")).exits(0);
    summary
}

#[test]
fn two_inspect_logs_get_a_paired_verdict_from_their_own_scores() {
    let project = Project::empty();
    project.write("a.json", inspect("openai/gpt-4.1", "Be exact. {}", 0));
    project.write("b.json", inspect("openai/gpt-4o", "{} Reply briefly.", 15));
    let summary = compare(&project, "a.json b.json", "run");
    let (arm, metric) = (
        summary.arm("candidate"),
        summary.metric("candidate", "checker"),
    );
    assert_eq!(arm["verdict"], "worse");
    assert_eq!(arm["decided_by"], json!(["checker"]));
    // Two epochs of a sample are one observation.
    assert_eq!(
        (&metric["n"], &metric["effect"]),
        (&json!(60), &json!(-0.25))
    );
    let stored = project.read_lines("run/events.jsonl");
    assert!(stored.iter().any(|event| event["expected"] == "invoice 1"));
    let back = compare(&project, "b.json a.json", "back");
    assert_eq!(back.arm("candidate")["verdict"], "better");
}

#[test]
fn promptfoo_results_pair_by_test_whatever_their_order_and_prompt() {
    let project = Project::empty();
    project.write("a.json", promptfoo("Add up {}.", 1..=60, 0));
    project.write(
        "b.json",
        promptfoo("What does {} cost?", (1..=60).rev(), 12),
    );
    let summary = compare(&project, "a.json b.json", "run");
    assert_eq!(summary["comparison"]["pairs"], 60);
    assert_eq!(summary.arm("candidate")["verdict"], "worse");
    assert_eq!(summary.arm("candidate")["paired"]["broke"], 12);
    assert_eq!(summary.metric("candidate", "pass")["mean"], 0.8);
}

#[test]
fn samples_that_share_only_their_ids_are_not_pairs() {
    let project = Project::empty();
    let log = inspect("openai/gpt-4.1", "{}", 0);
    project.write("a.json", &log);
    project.write("b.json", log.replace("Write the invoice for", "Cancel"));
    let summary = project
        .reenact("compare a.json b.json --json")
        .exits(4)
        .json();
    assert_eq!(summary["comparison"]["other_question"], 120);
}

#[test]
fn a_logged_score_that_cannot_be_compared_is_named_and_a_missing_one_is_no_zero() {
    let scored = |scores: fn(usize) -> Value| {
        log(40, |n| {
            let mut event = whole(n);
            event["scores"] = scores(n);
            event
        })
    };
    let baseline = scored(|_| json!({"recall": 1, "stars": 4, "tone": 1}));
    let candidate = scored(|n| match n {
        1 => json!({}),
        _ => json!({"recall": 1, "stars": 2}),
    });
    let summary = Summary(
        project(&baseline, &candidate)
            .reenact(COMPARE)
            .exits(0)
            .json(),
    );
    let renamed = summary.metric("candidate", "logged_recall");
    assert_eq!(
        (&renamed["mean"], &renamed["unscored"]),
        (&json!(1.0), &json!(1))
    );
    for (name, why) in [("stars", "from 0 to 1"), ("tone", "only one log")] {
        assert!(summary.metric("candidate", name).is_null());
        let mut notes = summary["notes"].as_array().unwrap().iter();
        assert!(notes.any(|note| {
            [name, why]
                .iter()
                .all(|words| note.to_string().contains(words))
        }));
    }
}

#[test]
fn the_rules_do_not_overrule_the_tools_own_scorer() {
    let project = Project::empty();
    let log = inspect("openai/gpt-4.1", "{}", 0);
    project.write("a.json", &log);
    project.write("b.json", log.replace("Here is invoice ", "I wrote bill 90"));
    let summary = compare(&project, "a.json b.json", "run");
    assert_eq!(summary.arm("candidate")["verdict"], "equivalent");
}

#[test]
fn a_changed_assertion_is_not_blamed_on_the_candidate() {
    let project = Project::empty();
    let results = promptfoo("Add up {}.", 1..=60, 0);
    project.write("a.json", &results);
    let stricter = (results.replace(r#""assert":["#, r#""assert":[{"type":"is-json"},"#)).replace(
        r#""success":true,"score":1.0"#,
        r#""success":false,"score":0.5"#,
    );
    project.write("b.json", stricter);
    let output = project.reenact("compare a.json b.json").exits(4);
    output
        .prints("every verdict is withheld")
        .prints("different assertions");
}

#[test]
fn promptfoos_providers_pair_by_name_and_each_gets_a_verdict() {
    let file = |columns: [(&str, usize); 2]| {
        let rows = columns
            .into_iter()
            .enumerate()
            .flat_map(|(at, (model, failed))| {
                let text = promptfoo("Add up {}.", 1..=60, failed).replace("gpt-4.1", model);
                let text = text.replace(r#""promptIdx":0"#, &format!(r#""promptIdx":{at}"#));
                let file: Value = serde_json::from_str(&text).unwrap();
                file["results"]["results"].as_array().unwrap().clone()
            });
        json!({"evalId": "eval-1", "results": {"version": 3, "results": Value::from_iter(rows)}})
    };
    let project = Project::empty();
    project.write("a.json", file([("gpt-4o", 0), ("o3", 30)]).to_string());
    project.write("same.json", file([("o3", 30), ("gpt-4o", 0)]).to_string());
    project.write("traded.json", file([("o3", 0), ("gpt-4o", 30)]).to_string());
    let same = compare(&project, "a.json same.json", "same");
    assert_eq!(same.arm("candidate")["paired"]["broke"], 0);
    let traded = compare(&project, "a.json traded.json", "traded");
    let headline = traded["headline"].as_str().unwrap();
    assert!(headline.contains("gpt-4o"), "{headline}");
}
