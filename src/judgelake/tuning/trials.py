"""A search's calls: the judge's with each new prompt, and the editor's. All are saved like any others."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from judgelake.content import Content, Image, Text
from judgelake.errors import JudgelakeError
from judgelake.judges.judge import Judge
from judgelake.judges.rubric import PROMPTS
from judgelake.runner.cache import SavedReply
from judgelake.runner.items import Item, message_item
from judgelake.runner.judgment import Judgment
from judgelake.runner.labelled import Labelled, credit, is_right, items_for, unrecorded
from judgelake.runner.progress import JudgesFailed
from judgelake.runner.runner import Runner
from judgelake.runner.stored_items import StoredItems
from judgelake.stats.basics import Array
from judgelake.system.text_files import read_text
from judgelake.tuning.instructions import Prompt, proposed_in
from judgelake.tuning.search import Spent, Split

MOST_MISTAKES, MOST_CHARACTERS, MOST_IMAGES = 5, 3000, 3
# An edited prompt is longer, and so dearer, than the one whose price is known.
_HEADROOM = 1.25


class PaidTrials:
    """A saved call counts against the budget as a new one does, so that a search stops where it stopped before."""

    def __init__(
        self,
        runner: Runner,
        stored: StoredItems,
        prompt: Prompt,
        editor: Judge,
        split: Split,
        cut: float,
        budget: float,
    ) -> None:
        self._runner, self._stored, self._prompt, self._editor, self._cut = runner, stored, prompt, editor, cut
        self._budget, self._kept_items = budget, 2 * len(split.held_out)
        self._costs: dict[int | None, float] = {}
        self._dearest_item = self._dearest_edit = 0.0
        self._judgments: dict[tuple[str, str], list[Judgment]] = {}
        self._repeats: Counter[str] = Counter()
        self._most_mistakes = MOST_MISTAKES
        self.edits = self.unusable_edits = 0

    @property
    def spent(self) -> float:
        return sum(self._costs.values())

    def begin_the_final_test(self) -> None:
        self._budget = np.inf

    def credits(self, instructions: str, items: Sequence[Labelled]) -> Array:
        if new := [item for item in items if (instructions, item.id) not in self._judgments]:
            self._afford(len(new) * self._dearest_item)
            judge, before = self._prompt.on_trial(instructions), self.spent
            [found] = self._runner.judge([(judge, unrecorded([self._item(each) for each in new]))])
            self._charge([reply for own in found for judgment in own for reply in judgment.replies])
            self._dearest_item = max(self._dearest_item, (self.spent - before) / len(new))
            self._judgments |= {(instructions, item.id): own for item, own in zip(new, found, strict=True)}
        return np.array([credit(item.label, [self._judgments[instructions, item.id]], self._cut) for item in items])

    def edited(self, instructions: str, mistakes: Sequence[Labelled]) -> str:
        self._afford(self._dearest_edit)
        shown = mistakes[: self._most_mistakes]
        reply = self._ask_the_editor(instructions, shown)
        while reply.cause == "too_large" and len(shown) > 1:
            self._most_mistakes = len(shown) // 2
            shown = mistakes[: self._most_mistakes]
            reply = self._ask_the_editor(instructions, shown)
        if reply.outcome == "error":
            is_too_large = reply.cause == "too_large"
            cure = (
                "One mistake is more than it can read, so name an editor with a longer context"
                if is_too_large
                else "Run this again to go on"
            )
            raise JudgelakeError(f'the editor "{self._editor.name}" failed: {reply.text.rstrip(".")}. {cure}.')
        self._dearest_edit = max(self._dearest_edit, reply.cost or 0)
        proposed = proposed_in(reply.text) if reply.outcome == "ok" else None
        self.edits, self.unusable_edits = self.edits + 1, self.unusable_edits + (proposed is None)
        return proposed or instructions

    def _ask_the_editor(self, instructions: str, mistakes: Sequence[Labelled]) -> SavedReply:
        message = Content(self._brief(instructions, mistakes))
        item = message_item(self._stored.datasets[0], mistakes[0].task, message, 0, self._repeats[message.text])
        self._repeats[message.text] += 1
        [[[judgment]]] = self._runner.judge([(self._editor, [item])])
        [reply] = judgment.replies
        self._charge([reply])
        return reply

    def _item(self, labelled: Labelled) -> Item:
        return items_for(self._stored, self._prompt.judge, labelled)[0]

    def _afford(self, cost: float) -> None:
        if self.spent + _HEADROOM * (cost + self._kept_items * self._dearest_item) > self._budget:
            raise Spent

    def _charge(self, replies: Sequence[SavedReply]) -> None:
        if any(tally.stopped for tally in self._runner.tallies.values()):
            raise JudgesFailed(self._runner.tallies)
        self._costs |= {reply.call_id: reply.cost or 0 for reply in replies}

    def _brief(self, instructions: str, mistakes: Sequence[Labelled]) -> Iterator[Text | Image]:
        yield Text(read_text(PROMPTS / "edit.txt").strip())
        yield Text(f"[Instructions]\n{instructions or '(none)'}\n\n[Fixed part]\n{self._prompt.fixed or '(none)'}")
        for number, mistake in enumerate(mistakes, 1):
            worst = min(self._judgments[instructions, mistake.id], key=lambda o: is_right(mistake.label, o, self._cut))
            subject, is_turned = self._item(mistake).subject, worst.order == "reverse"
            names = ("Response A", "Response B") if len(subject.responses) == 2 else ("Response",)
            shown = dict(zip(names, subject.responses[:: -1 if is_turned else 1], strict=True))
            for name, content in {"Request": subject.prompt, **shown}.items():
                yield Text(f"[Case {number}: {name}]\n{_shortened(content.text)}")
                yield from content.images[:MOST_IMAGES]
            right = {"A": "B", "B": "A"}[mistake.label] if is_turned else mistake.label
            said = _shortened(" ".join(reply.text for reply in worst.replies))
            yield Text(f"[Case {number}: the judge's reply]\n{said}\n\n[Case {number}: the correct answer]\n{right}")


def _shortened(text: str) -> str:
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]} […] {text[-half:]}"
