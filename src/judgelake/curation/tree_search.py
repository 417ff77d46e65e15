"""Process-reward data: a tree of solution steps, each valued by the share of its rollouts that end right.

The search is a function of the saved calls, so after a kill it retraces its path for free and goes on.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judgelake.curation.generation import Completion, Generator, Problem
from judgelake.errors import InputError
from judgelake.material.steps import split_steps
from judgelake.system.hashing import canonical, derived_id
from judgelake.wording.notes import say

_FINAL = re.compile(r"final answer|\\boxed", re.IGNORECASE)


@dataclass(frozen=True)
class Shape:
    width: int
    depth: int
    rollouts: int
    beam: int


@dataclass(frozen=True)
class Node:
    problem: Problem
    steps: tuple[str, ...] = ()
    call_id: int | None = None

    @property
    def is_final(self) -> bool:
        return bool(self.steps and _FINAL.search(self.steps[-1]))


def grow(generator: Generator, problems: Sequence[Problem], shape: Shape) -> int:
    """Level by level, for all problems at once, so that the workers always have calls to make.

    Returns the number of steps that were valued.
    """
    frontier = [Node(problem) for problem in problems if problem.reference]
    if not frontier:
        raise InputError("no prompt has a reference answer. Ingest prompts with a `reference` column.")
    if len(frontier) < len(problems):
        say(f"{len(problems) - len(frontier):,} prompts have no reference answer, and are left out.")
    steps = 0
    for _ in range(shape.depth):
        children = [
            child
            for node, found in _roll_out(generator, frontier, shape.width).items()
            for child in _children(node, found)
        ]
        rollouts = _roll_out(generator, [child for child in children if not child.is_final], shape.rollouts)
        # A failed call leaves its problem for the next run, whose beam might otherwise differ.
        failed = {child.problem for child in children if not child.is_final and child not in rollouts}
        values = {child: _value(child, rollouts.get(child, [])) for child in children if child.problem not in failed}
        generator.save([_row(generator, node, value, shape) for node, value in values.items()])
        steps += len(values)
        frontier = _best(values, shape.beam)
    return steps


def _roll_out(generator: Generator, nodes: Sequence[Node], count: int) -> dict[Node, list[Completion]]:
    """A node's first rollouts are also what it is expanded from, so that costs nothing more."""
    wishes = [
        (node.problem, generator.in_steps(node.problem, node.steps), sample)
        for node in nodes
        for sample in range(count)
    ]
    done = generator.complete(wishes)
    found = {node: [c for c in done[index * count : (index + 1) * count] if c] for index, node in enumerate(nodes)}
    failed = {node.problem for node, completions in found.items() if len(completions) < count}
    return {node: completions for node, completions in found.items() if node.problem not in failed}


def _children(node: Node, completions: Sequence[Completion]) -> list[Node]:
    found: dict[str, Node] = {}
    for completion in (completion for completion in completions if completion.is_whole):
        # Some models write the earlier steps out again.
        if step := next((step for step in split_steps(completion.text) if step not in node.steps), None):
            found.setdefault(step, Node(node.problem, (*node.steps, step), completion.call_id))
    return list(found.values())


def _value(node: Node, rollouts: Sequence[Completion]) -> float:
    if node.is_final:
        return float(node.problem.is_solved_by(node.steps[-1]))
    return sum(rollout.is_whole and node.problem.is_solved_by(rollout.text) for rollout in rollouts) / len(rollouts)


def _best(values: dict[Node, float], beam: int) -> list[Node]:
    by_problem: dict[str, list[Node]] = {}
    for node in sorted((node for node in values if not node.is_final), key=lambda node: -values[node]):
        by_problem.setdefault(node.problem.prompt_id, []).append(node)
    return [node for nodes in by_problem.values() for node in nodes[:beam]]


def _row(generator: Generator, node: Node, value: float, shape: Shape) -> dict[str, Any]:
    def node_id(steps: Sequence[str]) -> str | None:
        return derived_id(node.problem.prompt_id, generator.judge.fingerprint, steps) if steps else None

    metadata = canonical({"is_final": node.is_final, "rollouts": 0 if node.is_final else shape.rollouts})
    values = {"parent_id": node_id(node.steps[:-1]), "call_id": node.call_id, "quality": value, "metadata": metadata}
    return generator.response(node.problem, node_id(node.steps) or "", node.steps[-1], "step", **values)
