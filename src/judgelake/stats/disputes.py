"""The gap between two judges, from labels on a random few of the items on which they disagree."""

import numpy as np

from judgelake.stats.basics import Array, prompt_variance, steady
from judgelake.stats.clusters import Clusters
from judgelake.stats.gaps import Test, paired_test


def disputed_gap(prompt: Array, is_disputed: Array, is_labelled: Array, lead: Array) -> tuple[float, Test]:
    """`lead` is the first judge's credit less the second's, on the labelled items. Elsewhere no label changes a gap."""
    clusters = Clusters(prompt)
    items, disputed, labelled, leads = map(
        clusters.per_cell, (np.ones(len(prompt)), is_disputed, is_labelled, lead * is_labelled)
    )
    share, mean_lead = disputed.sum() / items.sum(), leads.sum() / labelled.sum()
    from_labels = leads - labelled * mean_lead
    residuals = share * from_labels / labelled.sum() + mean_lead * (disputed - items * share) / items.sum()
    # Once every disputed item has a label, nothing is left to chance but the prompts themselves.
    prompts = np.array(len(items) if labelled.sum() == disputed.sum() else np.count_nonzero(labelled))
    variance = prompt_variance(0 if np.abs(from_labels).max() < 1e-9 else (residuals**2).sum(), prompts)
    value, wins, losses = steady(share * mean_lead), (leads > 1e-9).sum(), (leads < -1e-9).sum()
    return float(value), paired_test(value, variance, prompts - 1, wins, losses, (share / labelled.sum()) ** 2)
