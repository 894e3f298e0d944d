#!/usr/bin/env python3
"""Measures the delay that the canary's proxy adds, beside nginx's, and its memory. See docs/canary-proxy.md."""

import argparse
import asyncio
import gc
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import canary_proxies as proxies
import install
from canary_load import Call, Timing, at_a_rate, flat_out
from measure import BenchError, Server, serve
from report import table

PER_SECOND = 200
BODY_BYTES = 80_000
UPSTREAM_MS = 2
AT_ONCE = 16
SPLIT = 'candidate = "new"\nsplit.share = 0.5\n'
DIRECT, PEER, RECORDING, SPLITTING = "direct", "nginx", "Reenact, record", "Reenact, split"
MEDIAN_GOAL_MS, P99_GOAL_MS, GROWTH_GOAL = 0.5, 5, 1.1


@dataclass(frozen=True)
class Scale:
    rounds: int
    block_calls: int
    memory_calls: int


FULL, QUICK = Scale(12, 3 * PER_SECOND, 100_000), Scale(2, PER_SECOND // 2, 2_000)
DELAY_ONLY = Scale(12, PER_SECOND, 0)


@dataclass(frozen=True)
class Target:
    measure: str
    goal: str
    reached: str
    is_met: bool


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of reenact")
    shorter = parser.add_mutually_exclusive_group()
    shorter.add_argument("--quick", action="store_true", help="only see that it works: too few calls to judge by")
    shorter.add_argument("--delay-only", action="store_true", help="measure only the delay, in about a minute")
    parser.add_argument("--work", type=Path, default=install.ROOT / "target/bench", help="needs 3 GB for a while")
    return parser.parse_args()


def time_paths(ports: Mapping[str, int], scale: Scale) -> dict[str, list[Timing]]:
    """Blocks of calls take each path in turn, so that a change in the machine's load falls on all."""
    calls = itertools.cycle([Call(BODY_BYTES, is_stream) for is_stream in (False, True)])
    names = list(ports)
    timings: dict[str, list[Timing]] = {name: [] for name in names}
    # The first round only warms up.
    for number in range(scale.rounds + 1):
        print(f"round {number} of {scale.rounds}", file=sys.stderr)
        first = number % len(names)
        for name in names[first:] + names[:first]:
            gc.collect()
            block = asyncio.run(at_a_rate(ports[name], calls, PER_SECOND, scale.block_calls))
            timings[name] += block if number else []
    return timings


def quantiles(timings: Sequence[Timing], is_stream: bool) -> list[float]:
    """The median and p99 to the first byte, and then to the end."""
    chosen = [timing for timing in timings if timing.is_stream == is_stream]
    series = ([it.first_byte_ms for it in chosen], [it.end_ms for it in chosen])
    cuts = (statistics.quantiles(values, n=100, method="inclusive") for values in series)
    return [cut[percent - 1] for cut in cuts for percent in (50, 99)]


def delay(binary: Path, nginx: Path, folder: Path, upstream: Server, scale: Scale) -> Iterator[Target]:
    upstream.reset(UPSTREAM_MS)
    with (
        proxies.nginx(nginx, folder, upstream) as peer,
        proxies.canary(binary, folder / "record.toml", upstream) as record,
        proxies.canary(binary, folder / "split.toml", upstream, SPLIT) as split,
    ):
        timings = time_paths({DIRECT: upstream.port, PEER: peer, RECORDING: record.port, SPLITTING: split.port}, scale)
        dropped = sum(it.dropped_of((scale.rounds + 1) * scale.block_calls) for it in (record, split))
        if not split.metric('turns_total{arm="candidate"') or split.metric("candidate_failures_total"):
            raise BenchError("the candidate did not serve its share")

    rows, ours = [], []
    for kind, is_stream in (("whole", False), ("streamed", True)):
        direct = quantiles(timings[DIRECT], is_stream)
        rows.append([kind, DIRECT, *(f"{ms:.2f}" for ms in direct)])
        for name in (PEER, RECORDING, SPLITTING):
            added = [ms - base for ms, base in zip(quantiles(timings[name], is_stream), direct, strict=True)]
            rows.append([kind, name, *(f"{ms:+.2f}" for ms in added)])
            ours += [added] if name != PEER else []
    size = Call(BODY_BYTES, False).size
    print(f"Milliseconds, at {PER_SECOND} calls of {size / 1000:.0f} KB a second; {len(timings[DIRECT]):,} a path\n")
    print(table(["Reply", "Path", "First byte, median", "p99", "End, median", "p99"], rows), end="\n\n")
    for measure, start, goal in (
        ("Most added at the median", 0, MEDIAN_GOAL_MS),
        ("Most added at p99", 1, P99_GOAL_MS),
    ):
        most = max(ms for added in ours for ms in added[start::2])
        yield Target(measure, f"under {goal} ms", f"{most:.2f} ms", most < goal)
    yield Target("Turns not kept whole meanwhile", "0", str(dropped), dropped == 0)


def memory(binary: Path, folder: Path, upstream: Server, count: int) -> Target:
    print(f"{count:,} calls flat out", file=sys.stderr)
    upstream.reset(0)
    # Most are small, to spare the disk.
    sizes = [BODY_BYTES, *[BODY_BYTES // 10] * 8]
    calls = itertools.cycle([Call(size, is_stream) for size in sizes for is_stream in (False, True)])
    fifths: list[list[float]] = [[] for _ in range(5)]
    behind: list[float] = []
    with proxies.canary(binary, folder / "memory.toml", upstream, SPLIT) as canary:

        def sample(number: int) -> None:
            if number % 100 == 0:
                fifths[(number - 1) * 5 // count].append(canary.resident_mib())
            # This tells a queue, which is bounded, from a leak.
            if number % (count // 5) == 0:
                behind.append(max(0, number - canary.metric("turns_total")))

        asyncio.run(flat_out(canary.port, calls, AT_ONCE, count, sample))
        dropped = canary.dropped_of(count)
    medians = [statistics.median(fifth) for fifth in fifths]
    rows = (
        [f"{count * (n + 1) // 5:,}", f"{medians[n]:.1f}", f"{max(fifths[n]):.1f}", f"{behind[n]:,.0f}"]
        for n in range(5)
    )
    print(f"Resident MiB in a split, {AT_ONCE} calls at once, each a new conversation; {dropped:,} not kept whole\n")
    print(table(["Up to call", "Median", "Most", "Turns not yet written"], rows), end="\n\n")
    growth = medians[4] / medians[1]
    return Target("Memory, last fifth over second", f"at most {GROWTH_GOAL}", f"{growth:.2f}", growth <= GROWTH_GOAL)


def main() -> int:
    arguments = parse_arguments()
    binary, work = arguments.binary.resolve(strict=True), arguments.work.resolve()
    scale = QUICK if arguments.quick else DELAY_ONLY if arguments.delay_only else FULL
    work.mkdir(parents=True, exist_ok=True)
    node, nginx = Path(shutil.which("node") or install.node(work)), install.nginx(work)
    load_before = os.getloadavg()[0]
    # A collection in the middle of a block would be counted as delay.
    gc.disable()
    with serve(node) as upstream:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            targets = list(delay(binary, nginx, Path(folder), upstream, scale))
        if scale.memory_calls:
            with tempfile.TemporaryDirectory(dir=work) as folder:
                targets.append(memory(binary, Path(folder), upstream, scale.memory_calls))
    if not arguments.quick:
        rows = ([it.measure, it.goal, it.reached, "yes" if it.is_met else "NO"] for it in targets)
        print(table(["Measure", "Target", "Reached", "Met"], rows), end="\n\n")
    print(f"{os.cpu_count()} cores; load average {load_before:.2f} before and {os.getloadavg()[0]:.2f} after")
    return 0 if arguments.quick or all(target.is_met for target in targets) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, EOFError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
