"""A small parts assistant behind a canary, and 200 users who each ask it one question.

    python3 assistant.py BASE_URL

To adopt the proxy, an application does what `ask` and `flag` do: it calls the proxy's base URL,
names its user, keeps the reply's event id, and posts that id when the user flags the answer.
"""

import argparse
import json
import random
import sys
from email.message import Message
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

Json = dict[str, Any]

USERS = 200
MAX_CALLS = 5
MODEL = "heron-1"
RULES = "You answer questions about parts. Quote the records exactly."
LOOKUPS = {
    "pricing": ["list price", "volume discount"],
    "inventory": ["stock level", "delivery time"],
}
SKU = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"Look up the {' and '.join(fields)}.",
            "parameters": SKU,
        },
    }
    for name, fields in LOOKUPS.items()
]
# The canary is on this machine, so calls to it skip any HTTP_PROXY.
HTTP = build_opener(ProxyHandler({}))


def record(sku: str) -> dict[str, str]:
    """Stands in for a database."""
    dice = random.Random(sku)
    return {
        "list price": f"${3 + 90 * dice.random():.2f}",
        "volume discount": f"{5 + int(20 * dice.random())}%",
        "stock level": f"{100 + int(800 * dice.random())} units",
        "delivery time": f"{2 + int(30 * dice.random())} days",
    }


def run_tool(call: Json) -> Json:
    """Answers one of the model's tool calls."""
    part = record(json.loads(call["function"]["arguments"])["sku"])
    lines = [f"The {field} is {part[field]}." for field in LOOKUPS[call["function"]["name"]]]
    return {"role": "tool", "tool_call_id": call["id"], "content": "\n".join(lines)}


def post(url: str, body: Json, headers: dict[str, str]) -> tuple[Json, Message]:
    """Returns the reply's body and headers."""
    headers = {"content-type": "application/json", **headers}
    with HTTP.open(Request(url, json.dumps(body).encode(), headers), timeout=60) as response:
        return json.load(response), response.headers


def ask(base_url: str, user: str, question: str) -> tuple[str, str]:
    """The application's tool loop. It returns the answer, and the id of the turn's event."""
    messages = [{"role": "system", "content": RULES}, {"role": "user", "content": question}]
    for _ in range(MAX_CALLS):
        body = {"model": MODEL, "messages": messages, "tools": TOOLS}
        reply, headers = post(f"{base_url}/chat/completions", body, {"x-reenact-user": user})
        message = reply["choices"][0]["message"]
        if not message.get("tool_calls"):
            return message["content"], headers["x-reenact-event"]
        messages += [message, *map(run_tool, message["tool_calls"])]
    raise RuntimeError(f"no answer after {MAX_CALLS} calls")


def flag(base_url: str, event: str) -> None:
    """What the application does on a thumb down."""
    post(f"{base_url}/feedback", {"id": event, "corrected": True}, {})


def visit(base_url: str, number: int) -> bool:
    """One user, who flags an answer that lacks or misquotes a figure. Returns whether they did."""
    sku = f"KX-{4000 + 7 * number}"
    fields = list(LOOKUPS.values())[number % len(LOOKUPS)]
    question = f"What are the {' and '.join(fields)} of {sku}?"
    answer, event = ask(base_url, f"user-{number}", question)
    is_wrong = any(f" {record(sku)[field]}" not in answer for field in fields)
    if is_wrong:
        flag(base_url, event)
    return is_wrong


def main() -> None:
    parser = argparse.ArgumentParser(description="Sends simulated users through a canary.")
    parser.add_argument("base_url", help="the base URL that `reenact canary serve` prints")
    base_url = parser.parse_args().base_url.rstrip("/")
    try:
        flagged = sum(visit(base_url, number) for number in range(USERS))
    except HTTPError as error:
        sys.exit(f"{error.url} answered {error.code}: {error.read().decode()}")
    except (OSError, ValueError) as error:
        sys.exit(f"cannot call {base_url}: {error}; give the URL that `reenact canary serve` prints")
    print(f"{USERS} users asked, and {flagged} flagged their answer.")


if __name__ == "__main__":
    main()
