//! Each kind of variant, as the provider sees it, in both modes and on every API.

use std::sync::Arc;

use reenact_wire::{Api, Request, Role};
use serde_json::json;

use crate::harness::{APIS, Call, Mock, Project, SWAP, assert_has, faithful, sale, sales};

const SYSTEM: &str = "You help the sales team.";
const QUESTION: &str = "What is the cost of B-1?";

/// Gives `check` the first requests of the control and of a variant with these changes.
fn on_the_wire(changes: &str, check: impl Fn(&Call, &Call)) {
    for (api, mode) in APIS
        .into_iter()
        .flat_map(|api| [(api, "tape"), (api, "frozen")])
    {
        let mock = Mock::new(faithful);
        let settings = format!(
            "providers.mock.api = '{}'\nreplay.tools = '{mode}'\n[[variants]]\nname = 'changed'\n{changes}",
            api.name()
        );
        let project = Project::new(&mock, &sales(1), &settings);
        project.write(
            "corpus.txt",
            "The tide turns twice a day along this coast.\n\n".repeat(300),
        );
        project.write(
            "tools.json",
            r#"[{"name":"tides","input_schema":{"type":"object"}}]"#,
        );
        let summary = project.run().exits(0).summary();
        assert_eq!(
            summary.metric("changed", "recall")["mean"],
            1.0,
            "{api:?} {mode}"
        );
        let (calls, steps) = (mock.calls(), if mode == "tape" { 2 } else { 1 });
        assert_eq!(calls.len(), 2 * steps, "{api:?} {mode}");
        // Another model or other settings are tried before the pilot.
        match changes.contains("model =") || changes.contains("params") {
            true => check(&calls[1], &calls[0]),
            false => check(&calls[0], &calls[steps]),
        }
    }
}

/// Asserts that the variant's request is the control's but for `change`.
#[track_caller]
fn assert_differs_by(control: &Call, variant: &Call, change: impl Fn(&mut Request)) {
    let mut expected = control.request.clone();
    change(&mut expected);
    assert_eq!(variant.request, expected);
}

#[test]
fn model_changes_only_the_name() {
    on_the_wire("model = 'new'", |control, variant| {
        assert_differs_by(control, variant, |request| request.model = "new".into());
    });
}

#[test]
fn params_are_laid_over_the_logged_ones() {
    on_the_wire("params = { temperature = 0.25 }", |control, variant| {
        assert_differs_by(control, variant, |request| {
            drop(request.params.insert("temperature".into(), json!(0.25)))
        });
    });
}

#[test]
fn system_sets_appends_or_replaces() {
    for (change, expected) in [
        ("text = 'Be brief.'", "Be brief."),
        (
            "append = 'Be brief.'",
            "You help the sales team.\n\nBe brief.",
        ),
        (
            "replace = ['sales', 'support']",
            "You help the support team.",
        ),
    ] {
        on_the_wire(&format!("system = {{ {change} }}"), |control, variant| {
            assert_eq!([control.system(), variant.system()], [SYSTEM, expected]);
            assert_differs_by(control, variant, |request| {
                request.messages[0] = variant.request.messages[0].clone()
            });
        });
    }
}

#[test]
fn prune_keeps_the_called_tool_or_drops_the_named_one() {
    for (change, left) in [
        ("keep = 1", &["price"][..]),
        ("drop = ['weather']", &["price", "calendar"]),
    ] {
        on_the_wire(&format!("prune = {{ {change} }}"), |control, variant| {
            assert_differs_by(control, variant, |request| {
                request.tools.retain(|tool| left.contains(&&*tool.name))
            });
        });
    }
}

#[test]
fn decoys_join_the_logged_tools_which_keep_their_order() {
    on_the_wire("decoys = { count = 3 }", |control, variant| {
        let mut tools = variant.tools();
        assert_eq!(tools.len(), 6);
        tools.retain(|name| control.tools().contains(name));
        assert_eq!(tools, ["weather", "price", "calendar"]);
        assert_differs_by(control, variant, |request| {
            request.tools = variant.request.tools.clone()
        });
    });
}

#[test]
fn pad_puts_the_corpus_before_the_question() {
    on_the_wire(
        "pad = { to_tokens = 2000, corpus = 'corpus.txt' }",
        |control, variant| {
            let question = variant.question();
            assert!(question.ends_with(QUESTION));
            assert_has(&question, "The tide turns twice a day");
            // 2,000 tokens of four characters, less the event's own.
            assert!((7000..8000).contains(&question.len()), "{}", question.len());
            assert_differs_by(control, variant, |request| {
                request.messages[1] = variant.request.messages[1].clone()
            });
        },
    );
}

#[test]
fn all_six_combine_and_pruning_comes_before_decoys() {
    let changes = "model = 'new'
        params = { temperature = 0.25 }
        system = { text = 'Be brief.' }
        prune = { keep = 1 }
        decoys = { count = 1, from = 'tools.json' }
        pad = { to_tokens = 2000, corpus = 'corpus.txt' }";
    on_the_wire(changes, |_, variant| {
        let mut tools = variant.tools();
        tools.sort_unstable();
        assert_eq!(tools, ["price", "tides"]);
        assert_eq!((variant.model(), &*variant.system()), ("new", "Be brief."));
        assert_eq!(variant.json()["temperature"], 0.25);
        assert_has(&variant.question(), "The tide turns");
    });
}

#[test]
fn frozen_supplies_the_logged_results_and_forbids_new_calls() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let settings = format!(
            "providers.mock.api = '{}'\nreplay.tools = 'frozen'",
            api.name()
        );
        Project::new(&mock, &sales(1), &settings).run().exits(0);
        let call = &mock.calls()[0];
        assert_eq!(call.results(), ["listed at $1050 a drum; 41 in stock"]);
        assert!(call.request.forbid_tool_calls);
        assert!(!call.body.contains("we have"), "the logged answer was sent");
    }
}

#[test]
fn an_event_logged_on_anthropic_replays_on_both_openai_apis() {
    let event = json!({
        "model": "old", "system": SYSTEM, "max_tokens": 100,
        "tools": [{"name": "price", "input_schema": {"type": "object"}}],
        "messages": [
            {"role": "user", "content": QUESTION},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "price", "input": {"sku": "B-1"}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "listed at $1050"}]},
            {"role": "assistant", "content": "It is $1050."},
        ],
    });
    for (api, cap) in [
        (Api::OpenAiChat, "max_tokens"),
        (Api::OpenAiResponses, "max_output_tokens"),
    ] {
        let mock = Mock::new(faithful);
        let settings = format!(
            "{SWAP}\nproviders.mock.api = 'anthropic'\nproviders.other.api = '{}'\nmodels.new.provider = 'other'",
            api.name()
        );
        let project = Project::new(&mock, std::slice::from_ref(&event), &settings);
        assert_eq!(
            project.run().exits(0).summary().metric("swap", "recall")["mean"],
            1.0
        );
        let [_, control, _, swap]: [Arc<Call>; 4] = mock.calls().try_into().ok().unwrap();
        assert_eq!((control.api, swap.api), (Api::Anthropic, api));
        assert_eq!(swap.json()[cap], 100);
        assert_eq!(
            (swap.results(), swap.tools()),
            (vec!["listed at $1050"], vec!["price"])
        );
        assert_eq!(swap.request.messages[0].role, Role::System);
    }
}

#[test]
fn events_that_a_variant_cannot_change_are_left_out_and_counted() {
    let mut events = sales(4);
    events[0]["tools"] = json!([sale(1)["tools"][1]]);
    events[1]["corrected"] = true.into();
    let mock = Mock::new(faithful);
    let settings =
        "variants = [{ name = 'fewer', prune = { keep = 1 }, where = { corrected = false } }]";
    let summary = Project::new(&mock, &events, settings)
        .run()
        .exits(0)
        .summary();
    let arm = summary.arm("fewer");
    assert_eq!([&arm["planned"], &arm["unchanged"]], [2, 1]);
    assert_eq!(mock.count(), 2 * (4 + 2));
}
