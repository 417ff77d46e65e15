"""The rating page, in a real browser."""

import html
import json
import re
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from judgelake.lake.schema import DRAWS
from judgelake.rating.criteria import questions_for
from judgelake.rating.markup import html_of
from judgelake.rating.queue import Queue, Refused
from tests.support.pages import served
from tests.support.processes import web_app
from tests.support.project import BIN, free_port, picture, rate_all, text_pairs
from tests.support.simulated import HOSTILE

RATINGS = "from lake.human_ratings order by run, seq"


def load(project, count=6, **extra):
    project.load("d", "--no-labels", pairs=text_pairs(count, model_a="secret-model", **extra))


def on_screen(page):
    """Waits until an item can be answered, and gives its pair's id."""
    expect(page.locator("#choices button").first).to_be_enabled(timeout=30_000)
    return "p" + re.search(r"question (\d+)", page.locator("#context").inner_text())[1]


def done(page, count):
    expect(page.locator("#count")).to_contain_text(f": {count} done", timeout=30_000)


def prefer_good(page):
    shown = on_screen(page)
    page.keyboard.press("1" if "good" in page.locator("#responses section").first.inner_text() else "6")
    return shown


def test_two_raters_label_pairs_whichever_side_they_are_shown_on(project, browser):
    project.configure(text="[labels]\nmin_raters = 2")
    load(project, 4)
    with served(project, "annotate") as url, browser.new_page() as first, browser.new_page() as second:
        first.goto(url)
        first.get_by_label("Your name").fill("Rater one")
        first.keyboard.press("Enter")
        second.goto(f"{url}?rater=two")
        for count in range(1, 5):
            for page in (first, second):
                prefer_good(page)
                assert "secret-model" not in page.content()
                done(page, count)
            first.goto(f"{url}?rater=rater ONE")
        expect(second.get_by_text("Nothing is left")).to_be_visible()
    labels = {pair["id"]: pair["label"] for pair in text_pairs(4)}
    rows = project.lake(RATINGS)
    assert len(rows) == 8 and {row["rater"] for row in rows} == {"Rater one", "two"}
    assert all(row["rating"] == {"A": 6, "B": 1}[labels[row["pair_id"]]] for row in rows)


def test_a_double_press_a_quick_undo_and_two_tabs(project, browser):
    load(project)
    with served(project, "annotate") as url, browser.new_page() as page, browser.new_page() as tab:
        page.goto(f"{url}?rater=r")
        first = on_screen(page)
        page.keyboard.press("1")
        page.keyboard.press("1")
        done(page, 1)
        second = on_screen(page)
        assert [row["pair_id"] for row in project.lake(RATINGS)] == [first] != [second]

        page.keyboard.press("2")
        page.keyboard.press("u")
        assert on_screen(page) == second and project.count("history.human_ratings") == 3
        assert [row["pair_id"] for row in project.lake(RATINGS)] == [first]

        tab.goto(f"{url}?rater=r")
        assert on_screen(tab) == second
        page.keyboard.press("e")
        done(page, 2)
        tab.keyboard.press("6")
        expect(tab.get_by_role("alert")).to_contain_text("in another tab")
        assert [row["grade"] for row in project.lake(RATINGS)] == [None, "tie"]


def test_a_restart_and_replaced_content(project, browser):
    load(project)
    port = free_port()
    command = [BIN / "judgelake", "--workspace", project.root, "annotate", "--port", port]
    with browser.new_page() as page:
        with web_app(command, project.folder / "first.log", port) as url:
            page.goto(f"{url}?rater=r")
            first = on_screen(page)
        page.keyboard.press("1")
        expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
        assert f"question {first[1:]}" in page.locator("#context").inner_text()
        with web_app(command, project.folder / "second.log", port):
            done(page, 1)
            second = on_screen(page)
            changed = {**text_pairs(1, int(second[1:]))[0], "response_a": "another"}
            project.load("d", "--no-labels", "--replace", changed=[changed])
            page.keyboard.press("1")
            expect(page.get_by_role("alert")).to_contain_text("replaced")
    assert [row["pair_id"] for row in project.lake(RATINGS)] == [first]


def test_what_a_rater_sees_and_can_pass_over(project, browser):
    project.write("d/dot.png", picture())
    load(project, 3, response_a=f"**bold** {HOSTILE}" + "\n\nmore" * 99, image_b="dot.png")
    with served(project, "annotate") as url, browser.new_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{url}?rater=r")
        flagged = on_screen(page)
        assert "**bold**" in page.locator("main").inner_text()
        page.keyboard.press("r")
        assert page.locator("main strong").inner_text() == "bold" and "<script>" in page.locator("main").inner_text()
        assert "“Slightly better” and “Equal” count as a tie" in page.locator("#hint").inner_text()
        page.locator("main img").click()
        expect(page.locator("#zoom")).to_be_visible()
        page.keyboard.press("Escape")
        page.evaluate("scrollTo(0, 900)")
        page.once("dialog", lambda dialog: dialog.accept("cut off"))
        page.keyboard.press("f")
        done(page, 1)
        skipped = on_screen(page)
        assert page.evaluate("[scrollY, window.hacked ?? null]") == [0, None] and all(
            r.startswith(url) for r in requests
        )
        page.keyboard.press("s")
        expect(page.locator("#context")).not_to_contain_text(f"question {skipped[1:]}")
        done(page, 1)
    flags = project.lake("select pair_id, kind, note from lake.flags order by seq")
    assert [tuple(row.values()) for row in flags] == [(flagged, "flag", "cut off"), (skipped, "skip", None)]


def test_pass_or_fail_with_a_token_and_from_no_other_site(project, browser):
    project.load("d", candidates=[{"id": "c", "prompt": "question 1", "response": "5", "reference": "four"}])

    def status(path, **headers):
        request = urllib.request.Request(f"{url}/{path}", json.dumps({"rater": "r"}).encode(), headers)
        try:
            return urllib.request.urlopen(request).status
        except urllib.error.HTTPError as error:
            return error.code

    with (
        served(project, "annotate", "--token", "s3cret", "--criterion", "It is right.") as url,
        browser.new_page() as page,
    ):
        as_json = {"Content-Type": "application/json"}
        assert [status(f"next?token={token}", **as_json) for token in ("s3cret", "wrong")] == [200, 403]
        assert status("next?token=s3cret") == status("next?token=s3cret", Origin="http://other.test", **as_json) == 403
        page.goto(f"{url}?token=s3cret&rater=r")
        on_screen(page)
        assert "four" in page.locator("#context").inner_text() and page.locator("#hint").inner_text() == "It is right."
        page.get_by_role("button", name="Fail").click()
        done(page, 1)
    [row] = project.lake(RATINGS)
    assert (row["response_id"], row["rating"], row["scale_low"], row["scale_high"]) == ("c", 0, 0, 1)
    with served(project, "annotate") as url:
        assert (status("next", **as_json), status("next", Host="other.test", **as_json)) == (200, 403)


def test_another_host_needs_a_token(project):
    load(project)
    # There is no such port, so nothing could be served.
    assert "--token" in project("annotate", "--host", "0.0.0.0", "--port", 99999, code=2).err


@pytest.mark.parametrize("method", ["random", "disagreement"])
def test_the_draw_is_served_first(project, method):
    load(project, 30)
    drawn = {"p3", "p17", "p29"}
    rows = [
        {"dataset": "d", "draw": 1, "pair_id": f"p{n}", "method": method, "is_drawn": f"p{n}" in drawn}
        for n in range(30)
    ]
    project.workspace.lake.commit("test", {DRAWS: rows})
    assert {item.pair_id for item in rate_all(project, "d", "r", lambda item: "1", most=3)} == drawn


def test_every_spelling_of_a_name_sees_the_same_sides(project):
    load(project, 20)
    queue = Queue(project.workspace.lake, "d")
    items = queue.progress("Ann", 20).upcoming
    assert len({tuple(queue.is_swapped(name, item) for item in items) for name in ("Ann", "ann", "ANN")}) == 1


def test_a_skipped_item_comes_back_last_and_a_flagged_one_once_it_is_repaired(project):
    load(project, 3)
    choices = iter(["skip", "flag", "1", "1"])
    skipped, flagged, _, last = rate_all(project, "d", "r", lambda item: next(choices))
    assert last == skipped
    project.load("d", "--no-labels", "--replace", mended=text_pairs(1, int(flagged.pair_id[1:]), response_a="whole"))
    assert [item.pair_id for item in rate_all(project, "d", "r", lambda item: "1")] == [flagged.pair_id]


@pytest.mark.parametrize("text", ["2*3*4", r"C:\Users\*.txt", "__init__ and a_b_c", "from $5 to $10", "&amp; <b>"])
def test_no_character_of_a_response_is_lost(text):
    assert html.unescape(re.sub("</?p>", "", html_of(text))).strip() == text


def test_mathematics_is_legible():
    assert "<mfrac>" in html_of(r"So \(\frac{1}{2}\) it is.")


def test_no_rating_is_taken_until_the_images_have_loaded(project, browser):
    project.write("d/dot.png", picture())
    load(project, 1, image_b="dot.png")
    with served(project, "annotate") as url, browser.new_page() as page:
        page.route("**/images/*", lambda route: route.abort())
        page.goto(f"{url}?rater=r")
        expect(page.get_by_role("alert")).to_contain_text("has not loaded")
        expect(page.locator("#choices button").first).to_be_disabled()
        page.unroute("**/images/*")
        on_screen(page)


EXACT = "$$x = 1 \\\\ 2y = 4$$\ndef f():\n    return  $HOME + $HOME\n3. a\n7. b\n| a |\n|---|\n| 1 | 2 |"


def marks_of(project):
    rows = project.lake("select criterion, rating from lake.human_ratings where rater = 'r' order by all")
    return {row["criterion"]: row["rating"] for row in rows}


def test_the_exact_text_quick_keys_and_undo_after_a_restart(project, browser):
    rows = [
        {"prompt": "question 1", "response": EXACT},
        {"prompt": "question 2", "response": "x", "a": 1, "b": 0, "c": 1},
    ]
    project.load("d", "--criteria", "a", "b", "c", sheet=rows)
    with served(project, "annotate") as url, browser.new_page() as page:
        page.goto(f"{url}?rater=r")
        on_screen(page)
        assert page.locator("#responses .raw").inner_text() == EXACT
        assert page.locator("#choices p").all_inner_texts() == ["a", "b", "c"]
        # The 9 is no choice, so the 2 that follows it was not meant for b.
        page.keyboard.type("192")
        expect(page.get_by_role("alert")).to_contain_text("not taken")
        on_screen(page)
        page.keyboard.type("12")
        done(page, 1)
    assert marks_of(project) == {"a": 1, "b": 1, "c": 0}
    with served(project, "annotate") as url, browser.new_page() as page:
        page.goto(f"{url}?rater=r")
        done(page, 1)
        page.keyboard.press("u")
        expect(page.get_by_role("alert")).to_contain_text("Took back “Fail” on “c”")
        assert marks_of(project) == {"a": 1, "b": 1} and on_screen(page) == "p1"
        page.keyboard.press("1")
        done(page, 1)
    assert marks_of(project) == {"a": 1, "b": 1, "c": 1}


def test_two_people_mark_a_checklist(project, browser):
    project.configure(text="[labels]\nresponse_raters = 2")
    project.load("d", sheet=[{"prompt": "question 1", "response": "a", "checklist": ["Is it red?", "Is it a cube?"]}])
    assert len(rate_all(project, "d", "first", lambda item: ["pass", "pass"])) == 1
    with served(project, "annotate") as url, browser.new_page() as page:
        page.goto(f"{url}?rater=r")
        on_screen(page)
        assert page.locator("#choices p").all_inner_texts() == ["Is it red?", "Is it a cube?"]
        page.keyboard.type("12")
        done(page, 1)
    rows = project.lake("select step, rating from lake.human_ratings where rater = 'r' order by all")
    assert [tuple(row.values()) for row in rows] == [(1, 1), (2, 0)] and not rate_all(project, "d", "third", list)


def test_two_graders_are_two_questions_and_an_answer_keeps_to_its_own(project, server):
    project.load("d", sheet=[{"prompt": "q", "response": "a"}])
    project.configure({name: server.judge(criterion=f"It is {name}.") for name in ("kind", "true")})
    questions = questions_for(project.workspace, "d", None)
    assert [each.criterion for each in questions] == ["It is kind.", "It is true."]
    before, after = (Queue(project.workspace.lake, "d", True, [each]) for each in questions)
    [item] = before.progress("r").upcoming
    with pytest.raises(Refused, match="question changed"):
        after.rate("r", item.key, item.shown, "pass", wording=before.wording(item))


def test_a_new_grade_withdraws_the_pair_that_the_old_one_made(project):
    project.configure(text="[labels]\nmin_raters = 1")
    about = {"prompt": "q", "task": "reasoning", "correct": True}
    grades = [{"response_id": name, "rater": "r", "rating": grade} for name, grade in zip("xy", "AC", strict=True)]
    project.load("d", sheet=[{**about, "id": name, "response": f"{name} " * 12} for name in "xy"], grades=grades)
    project("pairs")
    assert project.count("lake.dataset_pairs where label is not null") == 1
    project.load("d", grades=[{**grades[0], "rating": "C"}])
    assert project.count("lake.dataset_pairs") == 0
