//! From a log to an observation, and on to an experiment that plans.

use serde_json::{Value, json};

use crate::harness::Project;

/// A turn with this many calls in a row, whose usage is a quarter of the characters sent over them all.
fn turn(model: &str, at: usize, prompt_chars: usize, calls: usize) -> Value {
    let question = "What does the curlew lacquer cost?";
    let tools = ["a", "b", "c", "d"].map(|name| json!({"name": name, "input_schema": {}}));
    let mut messages = vec![
        json!({"role": "system", "content": "x".repeat(prompt_chars - question.len() - 12)}),
        json!({"role": "user", "content": question}),
    ];
    for name in &["a", "b"][..calls] {
        let call =
            json!({"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}});
        messages.push(json!({"role": "assistant", "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": name, "content": "It is $1,250."}));
    }
    messages.push(json!({"role": "assistant", "content": "It is $1,250."}));
    let sent: usize = (0..=calls).map(|step| prompt_chars + 16 * step).sum();
    json!({"id": format!("{calls}-{at}"), "model": model, "corrected": at < calls * calls, "tools": tools,
           "usage": {"input_tokens": sent / 4}, "messages": messages})
}

fn project(old: &str, new: &str) -> Project {
    let project = Project::empty();
    let turns = (0..12).flat_map(|at| [turn(old, at, 400, 1), turn(new, at, 3968, 2)]);
    project.write_lines("events.jsonl", &turns.collect::<Vec<_>>());
    project
}

fn experiment(project: &Project, path: &str) -> Value {
    project.reenact(&format!("plan {path}")).exits(0);
    toml::from_str(&project.read(path)).unwrap()
}

#[test]
fn a_proposal_matches_one_context_and_keeps_the_evidence() {
    let project = project("heron-1", "heron-2");
    let command = "observe events.jsonl --propose deep/er/next.toml --json";
    let seen = project.reenact(command).exits(0).json();
    let group = &seen["groups"][1];
    assert_eq!(
        json!([
            group["name"],
            group["events"],
            group["flagged"],
            group["rate"]
        ]),
        json!(["heron-2", 12, 4, 4.0 / 12.0])
    );
    assert_eq!(seen["comparison"]["odds_ratio"], 5.5);

    let written = experiment(&project, "deep/er/next.toml");
    assert_eq!(written["events"], "../../events.jsonl");
    assert_eq!(
        written["models"]["heron-1"],
        json!({"provider": "sim", "price": {"input": 3, "output": 15}, "chars_per_token": 4.0})
    );
    let [old, new] = ["heron-1", "heron-2"].map(|model| json!({"model": model}));
    let variants = json!([
        {"name": "rollback", "where": new, "model": "heron-1"},
        {"name": "long-context", "where": old, "pad": {"to_tokens": 1000, "corpus": "next-padding.txt"}},
        {"name": "decoys", "where": old, "decoys": {"count": 3}},
        {"name": "fewer-tools", "where": new, "prune": {"keep": 2}},
    ]);
    assert_eq!(written["variants"], variants);
    let corpus = project.read("deep/er/next-padding.txt");
    assert!(
        corpus.len() > 4000 && !corpus.contains("curlew") && !corpus.contains(char::is_numeric)
    );

    project.write("deep/er/next.toml", "mine");
    project.reenact(command).exits(2).says("is already there");
    assert_eq!(project.read("deep/er/next.toml"), "mine");
}

#[test]
fn usage_of_the_last_call_alone_is_one_context() {
    let project = project("old", "new");
    let mut events = project.read_lines("events.jsonl");
    for event in &mut events {
        event["usage"]["input_tokens"] = json!(if event["model"] == "old" { 104 } else { 1000 });
    }
    project.write_lines("events.jsonl", &events);
    project
        .reenact("observe events.jsonl --propose x.toml")
        .exits(0);
    let written = experiment(&project, "x.toml");
    assert_eq!(written["models"]["old"]["chars_per_token"], 4.0);
    assert_eq!(written["variants"][1]["pad"]["to_tokens"], 1000);
}

#[test]
fn any_model_name_is_quoted_and_gets_a_placeholder() {
    let name = "a.b \"c\"\\\n[[judges]]\u{7f}é";
    let project = project(name, "org/new");
    project
        .reenact("observe events.jsonl --propose x.toml")
        .exits(0)
        .prints("is a placeholder");
    let written = experiment(&project, "x.toml");
    assert_eq!(written["variants"][0]["model"], name);
    assert_eq!(written["judges"], json!([{"model": "YOUR-JUDGE"}]));
    assert_eq!(written.get("budget_usd"), None);
}

#[test]
fn priced_models_get_a_budget_and_an_unrelated_judge() {
    let project = project("claude-sonnet-4-6", "claude-sonnet-5-5");
    project
        .reenact("observe events.jsonl --propose x.toml")
        .exits(0)
        .prints("OPENAI_API_KEY");
    let written = experiment(&project, "x.toml");
    assert_eq!(written["judges"], json!([{"model": "gpt-6.2-sol"}]));
    assert!(written["budget_usd"].as_f64() >= Some(1.0) && written.get("providers").is_none());
}

#[test]
fn telemetry_needs_events_to_propose() {
    let project = project("old", "other");
    project.write("t.csv", "model,corrected\nold,no\nnew,yes\n");
    project
        .reenact("observe t.csv")
        .exits(0)
        .prints("This is observational");
    project
        .reenact("observe t.csv --baseline olde")
        .exits(2)
        .says("the groups are `old` and `new`");
    project
        .reenact("observe t.csv --propose x.toml")
        .exits(2)
        .says("--events FILE");
    project
        .reenact("observe t.csv --propose x.toml --events events.jsonl")
        .exits(0);
    let variants = json!([{"name": "upgrade", "where": {"model": "old"}, "model": "new"}]);
    assert_eq!(experiment(&project, "x.toml")["variants"], variants);
}

#[test]
fn events_of_another_size_than_the_telemetry_says_are_warned_of() {
    let project = project("old", "new");
    for (tokens, expected) in [
        (
            20_000,
            Some(
                "but its events hold about 204 over a turn's calls. The events lack context that production had",
            ),
        ),
        (20, Some("may leave out cached tokens")),
        (204, None),
        (104, None),
    ] {
        let rows = format!("old,no,{tokens}\nnew,yes,3000\n").repeat(12);
        project.write(
            "t.csv",
            format!("model,corrected,input_tokens\n{rows}").as_str(),
        );
        let command = format!("observe t.csv --events events.jsonl --propose {tokens}.toml --json");
        let notes = project.reenact(&command).exits(0).json()["proposal"]["notes"].to_string();
        let file = project.read(format!("{tokens}.toml")).replace("\n# ", " ");
        for text in [notes, file] {
            assert_eq!(
                text.matches("Warning:").count(),
                expected.iter().count(),
                "{text}"
            );
            assert!(expected.is_none_or(|words| text.contains(words)), "{text}");
        }
    }
}

/// Refunds are flagged half the time under both models, and grow from a tenth to a half of questions.
fn more_refunds() -> Vec<(&'static str, String, bool)> {
    let periods = [("old", 20), ("new", 100)].into_iter();
    let event = |model, refunds, at: usize| {
        let others = ["delivery", "password", "invoice", "warranty", "voucher"];
        let topic = if at < refunds {
            "refund"
        } else {
            others[at % 5]
        };
        (
            model,
            format!("Help with my {topic}, order {model}{at}"),
            at < refunds && at.is_multiple_of(2),
        )
    };
    (periods.flat_map(|(model, refunds)| (0..200).map(move |at| event(model, refunds, at))))
        .collect()
}

#[test]
fn a_topic_that_grew_explains_the_flags_in_events_and_in_a_table() {
    let project = Project::empty();
    let events = more_refunds()
        .into_iter()
        .enumerate()
        .map(|(at, (model, question, flag))| {
            json!({"id": format!("e{at}"), "model": model, "corrected": flag, "messages": [
            {"role": "user", "content": question}, {"role": "assistant", "content": "Done."}]})
        });
    project.write_lines("events.jsonl", &events.collect::<Vec<_>>());
    let rows = (more_refunds().into_iter().rev())
        .map(|(model, question, flag)| format!("{model};{question};{flag}\n"));
    project.write(
        "table.csv",
        format!("Model;Question;Flagged\n{}", rows.collect::<String>()),
    );

    let observe = |file: &str| {
        project
            .reenact(&format!("observe {file} --baseline old --json"))
            .exits(0)
            .json()
    };
    let seen = observe("events.jsonl");
    let (topic, flags) = (&seen["drift"]["topics"][0], &seen["drift"]["flags"]);
    assert_eq!(
        json!([
            topic["description"],
            topic["baseline"],
            topic["candidate"],
            topic["baseline_rate"]
        ]),
        json!(["questions that mention \"refund\"", 0.1, 0.5, 0.5])
    );
    assert!(
        (flags["explained"].as_f64().unwrap() - 0.2).abs() < 1e-9,
        "{flags}"
    );
    let headline = seen["headline"].as_str().unwrap();
    assert!(
        headline.ends_with("That explains about all of the rise of 20.0 points in flags."),
        "{headline}"
    );
    assert_eq!(observe("table.csv")["drift"], seen["drift"]);
}

#[test]
fn drift_explains_no_rise_that_chance_could_explain() {
    // Refunds grew and stayed hard, while the new model mended the other questions.
    let parts = [
        ("old", "I want a refund", 40, 20),
        ("old", "Where is my parcel", 360, 60),
        ("new", "I want a refund", 170, 85),
        ("new", "Where is my parcel", 230, 0),
    ];
    let rows = parts
        .into_iter()
        .flat_map(|(model, question, count, flagged)| {
            (0..count).map(move |at| format!("{model};{question};{}\n", at < flagged))
        });
    let project = Project::empty();
    project.write(
        "table.csv",
        format!("Model;Question;Flagged\n{}", rows.collect::<String>()),
    );
    let seen = project
        .reenact("observe table.csv --baseline old --json")
        .exits(0)
        .json();
    let headline = seen["headline"].as_str().unwrap();
    assert!(headline.ends_with("so it may hide a change."), "{headline}");
}
