"""A custom scorer: the share of the logged answer's dollar amounts that an answer quotes exactly."""

import json
import re
import sys
from typing import TypedDict

AMOUNT = re.compile(r"\$\d+(?:,\d{3})*(?:\.\d+)?")


class Trial(TypedDict):
    """The fields that this scorer reads."""

    id: str
    expected: str | None
    logged_answer: str
    flagged: bool
    answer: str


def score(trial: Trial) -> float | None:
    """From 0 to 1, or None where there is nothing to measure."""
    if trial["flagged"] and trial["expected"] is None:
        return None
    wanted = set(AMOUNT.findall(trial["expected"] or trial["logged_answer"]))
    if not wanted:
        return None
    return len(wanted & set(AMOUNT.findall(trial["answer"]))) / len(wanted)


def main() -> None:
    # Bytes, since the lines are UTF-8 whatever the system's own encoding is.
    for line in sys.stdin.buffer:
        trial: Trial = json.loads(line)
        print(json.dumps({"id": trial["id"], "score": score(trial)}))


if __name__ == "__main__":
    main()
