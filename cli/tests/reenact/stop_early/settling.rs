//! Verdicts that look plain in the first events, and that the whole sample would overturn.

use serde_json::Value;

use super::{EARLY, answer, log, number, price};
use crate::harness::{Mock, Project, Response, SWAP};

#[test]
fn a_variant_is_not_cleared_while_its_ungraded_answers_are_changing() {
    let mock = Mock::new(|call| match (call.model(), number(call)) {
        ("new", n) if n % 16 == 0 => Response::text("It costs $85."),
        (_, n) => Response::text(&price(n)),
    });
    let mut events = log(1);
    (events.iter_mut().step_by(4)).for_each(|event| event["expected"] = Value::Null);
    let project = Project::new(&mock, &events, SWAP);
    let early = project.reenact(EARLY).exits(0).summary();
    assert_eq!(early.arm("swap")["verdict"], "differs");
}

#[test]
fn a_net_loss_among_mended_answers_does_not_stop_as_mixed() {
    let is_right = |model: &str, n: usize| match model {
        "new" => n % 20 >= 7,
        _ => n % 20 < 17,
    };
    let text = move |model: &str, n| match is_right(model, n) {
        true => price(n),
        false => "It costs $85.".to_owned(),
    };
    let mock = Mock::new(move |call| Response::text(&text(call.model(), number(call))));
    let mut events = log(1);
    for (n, event) in events.iter_mut().enumerate() {
        event["messages"][2]["content"] = text("old", n).into();
    }
    for seed in 1..=3 {
        let project = Project::new(&mock, &events, &format!("seed = {seed}\n{SWAP}"));
        let early = project.reenact(EARLY).exits(0).json();
        assert_eq!(early["arms"][1]["verdict"], "worse", "seed {seed}");
    }
}

#[test]
fn a_gain_does_not_stop_as_equivalent() {
    let mock = Mock::new(|call| match (call.model(), number(call)) {
        ("old", n) if n % 4 == 0 => Response::text("It costs $85."),
        (_, n) => Response::text(&price(n)),
    });
    let project = Project::new(&mock, &log(1), SWAP);
    project.reenact(EARLY).exits(0).says("swap stops as better");
}

#[test]
fn a_change_stops_as_differs_only_if_no_event_can_be_graded() {
    let mock = Mock::new(|call| match call.model() {
        "new" => Response::text("It costs $85."),
        _ => answer(call),
    });
    for (every, verdict) in [(20, "worse"), (usize::MAX, "differs")] {
        let mut events = log(1);
        for (n, event) in events.iter_mut().enumerate() {
            if (n + 1) % every != 0 {
                event["expected"] = Value::Null;
            }
        }
        for seed in 1..=4 {
            let project = Project::new(&mock, &events, &format!("seed = {seed}\n{SWAP}"));
            let early = project.reenact(EARLY).exits(0).json();
            assert_eq!(early["arms"][1]["verdict"], verdict, "seed {seed}");
            assert!(verdict == "worse" || early["ending"] == "decided");
        }
    }
}
