//! A list in place of a number.

use serde_json::json;

use crate::harness::{Mock, Project, Response, faithful, sales};

#[test]
fn a_sweep_names_the_last_harmless_dose_and_the_first_that_hurts() {
    let mock = Mock::new(|call| match call.tools().len() {
        0..=6 => faithful(call),
        _ => Response::text("I do not know."),
    });
    let settings = "[[variants]]\nname = 'decoys'\ndecoys = { count = [10, 1, 5, 3] }";
    let output = Project::new(&mock, &sales(30), settings).run().exits(0);
    let summary = output
        .prints("3 is the strongest dose shown to be harmless, and 5 is the first shown to hurt")
        .summary();
    let doses = [1.0, 3.0, 5.0, 10.0]
        .map(|value| json!({"arm": format!("decoys@{value}"), "value": value}));
    let sweep = json!({"name": "decoys", "setting": "decoys.count", "ranked": true, "doses": doses, "harmless": 3.0, "hurts": 5.0});
    assert_eq!(summary["sweeps"], json!([sweep]));
    assert_eq!(summary.metric("decoys@10", "recall")["effect"], -1.0);
}

#[test]
fn too_few_events_show_no_dose_to_be_harmless() {
    let mock = Mock::new(faithful);
    let settings = "[[variants]]\nname = 'tools'\nprune = { keep = [1, 2] }";
    let summary = Project::new(&mock, &sales(3), settings)
        .run()
        .exits(0)
        .summary();
    let sweep = &summary["sweeps"][0];
    assert_eq!(
        sweep["doses"][0]["arm"], "tools@2",
        "keeping more is the milder dose"
    );
    assert_eq!(
        (&sweep["harmless"], &sweep["hurts"]),
        (&json!(null), &json!(null))
    );
}

#[test]
fn a_generation_setting_is_swept_but_a_list_of_stops_is_not() {
    let mock = Mock::new(faithful);
    let settings =
        "[[variants]]\nname = 'heat'\nparams = { temperature = [0.5, 1], stop = ['a', 'b'] }";
    let summary = Project::new(&mock, &sales(1), settings)
        .run()
        .exits(0)
        .summary();
    assert_eq!(summary.arm("heat@0.5")["answered"], 1);
    assert_eq!(summary["sweeps"][0]["ranked"], false);
    let hot = mock.calls_where(|call| call.json()["temperature"] == 1);
    assert_eq!(hot[0].json()["stop"], json!(["a", "b"]));
}

#[test]
fn a_sweep_that_makes_no_sense_is_refused() {
    let mock = Mock::new(faithful);
    for (changes, complaint) in [
        ("decoys = { count = [] }", "a list of 1 to 50 numbers"),
        ("decoys = { count = [2, 2] }", "has 2 twice"),
        ("prune = { keep = [1, 9] }", "take 9 out of the list"),
        ("decoys = { count = 'three' }", "a whole number"),
        (
            "decoys = { count = [1, 2] }\nprune = { keep = [1, 2] }",
            "sweep one setting",
        ),
    ] {
        let settings = format!("[[variants]]\nname = 'v'\n{changes}");
        Project::new(&mock, &sales(1), &settings)
            .run()
            .exits(2)
            .says("test.toml:")
            .says(complaint);
    }
}

#[test]
fn a_cap_on_calls_hurts_first_at_its_smallest() {
    let mock = Mock::new(faithful);
    let settings = "[[variants]]\nname = 'cap'\nmax_calls = [0, 1]";
    let summary = Project::new(&mock, &sales(30), settings)
        .run()
        .exits(0)
        .summary();
    let sweep = &summary["sweeps"][0];
    assert_eq!(
        (&sweep["harmless"], &sweep["hurts"]),
        (&json!(1.0), &json!(0.0))
    );
}
