//! Lists the commands by task in `--help`, and gives each an example.

use clap::Command;

use crate::exit::HELP;

/// Each task's heading, and its commands.
const TASKS: [(&str, &[&str]); 7] = [
    ("Start", &["init", "import", "observe"]),
    ("Is it worse?", &["plan", "run", "compare", "report"]),
    ("Where?", &["explain", "show", "diff", "export"]),
    ("Why, and what mends it?", &["bisect", "repair"]),
    ("Do users agree?", &["canary"]),
    (
        "Can the result be trusted?",
        &["audit", "power", "label", "calibrate"],
    ),
    (
        "Other",
        &["merge", "cancel", "cache", "schema", "completions"],
    ),
];

/// An example is shown under each command that it begins with. A test runs them all.
const EXAMPLES: &[&str] = &[
    "init example",
    "import traces.jsonl -o events.jsonl",
    "observe events.jsonl --propose proposed.toml",
    "plan experiment.toml --check",
    "run experiment.toml --out results/first",
    "run experiment.toml --shard 0/2 --out shard-0",
    "compare old.jsonl new.jsonl",
    "report results/first --html report.html",
    "explain results/first",
    "show results/first e001",
    "diff results/first results/second",
    "export results/first -o rows.parquet",
    "bisect experiment.toml --variant new-prompt",
    "repair experiment.toml --variant new-prompt --writer gpt-6.2-sol",
    "canary propose results/first -o canary.toml",
    "canary serve canary.toml",
    "canary report canary.toml",
    "audit results/first",
    "power --rates 3%,16%",
    "label results/first -o pairs.csv",
    "calibrate results/first",
    "merge shard-0 shard-1 --out results/second",
    "cancel experiment.toml",
    "cache stats",
    "cache prune --older-than-days 30",
    "cache rebuild results/first",
    "cache explain results/second results/first",
    "schema event",
    "completions bash",
];

pub fn with_tasks_and_examples(program: Command) -> Command {
    let mut tasks = String::new();
    for (heading, names) in TASKS {
        tasks += &format!("\n{heading}\n");
        for command in names
            .iter()
            .filter_map(|name| program.find_subcommand(name))
        {
            let about = command.get_about().unwrap_or_default();
            tasks += &format!("  {:<13}{about}\n", command.get_name());
        }
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{tasks}\nOptions:\n{{options}}\n\n\
         `reenact COMMAND --help` shows a command's options and an example.\n\n{HELP}\n"
    );
    (program.help_template(template)).mut_subcommands(|command| with_examples(command, ""))
}

/// `parents` is the commands that lead to this one, each followed by a space.
fn with_examples(command: Command, parents: &str) -> Command {
    let path = format!("{parents}{} ", command.get_name());
    let own = EXAMPLES
        .iter()
        .filter(|line| format!("{line} ").starts_with(&path));
    let mut text = String::from("Examples:");
    text.extend(own.map(|line| format!("\n  reenact {line}")));
    text.extend(command.get_after_help().map(|rest| format!("\n\n{rest}")));
    (command.after_help(text)).mut_subcommands(|command| with_examples(command, &path))
}
