"""The three clients: each writes its own input for a workload, and has its own output checked."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import texts
from measure import BenchError, Command
from workloads import CONCURRENCY, CORPUS_BYTES, Workload

# Where a tool keeps its cache and its log, inside its folder.
STATE = "results"


def _write_lines(path: Path, values: Iterable[object]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(value) + "\n" for value in values)


def _messages(system: str, question: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": system}, {"role": "user", "content": question}]


def _both_arms(system: str, question: str) -> list[list[dict[str, str]]]:
    return [_messages(text, question) for text in (system, f"{system}\n\n{texts.VARIANT_SUFFIX}")]


@dataclass(frozen=True)
class Reenact:
    name: ClassVar[str] = "Reenact"
    binary: Path

    def prepare(self, workload: Workload, folder: Path, base_url: str) -> Command:
        answer = {"role": "assistant", "content": texts.ANSWER}
        events = (
            {"id": case.id, "model": "mock", "messages": [*_messages(case.system, case.question), answer]}
            for case in texts.cases(workload.events, workload.prompt_bytes)
        )
        _write_lines(folder / "events.jsonl", events)
        change = f'system = {{ append = "{texts.VARIANT_SUFFIX}" }}'
        if workload.pad_to_tokens:
            (folder / "corpus.txt").write_text(texts.notes("corpus", CORPUS_BYTES))
            change = f'pad = {{ to_tokens = {workload.pad_to_tokens}, corpus = "corpus.txt" }}'
        (folder / "bench.toml").write_text(
            'events = "events.jsonl"\n'
            f'[providers.mock]\napi = "openai-chat"\nbase_url = "{base_url}"\nconcurrency = {CONCURRENCY}\n'
            '[models.mock]\nprovider = "mock"\nprice = { input = 1, output = 5 }\n'
            f'[[variants]]\nname = "variant"\n{change}\n'
        )
        return Command([self.binary, "run", "bench.toml"], folder, {})

    def check(self, workload: Workload, folder: Path) -> None:
        for arm in json.loads((self.run_folder(folder) / "summary.json").read_text())["arms"]:
            for metric in ("recall", "grounding"):
                scored, mean = (arm["metrics"][metric][key] for key in ("scored", "mean"))
                if (scored, mean) != (workload.events, 1):
                    raise BenchError(f"{arm['name']} has {metric} {mean} over {scored} trials; see {folder}")

    @staticmethod
    def run_folder(folder: Path) -> Path:
        return max((folder / STATE / "bench").iterdir(), key=lambda run: run.stat().st_mtime_ns)


@dataclass(frozen=True)
class Bare:
    name: ClassVar[str] = "bare client"
    node: Path

    def prepare(self, workload: Workload, folder: Path, base_url: str) -> Command:
        bodies = (
            {"model": "mock", "messages": messages}
            for case in texts.cases(workload.events, workload.prompt_bytes)
            for messages in _both_arms(case.system, case.question)
        )
        _write_lines(folder / "prompts.jsonl", bodies)
        script = Path(__file__).with_name("bare.mjs")
        return Command([self.node, script, base_url, "prompts.jsonl", str(CONCURRENCY), texts.SUBSTRING], folder, {})

    def check(self, workload: Workload, folder: Path) -> None:
        """It checks each reply itself, and fails by its exit code."""


@dataclass(frozen=True)
class Promptfoo:
    name: ClassVar[str] = "promptfoo"
    node: Path
    script: Path

    def prepare(self, workload: Workload, folder: Path, base_url: str) -> Command:
        cases = texts.cases(workload.events, workload.prompt_bytes)
        _write_lines(folder / "tests.jsonl", ({"vars": {"system": c.system, "question": c.question}} for c in cases))
        config = {
            "prompts": [json.dumps(messages) for messages in _both_arms("{{system}}", "{{question}}")],
            "providers": [{"id": "openai:chat:mock", "config": {"apiBaseUrl": base_url, "apiKey": "unused"}}],
            "defaultTest": {"assert": [{"type": "contains", "value": texts.SUBSTRING}]},
            "tests": "file://tests.jsonl",
        }
        (folder / "config.json").write_text(json.dumps(config))
        options = ["-c", "config.json", "-j", str(CONCURRENCY), "--no-table", "--no-progress-bar", "--no-share"]
        environment = {
            "PROMPTFOO_CONFIG_DIR": str(folder / STATE),
            "PROMPTFOO_DISABLE_TELEMETRY": "1",
            "PROMPTFOO_DISABLE_UPDATE": "1",
        }
        return Command([self.node, self.script, "eval", *options], folder, environment)

    def check(self, workload: Workload, folder: Path) -> None:
        # Its printed totals can be lost when it exits on a busy machine.
        with closing(sqlite3.connect(folder / STATE / "promptfoo.db")) as database:
            [[passed]] = database.execute(
                "SELECT sum(success) FROM eval_results WHERE eval_id = (SELECT id FROM evals ORDER BY created_at DESC)"
            )
        if passed != workload.calls:
            raise BenchError(f"promptfoo passed {passed} cases, not {workload.calls}; see {folder}")


Tool = Reenact | Bare | Promptfoo
