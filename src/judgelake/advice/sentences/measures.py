"""Each measure's figures, as people read them."""

from judgelake.advice.decisions.comparison import Measure
from judgelake.advice.decisions.dataset import Dataset
from judgelake.wording.commands import command
from judgelake.wording.figures import percent


def item_of(measure: Measure) -> str:
    return "response" if measure in (Measure.KAPPA, Measure.PASS_RATE, Measure.MEAN_SCORE) else "pair"


def written(measure: Measure, value: float | None) -> str:
    if value is None or measure not in (Measure.KAPPA, Measure.MEAN_SCORE, Measure.STRENGTH):
        return percent(value)
    return f"{value:.0f}" if measure is Measure.STRENGTH else f"{value:.2f}"


def figure(measure: Measure, value: float | None) -> str:
    return f"a kappa of {written(measure, value)}" if measure is Measure.KAPPA else written(measure, value)


def number(measure: Measure, value: float, sign: str = "") -> str:
    """In kappa, or else in points out of 100."""
    if measure is Measure.KAPPA:
        return format(value, f"{sign}.2f")
    return format(100 * value, f"{sign}.1f")


def signed(measure: Measure, change: float) -> str:
    return number(measure, change, "+") if measure is Measure.KAPPA else f"{number(measure, change, '+')} points"


def gap(measure: Measure, difference: float) -> str:
    size = number(measure, abs(difference))
    return f"{size} in kappa" if measure is Measure.KAPPA else f"{size} points"


def bounds(measure: Measure, low: float | None, high: float | None, unit: str = "") -> str:
    """To follow a figure. It is empty where there is no interval."""
    if low is None or high is None:
        return ""
    unit = "" if measure is Measure.KAPPA else unit
    return f" (95% interval {number(measure, low)} to {number(measure, high)}{unit})"


def on_task(dataset: Dataset, task: str | None) -> str:
    """To follow a word. It is empty where there is only one task to be on."""
    return f' on the task "{task}"' if len(dataset.tasks) > 1 else ""


def command_on(dataset: Dataset, name: str, *words: str) -> str:
    return command(name, "--dataset", dataset.name, *words)
