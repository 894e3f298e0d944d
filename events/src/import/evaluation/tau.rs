//! A simulation in the results of tau2-bench.

use serde_json::{Value, json};

use super::ending::end_with_model;
use crate::import::list::Layout;
use crate::import::shapes::Prompt;
use crate::import::value::{count, text};

pub(super) const LAYOUT: Layout = Layout {
    list: &["simulations"],
    header: &["info"],
};

pub(super) fn event(header: &Value, simulation: Value) -> Result<Value, String> {
    let (agent, environment) = (
        &header["info"]["agent_info"],
        &header["info"]["environment_info"],
    );
    let mut prompt = Prompt::read(&simulation["messages"])?;
    end_with_model(&mut prompt.messages);
    prompt.fill_system(&environment["policy"]);
    prompt.add_settings(&agent["llm_args"]);
    let tool = |(name, tool): (&String, &Value)| json!({"name": name, "description": tool["doc"], "parameters": tool["params"]});
    prompt.add_tools(
        &environment["tool_defs"]
            .as_object()
            .into_iter()
            .flatten()
            .map(tool)
            .collect(),
    );
    let task = text(&simulation, &["task_id"]);
    let id = (task.as_ref().zip(count(&simulation, &["trial"])))
        .map(|(task, trial)| format!("{task}:{trial}"));
    Ok(json!({
        "id": id.or_else(|| text(&simulation, &["id"])),
        "conversation": task,
        "model": agent["llm"],
        "time": simulation["start_time"],
        "scores": {"reward": simulation["reward_info"]["reward"]},
        "params": prompt.params,
        "tools": prompt.tools,
        "messages": prompt.messages,
    }))
}
