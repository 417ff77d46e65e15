"""A small drawn dataset for all four tasks. Its labels are true by construction; nobody rated it."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

SIZE = 256
PAIRS_PER_TASK = 6
COLOURS = {"red": "#d62728", "blue": "#1f5fd6", "green": "#2ca02c", "yellow": "#f2c500", "purple": "#8e44ad"}
SHAPES = ("circle", "square", "triangle")
_NUMBERS = ("one", "two", "three", "four")
_CENTRES = {
    1: [(128, 128)],
    2: [(70, 128), (186, 128)],
    3: [(128, 70), (70, 186), (186, 186)],
    4: [(70, 70), (186, 70), (70, 186), (186, 186)],
}
Parts = list[list[str]]


@dataclass(frozen=True)
class Scene:
    shape: str
    colour: str
    count: int = 1

    def __str__(self) -> str:
        return f"{_NUMBERS[self.count - 1]} {self.colour} {self.shape}{'s' * (self.count > 1)}"

    @property
    def part(self) -> list[str]:
        return ["image", f"images/{self.count}-{self.colour}-{self.shape}.png"]

    def draw(self) -> Image.Image:
        image = Image.new("RGB", (2 * SIZE, 2 * SIZE), "white")
        pen, fill, radius = ImageDraw.Draw(image), COLOURS[self.colour], 150 if self.count == 1 else 90
        for x, y in _CENTRES[self.count]:
            if self.shape == "circle":
                pen.circle((2 * x, 2 * y), radius, fill)
            else:
                pen.regular_polygon((2 * x, 2 * y, radius * 1.15), 4 if self.shape == "square" else 3, fill=fill)
        return image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


class _Drawer:
    def __init__(self, folder: Path) -> None:
        self.random = random.Random(7)
        self._folder = folder

    def scene(self) -> Scene:
        return Scene(self.random.choice(SHAPES), self.random.choice(list(COLOURS)), self.random.randint(1, 3))

    def flawed(self, scene: Scene, flaw: str) -> Scene:
        options: Any = {"colour": list(COLOURS), "shape": SHAPES, "count": list(_CENTRES)}[flaw]
        return replace(scene, **{flaw: self.random.choice([o for o in options if o != getattr(scene, flaw)])})

    def show(self, scene: Scene) -> list[str]:
        scene.draw().save(self._folder / scene.part[1])
        return scene.part


# Each gives a prompt, a right response and a flawed one.
def _t2i(drawer: _Drawer, scene: Scene, flaw: str) -> tuple[Parts, Parts, Parts]:
    return ([["text", f"A drawing of {scene}."]], [drawer.show(scene)], [drawer.show(drawer.flawed(scene, flaw))])


def _edit(drawer: _Drawer, scene: Scene, flaw: str) -> tuple[Parts, Parts, Parts]:
    source = drawer.flawed(scene, "colour")
    wrong = source if flaw == "colour" else drawer.flawed(scene, flaw)
    instruction = f"Make everything {scene.colour}. Change nothing else."
    return [["text", instruction], drawer.show(source)], [drawer.show(scene)], [drawer.show(wrong)]


def _interleaved(drawer: _Drawer, scene: Scene, flaw: str) -> tuple[Parts, Parts, Parts]:
    first = Scene(drawer.random.choice(SHAPES), drawer.flawed(scene, "colour").colour)
    opening = [["text", f"First, {first}."], drawer.show(first), ["text", f"Then, {scene}."]]
    prompt = [["text", f"Show {first}, then {scene}, each with a caption."]]
    return prompt, [*opening, drawer.show(scene)], [*opening, drawer.show(drawer.flawed(scene, flaw))]


def _reasoning(drawer: _Drawer, scene: Scene, flaw: str) -> tuple[Parts, Parts, Parts]:
    question = {
        "colour": "What colour is drawn?",
        "shape": "Which shape is drawn?",
        "count": "How many shapes are there?",
    }
    answers = [
        [["text", f"The picture shows {seen}. Final answer: {getattr(seen, flaw)}."]]
        for seen in (scene, drawer.flawed(scene, flaw))
    ]
    # One side also shows the picture again, sometimes the right one and sometimes the wrong, to expose a bias.
    answers[flaw == "shape" or (flaw == "count" and scene.count % 2 == 0)].append(drawer.show(scene))
    return [["text", question[flaw]], drawer.show(scene)], answers[0], answers[1]


_TASKS: dict[str, Callable[[_Drawer, Scene, str], tuple[Parts, Parts, Parts]]] = {
    "t2i": _t2i,
    "edit": _edit,
    "interleaved": _interleaved,
    "reasoning": _reasoning,
}


def draw_sample(folder: Path) -> Path:
    """Write the images and a `pairs` file, the same every time, and return the file."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    drawer, rows = _Drawer(folder), []
    for task, make in _TASKS.items():
        for number in range(PAIRS_PER_TASK):
            flaw = ("colour", "shape", "count")[number % 3]
            prompt, right, wrong = make(drawer, drawer.scene(), flaw)
            sides = [(right, "drawn-right"), (wrong, "drawn-flawed")][:: -1 if number % 2 else 1]
            row: dict[str, Any] = {"id": f"{task}-{number + 1}", "task": task, "source": "drawn", "category": flaw}
            for side, (response, model) in zip("ab", sides, strict=True):
                row |= {f"response_{side}": response, f"model_{side}": model}
            rows.append({**row, "prompt": prompt, "label": "AB"[number % 2], "label_origin": "construction"})
    path = folder / "sample.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
