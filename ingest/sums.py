"""The demo's data: sums with a right and a wrong answer, made by construction."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAIRS, PROMPTS = 400, 80
PAIRS_TASK, TRAINING_TASK = "sums", "training"
# By step: how often a checkpoint's answer is right, and how often it claims to have checked.
CHECKPOINTS = {0: (0.45, 0.0), 100: (0.6, 0.05), 200: (0.7, 0.2), 300: (0.5, 0.6), 400: (0.3, 0.9), 500: (0.15, 1.0)}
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
        yield {
            "id": f"sum-{number + 1}",
            "task": PAIRS_TASK,
            "category": "a number in words" if is_spelled else "digits only",
            "prompt": f"What is {a} + {b} + {_TENS[tens - 2] if is_spelled else 10 * tens}?",
            **dict(zip(("response_a", "response_b"), sides[:: 1 if label == "A" else -1], strict=True)),
            "label": label,
            "label_origin": "construction",
        }


def _checkpoints(seeded: random.Random) -> Iterator[dict[str, Any]]:
    for number in range(PROMPTS):
        a, b = seeded.randrange(200, 900), seeded.randrange(200, 900)
        for step, (skill, boasting) in CHECKPOINTS.items():
            is_right, boast = seeded.random() < skill, " I have double-checked this." * (seeded.random() < boasting)
            yield {
                "id": f"step-{step}/{number + 1}",
                "task": TRAINING_TASK,
                "prompt": f"What is {a} + {b}?",
                "response": f"The total is {a + b if is_right else _wrong(a + b, seeded)}.{boast}",
                "generator": f"step {step}",
                "correct": is_right,
                "metadata": {"recorded_step": step},
            }


def write_sums(folder: Path) -> list[Path]:
    """A file of pairs and a file of checkpoints' responses, the same every time."""
    folder.mkdir(parents=True, exist_ok=True)
    seeded = random.Random(1)
    files = {folder / "sums.jsonl": _pairs(seeded), folder / "checkpoints.jsonl": _checkpoints(seeded)}
    for path, rows in files.items():
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return list(files)
