//! What a comparison and its gates must not clear, or blame, without grounds.

use serde_json::{Value, json};

use super::{COMPARE, log, logged, project, whole, without_sku};
use crate::harness::{Summary, assert_has};

const WORSE: &str = "[[gates]]\nrule = 'worse'";
const ON_RECALL: &str = "[[gates]]\nrule = 'worse'\nmetric = 'recall'";

#[track_caller]
fn gated(baseline: &[Value], candidate: &[Value], config: &str, exit: i32) -> Summary {
    let project = project(baseline, candidate);
    project.write("c.toml", config);
    let output = project.reenact(&format!("{COMPARE} --config c.toml"));
    output.exits(exit).summary()
}

#[track_caller]
fn assert_gate(summary: &Summary, status: &str, says: &str) {
    assert_eq!(summary["gates"][0]["status"], status);
    assert_has(summary["gates"][0]["message"].as_str().unwrap(), says);
}

fn with(mut event: Value, key: &str, value: Value) -> Value {
    event[key] = value;
    event
}

fn price(n: usize) -> String {
    format!("It is ${}.", 1000 + 50 * n)
}

/// An answer with no evidence.
fn bare(n: usize, answer: &str) -> Value {
    logged(n, "", answer)
}

fn expecting(n: usize, answer: &str) -> Value {
    with(bare(n, answer), "expected", json!(price(n)))
}

fn quoting(n: usize, is_old: bool) -> Value {
    let record = format!("Price: ${}\nOld price: ${}", 1000 + 50 * n, 51_000 + 50 * n);
    logged(n, &record, &price(if is_old { n + 1000 } else { n }))
}

#[test]
fn a_rival_fact_is_not_cleared_and_a_redraw_is_not_held() {
    let [new, old] = [false, true].map(|is_old| log(60, |n| quoting(n, is_old)));
    let summary = gated(&new, &old, ON_RECALL, 5);
    assert_eq!(
        summary.metric("candidate", "recall")["finding"],
        "inconclusive"
    );
    assert_gate(&summary, "undecided", "60 of 60 events");

    let [one, other] = [1, 2].map(|seed| {
        let mut dice = fastrand::Rng::with_seed(seed);
        (1..=100)
            .map(|n| quoting(n, dice.bool()))
            .collect::<Vec<_>>()
    });
    assert_gate(
        &gated(&one, &other, ON_RECALL, 0),
        "passed",
        "as may happen in a redraw",
    );
}

#[test]
fn answers_from_other_evidence_leave_the_gate_undecided() {
    let [one, other] = [0, 500].map(|by| log(40, |n| logged(n, &price(n + by), &price(n + by))));
    for (gate, says) in [
        (WORSE, "which answers are right"),
        (ON_RECALL, "which is right"),
    ] {
        assert_gate(&gated(&one, &other, gate, 5), "undecided", says);
    }
}

#[test]
fn what_was_not_measured_is_named() {
    let events = log(100, |n| match n {
        ..=30 => with(bare(n, "Vale."), "labels", json!({"lang": "es"})),
        _ => with(expecting(n, &price(n)), "labels", json!({"lang": "en"})),
    });
    let summary = gated(
        &events,
        &events,
        &format!("slices = ['lang']\n{ON_RECALL}"),
        0,
    );
    assert_gate(
        &summary,
        "passed",
        "Nothing was measured on recall with lang = es",
    );
    let mut slices = summary["slices"].as_array().unwrap().iter();
    let spanish = slices.find(|slice| slice["value"] == "es" && slice["instrument"] == "recall");
    assert_eq!(spanish.unwrap()["n"], 0);
    assert_has(summary["headline"].as_str().unwrap(), "In 30 of 100 trials");
}

#[test]
fn a_tenant_that_moves_or_goes_missing_does_not_pass() {
    let of = |tenant: &str, chunk: Value| {
        let event = with(whole(1), "labels", json!({"tenant": tenant}));
        [with(event, "retrieved", json!([chunk]))]
    };
    let baseline = of("a", json!({"id": "d", "labels": {"tenant": "a"}}));
    for (candidate, status) in [
        (of("a", json!({"id": "d", "tenant": "b"})), "failed"),
        (
            of("a", json!({"id": "d", "metadata": {"tenant": "b"}})),
            "failed",
        ),
        (of("a", json!("e")), "undecided"),
        (of("b", json!({"id": "d", "tenant": "b"})), "undecided"),
    ] {
        let gate = "[[gates]]\nrule = 'same_label'\nlabel = 'tenant'";
        assert_gate(&gated(&baseline, &candidate, gate, 5), status, "tenant");
    }
}

#[test]
fn retrieval_is_blamed_only_for_evidence_that_was_lost() {
    let baseline = log(40, |n| expecting(n, &price(n)));
    // An empty answer is scored like any other.
    for answer in ["No idea.", ""] {
        let summary = gated(&baseline, &log(40, |n| bare(n, answer)), WORSE, 5);
        assert_eq!(summary["gates"][0]["stage"], "generation");
    }
    let summary = gated(&log(40, whole), &log(40, without_sku), ON_RECALL, 5);
    assert_eq!(summary["gates"][0]["stage"], "retrieval");
    let baseline = log(40, |n| with(whole(n), "expected", json!(format!("KX-{n}"))));
    let summary = gated(&baseline, &log(40, without_sku), WORSE, 5);
    assert_eq!(summary["gates"][0]["stage"], "retrieval");
}

#[test]
fn a_line_that_every_prompt_lost_is_in_the_headline() {
    let baseline = log(60, |n| {
        let mut event = whole(n);
        if n > 15 {
            event["messages"][2] = without_sku(n)["messages"][2].take();
        }
        event
    });
    let summary = gated(&baseline, &log(60, without_sku), "", 0);
    assert_has(summary["headline"].as_str().unwrap(), "`SKU: …` vanished");
}

#[test]
fn a_question_with_a_relevant_document_is_answerable() {
    let [sure, timid] = ["Yes.", "I don't know."]
        .map(|answer| log(40, |n| with(bare(n, answer), "relevant", json!(["d"]))));
    let gate = format!("{WORSE}\nmetric = 'abstention'");
    assert_gate(&gated(&sure, &timid, &gate, 5), "failed", "abstention");
    // Nothing says that the sure answers were right.
    assert_gate(&gated(&sure, &timid, WORSE, 5), "undecided", "abstention");
}

#[test]
fn retrieved_text_is_evidence() {
    let events = log(3, |n| {
        with(
            bare(n, &price(n)),
            "retrieved",
            json!([{"id": "d", "text": price(n)}]),
        )
    });
    let summary = gated(&events, &events, "[[gates]]\nrule = 'unsupported'", 0);
    assert_gate(&summary, "passed", "Of 3 events");
}

#[test]
fn a_candidate_is_not_held_to_an_answer_that_it_does_not_expect() {
    let [one, other] = [0, 500].map(|by| {
        log(40, |n| {
            with(bare(n, &price(n + by)), "expected", json!(price(n + by)))
        })
    });
    let summary = gated(&one, &other, "", 4);
    let recall = summary.metric("candidate", "recall");
    assert_eq!([&recall["n"], &recall["unscored"]], [0, 40]);
}

#[test]
fn a_floor_allows_for_events_that_only_the_candidate_has() {
    let events = |count| log(count, |n| expecting(n, &price(n)));
    let floor = "[[gates]]\nrule = 'floor'\nmetric = 'recall'\nmin = 0.9";
    assert_gate(
        &gated(&events(60), &events(61), floor, 0),
        "passed",
        "is 1.000",
    );
    assert_gate(
        &gated(&events(60), &events(120), floor, 5),
        "undecided",
        "60 events that only",
    );
}

#[test]
fn a_setting_under_a_table_is_told_to_move_up() {
    let project = project(&[whole(1)], &[whole(1)]);
    project.write("c.toml", format!("{WORSE}\nslices = ['lang']"));
    let output = project.reenact(&format!("{COMPARE} --config c.toml"));
    output.exits(2).says("move it to the top");
}
