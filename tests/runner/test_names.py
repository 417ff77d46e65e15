"""Every command takes every spelling of a judge's name."""

import pytest

import judgelake
from judgelake import api
from tests.rewards.test_training import by_number
from tests.support.project import text_pairs


def current(project):
    return [
        row["model"]
        for row in project.lake(
            "from lake.judges join lake.dataset_judges using (judge, judge_version) "
            "where dataset = 'd' and versions_ago = 0"
        )
    ]


@pytest.mark.parametrize(("name", "calls"), [("a>b", 8), ("a+b", 8), ("a*3", 12), ("jury:a=1,b=2", 8)])
def test_a_strategy_runs_its_judges(project, server, name, calls):
    project.load("d", pairs=text_pairs(2))
    project.configure({"a": server.judge(model="a"), "b": server.judge(model="b")})
    project("judge", "--judge", name)
    assert len(server.seen) == calls


def test_using_an_earlier_version_makes_it_no_more_current(project, server):
    project.load("d", candidates=[{"prompt": "q", "response": "3"}])
    server.answer = by_number
    for model in ("old", "new"):
        project.configure({"m": server.judge(model=model, mode="pointwise")})
        project("judge")
    with judgelake.load_judge("m@previous", project.root, record="run") as judge:
        judge.reward(["other"], ["4"])
    project("judge", "--judge", "m@previous", "--dataset", "d", "--samples", 2)
    with judgelake.load_judge("m", project.root) as judge:
        judge.reward(["third"], ["5"])
    assert [seen.body["model"] for seen in server.seen] == ["old", "new", "old", "old", "new"] and current(project) == [
        "new"
    ]

    project.configure({"m": server.judge(model="newer", mode="pointwise")})
    assert "judged only when --dataset names it" in project("judge").err and len(server.seen) == 6
    project("judge", "--dataset", "run")
    assert len(server.seen) == 7


def test_a_judge_is_served_with_the_samples_that_it_was_measured_with(project, server):
    project.load("d", candidates=[{"prompt": "q", "response": "3"}])
    server.answer = lambda seen: f"Final Score: {len(server.seen)}"
    api.judge({"m": server.judge(mode="pointwise")}, project.root, samples=3)
    with judgelake.load_judge("m", project.root) as judge:
        assert judge.score(["q"], ["3"]) == [pytest.approx(2, abs=1)] and len(server.seen) == 3
        judge.score(["new"], ["3"])
    assert len(server.seen) == 6
