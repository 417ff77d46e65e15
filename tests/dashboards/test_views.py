"""A run's page; and links, counts and downloads that keep to the view that they came from."""

import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.support.pages import served, settle, visit


@pytest.fixture(scope="module")
def url(trained):
    with served(trained, "dashboard") as address:
        yield address


def test_the_front_page_leads_to_the_run_and_its_responses(browser, url):
    page = browser.new_page()
    front = visit(page, url, "answer", "dataset=pictures")
    unfolded = ["Train with pick", "guessing gets 50%", "The price of pick", "reward hacking", "What to do next"]
    assert sorted(unfolded, key=front.index) == unfolded
    page.get_by_text("which is reward hacking").get_by_role("link").click()
    page.wait_for_url(re.compile("/run"))
    text = settle(page)
    assert "Keep step" in text and "is more saturated" in text and page.locator(".jl-misses img").count() >= 6
    page.get_by_role("link", name="steps 19-20").click()
    page.wait_for_url(re.compile("/candidates"))
    assert re.search("scene (19|20)-", settle(page))
    assert "Right within a prompt" in visit(page, url, "graders", "dataset=tifa")


def test_the_report_has_the_run_and_keeps_to_its_scope(trained, tmp_path):
    trained("report", path := tmp_path / "report.html", "--dataset", "pictures")
    assert "Ranking within prompts, over the run" in path.read_text() and "Scored higher" in path.read_text()
    trained("report", path, "--dataset", "scoped", "--scope", "y")
    assert "of-y" in path.read_text() and "of-x" not in path.read_text()


def test_a_link_keeps_the_scope_and_the_margin(browser, url):
    page = browser.new_page()
    visit(page, url, "answer", "dataset=scoped&scope=task:y&margin=7")
    page.get_by_role("link", name="See why").first.click()
    page.wait_for_url(re.compile("/pairs"))
    assert "(20 match)" in settle(page) and "margin=7" in page.url


def test_two_quick_changes_both_reach_the_address(browser, url):
    page, servers, held, is_holding = browser.new_page(), [], [], False

    def relay(socket):
        servers.append(socket.connect_to_server())
        socket.on_message(lambda message: held.append(message) if is_holding else servers[-1].send(message))

    page.route_web_socket(re.compile("_stcore/stream"), relay)
    visit(page, url, "pairs", "dataset=scoped")
    is_holding = True
    for label, option in (("Task", "y"), ("Show", "judged wrongly")):
        page.get_by_test_id("stSelectbox").filter(has_text=re.compile(f"^{label}")).get_by_role("combobox").click()
        page.get_by_role("option", name=option, exact=True).click()
    page.wait_for_timeout(500)
    is_holding = False
    first, *later = (message for message in held if not BackMsg.FromString(message).rerun_script.is_auto_rerun)
    servers[-1].send(first)
    expect(page).to_have_url(re.compile("task=y"), timeout=30_000)
    for message in later:
        servers[-1].send(message)
    expect(page.get_by_text("(20 match)")).to_be_visible(timeout=30_000)
    expect(page).to_have_url(re.compile("task=y.*show=wrong"))


def test_a_count_is_the_length_of_its_list(browser, url):
    page = browser.new_page()
    assert "(20 match)" in visit(page, url, "graders", "dataset=criteria&cell=false_fail")
    assert page.locator(".jl-confusion .false_fail").inner_text() == "20"


def test_a_download_is_whole_and_a_failed_judge_is_marked_among_benchmarks(browser, url):
    page = browser.new_page()
    visit(page, url, "quality", "dataset=scoped")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").first.click()
    heading, *rows = download.value.path().read_text("utf-8-sig").splitlines()
    assert (heading, len(rows)) == ("Row", 250)
    visit(page, url, "benchmarks", "dataset=mmrb2")
    expect(page.get_by_test_id("stDataFrame").locator("td", has_text="mute (!)").first).to_be_attached(timeout=30_000)
