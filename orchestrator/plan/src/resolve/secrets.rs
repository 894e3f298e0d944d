//! Finds an API key that was typed into a provider's settings.

use crate::experiment::settings::ProviderSettings;
use crate::experiment::source::Complaint;

/// A key in the file would not be recognised as a secret, so it could leak into messages.
pub fn check_no_secrets(settings: &ProviderSettings) -> Result<(), Complaint> {
    const FIX: &str =
        "keep the key in an environment variable, and give that variable's name as `api_key_env`";
    if settings
        .api_key_env
        .as_deref()
        .is_some_and(|name| !is_variable_name(name))
    {
        return Err((
            "api_key_env",
            format!("`api_key_env` is not a variable's name; {FIX}"),
        ));
    }
    let carries_key = |(name, value): &(&String, &String)| {
        let value = value.to_lowercase();
        names_a_key(name)
            || ["bearer ", "basic "]
                .iter()
                .any(|start| value.starts_with(start))
    };
    for (key, table) in [("headers", &settings.headers), ("query", &settings.query)] {
        if let Some((name, _)) = table.iter().find(carries_key) {
            return Err((
                key,
                format!("`{name}` would carry a key; {FIX} (`api_key_header` names its header)"),
            ));
        }
    }
    Ok(())
}

pub fn names_a_key(name: &str) -> bool {
    let name = name.to_lowercase();
    [
        "auth",
        "authorization",
        "key",
        "token",
        "secret",
        "password",
    ]
    .iter()
    .any(|end| name.ends_with(end))
}

/// Whether a text looks like an environment variable's name, and not like a secret.
pub fn is_variable_name(name: &str) -> bool {
    let looks_like_key = name.len() >= 32 && name.contains(|c: char| c.is_ascii_lowercase());
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    !name.is_empty() && is_plain && !looks_like_key
}
