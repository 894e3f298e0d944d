//! Tells whether two names refer to the same model.

/// A dated or prefixed form of a name is the same model; two different dates are not.
pub fn same_model(a: &str, b: &str) -> bool {
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let ((a, a_date), (b, b_date)) = (split_date(bare(&a)), split_date(bare(&b)));
    let prefixed = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|prefix| prefix.ends_with(['.', ':']))
    };
    (a == b || prefixed(a, b) || prefixed(b, a))
        && (a_date.is_empty() || b_date.is_empty() || a_date == b_date)
}

/// The name without a router's prefix, a file's path, or a tag that gives no version.
fn bare(name: &str) -> &str {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let tags = [".gguf", ":latest", "-latest", "-v1:0"];
    tags.iter()
        .find_map(|tag| name.strip_suffix(tag))
        .unwrap_or(name)
}

/// Splits off a trailing `-2026-04-01`, `-20260401`, `@20260401` or `-0401`, as its digits.
fn split_date(name: &str) -> (&str, String) {
    for shape in ["-0000-00-00", "-00000000", "@00000000", "-0000"] {
        let at = name.len().checked_sub(shape.len());
        let Some((stem, tail)) = at.and_then(|at| name.split_at_checked(at)) else {
            continue;
        };
        let digits_masked = tail
            .chars()
            .map(|c| if c.is_ascii_digit() { '0' } else { c });
        if digits_masked.eq(shape.chars()) {
            return (stem, tail.chars().filter(char::is_ascii_digit).collect());
        }
    }
    (name, String::new())
}

#[cfg(test)]
mod tests {

    use super::same_model;

    #[test]
    fn dated_and_prefixed_forms_are_the_same_model() {
        for (asked, served) in [
            ("gpt-4o", "gpt-4o-2024-08-06"),
            ("gpt-4", "gpt-4-0613"),
            ("gpt-4o", "openai/GPT-4o"),
            ("claude-opus-4-5", "claude-opus-4-5@20251101"),
            (
                "claude-opus-4-5",
                "us.anthropic.claude-opus-4-5-20251101-v1:0",
            ),
            ("claude-3-5-haiku-latest", "claude-3-5-haiku-20241022"),
            ("small", "/models/small.gguf"),
            ("modèle", "modèle:latest"),
        ] {
            assert!(
                same_model(asked, served) && same_model(served, asked),
                "{served}"
            );
        }
    }

    #[test]
    fn other_sizes_versions_and_dates_are_not() {
        for (asked, served) in [
            ("gpt-4o", "gpt-4o-mini-2024-07-18"),
            ("gpt-4", "gpt-4.1"),
            ("claude-opus-4", "claude-opus-4-5"),
            ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
            ("mini", "gpt-4o-mini"),
            ("llama3:8b", "llama3:70b"),
            ("old", ""),
        ] {
            assert!(
                !same_model(asked, served) && !same_model(served, asked),
                "{served}"
            );
        }
    }
}
