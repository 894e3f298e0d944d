//! Answers that are a label.

use serde_json::{Value, json};

use super::{compare, count, event, log};

const LABELS: [&str; 3] = ["spam", "not spam", "billing_issue"];

fn labelled(answer: impl Fn(usize) -> String) -> Vec<Value> {
    log(|n| event(n, &answer(n), LABELS[n % 3].into()))
}

#[test]
fn a_labels_case_and_framing_do_not_matter() {
    let framed = labelled(|n| match n % 4 {
        0 => format!("{}.", LABELS[n % 3].to_uppercase()),
        1 => format!("**{}**", LABELS[n % 3]),
        2 => format!("Category: {}", LABELS[n % 3]),
        _ => format!("I think this is {}.", LABELS[n % 3]),
    });
    let (_, summary) = compare(&labelled(|n| LABELS[n % 3].into()), &framed, "");
    assert_eq!(summary.arm("candidate")["fields"]["label"], count(60, 60));
    assert_eq!(summary.arm("candidate")["verdict"], "equivalent");
}

#[test]
fn confusions_name_only_the_closed_set() {
    let confused = labelled(|n| match n % 3 {
        0 => "Not spam".into(),
        2 if n < 30 => format!("Secret{n}"),
        at => LABELS[at].into(),
    });
    let (project, summary) = compare(&labelled(|n| LABELS[n % 3].into()), &confused, "");
    assert_eq!(summary.arm("candidate")["verdict"], "worse");
    let confusions = json!([
        {"field": "label", "wanted": "spam", "given": "not spam", "count": 20},
        {"field": "label", "wanted": "billing_issue", "given": "(other)", "count": 10},
    ]);
    let found = summary.arm("candidate")["confusions"].to_string();
    assert_eq!(found.to_lowercase(), confusions.to_string());
    project
        .reenact("report run --full")
        .exits(0)
        .prints("Confused labels");
}

#[test]
fn a_pattern_takes_the_last_label_of_a_working() {
    let working =
        |label: &str| format!("It may be [spam] or not. On balance, [{label}] fits best.");
    let baseline = labelled(|n| working(LABELS[n % 3]));
    let candidate = labelled(|n| {
        if n < 20 {
            "It is hard to".into()
        } else {
            working(LABELS[n % 3])
        }
    });
    let (_, summary) = compare(&baseline, &candidate, r"fields.pattern = '\[(.+?)\]'");
    assert_eq!(summary.arm("baseline")["fields"]["label"], count(60, 60));
    assert_eq!(summary.arm("candidate")["fields"]["label"], count(40, 60));
    assert_eq!(summary.arm("candidate")["confusions"][0]["given"], "(none)");
}

#[test]
fn a_candidates_json_does_not_make_the_baselines_labels_wrong() {
    let wrapped = labelled(|n| json!({"intent": LABELS[n % 3]}).to_string());
    let (_, summary) = compare(&labelled(|n| LABELS[n % 3].into()), &wrapped, "");
    assert_eq!(summary.arm("baseline")["grades"]["correct"], 60);
    assert_ne!(summary.arm("candidate")["verdict"], "better");
}

#[test]
fn a_rare_label_may_be_framed_and_an_underscore_is_a_space() {
    let label = |n: usize| match n < 10 {
        true => format!("rare_kind_{n}"),
        false => LABELS[n % 3].to_owned(),
    };
    let baseline = log(|n| event(n, &label(n), Value::Null));
    let framed = |n| format!("Intent: {}", label(n).replace('_', " "));
    let (_, summary) = compare(&baseline, &log(|n| event(n, &framed(n), Value::Null)), "");
    assert_eq!(summary.arm("candidate")["fields"]["label"], count(60, 60));
}

#[test]
fn a_large_set_of_a_fields_values_is_named_only_if_they_are_codes() {
    for (stem, is_named) in [("card_kind_", true), ("Ann Secret", false)] {
        let answer = |n: usize| json!({"intent": format!("{stem}{}", n % 40)});
        let [baseline, candidate] = [0, 1].map(|shift| {
            Vec::from_iter((0..120).map(|n| event(n, &answer(n + shift).to_string(), answer(n))))
        });
        let (_, summary) = compare(&baseline, &candidate, "");
        assert_eq!(summary.to_string().contains(stem), is_named);
    }
}
