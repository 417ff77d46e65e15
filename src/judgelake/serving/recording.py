"""Keeping what a loaded judge saw, and what it said, as a dataset. The rows are made and written on another thread."""

import itertools
import threading
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from judgelake.calls.asking import Opinion
from judgelake.calls.call import READINGS, rows_of
from judgelake.calls.run import Run
from judgelake.content import Content, content_hash, identity, to_parts
from judgelake.judges.judge import Judge
from judgelake.lake import compaction
from judgelake.lake.current import Connection, scalar
from judgelake.lake.schema import JUDGMENTS, PAIRS, PROMPTS, RESPONSES, SCORES, Table
from judgelake.serving.bench import Given
from judgelake.serving.origins import window
from judgelake.system.hashing import canonical, derived_id
from judgelake.wording.notes import warn

FLUSH_SECONDS = 1
# In the order of writing, so that nothing in the lake refers to what is not yet there.
_TABLES = (PROMPTS, RESPONSES, PAIRS, SCORES, JUDGMENTS)
_LAST_STEP = "select max((metadata ->> 'recorded_step')::bigint) from history.responses where dataset = ?"
Rows = dict[Table, dict[Any, dict[str, Any]]]


class Recorder:
    def __init__(self, run: Run, con: Connection, dataset: str) -> None:
        self.dataset, self._lake, self._run = dataset, run.lake, run.number({"datasets": [dataset]})
        last = scalar(con, _LAST_STEP, [dataset])
        self._steps, self._seq = itertools.count(0 if last is None else last + 1), itertools.count(1)
        self._waiting: deque[tuple[Judge | None, Sequence[Given], Sequence[list[Opinion]]]] = deque()
        self._unsaved: Rows = {table: {} for table in _TABLES}
        self._news, self._closing = threading.Event(), threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    def stamped(self, items: Sequence[Given]) -> list[Given]:
        """Without a trainer's step, each batch is a step. Equal completions of one batch are told apart."""
        batch, copies, stamped = next(self._steps), Counter[Any](), []
        for item in items:
            origin = item.origin if item.origin.global_step is not None else replace(item.origin, global_step=batch)
            copies[key := (item.subject.prompt, item.subject.responses, origin)] += 1
            stamped.append(
                Given(item.subject, item.images, origin, copies[key] if len(item.subject.responses) == 1 else 0)
            )
        return stamped

    def add(self, judge: Judge | None, items: Sequence[Given], opinions: Sequence[list[Opinion]] = ()) -> None:
        self._waiting.append((judge, items, opinions))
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
            judge, items, opinions = self._waiting.popleft()
            for item, own in itertools.zip_longest(items, opinions, fillvalue=()):
                self._add_rows(judge, item, own)  # type: ignore[arg-type]
        seq = next(self._seq)
        for table, rows in self._unsaved.items():
            self._lake.append(table, self._run, [{**row, "dataset": self.dataset, "seq": seq} for row in rows.values()])
            rows.clear()

    def _add_rows(self, judge: Judge | None, item: Given, opinions: Sequence[Opinion]) -> None:
        subject, rows = item.subject, self._unsaved
        prompt_id = derived_id(subject.task, identity(subject.prompt), identity(subject.reference), subject.metadata)
        if prompt_id not in rows[PROMPTS]:
            about = {"reference": to_parts(subject.reference or None), "metadata": canonical(subject.metadata)}
            rows[PROMPTS][prompt_id] = {
                "prompt_id": prompt_id,
                "task": subject.task,
                **about,
                **_stored(subject.prompt),
            }
        ids = [self._add_response(item, prompt_id, content) for content in subject.responses]
        subject_id = ids[0] if len(ids) == 1 else derived_id(prompt_id, *ids)
        if len(ids) == 2:
            sides = {"response_a_id": ids[0], "response_b_id": ids[1], "metadata": canonical(subject.own_metadata)}
            rows[PAIRS][subject_id] = {"pair_id": subject_id, "prompt_id": prompt_id, "role": "candidate", **sides}
        for opinion in opinions if judge else ():
            for call, reply, readings in zip(opinion.calls, opinion.replies, opinion.read, strict=True):
                for row in rows_of(judge, replace(call, subject_id=subject_id), reply.call_id, readings):  # type: ignore[arg-type]
                    rows[READINGS[call.mode]][
                        subject_id, call.call_key, row["judge"], row["criterion"], row.get("step")
                    ] = row

    def _add_response(self, item: Given, prompt_id: str, content: Content) -> str:
        origin, step = item.origin, item.origin.global_step or 0
        is_reference = not item.copy and content == item.subject.reference
        generator = "reference" if is_reference else origin.generator or window(step, origin.max_steps)
        response_id = derived_id(prompt_id, generator, identity(content), None if is_reference else step, item.copy)
        self._unsaved[RESPONSES][response_id] = {
            "response_id": response_id,
            "prompt_id": prompt_id,
            "role": "candidate" if item.copy else "side",
            "generator": generator,
            "metadata": None if is_reference else canonical({**item.subject.own_metadata, "recorded_step": step}),
            **_stored(content),
        }
        return response_id


def _stored(content: Content) -> dict[str, Any]:
    return {"content": to_parts(content), "content_hash": content_hash(content)}
