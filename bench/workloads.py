"""What is run. The targets are in `report`."""

from dataclasses import dataclass

CONCURRENCY = 64
CORPUS_BYTES = 4_000_000


@dataclass(frozen=True)
class Workload:
    name: str
    calls: int
    prompt_bytes: int = 2_000
    latency_ms: int = 0
    cached: bool = False
    pad_to_tokens: int | None = None
    has_peers: bool = True

    @property
    def events(self) -> int:
        """An experiment always has a control, so an event with one variant is two calls."""
        return self.calls // 2


SMALL = Workload("small", 2_000)
CACHED = Workload("cached", 2_000, cached=True)
LATENCY = Workload("latency", 2_000, latency_ms=200)
LARGE = Workload("large", 200, prompt_bytes=500_000)
LARGE_LATENCY = Workload("large-latency", 200, prompt_bytes=500_000, latency_ms=200, has_peers=False)
MANY_BASELINE = Workload("many-baseline", 10_000, has_peers=False)
MANY = Workload("many", 100_000, has_peers=False)
PADDED = Workload("padded", 2_000, pad_to_tokens=130_000, has_peers=False)

BY_NAME = {
    "small": [SMALL],
    "cached": [CACHED],
    "latency": [LATENCY],
    "large": [LARGE, LARGE_LATENCY],
    "many": [MANY_BASELINE, MANY],
    "padded": [PADDED],
}
