"""What to know before comparing judges by their best of n."""

from collections.abc import Iterator

import pandas as pd


def cautions(rows: pd.DataFrame) -> Iterator[str]:
    """`rows` are from mart_best_of_n."""
    for row in rows[rows["rests_on_failures"]].drop_duplicates(["task", "judge"]).itertuples():
        yield (
            f"The figure of {row.judge} on the task {row.task} comes from its failures. "
            f"It left {row.unscored_candidates:,} "
            f"candidates unscored, and a random pick among the rest is worth {row.value_of_failures:.3g}, "
            f"against its {row.all_value:.3g}."
        )
