"""The time of one rating on the rating page's server, early and late: python -m benchmarks.rating"""

import json
import tempfile
import time
import urllib.request
from statistics import median
from typing import Any

from judgelake.rating.queue import Queue
from tests.support.pages import served
from tests.support.project import Project, text_pairs

PAIRS, TIMED = 11_000, 30


def post(url: str, action: str, **message: Any) -> Any:
    body = json.dumps({"rater": "rater", **message}).encode()
    return json.load(
        urllib.request.urlopen(urllib.request.Request(f"{url}/{action}", body, {"Content-Type": "application/json"}))
    )


def timed(url: str) -> str:
    saving, loading = [], []
    for _ in range(TIMED):
        started = time.monotonic()
        [card] = post(url, "next", count=1)["cards"]
        loaded = time.monotonic()
        post(url, "rate", key=card["key"], shown=card["shown"], wording=card["wording"], choice="1")
        loading.append(loaded - started)
        saving.append(time.monotonic() - loaded)
    return f"{1000 * median(saving):.1f} ms to save, {1000 * median(loading):.0f} ms to load the next"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        project.load("d", "--no-labels", pairs=text_pairs(PAIRS))
        for ratings in (10, 10_000):
            queue = Queue(project.workspace.lake, "d")
            while (progress := queue.progress("rater", 1)).done < ratings:
                queue.rate("rater", progress.upcoming[0].key, progress.upcoming[0].shown, "1")
            started = time.monotonic()
            with served(project, "annotate") as url:
                print(f"after {ratings:,} ratings: {time.monotonic() - started:.1f} s to start, {timed(url)}")


if __name__ == "__main__":
    main()
