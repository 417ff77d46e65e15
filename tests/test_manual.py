"""The manual's examples, followed as they are written, and the commands that the answer prints."""

import re
import runpy
import shlex
import shutil

import pytest

from judgelake import Warehouse, api
from judgelake.cli.main import make_parser
from judgelake.cli.registry import JOBS
from judgelake.content import from_parts
from judgelake.rating import server
from judgelake.warehouse import freshness
from judgelake.warehouse.marts import datasets_of
from judgelake.wording.commands import command
from tests.support.project import ROOT, Project

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def flowing(text):
    return " ".join(text.split())


def rate_sums(queue, *_):
    """In place of the page and its reader."""
    project = Project(".")
    prompts, responses = (
        {row[f"{name}_id"]: from_parts(row["content"]).text for row in project.lake(f"from lake.{name}s")}
        for name in ("prompt", "response")
    )
    while upcoming := queue.progress("me", 1, past_the_draw=False).upcoming:
        [item] = upcoming
        is_right = int(responses[item.response_id].split()[-1]) == sum(map(int, prompts[item.prompt_id].split("+")))
        queue.rate("me", item.key, item.shown, "pass" if is_right else "fail")


@pytest.mark.parametrize("page", ["choosing", "graders", "improving", "training"])
def test_the_example_prints_what_it_says(project, monkeypatch, page):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(server, "serve", rate_sums)
    example = (ROOT / f"docs/{page}.md").read_text().split("\n## ")[1]
    for name, text in re.findall(r"`([\w/]+\.\w+)`[^`]*?```(?:csv|python|toml)\n(.*?)```", example, re.DOTALL):
        project.write(name, text)
    printed = ""
    for line in re.findall(r"^(?:judgelake|python) .*", example, re.MULTILINE):
        program, *arguments = shlex.split(line, comments=True)
        if program == "python":
            runpy.run_path(*arguments)
        else:
            printed += project(*arguments, code=int("# exits 1" in line)).out
    promised = [part for text in re.findall(r"```text\n(.*?)\n```", example, re.DOTALL) for part in text.split("…")]
    assert promised and all(flowing(text) in flowing(printed) for text in promised), printed


@pytest.mark.fast
def test_every_command_in_the_manual_parses_and_every_link_leads_somewhere():
    parser = make_parser()
    assert sorted(" ".join(JOBS.values()).split()) == sorted(parser._subparsers._group_actions[0].choices)
    for page in PAGES:
        for line in re.findall(
            r"^judgelake [a-z].*", "\n".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)), re.M
        ):
            parser.parse_args(shlex.split(line, comments=True)[1:])
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if heading else ()
            assert not heading or heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles], (
                page,
                heading,
            )


@pytest.mark.fast
def test_the_reference_is_up_to_date():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert made["PAGE"].read_text() == made["reference"](), "run python docs/make_reference.py"


def test_the_changelogs_queries_run(ranked):
    queries = re.findall(r"^\| `mart_\w+` \| `(.*?)` \|", (ROOT / "CHANGELOG.md").read_text(), re.M)
    assert len(queries) == 11 and all(len(Warehouse(ranked.root).sql(query).columns) > 3 for query in queries)


@pytest.mark.fast
def test_the_manual_lists_every_table():
    published = {path.stem for path in (ROOT / "dbt_project/models").glob("[fm]*/*.yml")}
    assert set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/marts.md").read_text(), re.M)) == published


def run_what_is_printed(built, folder, monkeypatch):
    """On a copy, and all from the one build that printed them. Returns the names of the commands."""
    answers = [str(api.answer(built.root, name)) for name in datasets_of(Warehouse(built.root))]
    shutil.copytree(built.root, folder / "workspace")
    if not hasattr(built, "server"):
        Project(folder).configure({"longer": {"kind": "longer"}})
    monkeypatch.setattr(freshness, "fresh_build", Warehouse)
    monkeypatch.setattr(server, "serve", lambda *_: None)
    commands = [shlex.split(line) for line in dict.fromkeys(re.findall(r"`judgelake ([^`]*)`", "\n".join(answers)))]
    for words in commands:
        Project(folder)(*words)
    return {name for name, *_ in commands}


def test_the_commands_for_graders_and_draws_run_as_printed(ranked, tmp_path, monkeypatch):
    assert run_what_is_printed(ranked, tmp_path, monkeypatch) >= {"gate", "sample", "restore", "judge"}


def test_the_commands_after_a_budget_or_a_race_run_as_printed(thrifty, tmp_path, monkeypatch):
    assert run_what_is_printed(thrifty, tmp_path, monkeypatch) >= {"gate", "judge"}


@pytest.mark.fast
def test_a_name_that_starts_with_a_dash_is_printed_so_that_it_parses():
    printed = command("answer", "--dataset", "-x y")
    assert make_parser().parse_args(shlex.split(printed.strip("`"))[1:]).dataset == "-x y"
