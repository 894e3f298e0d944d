use std::sync::Arc;

use proptest::{prelude::*, test_runner::RngSeed};
use reenact_simulator::{MODELS, example_files};
use reenact_wire::{Block, Message, Request, Role, Stop, Tool, ToolResult};
use serde_json::{Value, json};

use crate::{ask, reply};

const QUESTION: &str = "What are the fare and departure gate of flight ZX-12?";
const RESULT: &str = r#"{"flight":"ZX-12","fare":"$310","departure_gate":44,"crew":6}"#;

fn tool(name: &str, description: &str, properties: Value) -> Tool {
    Tool {
        name: name.to_owned(),
        description: Some(description.into()),
        parameters: Some(Arc::new(
            json!({"type": "object", "properties": properties}),
        )),
        strict: None,
    }
}

fn idle_tools(count: usize) -> Vec<Tool> {
    let idle = |index| tool(&format!("idle{index}"), "Weather.", json!({}));
    (0..count).map(idle).collect()
}

fn after_result(model: &str, question: &str, result: &str) -> Request {
    let mut request = ask(model, question);
    request.messages.push(Message {
        role: Role::Tool,
        content: vec![Block::ToolResult(ToolResult {
            call_id: "t1".to_owned(),
            text: result.into(),
            media: Vec::new(),
            is_error: false,
        })],
    });
    request
}

fn answer(request: &Request) -> String {
    reply(request, 0).message.text().to_string()
}

/// The share of facts lost over 500 draws of two facts each.
fn loss(model: &str, padding_tokens: usize, tools: usize) -> f64 {
    let padding = "word ".repeat(padding_tokens * 4 / 5);
    let mut request = after_result(model, QUESTION, RESULT);
    let system = Message::new(Role::System, padding);
    request.messages.insert(0, system);
    request.tools = idle_tools(tools);
    let lost = (0..500).map(|draw| {
        let answer = reply(&request, draw).message.text();
        let facts = ["$310", "is 44"].into_iter();
        facts.filter(|fact| !answer.contains(fact)).count()
    });
    lost.sum::<usize>() as f64 / 1000.0
}

#[test]
fn facts_are_lost_at_the_planted_rates() {
    for (model, tokens, tools, planted) in [
        ("heron-1", 0, 0, 0.015_f64),
        ("heron-2", 0, 8, 0.015),
        ("heron-1", 12_000, 0, 0.115),
        ("heron-2", 12_000, 0, 0.315),
        ("heron-2", 0, 24, 0.065),
        ("heron-2", 12_000, 24, 0.515),
        ("heron-mini", 0, 0, 0.35),
    ] {
        let measured = loss(model, tokens, tools);
        let error = (planted * (1.0 - planted) / 1000.0).sqrt();
        assert!(
            (measured - planted).abs() < 3.0 * error,
            "{model} at {tokens} tokens and {tools} tools lost {measured}"
        );
    }
}

#[test]
fn only_the_wordy_model_quotes_what_was_not_asked() {
    let facts = "The fare is $310.\nThe departure gate is 44.";
    assert_eq!(
        answer(&after_result("heron-2", QUESTION, RESULT)),
        format!("Here is what I found.\n{facts}")
    );
    let wordy = answer(&after_result("heron-2-wordy", QUESTION, RESULT));
    assert!(wordy.contains(&format!("{facts}\nThe crew is 6.")));
}

#[test]
fn retrieved_text_is_quoted_and_padding_is_not() {
    let padding = &example_files()[1].1[..4_000];
    let context = "<context>The fare of flight ZX-12 is $310. Lunch is at 12:30.</context>";
    assert_eq!(
        answer(&ask(
            "heron-2",
            &format!("{padding}\n\n{context}\n{QUESTION}")
        )),
        "Here is what I found.\nThe fare of flight ZX-12 is $310."
    );
}

#[test]
fn a_name_in_the_prompt_is_a_fact() {
    let prompt = "The home airport is Norwick Field.\n\nWhich is the home airport?";
    assert_eq!(
        answer(&ask("heron-2", prompt)),
        "Here is what I found.\nThe home airport is Norwick Field."
    );
}

#[test]
fn a_model_shown_nothing_admits_it_or_invents() {
    let request = ask("heron-mini", QUESTION);
    let answers: Vec<_> = (0..200)
        .map(|n| reply(&request, n).message.text())
        .collect();
    let count = |start| answers.iter().filter(|a| a.starts_with(start)).count();
    assert_eq!(count("I do not know") + count("It should be about"), 200);
    assert!((100..140).contains(&count("It should be about")));
}

#[test]
fn tools_are_chosen_and_filled_from_the_question() {
    let properties = json!({
        "flight_id": {"type": "string"},
        "query": {"type": "string"},
        "seats": {"type": "integer"},
        "cabin": {"enum": ["economy", "business"]},
    });
    let question = "What is the fare for 2 business seats on flight ZX-12?";
    for (model, query) in [
        ("heron-1", question),
        ("heron-2", "fare 2 business seats flight ZX-12"),
    ] {
        let mut request = ask(model, question);
        request.tools = idle_tools(1);
        let fares = tool("get_fares", "Fares by flight.", properties.clone());
        request.tools.push(fares);
        let message = reply(&request, 0).message;
        let call = message.tool_calls().next().unwrap();
        assert_eq!(call.name, "get_fares");
        assert_eq!(
            serde_json::from_str::<Value>(&call.arguments).unwrap(),
            json!({"flight_id": "ZX-12", "query": query, "seats": 2, "cabin": "business"})
        );
        request.forbid_tool_calls = true;
        assert_eq!(reply(&request, 0).stop, Stop::End);
    }
}

#[test]
fn irrelevant_tools_sometimes_draw_a_call() {
    let mut request = ask("heron-2", QUESTION);
    request.tools = idle_tools(3);
    let strays = (0..1000).filter(|&draw| reply(&request, draw).stop == Stop::ToolCalls);
    // 1 - 0.9³ of them.
    assert!((230..315).contains(&strays.count()));
}

#[test]
fn a_token_cap_cuts_the_answer_off() {
    let mut request = after_result("heron-2", QUESTION, RESULT);
    request.params.insert("max_tokens".to_owned(), json!(3));
    let cut = reply(&request, 0);
    assert_eq!(&*cut.message.text(), "Here is what");
    assert_eq!((cut.stop, cut.usage.unwrap().output), (Stop::CutOff, 3));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gets_an_answer_within_its_cap(
        question in "(\\PC|</a>|<a|\n\n|[0-9]| ){0,40}",
        result in "(\\PC|[{\\[\"]|\\. |[0-9]| ){0,40}",
        model in prop::sample::select(MODELS),
        cap in 0..40_usize,
    ) {
        let mut request = after_result(model, &question, &result);
        request.params.insert("max_output_tokens".to_owned(), json!(cap));
        let length = answer(&request).chars().count();
        prop_assert!(length <= 4 * cap && (length > 0 || cap == 0));
    }
}
