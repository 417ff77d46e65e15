"""Which judge to use. The build has ranked them; this decides what to advise, given all else that is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from judgelake.advice.decisions.comparison import Change, Comparison, Measure, shown_beyond
from judgelake.stats.ranking import USEFUL_KAPPA

USUAL_MARGIN = 2.0
# Keeps a figure that is exactly on the margin within it.
SLACK = 1e-9


@dataclass(frozen=True)
class Standing:
    """One judge in one scope. `value` is its accuracy or its kappa, and `cost` is for 1,000 pairs or responses."""

    judge: str
    value: float | None
    low: float | None = None
    high: float | None = None
    items: int = 0
    prompts: int = 0
    coverage: float = 1
    cost: float | None = None
    rank: int | None = None
    set_aside: str | None = None
    no_pick_reason: str | None = None
    is_leader: bool = False
    is_pick: bool = False
    is_tied: bool = False
    is_cheapest: bool = False
    is_baseline: bool = False
    is_unbeaten_baseline: bool = False
    is_above_chance: bool = False
    behind: float | None = None
    behind_at_most: float | None = None
    more_needed: int | None = None
    judge_version: str = ""
    task: str | None = None
    criterion: str | None = None
    # On pairs.
    answer_rate: float | None = None
    ties_found: float | None = None
    errors: int = 0
    unsupported: int = 0


@dataclass(frozen=True)
class PairScope:
    """The pairs that a ranking is on."""

    basis: str
    chance: float
    chance_is_a_coin: bool
    pairs: int
    all_pairs: int
    prompts: int
    tie_share: float
    small_tasks: tuple[str, ...]
    is_default: bool


@dataclass(frozen=True)
class EarlierVersion:
    """`comparisons` set the current version against it, in the ranking's scope and on the prompts that are in sight."""

    judge: str
    name: str
    versions_ago: int
    comparisons: tuple[Comparison, ...]
    # The day of an alarm for drift on this version or a later one. Its figures are then of a model that is gone.
    changed_on: str | None = None


@dataclass(frozen=True)
class Ranking:
    """The judges of one scope, the best first. `left_out` are the tasks that have labels, and are not in it."""

    measure: Measure
    scope: str
    standings: tuple[Standing, ...]
    tasks: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    pairs: PairScope | None = None
    # Of graders. With several criteria, None stands for their mean, and `by_criterion` has each.
    criterion: str | None = None
    criteria: tuple[str, ...] = ()
    by_criterion: tuple[Standing, ...] = ()
    by_task: tuple[Standing, ...] = ()
    earlier_versions: tuple[EarlierVersion, ...] = ()
    # The current judges that have changed, each with the day of the first alarm.
    changed: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_several_criteria(self) -> bool:
        return self.measure is Measure.KAPPA and self.criterion is None

    @property
    def contenders(self) -> list[Standing]:
        return [each for each in self.standings if each.set_aside is None]

    @property
    def leader(self) -> Standing | None:
        return next((each for each in self.standings if each.is_leader), None)

    @property
    def tied(self) -> list[Standing]:
        return [each for each in self.standings if each.is_tied]

    @property
    def no_pick_reason(self) -> str:
        return (self.standings[0].no_pick_reason if self.standings else None) or "none_ranked"

    def set_aside(self, *reasons: str) -> list[Standing]:
        return [each for each in self.standings if each.set_aside in reasons]

    def tasks_beyond(self, judge: str) -> list[str]:
        """The tasks that it cannot take at all."""
        own = [each for each in self.by_task if each.judge == judge]
        return sorted(str(each.task) for each in own if each.unsupported and not each.items)


class Reservation(Enum):
    """What keeps the headline from plainly advising the pick."""

    IS_FOOLED = auto()
    WEARS_OUT = auto()
    HAS_CHANGED = auto()
    WAS_BETTER = auto()


@dataclass(frozen=True)
class VersionGap:
    """How an earlier version stands against the current one, which is the new side of `change`."""

    version: EarlierVersion
    change: Change


@dataclass(frozen=True)
class Choice:
    """`margin` is the accuracy that the reader would give up to pay less."""

    ranking: Ranking
    margin: float
    pick: Standing | None = None
    cheapest: Standing | None = None
    reservation: Reservation | None = None
    # Too close to call, within the margin, and able to take every task that the pick can; and the cheapest of those.
    as_good: tuple[Standing, ...] = ()
    bargain: Standing | None = None
    # Measurably worse, but within the margin, and cheaper than any that is not.
    near_miss: Standing | None = None
    short_criteria: tuple[str, ...] = ()
    # Each judge that is the pick on some criteria, with those; and those on which the pick is shown to be behind it.
    picks_by_criterion: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    better_on_criteria: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The same for tasks, of the judges that this scope cannot rank, and of the tasks that it leaves out.
    picks_by_task: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    better_versions: tuple[VersionGap, ...] = ()
    changed_versions: tuple[VersionGap, ...] = ()


def choose(
    ranking: Ranking, margin: float = USUAL_MARGIN / 100, audited: Mapping[str, Reservation] | None = None
) -> Choice:
    """`audited` has the judges that a run has fooled or worn out."""
    pick = next((each for each in ranking.standings if each.is_pick), None)
    cheapest = next((each for each in ranking.standings if each.is_cheapest), None)
    better_versions = _better_versions(ranking)
    as_good = _as_good(ranking, pick, margin) if pick else []
    return Choice(
        ranking=ranking,
        margin=margin,
        pick=pick,
        cheapest=cheapest,
        reservation=_reservation(ranking, pick.judge, audited or {}, better_versions) if pick else None,
        as_good=tuple(as_good),
        bargain=_cheapest_below(as_good, pick),
        near_miss=_cheapest_below([each for each in ranking.contenders if _is_near(each, margin)], cheapest),
        short_criteria=_short_criteria(ranking, pick.judge) if pick else (),
        picks_by_criterion=_grouped([each for each in ranking.by_criterion if each.is_pick]),
        better_on_criteria=_grouped(_beating(ranking.by_criterion, pick.judge)) if pick else {},
        picks_by_task=_grouped(_picks_beside_the_scope(ranking, pick)),
        better_versions=better_versions,
        changed_versions=_changed_versions(ranking),
    )


def works(standing: Standing) -> bool:
    """Whether a grader is shown to be of use."""
    return standing.rank is not None and standing.is_above_chance and (standing.value or 0) >= USEFUL_KAPPA


def _reservation(
    ranking: Ranking, judge: str, audited: Mapping[str, Reservation], better_versions: tuple[VersionGap, ...]
) -> Reservation | None:
    if ranking.measure is Measure.KAPPA and judge in audited:
        return audited[judge]
    if judge in ranking.changed:
        return Reservation.HAS_CHANGED
    return Reservation.WAS_BETTER if any(gap.version.judge == judge for gap in better_versions) else None


def _is_near(standing: Standing, margin: float) -> bool:
    return standing.behind is not None and standing.behind <= margin + SLACK and standing.is_above_chance


def _as_good(ranking: Ranking, pick: Standing, margin: float) -> list[Standing]:
    beyond_the_pick = set(ranking.tasks_beyond(pick.judge))
    near = [each for each in ranking.tied if _is_near(each, margin) and each.judge not in ranking.changed]
    if ranking.measure is Measure.KAPPA:
        near = [each for each in near if works(each)]
    return [each for each in near if set(ranking.tasks_beyond(each.judge)) <= beyond_the_pick]


def _cheapest_below(standings: list[Standing], dearer: Standing | None) -> Standing | None:
    if dearer is None or dearer.cost is None:
        return None
    cheaper = [each for each in standings if each.cost is not None and each.cost < dearer.cost]
    return min(cheaper, key=lambda each: (each.cost, each.behind), default=None)


def _short_criteria(ranking: Ranking, judge: str) -> tuple[str, ...]:
    if not ranking.has_several_criteria:
        return ()
    working = {each.criterion for each in ranking.by_criterion if each.judge == judge and works(each)}
    return tuple(name for name in ranking.criteria if name not in working)


def _beating(standings: tuple[Standing, ...], judge: str) -> list[Standing]:
    """The picks of those criteria or tasks on which this judge is neither the pick nor too close to call."""
    level = {
        (each.task, each.criterion) for each in standings if each.judge == judge and (each.is_pick or each.is_tied)
    }
    return [each for each in standings if each.is_pick and (each.task, each.criterion) not in level]


def _picks_beside_the_scope(ranking: Ranking, pick: Standing | None) -> list[Standing]:
    if len(ranking.tasks) + len(ranking.left_out) < 2 or ranking.scope.startswith(("task:", "held_out:")):
        return []
    ranked = {each.judge for each in ranking.contenders}
    small = ranking.pairs.small_tasks if ranking.pairs else ()
    picks = [each for each in _beating(ranking.by_task, pick.judge if pick else "") if each.task not in small]
    return [each for each in picks if each.judge not in ranked or each.task in ranking.left_out]


def _grouped(picks: list[Standing]) -> dict[str, tuple[str, ...]]:
    """Each judge's tasks, or else its criteria."""
    judges = sorted({each.judge for each in picks})
    grouped = dict.fromkeys(judges, tuple[str, ...]())
    for each in picks:
        grouped[each.judge] += (str(each.task or each.criterion),)
    return grouped


def _better_versions(ranking: Ranking) -> tuple[VersionGap, ...]:
    """The version before is held to the test that `diff` makes. Older ones are many, so they need a clearer lead."""
    found = []
    for version in ranking.earlier_versions:
        others = sum(each.judge == version.judge for each in ranking.earlier_versions)
        for comparison in version.comparisons if version.changed_on is None else ():
            shown = shown_beyond(comparison.widest, margin=0, chosen_among=1 if version.versions_ago == 1 else others)
            if losses := [change for change in shown if change.lead < 0]:
                found.append(VersionGap(version, losses[0]))
                break
    return tuple(found)


def _changed_versions(ranking: Ranking) -> tuple[VersionGap, ...]:
    """For each judge that was measured again after it changed, the last version from before that."""
    latest: dict[str, VersionGap] = {}
    for version in sorted(ranking.earlier_versions, key=lambda version: -version.versions_ago):
        changes = [change for comparison in version.comparisons for change in comparison.widest]
        if version.changed_on and changes and version.judge not in ranking.changed:
            latest[version.judge] = VersionGap(version, changes[0])
    return tuple(latest.values())
