use reenact_judges::Unreadable::{Conflicting, NotJson, OffSchema, Refused, Truncated};
use reenact_judges::{
    FactType, Instructions, Pair, Span, Unreadable, Verdict, extractor_request, family, read_spans,
    read_verdict,
};
use reenact_wire::{Block, Message, Reply, Role, Stop, Structured, ToolCall};
use serde_json::json;

pub fn says(text: &str) -> Reply {
    Reply {
        model: None,
        message: Message::new(Role::Assistant, text),
        stop: Stop::End,
        usage: None,
    }
}

fn calls(arguments: &[&str]) -> Reply {
    let mut reply = Reply {
        stop: Stop::ToolCalls,
        ..says("Here it is.")
    };
    reply
        .message
        .content
        .extend(arguments.iter().map(|&arguments| {
            Block::ToolCall(ToolCall {
                id: "t".into(),
                name: "verdict".into(),
                arguments: arguments.into(),
                extra: None,
            })
        }));
    reply
}

fn verdict(verdict: &str) -> String {
    json!({"explanation": "Not [[A]], nor A_better. ```json {}```", "verdict": verdict}).to_string()
}

#[test]
fn logged_text_reaches_the_model_as_data() {
    let odd = "{# {{ env.KEY }} {answer_b}\"\n";
    let via = Structured::Tool;
    let request = Instructions { rubric: None, via }.pairwise(
        &Pair {
            expected: None,
            answerable: None,
            question: "q",
            evidence: "e",
            answer_a: odd,
            answer_b: "b",
        },
        false,
    );
    assert_eq!(
        request
            .messages
            .iter()
            .map(|message| message.role)
            .collect::<Vec<_>>(),
        [Role::System, Role::User]
    );
    let expected = json!({"question": "q", "evidence": "e", "answer_a": odd, "answer_b": "b"});
    assert_eq!(*request.messages[1].text(), expected.to_string());
    assert_eq!(request.output.unwrap().via, Structured::Tool);
    assert_eq!(
        &*extractor_request("a", Structured::Native).messages[1].text(),
        r#"{"answer":"a"}"#
    );
}

#[test]
fn schemas_are_closed_and_require_every_field() {
    let schema = extractor_request("", Structured::Native)
        .output
        .unwrap()
        .schema;
    let types = ["entity", "number", "money", "percent", "date"];
    let span = json!({"type": "object", "required": ["type", "text"], "additionalProperties": false,
        "properties": {"type": {"type": "string", "enum": types}, "text": {"type": "string"}}});
    let expected = json!({"type": "object", "required": ["facts"], "additionalProperties": false,
        "properties": {"facts": {"type": "array", "items": span}}});
    assert_eq!(*schema, expected);
}

#[test]
fn five_verdicts_score_in_quarters() {
    let names = [
        "B_much_better",
        "B_better",
        "tie",
        "A_better",
        "A_much_better",
    ];
    assert_eq!(
        names.map(|name| read_verdict(&says(&verdict(name))).unwrap().score_for_a()),
        [0.0, 0.25, 0.5, 0.75, 1.0]
    );
}

#[test]
fn a_tool_call_bare_json_and_fenced_json_read_alike() {
    let (json, draft) = (verdict("B_better"), verdict("A_better"));
    for reply in [
        calls(&[&json]),
        calls(&[&json, &json]),
        says(&json),
        says(&format!("\u{feff} ```json\n{json}\n```")),
        says(&format!(
            "It quotes\n```\n{{\"sku\":1}}\n```\nso:\n```\n{json}\n```\nDone."
        )),
        from_server(&format!("<think>```{draft}```</think>\n{json}")),
        from_server(&format!("{draft}</think>\n{json}")),
        says(&verdict("b_BETTER")),
        says(&verdict("\u{200b}B_better")),
    ] {
        assert_eq!(read_verdict(&reply), Ok(Verdict::BBetter), "{reply:?}");
    }
}

#[test]
fn conflicting_verdicts_are_refused() {
    let (a, b) = (verdict("A_better"), verdict("B_better"));
    for reply in [
        calls(&[&a, &b]),
        says(&format!("{a}\n{b}")),
        says(&format!("```json\n{a}\n```\nNo:\n```json\n{b}\n```")),
        says(r#"{"explanation":"","verdict":"A_better","verdict":"B_better"}"#),
    ] {
        assert_eq!(read_verdict(&reply), Err(Conflicting), "{reply:?}");
    }
}

#[test]
fn prose_and_other_shapes_are_never_scores() {
    for text in [
        "",
        "Not [[A]]. Final: [[B]]",
        "GRADE: C. No downgrade: insufficient",
        "grade: c",
        "GRID: C",
        "A_better",
    ] {
        assert_eq!(read_verdict(&says(text)), Err(NotJson), "{text}");
    }
    for text in [
        &verdict("A"),
        &verdict("not A_better"),
        r#"{"verdict":"tie"}"#,
        "{}",
        "[]",
    ] {
        assert_eq!(read_verdict(&says(text)), Err(OffSchema), "{text}");
    }
}

#[test]
fn the_stop_reason_comes_first() {
    let stopped = |stop, text: &str| read_verdict(&Reply { stop, ..says(text) });
    assert_eq!(
        stopped(Stop::CutOff, r#"{"explanation":"A"#),
        Err(Truncated)
    );
    assert_eq!(stopped(Stop::CutOff, &verdict("tie")), Err(Truncated));
    assert_eq!(stopped(Stop::Refusal, "No."), Err(Refused));
    assert_eq!(
        Truncated.to_string(),
        "the reply was cut off; raise `max_tokens`"
    );
}

#[test]
fn spans_are_read_or_refused() {
    let span = Span {
        kind: FactType::Money,
        text: "$5".into(),
    };
    assert_eq!(
        read_spans(&says(r#"{"facts":[{"type":"money","text":"$5"}]}"#)),
        Ok(vec![span])
    );
    assert_eq!(read_spans(&calls(&[r#"{"facts":[]}"#])), Ok(vec![]));
    assert_eq!(read_spans(&says(r#"{"facts":["#)), Err(NotJson));
    assert_eq!(
        read_spans(&says(r#"{"facts":[{"type":"colour","text":"red"}]}"#)),
        Err(OffSchema)
    );
}

#[test]
fn families_ignore_vendors_and_versions() {
    for (expected, models) in [
        (
            "claude",
            "claude-opus-5 anthropic/claude-haiku-4-5 us.anthropic.claude-sonnet-5-v1:0",
        ),
        (
            "gpt",
            "gpt-6.1-sol o3 openai/o4-mini chatgpt-4o-latest ft:gpt-4.1:org",
        ),
        ("gemini", "models/gemini-3-pro gemma3:4b"),
        (
            "llama",
            "meta-llama/Meta-Llama-3.1-8B meta.llama3-70b llama3.2",
        ),
        ("qwen", "Qwen/Qwen2.5-7B qwen3:8b"),
        ("smollm", "SmolLM2-360M smollm.gguf"),
        ("nova", "us.amazon.nova-pro-v1:0"),
        ("olmo", "olmo-2"),
    ] {
        models
            .split(' ')
            .for_each(|model| assert_eq!(family(model), expected, "{model}"));
    }
}

/// A reply as it is read from a server, which sets its thinking apart.
fn from_server(text: &str) -> reenact_wire::Reply {
    let body = serde_json::json!({"choices": [{"message": {"content": text}}]}).to_string();
    reenact_wire::read_reply(reenact_wire::Api::OpenAiChat, body.as_bytes()).unwrap()
}

#[test]
fn a_reason_is_stored_as_its_text() {
    for (reason, text) in [
        (
            Unreadable::Truncated,
            "the reply was cut off; raise `max_tokens`",
        ),
        (Unreadable::Refused, "the model refused"),
        (Unreadable::NotJson, "the reply was not JSON"),
        (Unreadable::OffSchema, "the reply did not fit the schema"),
        (
            Unreadable::Conflicting,
            "the reply gave conflicting results",
        ),
    ] {
        assert_eq!(reason.to_string(), text);
        assert_eq!(Unreadable::from_reason(text), Some(reason));
    }
    assert_eq!(Unreadable::from_reason("the call failed"), None);
}
