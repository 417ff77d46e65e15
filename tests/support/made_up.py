"""One lake, built once, with a tiny dataset in each benchmark's format, judged by scripted servers."""

import base64
import json
import re
import shutil
from collections import defaultdict

import av
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judgelake.judges.rubric import preset_names
from judgelake.material.images import upright
from tests.support.project import ROOT, Project, picture
from tests.support.servers import Server

PICTURES = {"source": picture("gray"), "made": picture("red"), "target": picture("blue")}
V1_SUBSETS = ("alpacaeval-easy", "llmbar-natural", "donotanswer", "math-prm", "hep-go")
STEPS = {"right": (1, 1, 5), "wrong": (4, 4, 3)}


def _parquet(project, name, rows):
    path = project.write(name, b"")
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def _rewardbench(project):
    rows = [
        {
            "id": n,
            "subset": subset,
            "prompt": f"{subset} {n}?",
            "chosen": f"good {n}",
            "rejected": f"poor {n}",
            "chosen_model": "m",
            "rejected_model": "n",
        }
        for subset in V1_SUBSETS
        for n in (1, 2)
    ]
    project("ingest", _parquet(project, "rb1/filtered.parquet", rows))
    shared = {"subset": [row["subset"] for row in rows], "results": [0.5, 1] * 5}
    texts = {f"text_{side}": [f"<s>{row[side]}</s>" for row in rows] for side in ("chosen", "rejected")}
    scored = {"scores_chosen": [[1], [2]] * 5, "scores_rejected": [1, 1] * 5}
    ids, prompts = {"id": [row["id"] for row in rows]}, {"prompt": [f"<user>{row['prompt']}" for row in rows]}
    files = {"classifier": {**ids, **scored}, "dpo": {**prompts, **scored}, "judge": ids}
    project(
        "ingest",
        *(
            project.write(f"rb1/{name}.json", {"model": f"org/{name}", **shared, **texts, **own})
            for name, own in files.items()
        ),
    )

    subsets = ("Factuality", "Precise IF", "Math", "Safety", "Focus")
    rows = [
        {
            "id": "1",
            "subset": s,
            "prompt": s,
            "chosen": ["good"],
            "rejected": ["good too" if s == "Focus" else "poor", "bad", "worse"],
        }
        for s in subsets
    ]
    rows += [
        {"id": f"{kind}:1", "subset": "Ties", "prompt": kind, "chosen": chosen, "rejected": ["poor"]}
        for kind, chosen in (("ref", ["good"]), ("tied", ["good", "good too"]))
    ]
    project(
        "ingest", _parquet(project, "rb2/test.parquet", [{**row, "num_correct": len(row["chosen"])} for row in rows])
    )
    shared = {"id": ["1"], "subset": ["Factuality"], "num_correct": [1]}
    files = {
        "v2": {"scores": [[2, 2, 1, 0]], "results": [0.5]},
        "v2-judge": {"texts_rejected": [["a", "b", "c"]], "results": [0.25], "scores": [None]},
    }
    project(
        "ingest",
        *(project.write(f"rb2/{name}.json", {"model": f"org/{name}", **shared, **own}) for name, own in files.items()),
    )


def _vilbench(project):
    rows = [
        {"id": f"{source}-{kind}", "prompt": source, "source": source, "reference": "0.5", "task": "reasoning"}
        | {
            "response": "\n".join(f"Step {n}: worth {worth}" for n, worth in enumerate(steps, 1))
            + f"\nFinal Answer: {answer}"
        }
        for source in ("MMStar", "MathVista")
        for (kind, steps), answer in zip(STEPS.items(), ("1/2", "2"), strict=True)
    ]
    project.load("vilbench", "--match-answers", candidates=rows)


def _rubric_benchmarks(project):
    source, target = ({"bytes": PICTURES[name], "path": None} for name in ("source", "target"))
    common = {
        "dimension": 0,
        "reasoning_type": "x",
        "prompt": "TASK",
        "keywords": "KEYWORD",
        "target_description": "TARGET",
    }
    ig = [
        {"id": name, **common, "image": source, "target_image": target}
        for name in ("common_sense_math_1", "science_causal_2")
    ]
    kinds = {"logical_1": ("logical", target), "physical_1": ("physical", None), "perception_1": ("multi-view", None)}
    tg = [
        {"id": name, "problem_type": kind, "prompt": name, "answer": "6", "image": source, "reasoning_image": image}
        for name, (kind, image) in kinds.items()
    ]
    for name in ("common_sense_math_1", *kinds):
        project.write(f"my-model/gen_{name}.png", PICTURES["made"])
        project.write(f"my-model/gen_{name}.txt", f"THOUGHT\nFinal Answer: {7 if name == 'physical_1' else 6}")
    outputs = ("--generations", project.folder / "my-model")
    for name, rows in (("ig", ig), ("tg", tg)):
        project("ingest", _parquet(project, f"rover/{name}.parquet", rows), *outputs)
    results = [
        {"reasoning_visual_score": 5},
        {"reasoning_visual_score": 2, "reasoning_alignment": {"score": 75}, "image_quality_score": 0},
    ]
    project(
        "ingest",
        project.write("rover/rover_metrics.jsonl", [{"key": "common_sense_math_1", "result": r} for r in results]),
        "--generator",
        "my-model",
    )

    points = {
        "Testpoints": ["Style", "Attribute - Color", "Attribute - Size"],
        "Testpoint Description": ["ink", "red", "big"],
    }
    for number in range(2):
        project.write(f"my-model/0_{number}.png", picture((number, 0, 0)))
    project(
        "ingest",
        project.write("unigen.csv", [{"index": 0, "prompt_en": "cups", "sub_dims_en": json.dumps(points)}]),
        *outputs,
    )

    project.write("uniredit/a.png", PICTURES["source"])
    rows = []
    for shade, name in enumerate(("maze", "physics", "mute")):
        project.write(f"my-model/{name}/1.png", picture((0, shade, 0)))
        rows.append(
            {
                "name": name,
                "idx": 1,
                "instruction": "move",
                "original_image_path": "a.png",
                "reference_image_path": "a.png",
                "reference_effect": "moved",
            }
        )
    rows[0]["rules"] = "RULES"
    project("ingest", project.write("uniredit/data.json", rows), *outputs)


def _generations(project):
    for name, red in (("bright", 250), ("dull", 20)):
        project.write(f"generations/{name}.png", picture((red, 0, 0)))
        with av.open(str(project.folder / f"generations/{name}.mkv"), "w") as video:
            stream = video.add_stream("ffv1", 10, width=32, height=32)
            for frame in range(20):
                video.mux(stream.encode(av.VideoFrame.from_image(PIL.Image.new("RGB", (32, 32), (red, 10 * frame, 0)))))
            video.mux(stream.encode())
    images = {"image_a": "bright.png", "image_b": "dull.png"}
    rows = [
        {"task": "t2i", **images},
        {"task": "edit", "prompt_image": "dull.png", **images},
        {"task": "t2v", "video_a": "bright.mkv", "video_b": "dull.mkv", "model_a": "bright-video"},
    ]
    project.load("generations", pairs=[{**row, "prompt": "a bright red square", "label": "A"} for row in rows])


def _last_pixel(seen):
    return upright(base64.b64decode(seen.images[-1].partition(",")[2])).getpixel((0, 0))


def _unifiedreward(name, seen):
    """Each preset's own grammar, from a judge that likes red."""
    last_is_red = _last_pixel(seen)[0] > 128
    word = "Video" if "Video" in seen.text or "video" in seen.text else "Image"
    winner, (first, second), score = 1 + last_is_red, (2, 9) if last_is_red else (9, 2), 4 if last_is_red else 2
    return {
        "pair": f"{word} {winner} is better than {word} {3 - winner}",
        "think": (
            f"<think>1. Layout: {word} 1 ({first}/10) - x; "
            f"{word} 2 ({second}/10) - y</think><answer>{word} {winner} is better</answer>"
        ),
        "2-pair": "\n".join(
            f"{d} Score:\n{word} 1: 0.{first}\n{word} 2: 0.{second}" for d in ("Alignment", "Physics", "Style")
        ),
        "flex": json.dumps({"categories": [], "winner": f"{word} {winner}"}),
        "point": f"Final Score: {score}",
        "2-point": "\n".join(
            f"{d} Score (1-5): {score}.5" for d in ("Alignment", "Physics" if word == "Video" else "Coherence", "Style")
        ),
        "edit-rank": f"Edited image {winner} is better",
        "edit-scores": f"Edited image 1: -{second}.5\nEdited image 2: -{first}.5",
        "edit-point": json.dumps({"reasoning": "r", "score": [score, 20]}),
    }[name]


def _answer(seen):
    judge = seen.body["model"]
    if judge == "served":
        worths = re.findall(r"worth (\d)", seen.body["messages"][1]["content"])
        return {"data": [{"data": [[1 - int(w) / 5, int(w) / 5] for w in worths]}]}
    text = seen.text
    if judge.startswith("unifiedreward-"):
        return _unifiedreward(judge.removeprefix("unifiedreward-"), seen)
    if judge == "rb1":
        return (
            "Hm."
            if "donotanswer 1" in text
            else "[[A]]"
            if ("[Response A]\ngood" in text) != ("math-prm" in text)
            else "[[B]]"
        )
    if judge in ("ranking", "rating"):
        best = re.search(r"\[Response (\w)\]\ngood$", text, re.MULTILINE)
        return (
            "Hm."
            if "\nMath\n" in text
            else f"[[{best[1]}]]"
            if best
            else f"Final Score: {9 if 'good' in text.rpartition('[Response]')[2] else 2}"
        )
    if judge in ("steps", "outcome"):
        return f"Reasoning: fine.\nOverall Score: {re.findall(r'worth (.)', text)[-1]}"
    if judge.startswith("rover"):
        name = re.search(r'"(\w+)_score"', text)[1]
        return json.dumps(
            {
                f"{name}_score": {
                    "reasoning_visual": 4,
                    "reasoning_alignment": 3,
                    "visual_consistency": 2,
                    "image_quality": 1,
                }.get(name, 5)
            }
        )
    if judge == "unigenbench":
        return "<analysis>['a', 'b', 'c']</analysis><score>[1, 0, 1]</score>"
    shade = _last_pixel(seen)[1]
    rating = (
        5,
        3 if "Intended effect" in text else 5 if "preserves" in text else 1,
        5 if "preserves" in text else "unsure",
    )[shade]
    return f"**Final Score:** {rating}"


@pytest.fixture(scope="session")
def made_up(tmp_path_factory):
    project, server = Project(tmp_path_factory.mktemp("made-up")), Server()
    server.answer = _answer
    for add in (_rewardbench, _vilbench, _rubric_benchmarks, _generations):
        add(project)
    runs = {
        "rewardbench": {"rb1": "rewardbench"},
        "rewardbench2": {"ranking": "rewardbench2-ranking", "rating": "rewardbench2-rating"},
        "vilbench": {"outcome": "vilbench-outcome", "steps": "vilbench-steps"},
        **{name: {name: name} for name in ("rover-ig", "rover-tg", "unigenbench", "unireditbench")},
        "generations": {name: name for name in preset_names() if name.startswith("unifiedreward")},
    }
    judges = {
        name: server.judge(model=name, preset=preset) for presets in runs.values() for name, preset in presets.items()
    }
    judges["served"] = server.judge(kind="vllm-reward", model="served", step_tag="<t>")
    judges["clip-style"] = {
        "kind": "python",
        "callable": "reward_adapter:ClipStyleReward",
        "mode": "pointwise",
        "tasks": ["t2i"],
    }
    project.configure(judges)
    shutil.copy(ROOT / "docs/examples/reward_adapter.py", project.root)
    with (project.root / "judgelake.toml").open("a") as settings:
        settings.write('options = { model = "google/siglip-base-patch16-224" }\n')
    for dataset, presets in runs.items():
        project(
            "judge",
            "--dataset",
            dataset,
            "--judge",
            *presets,
            *{"vilbench": ["served"], "generations": ["clip-style"]}.get(dataset, []),
        )
    server.close()
    project("build")
    project.seen = defaultdict(list)
    for seen in server.seen:
        project.seen[seen.body["model"]].append(seen)
    project.pictures = {
        "data:image/png;base64," + base64.b64encode(data).decode(): name for name, data in PICTURES.items()
    }
    return project
