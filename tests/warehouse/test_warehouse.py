"""What a build keeps from the one before, what an owner can add, and the names that releases promised."""

import inspect
import json
from operator import attrgetter

import pandas as pd

import judgelake
from judgelake import Warehouse
from judgelake.cli.main import make_parser
from judgelake.dashboards.app import PAGES
from judgelake.judges.registry import KINDS
from judgelake.settings import Settings
from judgelake.warehouse import builds
from judgelake.warehouse.reader import details
from tests.support.project import ROOT, text_pairs

RELEASED = json.loads((ROOT / "tests/fixtures/released-names.json").read_text())


def test_a_build_that_keeps_datasets_equals_a_full_one(project, server):
    for dataset in ("kept", "relabelled", "repriced", "gone"):
        project.load(dataset, pairs=text_pairs(40, model_a="m", model_b="n"))
    judges = {"j": server.judge(price_per_call=0.01), "k": server.judge(model="k")}
    project.configure(judges)
    project("judge", "--judge", "j", "longer")
    project("judge", "--judge", "k", "--dataset", "repriced")
    project("build")

    project.load("relabelled", pairs=text_pairs(5, label="tie"))
    project("retract", "--dataset", "gone")
    # These calls were paid for under another dataset.
    project.load("added", pairs=text_pairs(30))
    project.configure({**judges, "k": server.judge(model="k", price_per_call=0.02)})
    project("judge", "--judge", "j", "--dataset", "added")
    project("build")
    partly = Warehouse(project.root)
    project("build", "--full")
    wholly = Warehouse(project.root)
    assert (details(partly)["kept"], details(wholly)["kept"]) == (["kept"], []) and partly.tables() == wholly.tables()
    for name in wholly.tables():
        pd.testing.assert_frame_equal(partly.table(name), wholly.table(name), obj=name)
    assert (
        project.one("mart_standings", scope="all", basis="strict", dataset="repriced", judge="k").cost_per_1000_pairs
        == 40
    )

    for name, columns in RELEASED["tables"].items():
        assert set(columns.split()) <= set(partly.table(name).columns), name


def test_an_owners_models_and_checks(project):
    project.load("d", pairs=text_pairs(4))
    project.write(
        "workspace/models/by_label.sql", "select label, count(*) as pairs from {{ ref('fct_pairs') }} group by all"
    )
    project.write("workspace/models/drifts.sql", "select count(*) as checks from {{ ref('mart_drift') }}")
    project.write("workspace/checks/no p0.sql", "select pair_id from fct_pairs where pair_id = 'p0'")
    assert '{"pair_id":"p0"}' in project("check", code=1).out
    assert (project.mart("by_label")["pairs"].sum(), project.one("drifts").checks) == (4, 0)

    published = Warehouse(project.root).folder
    project.write("workspace/models/by_label.sql", "select no_such_column from {{ ref('fct_pairs') }}")
    said = project("build", code=1).err
    assert "no_such_column" in said and "models/by_label.sql" in said and Warehouse(project.root).folder == published


def test_an_open_warehouse_outlasts_any_number_of_builds(project):
    def publish():
        folder = builds.new_build(project.root / "warehouse")
        pd.DataFrame({"build": [folder.name]}).to_parquet(folder / "mart.parquet")
        builds.publish(project.root / "warehouse", folder, {})

    publish()
    opened = Warehouse(project.root)
    for _ in range(6):
        publish()
    assert list(opened.table("mart")["build"]) == [opened.folder.name]
    assert len(list(opened.folder.parent.iterdir())) == builds.KEPT + 1


def test_released_names_stay():
    assert set(RELEASED["python"].split()) <= set(judgelake.__all__)
    assert set(RELEASED["settings"].split()) <= set(Settings().numbers())
    assert set(RELEASED["pages"].split()) <= {name for group in PAGES.values() for name in group}
    for name, arguments in RELEASED["arguments"].items():
        found = list(inspect.signature(attrgetter(name)(judgelake)).parameters)
        ordered, _, by_name = arguments.partition("*")
        assert found[: len(ordered.split())] == ordered.split() and set(by_name.split()) <= set(found), name
    for kind, keys in RELEASED["kinds"].items():
        assert set(keys.split()) <= set(KINDS[kind].model_fields), kind
    commands = make_parser()._subparsers._group_actions[0].choices
    for command, flags in RELEASED["commands"].items():
        assert set(flags.split()) <= set(commands[command]._option_string_actions), command
