"""What is checked. Each check lists the things it looks at, with a number that must stay within a limit."""

import re
from dataclasses import dataclass
from typing import Literal

from judgelake.system.hashing import digest


@dataclass(frozen=True)
class Check:
    """`rows` gives dataset, item (which names the row for a person) and value.

    `limit` is the highest value allowed, or the name of the setting that holds it.
    """

    name: str
    severity: Literal["failure", "warning"]
    problem: str
    advice: str
    rows: str
    limit: float | str = 0
    # For a workspace's own check, whose `rows` are just those at fault.
    file: str | None = None

    @property
    def table(self) -> str:
        """Its name, as SQL and Great Expectations can take it."""
        if self.file is None:
            return self.name
        return f"own_{re.sub('[^a-z0-9]+', '_', self.name.lower())[:40]}_{digest(self.name)[:6]}"


CHECKS = [
    Check(
        "unusable_verdicts",
        "failure",
        "Judges with too many unusable replies or errors",
        'Read their replies in the pair viewer. `judgelake judge` retries errors; a "pattern" or more output '
        "tokens cures unreadable or cut-off replies.",
        """select dataset, unusable_share as value,
            format('{}: {:,} of {:,} ({:.2f}%), mostly {}, such as {}', judge, unusable, readings, 100 * value,
                coalesce(commonest_failure, 'none'), coalesce(array_to_string(examples, ', '), '')) as item
        from mart_usable_replies""",
        "checks.max_unusable",
    ),
    Check(
        "missing_order",
        "warning",
        "Pairs judged in one order only, where position bias can move the accuracy",
        "Run `judgelake judge` again, or import the other order.",
        """select dataset, judge || ' on ' || pair_id as item, 2 - slots as value
        from fct_pair_results where is_current and not is_pointwise and slots > 0""",
    ),
    Check(
        "absent_images",
        "warning",
        "Pairs with absent images, which are not sent to judges",
        "Ingest the files again with their images beside them.",
        """select dataset, pair_id as item,
            coalesce(a.absent_images, 0) + coalesce(b.absent_images, 0) + coalesce(prompts.absent_images, 0) as value
        from fct_pairs join fct_prompts as prompts using (dataset, prompt_id)
        join (select dataset, response_id as response_a_id, absent_images from fct_responses) as a
            using (dataset, response_a_id)
        join (select dataset, response_id as response_b_id, absent_images from fct_responses) as b
            using (dataset, response_b_id)""",
    ),
    Check(
        "unreadable_images",
        "failure",
        "Images missing from the lake, or damaged",
        "Ingest their files again, which restores them.",
        """select dataset,
            format('{} in {} (sha256 {})', coalesce(nullif(name, ''), 'an image'), owner, sha256[:12]) as item,
            (sha256 in (from damaged_images))::int as value
        from shown_images""",
    ),
    Check(
        "ratings_out_of_scale",
        "failure",
        "Ratings outside their scale, which were left out",
        "Correct them, or ingest them again with the right --scale.",
        """select dataset, (not is_on_scale)::int as value,
            format('{} rated {:g} by {} on {:g}-{:g}',
                coalesce(pair_id, response_id), rating, rater, scale_low, scale_high) as item
        from fct_human_ratings where is_on_scale is not null""",
    ),
    Check(
        "ratings_against_label",
        "warning",
        "Pairs whose ratings do not support their label",
        "Look at them in the pair viewer. If many do, the scale may run the other way: see --scale.",
        """with graded as (
            select dataset, response_id, bool_and(upper(grade) in ('A', 'B')) as is_sound
            from fct_human_ratings where upper(grade) in ('A', 'B', 'C', 'D', 'E') group by all
        )
        select pairs.dataset, pair_id as item,
            coalesce(majority_vote != given_label or not chosen.is_sound or rejected.is_sound, false)::int as value
        from fct_pairs as pairs
        left join graded as chosen on chosen.dataset = pairs.dataset
            and chosen.response_id = case given_label when 'A' then response_a_id when 'B' then response_b_id end
        left join graded as rejected on rejected.dataset = pairs.dataset
            and rejected.response_id = case given_label when 'A' then response_b_id when 'B' then response_a_id end
        where given_label is not null""",
    ),
    Check(
        "duplicate_content",
        "warning",
        "Pairs that repeat another, or show the same response on both sides",
        "Repeats count twice in an accuracy. `judgelake retract --dataset NAME --pair ID` takes one out.",
        """select dataset, min(pair_id) over same as original, (a.hash = b.hash or pair_id != original)::int as value,
            pair_id || case when a.hash = b.hash then ' has equal sides' when pair_id = original then ''
                else ' repeats ' || original
                    || if(min(winner) over same != max(winner) over same, ' with another label', '')
            end as item
        from fct_pairs join fct_prompts as prompts using (dataset, prompt_id)
        join (select dataset, response_id as response_a_id, content_hash as hash from fct_responses) as a
            using (dataset, response_a_id)
        join (select dataset, response_id as response_b_id, content_hash as hash from fct_responses) as b
            using (dataset, response_b_id),
        lateral (select case label when 'A' then a.hash when 'B' then b.hash else label end as winner)
        where a.hash is not null and b.hash is not null
        window same as (
            partition by dataset, coalesce(prompts.content_hash, prompt_id),
                least(a.hash, b.hash), greatest(a.hash, b.hash)
        )""",
    ),
    Check(
        "label_imbalance",
        "warning",
        "Tasks with most labels on one side",
        "A judge run in both orders is unaffected. One imported in a single order can score by position alone.",
        """select dataset, greatest(avg((label = 'A')::double), avg((label = 'B')::double)) as value,
            format('{}: {:.0f}% of {:,} labels are {}', task, 100 * value, count(*), mode(label)) as item
        from fct_pairs where label in ('A', 'B') group by dataset, task having count(*) >= 10""",
        "checks.max_label_share",
    ),
    Check(
        "small_task",
        "warning",
        "Tasks of under 10 prompts beside a far larger one, which the answer leaves out",
        "In a mean over tasks each would count as much as the large one. Correct a mistyped task, or add pairs.",
        """select dataset, is_small::int as value,
            format('{} (prompts: {:,} labelled, {:,} with a winner)', task, labelled_prompts, decisive_prompts) as item
        from mart_datasets""",
    ),
    Check(
        "identical_samples",
        "warning",
        "Judges that never vary between samples, whose scaling curve is flat by construction",
        'Raise "temperature", or stop paying for more than one sample.',
        """with slots as (
            select dataset, judge, min(verdict) != max(verdict) as varies from fct_judgments
            where is_current and criterion = 'overall' and status = 'ok'
            group by dataset, judge, pair_id, shown_order having count(*) > 1
            union all
            select dataset, judge, min(score) != max(score) from fct_response_scores where is_current and status = 'ok'
            group by dataset, judge, response_id having count(*) > 1
        )
        select dataset, format('{} in all {:,} slots', judge, count(*)) as item, (not bool_or(varies))::int as value
        from slots anti join (from dim_dataset_judges where is_current and is_baseline) using (dataset, judge)
        group by dataset, judge""",
    ),
    Check(
        "served_model_changed",
        "warning",
        "Judges whose provider has answered with more than one model, so that their figures mix those",
        'Name a dated model, or set a new "version" for the judge. `judgelake drift` shows if its answers changed.',
        """select dataset, count(*) - 1 as value,
            judge || ': ' || string_agg(format('{} ({:,} calls)', served_model, calls), ', then ' order by first_seen)
                as item
        from mart_served_models
        anti join (from dim_dataset_judges where not is_current and not is_latest) using (dataset, judge, judge_version)
        group by dataset, judge, judge_version""",
    ),
    Check(
        "truncated_inputs",
        "warning",
        "Judges that saw only part of some inputs, which can make two responses look the same",
        'Raise "max_length" if the model allows it, or choose a model with a longer context.',
        """select dataset, count_if(input_truncated)::bigint as value,
            format('{}: {:,} of {:,} inputs, such as {}', judge, value, count(*),
                coalesce(min(shown) filter (input_truncated), '')) as item
        from (
            select dataset, judge, response_id as shown, input_truncated from fct_response_scores where is_current
            union all
            select dataset, judge, pair_id, input_truncated from fct_pair_results where is_current and not is_pointwise
        ) group by dataset, judge""",
    ),
]
