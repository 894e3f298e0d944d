//! One trial, as it was sent.

use serde_json::{Value, json};

use super::forgetful;
use crate::harness::{
    APIS, Call, Mock, Project, Response, SWAP, assert_has, faithful, sale, sales,
};

fn ran(mock: &Mock, events: &[Value], settings: &str) -> Project {
    let project = Project::new(mock, events, settings);
    project.write(
        "corpus.txt",
        (0..400)
            .map(|n| format!("Filler passage {n} says little.\n\n"))
            .collect::<String>(),
    );
    project.reenact("run test.toml --out run --keep-going");
    project
}

#[test]
fn raw_gives_the_bytes_that_the_server_received() {
    for api in APIS {
        let mock = Mock::new(faithful);
        let settings = format!("{SWAP}\nproviders.mock.api = '{}'", api.name());
        let project = ran(&mock, &sales(6), &settings);
        let sent = mock.calls_where(|call| call.model() == "new" && call.is_about(5));
        let raw = project.reenact("show run e5 --raw").exits(0).stdout;
        assert_eq!(raw, format!("{}\n{}\n", sent[0].body, sent[1].body));
        let shown = project.reenact("show run e5").exits(0);
        shown
            .prints("model: \"old\" → \"new\"")
            .prints("result of price:\n  │ listed at $1250");
    }
}

#[test]
fn the_default_is_the_arm_that_lost_and_its_cause_is_in_the_difference() {
    let settings = "variants = [
        { name = 'kind', system = { append = 'Be kind.' } },
        { name = 'cut', ablation = true, redact = { pattern = '; \\d+ in stock' } },
        { name = 'bare', prune = { drop = ['weather'] } }]";
    let project = ran(&Mock::new(faithful), &sales(6), settings);
    let shown = project.reenact("show run e2 --json").exits(0).json();
    assert_eq!(
        (&shown["trial"]["arm"], &shown["picked"]),
        (&json!("cut"), &json!(true))
    );
    let missed = json!({"type": "number", "text": "42", "found": false, "found_by_control": true});
    assert_eq!(
        (&shown["facts"][0]["found"], &shown["facts"][1]),
        (&json!(true), &missed)
    );
    let text = project.reenact("show run e2").stdout;
    assert_has(
        &text,
        "- │ listed at $1100 a drum; 42 in stock\n+ │ listed at $1100 a drum\n",
    );
    project
        .reenact("show run e2 --arm kind")
        .prints("+ │ Be kind.");
    project
        .reenact("show run e2 --arm bare")
        .prints("tools removed:\n  │ weather");
}

#[test]
fn a_verdict_is_found_though_its_line_names_another_arm_order_or_event() {
    let echoing = |call: &Call| match call.instrument_input() {
        Some(pair) => {
            let verdict = if pair["answer_a"] == pair["answer_b"] {
                "tie"
            } else {
                "A_better"
            };
            let explanation = format!("{} / {}", pair["answer_a"], pair["answer_b"]);
            Response::text(&json!({"explanation": explanation, "verdict": verdict}).to_string())
        }
        None => forgetful(call),
    };
    let mut events = sales(3);
    events.push(sale(1));
    events[3]["id"] = "twin".into();
    let settings = "judges = [{ model = 'neutral' }]
        variants = [{ name = 'a', model = 'new' }, { name = 'c', params = { top_p = 0.5 } },
            { name = 'b', model = 'new', params = { top_p = 0.5 } }]";
    let project = ran(&Mock::new(echoing), &events, settings);
    for (event, arm) in ["e1", "twin"]
        .iter()
        .flat_map(|event| ["a", "b", "c"].map(|arm| (event, arm)))
    {
        let shown = project
            .reenact(&format!("show run {event} --arm {arm} --json"))
            .json();
        let (ours, theirs) = (&shown["answer"], &shown["control_answer"]);
        assert_eq!(ours == theirs, arm == "c");
        if ours == theirs {
            // No judge was asked about two copies of one answer.
            assert!(shown["verdicts"][0]["explanation"].is_null());
            continue;
        }
        assert_eq!(
            shown["verdicts"][0]["explanation"],
            format!("{ours} / {theirs}")
        );
        assert_eq!(
            shown["verdicts"][1]["explanation"],
            format!("{theirs} / {ours}")
        );
    }
}

#[test]
fn two_judges_that_send_one_request_both_have_its_explanation() {
    let judges =
        "judges = [{ model = 'neutral' }, { name = 'log', model = 'neutral', against = 'logged' }]";
    let project = ran(
        &Mock::new(faithful),
        &sales(2),
        &format!("{SWAP}\n{judges}"),
    );
    let shown = project.reenact("show run e1 --arm control").exits(0);
    assert_eq!(shown.stdout.matches("│ Compared.").count(), 4);
}

#[test]
fn a_failed_trial_shows_its_request_and_the_servers_words() {
    let mock = Mock::new(
        |call| match call.model() == "new" && !call.results().is_empty() {
            true => Response::error(400, "context_length_exceeded", "9 tokens too many"),
            false => faithful(call),
        },
    );
    // Both arms send the same requests, so the journal names only one of them.
    let settings = "variants = [{ name = 'a', model = 'new' }, { name = 'b', model = 'new' }]";
    let project = ran(&mock, &sales(3), settings);
    for arm in ["a", "b"] {
        let shown = project
            .reenact(&format!("show run e1 --arm {arm}"))
            .exits(0);
        shown
            .prints("Call 2 of 2")
            .prints("listed at $1050")
            .prints("9 tokens too many");
    }
}

#[test]
fn padding_is_folded_unless_it_is_asked_for() {
    let settings =
        "variants = [{ name = 'long', pad = { to_tokens = 2500, corpus = 'corpus.txt' } }]";
    let project = ran(&Mock::new(faithful), &sales(2), settings);
    let folded = project
        .reenact("show run e1")
        .prints("lines folded")
        .prints("What is the cost");
    assert!(folded.stdout.matches("Filler").count() <= 32);
    let whole = project.reenact("show run e1 --full").stdout;
    assert!(whole.matches("Filler").count() > 200 && !whole.contains("folded"));
}

#[test]
fn logged_text_stays_behind_the_bar_and_drives_nothing() {
    const ODD: &str = "x\u{1b}[2J\u{9b}1m\u{202e}\r\u{2028}\nFORGED\n-----";
    let mut event = sale(1);
    event["messages"][0]["content"] = ODD.into();
    event["messages"][3]["content"] = ODD.into();
    let project = ran(&Mock::new(faithful), &[event], SWAP);
    let text = project
        .reenact("show run e1")
        .exits(0)
        .prints(r"x\u{1b}[2J")
        .stdout;
    assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r', '\u{2028}']));
    let forged: Vec<_> = text
        .lines()
        .filter(|line| line.contains("FORGED"))
        .collect();
    assert!(forged.len() > 2 && forged.iter().all(|line| *line == "  │ FORGED"));
    assert_eq!(project.reenact("show run e1 --json").json()["answer"], ODD);
}

#[test]
fn what_is_not_there_is_named_with_the_nearest() {
    let project = ran(&Mock::new(faithful), &sales(12), SWAP);
    project
        .reenact("show run E12")
        .exits(2)
        .says("nearest ids are \"e12\"");
    project
        .reenact("show run e1 --arm swop")
        .exits(2)
        .says("did you mean `swap`?");
    project
        .reenact("show run e1 --repeat 1")
        .exits(2)
        .says("its last is 0");
    project
        .reenact("show . e1")
        .exits(2)
        .says("not a run folder");
}

#[test]
fn a_row_that_a_kill_cut_off_loses_only_its_own_event() {
    let project = ran(&Mock::new(faithful), &sales(3), SWAP);
    let (rows, text) = (
        project.read_lines("run/trials.jsonl"),
        project.read("run/trials.jsonl"),
    );
    project.write("run/trials.jsonl", &text[..text.len() - 20]);
    let show =
        |row: &Value| project.reenact(&format!("show run {}", row["event"].as_str().unwrap()));
    show(&rows[2]).exits(0);
    show(&rows[4]).exits(2);
}
