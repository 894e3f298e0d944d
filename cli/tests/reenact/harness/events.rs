//! Logged events with two facts each: a price and a count.

use serde_json::{Value, json};

/// Event `e{n}`: model `old` is asked about item `B-{n}`, calls `price` of its three tools, and answers.
pub fn sale(n: usize) -> Value {
    let (price, count) = (1000 + 50 * n, 40 + n);
    let tool = |name: &str| {
        let parameters = json!({"type": "object", "properties": {"sku": {"type": "string"}}});
        json!({"type": "function", "function": {"name": name, "description": "Looks it up.", "parameters": parameters}})
    };
    let call = json!({"name": "price", "arguments": format!(r#"{{"sku":"B-{n}"}}"#)});
    json!({
        "id": format!("e{n}"),
        "model": "old",
        "params": {"max_tokens": 100},
        "tools": [tool("weather"), tool("price"), tool("calendar")],
        "messages": [
            {"role": "system", "content": "You help the sales team."},
            {"role": "user", "content": format!("What is the cost of B-{n}?")},
            {"role": "assistant", "tool_calls": [{"id": "t1", "type": "function", "function": call}]},
            {"role": "tool", "tool_call_id": "t1", "content": format!("listed at ${price} a drum; {count} in stock")},
            {"role": "assistant", "content": format!("It is ${price} a drum, and we have {count} in stock.")},
        ],
    })
}

/// Events `e1` to `e{count}`.
pub fn sales(count: usize) -> Vec<Value> {
    (1..=count).map(sale).collect()
}
