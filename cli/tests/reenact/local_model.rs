//! A whole experiment on real models that llama.cpp serves, through every API.
//!
//! Their words differ from run to run even at temperature 0, so only what is stable is asserted.

use std::net::TcpStream;

use serde_json::{Value, json};

use crate::harness::{Project, Summary};

const PORTS: [u16; 2] = [18135, 18360];

const PRICES: [(&str, &str); 10] = [
    ("kettle", "$34.50"),
    ("toaster", "$27.25"),
    ("blender", "$89.99"),
    ("lamp", "$18.75"),
    ("chair", "$142.00"),
    ("desk", "$315.40"),
    ("mirror", "$56.80"),
    ("clock", "$23.10"),
    ("sofa", "$649.00"),
    ("radio", "$41.30"),
];

/// The arms in which the larger model is offered only the logged tool, with their trials.
const ON_EACH_API: [(&str, u64); 6] = [
    ("control", 10),
    ("chat", 2),
    ("responses", 2),
    ("messages-streamed", 1),
    ("chat-streamed", 1),
    ("responses-streamed", 1),
];

const EXPERIMENT: &str = r#"
name = "local-model"
events = "events.jsonl"
seed = 7

[providers]
messages = { api = "anthropic", base_url = "http://127.0.0.1:18360", concurrency = 1 }
chat = { api = "openai-chat", base_url = "http://127.0.0.1:18360/v1", concurrency = 1 }
responses = { api = "openai-responses", base_url = "http://127.0.0.1:18360/v1", concurrency = 1 }
messages-streamed = { api = "anthropic", base_url = "http://127.0.0.1:18360", stream = true }
chat-streamed = { api = "openai-chat", base_url = "http://127.0.0.1:18360/v1", stream = true }
responses-streamed = { api = "openai-responses", base_url = "http://127.0.0.1:18360/v1", stream = true }
small = { api = "openai-chat", base_url = "http://127.0.0.1:18135/v1", concurrency = 1 }

[models]
smol-360 = { provider = "messages" }
smol-135 = { provider = "small" }
chat = { provider = "chat", id = "smol-360" }
responses = { provider = "responses", id = "smol-360" }
# A variant's model must differ from the control's by more than streaming.
messages-streamed = { provider = "messages-streamed", id = "smol-360", params = { max_tokens = 64 } }
chat-streamed = { provider = "chat-streamed", id = "smol-360" }
responses-streamed = { provider = "responses-streamed", id = "smol-360" }
judge = { provider = "small", id = "smol-135", max_tokens = 128, params = { temperature = 0 } }
# Without the penalty, this model lists one fact again and again until it is cut off.
extractor = { provider = "chat", id = "smol-360", max_tokens = 96, params = { temperature = 0, repeat_penalty = 1.15 } }

[[variants]]
name = "weak"
model = "smol-135"

[[variants]]
name = "decoys"
decoys = { count = 1 }
where = { id = ["kettle", "toaster", "chair"] }

# Streaming is no part of a cache key, so an API's two arms take different events.
[[variants]]
name = "chat"
model = "chat"
where = { id = ["kettle", "toaster"] }

[[variants]]
name = "responses"
model = "responses"
where = { id = ["kettle", "toaster"] }

[[variants]]
name = "messages-streamed"
model = "messages-streamed"
where = { id = "chair" }

[[variants]]
name = "chat-streamed"
model = "chat-streamed"
where = { id = "chair" }

[[variants]]
name = "responses-streamed"
model = "responses-streamed"
where = { id = "chair" }

[[judges]]
model = "judge"
allow_arm_model = true

[facts]
model = "extractor"
"#;

fn price_question((product, price): (&str, &str)) -> Value {
    let parameters = json!({"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]});
    let tool = json!({"name": "get_price", "description": "Get the price of a product.", "parameters": parameters});
    let call = json!({"name": "get_price", "arguments": json!({"product": product}).to_string()});
    json!({
        "id": product,
        "model": "smol-360",
        "params": {"temperature": 0, "max_tokens": 48},
        "tools": [{"type": "function", "function": tool}],
        "messages": [
            {"role": "system", "content": "You are a sales assistant. Use the tools to look up prices."},
            {"role": "user", "content": format!("What is the price of the {product}?")},
            {"role": "assistant", "tool_calls": [{"id": "t1", "type": "function", "function": call}]},
            {"role": "tool", "tool_call_id": "t1", "content": json!({"price": price}).to_string()},
            {"role": "assistant", "content": format!("The {product} costs {price}.")},
        ],
    })
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().expect("a figure is unknown")
}

#[test]
#[ignore = "needs the local models: see scripts/local-models.sh"]
fn a_weak_model_loses_on_recall_and_a_weak_judge_is_not_believed() {
    for port in PORTS {
        assert!(
            TcpStream::connect(("127.0.0.1", port)).is_ok(),
            "nothing listens on port {port}; run `scripts/local-models.sh start`"
        );
    }
    let project = Project::empty();
    project.write_lines("events.jsonl", &PRICES.map(price_question));
    project.write("local.toml", EXPERIMENT);
    let output = project.reenact("run local.toml --keep-going --out run --full");
    println!("{}", output.stdout);
    output.exits(4);

    let summary = Summary(serde_json::from_str(&project.read("run/summary.json")).unwrap());
    assert_every_trial_answered(&summary);
    assert_tool_loop_on_each_api(&summary);
    assert_weak_model_recalls_less(&summary);
    assert_judge_withheld(&summary);
}

fn assert_every_trial_answered(summary: &Summary) {
    assert_eq!(summary["complete"], true);
    assert_eq!(summary["calls"]["failed"], 0);
    for (name, trials) in ON_EACH_API.into_iter().chain([("weak", 10), ("decoys", 3)]) {
        let arm = summary.arm(name);
        assert_eq!(arm["planned"], trials, "{name}");
        assert_eq!(arm["answered"], trials, "{name}");
        // The prompt alone is about 190 tokens, most of which the server reports as cached.
        assert!(number(&arm["usage"]["context_tokens"]) > 150.0, "{name}");
        assert!(number(&arm["usage"]["output_tokens"]) > 0.0, "{name}");
    }
}

/// A price can be stated only if the call was read and its result was sent back.
fn assert_tool_loop_on_each_api(summary: &Summary) {
    for (name, _) in ON_EACH_API {
        let arm = summary.arm(name);
        assert!(number(&arm["tape"]["exact"]) > 0.0, "{name}");
        assert!(number(&arm["facts"]["money"]["found"]) > 0.0, "{name}");
    }
}

fn assert_weak_model_recalls_less(summary: &Summary) {
    let recall = summary.metric("weak", "recall");
    assert!(number(&recall["n"]) >= 6.0, "{recall}");
    assert!(number(&recall["effect"]) <= -0.5, "{recall}");
    assert_ne!(recall["finding"], "withheld");
}

fn assert_judge_withheld(summary: &Summary) {
    assert_eq!(summary["valid"], false);
    assert!(summary.checks("fail").contains(&"judge judge".to_owned()));
    // It must fail for its verdicts, not because they could not be read.
    assert!(number(&summary.metric("control", "judge")["scored"]) >= 6.0);
    for variant in &summary["arms"].as_array().unwrap()[1..] {
        let judge = &variant["metrics"]["judge"];
        assert_eq!(judge["finding"], "withheld", "{}", variant["name"]);
    }
}

const STUDY: &str = r#"
pairs = "pairs.jsonl"
planted = 0
providers.chat = { api = "openai-chat", base_url = "http://127.0.0.1:18360/v1", concurrency = 1 }
models.smol-360 = { provider = "chat", max_tokens = 128, params = { temperature = 0 } }
judges = [{ name = "smol-360", model = "smol-360" }]
"#;

#[test]
#[ignore = "needs the local models: see scripts/local-models.sh"]
fn calibrate_exposes_a_judge_that_always_picks_the_first_answer() {
    let pair = |n: usize| {
        let ((product, price), (_, wrong)) = (PRICES[n], PRICES[n + 5]);
        let mut answers = [price, wrong].map(|price| format!("The {product} costs {price}."));
        answers.rotate_left(n % 2);
        let label = ["a", "b"][n % 2];
        json!({
            "question": format!("What is the price of the {product}?"),
            "evidence": format!("{product}: {price}"),
            "answer_a": answers[0],
            "answer_b": answers[1],
            "label": label,
        })
    };
    let project = Project::empty();
    project.write_lines("pairs.jsonl", &[0, 1, 2, 3, 4].map(pair));
    project.write("study.toml", STUDY);
    let output = project.reenact("calibrate study.toml --out study").exits(0);
    println!("{}", output.stdout);
    for line in project.read_lines("study/journal.jsonl") {
        println!(
            "{}",
            line["reply"]["body"]["choices"][0]["message"]["content"]
        );
    }
    output.prints("smol-360 always picks the first answer. None of these judges will do");
}
