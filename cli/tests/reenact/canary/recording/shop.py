"""A shop assistant on the official SDKs, which knows of the proxy only by its base URL.

    shop.py LOOP ORIGIN MODEL PRODUCT...

For each product it streams a tool loop, and prints the answer and each reply's event id as JSON.
It flags the first answer, if that came with an id.
"""

import json
import sys
import urllib.request
from typing import Any

import anthropic
import openai

LOOP, ORIGIN, MODEL, *PRODUCTS = sys.argv[1:]
SYSTEM = "You are a sales assistant. Use the tools to look up prices."
TOOL = {"name": "get_price", "description": "Get the price of a product."}
SCHEMA = {
    "type": "object",
    "properties": {"product": {"type": "string"}},
    "required": ["product"],
}
MOST_CALLS = 3

Ids = list[str | None]


def price(arguments: Any) -> str:
    product = str(arguments.get("product"))
    return json.dumps({"price": f"${20 + sum(product.encode()) % 70}.50"})


def messages_loop(question: str, ids: Ids) -> str:
    client = anthropic.Anthropic(base_url=ORIGIN, api_key="test")
    messages: list[Any] = [{"role": "user", "content": question}]
    for _ in range(MOST_CALLS):
        with client.messages.stream(
            model=MODEL,
            max_tokens=48,
            system=SYSTEM,
            tools=[{**TOOL, "input_schema": SCHEMA}],
            messages=messages,
            extra_body={"temperature": 0},
        ) as stream:
            reply = stream.get_final_message()
            ids.append(stream.response.headers.get("x-reenact-event"))
        results = [
            {"type": "tool_result", "tool_use_id": it.id, "content": price(it.input)}
            for it in reply.content
            if it.type == "tool_use"
        ]
        if not results:
            return "".join(it.text for it in reply.content if it.type == "text")
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": results})
    return ""


def openai_client(ids: Ids) -> openai.OpenAI:
    def note(response: Any) -> None:
        if response.is_success:
            ids.append(response.headers.get("x-reenact-event"))

    http = openai.DefaultHttpxClient(event_hooks={"response": [note]})
    return openai.OpenAI(base_url=f"{ORIGIN}/v1", api_key="test", http_client=http)


def chat_loop(question: str, ids: Ids) -> str:
    client = openai_client(ids)
    messages: list[Any] = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": question},
    ]
    for _ in range(MOST_CALLS):
        with client.chat.completions.stream(
            model=MODEL,
            max_tokens=48,
            temperature=0,
            tools=[{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
            messages=messages,
            stream_options={"include_usage": True},
        ) as stream:
            reply = stream.until_done().current_completion_snapshot.choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply)
        for call in reply.tool_calls:
            result = price(json.loads(call.function.arguments))
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": result}
            )
    return ""


def responses_loop(question: str, ids: Ids) -> str:
    client = openai_client(ids)
    items: list[Any] = [{"role": "user", "content": question}]
    for _ in range(MOST_CALLS):
        stream = client.responses.create(
            model=MODEL,
            max_output_tokens=48,
            temperature=0,
            instructions=SYSTEM,
            tools=[{"type": "function", **TOOL, "parameters": SCHEMA}],
            input=items,
            stream=True,
        )
        reply = [event for event in stream][-1].response
        calls = [it for it in reply.output if it.type == "function_call"]
        if not calls:
            return str(reply.output_text)
        items += reply.output
        items += [
            {
                "type": "function_call_output",
                "call_id": call.call_id,
                "output": price(json.loads(call.arguments)),
            }
            for call in calls
        ]
    return ""


def flag(event: str) -> None:
    body = json.dumps({"id": event, "corrected": True}).encode()
    headers = {"content-type": "application/json"}
    request = urllib.request.Request(f"{ORIGIN}/feedback", body, headers)
    urllib.request.urlopen(request).close()


def main() -> None:
    loops = {"messages": messages_loop, "chat": chat_loop, "responses": responses_loop}
    for product in PRODUCTS:
        ids: Ids = []
        answer = loops[LOOP](f"What is the price of the {product}?", ids)
        if product == PRODUCTS[0] and ids[-1]:
            flag(ids[-1])
        print(json.dumps({"answer": answer, "ids": ids}))


main()
