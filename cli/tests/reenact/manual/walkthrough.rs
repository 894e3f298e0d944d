//! The walk-through's two parts. The second is in two halves, since its canary's application needs
//! Python.

use super::{
    markdown::blocks,
    page,
    reader::{Reader, Step, is_excerpt, steps},
};

/// The page up to the heading of its second part, and from there on.
fn parts() -> (String, String) {
    let mut first = page("docs/walkthrough.md");
    let second = first.split_off(first.find("\n## After a move").unwrap());
    (first, second)
}

#[test]
fn a_log_of_one_model_leads_to_a_repaired_canary_in_at_most_six_commands() {
    let walkthrough = parts().0;
    let (steps, mut reader) = (steps(&walkthrough), Reader::new());
    let commands = steps.iter().flat_map(|step| &step.commands);
    assert!(commands.filter(|line| line.starts_with("reenact ")).count() <= 6);
    reader.follow(&steps);
    let file = reader.project.read("canary.toml");
    assert!(is_excerpt(blocks(&walkthrough, "toml")[0], &file), "{file}");
    let started = reader.enter("reenact canary serve canary.toml");
    assert!(
        is_excerpt(
            "heron-3 serves 5% … heron-3 shadows 5% … system prompt",
            &started
        ),
        "{started}"
    );
}

/// The steps before the proxy starts, and the rest.
fn halves() -> (Vec<Step>, Vec<Step>) {
    let mut before = steps(&parts().1);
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
    let walkthrough = parts().1;
    for (language, file) in [("toml", "canary.toml"), ("python", "assistant.py")] {
        let whole = page(format!("experiments/canary/{file}"));
        for quoted in blocks(&walkthrough, language) {
            assert!(is_excerpt(quoted, &whole), "{file} lacks\n{quoted}");
        }
    }
}
