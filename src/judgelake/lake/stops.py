"""Which judges are still as a race left them."""

# For the judges in `stopped`, the pairs or responses that each has attempted.
ATTEMPTED = """
    select dataset, judge, judge_version, count(distinct subject) as subjects from (
        select dataset, judge, judge_version, pair_id as subject, status from lake.judgments
        union all select dataset, judge, judge_version, response_id, status from lake.scores
    ) semi join stopped using (dataset, judge, judge_version) where status != 'error' group by all"""
STANDING = f"""
    with stopped as materialized (from lake.stops)
    from stopped semi join ({ATTEMPTED}) using (dataset, judge, judge_version, subjects)"""
