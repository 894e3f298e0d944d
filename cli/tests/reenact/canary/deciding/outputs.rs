//! The page, and the events with their flags.

use serde_json::{Value, json};

use super::traffic::{SPLIT, Traffic, headline};
use crate::harness::{Project, assert_has, sale};
use crate::manual::page;

/// A worse candidate, with an event for each turn.
pub fn recorded(settings: &str) -> Traffic {
    let mut traffic = Traffic::new(&format!("{settings}\n{SPLIT}"));
    // The first turn is the candidate's, so time does not tell the incumbent.
    traffic.turn(&Traffic::candidates_user(), 49.0, Some(0.5));
    traffic.users(199, [48.0, 2.0], [0.03, 0.3]);
    let event = |(n, turn): (usize, &Value)| {
        let mut event = sale(n);
        for key in ["id", "model", "time"] {
            event[key] = turn[key].clone();
        }
        let arm = if turn["model"] == "new" {
            "candidate"
        } else {
            "incumbent"
        };
        event["labels"] = json!({"arm": arm});
        event
    };
    let events: Vec<_> = traffic.turns.iter().enumerate().map(event).collect();
    traffic.project.write_lines("canary/events.jsonl", &events);
    traffic
}

#[test]
fn the_terminal_the_json_and_the_page_agree_and_hold_no_text() {
    let traffic = recorded("");
    let report = traffic.json(5);
    let terminal = traffic.report("--html out/page.html").exits(5).stdout;
    let page = traffic.project.read("out/page.html");
    let arm = &report["split"]["candidate"]["units"];
    for shown in [&terminal, &page] {
        assert_has(shown, headline(&report));
        assert_has(shown, &format!("{} of {}", arm["flagged"], arm["counted"]));
    }
    let rise = report["split"]["difference"]["estimate"].as_f64().unwrap();
    assert_has(&page, &format!("{:+.2} [", rise * 100.0));
    for shown in [terminal, page, report.to_string()] {
        assert!(!shown.contains("a drum") && !shown.contains("cost of"));
    }
    assert_eq!(report["format"], 1);
}

#[test]
fn events_are_written_unchanged_but_for_their_flags() {
    let mut traffic = recorded("");
    let mut taken_back = traffic.flags[0].clone();
    taken_back["corrected"] = json!(false);
    traffic.flags.push(taken_back);
    for _ in 0..2 {
        (traffic.report("--events flagged.jsonl").exits(5))
            .prints("written to flagged.jsonl: 200.");
    }
    let mut expected = traffic.project.read_lines("canary/events.jsonl");
    for event in &mut expected {
        let last = traffic.flags.iter().rfind(|flag| flag["id"] == event["id"]);
        event["corrected"] = json!(last.is_some_and(|flag| flag["corrected"] == true));
    }
    assert_eq!(traffic.project.read_lines("flagged.jsonl"), expected);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let file = traffic.project.path("flagged.jsonl").metadata().unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn observe_reads_both_kinds_of_export() {
    for (settings, has_text) in [("", true), ("keep = 'telemetry'", false)] {
        let traffic = recorded(settings);
        let report = (traffic.report("--events flagged.jsonl --json").exits(5)).json();
        assert_eq!(
            traffic.project.read("flagged.jsonl").contains("a drum"),
            has_text
        );
        let seen = (traffic.project.reenact("observe flagged.jsonl --json"))
            .exits(0)
            .json();
        assert_eq!(seen["comparison"]["baseline"], "old");
        assert_eq!(seen["comparison"]["labels"], json!([]));
        let groups = seen["groups"].as_array().unwrap();
        let new = groups.iter().find(|group| group["name"] == "new").unwrap();
        let arm = &report["split"]["candidate"]["answers"];
        assert_eq!(
            [&new["flagged"], &new["rated"]],
            [&arm["flagged"], &arm["counted"]]
        );
    }
}

#[test]
fn with_no_feedback_at_all_the_flags_are_unknown() {
    let mut traffic = recorded("");
    traffic.flags.clear();
    traffic.report("--events flagged.jsonl").exits(0);
    let lines = traffic.project.read_lines("flagged.jsonl");
    assert!(lines.len() == 200 && lines.iter().all(|line| line["corrected"].is_null()));
    (traffic.project.reenact("observe flagged.jsonl").exits(0)).prints("it has no flags");
}

#[test]
fn an_export_is_kept_once_it_is_the_only_copy() {
    let traffic = recorded("");
    traffic.report("--events flagged.jsonl").exits(5);
    let (project, exported) = (&traffic.project, traffic.project.read("flagged.jsonl"));
    let events = project.read("canary/events.jsonl");
    for left in [events.split_once('\n').unwrap().1, ""] {
        project.write("canary/events.jsonl", left);
        (traffic.report("--events flagged.jsonl").exits(5)).prints("The verdict stands");
        assert_eq!(project.read("flagged.jsonl"), exported);
    }
}

#[test]
fn events_never_replace_the_record_or_another_file() {
    let traffic = recorded("");
    let project = &traffic.project;
    let events = project.read("canary/events.jsonl");
    project.write("backup.jsonl", &events);
    let mut cases = vec![
        ("canary/events.jsonl", "a canary's record"),
        ("new/../canary/fall-back.json", "a canary's record"),
        ("backup.jsonl", "did not write"),
        ("canary.toml", "the same file"),
        (".", "it is a folder"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("canary", project.path("link")).unwrap();
        cases.push(("link/flags.jsonl", "a canary's record"));
    }
    for (path, words) in cases {
        traffic
            .report(&format!("--events {path}"))
            .exits(2)
            .says(words);
    }
    for (arguments, words) in [
        ("--html canary/fall-back.json", "a canary's record"),
        ("--html both --events ./both", "the same file"),
    ] {
        traffic.report(arguments).exits(2).says(words);
    }
    traffic.report("--events flagged.jsonl").exits(5);
    for file in ["canary/events.jsonl", "canary/flags.jsonl", "flagged.jsonl"] {
        (project.reenact(&format!("import backup.jsonl -o {file}"))).exits(2);
    }
    assert_eq!(
        ["canary/events.jsonl", "backup.jsonl"].map(|path| project.read(path)),
        [&*events; 2]
    );
    assert!(!project.path("canary/fall-back.json").exists());
}

#[test]
fn a_roll_back_is_told_whatever_else_cannot_be_read_or_written() {
    let mut traffic = recorded("");
    let spoiled = [
        ("--events canary.toml/events.jsonl", None, 1),
        ("--html canary.toml/page.html", None, 1),
        ("", Some("canary/dropped.json"), 2),
        ("", Some("canary/fall-back.json"), 2),
    ];
    for is_harmful in [true, false] {
        for (arguments, damaged, exit) in spoiled {
            damaged.inspect(|name| traffic.project.write(name, "{"));
            let output = traffic.report(arguments);
            let output = output.exits(if is_harmful { 5 } else { exit });
            assert_eq!(output.stdout.contains("Roll back"), is_harmful);
            let trouble = damaged.unwrap_or("cannot write");
            assert_has(&(output.stdout + &output.stderr), trouble);
            damaged.inspect(|name| std::fs::remove_file(traffic.project.path(name)).unwrap());
        }
        traffic.flags.clear();
    }
}

#[test]
fn the_front_pages_file_is_valid_at_each_step() {
    let (project, page, mut file) = (Project::empty(), page("docs/canary.md"), String::new());
    for block in page.split("```toml").skip(1) {
        file += block.split_once("```").unwrap().0;
        project.write("upgrade.toml", &file);
        (project.reenact("canary report upgrade.toml").exits(2))
            .says("upgrade-canary holds no canary yet");
    }
    assert_has(&file, "[split]");
}

#[test]
fn every_key_of_the_json_is_in_the_manual() {
    fn check(value: &Value, manual: &str) {
        for (key, inner) in value.as_object().into_iter().flatten() {
            assert!(manual.contains(&format!("`{key}`")), "{key}");
            check(inner, manual);
        }
        (value.as_array().into_iter().flatten()).for_each(|item| check(item, manual));
    }
    let mut traffic = recorded("shadow = { share = 0, budget_usd = 0 }");
    traffic.turn("", 2.0, None);
    (traffic.project).write("canary/dropped.json", r#"{"event_write": 1}"#);
    let page = page("docs/canary.md");
    check(&traffic.json(5), page.split_once("## JSON").unwrap().1);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_roll_backs_page_has_no_green_and_downloads_in_browser() {
    let traffic = recorded("");
    traffic.report("--html page.html").exits(5);
    let steps = "opens_with(page, 'Roll back'); has_no_green(page); downloads(page); inspect(page)";
    crate::pages::browser::drive(&traffic.project.path("page.html"), steps);
}
