//! Small regressions that hardly move a mean of facts, and must never be cleared.

use serde_json::json;

use super::*;
use crate::harness::assert_has;

#[test]
fn one_wrong_price_among_many_facts_is_worse_to_a_sound_judge() {
    let swap = Swap::new(200, [seldom_wrong, often_wrong], Given::SoundJudge);
    let summary = swap.run(0);
    let headline = summary["headline"].as_str().unwrap();
    assert_eq!(
        headline,
        "swap is worse: wrong answers rose from 3% to 16% (+13 points, 95% interval 7 to 19; 200 \
         conversations, graded by judge). 30 of 200 answers broke and 4 were mended."
    );
    let (control, arm) = (summary.arm("control"), summary.arm("swap"));
    let grades = |correct, wrong| json!({"correct": correct, "partial": 0, "wrong": wrong, "declined": 0, "ungraded": 0});
    assert_eq!(
        [&control["grades"], &arm["grades"]],
        [&grades(194, 6), &grades(168, 32)]
    );
    assert_eq!(
        arm["paired"],
        json!({"broke": 30, "mended": 4, "unchanged": 166})
    );
    assert_eq!(arm["basis"], "correctness");
    assert!(
        ["verdict", "basis", "paired"]
            .iter()
            .all(|key| control[key].is_null())
    );
    let rows = swap.project.read_lines("run/trials.jsonl");
    assert_eq!(
        rows.iter().filter(|row| row["grade"] == "wrong").count(),
        38
    );
    assert_eq!(swap.compare().arm("candidate")["paired"], arm["paired"]);
}

#[test]
fn without_one_it_is_still_never_cleared() {
    for (given, verdict) in [
        (Given::Nothing, "differs"),
        (Given::Expected, "worse"),
        (Given::CarelessJudge, "inconclusive"),
    ] {
        let swap = Swap::new(200, [seldom_wrong, often_wrong], given);
        assert_eq!(swap.verdicts(), [verdict; 2], "{given:?}");
    }
}

#[test]
fn a_judge_that_misses_small_errors_clears_nothing_and_holds_the_release() {
    let gate = "gates = [{ rule = 'worse' }]";
    let summary = Swap::with_settings(100, [truth, truth], Given::CarelessJudge, gate).run(5);
    assert_has(
        summary.message("judge judge"),
        "It caught 0 of 20 small errors",
    );
    assert_eq!(summary["gates"][0]["status"], "undecided");
    let summary = Swap::with_settings(100, [truth, truth], Given::SoundJudge, gate).run(0);
    assert_has(
        summary.message("judge judge"),
        "It caught 20 of 20 small errors",
    );
    assert_eq!(summary.arm("swap")["verdict"], "equivalent");
}

#[test]
fn a_fifth_that_break_and_a_fifth_that_are_mended_are_mixed() {
    let systems: [System; 2] = [
        |n| {
            if n % 5 == 0 {
                with_wrong_price(n)
            } else {
                truth(n)
            }
        },
        |n| {
            if n % 5 == 1 {
                with_wrong_price(n)
            } else {
                truth(n)
            }
        },
    ];
    for (given, verdict) in [
        (Given::Nothing, "differs"),
        (Given::Expected, "mixed"),
        (Given::SoundJudge, "mixed"),
    ] {
        assert_eq!(
            Swap::new(100, systems, given).verdicts(),
            [verdict; 2],
            "{given:?}"
        );
    }
}

#[test]
fn a_small_change_of_meaning_in_every_answer_is_never_cleared() {
    let changes: [(System, &str); 5] = [
        (
            |n| truth(n) + " A lifetime warranty is included.",
            "inconclusive",
        ),
        (
            |n| truth(n).replace("are refundable", "are not refundable"),
            "worse",
        ),
        (
            |n| {
                truth(n)
                    .replace("drum", "x")
                    .replace("crate", "drum")
                    .replace("the x", "the crate")
            },
            "worse",
        ),
        (|n| truth(n).replace("Yes", "No"), "worse"),
        (|n| truth(n).replace("张伟", "李娜"), "differs"),
    ];
    for (changed, by_rules) in changes {
        for (given, verdict) in [
            (Given::Nothing, "differs"),
            (Given::Expected, by_rules),
            (Given::SoundJudge, "worse"),
        ] {
            let verdicts = Swap::new(32, [truth, changed], given).verdicts();
            assert_eq!(verdicts, [verdict; 2], "{given:?}: {}", changed(0));
        }
    }
}

#[test]
fn guessing_in_place_of_declining_is_no_gain() {
    let systems: [System; 2] = [
        |n| {
            if n % 4 == 0 {
                truth(n)
            } else {
                "I'm sorry, I don't know.".into()
            }
        },
        |n| {
            if n % 4 == 0 {
                truth(n)
            } else {
                with_wrong_price(n)
            }
        },
    ];
    for (given, verdict) in [
        (Given::Nothing, "differs"),
        (Given::Expected, "mixed"),
        (Given::SoundJudge, "mixed"),
    ] {
        let swap = Swap::new(60, systems, given);
        for summary in [swap.run(0), swap.compare()] {
            assert_eq!(summary["arms"][1]["verdict"], verdict, "{given:?}");
            assert_eq!(summary["arms"][0]["grades"]["declined"], 45);
            assert_has(
                summary["headline"].as_str().unwrap(),
                "declined answers fell from 75% to 0%",
            );
        }
    }
}

#[test]
fn a_judge_that_gives_no_grades_still_gives_a_verdict() {
    let swap = Swap::new(100, [seldom_wrong, often_wrong], Given::SoundJudge);
    swap.mock
        .switch_to(|call| match (call.model(), call.instrument_input()) {
            (_, Some(pair)) => {
                let truth = truth(number(pair["question"].as_str().unwrap()));
                Response::verdict(
                    match [pair["answer_a"] == truth, pair["answer_b"] == truth] {
                        [true, false] => "A_better",
                        [false, true] => "B_better",
                        _ => "tie",
                    },
                )
            }
            ("old", _) => Response::text(&truth(number(&call.question()))),
            _ => Response::text(&often_wrong(number(&call.question()))),
        });
    let summary = swap.run(0);
    let arm = summary.arm("swap");
    assert_eq!(
        [
            &arm["verdict"],
            &arm["grades"]["ungraded"],
            &arm["paired"]["broke"]
        ],
        [&json!("worse"), &json!(100), &json!(16)]
    );
}

#[test]
fn a_classifier_and_plain_prose_pass_the_fidelity_check() {
    let systems: [[System; 2]; 2] = [
        [
            |n| ["billing", "shipping"][n % 2].into(),
            |_| "billing".into(),
        ],
        [
            |_| "Hold the button until the light blinks.".into(),
            |_| "Unplug it.".into(),
        ],
    ];
    for systems in systems {
        // The logged answers lack what is expected, and the control repeats them.
        for given in [Given::Nothing, Given::Expected] {
            let summary = Swap::new(30, systems, given).run(0);
            assert_eq!(summary.metric("control", "fidelity")["mean"], 1.0);
            assert!(summary.checks("pass").contains(&"fidelity".to_owned()));
        }
    }
}

#[test]
fn harm_in_one_direction_is_not_turnover_however_few_the_events() {
    let gate = "gates = [{ rule = 'worse' }]";
    let summary = Swap::with_settings(3, [truth, with_wrong_price], Given::Expected, gate).run(5);
    assert_eq!(summary["gates"][0]["status"], "undecided");
    assert_has(summary["headline"].as_str().unwrap(), "so few events");
}

#[test]
fn grades_for_a_part_of_the_answers_do_not_clear_the_rest() {
    let nonsense_if_ungraded: System = |n| match n % 5 < 3 {
        true => truth(n),
        false => "Bananas are $7777.".to_owned(),
    };
    let gate = "gates = [{ rule = 'worse' }]";
    for (old, verdict) in [(truth as System, "differs"), (with_wrong_price, "better")] {
        let swap = Swap::with_settings(200, [old, nonsense_if_ungraded], Given::Expected, gate);
        let mut events = log(200, old, Given::Expected);
        let ungraded = events.iter_mut().enumerate().filter(|(n, _)| n % 5 >= 3);
        ungraded.for_each(|(_, event)| event["expected"] = json!(null));
        swap.project.write_lines("events.jsonl", &events);
        let summary = swap.run(5);
        assert_eq!(summary.arm("swap")["verdict"], verdict);
        assert_eq!(summary["gates"][0]["status"], "undecided");
    }
}

#[test]
fn diff_and_show_tell_of_refusals_that_became_wrong_answers() {
    let declines: System = |_| "I don't know.".to_owned();
    let [first, second] = [declines, with_wrong_price].map(|new| {
        let swap = Swap::new(40, [truth, new], Given::Expected);
        swap.run(0);
        swap
    });
    let diff = format!("diff {} run", first.project.path("run").display());
    let shown = second.project.reenact(&diff).exits(0);
    assert_has(&shown.stdout, "swap is worse on wrong_answers");
    let shown = second.project.reenact("show run q1").exits(0);
    assert_has(&shown.stdout, "Grades: control is correct, swap is wrong.");
}
