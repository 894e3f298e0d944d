//! What a server or a calendar does to an answer never becomes a finding about the model.

use reenact_wire::{Block, Stop};

use super::*;
use crate::harness::{assert_has, sales};

fn verdict(project: &Project, exit: i32) -> Value {
    project.run().exits(exit).json()["arms"][1]["verdict"].clone()
}

fn expecting(count: usize) -> Vec<Value> {
    with_each(lookups(count), |event| {
        event["expected"] = event["messages"][0]["content"].clone()
    })
}

#[test]
fn a_control_from_another_day_is_drawn_again() {
    let mock = Mock::new(knows);
    let project = Project::new(&mock, &expecting(40), "");
    project.run().exits(0);
    age_last_run(&project, 48);
    mock.switch_to(|call| match call.is_judge() {
        true => faithful(call),
        false => Response::text(right_answer(call).split(',').next().unwrap()),
    });
    let replays = || mock.calls_where(|call| !call.is_judge()).len();
    project.configure(&mock, "judges = [{ model = 'neutral' }]");
    project.reenact("run test.toml --keep-going");
    assert_eq!(replays(), 40, "a new judge buys no replay");

    project.configure(&mock, "variants = [{ name = 'again' }]");
    for _ in 0..2 {
        assert_eq!(verdict(&project, 0), "equivalent");
        assert_eq!(replays(), 120);
    }
    project
        .reenact(&format!("audit {}", project.last_run().display()))
        .exits(0);
}

#[test]
fn a_control_from_an_hour_ago_is_not() {
    let mock = Mock::new(knows);
    let project = Project::new(&mock, &lookups(10), "");
    project.run().exits(0);
    age_last_run(&project, 1);
    project.configure(&mock, SWAP);
    project.run().exits(0);
    assert_eq!(mock.count(), 20);
}

fn swap(
    events: &[Value],
    more: &str,
    new: impl Fn(&Call) -> Response + Send + Sync + 'static,
) -> (Mock, Project) {
    let mock = Mock::new(move |call| match call.model() {
        "old" if call.tools().is_empty() => knows(call),
        "old" | "neutral" => faithful(call),
        _ => new(call),
    });
    let project = Project::new(&mock, events, &format!("{SWAP}\n{more}"));
    (mock, project)
}

#[test]
fn thinking_is_never_the_answer() {
    for api in ["openai-chat", "anthropic", "openai-responses"] {
        for form in ["FACTS</think>I do not know.", "Okay.\n<think>FACTS"] {
            let thinks =
                move |call: &Call| Response::text(&form.replace("FACTS", &right_answer(call)));
            let (_mock, project) = swap(
                &lookups(5),
                &format!("providers.mock.api = '{api}'"),
                thinks,
            );
            assert_eq!(
                project.run().exits(0).summary().metric("swap", "recall")["mean"],
                0.0,
                "{api} {form}"
            );
        }
    }
}

#[test]
fn a_prompt_that_the_server_cut_is_unscored_and_a_thrifty_tokenizer_is_not() {
    let events = with_each(expecting(40), |event| {
        let record = event["messages"][0]["content"].as_str().unwrap();
        event["messages"][0]["content"] = format!(
            "{record}\n{}",
            "The yard is swept every morning. ".repeat(1200)
        )
        .into();
    });
    let (_mock, project) = swap(&events, "", |_| {
        billing(Response::text("It is $5."), 2048, 10)
    });
    let summary = project.run().exits(4).summary();
    assert_eq!(summary.arm("swap")["verdict"], "withheld");
    assert_has(&summary["checks"].to_string(), "the server cut the prompt");

    let (_mock, project) = swap(&events, "", |call| {
        billing(knows(call), call.body.len() as u64 / 7, 10)
    });
    assert_eq!(verdict(&project, 0), "equivalent");
}

/// It needs 9,000 tokens.
fn thinks_long(call: &Call) -> Response {
    match cap(call).filter(|&cap| cap < 9000) {
        Some(cap) => {
            billing(Response::text("It is"), 50, cap).with(|reply| reply.stop = Stop::CutOff)
        }
        None => billing(knows(call), 50, 9000),
    }
}

#[test]
fn a_known_model_gets_its_own_limit_at_once_or_after_a_cut() {
    let known = "providers.mock.api = 'anthropic'\nmodels.new.base_model = 'claude-haiku-4-5'";
    for (budget, calls) in [("", 40), ("budget_usd = 2", 80)] {
        let (mock, project) = swap(&expecting(40), &format!("{budget}\n{known}"), thinks_long);
        assert_eq!(verdict(&project, 0), "equivalent");
        assert_eq!(mock.calls_where(|call| call.model() == "new").len(), calls);
        assert_eq!(mock.calls_where(|call| cap(call) == Some(64_000)).len(), 40);
        project
            .reenact(&format!("audit {}", project.last_run().display()))
            .exits(0);
    }
}

#[test]
fn a_cut_is_the_models_result_only_at_a_cap_that_someone_chose() {
    let (mock, project) = swap(
        &expecting(40),
        "providers.mock.api = 'anthropic'",
        thinks_long,
    );
    assert_eq!(verdict(&project, 4), "withheld");
    project.configure(
        &mock,
        &format!("{SWAP}\nproviders.mock.api = 'anthropic'\nmodels.new.max_tokens = 500"),
    );
    assert_eq!(verdict(&project, 0), "worse");
}

#[test]
fn a_reply_that_reaches_its_cap_is_cut_off_whatever_the_server_says() {
    let (_mock, project) = swap(&lookups(10), "models.new.max_tokens = 64", |_| {
        billing(Response::text("It is"), 50, 64)
    });
    assert_eq!(
        project.run().exits(0).summary().arm("swap")["outcomes"]["cut_off"],
        10
    );
}

#[test]
fn a_tool_call_that_the_server_left_as_text_is_unscored() {
    for text in [
        r#"{"name":"price","arguments":{"sku":"B-1"}}"#,
        "<tool_call>\n<function=price>",
        r#"[price(sku="B-1")]"#,
        r#"I will look. {"name":"price","parameters":{}}"#,
    ] {
        let (_mock, project) = swap(&sales(40), "", move |_| Response::text(text));
        let summary = project.run().exits(4).summary();
        assert_eq!(summary.arm("swap")["verdict"], "withheld");
        assert_has(
            &summary["checks"].to_string(),
            "the server did not parse a tool call",
        );
    }
}

#[test]
fn half_a_character_at_the_end_of_a_reply_costs_one_call_and_is_scored() {
    let (mock, project) = swap(&lookups(5), "", |call| {
        let content = format!(r"{} \ud83d\ude00 \\ud83d \ud83d", right_answer(call));
        Response::raw(
            200,
            &format!(r#"{{"choices":[{{"message":{{"content":"{content}"}}}}]}}"#),
        )
    });
    assert_eq!(
        project.run().exits(0).summary().metric("swap", "recall")["mean"],
        1.0
    );
    assert_eq!(mock.count(), 10);
    project
        .reenact(&format!(
            "show {} e1 --arm swap",
            project.last_run().display()
        ))
        .prints("😀 \\ud83d \u{fffd}");
}

#[test]
fn a_judge_sees_the_events_images_or_leaves_them_unscored() {
    let events = with_each(lookups(10), |event| {
        let question = json!({"type": "text", "text": event["messages"][1]["content"]});
        let image =
            json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}});
        event["messages"][1]["content"] = json!([question, image]);
    });
    let (mock, project) = swap(&events, "judges = [{ model = 'neutral' }]", knows);
    project.run().exits(0);
    let judged = mock.calls_where(Call::is_judge);
    let has_image =
        |call: &Arc<Call>| matches!(call.request.messages[1].content[..], [_, Block::Media(_)]);
    assert!(!judged.is_empty() && judged.iter().all(has_image));

    let blind = "judges = [{ model = 'neutral' }]\nmodels.neutral.base_model = 'o3-mini'";
    let (mock, project) = swap(&events, blind, knows);
    assert_has(
        &project.run().exits(4).stdout,
        "the judge cannot take the event's images or files",
    );
    assert_eq!(mock.calls_where(Call::is_judge).len(), 0);
}

#[test]
fn a_servers_own_cap_and_a_reply_of_no_tokens_are_unscored() {
    let events = with_each(expecting(40), |event| {
        event["params"] = json!({"max_tokens": 4096})
    });
    for (text, written, stop) in [("It is", 256, Stop::CutOff), ("", 0, Stop::End)] {
        let reply = move |_: &Call| {
            billing(Response::text(text), 50, written).with(|reply| reply.stop = stop)
        };
        assert_eq!(verdict(&swap(&events, "", reply).1, 4), "withheld");
    }
}

#[test]
fn a_count_of_tokens_that_stays_the_same_as_prompts_grow_shows_a_cut() {
    let mut events = expecting(40);
    for (n, event) in events.iter_mut().enumerate() {
        let filler = "The yard is swept every morning. ".repeat(520 + 5 * n);
        event["messages"][0]["content"] = format!("{}\n{filler}", record(n + 1)).into();
    }
    let (_mock, project) = swap(&events, "", |_| {
        billing(Response::text("It is $5."), 3900, 10)
    });
    let summary = project.run().exits(4).summary();
    assert_eq!(summary.arm("swap")["verdict"], "withheld");
    assert_has(summary.message("manipulation swap"), "3,900 input tokens");
}
