//! A finished run's pairs.

use serde_json::{Value, json};

use super::{
    assert_close, column,
    studies::{JUDGE, write_study},
};
use crate::harness::{Call, Mock, Project, Response, faithful, sales};

/// Models other than the logged one have nothing to say.
fn forgetful(call: &Call) -> Response {
    match call.model() {
        "new" => Response::text("I do not know."),
        _ => faithful(call),
    }
}

/// Ten events in five conversations.
fn project(mock: &Mock, settings: &str) -> Project {
    let mut events = sales(10);
    for (n, event) in events.iter_mut().enumerate() {
        event["conversation"] = format!("c{}", n / 2).into();
    }
    let settings = format!(
        "variants = [{{ name = 'swap', model = 'new' }}]\nmodels.neutral.max_tokens = 100\n{settings}"
    );
    Project::new(mock, &events, &settings)
}

#[test]
fn a_runs_verdicts_probes_and_marks_are_taken_with_no_call() {
    let mock = Mock::new(forgetful);
    let judges = "judges = [{ model = 'neutral' }, { name = 'naive', model = 'neutral', against = 'logged' }]";
    let project = project(&mock, judges);
    project.reenact("run test.toml --out run").exits(0);
    let calls = mock.count();
    let bare = project.reenact("calibrate run --json").exits(0).json();
    assert_eq!(column(&bare, "name"), json!(["judge"]));
    let judge = &bare["judges"][0];
    assert_eq!(
        (&judge["pairs"], &judge["accuracy"]),
        (&json!(10), &Value::Null)
    );
    assert_close(&judge["length"]["wins"]["value"], 1.0);
    assert_eq!(judge["sensitivity"][0]["size"], "probe");
    // Wilson's interval for 5 of 5 conversations, not for 10 of 10 pairs.
    assert_eq!(judge["tested"]["pairs"], 10);
    assert_close(&judge["tested"]["low"], 0.565_517_535);

    let marks = [("e1", 0.0), ("e3", 0.0), ("e5", 0.5), ("e7", 0.0), ("e9", 1.0)].map(|(event, score)| {
        json!({"format": 1, "pair": event, "event": event, "arm": "swap", "repeat": 0, "score": score})
    });
    project.write_lines("run/labels.jsonl", &marks);
    let marked = project.reenact("calibrate run --json").exits(0).json();
    assert_close(&marked["judges"][0]["accuracy"], 0.6);
    assert_eq!(
        (&marked["labelled"], &marked["choice"]["basis"]),
        (&json!(5), &json!("planted"))
    );
    assert_eq!(mock.count(), calls);
}

#[test]
fn a_study_of_a_run_asks_exactly_what_the_run_asked() {
    let mock = Mock::new(forgetful);
    let project = project(&mock, &format!("{JUDGE}\nrepeats = 2"));
    project.reenact("run test.toml --out run").exits(0);
    write_study(
        &project,
        &mock,
        &format!("run = 'run'\nplanted = 0\n{JUDGE}"),
    );
    let result = project
        .reenact("calibrate study.toml --json")
        .exits(0)
        .json();
    assert_eq!(
        result["calls"],
        json!({"sent": 0, "cached": 40, "failed": 0})
    );
    assert_eq!(
        column(&result, "name"),
        json!(["judge (recorded)", "judge"])
    );
    assert_eq!(column(&result, "pairs"), json!([20, 20]));
    assert_close(&result["agreement"][0]["value"], 1.0);
}

#[test]
fn a_study_of_a_run_takes_its_locale() {
    let mock = Mock::new(forgetful);
    let project = project(&mock, &format!("{JUDGE}\nlocale = 'de'"));
    project.reenact("run test.toml --out run").exits(0);
    write_study(&project, &mock, &format!("run = 'run'\n{JUDGE}"));
    // Only a study that reads the run's locale can stumble on it.
    let plan = project
        .read("run/plan.json")
        .replace("\"de\"", "\"german\"");
    project.write("run/plan.json", plan);
    project
        .reenact("calibrate study.toml")
        .exits(2)
        .says("german");
}

#[test]
fn an_unfinished_run_is_refused() {
    let mock = Mock::new(forgetful);
    let project = project(&mock, &format!("{JUDGE}\nbudget_usd = 0"));
    project.reenact("run test.toml --out run").exits(3);
    project
        .reenact("calibrate run")
        .exits(2)
        .says("is not finished");
}
