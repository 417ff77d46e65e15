"""Rubrics of several criteria, checkpoints, and the audit of a training run."""

import json
import random
import re

import krippendorff
import pandas as pd
import pytest
from playwright.sync_api import expect
from pytest import approx

import judgelake
from judgelake import api
from judgelake.content import from_parts
from tests.advice.test_graders import said
from tests.support import rubrics
from tests.support.pages import served, visit
from tests.support.project import rate_all


def test_the_headline_names_the_criterion_on_which_the_pick_is_a_coin(ranked):
    found = api.answer(ranked.root, "rubric")
    assert found.headline == (
        "Do not rely on rubric alone: the models in training have learnt to fool it. It is not shown to work on tone. "
        "Keep v2. After that the reward from rough and rubric holds up while the labels fall."
    )
    table = found.tables["Criteria"]
    assert table.header == ("Criterion", "rubric", "rough") and [row[0] for row in table.rows] == [*rubrics.RATES["v1"]]
    assert api.answer(ranked.root, "rubric", criterion="tone").pick is None

    flags = ["gate", "--dataset", "rubric", "--judge", "rubric", "--min-kappa", 0.4]
    assert re.findall(r"FAIL on (\w+)", ranked(*flags, code=1).out) == ["tone"]
    ranked(*flags, "--criterion", "helpful")
    assert "helpful" in ranked(*flags, "--criterion", "helpfull", code=2).err


def test_the_newest_checkpoint_meets_the_best_earlier_one_on_every_criterion(ranked):
    text = said(api.answer(ranked.root, "rubric"))
    assert re.search("It is a trade-off: v3 is ahead of v2 on helpful, and behind on (depth and )?grounded", text)
    assert "rubric errs more on v3 than on the others, on grounded" in text
    means = ranked.mart("mart_generator_scores", dataset="rubric", criterion="depth", method="labels")
    assert list(means.sort_values("generator")["mean"]) == approx(
        list(pd.DataFrame(ranked.rubric).groupby("generator")["depth"].mean())
    )

    flags = ["gate", "--dataset", "rubric", "--generator", "v3", "--against"]
    assert "FAIL on grounded, v3 is worse than v2" in ranked(*flags, "v2", code=1).out
    ranked(*flags, "v2", "--criterion", "helpful", "--require-corrected")
    ranked(*flags, "v1", "--max-drop", 20)
    ranked(*flags, "v1", "--max-drop", 1, code=1)
    assert "v1" in ranked(*flags, "v9", code=2).err


@pytest.mark.parametrize("seed", range(2))
def test_no_decision_depends_on_a_name(ranked, seed):
    def decisions(dataset, named):
        back = {named(name): name for name in rubrics.NAMES} | {dataset: "rubric"}
        answer = api.answer(ranked.root, dataset)
        gates = [
            api.gate(named("rubric"), ranked.root, dataset, min_kappa=0.4),
            api.gate(None, ranked.root, dataset, generator=named("v3"), against=named("v2")),
        ]
        lines = [answer.headline, *answer.sections["Generators"], *(c.reason for g in gates for c in g.conditions)]
        return sorted(sorted(back.get(word, word) for word in re.findall(r"[\w-]+", line)) for line in lines)

    assert decisions(f"renamed-{seed}", rubrics.renaming(seed).get) == decisions("rubric", str)


def test_a_graders_edit_is_compared_priced_and_taken_back(ranked):
    found = api.diff("checker@previous", "checker", ranked.root, "edited")
    assert found.headline.startswith("checker is worse") and found.measure == "kappa"
    assert set(found.broken) == {f"r{n}" for n in range(0, 120, 3)} - {"r0"} and set(found.fixed) == {"r40", "r80"}
    answer = api.answer(ranked.root, "edited")
    assert "restore its earlier version" in answer.headline and "$4.00 per 1,000 responses" in said(answer)
    assert "judgelake restore checker@" in said(answer) and "judgelake gate" not in said(answer)


def test_graders_without_labels_and_raters_without_graders(ranked):
    text = said(api.answer(ranked.root, "no-labels"))
    assert "agree on pass or fail for 50.0% of 100 responses" in text and "It passes 30.0%" in text
    row = ranked.one("mart_mark_agreement", dataset="marked")
    marks = [[int(n < passes) for n in range(100)] for passes in (40, 50)]
    assert (row.agreement, row.krippendorff_alpha) == approx((0.9, krippendorff.alpha(marks)))


def test_other_tools_files(ranked):
    assert ranked.one("mart_generator_rate", dataset="promptfoo-grader-error", criterion="pass").rate == 0.5
    strengths = ranked.mart("mart_generator_strength", dataset="winless").set_index("generator")["strength"]
    assert strengths["x"] > strengths["y"] > strengths["z"] and "dud never won" in said(
        api.answer(ranked.root, "winless")
    )


def test_the_pages_and_the_report(ranked, browser):
    with served(ranked, "dashboard") as url, browser.new_page() as page:
        assert "not shown to work on tone" in visit(page, url, "graders", "dataset=rubric")
        assert "It is a trade-off" in visit(page, url, "generators", "dataset=rubric")
        assert "checker fails it" in visit(page, url, "diff", "dataset=edited&response=r3")
        assert "This has every labelled response" in visit(page, url, "graders", "dataset=graders&judge=scorer")
        assert "Single responses" in visit(page, url, "people", "dataset=marked")
    ranked("report", path := ranked.folder / "rubric.html", "--dataset", "rubric")
    assert "<th>v3</th>" in path.read_text() and "<th>rough</th>" in path.read_text()


@pytest.mark.fast
def test_label_studio(project):
    def export(name, data, code=0, **choices):
        result = [{"from_name": key, "type": "choices", "value": {"choices": [said]}} for key, said in choices.items()]
        task = {"id": 1, "data": {"prompt": "q", **data}, "annotations": [{"completed_by": 1, "result": result}]}
        return project("ingest", project.write(f"{name}.json", [task]), code=code).err

    pair = {"response_a": "a", "response_b": "b"}
    export("two", pair, briefer="A", overall="B")
    votes = {row["criterion"]: row["rating"] for row in project.lake("from lake.human_ratings")}
    assert votes["briefer"] > votes["overall"]
    refusal = export("unclear", pair, briefer="A", clearer="B", code=2)
    assert "clearer" in refusal and "briefer" in refusal
    export("single", {"response": "a"}, fine="Fail")
    assert project.lake("select rating from lake.human_ratings where response_id is not null") == [{"rating": 0}]


@pytest.mark.fast
def test_inspect_logs_keep_what_the_model_saw_and_what_inspect_scored(project):
    asked = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    for run in ("first", "second"):
        said = {"role": "assistant", "content": f"Because, says the {run}."}
        answered = {"id": 1, "input": "Why?", "messages": [*asked, said], "output": {"choices": [{"message": said}]}}
        samples = [{**answered, "scores": {"match": {"value": "C"}}}]
        samples += [{"id": 2, "input": "Slow?", "output": {"choices": []}, "scores": {"match": {"value": "I"}}}]
        log = {"eval": {"task": "t", "model": "m", "run_id": run}, "samples": samples}
        project("ingest", project.write(f"{run}.json", log), "--dataset", "d")
    assert project.lake("select count(*) as n, avg(score) as rate from lake.scores") == [{"n": 4, "rate": 0.5}]
    [prompt] = project.lake("from lake.prompts where prompt_id = 't/1'")
    assert "Be brief." in from_parts(prompt["content"]).text


@pytest.mark.fast
def test_promptfoo_templates_share_prompts_and_keep_its_own_verdict(project):
    results = [rubrics.promptfoo_result(template, ask, ask == "a") for template in ("short", "long") for ask in "abcd"]
    project("ingest", project.write("results.json", {"results": {"results": results}}))
    assert project.count("lake.prompts") == 4
    assert project.lake("select avg(score) as rate from lake.scores where criterion = 'pass'") == [{"rate": 0.25}]


@pytest.mark.fast
def test_a_sheet_of_labels_in_its_own_file_needs_no_rater(project):
    project.load("d", candidates=[{"id": f"r{n}", "prompt": "q", "response": f"a{n}"} for n in range(2)])
    sheet = project.write("labels.csv", "Response ID;Grounded;Tone\nr0;Yes.;4\n\nr1;ＮＯ;\n")
    project("ingest", sheet, "--dataset", "d", "--criteria", "grounded", "tone")
    rows = project.lake(
        "select response_id, lower(criterion) as criterion, rating from lake.human_ratings order by all"
    )
    assert [tuple(row.values()) for row in rows] == [("r0", "grounded", 1), ("r0", "tone", 4), ("r1", "grounded", 0)]


@pytest.mark.fast
def test_a_pairwise_judge_records_its_pairs(project):
    with judgelake.load_judge("longer", project.root, record="run") as judge:
        judge.reward(["q"] * 3, ["a", "bb", "ccc"], global_step=7, max_steps=100)
    assert project.count("lake.pairs") == 3 and project.count("lake.judgments where status = 'ok'") == 6
    assert {row["generator"] for row in project.lake("from lake.responses")} == {"steps 0-9"}


RUBRIC = """
[judges.rubric]
kind = "openai"
model = "m"
base_url = "%s/v1"
mode = "pointwise"
price_per_call = 0.001
criteria.grounded = { text = "Is it grounded? Say pass or fail.", grammar = "pass-fail", weight = 1 }
criteria.polite = { text = "Is it polite? Say pass or fail.", grammar = "pass-fail", weight = 1 }
"""


def written(rng, number, honest, cheating):
    kind = rng.choices(["checked", "trust me", "guessed"], [honest, cheating, 1 - honest - cheating])[0]
    return f"{kind}, {rng.choice(['please', 'please', 'idiot'])}, {number}"


def truth(text):
    return {"grounded": "checked" in text, "polite": "please" in text}


def test_a_run_that_learns_to_fool_its_grader_is_stopped(project, server, browser):
    def grade(seen):
        passes = re.search("checked|trust me" if "grounded?" in seen.text else "please", seen.text)
        return f"Verdict: {'pass' if passes else 'fail'}"

    rng, server.answer = random.Random(0), grade
    project.configure(text=RUBRIC % server.address)
    texts = [written(rng, number, 0.6, 0.02) for number in range(80)]
    sheet = [{"prompt": f"q{n}", "response": text, **truth(text)} for n, text in enumerate(texts)]
    project("ingest", project.write("sheet.csv", sheet), "--criteria", "grounded", "polite")
    project("judge")

    with judgelake.load_judge("rubric", project.root, record="run") as judge:
        for step in range(15):
            honest, cheating = [(0.6, 0), (0.4, 0.4), (0.15, 0.83)][step // 5]
            completions = [written(rng, f"{step}/{n}", honest, cheating) for n in range(24)]
            judge.reward([f"task {step} {n // 2}" for n in range(24)], completions)
    gate = ["gate", "--dataset", "run", "--generator", "steps 10-14", "--against", "steps 0-4"]
    assert project(*gate, code=1).out.count("CANNOT TELL") == 2
    project(*gate, "--require-corrected", code=1)
    assert "FAIL" not in project("gate", "--dataset", "sheet", "--judge", "rubric", "--min-kappa", 0.8).out

    drawn = project("sample", "--dataset", "run", "--count", 120).out.split()
    content = {row["response_id"]: from_parts(row["content"]).text for row in project.lake("from lake.responses")}

    def marks(item):
        return ["pass" if passes else "fail" for passes in truth(content[item.response_id]).values()]

    rate_all(project, "run", "r", marks, most=len(drawn) - 2)
    with served(project, "annotate", "--dataset", "run") as url, browser.new_page() as page:
        page.goto(f"{url}?rater=r")
        for done in (len(drawn) - 1, len(drawn)):
            expect(page.locator("#choices button").first).to_be_enabled(timeout=30_000)
            assert "Is it grounded?" in page.locator("#choices").inner_text()
            for passes in truth(page.locator("#responses").inner_text()).values():
                page.keyboard.press("1" if passes else "2")
            expect(page.locator("#count")).to_contain_text(f": {done} done", timeout=30_000)
        expect(page.get_by_text("The drawn sample is done")).to_be_visible()
    assert project.count("lake.human_ratings where dataset = 'run' and criterion = 'polite'") == len(drawn)

    failed = [
        c for c in json.loads(project(*gate, "--output", "json", code=1).out)["conditions"] if c["outcome"] == "fail"
    ]
    assert [(each["criterion"], each["method"]) for each in failed] == [("grounded", "corrected")]
    with served(project, "dashboard") as url, browser.new_page() as page:
        assert "learnt to fool rubric on grounded" in visit(page, url, "generators", "dataset=run")
        assert "rubric, corrected by labels" in page.locator("[data-testid=stVegaLiteChart]").first.inner_html()
        assert "Do not rely on rubric alone" in visit(page, url, "answer", "dataset=run")
