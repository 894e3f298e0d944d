//! Real swaps of models, replayed from their recorded answers: EVOUNA and LLMDrift.

use std::{collections::HashMap, fs};

use serde_json::{Value, json};

use crate::harness::{Mock, Project, Response};

const SWAPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/swaps");

const MARGIN: f64 = 0.1;

/// Whether the interval of every instrument that decided this arm's verdict is inside the margin.
fn is_inside_the_margin(arm: &Value) -> bool {
    let names = arm["decided_by"].as_array().unwrap();
    let is_inside = |name: &Value| {
        let metric = &arm["metrics"][name.as_str().unwrap()];
        ["low", "high"]
            .iter()
            .all(|end| metric[end].as_f64().unwrap().abs() < MARGIN)
    };
    !names.is_empty() && names.iter().all(is_inside)
}

/// Tries every other system in place of each of `baselines`, and gives the share of trials saved.
fn saved_with_no_contradiction(set: &str, baselines: &[&str]) -> f64 {
    let cases = fs::read_to_string(format!("{SWAPS}/{set}/cases.jsonl")).unwrap();
    let cases: Vec<Value> = cases
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let question = |case: &Value| case["question"].as_str().unwrap().trim().to_owned();
    let answers: HashMap<_, _> = (cases.iter())
        .map(|case| (question(case), case["answers"].clone()))
        .collect();
    let mock = Mock::new(move |call| {
        Response::text(
            answers[call.question().trim()][call.model()]["text"]
                .as_str()
                .unwrap(),
        )
    });
    let systems: Vec<&String> = cases[0]["answers"].as_object().unwrap().keys().collect();
    let (project, mut trials) = (Project::empty(), [0, 0]);
    for (at, &baseline) in baselines.iter().enumerate() {
        let event = |case: &Value| {
            json!({
                "id": case["id"],
                "model": baseline,
                "expected": case.get("accepted").unwrap_or(&case["expected"]),
                "messages": [
                    {"role": "user", "content": case["question"]},
                    {"role": "assistant", "content": case["answers"][baseline]["text"]},
                ],
            })
        };
        project.write_lines("events.jsonl", &Vec::from_iter(cases.iter().map(event)));
        let models = systems
            .iter()
            .map(|name| format!("models.'{name}'.provider = 'mock'\n"));
        let others = systems.iter().filter(|&&name| name != baseline);
        let variants =
            others.map(|name| format!("[[variants]]\nname = '{name}'\nmodel = '{name}'\n"));
        project.configure(&mock, &models.chain(variants).collect::<String>());
        let [early, full] = ["stop-early", "no-stop-early"].map(|flag| {
            let command = format!("run test.toml --json --{flag} --out {flag}-{at}");
            project.reenact(&command).exits(0).json()["arms"].take()
        });
        for (early, full) in early
            .as_array()
            .unwrap()
            .iter()
            .zip(full.as_array().unwrap())
        {
            let answered = [early, full].map(|arm| arm["answered"].as_u64().unwrap());
            trials = [trials[0] + answered[0], trials[1] + answered[1]];
            let verdicts = [early, full].map(|arm| arm["verdict"].as_str().unwrap_or_default());
            // An early `equivalent` may miss an effect inside the margin. Nothing else may differ.
            let is_allowed = verdicts[0] == verdicts[1]
                || verdicts[0] == "equivalent" && is_inside_the_margin(full);
            assert!(
                early["stopped_after"].is_null() || is_allowed,
                "{baseline} to {}: {verdicts:?}",
                early["name"]
            );
        }
    }
    1.0 - trials[0] as f64 / trials[1] as f64
}

#[test]
#[ignore = "needs ../shared"]
fn an_early_verdict_on_evouna_agrees_with_the_full_one() {
    let saved = saved_with_no_contradiction("evouna-nq", &["fid", "gpt4"]);
    assert!(saved > 0.2, "{saved}");
}

#[test]
#[ignore = "needs ../shared"]
fn an_early_verdict_on_llmdrift_agrees_with_the_full_one() {
    let saved = saved_with_no_contradiction("llmdrift", &["gpt-3.5-turbo-0301", "gpt-4-0314"]);
    assert!(saved > 0.2, "{saved}");
}
