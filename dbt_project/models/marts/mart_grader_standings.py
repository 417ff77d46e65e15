"""Each grader's agreement with people on each criterion, and from that the pick."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from judgelake.stats import kappa
from judgelake.stats.basics import ratio, steady
from judgelake.stats.clusters import Clusters
from judgelake.stats.ranking import COVERAGE, USEFUL_KAPPA
from judgelake.stats.shares import mean_share
from judgelake.warehouse.arrays import Columns, Rows, by_keys, stacked
from judgelake.warehouse.grades import CUT_ORIGINS, Grades, criteria_of, for_each
from judgelake.warehouse.standings import standings


def rates(grades: Grades) -> Iterator[tuple[str, Any]]:
    human, judge, counts = grades.responses.passes, grades.cells.passes, grades.cells.counts
    cells = {
        "true_pass": human & judge,
        "false_fail": human & ~judge,
        "false_pass": ~human & judge,
        "true_fail": ~human & ~judge,
    }
    yield from ((name, (counts & is_in).sum(axis=1)) for name, is_in in cells.items())
    pooled = Clusters(grades.responses.prompt)
    shares = {
        "true_pass_rate": (judge, human),
        "true_fail_rate": (~judge, ~human),
        "precision": (human, judge),
        "judge_pass_rate": (judge, True),
        "human_pass_rate": (human, True),
    }
    for name, (is_hit, among) in shares.items():
        share = mean_share(pooled, is_hit, counts & among)
        yield from {name: share.value, f"{name}_low": share.low, f"{name}_high": share.high}.items()


def measured(grades: Grades, compared: Rows | None) -> Columns:
    versions, responses, cells = grades.versions, grades.responses, grades.cells
    agreement, found = kappa.kappa(grades.clusters, responses.passes, cells.passes, cells.counts), dict(rates(grades))
    # Neither the graded kappa nor the AUC needs a cut, so both take every response with a usable score.
    is_usable, priced = np.isfinite(cells.score), np.isfinite(cells.price_usd).sum(axis=1)
    cost = steady(1000 * ratio(np.nansum(cells.price_usd, axis=1), priced), 9)
    cost = np.where(priced >= COVERAGE * cells.is_graded.sum(axis=1), cost, np.nan)
    is_ranked = versions.is_current & (grades.coverage >= COVERAGE) & np.isfinite(agreement.value)
    places = standings(
        versions.display_name,
        grades.set_aside,
        compared,
        value=agreement.value,
        is_ranked=is_ranked,
        is_baseline=versions.is_baseline,
        is_above_chance=agreement.is_above_chance,
        p_chance=agreement.p_chance,
        cost=cost,
        draw=-((cells.counts & (cells.passes == responses.passes)) @ responses.lot),
        least_value=USEFUL_KAPPA,
    )
    is_single = grades.about["criterion"] is not None
    labelled_pass = found["true_pass"] + found["false_fail"]
    return {
        **found,
        **places,
        **{name: getattr(versions, name) for name in ("judge_version", "is_current", "is_baseline")},
        "cut": np.fmax.reduce(cells.cut, axis=1) if is_single else np.nan,
        "cut_origin": np.array(CUT_ORIGINS, object)[cells.cut_origin.max(axis=1) * is_single],
        "label_coverage": cells.is_graded.mean(axis=1),
        "judge": versions.display_name,
        "kappa": agreement.value,
        "kappa_low": agreement.low,
        "kappa_high": agreement.high,
        "graded_kappa": kappa.kappa(
            grades.clusters, responses.human, cells.scaled_score, np.isfinite(cells.scaled_score)
        ).value,
        "auc": np.array(
            [
                kappa.auc(s[own], responses.passes[own]) if is_single else np.nan
                for s, own in zip(cells.score, is_usable, strict=True)
            ]
        ),
        "responses": np.array([len(np.unique(responses.response[own])) for own in cells.counts]),
        "prompts": (grades.clusters.summed(cells.counts) > 0).sum(axis=1),
        "coverage": grades.coverage,
        "unusable": (cells.is_graded & ~is_usable).sum(axis=1),
        "has_rare_class": np.minimum(labelled_pass, cells.counts.sum(axis=1) - labelled_pass) < 10,
        "cost_per_1000_responses": cost,
    }


def default_of(scopes: list[Grades]) -> Grades:
    """Editing a grader's prompt cannot flatter it on the held-out prompts, so they go first."""
    held_out = (each for each in scopes if each.about["scope"] == "held_out" and len(set(each.responses.prompt)) > 1)
    return next((each for each in held_out if each.contenders >= max(scopes[0].contenders, 1)), scopes[0])


def of_criterion(scopes: list[Grades], compared: Mapping[Any, Rows]) -> Iterator[Columns]:
    default = default_of(scopes).about["scope"]
    for rows in for_each(scopes, lambda grades: measured(grades, compared.get(tuple(grades.about.values())))):
        yield {**rows, "is_default": rows["scope"] == default}


def model(dbt: Any, session: Any) -> Columns:
    dbt.config(materialized="plain_table", tags="needs_scores")
    compared = by_keys(dbt.ref("mart_grader_gaps"), "dataset", "criterion", "scope")
    criteria = criteria_of(
        dbt.ref("int_human_grades"), dbt.ref("int_grades"), dbt.ref("fct_marks"), dbt.ref("int_versions")
    )
    return stacked(rows for scopes in criteria for rows in of_criterion(scopes, compared))
