"""A recorded reward call on 64 tensors of 512 x 512, against encoding them in a loop: python -m benchmarks.tensors

The judge takes no time. Every picture is new, so each is encoded, hashed and saved.
"""

import argparse
import io
import tempfile
import time
from pathlib import Path
from statistics import median

import PIL.Image
import psutil
import torch

import judgelake

BATCH, SIDE, TIMED_STEPS = 64, 512, 5
SETTINGS = '[judges.instant]\nkind = "python"\ncallable = "instant:score"\nmode = "pointwise"\n'


def pictures(detail: int) -> torch.Tensor:
    """Smooth patches of colour. Those with little detail take less room on disk."""
    coarse = torch.rand(BATCH, 3, detail, detail)
    return torch.nn.functional.interpolate(coarse, SIDE, mode="bilinear" if detail > 4 else "nearest")


def plain_loop(images: torch.Tensor) -> None:
    for image in images:
        pixels = (image * 255).round().byte().permute(1, 2, 0).numpy()
        PIL.Image.fromarray(pixels).save(io.BytesIO(), "PNG")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=500)
    steps = parser.parse_args().steps
    with tempfile.TemporaryDirectory() as name:
        Path(name, "judgelake.toml").write_text(SETTINGS)
        Path(name, "instant.py").write_text("def score(prompt, response):\n    return 1.0\n")
        prompts, plain, recorded = [f"scene {n // 8}" for n in range(BATCH)], [], []
        with judgelake.load_judge("instant", name, record="run") as judge:
            for _ in range(TIMED_STEPS):
                images, started = pictures(detail=32), time.perf_counter()
                plain_loop(images)
                plain.append(time.perf_counter() - started)
                judge.reward(prompts, images)
                recorded.append(time.perf_counter() - started - plain[-1])
            ratio = median(recorded) / median(plain)
            print(f"plain loop {median(plain):.2f} s, recorded call {median(recorded):.2f} s, ratio {ratio:.2f}")
            for step in range(1, steps + 1):
                judge.reward(prompts, pictures(detail=4))
                if step in (10, steps // 2, steps):
                    print(f"step {step}: {psutil.Process().memory_info().rss / 2**20:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
