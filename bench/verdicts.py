"""Holds Reenact's verdicts on real model swaps to the labels of their answers.

    python3 bench/verdicts.py REENACT SWAPS

REENACT is the binary, and SWAPS the folder of the public sets. Every pair of systems goes through
`compare` and `run`, in both directions, and through `run --stop-early`. It prints two tables, and
exits 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from swaps import JUDGE, Json, Pair, Recording, Swaps, serve

LOGS, EXPECTED, JUDGED = "the logs alone", "`expected`", "a recorded judge"
# MTRAG's `expected` is one of its systems' answers, so it is not used.
GIVEN = {
    "evouna-nq": [LOGS, EXPECTED],
    "llmdrift": [LOGS, EXPECTED],
    "quintd": [LOGS, JUDGED],
    "mtrag": [LOGS],
}
CLEAR = {"worse", "better"}
LEAST_RIGHT, MOST_WRONG, MOST_GAP_ERROR = 0.85, 0.02, 0.1
MARGIN, LEAST_SAVED = 0.1, 0.2


@dataclass(frozen=True)
class Result:
    swaps: str
    given: str
    command: str
    pair: Pair
    arm: Json
    stopping_early: Json | None = None

    def outcome(self) -> str:
        """`wrong` is a verdict that the labels contradict, and `silent` one that claims neither way."""
        verdict, truth = self.arm["verdict"], self.pair.truth
        if verdict in CLEAR:
            has_its_sign = (verdict == "worse") == (self.pair.gap > 0)
            if truth == "unclear" and has_its_sign:
                return "silent"
            return "right" if verdict == truth else "wrong"
        if verdict in {"equivalent", "same"} and truth != "unclear":
            return "right" if truth == "same" else "wrong"
        return "silent"

    def gap_error(self) -> float | None:
        effect = self.arm["metrics"].get("wrong_answers", {}).get("effect")
        return None if effect is None else float(abs(effect - self.pair.gap))

    def agreement(self, early: Json) -> str:
        """An early `equivalent` may miss an effect inside the margin. Any other difference is a contradiction."""
        if early.get("stopped_after") is None:
            return "ran in full"
        if early["verdict"] == self.arm["verdict"]:
            return "same"
        deciding = [self.arm["metrics"][name] for name in self.arm["decided_by"]]
        is_small = bool(deciding) and all(abs(metric[end]) < MARGIN for metric in deciding for end in ("low", "high"))
        return "missed" if early["verdict"] == "equivalent" and is_small else "contradicted"


def settings(swaps: Swaps, port: int, given: str) -> str:
    lines = [f'providers.recorded = {{ api = "openai-chat", base_url = "http://127.0.0.1:{port}/v1" }}']
    lines += [f'models."{name}" = {{ provider = "recorded" }}' for name in [*swaps.systems(), JUDGE]]
    if given == JUDGED:
        lines.append(f'judges = [{{ model = "{JUDGE}" }}]')
    return "\n".join(lines) + "\n"


def measure(reenact: Path, swaps: Swaps, port: int, given: str) -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        folder, shared = Path(temporary), settings(swaps, port, given)
        (folder / "config.toml").write_text(shared)
        for system in swaps.systems():
            (folder / f"{system}.jsonl").write_text(swaps.log(system, given == EXPECTED))

        def arms(*arguments: str) -> dict[str, Json]:
            command = [str(reenact), *arguments, "--json"]
            done = subprocess.run(command, check=False, cwd=folder, env={}, capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(f"reenact {' '.join(arguments)} exited {done.returncode} on {swaps.name}:\n{done.stderr}")
            return {arm["name"]: arm for arm in json.loads(done.stdout)["arms"]}

        for pair in swaps.pairs:
            logs = [f"{pair.baseline}.jsonl", f"{pair.candidate}.jsonl"]
            compared = arms("compare", *logs, "--config", "config.toml")
            results.append(Result(swaps.name, given, "compare", pair, compared["candidate"]))
        # One run tries every other system in place of the logged one.
        for baseline in swaps.systems():
            pairs = [pair for pair in swaps.pairs if pair.baseline == baseline]
            variants = ", ".join(f'{{ name = "{pair.candidate}", model = "{pair.candidate}" }}' for pair in pairs)
            (folder / "swap.toml").write_text(f'events = "{baseline}.jsonl"\nvariants = [{variants}]\n{shared}')
            replayed = arms("run", "swap.toml")
            early = {} if given == LOGS else arms("run", "swap.toml", "--stop-early")
            for pair in pairs:
                results.append(Result(swaps.name, given, "run", pair, replayed[pair.candidate], early.get(pair.candidate)))
    return results


def row(names: list[str], results: list[Result]) -> str:
    outcomes = Counter(result.outcome() for result in results)
    clear = [result.outcome() for result in results if result.pair.truth in CLEAR]
    errors = [error for result in results if (error := result.gap_error()) is not None]
    figures = [len(results), outcomes["right"], outcomes["silent"], outcomes["wrong"]]
    cells = [*names, *figures, f"{clear.count('right')} of {len(clear)}", f"{max(errors):.2f}" if errors else ""]
    return "| " + " | ".join(map(str, cells)) + " |"


def misses(given: str, results: list[Result]) -> list[str]:
    wrong = [result for result in results if result.outcome() == "wrong"]
    clear = [result.outcome() == "right" for result in results if result.pair.truth in CLEAR]
    near = [error <= MOST_GAP_ERROR for result in results if (error := result.gap_error()) is not None]
    found = []
    if len(wrong) > (0 if given == LOGS else MOST_WRONG * len(results)):
        found += [f"{result.command} calls {result.pair} {result.arm['verdict']}" for result in wrong]
    if given != LOGS and sum(clear) < LEAST_RIGHT * len(clear):
        found.append(f"only {sum(clear)} of {len(clear)} clear pairs are right")
    if given == EXPECTED and 2 * sum(near) <= len(results):
        found.append(f"the change in wrong answers is near the labels' in only {sum(near)} of {len(results)} pairs")
    return [f"With {given}, {miss}." for miss in found]


def stops(name: str, results: list[Result]) -> tuple[str, list[str]]:
    """A set's row in the table of early stops, and what it misses."""
    runs = [(result, early) for result in results if result.swaps == name and (early := result.stopping_early)]
    agreements = Counter(result.agreement(early) for result, early in runs)
    saved = 1 - sum(early["answered"] for _, early in runs) / sum(result.arm["answered"] for result, _ in runs)
    counts = [agreements[kind] for kind in ("same", "missed", "contradicted", "ran in full")]
    found = [
        f"Stopping early calls {result.pair} {early['verdict']}, and the full run {result.arm['verdict']}."
        for result, early in runs
        if result.agreement(early) == "contradicted"
    ]
    if saved < LEAST_SAVED:
        found.append(f"Stopping early saves only {saved:.0%} on {name}.")
    return "| " + " | ".join(map(str, [name, len(runs), f"{saved:.0%}", *counts])) + " |", found


def main() -> None:
    reenact, data = (Path(argument).resolve() for argument in sys.argv[1:3])
    jobs = []
    with ThreadPoolExecutor(2) as pool:
        for name, givens in GIVEN.items():
            swaps = Swaps.read(data / name)
            server = serve(Recording(swaps))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            jobs += [pool.submit(measure, reenact, swaps, server.server_port, given) for given in givens]
    results = [result for job in jobs for result in job.result()]

    print("| Given | Set | Command | Swaps | Right | Silent | Confidently wrong | Clear swaps right | Largest error |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    missed = []
    for given in (LOGS, EXPECTED, JUDGED):
        own = [result for result in results if result.given == given]
        for name, command in dict.fromkeys((result.swaps, result.command) for result in own):
            chosen = [result for result in own if (result.swaps, result.command) == (name, command)]
            print(row([given, name, f"`{command}`"], chosen))
        missed += misses(given, own)

    print("\n| Set | Swaps | Trials saved | Same verdict | Missed a small effect | Contradicted | Ran in full |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in dict.fromkeys(result.swaps for result in results if result.stopping_early):
        line, found = stops(name, results)
        print(line)
        missed += found
    sys.exit("\n".join(missed) or None)


if __name__ == "__main__":
    main()
