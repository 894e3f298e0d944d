"""Runs 200 questions through a small parts assistant, before and after a library upgrade.

    python3 app.py [FOLDER]

writes baseline.jsonl and candidate.jsonl. To check your own application, keep `event` and
`main`, and have `ask` call it.
"""

import json
import random
import sys
from pathlib import Path

Part = dict[str, str]

FINISHES = ["brass", "steel", "nylon", "copper", "zinc", "bronze", "rubber", "oak", "glass", "iron"]
SIZES = ["small", "large", "slim", "heavy"]
KINDS = ["hinge", "valve", "bracket", "handle", "washer"]
RULES = "You answer questions about parts. Use only the record below."


def catalogue() -> list[Part]:
    """Thirty parts come from a supplier whose feed calls the SKU `_sku`."""
    dice = random.Random(1)
    names = [f"{size} {finish} {kind}" for size in SIZES for finish in FINISHES for kind in KINDS]
    return [
        {
            "name": name,
            "_sku" if number % 20 < 3 else "sku": f"KX-{4000 + 7 * number}",
            "price": f"${3 + 90 * dice.random():.2f}",
            "stock": f"{100 + int(800 * dice.random())} units",
        }
        for number, name in enumerate(names)
    ]


def render(part: Part, version: int) -> str:
    """The library. Version 2 takes a key with a leading underscore to be private."""
    titles = {"name": "Name", "sku": "SKU", "price": "Price", "stock": "Stock"}
    shown = (key for key in part if version < 2 or not key.startswith("_"))
    return "\n".join(f"{titles[key.lstrip('_')]}: {part[key]}" for key in shown)


def complete(prompt: str, dice: random.Random) -> str:
    """Stands in for a model: it answers from the prompt, and now and then leaves out the stock."""
    record = dict(line.split(": ") for line in prompt.splitlines() if ": " in line)
    order = f"order it as {record['SKU']}" if "SKU" in record else "ask us for its code"
    stock = f" We have {record['Stock']}." if dice.random() > 0.05 else ""
    return f"It costs {record['Price']}; {order}.{stock}"


def ask(question: str, part: Part, version: int, dice: random.Random) -> list[dict[str, str]]:
    """The application. It returns the messages as they were sent, and then the answer."""
    prompt = f"{RULES}\n\n{render(part, version)}"
    return [
        {"role": "system", "content": prompt},
        {"role": "user", "content": question},
        {"role": "assistant", "content": complete(prompt, dice)},
    ]


def event(number: int, part: Part, version: int, dice: random.Random) -> str:
    """One line of a log. A question has the same id in both logs."""
    question = f"How do I order the {part['name']}, and at what price?"
    sku = part.get("sku") or part["_sku"]
    return json.dumps(
        {
            "id": f"q{number:03}",
            "labels": {"supplier": "other" if "_sku" in part else "main"},
            "expected": f"Order {sku} at {part['price']}.",
            "messages": ask(question, part, version, dice),
        }
    )


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for name, version in [("baseline", 1), ("candidate", 2)]:
        dice = random.Random(version)
        lines = [event(number, part, version, dice) for number, part in enumerate(catalogue())]
        (folder / f"{name}.jsonl").write_bytes(("\n".join(lines) + "\n").encode())


if __name__ == "__main__":
    main()
