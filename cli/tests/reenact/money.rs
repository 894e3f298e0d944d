//! The budget, unknown prices and the providers' prompt caches.

use reenact_wire::{PromptCache, Usage};
use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, SWAP, assert_near, faithful, sales};

/// Bills as much as any provider could: a token a byte, and the whole output cap.
fn dearest(call: &Call) -> Response {
    let usage = Usage {
        input: call.body.len() as u64,
        output: 100,
        ..Usage::default()
    };
    faithful(call).with(|reply| reply.usage = Some(usage))
}

fn with_budget(usd: f64) -> String {
    format!("{SWAP}\nbudget_usd = {usd}\nreplay.tools = 'frozen'\nproviders.mock.concurrency = 64")
}

#[test]
fn the_budget_is_never_passed_and_spend_carries_across_resumes() {
    let mock = Mock::new(dearest);
    let project = Project::new(&mock, &sales(80), "");
    for budget in [0.01, 0.01, 0.05, 0.1] {
        project.configure(&mock, &with_budget(budget));
        let summary = project.run().exits(3).says("raise budget_usd").summary();
        // It stops within one call's reservation of the cap.
        assert!(
            (budget - 0.002..=budget).contains(&mock.spent_usd()),
            "{} of {budget}",
            mock.spent_usd()
        );
        assert_near(&summary["spent_usd"], mock.spent_usd());
    }
    project.configure(&mock, &with_budget(1.0));
    assert_near(
        &project.run().exits(0).summary()["spent_usd"],
        mock.spent_usd(),
    );
    assert_eq!((mock.count(), project.list("results/test").len()), (160, 1));
}

#[test]
fn a_budget_that_runs_out_has_bought_whole_events() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(100), "");
    let settings =
        |usd: f64| format!("{SWAP}\nbudget_usd = {usd}\nproviders.mock.concurrency = 64");
    project.configure(&mock, &settings(100.0));
    let whole = project.run().exits(0).summary()["spent_usd"].as_f64();
    project.configure(&mock, &settings(whole.unwrap() / 2.0));
    let summary = project
        .reenact("run test.toml --fresh --json")
        .exits(3)
        .summary();
    // Half the money is 50 events at most. Begun all at once, under 10 would be finished.
    let answered = summary.arm("swap")["answered"].as_u64().unwrap();
    assert!(answered >= 25, "{answered}");
}

#[test]
fn replies_that_were_billed_and_lost_count_against_the_budget() {
    let mock = Mock::new(|call| match call.number % 2 {
        0 => dearest(call).ending_early(),
        _ => dearest(call),
    });
    Project::new(&mock, &sales(80), &with_budget(0.05))
        .run()
        .exits(3)
        .says("may have been billed");
    assert!(mock.spent_usd() <= 0.05, "{}", mock.spent_usd());
}

#[test]
fn calls_in_flight_at_a_kill_count_against_the_budget() {
    let mock = Mock::new(dearest);
    let project = Project::new(&mock, &sales(80), &with_budget(0.05));
    mock.hold_from(1);
    let run = project.start("run test.toml");
    mock.wait_for(20);
    drop(run);
    mock.release();
    project.run().exits(3).says("may have been billed");
    assert!(mock.spent_usd() <= 0.05, "{}", mock.spent_usd());
}

#[test]
fn a_budget_too_small_for_one_call_sends_none_and_cached_calls_need_none() {
    let mock = Mock::new(dearest);
    let project = Project::new(&mock, &sales(5), &with_budget(0.0001));
    assert_eq!(project.run().exits(3).summary()["spent_usd"], 0.0);
    assert_eq!(mock.count(), 0);
    project.configure(&mock, &with_budget(1.0));
    project.run().exits(0);
    project.configure(&mock, &with_budget(0.0001));
    assert_eq!(project.run().exits(0).summary()["calls"]["cached"], 10);
}

#[test]
fn an_unknown_price_is_unknown_and_not_zero() {
    let mock = Mock::new(faithful);
    let settings =
        "models.unpriced.provider = 'mock'\nvariants = [{ name = 'swap', model = 'unpriced' }]";
    let project = Project::new(&mock, &sales(2), settings);
    let plan = project.reenact("plan test.toml --json").exits(0).json();
    let summary = project.run().exits(0).summary();
    let unknown = [
        plan.get("cost_usd"),
        summary.get("spent_usd"),
        summary.arm("swap")["usage"].get("cost_usd"),
    ];
    assert_eq!(unknown, [Some(&Value::Null); 3]);
    assert!(
        summary.arm("control")["usage"]["cost_usd"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}

#[test]
fn a_long_tool_loop_asks_for_prompt_caching_and_the_saving_is_reported() {
    let mock = Mock::new(|call| {
        let mut usage = Usage {
            input: 5,
            output: 10,
            ..Usage::default()
        };
        match (call.hints.prompt_cache, call.results().len()) {
            (PromptCache::Off, _) => usage.input += 2000,
            (_, 0) => usage.cache_write = 2000,
            _ => usage.cache_read = 2000,
        }
        faithful(call).with(|reply| reply.usage = Some(usage))
    });
    let mut events = sales(1);
    events[0]["messages"][0]["content"] = "You help the sales team. ".repeat(320).into();
    let settings = "providers.mock.api = 'anthropic'
        models.old.price = { cache_read = 0.1, cache_write = 1.25 }";
    let project = Project::new(&mock, &events, settings);
    let summary = project.run().exits(0).summary();
    assert_eq!(summary.arm("control")["usage"]["input_tokens"], 4010.0);
    assert_near(&summary["spent_usd"], (10.0 + 2500.0 + 200.0 + 40.0) / 1e6);
    assert_near(&summary["prompt_cache_saving_usd"], (1800.0 - 500.0) / 1e6);

    project.configure(
        &mock,
        &format!("{settings}\nproviders.mock.prompt_cache = false"),
    );
    assert_eq!(
        project.run().exits(0).json()["calls"],
        json!({"sent": 0, "cached": 2, "failed": 0})
    );
    let summary = project
        .reenact("run test.toml --json --fresh")
        .exits(0)
        .summary();
    assert_eq!(summary["prompt_cache_saving_usd"], 0.0);
    assert_eq!(
        mock.calls_where(|call| call.body.contains("cache_control"))
            .len(),
        2
    );
}

#[test]
fn a_prompt_that_is_sent_once_pays_no_cache_fee() {
    let mock = Mock::new(faithful);
    let mut events = sales(1);
    events[0]["messages"][0]["content"] = "You help the sales team. ".repeat(320).into();
    let settings =
        "providers.mock = { api = 'anthropic', prompt_cache = true }\nreplay.tools = 'frozen'";
    Project::new(&mock, &events, settings).run().exits(0);
    assert_eq!(mock.calls()[0].hints.prompt_cache, PromptCache::Off);
}
