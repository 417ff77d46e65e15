"""What to do next."""

import math
from collections.abc import Iterator

from judgelake.advice import generators, grounds, running, unlabelled, watching
from judgelake.advice.case import Case, names
from judgelake.warehouse.marts import Marts
from judgelake.wording.claims import Claim
from judgelake.wording.commands import command
from judgelake.wording.figures import counted, dollars, is_known, listed

TITLE = "What to do next"
MANY_TIES = 0.1
_NO_PICK = {
    "only_baselines": "Describe a judge in judgelake.toml, and run {judge}.",
    "too_few_prompts": "Add {item}s from other prompts: 30 prompts are a start. If these really are unrelated, "
    "give each its own `prompt_id`.",
    "chance": "Label more {item}s, or try a stronger judge. If a judge is far below chance, check that the labels "
    "are not the wrong way round.",
    "baseline": "Label more {item}s on which the baseline is wrong, or try a stronger judge.",
}


def before_any_result(marts: Marts) -> Iterator[str]:
    counts = marts.mart("mart_datasets")
    has_other_results = any(len(marts.mart(f"mart_{name}")) for name in ("benchmark_scores", "best_of_n", "knockout"))
    if counts["labelled_pairs"].sum():
        judge = marts.command("judge")
        yield f"No judge has been run on the labelled pairs. Describe one in judgelake.toml, and run {judge}."
    elif len(marts.mart("dim_dataset_judges", is_baseline=False)) and not has_other_results:
        yield from unlabelled.next_steps(marts)
    elif counts["pairs"].sum():
        yield f"No pair has a label. Ingest some with a `label` column, or rate them with {marts.command('annotate')}."
    else:
        yield "There are no pairs. Scores of candidates are under Best of N and Benchmarks, in the dashboard."


def sentences(case: Case) -> Iterator[str]:
    if case.pick is None and not (case.is_of_pairs and _unjudged(case)) and (cure := _NO_PICK.get(case.no_pick_reason)):
        yield cure.format(item=case.measure.item, judge=case.marts.command("judge"))
    yield from _on_pairs(case) if case.is_of_pairs else _on_responses(case)
    if case.pick:
        yield from _keep_the_best(case)


def _on_responses(case: Case) -> Iterator[str]:
    marts, pick = case.marts, case.pick
    drawn = marts.mart("mart_draws", subject="responses", is_latest=True)
    unlabelled_ones = marts.mart("mart_grader_pass_rates")["unlabelled"].max()
    if (pick is None or case.tied or pick.has_rare_class) and unlabelled_ones and drawn.empty:
        yield f"Label more responses: {marts.command('sample', '--count', '200', '--of', 'responses')} draws them."
    if pick:
        yield Claim("Read its mistakes on the dashboard's Pass or fail page.", "graders", judge=pick.judge)
    if len(marts.sql("select 1 from mart_best_of_n where dataset = $dataset and n > 1 limit 1")):
        yield "To pick the best of several responses instead of grading each, see the dashboard's Best of N page."


def _on_pairs(case: Case) -> Iterator[str]:
    yield from _cheapest_step(case)
    yield from _missing_calls(case)
    if failing := case.set_aside("fails_check"):
        yield f"Read the failed replies of {listed(names(failing))} on the dashboard's Pairs page."
    if len(small := case.decision.small_tasks):
        yield f"Check {listed(list(small))} for a mistyped task name, or add pairs there."
    yield from _ties(case)
    if case.pick and not any(row.is_baseline for row in case.standings):
        longer = case.marts.command("judge", "--judge", "longer")
        yield f"See what a rule that reads nothing gets, at no cost: {longer}."


def _keep_the_best(case: Case) -> Iterator[str]:
    pick, marts = case.pick, case.marts
    for earlier, _ in grounds.better_before(case, pick.judge):
        is_function = running.by_origin(marts, [pick.judge])[1]
        how = "by undoing the change to its function" if is_function else f"with {command('restore', earlier)}"
        yield f"Go back to the earlier version, {how}."
        return
    is_fooled = not case.is_of_pairs and pick.judge in generators.fooled_judges(marts, None)
    if not is_fooled and pick.judge not in watching.changes(marts) and (flags := _gate_flags(case)):
        yield f"Hold later versions to this one, in CI: {marts.command('gate', '--judge', pick.judge, *flags)}."


def _gate_flags(case: Case) -> list[str]:
    """A gate that the pick passes today: the low end of its interval, on the criterion where that is lowest."""
    judge, criterion = case.pick.judge, case.where.get("criterion")
    if case.is_of_pairs:
        scope = "main" if "main" in case.marts.scopes(case.where["basis"]) else "all"
        row = case.on(scope=scope).row_of(judge)
        is_gated = case.pick.judge_version != "imported" and row is not None and is_known(row.rank)
        low, flags = row.low if is_gated else None, ["--basis", case.where["basis"], "--min-accuracy"]
    else:
        own = case.marts.mart("mart_grader_standings", judge=judge, scope="all").query("label_coverage >= 0.95")
        is_named = criterion is not None and len(case.marts.criteria) > 1
        low = (own[own["criterion"] == criterion] if is_named else own)["kappa_low"].min()
        flags = [*(["--criterion", str(criterion)] if is_named else []), "--min-kappa"]
    return [*flags, f"{math.floor(100 * low) / 100:g}"] if low is not None and is_known(low) and low > 0 else []


def _missing_calls(case: Case) -> Iterator[str]:
    one_order = case.set_aside("one_order")
    if one_order:
        yield f"Run the other order for {listed(names(one_order))}, and import it with `order` set to `reverse`."
    # What a judge cannot take is not missing.
    partial = [
        r for r in case.standings if str(r.set_aside) in ("too_few_pairs", "missing_order") and not r.unsupported
    ]
    if partial:
        yield f"To rank {listed(names(partial))}, {running.finish(case.marts, names(partial))}."


def _unjudged(case: Case) -> int:
    """The labelled pairs that the judges have not all been shown, as after a budget has run out."""
    return int(case.decision.all_pairs - case.decision.pairs) if case.scope == "common" else 0


def _cheapest_step(case: Case) -> Iterator[str]:
    """Only the judges that could still win need more calls, and labels that exist go before new ones."""
    unsettled = [case.pick, *case.tied] if case.tied else [] if case.pick else case.contenders
    if not (unjudged := _unjudged(case)) and case.tied:
        yield "To tell the close judges apart, label more pairs. If the possible gap does not matter, choose by cost."
    elif unjudged and unsettled:
        wanted = [row.more_needed if is_known(row.more_needed) else unjudged for row in case.tied]
        needed = min(unjudged, max(wanted, default=unjudged))
        price = sum(row.cost for row in unsettled) / 1000
        cost = math.ceil(100 * price * needed - 1e-9) / 100 if is_known(price) else 0
        limit = ["--max-cost", f"{cost:g}"] if cost and needed < unjudged else []
        about = f" for about {dollars(cost)}" * bool(cost)
        yield (
            f"{counted(unjudged, 'labelled pair')} have not been judged yet, so no new label is needed. "
            f"To settle the choice{about}, {running.finish(case.marts, names(unsettled), *limit)}."
        )


def _ties(case: Case) -> Iterator[str]:
    leader = case.leader
    if leader is None or case.decision.tie_share < MANY_TIES:
        return
    forbidden = case.marts.warehouse.sql(
        """from dim_judges where judge = ? and judge_version = ? and mode = 'pairwise'
        and (is_prompted or kind = 'imported') and (settings ->> 'allow_ties') is distinct from 'true'""",
        [leader.judge, leader.judge_version],
    )
    if len(forbidden) and not leader.ties_found >= MANY_TIES:
        yield (
            "Many labels are ties, and the built-in prompts forbid one. To have ties found, set `allow_ties = true` "
            "for the judge, which makes new calls, and compare with `--basis strict`."
        )
