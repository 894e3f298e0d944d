//! How a trial differs from the control's, for a terminal.

use serde_json::Value;

use crate::show::difference::Difference;
use crate::show::page::Page;

pub fn write(page: &mut Page, control: &str, difference: &Difference) {
    page.own(|it| it.heading(format!("How it differs from {control}")));
    let written = |value: &Option<Value>| value.as_ref().map_or("unset".into(), Value::to_string);
    let settings = (difference.settings.iter()).map(|it| {
        format!(
            "{}: {} → {}",
            it.name,
            written(&it.control),
            written(&it.trial)
        )
    });
    let lists = [
        ("settings", settings.collect::<Vec<_>>().join("\n")),
        ("tools added", difference.tools_added.join(", ")),
        ("tools removed", difference.tools_removed.join(", ")),
    ];
    let mut same = Vec::new();
    same.extend(
        difference
            .settings
            .is_empty()
            .then_some("model and settings"),
    );
    let has_same_tools = lists[1..].iter().all(|(_, names)| names.is_empty());
    let has_same_tools = has_same_tools && !difference.tools_reordered;
    same.extend((has_same_tools && difference.tool_definitions.is_empty()).then_some("tools"));
    same.extend(difference.prompt.is_empty().then_some("prompt"));
    same.extend(
        difference
            .evidence
            .is_empty()
            .then_some("tool calls and results"),
    );
    for (caption, text) in lists.iter().filter(|(_, text)| !text.is_empty()) {
        page.quote(caption, text);
    }
    if difference.tools_reordered {
        page.own(|it| it.paragraph("The tools that both have come in another order."));
    }
    let diffs = [
        ("The tools' definitions", &difference.tool_definitions),
        ("The prompt", &difference.prompt),
        ("What it fetched", &difference.evidence),
    ];
    for (what, hunks) in diffs.iter().filter(|(_, hunks)| !hunks.is_empty()) {
        page.own(|it| it.paragraph(format!("{what} (- only in {control}, + only here):")));
        hunks.iter().for_each(|hunk| page.hunk(hunk));
    }
    if !same.is_empty() {
        page.own(|it| it.paragraph(format!("The same in both: {}.", same.join("; "))));
    }
}
