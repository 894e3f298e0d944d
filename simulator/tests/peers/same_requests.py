"""Compares the batch requests of Reenact's client with those of the official SDKs.

It relays to the simulator in its argument, prints its own address, and records the client until
its input closes. Then it takes the same steps with the SDKs.
"""

import json
import re
import sys
from email import message_from_bytes
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

import anthropic
import openai
from sdk_batches import (
    CHAT,
    IDS,
    RESPONSES,
    STRICT,
    ended,
    lines,
    read,
    requests,
    submit,
)

HEADERS = ("accept", "anthropic-version", "authorization", "x-api-key")
recorded: list[Any] = []


def without_ids(text: str) -> str:
    return re.sub(r"(?<=batch_)[0-9a-f]{16}|(?<=file-)\d+", "ID", text)


def meaning(content_type: str, body: bytes) -> Any:
    if not body:
        return None
    if content_type == "application/json":
        return json.loads(without_ids(body.decode()))
    form: Any = message_from_bytes(
        f"content-type: {content_type}\r\n\r\n".encode() + body
    )
    fields = {}
    for part in form.get_payload():
        value = part.get_payload(decode=True)
        if part.get_filename():
            value = [json.loads(line) for line in value.splitlines()]
        fields[part["content-disposition"], part.get_content_type()] = value
    return fields


class Relay(BaseHTTPRequestHandler):
    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = [self.headers.get(name) for name in HEADERS]
        said = meaning(self.headers.get("content-type", ""), body)
        recorded.append((self.command, without_ids(self.path), headers, said))
        upstream = HTTPConnection(sys.argv[1])
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        self.send_response_only(response.status)
        self.send_header("content-type", response.headers["content-type"])
        self.end_headers()
        self.wfile.write(response.read())

    do_GET = do_POST = do_DELETE = relay


def use_sdks(address: str) -> None:
    # Reenact keeps to this version for every call, as the SDK's own refuses `temperature`.
    version = {"anthropic-version": "2023-06-01"}
    claude = anthropic.Anthropic(base_url=address, default_headers=version, **STRICT)
    batches = claude.messages.batches
    made = batches.create(requests=requests(IDS[:2]))
    batches.list(limit=100)
    batches.cancel(made.id)
    list(batches.results(made.id))
    client = openai.OpenAI(base_url=f"{address}/v1", **STRICT)
    for url in (CHAT, RESPONSES):
        batch = submit(client, url, lines(url, IDS[:2]))
        client.batches.list(limit=100)
        batch = ended(client, client.batches.cancel(batch.id))
        read(client, batch.output_file_id)
        read(client, batch.error_file_id)
        client.files.delete(batch.input_file_id)


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    print(address, flush=True)
    sys.stdin.read()
    ours = recorded.copy()
    recorded.clear()
    use_sdks(address)
    for mine, theirs in zip(ours, recorded, strict=True):
        assert mine == theirs, f"\nours:   {mine}\ntheirs: {theirs}"
    assert len(ours) == 21


if __name__ == "__main__":
    main()
