//! What `show` and `diff` say of a small change, and of an altered record.

use super::forgetful;
use crate::harness::{Mock, Project, SWAP, faithful, sales};

#[test]
fn an_altered_record_is_not_presented_as_sound() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(3), SWAP);
    for out in ["a", "b"] {
        project
            .reenact(&format!("run test.toml --out {out}"))
            .exits(0);
    }
    assert_eq!(
        project.reenact("diff a b --json").json()["runs"][1]["altered"],
        false
    );
    for (name, from, to) in [
        ("trials.jsonl", r#""value":1.0"#, r#""value":0.5"#),
        ("events.jsonl", "$1050", "$9050"),
    ] {
        let path = format!("b/{name}");
        let sound = project.read(&path);
        project.write(&path, sound.replace(from, to));
        let shown = project.reenact("show b e1").exits(0);
        shown.prints(&format!("altered after the run: {name}"));
        project
            .reenact("diff a b")
            .exits(0)
            .prints("b differs from its stored");
        project.write(&path, sound);
    }
    project.write(
        "b/journal.jsonl",
        project.read("b/journal.jsonl").replace("$1050", "$9050"),
    );
    for command in [
        "show b e1",
        "show b e1 --raw",
        "report b --html b.html --with-text",
    ] {
        project
            .reenact(command)
            .exits(2)
            .says("does not match its hash");
    }
}

#[test]
fn a_slight_change_is_said_to_be_within_the_margin() {
    let mock = Mock::new(faithful);
    let project = Project::new(&mock, &sales(60), &format!("margin = 0.4\n{SWAP}"));
    project.reenact("run test.toml --out a").exits(0);
    mock.switch_to(|call| match (1..=20).any(|n| call.is_about(n)) {
        true => forgetful(call),
        false => faithful(call),
    });
    project.reenact("run test.toml --out b --fresh").exits(0);
    let diff = project.reenact("diff a b").exits(0);
    diff.prints("worse on recall (")
        .prints(", within the margin)");
}
