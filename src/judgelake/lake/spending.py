"""What each call cost, from its saved usage and today's price. `status` and dbt both read it here."""

import json
from collections.abc import Mapping
from typing import Any

from judgelake.lake.current import Connection, literal
from judgelake.system.rates import BATCH_RATE

# Followed by a judge's fingerprint, this names a saved setting.
PRICE = "price."
_RATES = dict.fromkeys(("input", "output", "cache_read", "cache_write"), "double")
_SHAPE = {"per_call": "double", **_RATES, "is_listed": "bool", "tiers": [{"start": "bigint", **_RATES}]}
_TIER = "list_filter(price.tiers, lambda tier: input_tokens > tier.start)[-1]"
_RATE = f"if(is_batch, {BATCH_RATE}, 1)"
_PRICED_CALLS = f"""
    create or replace view lake.priced_calls as
    select calls.* exclude (cost_usd, may_be_billed),
        coalesce(may_be_billed, outcome not in ('error', 'unsupported') or cause = 'timeout', false) as may_be_billed,
        case
            when calls.may_be_billed is false then if(outcome in ('error', 'unsupported'), null, 0)
            when outcome in ('error', 'unsupported') and input_tokens is null then calls.cost_usd
            when price.per_call is not null then price.per_call * {_RATE}
            when price.input is null then if(input_tokens = 0 and outcome = 'ok', null, calls.cost_usd)
            -- A list has tiers and dates, which the cost worked out at the time took into account.
            when price.is_listed and is_list_price is not false and calls.cost_usd > 0 then calls.cost_usd
            when input_tokens = 0 and outcome != 'refused' then null
            else (
                (input_tokens - coalesce(cache_read_tokens, 0) - coalesce(cache_write_tokens, 0))
                    * coalesce({_TIER}.input, price.input)
                + coalesce(cache_read_tokens, 0) * coalesce({_TIER}.cache_read, price.cache_read)
                + coalesce(cache_write_tokens, 0) * coalesce({_TIER}.cache_write, price.cache_write)
                + output_tokens * coalesce({_TIER}.output, price.output)
            ) / 1e6 * {_RATE}
        end as cost_usd
    from lake.calls left join lake.prices using (judge, judge_version)"""
# A run lists the judges that it pays for as it starts, and takes them off the list once all their calls are saved.
_UNSETTLED = """
    create or replace view lake.unsettled_judges as
    select distinct unnest(from_json(details -> 'unsettled', '["text"]')) as judge from lake.runs"""


def attach(con: Connection, settings: Mapping[str, Any]) -> None:
    """Create `lake.priced_calls`. A call whose judge has no price in `settings` keeps the cost saved with it."""
    prices = {name.removeprefix(PRICE): price for name, price in settings.items() if name.startswith(PRICE)}
    con.execute(f"""
        create or replace table lake.prices as
        select judge, judge_version,
            from_json({literal(json.dumps(prices))}::json -> ('/' || fingerprint), '{json.dumps(_SHAPE)}') as price
        from (select judge, judge_version, any_value(fingerprint) as fingerprint from history.judges group by all)
        where fingerprint is not null""")
    con.execute(_PRICED_CALLS)
    con.execute(_UNSETTLED)
