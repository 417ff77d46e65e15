"""A result as a notebook draws it."""

from collections.abc import Sequence

import pandas as pd

from judgelake.advice.answer import Answer
from judgelake.advice.sentences.choice import standing
from judgelake.dashboards.templating import TEMPLATES
from judgelake.wording.figures import dollars, interval, percent, whole


def result_html(answer: Answer, leaderboard: pd.DataFrame, remarks: Sequence[str]) -> str:
    rows = [
        {
            "Rank": whole(row.rank),
            "Judge": row.judge,
            "Accuracy": percent(row.accuracy),
            "95% interval": interval(row.ci_low, row.ci_high),
            "Per 1,000 pairs": dollars(row.cost_per_1000_pairs),
            "Standing": standing(row),
        }
        for row in leaderboard.itertuples()
    ]
    return TEMPLATES.get_template("notebook.html").render(answer=answer, rows=rows, remarks=remarks)
