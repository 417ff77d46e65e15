"""A local judge against a plain one-call-at-a-time loop: python -m benchmarks.local_models PAIRS.csv [--judge smolvlm]

Both use all cores. Loading the model is outside both times.
"""

import argparse
import csv
import json
import time
from pathlib import Path

import torch

from judgelake import Content, Image, Text
from judgelake.judges.judge import Judge
from judgelake.judges.protocol import JudgeInput
from judgelake.judges.template import Subject, render
from judgelake.settings import Settings


def plain_siglip(judge, request: JudgeInput) -> dict:
    images = [request.responses[0].images[0].open()]
    inputs = judge._processor(
        text=[request.prompt.text], images=images, padding="max_length", truncation=True, return_tensors="pt"
    )
    return {"scores": {"overall": judge._model(**inputs).logits_per_image.item()}}


def plain_smolvlm(judge, request: JudgeInput) -> dict:
    chances = judge._model(**judge._inputs(request), logits_to_keep=1).logits[0, -1].softmax(-1)
    a, b = (chances[judge._token_ids([letter])].sum() for letter in "AB")
    return {"better_response": "A" if a > b else "B"}


def verdicts(replies: list[dict]) -> list[object]:
    if "scores" not in replies[0]:
        return [reply["better_response"] for reply in replies]
    return [a["scores"]["overall"] > b["scores"]["overall"] for a, b in zip(replies[::2], replies[1::2], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--judge", choices=("siglip", "smolvlm"), default="siglip")
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    configured = Judge.of(args.judge, Settings().judge(args.judge), Path())
    requests = []
    for row in list(csv.DictReader(args.pairs.open()))[: args.limit]:
        prompt = Content([Text(row["prompt"])])
        sides = tuple(
            Content([Image(row[c], data=(args.pairs.parent / row[c]).read_bytes())]) for c in ("image_a", "image_b")
        )
        if args.judge == "siglip":
            requests += [JudgeInput("pointwise", prompt, (side,)) for side in sides]
        else:
            text = configured.question("overall", "t2i").text
            requests += [
                JudgeInput("pairwise", render(text, Subject("t2i", prompt, shown), {}))
                for shown in (sides, sides[::-1])
            ]
    judge, size = configured.config.load(), configured.config.batch_size
    plain = plain_siglip if args.judge == "siglip" else plain_smolvlm
    with torch.inference_mode():
        plain(judge, requests[0])
        started = time.monotonic()
        theirs = [plain(judge, request) for request in requests]
        middle = time.monotonic()
        ours = [
            json.loads(reply.text) for at in range(0, len(requests), size) for reply in judge(requests[at : at + size])
        ]
        ended = time.monotonic()
    print(
        f"{len(requests)} calls on {torch.get_num_threads()} threads: plain {middle - started:.1f} s, "
        f"ours {ended - middle:.1f} s"
    )
    print(
        f"{(middle - started) / (ended - middle):.1f} times as fast; same verdicts: "
        f"{verdicts(ours) == verdicts(theirs)}"
    )


if __name__ == "__main__":
    main()
