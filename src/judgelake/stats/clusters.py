"""Items share prompts, so a prompt is one draw. An estimate is the unweighted mean of its tasks' estimates."""

from dataclasses import dataclass

import numpy as np

from judgelake.stats.basics import Array, ratio, steady

# A few prompts say little of a task's variance, so it gets this many prompts' worth of the pooled one.
_BORROWED_PROMPTS = 4


class Clusters:
    """Which task and prompt each item is of. A cell is one prompt within one task; tasks may share a prompt."""

    def __init__(self, prompt: Array, task: Array | None = None) -> None:
        task = np.zeros(len(prompt), int) if task is None else task
        self._items, order = len(prompt), np.lexsort((prompt, task))
        self._order = slice(None) if (order[1:] > order[:-1]).all() else order
        task, prompt = task[self._order], prompt[self._order]
        self._cells = np.flatnonzero(np.r_[True, (task[1:] != task[:-1]) | (prompt[1:] != prompt[:-1])])
        self.tasks, self._tasks, self._task_of = np.unique(task[self._cells], return_index=True, return_inverse=True)
        self._by_prompt = np.argsort(prompt[self._cells], kind="stable")
        self._prompts = np.unique(prompt[self._cells][self._by_prompt], return_index=True)[1]

    def per_cell(self, of_items: Array) -> Array:
        return np.add.reduceat(of_items[..., self._order], self._cells, axis=-1, dtype=float)

    def per_task(self, of_cells: Array) -> Array:
        return np.add.reduceat(of_cells, self._tasks, axis=-1, dtype=float)

    def per_prompt(self, of_cells: Array) -> Array:
        if len(self._prompts) == len(self._cells):
            return of_cells
        return np.add.reduceat(of_cells[..., self._by_prompt], self._prompts, axis=-1, dtype=float)

    def summed(self, of_items: Array) -> Array:
        """For each prompt, over all tasks."""
        return self.per_prompt(self.per_cell(of_items))

    def items_by_task(self) -> list[Array]:
        return np.split(np.arange(self._items)[self._order], self._cells[self._tasks[1:]])

    def at_cells(self, of_tasks: Array) -> Array:
        return of_tasks[..., self._task_of]


@dataclass(frozen=True)
class Terms:
    """Each task's estimate; and for each cell its residual, its number of items, and its part of a plain mean."""

    estimates: Array
    residuals: Array
    items: Array
    leads: Array

    def __getitem__(self, judges: int | slice) -> "Terms":
        return Terms(self.estimates[judges], self.residuals[judges], self.items[judges], self.leads[judges])

    def __sub__(self, other: "Terms") -> "Terms":
        """Both must be on the same items."""
        residuals = self.residuals - other.residuals
        items = np.broadcast_to(self.items, residuals.shape)
        return Terms(self.estimates - other.estimates, residuals, items, self.leads - other.leads)

    @property
    def mean(self) -> Array:
        return steady(ratio(np.nansum(self.estimates, axis=-1), np.isfinite(self.estimates).sum(axis=-1)))


def terms_of(clusters: Clusters, y: Array, n: Array) -> Terms:
    """For the share Σy/Σn of each task. An item with n = 0 is left out."""
    is_counted = n > 0
    cell_y, cell_n, items = (clusters.per_cell(values) for values in (y * is_counted, n, is_counted))
    task_n = clusters.per_task(cell_n)
    shares = ratio(clusters.per_task(cell_y), task_n)
    residuals = (cell_y - clusters.at_cells(np.nan_to_num(shares)) * cell_n) * _inverse(clusters, task_n)
    leads = clusters.per_cell(y * is_counted / np.where(is_counted, n, 1)) * _inverse(
        clusters, clusters.per_task(items)
    )
    return Terms(shares, residuals, items, leads)


def _inverse(clusters: Clusters, of_tasks: Array) -> Array:
    return clusters.at_cells(np.nan_to_num(ratio(1, of_tasks)))


@dataclass(frozen=True)
class Spread:
    """How sure a mean over tasks is.

    `squares` is the sum of the prompts' squared residuals. `variance` and `df` also let small tasks borrow from the
    rest. `most_items` is the size of a plain sample that is as good, and `prompt_weight` a prompt's squared share.
    """

    tasks: Array
    items: Array
    prompts: Array
    most_items: Array
    squares: Array
    variance: Array
    df: Array
    prompt_weight: Array


def spread_of(clusters: Clusters, terms: Terms) -> Spread:
    prompts, items = clusters.per_task(terms.items > 0), clusters.per_task(terms.items)
    own_squares = clusters.per_task(terms.residuals**2)
    tasks = (prompts > 0).sum(axis=-1)
    all_prompts = (clusters.per_prompt(terms.items) > 0).sum(axis=-1)
    squares = ratio((clusters.per_prompt(terms.residuals) ** 2).sum(axis=-1), tasks**2)

    freedom = prompts.sum(axis=-1) - tasks
    deviations = own_squares * prompts**2
    pooled = ratio(deviations.sum(axis=-1), freedom)[..., None]
    shrunk_df = prompts - 1 + _BORROWED_PROMPTS
    shrunk = np.where(prompts > 0, ratio((deviations + _BORROWED_PROMPTS * pooled) / shrunk_df, prompts), 0)
    satterthwaite = ratio(shrunk.sum(axis=-1) ** 2, (shrunk**2 / shrunk_df).sum(axis=-1))
    # Prompts that tasks share widen it as much as they widen the plain variance.
    widening = np.nan_to_num(ratio(squares, own_squares.sum(axis=-1)))
    return Spread(
        tasks=tasks,
        items=items.sum(axis=-1),
        prompts=all_prompts,
        most_items=ratio(tasks**2, np.nansum(ratio(1, items), axis=-1)),
        squares=squares,
        variance=shrunk.sum(axis=-1) * widening,
        df=np.fmin(np.floor(satterthwaite + 1e-6), np.minimum(freedom, all_prompts - 1)),
        prompt_weight=ratio(np.nansum(ratio(1, prompts**2), axis=-1), tasks**3),
    )
