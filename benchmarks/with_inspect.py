"""The work of benchmarks/throughput.py, done by Inspect. It runs in an environment of its own."""

import os
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText


def main(folder: str, url: str, pairs: str, in_flight: str) -> None:
    os.environ |= {"LOOPBACK_API_KEY": "unused", "LOOPBACK_BASE_URL": f"{url}/v1"}
    samples = []
    for number in range(2 * int(pairs)):
        images = [ContentImage(image=f"{folder}/{shown}.jpg") for shown in (number, number ^ 1)]
        samples.append(Sample([ChatMessageUser(content=[ContentText(text=f"prompt {number // 2}"), *images])]))
    options = {"max_connections": int(in_flight), "log_dir": f"{folder}/logs", "display": "none"}
    [log] = eval(Task(samples), model="openai-api/loopback/m", **options)
    sys.exit(log.status != "success")


if __name__ == "__main__":
    main(*sys.argv[1:])
