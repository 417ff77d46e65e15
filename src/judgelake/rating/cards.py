"""An item as the page shows it: with no generator, id, label or verdict."""

from dataclasses import asdict
from typing import Any

from judgelake.content import Content, Text, from_parts, turns_of
from judgelake.lake import lookup
from judgelake.rating import choices
from judgelake.rating.choices import Question
from judgelake.rating.items import PAIR, PASS_FAIL, Item
from judgelake.rating.markup import html_of
from judgelake.rating.queue import Queue
from judgelake.replies.reading import OVERALL


def card_of(queue: Queue, rater: str, item: Item) -> dict[str, Any]:
    prompt, responses = lookup.rows_of(queue.lake, queue.dataset, item.prompt_id, item.response_ids)
    shown = [responses[name] for name in item.response_ids[:: -1 if queue.is_swapped(rater, item) else 1]]
    names = ("First", "Second") if item.kind == PAIR else ("Response",)
    context = [_panel("Request", from_parts(prompt["content"]))]
    reference = from_parts(prompt["reference"])
    if reference and item.kind != PAIR:
        context.append(_panel("Reference", reference))
    questions = queue.questions(item)
    is_one_mark = len(questions) == 1 and item.kind == PASS_FAIL
    hint = choices.what_counts(queue.rules.a_from, queue.rules.b_up_to) if item.kind == PAIR else ""
    return {
        "key": item.key,
        # From the rows just read, in case they were replaced a moment ago.
        "shown": item.shown_with([prompt["content_hash"], *(responses[n]["content_hash"] for n in item.response_ids)]),
        "wording": queue.wording(item),
        "marks": [choice and choice.name for choice in queue.choices_made(rater, item)],
        "title": _title(item, questions),
        "hint": _wording(questions[0]) if is_one_mark else hint,
        "is_criterion": is_one_mark,
        "was_skipped": queue.has_skipped(rater, item),
        "questions": [
            {
                "text": (_wording(each) or OVERALL) if len(questions) > 1 else "",
                "choices": list(map(asdict, each.choices)),
            }
            for each in questions
        ],
        "context": context,
        "responses": [_panel(name, from_parts(row["content"])) for name, row in zip(names, shown, strict=True)],
    }


def _title(item: Item, questions: list[Question]) -> str:
    if questions[0].step:
        return "Answer each question about this response, from the top."
    if len(questions) > 1:
        return "Rate this response on each criterion, from the top."
    return "How good is this response?" if questions[0].scale else choices.TITLES[item.kind]


def _wording(question: Question) -> str:
    if question.step or question.text == question.criterion:
        return question.text
    name = "" if question.criterion == OVERALL and (question.text or not question.scale) else question.criterion
    return ": ".join(filter(None, (name, question.text)))


def _panel(title: str, content: Content) -> dict[str, Any]:
    """A speaker's name stands apart, so that a turn that opens with a table or with code is still read as one."""
    turns, parts = turns_of(content, ""), list[dict[str, Any]]()
    for turn in turns:
        parts += [{"speaker": turn.role.capitalize()}] * bool(turn.role)
        parts += [
            {"text": part.text, "html": html_of(part.text)} if isinstance(part, Text) else {"image": part.sha256}
            for part in turn.content
        ]
    return {"title": title, "parts": parts}
