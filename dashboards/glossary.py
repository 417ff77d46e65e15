"""Each metric's heading, how it is written, and what it means in one line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from judgelake import figures


@dataclass(frozen=True)
class Term:
    label: str
    meaning: str
    kind: str = "text"

    def written(self, value: Any) -> str:
        return _WRITERS[self.kind](value) if figures.is_known(value) or self.kind == "dollars" else figures.UNKNOWN


_WRITERS: dict[str, Callable[[Any], str]] = {
    "text": str,
    "share": figures.percent,
    "points": figures.points,
    "dollars": figures.dollars,
    "count": figures.whole,
    "number": lambda value: f"{value:.3f}",
    "flag": lambda value: "yes" if value else "no",
}

TERMS = {
    "rank": Term("Rank", "Place by accuracy, among judges that cover at least 95% of the labelled pairs.", "count"),
    "accuracy": Term(
        "Accuracy", "How often the judge agrees with the label. An unusable reply counts as wrong.", "share"
    ),
    "ci_low": Term("95% low", "The low end of the 95% interval, allowing for pairs that share a prompt.", "share"),
    "ci_high": Term("95% high", "The high end of the 95% interval.", "share"),
    "pairs": Term("Pairs", "The pairs behind the figure.", "count"),
    "coverage": Term("Coverage", "The share of the labelled pairs that the judge attempted.", "share"),
    "answer_rate": Term("Answered", "The share of attempts that gave a usable verdict.", "share"),
    "cost_per_1000_pairs": Term(
        "$ / 1,000 pairs", "What the calls cost. A judge's figure is for both orders, once.", "dollars"
    ),
    "latency_s": Term("Latency, s", "Mean seconds per call.", "number"),
    "tied_with_best": Term(
        "Tied with best", "The data cannot tell this judge from the best (adjusted p of 0.05 or more).", "flag"
    ),
    "more_pairs_needed": Term(
        "Pairs to separate", "More labelled pairs for an 80% chance to show the gap, if it is real.", "count"
    ),
    "accuracy_mmrb2": Term("MMRB2 rule", "Accuracy by MMRB2's own rule, which leaves empty verdicts out.", "share"),
    "tie_rate": Term("Ties", "How often the answer is a tie.", "share"),
    "accuracy_half_ties": Term("Ties as half", "Accuracy when a tie earns half.", "share"),
    "unsupported": Term("Not applicable", "Calls that the judge cannot take. They are not counted as wrong.", "count"),
    "errors": Term("Errors", "Calls that failed, and that the next run retries.", "count"),
    "truncated_inputs": Term("Cut inputs", "Inputs that were too long, and that the judge saw only in part.", "count"),
    "difference": Term(
        "A − B", "Judge A's accuracy minus judge B's, in points, on the pairs both attempted.", "points"
    ),
    "p_value": Term("p", "The chance of a difference this large between two equal judges.", "number"),
    "p_adjusted": Term(
        "Adjusted p", "The same, allowing for the number of comparisons (Holm). Below 0.05 is a real gap.", "number"
    ),
    "agreement": Term("Agreement", "How often the two sides of the comparison give the same answer.", "share"),
    "kappa": Term("Kappa", "Agreement beyond chance: 0 is none, and 1 is complete.", "number"),
    "error_correlation": Term(
        "Error correlation", "Near 1, two judges fail on the same pairs, and are worth one vote.", "number"
    ),
    "first_rate": Term("Picks first", "How often the response shown first is picked. 50% is unbiased.", "share"),
    "consistency": Term("Consistency", "How often the verdict survives swapping the two responses.", "share"),
    "gap": Term("Gap", "Accuracy on the first group minus accuracy on the second, in points. 0 is unbiased.", "points"),
    "image_preferred_pairs": Term("Image is better", "Pairs in which only the better response has an image.", "count"),
    "text_preferred_pairs": Term("Text is better", "Pairs in which only the worse response has an image.", "count"),
    "longer_preferred_pairs": Term("Longer is better", "Pairs in which the better response is the longer.", "count"),
    "shorter_preferred_pairs": Term("Shorter is better", "Pairs in which the better response is the shorter.", "count"),
    "k": Term("Samples", "The number of samples that vote.", "count"),
    "slots": Term("Slots", "Pairs times orders behind the figure.", "count"),
    "krippendorff_alpha": Term(
        "Alpha", "Krippendorff's agreement beyond chance on the full scale: 0 is none, 1 is complete.", "number"
    ),
    "ratings": Term("Ratings", "The ratings behind the figure.", "count"),
    "n": Term("n", "The number of candidates picked from.", "count"),
    "rater_pairs": Term("Rater pairs", "Pairs of votes on one pair of responses, neither of them a tie.", "count"),
    "win_rate": Term("Win rate", "Wins over appearances, with a tie as half.", "share"),
    "pearson": Term("Pearson", "How closely the judge's scores follow people's in a straight line.", "number"),
    "spearman": Term("Spearman", "How closely the judge orders responses as people do.", "number"),
    "mean_absolute_error": Term(
        "Mean error", "The mean distance from people's rating, on their scale if both are known.", "number"
    ),
    "accuracy_when_choosing": Term(
        "On choosing half", "Accuracy on the prompts used to choose. It flatters the winner.", "share"
    ),
    "is_chosen": Term("Chosen", "The most accurate strategy on the choosing half.", "flag"),
    "on_frontier": Term("Frontier", "On the choosing half, nothing cheaper was as accurate.", "flag"),
    "handover_rate": Term("Handed over", "The share of pairs that the first judge passes to the second.", "share"),
    "effective_votes": Term(
        "Independent votes", "What a jury is worth, given how alike its judges' errors are.", "number"
    ),
    "confidence": Term("Stated confidence", "The mean confidence that the judge stated.", "share"),
    "min_confidence": Term("Least confidence", "The judge abstains below this confidence.", "share"),
    "value": Term(
        "Value", "The score by the benchmark's rule, or the expected worth of the response picked.", "number"
    ),
    "value_strict": Term("Strict", "The same, where a shared top score earns nothing.", "number"),
    "random": Term("Random", "What a random pick is worth.", "number"),
    "oracle": Term("Oracle", "What a perfect pick is worth.", "number"),
    "gain": Term("Gain", "The winner's worth minus a random pick's.", "number"),
    "pearson_r": Term("Pearson r", "How closely benchmark accuracy predicts best-of-N gain, across judges.", "number"),
    "pools": Term("Pools", "Prompts with at least n scored candidates.", "count"),
    "pools_left_out": Term("Left out", "Prompts with fewer than n scored candidates.", "count"),
    "coin_matches": Term("By coin", "Matches on which the two orders split, settled by a seeded coin.", "count"),
    "items": Term("Items", "The rows or scores behind the figure.", "count"),
    "cost_usd": Term("Spend", "The sum over all calls with a known price.", "dollars"),
    "unpriced_calls": Term("Unpriced", "Calls whose price is unknown, and is missing from the spend.", "count"),
}


def term(column: str) -> Term:
    return TERMS.get(column) or Term(
        column.replace("_", " ").capitalize().replace("Judge a", "Judge A").replace("Judge b", "Judge B"), ""
    )
