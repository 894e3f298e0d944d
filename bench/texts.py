"""The benchmark's texts, which are the same on every machine."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ANSWER = Path(__file__).with_name("answer.txt").read_text().strip()
SUBSTRING = "INV-20418"
VARIANT_SUFFIX = "Be brief."

# The evidence for every fact in the answer.
_RECORD = (
    "Account record: Harbor Freightworks, supply contract renews 2027-03-03. Last order: 48 drums of B-7 at "
    "$1,250.00, total $60,000.00, discount 12.5%, invoiced $52,500.00 as INV-20418, paid 2026-10-14. Shipped from "
    "Rotterdam. The customer asks for a split delivery to Antwerp, which costs $340.00 and needs 10 days of notice."
)
_FIRMS = ("Alder Coatings", "Birch Marine", "Cobalt Paper", "Delta Resins", "Elm Textiles", "Fjord Plastics")
_PLACES = ("Hamburg", "Lyon", "Porto", "Gdansk", "Turin", "Leeds", "Malmo")
_REMARKS = (
    "The buyer asked for the safety sheets to be sent ahead of the goods, and the warehouse has agreed to do so.",
    "Part of the shipment was held at the border, and was released once the papers had been corrected.",
    "They would like to move to monthly billing, which the finance team is still considering.",
    "No complaints have been recorded, although their purchasing office was slow to confirm the delivery.",
    "A competitor has approached them, so the account team plans to visit before the contract runs out.",
)


@dataclass(frozen=True)
class Case:
    """One prompt. Each tool sends it twice: as it is, and with the variant's suffix on its system prompt."""

    id: str
    system: str
    question: str


def _paragraphs(name: str) -> Iterator[str]:
    """Endless account notes of about 350 bytes, each with names, figures and a date."""
    for index in itertools.count():
        n = int.from_bytes(hashlib.blake2b(f"{name}/{index}".encode(), digest_size=8).digest())
        yield (
            f"{_FIRMS[n % 6]} ordered {n % 89 + 2} pallets of C-{n % 997} for its plant in {_PLACES[n % 7]} on "
            f"2026-{n % 12 + 1:02}-{n % 23 + 1:02}, and was invoiced ${n % 99991 + 100:,}.00 under order "
            f"{n % 899981 + 100000}. {_REMARKS[n % 5]} {_REMARKS[(n + 1 + n // 5 % 4) % 5]}"
        )


def notes(name: str, size: int) -> str:
    """`size` bytes of notes that no other name gives."""
    paragraphs = itertools.islice(_paragraphs(name), size // 250 + 1)
    return "\n\n".join(paragraphs)[:size]


def cases(count: int, size: int) -> Iterator[Case]:
    """Unique prompts of `size` bytes, with the answer's evidence amid other accounts' notes."""
    for index in range(count):
        question = f"Ticket T{index}: where does this account stand, and what should we offer at its renewal?"
        opening = "You help the sales team. Answer from these records."
        half = (size - len(opening) - len(_RECORD) - len(question)) // 2
        parts = (opening, notes(f"before/{index}", half), _RECORD, notes(f"after/{index}", half))
        yield Case(f"e{index}", "\n\n".join(parts), question)
