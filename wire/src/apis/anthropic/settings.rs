//! Generation settings as this API spells them.

use serde_json::{Value, json};

use super::schema;
use crate::params::{Choice, Format, ONE_CALL, set};
use crate::spec::{CapField, Field, SettingRules};
use crate::{Dialect, Params};

pub(crate) const RULES: SettingRules = SettingRules {
    own_keys: &[
        "top_k",
        "thinking",
        "output_config",
        "inference_geo",
        "speed",
        "mcp_servers",
        "context_management",
    ],
    foreign_fields: &[],
    only_for_claude: &[],
    settle_thinking: |_, _, _| None,
    refuses: |_, _, _| false,
    forces_with_budget: false,
    max_temperature: 1.0,
    verbosity_key: None,
    cap,
    stop_key: "stop_sequences",
    keep_stops: |_, stops| stops.retain(|stop| !stop.trim().is_empty()),
    effort,
    format,
    rewrites_schema: |logged| schema::rewrite(logged) != *logged,
    schema_fault: schema::fault,
    write_choice,
};

/// A cap is required. It covers thinking, and must exceed the budget for that.
fn cap(dialect: &Dialect, cap: Option<u64>, budget: Option<u64>) -> CapField {
    let default = dialect.default_max_tokens;
    let thinking = budget.filter(|&budget| budget >= default).unwrap_or(0);
    Some((
        "max_tokens",
        cap.unwrap_or(default.saturating_add(thinking)),
    ))
}

fn effort(effort: &Value) -> Field {
    match effort.as_str() {
        Some("none") => ("thinking", json!({"type": "disabled"})),
        Some("minimal") => ("output_config.effort", json!("low")),
        _ => ("output_config.effort", effort.clone()),
    }
}

fn format(format: &Format) -> Option<Field> {
    let Format::Schema { schema, .. } = format else {
        return None;
    };
    let value = json!({"type": "json_schema", "schema": schema::rewrite(schema)});
    Some(("output_config.format", value))
}

/// Parallel calls are turned off inside `tool_choice`.
fn write_choice(sent: &mut Params, choice: Option<Choice>, parallel: Option<bool>) {
    let one_call = parallel == Some(false) && choice != Some(Choice::None);
    let value = match choice {
        None if !one_call => return,
        None | Some(Choice::Auto) => json!({"type": "auto"}),
        Some(Choice::None) => json!({"type": "none"}),
        Some(Choice::Any) => json!({"type": "any"}),
        Some(Choice::Named(name)) => json!({"type": "tool", "name": name}),
    };
    set(sent, "tool_choice", value);
    if one_call {
        set(sent, ONE_CALL, true.into());
    }
}
