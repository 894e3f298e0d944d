//! Answers that are JSON.

use serde_json::{Value, json};

use super::{COMPARE, compare, count, event, log, two_logs};
use crate::harness::{Call, Mock, Project, Response, SWAP, assert_has};

fn order(n: usize) -> Value {
    json!({
        "total": 1000 + n, "note": null, "buyer": {"name": format!("Secret {n}"), "vip": n.is_multiple_of(2)},
        "tags": ["a", "b"], "items": [{"sku": "x", "count": 1}, {"sku": "y", "count": 2}],
        "stock": {format!("Depot{n}"): 4},
    })
}

/// The same order, with every spelling changed.
fn respelled(n: usize) -> String {
    format!(
        "Here it is [1]:\n```json\n{{\"stock\": {{\"Depot{n}\": 4.0}}, \"tags\": [\"B\", \"a\"],\n \
         \"items\": [{{\"count\": 2e0, \"sku\": \"y\"}}, {{\"sku\": \"x\", \"count\": 1}}], \"total\": 1.{n:03}e3, \
         \"buyer\": {{\"vip\": {}, \"name\": \"secret {n}.\"}}}}\n```\nAnything else?",
        n.is_multiple_of(2)
    )
}

/// The first twenty have a wrong count.
fn miscounted(n: usize) -> String {
    let mut order = order(n);
    order["items"][1]["count"] = if n < 20 { 3 } else { 2 }.into();
    order.to_string()
}

fn orders(answer: impl Fn(usize) -> String, has_expected: bool) -> Vec<Value> {
    log(|n| {
        event(
            n,
            &answer(n),
            if has_expected { order(n) } else { Value::Null },
        )
    })
}

fn exact(n: usize) -> String {
    order(n).to_string()
}

fn number(call: &Call) -> usize {
    call.question()
        .trim_matches(|letter: char| !letter.is_ascii_digit())
        .parse()
        .unwrap()
}

#[test]
fn spelling_never_matters() {
    for (has_expected, verdict) in [(true, "equivalent"), (false, "same")] {
        let (_, summary) = compare(
            &orders(exact, has_expected),
            &orders(respelled, has_expected),
            "",
        );
        assert_eq!(summary.arm("candidate")["verdict"], verdict);
        assert_eq!(summary.metric("candidate", "fields")["mean"], 1.0);
    }
}

#[test]
fn a_wrong_field_is_harm_only_against_expected_and_is_named() {
    for (has_expected, verdict) in [(true, "worse"), (false, "differs")] {
        let mock = Mock::new(|call| match call.model() {
            "old" => Response::text(&respelled(number(call))),
            _ => Response::text(&miscounted(number(call))),
        });
        let project = Project::new(&mock, &orders(exact, has_expected), SWAP);
        let summary = project.run().exits(0).summary();
        let swap = summary.arm("swap");
        assert_eq!(swap["verdict"], verdict);
        assert_eq!(swap["fields"]["items[].count"], count(100, 120));
        let report = format!("report {}", project.last_run().display());
        let report = project.reenact(&report).exits(0);
        report.prints("`items[].count`").prints("83%");
        assert_eq!(swap["fields"]["stock.*"], count(60, 60));
        assert_eq!(
            summary.arm("control")["fields"]["items[].count"],
            count(120, 120)
        );
        let run = project.last_run();
        for text in [summary.to_string(), project.read(run.join("trials.jsonl"))] {
            assert!(!text.contains("Depot") && !text.contains("ecret"));
        }
        let run = run.display();
        (project.reenact(&format!("explain {run}")).exits(0)).prints("items[].count");
        project.reenact(&format!("audit {run}")).exits(0);
    }
}

#[test]
fn an_answer_that_is_no_longer_json_is_wrong_but_valid_json_alone_is_no_gain() {
    let cut = |n| match n < 20 {
        true => exact(n).trim_end_matches('}').to_owned(),
        false => exact(n),
    };
    let (whole, cut) = (orders(exact, false), orders(cut, false));
    let (project, summary) = compare(&whole, &cut, "");
    let arm = summary.arm("candidate");
    assert_eq!([&arm["verdict"], &arm["basis"]], ["worse", "correctness"]);
    assert_eq!([&arm["grades"]["wrong"], &arm["paired"]["broke"]], [20, 20]);
    project
        .reenact("explain run")
        .exits(0)
        .prints("It is not JSON");
    let mended = compare(&cut, &whole, "").1;
    let arm = mended.arm("candidate");
    assert_eq!(arm["verdict"], "differs");
    assert_eq!(arm["metrics"]["valid_answers"]["finding"], "better");
}

#[test]
fn a_forced_call_is_held_to_its_schema() {
    let schema = json!({"type": "object", "properties": {"total": {"type": "integer"}}, "additionalProperties": false});
    let events = log(|n| {
        let mut event = event(n, "", Value::Null);
        let call = json!({"name": "file", "arguments": json!({"total": n}).to_string()});
        event["messages"][1] =
            json!({"role": "assistant", "tool_calls": [{"id": "t", "function": call}]});
        event["tools"] =
            json!([{"type": "function", "function": {"name": "file", "parameters": schema}}]);
        event["params"] =
            json!({"tool_choice": {"type": "function", "function": {"name": "file"}}});
        event
    });
    let mock = Mock::new(|call| {
        let extra = if call.model() == "new" && number(call) < 20 {
            r#", "why": 1"#
        } else {
            ""
        };
        Response::tool_call(
            "file",
            &format!(r#"{{"total": {}.0{extra}}}"#, number(call)),
        )
    });
    let summary = Project::new(&mock, &events, SWAP).run().exits(0).summary();
    let swap = summary.arm("swap");
    assert_eq!(swap["verdict"], "worse");
    assert_eq!(swap["grades"]["wrong"], 20);
    assert_eq!(swap["fields"]["total"], count(60, 60));
}

#[test]
fn the_settings_ignore_order_and_switch_off() {
    let (baseline, candidate) = (orders(exact, true), orders(miscounted, true));
    let (_, summary) = compare(&baseline, &candidate, "fields.ignore = ['items[].count']");
    assert_eq!(summary.arm("candidate")["verdict"], "equivalent");
    let (_, summary) = compare(
        &baseline,
        &orders(respelled, true),
        "fields.ordered = ['tags']",
    );
    assert_eq!(summary.arm("candidate")["fields"]["tags"], count(0, 60));
    let (_, summary) = compare(&baseline, &candidate, "fields.enabled = false");
    assert!(summary.arm("candidate").get("fields").is_none());
    for (settings, words) in [
        (
            "fields.ignore = ['totl']",
            "no sampled answer has a field `totl`",
        ),
        ("fields.pattern = '('", "not a regular expression"),
    ] {
        two_logs(&baseline, &candidate, settings)
            .reenact(COMPARE)
            .exits(2)
            .says(words);
    }
}

#[test]
fn prose_that_quotes_json_is_not_scored_by_field() {
    let prose = orders(
        |n| format!(r#"Send {{"id": {n}}} to the service, and then wait for its reply."#),
        false,
    );
    let (project, summary) = compare(&prose, &prose, "");
    assert!(!format!("{}{}", *summary, project.read("run/plan.json")).contains("fields"));
    let refused = two_logs(&prose, &prose, "[fields]")
        .reenact(COMPARE)
        .exits(2);
    assert_has(&refused.stderr, "no sampled answer is JSON or a label");
}

#[test]
fn shuffled_records_match_and_one_changed_value_does_not() {
    let records = |n: usize, is_shuffled: bool| {
        let mut rng = fastrand::Rng::with_seed(n as u64);
        let record = |_| json!({"size": rng.u8(..3), "part": {"depth": rng.u8(..3)}});
        let mut records: Vec<Value> = (0..=n % 7).map(record).collect();
        if is_shuffled {
            records[0]["size"] = if n < 15 {
                9.into()
            } else {
                records[0]["size"].clone()
            };
            rng.shuffle(&mut records);
        }
        Value::from(records)
    };
    let [baseline, candidate] = [false, true].map(|is_shuffled| {
        log(|n| event(n, &records(n, is_shuffled).to_string(), records(n, false)))
    });
    let (_, summary) = compare(&baseline, &candidate, "");
    assert_eq!(summary.arm("candidate")["grades"]["wrong"], 15);
    assert_eq!(summary.arm("candidate")["grades"]["correct"], 45);
}

#[test]
fn a_logged_baseline_is_not_judged_only_where_it_gave_json() {
    let answer = |n: usize, slip: usize| match n % 4 == slip {
        true => "Which order do you mean?".to_owned(),
        false => exact(n),
    };
    let mock = Mock::new(move |call| Response::text(&answer(number(call), 1)));
    let settings = format!("{SWAP}\nreplay.baseline = 'logged'");
    let project = Project::new(&mock, &orders(|n| answer(n, 0), false), &settings);
    let summary = project.run().exits(0).summary();
    for arm in ["control", "swap"] {
        assert_eq!(summary.metric(arm, "valid_answers")["mean"], 0.75);
    }
    assert_ne!(summary.arm("swap")["verdict"], "worse");
}

#[test]
fn a_list_of_numbers_or_of_nothing_is_found_in_prose() {
    let list = |n: usize| Value::from_iter(0..n % 3);
    let [bare, framed] = [false, true].map(|is_framed| {
        log(|n| {
            let answer = match (is_framed, n % 2) {
                (false, _) => list(n).to_string(),
                (true, 0) => format!("Here you go: {}", list(n)),
                (true, _) => format!("Here you go.\n```\n{}\n```", list(n)),
            };
            event(n, &answer, Value::Null)
        })
    });
    let (_, summary) = compare(&bare, &framed, "");
    assert_eq!(summary.arm("candidate")["verdict"], "same");
}

#[test]
fn free_text_is_wrong_only_for_a_fact() {
    for (wanted, given, wrong) in [
        (
            "The customer is asking about something that concerns their card or account",
            "This message relates to a banking matter raised by the user here",
            0,
        ),
        (
            "The customer is asking for a refund of $120 on their card",
            "The customer is asking for a refund of $450 on their card",
            60,
        ),
    ] {
        let answer = |n: usize, why: &str| json!({"id": n, "why": why});
        let [baseline, candidate] = [wanted, given]
            .map(|why| log(|n| event(n, &answer(n, why).to_string(), answer(n, wanted))));
        let (_, summary) = compare(&baseline, &candidate, "");
        let arm = summary.arm("candidate");
        assert_eq!(arm["grades"]["wrong"], wrong);
        assert_eq!(arm["verdict"] == "worse", wrong > 0);
    }
}

#[test]
fn a_copy_of_the_prompts_example_is_not_the_answer() {
    let example = r#"{"total": 0, "note": "anything else that the ticket says"}"#;
    let logged = |lead: &str| {
        log(|n| {
            let answer = json!({"total": n});
            let mut event = event(n, &format!("{lead}{answer}"), answer);
            let system = json!({"role": "system", "content": format!("Reply like {example}.")});
            event["messages"].as_array_mut().unwrap().insert(0, system);
            event
        })
    };
    let echoing = logged(&format!("The format is {example}, so:\n"));
    let summary = compare(&logged(""), &echoing, "").1;
    assert_eq!(summary.arm("candidate")["fields"]["total"], count(60, 60));
}
