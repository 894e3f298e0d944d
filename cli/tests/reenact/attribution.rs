//! Variants run in every combination.

use reenact_simulator::loss_rate;
use serde_json::{Value, json};

use crate::{
    examples::examples,
    harness::{Mock, Project, Response, faithful, sales},
};

const VARIANTS: &str = "
[[variants]]
name = 'upgrade'
model = 'new'
[[variants]]
name = 'decoys'
decoys = { count = 2 }
";

fn crossing(more: &str, factors: &str) -> String {
    format!("{VARIANTS}{more}\n[attribution]\nfactors = [{factors}]")
}

/// Forty events of `old`, then twenty of `new`, half of those flagged and lacking a fact.
fn log() -> Vec<Value> {
    let mut events = sales(60);
    for (at, event) in events.iter_mut().enumerate() {
        event["expected"] = event["messages"][4]["content"].clone();
        if at >= 40 {
            event["model"] = "new".into();
        }
        if at >= 50 {
            event["corrected"] = true.into();
            event["messages"][4]["content"] = format!("We have {} in stock.", 41 + at).into();
        }
    }
    events
}

#[test]
fn harm_that_needs_two_changes_is_put_down_to_their_interaction() {
    let mock = Mock::new(|call| match (call.model(), call.tools().len()) {
        ("new", 4..) => Response::text("I do not know."),
        _ => faithful(call),
    });
    let sample = "[[sample]]\nwhere = { model = 'old' }\nn = 15";
    let project = Project::new(&mock, &log(), &crossing(sample, "'upgrade', 'decoys'"));
    let output = project.run().exits(0);
    let summary = output.prints("upgrade and decoys interact").summary();
    let recall = &summary["attribution"]["recall"];
    assert_eq!(recall["total"]["effect"], -1.0);
    assert_eq!(recall["factors"][1]["effect"], -0.5);
    assert_eq!(
        recall["interactions"][0]["names"],
        json!(["upgrade", "decoys"])
    );
    assert_eq!(
        summary.arm("upgrade+decoys")["changes"],
        json!(["model", "decoys"])
    );
    // Two calls in each of three cells and one in the last: no cell is bought twice.
    assert_eq!(summary["calls"]["sent"], 15 * 7);

    // The whole log counts, and one that marks only its flagged answers has rated the rest.
    let log = &summary["logged_change"];
    let figures = |side: &str| {
        let side = &log[side];
        json!([side["flagged"], side["rated"], side["recall"]["mean"]])
    };
    assert_eq!(figures("baseline"), json!([0, 40, 1.0]));
    assert_eq!(figures("candidate"), json!([10, 20, 0.75]));
    assert_eq!(log["replay"], "reproduced");
}

#[test]
fn ten_flags_in_one_conversation_are_no_regression() {
    let mock = Mock::new(faithful);
    let mut events = log();
    for event in &mut events[50..] {
        event["conversation"] = "one".into();
    }
    let sample = "[[sample]]\nwhere = { model = 'old' }\nn = 3";
    let project = Project::new(&mock, &events, &crossing(sample, "'upgrade', 'decoys'"));
    let summary = project.run().exits(0).summary();
    let log = &summary["logged_change"];
    let counts = ["events", "rated", "flagged"].map(|key| &log["candidate"][key]);
    assert_eq!(counts, [20, 11, 1]);
    assert_eq!(log["finding"], "inconclusive");
}

#[test]
fn combinations_take_the_events_that_every_factor_selects_and_can_change() {
    let mock = Mock::new(faithful);
    let more = "[[variants]]\nname = 'brief'\nwhere = { id = ['e1', 'e2', 'e60'] }\n\
                system = { append = 'Be brief.' }";
    let settings = crossing(more, "'upgrade', 'decoys@2', 'brief'").replace("= 2", "= [2]");
    let project = Project::new(&mock, &log(), &settings);
    let plan = project.reenact("plan test.toml --json").exits(0).json();
    let arms = plan["arms"].as_array().unwrap()[1..].iter();
    let arms: Vec<_> = arms
        .map(|arm| json!([arm["name"], arm["events"]]))
        .collect();
    let expected = json!([
        ["upgrade", 40],
        ["decoys@2", 60],
        ["brief", 3],
        ["upgrade+decoys@2", 2],
        ["upgrade+brief", 2],
        ["decoys@2+brief", 2],
        ["upgrade+decoys@2+brief", 2],
    ]);
    assert_eq!(json!(arms), expected);
}

#[test]
fn changes_of_one_kind_are_combined_where_they_can_be() {
    let mock = Mock::new(faithful);
    let more = "[[variants]]\nname = 'a'\nparams = { temperature = 0.5 }\n\
                system = { append = 'One.' }\nprune = { drop = ['weather'] }\n\
                [[variants]]\nname = 'b'\nparams = { top_p = 0.5 }\n\
                system = { append = 'Two.' }\nprune = { drop = ['calendar'] }";
    let project = Project::new(&mock, &sales(1), &crossing(more, "'a', 'b'"));
    project.run().exits(0).prints("no factor swaps the model");
    let both = &mock.calls_where(|call| call.system().ends_with("One.\n\nTwo."))[0];
    assert_eq!(both.tools(), ["price"]);
    assert_eq!(
        [&both.json()["temperature"], &both.json()["top_p"]],
        [0.5; 2]
    );
}

#[test]
fn factors_that_cannot_be_crossed_are_refused() {
    let mock = Mock::new(faithful);
    let more = "[[variants]]\nname = 'more'\ndecoys = { count = 3 }\n\
                [[variants]]\nname = 'short'\nparams = { max_tokens = 50 }\n\
                [[variants]]\nname = 'long'\nparams = { max_completion_tokens = 500 }\n\
                [[variants]]\nname = 'upgrade+decoys'\nwhere = { model = 'new' }\nprune = { keep = 1 }";
    for (factors, complaint) in [
        ("'upgrade'", "from 2 to 5 variants, and names 1"),
        ("'a', 'b', 'c', 'd', 'e', 'f'", "and names 6"),
        ("'upgrade', 'decoy'", "did you mean `decoys`?"),
        ("'upgrade', 'control'", "no variant is named `control`"),
        ("'upgrade', 'upgrade'", "names `upgrade` twice"),
        (
            "'decoys', 'upgrade', 'more'",
            "`decoys` and `more` both set `decoys`",
        ),
        ("'short', 'long'", "both set `params`"),
        ("'upgrade', 'decoys'", "rename the variant"),
        ("'upgrade', 'upgrade+decoys'", "share no event"),
    ] {
        let project = Project::new(&mock, &log(), &crossing(more, factors));
        let text = project.read("test.toml");
        let line = text
            .lines()
            .position(|line| line.starts_with("factors"))
            .unwrap()
            + 1;
        let output = project.run().exits(2);
        output.says(&format!("test.toml:{line}:")).says(complaint);
    }
    assert!(mock.calls_where(|_| true).is_empty());
}

#[test]
fn the_examples_planted_causes_lie_inside_their_intervals() {
    let run = examples().reenact("run experiments/attribution.toml --json");
    let summary = run.exits(0).summary();
    // An answer keeps each expected fact at the simulator's planted rate.
    let y = |[upgrade, long, decoys]: [usize; 3]| {
        let model = ["heron-1", "heron-2"][upgrade];
        1.0 - loss_rate(model, [1000, 7000][long], [5, 17][decoys]).unwrap()
    };
    // What a factor adds, with the next two after it at these levels.
    let gain = |factor: usize, next: usize, last: usize| {
        let at = |own| {
            let mut levels = [own, next, last];
            levels.rotate_right(factor);
            y(levels)
        };
        at(1) - at(0)
    };
    let shapley =
        |f| (2.0 * gain(f, 0, 0) + gain(f, 0, 1) + gain(f, 1, 0) + 2.0 * gain(f, 1, 1)) / 6.0;
    let with_next = |f| (gain(f, 1, 0) - gain(f, 0, 0) + gain(f, 1, 1) - gain(f, 0, 1)) / 2.0;

    let recall = &summary["attribution"]["recall"];
    let factors = [0, 1, 2].map(|at| (&recall["factors"][at], shapley(at)));
    let pairs = [(0, 0), (1, 2), (2, 1)].map(|(at, f)| (&recall["interactions"][at], with_next(f)));
    let total = (&recall["total"], y([1; 3]) - y([0; 3]));
    for (part, truth) in factors.into_iter().chain(pairs).chain([total]) {
        let [low, high] = ["low", "high"].map(|end| part[end].as_f64().unwrap());
        assert!((low..high).contains(&truth), "{truth} is outside {part}");
    }
    assert_eq!(recall["interactions"][0]["finding"], "worse");
    assert_eq!(summary["attribution"]["judge"]["total"]["finding"], "worse");
    assert_eq!(summary.metric("upgrade", "recall")["finding"], "equivalent");
    assert_eq!(summary["logged_change"]["replay"], "reproduced");
}
