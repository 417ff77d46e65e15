"""A dataset's marts, with how its judges are drawn and marked."""

from functools import cached_property

import pandas as pd

from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.evidence.dataset import read_dataset
from judgelake.advice.judges import marks_of
from judgelake.warehouse.marts import Marts

# Okabe and Ito's colours and Paul Tol's, less those that vanish on white or on black.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#999933", "#AA4499", "#44AA99", "#7A5CC6", "#A6611A", "#CC3355"),
)
GREY = "#8C8C8C"
# No palette tells 25 judges apart, so each round of the colours has a shape of its own.
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down")
MARK = " (!)"
_JUDGES = """
    select display_name, is_baseline, is_current,
        dense_rank() over (partition by is_baseline order by arrival) - 1 as place
    from dim_dataset_judges join (select distinct judge, arrival from dim_judges) using (judge)
    where dataset = $dataset"""


class Data(Marts):
    @cached_property
    def styles(self) -> dict[str, tuple[str, str]]:
        """Each judge's colour and shape, which stay when others are added. Baselines are grey."""
        styles: dict[str, tuple[str, str]] = {}
        for judge in self.sql(_JUDGES).itertuples():
            turn, colour = (judge.place, None) if judge.is_baseline else divmod(judge.place, len(PALETTE))
            style = GREY if colour is None else PALETTE[colour], SHAPES[(turn + (not judge.is_current)) % len(SHAPES)]
            styles |= dict.fromkeys((judge.display_name, judge.display_name + MARK), style)
        return styles

    @cached_property
    def marks(self) -> dict[str, str]:
        return marks_of(self)

    @cached_property
    def contents(self) -> Dataset:
        return read_dataset(self)

    @property
    def mark_notes(self) -> list[str]:
        return [f"{judge}{MARK} {reason}." for judge, reason in self.marks.items()]

    def name_of(self, judge: str) -> str:
        return judge + MARK * (judge in self.marks)

    def marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns = [name for name in ("judge", "judge_a", "judge_b", "subject") if name in frame and self.marks]
        return frame.assign(**{name: frame[name].map(self.name_of, na_action="ignore") for name in columns})
