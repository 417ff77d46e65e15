"""A request is one call to a judge. An item needs one for each order, criterion, step and sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from judgelake.judges.judge import Ask, Judge, call_key, display_of
from judgelake.judges.protocol import Mode
from judgelake.judges.template import Subject
from judgelake.runner.items import Item
from judgelake.system.hashing import digest


@dataclass(slots=True)
class Request:
    """Equal requests have the same `key`, under which their reply is saved. What the judge cannot take has none."""

    mode: Mode
    dataset: str
    task: str
    ask: Ask
    sample: int
    key: str
    subject_id: str | None = None
    # How the responses are arranged: a pair's order, or a list's ids.
    shown_order: str = ""
    shown: list[str] | None = None
    place: int = 0

    # The rest is filled in on the way to the judge.
    job: int = 0
    # The number of its latest attempt within the run, so that a later attempt outranks an earlier.
    seq: int = 0
    failed_before: bool = False
    failures: int = 0
    rate_limits: int = 0
    # Under a budget: the limit on output that we add, the one that last cut its reply, and the most it can cost.
    output_limit: int | None = None
    cut_at: int = 0
    most_usd: float = 0
    is_held: bool = False

    @property
    def question(self) -> str:
        return f"{self.ask.criterion}#{self.ask.step}" if self.ask.step else self.ask.criterion


@dataclass(frozen=True, slots=True)
class _Arrangement:
    subject: Subject
    samples: Sequence[int]
    order: str = ""
    ids: list[str] | None = None


def requests_of(judge: Judge, item: Item) -> list[Request]:
    mode, task = item.mode or judge.rubric.mode, item.subject.task
    requests = []
    for shown in _arrangements(judge, mode, item):
        for ask in _asks(judge, mode, shown.subject):
            display_hash = digest(ask.display) if ask.display else None
            for sample in shown.samples:
                key = call_key(judge.fingerprint, display_hash, sample) if display_hash else ""
                where = (item.subject_id, shown.order, shown.ids, item.place)
                requests.append(Request(mode, item.dataset, task, ask, sample, key, *where))
    return requests


def _asks(judge: Judge, mode: Mode, subject: Subject) -> Iterator[Ask]:
    if mode == "generate":
        return iter([Ask("", display_of(mode, subject.prompt))])
    return judge.asks(mode, subject)


def _arrangements(judge: Judge, mode: Mode, item: Item) -> Iterator[_Arrangement]:
    subject = item.subject
    if mode == "pairwise":
        swapped = replace(subject, responses=subject.responses[::-1])
        for order in item.orders:
            yield _Arrangement(subject if order == "forward" else swapped, item.samples, order)
    elif mode == "listwise":
        for sample in item.samples:
            # Shuffled by content, since ids and file order can give the right answer away.
            seeds = [digest(judge.config.seed, sample, item.subject_id, each) for each in item.content_hashes]
            places = sorted(range(len(seeds)), key=seeds.__getitem__)
            shuffled = replace(subject, responses=tuple(subject.responses[place] for place in places))
            yield _Arrangement(shuffled, [sample], ids=[item.response_ids[place] for place in places])
    else:
        yield _Arrangement(subject, item.samples)
