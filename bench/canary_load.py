"""An application's calls to a Chat Completions server on loopback, timed."""

import asyncio
import itertools
import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import texts
from measure import BenchError

MODEL = "old"
_LAST_CHUNK = b"\r\n0\r\n\r\n"
_NUMBER = "#NUMBER#"
_numbers = itertools.count()

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass(frozen=True)
class Timing:
    is_stream: bool
    first_byte_ms: float
    end_ms: float


class Call:
    """A call of about `size` bytes: a system prompt, tools and a conversation. Each sending is a new conversation."""

    def __init__(self, size: int, is_stream: bool) -> None:
        self.is_stream = is_stream
        schema = {"type": "object", "properties": {"account": {"type": "string"}}, "required": ["account"]}
        tools = [
            {"name": f"look_up_{n}", "description": texts.notes(f"tool/{n}", 300), "parameters": schema}
            for n in range(size // 4000)
        ]
        messages = [{"role": "system", "content": texts.notes("system", size * 4 // 10)}]
        messages.append({"role": "user", "content": f"Ticket {_NUMBER}: where does this account stand?"})
        for n in range(size // 4000):
            messages.append({"role": "assistant", "content": texts.ANSWER})
            messages.append({"role": "user", "content": texts.notes(f"turn/{n}", 1900 - len(texts.ANSWER))})
        functions = [{"type": "function", "function": tool} for tool in tools]
        body = json.dumps({"messages": messages, "tools": functions, "model": MODEL, "stream": is_stream})
        self.size = len(body)
        head = (
            "POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer none\r\n"
            f"accept: {'text/event-stream' if is_stream else 'application/json'}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        self._around = (head + body).encode().split(_NUMBER.encode())

    async def send(self, connection: Connection) -> Timing:
        reader, writer = connection
        request = (b"%0*d" % (len(_NUMBER), next(_numbers))).join(self._around)
        start = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise BenchError(f"a call got {head.splitlines()[0].decode()}")
        await reader.readexactly(1)
        first_byte = time.perf_counter()
        length = re.search(rb"content-length: (\d+)", head, re.IGNORECASE)
        rest = await (reader.readexactly(int(length[1]) - 1) if length else reader.readuntil(_LAST_CHUNK))
        end = time.perf_counter()
        if b'"finish_reason":"stop"' not in rest:
            raise BenchError("a reply was not whole")
        return Timing(self.is_stream, (first_byte - start) * 1000, (end - start) * 1000)


async def _connect(port: int) -> Connection:
    return await asyncio.open_connection("127.0.0.1", port)


async def at_a_rate(port: int, calls: Iterator[Call], per_second: int, count: int) -> list[Timing]:
    """Sends on a schedule, whether or not earlier calls have been answered."""
    idle: list[Connection] = []

    async def send(call: Call) -> Timing:
        connection = idle.pop() if idle else await _connect(port)
        timing = await call.send(connection)
        idle.append(connection)
        return timing

    start, sent = time.perf_counter(), []
    for index, call in enumerate(itertools.islice(calls, count)):
        await asyncio.sleep(start + index / per_second - time.perf_counter())
        sent.append(asyncio.create_task(send(call)))
    timings = await asyncio.gather(*sent)
    for _, writer in idle:
        writer.close()
    return timings


async def flat_out(port: int, calls: Iterator[Call], at_once: int, count: int, after: Callable[[int], None]) -> None:
    """Sends each call as soon as a connection is free, and then gives `after` its number, counted from 1."""
    numbered = zip(range(1, count + 1), calls, strict=False)

    async def work() -> None:
        connection = await _connect(port)
        for number, call in numbered:
            await call.send(connection)
            after(number)
        connection[1].close()

    await asyncio.gather(*(work() for _ in range(at_once)))
