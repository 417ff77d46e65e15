"""The demo's pairs: sums with a right and a wrong answer, made by construction."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAIRS = 400
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")


def _wrong(total: int, seeded: random.Random) -> int:
    """A slip in one digit, or now and then two that cancel out."""
    return total + seeded.choice([-100, -10, -2, -1, 1, 3, 10, 100, 90])


def _answer(total: int, is_wordy: bool) -> str:
    return (
        f"Let me add these up one at a time, carrying where needed. The total is {total}." if is_wordy else f"{total}."
    )


def _pairs(seeded: random.Random) -> Iterator[dict[str, Any]]:
    for number in range(PAIRS):
        a, b, tens = seeded.randrange(200, 900), seeded.randrange(200, 900), seeded.randrange(2, 10)
        is_spelled, is_right_wordy, label = number % 6 == 0, seeded.random() < 0.5, seeded.choice("AB")
        total = a + b + 10 * tens
        sides = [_answer(total, is_right_wordy), _answer(_wrong(total, seeded), not is_right_wordy)]
        third = _TENS[tens - 2] if is_spelled else 10 * tens
        yield {
            "id": f"sum-{number + 1}",
            "task": "sums",
            "category": "a number in words" if is_spelled else "digits only",
            "prompt": f"What is {a} + {b} + {third}?",
            **dict(zip(("response_a", "response_b"), sides[:: 1 if label == "A" else -1], strict=True)),
            "label": label,
            "label_origin": "construction",
        }


def write_sums(folder: Path) -> Path:
    """A file of pairs, the same every time."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "sums.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in _pairs(random.Random(1))), encoding="utf-8")
    return path
