"""Verdicts and scores from token probabilities."""

import math

import pytest
from pytest import approx

from judgelake.replies import probabilities
from tests.support.project import text_pairs
from tests.support.servers import completion, refusal


def steps_of(*places):
    return [(next(iter(place)), [(token, math.log(chance)) for token, chance in place.items()]) for place in places]


def with_logprobs(*places):
    reply = completion("".join(next(iter(place)) for place in places), "length")
    content = [
        {"token": token, "top_logprobs": [{"token": each, "logprob": value} for each, value in top]}
        for token, top in steps_of(*places)
    ]
    reply["choices"][0]["logprobs"] = {"content": content}
    return reply


@pytest.mark.parametrize(
    ("places", "verdict", "confidence"),
    [
        ([{"A": 0.5, " A": 0.1, "B": 0.2, "The": 0.2}], "A", 0.75),
        ([{"Answer": 0.9, "A": 0.1}, {":": 1}, {" B": 0.9, " A": 0.1}], "B", 0.9),
        ([{"<think>": 1}, {"A": 1}, {"</": 1}, {"think>": 1}, {"[[B": 0.8, "[[A": 0.2}], "B", 0.8),
        ([{"A": 0.98, "I": 0.001}], "A", 0.98 / 0.981),
        ([{"Sure": 0.99, "A": 0.01}, {" a": 1}], None, None),
    ],
)
def test_the_verdict_is_found_wherever_it_stands(places, verdict, confidence):
    text = "".join(next(iter(place)) for place in places)
    saved = probabilities.saved(text, probabilities.after_thinking(text, steps_of(*places)))
    found = probabilities.read(saved, probabilities.LETTERS, "overall")
    assert (found.value, found.confidence) == (verdict, confidence and approx(confidence))


def test_a_mean_score_a_chance_to_pass_and_a_free_reparse(project, server):
    def answer(seen):
        assert seen.body["top_logprobs"] == 20 and seen.body["max_tokens"] == 5
        endings = {"A or B.": {"B": 0.7, "A": 0.3}, "1 to 9.": {"7": 0.75, "9": 0.25}, "1 to 5.": {"2": 0.5, "3": 0.5}}
        return with_logprobs(endings.get(seen.text[-7:], {"Pass": 0.6, "fail": 0.2, "Hm": 0.2}))

    server.answer = answer
    asked = {"pair": {}, "score": {"mode": "pointwise"}, "grade": {"criterion": "It is right."}}
    project.configure({name: server.judge(read="probabilities", **more) for name, more in asked.items()})
    with project.workspace.settings_file.open("a") as file:
        file.write(f'[judges.own]\nkind = "openai"\nmodel = "m"\nbase_url = "{server.address}"\nmode = "pointwise"\n')
        file.write('read = "probabilities"\ncriteria.tone = { text = "Is it kind?", scale = [1, 5] }\n')
    project.load("d", pairs=text_pairs(1))
    project("judge")
    project("reparse")
    scores = {row["judge"]: row["score"] for row in project.lake("from lake.scores")}
    assert scores == approx({"score": 7.5, "grade": 0.75, "own": 2.5}, abs=1e-5) and len(server.seen) == 8
    assert [(row["verdict"], row["confidence"]) for row in project.lake("from lake.judgments")] == [
        ("B", approx(0.7))
    ] * 2


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_a_server_without_them_costs_one_call(project, server, flags):
    project.configure({"j": server.judge(read="probabilities")})
    project.load("d", pairs=text_pairs(5))
    assert "sent no token probabilities" in project("judge", *flags, code=1).err and len(server.seen) == 1


def test_an_answer_of_several_tokens_is_refused(project, server):
    project.configure({"j": server.judge(read="probabilities", preset="pointwise")})
    project.load("d", pairs=text_pairs(1))
    assert "within 0 to 9" in project("judge", code=2).err and not server.seen


def test_thinking_is_never_taken_for_the_verdict_and_one_odd_reply_ends_nothing(project, server):
    def answer(seen):
        if seen.body["top_logprobs"] > 5:
            return refusal(400, "top_logprobs must be at most 5")
        reply = with_logprobs({"A": 1}, {" is": 1}, {" wrong.": 1}, {"B": 0.9, "A": 0.1})
        has_ended = "question 0" in seen.text
        reply["choices"][0]["message"] |= {"content": "B" if has_ended else "", "reasoning_content": "A is wrong."}
        return completion("A") if "question 2" in seen.text and project.count("lake.calls") else reply

    server.answer = answer
    project.configure({"j": server.judge(read="probabilities")})
    project.load("d", pairs=text_pairs(2))
    project("judge")
    said = {(row["pair_id"], row["status"], row["verdict"]) for row in project.lake("from lake.judgments")}
    assert said == {("p0", "ok", "B"), ("p1", "truncated", None)}
    project.load("d", more=text_pairs(4, 2))
    assert "2 calls failed" in project("judge", code=1).err and project.count("lake.judgments") == 12
