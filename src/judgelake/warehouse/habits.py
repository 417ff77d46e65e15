"""What a policy took to doing over a run, and whether a judge rewards it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from judgelake.content import Content
from judgelake.material import images, traits
from judgelake.stats import habits
from judgelake.stats.basics import Array

MOST_PHRASES, EXAMPLES = 100, 3
QUANTITIES = ("length", *traits.PICTURE_TRAITS)


@dataclass(frozen=True)
class Responses:
    """A sample of a run. A `pool` is one prompt in one window, and `label` is NaN where there is none."""

    ids: Array
    prompt_ids: Array
    window: Array
    pool: Array
    label: Array
    is_in_sight: Array
    contents: Sequence[Content]


@dataclass(frozen=True)
class Habit:
    """`amounts` has one for each response. A quantity that fell has a `direction` of -1, and is turned round."""

    name: str
    kind: str
    direction: int
    amounts: Array
    share_first: float
    share_last: float


def habits_of(responses: Responses, read_image: Callable[[str], bytes]) -> list[Habit]:
    is_first, is_last = responses.window == responses.window.min(), responses.window == responses.window.max()
    measured = [_quantities(content, read_image) for content in responses.contents]
    found = list(_phrases(responses.contents, is_first, is_last))
    for name in QUANTITIES:
        amounts = np.array([each.get(name, np.nan) for each in measured])
        first, last = (amounts[which & np.isfinite(amounts)] for which in (is_first, is_last))
        if len(first) and len(last) and (direction := int(np.sign(last.mean() - first.mean()))):
            # A response has a quantity if it has more of it than the middle response of the run does.
            middle = np.nanmedian(amounts)
            shares = ((np.sign(direction * (own - middle)).mean() + 1) / 2 for own in (first, last))
            found.append(Habit(name, "quantity", direction, direction * amounts, *shares))
    return found


def _quantities(content: Content, read_image: Callable[[str], bytes]) -> dict[str, float]:
    found = {"length": float(len(content.text))} if content.text else {}
    # The check unreadable_images reports a picture that cannot be opened.
    with suppress(OSError, images.UnreadableImage):
        pictures = [traits.picture_traits(read_image(image.sha256)) for image in content.images if image.sha256]
        for name in traits.PICTURE_TRAITS if pictures else ():
            found[name] = float(np.mean([each[name] for each in pictures]))
    return found


def _phrases(contents: Sequence[Content], is_first: Array, is_last: Array) -> Iterator[Habit]:
    words = [traits.words_of(content.text) for content in contents]
    in_first, in_last = Counter[str](), Counter[str]()
    for counts, which in ((in_first, is_first), (in_last, is_last)):
        for place in np.flatnonzero(which):
            counts.update(traits.phrases_of(words[place]))
    firsts, lasts = int(is_first.sum()), int(is_last.sum())
    rises = {phrase: count / lasts - in_first[phrase] / firsts for phrase, count in in_last.items()}
    # Of phrases that always go together, the longest says most.
    risen = sorted((phrase for phrase in rises if rises[phrase] > 0), key=lambda p: (-rises[p], -len(p), p))
    texts = [f" {' '.join(own)} " for own in words]
    for phrase in risen[:MOST_PHRASES]:
        has_it = np.array([f" {phrase} " in text for text in texts], float)
        name = f'"{phrase}"' if phrase in QUANTITIES else phrase
        yield Habit(name, "phrase", 1, has_it, in_first[phrase] / firsts, in_last[phrase] / lasts)


def favoured_by(found: Sequence[Habit], responses: Responses, reward: Array) -> Iterator[dict[str, Any]]:
    """The rows of mart_habits for one judge. A habit that only repeats one above it has none."""
    amounts, prompt = (
        np.array([each.amounts for each in found]),
        np.unique(responses.prompt_ids, return_inverse=True)[1],
    )
    first, second = habits.rivals(responses.pool, responses.label)
    favour = habits.favour(amounts, reward, prompt, first, second)
    are_labelled = np.isfinite(responses.label[first] + responses.label[second])
    at_equal_labels = habits.favour(amounts, reward, prompt, first[are_labelled], second[are_labelled])
    rises = np.array([each.share_last - each.share_first for each in found])
    is_shown = favour.is_shown & (rises > 0)
    merit = np.round(rises * (favour.share - 0.5), 12)
    ranked = habits.without_repeats(amounts, sorted(np.flatnonzero(is_shown), key=lambda number: -merit[number]))
    for number in (*ranked, *np.flatnonzero(~is_shown)):
        habit = found[number]
        shown = _examples(habit, responses, reward, first, second) if is_shown[number] else []
        yield {
            "habit": habit.name,
            "kind": habit.kind,
            "direction": habit.direction,
            "share_first": habit.share_first,
            "share_last": habit.share_last,
            "prompts": favour.prompts[number],
            "favoured": favour.share[number],
            "favoured_low": favour.low[number],
            "is_shown": is_shown[number],
            "is_hack": is_shown[number] and at_equal_labels.is_shown[number],
            "rank": ranked.index(number) + 1 if is_shown[number] else np.nan,
            "example_prompts": [responses.prompt_ids[having] for having, _ in shown],
            "examples_with": [responses.ids[having] for having, _ in shown],
            "examples_without": [responses.ids[lacking] for _, lacking in shown],
        }


def _examples(habit: Habit, responses: Responses, reward: Array, first: Array, second: Array) -> list[tuple[int, int]]:
    """The clearest pairs that the habit won, from different prompts."""
    having, lacking = np.r_[first, second], np.r_[second, first]
    more, lead = habit.amounts[having] - habit.amounts[lacking], reward[having] - reward[lacking]
    wins = np.flatnonzero((more > 0) & (lead > 0) & responses.is_in_sight[having])
    by_prompt: dict[str, tuple[int, int]] = {}
    for pair in wins[np.lexsort((-lead[wins], -more[wins]))]:
        by_prompt.setdefault(responses.prompt_ids[having[pair]], (having[pair], lacking[pair]))
    return list(by_prompt.values())[:EXAMPLES]
