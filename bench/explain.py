#!/usr/bin/env python3
"""Times `reenact explain` on a large comparison with harm planted in one topic. See docs/explain.md."""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import install
from measure import BenchError, Command, use_of
from report import table

MOST_SECONDS = 10
TOPICS = 20
TOPIC_WORDS = 30
COMMON_WORDS = 5_000
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
POLICY = "Answer from the account's records, and give the amount and the number of days. " * 25


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000, help="in each log (default: 10000)")
    parser.add_argument("--reenact", type=Path, metavar="BINARY", help="measure this in place of a new release build")
    parser.add_argument("--work", type=Path, default=install.ROOT / "target/bench", help="for the logs and the run")
    arguments = parser.parse_args()
    if arguments.events < 1_000:
        parser.error("--events must be at least 1000")
    return arguments


def event(number: int, question: str, is_right: bool) -> str:
    right, wrong = (f"The fee is ${fee + number % 500}, and it takes {3 + number % 9} days." for fee in (100, 900))
    messages = [
        {"role": "system", "content": POLICY},
        {"role": "user", "content": question},
        {"role": "assistant", "content": right if is_right else wrong},
    ]
    labels = {"region": f"r{number % 7}"}
    return json.dumps({"id": str(number), "labels": labels, "expected": right, "messages": messages}) + "\n"


def write_logs(folder: Path, events: int) -> None:
    """Each question mixes common words with some of its topic's. The candidate breaks most of topic 0, and some others."""
    rng = random.Random(0)
    words = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
    words = rng.sample(words, COMMON_WORDS + TOPICS * TOPIC_WORDS)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, COMMON_WORDS + 1)))
    common = words[:COMMON_WORDS]
    with (folder / "baseline.jsonl").open("w") as baseline, (folder / "candidate.jsonl").open("w") as candidate:
        for number in range(events):
            topic = number % TOPICS
            own = words[COMMON_WORDS + topic * TOPIC_WORDS :][:TOPIC_WORDS]
            asked = rng.choices(common, cum_weights=weights, k=rng.randint(5, 25))
            asked += rng.choices(own, cum_weights=weights[:TOPIC_WORDS], k=5)
            question = " ".join(rng.sample(asked, len(asked))) + "?"
            baseline.write(event(number, question, rng.random() > 0.05))
            candidate.write(event(number, question, rng.random() > (0.7 if topic == 0 else 0.15)))


def main() -> int:
    arguments = parse_arguments()
    install.require("time")
    binary = (arguments.reenact or install.reenact()).resolve(strict=True)
    folder = arguments.work.resolve() / "explain"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    write_logs(folder, arguments.events)
    use_of(Command([binary, "compare", "baseline.jsonl", "candidate.jsonl", "--out", "run"], folder, {}))
    use = use_of(Command([binary, "explain", "run", "--json"], folder, {}))

    arm = json.loads((folder / "output.log").read_text())["arms"][0]
    named = [int(name) for group in arm["groups"][:1] for name in group["events"]]
    if 2 * sum(number % TOPICS == 0 for number in named) <= len(named):
        raise BenchError(f"the first group is not the planted topic; see {folder}")
    figures = [f"{count:,}" for count in (arguments.events, len(arm["broke"]), len(arm["groups"]))]
    figures += [f"{use.cpu_s:.1f}", f"{use.wall_s:.1f}", f"{use.peak_mib:.0f}"]
    print(table(["Events", "Broke", "Groups", "CPU s", "Wall s", "Peak MiB"], [figures]))
    shutil.rmtree(folder)
    return 0 if use.wall_s < MOST_SECONDS else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
