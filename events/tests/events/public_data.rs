//! The tau-bench airline conversations (Sierra Research, MIT).

use std::{fs, path::Path};

use reenact_events::{Event, Log, exchanges};
use serde_json::{Value, json};

fn read(name: &str) -> Value {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/tau-bench");
    serde_json::from_slice(&fs::read(folder.join(name)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn tau_bench_conversations_are_events() {
    let (tools, runs) = (
        read("airline-tools.json"),
        read("gpt-4o-airline.trials-0-1.json"),
    );
    let runs = runs.as_array().unwrap();
    let line = |run: &Value| json!({"tools": tools, "messages": run["traj"]}).to_string() + "\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, runs.iter().map(line).collect::<String>()).unwrap();
    let log = Log::open(file.path()).unwrap();
    let events: Vec<Event> = log.scan().map(|item| item.unwrap().1).collect();

    let calls: Vec<usize> = events
        .iter()
        .map(|event| event.exchanges().count())
        .collect();
    let with_calls = calls.iter().filter(|&&count| count > 0).count();
    assert_eq!(
        (events.len(), with_calls, calls.iter().sum()),
        (100, 47, 66)
    );
    for (event, run) in events.iter().zip(runs) {
        // No calls are parallel here, so the log's own order says which result is whose.
        let logged = run["traj"].as_array().unwrap();
        let results = logged.iter().filter(|message| message["role"] == "tool");
        let paired = exchanges(event.history()).chain(event.exchanges());
        for ((call, result), logged) in paired.zip(results) {
            assert_eq!(
                json!([call.name, result.text]),
                json!([logged["name"], logged["content"]])
            );
        }
        let answer = &logged[event.prompt().len() + event.steps().len()];
        assert_eq!(answer["content"], *event.answer());
        assert!(event.undeclared_tools().is_empty());
        assert_eq!(&Event::parse(event.to_line().as_bytes()).unwrap(), event);
    }
}
