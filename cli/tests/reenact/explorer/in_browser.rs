//! The explorer, used in headless Chromium.

use serde_json::json;

use super::{MARKUP, ODD_ID, SETTINGS, compared, events, explored, refunds, uneven, write_page};
use crate::harness::{Project, SWAP, faithful, sales};
use crate::pages::browser;

/// Runs one function of `steps.py`.
fn drive(project: &Project, call: &str) {
    let steps = format!("{}\n{call}", include_str!("steps.py"));
    browser::drive(&project.path("page.html"), &steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_run_is_sorted_filtered_linked_and_read_by_keyboard() {
    let project = explored(&events(), SETTINGS, uneven);
    let [markup, id] = [MARKUP, ODD_ID].map(|text| json!(text));
    let steps = format!(
        "changes_arm(page); sorts(page); filters(page); keys(page); links(page, {id}); keeps_text(page, {markup}); \
         inspect(page)"
    );
    drive(&project, &steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_comparison_names_its_own_arms() {
    drive(&compared(), "compares(page); inspect(page)");
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn what_broke_comes_first_with_its_groups_and_causes_on_any_screen() {
    let steps = "opens_on_what_broke(page); marks_causes(page); counts(page); keeps_filters(page); \
                 inspect(page); on_a_phone(page)";
    drive(&refunds(), steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn every_event_is_listed_where_none_broke() {
    drive(&explored(&sales(3), SWAP, faithful), "none_broke(page)");
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn likeness_calls_nothing_wrong_and_a_figure_is_not_marked_within_another() {
    let project = Project::empty();
    for (file, count) in [("old.jsonl", 42), ("new.jsonl", 7)] {
        let arguments = format!(r#"{{"lot":1427,"count":{count},"weight":42.7}}"#);
        let call = json!({"id": "t", "function": {"name": "order", "arguments": arguments}});
        let messages = json!([
            {"role": "user", "content": "Order the usual."},
            {"role": "assistant", "tool_calls": [call]},
        ]);
        project.write_lines(file, &[json!({"id": "e1", "messages": messages})]);
    }
    project.reenact("compare old.jsonl new.jsonl --out run --keep-going");
    write_page(&project);
    drive(&project, "claims_only_change(page)");
}
