//! Recorded logs of each format, and the tau-bench airline conversations (Sierra Research, MIT).

use std::path::Path;

use super::*;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared")
        .join(path)
}

/// A file; its calls, tool calls, and tokens in and out; then the start of its question, of each
/// tool result and of its answer; or the calls that its turns end in; or the reason that it has no event.
#[rustfmt::skip]
const SAMPLES: [(&str, [u64; 4], &[&str]); 15] = [
    ("anthropic-parallel-tools.jsonl", [2, 4, 423 + 771, 202 + 77],
        &["Alice, Bob", "alice is", "bob is", "charlie is", "daisy is", "Based on the retrieved"]),
    ("anthropic-stream-tools.jsonl", [1, 2, 506, 153], &[
        r#"get_weather({"location":"San Francisco, CA","unit":"celsius"})"#, r#"get_time({"timezone":"America/Los_Angeles"})"#]),
    ("anthropic-thinking-tools.jsonl", [2, 1, 398 + 566, 155 + 126], &["What is the largest", "Mexico", "Based on"]),
    ("finetune-legacy-functions.jsonl", [0; 4], &[
        r#"get_last_nday_stock_price({"period":"5d","symbol":"AMZN"})"#, r#"get_last_nday_stock_price({"period":"3mo","symbol":"WMT"})"#,
        r#"get_last_nday_stock_price({"period":"3mo","symbol":"JNJ"})"#, r#"get_last_nday_stock_price({"period":"1y","symbol":"MS"})"#]),
    // Gemini's thinking is in its totals alone.
    ("gemini-compat-empty-call-id.jsonl", [2, 1, 35 + 66, 109 + 100 - 35 - 66], &["What is the current", "Noon", "The current"]),
    ("langfuse-langgraph.json", [2, 1, 60 + 108, 15 + 51], &["Search the web", "[{\"url\"", "The search for"]),
    ("langfuse-otel-parts.json", [2, 1, 25 + 631, 70 + 35],
        &["What's the weather", "The weather in Portland is stormy", "The weather in Portland is currently"]),
    ("litellm-standard-payload.json", [1, 0, 10, 20], &["Hello, world!", "hi"]),
    ("openai-chat-parallel-tools.jsonl", [2, 2, 75 + 99, 51 + 25], &["What's the weather", "50 degrees", "70 degrees", "Today"]),
    ("openai-chat-stream-tools.jsonl", [1, 2, 75, 51], &[
        r#"get_current_weather({"location":"Seattle, WA"})"#, r#"get_current_weather({"location":"San Francisco, CA"})"#]),
    ("openai-responses-tools.jsonl", [2, 1, 40 + 67, 18 + 11], &["What is the capital", "Potato City", "The capital"]),
    ("openrouter-stream-error.jsonl", [1, 0, 0, 0], &["the call failed"]),
    ("otlp-genai-current.json", [1, 1, 412, 27], &[r#"lookup_order({"order_id":"A-1187"})"#]),
    ("otlp-openinference.json", [1, 1, 412, 27], &[r#"lookup_order({"order_id":"A-1187"})"#]),
    ("otlp-openllmetry-flattened-tempo.json", [2, 1, 2256 + 2392, 13 + 116], &["list all helm", "NAME  ", "There are two"]),
];

#[test]
#[ignore = "needs the public data in ../shared"]
fn every_sample_has_its_turn_results_and_tokens() {
    let folder = shared("reference/samples");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), SAMPLES.len() + 1);
    for (name, counts, texts) in SAMPLES {
        let mut job = Job::new();
        job.options.files = vec![folder.join(name)];
        let imported = job.run();
        let keys = ["count", "tool_calls", "input_tokens", "output_tokens"];
        let calls = keys.map(|key| imported.report["calls"][key].as_u64().unwrap_or(0));
        assert_eq!(calls, counts, "{name}");
        let skipped = &imported.report["records"]["skipped"];
        if imported.events.iter().any(Event::ends_in_call) {
            let answers: Vec<_> = imported.events.iter().map(Event::answer).collect();
            let lines = answers.iter().flat_map(|answer| answer.lines());
            let calls: Vec<_> = lines
                .filter_map(|line| line.strip_prefix("[tool call] "))
                .collect();
            assert_eq!((&calls[..], skipped), (texts, &json!(0)), "{name}");
            continue;
        }
        let [event] = &imported.events[..] else {
            assert_eq!((imported.events.len(), texts.len()), (0, 1), "{name}");
            assert_eq!(
                *skipped,
                imported.skipped(texts[0]).as_array().unwrap().len(),
                "{name}"
            );
            assert_ne!(*skipped, 0, "{name}");
            continue;
        };
        let results = event.exchanges().map(|(_, result)| result.text.clone());
        let found: Vec<_> = ([event.question().text()]
            .into_iter()
            .chain(results)
            .chain([event.answer()]))
        .collect();
        assert_eq!(found.len(), texts.len(), "{name}");
        for (found, start) in found.iter().zip(texts) {
            assert!(found.starts_with(start), "{name}: {found}");
        }
        assert_eq!(imported.turns()[0][3], json!(counts[2..]), "{name}");
        assert!(event.undeclared_tools().is_empty(), "{name}");
    }
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn tau_bench_gives_every_answered_turn_with_its_results() {
    let path = shared("data/tau-bench/gpt-4o-airline.trials-0-1.json");
    let runs: Vec<Value> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let (mut turns, mut question, mut results) = (Vec::new(), &Value::Null, Vec::new());
    for message in runs.iter().flat_map(|run| run["traj"].as_array().unwrap()) {
        let content = &message["content"];
        match message["role"].as_str().unwrap() {
            "user" => (question, results) = (content, Vec::new()),
            "tool" => results.push(content),
            "assistant" if message["tool_calls"].is_null() => {
                turns.push(json!([question, results, content, null]))
            }
            _ => {}
        }
    }
    let mut job = Job::new();
    job.options.files = vec![path];
    let last = job.run();
    let calls: usize = last
        .events
        .iter()
        .map(|event| event.exchanges().count())
        .sum();
    assert_eq!((last.events.len(), calls), (100, 66));
    assert_eq!(last.report["lacking"]["tool_schemas"], 47);

    job.options.tools = Some(shared("data/tau-bench/airline-tools.json"));
    let mut all = job.each_turn().run();
    let last_calls = all.events.iter().flat_map(Event::last_calls);
    let last_calls: Vec<_> = last_calls.map(|call| json!(call.name)).collect();
    let endings = runs.iter().filter_map(|run| run["traj"].as_array()?.last());
    let endings = endings.filter(|message| message["role"] == "tool");
    assert_eq!(
        last_calls,
        endings.map(|call| call["name"].clone()).collect::<Vec<_>>()
    );
    all.events.retain(|event| !event.ends_in_call());
    assert_eq!((all.events.len(), all.turns()), (657, json!(turns)));
    assert_eq!(all.report["lacking"]["tool_schemas"], 0);
    let conversations = all
        .events
        .iter()
        .map(|event| event.conversation.as_ref().unwrap_or(&event.id));
    assert_eq!(
        conversations
            .collect::<std::collections::HashSet<_>>()
            .len(),
        100
    );
}

/// The start of a question, of each tool result and of the answer.
type Texts = (&'static str, &'static [&'static str], &'static str);

const PLAIN: Texts = ("How many K-4", &[], "37 K-4 kettles are left.");
const FULL: Texts = (PLAIN.0, &["K-4: 37 left"], PLAIN.2);

/// A file; its events; then whether the first has a system prompt and schemas, and its texts.
#[rustfmt::skip]
const IMPORTS: [(&str, usize, [bool; 2], Texts); 40] = [
    ("alpaca.json", 2, [true, false], PLAIN),
    ("batch-input.jsonl batch-output.jsonl", 2, [true, false], PLAIN),
    ("bedrock-converse.jsonl", 1, [true, true], FULL),
    ("bedrock-invocations.jsonl", 2, [true, true], FULL),
    ("braintrust.json", 1, [true, true], FULL),
    ("gemini.jsonl", 1, [true, true], FULL),
    ("inspect.eval", 2, [true, true], FULL),
    ("inspect.json", 2, [true, true], FULL),
    ("jaeger.json", 1, [true, true], FULL),
    ("langfuse-ai-sdk.json", 1, [true, false], FULL),
    ("langfuse-args.json", 1, [false, false], PLAIN),
    ("langfuse-calls-as-text.json", 1, [true, false], FULL),
    ("langfuse-choice.json", 1, [true, false], PLAIN),
    ("langfuse-defaults.json", 1, [true, false], PLAIN),
    ("langfuse-flat-text.json", 1, [true, false], PLAIN),
    ("langfuse-gemini.json", 1, [true, true], FULL),
    ("langfuse-metadata.json", 1, [true, true], PLAIN),
    ("langfuse-responses.json", 1, [true, true], FULL),
    ("langfuse-split-reply.json real/langfuse-claude-agent.json", 0, [false, false], PLAIN),
    ("langfuse-tool-role.json", 1, [true, false], FULL),
    ("langsmith.jsonl", 1, [true, true], FULL),
    ("litellm-spend.jsonl", 1, [true, false], PLAIN),
    ("mlflow.json", 1, [true, true], FULL),
    ("phoenix-frame.jsonl", 1, [true, true], FULL),
    ("phoenix-spans.json", 1, [true, true], FULL),
    ("promptfoo.json", 2, [true, false], PLAIN),
    ("python-json.jsonl", 2, [false, false], PLAIN),
    ("ragas.csv", 1, [false, false], ("<context>\nK-4: 37 left\nShelf 9\n\nK-5's", &[], PLAIN.2)),
    ("settings.jsonl", 3, [true, false], PLAIN),
    ("sharegpt.json", 1, [true, true], FULL),
    ("system-last.jsonl", 1, [true, false], PLAIN),
    ("tau2.json", 1, [true, false], (PLAIN.0, &["K-4: 37 left", "K-5: 2 left"], PLAIN.2)),
    ("real/braintrust-langchain.json", 1, [false, true], ("What is 127", &[], "I'll calculate")),
    ("real/inspect-tools.eval", 1, [false, true], ("Guess the number", &["bin"; 5], "done")),
    ("real/langfuse-autogen.json", 1, [true, false], ("Say 'Hello World!'", &[], "Hello World!")),
    ("real/langfuse-google-adk.json", 1, [true, true], ("hi", &["{\"greeting\""], "Hello Langfuse")),
    ("real/langfuse-koog.json", 1, [true, false], ("Greet and", &["Hello my", "Bye my"], "Hello my darling Bob! And")),
    ("real/langfuse-microsoft-agent.json", 1, [true, true], ("What's the", &["The weather"], "Current conditions")),
    ("real/langfuse-openai-agents.json", 1, [true, true], ("What's the", &["The weather"], "The weather")),
    ("real/langfuse-pydantic-ai.json", 1, [true, false], ("What is Langfuse?", &[], "Langfuse is a tool")),
];

#[test]
#[ignore = "needs the public data in ../shared"]
fn every_format_gives_its_prompt_results_and_answer() {
    for (names, count, setup, (question, results, answer)) in IMPORTS {
        let mut job = Job::new();
        job.options.files = (names.split(' '))
            .map(|name| shared("reference/imports").join(name))
            .collect();
        let imported = job.run();
        assert_eq!(imported.events.len(), count, "{names}");
        let Some(event) = imported.events.first() else {
            continue;
        };
        assert_eq!(
            [imported.setups()[0][0].is_string(), !event.tools.is_empty()],
            setup,
            "{names}"
        );
        let logged = event.exchanges().map(|(_, result)| result.text.clone());
        let found: Vec<_> = [event.question().text(), event.answer()]
            .into_iter()
            .chain(logged)
            .collect();
        let wanted = [&[question, answer], results].concat();
        assert_eq!(found.len(), wanted.len(), "{names}");
        for (found, start) in found.iter().zip(wanted) {
            assert!(found.starts_with(start), "{names}: {found}");
        }
    }
}
