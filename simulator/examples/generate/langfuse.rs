//! A turn of the sales assistant as Langfuse would trace it.

use reenact_simulator::sample::{Profile, Retrieval, Turn};
use reenact_wire::{Role, write_messages, write_tools};
use serde_json::{Value, json};

/// The shape of a trace download: a generation for each call, and the user's thumb as a score.
pub(super) fn trace(turn: &Turn, model: &Profile) -> Value {
    let (request, usages) = turn.run(model, Retrieval::Tools);
    let messages = &request.messages;
    let id = turn.dice.on("trace").hex();
    let minute = turn.time().replace("00Z", "");
    let at = |ms: u64| format!("{minute}{:02}.{:03}Z", ms / 1000, ms % 1000);
    let replies = (0..messages.len()).filter(|&index| messages[index].role == Role::Assistant);
    let mut clock = 0;
    let generations = replies.zip(usages).map(|(index, usage)| {
        let dice = turn.dice.on("generation").nth(index as u64);
        let start = clock;
        clock += 18 * usage.output + dice.between(150, 450);
        json!({
            "id": dice.hex(),
            "traceId": id,
            "type": "GENERATION",
            "startTime": at(start),
            "endTime": at(clock),
            "model": model.name,
            "modelParameters": request.params,
            "input": {
                "messages": write_messages(&messages[..index]),
                "tools": write_tools(&request.tools),
            },
            "output": write_messages(&messages[index..=index])[0],
            "usageDetails": {"input": usage.input, "output": usage.output},
        })
    });
    let is_flagged = messages.last().is_some_and(|answer| turn.flags(answer));
    let thumb = json!({
        "name": "user-feedback",
        "source": "API",
        "dataType": "BOOLEAN",
        "value": u8::from(!is_flagged),
        "traceId": id,
    });
    json!({
        "trace": {"id": id, "name": "sales-assistant", "timestamp": at(0), "scores": [thumb]},
        "observations": generations.collect::<Value>(),
    })
}
