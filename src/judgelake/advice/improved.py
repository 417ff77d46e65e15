"""What a search for a better prompt found, in words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from judgelake.advice.decisions.comparison import Measure
from judgelake.advice.sentences.measures import bounds, signed
from judgelake.runner.estimate import Estimate
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, dollars
from judgelake.wording.tables import printable


@dataclass(frozen=True)
class Improved:
    """`judge` is the new judge, or None. `gap` is its lead over the original on the held-out prompts.

    `searches` counts those whose winners have met these held-out prompts. A dry run has only `estimates`.
    """

    dataset: str
    original: str
    is_better: bool = False
    judge: str | None = None
    measure: str = Measure.ACCURACY.value
    gap: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    held_out_prompts: int = 0
    edits: int = 0
    unusable_edits: int = 0
    searches: int = 0
    cost: float = 0
    preset: Path | None = None
    settings: str | None = None
    estimates: tuple[Estimate, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "preset": self.preset and str(self.preset)}

    def __str__(self) -> str:
        return "\n".join([*map(printable, self._sentences()), *(["", self.settings.rstrip()] if self.settings else [])])

    def _sentences(self) -> Iterator[str]:
        measure = Measure(self.measure)
        if self.is_better:
            yield f"{self.judge} is better than {self.original}."
        else:
            yield f"No edit is shown to be better than {self.original}, so nothing was changed."
        if self.gap is not None:
            yield (
                f"On {counted(self.held_out_prompts, 'held-out prompt')}, the best edit changes its {measure} by "
                f"{signed(measure, self.gap)}{bounds(measure, self.ci_low, self.ci_high)}."
            )
        yield f"The editor was asked for {counted(self.edits, 'edit')}, and all the calls cost {dollars(self.cost)}."
        if self.unusable_edits:
            yield f"{self.unusable_edits} of its replies held no instructions between backticks. Try a stronger editor."
        if self.searches > 1:
            yield (
                f"{self.searches} searches have used these held-out prompts. Each has a chance of 1 in 40 to claim a "
                "gain by luck, so confirm a gain on newly labelled prompts."
            )
        elif self.gap is not None:
            yield "This is the first search that has used these held-out prompts."
        if self.judge:
            diff = command("diff", "--dataset", self.dataset, self.original, self.judge)
            yield f"See what it fixed and broke: {diff}."
            yield f"Its prompt is in {self.preset}. To judge more with it, add this to judgelake.toml:"
