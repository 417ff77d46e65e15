"""Different Python callables never share saved results, and the same one keeps its own."""

import subprocess
import sys
import types

import pytest
from sklearn.linear_model import LogisticRegression

import judgelake
from judgelake import JudgelakeError, api
from judgelake.judges.kinds.code_hash import hash_of_object
from judgelake.judges.kinds.python import CodeConfig
from judgelake.runner import code_versions

ROWS = [{"prompt": "q", "response": text} for text in ("a", "bb")]
# Each defines `f`, which depends on VALUE in a way of its own.
PROGRAMS = [
    "from argparse import Namespace\nargs = Namespace(n=VALUE)\nf = lambda p, r: args.n",
    "import jinja2\nt = jinja2.Template('VALUE')\nf = lambda p, r: t.render()",
    "import re\nfound = re.compile('a', VALUE * 8)\nf = lambda p, r: found.match(r.text)",
    "import own_config\nown_config.N = VALUE\nf = lambda p, r: own_config.N",
    "import dataclasses\n@dataclasses.dataclass(slots=True)\nclass C:\n    n: int\nc = C(VALUE)\nf = lambda p, r: c.n",
    "class C:\n    n = property(lambda self: VALUE)\n    def __call__(self, p, r): return self.n\nf = C()",
    "class C:\n    def __call__(self, p, r): return self._N\nC._N = VALUE\nf = C()",
    "class C:\n    def __getstate__(self): return {}\nc = C()\nc.n = VALUE\nf = lambda p, r: c.n",
    "fill = 'VALUE {}'.format\nf = lambda p, r: fill(r)",
    "get = {'a': VALUE}.get\nf = lambda p, r: get(r.text)",
    "held = {'n': VALUE}\ndef f(p, r):\n    held['last'] = r\n    return held['n']",
    "import functools\n@functools.cache\ndef helper(): return VALUE\nf = lambda p, r: helper()",
    "import contextlib\n@contextlib.contextmanager\ndef helper(): yield VALUE\nf = lambda p, r: helper()",
    "words = {'a', ('b', VALUE)}\nf = lambda p, r: r.text in words",
    "import torch\nm = torch.nn.Identity()\nm.n = VALUE\nf = lambda p, r: m.n",
    "import torch\nw = torch.full((2,), VALUE, dtype=torch.bfloat16)\nf = lambda p, r: w.sum()",
]


def made(program, value=1):
    names = {"__name__": "__main__"}
    exec(program.replace("VALUE", str(value)), names)
    return names["f"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_change_is_seen_and_a_move_is_none(program, monkeypatch, tmp_path):
    (tmp_path / "own_config.py").write_text("N = 0")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_config", raising=False)
    first, other, moved = (
        hash_of_object(made(text, n)) for text, n in ((program, 1), (program, 2), (f"#\n\n{program}", 1))
    )
    assert first != other and first == moved and not first.unseen


def test_the_state_is_the_same_in_another_process():
    program = (
        "import re\nwords, found = set('abcdefg'), re.compile('a')\nf = lambda p, r: r in words or r in {'x', 'y'}"
    )
    shown = f"{program}\nfrom judgelake.judges.kinds.code_hash import hash_of_object\nprint(hash_of_object(f).digest)"
    assert (
        subprocess.check_output([sys.executable, "-c", shown], text=True).strip()
        == hash_of_object(made(program)).digest
    )


def calls_of(project, judge):
    return sum(each.calls for each in api.judge({"f": judge}, project.root))


@pytest.fixture
def loaded(project):
    api.ingest(ROWS, project.root, "d")
    return project


def test_two_models_behind_one_lambda_are_two_judges(loaded):
    def wrapped(labels):
        model = LogisticRegression().fit([[1], [2]], labels)
        return lambda prompt, response: model.predict_proba([[len(response.text)]])[0, 1]

    assert [calls_of(loaded, wrapped(labels)) for labels in ([0, 1], [1, 0], [0, 1])] == [2, 2, 0]


def test_what_a_function_does_to_itself_is_no_change(loaded):
    judge = made(
        "import functools\ncache, model = {}, None\ndef remember(r): cache[r] = 1\n"
        "class C:\n    weights = functools.cached_property(lambda self: [1])\n"
        "    def __call__(self, p, r):\n        global model\n        model = model or [self.weights]\n"
        "        remember(r.text)\n        return 1\nf = C()"
    )
    assert [calls_of(loaded, judge) for _ in range(2)] == [2, 0]
    with judgelake.load_judge("f", loaded.root) as served:
        assert [served.score(["q"], [text]) for text in ("new", "a", "new")] == [[1]] * 3
    assert calls_of(loaded, judge) == 0 and loaded.count("lake.calls") == 3


def test_what_cannot_be_seen_is_run_again_or_needs_a_version(loaded, caplog):
    client = types.SimpleNamespace(rows=(n for n in [1]), model="m", opened=0)

    def judge(prompt, response):
        return len(client.model)

    assert [calls_of(loaded, judge) for _ in range(2)] == [2, 2]
    assert "uses an object that cannot be read" in caplog.text and "run afresh" in caplog.text
    version = caplog.text.rpartition('"version": "')[2].partition('"')[0]
    client.opened += 1
    assert calls_of(loaded, {"function": judge, "version": version}) == 0
    with pytest.raises(JudgelakeError, match=version):
        calls_of(loaded, {"function": judge, "price_per_call": 1})
    assert hash_of_object(lambda prompt, response: len(open(response.text).read())).unseen == ("a file",)  # noqa: SIM115
    assert hash_of_object(made("def f(p, r):\n    from own_config import N\n    return N")).unseen


def test_a_changed_value_never_reaches_the_measured_results(loaded, caplog):
    settings = {"bonus": 0}

    def judge(prompt, response):
        return len(response.text) + settings["bonus"]

    calls_of(loaded, judge)
    with judgelake.load_judge("f", loaded.root) as served:
        assert served.score(["q"], ["a"]) == [1]
        settings["bonus"] = 10
        assert served.score(["q", "q"], ["a", "ccc"]) == [11, 13] and "has changed" in caplog.text
    with judgelake.load_judge("f", loaded.root) as served:
        assert served.score(["q"], ["dddd"]) == [14] and "since it was measured" in caplog.text
    settings["bonus"] = 0
    with judgelake.load_judge("f", loaded.root) as served:
        assert served.score(["q", "q"], ["ccc", "dddd"]) == [3, 4]


SOURCE = """
import helper

def score(prompt, response, api_key=None):
    return helper.bonus() + %s

def another(prompt, response):
    return %s
"""
IN_THE_SETTINGS = {"kind": "python", "callable": "graded:score", "mode": "pointwise"}


def scores_after(project, own=1, other=0, bonus=0, comment="", **settings):
    project.write("workspace/graded.py", comment + SOURCE % (own, other))
    project.write("workspace/helper.py", f"def bonus():\n    return {bonus}")
    calls = sum(each.calls for each in api.judge({"f": IN_THE_SETTINGS | settings}, project.root))
    current = "lake.scores semi join (from lake.dataset_judges where versions_ago = 0) using (judge, judge_version)"
    return calls, {row["score"] for row in project.lake(f"from {current}")}


def test_a_judge_in_the_settings_follows_its_code_unless_it_has_a_version(loaded):
    assert scores_after(loaded) == (2, {1})
    assert scores_after(loaded, other=5, comment="# Moved down.\n") == (0, {1})
    assert [scores_after(loaded, own=2), scores_after(loaded, own=2, bonus=5)] == [(2, {2}), (2, {7})]
    assert scores_after(loaded) == (0, {1})
    with pytest.raises(JudgelakeError, match=r"code of .f. has changed"):
        judgelake.load_judge("f@previous", loaded.root)
    assert [scores_after(loaded, own=own, version="v") for own in (3, 4)] == [(2, {3}), (0, {3})]


def test_no_option_that_could_be_a_secret_reaches_the_lake(loaded):
    options = {"api_key": "sk-very-secret"}
    assert scores_after(loaded, options=options) == (2, {1})
    with pytest.raises(JudgelakeError, match="invalid literal"):
        scores_after(loaded, own="int(api_key)", options=options)
    assert "very-secret" not in str([loaded.lake(f"from history.{table}") for table in ("judges", "calls")])
    assert [each.replies for each in api.reparse(None, loaded.root)] == [2]
    with pytest.raises(JudgelakeError, match="does not keep the options"):
        judgelake.load_judge("f", loaded.root)


def test_in_an_older_lake_a_judge_takes_over_its_latest_version_once(loaded, monkeypatch, caplog):
    recorded = CodeConfig.recorded

    def as_released(config):
        hidden = ("code_hash",) if config.kind == "function" else ("code_hash", "code")
        return {name: value for name, value in recorded(config).items() if name not in hidden}

    def by_an_older_rule(workspace, name, config, may_ask):
        return config.with_code("older" if config.kind == "function" else "", "")

    program = "f = lambda p, r: VALUE"
    with monkeypatch.context() as released:
        released.setattr(CodeConfig, "recorded", as_released)
        released.setattr(code_versions, "identified", by_an_older_rule)
        assert scores_after(loaded)[0] == calls_of(loaded, made(program)) == 2
    assert [calls_of(loaded, made(program, value)) for value in (1, 2, 1)] == [0, 2, 0]
    assert [scores_after(loaded, own)[0] for own in (1, 2, 1)] == [0, 2, 0]
    assert caplog.text.count("an earlier judgelake") == 2
