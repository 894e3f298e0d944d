"""Starts the proxies that the canary's benchmark compares."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from canary_load import MODEL
from measure import BenchError, Server

_PATIENCE_S = 60

_CANARY = """\
incumbent = "{model}"
listen = "127.0.0.1:0"
providers.mock = {{ api = "openai-chat", base_url = "{base_url}" }}
models.{model}.provider = "mock"
models.new.provider = "mock"
"""

# As one would tune it for this work: bodies in memory, connections kept, streams unbuffered, and no log.
# With no master it stays whoever ran it, but it looks up `user`, whose default has no group on Debian.
_NGINX = """\
daemon off; master_process off; user root; pid nginx.pid; events {{}}
http {{
  access_log off; keepalive_requests 1000000; client_body_buffer_size 128k;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream mock {{ server 127.0.0.1:{upstream}; keepalive 64; keepalive_requests 1000000; }}
  server {{
    listen 127.0.0.1:{port};
    location / {{ proxy_pass http://mock; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffering off; }}
  }}
}}
"""


@dataclass(frozen=True)
class Canary:
    port: int
    pid: int

    def resident_mib(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    def metric(self, start: str) -> float:
        """The sum of the series whose names go on from `reenact_canary_` like this."""
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", "/metrics")
            page = connection.getresponse().read().decode()
        values = re.findall(rf"^reenact_canary_{re.escape(start)}\S* (\S+)$", page, re.MULTILINE)
        if not values:
            raise BenchError(f"/metrics has no {start}")
        return sum(map(float, values))

    def dropped_of(self, sent: int) -> int:
        """How many of the turns sent were not kept whole, once every one is accounted for."""
        deadline = time.monotonic() + _PATIENCE_S
        while (seen := self.metric("turns_total")) + self.metric('dropped_total{reason="queue_full"') < sent:
            if time.monotonic() > deadline:
                raise BenchError(f"the canary saw {seen:.0f} turns, not {sent}")
            time.sleep(0.05)
        return int(self.metric("dropped_total"))


@contextmanager
def _running(arguments: Sequence[str | Path]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(arguments, env={}, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def canary(binary: Path, file: Path, upstream: Server, settings: str = "") -> Iterator[Canary]:
    file.write_text(_CANARY.format(model=MODEL, base_url=upstream.base_url) + settings)
    with _running([binary, "canary", "serve", file, "--json"]) as process:
        assert process.stdout is not None
        if not (line := process.stdout.readline()):
            raise BenchError("the canary did not start")
        yield Canary(int(json.loads(line)["listen"].split(":")[1]), process.pid)


@contextmanager
def nginx(program: Path, folder: Path, upstream: Server) -> Iterator[int]:
    """Gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    file = folder / "nginx.conf"
    file.write_text(_NGINX.format(port=port, upstream=upstream.port))
    with _running([program, "-p", folder, "-c", file, "-e", "stderr"]) as process:
        # It writes this once it listens.
        while not (folder / "nginx.pid").exists():
            if process.poll() is not None:
                raise BenchError("nginx did not start")
            time.sleep(0.01)
        yield port
