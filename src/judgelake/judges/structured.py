"""The JSON schemas for providers that can hold a reply to one."""

from typing import Any

from judgelake.errors import InputError
from judgelake.judges.rubric import Question, full_text


def reply_schema(question: Question, shown: int | None) -> dict[str, Any]:
    """Reasoning comes first, so that the conclusion can follow from it."""
    if question.grammar == "pass-fail":
        fields: dict[str, Any] = {"verdict": _one_of("PASS", "FAIL")}
    elif question.grammar != "auto":
        raise InputError(f'"structured_output" has no schema for the grammar "{question.grammar}". Remove it.')
    elif question.mode == "pointwise":
        fields = {"score": _on_scale(question.scale)}
    elif question.mode == "listwise":
        fields = {"best_response": _one_of(*(chr(ord("A") + index) for index in range(shown or 0)))}
    else:
        ties = ["tie"] if '"tie"' in full_text(question) else []
        fields = {"better_response": _one_of("A", "B", *ties), "confidence": {"type": "number"}}
    properties = {"reasoning": {"type": "string"}, **fields}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _on_scale(scale: tuple[float, float] | None) -> dict[str, Any]:
    """Several servers ignore or refuse bounds on a number, and all hold a reply to a list of values."""
    if scale is None:
        return {"type": "number"}
    low, high = scale
    if low.is_integer() and high.is_integer() and 2 <= high - low <= 100:
        return {"type": "integer", "enum": list(range(int(low), int(high) + 1))}
    steps = 10 if high - low < 2 else 100
    return {"type": "number", "enum": [round(low + (high - low) * step / steps, 6) for step in range(steps + 1)]}


def _one_of(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}
