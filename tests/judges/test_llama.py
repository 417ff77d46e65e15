"""A real llama.cpp server as a judge. Its model is too small to judge well, so these test the plumbing."""

import pytest

import judgelake
from judgelake import api
from tests.support.llama import CONTEXT
from tests.support.project import text_pairs

KIND = "Is the reply polite? Give a reason of three words, and a score from 1 to 5."


def grader(llama):
    criteria = {"overall": {"text": KIND, "scale": [1, 5]}}
    settings = {"structured_output": True, "temperature": 0, "max_tokens": 120, "extra_body": {"repeat_penalty": 1.3}}
    return {**llama, "mode": "pointwise", "criteria": criteria, **settings}


def test_an_input_past_the_context_fails_alone_and_scores_stay_on_the_scale(project, llama):
    prompts = ["Say hello.", "Say goodbye."]
    responses = ["word " * 2 * CONTEXT, "Goodbye, and thank you."]
    for prompt, response in zip(prompts, responses, strict=True):
        api.ingest([{"prompt": prompt, "response": response}], project.root, "d")
        with pytest.raises(judgelake.JudgelakeError, match="1 calls failed") as failed:
            api.judge({"smol": grader(llama)}, project.root)
        # Even as a judge's very first call, it is not taken for a fault of the judge.
        assert not failed.value.stopped
    calls = {row["cause"]: row for row in project.lake("from lake.calls")}
    assert calls.keys() == {"too_large", None} and calls[None]["input_tokens"] > 30
    [measured] = project.lake("select score from lake.scores where status = 'ok'")
    assert measured["score"] in (1, 2, 3, 4, 5)
    with judgelake.load_judge("smol", project.root) as judge:
        assert judge.score(prompts, responses) == [None, measured["score"]]
    assert project.count("lake.calls where outcome = 'ok'") == 1


def test_probabilities_give_a_confidence_and_a_score_between_the_digits(project, llama):
    project.load("d", pairs=text_pairs(1))
    read = {**llama, "read": "probabilities"}
    api.judge({"letter": read, "digit": {**read, "mode": "pointwise"}}, project.root)
    assert project.count("lake.judgments where status = 'ok' and confidence between 0.5 and 0.9999") == 2
    assert project.count("lake.scores where status = 'ok' and score between 1 and 9 and score % 1 > 0") == 2
