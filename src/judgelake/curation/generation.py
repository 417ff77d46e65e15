"""Asking a chat model for text. The calls are keyed and saved like a judge's, so a rerun pays for none twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from judgelake.content import Content, Text, content_hash, from_parts, text_content, to_parts
from judgelake.curation.pools import GRADED_TASK
from judgelake.judges.judge import Judge
from judgelake.judges.rubric import PROMPT_VERSION, PROMPTS
from judgelake.lake import saved_settings
from judgelake.lake.current import fetch, snapshot
from judgelake.lake.datasets import check_names, the_dataset
from judgelake.lake.schema import RESPONSES
from judgelake.material.solutions import is_correct
from judgelake.runner.items import message_item
from judgelake.runner.names import writer
from judgelake.runner.progress import raise_failures
from judgelake.runner.runner import Runner, RunOptions, open_runner
from judgelake.runner.selection import Selection
from judgelake.system.hashing import canonical, derived_id
from judgelake.system.text_files import read_text
from judgelake.workspace import Workspace


@dataclass(frozen=True)
class Problem:
    dataset: str
    prompt_id: str
    task: str
    content: Content
    reference: str

    def is_solved_by(self, solution: str) -> bool:
        return is_correct(solution, self.reference, self.content.text)


@dataclass(frozen=True)
class Completion:
    call_id: int
    text: str
    is_whole: bool


Wish = tuple[Problem, Content, int]


class Generator:
    def __init__(self, runner: Runner, judge: Judge) -> None:
        self.runner, self.judge = runner, judge
        folder = (
            PROMPTS / f"v{saved_settings.load(runner.lake).get(saved_settings.PROMPTS, PROMPT_VERSION)}" / "generate"
        )
        self._solve, self._go_on = (read_text(folder / name).strip() for name in ("solve.txt", "continue.txt"))

    def in_steps(self, problem: Problem, steps: Sequence[str] = ()) -> Content:
        so_far = [Text("\n".join([self._go_on, *steps]))] if steps else []
        return Content([*problem.content, Text(self._solve), *so_far])

    def complete(self, wishes: Sequence[Wish]) -> list[Completion | None]:
        """One completion for each message and sample number, or None where the call failed."""
        items = [
            message_item(problem.dataset, problem.task, message, place, sample)
            for place, (problem, message, sample) in enumerate(wishes)
        ]
        [judgments] = self.runner.judge([(self.judge, items)])
        completions: list[Completion | None] = []
        for [judgment] in judgments:
            [reply] = judgment.replies
            if reply.call_id is None or reply.outcome == "error":
                completions.append(None)
            else:
                completions.append(Completion(reply.call_id, reply.text, bool((judgment.value or "").strip())))
        return completions

    def response(self, problem: Problem, response_id: str, text: str, role: str, **values: Any) -> dict[str, Any]:
        content = text_content(text)
        where = {"dataset": problem.dataset, "response_id": response_id, "prompt_id": problem.prompt_id}
        stored = {"content": to_parts(content), "content_hash": content_hash(content)}
        return {**where, **stored, "role": role, "generator": self.judge.name, **values}

    def save(self, rows: Sequence[dict[str, Any]]) -> int:
        """Write the responses that are new or differ, and return how many."""
        with snapshot(self.runner.lake, tables=[RESPONSES]) as con:
            query = "select * exclude (content) from lake.responses where generator = ?"
            known = {(row["dataset"], row["response_id"]): row for row in fetch(con, query, [self.judge.name])}
        changed = [row for row in rows if not _is_saved_as(row, known.get((row["dataset"], row["response_id"])))]
        self.runner.lake.commit("generate", {RESPONSES: changed})
        return len(changed)


def _is_saved_as(row: dict[str, Any], saved: dict[str, Any] | None) -> bool:
    if saved is None:
        return False
    return all(value == row.get(name) for name, value in saved.items() if name not in ("run", "seq"))


@contextmanager
def generating(
    workspace: Workspace, name: str, selection: Selection, options: RunOptions
) -> Iterator[tuple[Generator, list[Problem]]]:
    judge = writer(workspace, name)
    with open_runner(workspace, [judge], "generate", options) as runner:
        with snapshot(runner.lake) as con:
            dataset = the_dataset(con, next(iter(selection.datasets), None))
            check_names(con, [dataset], selection.tasks)
            rows = fetch(
                con,
                "from lake.prompts where dataset = ? and content_hash is not null order by md5(prompt_id)",
                [dataset],
            )
            runner.register(con, [judge], [dataset])
        problems = [
            Problem(
                dataset, row["prompt_id"], row["task"], from_parts(row["content"]), from_parts(row["reference"]).text
            )
            for row in rows
            if not selection.tasks or row["task"] in selection.tasks
        ]
        yield Generator(runner, judge), problems[: selection.limit]
    raise_failures(runner.tallies)


@dataclass(frozen=True)
class Generated:
    """`left_out` counts the replies that were cut off, refused or empty."""

    prompts: int
    candidates: int
    new: int
    left_out: int


def sample_candidates(generator: Generator, problems: Sequence[Problem], n: int, in_steps: bool) -> Generated:
    """A solution asked for in steps ends in a final answer, and is marked against the reference."""
    stepwise = {problem.prompt_id for problem in problems if in_steps or problem.task == GRADED_TASK}
    wishes = [
        (p, generator.in_steps(p) if p.prompt_id in stepwise else p.content, sample)
        for p in problems
        for sample in range(n)
    ]
    rows, unusable = [], 0
    for (problem, message, sample), completion in zip(wishes, generator.complete(wishes), strict=True):
        if completion and completion.is_whole:
            is_marked = problem.reference and problem.prompt_id in stepwise
            asked = derived_id(
                problem.prompt_id, generator.judge.name, generator.judge.fingerprint, content_hash(message)
            )
            response_id = f"{asked}-{sample}"
            values = {"call_id": completion.call_id, "metadata": canonical({"sample": sample})}
            correct = problem.is_solved_by(completion.text) if is_marked else None
            rows.append(
                generator.response(problem, response_id, completion.text, "candidate", correct=correct, **values)
            )
        elif completion:
            unusable += 1
    return Generated(len(problems), len(rows), generator.save(rows), unusable)
