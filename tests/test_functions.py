"""Different Python callables never share saved results, and the same one keeps its own."""

import itertools
import subprocess
import sys
import types

import pytest
from sklearn.linear_model import LogisticRegression

import judgelake
from judgelake import JudgelakeError, api
from judgelake.judges.kinds import function
from judgelake.judges.kinds.released_hash import code_hash
from judgelake.judges.kinds.state import state_of

ROWS = [{"prompt": "q", "response": text} for text in ("a", "bb")]
# Each defines `f`, which depends on VALUE in a way of its own.
PROGRAMS = [
    "from argparse import Namespace\nargs = Namespace(n=VALUE)\nf = lambda p, r: args.n",
    "import jinja2\nt = jinja2.Template('VALUE')\nf = lambda p, r: t.render()",
    "import re\nfound = re.compile('a', VALUE * 8)\nf = lambda p, r: found.match(r.text)",
    "import own_config\nown_config.N = VALUE\nf = lambda p, r: own_config.N",
    "import own_config as c\nc.N = VALUE\ndef f(p, r):\n    from own_config import N\n    return N",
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
    first, other, moved = (state_of(made(text, n)) for text, n in ((program, 1), (program, 2), (f"#\n\n{program}", 1)))
    assert first != other and first == moved and not first.unseen


def test_the_state_is_the_same_in_another_process():
    program = (
        "import re\nwords, found = set('abcdefg'), re.compile('a')\nf = lambda p, r: r in words or r in {'x', 'y'}"
    )
    shown = f"{program}\nfrom judgelake.judges.kinds.state import state_of\nprint(state_of(f).digest)"
    assert subprocess.check_output([sys.executable, "-c", shown], text=True).strip() == state_of(made(program)).digest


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
    assert "uses a SimpleNamespace object" in caplog.text and "run afresh" in caplog.text
    version = caplog.text.rpartition('"version": "')[2].partition('"')[0]
    client.opened += 1
    assert calls_of(loaded, {"function": judge, "version": version}) == 0
    with pytest.raises(JudgelakeError, match=version):
        calls_of(loaded, {"function": judge, "price_per_call": 1})
    assert state_of(lambda prompt, response: len(open(response.text).read())).unseen == ("a file",)  # noqa: SIM115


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


def test_results_of_format_2_go_to_the_first_function_that_fits_them(loaded, monkeypatch, caplog):
    program = "from argparse import Namespace\nargs = Namespace(n=VALUE)\nf = lambda p, r: args.n"
    assert code_hash(made(program, 1)) == code_hash(made(program, 2))
    row = judgelake.judges.judge.Judge.row

    def as_released(judge):
        found = row(judge)
        return {**found, "settings": found["settings"].replace('"state":', '"unknown":')}

    with monkeypatch.context() as released:
        released.setattr("judgelake.judges.judge.Judge.row", as_released)
        released.setattr(function, "_as_before", lambda *_: function.State(code_hash(made(program)), ()))
        assert calls_of(loaded, made(program)) == 2
    asked = [made(program, 1), made(program, 2), made(program, 1), {"function": made(program, 1), "version": "2"}]
    assert list(map(calls_of, itertools.repeat(loaded), asked)) == [0, 2, 0, 2]
    assert caplog.text.count("an earlier judgelake") == 1
