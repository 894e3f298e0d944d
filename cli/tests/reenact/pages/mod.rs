//! The pages of a run, of `observe` and of `calibrate`.

pub mod browser;
mod in_browser;

use serde_json::json;

use crate::harness::{Mock, Project, Response, assert_has, faithful, sales};

/// A label that looks like markup, holds a control code, and has nowhere to wrap.
const AWKWARD: &str = "</title></svg><b id=stray>\"&amp;<script>document.title='ran'</script>\u{7}\
                       WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW";

/// Runs `test.toml`, and writes its page to `page.html`.
fn run_page(project: &Project, exit: i32) -> String {
    project.reenact("run test.toml --out out").exits(exit);
    project.reenact("report out --html page.html").exits(exit);
    project.read("page.html")
}

/// The markup of the section with this heading.
#[track_caller]
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let rest = page
        .split_once(&format!("<h2>{heading}</h2>"))
        .expect(heading)
        .1;
    rest.split_once("</section>").unwrap().0
}

/// A plot that lost its heading would stand in a section with no table.
#[track_caller]
fn assert_plots(page: &str, headings: &[&str]) {
    for heading in headings {
        assert_has(section(page, heading), "<figure");
        assert_has(section(page, heading), "<table");
        assert_has(section(page, heading), "href=\"data:image/svg+xml");
        assert_has(section(page, heading), "href=\"data:text/csv");
    }
}

/// The words that a page opens with, without their markup.
fn first_screen(page: &str) -> String {
    let header = page.split_once("<header>").unwrap().1;
    let end = header.find("<details").or(header.find("</header>"));
    let pieces = header[..end.unwrap()].split('<');
    pieces
        .filter_map(|piece| Some(piece.split_once('>')?.1))
        .collect()
}

/// A sweep whose second dose loses every answer, sliced by an awkward label.
fn swept(mock: &Mock) -> Project {
    mock.switch_to(|call| match call.tools().len() {
        0..=6 => faithful(call),
        _ => Response::text("I do not know."),
    });
    let mut events = sales(30);
    for (n, event) in events.iter_mut().enumerate() {
        event["labels"] = json!({"desk": if n < 15 { AWKWARD } else { "north" }});
    }
    let settings = "slices = ['desk']\njudges = [{ model = 'neutral' }]\n\
                    variants = [{ name = 'decoys', decoys = { count = [1, 5] } }]";
    Project::new(mock, &events, settings)
}

/// `log.jsonl`, with a week that has no events, and `pairs.jsonl`, with a judge that never decides.
fn logged() -> Project {
    let project = Project::empty();
    let log = (0..120).map(|n| {
        let time = format!("2026-07-{}T09:00:00Z", ["06", "13", "27"][n % 3]);
        json!({"model": if n < 60 { "old" } else { AWKWARD }, "corrected": n >= 90, "time": time})
    });
    project.write_lines("log.jsonl", &log.collect::<Vec<_>>());
    let pairs = (0..20).map(|n| {
        let verdicts = json!({
            "sound": {"ab": "a", "ba": "a"},
            AWKWARD: {"ab": "a", "ba": "b"},
            "silent": {"ab": null, "ba": null},
        });
        json!({"question": format!("Secret {n}?"), "answer_a": "Yes", "answer_b": "No", "label": "a", "verdicts": verdicts})
    });
    project.write_lines("pairs.jsonl", &pairs.collect::<Vec<_>>());
    project
}

#[track_caller]
fn assert_inert(page: &str) {
    assert_has(page, "&lt;b id=stray&gt;");
    assert_has(page, "default-src 'none'");
    for markup in ["<script", "script-src", "<b id=stray", "\u{7}", "NaN"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn a_runs_page_has_its_plots_and_no_logged_text() {
    let mock = Mock::new(faithful);
    let page = run_page(&swept(&mock), 0);
    let headings = [
        "Findings",
        "Slices (exploratory)",
        "Dose and response: decoys",
        "Judge",
        "Recall by fact type",
        "Where facts were lost",
        "Tokens, time and cost",
    ];
    assert_plots(&page, &headings);
    assert_inert(&page);
    for logged in ["sales team", "cost of B-", "a drum", "I do not know"] {
        assert!(!page.contains(logged), "{logged}");
        assert!(!page.contains(&logged.replace(' ', "%20")), "{logged}");
    }
}

#[test]
fn the_first_screen_gives_each_result_once_and_the_worst_first() {
    let mock = Mock::new(faithful);
    let page = run_page(&swept(&mock), 0);
    let opening = first_screen(&page);
    assert_has(&opening, "What changed: 5 decoy tools added");
    assert_has(&opening, "1 decoy tool added");
    assert!(opening.find("decoys@5") < opening.find("decoys@1"));
    assert!(!opening.contains("95% interval -"), "{opening}");
    assert_has(&page, r#"<html lang="en" class="regression">"#);
    assert!(!page.contains("tile good"));
}

#[test]
fn a_change_is_named_without_its_prompt() {
    let mock = Mock::new(faithful);
    let variants = "variants = [{ name = 'v', system = { append = 'Secret rule.' }, \
                    params = { temperature = [0.25, 1] }, max_calls = 4 }]";
    let page = run_page(&Project::new(&mock, &sales(30), variants), 0);
    let opening = first_screen(&page);
    assert_has(
        &opening,
        "settings temperature = 0.25; text added to the system prompt",
    );
    assert_has(&opening, "tool calls capped at 4");
    assert!(!page.contains("Secret") && !page.contains(r#"class="regression""#));
}

#[test]
fn several_runs_keep_their_attribution_and_gates_link_only_to_an_explorer() {
    let project = crate::examples::examples();
    let logs = "experiments/data/release-baseline.jsonl experiments/data/release-candidate.jsonl";
    let compare = format!("compare {logs} --config experiments/release.toml --out held");
    project.reenact(&compare).exits(5);
    for (flag, has_links) in [("", false), (" --with-text", true)] {
        project
            .reenact(&format!("report held --html page.html{flag}"))
            .exits(5);
        let page = project.read("page.html");
        assert_eq!(
            section(&page, "Gates").contains("href=\"#event="),
            has_links
        );
        assert_has(&first_screen(&page), "17 broke62 mended");
    }

    let mock = Mock::new(faithful);
    mock.switch_to(|call| match call.tools().len() {
        0..=6 => faithful(call),
        _ => Response::text("I do not know."),
    });
    let settings = "variants = [{ name = 'decoys', decoys = { count = 5 } }, \
                    { name = 'cold', params = { temperature = 0.25 } }]\n\
                    attribution = { factors = ['decoys', 'cold'] }";
    let crossed = Project::new(&mock, &sales(30), settings);
    for out in ["one", "two"] {
        crossed
            .reenact(&format!("run test.toml --out {out}"))
            .exits(0);
    }
    crossed.reenact("report one two --html page.html").exits(0);
    let page = crossed.read("page.html");
    assert_has(&first_screen(&page), "Together, decoys and cold");
    assert_plots(&page, &["Findings", "Attribution in two: recall"]);
}

#[test]
fn observe_writes_a_page_beside_its_usual_output() {
    let project = logged();
    let plain = project.reenact("observe log.jsonl --json").exits(0).json();
    let output = project.reenact("observe log.jsonl --json --html new/page.html");
    assert_eq!(output.exits(0).says("new/page.html").json(), plain);
    let page = project.read("new/page.html");
    assert_plots(&page, &["Flags", "Flags by week"]);
    assert_inert(&page);
    let weeks = section(&page, "Flags by week");
    assert_eq!(
        weeks.matches("class=\"mark\"").count(),
        6,
        "the empty week has no mark"
    );
    assert_eq!(
        weeks.matches("class=\"link\"").count(),
        2,
        "and no line crosses it"
    );
}

#[test]
fn calibrate_writes_a_page_that_opens_with_its_choice() {
    let project = logged();
    project
        .reenact("calibrate pairs.jsonl --html page.html")
        .exits(0);
    let page = project.read("page.html");
    assert_plots(&page, &["Accuracy", "Position and repeats", "Which to use"]);
    assert_inert(&page);
    assert_has(&page, "<strong>Use sound");
    let position = section(&page, "Position and repeats");
    assert_has(position, "20 first, 0 second, of 20");
    assert_has(position, "silent</div><div class=\"absent\">unknown");
    assert!(!page.contains("Secret"));
}

#[test]
fn a_page_replaces_only_a_page() {
    let project = logged();
    let log = project.read("log.jsonl");
    for command in ["observe log.jsonl", "calibrate pairs.jsonl"] {
        let write = |file: &str| project.reenact(&format!("{command} --html {file}"));
        write("page.html").exits(0);
        write("log.jsonl").exits(2).says("cannot write log.jsonl");
        write(".").exits(2).says("it is a folder");
    }
    assert_has(&project.read("page.html"), "Calibration");
    assert_eq!(project.read("log.jsonl"), log);
}
