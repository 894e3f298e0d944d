//! Each verdict, and what may and may not count towards it.

use serde_json::{Value, json};

use super::traffic::{SPLIT, Traffic, headline};
use crate::harness::assert_has;

fn both(report: &Value, counting: &str, key: &str) -> u64 {
    let count = |arm: &str| report["split"][arm][counting][key].as_u64().unwrap();
    count("incumbent") + count("candidate")
}

#[test]
fn a_worse_candidate_is_rolled_back_with_what_moved() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(600, [48.0, 2.0], [0.03, 0.16]);
    let report = traffic.json(5);
    assert_eq!(
        [&report["verdict"], &report["reason"]],
        ["roll_back", "harm"]
    );
    assert_has(
        headline(&report),
        "Roll back: users flag new more often than old (1",
    );
    assert_eq!(report["days_left"], Value::Null);
    assert_eq!(
        both(&report, "units", "flagged"),
        traffic.flags.len() as u64
    );
    let variables = report["split"]["variables"].as_array().unwrap();
    let moved = variables
        .iter()
        .filter(|variable| variable["moved"] == true);
    assert_eq!(
        moved.map(|variable| &variable["name"]).collect::<Vec<_>>(),
        ["input_tokens"]
    );
    assert_eq!(variables.len(), 4);
}

#[test]
fn an_equal_candidate_has_days_left_and_is_promoted_about_then() {
    let with_days = |days: f64| {
        let mut traffic = Traffic::new(SPLIT);
        traffic.users((300.0 * days) as usize, [24.0 * days, 0.0], [0.05, 0.05]);
        traffic.json(0)
    };
    let early = with_days(2.0);
    assert_eq!(early["verdict"], "keep_going");
    assert_has(headline(&early), "is roughly");
    let left = early["days_left"].as_f64().unwrap();
    assert_eq!(with_days(2.0 + left * 0.6)["verdict"], "keep_going");

    let late = with_days(2.0 + left * 1.4);
    assert_eq!(late["verdict"], "promote");
    assert_has(
        headline(&late),
        "Promote: any rise in flags from old to new is under the margin of 5 points",
    );
    assert!(late["split"]["difference"]["high"].as_f64().unwrap() < 0.05);
}

#[test]
fn nothing_counts_until_it_has_waited() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(100, [0.5, 0.1], [0.0, 1.0]);
    let report = traffic.json(0);
    assert_has(
        headline(&report),
        "Keep going: no user is 1 hour old yet (100 waiting)",
    );
    for counting in ["units", "answers"] {
        let counts = ["counted", "flagged", "waiting"].map(|key| both(&report, counting, key));
        assert_eq!(counts, [0, 0, 100]);
    }
    assert_eq!(report["split"]["difference"], Value::Null);
    let flags = traffic.flags.len();
    assert_eq!(report["split"]["flags_waiting"], flags);
    (traffic.report("")).prints(&format!(
        "waiting until their turns are old enough: {flags}."
    ));

    let mut traffic = Traffic::new("split = { share = 0.5, by = 'user', wait_hours = 0.05 }");
    traffic.users(100, [0.5, 0.1], [0.0, 1.0]);
    assert_eq!(traffic.json(5)["verdict"], "roll_back");
}

#[test]
fn one_user_who_flags_fifty_times_counts_once() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(200, [20.0, 2.0], [0.03, 0.03]);
    let before = traffic.json(0)["split"].clone();
    for n in 0..50 {
        let id = traffic.turn(
            &Traffic::candidates_user(),
            3.0 - f64::from(n) / 100.0,
            Some(0.5),
        );
        traffic.flag(id, true);
        traffic.flag(id, true);
    }
    let report = traffic.json(0);
    assert_eq!(report["verdict"], "keep_going");
    let rise = |pointer| {
        let [old, new] =
            [&before, &report["split"]].map(|report| report.pointer(pointer).unwrap().as_u64());
        new.unwrap() - old.unwrap()
    };
    let counts = [
        "/harm/against_candidate",
        "/candidate/units/flagged",
        "/candidate/answers/flagged",
    ];
    assert_eq!(counts.map(rise), [1, 1, 50]);
}

#[test]
fn flags_that_were_taken_back_do_not_count() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(100, [20.0, 2.0], [0.0, 0.5]);
    traffic.json(5);
    for mut flag in traffic.flags.clone() {
        flag["corrected"] = json!(false);
        traffic.flags.push(flag);
    }
    let report = traffic.json(0);
    assert_eq!(both(&report, "answers", "flagged"), 0);
    assert_has(headline(&report), "no answer in the split is flagged");
}

#[test]
fn turns_whose_model_was_not_drawn_never_enter_the_comparison() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(400, [48.0, 2.0], [0.05, 0.05]);
    let before = traffic.json(0);
    for n in 0..300 {
        let id = traffic.turn(
            &format!("other {n}"),
            5.0,
            [None, Some(0.0), Some(1.0)][n % 3],
        );
        traffic.flag(id, true);
    }
    let after = traffic.json(0);
    for key in [
        "harm",
        "incumbent",
        "candidate",
        "difference",
        "variables",
        "holds",
    ] {
        assert!(!before["split"][key].is_null(), "{key}");
        assert_eq!(after["split"][key], before["split"][key], "{key}");
    }
    let models = after["models"].as_array().unwrap().iter();
    let flagged: Vec<_> = models
        .map(|model| json!([model["name"], model["flagged"]]))
        .collect();
    assert_eq!(flagged, [json!(["old", 200]), json!(["new", 100])]);
}

#[test]
fn a_record_alone_gives_rates_by_model_and_says_that_it_compares_nothing() {
    let mut traffic = Traffic::new("");
    let ids: Vec<_> = (0..40).map(|_| traffic.turn("", 2.0, None)).collect();
    assert_eq!(traffic.json(0)["models"][0]["rate"], Value::Null);
    traffic.report("").prints("No feedback has come");

    ids[..4].iter().for_each(|&id| traffic.flag(id, true));
    let report = traffic.json(0);
    assert_eq!(report["models"][0]["rate"], 0.1);
    assert_eq!([&report["split"], &report["candidate"]], [&Value::Null; 2]);
    (traffic.report("").exits(0))
        .prints("Keep going: this canary has recorded 40 turns and compares nothing")
        .prints("add [shadow]")
        .prints("4 of 40");
}

#[test]
fn noise_names_no_direction_and_a_real_lead_does() {
    for (users, rates, end) in [
        (150, [0.026, 0.045], "a decision"),
        (300, [0.02, 0.08], "a roll back"),
    ] {
        let mut traffic = Traffic::new("split = { share = 0.5, by = 'user' }");
        traffic.users(users, [20.0, 2.0], rates);
        assert_has(
            headline(&traffic.json(0)),
            &format!("at these rates {end} is roughly"),
        );
    }
}

#[test]
fn a_gate_passes_a_promotion_alone() {
    for (users, rates, exit) in [
        (100, [0.03; 2], 5),
        (3000, [0.03; 2], 0),
        (300, [0.0, 0.3], 5),
    ] {
        let mut traffic = Traffic::new(SPLIT);
        traffic.users(users, [72.0, 2.0], rates);
        traffic.report("--gate").exits(exit);
    }
}
