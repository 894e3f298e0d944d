//! What recall may conclude, above all with no `expected` text, and the lines behind a loss.

use serde_json::{Value, json};

use super::{COMPARE, log, logged, project, upgraded, whole};
use crate::harness::{Summary, assert_has, assert_near};

fn compare(baseline: &[Value], candidate: &[Value]) -> Summary {
    project(baseline, candidate)
        .reenact(COMPARE)
        .exits(0)
        .summary()
}

/// A pipeline that states each of a record's facts seven times in ten.
fn draw(seed: u64) -> Vec<Value> {
    log(100, |n| {
        let mut dice = fastrand::Rng::with_seed(seed * 1000 + n as u64);
        let mut event = whole(n);
        let facts = [
            format!("${}", 1000 + 50 * n),
            format!("KX-{n}"),
            format!("{} left", 300 + 9 * n),
        ];
        let stated: Vec<_> = facts.into_iter().filter(|_| dice.f64() < 0.7).collect();
        event["messages"][2]["content"] = json!(format!("We have it: {}.", stated.join(" and ")));
        event
    })
}

#[test]
fn a_redraw_is_not_worse_and_swapping_the_logs_only_turns_the_sign() {
    let (one, other) = (draw(1), draw(2));
    let (forth, back) = (compare(&one, &other), compare(&other, &one));
    assert!(forth["comparison"]["agreement"].as_f64().unwrap() < 0.8);
    let [forth, back] = [&forth, &back].map(|run| run.metric("candidate", "recall"));
    assert!(forth["finding"] != "worse" && back["finding"] != "worse");
    assert_near(&forth["effect"], -back["effect"].as_f64().unwrap());
}

#[test]
fn lost_evidence_lowers_recall_with_no_expected_text() {
    let summary = compare(&log(60, whole), &log(60, upgraded));
    let recall = summary.metric("candidate", "recall");
    assert_eq!(recall["finding"], "worse");
    assert_near(&recall["effect"], -15.0 / 60.0 / 3.0);
    assert_eq!(summary.arm("candidate")["stages"]["unavailable"], 15);
    assert_eq!(
        summary["comparison"]["losers"]["lines"],
        json!([{"shape": "SKU: …", "place": "system prompt", "losers": 15, "others": 0}])
    );
}

#[test]
fn a_record_in_the_user_message_needs_no_pattern() {
    let inline = |mut event: Value| {
        let messages = event["messages"].as_array_mut().unwrap();
        let record = messages.remove(0)["content"].as_str().unwrap().to_owned();
        messages[0]["content"] = json!(format!(
            "{record}\n{}",
            messages[0]["content"].as_str().unwrap()
        ));
        event
    };
    let summary = compare(
        &log(60, |n| inline(whole(n))),
        &log(60, |n| inline(upgraded(n))),
    );
    let recall = summary.metric("candidate", "recall");
    assert_eq!(
        (&recall["finding"], &recall["n"]),
        (&json!("worse"), &json!(60))
    );
    assert_eq!(summary["comparison"]["reworded"], 15);
    assert_eq!(
        summary["comparison"]["losers"]["lines"][0]["place"],
        "user message"
    );
}

#[test]
fn a_terser_candidate_had_the_facts_and_only_differs() {
    let terse = |n: usize| {
        let mut event = whole(n);
        event["messages"][2]["content"] = json!(format!("It is ${}.", 1000 + 50 * n));
        event
    };
    let summary = compare(&log(40, whole), &log(40, terse));
    assert_eq!(summary.arm("candidate")["verdict"], "differs");
    assert_has(
        summary["headline"].as_str().unwrap(),
        "recall fell from 1.00 to 0.33",
    );
    let stages = &summary.arm("candidate")["stages"];
    assert_eq!([&stages["not_used"], &stages["unavailable"]], [80, 0]);
    assert_eq!(summary["comparison"]["losers"], Value::Null);
}

#[test]
fn invented_facts_earn_nothing() {
    let inventive = |n| {
        let mut event = whole(n);
        let answer = event["messages"][2]["content"].as_str().unwrap();
        event["messages"][2]["content"] = json!(format!("{answer} It is 17% off."));
        event
    };
    let summary = compare(&log(40, whole), &log(40, inventive));
    assert_near(&summary.metric("candidate", "recall")["effect"], 0.0);
    assert_eq!(summary.arm("candidate")["verdict"], "differs");
    assert_has(
        summary["headline"].as_str().unwrap(),
        "100% of answers changed in a fact",
    );
}

#[test]
fn answers_from_different_records_are_not_equivalent() {
    let priced = |base: usize| {
        log(60, |n| {
            let price = base + 50 * n;
            logged(n, &format!("Price: ${price}"), &format!("It is ${price}."))
        })
    };
    let summary = compare(&priced(1000), &priced(90_000));
    let recall = summary.metric("candidate", "recall");
    assert_eq!(recall["finding"], "inconclusive");
    assert_has(recall["reason"].as_str().unwrap(), "60 of 60 events");
}

#[test]
fn logs_with_no_evidence_give_agreement_and_no_finding() {
    let bare = |answer: &'static str| log(40, move |n| logged(n, "", answer));
    let summary = compare(&bare("It is $12."), &bare("It is $95."));
    assert_eq!(
        summary.metric("candidate", "recall")["finding"],
        "inconclusive"
    );
    assert_eq!(summary.arm("candidate")["verdict"], "differs");
    assert_has(
        &summary["notes"].to_string(),
        "repeats 0% of the baseline's facts",
    );
}

#[test]
fn a_users_own_lines_stay_out_of_the_summary() {
    let baseline = log(60, |n| {
        let mut event = whole(n);
        if n <= 15 {
            let prompt = event["messages"][0]["content"].as_str().unwrap();
            let name = "z".repeat(n);
            let private = format!("Client: Quillon\nMr Quillon is unwell\nQuillon{name}: hello");
            event["messages"][0]["content"] = json!(format!("{prompt}\n{private}"));
        }
        event
    });
    let project = project(&baseline, &log(60, upgraded));
    let summary = project.reenact(COMPARE).exits(0).summary();
    let losers = &summary["comparison"]["losers"];
    assert_eq!(losers["lines"][0]["shape"], "Client: …");
    assert_eq!(losers["unlisted"], 15);
    for file in [
        "summary.json",
        "summary.md",
        "summary.csv",
        "trials.jsonl",
        "plan.json",
    ] {
        assert!(
            !project.read(format!("run/{file}")).contains("Quillon"),
            "{file}"
        );
    }
}
