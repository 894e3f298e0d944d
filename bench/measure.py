"""Measures a command, by itself or against the loopback server."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

MIB = 1 << 20


class BenchError(Exception):
    """A tool failed, or did not do the work that it was to be measured on."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str]


@dataclass(frozen=True)
class Use:
    cpu_s: float
    wall_s: float
    peak_mib: float


@dataclass(frozen=True)
class Figures(Use):
    """With the calls as the server saw them."""

    calls: int
    request_bytes: int
    most_at_once: int


@dataclass(frozen=True)
class Server:
    port: int

    @property
    def base_url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    def reset(self, latency_ms: int) -> dict[str, int]:
        """Sets the latency, and returns the counts since the last reset."""
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", f"/reset/{latency_ms}")
            counts: dict[str, int] = json.load(connection.getresponse())
        return counts


@contextmanager
def serve(node: Path) -> Iterator[Server]:
    with subprocess.Popen([node, Path(__file__).with_name("server.mjs")], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout is not None
            yield Server(int(process.stdout.readline()))
        finally:
            process.terminate()


def use_of(command: Command) -> Use:
    log, peak = command.folder / "output.log", command.folder / "peak-kib"
    # A child of this process would inherit its peak memory, so GNU time stands between them.
    arguments = ["time", "--format=%M", f"--output={peak}", *command.arguments]
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            arguments,
            cwd=command.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(command.folder), **command.environment},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise BenchError(f"exit {process.returncode}; see {log}")
    return Use(usage.ru_utime + usage.ru_stime, wall_s, int(peak.read_text()) * 1024 / MIB)


def measure(command: Command, server: Server, latency_ms: int, expected_calls: int) -> Figures:
    server.reset(latency_ms)
    use = use_of(command)
    counts = server.reset(0)
    if counts["calls"] != expected_calls:
        raise BenchError(f"the server saw {counts['calls']} calls, not {expected_calls}; see {command.folder}")
    return Figures(use.cpu_s, use.wall_s, use.peak_mib, **counts)
