"""Drives simulators with the official SDKs, which validate every reply strictly.

The arguments are a steady and a faulty simulator's address for each API in turn.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import anthropic
import openai
from anthropic.types.messages import MessageBatchIndividualResponse
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
PROMPT = "The fare of ZX-12 is $310.\n\nWhat is the fare of ZX-12?"
STRICT: dict[str, Any] = {
    "api_key": "made-up",
    "max_retries": 0,
    "_strict_response_validation": True,
}
IDS = [f"r{n:02}" for n in range(8)]


def params(url: str = "", model: str = "heron-2") -> Any:
    messages = [{"role": "user", "content": PROMPT}]
    if url == RESPONSES:
        return {"model": model, "input": messages, "max_output_tokens": 100}
    return {"model": model, "messages": messages, "max_tokens": 100}


def requests(ids: list[str], model: str = "heron-2") -> Any:
    return [{"custom_id": name, "params": params(model=model)} for name in ids]


def lines(url: str, ids: list[str], model: str = "heron-2") -> bytes:
    entry = {"method": "POST", "url": url, "body": params(url, model)}
    return "".join(json.dumps({"custom_id": n, **entry}) + "\n" for n in ids).encode()


def raises(error: type[Exception], call: Callable[..., object], **given: Any) -> None:
    try:
        call(**given)
    except error:
        return
    raise AssertionError(f"no {error.__name__} for {given}")


def anthropic_results(batches: Any, batch_id: str) -> dict[str, Any]:
    while batches.retrieve(batch_id).processing_status != "ended":
        pass
    # The SDK does not validate the lines of a stream, even when it is strict.
    check = MessageBatchIndividualResponse.model_validate
    items = [check(item.to_dict()) for item in batches.results(batch_id)]
    return {item.custom_id: item.result for item in items}


def kinds(results: dict[str, Any]) -> Counter[str]:
    return Counter(result.type for result in results.values())


def check_anthropic(steady: str, faulty: str) -> None:
    client = anthropic.Anthropic(base_url=steady, **STRICT)
    batches = client.messages.batches
    first = batches.create(requests=requests(IDS))
    assert (first.request_counts.processing, first.results_url) == (8, None)
    assert batches.retrieve(first.id).processing_status == "in_progress"
    results = anthropic_results(batches, first.id)
    assert sorted(results) == IDS != list(results)
    for name, result in results.items():
        draw = {"x-client-request-id": name}
        direct = client.messages.create(**params(), extra_headers=draw)
        assert result.message.to_dict() == direct.to_dict()

    second = batches.create(requests=requests(IDS))
    assert batches.cancel(second.id).processing_status == "canceling"
    cancelled = anthropic_results(batches, second.id)
    assert kinds(cancelled) == {"succeeded": 4, "canceled": 4}
    third = batches.create(requests=requests(["a"], "egret"))
    assert (
        anthropic_results(batches, third.id)["a"].error.error.type == "not_found_error"
    )

    newest_first = [third.id, second.id, first.id]
    assert [batch.id for batch in batches.list(limit=2)] == newest_first
    assert [b.id for b in batches.list(limit=1, before_id=first.id)] == [
        second.id,
        third.id,
    ]
    for ids in (["a", "a"], ["a b"], [], [f"n{n}" for n in range(11)]):
        raises(anthropic.BadRequestError, batches.create, requests=requests(ids))
    raises(anthropic.NotFoundError, batches.retrieve, message_batch_id="none")

    batches = anthropic.Anthropic(base_url=faulty, **STRICT).messages.batches
    spoilt = anthropic_results(batches, batches.create(requests=requests(IDS)).id)
    assert kinds(spoilt) == {"errored": 4, "expired": 4}


def submit(client: openai.OpenAI, url: Any, content: bytes) -> Any:
    file = client.files.create(file=("reenact.jsonl", content), purpose="batch")
    assert file.bytes == len(content)
    return client.batches.create(
        input_file_id=file.id,
        endpoint=url,
        completion_window="24h",
        metadata={"reenact": "tag"},
    )


def ended(client: openai.OpenAI, batch: Any) -> Any:
    while batch.status in ("validating", "in_progress", "cancelling"):
        batch = client.batches.retrieve(batch.id)
    return batch


def read(client: openai.OpenAI, file_id: str) -> list[Any]:
    return [
        json.loads(line) for line in client.files.content(file_id).text.splitlines()
    ]


def check_openai(url: str, steady: str, faulty: str) -> None:
    client = openai.OpenAI(base_url=f"{steady}/v1", **STRICT)
    reply: Any = ChatCompletion if url == CHAT else Response
    ask: Any = (
        client.chat.completions.create if url == CHAT else client.responses.create
    )
    first = ended(client, submit(client, url, lines(url, IDS)))
    assert (first.status, first.error_file_id) == ("completed", None)
    assert (first.request_counts.completed, first.metadata) == (8, {"reenact": "tag"})
    results = {
        r["custom_id"]: r["response"] for r in read(client, first.output_file_id)
    }
    assert sorted(results) == IDS != list(results)
    for name, response in results.items():
        direct = ask(**params(url), extra_headers={"x-client-request-id": name})
        assert reply.model_validate(response["body"]).to_dict() == direct.to_dict()
    assert client.files.delete(first.input_file_id).deleted
    raises(openai.NotFoundError, client.files.content, file_id=first.input_file_id)

    second = client.batches.cancel(submit(client, url, lines(url, IDS)).id)
    assert second.status == "cancelling"
    second = ended(client, second)
    assert (second.status, len(read(client, second.output_file_id))) == ("cancelled", 4)
    assert [batch.id for batch in client.batches.list(limit=1)] == [second.id, first.id]

    for code, line, content in (
        ("duplicate_custom_id", 2, lines(url, ["a", "a"])),
        ("mismatched_model", 2, lines(url, ["a"]) + lines(url, ["b"], "heron-1")),
        ("url_mismatch", 1, lines("/v1/embeddings", ["a"])),
        ("invalid_json_line", 2, lines(url, ["a"]) + b"{\n"),
        ("too_many_tasks", 11, lines(url, [f"n{n}" for n in range(11)])),
    ):
        failed = ended(client, submit(client, url, content))
        error = failed.errors.data[0]
        assert (failed.status, error.code, error.line) == ("failed", code, line)

    client = openai.OpenAI(base_url=f"{faulty}/v1", **STRICT)
    spoilt = ended(client, submit(client, url, lines(url, IDS)))
    assert (spoilt.status, spoilt.output_file_id) == ("expired", None)
    errors = Counter(
        r["error"]["code"] if r["error"] else r["response"]["status_code"]
        for r in read(client, spoilt.error_file_id)
    )
    assert errors == {"batch_expired": 4, 500: 4}


if __name__ == "__main__":
    check_anthropic(*sys.argv[1:3])
    check_openai(CHAT, *sys.argv[3:5])
    check_openai(RESPONSES, *sys.argv[5:7])
