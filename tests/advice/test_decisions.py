"""The gate's and the answer's decisions, on records, in seeded simulations. Nothing is built."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from judgelake.advice.decisions.checkpoints import EACH_OTHER, Judged, Outcomes, compare_checkpoints
from judgelake.advice.decisions.choice import EarlierVersion, PairScope, Ranking, Standing, choose
from judgelake.advice.decisions.comparison import Change, Measure, compare
from judgelake.advice.decisions.dataset import Dataset
from judgelake.advice.decisions.gate import Doubt, Floor, Outcome, Rules, overall, rule_on, rule_on_floor
from judgelake.advice.decisions.generators import Figure, Generator, Generators, contest_of
from judgelake.advice.decisions.next_steps import CiGate, ci_gates
from judgelake.advice.decisions.strategies import Merit, Strategy, weigh
from judgelake.advice.sentences import choice as choosing
from judgelake.advice.sentences import gate as wording
from judgelake.advice.sentences.comparison import Places, verdict
from judgelake.stats import gaps
from judgelake.stats.clusters import Clusters
from judgelake.stats.scales import Scale, scale_of

pytestmark = pytest.mark.fast
PASS, FAIL, CANNOT_TELL = Outcome
LOSS = 0.101


def outcomes(old, new, criterion="overall", tasks="t", **more):
    """Both sides' labels on the same prompts."""
    count = len(old)
    return Outcomes(
        criterion=criterion,
        task=np.tile(np.resize(list(tasks), count), 2),
        prompt=np.tile(np.arange(count), 2),
        is_new=np.arange(2 * count) >= count,
        label=np.r_[old, new].astype(float),
        **{"is_drawn": np.full(2 * count, np.nan), **more},
    )


def meetings(wins, **more):
    return outcomes(1 - wins, wins, opponent=np.full(2 * len(wins), EACH_OTHER), **more)


def among(found, which):
    arrays = {name: value[which] for name, value in vars(found).items() if isinstance(value, np.ndarray)}
    judges = [replace(each, value=each.value[which], unusable=each.unusable[which]) for each in found.judges]
    return replace(found, **arrays, judges=tuple(judges))


def with_a_judge(rng, found, labelled, skill=0.9):
    """It is right so often, and only the first prompts, which were drawn, keep their labels."""
    said = np.where(rng.random(len(found.label)) < skill, found.label, 1 - found.label)
    is_drawn = found.prompt < labelled
    judged = Judged("j", said, np.zeros(len(said)))
    draw = is_drawn * 1.0 if labelled else found.is_drawn
    return replace(found, label=np.where(is_drawn, found.label, np.nan), is_drawn=draw, judges=(judged,))


def rulings(*evidence, are_windows=False, **rules):
    return rule_on(compare_checkpoints("new", "old", evidence, are_windows), Rules(**rules))


def gate(*evidence, **options):
    return overall(ruling.outcome for ruling in rulings(*evidence, **options))


def share_of(outcome, make, draws, seed=0, **options):
    rng = np.random.default_rng(seed)
    return np.mean([gate(*make(rng), **options) is outcome for _ in range(draws)])


def grades(rng, count, mean):
    return rng.binomial(4, mean, count) / 4


def collapsing(rng, values, loss):
    """The hardest loss to see: the two are alike, but for a few prompts that fall to nothing."""
    return np.where(rng.random(len(values)) < loss / values.mean(), 0, values)


LOSSES = {
    "passes": lambda rng, n: outcomes(rng.random(n) < 0.7, rng.random(n) < 0.7 - LOSS),
    "collapsing passes": lambda rng, n: outcomes(old := np.ones(n), collapsing(rng, old, LOSS)),
    "grades": lambda rng, n: outcomes(grades(rng, n, 0.7), grades(rng, n, 0.7 - LOSS)),
    "collapsing grades": lambda rng, n: outcomes(
        grades(rng, n, 0.98), np.where(rng.random(n) < LOSS / 0.98, 0, grades(rng, n, 0.98))
    ),
    "pairs": lambda rng, n: meetings((rng.random(n) < 0.5 - LOSS) * 1.0),
    "pairs that mostly tie": lambda rng, n: meetings(collapsing(rng, np.full(n, 0.5), LOSS)),
    "corrected": lambda rng, n: with_a_judge(rng, LOSSES["passes"](rng, 3 * n), n),
}


@pytest.mark.parametrize("kind", LOSSES)
def test_a_loss_just_over_the_margin_seldom_passes(kind):
    """With --max-drop, since a loss that is merely shown would fail and so hide a loose interval."""
    draws, sizes = 200, (3, 30, 45, 200, 2000)
    shares = [share_of(PASS, lambda rng, n=n: [LOSSES[kind](rng, n)], draws, max_drop=0.1) for n in sizes]
    assert shares[0] == 0 and np.mean(shares[1:]) <= 0.05
    # No one size is shown to pass more often than that.
    assert max(shares) * draws <= stats.binom.ppf(0.99, draws, 0.05)


@pytest.mark.parametrize("prompts", [30, 45, 100, 200, 400, 2000])
def test_a_judge_that_collapses_on_a_few_pairs_passes_at_most_one_time_in_twenty(prompts):
    """Exactly, by the chance of each number of collapses."""
    chance, clusters, ones = 0, Clusters(np.arange(prompts)), np.ones(prompts)
    for lost in range(int(LOSS * prompts) + 1):
        gap = gaps.paired_gap(clusters, (np.arange(prompts) >= lost) * 1.0, ones, ones, ones)
        figures = map(float, (gap.second, gap.first, gap.value, gap.low, gap.high, gap.standard_error, gap.p_value))
        [ruling] = rule_on(compare("new", "old", [Change(Measure.ACCURACY, *figures, prompts, prompts)]), Rules(0.1))
        chance += (ruling.outcome is PASS) * stats.binom.pmf(lost, prompts, LOSS)
    assert chance <= 0.05


def test_a_loss_on_one_criterion_of_several_seldom_passes():
    def rubric(rng):
        level = [outcomes(rng.random(600) < 0.7, rng.random(600) < 0.8, name) for name in "ab"]
        return [*level, outcomes(grades(rng, 600, 0.7), grades(rng, 600, 0.7 - LOSS), "c")]

    assert share_of(PASS, rubric, 300, max_drop=0.1) <= 0.05


def equal(rng, tasks="t"):
    return [with_a_judge(rng, outcomes(rng.random(1000) < 0.7, rng.random(1000) < 0.7, tasks=tasks), 200)]


def test_an_equal_checkpoint_usually_passes():
    assert share_of(PASS, equal, 400) >= 0.75


def test_an_equal_checkpoint_seldom_fails_on_ten_tasks():
    assert share_of(FAIL, lambda rng: equal(rng, "abcdefghij"), 500) <= 0.05


@pytest.mark.parametrize("removed", ["labels", "prompts", "grades"])
@pytest.mark.parametrize("trust_judge", [False, True])
def test_a_loss_of_thirty_points_does_not_pass_whatever_is_removed(removed, trust_judge):
    def thinned(rng):
        found = outcomes(rng.random(400) < 0.8, rng.random(400) < 0.5)
        found = with_a_judge(rng, found, rng.choice([0, 100, 400]), skill=0.95)
        is_gone = (rng.random(800) < rng.choice([0.1, 0.5, 0.9, 0.99])) & (found.is_new | (rng.random() < 0.5))
        if removed == "labels":
            return [replace(found, label=np.where(is_gone, np.nan, found.label), is_drawn=np.full(800, np.nan))]
        if removed == "prompts":
            return [among(found, ~is_gone)]
        return [replace(found, judges=(Judged("j", np.where(is_gone, np.nan, found.judges[0].value), is_gone * 1.0),))]

    assert share_of(PASS, thinned, 150, trust_judge=trust_judge) == 0


def test_no_outcome_depends_on_a_name_or_an_order_and_no_interval_is_impossible():
    rng, names, seen = np.random.default_rng(1), ["sft", "dpo-sft", "sft never lost", "s"], set()
    for _ in range(40):
        count = rng.choice([3, 6, 40, 300])
        rates = rng.choice([0.02, 0.6, 0.7, 0.98], (2, 2))
        evidence = [outcomes(*(rng.random((2, count)) < own[:, None]), str(n), "012") for n, own in enumerate(rates)]
        evidence = [with_a_judge(rng, each, rng.choice([0, count // 2, count])) for each in evidence]
        evidence[0] = replace(evidence[0], judges=(*evidence[0].judges, *with_a_judge(rng, evidence[0], 0).judges))
        evidence[0] = replace(
            evidence[0], judges=tuple(replace(j, judge=str(n)) for n, j in enumerate(evidence[0].judges))
        )
        renamed = list(rng.permutation(names))
        shuffled = [among(each, rng.permutation(2 * count)) for each in reversed(evidence)]
        shuffled = [
            replace(
                each,
                criterion=renamed[int(each.criterion)],
                task=np.array(renamed)[each.task.astype(int)],
                judges=tuple(replace(j, judge=renamed[n]) for n, j in enumerate(reversed(each.judges))),
            )
            for each in shuffled
        ]
        plain, other = compare_checkpoints("new", "old", evidence), compare_checkpoints(*renamed[:2], shuffled)
        for rules in (Rules(), Rules(0.3, trust_judge=True)):
            first, second = ([ruling.outcome for ruling in rule_on(each, rules)] for each in (plain, other))
            assert sorted(first) == sorted(second)
            seen |= set(first)
        assert sorted(each.lead for each in plain.changes) == approx(sorted(each.lead for each in other.changes))
        assert all(each.low is None or -1 <= each.low <= each.lead <= each.high <= 1 for each in plain.changes)
    assert seen == set(Outcome)


def test_an_interval_on_grades_covers_and_is_about_as_narrow_as_a_bootstrap():
    """Twenty prompts to a window, with five images of each, rated 1 to 5."""
    rng, covered, widths, failed = np.random.default_rng(2), [], [], []
    for _ in range(400):
        means = np.r_[rng.beta(34, 6, 20), rng.beta(28, 12, 20)]
        label, prompt = rng.binomial(4, np.repeat(means, 5)) / 4, np.repeat(np.arange(40), 5)
        found = Outcomes("overall", np.full(200, "t"), prompt, prompt >= 20, label, np.full(200, np.nan))
        [ruling] = rulings(found, are_windows=True)
        by_prompt = label.reshape(2, 20, 5).mean(axis=2)
        resampled = by_prompt[1][rng.integers(20, size=(200, 20))] - by_prompt[0][rng.integers(20, size=(200, 20))]
        covered.append(ruling.change.low <= -0.15 <= ruling.change.high)
        widths.append((ruling.change.high - ruling.change.low) / (2 * 1.96 * resampled.mean(axis=1).std()))
        failed.append(ruling.outcome is FAIL)
    assert np.mean(covered) >= 0.94 and np.mean(widths) <= 1.2 and np.mean(failed) >= 0.9


def test_what_may_pass_a_checkpoint():
    rng = np.random.default_rng(3)
    same = outcomes(*[rng.random(300) < 0.7] * 2)
    by_judge, by_model = with_a_judge(rng, same, 0, skill=1), replace(same, is_model_labelled=True)
    picked = replace(same, label=np.where(same.prompt < 100, same.label, np.nan))
    fallen = Judged("j", np.where(same.is_new & (same.prompt >= 100), 0, same.label), np.zeros(600))
    elsewhere = replace(same, prompt=np.arange(600))

    def doubts(*evidence, **rules):
        return [ruling.doubt for ruling in rulings(*evidence, **rules)]

    assert gate(same) is gate(picked) is gate(by_judge, trust_judge=True) is gate(by_model, trust_judge=True) is PASS
    assert doubts(by_judge) == [Doubt.JUDGE_ALONE] and doubts(by_model) == [Doubt.MODEL_LABELS]
    assert doubts(picked, require_corrected=True) == [Doubt.NOT_DRAWN]
    assert doubts(replace(picked, judges=(fallen,))) == [Doubt.JUDGE_DISAGREES]
    assert gate(replace(by_judge, judges=(fallen,))) is FAIL
    assert doubts(elsewhere) == [Doubt.OTHER_PROMPTS] and gate(elsewhere, are_windows=True) is PASS
    assert doubts(replace(same, has_clear_scale=False)) == [Doubt.UNCLEAR_SCALE]
    assert doubts(among(same, same.prompt < 29)) == [Doubt.FEW_PROMPTS] and gate(among(same, same.prompt < 31)) is PASS
    assert set(doubts(same, among(replace(same, criterion="tone"), ~same.is_new))) == {None, Doubt.LACKING}
    assert gate() is CANNOT_TELL


def test_the_labels_that_a_line_asks_for_usually_settle_it():
    rng, settled = np.random.default_rng(4), []
    for _ in range(100):
        [first] = rulings(outcomes(rng.random(60) < 0.7, rng.random(60) < 0.7))
        if first.doubt and abs(first.change.lead) < 0.02:
            count = first.prompts_needed
            settled.append(gate(outcomes(rng.random(count) < 0.7, rng.random(count) < 0.7)) is PASS)
    assert len(settled) > 15 and np.mean(settled) >= 0.6


def test_cannot_tell_gives_the_number_and_the_command():
    rng = np.random.default_rng(5)
    comparison = compare_checkpoints("new", "old", [with_a_judge(rng, outcomes(*[rng.random(1000) < 0.7] * 2), 0, 1)])
    setting = wording.Setting(Dataset("d", responses=2000), Places(), Rules(), 1000)
    [line] = [wording.of_ruling(ruling, comparison, setting) for ruling in rule_on(comparison, Rules())]
    assert line.endswith(
        "About 200 more labelled prompts would settle it. "
        "Label what `judgelake sample --dataset d --count 394 --of responses` draws."
    )


@pytest.mark.parametrize(
    ("floor", "outcome"),
    [
        (Floor("accuracy", 0.75, 0.76, 0.6, 0.9, 30, 30), PASS),
        (Floor("accuracy", 0.75, 1, 0.9, 1, 29, 300), CANNOT_TELL),
        (Floor("accuracy", 0.75, 0.74, 0.6, 0.9, 3, 3), FAIL),
        (Floor("true_fail_rate", 0.75, 1, 0.2, 1, 300, 300, has_rare_class=True), CANNOT_TELL),
        (Floor("kappa", 0.5, None, None, None, 300, 300), CANNOT_TELL),
    ],
)
def test_a_floor(floor, outcome):
    assert rule_on_floor(floor).outcome is outcome


def test_a_suggested_gate_guards_something_and_passes_today():
    lows = {"a": 0.613, "b": 0.455, "c": 0.06}
    floors = [Floor("kappa", 0, low + 0.1, low, 1, 100, 100, name) for name, low in lows.items()]
    assert ci_gates(floors[:2], 0, is_everything=True) == [CiGate("kappa", 0.45)]
    assert ci_gates(floors, 0, is_everything=True) == [CiGate("kappa", 0.61, "a"), CiGate("kappa", 0.45, "b")]
    assert ci_gates([replace(floors[0], prompts=12)], 0, is_everything=True) == []


def test_the_best_of_many_equal_checkpoints_is_seldom_called_better_than_the_newest():
    rng, said_worse = np.random.default_rng(6), []
    order = tuple(Generator(f"g{n}", n, None, n == 9) for n in range(10))
    for _ in range(300):
        labels = {each.generator: rng.random(200) < 0.6 for each in order}
        figures = [
            Figure("t", "overall", "pass", "labels", None, n, v.mean(), 0, 1, v.mean(), 200, 1)
            for n, v in labels.items()
        ]

        def against(new, old, labels=labels):
            return compare_checkpoints(new, old, [outcomes(labels[old], labels[new])])

        [shown] = contest_of(Generators(order, tuple(figures)), against).comparisons
        assert verdict(shown, Places()) == verdict(against(shown.new, shown.old), Places())
        said_worse.append(bool(shown.worse))
    assert np.mean(said_worse) <= 0.05


PAIRS = PairScope("decisive", 0.5, True, 400, 400, 400, 0, (), True)
BIG = Standing("big", 0.87, cost=10, is_pick=True, is_leader=True, is_cheapest=True, is_above_chance=True, behind=0)


def test_a_version_that_its_provider_has_replaced_is_never_advised():
    fall = compare("big", "big@1", [Change(Measure.ACCURACY, 0.95, 0.87, -0.08, -0.1, -0.06, 0.01, 1e-9, 400, 400)])
    earlier = EarlierVersion("big", "big@1", 1, (fall,))
    edited, replaced = (
        choose(Ranking(Measure.ACCURACY, "all", (BIG,), pairs=PAIRS, earlier_versions=(each,)))
        for each in (earlier, replace(earlier, changed_on="2026-01-01"))
    )
    assert choosing.headline(edited) == "Use big, but restore its earlier version, which was better."
    assert choosing.headline(replaced) == "Use big." and replaced.changed_versions[0].change.before == 0.95


def test_nothing_in_the_table_that_is_within_the_margin_costs_less_than_the_cheapest():
    choice, seen = choose(Ranking(Measure.ACCURACY, "all", (BIG,), pairs=PAIRS)), set()
    alone = Strategy("big, once", "one_call", ("big",), 1, "big", 0.87, 0.87, 0, 0, 5, False)
    for leads in itertools.product((0, -0.05), repeat=4):
        others = [
            Strategy(
                str(cost), "cascade", ("a", "b"), 1, "big", 0.87 + lead, 0.87 + choosing_lead, lead, -0.1, cost, False
            )
            for cost, lead, choosing_lead in ((1, *leads[:2]), (2, *leads[2:]))
        ]
        weighed = weigh(choice, [*others, alone], [])
        for cheapest in weighed.of_merit(Merit.CHEAPEST):
            assert cheapest.cost == min(each.cost for each in weighed.every if each.lead >= -0.02)
            seen.add(cheapest.cost)
    assert seen == {1, 2, 5}


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([1, 2, 3, 4, 5] * 8, Scale(1, 5, True)),
        ([3, 4, 5] * 8, Scale(1, 5, True)),
        ([1, 2, 3, 4, 5] * 8 + [55], Scale(1, 5, True)),
        ([1, 2, 3, 4, 5] * 8 + [6], Scale(1, 5, True)),
        ([1, 2, 3, 4, 5] * 8 + [0], Scale(1, 5, True)),
        ([2, 4, 5, 3, 4, 18], Scale(1, 5, True)),
        ([0, 1] * 20 + [20], Scale(0, 1, True)),
        ([0, 0.5, 1], Scale(0, 1, True)),
        ([*range(11)] * 3, Scale(0, 10, True)),
        ([5, 8, 35, 60, 90], Scale(0, 100, True)),
        ([1] * 97 + [3, 4, 5], Scale(1, 5, True)),
        ([1, 2, 3, 4] * 8, Scale(1, 4, False)),
        ([*range(1, 8)] * 8 + [77], Scale(1, 7, False)),
        ([-3, 0, 3], Scale(-3, 3, False)),
    ],
)
def test_a_scale_is_a_usual_one_that_the_ratings_plainly_fit(ratings, scale):
    assert scale_of(*np.unique(np.array(ratings, float), return_counts=True)) == scale
