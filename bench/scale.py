#!/usr/bin/env python3
"""Measures a large study against the built-in simulator, and its audit. See docs/performance.md."""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import install
from measure import MIB, BenchError, Command, Use, use_of
from report import table

MOST_MIB = 500
DATA = install.ROOT / "experiments/data"
TICKET = "@ticket@"
ARMS = 4
STUDY = """\
events = "events.jsonl"
[providers.sim]
api = "openai-chat"
simulator = {}
concurrency = 64
[models.heron-1]
provider = "sim"
price = { input = 3, output = 15 }
[models.heron-2]
provider = "sim"
price = { input = 2, output = 10 }
[[variants]]
name = "rollback"
model = "heron-1"
[[variants]]
name = "brief"
system = { append = "Be brief." }
"""
WITH_TOOLS = """\
[[variants]]
name = "fewer-tools"
prune = { keep = 3 }
"""
WITHOUT_TOOLS = """\
[[variants]]
name = "formal"
system = { append = "Be formal." }
[evidence]
pattern = '(?s)<context>.*?</context>'
"""
JUDGE = """\
[models.lantern-1]
provider = "sim"
price = { input = 1, output = 5 }
[[judges]]
model = "lantern-1"
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000_000, help="over all four arms (default: 1000000)")
    parser.add_argument("--judge", action="store_true", help="add a pairwise judge")
    parser.add_argument("--no-tools", action="store_true", help="use a log with retrieved text: one call a trial")
    parser.add_argument("--shards", type=int, default=0, metavar="N", help="run N shards in turn, and merge them")
    parser.add_argument("--keep", action="store_true", help="leave the study's files in place")
    parser.add_argument("--reenact", type=Path, metavar="BINARY", help="measure this in place of a new release build")
    parser.add_argument("--work", type=Path, default=install.ROOT / "target/bench", help="for the study's files")
    arguments = parser.parse_args()
    if arguments.trials < ARMS or arguments.trials % ARMS:
        parser.error(f"--trials must be a positive multiple of {ARMS}")
    return arguments


def templates(log: Path) -> Iterator[str]:
    """An example log's events of the newer model, each with a ticket number to be filled in."""
    for event in map(json.loads, log.read_text().splitlines()):
        if event["model"] == "heron-2":
            event["id"] = TICKET
            event.pop("conversation", None)
            asked = [message for message in event["messages"] if message["role"] == "user"][-1]
            asked["content"] = f"ticket {TICKET}\n\n{asked['content']}"
            yield json.dumps(event, separators=(",", ":")) + "\n"


def prepare(folder: Path, trials: int, has_tools: bool, has_judge: bool) -> None:
    log, rest = ("events.jsonl", WITH_TOOLS) if has_tools else ("retrieved-text.jsonl", WITHOUT_TOOLS)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    numbered = zip(range(trials // ARMS), itertools.cycle(templates(DATA / log)))
    with (folder / "events.jsonl").open("w") as file:
        file.writelines(template.replace(TICKET, f"t{number}") for number, template in numbered)
    (folder / "study.toml").write_text(STUDY + rest + (JUDGE if has_judge else ""))


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(MIB), b""))


def size_mib(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / MIB


def main() -> int:
    arguments = parse_arguments()
    install.require("time")
    binary = (arguments.reenact or install.reenact()).resolve(strict=True)
    folder = arguments.work.resolve() / "scale"
    prepare(folder, arguments.trials, not arguments.no_tools, arguments.judge)

    def step(*words: str) -> Use:
        use = use_of(Command([binary, *words], folder, {}))
        print(f"{words[0]}: {use.cpu_s:.1f} s of CPU, {use.peak_mib:.0f} MiB", file=sys.stderr)
        return use

    run = ("run", "study.toml", "--cache", "cache")
    shards = [f"shard-{index}" for index in range(arguments.shards)]
    uses = {name: step(*run, f"--shard={at}/{len(shards)}", "--out", name) for at, name in enumerate(shards)}
    if shards:
        uses["merge"] = step("merge", *shards, "--out", "run")
    else:
        uses["run"] = step(*run, "--out", "run")
    if (trials := count_lines(folder / "run/trials.jsonl")) != arguments.trials:
        raise BenchError(f"the run has {trials} trials, not {arguments.trials}; see {folder}")
    uses["audit"] = step("audit", "run")

    rows = ([name, f"{use.cpu_s:.1f}", f"{use.wall_s:.1f}", f"{use.peak_mib:.0f}"] for name, use in uses.items())
    print(table(["Command", "CPU s", "Wall s", "Peak MiB"], rows), end="\n\n")
    print(f"{trials:,} trials, {count_lines(folder / 'run/journal.jsonl'):,} calls")
    print(f"run folder {size_mib(folder / 'run'):,.0f} MiB, cache {size_mib(folder / 'cache'):,.0f} MiB")
    if not arguments.keep:
        shutil.rmtree(folder)
    return 0 if all(use.peak_mib < MOST_MIB for use in uses.values()) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
