//! Chooses tools and fills in their arguments.

use std::cmp::Reverse;

use reenact_wire::{Block, Tool, ToolCall};
use serde_json::{Value, json};

use super::{profile::Profile, question::Question, text};
use crate::dice::Dice;

const MAX_RELEVANT_CALLS: usize = 3;
const FREE_TEXT_NAMES: [&str; 6] = ["query", "question", "search", "text", "keyword", "topic"];

/// Calls to the tools that fit the question best, and sometimes to one that does not.
pub(super) fn calls(
    profile: &Profile,
    question: &Question,
    tools: &[Tool],
    dice: Dice,
) -> Vec<Block> {
    let mut ranked: Vec<_> = tools
        .iter()
        .map(|tool| {
            let description = tool.description.as_deref().unwrap_or_default();
            let fit = question.overlap(&format!("{} {description}", tool.name));
            (fit, tool)
        })
        .collect();
    ranked.sort_by_key(|&(fit, _)| Reverse(fit));
    // One shared word is a reason to call a tool only when no tool shares more.
    let needed = ranked.first().map_or(1, |&(best, _)| best.clamp(1, 2));
    let fitting = ranked.partition_point(|&(fit, _)| fit >= needed);
    let (relevant, others) = ranked.split_at(fitting.min(MAX_RELEVANT_CALLS));
    let stray_call = others.iter().find(|(_, tool)| {
        dice.on("stray")
            .on(&tool.name)
            .chance(profile.stray_call_rate)
    });
    relevant
        .iter()
        .chain(stray_call)
        .map(|(_, tool)| {
            let arguments = match tool.parameters.as_deref() {
                Some(schema) if schema["properties"].is_object() => {
                    fill(profile, question, "", schema)
                }
                _ => json!({}),
            };
            call(&tool.name, &arguments, dice)
        })
        .collect()
}

pub(super) fn call(name: &str, arguments: &Value, dice: Dice) -> Block {
    Block::ToolCall(ToolCall {
        id: format!("call_{}", dice.on("call").on(name).hex()),
        name: name.to_owned(),
        arguments: arguments.to_string().into(),
        extra: None,
    })
}

/// A value of the schema's type for the field `name`, taken from the question.
pub(super) fn fill(profile: &Profile, question: &Question, name: &str, schema: &Value) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        let mentioned = choices
            .iter()
            .find(|choice| choice.as_str().is_some_and(|word| question.mentions(word)));
        return mentioned.or(choices.first()).cloned().unwrap_or_default();
    }
    if let Some(properties) = schema["properties"].as_object() {
        let required = schema["required"].as_array();
        return properties
            .iter()
            .filter(|(key, _)| required.is_none_or(|keys| keys.iter().any(|name| name == *key)))
            .map(|(key, schema)| (key.clone(), fill(profile, question, key, schema)))
            .collect();
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("object") => json!({}),
        Some("array") => json!([fill(profile, question, name, &schema["items"])]),
        Some("boolean") => json!(false),
        Some("integer" | "number") => text::words(question.text)
            .find_map(|word| text::plain(word).parse::<i64>().ok())
            .unwrap_or(1)
            .into(),
        _ => string(profile, question, &name.to_lowercase()).into(),
    }
}

fn string(profile: &Profile, question: &Question, name: &str) -> String {
    let free_text = name == "q" || FREE_TEXT_NAMES.iter().any(|part| name.contains(part));
    if free_text && !profile.rewords {
        return question.text.to_owned();
    }
    let keywords: Vec<_> = text::words(question.text)
        .filter(|word| text::is_keyword(word))
        .collect();
    if free_text {
        return keywords.join(" ");
    }
    let (figures, names): (Vec<_>, Vec<_>) =
        text::fact_words(question.text).partition(|word| text::has_digit(word));
    let identifier = figures
        .iter()
        .find(|word| word.contains(char::is_alphabetic));
    match identifier.or(figures.first()) {
        Some(identifier) => (*identifier).to_owned(),
        None if names.is_empty() => keywords.join(" "),
        None => names.join(" "),
    }
}
