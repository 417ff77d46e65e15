"""Settings, fingerprints, prompts and the public surface."""

import subprocess
import sys
from pathlib import Path

import pytest

import judgelake
from judgelake import Content, Image, Text
from judgelake.errors import InputError
from judgelake.judges.judge import Judge, call_key
from judgelake.judges.providers.openai import Config
from judgelake.judges.rubric import PROMPTS, preset_names
from judgelake.judges.template import Subject
from judgelake.material.benchmarks import rubric_criteria
from judgelake.settings import judge_config
from judgelake.system.hashing import digest
from tests.support.project import text_pairs

BASE = {"kind": "openai", "model": "m", "base_url": "http://127.0.0.1:1/v1"}
SUBJECT = Subject(
    "t2i", Content([Text("a cat")]), (Content([Image("1" * 64, "secret.png")]), Content([Text("{{prompt}}")]))
)


def judge_with(folder=Path(), **settings):
    return Judge.of("j", Config(**{**BASE, **settings}), folder)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[judges.j]\nkind = "openai"\nmodel = "m"\nconcurency = 3',
            'unknown key "judges.j.concurency". Did you mean "concurrency"?',
        ),
        ('[judges.j]\nknid = "openai"', 'Did you mean "kind"?'),
        ('[judges.j]\nkind = "opnai"', 'Did you mean "openai"?'),
        ('[judge.j]\nkind = "openai"', 'Did you mean "judges"?'),
        ("[checks]\nmax_unusuable = 0.1", 'Did you mean "max_unusable"?'),
        ('[judges.j]\nkind = "openai"\nmodel = "m"\n[judges.j.criteria.c]\nscael = [1, 2]', 'Did you mean "scale"?'),
        ('[judges.j]\nkind = "openai"', '"judges.j.model" is missing'),
        ('[judges.gpt-4.1]\nkind = "openai"', "needs quotes"),
        ('[judges.j]\nkind = "openai"\nmodel = "m"\napi_key = "sk-secret"', 'Did you mean "api_key_env"?'),
        (
            '[judges.j]\nkind = "openai"\nmodel = "m"\nbase_url = "http://u:sk-secret@127.0.0.1/v1"',
            "may hold no password",
        ),
        ('[judges.j]\nkind = "openai"\nmodel = "m"\npreset = "rover_ig"', 'Did you mean "rover-ig"?'),
        ("lake = ", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_key_and_the_nearest_valid_one(project, text, message):
    project.configure(text=text)
    report = project("status", code=2).err
    assert message in report and "sk-secret" not in report


def test_golden_keys():
    """If this fails, an upgrade would make users pay for their calls again."""
    judge = judge_with(temperature=0.5)
    [ask] = judge.asks("pairwise", SUBJECT)
    assert judge.fingerprint == "74fbd958ebe09c13"
    assert judge.version == "ff646d60c567"
    assert [call_key(judge.fingerprint, digest(ask.display), sample) for sample in (0, 1)] == [
        "8fb5b4c7b3ca3cf066749a42c586f64c",
        "beded9d657919ccebef7febdfb50e046",
    ]


def test_released_prompts_never_change():
    """Put new wording in a new version's folder."""
    texts = [path.read_text() for path in sorted((PROMPTS / "v1").rglob("*.*"))]
    assert digest(texts) == "52372fe4e1ecd64406ac313220b97016"


def test_what_a_fingerprint_covers():
    plain = judge_with().fingerprint
    for change in (
        {"model": "n"},
        {"base_url": "http://127.0.0.1:2"},
        {"temperature": 0},
        {"seed": 1},
        {"max_image_side": 99},
        {"version": "2"},
    ):
        assert judge_with(**change).fingerprint != plain
    same = judge_with(concurrency=3, input_price=1, output_price=2, api_key_env="K", timeout=1, samples=4)
    assert (same.fingerprint, same.version) == (plain, judge_with().version)
    assert judge_with(identity="x").fingerprint == judge_with(identity="x", base_url="http://127.0.0.1:2").fingerprint


def test_a_replaced_prompt_changes_only_its_tasks_calls(tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"Pick one.\r\n")
    built_in, mine = judge_with(), judge_with(tmp_path, prompts={"t2i": "mine.txt"})
    [ask] = mine.asks("pairwise", SUBJECT)
    assert ask.display[1] == [
        ("text", "Pick one.\n\n[Request]\na cat\n\n[Response A]\n"),
        ("image", "1" * 64),
        ("text", "\n\n[Response B]\n{{prompt}}"),
    ]
    other = Subject("edit", SUBJECT.prompt, SUBJECT.responses)
    assert (
        list(mine.asks("pairwise", other)) == list(built_in.asks("pairwise", other))
        and mine.version != built_in.version
    )


def test_ties_are_asked_for_only_when_allowed():
    plain, allowing = judge_with(allow_ties=False), judge_with(allow_ties=True)
    assert (plain.version, allowing.fingerprint) == (judge_with().version, plain.fingerprint)
    for task in ("t2i", "reasoning", "other"):
        subject = Subject(task, SUBJECT.prompt, SUBJECT.responses)
        [forbidden], [allowed] = (judge.asks("pairwise", subject) for judge in (plain, allowing))
        assert '"tie"' not in str(forbidden.display) and 'give "tie"' in str(allowed.display)
        assert allowing.read(allowed, task, "ok", '{"better_response": "tie"}')[0].value == "tie"
    with pytest.raises(judgelake.JudgelakeError, match="needs a pairwise prompt"):
        judge_with(allow_ties=True, mode="pointwise")


def test_each_task_has_its_own_prompt():
    tasks = ("t2i", "edit", "interleaved", "reasoning", "anything else")
    texts = {judge_with().question("overall", task).text for task in tasks}
    assert len(texts) == 5 and all("better_response" in text for text in texts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{response_a}}", "never shows {{response_b}}"),
        ("{{promt}}", 'Did you mean "prompt"?'),
        ("", "no instructions"),
    ],
)
def test_a_bad_prompt_file_is_refused(project, text, message):
    project.load("d", pairs=text_pairs(1))
    project.write("workspace/mine.txt", text)
    project.configure({"j": {**BASE, "prompt": "mine.txt"}})
    assert message in project("judge", code=2).err


@pytest.mark.parametrize("preset", preset_names())
def test_a_copied_preset_is_the_same_judge(project, preset):
    project("prompts", preset)
    own = {"criterion": "It is polite."} if preset.startswith("pass-fail") else {}
    copied = judge_with(project.root, preset=f"prompts/{preset}.toml", **own)
    assert copied.version == judge_with(preset=preset, **own).version
    if official := rubric_criteria(preset):
        criteria = judge_with(preset=preset).rubric.criteria
        assert [
            {"criterion": name, "low": q.scale[0], "high": q.scale[1], "weight": q.weight}
            for name, q in criteria.items()
        ] == official


def test_public_names():
    assert set(judgelake.__all__) >= {
        "Content",
        "Image",
        "Text",
        "Verdict",
        "Unsupported",
        "PairwiseJudge",
        "PointwiseJudge",
        "Warehouse",
        "read_mart",
        "JudgelakeError",
    }


def test_help_imports_nothing_heavy():
    script = "import sys; from judgelake.cli.main import make_parser; make_parser().format_help(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "judgelake.cli.main" in loaded and not loaded & {
        "ray",
        "duckdb",
        "pyarrow",
        "pandas",
        "dbt",
        "pydantic",
        "torch",
        "streamlit",
    }


def test_a_presets_defaults_reach_only_kinds_that_have_them(tmp_path):
    def config(kind, preset):
        return judge_config("j", {"kind": kind, "model": "m", "preset": preset}, tmp_path / "judgelake.toml")

    assert config("gemini", "unifiedreward-pair").base_url is None and config("openai", "unifiedreward-pair").base_url
    assert config("vlm", "unifiedreward-pair").kind == "vlm" and config("anthropic", "rover-tg").kind == "anthropic"


@pytest.mark.parametrize(
    ("preset", "read"), [("letter", "probabilities"), ("pairwise", "reply"), ("pointwise", "reply")]
)
def test_a_local_models_next_token_is_read_only_if_one_word_was_asked_for(tmp_path, preset, read):
    config = judge_config("j", {"kind": "vlm", "model": "m", "preset": preset}, tmp_path / "judgelake.toml")
    assert Judge.of("j", config, tmp_path).config.read == read


def test_a_prompt_in_an_encoding_that_cannot_be_told_is_refused(tmp_path):
    (tmp_path / "mine.txt").write_bytes("请比较这两个回答,并选出更好的一个。".encode("gbk"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        judge_with(tmp_path, prompt="mine.txt")
