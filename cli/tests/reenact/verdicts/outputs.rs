//! The verdict in the plan, the gates, the slices and every format.

use serde_json::json;

use super::*;
use crate::harness::assert_has;

const GATE: &str = "gates = [{ rule = 'worse' }]\n";

#[test]
fn the_plan_and_the_run_say_which_verdicts_can_come() {
    let swap = Swap::new(40, [truth, truth], Given::Nothing);
    let only = "For swap, the verdict can only be `differs` or `same`";
    swap.project
        .reenact("plan test.toml")
        .exits(0)
        .prints("add a judge")
        .prints("names are not");
    swap.project.run().exits(0).says(only);
    for (events, given, verdicts) in [
        (40, Given::Nothing, json!(["differs", "same"])),
        (
            40,
            Given::Expected,
            json!(["worse", "mixed", "better", "equivalent"]),
        ),
        (10, Given::SoundJudge, json!(["worse", "mixed", "better"])),
    ] {
        let swap = Swap::new(events, [truth, truth], given);
        let plan = swap
            .project
            .reenact("plan test.toml --json")
            .exits(0)
            .json();
        assert_eq!(plan["arms"][1]["verdicts"], verdicts);
    }
}

#[test]
fn a_gate_follows_the_verdict_unless_it_names_a_metric() {
    let terse: System = |n| truth(n).lines().next().unwrap().to_owned();
    for (new, given, gate, status) in [
        (with_wrong_price as System, Given::Expected, GATE, "failed"),
        (with_wrong_price, Given::Nothing, GATE, "undecided"),
        (restyled, Given::Nothing, GATE, "passed"),
        (
            terse,
            Given::Nothing,
            "gates = [{ rule = 'worse', metric = 'recall' }]",
            "failed",
        ),
    ] {
        let exit = if status == "passed" { 0 } else { 5 };
        let summary = Swap::with_settings(40, [truth, new], given, gate).run(exit);
        assert_eq!(summary["gates"][0]["status"], status, "{given:?}");
        if status == "passed" {
            assert_has(
                summary["gates"][0]["message"].as_str().unwrap(),
                "leaves open",
            );
        }
    }
}

#[test]
fn a_slice_has_a_verdict_of_its_own() {
    let systems: [System; 2] = [
        |n| {
            if n % 10 == 1 {
                with_wrong_price(n)
            } else {
                truth(n)
            }
        },
        |n| {
            if n % 10 == 0 {
                with_wrong_price(n)
            } else {
                truth(n)
            }
        },
    ];
    let settings = format!("slices = ['region']\nmargin = 0.2\n{GATE}");
    let summary = Swap::with_settings(120, systems, Given::Expected, &settings).run(5);
    assert_eq!(summary.arm("swap")["verdict"], "equivalent");
    for slice in summary["slices"].as_array().unwrap() {
        assert_eq!(
            slice["verdict"],
            if slice["value"] == "north" {
                "worse"
            } else {
                "better"
            }
        );
    }
    assert_has(
        summary["headline"].as_str().unwrap(),
        "swap is worse on the events with region = north",
    );
    assert_eq!(summary["gates"][0]["count"], 12);
}

#[test]
fn every_format_gives_the_verdict() {
    let swap = Swap::new(40, [truth, with_wrong_price], Given::Expected);
    swap.run(0);
    for format in ["md", "latex", "junit", "note"] {
        let report = swap
            .project
            .reenact(&format!("report run --format {format}"));
        report.exits(0).prints("swap is worse: wrong answers rose");
    }
    let csv = swap.project.read("run/summary.csv");
    assert!(
        csv.lines()
            .next()
            .unwrap()
            .ends_with(",verdict,basis,broke,mended")
    );
    assert!(
        csv.lines()
            .last()
            .unwrap()
            .ends_with(",worse,correctness,40,0")
    );
    swap.project.reenact("report run --html page.html").exits(0);
    assert_has(
        &swap.project.read("page.html"),
        "swap is worse: wrong answers rose",
    );
    swap.project.reenact("audit run").exits(0);
}

#[test]
fn a_list_of_accepted_answers_reaches_the_rules_and_the_judge() {
    let swap = Swap::new(1, [truth, truth], Given::SoundJudge);
    let mut events = log(1, truth, Given::Nothing);
    events[0]["expected"] = json!(["Mumbai", "Bombay"]);
    swap.project.write_lines("events.jsonl", &events);
    swap.project.reenact("run test.toml --keep-going --out run");
    let asked = swap.mock.calls_where(Call::is_judge);
    assert_eq!(
        asked[0].instrument_input().unwrap()["expected"],
        json!(["Mumbai", "Bombay"])
    );
    let row = &swap.project.read_lines("run/trials.jsonl")[1];
    assert_eq!(
        [&row["by_rules"]["own"], &row["grade"]],
        ["wrong", "correct"]
    );
}
