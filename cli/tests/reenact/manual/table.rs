//! The commands in the README's table and sentences, with their placeholders filled in.

use super::{
    markdown::{self, is_command, spans},
    page,
    reader::{Reader, is_excerpt, steps},
};
use crate::harness::Project;

const SMALL: &str = r#"
events = "few.jsonl"
providers.sim = { api = "openai-chat", simulator = {} }
models.heron-1 = { provider = "sim", price = { input = 3, output = 15 } }
models.lantern-1 = { provider = "sim", price = { input = 1, output = 5 } }
variants = [{ name = "decoys", decoys = { count = 3 } }]
judges = [{ model = "lantern-1" }]
"#;

/// Arguments that are run in this order, each with an excerpt of what it prints.
#[rustfmt::skip]
const RUNS: &[(&str, &str)] = &[
    ("init example", "Wrote experiment.toml, … reenact run example/experiment.toml"),
    ("import experiments/data/langfuse.jsonl -o events.jsonl", "Wrote 80 events"),
    ("observe events.jsonl --propose proposed.toml", "Users flagged … Wrote proposed.toml."),
    ("plan small.toml", "decoys … Nothing was sent."),
    ("plan small.toml --check", "Every model did what a run will need."),
    ("run small.toml --batch --out whole", "decoys is inconclusive:"),
    ("run small.toml --shard 0/2 --out first", "Shard 0/2 has run its share,"),
    ("run small.toml --shard 1/2 --out second", "Shard 1/2 has run its share,"),
    ("merge first second --out merged", "decoys is inconclusive:"),
    ("compare few.jsonl few.jsonl", "candidate is inconclusive:"),
    ("report whole merged", "2 runs: no check or gate failed."),
    ("report whole --html report.html", "The page is report.html"),
    ("export whole merged -o rows.parquet", "rows to rows.parquet."),
    ("explain whole", "0 of 4 answers broke"),
    ("show whole e001", "Event e001, arm decoys,"),
    ("diff whole merged", "No change in a score is shown."),
    ("audit whole", "Passed."),
    ("power --rates 3%,16%", "85 events an arm"),
    ("label whole", "Wrote 4 pairs to pairs.csv."),
    ("calibrate whole", "Judges: small … 4 pairs,"),
    ("canary serve experiments/canary/canary.toml", "Listening on"),
    ("canary report experiments/canary/canary.toml", "Keep going:"),
    ("cache stats", "The cache holds"),
    ("schema", r#""title": "Reenact event","#),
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

fn rows() -> Vec<String> {
    let readme = markdown::prose(&page("README.md"));
    let rows = readme
        .lines()
        .filter(|line| line.starts_with("| `reenact "));
    rows.map(str::to_owned).collect()
}

#[test]
fn each_run_succeeds() {
    let mut reader = Reader::new();
    let events = reader.project.read_lines("experiments/data/events.jsonl");
    reader.project.write_lines("few.jsonl", &events[..4]);
    reader.project.write("small.toml", SMALL);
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
fn each_option_in_a_row_has_a_run() {
    for row in rows() {
        let commands = spans(&row).filter(|span| is_command(span));
        let runs: Vec<_> = commands.flat_map(|span| runs_of(&span)).collect();
        for span in spans(&row).filter(|span| span.starts_with('-')) {
            let option = span.split(' ').next().unwrap();
            let is_run = runs.iter().any(|run| is_excerpt(option, run));
            assert!(is_run, "add a run with {option} to RUNS, for {row}");
        }
    }
}

#[test]
fn the_table_names_every_command() {
    let help = Project::empty().reenact("--help").exits(0).stdout;
    let lines = help.split_once("Commands:\n").unwrap().1.lines();
    let names = (lines.take_while(|line| !line.is_empty()))
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let written: Vec<_> = spans(&rows().concat()).collect();
    for name in names.filter(|name| !["", "help"].contains(name)) {
        let is_named = |span: &String| is_excerpt(&format!("reenact {name}"), span);
        assert!(written.iter().any(is_named), "no row has `reenact {name}`");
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
