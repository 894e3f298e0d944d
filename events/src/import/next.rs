//! The command to run after an import.

use std::path::Path;

use super::options::Options;
use crate::cell::{DateOrder, Decimal};

/// The command for events that name this many models.
pub(super) fn after_events(options: &Options, models: usize) -> String {
    let observe = format!("reenact observe {}", path(&options.output));
    match models {
        0 => format!("{} --model NAME", again(options, &[])),
        // A proposal compares two models, and never replaces a file.
        2 if !Path::new("experiment.toml").exists() => {
            format!("{observe} --propose experiment.toml")
        }
        _ => observe,
    }
}

/// The same import, with these rules in place of any that said where the text is.
pub(super) fn with_rules(options: &Options, rules: &[String]) -> String {
    let rules: Vec<_> = rules
        .iter()
        .map(|rule| format!("--map {}", quoted(rule)))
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
    words.extend(
        rules.map(|rule| format!("--map {}", quoted(&format!("{}={}", rule.field, rule.path)))),
    );
    words.extend(system.iter().map(|file| format!("--system {}", path(file))));
    words.extend(tools.iter().map(|file| format!("--tools {}", path(file))));
    words.extend(model.iter().map(|name| format!("--model {}", quoted(name))));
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
    quoted(&path.display().to_string())
}

/// A word as a shell needs it.
fn quoted(word: &str) -> String {
    match word
        .chars()
        .all(|letter| letter.is_alphanumeric() || "/._-=".contains(letter))
    {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
