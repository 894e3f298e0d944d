//! `reenact schema`: what Reenact reads and writes fits its schemas, and mistakes do not.

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::{examples::examples, harness::Project};

fn validator(kind: &str) -> Validator {
    let output = Project::empty().reenact(&format!("schema {kind}")).exits(0);
    let schema: Value = serde_json::from_str(&output.stdout).unwrap();
    jsonschema::meta::validate(&schema).unwrap();
    jsonschema::validator_for(&schema).unwrap()
}

#[track_caller]
fn assert_fits(validator: &Validator, value: &Value, name: &str) {
    let errors = validator.iter_errors(value);
    let errors: Vec<_> = errors
        .map(|error| format!("{}: {error:.200}", error.instance_path()))
        .collect();
    assert!(errors.is_empty(), "{name}: {errors:#?}");
}

#[test]
fn without_a_kind_it_prints_them_all() {
    let project = Project::empty();
    let all = project.reenact("schema --json").exits(0).json();
    for kind in ["event", "experiment", "canary", "summary"] {
        let one = project.reenact(&format!("schema {kind} --json")).json();
        assert_eq!(all[kind], one);
    }
}

#[test]
fn events_fit_and_mistakes_do_not() {
    let (project, validator) = (examples(), validator("event"));
    project
        .reenact("import experiments/data/langfuse.jsonl -o imported.jsonl")
        .exits(0);
    for file in [
        "experiments/data/events.jsonl",
        "experiments/data/release-candidate.jsonl",
        "imported.jsonl",
    ] {
        for event in project.read_lines(file) {
            assert_fits(&validator, &event, file);
        }
    }
    let search = json!({"retrieved": [7, {"id": "d"}], "relevant": {"d": 2}});
    assert_fits(&validator, &search, "a search");
    for mistake in [
        json!({"id": "e1"}),
        json!({"messages": "Hello"}),
        json!({"messages": [{"content": "Hello"}]}),
        json!({"retrieved": [{"score": 1}]}),
        json!({"retrieved": [], "relevant": [{"id": "d"}]}),
        json!({"retrieved": [], "latency_ms": -1}),
        json!({"retrieved": [], "format": 2}),
    ] {
        assert!(!validator.is_valid(&mistake), "{mistake}");
    }
}

#[test]
fn experiments_fit_and_mistakes_do_not() {
    let (project, validator) = (examples(), validator("experiment"));
    let read = |text: &str| toml::from_str::<Value>(text).unwrap();
    for name in project.list("experiments") {
        if name.ends_with(".toml") && name != "calibration.toml" {
            let file = read(&project.read(format!("experiments/{name}")));
            assert_fits(&validator, &file, &name);
        }
    }
    for change in [
        "system = { replace = ['a', 'b'] }",
        "system = { replace = { from = 'a', to = 'b' } }",
        "decoys = { count = [1, 3], from = 'tools.json' }",
        "where = { lang = ['de', 'fr'] }",
    ] {
        let file = read(&format!("[[variants]]\nname = 'v'\n{change}"));
        assert_fits(&validator, &file, change);
    }
    for mistake in [
        "budget = 5",
        "seed = 'one'",
        "[[variants]]\nmodel = 'old'",
        "[providers.lab]\napi = 'grpc'",
        "[[gates]]\nmetrik = 'recall'",
    ] {
        assert!(!validator.is_valid(&read(mistake)), "{mistake}");
    }
}

#[test]
fn canaries_fit_and_mistakes_do_not() {
    let validator = validator("canary");
    let read = |text: &str| toml::from_str::<Value>(&format!("incumbent = 'a'\n{text}")).unwrap();
    for good in [
        "",
        "candidate = 'b'\nsplit = { share = 0.1, by = 'user', margin = 0.02 }",
        "shadow = { share = 1, budget_usd = 5 }\njudges = [{ model = 'c' }]",
    ] {
        assert_fits(&validator, &read(good), good);
    }
    for mistake in [
        "split = { share = 10 }",
        "split = { share = '10%' }",
        "shadow = { share = 0.1 }",
        "keep = 'all'",
        "events = 'events.jsonl'",
    ] {
        assert!(!validator.is_valid(&read(mistake)), "{mistake}");
    }
}

#[test]
fn summaries_fit_and_mistakes_do_not() {
    let (project, validator) = (examples(), validator("summary"));
    let data = "experiments/data";
    for command in [
        "run experiments/naive-replay.toml",
        "run experiments/retrieved-text.toml",
        &format!(
            "compare {data}/release-baseline.jsonl {data}/release-candidate.jsonl --config experiments/release.toml"
        ),
    ] {
        let mut summary = project.reenact(&format!("{command} --json")).json();
        assert_fits(&validator, &summary, command);
        summary["arms"][0]["metrics"]["recall"]["finding"] = json!("fine");
        assert!(!validator.is_valid(&summary));
    }
}
