//! Tells which models are related, since judges favour their own family's answers.

/// The name prefixes of each family.
const FAMILIES: [(&[&str], &str); 6] = [
    (&["claude", "opus", "sonnet", "haiku"], "claude"),
    (&["gpt", "chatgpt"], "gpt"),
    (&["gemini", "gemma", "codegemma"], "gemini"),
    (&["llama", "codellama"], "llama"),
    (&["qwen", "qwq"], "qwen"),
    (&["mistral", "mixtral", "ministral", "codestral"], "mistral"),
];

/// A model's family, in lower case: a known one, else the leading word of its name.
pub fn family(model: &str) -> String {
    let model = model.trim().to_lowercase();
    let name = without_vendor(&model);
    let words = || {
        name.split(|character: char| !character.is_alphanumeric())
            .filter(|word| !word.is_empty())
    };
    let known = words().enumerate().find_map(|(place, word)| {
        let o_series = place == 0 && letters(word) == "o" && word.len() > 1;
        let listed = FAMILIES
            .iter()
            .find(|(marks, _)| marks.contains(&letters(word)));
        listed
            .map(|(_, family)| *family)
            .or(o_series.then_some("gpt"))
    });
    let leading = || {
        words().next().map(|word| {
            if letters(word).len() > 1 {
                letters(word)
            } else {
                word
            }
        })
    };
    known.or_else(leading).unwrap_or(name).to_owned()
}

fn letters(word: &str) -> &str {
    word.split(char::is_numeric).next().unwrap_or(word)
}

/// Removes `anthropic/`, `us.anthropic.` and `ft:`, but not the start of `qwen2.5` or `phi.gguf`.
fn without_vendor(model: &str) -> &str {
    let mut name = model
        .rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(model);
    name = name.strip_prefix("ft:").unwrap_or(name);
    while let Some((vendor, rest)) = name.split_once('.')
        && vendor.chars().all(char::is_alphabetic)
        && rest.contains('-')
        && letters(rest.split('-').next().unwrap_or(rest)).len() > 1
    {
        name = rest;
    }
    name
}
