"""The text that names a weighted jury to `load_judge`, such as "jury:big=1.234,scorer=0.56/2"."""

import re
from collections.abc import Iterable
from math import isnan
from typing import NamedTuple
from urllib.parse import unquote

JURY = "jury:"
_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_JUROR = re.compile(rf"\s*([^=]+?)\s*=\s*({_NUMBER})(?:/({_NUMBER}))?\s*")


class Juror(NamedTuple):
    """A scorer has a `scale`, which is its usual gap between two scores. A pairwise judge's is NaN."""

    judge: str
    weight: float
    scale: float


def jury_text(jurors: Iterable[Juror]) -> str:
    def written(juror: Juror) -> str:
        name = re.sub(r"[%,=]", lambda sign: f"%{ord(sign[0]):02X}", juror.judge)
        return f"{name}={juror.weight:.4g}" + ("" if isnan(juror.scale) else f"/{juror.scale:.4g}")

    return JURY + ",".join(map(written, sorted(jurors, key=lambda juror: (-round(juror.weight, 6), juror.judge))))


def jurors_in(text: str) -> list[Juror] | None:
    """None if it is not well formed."""
    matches = [_JUROR.fullmatch(part) for part in text.removeprefix(JURY).split(",")]
    jurors = [Juror(unquote(match[1]), float(match[2]), float(match[3] or "nan")) for match in matches if match]
    is_sound = len({juror.judge for juror in jurors}) == len(matches) and all(juror.scale != 0 for juror in jurors)
    return jurors if is_sound else None
