"""The parser's time on awkward replies of growing length: python -m benchmarks.parsing"""

import time

from judgelake.replies.scores import Expected, read_scores
from judgelake.replies.verdicts import read_verdict

UNITS = (
    "{",
    '{"a": ',
    "[[",
    "[[A]] ",
    "<think></think>",
    "*",
    " ",
    "1",
    "Output (a) is better. ",
    '{"better_response": "A"} ',
)


def seconds(reply: str) -> float:
    started = time.process_time()
    read_verdict(reply)
    read_scores(reply, "auto", Expected())
    return time.process_time() - started


if __name__ == "__main__":
    for unit in UNITS:
        short, long = (seconds("x" + unit * (size // len(unit)) + "x") for size in (100_000, 1_000_000))
        print(f"{unit!r:32} 100 KB {short:.3f} s, 1 MB {long:.3f} s, ratio {long / short:.1f}")
