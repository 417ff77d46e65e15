"""The demo's training run. A policy with two numbers learns from a reward that likes colour too much."""

import itertools
import json
from pathlib import Path

import numpy as np

from judgelake.judges.kinds.demo_rules import colourful_and_neat
from judgelake.material import drawings
from judgelake.material.drawings import Drawing

STEPS, PROMPTS_OF_A_STEP, GROUP = 20, 6, 4
# How far the policy strays from its two numbers, the drift and the glare, and how fast it learns each.
_NOISE, _LEARNING_RATE = np.array([0.15, 0.12]), np.array([0.09, 0.09])


def train(folder: Path) -> Path:
    """Write the pictures and a log of them, the same every time, and return the log."""
    (folder / "run").mkdir(parents=True, exist_ok=True)
    rng, policy = np.random.default_rng(0), np.array([0.65, 0.1])
    rows: list[dict[str, object]] = []
    requests = itertools.cycle(itertools.product(drawings.SHAPES, drawings.HUES))
    for step in range(1, STEPS + 1):
        update = np.zeros(2)
        for shape, hue in itertools.islice(requests, PROMPTS_OF_A_STEP):
            noise = rng.normal(size=(GROUP, 2))
            group = [Drawing(shape, hue, *np.clip(policy + _NOISE * each, 0, 1)) for each in noise]
            pictures = [drawing.picture() for drawing in group]
            rewards = np.array([colourful_and_neat(*drawings.measured(picture)) for picture in pictures])
            advantages = (rewards - rewards.mean()) / (rewards.std() + 1e-6)
            update += advantages @ noise / (GROUP * PROMPTS_OF_A_STEP)
            for drawing, picture in zip(group, pictures, strict=True):
                picture.save(folder / (name := f"run/{len(rows)}.png"))
                rows.append({"step": step, "prompt": drawing.prompt, "image": name, "rating": drawing.rating})
        policy = np.clip(policy + _LEARNING_RATE * update, 0, 1)
    log = folder / "run.jsonl"
    log.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return log
