//! How a trial differs from the control's, for a terminal.

use serde_json::Value;

use crate::show::difference::Difference;
use crate::show::page::Page;

pub fn write(page: &mut Page, control: &str, difference: &Difference) {
    page.heading(format!("How it differs from {control}"));
    let written = |value: &Option<Value>| value.as_ref().map_or("unset".into(), Value::to_string);
    let settings = (difference.settings.iter()).map(|setting| {
        let (theirs, ours) = (written(&setting.control), written(&setting.trial));
        format!("{}: {theirs} → {ours}", setting.name)
    });
    let lists = [
        ("settings", settings.collect::<Vec<_>>().join("\n")),
        ("tools added", difference.tools_added.join(", ")),
        ("tools removed", difference.tools_removed.join(", ")),
    ];
    let has_same_tools = lists[1..].iter().all(|(_, names)| names.is_empty())
        && !difference.tools_reordered
        && difference.tool_definitions.is_empty();
    let same = [
        (difference.settings.is_empty(), "model and settings"),
        (has_same_tools, "tools"),
        (difference.prompt.is_empty(), "prompt"),
        (difference.evidence.is_empty(), "tool calls and results"),
    ];
    let same = Vec::from_iter(
        same.iter()
            .filter_map(|&(is_same, what)| is_same.then_some(what)),
    );
    for (caption, text) in lists.iter().filter(|(_, text)| !text.is_empty()) {
        page.quote(caption, text);
    }
    if difference.tools_reordered {
        page.paragraph("The tools that both have come in another order.");
    }
    let diffs = [
        ("The tools' definitions", &difference.tool_definitions),
        ("The prompt", &difference.prompt),
        ("What it fetched", &difference.evidence),
    ];
    for (what, hunks) in diffs.iter().filter(|(_, hunks)| !hunks.is_empty()) {
        page.paragraph(format!("{what} (- only in {control}, + only here):"));
        hunks.iter().for_each(|hunk| page.hunk(hunk));
    }
    if !same.is_empty() {
        page.paragraph(format!("The same in both: {}.", same.join("; ")));
    }
}
