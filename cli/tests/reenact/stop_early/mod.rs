//! `reenact run --stop-early`

mod settling;

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::harness::{Call, Mock, Project, Response, SWAP, Summary, assert_has};

const EVENTS: usize = 300;
const EARLY: &str = "run test.toml --stop-early --out early --json";
const TWO: &str =
    "variants = [{ name = 'bad', model = 'new' }, { name = 'fine', model = 'neutral' }]";

fn price(n: usize) -> String {
    format!("It costs ${}.", 1000 + 7 * n)
}

/// Questions with expected answers, `turns` of them to a conversation.
fn log(turns: usize) -> Vec<Value> {
    let event = |n: usize| {
        json!({
            "id": format!("q{n}"),
            "model": "old",
            "conversation": format!("c{}", n / turns),
            "labels": {"half": n % 2},
            "expected": price(n),
            "messages": [
                {"role": "system", "content": price(n)},
                {"role": "user", "content": format!("Price of item {n}")},
                {"role": "assistant", "content": price(n)},
            ],
        })
    };
    (0..EVENTS).map(event).collect()
}

fn number(call: &Call) -> usize {
    call.question().rsplit(' ').next().unwrap().parse().unwrap()
}

/// Model `new` gets every other price wrong.
fn answer(call: &Call) -> Response {
    match (call.model(), number(call)) {
        ("new", n) if n % 2 == 0 => Response::text("It costs $85."),
        (_, n) => Response::text(&price(n)),
    }
}

fn stops(summary: &Summary) -> [Option<u64>; 3] {
    ["control", "bad", "fine"].map(|arm| summary.arm(arm)["stopped_after"].as_u64())
}

#[test]
fn each_arm_stops_at_its_own_verdict_and_a_full_run_buys_only_the_rest() {
    let mock = Mock::new(answer);
    let project = Project::new(&mock, &log(1), TWO);
    (project.reenact("plan test.toml --stop-early").exits(0)).prints("bad and fine can stop early");
    let output = project.reenact(EARLY).exits(0).says("bad stops as worse");
    let early = output.summary();
    assert_eq!(
        (&early["ending"], &early["complete"]),
        (&json!("decided"), &json!(true))
    );
    let [control, bad, fine] = stops(&early).map(Option::unwrap);
    assert!(
        bad < fine && fine == control && control < 100,
        "{bad}, {fine}"
    );
    assert_eq!(mock.count() as u64, control + bad + fine);
    assert_eq!(early["saved"]["calls"], 3 * EVENTS - mock.count());

    assert_eq!(
        project.reenact("report early --json").exits(0).json()["arms"],
        early["arms"]
    );
    project
        .reenact("report early")
        .prints("Stopping early saved about");
    let full = project
        .reenact("run test.toml --out full --json")
        .exits(0)
        .summary();
    assert_eq!(
        (&full["ending"], mock.count()),
        (&json!("complete"), 3 * EVENTS)
    );
    for (arm, verdict) in [("bad", "worse"), ("fine", "equivalent")] {
        assert_eq!(
            [&early.arm(arm)["verdict"], &full.arm(arm)["verdict"]],
            [verdict; 2]
        );
    }
    (project.reenact("explain early").exits(0)).prints("fewer events to find groups in");
    for command in ["audit early", "diff early full", "export early -o rows.csv"] {
        project.reenact(command).exits(0);
    }
}

#[test]
fn the_stop_ends_a_conversation_whatever_the_order_of_replies_and_after_a_resume() {
    let settings = format!("{TWO}\nstop_early = true");
    let mock = Mock::new(answer);
    let plain = Project::new(&mock, &log(2), &settings);
    let expected = stops(&plain.reenact(EARLY).exits(0).summary());
    let rows = plain.read_lines("early/trials.jsonl");
    let bad: Vec<_> = rows.iter().filter(|row| row["arm"] == "bad").collect();
    assert_eq!(Some(bad.len() as u64), expected[1]);
    assert!(
        bad.chunks(2)
            .all(|own| own[0]["conversation"] == own[1]["conversation"])
    );

    mock.switch_to(|call| {
        thread::sleep(Duration::from_millis(number(call) as u64 % 4));
        answer(call)
    });
    let resumed = Project::new(&mock, &log(2), &format!("{settings}\nbudget_usd = 0.01"));
    resumed.reenact(EARLY).exits(3);
    resumed.reenact("audit early").exits(3);
    resumed.configure(&mock, &settings);
    assert_eq!(stops(&resumed.reenact(EARLY).exits(0).summary()), expected);
    resumed.reenact("audit early").exits(0);
}

#[test]
fn a_full_run_goes_on_in_the_same_folder_and_the_saving_allows_for_ties() {
    let mock = Mock::new(|call| match call.instrument_input() {
        Some(pair) => {
            let evidence = pair["evidence"].as_str().unwrap();
            let right = ["answer_a", "answer_b"]
                .map(|side| evidence.contains(pair[side].as_str().unwrap()));
            let verdict = match right {
                [true, false] => "A_much_better",
                [false, true] => "B_much_better",
                _ => "tie",
            };
            Response::verdict(verdict)
        }
        None => answer(call),
    });
    let settings = format!("{SWAP}\njudges = [{{ model = 'neutral' }}]");
    let project = Project::new(&mock, &log(2)[..160], &settings);
    let early = project.reenact(EARLY).exits(0).summary();
    let (before, saved) = (mock.count(), early["saved"]["calls"].as_f64().unwrap());
    let full = project
        .reenact("run test.toml --out early --json")
        .exits(0)
        .summary();
    assert_eq!(full["ending"], "complete");
    assert_eq!(full.arm("swap")["answered"], 160);
    let rest = (mock.count() - before) as f64;
    assert!((saved / rest - 1.0).abs() < 0.15, "{saved} of {rest}");
    project.reenact("audit early").exits(0);

    let bought = mock.count();
    let plain = project
        .reenact("run test.toml --out plain --json")
        .exits(0)
        .summary();
    assert_eq!(
        (&plain.arm("swap")["metrics"], mock.count()),
        (&full.arm("swap")["metrics"], bought)
    );
    project.reenact(EARLY).exits(2);
}

#[test]
fn a_batched_plan_quotes_the_batch_price_and_the_whole_first_round() {
    let mock = Mock::new(answer);
    let project = Project::new(&mock, &log(1), SWAP);
    let command = "plan test.toml --stop-early --batch --json";
    let plan = project.reenact(command).exits(0).json();
    assert_eq!(plan["stop_early"]["least_calls"], 200);
    let [least, low, high] = [
        &plan["stop_early"]["least_cost_usd"],
        &plan["cost_usd"]["low"],
        &plan["cost_usd"]["high"],
    ]
    .map(|usd| usd.as_f64().unwrap());
    assert!((3.0 * least / low - 1.0).abs() < 1e-9, "{least} of {low}");
    assert_has(
        &plan["possible_verdicts"].to_string(),
        &format!("to ${high:.4}"),
    );
}

#[test]
fn what_needs_the_whole_sample_is_named_by_the_plan() {
    let mock = Mock::new(answer);
    let project = Project::new(&mock, &log(1), TWO);
    for (settings, need) in [
        ("slices = ['half']", "slices"),
        ("gates = [{ rule = 'worse' }]", "gates"),
    ] {
        project.configure(&mock, &format!("{TWO}\nstop_early = true\n{settings}"));
        let plan = project.reenact("plan test.toml --json").exits(0).json();
        assert_eq!(plan["stop_early"], Value::Null);
        assert_has(
            &plan["possible_verdicts"].to_string(),
            &format!("since {need} need"),
        );
    }
    project
        .reenact("run test.toml --stop-early --shard 0/2 --out s")
        .exits(2);
}

#[test]
fn a_variant_stops_while_the_crossed_ones_and_the_control_run_in_full() {
    let settings = "variants = [{ name = 'bad', model = 'new' }, { name = 'fine', model = 'neutral' }, \
                    { name = 'kind', system = { append = 'Be kind.' } }]\n\
                    attribution.factors = ['fine', 'kind']";
    let mock = Mock::new(answer);
    let project = Project::new(&mock, &log(1)[..90], settings);
    let summary = project.reenact(EARLY).exits(0).summary();
    assert!(matches!(stops(&summary), [None, Some(_), None]));
    assert_eq!(summary.arm("fine+kind")["answered"], 90);
    project.reenact("audit early").exits(0);
}

#[test]
fn batches_stop_where_direct_calls_do() {
    let events = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../experiments/data/events.jsonl"
    );
    let settings = format!(
        "events = '{events}'\nstop_early = true\nmargin = 0.2\n\
         providers.sim = {{ api = 'anthropic', simulator = {{}} }}\n\
         models.heron-1.provider = 'sim'\nmodels.heron-2.provider = 'sim'\n\
         variants = [{{ name = 'decoys', decoys = {{ count = 1 }} }}]"
    );
    let [direct, batched] = ["", "--batch"].map(|flag| {
        let project = Project::empty();
        project.write("test.toml", &settings);
        let run = project.reenact(&format!("run test.toml --out run --json {flag}"));
        let summary = run.exits(0).summary();
        project.reenact("audit run").exits(0);
        assert_eq!(summary["ending"], "decided");
        summary.arm("decoys")["stopped_after"].as_u64()
    });
    assert_eq!(direct, batched);
}

#[test]
fn a_batched_run_counts_only_the_saving_that_it_made() {
    let project = Project::empty();
    let log = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../experiments/data/one-model.jsonl.gz"
    );
    let propose = format!("observe {log} --candidate heron-3 --propose move.toml");
    project.reenact(&propose).exits(0);
    let [early, full] = ["stop-early", "no-stop-early"].map(|flag| {
        let command =
            format!("run move.toml --batch --json --{flag} --out {flag} --cache {flag}-cache");
        project.reenact(&command).exits(0).json()
    });
    for (figure, estimate) in [("/spent_usd", "usd"), ("/calls/sent", "calls")] {
        let [early_figure, full_figure] =
            [&early, &full].map(|run| run.pointer(figure).unwrap().as_f64().unwrap());
        let ratio = early["saved"][estimate].as_f64().unwrap() / (full_figure - early_figure);
        assert!((0.85..1.15).contains(&ratio), "{estimate}: {ratio}");
    }
    project.reenact("audit stop-early").exits(0);
    assert_eq!(
        project.reenact("report stop-early --json").json()["saved"],
        early["saved"]
    );
}
