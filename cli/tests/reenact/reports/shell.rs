//! The completions, and the workflow example.

use super::{GATED, new_is_worse};
use crate::harness::{Mock, Project, assert_has, sales};
use crate::manual::page;

#[test]
fn every_shell_gets_the_commands_and_their_flags() {
    let project = Project::empty();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = project.reenact(&format!("completions {shell}")).exits(0);
        script.prints("calibrate").prints("with-text");
    }
    project.reenact("completions csh").exits(2).says("bash");
}

#[cfg(unix)]
#[test]
fn bash_completes_a_format() {
    let project = Project::empty();
    let script = project.reenact("completions bash").stdout;
    let typed = "COMP_WORDS=(reenact report --format j); COMP_CWORD=3\n\
                 _reenact reenact j --format; echo \"${COMPREPLY[@]}\"";
    project.write("try.bash", script + typed);
    let mut bash = std::process::Command::new("bash");
    let output = bash.arg(project.path("try.bash")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "json junit\n");
}

#[test]
fn the_workflows_commands_hold_a_release_and_write_what_it_uploads() {
    let mock = Mock::new(new_is_worse);
    let project = Project::new(&mock, &[], GATED);
    project.write("evals/release.toml", project.read("test.toml"));
    project.write_lines("evals/events.jsonl", &sales(24));
    let workflow = page("docs/github-actions.yml").replace("\"$GITHUB_STEP_SUMMARY\"", "step");
    let lines = workflow
        .lines()
        .map(|line| line.trim().trim_start_matches("run: "));
    let commands = lines.filter_map(|line| line.strip_prefix("reenact "));
    let codes: Vec<_> = commands.map(|line| project.reenact(line).code).collect();
    assert_eq!(codes, [5, 0, 0].map(Some));
    assert_has(&project.read("step"), "release held");
    assert_eq!(project.list("reports"), ["junit.xml", "report.html"]);
    assert_eq!(project.list("results"), [".cache", "run"]);
}
