//! The examples in `--help`, and the commands in the README's table and sentences.

use super::{
    commands::helps,
    page,
    reader::{Reader, is_excerpt, steps},
};

const SMALL: &str = r#"
events = "old.jsonl"
providers.sim = { api = "openai-chat", simulator = {} }
models.heron-1 = { provider = "sim", price = { input = 3, output = 15 } }
models.lantern-1 = { provider = "sim", price = { input = 1, output = 5 } }
models."gpt-6.2-sol" = { provider = "sim", id = "lantern-1", price = { input = 1, output = 5 } }
variants = [{ name = "new-prompt", system = { append = "Be brief." } }]
judges = [{ model = "lantern-1" }]
"#;

/// Arguments that are run in this order, each with an excerpt of what it prints.
#[rustfmt::skip]
const RUNS: &[(&str, &str)] = &[
    ("init example", "Wrote experiment.toml, … reenact run example/experiment.toml"),
    ("import traces.jsonl -o events.jsonl", "Wrote 80 events"),
    ("observe events.jsonl --propose proposed.toml", "Users flagged … Wrote proposed.toml."),
    ("observe old.jsonl --candidate heron-2 --propose move.toml", "Wrote move.toml."),
    ("plan experiment.toml", "new-prompt … Nothing was sent."),
    ("plan experiment.toml --check", "Every model did what a run will need."),
    ("run experiment.toml --out results/first", "new-prompt is inconclusive:"),
    ("run experiment.toml --shard 0/2 --out shard-0", "Shard 0/2 has run its share,"),
    ("run experiment.toml --shard 1/2 --out shard-1", "Shard 1/2 has run its share,"),
    ("merge shard-0 shard-1 --out results/second", "new-prompt is inconclusive:"),
    ("compare old.jsonl new.jsonl", "candidate is inconclusive:"),
    ("report results/first results/second", "2 runs: no check or gate failed."),
    ("report results/first --html report.html", "The page is report.html"),
    ("export results/first -o rows.parquet", "rows to rows.parquet."),
    ("explain results/first", "of 24 answers broke"),
    ("show results/first e001", "Event e001, arm new-prompt,"),
    ("diff results/first results/second", "No change in a score is shown."),
    ("bisect experiment.toml --variant new-prompt", "bisect of new-prompt"),
    ("repair experiment.toml --variant new-prompt --writer gpt-6.2-sol", "repair of new-prompt"),
    ("audit results/first", "Passed."),
    ("power --rates 3%,16%", "85 events an arm"),
    ("label results/first -o pairs.csv", "pairs to pairs.csv."),
    ("calibrate results/first", "Judges: experiment"),
    ("canary propose results/first -o canary.toml", "Wrote canary.toml, for new-prompt,"),
    ("canary serve canary.toml", "Listening on"),
    ("canary report canary.toml", "Keep going:"),
    ("cancel experiment.toml", "No batch is open"),
    ("cache stats", "The cache holds"),
    ("cache explain results/second results/first", "calls"),
    ("cache prune --older-than-days 30", "Dropped 0"),
    ("cache rebuild results/first", "replies"),
    ("schema event", r#""title": "Reenact event","#),
    ("completions bash", "_reenact()"),
];

/// Whether the arguments are those written, with placeholders filled, and then only options.
fn fills(written: &[&str], arguments: &[&str]) -> bool {
    let Some((word, rest)) = written.split_first() else {
        return arguments
            .first()
            .is_none_or(|argument| argument.starts_with("--"));
    };
    let Some((argument, others)) = arguments.split_first() else {
        return false;
    };
    let is_placeholder = word.starts_with(char::is_uppercase) && !argument.starts_with('-');
    (word == argument || *word == "…" || is_placeholder)
        && (fills(rest, others) || (word.ends_with('…') && fills(written, others)))
}

/// The runs of a command as the README writes it.
fn runs_of(command: &str) -> Vec<&'static str> {
    let written: Vec<_> = command.split(' ').skip(1).collect();
    let runs = RUNS.iter().map(|(arguments, _)| *arguments);
    runs.filter(|run| fills(&written, &run.split(' ').collect::<Vec<_>>()))
        .collect()
}

#[test]
fn each_run_succeeds() {
    let mut reader = Reader::new();
    let events = reader.project.read_lines("experiments/data/events.jsonl");
    for name in ["old.jsonl", "new.jsonl"] {
        reader.project.write_lines(name, &events[..24]);
    }
    let traces = reader.project.read("experiments/data/langfuse.jsonl");
    reader.project.write("traces.jsonl", traces);
    reader.project.write("experiment.toml", SMALL);
    for (arguments, shown) in RUNS {
        let printed = reader.enter(&format!("reenact {arguments}"));
        assert!(is_excerpt(shown, &printed), "{arguments}:\n{printed}");
    }
}

#[test]
fn each_command_has_a_run() {
    let mut reader = Reader::new();
    let inline = (steps(&page("README.md")).into_iter()).filter(|step| step.is_inline);
    for command in inline.flat_map(|step| step.commands) {
        if !command.starts_with("reenact ") {
            reader.enter(&command);
        } else if runs_of(&command).is_empty() {
            panic!("add a run of `{command}` to RUNS");
        }
    }
}

#[test]
fn each_example_in_the_help_has_a_run() {
    for (_, help) in helps() {
        for example in help
            .lines()
            .filter_map(|line| line.strip_prefix("  reenact "))
        {
            assert!(
                RUNS.iter().any(|(run, _)| *run == example),
                "add `{example}` to RUNS"
            );
        }
    }
}

#[test]
fn a_command_written_otherwise_has_no_run() {
    assert_eq!(runs_of("reenact run FILE").len(), 3);
    for command in [
        "run",
        "run FILE FILE",
        "audit RUN --deep",
        "cache stat",
        "undo …",
    ] {
        assert!(
            runs_of(&format!("reenact {command}")).is_empty(),
            "{command}"
        );
    }
}
