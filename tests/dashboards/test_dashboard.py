"""The dashboard, the report and the gate, as their readers see them."""

import csv
import io
import json
import os
import re
from itertools import filterfalse

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from judgelake import Warehouse
from judgelake.advice.answer import answer_for
from judgelake.dashboards.app import PAGES as MENU
from judgelake.warehouse.marts import Marts
from tests.support.pages import PAGES, served, settle, visit
from tests.support.processes import web_app
from tests.support.project import BIN, ROOT, free_port, text_pairs, verdict_rows
from tests.support.simulated import FORMULA


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1366, "height": 900})
    opened, requests = context.new_page(), []
    opened.on("request", lambda request: requests.append(request.url))
    yield opened
    assert opened.evaluate("window.hacked") is None
    assert [
        url for url in requests if "x.png" in url or not re.match(r"(blob:)?http://127\.0\.0\.1:|file:|data:", url)
    ] == []
    context.close()


@pytest.fixture(scope="module")
def dashboard(simulated):
    with served(simulated.project, "dashboard") as url:
        yield url


def test_every_page_draws_and_obeys_no_text(page, dashboard):
    assert [name for group in MENU.values() for name in group] == PAGES.split()
    texts = {}
    for name in PAGES.split():
        texts[name] = visit(page, dashboard, name, "dataset=crowd")
        assert page.evaluate("window.hacked") is None and "A quality check failed" in texts[name]
    assert "<script>window.hacked=1</script>" in texts["answer"] and texts["pairs"].count("<script>") > 25
    assert texts["answer"].index("A quality check failed") < texts["answer"].index("Use <script>")
    assert "judgelake tournament" in texts["best-of-n"]
    assert "Share of picks" not in visit(page, dashboard, "best-of-n", "dataset=pools")


def test_downloads_hold_no_formula(page, dashboard):
    visit(page, dashboard, "leaderboard", "dataset=crowd")
    page.locator("[data-testid=stDataFrame]").first.hover()
    expect(page.get_by_label("Download as CSV").first).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").first.click()
    judges = [row["Judge"] for row in csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))]
    assert len(judges) == 25 and f"'{FORMULA}" in judges


def test_a_figure_leads_to_the_pairs_that_made_it(page, dashboard, simulated):
    where = {"dataset": "messy", "task": "x", "judge": "five"}
    gap = simulated.project.one("mart_gaps", **where, basis="strict", feature="length")
    counts = {
        "show=flipped+with+order": simulated.project.one("mart_position_bias", **where).flipped_pairs,
        "show=scored&slice=the+better+one+is+longer": gap.pairs_with,
        "show=scored&slice=the+better+one+is+shorter": gap.pairs_without,
    }
    for basis in ("decisive", "strict"):
        row = simulated.project.one("mart_standings", dataset="messy", scope="task:x", judge="five", basis=basis)
        counts[f"show=wrong&basis={basis}"] = row.wrong_pairs
    for query, count in counts.items():
        assert f"({count} match" in visit(page, dashboard, "pairs", f"dataset=messy&task=x&judge=five&{query}")
    assert "No pair matches" in visit(page, dashboard, "pairs", "dataset=copies&show=judges+disagree")


def test_choices_stay_across_pages_and_back_undoes_them(page, dashboard):
    def sees(text):
        expect(page.get_by_text(text).first).to_be_visible(timeout=30_000)
        settle(page)

    visit(page, dashboard, query="dataset=priced")
    page.get_by_text("Change what is compared").click()
    page.get_by_role("spinbutton").fill("30")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("margin=30"), timeout=30_000)
    settle(page)
    sees("cheap is within 30 points")
    page.get_by_text("Decide").first.click()
    page.get_by_text("Cost and strategies").click()
    sees("is a cascade")
    sees('judgelake.load_judge("cheap*1")')
    expect(page).to_have_url(re.compile(r"/strategies\?dataset=priced&margin=30"))
    assert "cheap, once" in page.locator("[data-testid=stVegaLiteChart]").first.inner_html()
    page.go_back()
    sees("Change what is compared")
    expect(page.get_by_role("spinbutton")).to_have_value("30", timeout=30_000)
    page.go_back()
    expect(page.get_by_text("cheap is within 30 points")).to_have_count(0, timeout=30_000)
    assert "margin" not in page.url


def test_a_choice_holds_when_the_look_for_a_new_build_overtakes_it(page, dashboard):
    servers, held, is_holding = [], [], False

    def relay(socket):
        servers.append(socket.connect_to_server())
        socket.on_message(lambda message: held.append(message) if is_holding else servers[-1].send(message))

    def is_timed(message):
        return BackMsg.FromString(message).rerun_script.is_auto_rerun

    page.route_web_socket(re.compile("_stcore/stream"), relay)
    visit(page, dashboard, query="dataset=priced")
    page.get_by_text("Change what is compared").click()
    is_holding = True
    page.get_by_role("spinbutton").fill("30")
    page.keyboard.press("Enter")
    page.wait_for_timeout(6_000)
    assert is_timed(held[-1])
    is_holding = False
    servers[-1].send(held[-1])
    expect(page).to_have_url(re.compile("margin=30"), timeout=30_000)
    for message in filterfalse(is_timed, held):
        servers[-1].send(message)
    expect(page.get_by_text("cheap is within 30 points")).to_have_count(1, timeout=30_000)
    page.go_back()
    expect(page.get_by_text("cheap is within 30 points")).to_have_count(0, timeout=30_000)


def test_every_pair_is_a_key_away(page, dashboard):
    assert "Prompt of p0" in visit(page, dashboard, "pairs", "dataset=priced")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("Prompt of p1", exact=True)).to_be_visible(timeout=30_000)
    page.get_by_role("spinbutton").fill("600")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Prompt of p99", exact=True)).to_be_visible(timeout=30_000)


def test_the_answer_and_its_chart_fit_a_laptop_and_the_menu_has_only_filled_pages(page, dashboard):
    page.set_viewport_size({"width": 1366, "height": 768})
    visit(page, dashboard, query="dataset=priced")
    expect(page.locator("[data-testid=stVegaLiteChart]")).to_be_in_viewport(ratio=1)
    assert page.locator(".jl-verdict :is(h2, p)").count() <= 3 and page.locator(".jl-verdict a").count() == 2
    page.get_by_text("Decide").first.click()
    expect(page.get_by_text("Leaderboard")).to_be_visible()
    assert page.get_by_text("Pass or fail").count() == 0
    assert "judgelake probe --dataset priced" in visit(page, dashboard, "more", "dataset=priced")


def test_a_dataset_or_a_choice_that_is_gone_is_named(page, dashboard):
    assert 'There is no "task:nope" here' in visit(page, dashboard, query="dataset=priced&scope=task:nope")
    assert 'There is no dataset "gone"' in visit(page, dashboard, query="dataset=gone")


def test_what_is_ruled_out_is_not_recommended(page, flawed):
    with served(flawed, "dashboard") as url:
        text = visit(page, url, "strategies", "dataset=many-coins")
        assert "Cannot tell" in text and "jury" not in text
        assert "comes from its failures" in visit(page, url, "best-of-n", "dataset=pools")
        assert "Nothing to show" not in visit(page, url, "benchmarks", "dataset=rewardbench2")
        assert "hardly" not in visit(page, url, "people", "dataset=people")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_phone_needs_no_sideways_scrolling(page, dashboard, simulated, theme):
    path = simulated.project.folder / "phone.html"
    simulated.project("report", path, "--dataset", "crowd")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme=theme)
    page.goto(path.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.width > 0.8 * image.naturalWidth)")
    visit(page, dashboard, query="dataset=crowd")
    assert page.locator("[data-testid=stMain]").evaluate("main => main.scrollWidth") <= 390


def test_benchmark_pages(page, made_up):
    with served(made_up, "dashboard") as url:
        for dataset in ("rewardbench", "rewardbench2", "rover-ig", "rover-tg", "unigenbench", "unireditbench"):
            assert "Nothing to show" not in visit(page, url, "benchmarks", f"dataset={dataset}")
            assert page.locator("[data-testid=stVegaLiteChart]").count() == 1
        assert "Nothing to show" not in visit(page, url, "best-of-n", "dataset=vilbench")
        assert "Reasoning visual score" in visit(page, url, "candidates", "dataset=rover-ig")
        visit(page, url, "tasks", "dataset=generations")
        assert "is better" in visit(page, url, "pairs", "dataset=generations&task=t2i")
        assert page.locator("[data-testid=stMain] img").count() == 2


def test_bare_streamlit_follows_builds_from_an_empty_lake(page, project):
    port = free_port()
    command = [BIN / "streamlit", "run", "dashboards/app.py", "--server.port", port]
    variables = {**os.environ, "JUDGELAKE_WORKSPACE": str(project.root)}
    with web_app(command, project.folder / "server.log", port, cwd=ROOT, env=variables) as url:
        assert "judgelake demo" in visit(page, url)
        project("build")
        expect(page.get_by_text("Load data with")).to_be_visible(timeout=30_000)
        assert json.loads(project("sql", "from mart_standings", "--output", "json").out) == []
        pairs = text_pairs(30)
        project.load(
            "d", pairs=pairs, verdicts=[v for p in pairs for v in verdict_rows("j", p, p["label"], p["label"])]
        )
        project("build")
        expect(page.get_by_text("Use j.")).to_be_visible(timeout=30_000)
        settle(page)
        assert "has not been checked" in settle(page) and page.get_by_role("alert").count() == 0

        page.get_by_text("Change what is compared").click()
        page.get_by_role("spinbutton").fill("7")
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile("margin=7"))
        project.load("a", pairs=pairs, verdicts=[v for p in pairs for v in verdict_rows("k", p, "A", "B")])
        project("build")
        page.wait_for_timeout(6000)
        assert "Use j." in settle(page) and "dataset=d" in page.url and "margin=7" in page.url


def sentences(project, dataset, margin=2):
    found = answer_for(Marts(Warehouse(project.root), dataset), margin=margin)
    return found.headline, " ".join(line for lines in found.sections.values() for line in lines)


def test_the_answer(simulated, public):
    headline, text = sentences(simulated.project, "priced", 4)
    assert "close" in text and "more labelled pairs" in text and "$8.00 per 1,000 pairs" in text
    assert sentences(simulated.project, "copies")[0] == "Use copy-0, or a judge too close to it to call."
    assert sentences(simulated.project, "gap")[0] == "Use better."
    assert "passes the checks" in sentences(simulated.project, "mute")[0]
    assert re.search("Position: it favours|Images: it is \\d", sentences(simulated.project, "planted")[1])
    headline, _ = sentences(public, "llmbar")
    assert headline.startswith("Use GPT-4/") and "covers the tasks FairEval, GPTInst, GPTOut" in headline


def test_the_report_opens_offline_and_obeys_no_text(page, simulated):
    path = simulated.project.folder / "report.html"
    simulated.project("report", path, "--dataset", "crowd", "--dataset", "pools")
    page.goto(path.as_uri())
    text = page.inner_text("body")
    assert "Use <script>" in text and "A quality check failed" in text and "imported" in text and "Built 20" in text
    assert page.locator("script").count() == 0
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    page.emulate_media(media="print")
    assert page.locator("tr").count() > 150 and page.locator("tr:visible").count() == page.locator("tr").count()
    assert page.evaluate(
        "[...document.querySelectorAll('.jl-table')].every(box => box.scrollHeight <= box.clientHeight + 1)"
    )
    simulated.project("report", path, "--dataset", "crowd", "--scope", "task:plain", "--basis", "strict")
    assert "Compared on: Task: plain. A judge&#39;s tie is right only" in path.read_text()


def test_gate(simulated):
    def gate(dataset, judge, *flags, code):
        return simulated.project("gate", "--dataset", dataset, "--judge", judge, *flags, code=code).out

    assert gate("priced", "near", "--min-accuracy", "85%", "--against", "dear", code=0).count("PASS") == 2
    assert "FAIL" in gate("priced", "near", "--min-accuracy", 0.95, code=1)
    assert "cheap is worse than dear" in gate("priced", "cheap", "--against", "dear", code=1)
    gate("priced", "dear", "--against", "cheap", code=0)
    assert "covers 50.0%" in gate("own-labels", "author", "--min-accuracy", 0.5, code=1)
    gate("priced", "near", "--min-accuracy", 85, code=2)


def test_sql_outputs(simulated):
    query = """
        select judge, cost_per_1000_pairs as cost from mart_standings
        where is_default and dataset = 'crowd' and judge like '=%'"""
    assert json.loads(simulated.project("sql", query, "--output", "json").out) == [{"judge": FORMULA, "cost": 10}]
    assert simulated.project("sql", query, "--output", "csv").out == f"judge,cost\n'{FORMULA},10.0\n"
    assert "show tables" in simulated.project("sql", "from nothing", code=2).err
