//! What a report makes of the pairs.

use super::*;

/// It gives 1 to an answer that repeats the tool's result.
const SCORER: &str = r#"scorers = [{ name = 'own', command = ['awk', '-F"', '{ printf "{\"id\":\"%s\",\"score\":%d}\n", $6, /"answer":"listed/ }'] }]
"#;

fn with_scorer(mock: &Mock, settings: &str) -> Project {
    project(mock, &format!("{SCORER}{settings}")).with_variable("PATH", "/usr/bin:/bin")
}

fn ignorant(_: &Call) -> Response {
    Response::text("I do not know.")
}

fn off_the_tape(call: &Call) -> Response {
    match call.results().is_empty() {
        true => Response::tool_call("price", r#"{"sku":"Z-999"}"#),
        false => ignorant(call),
    }
}

fn scores(report: &Value) -> Vec<&str> {
    let scores = report["shadow"]["scores"].as_array().unwrap();
    scores
        .iter()
        .map(|score| score["score"].as_str().unwrap())
        .collect()
}

fn harm(report: &Value) -> [u64; 2] {
    let harm = &report["shadow"]["scores"][0]["harm"];
    ["against_candidate", "against_incumbent"].map(|side| harm[side].as_u64().unwrap())
}

#[test]
fn a_worse_candidate_is_rolled_back_and_each_verdict_is_bought_once() {
    let mock = mock(ignorant);
    let project = project(&mock, JUDGE);
    let judged = || mock.calls_where(Call::is_judge).len();
    serve(&project, 1..=12);
    let first = report(&project, 5);
    assert_eq!(first["verdict"], "roll_back");
    assert_eq!((scores(&first), harm(&first)), (vec!["judge"], [12, 0]));
    assert_eq!(judged(), 12 * 6);
    let files = project.list("canary/shadow/scored");

    assert_eq!(
        report(&project, 5)["shadow"]["scores"],
        first["shadow"]["scores"]
    );
    assert_eq!(judged(), 12 * 6);
    serve(&project, 13..=14);
    assert_eq!(harm(&report(&project, 5)), [14, 0]);
    assert_eq!(judged(), 14 * 6);
    assert_eq!(project.list("canary/shadow/scored"), files);
    project.reenact("audit canary/shadow/scored").exits(0);
}

#[test]
fn no_edit_erases_harm_that_a_report_has_told() {
    let mock = mock(ignorant);
    let project = with_scorer(&mock, "");
    // So few that a split's half of the 5% would undo them.
    serve(&project, 1..=7);
    assert_eq!(harm(&report(&project, 5)), [7, 0]);
    for edited in [
        &format!("{SHADOW}{SCORER}split.share = 0.1"),
        SHADOW,
        "split.share = 0.1",
        "",
    ] {
        served::configure(&project, &mock.origin, API, edited);
        let report = report(&project, 5);
        assert_eq!(report["reason"], "shadow_harm");
        let (headline, steps) = (&report["headline"], &report["next_steps"]);
        assert!(
            headline
                .to_string()
                .contains("new scores worse than old on own")
        );
        assert!(steps.to_string().contains("delete canary/shadow/harm.json"));
    }
    served::configure(&project, &mock.origin, API, "split.share = 0.1");
    Served::start(&project)
        .stop()
        .says("found harm in the shadow");
    served::configure(&project, &mock.origin, API, "split.share = 0");
    let mut served = Served::start(&project);
    served::configure(&project, &mock.origin, API, "split.share = 0.1");
    served.process.signal("HUP");
    (served.process).wait_until_it_says("found harm in the shadow");
    served.stop();
    served::configure(&project, &mock.origin, API, "");
    std::fs::remove_file(project.path("canary/shadow/harm.json")).unwrap();
    assert_eq!(report(&project, 0)["reason"], "nothing_compared");
}

#[test]
fn harm_that_was_told_stands_when_the_pairs_are_gone() {
    let mock = mock(ignorant);
    let project = with_scorer(&mock, "");
    serve(&project, 1..=7);
    assert_eq!(report(&project, 5)["past_shadow_harm"], json!(null));
    std::fs::remove_file(project.path("canary/shadow/candidate.jsonl")).unwrap();
    let report = report(&project, 5);
    assert_eq!(report["past_shadow_harm"]["scores"], json!(["own"]));
    assert!(report["notes"].to_string().contains("candidate.jsonl"));
    std::fs::remove_file(project.path("canary/shadow/harm.json")).unwrap();
    (project.reenact("canary report canary.toml").exits(2)).says("candidate.jsonl");
}

#[test]
fn a_judge_that_cannot_be_asked_keeps_its_part_of_the_five_percent() {
    let mock = mock(ignorant);
    let project = with_scorer(&mock, &format!("{JUDGE}budget_usd = 0"));
    // These would show harm if the scorer's were the only score.
    serve(&project, 1..=7);
    let report = report(&project, 3);
    assert_eq!((scores(&report), harm(&report)), (vec!["own"], [7, 0]));
    assert_eq!(report["shadow"]["scores"][0]["harm"]["threshold"], 40.0);
}

#[test]
fn a_judge_that_fails_its_probe_is_withheld_and_paid_no_further() {
    let mock = Mock::new(|call| match call.is_judge() {
        true => Response::verdict("A_better"),
        false => faithful(call),
    });
    let project = project(&mock, JUDGE);
    serve(&project, 1..=25);
    report(&project, 4);
    let report = report(&project, 4);
    assert_eq!(report["verdict"], "keep_going");
    assert_eq!(scores(&report), ["likeness"]);
    assert!(
        report["shadow"]["doubts"]
            .to_string()
            .contains("`judge` is withheld")
    );
    assert_eq!(mock.calls_where(Call::is_judge).len(), 20 * 4);
}

#[test]
fn a_scorer_decides_when_the_judges_budget_is_spent() {
    let mock = mock(ignorant);
    let project = with_scorer(&mock, &format!("{JUDGE}budget_usd = 0"));
    serve(&project, 1..=12);
    let report = report(&project, 5);
    assert_eq!(scores(&report), ["own"]);
    assert!(
        report["shadow"]["doubts"]
            .to_string()
            .contains("raise budget_usd")
    );
    assert!(mock.calls_where(Call::is_judge).is_empty());
}

#[test]
fn the_judges_budget_and_their_verdicts_last_from_report_to_report() {
    let mock = mock(faithful);
    let project = project(&mock, JUDGE);
    let judged = || mock.calls_where(Call::is_judge).len();
    serve(&project, 1..=3);
    let spent = report(&project, 0)["shadow"]["summary"]["spent_usd"].clone();
    let bought = judged();
    assert!(spent.as_f64().unwrap() > 0.0);
    let configure = |more: &str| {
        served::configure(
            &project,
            &mock.origin,
            API,
            &format!("{SHADOW}{JUDGE}{more}"),
        );
    };
    configure(&format!("budget_usd = {spent}"));
    serve(&project, 4..=5);
    for _ in 0..2 {
        assert_eq!(report(&project, 3)["shadow"]["summary"]["spent_usd"], spent);
        assert_eq!(judged(), bought);
    }
    project.reenact("audit canary/shadow/scored").exits(0);
    let other_judge = "judges = [{ model = 'old', allow_arm_model = true }]";
    let other_judge = format!("{SHADOW}{other_judge}\nbudget_usd = {spent}");
    served::configure(&project, &mock.origin, API, &other_judge);
    assert_eq!(report(&project, 3)["shadow"]["summary"]["spent_usd"], spent);
    configure("");
    report(&project, 0);
    assert_eq!(judged(), bought / 3 * 5);
}

#[test]
fn a_verdict_that_a_full_disk_lost_still_counts_against_the_budget() {
    let mock = mock(ignorant);
    let project = project(&mock, JUDGE);
    serve(&project, 1..=12);
    project.reenact_with_file_limit(40, "canary report canary.toml");
    let summary = &report(&project, 5)["shadow"]["summary"];
    let judged = mock.calls_where(Call::is_judge).len() as u64;
    assert!(judged > summary["calls"]["sent"].as_u64().unwrap());
    assert!(summary["unconfirmed_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_report_whose_judges_budget_is_spent_is_incomplete() {
    let mock = mock(faithful);
    let project = project(&mock, &format!("{JUDGE}budget_usd = 0"));
    serve(&project, 1..=3);
    let report = report(&project, 3);
    assert_eq!(report["verdict"], "keep_going");
    assert_eq!(report["shadow"]["cut_short"], true);
}

#[test]
fn a_candidate_that_misses_or_fails_one_turn_in_six_is_not_safe_to_split() {
    let mock = mock(|call| match item(call) % 12 {
        0 => Response::error(400, "invalid_request_error", "No."),
        6 => off_the_tape(call),
        _ => faithful(call),
    });
    let project = project(&mock, "");
    serve(&project, 1..=72);
    let report = report(&project, 0);
    assert_eq!(
        (&report["reason"], harm(&report)),
        (&json!("too_early"), [0, 0])
    );
    assert!(
        report["headline"]
            .to_string()
            .contains("cannot settle this")
    );
    let shadow = &report["shadow"];
    assert_eq!(shadow["scores"][0]["difference"]["at_worst"], -1.0 / 6.0);
    assert_eq!(shadow["counts"]["missed_tools"], json!({"price": 6}));
}

#[test]
fn tape_misses_cast_no_doubt_on_a_split() {
    let mock = mock(|call| match item(call) % 2 {
        0 => off_the_tape(call),
        _ => faithful(call),
    });
    let project = project(
        &mock,
        &format!("{JUDGE}split = {{ share = 0.5, by = 'user' }}"),
    );
    // With no user, these turns stay out of the split.
    serve(&project, 1..=30);
    let report = report(&project, 0);
    assert_eq!(report["shadow"]["counts"]["missed"], 15);
    assert!(report["split"].is_object());
    assert_eq!(report["dropped"][0]["reason"], "shadow_missed");
    assert_eq!(report["shadow"]["doubts"], json!([]));
}

#[test]
fn tape_misses_and_failed_calls_are_no_losses_and_many_clear_nothing() {
    for (share, exit) in [(10, 0), (2, 4)] {
        let mock = mock(move |call| match item(call) % (2 * share) {
            0 => Response::error(400, "invalid_request_error", "No."),
            rest if rest == share => off_the_tape(call),
            _ => faithful(call),
        });
        let project = with_scorer(&mock, "");
        serve(&project, 1..=20);
        let report = report(&project, exit);
        let (turns, each) = (&report["shadow"]["counts"], json!(10 / share));
        assert_eq!((&turns["missed"], &turns["failed"]), (&each, &each));
        assert_eq!(report["verdict"], "keep_going");
        assert_eq!(harm(&report), [0, 0]);
        match exit {
            0 => assert_eq!(scores(&report), ["own"]),
            _ => assert!(report.to_string().contains("frozen")),
        }
    }
}

#[test]
fn many_misses_withhold_the_verdict_on_a_worse_candidate_and_the_report_says_so() {
    let mock = mock(|call| match item(call) % 4 {
        0 => off_the_tape(call),
        _ => ignorant(call),
    });
    let project = project(&mock, JUDGE);
    serve(&project, 1..=60);
    let report = report(&project, 4);
    assert_eq!((scores(&report), harm(&report)), (vec!["likeness"], [0, 0]));
    assert_eq!(report["shadow"]["verdict"], "withheld");
    let doubts = report["shadow"]["doubts"].to_string();
    assert!(doubts.contains("neither show harm nor clear the candidate"));
}

/// Either side forgets its tool one time in eight. Where the live side does, the candidate's call
/// misses the tape, so only the candidate's lapses could be scored.
#[test]
fn a_noisy_model_does_not_lose_to_itself() {
    let mock = Mock::new(|call| match (call.model(), item(call) % 8) {
        ("old", 0) | ("new", 4) => ignorant(call),
        _ => faithful(call),
    });
    let project = with_scorer(&mock, "");
    serve(&project, 1..=80);
    let report = report(&project, 0);
    assert_eq!(
        (&report["verdict"], harm(&report)),
        (&json!("keep_going"), [10, 10])
    );
}

#[test]
fn a_terser_candidate_is_neither_rolled_back_nor_cleared() {
    let mock = mock(|call| match call.results().is_empty() {
        true => faithful(call),
        false => Response::text(&format!(
            "Thank you for asking. The price of that is currently ${}.",
            1000 + 50 * item(call)
        )),
    });
    let project = project(&mock, "");
    serve(&project, 1..=20);
    let report = report(&project, 0);
    assert_eq!(harm(&report), [0, 0]);
    let difference = &report["shadow"]["scores"][0]["difference"];
    assert!(difference["at_worst"].as_f64().unwrap() < -0.1);
    assert_eq!(difference["at_best"], 0.0);
}

#[test]
fn a_conversation_counts_once_and_a_torn_line_is_passed_over() {
    let mock = mock(ignorant);
    let project = with_scorer(&mock, "");
    serve(&project, [1; 12]);
    for file in [BASELINE, CANDIDATE, ROWS, REPLIES] {
        project.write(file, project.read(file) + r#"{"id":"ev_"#);
    }
    assert_eq!(harm(&report(&project, 0)), [1, 0]);
}
