//! The pages as Chromium shows them.

use super::{assert_plots, browser, logged, run_page, swept};
use crate::examples::examples;
use crate::harness::{Mock, Project, assert_has, faithful};

const LABELS_ARE_TEXT: &str = r#"
inspect(page)
downloads(page)
assert page.locator("[id=stray], script").count() == 0 and page.title() != "ran"
assert "<b id=stray>\"&amp;<script>" in page.inner_text("main")
"#;

#[test]
#[ignore = "needs Chromium and Playwright"]
fn awkward_labels_stay_text_and_break_no_layout() {
    let mock = Mock::new(faithful);
    let project = swept(&mock);
    run_page(&project, 0);
    browser::drive(&project.path("page.html"), LABELS_ARE_TEXT);
    let project = logged();
    for command in ["observe log.jsonl", "calibrate pairs.jsonl"] {
        project
            .reenact(&format!("{command} --html page.html"))
            .exits(0);
        browser::drive(&project.path("page.html"), LABELS_ARE_TEXT);
    }
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_examples_pages_are_legible() {
    let project = examples();
    for (name, exit, plot) in [
        ("attribution", 0, "Attribution: recall"),
        ("biased-judge", 4, "Judge"),
    ] {
        project
            .reenact(&format!("run experiments/{name}.toml --out {name}"))
            .exits(exit);
        project
            .reenact(&format!("report {name} --html {name}.html"))
            .exits(exit);
        assert_plots(&project.read(format!("{name}.html")), &[plot]);
        browser::inspect(&project.path(format!("{name}.html")));
    }
    let first_screen = r#"
opens_with(page, "is worse", "context padded to 7,000 tokens", "Correct answers", "→", "broke", "mended")
has_no_green(page)
"#;
    browser::drive(&project.path("attribution.html"), first_screen);
    project
        .reenact("report biased-judge attribution --html several.html")
        .exits(4);
    let steps = format!("{first_screen}inspect(page); downloads(page)");
    browser::drive(&project.path("several.html"), &steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_held_release_says_so_on_a_phones_first_screen() {
    let project = examples();
    let logs = "experiments/data/release-baseline.jsonl experiments/data/release-candidate.jsonl";
    let compare = format!("compare {logs} --config experiments/release.toml --out out");
    project.reenact(&compare).exits(5);
    project
        .reenact("report out --html page.html --with-text")
        .exits(5);
    assert_plots(
        &project.read("page.html"),
        &["Findings", "Slices (exploratory)"],
    );
    let steps = r#"
opens_with(page, "The release is held", "worse on the events with lang = es", "is better", "mended")
has_no_green(page)
fits(page, 360)
expect(page.get_by_text("Effects against baseline", exact=True)).to_be_visible()
inspect(page)
page.get_by_role("link", name="Release held").press("Enter")
expect(page.get_by_role("heading", name="Gates")).to_be_in_viewport()
fits(page, 375)
link = page.get_by_role("group", name="Table: Gates").get_by_role("link").last
event = link.inner_text()
link.press("Enter")
expect(page.get_by_role("heading", name=event, exact=True)).to_be_in_viewport()
"#;
    browser::drive(&project.path("page.html"), steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_folded_table_opens_by_keyboard_and_in_print() {
    let project = logged();
    project
        .reenact("observe log.jsonl --html page.html")
        .exits(0);
    let steps = r#"
shown = lambda: page.evaluate("document.querySelector('.fold table').checkVisibility()")
assert not shown()
page.emulate_media(media="print", color_scheme="dark")
assert shown()
expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
page.emulate_media(media="screen")
page.locator("summary").first.press("Enter")
assert shown()
"#;
    browser::drive(&project.path("page.html"), steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn the_checks_find_the_faults_that_they_are_for() {
    let project = Project::empty();
    let faults = [
        ("<p style='color:#aaa'>Faint</p>", "faint text"),
        ("<p style='width:500px'>Wide</p>", "scrolls sideways"),
        (
            "<figure><svg><text y=20 font-size=6>Small</text></svg></figure>",
            "illegible",
        ),
        (
            "<a href='#a' style='outline:none'>Link</a>",
            "no focus ring",
        ),
        ("<img src='absent.png'>", "request: "),
        (
            "<script>console.error('Broken')</script>",
            "console: Broken",
        ),
    ];
    for (markup, fault) in faults {
        project.write("page.html", format!("<!doctype html>{markup}"));
        let found = browser::attempt(&project.path("page.html"), "inspect(page)");
        assert_has(&found.unwrap_err(), fault);
    }
    project.write(
        "page.html",
        "<!doctype html><p style='background:#e4f3e9'>Passed</p>",
    );
    let found = browser::attempt(&project.path("page.html"), "has_no_green(page)");
    assert_has(&found.unwrap_err(), "green in the");
}
