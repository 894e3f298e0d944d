//! The command to run after an import.

use reenact_document::shell_word;
use std::path::Path;

use super::options::Options;
use crate::cell::{DateOrder, Decimal};
use crate::input::is_standard_input;

/// What decides the command that follows an import.
pub(super) struct Written {
    pub models: usize,
    /// Whether every event has all that planning a replay needs, with a cost that can be bounded.
    pub is_replayable: bool,
    /// Whether some flags say yes, some say no and some are blank, which `observe` may ask about.
    pub has_unrated: bool,
}

/// The command for the events that were written.
pub(super) fn after_events(options: &Options, written: &Written) -> String {
    let mut observe = format!("reenact observe {}", path(&options.output));
    if written.has_unrated {
        observe += " --blank-flags unknown";
    }
    // A proposal reads its events again, and never replaces a file.
    let can_propose = written.is_replayable
        && !is_standard_input(&options.output)
        && !Path::new("experiment.toml").exists();
    match written.models {
        0 => format!("{} --model NAME", again(options, &[])),
        2 if can_propose => format!("{observe} --propose experiment.toml"),
        _ => observe,
    }
}

/// The same import, with these rules in place of any that said where the text is.
pub(super) fn with_rules(options: &Options, rules: &[String]) -> String {
    let rules: Vec<_> = rules
        .iter()
        .map(|rule| format!("--map {}", shell_word(rule)))
        .collect();
    format!(
        "{} {}",
        again(options, &["messages", "question", "answer"]),
        rules.join(" ")
    )
}

fn again(options: &Options, replaced: &[&str]) -> String {
    let Options {
        files,
        output,
        rules,
        system,
        tools,
        model,
        feedback,
        each_turn,
        decimal,
        dates,
    } = options;
    let mut words = vec!["reenact import".to_owned()];
    words.extend(files.iter().map(|file| path(file)));
    words.push(format!("-o {}", path(output)));
    let rules = rules
        .iter()
        .filter(|rule| !replaced.contains(&&*rule.field));
    words.extend(rules.map(|rule| {
        format!(
            "--map {}",
            shell_word(&format!("{}={}", rule.field, rule.path))
        )
    }));
    words.extend(system.iter().map(|file| format!("--system {}", path(file))));
    words.extend(tools.iter().map(|file| format!("--tools {}", path(file))));
    words.extend(
        model
            .iter()
            .map(|name| format!("--model {}", shell_word(name))),
    );
    words.extend(
        feedback
            .iter()
            .map(|file| format!("--feedback {}", path(file))),
    );
    words.extend(each_turn.then(|| "--each-turn".into()));
    words.extend(decimal.map(|mark| match mark {
        Decimal::Point => "--decimal point".into(),
        Decimal::Comma => "--decimal comma".into(),
    }));
    words.extend(dates.map(|order| match order {
        DateOrder::DayFirst => "--dates day-first".into(),
        DateOrder::MonthFirst => "--dates month-first".into(),
    }));
    words.join(" ")
}

fn path(path: &Path) -> String {
    match path.display().to_string() {
        path if path.starts_with('-') && path != "-" => shell_word(&format!("./{path}")),
        path => shell_word(&path),
    }
}
