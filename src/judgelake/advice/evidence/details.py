"""What stands below the headline."""

from dataclasses import replace

from judgelake.advice.decisions.choice import Ranking
from judgelake.advice.decisions.details import (
    Details,
    FeatureGap,
    Mistakes,
    PositionBias,
    RaterYardstick,
    ShrunkVersion,
    Slice,
    Stop,
)
from judgelake.advice.decisions.strategies import Jury, Strategy
from judgelake.advice.decisions.unlabelled import Agreement, DisputedLead, PassRate, Record, Unlabelled
from judgelake.advice.evidence.floors import unlabelled_criteria
from judgelake.warehouse.marts import Marts

_MOST_BIASED_FIRST = "is_clear desc, abs(first_rate - 0.5) desc nulls last, task"
_AGREEMENTS = """(
    select dataset, judge_a, judge_b, agreement, pairs as items, disputed_pairs as disputed, null as criterion
    from mart_judge_agreement
    union all select dataset, judge_a, judge_b, agreement, responses, disputed, criterion from mart_grader_overlap)"""
_RECORDS = """(
    from (select dataset, judge, readings, unusable from mart_usable_replies)
    full join (
        select dataset, judge, sum(calls)::bigint as calls, sum(cost_usd) as cost_usd,
            bool_and(is_complete) as is_complete
        from mart_spend group by all
    ) using (dataset, judge))"""
_DISPUTED = """(
    select *, difference >= 0 as is_first, abs(difference) as lead,
        if(is_first, judge_a, judge_b) as ahead, if(is_first, judge_b, judge_a) as behind,
        if(is_first, ci_low, -ci_high) as low, if(is_first, ci_high, -ci_low) as high
    from mart_disputed_gaps)"""


def read_details(marts: Marts, ranking: Ranking) -> Details:
    in_batches = "select distinct judge from mart_spend where dataset = $dataset and batch_calls > 0 order by all"
    details = Details(
        stops=marts.records(Stop, "mart_races", "stopped_after, judge"),
        bought_in_batches=marts.values(in_batches),
        has_held_out="held_out" in (marts.scopes(ranking.pairs.basis) if ranking.pairs else _scopes(marts, ranking)),
    )
    if ranking.pairs:
        return _of_pairs(marts, ranking, ranking.pairs.basis, details)
    judge = (ranking.leader or ranking.standings[0]).judge
    [mistakes] = marts.records(
        Mistakes, "mart_grader_standings", scope=ranking.scope, criterion=ranking.criterion, judge=judge
    )
    return replace(details, mistakes=mistakes, unlabelled_criteria=unlabelled_criteria(marts, judge))


def _scopes(marts: Marts, ranking: Ranking) -> list[str]:
    return marts.graded_scopes(ranking.criterion)


def _of_pairs(marts: Marts, ranking: Ranking, basis: str, details: Details) -> Details:
    shrunk = {"scope": ranking.scope, "basis": basis, "versions_ago": 1, "covers_less": True}
    details = replace(
        details,
        shrunk_versions=marts.records(ShrunkVersion, "mart_version_changes", "judge", **shrunk),
        suspect_labels=marts.values("select count(*) from mart_suspect_labels where dataset = $dataset")[0],
    )
    if ranking.leader is None:
        return details
    judge, weakest_first = ranking.leader.judge, "accuracy, task, dimension, slice"
    slices = marts.records(Slice, "mart_slices_by_basis", weakest_first, judge=judge, basis=basis, is_weak=True)
    positions = marts.records(PositionBias, "mart_position_bias", _MOST_BIASED_FIRST, judge=judge)
    gaps = marts.records(FeatureGap, "mart_gaps", "abs(gap) desc nulls last, task", judge=judge, basis=basis)
    yardsticks = marts.records(RaterYardstick, "mart_judge_rater_agreement", "task", judge=judge)
    return replace(
        details,
        weak_slices=tuple(each for each in slices if each.task in ranking.tasks),
        positions=tuple(each for each in positions if each.task in ranking.tasks),
        feature_gaps=tuple(each for each in gaps if each.task in ranking.tasks),
        yardsticks=tuple(each for each in yardsticks if each.task in ranking.tasks),
    )


def read_strategies(marts: Marts, ranking: Ranking) -> tuple[tuple[Strategy, ...], tuple[Jury, ...]]:
    """The cheapest first. Weighted juries are fitted in the default scope only."""
    if ranking.pairs is None:
        return (), ()
    strategies = marts.records(
        Strategy,
        "(select *, cost_per_1000_pairs as cost from mart_strategies_by_basis)",
        "cost nulls last, accuracy_when_choosing desc, strategy",
        scope=ranking.scope,
        basis=ranking.pairs.basis,
    )
    juries = "(select *, cost_per_1000 as cost from mart_juries)"
    return strategies, marts.records(Jury, juries, "budget") if ranking.pairs.is_default else ()


def read_unlabelled(marts: Marts) -> Unlabelled:
    return Unlabelled(
        agreements=marts.records(Agreement, _AGREEMENTS, "agreement, criterion, judge_a, judge_b"),
        pass_rates=marts.records(PassRate, "mart_grader_pass_rates", "pass_rate"),
        positions=marts.records(PositionBias, "mart_position_bias", _MOST_BIASED_FIRST),
        records=marts.records(Record, _RECORDS),
    )


def read_disputed_leads(marts: Marts) -> tuple[DisputedLead, ...]:
    return marts.records(DisputedLead, _DISPUTED, "lead desc, judge_a, judge_b")
