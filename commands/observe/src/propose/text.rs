//! Writes names and comments so that no text from a log can change what the TOML means.

use super::profile::SEED;

const COMMENT_WIDTH: usize = 100;

/// A filter value that matches any of these names.
pub fn any_of(names: &[String]) -> String {
    match names {
        [name] => quoted(name),
        _ => format!(
            "[{}]",
            Vec::from_iter(names.iter().map(|name| quoted(name))).join(", ")
        ),
    }
}

/// A TOML string on one line, which can also be a key. TOML accepts JSON's escapes, but also needs
/// DEL escaped.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\u{7f}', "\\u007F")
}

/// Wraps text as a TOML comment. Control characters are dropped, so that a name from a log cannot
/// end the comment.
pub fn comment(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
    {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COMMENT_WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("# {word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// The keys at the top of every proposal.
pub fn opening(events: &str, margin: f64, budget_usd: Option<f64>) -> String {
    let budget = match budget_usd {
        Some(usd) => {
            format!("budget_usd = {usd} # a hard cap, a quarter over the plan's highest estimate\n")
        }
        None => {
            comment("A budget needs every model's price. With those given, cap the spend:")
                + "# budget_usd = 25\n"
        }
    };
    format!(
        "events = {}\nseed = {SEED}\nmargin = {margin:?} # the share of events whose loss would matter\n\
         stop_early = true # a variant stops once its verdict is settled\n\n{budget}",
        quoted(events)
    )
}
