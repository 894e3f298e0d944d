//! Checks a command that an experiment names, and finds any API key that was typed into it.

use reenact_providers::live::Program;

use super::secrets::names_a_key;
use crate::experiment::source::{Complaint, Source};

const KEY_PREFIXES: [&str; 5] = ["sk-", "sk_", "ghp_", "github_pat_", "xoxb-"];
/// A shorter word with such a prefix is a name, as in `sk-learn`.
const SHORTEST_BARE_KEY: usize = 16;
const SCHEMES: [&str; 2] = ["bearer", "basic"];
const SWITCHES: [&str; 4] = ["none", "off", "true", "false"];

/// The program for the setting `key`. `example` and `key_advice` complete its errors.
pub fn program(
    source: &Source,
    key: &'static str,
    command: &[String],
    [example, key_advice]: [&str; 2],
) -> Result<Program, Complaint> {
    let Some((name, arguments)) = command.split_first().filter(|(name, _)| !name.is_empty()) else {
        let message = format!("`{key}` must start with a program, as in {example}");
        return Err((key, message));
    };
    if let Some(index) = find_key(command) {
        let message = format!(
            "item {} of `{key}` would carry a key, and the command is printed and stored; keep the \
             key in an environment variable, which the program inherits{key_advice}",
            index + 1
        );
        return Err((key, message));
    }
    let folder = source.resolve(".".as_ref()).canonicalize();
    let folder =
        folder.map_err(|error| (key, format!("cannot find this file's folder: {error}")))?;
    Ok(Program {
        name: name.clone(),
        arguments: arguments.to_vec(),
        folder,
        withheld: Vec::new(),
    })
}

/// The index of the first item that holds a key. An item may be a script, a header, JSON or an address.
fn find_key(command: &[String]) -> Option<usize> {
    let mut expects_key = false;
    command.iter().position(|item| {
        let item = item.to_lowercase().replace(['"', '\''], "");
        let words = item.split(|c: char| c.is_whitespace() || "?&;,".contains(c));
        words.filter(|word| !word.is_empty()).any(|word| {
            let is_key = (expects_key && is_literal(word)) || holds_key(word);
            expects_key = announces_key(word) || (expects_key && SCHEMES.contains(&word));
            is_key
        })
    })
}

/// Whether a value is neither another option nor a variable that a shell will fill in.
fn is_literal(value: &str) -> bool {
    !(value.is_empty()
        || value.starts_with(['-', '$'])
        || SCHEMES.contains(&value)
        || SWITCHES.contains(&value))
}

/// Whether the next word is a key, as after `--token` or `Authorization:`.
fn announces_key(word: &str) -> bool {
    let is_option = word.starts_with('-') && !word.starts_with("--no-") && !word.contains('=');
    let name = word.strip_suffix(':').or(is_option.then_some(word));
    word.ends_with("bearer") || name.is_some_and(names_a_key)
}

fn holds_key(word: &str) -> bool {
    let parts: Vec<&str> = word.split(['=', ':']).collect();
    let is_bare_key = |part: &&str| {
        part.len() >= SHORTEST_BARE_KEY
            && KEY_PREFIXES.iter().any(|prefix| part.starts_with(prefix))
    };
    let login = word
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
    (parts.windows(2)).any(|pair| names_a_key(pair[0]) && is_literal(pair[1]))
        || parts.iter().any(is_bare_key)
        || login.is_some_and(|(login, _)| {
            (login.split_once(':')).is_some_and(|(_, password)| is_literal(password))
        })
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_key_is_found_however_it_is_passed() {
        for (command, expected) in [
            ("srv|--api-key|abc", Some(2)),
            ("srv|--Token=abc", Some(1)),
            ("env|API_KEY=abc|srv", Some(1)),
            ("srv|-k|sk-0123456789abcdef", Some(2)),
            ("srv|--header|Authorization: Basic abc", Some(2)),
            ("srv|--header|X-Api-Key:abc", Some(2)),
            ("srv|http://localhost/mcp?a=1&key=abc", Some(1)),
            ("srv|postgres://me:abc@localhost/db", Some(1)),
            (r#"srv|{"apiKey": "abc"}"#, Some(1)),
            ("sh|-c|srv --password 'abc'", Some(2)),
            (r#"sh|-c|srv --api-key "$SEARCH_KEY""#, None),
            ("srv|--header|Authorization: Bearer ${TOKEN}", None),
            ("docker|run|-e|API_KEY|image:1", None),
            ("srv|--token-file|t.txt|--max-tokens|9|sk-learn", None),
            ("srv|--no-auth|docs|--auth|none", None),
            ("srv|http://localhost:80/a@b", None),
        ] {
            let items: Vec<String> = command.split('|').map(str::to_owned).collect();
            assert_eq!(find_key(&items), expected, "{command}");
        }
    }
}
