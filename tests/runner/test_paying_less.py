"""Races, juries and searches for a prompt, from the command line to the answer."""

import re
import shlex
import tomllib

import numpy as np
from pytest import approx

import judgelake
from judgelake import api
from judgelake.wording.strategies import jurors_in
from tests.advice.test_graders import said
from tests.support.project import text_pairs
from tests.support.thrifty import RULE, calls_by


def test_a_race_stops_the_loser_and_a_rerun_is_free(thrifty):
    (told, calls), (_, again) = thrifty.raced
    row = thrifty.one("mart_races")
    assert (calls["top"], calls["next"], calls["weak"]) == (600, 600, 2 * row.stopped_after) and not again
    assert (row.judge, row.calls_saved, row.saved_usd) == ("weak", 600 - calls["weak"], approx(row.calls_saved / 1000))
    assert row.stopped_after <= 100 and "weak has lost" in told

    weak = thrifty.one("mart_standings", dataset="race", is_default=True, judge="weak")
    assert (weak.scope, weak.set_aside) == ("all", "stopped") and np.isnan(weak.ci_low) and str(weak.rank) == "<NA>"
    text = said(api.answer(thrifty.root, "race"))
    assert f"weak was stopped after {row.stopped_after} of 300 prompts" in text and "--judge weak" not in text
    assert "weak" not in thrifty.one("mart_juries", dataset="race", budget="any").run_as
    assert api.dry_run("weak", thrifty.root, "race")[0].missing_calls == row.calls_saved
    finished = thrifty.one("mart_standings", dataset="finished", is_default=True, judge="weak")
    assert finished.rank == 2 and thrifty.count("lake.stops where dataset = 'finished'") == 1


def test_after_a_budget_only_those_who_could_win_are_finished(thrifty):
    steps = " ".join(api.answer(thrifty.root, "budget").sections["What to do next"])
    assert "200 labelled pairs have not been judged yet" in steps and "label more" not in steps and "weak" not in steps
    assert set(shlex.split(re.search(r"`(judgelake judge [^`]*)`", steps)[1])) >= {"top", "next"}


def test_a_jury_is_named_and_gives_the_verdicts_that_were_replayed(thrifty):
    row = thrifty.one("mart_juries", dataset="jury", budget="half")
    assert (list(row.members), row.cost_per_1000) == (["one", "three", "two"], 6)
    text = said(api.answer(thrifty.root, "jury"))
    assert "vote as a weighted jury" in text and row.run_as in text

    results = thrifty.mart("fct_pair_results", dataset="jury").set_index(["judge", "pair_id"])
    scores = thrifty.mart("fct_scores", dataset="jury").set_index("response_id")["score"]
    sides, pairs = thrifty.mart("fct_pairs", dataset="jury").set_index("pair_id"), text_pairs(300, 2000)

    def vote(juror, name):
        if np.isnan(juror.scale):
            return (results["for_a"][juror.judge, name] - results["for_b"][juror.judge, name]) / 2
        return np.tanh((scores[sides["response_a_id"][name]] - scores[sides["response_b_id"][name]]) / juror.scale)

    leads = [sum(juror.weight * vote(juror, pair["id"]) for juror in jurors_in(row.run_as)) for pair in pairs]
    calls_by(thrifty.server)
    with judgelake.load_judge(row.run_as, thrifty.root) as judge:
        verdicts = judge.compare(*([pair[name] for pair in pairs] for name in ("prompt", "response_a", "response_b")))
    assert [verdict.choice for verdict in verdicts] == ["A" if lead > 0 else "B" for lead in leads]
    assert np.mean([verdict.choice == pair["label"] for verdict, pair in zip(verdicts, pairs, strict=True)]) == approx(
        row.accuracy, abs=0.02
    )
    assert not calls_by(thrifty.server)

    doubted = thrifty.mart("mart_suspect_labels", dataset="jury").sort_values("rank")
    assert 0 < len(doubted) <= 30 and doubted["support"].is_monotonic_increasing and doubted["support"].max() < 0.3


def test_a_search_finds_the_rule_within_its_budget_and_resumes_for_nothing(thrifty):
    found, (text, calls_again) = thrifty.found[0], thrifty.again
    assert found["is_better"] and found["judge"] == "mine-improved" and found["ci_low"] < 0.25 < found["ci_high"]
    assert 0.001 * thrifty.searched["mine"] + 0.01 * thrifty.searched["editor"] <= found["cost"] <= 0.75
    assert thrifty.searched["mine"] <= thrifty.estimate["estimates"][0]["missing_calls"]
    assert not calls_again and text.startswith("mine-improved is better than mine.") and found["searches"] == 1

    held_out = {pair_id[1:] for pair_id in thrifty.mart("fct_pairs", dataset="search", is_held_out=True)["pair_id"]}
    shown = {number for brief in thrifty.briefs for number in re.findall(r"question (\d+)", brief.text)}
    assert shown and not shown & held_out and all(brief.images for brief in thrifty.briefs)


def test_the_winner_is_a_judge_of_its_own(thrifty):
    found = thrifty.found[0]
    prompt = tomllib.loads((thrifty.root / found["preset"]).read_text())["criteria"]["overall"]["text"]
    assert prompt == f"Pick the better one. {RULE}\n\nEnd with [[A]] or [[B]]."
    assert (thrifty.root / "mine.txt").read_text() == "Pick the better one. End with [[A]] or [[B]]."
    changes = api.diff("mine", "mine-improved", thrifty.root, "search")
    assert changes.fixed and not changes.broken and all(int(name[1:]) % 4 == 0 for name in changes.fixed)
    assert api.answer(thrifty.root, "search").pick == "mine-improved"
    by_settings, by_name = tomllib.loads(found["settings"])["judges"], "mine-improved"
    assert api.dry_run(by_settings, thrifty.root, "search") == api.dry_run(by_name, thrifty.root, "search")

    graded = thrifty.found[1]
    assert (graded["is_better"], graded["measure"], graded["judge"]) == (True, "kappa", "grader-improved")


def test_an_editor_with_a_short_context_is_shown_fewer_mistakes(thrifty):
    assert thrifty.cases_shown[0] > 1 and thrifty.cases_shown[-3:] == [1, 1, 1]
    refused = [count for count in thrifty.cases_shown if count > 1]
    assert len(refused) == len(set(refused))


def test_a_search_that_cannot_show_a_gain_changes_nothing(thrifty):
    assert thrifty.idle.startswith("No edit is shown to be better than mine, so nothing was changed.")
    assert "--held-out 30%" in thrifty.refusals[0] and "one edit and its test need about" in thrifty.refusals[1]
