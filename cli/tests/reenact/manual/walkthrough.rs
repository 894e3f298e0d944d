//! The walk-throughs. The second is in two halves, since its canary's application needs Python.

use super::{
    markdown::blocks,
    page,
    reader::{Reader, Step, is_excerpt, steps},
};

const PAGE: &str = "docs/walkthrough-cause.md";

/// The steps before the proxy starts, and the rest.
fn halves() -> (Vec<Step>, Vec<Step>) {
    let mut before = steps(&page(PAGE));
    let serves = |step: &Step| step.commands.concat().contains("canary serve");
    let rest = before.split_off(before.iter().position(serves).unwrap());
    (before, rest)
}

#[test]
fn an_export_leads_to_a_report() {
    Reader::new().follow(&halves().0);
}

#[test]
#[ignore = "needs REENACT_TEST_PYTHON"]
fn python_peers_a_canary_rolls_back_and_its_log_replays() {
    Reader::new().follow(&halves().1);
}

#[test]
fn its_quotations_are_in_the_example() {
    let walkthrough = page(PAGE);
    for (language, file) in [("toml", "canary.toml"), ("python", "assistant.py")] {
        let whole = page(format!("experiments/canary/{file}"));
        for quoted in blocks(&walkthrough, language) {
            assert!(is_excerpt(quoted, &whole), "{file} lacks\n{quoted}");
        }
    }
}
