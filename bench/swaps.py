"""The public sets of labelled answers, as logs, and a server that replays their answers."""

import csv
import json
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

JUDGE = "recorded-judge"


@dataclass(frozen=True)
class Pair:
    """One system in place of another, and what the labels say of that."""

    baseline: str
    candidate: str
    gap: float
    truth: str


@dataclass(frozen=True)
class Swaps:
    name: str
    cases: list[Json]
    pairs: list[Pair]

    @staticmethod
    def read(folder: Path) -> "Swaps":
        with (folder / "cases.jsonl").open(encoding="utf-8") as lines:
            cases = [json.loads(line) for line in lines]
        with (folder / "pairs.csv").open(encoding="utf-8", newline="") as table:
            rows = [row for row in csv.DictReader(table) if row["domain"] == "all"]
        pairs = [Pair(row["baseline"], row["candidate"], float(row["gap"]), row["truth"]) for row in rows]
        return Swaps(folder.name, cases, pairs)

    def systems(self) -> list[str]:
        return list(self.cases[0]["answers"])

    def log(self, system: str, with_expected: bool) -> str:
        return "".join(json.dumps(event(case, system, with_expected)) + "\n" for case in self.cases)


def prompt(case: Json) -> list[Json]:
    evidence = [{"role": "system", "content": case["evidence"]}] if case["evidence"] else []
    return [*evidence, *case.get("history", []), {"role": "user", "content": case["question"]}]


def event(case: Json, system: str, with_expected: bool) -> Json:
    return {
        "id": case["id"],
        "model": system,
        "conversation": case["labels"].get("conversation"),
        "expected": (case.get("accepted") or case["expected"]) if with_expected else None,
        "messages": [*prompt(case), {"role": "assistant", "content": case["answers"][system]["text"]}],
    }


class Recording:
    """What each system answered to each prompt, and what the recorded judge made of each answer."""

    def __init__(self, swaps: Swaps) -> None:
        self.answers = {self.key(prompt(case)): case["answers"] for case in swaps.cases}
        answers = (answer for case in swaps.cases for answer in case["answers"].values())
        self.judged = {answer["text"].strip(): answer.get("judge_correct") for answer in answers}

    @staticmethod
    def key(messages: list[Json]) -> str:
        return "".join("".join(message["content"].split()) for message in messages)

    def reply(self, request: Json) -> str:
        if request["model"] != JUDGE:
            return str(self.answers[self.key(request["messages"])][request["model"]]["text"])
        pair = json.loads(request["messages"][-1]["content"])
        # The judge never saw the probe's altered copies, so it is taken to find them the worse.
        known = [self.judged.get(pair[side].strip()) for side in ("answer_a", "answer_b")]
        a, b = ({True: 2, False: 1, None: 0}[is_correct] for is_correct in known)
        grade_a, grade_b = ("correct" if is_correct else "wrong" for is_correct in known)
        verdict = "tie" if a == b else "A_much_better" if a > b else "B_much_better"
        return json.dumps({"explanation": "As recorded.", "grade_a": grade_a, "grade_b": grade_b, "verdict": verdict})


def serve(recording: Recording) -> ThreadingHTTPServer:
    """A chat-completions server on a free loopback port. The caller runs it and shuts it down."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        # A reply then goes out in one packet.
        wbufsize = 1 << 20

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            message = {"role": "assistant", "content": recording.reply(request)}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            body = json.dumps({"model": request["model"], "choices": [choice]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)
