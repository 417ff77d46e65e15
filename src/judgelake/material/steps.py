"""Splitting a worked solution into steps."""

import re
from itertools import pairwise

_LABEL = re.compile(r"(?<![^\s*#])[*#]{0,4} ?Step ?\d{1,3}\**\s?[:.)]", re.IGNORECASE)


def split_steps(solution: str) -> list[str]:
    """Split at "Step 1:" labels, else at blank lines, else at line ends. An opening remark joins step 1."""
    starts = [label.start() for label in _LABEL.finditer(solution) if _opens_step(solution, label)]
    if starts:
        pieces = [solution[start:end] for start, end in pairwise([0, *starts[1:], len(solution)])]
    else:
        pieces = re.split(r"\n\s*\n" if re.search(r"\n\s*\n", solution.strip()) else r"\n", solution)
    return [piece.strip() for piece in pieces if piece.strip()] or [""]


def _opens_step(solution: str, label: re.Match[str]) -> bool:
    """In "as found in step 2." the label is a reference, not the start of a step."""
    before = solution[max(label.start() - 8, 0) : label.start()].rstrip(" \t*#-")
    return not before or before[-1] in "\n.!?:$" or (label[0].endswith(":") and "Step" in label[0])
