//! Each format, from the real binary.

use quick_xml::{Reader, events::Event};
use serde_json::json;

use super::{GATED, finished, new_is_worse};
use crate::harness::{Mock, Project, Response, SWAP, assert_has, sales};

const FORMATS: [&str; 7] = [
    "terminal", "markdown", "csv", "json", "latex", "junit", "note",
];

fn is_red(xml: &str) -> bool {
    let mut reader = Reader::from_str(xml);
    while reader.read_event().unwrap() != Event::Eof {}
    xml.contains("<failure") || xml.contains("<error")
}

#[test]
fn the_report_exits_as_its_run_did_and_junit_is_red_just_then() {
    let unfaithful = Mock::new(|_| Response::text("No idea."));
    let failed = Project::new(&unfaithful, &sales(24), SWAP);
    failed.reenact("run test.toml --out run").exits(4);
    let poor = finished(&format!("budget_usd = 0.002\n{SWAP}"), 3);
    for (project, code, verdict) in [
        (finished(SWAP, 0), 0, "finished, with no gates"),
        (poor, 3, "incomplete"),
        (failed, 4, "a check failed"),
        (finished(GATED, 5), 5, "release held"),
    ] {
        let junit = project.reenact("report run --format junit").exits(code);
        assert_eq!((is_red(&junit.stdout), &*junit.stderr), (code != 0, ""));
        let note = project.reenact("report run --format note --exit-zero");
        note.exits(0).prints(&format!("## test: {verdict}\n"));
    }
}

#[test]
fn several_runs_make_one_table_in_every_format() {
    let mock = Mock::new(new_is_worse);
    let project = Project::new(&mock, &sales(24), SWAP);
    project.reenact("run test.toml --out monday").exits(0);
    project.configure(&mock, &format!("margin = 0.2\n{GATED}"));
    project.reenact("run test.toml --out friday").exits(5);
    let report = |flags: &str| {
        project
            .reenact(&format!("report monday friday --full {flags}"))
            .exits(5)
    };

    let table = report("--json --html both.html").json();
    let rows = table["rows"].as_array().unwrap().iter();
    let rows: Vec<_> = rows
        .map(|row| json!([row["run"], row["n"], row["effect"]]))
        .collect();
    assert_eq!(
        rows,
        [json!(["monday", 24, -1.0]), json!(["friday", 24, -1.0])]
    );
    let texts = FORMATS.map(|format| report(&format!("--format {format}")).stdout);
    for text in texts.iter().chain([&project.read("both.html")]) {
        assert_has(text, "0.1 in monday; 0.2 in friday");
        assert_has(text, "adjusted within a run only");
    }
}

#[test]
fn awkward_labels_ids_and_names_stay_text() {
    const LABEL: &str = "=1+1 @team <b> \\input{x} 5%\u{1b}[2J\u{9b}\u{ffff}";
    let mut events = sales(60);
    for (n, event) in events.iter_mut().enumerate() {
        event["id"] = json!(format!("https://a.test/{n}]]>\u{7}"));
        event["labels"] = json!({"+lang": if n < 30 { LABEL } else { "en" }});
    }
    let settings = "variants = [{ name = 'a_b', model = 'new' }]\nslices = ['+lang']\n\
                    judges = [{ model = 'neutral' }]\n\
                    gates = [{ rule = 'worse', name = '-![x](y) & $z' }]";
    let mock = Mock::new(new_is_worse);
    let project = Project::new(&mock, &events, settings);
    project.reenact("run test.toml --out run").exits(5);
    let report = |format| {
        project
            .reenact(&format!("report run --format {format}"))
            .exits(5)
            .stdout
    };
    let texts = FORMATS.map(report);
    assert!(
        !texts
            .concat()
            .contains(|c: char| c.is_control() && c != '\n')
    );

    let [terminal, markdown, csv, json, latex, junit, note] = texts;
    assert_has(&terminal, r"5%\u{1b}[2J");
    assert_has(&json, r"\u001b[2J\u009b");
    for text in [markdown, note] {
        assert_has(&text, r"=1+1 `@team` \<b\> \\input{x}");
        assert_has(&text, r"!\[x\](y) \& \$z");
        assert_eq!(
            text.matches("https:").count(),
            text.matches("`https:").count()
        );
    }
    assert_has(&csv, ",'+lang,'=1+1 @team");
    assert_has(&csv, "a_b,gate:-![x](y) & $z,");
    assert_has(&latex, r"\textbackslash{}input\{x\}");
    assert_has(&junit, "@team &lt;b&gt;");
    assert!(is_red(&junit) && !junit.contains('\u{ffff}') && !junit.contains("]]>"));
}
