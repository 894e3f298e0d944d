//! The command reference, which is made from the program's own help.

use std::{fs, path::Path};

use super::page;
use crate::harness::Project;

const OPENING: &str = "# Commands

This page is made from the program's `--help`. After a change to that, `cargo test` writes the new page and says where it is.
";

/// Each command with its help, in the order that the program lists them.
pub fn helps() -> Vec<(String, String)> {
    fn add(project: &Project, command: &str, all: &mut Vec<(String, String)>) {
        let arguments = format!("{command} --help");
        let help = project.reenact(arguments.trim()).exits(0).stdout;
        all.push((format!("reenact{command}"), help.clone()));
        let Some((_, listed)) = help.split_once("<COMMAND>\n") else {
            return;
        };
        let lines = listed.lines().take_while(|line| *line != "Options:");
        for name in lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()) {
            if !["", "help"].contains(&name) {
                add(project, &format!("{command} {name}"), all);
            }
        }
    }
    let mut all = Vec::new();
    add(&Project::empty(), "", &mut all);
    all
}

#[test]
fn the_reference_is_what_the_program_prints() {
    let mut made = OPENING.to_owned();
    for (command, help) in helps() {
        let lines = Vec::from_iter(help.trim().lines().map(str::trim_end));
        made += &format!("\n## {command}\n\n```text\n{}\n```\n", lines.join("\n"));
    }
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("commands.md");
    fs::write(&copy, &made).unwrap();
    let advice = format!("copy {} to docs/commands.md", copy.display());
    assert!(made == page("docs/commands.md"), "{advice}");
}

#[test]
fn every_command_is_listed_under_a_task_and_has_an_example() {
    let helps = helps();
    // The completions name every command, whether or not the help lists it.
    let script = Project::empty().reenact("completions bash").exits(0).stdout;
    let names = script
        .lines()
        .filter_map(|line| line.trim().strip_prefix("reenact,")?.strip_suffix(')'));
    let names = Vec::from_iter(names.filter(|name| *name != "help"));
    assert!(names.contains(&"run"));
    for name in names {
        let command = format!("reenact {name}");
        assert!(
            helps.iter().any(|(listed, _)| *listed == command),
            "{command} is under no task"
        );
    }
    for (command, help) in &helps[1..] {
        assert!(
            help.contains(&format!("Examples:\n  {command}")),
            "{command} has no example"
        );
    }
}
