//! The explorer, used in headless Chromium.

use super::{MARKUP, ODD_ID, SETTINGS, compared, events, explored, uneven};
use crate::{harness::Project, pages::browser};

/// Runs one function of `steps.py`.
fn drive(project: &Project, call: &str) {
    let steps = format!("{}\n{call}", include_str!("steps.py"));
    browser::drive(&project.path("page.html"), &steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_run_is_sorted_filtered_linked_and_read_by_keyboard() {
    let project = explored(&events(), SETTINGS, uneven);
    let [markup, id] = [MARKUP, ODD_ID].map(|text| serde_json::json!(text));
    let steps = format!(
        "sorts(page); filters(page); keys(page); links(page, {id}); keeps_text(page, {markup}); \
         inspect(page)"
    );
    drive(&project, &steps);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_comparison_names_its_own_arms() {
    drive(&compared(), "compares(page); inspect(page)");
}
