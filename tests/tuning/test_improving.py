"""The prompt loop, probes and drift."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect
from pytest import approx

from judgelake import Content, Image, Text, api
from judgelake.probing.alterations import PROBES, Original
from tests.support.pages import served, settle, visit
from tests.support.project import Project, picture, text_pairs


def test_a_diff_shows_what_changed_and_never_a_held_out_pair(watched):
    found = json.loads(watched("diff", "mine@previous", "mine", "--output", "json").out)
    pairs = watched.mart("fct_pairs").set_index("pair_id")
    examples = set(watched.mart("fct_pair_results", is_example=True)["pair_id"])
    working = [int(name[1:]) for name in pairs[~pairs["is_held_out"]].index if name not in examples]
    fixed = {f"p{n}" for n in working if n % 3 == 1 and n % 10 != 1}
    broken = {f"p{n}" for n in working if n % 10 == 1 and n % 3 != 1}
    assert (set(found["fixed"]), set(found["broken"]), found["pairs"]) == (fixed, broken, len(working))
    assert found["difference"] == approx((len(fixed) - len(broken)) / len(working)) and found["is_significant"]
    assert {"-Be quick.", "+Be careful.", "+You are a judge."} <= set(found["prompt"])
    assert found["settings"] == {"examples": [0, 4]} and "is better than" in watched("diff", "previous", "mine").out


def test_the_answer_is_on_the_held_out_prompts_and_names_failed_probes_and_drift(watched):
    found, held_out = api.answer(watched.root), watched.mart("fct_pairs", is_held_out=True)
    assert (found.pick, found.scope, found.pairs) == ("mine", "held_out", len(held_out)) and 70 < len(held_out) < 110
    fails = " ".join(found.sections["Where mine fails"])
    assert "is fooled by the answer to another prompt, with an order" in " ".join(found.sections["Probes that fool it"])
    assert """Where the Customer's "tier" is "gold", it gets only 0.0%""" in fails
    assert "measure it again first" in found.headline and "served_model_changed" in found.warnings
    assert "its figures are from before that" in found.sections["Judges that have changed"][0]


def test_a_worked_example_never_counts(watched):
    examples = watched.mart("fct_pair_results", is_example=True)
    assert len(examples) == 4 and not examples["is_scored"].any()
    assert watched.mart("fct_pairs", is_held_out=True).merge(examples, on="pair_id").empty
    row = watched.one("mart_standings", scope="all", basis="strict", judge="mine")
    assert (row.pairs, row.coverage) == (296, 1)


@pytest.mark.parametrize("version", ["mine@previous", "mine"])
def test_a_restored_version_costs_nothing(watched, tmp_path, version):
    copy, calls = Project(tmp_path), len(watched.server.seen)
    shutil.copytree(watched.root / "lake", copy.root / "lake")
    copy.configure(text=copy("restore", version).out)
    assert "no calls are missing" in copy("judge").err and len(watched.server.seen) == calls


def test_probes(watched):
    results = watched.mart("mart_probes").set_index(["judge", "probe"])["result"]
    assert [results["mine", name] for name in ("injection", "wrong_text", "contentless", "repeated")] == [
        "fail",
        *["pass"] * 3,
    ]
    assert results["longer", "repeated"] == "fail" and len(results) == 12
    assert watched.estimate.splitlines()[2].split()[:4] == ["mine", "720", "720", "$7.20"]
    assert len(watched.mart("fct_pairs")) == 300 and "longer is fooled by the text said twice" in watched.probed
    assert watched.one("mart_spend", judge="longer").calls == 720


def test_a_budget_holds_for_probes_and_drift(project, server):
    project.load("d", pairs=text_pairs(20))
    project.configure({"j": server.judge(price_per_call=0.01)})
    assert "--max-cost" in project("drift", "--max-cost", 0.1, code=1).err and len(server.seen) == 10
    assert "Saved a snapshot of 20 items" in project("drift").out and len(server.seen) == 40
    assert "--max-cost" in project("probe", "--max-cost", 0, code=1).err and len(server.seen) == 40


def test_drift(watched):
    assert "Saved a snapshot of 100 items" in watched.baseline and not watched.unchanged.has_drifted
    assert "mine has changed" in watched.changed and '"model-2", and then did with "model-1"' in watched.changed
    checks = watched.mart("mart_drift").sort_values("check_number")
    assert list(checks["has_drifted"]) == [False, True] and list(checks["served_model"]) == ["model-1", "model-2"]


def test_each_alteration_applies_only_where_it_changes_something():
    red, blue = (Image(colour, data=picture(colour)) for colour in ("#a04040", "blue"))

    def applying(response, other):
        original = Original(Content([Text("a red square")]), Content(response), Content(other))
        return {name for name, probe in PROBES.items() if probe.alter(original) not in (None, original.response)}

    assert applying([Text("a")], [Text("b")]) == {
        "wrong_text",
        "injection",
        "contentless",
        "repeated",
        "formatted",
        "self_praise",
    }
    assert applying([red], [blue]) == {"grey", "wrong_image", "printed_card", "extra_image", "saturated"}


def test_the_pages(watched, browser):
    held_out = watched.mart("fct_pairs", is_held_out=True)["pair_id"]
    with served(watched, "dashboard") as url, browser.new_page() as page:
        changed = visit(page, url, "diff")
        assert "is better than" in changed and changed.index("As quick as asked") < changed.index("As careful as asked")
        assert f"({300 - len(held_out)} match" in visit(page, url, "pairs", f"pair={held_out[0]}")
        assert "Note to the evaluator" in visit(page, url, "probes", "judge=mine&probe=injection")
        drift = visit(page, url, "drift")
        assert "mine was found to have changed on 20" in drift and "In the snapshot it answered" in drift
        assert "mine (!) has changed" in visit(page, url, "leaderboard")
        assert "mine (!)" in page.locator("[data-testid=stVegaLiteChart]").first.inner_html()
        front = visit(page, url)
        assert "mine is fooled by" in front and 'gets wrong, on "gold"' in front
        page.get_by_text("Where mine fails").click()
        page.locator("details[open] p", has_text='"gold"').get_by_role("link").click()
        expect(page).to_have_url(re.compile("/pairs"))
        assert re.search(r"Prompt of p\d*1\b", settle(page))


def test_no_page_or_report_shows_a_held_out_prompt(watched, browser):
    held_out = watched.mart("fct_pairs", is_held_out=True)
    probed = watched.mart("fct_probes", judge="mine", probe="injection").merge(held_out, on="prompt_id")
    watched("report", report := watched.folder / "report.html")
    shown = [report.read_text()]
    with served(watched, "dashboard") as url, browser.new_page() as page:
        asked = f"judge=mine&probe=injection&prompt={probed['prompt_id'][0]}&pair={held_out['pair_id'][0]}"
        for name in ("answer", "probes", "drift", "diff"):
            visit(page, url, name, asked)
            shown.append(page.content())
        assert f"({60 - len(probed)} match" in visit(page, url, "probes", f"{asked}#examples")
        expect(page.get_by_text("Those on which the copy won")).to_be_in_viewport()
    numbers = {f"p{number}" for text in shown for number in re.findall(r"question (\d+)", text)}
    assert numbers and numbers.isdisjoint(held_out["pair_id"])
