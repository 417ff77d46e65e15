"""50,000 text requests, out and back through a loopback batch API: python -m benchmarks.batches"""

import tempfile

from benchmarks.measuring import judgelake
from tests.support.batch_server import BatchServer
from tests.support.project import Project, text_pairs

PAIRS = 25_000


def main() -> None:
    for kind, path in (("openai", "/v1"), ("anthropic", "")):
        server = BatchServer()
        server.answer = lambda seen: "Both were weighed with care. " * 35 + "[[A]]"
        with tempfile.TemporaryDirectory() as name:
            project = Project(name)
            project.configure({"j": {"kind": kind, "model": "m", "base_url": server.address + path}})
            pairs = [{**pair, "prompt": pair["prompt"] + " word" * 400} for pair in text_pairs(PAIRS)]
            project.load("d", pairs=pairs)
            took = judgelake(project.root, "judge", "--batch")
            verdicts = project.count("lake.judgments where status = 'ok'")
            sent = f"{len(server.batches)} batches of {sum(server.sizes) >> 20} MB in all"
            print(f"{kind}: {verdicts:,} verdicts from {sent}; {took}")
        server.close()


if __name__ == "__main__":
    main()
