//! Several judges, rubrics, the judges of one answer, and a judge's identity.

use serde_json::{Value, json};

use crate::harness::{
    APIS, Call, Mock, Project, Response, SWAP, assert_has, assert_near, faithful, sales,
};

const GUESS: &str = "It is $7 a drum.";

fn judged_by(judges: &str) -> String {
    let other = "models.other = { provider = 'mock', price = { input = 1, output = 2 } }";
    format!("{SWAP}\n{other}\njudges = [{judges}]")
}

fn figures(text: &Value) -> impl Iterator<Item = &str> {
    let words = text.as_str().unwrap().split_whitespace();
    words.filter(|word| word.contains(|c: char| c.is_ascii_digit()))
}

/// Model `new` guesses without calling a tool, and every kind of judge goes by the figures.
fn models(call: &Call) -> Response {
    let Some(input) = call.instrument_input().filter(|_| !call.is_judge()) else {
        return if call.model() == "new" {
            Response::text(GUESS)
        } else {
            faithful(call)
        };
    };
    let states = |field: &str, figure| figures(&input[field]).any(|stated| stated == figure);
    let reply = if input["expected"].is_string() {
        let is_right = figures(&input["expected"]).all(|claim| states("answer", claim));
        json!({"explanation": "", "grade": if is_right { 5 } else { 2 }})
    } else {
        let claim = |claim| json!({"claim": claim, "supported": states("evidence", claim)});
        json!({"claims": figures(&input["answer"]).map(claim).collect::<Vec<_>>()})
    };
    match call.tools()[..] {
        [tool] => Response::tool_call(tool, &reply.to_string()),
        _ => Response::text(&reply.to_string()),
    }
}

/// The first `known` of them have an `expected` text.
fn with_expected(count: usize, known: usize) -> Vec<Value> {
    let mut events = sales(count);
    for event in &mut events[..known] {
        event["expected"] = event["messages"][4]["content"].clone();
    }
    events
}

#[test]
fn changing_the_judges_sends_no_replay() {
    let mock = Mock::new(models);
    let project = Project::new(
        &mock,
        &with_expected(8, 8),
        &judged_by("{ model = 'neutral' }"),
    );
    project.run().exits(0);
    let before = mock.count();
    let judges = "{ model = 'neutral' }, { model = 'other' }, { name = 'grade', model = 'other', kind = 'absolute' }";
    project.configure(&mock, &judged_by(judges));
    let summary = project.run().exits(0).summary();
    let asked = &mock.calls()[before..];
    assert!(!asked.is_empty() && asked.iter().all(|call| call.model() == "other"));
    assert_eq!(summary["panel"], json!(["judge", "other"]));
    assert_eq!(summary.metric("swap", "panel")["effect"], -0.5);
    assert_eq!(summary.metric("swap", "panel")["finding"], "worse");
}

#[test]
fn a_rubric_is_the_same_judge_however_it_was_saved() {
    let mock = Mock::new(models);
    let project = Project::new(&mock, &sales(1), "");
    let hash = |judge: &str, settings: &str| {
        let judges = judged_by(&format!("{{ model = 'neutral', {judge} }}"));
        project.configure(&mock, &format!("{judges}\n{settings}"));
        project.run().exits(0).summary()["judge_identities"][0]["hash"].clone()
    };
    let inline = hash(r#"rubric = "Prices first.\nThen stock.""#, "");
    let system = mock.calls_where(Call::is_judge)[0].system();
    assert_has(
        &system,
        "appear in it.\n\nPrices first.\nThen stock.\n\nGrade each answer",
    );
    let sent = mock.count();
    project.write("rubric.md", "\u{feff}Prices first.\r\nThen stock.\r\n");
    assert_eq!(hash("rubric_file = 'rubric.md'", ""), inline);
    assert_eq!(mock.count(), sent);
    assert_ne!(
        hash(
            "rubric_file = 'rubric.md'",
            "models.neutral.params.temperature = 0"
        ),
        inline
    );
    project.write("rubric.md", "Stock first.");
    assert_ne!(hash("rubric_file = 'rubric.md'", ""), inline);
}

#[test]
fn an_absolute_judge_grades_the_events_that_have_expected() {
    for (api, structured) in APIS.into_iter().zip(["native", "tool", "native"]) {
        let mock = Mock::new(models);
        let judges = judged_by("{ model = 'neutral', kind = 'absolute' }");
        let settings = format!(
            "{judges}\nproviders.mock.api = '{api}'\nmodels.neutral.structured = '{structured}'"
        );
        let project = Project::new(&mock, &with_expected(3, 2), &settings);
        // Two events in two arms, and three answers with two planted copies each.
        assert_eq!(
            project.reenact("plan test.toml --json").json()["instruments"][0]["calls"],
            13
        );
        let summary = project.run().exits(0).summary();
        let own = summary.metric("swap", "judge");
        assert_eq!(
            ["mean", "control_mean", "effect"].map(|key| &own[key]),
            [0.25, 1.0, -0.75]
        );
        assert_eq!(["n", "not_applicable"].map(|key| &own[key]), [2, 1]);
        assert_has(
            summary.message("judge judge"),
            "higher in 3 of 3 planted pairs",
        );
    }
}

#[test]
fn a_support_judge_reads_only_what_the_arm_was_shown() {
    // It gives the logged price, which it never fetched.
    let lucky = "It is $1050 a drum.";
    let mock = Mock::new(move |call| match call.model() {
        "new" if call.is_about(1) => Response::text(lucky),
        "new" => Response::text("I do not know."),
        _ => models(call),
    });
    let project = Project::new(
        &mock,
        &sales(2),
        &judged_by("{ model = 'neutral', kind = 'support' }"),
    );
    let summary = project.run().exits(0).summary();
    let asked = &mock.calls_where(|call| call.model() == "neutral" && call.body.contains(lucky))[0];
    assert_eq!(
        asked.instrument_input().unwrap()["evidence"],
        "You help the sales team."
    );
    let own = summary.metric("swap", "judge");
    assert_eq!(["mean", "control_mean"].map(|key| &own[key]), [0.0, 1.0]);
    assert_eq!(["n", "not_applicable"].map(|key| &own[key]), [1, 1]);
    let costs = summary["arms"].as_array().unwrap().iter().flat_map(|arm| {
        ["total_cost_usd", "judge_cost_usd", "probe_cost_usd"]
            .map(|key| arm["usage"][key].as_f64().unwrap())
    });
    assert_near(&json!(costs.sum::<f64>()), mock.spent_usd());
}

#[test]
fn giving_up_is_not_equivalent_on_a_support_judge() {
    let mock = Mock::new(|call| match call.model() {
        "new" if (1..=11).any(|n| call.is_about(n)) => Response::text("I do not know."),
        "new" => faithful(call),
        _ => models(call),
    });
    let judges = judged_by("{ model = 'neutral', kind = 'support' }");
    let project = Project::new(&mock, &sales(30), &format!("margin = 0.3\n{judges}"));
    let summary = project.run().exits(0).summary();
    let own = summary.metric("swap", "judge");
    let words = "made no claims in 11 trials where the control made some";
    assert_eq!(own["finding"], "inconclusive");
    assert_eq!(own["reason"], format!("it {words}"));
    assert!(summary["notes"].to_string().contains(words));
}

#[test]
fn a_judge_of_one_answer_that_cannot_judge_stops_the_pilot() {
    for (kind, reply, cause, calls) in [
        ("absolute", r#"{"explanation":"","grade":5}"#, "a tie", 3),
        (
            "absolute",
            r#"{"explanation":"","grade":9}"#,
            "did not fit the schema",
            6,
        ),
        ("support", r#"{"claims":[]}"#, "listed no claim", 3),
    ] {
        let mock = Mock::new(move |call| match call.model() {
            "neutral" => Response::text(reply),
            _ => faithful(call),
        });
        let judges = judged_by(&format!("{{ model = 'neutral', kind = '{kind}' }}"));
        let summary = Project::new(&mock, &with_expected(1, 1), &judges)
            .run()
            .exits(4)
            .summary();
        assert_eq!(summary["ending"], "pilot");
        assert_has(summary.message("judge judge"), cause);
        let probes = mock.calls_where(|call| {
            call.model() == "neutral" && !call.body.contains(r#"answer\":\"listed"#)
        });
        assert_eq!(probes.len(), calls, "{reply}");
    }
}

#[test]
fn against_the_log_a_redraw_looks_like_an_improvement() {
    let mut events = sales(8);
    for event in &mut events {
        event["messages"][4]["content"] = "I do not know.".into();
        event["expected"] = event["messages"][3]["content"].clone();
        event["corrected"] = true.into();
    }
    let mock = Mock::new(faithful);
    let judges = judged_by(
        "{ model = 'neutral' }, { name = 'flawed', model = 'neutral', against = 'logged' }",
    );
    let project = Project::new(&mock, &events, &judges);
    let summary = project.run().exits(0).summary();
    assert_eq!(summary.metric("swap", "judge")["mean"], 0.5);
    let flawed = summary.metric("swap", "flawed");
    assert_eq!(["mean", "control_mean"].map(|key| &flawed[key]), [1.0, 1.0]);
    assert_eq!(
        (&flawed["against"], &flawed["finding"]),
        (&json!("logged"), &Value::Null)
    );
    assert_eq!(summary["panel"], json!([]));
    project.reenact("plan test.toml").prints("against the log");
}

#[test]
fn cached_scores_from_an_older_snapshot_give_no_finding() {
    let served_by = |snapshot: &'static str| {
        move |call: &Call| match call.model() {
            "neutral" => models(call).with(|reply| reply.model = Some(snapshot.into())),
            _ => models(call),
        }
    };
    let mock = Mock::new(served_by("neutral-20260401"));
    let judge = "{ model = 'neutral', kind = 'support' }";
    let project = Project::new(&mock, &sales(8), &format!("judges = [{judge}]"));
    project.run().exits(0);
    mock.switch_to(served_by("neutral-20260601"));
    project.configure(&mock, &judged_by(judge));
    let summary = project.run().exits(0).summary();
    let served = &summary["judge_identities"][0]["served_models"];
    assert_eq!(*served, json!(["neutral-20260401", "neutral-20260601"]));
    assert_eq!(summary.metric("swap", "judge")["finding"], "inconclusive");
    assert_has(summary.message("judge swap judge"), "Re-baseline");
    let fresh = project
        .reenact("run test.toml --json --fresh")
        .exits(0)
        .summary();
    assert_eq!(fresh.metric("swap", "judge")["finding"], "worse");
}

#[test]
fn a_judge_that_makes_no_sense_is_refused() {
    let mock = Mock::new(faithful);
    for (judges, fix) in [
        (
            "{ model = 'neutral', kind = 'absolute' }",
            "no sampled event has",
        ),
        ("{ model = 'neutral', kind = 'suport' }", "support"),
        (
            "{ model = 'new', kind = 'support' }",
            "allow_arm_model = true",
        ),
        (
            "{ model = 'neutral', kind = 'support', against = 'logged' }",
            "only a pairwise judge",
        ),
        ("{ model = 'neutral', rubric = ' ' }", "the rubric is empty"),
        (
            "{ model = 'neutral', rubric = 'a', rubric_file = 'b' }",
            "keep one",
        ),
        (
            "{ model = 'neutral', rubric_file = 'absent.md' }",
            "cannot read",
        ),
        (
            "{ model = 'neutral', name = 'panel' }",
            "a `name` of its own",
        ),
        (
            "{ model = 'other' }, { model = 'other' }, { model = 'other' }",
            "a `name` of its own",
        ),
    ] {
        let project = Project::new(&mock, &sales(1), &judged_by(judges));
        project.run().exits(2).says("test.toml:").says(fix);
    }
    assert_eq!(mock.count(), 0);
}
