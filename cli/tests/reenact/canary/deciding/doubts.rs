//! Evidence that looks clean, and cannot bear a promotion.

use serde_json::{Value, json};

use super::traffic::{SPLIT, Traffic, headline, steps};
use crate::harness::assert_has;

/// Enough to promote, at these rates.
fn plenty(rate: f64) -> Traffic {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(3000, [72.0, 2.0], [rate; 2]);
    traffic
}

#[track_caller]
fn withheld(traffic: &Traffic, hold: &str, words: &str) -> Value {
    let report = traffic.json(4);
    assert_eq!(
        [&report["verdict"], &report["reason"]],
        ["keep_going", "held"]
    );
    assert_eq!(report["split"]["holds"][0]["kind"], hold);
    assert_has(headline(&report), words);
    report
}

#[test]
fn no_feedback_ever_is_not_taken_for_content_users() {
    let report = withheld(&plenty(0.0), "no_flags", "while no feedback has ever come");
    assert_has(report["next_steps"][0].as_str().unwrap(), "/feedback");
}

#[test]
fn a_candidate_that_the_incumbent_covers_for_is_not_promoted() {
    let mut traffic = plenty(0.03);
    assert_eq!(traffic.json(0)["verdict"], "promote");
    let candidates = traffic
        .turns
        .iter_mut()
        .filter(|turn| turn["model"] == "new");
    let mut failed = 0;
    for turn in candidates.step_by(5) {
        turn["served"] = json!("substituted");
        turn["model"] = json!("old");
        turn["output_tokens"] = json!(9000);
        failed += 1;
    }
    let report = withheld(&traffic, "candidate_failed", "the candidate fails 20.");
    assert_eq!(report["split"]["candidate"]["substituted"], failed);
    // The incumbent's tokens are not the candidate's.
    assert_eq!(report["split"]["variables"][1]["candidate"], 100.0);
    traffic.report("").prints("went to the incumbent instead");
}

#[test]
fn lost_turns_withhold_a_promotion_and_lost_text_does_not() {
    let traffic = plenty(0.03);
    let drop = |counts: Value| {
        traffic
            .project
            .write("canary/dropped.json", counts.to_string())
    };
    drop(json!({"event_write": 2000, "queue_full": 3}));
    let report = traffic.json(0);
    assert_eq!(report["verdict"], "promote");
    assert_eq!(report["dropped"][0]["count"], 2000);

    drop(json!({"request_too_large": 500, "proxy_busy": 300, "request_unreadable": 200}));
    withheld(&traffic, "turns_dropped", "25.0% of turns are missing");

    drop(json!({"turn_write": 600, "queue_full": 400}));
    withheld(&traffic, "turns_dropped", "25.0% of turns are missing");
    traffic
        .report("")
        .prints("whole turns: the folder could not be written");
}

#[test]
fn harm_is_shown_by_flags_whose_turns_were_all_lost() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(100, [20.0, 2.0], [0.0, 0.5]);
    traffic.turns.clear();
    let count = traffic.flags.len();
    (traffic.report("").exits(5))
        .prints(&format!(
            "the candidate had {count} of the {count} users with a flag"
        ))
        .prints(&format!("being still open or lost: {count}."));
}

#[test]
fn a_damaged_line_is_counted_and_one_still_being_written_is_not() {
    let mut traffic = Traffic::new(SPLIT);
    traffic.users(20, [20.0, 2.0], [0.1, 0.1]);
    traffic.save();
    let turns = traffic.project.read("canary/turns.jsonl");
    (traffic.project).write(
        "canary/turns.jsonl",
        format!("{{\"id\n{turns}{{\"id\":\"ev_"),
    );
    let report = (traffic
        .project
        .reenact("canary report canary.toml --json")
        .exits(0))
    .json();
    assert_eq!(report["turns"], 20);
    assert_eq!(
        report["notes"],
        json!(["Damaged lines of turns.jsonl, which are left out: 1."])
    );
}

#[test]
fn an_empty_or_missing_folder_says_what_to_do() {
    let mut traffic = Traffic::new(SPLIT);
    (traffic.report("").exits(0))
        .prints("Keep going: no turn has entered the split yet")
        .prints("point the application's base URL at it");
    traffic.turn("", 2.0, None);
    traffic.report("").exits(0).prints("x-reenact-user");

    std::fs::remove_dir_all(traffic.project.path("canary")).unwrap();
    (traffic
        .project
        .reenact("canary report canary.toml")
        .exits(2))
    .says("start one with `reenact canary serve canary.toml`");
    assert!(!traffic.project.path("canary").exists());
}

#[test]
fn a_candidate_that_serves_nobody_has_the_headline_and_the_blame_falls_where_it_should() {
    let cases = [
        (
            404,
            200,
            "new has served nobody: it failed",
            "knows no `new`",
        ),
        (
            401,
            401,
            "Neither model has served anybody",
            "the key that the application sends",
        ),
    ];
    for (candidate, incumbent, opening, remedy) in cases {
        let mut traffic = Traffic::new(SPLIT);
        traffic.users(20, [0.2, 0.1], [0.0; 2]);
        for turn in &mut traffic.turns {
            if turn["model"] == "new" {
                turn["served"] = json!("substituted");
                turn["candidate_status"] = json!(candidate);
            }
            turn["status"] = json!(incumbent);
            turn["outcome"] = json!(if incumbent == 200 {
                "answered"
            } else {
                "error"
            });
        }
        let report = traffic.json(4);
        assert!(headline(&report).starts_with(opening), "{report:#}");
        assert_has(headline(&report), &format!("HTTP {candidate}"));
        assert_has(&steps(&report), remedy);
    }
}
