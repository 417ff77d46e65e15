"""Asking for the letter or the score alone, so that one token holds the whole answer."""

from judgelake.errors import InputError
from judgelake.judges.rubric import Question, Rubric, full_text
from judgelake.replies import probabilities

# In place of the usual presets, which ask for reasons first.
PRESETS = {"pairwise": "letter", "pointwise": "digit", "pass-fail": "pass-fail-word"}


def answers_to(question: Question) -> probabilities.Answers:
    if question.mode == "pairwise" and question.grammar == "auto":
        return probabilities.LETTERS
    if question.grammar == "pass-fail" or (question.grammar == "auto" and question.scale == (0, 1)):
        return probabilities.PASSES
    low, high = question.scale or (-1, -1)
    # Many models write 10 as two tokens, the first of which is also the score 1.
    if question.mode != "pointwise" or question.grammar != "auto" or low % 1 or high % 1 or not 0 <= low < high <= 9:
        raise InputError(
            'read = "probabilities" needs an answer of one token: A or B, pass or fail, or a whole number on a "scale" '
            "within 0 to 9."
        )
    return probabilities.digits(low, high)


def asking_for_it(rubric: Rubric) -> Rubric:
    return rubric.model_copy(update={"criteria": {name: _closed(each) for name, each in rubric.criteria.items()}})


def _closed(question: Question) -> Question:
    answers = answers_to(question)
    if answers is probabilities.LETTERS:
        request = "Answer with the letter A or B."
    elif answers is probabilities.PASSES:
        request = "Answer with one word: pass or fail."
    else:
        request = f"Answer with one digit from {min(answers)} to {max(answers)}."
    is_asked = full_text(question).endswith((request, "Answer yes or no."))
    closing = question.closing if is_asked else "\n\n".join(filter(None, (question.closing, request)))
    variants = {task: _closed(variant) for task, variant in question.tasks.items()}
    return question.model_copy(update={"closing": closing, "tasks": variants})
