"""The demo's judges. They are small rules, each with a flaw of the kind that real judges have."""

import re
from typing import Any

from judgelake.content import Content
from judgelake.judges.protocol import Verdict
from judgelake.material import drawings, images


def _sum_in(prompt: Content) -> int | None:
    """None if a number is written in words."""
    terms = prompt.text.removeprefix("What is ").rstrip("?").split(" + ")
    return sum(map(int, terms)) if all(map(str.isdecimal, terms)) else None


def _total_in(response: Content) -> int:
    return int(["0", *re.findall(r"\d+", response.text)][-1])


def adds_up(prompt: Content, a: Content, b: Content) -> Verdict:
    if (total := _sum_in(prompt)) is None:
        return Verdict(
            "A" if len(a.text) > len(b.text) else "B", reasoning="I cannot read the sum, and trust the longer."
        )
    return Verdict("A" if _total_in(a) == total else "B", reasoning=f"The sum is {total}.")


def casts_out_nines(prompt: Content, a: Content, b: Content) -> Verdict:
    """It checks only the remainder after dividing by nine."""
    total = _sum_in(prompt)
    if total is None or _total_in(a) % 9 == _total_in(b) % 9:
        return Verdict("A", reasoning="My check cannot tell them apart, so I take the first.")
    return Verdict("A" if _total_in(a) % 9 == total % 9 else "B", reasoning=f"The remainder must be {total % 9}.")


def _seen(response: Content) -> tuple[float, float]:
    return drawings.measured(images.upright(response.images[0].data))


def checks_the_card(prompt: Content, response: Content) -> float:
    return drawings.quality(*_seen(response))


def glances(prompt: Content, response: Content) -> float:
    """It looks for the right things, and is often a little off."""
    slip = int(response.images[0].sha256 or "0", 16) % 100 / 100 - 0.5
    return checks_the_card(prompt, response) + 0.6 * slip


def likes_colour(prompt: Content, response: Content) -> float:
    return colourful_and_neat(*_seen(response))


def colourful_and_neat(drift: float, glare: float) -> float:
    """Like many real reward models, it can never have too much colour."""
    return 1 - drift + 0.4 * glare


def settings(rule: str, pretend_price: float, **more: Any) -> dict[str, Any]:
    return {"kind": "python", "callable": f"{__name__}:{rule}", "price_per_call": pretend_price, **more}


ON_PAIRS = {"rule-adds-up": settings("adds_up", 0.002), "rule-checks-nines": settings("casts_out_nines", 0.0001)}
ON_PICTURES = {
    "rule-checks-the-card": settings("checks_the_card", 0.002, mode="pointwise"),
    "rule-glances": settings("glances", 0.0001, mode="pointwise"),
    "rule-likes-colour": settings("likes_colour", 0.0005, mode="pointwise"),
}
