"""Keeping what a loaded judge saw, and what it said, as a dataset. The rows are made and written on another thread."""

import itertools
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from judgelake.content import Content, content_hash, identity, to_parts
from judgelake.judges.judge import Judge
from judgelake.lake import compaction
from judgelake.lake.current import Connection, scalar
from judgelake.lake.schema import JUDGMENTS, PAIRS, PROMPTS, RESPONSES, SCORES, Table
from judgelake.material.windows import window
from judgelake.rewards.source import Rollout
from judgelake.runner import sums
from judgelake.runner.judgment import READINGS, Judgment, reading_rows
from judgelake.runner.runner import Runner
from judgelake.system.hashing import canonical, derived_id
from judgelake.wording.notes import warn

FLUSH_SECONDS = 1
# In the order of writing, so that nothing in the lake refers to what is not yet there.
_TABLES = (PROMPTS, RESPONSES, PAIRS, SCORES, JUDGMENTS)
_LAST_STEP = "select max((metadata ->> 'recorded_step')::bigint) from history.responses where dataset = ?"
Rows = dict[Table, dict[Any, dict[str, Any]]]


class Recorder:
    def __init__(self, runner: Runner, con: Connection, dataset: str) -> None:
        self.dataset, self._lake, self._run = dataset, runner.lake, runner.number({"datasets": [dataset]})
        last = scalar(con, _LAST_STEP, [dataset])
        self._steps, self._seq = itertools.count(0 if last is None else last + 1), itertools.count(1)
        self._waiting: deque[Callable[[], object]] = deque()
        self._unsaved: Rows = {table: {} for table in _TABLES}
        self._news, self._closing = threading.Event(), threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    def stamped(self, rollouts: Sequence[Rollout]) -> list[Rollout]:
        """Without a trainer's step, each batch is a step. Equal completions of one batch are told apart."""
        batch, copies, stamped = next(self._steps), Counter[Any](), []
        for rollout in rollouts:
            origin = (
                rollout.origin if rollout.origin.global_step is not None else replace(rollout.origin, global_step=batch)
            )
            copies[key := (rollout.subject.prompt, rollout.subject.responses, origin)] += 1
            stamped.append(
                Rollout(
                    rollout.subject, rollout.images, origin, copies[key] if len(rollout.subject.responses) == 1 else 0
                )
            )
        return stamped

    def add(self, rollouts: Sequence[Rollout]) -> None:
        self._later(partial(self._add_subject, rollout) for rollout in rollouts)

    def add_judgments(self, judge: Judge, rollouts: Sequence[Rollout], judgments: Sequence[list[Judgment]]) -> None:
        self._later(partial(self._add_readings, judge, *both) for both in zip(rollouts, judgments, strict=True))

    def add_totals(self, judge: Judge, rollouts: Sequence[Rollout], totals: Sequence[float | None]) -> None:
        self._later(partial(self._add_total, judge, *both) for both in zip(rollouts, totals, strict=True))

    def _later(self, steps: Iterable[Callable[[], object]]) -> None:
        self._waiting.extend(list(steps))
        self._news.set()

    def close(self) -> None:
        self._closing.set()
        self._news.set()
        self._writer.join()

    def _keep_writing(self) -> None:
        for turn in itertools.count(1):
            self._news.wait()
            self._news.clear()
            is_last = self._closing.is_set()
            try:
                self._write()
            except Exception as error:  # Each kind of storage has errors of its own, and none may stop the training.
                warn(f'"{self.dataset}" could not be recorded: {error}. It is tried again with the next batch.')
            if is_last:
                return
            if turn % compaction.MOST_OF_A_SIZE == 0:
                compaction.tidy(self._lake, _TABLES)
            self._closing.wait(FLUSH_SECONDS)

    def _write(self) -> None:
        while self._waiting:
            self._waiting.popleft()()
        seq = next(self._seq)
        for table, rows in self._unsaved.items():
            self._lake.append(table, self._run, [{**row, "dataset": self.dataset, "seq": seq} for row in rows.values()])
            rows.clear()

    def _add_subject(self, rollout: Rollout) -> str:
        """Returns the id of its response, or of its pair."""
        subject, rows = rollout.subject, self._unsaved
        prompt_id = derived_id(subject.task, identity(subject.prompt), identity(subject.reference), subject.metadata)
        if prompt_id not in rows[PROMPTS]:
            about = {"reference": to_parts(subject.reference or None), "metadata": canonical(subject.metadata)}
            rows[PROMPTS][prompt_id] = {
                "prompt_id": prompt_id,
                "task": subject.task,
                **about,
                **_stored(subject.prompt),
            }
        ids = [self._add_response(rollout, prompt_id, content) for content in subject.responses]
        subject_id = ids[0] if len(ids) == 1 else derived_id(prompt_id, *ids)
        if len(ids) == 2:
            sides = {"response_a_id": ids[0], "response_b_id": ids[1], "metadata": canonical(subject.own_metadata)}
            rows[PAIRS][subject_id] = {"pair_id": subject_id, "prompt_id": prompt_id, "role": "candidate", **sides}
        return subject_id

    def _add_readings(self, judge: Judge, rollout: Rollout, judgments: Sequence[Judgment]) -> None:
        subject_id = self._add_subject(rollout)
        for judgment in judgments:
            for request, reply, readings in zip(judgment.requests, judgment.replies, judgment.read, strict=True):
                for row in reading_rows(judge, replace(request, subject_id=subject_id), reply.call_id, readings):
                    grain = (subject_id, request.key, judge.name, row["criterion"], row.get("step"))
                    self._unsaved[READINGS[request.mode]][grain] = row

    def _add_total(self, judge: Judge, rollout: Rollout, total: float | None) -> None:
        response_id, status = self._add_subject(rollout), "unparseable" if total is None else "ok"
        self._unsaved[SCORES][response_id, judge.name] = sums.score_row(judge, self.dataset, response_id, total, status)

    def _add_response(self, rollout: Rollout, prompt_id: str, content: Content) -> str:
        origin, step = rollout.origin, rollout.origin.global_step or 0
        is_reference = not rollout.copy and content == rollout.subject.reference
        generator = "reference" if is_reference else origin.generator or window(step, origin.max_steps)
        response_id = derived_id(prompt_id, generator, identity(content), None if is_reference else step, rollout.copy)
        self._unsaved[RESPONSES][response_id] = {
            "response_id": response_id,
            "prompt_id": prompt_id,
            "role": "candidate" if rollout.copy else "side",
            "generator": generator,
            "metadata": None if is_reference else canonical({**rollout.subject.own_metadata, "recorded_step": step}),
            **_stored(content),
        }
        return response_id


def _stored(content: Content) -> dict[str, Any]:
    return {"content": to_parts(content), "content_hash": content_hash(content)}
