"""Altair charts, shared by the pages and the report. Names always label their marks: colour is never the only cue."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from judgelake.advice.answer import FOOLED, Answer
from judgelake.advice.decisions.rewards import Rewards
from judgelake.advice.evidence.generators import Focus
from judgelake.advice.evidence.judges import Where
from judgelake.advice.judges import Judges
from judgelake.dashboards import frames
from judgelake.dashboards.data import GREY, PALETTE, Data
from judgelake.dashboards.glossary import term
from judgelake.wording.figures import percent

ROW = 34
GRID_NOTE = "A figure in brackets is not ranked: the judge has not judged all of that task, or is marked above."
_FORMATS = {"share": ".1%", "points": "+.1%", "number": ".3f", "count": ",d", "whole": ".0f", "dollars": "$,.3~r"}
# A name stands above its row, inside the plot, so that a long one fits a phone as well as a desk.
_NAMES_ABOVE: dict[str, Any] = {
    "labelAlign": "left",
    "labelBaseline": "bottom",
    "labelOffset": -5,
    "labelPadding": -2,
    "labelLimit": {"expr": "max(width, 280)"},
    "labelOverlap": False,
    "labelFlush": False,
    "ticks": False,
    "domain": False,
}
_WIDE = "width > 500"


def _tooltips(frame: pd.DataFrame, *columns: str) -> list[alt.Tooltip]:
    return [
        alt.Tooltip(column, title=term(column).label, format=_FORMATS.get(term(column).kind, alt.Undefined))
        for column in columns
        if column in frame
    ]


def _by_judge(data: Data, frame: pd.DataFrame, legend: bool) -> dict[str, Any]:
    names = sorted(set(frame["judge"]))
    colours, shapes = (
        zip(*(data.styles.get(name, (GREY, "circle")) for name in names), strict=True) if names else ((), ())
    )
    shown = (
        alt.Legend(
            title=None,
            labelLimit=0,
            symbolLimit=0,
            orient="bottom",
            direction="vertical",
            columns={"expr": f"{_WIDE} ? ceil(width / 360) - 1 : 1"},
        )
        if legend
        else None
    )
    return {
        "color": alt.Color("judge:N", scale=alt.Scale(domain=names, range=list(colours)), legend=shown),
        "shape": alt.Shape("judge:N", scale=alt.Scale(domain=names, range=list(shapes)), legend=shown),
    }


def _axis(column: str, **more: Any) -> alt.Axis:
    if term(column).kind == "points":
        return alt.Axis(labelExpr="format(100 * datum.value, '+~f')", **more)
    return alt.Axis(format="~%" if term(column).kind == "share" else ",~f", **more)


def _line_at(**position: Any) -> Any:
    return alt.Chart(pd.DataFrame({"at": [0]})).mark_rule(strokeDash=[4, 4], color=GREY).encode(**position)


def intervals(
    data: Data, frame: pd.DataFrame, value: str, title: str, neutral: float | None = None, row: str = "judge"
) -> Any:
    """A point and its interval per row, in the frame's order."""
    frame = data.marked(frame.dropna(subset=[value]))
    marks = _by_judge(data, frame, legend=False)
    base = alt.Chart(frame).encode(
        y=alt.Y(f"{row}:N", sort=None, title=None, axis=alt.Axis(grid=True, **_NAMES_ABOVE)),
        color=marks["color"],
        tooltip=_tooltips(frame, row, value, "ci_low", "ci_high", "pairs"),
    )
    x: dict[str, Any] = {
        "scale": alt.Scale(zero=False, padding=12, nice=False),
        "axis": _axis(value, tickCount={"expr": "ceil(width / 90)"}),
        "title": title,
    }
    layers = [
        base.mark_point(filled=True, size=90, opacity=1).encode(x=alt.X(f"{value}:Q", **x), shape=marks["shape"]),
        *(
            [base.mark_rule(strokeWidth=2).encode(x=alt.X("ci_low:Q", **x), x2="ci_high:Q")]
            if "ci_low" in frame
            else []
        ),
        *([] if neutral is None else [_line_at(x=alt.datum(neutral))]),
    ]
    return alt.layer(*layers).properties(height=alt.Step(ROW))


def curves(data: Data, frame: pd.DataFrame, x: str, y: str, titles: tuple[str, str], whole_x: bool = False) -> Any:
    """One line per judge, with its interval where the frame has one."""
    frame = data.marked(frame)
    marks = _by_judge(data, frame, legend=True)
    ticks = {"values": sorted({int(value) for value in frame[x]})} if whole_x else {}
    base = alt.Chart(frame).encode(
        x=alt.X(f"{x}:Q", title=titles[0], axis=_axis(x, **ticks), scale=alt.Scale(zero=False, padding=16, nice=False)),
        color=marks["color"],
    )
    along: dict[str, Any] = {"scale": alt.Scale(zero=False), "axis": _axis(y), "title": titles[1]}
    points = base.mark_point(filled=True, size=70, opacity=1).encode(
        y=alt.Y(f"{y}:Q", **along), shape=marks["shape"], tooltip=_tooltips(frame, "judge", x, y, "ci_low", "ci_high")
    )
    layers = [points, base.mark_line().encode(y=f"{y}:Q")]
    if "ci_low" in frame:
        layers.append(base.mark_rule(opacity=0.35, strokeWidth=2).encode(y=alt.Y("ci_low:Q", **along), y2="ci_high:Q"))
    return alt.layer(*layers).properties(height=380)


def with_guides(chart: Any, guides: pd.DataFrame, x: str, y: str) -> Any:
    """Dashed reference lines, one per `guide`, each named at its right end."""
    base = alt.Chart(guides).encode(x=f"{x}:Q", y=f"{y}:Q", detail="guide:N")
    ends = alt.Chart(guides.sort_values(x).groupby("guide").tail(1)).encode(x=f"{x}:Q", y=f"{y}:Q", text="guide:N")
    return chart + base.mark_line(strokeDash=[4, 4], color=GREY) + ends.mark_text(align="right", dy=-9, color=GREY)


def grid(
    data: Data, frame: pd.DataFrame, x: str, y: str, value: str, rows: Sequence[str], domain: tuple[float, float]
) -> Any:
    """A heat map with its numbers written in. A missing value shows as the frame's `note`."""
    frame, rows = data.marked(frame), list(map(data.name_of, rows))
    crowded = frame[x].nunique() > 9
    is_slanted = crowded or frame[x].nunique() * frame[x].str.len().max() > 40
    formats = (".0%", ".1%") if term(value).kind == "share" else (".1f", ".2f")
    shown = formats[0] if crowded else formats[1]
    base = alt.Chart(frame).encode(
        x=alt.X(
            f"{x}:N",
            title=None,
            sort=list(rows) if set(frame[x]) <= set(rows) else "ascending",
            axis=alt.Axis(orient="top", labelAngle=-45 * is_slanted, labelLimit=0, labelOverlap=False),
        ),
        y=alt.Y(
            f"{y}:N",
            title=None,
            sort=list(rows),
            axis=alt.Axis(**{**_NAMES_ABOVE, "labelOffset": -11}),
            scale=alt.Scale(paddingInner=0.45, paddingOuter=0.4),
        ),
        tooltip=_tooltips(frame, y, x, value, "ci_low", "ci_high", "pairs", "coverage"),
    )
    known = base.transform_filter(f"isValid(datum.{value})")
    scale = alt.Scale(range=["#EEF4FA", "#08467F"], domain=list(domain), clamp=True)
    dark = alt.datum[value] > domain[0] + 0.55 * (domain[1] - domain[0])
    layers = [
        known.mark_rect(stroke="#8884").encode(color=alt.Color(f"{value}:Q", scale=scale, legend=None)),
        known.mark_text(fontSize=10 if crowded else 12).encode(
            text=alt.Text(f"{value}:Q", format=shown), color=alt.condition(dark, alt.value("white"), alt.value("black"))
        ),
    ]
    if "note" in frame:
        layers.append(base.transform_filter(f"!isValid(datum.{value})").mark_text(color=GREY).encode(text="note:N"))
    return alt.layer(*layers).properties(height=alt.Step(ROW + 6))


def fits_a_grid(by_task: pd.DataFrame) -> bool:
    return bool(by_task["task"].nunique() <= 40 and len(by_task) <= 4000)


def task_grid(data: Data, by_task: pd.DataFrame, rows: Sequence[str]) -> Any:
    """A figure that cannot be set beside the others gets no colour."""
    is_sound = by_task["rank"].notna() & ~by_task["judge"].isin(list(data.marks))
    notes = list(map(_note_of, by_task.itertuples()))
    shown = by_task.assign(note=notes, accuracy=by_task["accuracy"].where(is_sound))
    return grid(data, shown, "task", "judge", "accuracy", rows, (0.3, 1))


def within_prompts(data: Data, rewards: Rewards, most: int | None = None) -> Any:
    rows = [(each.judge, each.value, each.low, each.high) for each in rewards.standings[:most]]
    frame = pd.DataFrame(rows, columns=["judge", "within_prompt", "ci_low", "ci_high"])
    return intervals(data, frame, "within_prompt", term("within_prompt").label, 0.5)


def of_answer(data: Data, answer: Answer, most: int | None = None) -> tuple[Any, str] | None:
    """The one chart that shows what the answer says, with its caption."""
    steps = [] if answer.basis else list(frames.by_step(data, Focus()))
    fooled = " ".join(answer.sections.get(FOOLED, ()))
    if steps and (fooled or not answer.scope):
        place, rows = next((each for each in steps if f" on {each[0]}," in fooled), steps[0])
        return by_step(rows, place), frames.REWARD_NOTE
    if not answer.scope:
        return None
    if answer.measure == "within_prompt":
        rewards = Judges(data, Where(answer.scope, criterion=answer.criterion)).rewards
        return within_prompts(data, rewards, most), f"{frames.RANKING_NOTE} Bars are 95% intervals."
    if answer.basis:
        rows, value = data.standings(answer.scope, answer.basis), "accuracy"
        title, chance = (
            "A label says which of a pair of responses is better. Accuracy is how often a judge agrees",
            answer.chance,
        )
    else:
        where = {"scope": answer.scope, "criterion": answer.criterion, "is_current": True}
        rows = data.mart("mart_grader_standings", "rank nulls last, is_leader desc, kappa desc, judge", **where)
        rows = rows.rename(columns={"kappa_low": "ci_low", "kappa_high": "ci_high"})
        value, title, chance = "kappa", "Kappa: how well each judge's pass or fail agrees with the labels", 0
    ranked = rows.dropna(subset="rank")
    cut = f" These are the first {most} of {len(ranked)}." if most and len(ranked) > most else ""
    caption = (
        f"{title}. A bar is the range that the true figure lies in, with 95% confidence. The dashed line is guessing."
    )
    return (
        (intervals(data, ranked.head(most or len(ranked)), value, value.capitalize(), chance), caption + cut)
        if len(ranked)
        else None
    )


def cost_frontier(data: Data, strategies: pd.DataFrame) -> Any:
    """Colour is a strategy's first judge, and shape its kind."""
    frame = strategies.assign(
        judge=[judges[0] for judges in strategies["judges"]], kind=strategies["kind"].str.replace("_", " ")
    )
    frame = data.marked(frame.drop(columns="judges"))
    cost = alt.X(
        "cost_per_1000_pairs:Q",
        title="Cost per 1,000 pairs",
        axis=alt.Axis(format="$,.3~r", labelOverlap=True),
        scale=alt.Scale(type="sqrt", zero=False, padding=16),
    )
    title = f"Accuracy against {frame['leader'].iloc[0]}, in points"
    accuracy = alt.Y("lead:Q", title=title, axis=_axis("lead"), scale=alt.Scale(zero=False))
    marks = (
        alt.Chart(frame)
        .mark_point(filled=True, size=90)
        .encode(
            x=cost,
            y=accuracy,
            color=_by_judge(data, frame, legend=True)["color"],
            shape=alt.Shape(
                "kind:N",
                legend=alt.Legend(title=None, orient="top", symbolFillColor=GREY, columns={"expr": f"{_WIDE} ? 5 : 3"}),
            ),
            opacity=alt.condition("datum.on_frontier", alt.value(1), alt.value(0.45)),
            tooltip=_tooltips(frame, "strategy", "lead", "lead_at_least", "cost_per_1000_pairs"),
        )
    )
    best = frame[frame["on_frontier"].fillna(False).astype(bool)]
    frontier = alt.Chart(best).encode(x=cost)
    line = frontier.mark_line(color=GREY, interpolate="step-after").encode(y=accuracy)
    bars = frontier.mark_rule(color=GREY, opacity=0.6).encode(y="lead_at_least:Q", y2="lead:Q")
    return (line + bars + marks + _named(frame if len(frame) <= 8 else best, cost, accuracy)).properties(height=440)


def _named(frame: pd.DataFrame, cost: Any, accuracy: Any) -> Any:
    """Names point away from the nearer edge. Of points at much the same height, only the cheapest is named."""
    heights = ((frame["accuracy"] - frame["accuracy"].min()) / (np.ptp(frame["accuracy"]) or 1)).to_dict()
    named: list[Any] = []
    for index in frame.sort_values(["cost_per_1000_pairs", "strategy"]).index:
        if all(abs(heights[index] - heights[other]) > 0.07 for other in named):
            named.append(index)
    middle = (frame["cost_per_1000_pairs"] ** 0.5).agg(["min", "max"]).mean() ** 2
    return (
        alt.Chart(frame.loc[named].assign(is_right=frame["cost_per_1000_pairs"] > middle))
        .mark_text(
            align=alt.expr("datum.is_right ? 'right' : 'left'"),
            dx=alt.expr("datum.is_right ? -8 : 8"),
            dy=-8,
            color=GREY,
        )
        .encode(x=cost, y=accuracy, text="strategy:N")
    )


def scatter(data: Data, frame: pd.DataFrame, x: str, y: str, titles: tuple[str, str]) -> Any:
    frame, scale = data.marked(frame), alt.Scale(zero=False, padding=24)
    return (
        alt.Chart(frame, height=380)
        .mark_point(filled=True, size=120, opacity=1)
        .encode(
            x=alt.X(f"{x}:Q", title=titles[0], axis=_axis(x), scale=scale),
            y=alt.Y(f"{y}:Q", title=titles[1], axis=_axis(y), scale=scale),
            tooltip=_tooltips(frame, "judge", x, y),
            **_by_judge(data, frame, legend=True),
        )
    )


def bars(frame: pd.DataFrame, row: str, value: str, title: str) -> Any:
    base = alt.Chart(frame).encode(
        y=alt.Y(f"{row}:N", sort=None, title=None, axis=alt.Axis(**_NAMES_ABOVE)),
        x=alt.X(f"{value}:Q", title=title, axis=_axis(value, tickCount={"expr": "ceil(width / 90)"})),
        tooltip=_tooltips(frame, row, value),
    )
    number = alt.Text(f"{value}:Q", format=_FORMATS.get(term(value).kind, ",d"))
    return (
        base.mark_bar(color="#6B8CAE", size=9) + base.mark_text(align="left", dx=4, color=GREY).encode(text=number)
    ).properties(height=alt.Step(ROW))


def by_step(rows: pd.DataFrame, place: str) -> Any:
    """A line for each `source`, over the generators in the frame's order. A judge's own figure is dashed."""
    value = {"pass": "pass_rate", "score": "mean", "within_prompt": "within_prompt"}[rows["measure"].iloc[0]]
    title = f"{term(value).label}, on {place}" if place else term(value).label
    frame = rows[["generator", "source", "method", "value", "ci_low", "ci_high"]]
    legend = alt.Legend(title=None, orient="top", symbolOpacity=1, labelLimit=0, direction="vertical")
    base = alt.Chart(frame).encode(
        x=alt.X("generator:N", sort=list(frame["generator"].unique()), title=None, axis=alt.Axis(labelAngle=-30)),
        color=alt.Color("source:N", scale=alt.Scale(range=list(PALETTE)), legend=legend),
    )
    along: dict[str, Any] = {"title": title, "axis": _axis(value), "scale": alt.Scale(zero=False)}
    band = base.mark_area(opacity=0.15).encode(y=alt.Y("ci_low:Q", **along), y2="ci_high:Q")
    line = base.mark_line(point=True).encode(
        y=alt.Y("value:Q", **along),
        strokeDash=alt.condition("datum.method == 'judge'", alt.value([6, 4]), alt.value([1, 0])),
        tooltip=_tooltips(frame, "generator", "source", "value"),
    )
    return (band + line).properties(height=320 + 30 * frame["source"].nunique())


def _note_of(row: Any) -> str:
    if row.pairs:
        return f"({percent(row.accuracy)})"
    return "cannot judge" if row.unsupported else "no verdicts"
